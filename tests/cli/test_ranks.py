"""The command under mpirun: one set of results, one message, and no hang."""

import json
import os
import shutil
import signal
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import BUILD

pytestmark = pytest.mark.usefixtures("mpi")

DOUBLE = 'evaluator = "table"\nprecision = "double"\naudit = 100'
LONG = {
    "texture": "random = 30001",
    "load": "L = [[1e-3, 0, 0], [0, 0, 0], [0, 0, -1e-3]]\ntime = 400\nsteps = 400",
    "solver": DOUBLE,
    "output": "checkpoint_every = 10",
}


def assert_same_results(hpp, found, expected):
    for name, columns in {
        "curve.csv": ["stress", "s12", "F11"],
        "texture.csv": ["phi1", "Phi", "phi2"],
    }.items():
        for column in columns:
            assert hpp.table(f"{found}/{name}")[column] == pytest.approx(
                hpp.table(f"{expected}/{name}")[column], rel=1e-7, abs=1e-6
            )


def rank_processes(launcher):
    children = " ".join(path.read_text() for path in Path(f"/proc/{launcher.pid}/task").glob("*/children"))
    return sorted(map(int, children.split()))


def start_until_checkpoint(hpp, output, ranks):
    launcher = hpp.start("run", "case.toml", "-o", output, ranks=ranks)
    while not (hpp.folder / output / "checkpoint.bin").exists():
        assert launcher.poll() is None, launcher.communicate()
        time.sleep(0.005)
    return launcher


def test_every_number_of_ranks_writes_the_same_files_once(hpp):
    case = hpp.case(solver=DOUBLE)
    said = hpp("run", case, "-o", "3", ranks=3)
    assert said.count("building the database") == 1
    assert said.count("on 3 ranks") == 1
    hpp("run", case, "-o", "alone")
    for ranks in (1, 2, 4):
        hpp("run", case, "-o", ranks, ranks=ranks)
    for ranks in (1, 2, 3, 4):
        assert_same_results(hpp, ranks, "alone")
        assert hpp.snapshot(str(ranks)).keys() == hpp.snapshot("alone").keys()
        assert json.loads((hpp.folder / f"{ranks}/summary.json").read_text())["ranks"] == ranks


def test_a_database_is_built_together_and_read_by_one(hpp):
    case = hpp.case()
    hpp("db", "build", case, "-o", "one.h5", "--terms", 500)
    hpp("db", "build", case, "-o", "three.h5", "--terms", 500, ranks=3)
    with h5py.File(hpp.folder / "one.h5") as one, h5py.File(hpp.folder / "three.h5") as three:
        names = []
        one.visititems(lambda name, item: names.append(name) if isinstance(item, h5py.Dataset) else None)
        assert names
        for name in names:
            assert np.array_equal(one[name][()], three[name][()])
    assert hpp("db", "info", "three.h5", ranks=2) == hpp("db", "info", "three.h5")


def test_bad_input_gets_one_message(hpp):
    hpp.refuses("run", hpp.case(material="latice = 1"), saying="latice", ranks=3)
    hpp.refuses("run", hpp.case(), "-o", "case.toml/out", saying="cannot make this folder", ranks=3)
    hpp.refuses("texture", "absent.ang", saying="absent.ang", ranks=2)


def test_a_failure_on_some_ranks_ends_the_others(hpp):
    """Two ranks have a bad setting, while the first waits for them."""
    case = hpp.case()
    others = [":", "-n", 2, "env", "HPP_SIMD=none", BUILD / "hpp", "run", case]
    hpp.refuses("run", case, *others, saying="HPP_SIMD", ranks=1)


def test_ranks_with_different_arguments_or_folders_run_apart(hpp):
    (hpp.folder / "other").mkdir()
    case = hpp.case(solver='evaluator = "exact"')
    hpp.case("other/case.toml", texture="random = 20", solver='evaluator = "exact"')
    hpp("run", case, "-o", "alone")
    hpp("run", "other/case.toml", "-o", "other/alone")
    second = [BUILD / "hpp", "run", case, "-o", "a"]
    assert "each runs by itself" in hpp("run", case, "-o", "b", ":", "-n", 1, *second, ranks=1)
    assert "each runs by itself" in hpp(
        "run", case, "-o", "a", ":", "-n", 1, "-wdir", "other", *second, ranks=1
    )
    for found, expected in {"a": "alone", "b": "alone", "other/a": "other/alone"}.items():
        assert hpp.snapshot(found)["curve.csv"] == hpp.snapshot(expected)["curve.csv"]

    hpp.environment["HPP_MPI"] = "0"
    assert len(hpp("texture", "a/texture.csv", ranks=2)) == 2 * len(hpp("texture", "a/texture.csv"))


TWO_PLANES = """<VTKFile type="ImageData"><ImageData WholeExtent="0 1 0 1 0 2" Spacing="1 1 1" Origin="0 0 0">
<Piece Extent="0 1 0 1 0 2"><CellData><DataArray type="Int32" Name="material" format="ascii">0 1</DataArray>
</CellData></Piece></ImageData></VTKFile>"""
OWN = "/dev/fd/9"  # Each rank opens a folder of its own there, which stands for a machine's own disk.
COPIES = {
    "texture.csv": {"texture": f'file = "{OWN}/texture.csv"'},
    "history.csv": {"load": f'file = "{OWN}/history.csv"'},
    "database.h5": {"solver": f'evaluator = "series"\ndatabase = "{OWN}/database.h5"'},
    "grid.vti": {"solver": f'model = "fft"\nevaluator = "exact"\n[grid]\nfile = "{OWN}/grid.vti"'},
    "material.toml": {"material": f'file = "{OWN}/material.toml"'},
}


@pytest.mark.parametrize("name", COPIES)
def test_different_copies_of_an_input_are_refused(hpp, name):
    first = hpp.folder / "copy0"
    first.mkdir()
    (first / "texture.csv").write_text("phi1,Phi,phi2\n10,20,30\n40,50,60\n")
    (first / "history.csv").write_text("dt,L11,L12,L13,L21,L22,L23,L31,L32,L33\n0.01,0,1,0,0,0,0,0,0,0\n")
    (first / "material.toml").write_text('[material]\npreset = "copper"\nrate_sensitivity = 0.3\n')
    (first / "grid.vti").write_text(TWO_PLANES)
    usual = {
        "material": "rate_sensitivity = 0.3",
        "load": 'type = "shear"\nrate = 1e-3\nstrain = 0.001\nsteps = 1',
        "solver": 'evaluator = "exact"',
    }
    if name == "database.h5":
        hpp("db", "build", hpp.case(**usual), "-o", first / name, "--grid", 8, "--terms", 100)
    case = hpp.folder / hpp.case(**{**usual, **COPIES[name]})
    if name == "material.toml":
        case.write_text(case.read_text().replace('preset = "copper"', ""))
    second = shutil.copytree(first, hpp.folder / "copy1")

    command = ["-c", 'exec "$0" "$@" 9< "copy$OMPI_COMM_WORLD_RANK"', BUILD / "hpp", "run", case, "-o", "out"]
    options = {"program": shutil.which("sh"), "ranks": 2}
    assert "on 2 ranks" in hpp(*command, **options)
    before = hpp.snapshot("out")
    (second / name).write_bytes((first / name).read_bytes() + b"\n")
    hpp.refuses(*command, saying=f"{name}: ranks 0 and 1 have different copies", **options)
    assert hpp.snapshot("out") == before


@pytest.mark.parametrize(
    "variables",
    [{"PMI_SIZE": "2", "PMI_RANK": "1"}, {"MPI_LOCALNRANKS": "2", "PMI_ID": "0"}],
    ids=["hydra", "hydra with -pmi-port"],
)
def test_another_mpis_launcher_is_refused(hpp, variables):
    hpp.environment.update(variables)
    hpp.refuses("run", hpp.case(), "-o", "out", saying="cannot connect them; use its own mpirun")
    assert not (hpp.folder / "out").exists()


def test_mpirun_works_inside_a_slurm_step(hpp):
    hpp.environment["SLURM_STEP_NUM_TASKS"] = "4"
    case = hpp.case(solver='evaluator = "exact"')
    assert "on 2 ranks" in hpp("run", case, ranks=2)
    assert "ranks" not in hpp("run", case, "-o", "out", ranks=1)


def test_a_killed_or_stopped_job_resumes_to_the_unbroken_result(hpp):
    hpp.case(**LONG)
    hpp("run", "case.toml", "-o", "unbroken", ranks=3)

    launcher = start_until_checkpoint(hpp, "killed", 3)
    os.kill(rank_processes(launcher)[1], signal.SIGKILL)
    launcher.communicate(timeout=120)
    assert launcher.returncode != 0
    assert not (hpp.folder / "killed/summary.json").exists()
    assert "resuming after step" in hpp("run", "case.toml", "-o", "killed", "--resume", ranks=3)
    for name in ("curve.csv", "texture.csv"):
        assert hpp.snapshot("killed")[name] == hpp.snapshot("unbroken")[name]

    launcher = start_until_checkpoint(hpp, "stopped", 2)
    os.kill(rank_processes(launcher)[1], signal.SIGTERM)
    assert launcher.communicate(timeout=120)[1].count("continue with --resume") == 1
    hpp("run", "case.toml", "-o", "stopped", "--resume", ranks=4)
    assert_same_results(hpp, "stopped", "unbroken")
