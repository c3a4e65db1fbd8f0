"""Draws the results of `hpp run`: the stress-strain curve, slices and pole figures."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hpp.pole_figures import draw_pole_figure, multiples_of_random, smoothing_for
from hpp.results import Array, PhaseResult, Result, ResultError, Slice, read_result

COMPONENTS = ("s11", "s22", "s33", "s23", "s13", "s12")
MOST_TEXTURES = 6


def draw_grid_error(axes: Axes, curve: dict[str, Array], color: str) -> None:
    if np.isfinite(curve.get("grid_error", np.nan)).any():
        low, high = curve["stress"] - curve["grid_error"], curve["stress"] + curve["grid_error"]
        axes.fill_between(
            curve["strain"], low, high, color=color, alpha=0.15, label="the grid's estimated error"
        )


def draw_curve(axes: Axes, curve: dict[str, Array], with_band: bool) -> None:
    strain, stress, band = curve["strain"], curve["stress"], 2 * curve["stress_error"]
    axes.plot(strain, stress, color="black", label="von Mises", marker="." if len(strain) < 10 else None)
    draw_grid_error(axes, curve, "black")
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


def draw_lattice_strains(axes: Axes, result: Result) -> None:
    """Along the direction that strains most."""
    largest = np.max(
        [
            np.nan_to_num(np.abs(values)).max(axis=1)
            for phase in result.phases
            for values in phase.lattice_strains.values()
        ],
        axis=0,
    )
    direction = int(np.argmax(largest))
    for number, phase in enumerate(result.phases, start=1):
        for reflection, values in phase.lattice_strains.items():
            label = f"{{{reflection}}}" + (f", phase {number}" if len(result.phases) > 1 else "")
            axes.plot(1e6 * values[direction], result.curve["stress"], marker=".", linewidth=1, label=label)
    along = ", ".join(f"{component:g}" for component in result.directions[direction])
    axes.set(xlabel=f"lattice strain along ({along}), in millionths", ylabel="von Mises stress (MPa)")
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")


def draw_voxel_histories(top: Any, result: Result) -> None:
    """The stress, then whichever of these the run has."""
    panels = [
        ("temperature (K)", 1, {"temperature": "mean", "peak_temperature": "peak"}),
        ("permeability (m²)", 1, {"k11": "$k_{11}$", "k22": "$k_{22}$", "k33": "$k_{33}$"}),
        ("stress error (%)", 100, {"grain_stress_error": "RMS of one voxel"}),
    ]
    curve = result.curve
    shown = [panel for panel in panels if any(np.nansum(curve.get(name, 0)) > 0 for name in panel[2])]
    row = list(top.subplots(1, 1 + len(shown) + (len(result.directions) > 0), squeeze=False)[0])
    if len(result.directions):
        draw_lattice_strains(row.pop(), result)
    draw_curve(row[0], curve, with_band=False)
    for axes, (label, scale, columns) in zip(row[1:], shown, strict=True):
        for name, legend in columns.items():
            axes.plot(curve["strain"], scale * curve[name], label=legend, marker=".")
        axes.set(xlabel="von Mises strain", ylabel=label)
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")


def state_panels(result: Result) -> dict[str, dict[str, tuple[Array, Array]]]:
    """For each label of an axis, the lines to draw against the strain: twins, activities and phases."""
    curve, phases = result.curve, result.summary.get("phases", [])
    panels: dict[str, dict[str, tuple[Array, Array]]] = {}
    for number, phase in enumerate(phases, start=1):
        prefix, suffix = (f"phase{number}_", f", {phase['material']}") if len(phases) > 1 else ("", "")
        lines = [("volume fraction", name + "_fraction", name) for name in ("twin", "reoriented")]
        lines += [
            ("density (1/m²)", name + "_density", name) for name in ("forest", "debris", "mobile", "dipole")
        ]
        lines += [
            ("share of the slip", f"activity_{place}", family)
            for place, family in enumerate(phase.get("families", []), start=1)
        ]
        for label, column, legend in lines:
            if prefix + column in curve:
                panels.setdefault(label, {})[legend + suffix] = curve["strain"], curve[prefix + column]
        if prefix and prefix + "stress" in curve and len(phases) <= MOST_TEXTURES:
            line = curve[prefix + "strain"], curve[prefix + "stress"]
            panels.setdefault("each phase's von Mises stress (MPa)", {})[f"{number}{suffix}"] = line
    if "temperature" in curve and "peak_temperature" not in curve and not result.slices:
        panels["temperature (K)"] = {"sample": (curve["strain"], curve["temperature"])}
    return panels


def draw_state(row: Any, panels: dict[str, dict[str, tuple[Array, Array]]]) -> None:
    for axes, (label, lines) in zip(
        row.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for legend, (strain, values) in lines.items():
            axes.plot(strain, values, label=legend.replace("$", r"\$"))
        axes.set(xlabel="von Mises strain", ylabel=label, yscale="log" if "density" in label else "linear")
        axes.set_xlim(left=0)
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")


def draw_slices(middle: Any, slices: list[Slice]) -> None:
    for axes, field in zip(middle.subplots(1, len(slices), squeeze=False)[0], slices, strict=True):
        solid_only = field.name.startswith(("von_mises", "slip", "twin", "reoriented", "forest", "mobile"))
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


def from_rest(result: Result) -> Result:
    """Adds the unloaded state, so that the elastic line is drawn."""
    stresses = ("strain", "stress", *COMPONENTS)
    curve = {
        name: np.insert(column, 0, 0 if name in stresses else np.nan) for name, column in result.curve.items()
    }
    phases = [
        replace(
            phase,
            lattice_strains={
                name: np.insert(values, 0, 0, axis=1) for name, values in phase.lattice_strains.items()
            },
        )
        for phase in result.phases
    ]
    return replace(result, curve=curve, phases=phases)


def draw_texture(panel: Any, phase: PhaseResult, smoothing: float) -> None:
    densities = [multiples_of_random(poles, smoothing) for poles in phase.pole_figures]
    inside = phase.pole_figures[0].area > 0
    levels = MaxNLocator(14).tick_values(0, max(2.0, *(density[inside].max() for density in densities)))
    row = panel.subplots(1, len(densities), squeeze=False)[0]
    for axes, poles, density in zip(row, phase.pole_figures, densities, strict=True):
        filled = draw_pole_figure(axes, poles.plane, density, inside, levels)
    panel.colorbar(filled, ax=row, shrink=0.8, label="multiples of random")
    panel.supxlabel(
        f"final texture of {phase.material}; equal-area projection, smoothed by {smoothing:.2g}°",
        fontsize="medium",
        parse_math=False,
    )


def draw(folder: Path, smoothing: float | None) -> Figure:
    result = read_result(folder)
    try:
        return draw_result(result, smoothing)
    except (KeyError, TypeError, AttributeError) as error:
        # HDF5 keeps the summary and the other texts without a checksum.
        raise ResultError(f"{folder / 'result.h5'} is damaged: {error!r}") from error


def draw_result(result: Result, smoothing: float | None) -> Figure:
    summary = result.summary
    if summary.get("elastic"):
        result = from_rest(result)
    smoothing = smoothing or smoothing_for(1 if result.slices else summary["grains"] // len(result.phases))
    phases = [phase for phase in result.phases if phase.pole_figures][:MOST_TEXTURES]
    state = state_panels(result)
    rows = 1 + bool(result.slices) + bool(state) + len(phases)
    figure = Figure(figsize=(14 if result.slices else 12, 4 * rows), layout="constrained")
    method = "elasto-viscoplastic" if summary.get("elastic") else f"{summary['evaluator']} evaluator"
    figure.suptitle(
        f"{summary['material']}: {summary['grains']:,} {'voxels' if result.slices else 'grains'}, "
        f"{summary['steps']} steps, {method}, {summary['device_name']}",
        parse_math=False,
    )
    panels = figure.subfigures(rows, 1, squeeze=False)[:, 0]
    if result.slices:
        draw_voxel_histories(panels[0], result)
        draw_slices(panels[1], result.slices)
    else:
        curve_axes, side_axes = panels[0].subplots(1, 2, width_ratios=[3, 2])
        draw_curve(curve_axes, result.curve, with_band=True)
        (draw_lattice_strains if len(result.directions) else draw_audit)(side_axes, result)
    if state:
        draw_state(panels[1 + bool(result.slices)], state)
    for panel, phase in zip(panels[rows - len(phases) :], phases, strict=True):
        draw_texture(panel, phase, smoothing)
    return figure
