#!/usr/bin/env python3
"""Compares the averaged models with a grid, for two sheets' r-values and a two-phase steel."""

import json
import tempfile
from pathlib import Path

from runs import output_of, parser_for, print_table, run_case

MODELS = {
    "grid, 32³": 'model = "fft"',
    "Taylor": 'model = "taylor"',
    "self-consistent, `affine`": 'model = "self_consistent"',
    "self-consistent, `n_eff` = 10": 'model = "self_consistent"\nn_eff = 10',
}
DUAL_PHASE = """\
phase = [
  { fraction = 0.75, material.preset = "dp_ferrite", texture.random = 1500 },
  { fraction = 0.25, material.preset = "dp_martensite", texture.random = 500 },
]
load = [{ type = "tension", rate = 1e-3, strain = 0.1, steps = 10 }]
[solver]
"""


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("aluminium", type=Path, help="the texture of an aluminium sheet, in VPSC's format")
    parser.add_argument("az31", type=Path, help="that of a sheet of AZ31")
    arguments = parser.parse_args()
    device = ["--device", arguments.device]
    for preset, axis in (("aluminium", ""), ("az31", ', hex_axis = "a"')):
        texture = json.dumps(str(getattr(arguments, preset).resolve()))
        rows = []
        for model, solver in MODELS.items():
            with tempfile.TemporaryDirectory() as folder:
                case = Path(folder, "case.toml")
                case.write_text(
                    f'material.preset = "{preset}"\ntexture = {{ file = {texture}{axis} }}\n'
                    f"[solver]\n{solver}\n"
                )
                flags = ["--angles", "0,45,90", "--strain", 0, "--orthotropic", *device]
                output_of([arguments.build / "hpp", "yield", case, *flags, "-o", folder])
                found = json.loads(Path(folder, "summary.json").read_text())
            keys = ("yield_stress", "r0", "r45", "r90")
            errors = found.get("grid_error") or {}
            rows.append(
                (model, *(f"{found[k]:.2f}" + (f" ± {errors[k]:.2f}" if errors else "") for k in keys))
            )
        print_table([preset, "yield stress, MPa", "r0", "r45", "r90"], rows)

    rows = []
    for model, solver in MODELS.items():
        run = run_case(arguments.build, DUAL_PHASE + solver, device)
        last = run.curve[-1]
        error = f" ± {last['grid_error']:.0f}" if "grid_error" in run.curve.dtype.names else ""
        rows.append(
            (model, f"{last['stress']:.0f}{error}", f"{last['phase2_strain'] / last['phase1_strain']:.2f}")
        )
    print_table(["dual-phase steel", "stress, MPa", "martensite's strain over the ferrite's"], rows)


if __name__ == "__main__":
    main()
