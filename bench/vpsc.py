#!/usr/bin/env python3
"""Times `hpp vpsc` on one core against VPSC 8's recorded user times, which are scaled to this machine."""

import re
import resource
import statistics
import tempfile
import time
from pathlib import Path

from runs import ROLLING, output_of, parser_for, print_table, run_case

RECORDED_TAYLOR = 6.4e6  # The grain-steps/s of `exact` on the core that gave VPSC's times.
TARGET = 50  # hpp should be so many times faster.


def measure(command: list[object]) -> tuple[float, float]:
    """The mean user time and the median wall time, from start to exit."""
    runs = 30  # The kernel samples user time too coarsely for one short run.
    wall = []
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            output_of([*command, "-o", folder], threads=1)
            wall.append(time.perf_counter() - start)
    user = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
    return user / runs, statistics.median(wall)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument(
        "cases", type=Path, help="a folder of cases, whose README.md has a table of VPSC's seconds"
    )
    arguments = parser.parse_args()
    flags = ["--device", "cpu", "--threads", 1]
    case = ROLLING.format(grains=1 << 17, solver='evaluator = "exact"\nprecision = "single"\naudit = 0')
    taylor = statistics.median(
        run_case(arguments.build, case, flags).summary["grain_steps_per_second"] for _ in range(3)
    )
    print(f"Exact Taylor solves run at {taylor:.3g} grain-steps/s, against {RECORDED_TAYLOR:.2g}.\n")
    table = (arguments.cases / "README.md").read_text()
    rows = []
    for name, recorded in re.findall(r"(?m)^\| (\w+) \|.*\| (?:shipped|ran) \| ([\d.]+) \|$", table):
        cpu, wall = measure([arguments.build / "hpp", "vpsc", arguments.cases / name / "vpsc8.in", *flags])
        theirs = float(recorded) * RECORDED_TAYLOR / taylor
        verdict = "met" if theirs / cpu >= TARGET else "missed"
        rows.append(
            (
                name,
                f"{1e3 * cpu:.0f}",
                f"{1e3 * wall:.0f}",
                f"{1e3 * theirs:.0f}",
                f"{theirs / cpu:.0f}",
                TARGET,
                verdict,
            )
        )
    print_table(["case", "user, ms", "wall, ms", "VPSC scaled, ms", "ratio", "target", ""], rows)


if __name__ == "__main__":
    main()
