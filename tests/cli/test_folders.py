"""Every command touches only the files that it wrote itself, and that nobody has changed since."""

import json
import os
import random
import shutil
import signal
import zlib
from pathlib import Path

import matplotlib.figure
import matplotlib.image
import numpy as np
import pytest
from test_interruptions import COMMANDS, LONG, inputs  # noqa: F401

STORED = Path(__file__).parent / "stored"
NOT_OURS = "is a file that hpp did not write, or that has changed since"
MAP = "1 1 1 0 0 9 1 0\n2 2 2 1 0 9 1 0\n"


def listed(hpp, folder):
    """The summary, once its list of files has been checked against the folder."""
    files = hpp.snapshot(folder)
    summary = json.loads(files["summary.json"])
    for name, fingerprint in summary["files"].items():
        assert fingerprint == f"{len(files[name])} bytes, crc32 {zlib.crc32(files[name]):08x}"
    return summary


@pytest.mark.parametrize("command", COMMANDS)
def test_a_users_file_of_any_results_name_is_refused_and_kept(hpp, command):
    hpp(*COMMANDS[command], "-o", "out")
    written = hpp.snapshot("out")
    assert set(written) == {*listed(hpp, "out")["files"], "summary.json"}
    for name, content in written.items():
        folder = f"own_{name}"
        (hpp.folder / folder).mkdir()
        hpp.write(f"{folder}/{name}", '{"command": "run", "permeability": 1}')
        before = hpp.snapshot(folder)
        hpp.refuses(*COMMANDS[command], "-o", folder, saying=f"{name} {NOT_OURS}")
        assert hpp.snapshot(folder) == before

        edited = bytearray(content)
        edited[random.Random(name).choice([at for at, byte in enumerate(content) if byte == ord("1")])] += 1
        hpp.write(f"out/{name}", bytes(edited))
        hpp.refuses(*COMMANDS[command], "-o", "out", saying=f"{name} {NOT_OURS}")
        assert hpp.snapshot("out") == {**written, name: edited}
        hpp.write(f"out/{name}", content)
    shutil.copytree(hpp.folder / "out", hpp.folder / "copy", copy_function=shutil.copy)
    hpp(*COMMANDS[command], "-o", "copy")


def test_results_that_are_not_written_again_go_but_a_users_files_stay(hpp):
    hpp("run", "case.toml", "-o", "out")
    own = dict.fromkeys(["fields.vti", "grain_means.csv", "checkpoint.bin", "summary_run.json"], b"mine")
    for name, content in own.items():
        hpp.write(f"out/{name}", content)
    hpp.refuses("run", "case.toml", "-o", "out", saying=f"summary_run.json {NOT_OURS}")
    (hpp.folder / "out/summary.json").unlink()
    hpp("run", hpp.case(texture="random = 8", solver="", output="texture = false"), "-o", "out")
    assert set(hpp.snapshot("out")) == {*own, "curve.csv", "result.h5", "summary.json"}
    assert own.items() < hpp.snapshot("out").items()


def test_an_earlier_result_that_is_now_an_input_stays(hpp):
    hpp(*COMMANDS["permeability"], "-o", "out")
    hpp("permeability", "out/flow.vti", "--pore", 0, "--no-flow", "-o", "out")
    assert "flow.vti" in hpp.snapshot("out")
    hpp(*COMMANDS["permeability"], "-o", "other")
    hpp(*COMMANDS["permeability"], "--no-flow", "-o", "other")
    assert set(hpp.snapshot("other")) == {"summary.json"}


def test_a_link_is_the_users(hpp):
    hpp("run", "case.toml", "-o", "out")
    (hpp.folder / "out/curve.csv").rename(hpp.folder / "moved.csv")
    (hpp.folder / "out/curve.csv").symlink_to("../moved.csv")
    hpp.refuses("run", "case.toml", "-o", "out", saying=NOT_OURS)


def test_a_file_that_appears_during_a_run_costs_neither_it_nor_the_results(hpp):
    process = hpp.start("run", hpp.case(**LONG), "-o", "out")
    assert "400 steps" in process.stderr.readline()
    process.send_signal(signal.SIGSTOP)
    hpp.write("out/texture.csv", "mine")
    process.send_signal(signal.SIGCONT)
    assert "was left alone; the results are in out/run_2" in process.communicate()[1]
    assert process.returncode == 1
    assert sorted(os.listdir(hpp.folder / "out")) == ["run_2", "texture.csv"]
    assert (hpp.folder / "out/texture.csv").read_text() == "mine"
    assert listed(hpp, "out/run_2")["steps"] == 400


@pytest.mark.parametrize("command", ["run", "analyse"])
def test_a_kill_between_the_renames_does_not_block_the_next_run(hpp, faulty_disk, command):
    hpp(*COMMANDS[command], "-o", "out")
    names = set(hpp.snapshot("out"))
    for count in range(1, 5):
        hpp.case(texture=f"random = {8 + count}", solver="")
        hpp.write("grains.csv", f"phi1,Phi,phi2\n{count},20,30\n")
        with faulty_disk(KILL_AT_RENAME=count):
            hpp(*COMMANDS[command], "-o", "out", status=-signal.SIGKILL)
    hpp(*COMMANDS[command], "-o", "out")
    assert set(hpp.snapshot("out")) == names


def test_runs_that_share_a_folder_leave_the_whole_results_of_one(hpp, faulty_disk):
    cases = [hpp.case(f"{count}.toml", texture=f"random = {count}", solver="") for count in range(5, 9)]
    with faulty_disk(SLOW_RENAME=20000, FLOCK_ERRNO=37):
        for process in [hpp.start("run", case, "-o", "out", "--threads", 1) for case in cases]:
            assert "results are in out" in process.communicate()[1]
    assert listed(hpp, "out")["grains"] == len(hpp.table("out/texture.csv"))
    assert len(hpp.snapshot("out")) == 4


@pytest.mark.parametrize(
    ("command", "folder", "name"),
    [
        ("run", "run", "curve.csv"),
        ("analyse", "analysis", "odf.csv"),
        ("yield", "yield", "r_values.csv"),
        ("fit", "fit", "material.toml"),
        ("permeability", "permeability", "flow.vti"),
    ],
)
def test_folders_without_checksums_are_rerun_into_unless_they_were_edited(hpp, command, folder, name):
    for archive in ("folders.tar.xz", "run_folder.tar.xz"):
        shutil.unpack_archive(STORED / archive, hpp.folder)
    shutil.copytree(hpp.folder / folder, hpp.folder / "edited")
    with (hpp.folder / "edited" / name).open("a") as stream:
        stream.write("\n")
    later = (hpp.folder / folder / "summary.json").stat().st_mtime + 60
    os.utime(hpp.folder / "edited" / name, (later, later))
    hpp.refuses(*COMMANDS[command], "-o", "edited", saying=f"{name} {NOT_OURS}")
    hpp(*COMMANDS[command], "-o", folder)
    assert set(hpp.snapshot(folder)) - {"report.png"} == {*listed(hpp, folder)["files"], "summary.json"}


def test_a_grids_table_replaces_only_an_earlier_grids(hpp):
    convert = ("texture", "map.ang", "--frame", "edax2", "-o", "a.vti")
    hpp.write("map.ang", MAP)
    hpp.write("a.csv", "phi1,Phi,phi2,weight,phase,phase_name,symmetry\n")
    before = hpp.snapshot(".")
    hpp.refuses(*convert, saying=f"a.csv {NOT_OURS}")
    assert hpp.snapshot(".") == before
    (hpp.folder / "a.csv").unlink()
    hpp(*convert)
    first = (hpp.folder / "a.csv").read_text()
    hpp.write("map.ang", MAP.replace("2 2 2", "3 3 3"))
    hpp(*convert)
    assert (hpp.folder / "a.csv").read_text() != first
    hpp.write("a.csv", (hpp.folder / "a.csv").read_text().replace("0.5", "0.4"))
    hpp.refuses(*convert, saying=f"a.csv {NOT_OURS}")

    for suffix in ("vti", "csv"):
        shutil.copy(STORED / f"grid.{suffix}", hpp.folder / f"a.{suffix}")
    hpp(*convert)


def test_a_report_replaces_only_an_earlier_report(hpp):
    shutil.unpack_archive(STORED / "run_folder.tar.xz", hpp.folder)
    picture = hpp.folder / "run/report.png"
    matplotlib.figure.Figure().savefig(picture, dpi=110)  # As the first release did.
    for _ in range(2):
        hpp("run", program="hpp-plot")
    matplotlib.image.imsave(picture, np.zeros((2, 2)))
    mine = picture.read_bytes()
    hpp.refuses("run", program="hpp-plot", saying="report.png is a file that hpp-plot did not write")
    assert picture.read_bytes() == mine
    hpp("run", "-o", picture, program="hpp-plot")
    assert picture.read_bytes() != mine


@pytest.mark.parametrize("code", [37, 95], ids=["ENOLCK", "EOPNOTSUPP"])
def test_a_file_system_without_locks(hpp, faulty_disk, code):
    with faulty_disk(FLOCK_ERRNO=code):
        hpp("db", "build", "case.toml", "-o", "a.h5", "--grid", 12, "--terms", 10)
        hpp("run", hpp.case(solver='evaluator = "series"\ndatabase = "a.h5"'), "-o", "out")
        assert "300 orientations" in hpp("analyse", "out", "--order", 4, "--step", 30, "--smoothing", 20)
        hpp("out", program="hpp-plot")
