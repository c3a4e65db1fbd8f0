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


HEADER = "time,L11,L12,L13,L21,L22,L23,L31,L32,L33"
HISTORY = [
    [0, 1, 0, 0, 0, 0, 0, 0, 0, -1],
    [0.1, 3, 0, 0, 0, 0, 0, 0, 0, -3],
    [0.1, 0, 2, 0, 0, 0, 0, 0, 0, 0],
    [0.25, 0, 2, 0, 0, 0, 0, 0, 0, 0],
]


def history(header=HEADER, rows=HISTORY):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def test_a_history_is_interpolated_and_may_jump(hpp):
    hpp.write("L.csv", history())
    curve = run(hpp, 'file = "L.csv"')
    loads = "L = [[2, 0, 0], [0, 0, 0], [0, 0, -2]]\ntime = 0.1\nsteps = 1\n[[load]]\n"
    loads += "L = [[0, 2, 0], [0, 0, 0], [0, 0, 0]]\ntime = 0.15\nsteps = 1"
    assert np.array_equal(curve, run(hpp, loads))
    hpp.write(
        "L.csv",
        history(HEADER.replace("time", "dt"), [[0.1, 2, 0, 0, 0, 0, 0, 0, 0, -2], [0.15, *HISTORY[3][1:]]]),
    )
    assert np.array_equal(curve, run(hpp, 'file = "L.csv"'))
    saved = history(",".join(reversed(HEADER.upper().split(","))), [row[::-1] for row in HISTORY])
    saved = "\ufeffRoll gap, element 12\n\n" + saved.replace(",", ";").replace(".", ",").replace(
        "TIME", "Time (s)"
    )
    hpp.write("L.csv", saved.replace("\n", "\r\n"))
    assert np.array_equal(curve, run(hpp, 'file = "L.csv"'))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (history(HEADER.replace("L23", "other")), "L23"),
        (history(HEADER.replace("time", "time (ms)")), "must be in s"),
        (history(rows=HISTORY[::-1]), "L.csv:3: the time goes backwards"),
        (history(rows=[[0, 1, *[0] * 8], [1, 1, *[0] * 8]]), "isochoric = true"),
        (history(rows=HISTORY[:1]), "two different times"),
    ],
)
def test_bad_histories_are_named(hpp, text, message):
    hpp.write("L.csv", text)
    hpp.refuses("run", hpp.case(load='file = "L.csv"'), saying=message)


ROLL = '[[load]]\ntype = "rolling"\nrate = 1e-3\nstrain = 0.1\nsteps = 2\n'
MAP = "phi1,Phi,phi2,phase\n10,20,30,ferrite\n40,50,60,austenite\n70,80,90,ferrite\n5,15,25,ferrite\n"
PHASES = """\
[[phase]]
name = "Austenite"
material = { preset = "copper" }
[[phase]]
name = "ferrite"
material = { preset = "iron" }
"""


def test_phases_take_their_points_and_fractions_from_one_file(hpp):
    hpp.write("map.csv", MAP)
    hpp("run", hpp.write("case.toml", PHASES + ROLL + '[texture]\nfile = "map.csv"'), "-o", "both")
    expected = 0
    for phase, preset, share in (("austenite", "copper", 0.25), ("ferrite", "iron", 0.75)):
        alone = f'[material]\npreset = "{preset}"\n{ROLL}[texture]\nfile = "map.csv"\nphase = "{phase}"'
        hpp("run", hpp.write("alone.toml", alone), "-o", "out")
        expected += share * hpp.table("out/curve.csv")["s11"]
    np.testing.assert_allclose(hpp.table("both/curve.csv")["s11"], expected, rtol=1e-12)
    texture = hpp.table("both/texture.csv")
    assert list(texture["phase"]) == [1, 2, 2, 2]
    np.testing.assert_allclose(texture["weight"], 0.25)
    hpp("both", program="hpp-plot")
    hpp("run", hpp.write("on.toml", PHASES + ROLL + '[texture]\nfile = "both/texture.csv"'), "-o", "on")
    np.testing.assert_allclose(hpp.table("on/texture.csv")["phase"], texture["phase"])


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (PHASES + "[texture]\nrandom = 5", 'needs the key "fraction"'),
        (
            PHASES.replace("Austenite", "ferrite").replace("copper", "iron") + '[texture]\nfile = "map.csv"',
            "the same points",
        ),
        (
            PHASES.replace("ferrite", "austenite").replace("iron", "copper") + '[texture]\nfile = "map.csv"',
            "the same points",
        ),
        (PHASES + '[texture]\nfile = "map.csv"\nphase = "austenite"', "pick their points by name"),
        (PHASES.replace("Austenite", "carbide") + '[texture]\nfile = "map.csv"', "carbide"),
        (PHASES.replace("material", "fraction = 0.6\nmaterial") + "[texture]\nrandom = 5", "sum to 1.2"),
        (PHASES + '[material]\npreset = "ice"', "each phase has its own"),
    ],
)
def test_bad_phases_are_named(hpp, case, message):
    hpp.write("map.csv", MAP)
    hpp.refuses("run", hpp.write("case.toml", ROLL + case), saying=message)


def test_a_material_from_a_file_can_be_overridden_and_a_texture_made_of_components(hpp):
    hpp.write("fitted.toml", '[material]\npreset = "copper"\nhardening = { initial = 40, modulus = 0 }\n')
    case = """\
[material]
file = "fitted.toml"
rate_sensitivity = 0.02
[texture]
grains = 50
components = [{ name = "cube", spread = 0.01 }]
[[load]]
type = "tension"
rate = 1e-3
strain = 1e-4
steps = 1
"""
    hpp("run", hpp.write("case.toml", case), "-o", "out")
    # Eight systems share the strain.
    assert hpp.table("out/curve.csv")["s11"] == pytest.approx(40 * 6**0.5 * (6**0.5 / 8) ** 0.02, rel=1e-3)


def test_a_history_of_pure_dilatation_is_no_strain_once_isochoric(hpp):
    hpp.write("L.csv", history(rows=[[time, 0.1, 0, 0, 0, 0.1, 0, 0, 0, 0.1] for time in (0, 1)]))
    assert run(hpp, 'file = "L.csv"\nisochoric = true')["strain"] < 1e-15


def test_commands_that_share_a_folder_keep_each_summary(hpp):
    run(hpp, FREE_SIDES.format(side=0))
    of_run = hpp.snapshot("out")["summary.json"]
    hpp("yield", "case.toml", "-o", "out")
    assert hpp.snapshot("out")["summary_run.json"] == of_run
    of_yield = hpp.snapshot("out")["summary.json"]
    run(hpp, FREE_SIDES.format(side=0))
    assert hpp.snapshot("out")["summary_yield.json"] == of_yield
