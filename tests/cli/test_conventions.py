"""What a file may leave open: its sample axes, hexagonal axis, lattice, phase numbers and unit of length."""

import h5py
import numpy as np
import pytest
from rotations import bunge_matrices, converted, same_rotations
from test_maps import CTF, FEATURES, STORED, ang_rows, as_grid, write_dream3d

ANGLES = np.random.default_rng(11).uniform(0, [360, 180, 360], (12, 3))
POINTS = [(2 * i, 3 * j) for j in range(3) for i in range(4)]
HALF = np.sqrt(0.5)
SHEAR = 'load = { type = "shear", rate = 1, strain = 1e-4, steps = 1 }\n'
HEAT = "heat = { initial = 300, density = 8900, specific_heat = 385, conductivity = 400 }\n"


def case(hpp, preset, keys):
    return hpp.write("case.toml", f'{SHEAR}material.preset = "{preset}"\n{keys}\n')


@pytest.mark.parametrize(
    ("flags", "axes"),
    [
        ("--rd x --nd -y", [[1, 0, 0], [0, 0, 1], [0, -1, 0]]),
        ("--rd Y --td z", [[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
        ("--rd 1,1,0 --nd z", [[HALF, HALF, 0], [-HALF, HALF, 0], [0, 0, 1]]),
        ("--rotate z:90", [[0, -1, 0], [1, 0, 0], [0, 0, 1]]),
        ("--rotate 1,1,1:-120", [[0, 1, 0], [0, 0, 1], [1, 0, 0]]),
    ],
)
def test_new_sample_axes_see_the_crystal_directions_that_the_old_ones_saw(hpp, flags, axes):
    """The rows of `axes` are RD, TD and ND in the map's axes. The columns of g are those in the crystal's."""
    hpp.write("a.ang", ang_rows(ANGLES, POINTS))
    on_map = bunge_matrices(converted(hpp, "a.ang", "--frame", "edax2")[0])
    turned = bunge_matrices(converted(hpp, "a.ang", "--frame", "edax2", *flags.split())[0])
    assert np.allclose(turned, on_map @ np.transpose(axes), atol=1e-6)


def test_a_case_turns_the_sample_as_the_command_does(hpp):
    hpp.write("a.csv", "10,20,30\n")
    for keys in ('rd = [0, -1, 0]\nnd = "z"', 'rotate = { axis = "z", angle = 90 }', 'rotate = "0,0,1:90"'):
        hpp("run", case(hpp, "copper", f'[texture]\nfile = "a.csv"\n{keys}'), "-o", "out")
        assert same_rotations(np.array(hpp.table("out/texture.csv").tolist()), (100, 20, 30), 1e-3)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o b.vti", "--frame: edax1 to edax4"),
        ("--rd x --nd y", "--frame"),
        ("--frame stored --rd x", "two of rd, td and nd"),
        ("--frame stored --rd x --nd 1,1,0", "right angles"),
        ("--frame stored --rd x --td z --nd y", "right-handed"),
        ("--rd x --nd y --rotate x:5", "not both"),
        ("--rd up --nd y", "rd must be an axis"),
        ("--rotate 90", "an axis and degrees"),
        ("--frame stored --rotate z:30 -o b.vti", "must lie along x, y and z"),
    ],
)
def test_axes_that_are_open_or_impossible_are_refused(hpp, flags, message):
    hpp.refuses("texture", hpp.write("a.ang", ang_rows(ANGLES, POINTS)), *flags.split(), saying=message)


def test_the_cells_of_a_grid_turn_with_its_grains(hpp):
    hpp.write("a.ang", ang_rows(ANGLES, POINTS))
    ids, spacing, grains = as_grid(hpp, "a.ang", *STORED, "--rd", "x", "--nd", "-y")
    assert np.array_equal(ids, np.arange(12).reshape(3, 1, 4)[::-1])
    assert np.allclose(np.array(spacing)[[0, 2]], [2e-6, 3e-6], atol=0)
    assert same_rotations(grains, converted(hpp, "a.ang", *STORED, "--rotate", "x:-90")[0])
    fft = 'solver = { model = "fft", elastic = true }\n'
    hpp.refuses("run", case(hpp, "copper", fft + 'grid.file = "a.ang"'), saying="set frame in [texture]")
    keys = fft + 'grid.file = "grid.vti"\ntexture = { file = "grid.csv", rotate = "x:90" }'
    hpp.refuses("run", case(hpp, "copper", keys), saying="give this file as materials")


@pytest.mark.parametrize(
    ("name", "content", "keys"),
    [
        ("a.txt", "phi1 Phi phi2 weight\n10 20 5 1\n", ""),
        ("a.csv", "10,20,5\n", ""),
        ("a.txt", '% MTEX ODF\n% crystal symmetry: "6/mmm"\n% phi1 Phi phi2 value\n10 20 5 1\n', ""),
        ("a.tex", "\n\n\nB 1\n10 20 5 1\n", ""),
        ("a.ori", "10 20 5\n", 'representation = "bunge"\n'),
        ("a.ang", "# Symmetry 126\n" + ang_rows([(10, 20, 5)], [(0, 0)]), ""),
    ],
)
def test_the_hexagonal_axis_is_asked_for_where_the_file_cannot_say(hpp, name, content, keys):
    keys = f'[texture]\nfile = "{hpp.write(name, content)}"\n{keys}'
    hpp.refuses("run", case(hpp, "magnesium", keys), saying="--hex-axis")
    hpp("run", case(hpp, "magnesium", keys + 'hex_axis = "a*"'), "-o", "out")
    assert same_rotations(np.array(hpp.table("out/texture.csv").tolist()), (10, 20, 35), 1e-3)


def test_what_hpp_wrote_needs_no_hexagonal_axis(hpp):
    hpp.write("a.csv", "phi1,Phi,phi2,weight\n10,20,5,1\n")
    hpp("texture", "a.csv", "-o", "a.tex")
    hpp.write("b.csv", "# X||a\n10,20,5\n")
    for name in ("a.csv", "a.tex", "b.csv"):
        hpp("run", case(hpp, "magnesium", f'texture.file = "{name}"'), "-o", "out")
        assert same_rotations(np.array(hpp.table("out/texture.csv").tolist()), (10, 20, 5), 1e-3)


@pytest.mark.parametrize(
    "header",
    [
        "# MaterialName Steel, BCC\n# Symmetry 43\n",
        "# MaterialName Iron (Alpha)\n# Symmetry 131\n",
        "# MaterialName Steel\n# Symmetry 43\n# hklFamilies 1 -1 0 1 9\n# hklFamilies 2 0 0 1 5\n",
    ],
)
def test_an_edax_map_shows_its_lattice_by_its_name_or_its_planes(hpp, header):
    hpp.write("a.ang", header + ang_rows(ANGLES, POINTS))
    hpp.refuses("run", case(hpp, "copper", 'texture.file = "a.ang"'), saying='set read_as = "fcc"')
    assert "taken as bcc" in hpp("texture", "a.ang")


@pytest.mark.parametrize("name", ["Iron bcc", "Ferrite", "Ti-Hex", "Titanium (Alpha)"])
def test_a_table_shows_its_lattice_by_the_name_of_its_phase(hpp, name):
    hpp.write("a.csv", f"phi1,Phi,phi2,weight,phase\n10,20,30,1,{name}\n")
    hpp.refuses("run", case(hpp, "copper", 'texture.file = "a.csv"'), saying='set read_as = "fcc"')
    hpp("run", case(hpp, "copper", 'texture = { file = "a.csv", read_as = "fcc" }'), "-o", "out")


@pytest.mark.parametrize("wrong", ["\t11\t0", "\t9\t225"])
def test_a_phase_that_contradicts_itself_is_refused_until_it_is_settled(hpp, wrong):
    hpp.write("a.ctf", CTF.replace("\t9\t194", wrong))
    hpp.refuses("texture", "a.ctf", saying="--read-as")
    assert same_rotations(converted(hpp, "a.ctf", "--phase", 2)[0], (10.5, 20, 5))
    assert same_rotations(
        as_grid(hpp, "a.ctf", *STORED, "--read-as", "hcp")[2][:2], [(10, 20, 35), (10.5, 20, 5)]
    )


def test_rows_that_may_count_their_phases_from_zero_are_questioned(hpp):
    header = "# Phase 1\n# MaterialName A\n# Phase 2\n# MaterialName B\n"
    hpp.write("a.ang", header + "".join(f"1 1 1 {x} 0 9 0.8 {x // 3}\n" for x in range(4)))
    hpp.refuses("texture", "a.ang", saying="--first-phase")
    assert '"A": 3 points' in hpp("texture", "a.ang", "--first-phase", 0)
    assert '"A": 1 points' in hpp("texture", "a.ang", "--first-phase", 1)
    hpp.write("a.ctf", CTF[: CTF.index("1\t0\t0")] + "0\t0\t0\t8\t0\t10\t20\t5\n1\t1\t0\t8\t0\t10\t20\t5\n")
    hpp.refuses("texture", "a.ctf", saying="--first-phase")
    assert "2, cubic: 1 points" in hpp("texture", "a.ctf", "--first-phase", 0)


@pytest.mark.parametrize(("array", "good", "bad"), [("Mask", 1, 0), ("Confidence Index", 0.5, -1)])
def test_a_dream3d_file_loses_the_cells_that_it_marks_as_bad(hpp, array, good, bad):
    write_dream3d(hpp.folder / "a.dream3d", 8)
    with h5py.File(hpp.folder / "a.dream3d", "a") as file:
        file[f"DataStructure/a/b/Voxels/{array}"] = np.where(FEATURES == 3, bad, good)[..., None]
    assert same_rotations(
        converted(hpp, "a.dream3d", "--phase", 1)[0], [(10, 20, 30)] * np.sum(FEATURES == 1)
    )


def test_a_grids_lengths_follow_the_files_unit(hpp):
    hpp.write("a.ang", "# File created from ACOM RES results\n" + ang_rows(ANGLES, POINTS))
    assert np.allclose(as_grid(hpp, "a.ang", *STORED)[1][:2], [2e-9, 3e-9], atol=0)
    assert np.allclose(as_grid(hpp, "a.ang", *STORED, "--length-unit", "mm")[1][:2], [2e-3, 3e-3], atol=0)
    write_dream3d(hpp.folder / "a.dream3d", 8)
    with h5py.File(hpp.folder / "a.dream3d", "a") as file:
        file["DataStructure/a/b"].attrs["Units"] = np.array([6], np.uint32)
    assert np.allclose(as_grid(hpp, "a.dream3d")[1], [0.5e-6, 1e-6, 2e-6], atol=0)


def test_heat_asks_for_a_unit_of_length_that_the_file_leaves_open(hpp):
    write_dream3d(hpp.folder / "a.dream3d", 8)
    with h5py.File(hpp.folder / "a.dream3d", "a") as file:
        file["DataStructure/a/b"].attrs["Units"] = np.array([10], np.uint32)  # Metres, the default.
    keys = HEAT + 'solver = { model = "fft", elastic = true }\n'
    of_map = keys + 'grid.file = "a.dream3d"\ntexture.phase = 1\n'
    hpp.refuses("run", case(hpp, "copper", of_map), saying="set length_unit")
    said = hpp("run", case(hpp, "copper", of_map + 'texture.length_unit = "um"'), "-o", "out")
    assert "from micrometres to metres" in said
    hpp("texture", "a.dream3d", "--phase", 1, "-o", "grid.vti")
    of_grid = keys + 'grid.file = "grid.vti"\ntexture.file = "grid.csv"'
    hpp.refuses("run", case(hpp, "copper", of_grid), saying="--length-unit")
    hpp.refuses("permeability", "grid.vti", "--pore", 0, saying="--length-unit")
