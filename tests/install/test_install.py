"""Installs the build into a scratch folder, and uses it from there as another project would."""

import csv
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HPP_BUILD", ROOT / "build"))

CASE = """\
material = { preset = "copper" }
texture = { random = 200 }
load = [{ type = "rolling", rate = 1e-3, strain = 0.2, steps = 4 }]
"""


def run(*command, status=0, cwd=None, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(autouse=True)
def hide_the_build(monkeypatch):
    """`meson test` puts the build's own libraries on the loader's path."""
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    monkeypatch.setenv("LD_LIBRARY_PATH", ":".join(f for f in folders if not Path(f).is_relative_to(BUILD)))


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stage")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder)
    return folder


@pytest.fixture(scope="module")
def prefix(stage):
    return next(stage.glob("**/include/hpp")).parents[1]


def test_a_meson_project_links_only_the_small_library(stage, tmp_path):
    shutil.copytree(ROOT / "examples/consumer_meson", tmp_path, dirs_exist_ok=True)
    found = {"PKG_CONFIG_LIBDIR": next(stage.glob("**/hpp.pc")).parent, "PKG_CONFIG_SYSROOT_DIR": stage}
    run("meson", "setup", "build", cwd=tmp_path, **found)
    run("ninja", "-C", "build", cwd=tmp_path)
    assert run("build/own_database", cwd=tmp_path).startswith("4 terms")
    libraries = run("ldd", "build/own_database", cwd=tmp_path)
    assert f"{stage}/" in libraries
    assert "libhpp.so" not in libraries
    assert "libmpi" not in libraries


@pytest.mark.skipif(not os.environ.get("HPP_MPIRUN"), reason="no MPI")
def test_a_cmake_project_spans_ranks(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(ranks CXX)\nfind_package(hpp REQUIRED)\n"
        f'add_executable(ranks "{ROOT}/examples/ranks.cpp")\ntarget_link_libraries(ranks hpp::mpi)\n'
    )
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("ninja", "-C", "build", cwd=tmp_path)
    one, three = (run(os.environ["HPP_MPIRUN"], "-n", n, "build/ranks", cwd=tmp_path).split() for n in "13")
    assert float(three[0]) == pytest.approx(float(one[0]), abs=0.011)
    assert three[1:] == ["MPa"]


def test_a_cmake_project_agrees_with_the_command(prefix, tmp_path):
    shutil.copytree(ROOT / "examples/consumer_cmake", tmp_path, dirs_exist_ok=True)
    run("cmake", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=tmp_path)
    run("ninja", "-C", "build", cwd=tmp_path)
    (tmp_path / "case.toml").write_text(CASE)
    stress = float(run("build/run_case", "case.toml", "theirs", cwd=tmp_path))
    run(prefix / "bin/hpp", "run", "case.toml", "-o", "ours", cwd=tmp_path)
    rows = list(csv.DictReader((tmp_path / "ours/curve.csv").read_text().splitlines()))
    assert stress == pytest.approx(float(rows[-1]["stress"]), rel=1e-6)
    run("build/run_case", "missing.toml", "theirs", cwd=tmp_path, status=2)


@pytest.mark.parametrize(("wanted", "status"), [("", 0), ("0.0.1...99", 0), ("0.0.1", 1), ("99", 1)])
def test_cmake_checks_the_version(prefix, tmp_path, wanted, status):
    (tmp_path / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.19)\nproject(p NONE)\nfind_package(hpp {wanted} REQUIRED)\n"
    )
    folder = next(prefix.glob("**/hppConfig.cmake")).parent
    run("cmake", "-B", "build", "-G", "Ninja", f"-Dhpp_DIR={folder}", cwd=tmp_path, status=status)


def test_the_small_library_holds_no_grid_solver(stage):
    small, whole = (
        run("nm", "--dynamic", "--demangle", next(stage.glob(f"**/{name}.so")))
        for name in ("libhpp_points", "libhpp")
    )
    for name in ("hpp::makePoissonSolver", "hpp::Fluid<", "hpp::VoxelIntegrator"):
        assert name in whole
        assert name not in small
    assert "hpp::TaylorIntegrator::TaylorIntegrator" in small


def test_the_headers_need_nothing_from_the_sources(prefix, tmp_path):
    headers = sorted((prefix / "include").glob("hpp/**/*.hpp"))
    sources = list((ROOT / "include").glob("**/*.hpp*"))  # Meson fills in those that end in .in.
    assert len(headers) == len(sources)
    (tmp_path / "all.cpp").write_text("".join(f'#include "{header}"\n' for header in headers))
    run("c++", "-std=c++20", "-fsyntax-only", f"-I{prefix}/include", "all.cpp", cwd=tmp_path)


def test_the_presets_and_the_plotter_are_installed(prefix):
    assert (prefix / "share/hpp/materials/copper.toml").is_file()
    assert (prefix / "share/hpp/python/hpp/plot_run.py").is_file()
    assert os.access(prefix / "bin/hpp-plot", os.X_OK)
    assert f"{ROOT}/python" not in (prefix / "bin/hpp-plot").read_text()


def test_the_manual_shows_the_projects_that_are_tested():
    manual = (ROOT / "docs/embedding.md").read_text()
    for name in ("consumer_meson/meson.build", "consumer_cmake/CMakeLists.txt"):
        assert (ROOT / "examples" / name).read_text() in manual


def test_a_meson_project_configures_it_as_a_subproject(tmp_path):
    """Building would compile the whole library again, so this asks only what would be built."""
    shutil.copytree(ROOT / "examples/consumer_meson", tmp_path, dirs_exist_ok=True)
    project = tmp_path / "meson.build"
    project.write_text(project.read_text().replace("version: '>=0.1'", "fallback: 'hpp'"))
    (tmp_path / "subprojects").mkdir()
    (tmp_path / "subprojects/hpp").symlink_to(ROOT)
    run("meson", "setup", "build", "--force-fallback-for=hpp", "-Dhpp:cuda=disabled", cwd=tmp_path)
    commands = run("ninja", "-C", "build", "-t", "commands", "own_database", cwd=tmp_path)
    assert "libhpp_points.so" in commands
    assert "src/voxel" not in commands
    assert all("-std=c++20" in line for line in commands.splitlines() if " -c " in line)
    assert "test_core" not in run("ninja", "-C", "build", "-t", "targets", "all", cwd=tmp_path)
