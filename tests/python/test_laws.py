"""Every registered hardening law, from Python and in the manual."""

import math
import re
from pathlib import Path

import numpy as np
import pytest

import hpp

MANUAL = (Path(__file__).parents[2] / "docs/hardening.md").read_text()


@pytest.mark.parametrize("law", hpp.hardening_laws())
def test_the_manual_lists_each_law_s_constants(law):
    table = MANUAL.split(f"### `{law}`")[1].split("\n#")[0]
    rows = [
        [cell.strip() for cell in row.split("|")] for row in re.findall(r"^\| (`.*)$", table, re.MULTILINE)
    ]
    constants = hpp.hardening_laws()[law]
    assert [row[:2] for row in rows] == [[f"`{entry['name']}`", entry["unit"]] for entry in constants]
    for row, entry in zip(rows, constants, strict=True):
        assert row[2].split()[0] == ("required" if math.isnan(entry["default"]) else f"{entry['default']:g}")


def test_a_law_with_latent_hardening_runs_at_a_temperature_and_resumes(tmp_path):
    constants = {"tau0": 30, "tau1": 0, "theta0": 0, "theta1": 40}
    material = hpp.Material(
        "copper", hardening={"law": "extended_voce", **constants}, latent=1.4, activation_energy=100e3
    )
    assert material.law == "extended_voce"
    assert material.hardening == {**constants, "hall_petch": 0}
    first, second = (
        hpp.Polycrystal([hpp.Phase(material, hpp.Texture.from_euler([[0, 0, 0]]))]) for _ in "12"
    )
    first.deform("tension", rate=1e-3, strain=0.1, steps=1, temperature=500)
    first.save(tmp_path / "saved.bin")
    second.restore(tmp_path / "saved.bin")
    steps = second.deform("tension", rate=1e-3, strain=0.1, steps=1)
    assert steps.temperature == [500]
    # A cube crystal slips on eight systems, two on each plane.
    strength = 30 + 40 * (2 + 6 * 1.4) / 8 * np.sqrt(6) * 0.2
    rate = np.sqrt(6) / 8 * np.exp(100e3 / 8.314462618 * (1 / 500 - 1 / 293))
    assert steps.stress == pytest.approx([np.sqrt(6) * strength * rate**0.012], rel=1e-6)
