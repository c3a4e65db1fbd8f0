"""Runs the manual's examples as they stand, and checks what it says of the results."""

import re
import shlex
from pathlib import Path

import h5py
import numpy as np
import pytest
from conftest import ROOT
from PIL import Image

PAGE = (ROOT / "docs/examples.md").read_text()


def follow(hpp, heading):
    run_text(hpp, PAGE.split(f"## {heading}\n")[1].split("\n## ")[0])


def follow_opening(hpp, page):
    run_text(hpp, (ROOT / "docs" / page).read_text().split("\n## ")[0])


def run_text(hpp, section):
    """Also checks that the commands draw each picture that the section shows."""
    (hpp.folder / "data").symlink_to(ROOT / "data")
    for text, name in re.findall(r"```\w+\n(# (\w+\.\w+)\n.*?)```", section, re.DOTALL):
        hpp.write(name, text)
    for block in re.findall(r"```sh\n(.*?)```", section, re.DOTALL):
        for program, *arguments in (shlex.split(line, comments=True) for line in block.splitlines()):
            hpp(*arguments, program=program)
    for name in re.findall(r"!\[.*?\]\((.*?)\)", section):
        with Image.open(ROOT / "docs" / name) as shown, Image.open(hpp.folder / Path(name).name) as drawn:
            assert drawn.width / drawn.height == pytest.approx(shown.width / shown.height, rel=0.1)
            assert len(drawn.convert("RGB").getcolors(1 << 24)) > 100


def test_a_map_to_a_stress_map(hpp):
    follow(hpp, "From a map to a stress map")
    mean = hpp.table("results/map_to_stress/curve.csv")[-1]
    with h5py.File(hpp.folder / "results/map_to_stress/result.h5") as file:
        stress = file["fields/stress"][0, ..., 0]
    assert mean["e11"] == pytest.approx(0.01, rel=1e-3)
    assert stress.mean() == pytest.approx(mean["s11"], rel=0.01)
    assert [mean["s11"], *np.percentile(stress, [5, 95])] == pytest.approx([71, 62, 83], rel=0.03)


def test_a_dual_phase_steel(hpp):
    follow(hpp, "A dual-phase steel")
    last = hpp.table("results/dual_phase/curve.csv")[-1]
    assert last["s11"] == pytest.approx(0.75 * last["phase1_s11"] + 0.25 * last["phase2_s11"], rel=0.01)
    assert last["phase2_stress"] > 2 * last["phase1_stress"]
    assert last["phase1_strain"] > 4 * last["phase2_strain"]


def test_a_cyclic_test(hpp):
    follow(hpp, "A cyclic test")
    peaks = hpp.table("results/cyclic/curve.csv")[24::50]
    assert peaks["e11"] == pytest.approx(0.005 * (-1) ** np.arange(7), rel=1e-3)
    assert np.all(np.diff(np.abs(peaks["s11"])) > 0)
    assert peaks["s11"][[0, -1]] == pytest.approx([74, 130], rel=0.01)


@pytest.mark.parametrize(
    ("page", "result"),
    [
        ("analysis.md", "sheet/odf.csv"),
        ("case-file.md", "out/report.png"),
        ("database.md", "copper.h5"),
        ("elastic.md", "out/lattice_strains.csv"),
        ("full-field.md", "out/fields.vti"),
        ("materials.md", "results/iron/curve.csv"),
        ("sweeps.md", "results/sheet-sweep/sweep.h5"),
        ("textures.md", "b.csv"),
    ],
)
def test_the_example_that_opens_a_page(hpp, page, result):
    follow_opening(hpp, page)
    assert (hpp.folder / result).stat().st_size > 0


@pytest.mark.parametrize(
    ("page", "folder", "stated"),
    [
        ("hardening.md", "results/voce", {"stress": 398}),
        ("temperature.md", "out", {"stress": 665, "temperature": 402}),
        ("twinning.md", "out", {"stress": 199, "twin_fraction": 0.44}),
    ],
)
def test_an_opening_example_ends_as_its_page_says(hpp, page, folder, stated):
    follow_opening(hpp, page)
    last = hpp.table(f"{folder}/curve.csv")[-1]
    assert {name: last[name] for name in stated} == pytest.approx(stated, rel=0.02)
    assert all(str(value) in (ROOT / "docs" / page).read_text() for value in stated.values())
