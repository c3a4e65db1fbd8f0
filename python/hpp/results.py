"""Reads the result.h5 that `hpp run` writes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

NEWEST_FORMAT = 1


class ResultError(Exception):
    """The folder holds no result that can be read."""


@dataclass(frozen=True)
class PoleFigure:
    """Cells of an equal-area projection over [-1, 1]^2, indexed [y, x]."""

    plane: str
    weight: Array
    area: Array


@dataclass(frozen=True)
class Result:
    summary: dict[str, Any]
    curve: dict[str, Array]
    pole_figures: list[PoleFigure]


def read_result(folder: Path) -> Result:
    path = folder / "result.h5"
    if not path.is_file():
        raise ResultError(f"{path} does not exist; give the output folder of `hpp run`")
    try:
        with h5py.File(path, "r") as file:
            if file.attrs.get("format") != "hpp result":
                raise ResultError(f"{path} is not an hpp result")
            if file.attrs["format_version"] > NEWEST_FORMAT:
                raise ResultError(f"{path} was written by a newer hpp")
            return Result(
                summary=json.loads(file.attrs["summary"]),
                curve={name: column[:] for name, column in file["curve"].items()},
                pole_figures=[
                    PoleFigure(plane, group["weight"][:], group["area"][:])
                    for plane, group in file["phases/0/pole_figures"].items()
                ],
            )
    except (OSError, KeyError, RuntimeError, ValueError) as error:
        raise ResultError(f"{path} is damaged: {error}") from error
