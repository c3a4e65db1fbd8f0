"""What the benchmark scripts share: running a case, and printing a table."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

ROLLING = """\
material.preset = "copper"
texture.random = {grains}
output.texture = false
load = [{{ L = [[1e-3, 0, 0], [0, 0, 0], [0, 0, -1e-3]], time = 1000, steps = 50 }}]
[solver]
{solver}
"""


@dataclass
class Run:
    summary: dict[str, Any]
    curve: Any  # A structured array of curve.csv.
    seconds: float  # From start to exit.


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--build",
        type=lambda text: Path(text).resolve(),
        default=Path(__file__).resolve().parents[1] / "build",
    )
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    return parser


def output_of(command: Sequence[object], statuses: Sequence[int] = (0,), threads: int = 0) -> str:
    words = [str(word) for word in command]
    environment = {**os.environ, **({"OMP_NUM_THREADS": str(threads)} if threads else {})}
    done = subprocess.run(words, capture_output=True, text=True, env=environment)
    if done.returncode not in statuses:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
    return done.stdout


def run_case(build: Path, case: str, flags: Sequence[object], launcher: Sequence[object] = ()) -> Run:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "case.toml").write_text(case)
        start = time.perf_counter()
        output_of([*launcher, build / "hpp", "run", folder / "case.toml", "-o", folder, *flags])
        seconds = time.perf_counter() - start
        summary = json.loads((folder / "summary.json").read_text())
        return Run(summary, np.genfromtxt(folder / "curve.csv", delimiter=",", names=True), seconds)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
