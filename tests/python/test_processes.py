"""Forked workers, cores that other runs share, and a GPU that cannot be used."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hpp

WORKERS = """
import multiprocessing
import numpy as np
import hpp

def work(device):
    context = hpp.Context(device, 2)
    grains = [hpp.Phase(hpp.Material("copper"), hpp.Texture.random(6000))]
    rolled = hpp.Polycrystal(grains, evaluator="exact", context=context).deform(
        "rolling", rate=1e-3, strain=0.01, steps=1
    )
    # A single plane is split by FFTW's threads.
    source = np.random.default_rng(1).normal(size=(1, 128, 128))
    return [rolled.stress[-1], hpp.Poisson(source.shape, "PPP", context=context).solve(source).std()]

def in_worker(device):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(work, [device]).get(timeout=120)
"""


def python(script, **variables):
    """Runs a script in a new interpreter, and returns all that it printed."""
    inherited = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    environment = {**inherited, "PYTHONPATH": str(Path(hpp.__file__).parents[1]), **variables}
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def test_a_forked_worker_runs_after_its_parent_has_used_threads():
    python(WORKERS + "assert work('cpu') == in_worker('cpu') == work('cpu') == in_worker('cpu')")


@pytest.mark.skipif(not hpp.cuda_available(), reason="no GPU")
def test_a_worker_forked_after_cuda_started_takes_the_cpu_and_says_so():
    said = python(WORKERS + "assert np.allclose(work('cuda'), in_worker('auto'), rtol=1e-3)")
    assert "forked after CUDA had started" in said


@pytest.mark.parametrize(
    ("settings", "spins"), [({}, 300), ({"OMP_WAIT_POLICY": "passive"}, 0), ({"GOMP_SPINCOUNT": "77"}, 77)]
)
def test_idle_threads_soon_sleep_unless_the_user_says_otherwise(settings, spins):
    script = "import os\nbefore = dict(os.environ)\nimport hpp\nassert dict(os.environ) == before"
    found = re.search(r"GOMP_SPINCOUNT = '(\d+)'", python(script, OMP_DISPLAY_ENV="verbose", **settings))
    if not found:
        pytest.skip("not GCC's OpenMP")
    assert int(found[1]) == spins


def test_auto_says_once_why_it_passes_over_a_gpu(monkeypatch):
    if "libcudart" not in Path("/proc/self/maps").read_text():
        pytest.skip("no CUDA")
    script = "import hpp\nhpp.Context('cpu')\nhpp.Poisson((2, 2, 2), 'PPP')\nhpp.Context()"
    assert python(script) == ""
    Path("driver.c").write_text("int cuDriverGetVersion(int* version) { *version = 11040; return 0; }")
    subprocess.run(["cc", "-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1"], check=True)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path.cwd()), prepend=":")
    assert python(script).count("the GPU cannot be used: the NVIDIA driver is for CUDA 11.4") == 1
