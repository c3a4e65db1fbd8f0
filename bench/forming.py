#!/usr/bin/env python3
"""Times `hpp forming` for 1000 random grains on one core, and measures the errors of its steps and sample."""

import resource
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from runs import output_of, parser_for, print_table

PRESETS = Path(__file__).resolve().parents[1] / "data/materials"
MATERIALS = {
    **{preset.stem: [f"material.preset={preset.stem}"] for preset in sorted(PRESETS.glob("*.toml"))},
    "aluminium, latent = 1.4": ["material.preset=aluminium", "latent=1.4"],
}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--errors", action="store_true", help="also at a quarter of the steps, and 8 seeds")
    parser.add_argument("--only", nargs="+", choices=MATERIALS, default=MATERIALS, metavar="MATERIAL")
    arguments = parser.parse_args()

    def limits(settings: list[str], *flags: object) -> Any:
        with tempfile.TemporaryDirectory() as name:
            case = Path(name, "case.toml")
            case.write_text("texture.random = 1000")
            words = [f"--set={setting}" for setting in settings]
            command = [arguments.build / "hpp", "forming", case, "-o", name, "--device", arguments.device]
            output_of([*command, *words, *flags], threads=1)
            return np.genfromtxt(Path(name, "flc.csv"), delimiter=",", names=True)["major_strain"]

    def row(name: str) -> list[str]:
        start, user = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        found = limits(MATERIALS[name])
        user = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - user
        cells = [name, f"{time.perf_counter() - start:.2f}", f"{user:.2f}"]
        if not arguments.errors:
            return [*cells, "", ""]
        steps = found / limits(MATERIALS[name], "--step-scale", 0.25) - 1
        seeds = np.array([limits([*MATERIALS[name], f"texture.seed={seed}"]) for seed in range(8)])
        scatter = seeds.std(axis=0, ddof=1) / seeds.mean(axis=0)
        return [*cells, f"{abs(steps).max():.1%}", f"{scatter.min():.1%} to {scatter.max():.1%}"]

    header = ["material", "seconds", "user seconds", "largest error of the steps", "scatter between seeds"]
    print_table(header, map(row, arguments.only))


if __name__ == "__main__":
    main()
