#!/usr/bin/env python3
"""Strong and weak scaling under mpirun, with one thread for each rank."""

import csv
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from runs import ROLLING, output_of, parser_for, print_table, run_case

GRID = """\
material = {{ preset = "copper", rate_sensitivity = 0.05 }}
grid = {{ cells = [{side}, {side}, {depth}], grains = {grains}, seed = 1 }}
texture.random = {grains}
output.texture = false
load = [{{ type = "tension", rate = 1e-3, strain = 0.004, steps = 4 }}]
solver = {{ model = "fft", elastic = true }}
"""

# From the build, a launcher, flags and a number of units of work, to seconds and a rank's bytes.
Problem = Callable[[Path, Sequence[object], Sequence[object], int], tuple[float, int]]


def solve(
    case: Callable[[int], str], build: Path, launcher: Sequence[object], flags: Sequence[object], units: int
) -> tuple[float, int]:
    summary = run_case(build, case(units), flags, launcher).summary
    return summary["solve_seconds"], summary["peak_memory_bytes"]


def fluid(build: Path, launcher: Sequence[object], flags: Sequence[object], units: int) -> tuple[float, int]:
    steps = 10
    program = [build / "bench/bench_fluid_scaling", 128, 128, 32 * units, "--steps", steps]
    row = next(csv.DictReader(output_of([*launcher, *program, *flags]).splitlines()))
    return steps * float(row["seconds_per_step"]), int(row["peak_bytes_per_rank"])


PROBLEMS: dict[str, Problem] = {
    "Taylor, `table`": partial(
        solve, lambda units: ROLLING.format(grains=units << 20, solver='evaluator = "table"')
    ),
    "elastic grid": partial(solve, lambda units: GRID.format(side=32, depth=6 * units, grains=6 * units)),
    "fluid": fluid,
}


def rows(build: Path, device: str, counts: list[int]) -> Iterator[list[object]]:
    flags = ["--device", device, "--threads", 1]
    for name, problem in PROBLEMS.items():
        first: list[float] = []
        for ranks in counts:
            timed = partial(problem, build, ["mpirun", "-n", ranks], flags)
            strong, strong_bytes = timed(counts[-1])
            weak, weak_bytes = (strong, strong_bytes) if ranks == counts[-1] else timed(ranks)
            first = first or [strong * ranks, weak]
            yield [
                name,
                ranks,
                f"{strong:.3g}",
                f"{first[0] / (strong * ranks):.0%}",
                f"{strong_bytes / 1e6:.0f}",
                f"{weak:.3g}",
                f"{first[1] / weak:.0%}",
                f"{weak_bytes / 1e6:.0f}",
            ]


def main() -> None:
    parser = parser_for(__doc__)
    cores = len(os.sched_getaffinity(0))
    parser.add_argument(
        "--ranks", type=int, nargs="+", default=[1 << power for power in range(cores.bit_length())]
    )
    arguments = parser.parse_args()
    columns = ["s", "efficiency", "MB a rank"]
    header = [
        "problem",
        "ranks",
        *(
            f"{kind}: {column}" if column == "s" else column
            for kind in ("strong", "weak")
            for column in columns
        ),
    ]
    print_table(header, rows(arguments.build, arguments.device, sorted(arguments.ranks)))


if __name__ == "__main__":
    main()
