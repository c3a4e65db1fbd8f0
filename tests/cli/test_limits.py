"""Input past a limit of docs/limits.md is refused by that limit's name, in little time and memory."""

import base64
import os
import resource
import struct
import subprocess
import zlib

import h5py
import numpy as np
import pytest

HEADER = "phi1,Phi,phi2\n"
GRAINS = "material: [{constituents: [{phase: a, O: [1, 0, 0, 0]}]}]\n"
HARMONICS = ("sample", "--lattice", "fcc", "-o", "out.csv", "--harmonics")
CURVE = ("fit", "case.toml", "--device", "cpu", "--test", "tension")


def capped(megabytes=300):
    def apply():
        # The sanitizers reserve terabytes, and are several times slower.
        if not os.environ.get("HPP_SANITIZED"):
            resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    return {"preexec_fn": apply}


@pytest.fixture(autouse=True)
def small_process(hpp):
    hpp.environment.update(CUDA_VISIBLE_DEVICES="", OMP_NUM_THREADS="1")
    hpp.case()


def vti(extent, plain_bytes, packed):
    header = base64.b64encode(struct.pack("<4Q", 1, plain_bytes, 0, len(packed))).decode()
    return f"""<VTKFile header_type="UInt64" compressor="vtkZLibDataCompressor">
<ImageData WholeExtent="{extent}"><Piece><CellData><DataArray type="Int32" Name="material" format="binary">
{header}{base64.b64encode(packed).decode()}</DataArray></CellData></Piece></ImageData></VTKFile>"""


def zlib_bomb():
    """A stream of 1 MB that would give 1 GB, by repeating a block that stands alone."""
    packer = zlib.compressobj(9)
    first, again = (packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + again * 1023


def alias_bomb():
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 12)]
    return "a0: &a0 x\n" + "".join(levels) + GRAINS


def squared_grains():
    """Each of 20,000 materials has the same 20,000 constituents."""
    return (
        "c: &c {phase: a, v: 5e-5, O: [1, 0, 0, 0]}\n"
        f"m: &m {{constituents: [{'*c, ' * 20000}]}}\nmaterial: [{'*m, ' * 20000}]\n"
    )


TEXTS = {
    "cells.vti": (lambda: vti("0 10000 0 10000 0 10000", 4, b""), "1e+12 cells, more than the limit"),
    "empty.vti": (lambda: vti("0 512 0 512 0 512", 1 << 29, b"x"), "zlib block 1 of 1 is damaged"),
    "bomb.vti": (lambda: vti("0 2 0 1 0 1", 1 << 30, zlib_bomb()), "more than the 8 bytes"),
    "hidden_bomb.vti": (lambda: vti("0 2 0 1 0 1", 8, zlib_bomb()), "zlib block 1 of 1 is damaged"),
    "deep.vti": (lambda: "<a>" * 300000 + "</a>" * 300000, "no VTKFile element"),
    "count.tex": (lambda: "\n\n\nB 1e12\n1 2 3 1\n", "ends after 1 of the 1000000000000"),
    "phases.ctf": (lambda: "Phases\t1e12\nPhase\tX\tY\tEuler1\tEuler2\tEuler3\n", "declares 1000000000000"),
    "line.csv": (lambda: HEADER + "1" * 70000, "line.csv:2: the line is longer than the limit"),
    "prose.csv": (lambda: "some words\n" * 1000000, "within the limit of 100 kB above the rows, no header"),
    "prose.ctf": (lambda: "some words\n" * 1000000, "within the limit of 100 kB above the rows, no line"),
    "quotes.csv": (lambda: (" " * 30000 + "x" + '"x' * 15000 + "\n") * 30, "no header"),
    "aliases.yaml": (alias_bomb, "with its aliases written out"),
    "squared.yaml": (squared_grains, "with its aliases written out"),
    "cycle.yaml": (lambda: "material: &m [{constituents: *m}]", "into itself"),
    "brackets.yaml": (lambda: "a: " + "[" * 10000000, "deeper than the limit of 100"),
    "dashes.yaml": (lambda: "- " * 1000000, "deeper than the limit of 100"),
    "comma.yaml": (lambda: ",", "comma.yaml:1: this is not valid YAML"),
    "brackets.toml": (lambda: "a = " + "[" * 1000000, "nested"),
    "dots.toml": (lambda: "a." * 1000000 + "a = 1", "dots.toml:1: a key has more than the limit of 16"),
    "quoted.toml": (lambda: "a = '''\n\"'''\n[" + '"#,".' * 1000000 + "a]", "quoted.toml:3: a key has more"),
    "key.toml": (lambda: "a" * 3000000 + " = 1", "unknown key"),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_past_a_limit(hpp, name):
    make, saying = TEXTS[name]
    command = "run" if name.endswith(".toml") else "texture"
    hpp.refuses(
        command, hpp.write(name, make()), saying=saying, **capped(800 if name == "empty.vti" else 300)
    )


def test_dots_and_brackets_in_comments_and_texts_are_no_nesting(hpp):
    hpp("run", hpp.case(material=f'name = "a\\"{"." * 50}" # {"." * 50}', solver=""))
    assert "1 orientations" in hpp("texture", hpp.write("a.yaml", "# in [0, 1)\n" * 200 + GRAINS))


def test_tables_of_numbers_past_a_limit(hpp):
    far = hpp.write("far.csv", "l,m,n,real,imaginary\n900,0,0,1,0\n")
    hpp.refuses(*HARMONICS, far, saying="past the limit of degree 256", **capped())
    for text in ("a few plain words\n" * 500000, ("a" + " (" * 30000 + "\n") * 30):
        hpp.refuses(
            *CURVE, hpp.write("prose.csv", text), saying="100 kB above the rows, no header", **capped()
        )


def test_many_names_take_time_in_proportion(hpp):
    rows = "".join(f"- {{constituents: [{{phase: p{n}, O: [1, 0, 0, 0]}}]}}\n" for n in range(3000))
    assert "3000 orientations" in hpp("texture", hpp.write("a.yaml", "material:\n" + rows), **capped())
    names = ", ".join(f'"a{n}"' for n in range(200000))
    output = f"lattice_strains = {{ reflections = [{names}] }}"
    text = (hpp.folder / hpp.case(solver="elastic = true", output=output)).read_text()
    case = hpp.write("case.toml", text.replace("database_grid = 24", ""))
    hpp.refuses("run", case, saying="may be 1000 at most", **capped())


@pytest.mark.parametrize(
    ("command", "name", "limit"),
    [("texture", "a.ang", 16000), ("texture", "a.vti", 16000), ("texture", "a.yaml", 100), ("run", "a", 16)],
)
def test_a_large_file_is_refused_unread(hpp, command, name, limit):
    os.truncate(hpp.folder / hpp.write(name, ""), limit * 10**6 + 1)  # It takes no room on the disk.
    hpp.refuses(command, name, saying=f"larger than the limit of {limit} MB", **capped())


@pytest.mark.parametrize(
    ("source", "command", "name", "saying", "megabytes"),
    [
        ("cat /dev/zero", "texture", "a.csv", "not UTF-8 text", 300),
        ("cat /dev/zero", "texture", "a.vti", "does not start as XML", 300),
        ("tr '\\0' 1 </dev/zero", "texture", "a.csv", "a line is longer than the limit", 300),
        ("yes 10,20,30", "texture", "a.csv", "limit of 1000 MB for a pipe", 2000),
        ("yes '# a'", "run", "a.toml", "limit of 16 MB", 300),
    ],
)
def test_an_endless_file(hpp, source, command, name, saying, megabytes):
    (hpp.folder / name).symlink_to("/dev/stdin")
    with subprocess.Popen(source, shell=True, stdout=subprocess.PIPE) as endless:
        hpp.refuses(command, name, saying=saying, stdin=endless.stdout, **capped(megabytes))


@pytest.mark.parametrize(
    ("layout", "saying"),
    [
        ({"shape": (10000,) * 3}, "claims 1e+12 values"),
        ({"shape": (1000,) * 3, "chunks": (100,) * 3, "compression": "gzip"}, "claims 1e+09 values"),
        ({"shape": (200,) * 3, "chunks": (1, 1, 1)}, "claims 8e+06 chunks"),
        ({"shape": (4,) * 3, "chunks": (700,) * 3, "maxshape": (None,) * 3}, "values in a chunk"),
    ],
)
def test_a_dataset_that_claims_more_than_its_file_holds(hpp, layout, saying):
    hpp("db", "build", "case.toml", "-o", "a.h5", "--grid", 12, "--terms", 10)
    with h5py.File(hpp.folder / "a.h5", "r+") as file:
        file.attrs["FileVersion"] = "8.0"
        del file["series/0/waves"]
        for name in ("series/0/waves", "f", "grid_dims", "a/EulerAngles"):
            file.create_dataset(name, dtype="f8", **layout)
        file["unified_coords"] = 0
    hpp.refuses("db", "info", "a.h5", saying=saying, **capped())
    hpp.refuses("db", "import", "a.h5", "-o", "b.h5", saying=saying, **capped())
    hpp.refuses("texture", "a.h5", saying=saying, **capped())
    hpp.refuses("poisson", "a.h5", "-o", "b.h5", "--bc", "PPP", saying=saying, **capped())


def test_a_source_that_is_mostly_unwritten_is_still_solved(hpp):
    with h5py.File(hpp.folder / "a.h5", "w") as file:
        file.create_dataset("f", (64,) * 3, "f8", chunks=(4,) * 3, compression="gzip")[9, 9, 9] = -1
    hpp("poisson", "a.h5", "-o", "b.h5", "--bc", "DDD")
    with h5py.File(hpp.folder / "b.h5") as file:
        assert np.unravel_index(np.argmax(file["u"]), (64,) * 3) == (9, 9, 9)


def test_deep_groups(hpp):
    with h5py.File(hpp.folder / "a.dream3d", "w") as file:
        file.attrs["FileVersion"] = "8.0"
        file.create_group("/".join("a" * 200))
    hpp.refuses("texture", "a.dream3d", saying="deeper than the limit of 100", **capped())


def test_numbers_that_would_leave_the_range_of_a_double(hpp):
    curve = hpp.write("a.csv", "true strain,true stress (GPa)\n0.01,0.1\n0.02,1e308\n")
    hpp.refuses(*CURVE, curve, saying="too large to convert")
    for x in ("-1.7e308", "5e-324"):
        name = hpp.write("a.ang", f"1 1 1 0 0 9 1 0\n1 1 2 {x} 0 9 1 0\n")
        hpp.refuses("texture", name, "-o", "grid.vti", saying="cannot be the cells of a grid")


def test_a_linked_or_virtual_dataset_is_not_judged_by_the_small_file_that_names_it(hpp):
    with h5py.File(hpp.folder / "data.h5", "w") as file:
        file.create_dataset("f", data=[[[1.0, -1.0]] * 280] * 280, chunks=(1, 1, 2))
    with h5py.File(hpp.folder / "link.h5", "w") as file:
        file["f"] = h5py.ExternalLink("data.h5", "f")
    hpp("poisson", "link.h5", "-o", "u.h5", "--bc", "PPP")
    with h5py.File(hpp.folder / "virtual.h5", "w") as file:
        layout = h5py.VirtualLayout((10_000, 10_000, 10_000), "f8")
        layout[:280, :280, :2] = h5py.VirtualSource("data.h5", "f", (280, 280, 2))
        file.create_virtual_dataset("f", layout)
    hpp.refuses("poisson", "virtual.h5", "-o", "u.h5", "--bc", "PPP", saying="memory")
