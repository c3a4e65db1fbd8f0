#!/usr/bin/env python3
"""Times DAMASK_grid, from the path, and `hpp damask` on one case, as user CPU time on one thread."""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TARGET = 10  # hpp should be this many times faster.


def user_seconds(command: list[str]) -> float:
    """Runs in a scratch folder, which takes the results."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    environment = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def find(program: str) -> str:
    return os.path.abspath(shutil.which(program) or sys.exit(f"cannot find {program}"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", type=Path, help="a folder with grid.vti, material.yaml and load.yaml")
    parser.add_argument("--hpp", default=str(Path(__file__).resolve().parents[1] / "build" / "hpp"))
    arguments = parser.parse_args()
    hpp, damask = find(arguments.hpp), find("DAMASK_grid")
    files = []
    for flag, name in (("-g", "grid.vti"), ("-m", "material.yaml"), ("-l", "load.yaml")):
        files += [flag, str(arguments.case.resolve() / name)]

    ours = user_seconds([hpp, "damask", *files, "--device", "cpu", "--threads", "1"])
    print(f"hpp     {ours:8.2f} s", flush=True)
    theirs = user_seconds([damask, *files])
    print(f"DAMASK  {theirs:8.2f} s\nratio   {theirs / ours:8.1f} (target {TARGET})")


if __name__ == "__main__":
    main()
