"""Draws the tables of `hpp analyse`: pole figures, ODF sections, components and distributions."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, MultipleLocator

from hpp.pole_figures import (
    draw_inverse_pole_figure,
    draw_pole_figure,
    multiples_of_random,
    smoothing_for,
    triangle_density,
)
from hpp.results import Array, PoleFigure, ResultError

NEWEST_FORMAT = 1
CELLS = 100

# The values of phi2, in degrees, whose sections hold the lattice's usual components.
SECTIONS = {
    "fcc": (0, 45, 65),
    "bcc": (0, 45),
    "hcp": (0, 30),
    "tetragonal": (0, 45),
    "orthorhombic": (0, 90),
}


def read_table(path: Path) -> dict[str, Array]:
    with path.open() as file:
        names = file.readline().strip().split(",")
        return dict(zip(names, np.loadtxt(file, delimiter=",", ndmin=2).T, strict=True))


def read_figures(path: Path) -> list[PoleFigure]:
    table = read_table(path)
    rows, columns = (((table.pop(axis) + 1) * CELLS / 2).astype(int) for axis in "yx")

    def on_disc(values: Array) -> Array:
        disc = np.zeros((CELLS, CELLS))
        disc[rows, columns] = values
        return disc

    area = on_disc(table.pop("area"))
    return [PoleFigure(name.split("_")[1], on_disc(density) * area, area) for name, density in table.items()]


def levels_up_to(highest: float) -> Any:
    return MaxNLocator(14).tick_values(0, max(2.0, highest))


def draw_pole_figures(panel: Any, figures: list[PoleFigure], smoothing: float) -> None:
    densities = [multiples_of_random(figure, smoothing) for figure in figures]
    inside = figures[0].area > 0
    levels = levels_up_to(max(density[inside].max() for density in densities))
    row = panel.subplots(1, len(figures), squeeze=False)[0]
    for axes, figure, density in zip(row, figures, densities, strict=True):
        filled = draw_pole_figure(axes, figure.plane, density, inside, levels)
    panel.colorbar(filled, ax=row, shrink=0.6)
    panel.suptitle(f"pole figures, smoothed by {smoothing:.2g}°")


def draw_inverse_pole_figures(
    panel: Any, figures: list[PoleFigure], hexagonal: bool, smoothing: float
) -> None:
    triangles = [triangle_density(figure, hexagonal, smoothing) for figure in figures]
    levels = levels_up_to(max(density.max() for _, density in triangles))
    row = panel.subplots(1, len(figures))
    for axes, figure, (points, density) in zip(row, figures, triangles, strict=True):
        filled = draw_inverse_pole_figure(axes, figure.plane, points, density, hexagonal, levels)
    panel.colorbar(filled, ax=row, shrink=0.6)
    panel.suptitle("inverse pole figures")


def draw_sections(panel: Any, table: dict[str, Array], summary: dict[str, Any]) -> None:
    phi1, tilt, phi2 = (np.unique(table[name]) for name in ("phi1", "Phi", "phi2"))
    density = table["density"].reshape(len(phi1), len(tilt), len(phi2))
    places = [np.abs(phi2 - wanted).argmin() for wanted in SECTIONS[summary["lattice"]]]
    orthotropic = summary["odf"]["orthotropic"]
    shape = (1, len(places)) if orthotropic else (len(places), 1)
    row = panel.subplots(*shape, sharex=True, sharey=True)
    levels = levels_up_to(density[:, :, places].max())
    for axes, place in zip(row, places, strict=True):
        filled = axes.contourf(phi1, tilt, density[:, :, place].T, levels=levels, cmap="viridis")
        axes.set_title(rf"$\varphi_2$ = {phi2[place]:g}°", fontsize="medium")
        axes.set(aspect="equal", ylim=(90, 0), xlabel=r"$\varphi_1$", ylabel=r"$\Phi$")
        axes.xaxis.set_major_locator(MultipleLocator(30))
        axes.yaxis.set_major_locator(MultipleLocator(30))
        axes.label_outer()
    panel.colorbar(filled, ax=row, shrink=0.6, panchor=False)
    panel.suptitle(
        f"ODF, smoothed by {summary['odf']['smoothing']:g}°{', orthotropic' if orthotropic else ''}"
    )


def draw_components(axes: Axes, path: Path, tolerance: float) -> None:
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    fraction, error, random = (
        np.array([100 * float(row[name]) for row in rows])
        for name in ("fraction", "fraction_error", "random")
    )
    places = np.arange(len(rows))
    colours = ["tab:green" if row["kind"] == "fibre" else "tab:blue" for row in rows]
    axes.barh(places, fraction, xerr=2 * np.nan_to_num(error), color=colours, ecolor="0.5")
    axes.plot(random, places, "k|", markersize=12, markeredgewidth=2, label="random")
    axes.set_yticks(places, [row["name"] for row in rows], parse_math=False)
    axes.set(xlabel=f"volume within {tolerance:g}° (%), ± 2 standard errors", ylim=(len(rows), -1))
    axes.set_xlim(left=0)
    axes.grid(axis="x", alpha=0.3)
    axes.legend(fontsize="small")


def draw_spectrum(axes: Axes, table: dict[str, Array], regular: bool) -> None:
    axes.plot(
        table["l"], np.cumsum(table["power"]), color="black" if regular else "0.6", label="of the series"
    )
    if not regular:
        axes.plot(table["l"], np.cumsum(table["unbiased_power"]), color="black", label="unbiased")
    axes.set(xlabel="order", ylabel="texture index")


def draw_misorientations(axes: Axes, table: dict[str, Array]) -> None:
    axes.bar(table["angle"], 100 * table["fraction"], width=1, label="pairs of grains")
    axes.plot(table["angle"], 100 * table["random"], color="black", label="random")
    axes.set(xlabel="misorientation (°)", ylabel="% per degree")


def draw_taylor_factors(axes: Axes, table: dict[str, Array], summary: dict[str, Any]) -> None:
    direction = " ".join(f"{part:g}" for part in summary["direction"])
    labels = {"taylor_tension": f"tension along [{direction}]", "taylor_rolling": "rolling"}
    edges = np.histogram_bin_edges([table[name] for name in labels], 40)
    for name, label in labels.items():
        shares, _ = np.histogram(table[name], edges, weights=100 * table["weight"])
        axes.stairs(shares, edges, linewidth=1.5, label=f"{label}: mean {summary[name]:.3f}")
    axes.set(xlabel="Taylor factor", ylabel="volume (%)")


def title(summary: dict[str, Any]) -> str:
    text = f"{summary['source']}: {summary['grains']:,} orientations, {summary['lattice']}"
    if summary["texture_index"] is not None:
        text += f", texture index {summary['texture_index']:.2f}"
    if summary["texture_index_error"] is not None:
        text += f" ± {summary['texture_index_error']:.2f}"
    return text


def draw_tables(folder: Path, smoothing: float | None) -> Figure:
    summary = json.loads((folder / "summary.json").read_bytes())
    if summary["format_version"] > NEWEST_FORMAT:
        raise ResultError(f"{folder} was written by a newer hpp")
    # The nodes of a grid show through less smoothing than its step.
    smoothing = smoothing or (
        5.0 if summary["regular"] else smoothing_for(round(summary["effective_grains"]))
    )
    figure = Figure(figsize=(16, 12), layout="constrained")
    figure.suptitle(title(summary), parse_math=False)
    figure.supxlabel("colours are multiples of random; projections are equal-area", fontsize="medium")
    top, middle, bottom = figure.subfigures(3, 1, height_ratios=[3.2, 5.2, 3])

    left, right = top.subfigures(1, 2, width_ratios=[6, 5])
    draw_pole_figures(left, read_figures(folder / "pole_figures.csv"), smoothing)
    inverse = read_figures(folder / "inverse_pole_figures.csv")
    if summary["lattice"] in ("fcc", "bcc", "hcp"):
        draw_inverse_pole_figures(right, inverse, summary["lattice"] == "hcp", smoothing)
    else:
        draw_pole_figures(right, inverse, smoothing)
        right.suptitle("inverse pole figures, in the crystal's axes")

    left, right = middle.subfigures(1, 2, width_ratios=[6, 5])
    if "odf" in summary:
        draw_sections(left, read_table(folder / "odf.csv"), summary)
    if summary.get("fractions"):
        draw_components(right.subplots(), folder / "components.csv", summary["tolerance"])

    has_factors = (folder / "factors.csv").is_file()
    row = bottom.subplots(1, 1 + ("odf" in summary) + has_factors, squeeze=False)[0]
    if "odf" in summary:
        draw_spectrum(row[0], read_table(folder / "spectrum.csv"), summary["regular"])
    draw_misorientations(row[int("odf" in summary)], read_table(folder / "misorientations.csv"))
    if has_factors:
        draw_taylor_factors(row[-1], read_table(folder / "factors.csv"), summary)
    for axes in row:
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    return figure


def draw(folder: Path, smoothing: float | None) -> Figure:
    try:
        return draw_tables(folder, smoothing)
    except (OSError, LookupError, TypeError, ValueError) as error:
        raise ResultError(f"{folder} is not a whole analysis: {error}") from error
