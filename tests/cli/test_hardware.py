"""The command beside other runs, under Slurm, and with a GPU that it cannot use."""

import fcntl
import os
import re
import subprocess
import termios

import pytest

EXACT = 'evaluator = "exact"'
ALLOCATION = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "4", "SLURM_PROCID": "0", "SLURM_NODELIST": "node1"}
STEP = {**ALLOCATION, "SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "4"}


@pytest.mark.parametrize(
    ("settings", "spins"),
    [
        ({}, 300),
        ({"OMP_WAIT_POLICY": "passive"}, 0),
        ({"OMP_WAIT_POLICY": "active"}, 30_000_000_000),
        ({"GOMP_SPINCOUNT": "77"}, 77),
    ],
)
def test_idle_threads_soon_sleep_unless_the_user_says_otherwise(hpp, settings, spins):
    hpp.environment.pop("OMP_WAIT_POLICY", None)
    hpp.environment.update(settings, OMP_DISPLAY_ENV="verbose")
    found = re.search(r"GOMP_SPINCOUNT = '(\d+)'", hpp("--version"))
    if not found:
        pytest.skip("not GCC's OpenMP")
    assert int(found[1]) == spins


@pytest.mark.parametrize(
    "variables",
    [STEP, {**STEP, "SLURM_PROCID": "3"}, {**STEP, "SLURM_PTY_PORT": "40000"}],
    ids=["first task", "last task", "from an interactive shell"],
)
def test_slurm_tasks_that_mpi_cannot_connect_are_refused(hpp, variables):
    hpp.environment.update(variables)
    hpp.refuses(
        "run", hpp.case(), "-o", "out", saying="srun started several processes", start_new_session=True
    )
    assert not (hpp.folder / "out").exists()


@pytest.mark.parametrize(
    "variables",
    [
        ALLOCATION,
        {**ALLOCATION, "SLURM_ARRAY_TASK_ID": "2", "SLURM_ARRAY_TASK_COUNT": "8"},
        {**STEP, "SLURM_STEP_NUM_TASKS": "1"},
        {**STEP, "SLURM_STEP_NUM_TASKS": "1", "PMI_SIZE": "1"},
        {**STEP, "HPP_MPI": "0"},
    ],
    ids=["batch script", "job array", "one task", "one task with PMI", "tasks with work of their own"],
)
def test_one_process_runs_under_slurm(hpp, variables):
    hpp.environment.update(variables)
    hpp("run", hpp.case(solver=EXACT), "-o", "out")
    assert len(hpp.table("out/curve.csv")) == 10


def test_a_command_typed_into_the_shell_of_srun_runs(hpp):
    hpp.environment.update(STEP, SLURM_PTY_PORT="40000")
    controller, terminal = os.openpty()
    with open(controller), open(terminal) as keyboard:
        own_terminal = {"start_new_session": True, "preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)}
        hpp("run", hpp.case(solver=EXACT), "-o", "out", stdin=keyboard, **own_terminal)
    assert len(hpp.table("out/curve.csv")) == 10


@pytest.fixture
def old_driver(hpp):
    """A stand-in for NVIDIA's library, which says that it is for CUDA 11.4."""
    if "CUDA" not in hpp("--version"):
        pytest.skip("no CUDA")
    source = hpp.write("driver.c", "int cuDriverGetVersion(int* version) { *version = 11040; return 0; }")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", "libcuda.so.1"], cwd=hpp.folder, check=True)
    hpp.environment["LD_LIBRARY_PATH"] = f"{hpp.folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    hpp.environment.pop("CUDA_VISIBLE_DEVICES", None)


@pytest.mark.usefixtures("old_driver")
def test_auto_says_why_it_passes_over_a_gpu(hpp):
    case = hpp.case(solver=EXACT)
    cause = "the NVIDIA driver is for CUDA 11.4"
    assert hpp("run", case).count(f"using the CPU, since the GPU cannot be used: {cause}") == 1
    hpp.refuses("run", case, "--device", "cuda", saying=cause)
    hpp.refuses("run", hpp.case("bad.toml", texture='file = "absent.ang"'), saying="absent.ang")
    assert "GPU" not in hpp("run", case, "--device", "cpu")
    hpp.environment["CUDA_VISIBLE_DEVICES"] = ""
    assert "GPU" not in hpp("run", case)


@pytest.mark.usefixtures("mpi", "old_driver")
def test_ranks_say_it_once(hpp):
    assert (
        hpp("run", hpp.case(solver=EXACT), ranks=2).count("rank 0 cannot use a GPU: the NVIDIA driver") == 1
    )


def test_auto_is_quiet_where_there_is_no_gpu_or_it_works(hpp):
    assert "cannot be used" not in hpp("run", hpp.case(solver=EXACT))
