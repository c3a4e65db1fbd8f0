"""Mixed conditions, named loads, histories of L and several phases."""

import numpy as np
import pytest

EXACT = 'evaluator = "exact"'
FREE_SIDES = """\
L = [[1e-3, 0, 0], [0, "x", 0], [0, 0, "X"]]
stress = [["x", "x", "x"], ["x", {side}, "x"], ["x", "x", {side}]]
time = 100
steps = 4"""


def run(hpp, load, **sections):
    hpp("run", hpp.case(load=load, **{"solver": EXACT, **sections}), "-o", "out")
    return hpp.table("out/curve.csv")


def test_free_sides_carry_the_stress_given_and_a_pressure_changes_no_strain(hpp):
    free = run(hpp, FREE_SIDES.format(side=0))
    assert np.abs([free["s22"], free["s33"]]).max() < 1e-4
    assert free["F11"][-1] == pytest.approx(np.exp(0.1), rel=1e-12)
    assert free["F22"][-1] == pytest.approx(np.exp(-0.05), rel=0.01)
    confined = run(hpp, FREE_SIDES.format(side=-50))
    np.testing.assert_allclose(confined["s11"], free["s11"] - 50, atol=1e-3)
    np.testing.assert_allclose(confined["F22"], free["F22"], rtol=1e-6)


def test_tension_along_an_angle_is_uniaxial_and_compression_mirrors_it(hpp):
    named = 'type = "{}"\nrate = 1e-3\nstrain = 1e-5\nsteps = 1\n{}'
    pulled = run(hpp, named.format("tension", "angle = 45"))
    for name in ("s11", "s22", "s12"):
        assert pulled[name] == pytest.approx(pulled["stress"] / 2, rel=1e-5)
    pushed = run(hpp, named.format("Compression", "direction = [2, 2, 0]"))
    assert pushed["s12"] == pytest.approx(-pulled["s12"], rel=1e-3)
    along_z = run(hpp, named.format("tension", 'direction = "ND"'))
    assert along_z["s33"] == pytest.approx(along_z["stress"], rel=1e-5)


def test_a_rate_jump_and_a_reversal(hpp):
    step = 'type = "tension"\nrate = {}\nstrain = {}\nsteps = 1'
    loads = [step.format(1e-3, 0.1), step.format(1e-1, 1e-6), step.format(1e-3, -1e-6)]
    before, jumped, reversed_ = run(hpp, "\n[[load]]\n".join(loads))["s11"]
    assert jumped / before == pytest.approx(100**0.012, rel=1e-4)
    assert reversed_ == pytest.approx(-before, rel=1e-4)


def test_mixed_conditions_on_a_grid_of_one_crystal_match_that_crystal(hpp):
    sections = {"material": "rate_sensitivity = 0.25", "texture": 'file = "one.csv"'}
    hpp.write("one.csv", "phi1,Phi,phi2\n20,35,50\n")
    load = 'type = "tension"\nrate = 1e-3\nstrain = 0.05\nsteps = 2'
    alone = run(hpp, load, **sections)
    grid = EXACT + '\nmodel = "fft"\n[grid]\ncells = [2, 2, 2]\ngrains = 1'
    field = run(hpp, load, solver=grid, **sections)
    for name in ("s11", "F22", "F12"):
        np.testing.assert_allclose(field[name], alone[name], rtol=2e-3, atol=2e-4)


@pytest.mark.parametrize(
    ("load", "message"),
    [
        ('L = [[1e-3, 0, 0], [0, "x", 0], [0, 0, 0]]\ntime = 1', 'L22 is "x", so stress must give'),
        (
            'L = [[1e-3, 0, 0], [0, "x", 0], [0, 0, 0]]\ntime = 1\n'
            'stress = [["x", 0, "x"], [0, 0, "x"], ["x", "x", "x"]]',
            "both give component 12",
        ),
        ('L = [[1e-3, 0, 0], [0, "y", 0], [0, 0, 0]]\ntime = 1', "L22 must be a finite number"),
        ("dot_F = [[1e-3, 0, 0], [0, 0, 0], [0, 0, 0]]\ntime = 1", "need elastic = true"),
        ('type = "rolling"\nstress = 5\ntime = 1', "takes a rate"),
        ('type = "rolling"\nrate = 1\ntime = 1\nramp = true', "only where a stress is given"),
        ('type = "tension"\nrate = 1\ntime = 1\ndirection = "-x"', "takes no sign"),
        ('type = "shear"\nrate = 1\ntime = 1\ndirection = "y"\nnormal = "y"', "perpendicular"),
    ],
)
def test_bad_loads_are_named(hpp, load, message):
    hpp.refuses("run", hpp.case(load=load + "\nsteps = 1"), saying=message)
