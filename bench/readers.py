#!/usr/bin/env python3
"""Measures each reader's CPU time and peak memory on a file of the usual size, and on ten times that."""

import argparse
import base64
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np

TARGET = 15  # Ten times the input may cost at most this many times as much.
CASE = 'material.preset = "copper"\n'


def angles(count: int) -> np.ndarray:
    return np.random.default_rng(1).uniform(0.2, 3, (count, 3))


def places(count: int) -> np.ndarray:
    return np.column_stack(np.divmod(np.arange(count), 500)[::-1])


def save(name: str, header: str, *columns: np.ndarray, between: str = " ") -> str:
    np.savetxt(name, np.column_stack(columns), "%.6g", between, header=header, comments="")
    return name


def write(name: str, text: str) -> str:
    Path(name).write_text(text)
    return name


def table(count: int) -> list[str]:
    return ["texture", save("a.csv", "phi1,Phi,phi2", np.degrees(angles(count)), between=",")]


def odf(count: int) -> list[str]:
    nodes = np.indices((count // 2500, 50, 50)).reshape(3, -1).T * [9e5 / count, 1.8, 1.8]
    return ["texture", save("a.txt", "phi1 Phi phi2 density", nodes, np.ones(count))]


def vpsc(count: int) -> list[str]:
    return ["texture", save("a.tex", f"\n\n\nB {count}", np.degrees(angles(count)), np.ones(count))]


def ang(count: int) -> list[str]:
    return ["texture", save("a.ang", "# Symmetry 43", angles(count), places(count), np.ones((count, 3)))]


def ctf(count: int) -> list[str]:
    header = "Phases\t1\n3;3;3\t90;90;90\tIron\t11\nPhase\tX\tY\tEuler1\tEuler2\tEuler3"
    return ["texture", save("a.ctf", header, np.ones(count), places(count), 50 * angles(count), between="\t")]


def dream3d(count: int) -> list[str]:
    with h5py.File("a.dream3d", "w") as file:
        file.attrs["FileVersion"] = "8.0"
        file["a/cells/EulerAngles"] = angles(count).astype("f4").reshape(-1, 100, 100, 3)
        file["a"].attrs.update(_DIMENSIONS=[100, 100, count // 10000], _SPACING=[1] * 3, _ORIGIN=[0] * 3)
    return ["texture", "a.dream3d"]


def vti(count: int) -> list[str]:
    packed = zlib.compress((np.arange(count, dtype="<i4") // 7 % 100).tobytes())
    data = b"".join(map(base64.b64encode, (struct.pack("<4I", 1, 4 * count, 0, len(packed)), packed)))
    table(100)
    text = f"""<VTKFile compressor="vtkZLibDataCompressor">
<ImageData WholeExtent="0 100 0 100 0 {count // 10000}"><Piece><CellData>
<DataArray type="Int32" format="binary">{data.decode()}</DataArray>
</CellData></Piece></ImageData></VTKFile>"""
    return ["texture", write("a.vti", text)]


def materials(count: int) -> list[str]:
    grain = "- homogenization: one\n  constituents:\n  - {phase: a, v: 1.0, O: [0.5, 0.5, 0.5, 0.5]}\n"
    return ["texture", write("a.yaml", "material:\n" + grain * count)]


def case_only(text: str) -> list[str]:
    """Refused for want of a texture, once it is read."""
    return ["run", write("a.toml", CASE + text)]


def case(count: int) -> list[str]:
    return case_only('[[load]]\ntype = "shear"\nrate = 1e-3\nstrain = 1e-3\nsteps = 1\n' * count)


def history(count: int) -> list[str]:
    header = "time L11 L12 L13 L21 L22 L23 L31 L32 L33"
    save("a.csv", header, np.arange(count), np.tile([0, 1e-3, 0, 0, 0, 0, 0, 0, 0], (count, 1)))
    return case_only('load.file = "a.csv"')


def loads(count: int) -> list[str]:
    step = "- boundary_conditions: {mechanical: {L: [[0, 1e-3, 0], [0, 0, 0], [0, 0, 0]]}}\n"
    write("a.yaml", "loadstep:\n" + (step + "  discretization: {t: 1, N: 1}\n") * count)
    return case_only('load.file = "a.yaml"')


def curve(count: int) -> list[str]:
    """Refused for a strain that could be in percent, once it is read."""
    save("a.csv", "strain,stress (MPa)", np.linspace(0, 30, count), np.linspace(50, 300, count), between=",")
    return ["fit", write("a.toml", CASE + "texture.random = 1"), "a.csv", "--test", "tension"]


def harmonics(count: int) -> list[str]:
    """Refused for its first coefficient, once it is read."""
    degrees = range(round((0.75 * count) ** (1 / 3)))
    rows = [(d, m, n, 0.5, 0) for d in degrees for m in range(-d, d + 1) for n in range(-d, d + 1)]
    name = save("a.csv", "l m n real imaginary", np.array(rows))
    return ["sample", "--lattice", "fcc", "--harmonics", name, "-o", "b.csv"]


def database(count: int) -> list[str]:
    with h5py.File("a.h5", "w") as file:
        file.attrs.update(format="hpp spectral database", format_version=1)
        file["grid/points"], file["grid/periods"] = [120] * 4, [1.0] * 4
        file["series/0/waves"] = np.zeros((count, 4), "i4")
        file["series/0/coefficients"] = np.ones((count, 9, 2))
        file["series"].attrs["count"], file["series/0"].attrs["mirror_sets"] = 1, 0
    return ["db", "info", "a.h5"]


# The usual count, and what the command says once it has read the whole file.
READERS: dict[Callable[[int], list[str]], tuple[int, str]] = {
    table: (50000, "kept"),
    odf: (50000, "Euler grid"),
    vpsc: (50000, "kept"),
    ang: (100000, "kept"),
    ctf: (100000, "kept"),
    dream3d: (500000, "kept"),
    vti: (2000000, "kept"),
    materials: (2000, "kept"),
    loads: (500, "needs a [texture]"),
    case: (5000, "needs a [texture]"),
    history: (20000, "needs a [texture]"),
    curve: (50000, "could be in percent"),
    harmonics: (48000, "degree 0"),
    database: (65536, "datasets"),
}


def measure(hpp: str, arguments: list[str], saying: str) -> np.ndarray:
    """Seconds and megabytes, the least of three. A child's peak starts from its parent's, so a small Python
    stands between."""
    script = (
        "import os, sys; _, _, use = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0); "
        "print('\\n', use.ru_utime + use.ru_stime, use.ru_maxrss / 1e3)"
    )
    figures = []
    for _ in range(3):
        done = subprocess.run(
            [sys.executable, "-Sc", script, hpp, *arguments], capture_output=True, text=True
        )
        if saying not in done.stdout + done.stderr:
            sys.exit(f"hpp {' '.join(arguments)} did not say {saying!r}:\n{done.stderr}")
        figures.append(np.array(done.stdout.split()[-2:], float))
    return np.min(figures, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hpp", default=str(Path(__file__).resolve().parents[1] / "build" / "hpp"))
    name = parser.parse_args().hpp
    hpp = os.path.abspath(shutil.which(name) or sys.exit(f"cannot find {name}"))
    os.environ.update(CUDA_VISIBLE_DEVICES="", OMP_NUM_THREADS="1")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        idle = measure(hpp, ["--version"], "hpp")
        print(f"Less the {idle[0]:.3f} s and {idle[1]:.0f} MB of starting. Target: ratios below {TARGET}.")
        print("| reader | count | s | s at 10 x | ratio | MB | MB at 10 x | ratio |\n" + "|---" * 8 + "|")
        for make, (count, saying) in READERS.items():
            usual, large = (measure(hpp, make(size), saying) - idle for size in (count, 10 * count))
            cells = [f"{a:.3g} | {b:.3g} | {b / a:.1f}" for a, b in zip(usual, large, strict=True)]
            print(f"| {make.__name__} | {count} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
