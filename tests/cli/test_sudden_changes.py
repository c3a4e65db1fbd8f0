"""Twins that fill or reorient a crystal within a substep."""

import pytest


def last_row(hpp, text, *settings):
    hpp("run", hpp.write("case.toml", text), "-o", "out", *(f"--set={setting}" for setting in settings))
    return hpp.table("out/curve.csv")[-1]


@pytest.mark.parametrize(
    ("preset", "strain", "grains", "seed"),
    [("az31", 0.15, 1, 2), ("az31", 0.15, 20, 2), ("az31", 0.15, 20, 7), ("zirconium", 0.4, 6, 4)],
)
def test_elastic_crystals_go_on_after_a_twin_takes_over(hpp, preset, strain, grains, seed):
    """The new lattice keeps its elastic strain, which may put it far outside its yield surface."""
    case = f"""material.preset = "{preset}"
texture = {{ random = {grains}, seed = {seed} }}
load = {{ type = "rolling", rate = 1e-3, strain = {strain}, steps = 2 }}"""
    rigid, elastic = last_row(hpp, case), last_row(hpp, case, "solver.elastic=true")
    assert elastic["reoriented_fraction"] > 0
    assert elastic["stress"] == pytest.approx(rigid["stress"], rel=0.05)


@pytest.mark.parametrize("model", ["self_consistent", "fft"])
def test_twins_stop_when_they_have_filled_a_crystal_in_few_steps_as_in_many(hpp, model):
    case = f"""material = {{ preset = "az31", twinning.reorient = false }}
texture.random = 27
solver.model = "{model}"
load = {{ type = "rolling", rate = 1e-3, strain = 0.12, steps = 1 }}"""
    grid = ["grid={ cells = [6, 6, 6], grains = 27 }"] if model == "fft" else []
    few, many = (last_row(hpp, case, f"load.steps={steps}", *grid)["twin_fraction"] for steps in (1, 120))
    assert few == pytest.approx(many, rel=2e-3)
