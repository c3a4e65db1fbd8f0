"""Databases, textures and polycrystals, against closed forms and against whole cases."""

from pathlib import Path

import numpy as np
import pytest

import hpp

COPPER = hpp.Material("copper")
X = None


@pytest.mark.parametrize("per_dataset", [False, True])
@pytest.mark.parametrize("rank", range(1, 9))
def test_a_database_returns_band_limited_functions_anywhere(rank, per_dataset):
    random = np.random.default_rng(rank)
    grid, periods = random.integers(3, 5, rank), random.uniform(0.5, 9, rank)
    waves, shifts = random.integers(-1, 2, (rank, 3)), random.uniform(0, 6, 3)

    def exact(points):
        return 2 + np.cos(2 * np.pi * (points / periods) @ waves + shifts)

    samples = np.moveaxis(exact(np.moveaxis(np.indices(grid), 0, -1) * periods / grid), -1, 0)
    built = hpp.Database.build(samples, periods=periods, tolerance=1e-6, per_dataset=per_dataset)
    built.save("own.h5")
    database = hpp.Database.load("own.h5")
    points = random.uniform(-20, 20, (4, 5, rank))
    assert database(points) == pytest.approx(exact(points), abs=1e-10)
    assert (database.grid, database.datasets) == (list(grid), 3)
    assert database(np.empty((0, rank))).shape == (0, 3)
    assert np.isnan(database(np.full(rank, np.nan))).all()


@pytest.mark.parametrize(("spacing", "error"), [("even", 1e-7), ("cosine", 1e-13)])
def test_a_database_with_a_bounded_axis_is_right_between_its_nodes(spacing, error):
    def exact(x, y):
        return np.exp(x) * np.cos(y)

    x = np.linspace(-1, 0.5, 21) if spacing == "even" else hpp.Database.cosine_nodes(-1, 0.5, 21)
    samples = [exact(x[:, None], np.arange(6) * np.pi / 3)]
    hpp.Database.build(samples, bounds=[(-1, 0.5), None], spacing=spacing).save("own.h5")
    database = hpp.Database.load("own.h5")
    points = np.random.default_rng(0).uniform([-1, -9], [0.5, 9], (100, 2))
    assert database(points)[:, 0] == pytest.approx(exact(*points.T), abs=error)
    assert database.bounds == [(-1, 0.5), None]
    assert np.isnan(database([0.6, 0]))
    assert hpp.Database.build(samples, allow_jumps=True).bounds == [None, None]


@pytest.mark.parametrize(
    ("call", "saying"),
    [
        (lambda: hpp.Database.build(np.ones(4)), "datasets, n1"),
        (lambda: hpp.Database.build([[1j, 2]]), "real numbers"),
        (lambda: hpp.Database.build([[1, np.nan]]), "finite"),
        (lambda: hpp.Database.build(np.ma.masked_less([[1, 2]], 2)), "masked"),
        (lambda: hpp.Database.build(np.ones((1, 4)), periods=[1, 2]), "periods"),
        (lambda: hpp.Database.build([np.arange(8)]), "not periodic along axis 0"),
        (lambda: hpp.Database.build(np.ones((1, 4)), bounds=[None, None]), "bounds"),
        (lambda: hpp.Database.build(np.ones((1, 4)), bounds=[(1, 0)]), "lower one first"),
        (lambda: hpp.Database.build(np.ones((1, 4)), bounds=[(0, 1)], spacing="odd"), "spacing"),
        (lambda: hpp.Database.cosine_nodes(0, 1, 1), "2 to"),
        (lambda: hpp.Database.build(np.ones((1, 4, 4)))([1, 2, 3]), r"\(..., 2\)"),
        (lambda: hpp.Texture.from_euler([[1, 2, 3, 4]]), "grains, 3"),
        (lambda: hpp.Texture.from_euler([[1, 2, 3]], [1, 2]), "weights"),
        (lambda: hpp.Texture.random(10**15).euler(), "memory"),
        (lambda: hpp.Material("coper"), "^there is no preset"),
        (lambda: hpp.Material("copper", hardning={}), '^unknown key .* "hardening"'),
        (lambda: hpp.Material("copper", rate_sensitivity=object()), "rate_sensitivity cannot be"),
        (lambda: hpp.Polycrystal([]), "at least one phase"),
        (lambda: crystal().texture(1), "from 0 to 0"),
        (lambda: crystal().deform(L=np.eye(3), time=1, steps=1), "trace"),
        (lambda: crystal(elastic=True, evaluator="table"), "exactly"),
    ],
)
def test_bad_input_is_named(call, saying):
    with pytest.raises(hpp.InputError, match=saying):
        call()


def crystal(angles=(0, 0, 0), material=COPPER, **options):
    phase = hpp.Phase(material, hpp.Texture.from_euler([angles]))
    return hpp.Polycrystal([phase], precision="double", **options)


def test_textures_keep_their_grains():
    random = np.random.default_rng(1)
    angles, weights = random.uniform(1, 179, (3, 50)).T, random.uniform(1, 2, 50)
    hpp.Texture.from_euler(angles, weights).write("grains.csv")
    read = hpp.Texture.read(Path("grains.csv"))
    assert hpp.Texture.from_quaternions(read.quaternions()).euler() == pytest.approx(angles, abs=1e-4)
    assert read.weights() == pytest.approx(weights / weights.sum(), rel=1e-5)
    assert hpp.Texture.from_euler([[90, 0, 0]]).quaternions()[0] == pytest.approx([0.5**0.5, 0, 0, 0.5**0.5])
    np.savetxt("radians.txt", np.radians(angles))
    assert hpp.Texture.read("radians.txt", angles="radians").euler() == pytest.approx(angles)


def test_a_file_is_read_by_keywords_and_held_against_its_material():
    Path("grains.txt").write_text("7 10 20 5 3\n8 40 50 10 1\n")
    keys = {"columns": [2, 3, 4], "weight_column": 5, "rd": (0, -1, 0), "nd": "z"}
    texture = hpp.Texture.read("grains.txt", **keys)
    assert texture.euler()[0] == pytest.approx([100, 20, 5])
    assert texture.weights() == pytest.approx([0.75, 0.25])
    hpp.Phase(COPPER, texture)
    with pytest.raises(hpp.InputError, match="hex_axis"):
        hpp.Phase(hpp.Material("magnesium"), texture)
    hpp.Phase(hpp.Material("magnesium"), hpp.Texture.read("grains.txt", hex_axis="a", **keys))


def test_components_come_back():
    texture = hpp.Texture.from_components(COPPER, {"cube": 0.25, "goss": 0.75}, 4000, spread=2)
    shares = texture.volume_fractions(COPPER, ["cube", "goss", "brass"])
    assert shares == pytest.approx({"cube": 0.25, "goss": 0.75, "brass": 0}, abs=0.03)


def test_a_cube_crystal_flows_as_its_eight_systems_say():
    material = hpp.Material(lattice="fcc", rate_sensitivity=0.1, reference_rate=1, hardening={"initial": 10})
    steps = crystal(material=material).deform("tension", rate=1, strain=0.01, steps=2)
    stress = 10 * 6**0.5 * (6**0.5 / 8) ** 0.1
    assert steps.cauchy_stress[-1] == pytest.approx(np.diag([stress, 0, 0]), abs=1e-3)
    assert steps.deformation_gradient[:, 0, 0] == pytest.approx(np.exp([0.005, 0.01]))


@pytest.mark.parametrize(("angles", "modulus"), [((0, 0, 0), 66.69e3), ((0, 54.7356, 45), 191.15e3)])
def test_elastic_crystals_have_their_moduli(angles, modulus):
    material = hpp.Material("copper", elastic={"c11": 168.4e3, "c12": 121.4e3, "c44": 75.4e3})
    steps = crystal(angles, material, elastic=True).deform(
        L=[[X, 0, 0], [0, X, 0], [0, 0, 1e-3]], stress=[[0, X, X], [X, 0, X], [X, X, X]], time=0.01, steps=1
    )
    assert steps.cauchy_stress[0, 2, 2] / 1e-5 == pytest.approx(modulus, rel=1e-3)


def test_shear_keeps_its_indices():
    gradient = np.zeros((3, 3), np.float32)
    gradient[0, 1] = 0.5
    steps = crystal().deform(L=gradient, time=np.float64(1), steps=np.int64(1))
    assert steps.deformation_gradient[0] == pytest.approx(np.eye(3) + gradient)
    assert steps.velocity_gradient[0] == pytest.approx(gradient)


@pytest.mark.parametrize("elastic", [False, True])
def test_stepping_equals_a_case_and_survives_a_checkpoint(elastic):
    Path("case.toml").write_text(
        f'material = {{ preset = "copper" }}\ntexture = {{ random = 60, seed = 3 }}\n'
        f"solver = {{ elastic = {str(elastic).lower()} }}\n"
        'load = [{ type = "rolling", rate = 1e-3, strain = 0.1, steps = 4 },\n'
        '        { type = "tension", angle = 30, rate = 1e-3, strain = 0.02, steps = 2 }]\n'
    )
    assert hpp.run("case.toml")["grains"] == 60
    first, second = (
        hpp.Polycrystal([hpp.Phase(COPPER, hpp.Texture.random(60, 3))], elastic=elastic) for _ in range(2)
    )
    first.deform("rolling", rate=1e-3, strain=0.1, steps=4)
    first.save("state.bin")
    second.restore("state.bin")
    assert len(second.deform("tension", angle=30, rate=1e-3, strain=0.02, steps=2)) == 2

    curve = np.genfromtxt("results/case/curve.csv", delimiter=",", names=True)
    assert second.history.stress == pytest.approx(curve["stress"], rel=1e-6)
    assert second.history.cauchy_stress[:, 0, 1] == pytest.approx(curve["s12"], abs=1e-4)
    assert second.texture().euler() == pytest.approx(
        hpp.Texture.read("results/case/texture.csv").euler(), abs=1e-3
    )
    assert np.nanmean(second.pole_figures()["111"]) == pytest.approx(1, abs=0.15)


def test_a_crystal_database_is_audited():
    soft = hpp.Material("copper", rate_sensitivity=0.2)
    hpp.CrystalDatabase.build(soft, grid=24, cache=False).save("soft.h5")
    database = hpp.CrystalDatabase.load("soft.h5")
    phases = [hpp.Phase(soft, hpp.Texture.random(4000), database=database)]
    fast, exact = (
        hpp.Polycrystal(phases, evaluator=name, audit=500).deform("rolling", rate=1e-3, strain=0.2, steps=4)
        for name in ("table", "exact")
    )
    assert (fast.stress_error > 0).all()
    assert (abs(fast.stress - exact.stress) < 5 * fast.stress_error).all()
    assert database.series([0, 0, 0, 0]).shape == (9,)
    with pytest.raises(hpp.InputError, match="0.012"):
        hpp.Polycrystal([hpp.Phase(COPPER, hpp.Texture.random(10), database=database)], evaluator="table")


def test_a_return_map_is_cached_apart_and_checked_by_softness():
    soft = hpp.Material("copper", rate_sensitivity=0.2)
    rigid, built, cached = (
        hpp.CrystalDatabase.build(soft, grid=16, terms=8000, return_map=kind) for kind in (False, True, True)
    )
    assert (rigid.is_return_map, built.is_return_map, cached.is_return_map) == (False, True, True)
    assert np.array_equal(built.series([0.5, 1, 0.2, 0.3, 4]), cached.series([0.5, 1, 0.2, 0.3, 4]))
    rows = [row for row in cached.check(samples=64) if row["softness"] == 0.2]
    assert [row["table"] for row in rows] == [0, 1]
    assert all(0 < row["stress"] < 0.04 for row in rows)
    with pytest.raises(hpp.InputError, match="return-map"):
        hpp.Polycrystal([hpp.Phase(soft, hpp.Texture.random(10), database=built)], evaluator="table")


def test_a_file_of_several_materials_needs_a_choice():
    law = "mechanical: {elastic: {type: Hooke, C_11: 3.e+11, C_12: 1.e+11, C_44: 1.e+11}}"
    grain = "- {homogenization: one, constituents: [{phase: NAME, v: 1, O: [1, 0, 0, 0]}]}\n"
    Path("material.yaml").write_text(
        "homogenization: {one: {N_constituents: 1, mechanical: {type: pass}}}\n"
        f"phase:\n  a: {{lattice: cF, {law}}}\n  b: {{lattice: cI, {law}}}\n"
        f"material:\n{grain.replace('NAME', 'a')}{grain.replace('NAME', 'b')}"
    )
    assert hpp.Material(file="material.yaml", phase="b").lattice == "bcc"
    with pytest.raises(hpp.InputError, match="phase="):
        hpp.Material(file="material.yaml")
