#!/usr/bin/env python3
"""Holds each model's stress and texture against those of finely resolved polycrystals."""

import json
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import numpy as np
from runs import output_of, parser_for, print_table
from scipy.spatial.transform import Rotation

MODELS = {
    "grid, 32³": 'model = "fft"\n[grid]\ncells = [32, 32, 32]\ngrains = 1000\nestimate_error = false',
    "grid, 16³": 'model = "fft"\n[grid]\ncells = [16, 16, 16]\ngrains = 1000\nestimate_error = false',
    "Taylor": 'model = "taylor"',
    "self-consistent, `secant`": 'model = "self_consistent"\nscheme = "secant"',
    "self-consistent, `affine`": 'model = "self_consistent"',
    "self-consistent, `n_eff` = 10": 'model = "self_consistent"\nn_eff = 10',
    "self-consistent, `tangent`": 'model = "self_consistent"\nscheme = "tangent"',
}
SYMMETRIES = {"copper": "O", "magnesium": "D6"}
COMPONENTS = {"s11": (0, 0), "s22": (1, 1), "s33": (2, 2), "s23": (1, 2), "s13": (0, 2), "s12": (0, 1)}
ROWS = [9, 29, 49]  # A fifth, three fifths and the whole of the load.
KERNEL_POWER = 180  # cos(angle / 2) to this power falls to a half at 10 degrees.


def table(path: Path) -> Any:
    return np.genfromtxt(path, delimiter=",", names=True)


def working_stress(curve: Any, gradient: Any) -> Any:
    """The stress along the stretching, which leaves out the pressure."""
    weights = {name: gradient[i][j] + gradient[j][i] * (i != j) for name, (i, j) in COMPONENTS.items()}
    return sum(weight * curve[name][ROWS] for name, weight in weights.items())


def smoothed_odf(path: Path, symmetry: str, nodes: Any) -> Any:
    """The density at each node, which is a quaternion."""
    rows = table(path)
    weights = rows["weight"] if "weight" in rows.dtype.names else np.ones(len(rows))
    angles = np.column_stack([rows["phi1"], rows["Phi"], rows["phi2"]])
    grains = Rotation.from_euler("ZXZ", angles, degrees=True)
    weights = (weights / weights.sum()).astype(np.float32)
    density = np.zeros(len(nodes))
    for turn in Rotation.create_group(symmetry):
        images = (grains * turn).as_quat().astype(np.float32)
        for first in range(0, len(images), 256):
            cosines = np.abs(nodes @ images[first : first + 256].T)
            node, image = np.nonzero(cosines > 0.95)  # Beyond that the kernel is below 1e-4.
            terms = cosines[node, image] ** KERNEL_POWER * weights[first + image]
            density += np.bincount(node, terms, len(nodes))
    return density


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument(
        "cases", type=Path, nargs="+", help="folders of case.toml, curve.csv, final_sample.csv"
    )
    arguments = parser.parse_args()
    hpp = arguments.build / "hpp"
    for reference in arguments.cases:
        case = tomllib.loads((reference / "case.toml").read_text())
        preset, (load,) = case["material"]["preset"], case["load"]
        start = (reference / case["texture"]["file"]).resolve()
        axis = 'hex_axis = "a"' if preset == "magnesium" else ""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            output_of([hpp, "sample", "--grid", "-n", 3000, "--material", preset, "-o", folder / "nodes.csv"])
            grid = table(folder / "nodes.csv")
            angles = np.column_stack([grid["phi1"], grid["Phi"], grid["phi2"]])
            nodes = Rotation.from_euler("ZXZ", angles, degrees=True).as_quat().astype(np.float32)
            stress = working_stress(table(reference / "curve.csv"), load["L"])
            odf = smoothed_odf(reference / "final_sample.csv", SYMMETRIES[preset], nodes)
            rows = []
            for model, solver in MODELS.items():
                texture = start if model.startswith("grid") else folder / "by_volume.csv"
                (folder / "case.toml").write_text(
                    f'material.preset = "{preset}"\n[texture]\nfile = {json.dumps(str(texture))}\n{axis}\n'
                    f"[[load]]\nL = {load['L']}\ntime = {load['time']}\nsteps = {load['steps']}\n"
                    f"[solver]\n{solver}\n"
                )
                out = folder / "out"
                output_of([hpp, "run", folder / "case.toml", "-o", out, "--device", arguments.device])
                if not rows:
                    # The averaged models take the reference's grains by their volumes on the first grid.
                    grains = np.loadtxt(start, delimiter=",", skiprows=1)
                    weighted = np.column_stack([grains, table(out / "grain_means.csv")["fraction"]])
                    np.savetxt(
                        folder / "by_volume.csv", weighted, delimiter=",", header="phi1,Phi,phi2,weight"
                    )
                errors = 100 * (working_stress(table(out / "curve.csv"), load["L"]) / stress - 1)
                found = smoothed_odf(out / "texture.csv", SYMMETRIES[preset], nodes)
                rows.append(
                    (
                        model,
                        ", ".join(f"{error:+.1f}" for error in errors),
                        f"{np.linalg.norm(found - odf) / np.linalg.norm(odf):.3f}",
                        f"{found.max() / odf.max():.2f}",
                    )
                )
        print_table(
            [reference.name, "error in stress, %", "ODF misfit", "its peak over the reference's"], rows
        )


if __name__ == "__main__":
    main()
