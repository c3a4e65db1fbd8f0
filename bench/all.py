#!/usr/bin/env python3
"""Reruns the benchmarks. Prints the main figures beside their targets, and then every other figure."""

import json
import math
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from runs import ROLLING, output_of, parser_for, print_table, run_case

Row = tuple[str, str, str, str]
Entry = dict[str, Any]

# The program, its threads (0 for all), and the names of its benchmarks on each device.
PROGRAMS = [
    ("taylor", 0, {"cpu": "^cpu", "cuda": "^gpu"}),
    ("spectral", 0, {"cuda": "."}),
    ("return_map", 0, {"cpu": "^cpu", "cuda": "^gpu"}),
    ("voxel", 1, {"cpu": "/cpu", "cuda": "/gpu"}),
    ("self_consistent", 1, {"cpu": "^cpu", "cuda": "^cuda"}),
    ("laws", 1, {"cpu": "^cpu", "cuda": "^cuda"}),
    ("points", 1, {"cpu": "/cpu"}),
    ("points", 0, {"cuda": "/cuda"}),
    ("texture", 1, {"cpu": "^cpu", "cuda": "^cuda"}),
    ("calibration", 1, {"cpu": "."}),
    ("poisson", 0, {"cpu": "/cpu", "cuda": "/cuda"}),
    ("fluid", 0, {"cpu": "/cpu", "cuda": "/cuda"}),
]
BOOKKEEPING = ("index", "repetitions", "threads", "cpu_time", "real_time")


def measure(build: Path, program: str, names: str, repetitions: int = 1, threads: int = 0) -> list[Entry]:
    with tempfile.NamedTemporaryFile(suffix=".json") as results:
        flags = [
            f"--benchmark_filter={names}",
            f"--benchmark_repetitions={repetitions}",
            f"--benchmark_out={results.name}",
        ]
        # A program that misses a target of its own exits with 1.
        output_of([build / "bench" / f"bench_{program}", *flags], (0, 1), threads)
        entries = json.loads(Path(results.name).read_text())["benchmarks"]
    for entry in entries:
        if entry.get("error_occurred"):
            print(f"{entry['name']}: {entry['error_message']}", file=sys.stderr)
    return [entry for entry in entries if entry["run_type"] == "iteration"]


def median(build: Path, program: str, names: str, counter: str, repetitions: int = 5) -> float:
    return float(
        statistics.median(
            entry.get(counter, math.nan) for entry in measure(build, program, names, repetitions)
        )
    )


def judged(
    what: str, value: float, target: float, scale: str = "", unit: str = "", most: bool = False
) -> Row:
    """`scale` is a power of ten as it is printed, such as e9; `target` is in that scale."""
    shown = value / float(f"1{scale}")
    met = shown <= target if most else shown >= target
    digits = f"{shown:,.0f}" if shown >= 1000 else f"{shown:#.3g}".rstrip(".")
    return (
        what,
        f"{digits}{scale} {unit}".strip(),
        f"{target:,}{scale}",
        "met" if met else "not run" if math.isnan(value) else "missed",
    )


def gpu_targets(build: Path) -> Iterator[Row]:
    def taylor(names: str, counter: str = "grain_steps/s", repetitions: int = 5) -> float:
        return median(build, "taylor", f"^gpu/{names}", counter, repetitions)

    steps = "grain-steps/s"
    table = taylor("table/67108864/iter")
    yield judged("`table`, 2^26 grains", table, 90, "e9", steps)
    yield judged("the same with another L at every step", taylor("table/67108864/changing"), 35, "e9", steps)
    yield judged(
        "2.2e9 grains, as a share of the first row", taylor("table/2200000000", repetitions=1) / table, 0.8
    )
    yield judged("`series`, 8188 terms", taylor("series", "terms/s"), 1.6, "e12", "terms/s")
    alone = measure(build, "spectral", "tensor")[0]
    yield judged("those terms at any four angles, on tensor cores", alone["terms"], 1.6, "e12", "terms/s")
    yield judged("that sum's largest error", alone["worst_error"], 100, "e-6", most=True)
    exact = taylor("exact")
    yield judged("`exact`, 2^26 grains", exact, 5, "e9", steps)
    for name, rolling, target in (("table", table, 0.6), ("exact", exact, 0.5)):
        yield judged(
            f"`{name}` in tension, as a share of rolling", taylor(f"tension/{name}") / rolling, target
        )
    case = ROLLING.format(grains=10**8, solver="")
    commands = [run_case(build, case, ["--device", "cuda"]).seconds for _ in range(4)][
        1:
    ]  # The first fills the cache.
    yield judged(
        "`hpp run`, 1e8 grains, from start to exit", statistics.median(commands), 2, "", "s", most=True
    )
    embedded = median(build, "self_consistent", "cuda/affine/m:0.05", "grain_steps/s", 3)
    yield judged("self-consistent, 2^20 grains", embedded, 0.2, "e9", steps)
    points = median(build, "points", "cuda_default.*tangent:1", "grain_steps", 1)
    yield judged("material points, with the tangent", points, 3, "e9", steps)
    elastic = median(build, "voxel", "elasticTension/gpu/128", "real_time", 1)
    yield judged("elastic grid of 128³, to a strain of 5%", elastic, 0.6, "", "s", most=True)
    grid = measure(build, "voxel", "rolling/gpu/copper/256")[0]
    yield judged("rigid grid of 256³, rolled to a strain of 1", grid["real_time"], 4, "", "s", most=True)
    yield judged("its iterations", grid["cell-iterations/s"], 4, "e9", "cell-iterations/s")
    fluid = median(build, "fluid", "cuda/256/float/plain", "MLUPS", 1)
    yield judged("fluid, plain, 256³", fluid, 17600, "", "million updates/s")
    for code, pairs in (("000", 1.15), ("110", 1.5)):
        ratio = median(build, "poisson", f"cuda/512/float/{code}/uniform/default", "ratio", 3)
        yield judged(f"Poisson, 512³, {code}", ratio, pairs, "", "FFT pairs", most=True)


def cpu_targets(build: Path) -> Iterator[Row]:
    for evaluator, target in (("table", 60), ("exact", 8)):
        # Only the widest instruction set is timed on two threads. The two alternate, since speed drifts.
        widest = measure(build, "taylor", f"threads:2/{evaluator}")[0]["name"].split("/")[1]
        turns = [measure(build, "taylor", f"{widest}/threads:./{evaluator}") for _ in range(5)]
        one, two = (statistics.median(turn[at]["grain_steps/s"] for turn in turns) for at in (0, 1))
        yield judged(f"`{evaluator}`, one CPU core", one, target, "e6", "grain-steps/s")
        yield judged("two cores against one", two / one, 1.8)
        pulled = median(build, "taylor", f"threads:1/tension/{evaluator}", "grain_steps/s")
        yield judged("in tension, as a share of rolling", pulled / one, 0.6 if evaluator == "table" else 0.5)


def described(entry: Entry) -> tuple[str, str, str]:
    figures = [
        f"{key} {value:.4g}"
        for key, value in entry.items()
        if isinstance(value, float) and not key.endswith(BOOKKEEPING)
    ]
    return (
        entry["name"].split("/iterations")[0],
        f"{entry['real_time']:.4g} {entry['time_unit']}",
        ", ".join(figures),
    )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--targets", action="store_true", help="stop after the table of targets")
    arguments = parser.parse_args()
    build = arguments.build
    found = run_case(build, ROLLING.format(grains=1, solver=""), ["--device", arguments.device]).summary
    devices = {found["device"], "cpu"} if arguments.device == "auto" else {arguments.device}
    print(f"On {found['device_name']}\n")
    rows = (
        row
        for device, targets in (("cuda", gpu_targets), ("cpu", cpu_targets))
        if device in devices
        for row in targets(build)
    )
    print_table(["benchmark", "measured", "target", ""], rows)
    if arguments.targets:
        return
    for program, threads, names in PROGRAMS:
        for device in sorted(devices & names.keys()):
            entries = measure(build, program, names[device], threads=threads)
            print_table([f"bench_{program}", "time", "figures"], map(described, entries))
    if "cpu" in devices:
        for script, *flags in (
            ["scaling.py", "--build", build, "--device", "cpu"],
            ["readers.py", "--hpp", build / "hpp"],
        ):
            print(output_of([sys.executable, Path(__file__).with_name(str(script)), *flags]))


if __name__ == "__main__":
    main()
