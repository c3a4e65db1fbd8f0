"""A kill, a full disk or a damaged file never loses the last good state, or passes for a whole result."""

import ctypes
import errno
import json
import os
import random
import re
import resource
import signal
import struct
import time

import h5py
import pytest

LONG = {
    "texture": "random = 4000",
    "load": 'type = "shear"\nrate = 1e-3\nstrain = 2\nsteps = 400',
    "solver": 'evaluator = "exact"',
}
CURVE = "true strain,true stress (MPa)\n" + "".join(f"{n / 50},{60 + 9 * n}\n" for n in range(1, 12))
COMMANDS = {
    "run": ("run", "case.toml"),
    "yield": ("yield", "case.toml"),
    "fit": ("fit", "case.toml", "curve.csv", "--test", "tension"),
    "analyse": ("analyse", "grains.csv", "--lattice", "fcc", "--order", 4, "--step", 30, "--smoothing", 20),
    "permeability": ("permeability", "grid.vti", "--pore", 0),
}
SLIT = """<VTKFile><ImageData WholeExtent="0 1 0 1 0 4"><Piece><CellData>
<DataArray type="Int32" format="ascii">1 0 0 0</DataArray></CellData></Piece></ImageData></VTKFile>"""


@pytest.fixture(autouse=True)
def inputs(hpp):
    hpp.environment["CUDA_VISIBLE_DEVICES"] = ""  # A GPU would finish before the signal.
    hpp.case(texture="random = 8", solver="")
    hpp.write("curve.csv", CURVE)
    hpp.write("grains.csv", "phi1,Phi,phi2\n10,20,30\n")
    hpp.write("grid.vti", SLIT)


def disk_full_at(size):
    def apply():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return {"preexec_fn": apply}


def wait_until(process, condition):
    while not condition() and process.poll() is None:
        time.sleep(0.0005)


def changes_in(folder, action):
    """The visible files that were removed, renamed into place or written in place, in order."""
    kinds = {0x200: "removed", 0x80: "renamed", 0x2: "written"}
    libc = ctypes.CDLL(None)
    with os.fdopen(libc.inotify_init(), "rb", buffering=0) as watcher:
        assert libc.inotify_add_watch(watcher.fileno(), bytes(folder), sum(kinds)) >= 0
        action()
        events = watcher.read(1 << 22)
    changes, at = [], 0
    while at < len(events):
        _, mask, _, length = struct.unpack_from("iIII", events, at)
        changes.append((kinds[mask], events[at + 16 : at + 16 + length].rstrip(b"\0").decode()))
        at += 16 + length
    return [change for change in changes if not change[1].startswith(".")]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_folder_has_a_summary_only_while_its_files_are_of_one_run(hpp, command):
    """So a kill at any moment leaves the old results, the new ones, or whole files with no summary."""
    hpp(*COMMANDS[command], "-o", "out")
    changes = changes_in(hpp.folder / "out", lambda: hpp(*COMMANDS[command], "-o", "out"))
    assert changes[0] == ("removed", "summary.json")
    assert changes[-1] == ("renamed", "summary.json")
    assert sorted(changes[1:]) == [("renamed", name) for name in sorted(hpp.snapshot("out"))]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_keeps_the_earlier_results(hpp, command):
    hpp(*COMMANDS[command], "-o", "out")
    before = hpp.snapshot("out")
    largest = max(map(len, before.values()))
    least = 1024  # LLVM's OpenMP cannot start with less.
    for size in (least, random.Random(command).randrange(least, largest - 20)):
        said = hpp(*COMMANDS[command], "-o", "out", status=1, **disk_full_at(size))
        assert re.search(r"error: out/(.*): cannot write: File too large\n", said)[1] in before
        assert hpp.snapshot("out") == before


@pytest.mark.parametrize(
    "command",
    [
        ("db", "build", "case.toml", "--grid", 12, "--terms", 10, "-o", "a.h5"),
        ("poisson", "f.h5", "--bc", "DDD", "-o", "a.h5"),
        ("sample", "-n", 100, "-o", "a.csv"),
    ],
)
def test_a_full_disk_is_told_with_the_file_and_the_cause(hpp, faulty_disk, command):
    with h5py.File(hpp.folder / "f.h5", "w") as file:
        file["f"] = [[[1.0] * 8] * 8] * 8
    before = hpp.snapshot(".")
    said = hpp(*command, status=1, **disk_full_at(1024))
    assert said.endswith(f"error: {command[-1]}: cannot write: File too large\n")
    with faulty_disk(FSYNC_ERRNO=errno.ENOSPC):
        assert hpp(*command, status=1).endswith(f"{command[-1]}: cannot write: No space left on device\n")
    assert hpp.snapshot(".") == before


def test_a_grid_never_lies_beside_another_grids_table(hpp):
    hpp.write("map.ang", "1 1 1 0 0 9 1 0\n2 2 2 1 0 9 1 0\n")
    hpp("texture", "map.ang", "--frame", "stored", "-o", "a.vti")
    changes = changes_in(hpp.folder, lambda: hpp("texture", "map.ang", "--frame", "stored", "-o", "a.vti"))
    assert changes == [("removed", "a.csv"), ("renamed", "a.vti"), ("renamed", "a.csv")]


def test_a_kept_summary_goes_with_the_results_that_it_tells_of(hpp):
    for command in ("run", "permeability", "analyse", "run"):
        hpp(*COMMANDS[command], "-o", "out")
    summaries = {name for name in hpp.snapshot("out") if name.startswith("summary")}
    assert summaries == {"summary.json", "summary_permeability.json", "summary_analyse.json"}


def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one(hpp):
    hpp("run", hpp.case(**LONG), "-o", "whole")
    hpp.case(**LONG, output="checkpoint_every = 10")
    checkpoint = hpp.folder / "out/checkpoint.bin"
    chance = random.Random(1)

    def stamp():
        return checkpoint.stat().st_mtime_ns if checkpoint.exists() else None

    for _ in range(8):
        before = stamp()
        process = hpp.start("run", "case.toml", "-o", "out", *(["--resume"] if before else []))
        wait_until(process, lambda before=before: stamp() != before)
        time.sleep(chance.uniform(0, 0.02))
        process.kill()
        process.communicate()
        assert process.returncode in (-signal.SIGKILL, 0)
    hpp("run", "case.toml", "-o", "out", "--resume")
    whole, resumed = hpp.snapshot("whole"), hpp.snapshot("out")
    assert set(resumed) == {*whole, "checkpoint.bin"}
    assert (resumed["curve.csv"], resumed["texture.csv"]) == (whole["curve.csv"], whole["texture.csv"])


def test_a_kill_in_the_middle_of_a_write_keeps_the_old_results_and_its_litter_is_cleared(hpp):
    def die_at(size):
        def apply():
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        return {"preexec_fn": apply, "status": -signal.SIGXFSZ}

    hpp("run", "case.toml", "-o", "out")
    before = hpp.snapshot("out")
    hpp("run", hpp.case(texture="random = 9", solver=""), "-o", "out", **die_at(20000))
    after = hpp.snapshot("out")
    assert before.items() < after.items()
    litter = min(set(after) - set(before))
    assert litter.startswith(".")

    # A living process's file stays, as do a user's and a fresh one of another machine.
    machine = litter.split("-")[1]
    kept = {f".a.hpp-{machine}-{os.getpid()}-0.partial", ".b.hpp-00000000-1-0.partial", ".mine.partial"}
    for name in (*kept, ".old.hpp-00000000-1-0.partial"):
        hpp.write(f"out/{name}", "x")
    for name in (".old.hpp-00000000-1-0.partial", ".mine.partial"):
        os.utime(hpp.folder / "out" / name, (0, 0))
    hpp("run", "case.toml", "-o", "out")
    assert set(hpp.snapshot("out")) == set(before) | kept


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_writes_a_checkpoint_that_the_case_did_not_ask_for(hpp, stop):
    endless = {**LONG, "load": LONG["load"].replace("400", "1000000")}
    process = hpp.start("run", hpp.case(**endless), "-o", "out")
    assert "1000000 steps" in process.stderr.readline()
    process.send_signal(stop)
    steps = int(process.communicate()[1].split("stopped after step ")[1].split()[0])
    assert process.returncode == 1
    assert set(hpp.snapshot("out")) == {"checkpoint.bin"}

    shorter = f'type = "shear"\nrate = 1e-3\ntime = {2e-3 * (steps + 1)}\nsteps = {steps + 1}'
    hpp("run", hpp.case(**{**LONG, "load": shorter}), "-o", "out", "--resume")
    assert json.loads(hpp.snapshot("out")["summary.json"])["resumed_steps"] == steps


def test_a_full_disk_keeps_the_last_checkpoint(hpp):
    def case(steps):
        load = f'type = "shear"\nrate = 1e-3\ntime = {steps}\nsteps = {steps}'
        return hpp.case(texture="random = 8", load=load, solver="", output="checkpoint_every = 1")

    hpp("run", case(2), "-o", "out")
    room = len(hpp.snapshot("out")["checkpoint.bin"]) + 1000  # Each step adds to it.
    hpp("run", case(20), "-o", "out", "--resume", status=1, **disk_full_at(room))
    steps = int(hpp("run", "case.toml", "-o", "out", "--resume").split("resuming after step ")[1].split()[0])
    assert 2 < steps < 20
    hpp("run", "case.toml", "-o", "whole")
    assert hpp.snapshot("out")["curve.csv"] == hpp.snapshot("whole")["curve.csv"]


def test_a_damaged_cache_is_rebuilt_and_never_changes_a_result(hpp, tmp_path):
    hpp.environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    text = (
        hpp.folder / hpp.case(texture="random = 8", solver='evaluator = "series"\nterms = 50')
    ).read_text()
    hpp("run", hpp.write("case.toml", text.replace("grid = 24", "grid = 12")), "-o", "whole")
    (entry,) = (tmp_path / "cache/hpp").glob("*.h5")
    good = entry.read_bytes()
    chance = random.Random(2)

    def flipped(at):
        return good[:at] + bytes([good[at] ^ 1 << chance.randrange(8)]) + good[at + 1 :]

    # HDF5 keeps texts in a heap that has no checksum: the size of its first object, and then the material.
    heap = good.index(b"GCOL")
    places = [heap + 24, heap + 25, heap + 27, good.index(b"0.012") + 3, *chance.sample(range(len(good)), 5)]
    for damaged in [b"", good[: len(good) // 2], *map(flipped, places)]:
        entry.write_bytes(damaged)
        hpp("run", "case.toml", "-o", "out")
        assert hpp.snapshot("out")["curve.csv"] == hpp.snapshot("whole")["curve.csv"]
