"""model = "self_consistent" through the commands."""

import json

import numpy as np
import pytest
from conftest import ROOT

COPPER = '[material]\npreset = "copper"\n'
PULL = '[[load]]\ntype = "tension"\nrate = 1e-3\nstrain = 0.2\nsteps = 20\n'
SOLVER = '[solver]\nmodel = "self_consistent"\n'
CASE = COPPER + "[texture]\nrandom = 100\n" + PULL + SOLVER


def run(hpp, text, *flags, **options):
    hpp("run", hpp.write("case.toml", text), "-o", "out", *flags, **options)
    return hpp.table("out/curve.csv"), json.loads((hpp.folder / "out/summary.json").read_text())


def test_the_example_reports_its_error_and_its_grains_shape(hpp):
    assert "iteration error" in hpp("run", ROOT / "data/examples/self_consistent.toml", "-o", "out")
    summary = json.loads((hpp.folder / "out/summary.json").read_text())
    assert (summary["model"], summary["scheme"]) == ("self_consistent", "affine")
    assert summary["phases"][0]["shape"]["axes"] == pytest.approx([np.e, 1, 1 / np.e])
    curve = hpp.table("out/curve.csv")
    assert np.all((curve["stress_error"] > 0) & (curve["stress_error"] < 5e-4 * curve["stress"]))
    hpp("out", program="hpp-plot")


def test_hard_fibres_along_the_load_bear_more_than_across_it(hpp):
    phase = '[[phase]]\nfraction = {}\nmaterial.preset = "copper"\n'
    phase += "material.hardening = {{ initial = {}, modulus = 0 }}\n"

    def shares(shape):
        phases = (
            phase.format(0.8, 20)
            + "texture.random = 50\n"
            + phase.format(0.2, 60)
            + f"texture.random = 50\nshape = {shape}\n"
        )
        curve = run(hpp, phases + PULL + SOLVER)[0]
        return curve["phase2_strain"][0] / curve["strain"][0], curve["stress"][0]

    along, across = shares("{ axes = [20, 1, 1] }"), shares("{ axes = [20, 1, 1], angles = [90, 0, 0] }")
    assert 1 > along[0] > 2 * across[0]
    assert along[1] > 1.03 * across[1]


def test_twins_grow_and_unequal_exponents_take_the_affine_scheme(hpp):
    curve = run(hpp, CASE.replace("copper", "az31"))[0]
    assert 0.05 < curve["twin_fraction"][-1] < 1
    slip = (
        'slip = [{ family = "{111}<110>" }, { family = "{110}<110>", ratio = 2, rate_sensitivity = 0.1 }]\n'
    )
    assert run(hpp, CASE.replace("[texture]", slip + "[texture]") + "n_eff = 5")[1]["scheme"] == "affine"


def test_a_run_resumes_with_more_loads_and_on_ranks(hpp, mpi):
    whole = run(hpp, CASE.replace(PULL, 2 * PULL))[0]
    run(hpp, CASE + "[output]\ncheckpoint_every = 20")
    assert list(run(hpp, CASE.replace(PULL, 2 * PULL), "--resume")[0]["stress"]) == list(whole["stress"])
    assert run(hpp, CASE, "--device", "cpu", ranks=2)[0]["stress"] == pytest.approx(
        whole["stress"][:20], rel=5e-4
    )


def test_fit_gives_back_the_constants_of_its_own_curve_and_yield_its_first_stress(hpp):
    curve = run(hpp, CASE.replace("0.2", "0.5"))[0]
    rows = "".join(f"{0.025 * (at + 1)},{stress}\n" for at, stress in enumerate(curve["s11"]))
    hpp.write("curve.csv", "true plastic strain,true stress (MPa)\n" + rows)
    hpp.write(
        "guess.toml", CASE.replace("[texture]", "hardening = { initial = 30, modulus = 100 }\n[texture]")
    )
    hpp(
        "fit",
        "guess.toml",
        "curve.csv",
        "--plastic",
        "--from",
        0,
        "--to",
        1,
        "--hold",
        "saturation,exponent",
        "-o",
        "fit",
    )
    fitted = run(hpp, CASE.replace('preset = "copper"', 'file = "fit/material.toml"').replace("0.2", "0.5"))[
        0
    ]
    assert fitted["s11"] == pytest.approx(curve["s11"], rel=1e-3)
    first = run(hpp, CASE.replace("0.2", "1e-7"))[0]["s11"][0]
    printed = hpp("yield", "case.toml", "--angles", 0, "-o", "yield")
    assert float(printed.split("yield stress ")[1].split()[0]) == pytest.approx(first, rel=5e-4)


@pytest.mark.parametrize(
    ("text", "saying"),
    [
        (CASE + "elastic = true", "self-consistent crystals are rigid"),
        (CASE + 'evaluator = "table"', "solved exactly"),
        (CASE + 'scheme = "tangent"\nn_eff = 3', "applies only to scheme"),
        (CASE + "shape = { axes = [1, 0, 1] }", "shape.axes must be"),
        (CASE + "tolerance = 0", "tolerance must be"),
        (CASE.replace("self_consistent", "taylor") + 'scheme = "affine"', 'needs model = "self_consistent"'),
    ],
)
def test_refusals(hpp, text, saying):
    hpp.refuses("run", hpp.write("case.toml", text), saying=saying)
