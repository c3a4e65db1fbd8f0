"""Reads the result.h5 that `hpp run` writes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from hpp.guarded import guarded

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
class Slice:
    """The middle z plane of a voxel field, indexed [y, x]."""

    name: str
    units: str
    values: Array
    pores: NDArray[np.bool_]
    sides: Array


@dataclass(frozen=True)
class PhaseResult:
    material: str
    pole_figures: list[PoleFigure]
    lattice_strains: dict[str, Array]
    """By reflection, indexed [direction, step]."""


@dataclass(frozen=True)
class Result:
    summary: dict[str, Any]
    curve: dict[str, Array]
    phases: list[PhaseResult]
    slices: list[Slice]
    directions: Array
    """Of the lattice strains, one a row."""


def read_text(owner: Any, name: str) -> str:
    """Raises UnicodeError for damaged bytes, which h5py lets through and Matplotlib cannot draw."""
    text: str = owner.attrs[name]
    text.encode()
    return text


def read_slices(file: Any) -> list[Slice]:
    if "fields" not in file:
        return []
    fields = file["fields"]
    middle = len(fields["material"]) // 2
    pores = fields["material"][middle] == fields["material"].attrs.get("pore", np.nan)
    slices = []
    state = ("twin_fraction", "reoriented_fraction", "forest_density", "mobile_density")
    for name in (
        "von_mises_stress",
        "von_mises_strain_rate",
        "slip",
        *state,
        "temperature_rise",
        "fluid_velocity",
    ):
        if name in fields:
            plane = fields[name][middle]
            values = np.linalg.norm(plane, axis=2) if plane.ndim == 3 else plane
            slices.append(Slice(name, read_text(fields[name], "units"), values, pores, file["box/sides"][:]))
    return slices


def read_phase(group: Any) -> PhaseResult:
    return PhaseResult(
        read_text(group, "material"),
        [
            PoleFigure(plane, cells["weight"][:], cells["area"][:])
            for plane, cells in group.get("pole_figures", {}).items()
        ],
        {name: entry["strain"][:] for name, entry in group.get("lattice_strains", {}).items()},
    )


def read_archive(path: Path) -> Result:
    # Through a Python file, HDF5 takes no lock, which some file systems lack.
    with path.open("rb") as stream, h5py.File(stream, "r") as file:
        if file.attrs.get("format") != "hpp result":
            raise ResultError(f"{path} is not an hpp result")
        if file.attrs["format_version"] > NEWEST_FORMAT:
            raise ResultError(f"{path} was written by a newer hpp")
        return Result(
            summary=json.loads(read_text(file, "summary")),
            curve={name: column[:] for name, column in file["curve"].items()},
            phases=[read_phase(file[f"phases/{index}"]) for index in range(len(file["phases"]))],
            directions=file.get("lattice_strains/directions", np.zeros((0, 3)))[:],
            slices=read_slices(file),
        )


def read_result(folder: Path) -> Result:
    path = folder / "result.h5"
    if not path.is_file():
        raise ResultError(f"{path} does not exist; give the output folder of `hpp run`")
    try:
        # Only the curve, the pole figures and single planes are read.
        return guarded(lambda: read_archive(path), min(16 * path.stat().st_size, 8e9))
    except ResultError:
        raise
    except Exception as error:
        raise ResultError(f"{path} is damaged: {' '.join(str(error).split())}") from error
