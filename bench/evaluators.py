#!/usr/bin/env python3
"""Draws the error against the time of the three evaluators, on copper rolled to a strain of 1."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from runs import ROLLING, Run, parser_for, print_table, run_case

TERMS = {"table": [1024, 8192, 65536], "series": [1024, 8192, 65536]}
COLOURS = {"table": "tab:blue", "series": "tab:orange", "exact": "tab:green"}


def stress_error(run: Run, reference: Run) -> float:
    """Of the whole mean tensor at the worst step, in percent."""
    found, expected = (
        np.array([each.curve[f"s{min(i, j)}{max(i, j)}"] for i in "123" for j in "123"])
        for each in (run, reference)
    )
    return 100 * float(np.max(np.linalg.norm(found - expected, axis=0) / np.linalg.norm(expected, axis=0)))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--grains", type=int, default=1 << 23, help="on a CPU, 65536 take a few minutes")
    parser.add_argument("-o", "--output", type=Path, default=Path("evaluators.png"))
    arguments = parser.parse_args()

    def run(solver: str) -> Run:
        return run_case(
            arguments.build,
            ROLLING.format(grains=arguments.grains, solver=solver),
            ["--device", arguments.device],
        )

    reference = run('evaluator = "exact"\nprecision = "double"')
    exact = run('evaluator = "exact"')
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    figure.suptitle(
        f"{arguments.grains:,} copper grains on {exact.summary['device_name']}; labels give the terms",
        fontsize=10,
    )
    panels = figure.subplots(1, 3, sharex=True)
    rows: list[list[object]] = []
    for evaluator, counts in TERMS.items():
        runs = [run(f'evaluator = "{evaluator}"\nterms = {terms}') for terms in counts]
        seconds = [each.summary["solve_seconds"] for each in runs]
        errors = [
            (
                stress_error(each, reference),
                each.curve["texture_error"][-1],
                100 * each.curve["grain_stress_error"][-1],
            )
            for each in runs
        ]
        for panel, values in zip(panels, zip(*errors, strict=True), strict=True):
            panel.plot(seconds, values, "o-", color=COLOURS[evaluator], label=evaluator)
            for terms, *place in zip(counts, seconds, values, strict=True):
                offset = (-24, -3) if terms == counts[0] else (5, 1)
                panel.annotate(terms, place, xytext=offset, textcoords="offset points", fontsize=7)
        rows += [
            [evaluator, terms, *(f"{value:.3g}" for value in (time, *error))]
            for terms, time, error in zip(counts, seconds, errors, strict=True)
        ]

    titles = [
        "error of the audited mean stress, %",
        "mean misorientation, degrees",
        "error of one grain's stress, %",
    ]
    for panel, title in zip(panels, titles, strict=True):
        panel.axvline(exact.summary["solve_seconds"], color=COLOURS["exact"], linestyle=":")
        panel.plot(
            exact.summary["solve_seconds"],
            stress_error(exact, reference) if panel is panels[0] else 0,
            "s",
            color=COLOURS["exact"],
            label="exact",
            clip_on=False,
        )
        panel.set(xscale="log", xlabel="step loop, s", ylabel=title, ylim=(0, 1.15 * panel.get_ylim()[1]))
    left, right = panels[0].get_xlim()
    panels[0].set_xlim(left / 2, right * 3)
    panels[0].legend(frameon=False)
    figure.savefig(arguments.output, dpi=100)
    rows.append(
        [
            "exact",
            "",
            f"{exact.summary['solve_seconds']:.3g}",
            f"{stress_error(exact, reference):.2g}",
            "",
            "",
        ]
    )
    print_table(["evaluator", "terms", "seconds", *titles], rows)


if __name__ == "__main__":
    main()
