#!/usr/bin/env python3
"""Compresses zirconium plate in its plane under each model, and holds the textures against a measured one."""

import json
import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from runs import output_of, parser_for, print_table

CASE = """\
material.preset = "zirconium"
texture = {{ file = {texture}, hex_axis = "a" }}
[[load]]
type = "compression"
direction = {direction}
rate = 1e-3
strain = {strain}
steps = 10
temperature = {temperature}
[solver]
{solver}
"""
MODELS = {
    "Taylor": 'model = "taylor"',
    "self-consistent, affine": 'model = "self_consistent"',
    "self-consistent, n_eff 10": 'model = "self_consistent"\nn_eff = 10',
    "full field, 32³": 'model = "fft"\n[grid]\nestimate_error = false',
}
SMOOTHING = 7.5  # In degrees. The files have a grid of 10.
PLANES = ("0001", "10-10")


def describe(hpp: Path, source: Path, folder: Path, *flags: str) -> tuple[Any, Any, list[Any]]:
    """The ODF, the share of all rotations at each of its nodes, and the smoothed pole figures."""
    output_of([hpp, "analyse", source, *flags, "--smoothing", SMOOTHING, "--no-factors", "-o", folder])
    odf = np.genfromtxt(folder / "odf.csv", delimiter=",", names=True)
    shares = np.sin(np.radians(odf["Phi"]))
    cells = np.genfromtxt(folder / "pole_figures.csv", delimiter=",", names=True, deletechars="")
    radii, turns = np.meshgrid(np.linspace(0.01, 1, 25) ** 0.5, np.radians(np.arange(0, 360, 5)))
    x, y = (radii * np.cos(turns)).ravel(), (radii * np.sin(turns)).ravel()
    # On the equal-area disc, a radian spans about 1 / sqrt(2) of the radius.
    squares = (x[:, None] - cells["x"]) ** 2 + (y[:, None] - cells["y"]) ** 2
    kernel = cells["area"] * np.exp(-squares / math.radians(SMOOTHING) ** 2)
    figures = [(x, y, kernel @ cells[f"pole_{plane}"] / kernel.sum(axis=1)) for plane in PLANES]
    return odf["density"], shares / shares.sum(), figures


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("initial", type=Path, help="the plate's texture, in VPSC's format")
    parser.add_argument("measured", type=Path, help="its texture after the test")
    parser.add_argument("--axis", type=int, choices=[1, 2], default=1, help="of the compression")
    parser.add_argument("--strain", type=float, default=0.27)
    parser.add_argument("-o", "--output", type=Path, default=Path("zirconium.png"))
    arguments = parser.parse_args()
    hpp = arguments.build / "hpp"
    found, seconds = {}, {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, file in (("measured", arguments.measured), ("before the test", arguments.initial)):
            found[title] = describe(hpp, file, folder / title, "--material", "zirconium", "--hex-axis", "a")
        for temperature in (300, 76):
            for model, solver in MODELS.items():
                title = f"{model}, {temperature} K"
                case = CASE.format(
                    texture=json.dumps(str(arguments.initial.resolve())),
                    direction=[int(axis == arguments.axis) for axis in (1, 2, 3)],
                    strain=arguments.strain,
                    temperature=temperature,
                    solver=solver,
                )
                (folder / "case.toml").write_text(case)
                output_of(
                    [hpp, "run", folder / "case.toml", "-o", folder / "run", "--device", arguments.device]
                )
                seconds[title] = json.loads((folder / "run/summary.json").read_text())["solve_seconds"]
                found[title] = describe(hpp, folder / "run", folder / "analysis")

    wanted, shares, wanted_figures = found["measured"]
    picture = Figure(figsize=(10, 7.5), layout="constrained")
    panels = picture.subplots(4, 5)
    rows = []
    order = ["measured", *list(found)[2:6], "before the test", *list(found)[6:]]
    for at, title in enumerate(order):
        odf, _, figures = found[title]
        misfits = [math.sqrt(shares @ (odf - wanted) ** 2 / (shares @ wanted**2))]
        for row, ((x, y, density), measured) in enumerate(zip(figures, wanted_figures, strict=True)):
            misfits.append(np.linalg.norm(density - measured[2]) / np.linalg.norm(measured[2]))
            axes = panels[2 * (at // 5) + row, at % 5]
            axes.tricontourf(x, y, density, levels=np.linspace(0, 1.5 * measured[2].max(), 13), extend="max")
            axes.set(aspect="equal")
            axes.set_title(
                f"{title if row == 0 else ''}\n{PLANES[row]}, max {density.max():.1f}".strip(), fontsize=8
            )
            axes.axis("off")
        rows.append(
            (
                title,
                *(f"{misfit:.2f}" for misfit in misfits),
                f"{seconds[title]:.2g}" if title in seconds else "",
            )
        )
    picture.savefig(arguments.output, dpi=80)
    print_table(["texture", "ODF misfit", *(f"{plane} misfit" for plane in PLANES), "seconds"], rows[1:])


if __name__ == "__main__":
    main()
