"""When checkpoints are written, which ones a run may replace, and that any build reads them."""

import errno
import json
import math
import shutil
import signal
import struct
import zlib
from pathlib import Path

import pytest
from test_interruptions import changes_in, disk_full_at, inputs  # noqa: F401

RESUME = ("run", "case.toml", "-o", "out", "--resume")
AT_EVERY_PASS = "checkpoint_seconds = 1e-9"


def case(hpp, steps=40, grains=8, output=AT_EVERY_PASS):
    """Under a stress condition, each step is a pass of its own."""
    load = f'type = "tension"\nrate = 1e-3\ntime = {steps}\nsteps = {steps}'
    return hpp.case(texture=f"random = {grains}", load=load, solver="", output=output)


def kill_after(hpp, faulty_disk, checkpoints):
    with faulty_disk(KILL_AT_RENAME=checkpoints + 1):
        return hpp("run", "case.toml", "-o", "out", status=-signal.SIGKILL)


def visible(hpp):
    return {name for name in hpp.snapshot("out") if name.startswith("checkpoint")}


def sealed(content):
    return bytes(content) + struct.pack("<I", zlib.crc32(content))


def plant(hpp, name, number):
    """Fills a record of the run's saved state with a number, under checksums that are right."""
    saved = bytearray(hpp.snapshot("out")["checkpoint.bin"][:-4])
    label = struct.Struct("<IHHqQ")
    end = saved.index(b"hpp state\n") + 14
    while True:
        start = end
        _, _, name_bytes, _, data_bytes = label.unpack_from(saved, start)
        data = start + label.size + name_bytes
        end = data + data_bytes
        if saved[data - name_bytes : data].endswith(name.encode()):
            break
    saved[data:end] = struct.pack("<d", number) * (data_bytes // 8)
    struct.pack_into("<I", saved, start, zlib.crc32(saved[start + 4 : end]))
    hpp.write("out/checkpoint.bin", sealed(saved))


def test_the_clock_guards_a_run_and_leaves_nothing_behind(hpp, faulty_disk):
    hpp("run", case(hpp), "-o", "whole")
    assert sorted(hpp.snapshot("whole")) == ["curve.csv", "result.h5", "summary.json", "texture.csv"]
    kill_after(hpp, faulty_disk, 7)
    assert "resuming after step 7" in hpp(*RESUME)
    assert hpp.snapshot("out")["curve.csv"] == hpp.snapshot("whole")["curve.csv"]
    hpp.refuses("run", case(hpp, output="checkpoint_seconds = -1"), saying="checkpoint_seconds must be")


@pytest.mark.usefixtures("mpi")
def test_ranks_agree_on_the_clock(hpp):
    (hpp.folder / "out").mkdir()
    run = ("run", case(hpp, steps=5), "-o", "out")
    changes = changes_in(hpp.folder / "out", lambda: hpp(*run, ranks=2))
    assert changes.count(("renamed", "checkpoint.bin")) >= 1
    assert changes[-1] == ("removed", "checkpoint.bin")


@pytest.mark.usefixtures("mpi")
def test_ranks_end_together_on_a_checkpoint_that_cannot_be_written(hpp, faulty_disk):
    with faulty_disk(FSYNC_ERRNO=errno.ENOSPC):
        said = hpp("run", case(hpp), "-o", "out", ranks=2, status=1)
    assert said.count("out/checkpoint.bin: cannot write: No space left on device") == 1


def test_a_fresh_run_keeps_a_killed_runs_checkpoint_until_it_has_passed_it(hpp, faulty_disk):
    case(hpp)
    kill_after(hpp, faulty_disk, 20)
    said = kill_after(hpp, faulty_disk, 0)
    assert "holds step 20 of an earlier run" in said
    assert "kept until this run has passed its step 20" in said
    kill_after(hpp, faulty_disk, 5)
    assert visible(hpp) == {"checkpoint.bin"}
    assert "resuming after step 24" in hpp(*RESUME)


def test_another_cases_checkpoint_and_a_users_file_are_never_replaced(hpp, faulty_disk):
    (hpp.folder / "out").mkdir()
    hpp.write("out/checkpoint.bin", "mine")
    for grains, name in ((8, "checkpoint_2.bin"), (9, "checkpoint_3.bin")):
        case(hpp, grains=grains)
        assert f"this run's checkpoint is out/{name}" in kill_after(hpp, faulty_disk, grains)
    for grains in (8, 9):
        case(hpp, grains=grains, output="")
        assert f"resuming after step {grains}" in hpp(*RESUME)
    assert hpp.snapshot("out")["checkpoint.bin"] == b"mine"


def test_a_finished_runs_checkpoint_is_replaced_as_its_results_are(hpp):
    for grains in (8, 9):
        hpp("run", case(hpp, steps=4, grains=grains, output="checkpoint_every = 2"), "-o", "out")
    assert visible(hpp) == {"checkpoint.bin"}
    assert "resuming after step 4" in hpp(*RESUME)


def test_a_long_history_is_not_rewritten_at_every_checkpoint(hpp):
    """All 2,000 would be 7 GB."""
    load = 'type = "rolling"\nrate = 1e-3\nstrain = 0.5\nsteps = 20000'
    hpp.case(texture="random = 1", load=load, solver="", output="checkpoint_every = 10")
    (hpp.folder / "out").mkdir()
    changes = changes_in(hpp.folder / "out", lambda: hpp("run", "case.toml", "-o", "out"))
    assert 100 < changes.count(("renamed", "checkpoint.bin")) < 500
    assert "resuming after step 20000" in hpp(*RESUME)


def test_a_full_disk_names_the_checkpoint_and_the_cause(hpp):
    case(hpp, grains=3000, steps=2, output="checkpoint_every = 1")
    said = hpp("run", "case.toml", "-o", "out", status=1, **disk_full_at(2000))
    assert said.endswith("out/checkpoint.bin: cannot write: File too large\n")


@pytest.mark.parametrize("version", [17, 19, 20, 300])
def test_a_checkpoint_of_any_boost_resumes(hpp, version):
    stored = Path(__file__).parent / "format_2"
    saved = (stored / "elastic_grid.bin").read_bytes()[:-4]
    mark = b"serialization::archive"
    assert saved.count(mark + b"\x12\0") == 3
    saved = saved.replace(mark + b"\x12\0", mark + struct.pack("<H", version))
    (hpp.folder / "out").mkdir()
    hpp.write("out/checkpoint.bin", sealed(saved))
    shutil.copy(stored / "elastic_grid.toml", hpp.folder / "case.toml")
    assert "resuming after step 1" in hpp(*RESUME)


def test_an_unknown_version_of_the_earlier_format_is_named(hpp):
    stored = Path(__file__).parent / "format_2"
    saved = bytearray((stored / "mixed.bin").read_bytes()[:-4])
    mark = b"serialization::archive"
    version = saved.index(mark) + len(mark) + 10  # Boost's version and its sizes of types come first.
    assert struct.unpack_from("<i", saved, version) == (2,)
    struct.pack_into("<i", saved, version, 7)
    (hpp.folder / "out").mkdir()
    hpp.write("out/checkpoint.bin", sealed(saved))
    hpp.refuses("run", stored / "mixed.toml", "-o", "out", "--resume", saying="format version 7")


@pytest.mark.parametrize("kelvin", [-300, 1e-9, 2e4, math.inf, math.nan])
def test_a_saved_temperature_out_of_range_is_refused(hpp, kelvin):
    hpp("run", case(hpp, steps=2, output="checkpoint_every = 2"), "-o", "out")
    plant(hpp, "step temperature", kelvin)
    hpp.refuses(*RESUME, saying="damaged")
    plant(hpp, "step temperature", 300)
    assert "resuming after step 2" in hpp(*RESUME)


def test_a_failed_run_marks_grains_that_match_no_step(hpp):
    tension = 'type = "tension"\nrate = 1e-3\nstrain = 0.1\nsteps = 3\n'
    creep = '[[load]]\ntype = "tension"\nstress = 1e4\ntime = 1\nsteps = 1'
    said = hpp("run", hpp.case(texture="random = 8", load=tension + creep, solver=""), "-o", "out", status=1)
    assert "step 4 failed" in said
    assert len(hpp.table("out/curve.csv")) == 3
    assert json.loads(hpp.snapshot("out")["summary.json"])["final_state"] == "within the failed step"


def test_a_failed_plain_run_keeps_its_curve_alone(hpp):
    """A grain that cannot be solved is planted in a checkpoint."""

    def write_case(steps):
        load = f'type = "rolling"\nrate = 1e-3\ntime = {steps}\nsteps = {steps}'
        solver = 'precision = "double"'
        hpp.case(texture="random = 1", load=load, solver=solver, output="checkpoint_every = 100")

    write_case(3)
    hpp("run", "case.toml", "-o", "out")
    before = hpp.snapshot("out")
    plant(hpp, "phase 1: stress 1", math.nan)
    write_case(9)
    assert "step 4 failed" in hpp(*RESUME, status=1)
    after = hpp.snapshot("out")
    assert set(after) == {"checkpoint.bin", "curve.csv", "result.h5", "summary.json"}
    assert after["curve.csv"] == before["curve.csv"]
    assert json.loads(after["summary.json"])["final_state"] == "left out"
    hpp("out", program="hpp-plot")
    hpp.refuses("analyse", "out", saying="the run failed, and kept only its curve")
