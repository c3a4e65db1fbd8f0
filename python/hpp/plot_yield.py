"""Draws the results of `hpp yield`: the loci, and the r-value and yield stress against angle."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hpp.results import Array
from hpp.tables import Columns, Table, read_summary

FUNCTIONS = {
    "hill48": ("Hill 1948", "tab:blue", "--"),
    "hill48_from_r": ("Hill 1948 from r", "tab:green", ":"),
    "yld2004": ("Yld2004-18p", "tab:red", "-"),
}
LARGEST_R = 12
R_KEYS = ("r0", "r45", "r90")


def closed(values: Array) -> Array:
    return np.append(values, values[0])


def functions_in(table: Table, suffix: str) -> list[str]:
    """Those that have finite values in their column with this suffix."""
    return [key for key in FUNCTIONS if np.isfinite(table.get(f"{key}_{suffix}", np.nan)).any()]


def draw_locus(axes: Axes, table: Table, x: str, y: str) -> None:
    axes.plot(table[x], table[y], ".", color="black", markersize=4, zorder=3)
    for key in functions_in(table, x):
        _, colour, style = FUNCTIONS[key]
        axes.plot(closed(table[f"{key}_{x}"]), closed(table[f"{key}_{y}"]), style, color=colour, linewidth=1)
    axes.set_aspect("equal")


def draw_pi_plane(axes: Axes, table: Table) -> None:
    draw_locus(axes, table, "x", "y")
    reach = 1.15 * np.hypot(table["x"], table["y"]).max()
    for axis in range(3):
        tip = reach * np.array([np.cos(2 * np.pi * axis / 3), np.sin(2 * np.pi * axis / 3)])
        axes.plot([0, tip[0]], [0, tip[1]], color="0.6", linewidth=0.8)
        axes.text(*(1.07 * tip), rf"$\sigma_{{{11 * (axis + 1)}}}$", ha="center", va="center")
    limits = (-1.2 * reach, 1.2 * reach)
    axes.set(xlim=limits, ylim=limits, xlabel="MPa", ylabel="MPa", title="π-plane")


def draw_against_angle(axes: Axes, table: Table, column: str, error: str, suffix: str) -> None:
    order = np.argsort(table["angle"])

    def shown(values: Array) -> Array:
        return np.where(np.isfinite(values), values, np.nan)[order]

    angle = table["angle"][order]
    label = "aggregate, ± 1 standard error"
    axes.errorbar(angle, shown(table[column]), shown(table[error]), fmt=".", color="black", label=label)
    for key in functions_in(table, "stress"):
        name, colour, style = FUNCTIONS[key]
        axes.plot(angle, shown(table[f"{key}_{suffix}"]), style, color=colour, linewidth=1, label=name)
    axes.set_xlabel("angle from x (degrees)")
    axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 1.5, 3, 4.5, 10]))
    axes.grid(alpha=0.3)


def r_values(values: dict[str, Any]) -> str:
    return ", ".join("∞" if values[key] is None else f"{values[key]:.2f}" for key in R_KEYS)


def function_label(name: str, function: dict[str, Any]) -> str:
    label = f"{name}: RMS misfit {100 * function['misfit']['stress_rms']:.2f}%"
    if "has_r_values" not in function:
        return label
    return f"{label}, r = {r_values(function)}" + ("" if function["has_r_values"] else " (misses)")


def draw(folder: Path, smoothing: float | None) -> Figure:
    summary = read_summary(
        folder, "material", "grains", "rate", *R_KEYS, *FUNCTIONS, optional=["for_forming"]
    )
    tests = Columns(folder / "r_values.csv")
    figure = Figure(figsize=(11, 9.5), layout="constrained")
    title = f"{summary['material']}: {summary['grains']:,} orientations, at {summary['rate']:g}/s"
    figure.suptitle(title, parse_math=False)
    panels = figure.subplot_mosaic("ab;cd;ee", height_ratios=[3, 2, 0.3])
    plane, pi_plane, r_axes, stress_axes, key_axes = (panels[name] for name in "abcde")

    draw_locus(plane, Columns(folder / "locus_plane_stress.csv"), "s11", "s22")
    plane.set(xlabel=r"$\sigma_{11}$ (MPa)", ylabel=r"$\sigma_{22}$ (MPa)", title="plane stress")
    plane.grid(alpha=0.3)
    draw_pi_plane(pi_plane, Columns(folder / "locus_pi_plane.csv"))

    draw_against_angle(r_axes, tests, "r", "r_error", "r")
    low, high = r_axes.get_ylim()
    r_axes.set(ylabel="r-value", ylim=(max(min(low, 0), -1), min(max(high, 1.5), LARGEST_R)))
    if np.any(np.abs(tests["r"]) > LARGEST_R):
        r_axes.set_title("some values are off the scale", fontsize="medium")
    draw_against_angle(stress_axes, tests, "surface_stress", "yield_stress_error", "stress")
    stress_axes.set_ylabel("yield stress at equal rate of work (MPa)")

    handles, labels = r_axes.get_legend_handles_labels()
    for index, key in enumerate(functions_in(tests, "stress")):
        labels[index] = function_label(labels[index], summary[key])
        if key == summary["for_forming"]:
            labels[index] += "; use it for forming"
    labels[-1] += f": r = {r_values(summary)} at 0°, 45° and 90°"
    key_axes.legend(handles, labels, loc="center", ncols=2, fontsize="small")
    key_axes.set_axis_off()
    return figure
