"""A damaged HDF5 file is read or refused in one line, and never crashes, hangs or fills memory."""

import os
import random
import re
import struct

import h5py
import numpy as np
import pytest

VARIANTS = int(os.environ.get("HPP_VARIANTS", 40))
ANALYSE = ("--order", 0, "--step", 30, "--smoothing", 45, "-o", "out")


@pytest.fixture(autouse=True)
def small_process(hpp):
    hpp.environment.update(CUDA_VISIBLE_DEVICES="", OMP_NUM_THREADS="1")


def write_map(hpp):
    with h5py.File(hpp.folder / "a.dream3d", "w") as file:
        file.attrs["FileVersion"] = "8.0"
        box = file.create_group("box")
        box.attrs.update(_DIMENSIONS=[2, 2, 1], _SPACING=[1.0, 1, 1], _ORIGIN=[0.0, 0, 0])
        box.create_dataset("cells/EulerAngles", data=np.linspace(0, 1, 12).reshape(1, 2, 2, 3), compression=1)
        box["cells/Phases"] = np.ones((1, 2, 2, 1), np.int32)
        box["kinds/CrystalStructures"] = np.array([[999], [1]], np.uint32)
        box["kinds/MaterialName"] = ["Invalid", "Nickel"]
    return "a.dream3d", ("texture", "a.dream3d")


def write_source(hpp):
    with h5py.File(hpp.folder / "f.h5", "w") as file:
        file.create_dataset("f", data=np.ones((4, 4, 4)), chunks=(2, 4, 4), compression=1, shuffle=True)
    return "f.h5", ("poisson", "f.h5", "--bc", "DDD", "-o", "u.h5")


def write_foreign_database(hpp):
    stresses = [f"sigma_prime_{place}" for place in ("00", "11", "12", "02", "01")]
    with h5py.File(hpp.folder / "a.h5", "w") as file:
        file.update(grid_dims=[4] * 4, grid_starts=[0.0] * 4, grid_ends=[2 * np.pi] * 4)
        file["unified_coords"] = [[0, 0, 0, 0], [1, 0, 0, 1]]
        for name in (*stresses, "W_p_01", "W_p_12", "W_p_02", "gammadot_abs_sum"):
            file[f"{name}_vals"] = [1 + 0j, 0.5j]
    return "a.h5", ("db", "import", "a.h5", "-o", "b.h5")


def write_result(hpp):
    hpp("run", hpp.case(texture="random = 2", solver=""), "-o", "run")
    return "run/result.h5", ("analyse", "run", "--lattice", "hcp", *ANALYSE)


def outcome(hpp, command, **options):
    process = hpp.start(*command, **options)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    said = process.communicate()[1]
    assert process.returncode in (0, 2), said
    assert process.returncode == 0 or len(said.splitlines()) == 1, said
    assert usage.ru_maxrss < 500e3 or os.environ.get("HPP_SANITIZED")
    return said


@pytest.mark.parametrize("write", [write_map, write_source, write_foreign_database, write_result])
def test_random_damage(hpp, write):
    name, command = write(hpp)
    sound = outcome(hpp, command)
    good = (hpp.folder / name).read_bytes()
    # The damage goes to bytes that are in use and to their neighbours, and spares the bulk of large arrays.
    heads = [head.start() for head in re.finditer(b"OHDR|GCOL|TREE", good)]
    near = range(len(good)) if len(good) < 50000 else [at for head in heads for at in range(head, head + 200)]
    places = [at for at in near if at < len(good) and any(good[max(at - 3, 0) : at + 1])]
    chance = random.Random(name)
    outcomes = set()
    for _ in range(VARIANTS):
        damaged = bytearray(good)
        for at in chance.sample(places, chance.choice([1, 2, 8])):
            damaged[at] = chance.choice([damaged[at] ^ 1 << chance.randrange(8), chance.randrange(256)])
        hpp.write(name, bytes(damaged))
        outcomes.add(outcome(hpp, command))
    assert len(outcomes - {sound}) > 3


@pytest.mark.parametrize("size", [1 << 40, 1 << 31, 1 << 20])
def test_a_text_of_impossible_size(hpp, size):
    """HDF5 keeps texts in a heap that has no checksum, in hpp's own results too."""
    for write in (write_map, write_result):
        name, command = write(hpp)
        damaged = bytearray((hpp.folder / name).read_bytes())
        struct.pack_into("<Q", damaged, damaged.index(b"GCOL") + 24, size)
        hpp.write(name, bytes(damaged))
        assert f"error: {name}: " in outcome(hpp, command)
    assert "result.h5 is damaged" in outcome(hpp, ["run"], program="hpp-plot")


def test_a_file_that_is_still_being_written_is_refused(hpp):
    name, command = write_source(hpp)
    with h5py.File(hpp.folder / name, "r+"):
        hpp.refuses(*command, saying="a program has it open for writing")


@pytest.mark.parametrize(("sound", "damaged"), [(b"copper", b"cop\xffer"), (b'"grains"', b'"graiNs"')])
def test_a_damaged_text_is_not_plotted(hpp, sound, damaged):
    name, _ = write_result(hpp)
    hpp.write(name, (hpp.folder / name).read_bytes().replace(sound, damaged))
    hpp.refuses("run", program="hpp-plot", saying="result.h5 is damaged")
