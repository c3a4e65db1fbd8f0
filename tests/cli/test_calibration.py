"""hpp yield, hpp fit, their plots, and the tutorial."""

import json
import re
import subprocess
import tomllib

import numpy as np
import pytest
from conftest import BUILD, ROOT

COPPER = {"initial": 16, "modulus": 180, "saturation": 148, "exponent": 2.25}
WRONG = "hardening = { initial = 40, modulus = 500, saturation = 90, exponent = 1.5 }"
ROLLING = 'type = "rolling"\nrate = 1e-3\nstrain = 0.8\nsteps = 40'


def case(hpp, name="case.toml", load=ROLLING, texture="random = 100", **sections):
    return hpp.case(name, load=load, texture=texture, solver='evaluator = "exact"', **sections)


def summary(hpp, folder):
    return json.loads((hpp.folder / folder / "summary.json").read_text())


def write_curve(hpp, name, strain, stress, header="strain,stress"):
    np.savetxt(hpp.folder / name, np.c_[strain, stress], delimiter=",", header=header, comments="")
    return name


def check_recovered(found, truth, largest_error):
    for name, value in truth.items():
        assert abs(found["hardening"][name] - value) < 3 * found["uncertainty"][name], name
        assert found["uncertainty"][name] < largest_error * value, name


def yld2004(coefficients, stress):
    """From the definition, with eigenvalues."""
    s = stress - np.trace(stress) / 3 * np.eye(3)
    values = []
    for c in (coefficients["first"], coefficients["second"]):
        shear = np.array([[0, c["c66"], c["c55"]], [c["c66"], 0, c["c44"]], [c["c55"], c["c44"], 0]])
        normal = -np.array([[0, c["c12"], c["c13"]], [c["c21"], 0, c["c23"]], [c["c31"], c["c32"], 0]])
        values.append(np.linalg.eigvalsh(shear * s + np.diag(normal @ np.diag(s))))
    exponent = coefficients["exponent"]
    return (np.sum(np.subtract.outer(*values) ** exponent) / 4) ** (1 / exponent)


def test_yield_agrees_with_runs_and_with_its_own_coefficients(hpp):
    hpp("run", case(hpp), "-o", "rolled")
    sheet = {"texture": 'file = "rolled/texture.csv"', "material": "hardening = { modulus = 0 }"}
    hpp("yield", case(hpp, **sheet), "--angles", "0,30,90")
    tests, found = hpp.table("results/case-yield/r_values.csv"), summary(hpp, "results/case-yield")
    assert tests.dtype.names[:3] == ("angle", "r", "yield_stress")

    tension = 'type = "tension"\ndirection = [0, 1, 0]\nrate = 1e-3\nstrain = 1e-5\nsteps = 1'
    hpp("run", case(hpp, load=tension, **sheet), "-o", "pulled")
    run = hpp.table("pulled/curve.csv")[0]
    assert tests["yield_stress"][2] == pytest.approx(run["s22"], rel=1e-3)
    assert tests["r"][2] == pytest.approx(np.log(run["F11"]) / np.log(run["F33"]), rel=0.02)

    axis = np.array([np.cos(np.pi / 6), np.sin(np.pi / 6), 0])
    unit = np.outer(axis, axis)
    assert yld2004(found["yld2004"], tests["yld2004_stress"][1] * unit) == pytest.approx(
        found["yield_stress"]
    )
    locus, hill = hpp.table("results/case-yield/locus_plane_stress.csv"), found["hill48"]
    x, y = locus["hill48_s11"], locus["hill48_s22"]
    squares = hill["F"] * y**2 + hill["G"] * x**2 + hill["H"] * (x - y) ** 2
    assert squares == pytest.approx(found["yield_stress"] ** 2)
    assert (locus["s11"][0], locus["s22"][0]) == pytest.approx((tests["yield_stress"][0], 0), abs=1e-5)
    assert "wrote" in hpp("results/case-yield", program="hpp-plot")


def test_orthotropic_makes_mirrored_directions_equal(hpp):
    hpp("yield", case(hpp, texture="random = 20"), "--angles", "30,-30", "--orthotropic", "-o", "out")
    assert np.ptp(hpp.table("out/r_values.csv")["r"]) < 0.01


def test_a_crystal_that_does_not_thin_has_infinite_r(hpp):
    hpp.write("goss.csv", "phi1,Phi,phi2\n0,45,0\n")
    hpp("yield", case(hpp, texture='file = "goss.csv"'), "-o", "out")
    assert hpp.table("out/r_values.csv")["r"][[0, -1]] == pytest.approx([1, np.inf], abs=1e-4)
    assert summary(hpp, "out")["r90"] is None
    assert "wrote" in hpp("out", program="hpp-plot")


def test_fit_of_a_run_gives_a_material_that_repeats_it(hpp):
    hpp("run", case(hpp), "-o", "run")
    name = r'name = "a \"b\" \\ [c] \u00e9"'
    hpp("fit", case(hpp, material=f"{WRONG}\n{name}"), "run/curve.csv", "-o", "fit")
    assert summary(hpp, "fit")["hardening"] == pytest.approx(COPPER, rel=0.005)
    material = (hpp.folder / "fit/material.toml").read_text()
    assert tomllib.loads(material)["material"]["name"] == 'a "b" \\ [c] \u00e9'
    hpp(
        "run",
        hpp.write("again.toml", f"{material}[texture]\nrandom = 100\n[[load]]\n{ROLLING}"),
        "-o",
        "again",
    )
    assert hpp.table("again/curve.csv")["stress"] == pytest.approx(
        hpp.table("run/curve.csv")["stress"], rel=1e-4
    )
    assert "wrote" in hpp("fit", program="hpp-plot")


def test_fit_takes_the_elastic_strain_off_an_elastic_run(hpp):
    text = f'[material]\npreset = "copper"\n[texture]\nrandom = 100\n[[load]]\n{ROLLING}\n'
    hpp("run", hpp.write("case.toml", text + "[solver]\nelastic = true"), "-o", "run")
    hpp("fit", "case.toml", "run/curve.csv", "-o", "fit")
    assert summary(hpp, "fit")["hardening"] == pytest.approx(COPPER, rel=0.02)


def test_fit_of_raw_tensile_curves_at_two_angles_and_rates(hpp):
    random = np.random.default_rng(1)
    for name, direction, rate in (("0.csv", [1, 0, 0], 1e-3), ("45.csv", [1, 1, 0], 0.1)):
        load = f'type = "tension"\ndirection = {direction}\nrate = {rate}\nstrain = 0.3\nsteps = 100'
        hpp("run", case(hpp, load=load, texture="random = 16"), "-o", "run")
        run = hpp.table("run/curve.csv")
        stress = np.r_[np.linspace(0, 45, 20), run["stress"]]
        strain = np.r_[np.zeros(20), rate * run["time"]] + stress / 1.2e5
        stress = stress / np.exp(strain) + random.normal(0, 0.3, len(stress))
        write_curve(hpp, name, 100 * np.expm1(strain), stress, "Strain (%),Stress (MPa)")
    flags = ["--test", "tension", "--angle", "0,45", "--rate", "1e-3,0.1", "--engineering", "--to", "0.4"]
    hpp("fit", *flags, case(hpp, material=WRONG, texture="random = 16"), "0.csv", "45.csv", "-o", "fit")
    found = summary(hpp, "fit")
    check_recovered(found, COPPER, 0.15)
    assert all(curve["rms_misfit"] < 0.5 for curve in found["curves"])


def test_fit_finds_the_published_constants_of_a_published_curve(hpp, samples):
    (curve,) = (samples.parent / "reference" / "paper").glob("*.csv")
    hpp("fit", case(hpp, material=WRONG, texture="random = 4000"), curve, "--measure", "driven", "-o", "fit")
    check_recovered(summary(hpp, "fit"), COPPER, 0.05)


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        ("yield case.toml --exponent 7", "even"),
        ("yield case.toml --rate 0", "rate"),
        ("yield case.toml --angles 0,nan", "angles"),
        ("yield case.toml --sample 0", "sample"),
        ("yield case.toml -o fit.csv", "not a folder"),
        ("fit case.toml missing.csv", "missing.csv"),
        ("fit case.toml fit.csv -o .", "is an input"),
        ("fit case.toml fit.csv --rate 0,001", "one for each"),
        ("fit case.toml fit.csv --test torsion", "tension, compression"),
        ("fit case.toml fit.csv --hold initial,modulus,saturation,exponent", "nothing to fit"),
        ("fit case.toml fit.csv --engineering", "--test"),
        ("fit case.toml fit.csv --to 0.04", "6 points"),
        ("fit case.toml fit.csv --from 2", "--from"),
        ("fit case.toml fit.csv --phase 2", "--phase"),
        ("fit case.toml fit.csv --stress-unit bar", "--stress-unit"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(hpp, arguments, saying):
    case(hpp)
    strain = np.linspace(0, 0.3, 31)
    write_curve(hpp, "fit.csv", strain, 100 + 200 * strain)
    before = hpp.snapshot(".")
    hpp.refuses(*arguments.split(), saying=saying)
    assert hpp.snapshot(".") == before


def test_the_tutorial_runs_and_says_what_happens(hpp):
    text = (ROOT / "docs/tutorial.md").read_text()
    for name, target in (("build", BUILD), ("data", ROOT / "data")):
        (hpp.folder / name).symlink_to(target)
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    subprocess.run(["bash", "-euc", script], cwd=hpp.folder, env=hpp.environment, check=True, timeout=600)
    hpp.folder /= "results/tutorial"

    found = summary(hpp, "fit")
    check_recovered(
        found, {name: float(value) for name, value in re.findall(r"`(\w+) = ([\d.]+)`", text)}, 0.05
    )
    printed = re.findall(r"^(\w+) += ([\d.]+) \+- ", text, re.MULTILINE)
    assert found["hardening"] == pytest.approx({name: float(value) for name, value in printed}, rel=0.01)
    before, after = summary(hpp, "yield"), summary(hpp, "rolled-yield")
    assert [before["r0"], before["r45"], before["r90"]] == pytest.approx([0.9, 0.3, 0.9], abs=0.05)
    assert after["r45"] > max(after["r0"], after["r90"])
    assert len(list(hpp.folder.glob("*/report.png"))) == 4
