"""Draws the results of `hpp compare`: the models' curves together, and their pole figures side by side."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hpp.plot_run import COMPONENTS, MOST_TEXTURES, draw_grid_error, from_rest
from hpp.pole_figures import draw_pole_figure, multiples_of_random, smoothing_for
from hpp.results import PhaseResult, Result, ResultError, read_result
from hpp.tables import read_summary

TITLES = {"taylor": "Taylor", "self_consistent": "self-consistent", "fft": "full field"}
LINE_STYLES = ("--", "-", ":", "-.")


def draw_stresses(axes: Axes, results: dict[str, Result]) -> None:
    for title, result in results.items():
        curve, summary = result.curve, result.summary
        size = " x ".join(map(str, summary.get("cells", [])))
        size = f"{size} cells" if size else f"{summary['grains']:,} grains"
        label = f"{title}: {size}, {summary['solve_seconds']:.2g} s"
        marker = "." if len(curve["strain"]) < 10 else None
        (line,) = axes.plot(curve["strain"], curve["stress"], label=label, marker=marker)
        draw_grid_error(axes, curve, line.get_color())
    axes.set(ylabel="von Mises stress (MPa)")
    axes.set_ylim(bottom=0)
    axes.legend(fontsize="small")


def draw_components(axes: Axes, results: dict[str, Result]) -> None:
    curves = [result.curve for result in results.values()]
    least = 0.03 * max(curve["stress"].max() for curve in curves)
    shown = [name for name in COMPONENTS if any(np.abs(curve[name]).max() >= least for curve in curves)]
    for place, name in enumerate(shown):
        for (title, result), style in zip(results.items(), LINE_STYLES, strict=False):
            label = rf"$\sigma_{{{name[1:]}}}$, {title}"
            axes.plot(result.curve["strain"], result.curve[name], style, color=f"C{place + 2}", label=label)
    axes.set(ylabel="stress (MPa)")
    axes.margins(y=0.2)
    axes.legend(fontsize="small", ncols=len(shown))


def draw_textures(panel: Any, phases: dict[str, PhaseResult], smoothing: float) -> None:
    """A row for each model, all on one scale."""
    densities = {
        title: [multiples_of_random(poles, smoothing) for poles in phase.pole_figures]
        for title, phase in phases.items()
    }
    first = next(iter(phases.values()))
    inside = first.pole_figures[0].area > 0
    peak = max(density[inside].max() for row in densities.values() for density in row)
    levels = MaxNLocator(14).tick_values(0, max(2.0, peak))
    grid = panel.subplots(len(phases), len(first.pole_figures), squeeze=False)
    for row, (title, phase) in zip(grid, phases.items(), strict=True):
        for axes, poles, density in zip(row, phase.pole_figures, densities[title], strict=True):
            filled = draw_pole_figure(axes, poles.plane, density, inside, levels)
        row[0].text(-1.3, 0, title, rotation=90, ha="center", va="center", fontsize="x-large")
    panel.colorbar(filled, ax=grid, shrink=0.6, label="multiples of random")
    panel.supxlabel(
        f"final texture of {first.material}; equal-area projection, smoothed by {smoothing:.2g}°",
        fontsize="medium",
        parse_math=False,
    )


def textures_by_phase(results: dict[str, Result]) -> list[dict[str, PhaseResult]]:
    """Phases pair up by name and then in order, since a grid leaves out one that has no cell."""
    found: dict[tuple[str, int], dict[str, PhaseResult]] = {}
    for title, result in results.items():
        names = [phase.material for phase in result.phases]
        for place, phase in enumerate(result.phases):
            if phase.pole_figures:
                found.setdefault((phase.material, names[:place].count(phase.material)), {})[title] = phase
    return list(found.values())[: MOST_TEXTURES // 2]


def draw_results(results: dict[str, Result], smoothing: float | None) -> Figure:
    textures = textures_by_phase(results)
    heights = [4, *(0.5 + 3.2 * len(phases) for phases in textures)]
    figure = Figure(figsize=(12, sum(heights)), layout="constrained")
    figure.suptitle(next(iter(results.values())).summary["material"], parse_math=False)
    panels = figure.subfigures(len(heights), 1, squeeze=False, height_ratios=heights)[:, 0]
    for axes, draw_curves in zip(panels[0].subplots(1, 2), (draw_stresses, draw_components), strict=True):
        draw_curves(axes, results)
        axes.set_xlabel("von Mises strain")
        axes.set_xlim(left=0)
        axes.grid(alpha=0.3)
    # One width serves all, or the sharpness of the textures could not be compared.
    widths = (1 if result.slices else result.summary["grains"] for result in results.values())
    smoothing = smoothing or max(map(smoothing_for, widths))
    for panel, phases in zip(panels[1:], textures, strict=True):
        draw_textures(panel, phases, smoothing)
    return figure


def draw(folder: Path, smoothing: float | None) -> Figure:
    models = read_summary(folder, "models")["models"]
    try:
        results = {}
        for model, title in TITLES.items():
            if model in models and "failure" not in models[model]:
                result = read_result(folder / model)
                results[title] = from_rest(result) if result.summary["elastic"] else result
        return draw_results(results, smoothing)
    except (KeyError, TypeError, AttributeError, ValueError, StopIteration) as error:
        raise ResultError(f"the results in {folder} are damaged: {error!r}") from error
