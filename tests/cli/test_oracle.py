"""Each model against the stored results of the independent solver in oracle/."""

import json

import numpy as np
import pytest
from oracle import solver

RESULTS = json.loads((solver.HERE / "results.json").read_text())

# For the deviatoric stress as a share of its peak, for F, and for the mean misorientation in degrees.
LIMITS = {
    "affine_heating": (6e-4, 2e-4, 0.02),
    "affine_rolling": (6e-4, 1e-5, 0.04),
    "affine_twins": (3e-4, 1e-5, 1e-3),
    "elastic_reversal": (1.5e-2, 1e-5, 4e-3),
    "grid_rolling": (1.2e-2, 1e-5, 0.15),
    "grid_tension": (1e-3, 3e-3, 0.1),
    "secant_tension": (1e-4, 8e-4, 0.02),
    "tangent_shear": (3e-4, 1e-5, 0.01),
    "taylor_latent": (3e-5, 1e-5, 1e-3),
    "taylor_tension": (2e-4, 2e-3, 0.06),
    "taylor_twins": (5e-6, 1e-5, 1e-3),
}


def gaps(found, name):
    stored = {key: np.reshape(values, (-1, 3, 3)) for key, values in RESULTS[name].items() if key != "grains"}
    axes = np.reshape(RESULTS[name]["grains"], (-1, 3, 2))
    grains = np.stack([axes[..., 0], np.cross(axes[..., 1], axes[..., 0]), axes[..., 1]], axis=-1)

    def sizes(matrices):
        return np.linalg.norm(matrices, axis=(1, 2))

    return np.array(
        [
            np.max(sizes(found["stress"] - stored["stress"])) / np.max(sizes(stored["stress"])),
            np.max(abs(found["F"] - stored["F"])),
            np.degrees(np.mean(sizes(found["grains"] - grains)) / np.sqrt(2)),
        ]
    )


def run(hpp, name, *flags):
    hpp("run", solver.HERE / f"{name}.toml", "-o", "out", *flags)
    curve, texture = hpp.table("out/curve.csv"), hpp.table("out/texture.csv")
    stress = [[curve["s" + "".join(sorted(i + j))] for j in "123"] for i in "123"]
    return {
        "stress": solver.tensors(solver.deviators(np.moveaxis(stress, -1, 0))),
        "F": np.moveaxis([[curve["F" + i + j] for j in "123"] for i in "123"], -1, 0),
        "grains": solver.orientations(np.c_[texture["phi1"], texture["Phi"], texture["phi2"]]),
    }


@pytest.mark.parametrize("name", RESULTS)
def test_a_run_at_the_defaults_follows_the_independent_solver(hpp, name):
    found = gaps(run(hpp, name), name)
    assert np.all(found <= LIMITS[name]), found


def test_the_stored_results_are_the_solvers():
    assert sorted(RESULTS) == sorted(path.stem for path in solver.HERE.glob("*.toml"))
    found = gaps(solver.solve("taylor_twins"), "taylor_twins")
    assert np.all(found <= (1e-5, 1e-5, 1e-3)), found
