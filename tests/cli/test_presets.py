"""What a preset says of itself, and the temperature at which its constants hold."""

import numpy as np
import pytest

HOT = """\
[material]
preset = "copper"
rate_sensitivity = 0.2
{material}
[grid]
cells = [3, 2, 2]
grains = 3
size = [3e-3, 2e-3, 2e-3]

[heat]
initial = {initial}
density = 8900
specific_heat = 390
conductivity = 400
fraction = 0
activation_energy = {energy}

[solver]
model = "fft"
evaluator = "exact"

[[load]]
type = "rolling"
rate = 1
strain = 0.02
steps = 1
"""


def hot_case(hpp, initial, material="", energy=5e4):
    return hpp.write("case.toml", HOT.format(initial=initial, material=material, energy=energy))


def test_a_preset_is_softer_when_it_starts_hot(hpp):
    def stress(*arguments):
        hpp("run", hot_case(hpp, *arguments), "-o", "out")
        return hpp.table("out/curve.csv")["stress"][-1]

    cold = stress(293)
    assert stress(700) / cold == pytest.approx(
        np.exp(0.2 * 5e4 / 8.314462618 * (1 / 700 - 1 / 293)), rel=1e-3
    )
    assert stress(700, "reference_temperature = 700") == pytest.approx(cold)


def test_constants_that_cannot_be_taken_to_the_first_temperature_are_refused(hpp):
    hpp.refuses("run", hot_case(hpp, 1200, energy=9e5), "-o", "out", saying="reference_temperature")
    hpp.refuses("run", hot_case(hpp, 300, "reference_temperature = -20"), saying="reference_temperature must")


@pytest.mark.parametrize(
    ("material", "named"),
    [
        ('preset = "copper"', None),
        ('preset = "alpha_iron"', "slip, rate_sensitivity, hardening"),
        ('preset = "magnesium"\nrate_sensitivity = 0.2\nhardening = { initial = 5 }', "slip, hardening"),
        ('preset = "alpha_iron"\nhardening = { initial = 70, modulus = 0 }', "slip, rate_sensitivity"),
    ],
)
def test_a_run_names_the_illustrative_constants_that_the_case_leaves_in_place(hpp, material, named):
    case = (hpp.folder / hpp.case(texture="random = 5", solver="")).read_text()
    output = hpp("run", hpp.write("case.toml", case.replace('preset = "copper"', material)))
    assert (f"illustrative values for {named};" in output) if named else ("illustrative" not in output)


def test_iron_has_its_young_modulus_along_a_cube_axis(hpp):
    hpp.write("cube.csv", "phi1,Phi,phi2\n0,0,0\n")
    case = hpp.case(
        texture='file = "cube.csv"',
        load='type = "tension"\nrate = 1e-3\nstrain = 1e-5\nsteps = 1',
    )
    text = (hpp.folder / case).read_text().replace("copper", "alpha_iron")
    hpp(
        "run",
        hpp.write(case, text.replace('database_grid = 24\nevaluator = "table"', "elastic = true")),
        "-o",
        "out",
    )
    assert hpp.table("out/curve.csv")["s11"] / 1e-5 == pytest.approx(233e3 - 2 * 135e3**2 / 368e3, rel=1e-3)
