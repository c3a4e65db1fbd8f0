"""Uses the shared library from C, Fortran and a finite-element code, and compares with `hpp run`."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HPP_BUILD", ROOT / "build"))
LIBRARY = str(BUILD / "packaging/libhpp_points.so")
LINK = [LIBRARY, f"-Wl,-rpath,{BUILD / 'packaging'}"]

MATERIAL = '[material]\npreset = "copper"\n[texture]\nrandom = 40\n[solver]\n'
LAWS = {"grains": "elastic = true\n", "exact": 'evaluator = "exact"\n', "fast": "database_grid = 48\n"}
ORDER = [(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)]  # Abaqus'.


def run(*command, status=0, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout if status == 0 else result.stderr


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hosts")
    for name, solver in LAWS.items():
        (folder / f"{name}.toml").write_text(MATERIAL + solver)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder))
        patch.setenv("HPP_MATERIALS", str(folder))
        yield folder


def command_curve(folder, load, material=MATERIAL):
    (folder / "case.toml").write_text(f"{material}elastic = true\n[[load]]\n{load}\n")
    run(BUILD / "hpp", "run", "case.toml", "-o", "out", "--device", "cpu", cwd=folder)
    return np.genfromtxt(folder / "out/curve.csv", delimiter=",", names=True)


def test_the_c_example_agrees_with_the_command(folder):
    source = ROOT / "examples/material_points.c"
    run("cc", "-std=c99", "-pedantic", "-Wall", "-Werror", f"-I{ROOT / 'include'}", source, *LINK, cwd=folder)
    end = command_curve(folder, 'type = "rolling"\nrate = 1e-3\ntime = 200\nsteps = 20')[-1]
    found = float(run("./a.out", "grains.toml", cwd=folder).split()[4])
    assert found == pytest.approx(end["s11"] - end["s33"], rel=0.002)
    assert "missing.toml" in run("./a.out", "missing.toml", cwd=folder, status=2)


def test_c_sets_textures_and_refuses_bad_calls(folder):
    c = ctypes.CDLL(LIBRARY)
    c.hpp_last_error.restype = ctypes.c_char_p
    handle, case, long = ctypes.c_void_p(), bytes(folder / "exact.toml"), ctypes.c_int64
    assert c.hpp_points_create(ctypes.byref(handle), case, long(2), b"auto", None, 1) == 2
    assert c.hpp_points_create(ctypes.byref(handle), case, long(2), b"cpu", None, 1) == 0
    assert c.hpp_points_grains(handle) == 40
    size = long()
    c.hpp_points_state(handle, ctypes.byref(size))
    assert size.value == 2 * (56 + 11 * 40)
    angles, weights = np.random.default_rng(1).uniform(1, 179, (40, 3)), np.arange(40.0)
    found, shares = np.empty_like(angles), np.empty_like(weights)
    assert c.hpp_points_set_texture(handle, long(1), angles.ctypes, weights.ctypes) == 0
    assert c.hpp_points_get_texture(handle, long(1), found.ctypes, shares.ctypes) == 0
    assert found == pytest.approx(angles)
    assert shares == pytest.approx(weights / weights.sum())
    assert c.hpp_points_set_texture(handle, long(2), angles.ctypes, None) == 2
    assert c.hpp_points_update(handle, 0, None, ctypes.c_double(1), None, None, None) == 2
    assert b"gradients cannot be null" in c.hpp_last_error()
    c.hpp_points_destroy(handle)


@pytest.fixture(scope="module")
def umat(folder):
    if not shutil.which("gfortran"):
        pytest.skip("no gfortran")
    sources = [ROOT / "examples/umat_host.f90", ROOT / "include/hpp/c/umat.f"]
    run("gfortran", "-fopenmp", *sources, *LINK, "-o", folder / "host")

    def call(name, increments, components=6, variables=1616, status=0):
        """An increment is a time and L times it. Gives PNEWDT, STATEV(1), STRESS and DDSDDE after each."""
        lines = [f"{name} {components} {variables} {len(increments)}"]
        for time, step in increments:
            spin = (step - step.T) / 4
            strain = [step[i, j] + (i != j) * step[j, i] for i, j in ORDER[:components]]
            rotation = np.linalg.solve(np.eye(3) - spin, np.eye(3) + spin)
            lines.append(" ".join(map(str, [time, *strain, *rotation.T.flat])))
        output = run(folder / "host", input="\n".join(lines) + "\n", status=status)
        if status != 0:
            return output
        rows = np.loadtxt(output.splitlines(), ndmin=2)
        tangents = rows[:, 2 + components :].reshape(-1, components, components).swapaxes(1, 2)
        return rows[:, 0], rows[:, 1], rows[:, 2 : 2 + components], tangents

    return call


FLOW = np.array([[7, 4, -2], [-6, -1, 3], [1, 5, -6]]) * 1e-4


@pytest.mark.parametrize(("name", "allowed"), [("GRAINS", 0.005), ("Exact", 0.02), ("FAST", 0.05)])
def test_the_umat_agrees_with_the_command(folder, umat, name, allowed):
    end = command_curve(folder, f"L = {FLOW.tolist()}\ntime = 100\nsteps = 50")[-1]
    expected = np.array([end[f"s{i + 1}{j + 1}"] for i, j in ORDER])
    ratios, slips, stresses, _ = umat(name, [(2, 2 * FLOW)] * 50)
    assert ratios.min() > 1
    assert slips[-1] == pytest.approx(3 * end["strain"], rel=0.1)
    assert np.linalg.norm(stresses[-1] - expected) < allowed * np.linalg.norm(expected)


@pytest.mark.parametrize("name", ["GRAINS", "EXACT"])
def test_the_umat_gives_its_tangent_and_asks_for_smaller_steps(umat, name):
    start = [(1, FLOW)] * 8
    *_, stresses, tangents = umat(name, start)
    for column, (i, j) in enumerate(ORDER):
        change = np.zeros((3, 3))
        change[i, j] += 5e-9
        change[j, i] += 5e-9
        moved = umat(name, [*start[1:], (1, FLOW + change)])[2][-1] * np.exp(np.trace(change))
        assert (moved - stresses[-1]) / 1e-8 == pytest.approx(tangents[-1][:, column], rel=1e-3, abs=5)

    ratios, _, retried, tangents = umat(name, [*start[1:], (100, 100 * FLOW), (1, FLOW)])
    assert ratios[-2] == 0.5
    assert np.isfinite(tangents).all()
    assert (retried[-2] == retried[-3]).all()
    assert (retried[-1] == stresses[-1]).all()


def bare_umat(state, strain, pnewdt):
    """One second of a uniaxial strain, from a host that undoes nothing. Gives STRESS, DDSDDE and PNEWDT."""
    stress, tangent, ratio, unused = np.zeros(6), np.zeros(36), np.array([pnewdt]), np.zeros(9).ctypes
    step, time, rotation = np.array([strain, 0, 0, 0, 0, 0.0]), np.ones(1), np.eye(3)
    one, three, six, size = (ctypes.byref(ctypes.c_int(n)) for n in (1, 3, 6, len(state)))
    arguments = [stress.ctypes, state.ctypes, tangent.ctypes, *[unused] * 8, step.ctypes, unused, time.ctypes]
    arguments += [*[unused] * 4, b"GRAINS", three, three, six, size, unused, one, unused, rotation.ctypes]
    arguments += [ratio.ctypes, *[unused] * 3, six, three, *[one] * 4, ctypes.c_size_t(6)]
    ctypes.CDLL(LIBRARY).hpp_umat_(*arguments)
    return stress, tangent, ratio[0]


@pytest.mark.parametrize(("given", "asked"), [(-1.0, 0.5), (0.0, 0.5), (1e36, 0.5), (1.0, 0.5), (0.25, 0.25)])
@pytest.mark.parametrize("strain", [0.06, np.nan])
def test_a_failed_point_asks_every_host_to_cut_back_and_has_no_stress(folder, strain, given, asked):
    state = np.zeros(1616)
    stress, _, ratio = bare_umat(state, 1e-3, given)
    assert stress[0] > 100
    assert ratio == given
    stress, tangent, ratio = bare_umat(state, strain, given)
    assert ratio == asked
    assert np.isnan(state[0])
    # CalculiX, whose PNEWDT comes in below 1, cannot recover from NaN.
    assert (np.isfinite(stress) & (stress >= 1e15) if given < 1 else np.isnan(stress)).all()
    assert np.linalg.eigvals(tangent.reshape(6, 6)).real.min() > 0


def test_a_host_that_goes_on_from_a_failed_point_is_stopped(folder):
    script = "from test_hosts import *\ns = np.zeros(1616)\nbare_umat(s, 0.06, 1.0)\nbare_umat(s, 1e-3, 1.0)"
    said = run(sys.executable, "-B", "-c", script, cwd=Path(__file__).parent, status=1)
    assert "element 6, point 3 failed" in said
    assert "automatic increments" in said


def test_the_umat_takes_plane_strain_and_names_faults_in_its_set_up(umat):
    steps = [(0, np.zeros((3, 3)))] + [(1, np.array([[1e-3, 1e-3, 0], [0, -1e-3, 0], [0, 0, 0]]))] * 3
    solid, plane = umat("EXACT", steps), umat("EXACT", steps, components=4)
    assert (plane[2] == solid[2][:, :4]).all()
    assert (plane[3] == solid[3][:, :4, :4]).all()
    assert "plane stress" in umat("EXACT", steps, components=3, status=2)
    assert "needs 496 state variables" in umat("EXACT", steps, variables=495, status=2)
    assert "needs 1616 state variables" in umat("GRAINS", steps, variables=10, status=2)
    assert "no STEEL.toml" in umat("STEEL", steps, status=2)


@pytest.fixture
def bar(monkeypatch):
    pytest.importorskip("skfem")
    monkeypatch.syspath_prepend(ROOT / "examples")
    return pytest.importorskip("notched_bar")


@pytest.mark.parametrize("strain", [0.002, 0.01, 0.1])
def test_one_element_equals_the_command(folder, bar, strain):
    # An orthotropic texture has no shear stress, so the element's free faces leave it uniform.
    rows = ["phi1,Phi,phi2"]
    for a, b, c in np.random.default_rng(2).uniform(0, 180, (8, 3)):
        rows += [f"{a + turn},{b},{c}\n{180 - a + turn},{180 - b},{c + 180}" for turn in (0, 180)]
    (folder / "grains.csv").write_text("\n".join(rows) + "\n")
    material = MATERIAL.replace("random = 40", 'file = "grains.csv"\nangles = "degrees"')
    load = f'type = "tension"\nrate = 1e-3\nstrain = {strain}\nsteps = 10'
    curve = command_curve(folder, load, material)
    expected = curve["s11"] * curve["F22"] * curve["F33"]
    steps = bar.pull(LIBRARY, str(folder / "case.toml"), bar.skfem.MeshHex(), strain * np.arange(1, 11) / 10)
    errors = np.array([step.force for step in steps]) / expected - 1
    assert np.abs(errors).max() < 0.005


def test_newton_converges_quadratically_on_a_notched_bar(folder, bar):
    strains = np.geomspace(1e-4, 4e-3, 8)
    grains, fast = (
        list(bar.pull(LIBRARY, str(folder / name), bar.notched_mesh(3, 1, 1), strains))
        for name in ("grains.toml", "fast.toml")
    )
    pairs = [pair for step in grains for pair in zip(step.residuals, step.residuals[1:], strict=False)]
    close = [(before, after) for before, after in pairs if before < 1e-3]
    assert len(close) >= len(strains)
    assert all(after < 1000 * before**2 + 1e-9 for before, after in close)
    assert fast[-1].force == pytest.approx(grains[-1].force, rel=0.03)
