"""Reads the summary and the CSV tables that `hpp yield` and `hpp fit` write."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hpp.results import NEWEST_FORMAT, Array, ResultError

Table = dict[str, Array]


def read_summary(folder: Path, *keys: str, optional: Sequence[str] = ()) -> dict[str, Any]:
    path = folder / "summary.json"
    try:
        summary = json.loads(path.read_bytes())
        if summary["format_version"] > NEWEST_FORMAT:
            raise ResultError(f"{path} was written by a newer hpp")
        return {key: summary[key] for key in keys} | {key: summary.get(key) for key in optional}
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise ResultError(f"{path} is damaged: {error}") from error


class Columns(Table):
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            header, *rows = path.read_text().splitlines()
            values = np.array([row.split(",") for row in rows], dtype=float)
            super().__init__(zip(header.split(","), values.T, strict=True))
        except (OSError, ValueError) as error:
            raise ResultError(f"{path}: cannot read it: {error}") from error

    def __missing__(self, name: str) -> Array:
        raise ResultError(f"{self.path} has no column {name}")
