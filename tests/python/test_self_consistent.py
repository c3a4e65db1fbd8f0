"""The self-consistent model and VPSC's files, from Python."""

from pathlib import Path

import pytest

import hpp

EXAMPLE = Path(__file__).resolve().parents[2] / "data/examples/vpsc"


def test_a_polycrystal_and_vpscs_files_give_the_same_stress(tmp_path):
    summary = hpp.vpsc(EXAMPLE / "vpsc8.in", tmp_path)
    assert summary["scheme"] == "affine"
    wanted = float((tmp_path / "STR_STR.OUT").read_text().splitlines()[1].split()[1])
    phases = [hpp.Phase(hpp.Material(file=EXAMPLE / "fcc.sx"), hpp.Texture.read(EXAMPLE / "random.tex"))]
    stresses = [
        hpp.Polycrystal(phases, **keys).deform("rolling", rate=1, strain=1e-7, steps=1).stress[0]
        for keys in ({"model": "self_consistent"}, {"model": "self_consistent", "scheme": "tangent"}, {})
    ]
    assert stresses[0] == pytest.approx(wanted, rel=5e-4)
    assert stresses[1] < stresses[0] < stresses[2]
    with pytest.raises(hpp.InputError, match="needs model"):
        hpp.Polycrystal(phases, scheme="tangent")
