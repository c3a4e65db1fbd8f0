"""Adiabatic heating, thermal expansion and the laws of hot working, as a case file gives them."""

import numpy as np
import pytest
from conftest import ROOT

CASE = """\
[material]
{material}
[texture]
random = 40
[[load]]
type = "compression"
rate = 1
strain = 0.2
steps = 40
{rest}
"""
ALLOY = 'preset = "aluminium_5182"'
YOUNG = 70e3
HEAT = "[heat]\ninitial = 500\ndensity = 2700\nspecific_heat = 900\nfraction = 0.9\n"
GRID = 'model = "fft"\n[grid]\ncells = [6, 6, 6]\ngrains = 20\n'


def case(hpp, material=ALLOY, rest=""):
    return hpp.write("case.toml", CASE.format(material=material, rest=rest))


def curve(hpp, **keys):
    hpp("run", case(hpp, **keys), "-o", "out")
    return hpp.table("out/curve.csv")


@pytest.mark.parametrize("solver", ["", "elastic = true\n", GRID, "elastic = true\n" + GRID])
def test_plastic_work_heats_and_softens_any_model(hpp, solver):
    heated = curve(hpp, rest=f"{HEAT}[solver]\n{solver}")
    plastic = heated["strain"] - ("elastic" in solver) * heated["stress"] / YOUNG
    work = np.sum((heated["stress"][1:] + heated["stress"][:-1]) / 2 * np.diff(plastic))
    rise = heated["temperature"][-1] - heated["temperature"][0]
    assert rise == pytest.approx(0.9 * work * 1e6 / (2700 * 900), rel=0.02)
    start, end = (
        curve(hpp, rest=f"temperature = {kelvin}\n[solver]\n{solver}")["stress"][-1]
        for kelvin in (500, heated["temperature"][-1])
    )
    assert start > heated["stress"][-1] > end


@pytest.mark.parametrize(
    ("material", "rest", "saying"),
    [
        (ALLOY, "temperature = 9000", "temperature"),
        (ALLOY + "\nactivation_energy = 1e5", "temperature = 500", "activation_energy"),
        (ALLOY + "\nhardening = { modulus = -1 }", "temperature = 500", "modulus"),
        ('preset = "copper"\nexpansion = 17', "[solver]\nelastic = true", "expansion"),
    ],
)
def test_what_a_law_cannot_take_is_refused_by_its_key(hpp, material, rest, saying):
    hpp.refuses("run", case(hpp, material, rest), saying=saying)


def test_a_law_that_needs_a_temperature_asks_for_one(hpp):
    lines = (ROOT / "data/materials/aluminium_5182.toml").read_text().splitlines()
    hpp.write(
        "alloy.toml",
        "\n".join(line for line in lines if not line.startswith(("reference_temperature", "illustrative"))),
    )
    hpp.refuses("run", case(hpp, 'file = "alloy.toml"'), saying="needs a temperature")
