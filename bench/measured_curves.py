#!/usr/bin/env python3
"""Fits each model to two measured tensile curves, and predicts each curve's second half from its first."""

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from runs import output_of, parser_for, print_table, run_case

MODELS = {"Taylor": "taylor", "self-consistent": "self_consistent", "grid, 32³": "fft"}
CASE = 'material.{material}\ntexture.random = 1000\nsolver.model = "{model}"\n'
TENSION = 'load = [{{ type = "tension", rate = {rate}, strain = {strain}, steps = 40 }}]\n'


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("aluminium", type=Path, help="an aluminium alloy's curve, in engineering values")
    parser.add_argument("steel", type=Path, help="a ferritic steel's, in true values")
    parser.add_argument("-o", "--output", type=Path, default=Path("measured_curves.png"))
    arguments = parser.parse_args()
    device = ["--device", arguments.device]

    def fit(folder: Path, preset: str, model: str, *words: object) -> Any:
        folder.mkdir()
        (folder / "case.toml").write_text(CASE.format(material=f'preset = "{preset}"', model=model))
        output_of([arguments.build / "hpp", "fit", folder / "case.toml", *words, *device, "-o", folder])
        return json.loads((folder / "summary.json").read_text())

    def pull(fitted: Path, model: str, rate: float, strain: float) -> Any:
        material = f"file = {json.dumps(str(fitted / 'material.toml'))}"
        case = CASE.format(material=material, model=model) + TENSION.format(rate=rate, strain=strain)
        return run_case(arguments.build, case, device).curve

    picture = Figure(figsize=(10, 3.8), layout="constrained")
    metals = (
        ("aluminium alloy", "aluminium", [arguments.aluminium, "--engineering"], 0.04),
        ("steel", "alpha_iron", [arguments.steel], 0.06),
    )
    for axes, (title, preset, curve, cut) in zip(picture.subplots(1, 2), metals, strict=True):
        rows = []
        with tempfile.TemporaryDirectory() as name:
            for at, (label, model) in enumerate(MODELS.items()):
                whole, half = Path(name, model), Path(name, f"{model}_half")
                found = fit(whole, preset, model, *curve)
                fit(half, preset, model, *curve, "--to", cut)
                points = np.genfromtxt(whole / "fit.csv", delimiter=",", names=True)
                rate, end = found["curves"][0]["rate"], points["strain"][-1]
                predicted = pull(half, model, rate, end)
                borrowed = pull(Path(name, "taylor"), model, rate, end)
                # The last tenth of the strain averages out serrations.
                last = points[points["strain"] > 0.9 * end]
                errors = [
                    100 * (np.interp(last["strain"], run["e11"], run["s11"]).sum() / last["stress"].sum() - 1)
                    for run in (predicted, borrowed)
                ]
                misfit, initial = found["curves"][0]["rms_misfit"], found["hardening"]["initial"]
                rows.append((label, f"{misfit:.2f}", f"{initial:.1f}", *(f"{e:+.1f}" for e in errors)))
                if at == 0:
                    axes.plot(points["strain"], points["stress"], ".", color="0.4", ms=4, label="measured")
                axes.plot(points["strain"], points["model"], f"C{at}", lw=3 - at, label=f"{label}, fitted")
                if at > 0:
                    axes.plot(
                        borrowed["e11"], borrowed["s11"], f"C{at}--", label=f"{label}, Taylor's constants"
                    )
        axes.set(title=title, xlabel="true plastic strain", ylabel="true stress, MPa")
        columns = [
            "RMS misfit, MPa",
            "`initial`, MPa",
            f"end from a fit to {cut}, %",
            "with Taylor's constants, %",
        ]
        print_table([f"{title}, to {end:.3f}", *columns], rows)
    axes.legend(fontsize=8)
    picture.savefig(arguments.output, dpi=90)


if __name__ == "__main__":
    main()
