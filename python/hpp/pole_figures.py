"""Smooths and draws pole figures."""

import math
import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from numpy.typing import NDArray

from hpp.results import Array, PoleFigure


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
