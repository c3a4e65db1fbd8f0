"""Hardening laws and temperatures, as a case file gives them."""

import json

import numpy as np
import pytest

LAW = 'hardening = { law = "extended_voce", tau0 = 30, tau1 = 60, theta0 = 600, theta1 = 15 }\n'
COPPER = '[material]\npreset = "copper"\n'
CUBE = '[texture]\nfile = "cube.csv"\n'
PULL = '[[load]]\ntype = "tension"\nrate = 1e-3\nstrain = 0.3\nsteps = 30\n'
FACTOR = np.sqrt(6) * (np.sqrt(6) / 8) ** 0.012


@pytest.fixture(autouse=True)
def cube(hpp):
    hpp.write("cube.csv", "phi1,Phi,phi2\n0,0,0\n")


def test_a_family_s_latent_coefficient_spares_only_a_system_s_own_slip(hpp):
    case = COPPER + LAW + 'slip = [{ family = "{111}<110>", latent = 1.4 }]\n' + CUBE + PULL
    output = hpp("run", hpp.write("case.toml", case), "-o", "out")
    assert "evaluator exact (chosen by auto: no database can serve where there is latent hardening)" in output
    curve = hpp.table("out/curve.csv")
    slip = np.sqrt(6) * curve["strain"]
    strength = 30 + (1 + 7 * 1.4) / 8 * (60 + 15 * slip) * (1 - np.exp(-10 * slip))
    assert curve["s11"] == pytest.approx(FACTOR * strength, rel=1e-6)


def test_a_fitted_law_is_written_with_its_latent_hardening_and_runs(hpp):
    rest = "latent = 1.4\n" + CUBE + PULL
    hpp("run", hpp.write("true.toml", COPPER + LAW + rest), "-o", "true")
    start = COPPER + 'hardening = { law = "Extended Voce", tau0 = 50, theta1 = 15 }\n' + rest
    hpp("fit", hpp.write("start.toml", start), "true/curve.csv", "--hold", "theta1", "-o", "fit")
    found = json.loads(hpp.snapshot("fit")["summary.json"])
    assert found["law"] == "extended_voce"
    assert [found["hardening"][key] for key in ("tau0", "tau1", "theta0")] == pytest.approx(
        [30, 60, 600], rel=5e-3
    )
    hpp(
        "run",
        hpp.write("again.toml", '[material]\nfile = "fit/material.toml"\n' + CUBE + PULL),
        "-o",
        "again",
    )
    assert hpp.table("again/curve.csv")["s11"] == pytest.approx(hpp.table("true/curve.csv")["s11"], rel=1e-3)
    hpp("fit", program="hpp-plot")


def test_a_load_s_temperature_softens_and_lasts(hpp):
    material = COPPER + "hardening = { initial = 50, modulus = 0 }\nactivation_energy = 100e3\n"
    hpp(
        "run",
        hpp.write("case.toml", material + CUBE + PULL + "temperature = [300, 600]\n" + PULL),
        "-o",
        "out",
    )
    curve = hpp.table("out/curve.csv")
    assert curve["temperature"] == pytest.approx([*range(310, 601, 10), *[600] * 30])
    softening = np.exp(0.012 * 100e3 / 8.314462618 * (1 / curve["temperature"] - 1 / 293))
    assert curve["s11"][:30] == pytest.approx(50 * FACTOR * softening[:30], rel=1e-6)


def test_a_temperature_that_changes_nothing_says_so(hpp):
    output = hpp("run", hpp.write("case.toml", COPPER + CUBE + PULL + "temperature = 573\n"), "-o", "out")
    assert "temperature changes nothing in copper, which has no activation_energy" in output


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (COPPER + 'hardening = { law = "vocce" }\n' + CUBE + PULL, "extended_voce"),
        (COPPER + 'hardening = { law = "extended_voce", tau1 = 5 }\n' + CUBE + PULL, '"tau0"'),
        (COPPER + 'hardening = { law = "extended_voce", initial = 5 }\n' + CUBE + PULL, "initial"),
        (COPPER + LAW.replace("15 }", "15, hall_petch = 9 }") + CUBE + PULL, '"grain_size"'),
        (COPPER + LAW.replace("60,", "-40,", 1) + CUBE + PULL, "tau1 must be above -tau0"),
        (COPPER + 'slip = [{ family = "{111}<110>", latent = [1, 2] }]\n' + CUBE + PULL, "one for each"),
        (COPPER + "latent = 1.4\n" + CUBE + PULL + '[solver]\nevaluator = "table"\n', "stay in proportion"),
        (COPPER + CUBE + PULL + "temperature = -20\n", "in kelvin"),
        (COPPER + CUBE + PULL + "temperature = [300]\n", "[first, last]"),
    ],
)
def test_bad_constants_are_refused_by_name(hpp, case, message):
    assert message in hpp("run", hpp.write("case.toml", case), "-o", "out", status=2)
