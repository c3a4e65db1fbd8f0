"""Crystals that are neither cubic nor hexagonal, through the command."""

import numpy as np
import pytest
from rotations import bunge_matrices

REST = '[texture]\nrandom = 300\n[[load]]\ntype = "compression"\nrate = 1e-3\nstrain = 0.6\nsteps = 6\n'


def run(hpp, material):
    hpp("run", hpp.write("case.toml", f"[material]\n{material}\n{REST}"), "-o", "out")
    return hpp.table("out/curve.csv")["stress"]


def test_compressed_olivine_turns_its_easy_plane_to_the_load(hpp):
    run(hpp, 'preset = "olivine"')
    texture = hpp.table("out/texture.csv")
    along_load = bunge_matrices(np.array([texture[key] for key in ("phi1", "Phi", "phi2")]).T)[:, :, 0]
    a, b, _ = np.mean(along_load**2, axis=0)
    assert b > 0.45 > 0.25 > a
    hpp("analyse", "out", "-o", "figures")
    hpp("figures", program="hpp-plot")


def test_a_triclinic_cell_that_is_a_cube_deforms_as_copper(hpp):
    planes = {
        "111": ("01-1", "10-1", "1-10"),
        "-111": ("01-1", "101", "110"),
        "1-11": ("011", "10-1", "110"),
        "11-1": ("011", "101", "1-10"),
    }
    systems = ", ".join(
        f'{{ family = "({n})[{d}]" }}' for n, directions in planes.items() for d in directions
    )
    law = "rate_sensitivity = 0.1\nreference_rate = 1e-3\n"
    law += "hardening = { initial = 16, modulus = 180, saturation = 148, exponent = 2.25 }"
    cell = "cell = { a = 2, b = 2, c = 2, alpha = 90, beta = 90, gamma = 90 }"
    general = run(hpp, f'lattice = "triclinic"\n{cell}\nslip = [{systems}]\n{law}')
    assert general == pytest.approx(run(hpp, f'lattice = "fcc"\n{law}'), rel=0.005)
