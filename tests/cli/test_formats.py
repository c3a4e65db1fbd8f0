"""Files of every format version must keep opening. The ones here were written by the release that each is
named for, and are never regenerated."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest


def test_version_1_files_still_open(hpp):
    shutil.copytree(Path(__file__).parent / "format_1", hpp.folder, dirs_exist_ok=True)
    assert "aluminium" in hpp("db", "info", "database.h5")
    hpp("saved", program="hpp-plot")
    hpp("run", "case.toml", "-o", "fresh")
    assert "resuming after step 2" in hpp("run", "case.toml", "-o", "saved", "--resume")
    assert np.allclose(hpp.table("saved/curve.csv")["s11"], hpp.table("fresh/curve.csv")["s11"], rtol=1e-3)
    assert np.allclose(
        hpp.table("saved/texture.csv")["Phi"], hpp.table("fresh/texture.csv")["Phi"], atol=0.01
    )


def test_version_1_voxel_files_still_open(hpp):
    shutil.copytree(Path(__file__).parent / "format_1", hpp.folder, dirs_exist_ok=True)
    hpp("saved_voxels", program="hpp-plot")
    hpp("run", "voxels.toml", "-o", "fresh")
    assert "resuming after step 1" in hpp("run", "voxels.toml", "-o", "saved_voxels", "--resume")
    resumed, fresh = hpp.table("saved_voxels/curve.csv"), hpp.table("fresh/curve.csv")
    assert np.allclose(resumed["stress"], fresh["stress"], rtol=1e-2)
    assert np.allclose(resumed["temperature"] - 700, fresh["temperature"] - 700, rtol=1e-2)
    assert np.allclose(resumed["k11"], fresh["k11"], rtol=1e-2, atol=0)


@pytest.mark.parametrize("name", ["mixed", "elastic", "elastic_grid"])
def test_checkpoints_of_mixed_loads_and_elastic_crystals_still_open(hpp, name):
    stored = Path(__file__).parent / "format_2"
    (hpp.folder / "saved").mkdir()
    shutil.copy(stored / f"{name}.bin", hpp.folder / "saved/checkpoint.bin")
    hpp("run", stored / f"{name}.toml", "-o", "fresh")
    assert "resuming after step 1" in hpp("run", stored / f"{name}.toml", "-o", "saved", "--resume")
    for column in ("s11", "F22"):
        assert np.allclose(
            hpp.table("saved/curve.csv")[column], hpp.table("fresh/curve.csv")[column], rtol=1e-3
        )


@pytest.mark.parametrize(
    "name", sorted(path.stem for path in Path(__file__).parent.glob("format_state_1/*.bin"))
)
def test_checkpoints_in_the_first_container_still_resume(hpp, name):
    stored = Path(__file__).parent / "format_state_1"
    (hpp.folder / "saved").mkdir()
    shutil.copy(stored / f"{name}.bin", hpp.folder / "saved/checkpoint.bin")
    hpp("run", stored / f"{name}.toml", "-o", "fresh")
    assert "resuming after step 3" in hpp("run", stored / f"{name}.toml", "-o", "saved", "--resume")
    resumed, fresh = hpp.table("saved/curve.csv"), hpp.table("fresh/curve.csv")
    twins = [column for column in fresh.dtype.names if column.endswith("_fraction")]
    for column in ("s11", "F22", "temperature", *twins):
        assert resumed[column] == pytest.approx(fresh[column], rel=1e-4)
    textures = sorted(path.name for path in (hpp.folder / "fresh").glob("texture*.csv"))
    assert textures
    for texture in textures:
        expected = hpp.table(f"fresh/{texture}")["Phi"]
        assert hpp.table(f"saved/{texture}")["Phi"] == pytest.approx(expected, abs=1e-3)


def test_a_checkpoint_of_a_rigid_grid_that_read_four_angles_resumes(hpp):
    stored = Path(__file__).parent / "format_2"
    (hpp.folder / "saved").mkdir()
    shutil.copy(stored / "rigid_grid.bin", hpp.folder / "saved/checkpoint.bin")
    hpp("run", stored / "rigid_grid.toml", "-o", "fresh")
    assert "resuming after step 1" in hpp("run", stored / "rigid_grid.toml", "-o", "saved", "--resume")
    # The stored step took finite differences.
    expected = hpp.table("fresh/curve.csv")["stress"][-1]
    assert hpp.table("saved/curve.csv")["stress"][-1] == pytest.approx(expected, rel=5e-3)


def test_a_checkpoint_in_single_precision_goes_on_under_an_audit_of_its_rounding(hpp):
    case = Path(__file__).parent / "format_2/single.toml"
    (hpp.folder / "saved").mkdir()
    shutil.copy(Path(__file__).parent / "format_2/single.bin", hpp.folder / "saved/checkpoint.bin")
    assert "resuming after step 1" in hpp("run", case, "-o", "saved", "--resume")
    hpp("run", hpp.write("double.toml", case.read_text().replace('"single"', '"double"')), "-o", "fresh")
    resumed, fresh = hpp.table("saved/curve.csv"), hpp.table("fresh/curve.csv")
    assert abs(resumed["stress_correction"]).max() > 0.02 * fresh["stress"][-1]
    # The first row is the stored one.
    assert resumed["stress"][1:] == pytest.approx(fresh["stress"][1:], rel=2e-3)


@pytest.fixture
def stored(hpp):
    shutil.copytree(Path(__file__).parent / "stored", hpp.folder, dirs_exist_ok=True)
    shutil.unpack_archive(hpp.folder / "folders.tar.xz", hpp.folder)
    return hpp


def test_a_version_2_checkpoint_of_a_rigid_grid_still_opens(stored):
    case = Path(__file__).parent / "format_1/voxels.toml"
    (stored.folder / "saved").mkdir()
    (stored.folder / "voxels_2.bin").rename(stored.folder / "saved/checkpoint.bin")
    stored("run", case, "-o", "fresh")
    assert "resuming after step 1" in stored("run", case, "-o", "saved", "--resume")
    for column in ("stress", "k11"):
        assert stored.table("saved/curve.csv")[column] == pytest.approx(
            stored.table("fresh/curve.csv")[column], rel=1e-2, abs=0
        )


def test_a_return_map_still_opens_and_means_the_same(stored):
    assert "softness scale" in stored("db", "info", "return_map.h5")
    rows = [line.split() for line in stored("db", "check", "return_map.h5", "--samples", 64).splitlines()]
    errors = [float(row[2].rstrip("%")) for row in rows if row[0] in ("series", "table")]
    assert len(errors) == 20
    assert all(error < 8 for error in errors)


def test_a_per_dataset_database_and_a_result_still_open(stored):
    assert "per-dataset" in stored("db", "info", "per_dataset.h5")
    assert "aluminium" in stored("db", "check", "per_dataset.h5", "--samples", 16)
    result = Path(__file__).parent / "format_1/saved"
    assert "12 orientations" in stored("analyse", result, "-o", "out", "--step", 30, "--smoothing", 20)


@pytest.mark.parametrize("name", ["texture.csv", "texture.tex", "grid.vti"])
def test_written_textures_still_open(stored, name):
    stored("texture", name, "-o", "again.csv")
    expected = np.column_stack([np.degrees([[0.5, 1, 1.5], [2, 2.5, 3]]), [0.5, 0.5]])
    assert np.allclose(stored.table("again.csv").tolist(), expected)


def test_the_folders_of_analyse_yield_and_fit_still_open(stored):
    for folder in ("analysis", "yield", "fit"):
        stored(folder, program="hpp-plot")
    harmonics = ("--harmonics", "analysis/harmonics.csv")
    assert "of order 4" in stored("sample", "--lattice", "fcc", *harmonics, "-o", "drawn.csv")
    load = 'load = { type = "tension", rate = 1e-3, strain = 0.1, steps = 5 }'
    case = stored.write("a.toml", f'material.file = "fit/material.toml"\ntexture.random = 12\n{load}')
    stored("run", case, "-o", "permeability")
    assert stored.table("permeability/curve.csv")["s11"][-1] == pytest.approx(100, rel=0.02)  # As fitted.
    kept = json.loads(stored.snapshot("permeability")["summary_permeability.json"])
    assert kept["porosity"] == 0.75


def test_the_folders_of_a_series_a_comparison_and_forming_limits_still_open(hpp):
    shutil.unpack_archive(Path(__file__).parent / "stored/models_folders.tar.xz", hpp.folder)
    for folder in ("compare", "forming", "series/steps/000002"):
        hpp(folder, program="hpp-plot")
        assert (hpp.folder / folder / "report.png").is_file()
    coarse = ("--order", 4, "--step", 30, "--smoothing", 20)
    assert "18 orientations" in hpp("analyse", "series/steps/000002", "-o", "out", *coarse)

    # Their checksums still show them to be hpp's own, so the step that is no longer asked for goes.
    hpp("run", "case.toml", "-o", "series", "--set", "load.steps=1")
    assert sorted(path.name for path in (hpp.folder / "series/steps").iterdir()) == [
        "000000",
        "000001",
        "000002",
    ]
    assert set(hpp.snapshot("series/steps/000002")) == {"report.png"}
    hpp("compare", "case.toml", "-o", "compare", "--no-plot")
    hpp("forming", "sheet.toml", "-o", "forming", "--ratios", 0, "--band-angles", 0)


def test_a_poisson_solution_keeps_its_layout(stored):
    """Only users' programs read one."""
    with h5py.File(stored.folder / "f.h5", "w") as file:
        file["f"] = np.tile([1.0, 0, -1, 0], (2, 2, 1))
    stored("poisson", "f.h5", "-o", "u.h5", "--bc", "PPP")
    with h5py.File(stored.folder / "poisson.h5") as old, h5py.File(stored.folder / "u.h5") as new:
        assert np.allclose(old["u"], new["u"])
        assert dict(old["u"].attrs) == pytest.approx({key: new["u"].attrs[key] for key in old["u"].attrs})
        assert all(old.attrs[key] == new.attrs[key] for key in ("format", "format_version"))
