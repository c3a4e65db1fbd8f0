"""hpp-plot: draws a run's stress-strain curve and pole figures."""

import argparse
import math
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from hpp.results import Array, PoleFigure, Result, ResultError, Slice, read_result

COMPONENTS = ("s11", "s22", "s33", "s23", "s13", "s12")


def multiples_of_random(figure: PoleFigure, width_degrees: float) -> Array:
    """The density after Gaussian smoothing. Smoothing the areas alike keeps the rim unbiased."""
    cells = len(figure.weight)
    # At the centre of the disc, a radian spans 1 / sqrt(2) of the radius.
    width_cells = math.radians(width_degrees) / math.sqrt(2) * cells / 2
    places = np.arange(cells)
    kernel = np.exp(-0.5 * ((places[:, None] - places) / width_cells) ** 2)
    area = kernel @ figure.area @ kernel
    density: Array = kernel @ figure.weight @ kernel / np.maximum(area, 1e-12)
    return density


def smoothing_for(grains: int) -> float:
    """A width in degrees that holds enough poles to hide most of the counting noise."""
    return min(max(250 / math.sqrt(grains), 2.0), 7.0)


def draw_curve(axes: Axes, curve: dict[str, Array], with_band: bool) -> None:
    strain, stress, band = curve["strain"], curve["stress"], 2 * curve["stress_error"]
    axes.plot(strain, stress, color="black", label="von Mises", marker="." if len(strain) < 10 else None)
    if with_band and np.any(band > 0):
        axes.fill_between(strain, stress - band, stress + band, color="0.7", label="± 2 standard errors")
    for name in COMPONENTS:
        if np.abs(curve[name]).max() > 0.01 * stress.max():
            axes.plot(strain, curve[name], linewidth=1, label=rf"$\sigma_{{{name[1:]}}}$")
    axes.set(xlabel="von Mises strain", ylabel="stress (MPa)")
    axes.set_xlim(left=0)
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small", ncols=2)


def draw_audit(axes: Axes, result: Result) -> None:
    """The error band on a scale of its own, since it is usually thinner than the curve."""
    curve = result.curve
    if result.summary["audit"] == 0:
        exact = result.summary["evaluator"] == "exact"
        message = "exact evaluator:\nno database error" if exact else "no audit:\nthe error was not measured"
        axes.text(0.5, 0.5, message, ha="center", va="center", color="0.4")
        axes.axis("off")
        return
    strain, band = curve["strain"], 2 * curve["stress_error"]
    axes.fill_between(strain, -band, band, color="0.7", label="audited, ± 2 standard errors")
    axes.plot(strain, -curve["stress_correction"], color="tab:red", linewidth=1, label="before the audit")
    axes.set(xlabel="von Mises strain", ylabel="offset from the curve (MPa)")
    axes.set_title(f"mean texture error at the end: {curve['texture_error'][-1]:.2g}°", fontsize="medium")
    axes.set_xlim(left=0)
    axes.grid(alpha=0.3)
    axes.margins(y=0.25)
    axes.legend(fontsize="small", loc="lower center", ncols=2)


def draw_voxel_histories(top: Any, curve: dict[str, Array]) -> None:
    """The stress, then whichever of these the run has. A voxel's error is pointwise, so there is no band."""
    panels = [
        ("temperature (K)", 1, {"temperature": "mean", "peak_temperature": "peak"}),
        ("permeability (m²)", 1, {"k11": "$k_{11}$", "k22": "$k_{22}$", "k33": "$k_{33}$"}),
        ("stress error (%)", 100, {"grain_stress_error": "RMS of one voxel"}),
    ]
    shown = [panel for panel in panels if any(np.nansum(curve.get(name, 0)) > 0 for name in panel[2])]
    row = top.subplots(1, 1 + len(shown), squeeze=False)[0]
    draw_curve(row[0], curve, with_band=False)
    for axes, (label, scale, columns) in zip(row[1:], shown, strict=True):
        for name, legend in columns.items():
            axes.plot(curve["strain"], scale * curve[name], label=legend, marker=".")
        axes.set(xlabel="von Mises strain", ylabel=label)
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")


def draw_slices(middle: Any, slices: list[Slice]) -> None:
    for axes, field in zip(middle.subplots(1, len(slices), squeeze=False)[0], slices, strict=True):
        solid_only = field.name.startswith("von_mises")
        values = np.where(field.pores & solid_only, np.nan, field.values)
        image = axes.imshow(
            values, origin="lower", extent=(0, field.sides[0], 0, field.sides[1]), cmap="plasma"
        )
        axes.set(xlabel="x", ylabel="y", xticks=[], yticks=[])
        axes.set_title(
            f"{field.name.replace('_', ' ').replace('mises', 'Mises')} ({field.units})", fontsize="medium"
        )
        middle.colorbar(image, ax=axes, shrink=0.8)
    middle.supxlabel("the middle z plane at the end; pores are white", fontsize="medium")


def draw_pole_figure(axes: Axes, plane: str, density: Array, inside: NDArray[np.bool_], levels: Any) -> Any:
    centres = (np.arange(len(density)) + 0.5) * 2 / len(density) - 1
    # Padding carries the outermost cells to the rim. The view is down z, with x up and so y to the left.
    edges = np.concatenate([[-1], centres, [1]])
    padded = np.pad(np.minimum(density, levels[-1]), 1, mode="edge")
    filled = axes.contourf(-edges, edges, padded.T, levels=levels, cmap="viridis")
    rim = axes.add_patch(Circle((0, 0), 1, fill=False))
    for artist in axes.collections:
        artist.set_clip_path(rim)
    barred = re.sub(r"-(\d)", r"\\bar{\1}", plane)
    axes.set_title(rf"$\{{{barred}\}}$   max {density[inside].max():.1f}", pad=14)
    axes.text(0, 1.02, "x", ha="center", va="bottom")
    axes.text(-1.03, 0, "y", ha="right", va="center")
    axes.set(aspect="equal", xlim=(-1.05, 1.05), ylim=(-1.05, 1.05))
    axes.axis("off")
    return filled


def draw_report(result: Result, smoothing: float) -> Figure:
    summary = result.summary
    figure = Figure(figsize=(14, 11.5) if result.slices else (12, 8.2), layout="constrained")
    figure.suptitle(
        f"{summary['material']}: {summary['grains']:,} {'voxels' if result.slices else 'grains'}, "
        f"{summary['steps']} steps, "
        f"{summary['evaluator']} evaluator, {summary['device_name']}",
        parse_math=False,
    )
    if result.slices:
        top, middle, bottom = figure.subfigures(3, 1)
        draw_voxel_histories(top, result.curve)
        draw_slices(middle, result.slices)
    else:
        top, bottom = figure.subfigures(2, 1)
        curve_axes, audit_axes = top.subplots(1, 2, width_ratios=[3, 2])
        draw_curve(curve_axes, result.curve, with_band=True)
        draw_audit(audit_axes, result)

    densities = [multiples_of_random(poles, smoothing) for poles in result.pole_figures]
    inside = result.pole_figures[0].area > 0
    levels = MaxNLocator(14).tick_values(0, max(2.0, *(density[inside].max() for density in densities)))
    row = bottom.subplots(1, len(densities), squeeze=False)[0]
    for axes, poles, density in zip(row, result.pole_figures, densities, strict=True):
        filled = draw_pole_figure(axes, poles.plane, density, inside, levels)
    bottom.colorbar(filled, ax=row, shrink=0.8, label="multiples of random")
    bottom.supxlabel(f"final texture; equal-area projection, smoothed by {smoothing:.2g}°", fontsize="medium")
    return figure


def main() -> int:
    parser = argparse.ArgumentParser(prog="hpp-plot", description="Draws the results of `hpp run`.")
    parser.add_argument("folder", type=Path, help="the run's output folder")
    parser.add_argument("-o", "--output", type=Path, help="a .png, .pdf or .svg (default: FOLDER/report.png)")
    parser.add_argument("--smoothing", type=float, help="of pole figures, in degrees (default: 2 to 7)")
    arguments = parser.parse_args()
    output = arguments.output or arguments.folder / "report.png"
    if output.suffix.lower() not in (".png", ".pdf", ".svg"):
        parser.error("the output must end in .png, .pdf or .svg")
    if arguments.smoothing is not None and not 0.5 <= arguments.smoothing <= 45:
        parser.error("the smoothing must be from 0.5 to 45 degrees")
    try:
        result = read_result(arguments.folder)
        figure = draw_report(
            result, arguments.smoothing or smoothing_for(1 if result.slices else result.summary["grains"])
        )
        with tempfile.TemporaryDirectory(dir=output.parent, prefix=".") as scratch:
            figure.savefig(Path(scratch, output.name), dpi=110)
            Path(scratch, output.name).replace(output)
    except ResultError as error:
        print(f"hpp-plot: error: {error}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"hpp-plot: error: cannot write {output}: {error.strerror}", file=sys.stderr)
        return 1
    print(f"wrote {output}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
