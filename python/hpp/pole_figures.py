"""Smooths and draws pole figures and inverse pole figures."""

import math
import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Polygon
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


def barred(indices: str) -> str:
    """Miller indices for Matplotlib's mathematics, with a bar for each minus."""
    return re.sub(r"-(\d)", r"\\bar{\1}", indices)


def draw_pole_figure(axes: Axes, plane: str, density: Array, inside: NDArray[np.bool_], levels: Any) -> Any:
    centres = (np.arange(len(density)) + 0.5) * 2 / len(density) - 1
    # Padding carries the outermost cells to the rim. The view is down z, with x up and so y to the left.
    edges = np.concatenate([[-1], centres, [1]])
    padded = np.pad(np.minimum(density, levels[-1]), 1, mode="edge")
    filled = axes.contourf(-edges, edges, padded.T, levels=levels, cmap="viridis")
    rim = axes.add_patch(Circle((0, 0), 1, fill=False))
    for artist in axes.collections:
        artist.set_clip_path(rim)
    axes.set_title(rf"$\{{{barred(plane)}\}}$   max {density[inside].max():.1f}", pad=14)
    axes.text(0, 1.02, "x", ha="center", va="bottom")
    axes.text(-1.03, 0, "y", ha="right", va="center")
    axes.set(aspect="equal", xlim=(-1.05, 1.05), ylim=(-1.05, 1.05))
    axes.axis("off")
    return filled


def equal_area(directions: Array) -> Array:
    """Points of the unit disc for directions, of any length, in the upper hemisphere."""
    units = directions / np.linalg.norm(directions, axis=-1, keepdims=True)
    points: Array = units[..., :2] / np.sqrt(1 + units[..., 2:])
    return points


def standard_triangle(hexagonal: bool) -> dict[str, Array]:
    """Its corners, from the centre of the disc anticlockwise."""
    if hexagonal:
        corners = {"0001": [0, 0, 1], "2-1-10": [1, 0, 0], "10-10": [math.sqrt(3), 1, 0]}
    else:
        corners = {"001": [0, 0, 1], "101": [1, 0, 1], "111": [1, 1, 1]}
    return {indices: np.array(direction, dtype=float) for indices, direction in corners.items()}


def triangle_density(figure: PoleFigure, hexagonal: bool, width_degrees: float) -> tuple[Array, Array]:
    """Points that fill the standard triangle, and the density there after smoothing on the sphere."""
    first, second, third = standard_triangle(hexagonal).values()
    side = 40
    directions = np.array(
        [
            (side - i - j) * first + i * second + j * third
            for i in range(side + 1)
            for j in range(side + 1 - i)
        ]
    )
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    rows, columns = np.nonzero(figure.area)
    x, y = (np.array([columns, rows]) + 0.5) * 2 / len(figure.area) - 1
    square = np.minimum(x**2 + y**2, 1)
    cells = np.array([x * np.sqrt(2 - square), y * np.sqrt(2 - square), 1 - square])
    cells /= np.linalg.norm(cells, axis=0)
    # Cells more than five widths from every point add nothing.
    middle = directions.mean(axis=0) / np.linalg.norm(directions.mean(axis=0))
    reach = np.arccos((directions @ middle).min()) + 5 * math.radians(width_degrees)
    near = np.abs(middle @ cells) > math.cos(min(reach, math.pi))
    kernel = np.exp((np.abs(directions @ cells[:, near]) - 1) / math.radians(width_degrees) ** 2)
    weight, area = figure.weight[rows, columns][near], figure.area[rows, columns][near]
    return equal_area(directions), kernel @ weight / (kernel @ area)


def draw_inverse_pole_figure(
    axes: Axes, axis: str, points: Array, density: Array, hexagonal: bool, levels: Any
) -> Any:
    filled = axes.tricontourf(*points.T, density, levels=levels, cmap="viridis")
    triangle = standard_triangle(hexagonal)
    first, second, third = triangle.values()
    shares = np.linspace(0, 1, 30)[:, None]
    outline = equal_area(np.vstack([first, (1 - shares) * second + shares * third]))
    axes.add_patch(Polygon(outline, fill=False))
    for (indices, direction), side in zip(triangle.items(), ("top", "top", "bottom"), strict=True):
        offset = (0, -4 if side == "top" else 2)
        label = f"$[{barred(indices)}]$"
        axes.annotate(label, equal_area(direction), offset, textcoords="offset points", ha="center", va=side)
    axes.set_title(f"{axis}   max {density.max():.1f}", loc="left")
    axes.set_aspect("equal")
    axes.use_sticky_edges = False
    axes.margins(0.12)
    axes.axis("off")
    return filled
