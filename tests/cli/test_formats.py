"""Files of every format version must keep opening. The ones here were written by the release that each is
named for, and are never regenerated."""

import shutil
from pathlib import Path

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
