import json
import math

import numpy as np
import pytest
from rotations import bunge_matrices, converted, quaternions, same_rotations

EXPECTED = [(10.5, 20, 30, 0.25), (200, 100.25, 5, 0.75)]

SAME_TEXTURE = {
    "clean.csv": "phi1,Phi,phi2,weight\n10.5,20,30,1\n200,100.25,5,3\n",
    "windows.CSV": "\ufeffPHI1,PHI,PHI2,Weight\r\n10.5,20,30,1\r\n\r\n,,,\r\n200,100.25,5,3",
    "german.csv": "sep=;\nphi1;Phi;phi2;weight;\n10,5;20;30;0,5;\n200;100,25;5;1,5;\n",
    "quoted.csv": '"phi1","Phi","phi2","weight"\r"10,5","20","30","1"\r"200","100,25","5","3"\r',
    "titled.csv": 'Run 7, cold\n\nid,weight,phi2,Phi,phi1,note\n1,1,30,20,10.5,\n2,3,5,100.25,200,"a, b"\n',
    "units.txt": "φ1 (°)\tΦ (°)\tφ2 (°)\tvolume fraction\n1.05e+001\t20\t30\t.25\n−160\t+100.25\t5\t.75\n",
    "unit_row.csv": "phi_1, Phi, phi_2, wt\ndeg, deg, deg, -\n10.5, 20, 30, 1\n200, 100.25, 5, 3\n",
    "no_units.csv": "phi1,Phi,phi2,weight\n-,-,-,[-]\n10.5,20,30,1\n200,100.25,5,3\n",
    "commented.dat": "# made by hand\n# phi1 Phi phi2 weight\n  10.5  20  30  1\n# more\n 200 100.25 5 3\n",
    "radians.csv": "Euler1 [rad],Euler2 [rad],Euler3 [rad],w\n"
    + "".join(f"{math.radians(a)},{math.radians(b)},{math.radians(c)},{w}\n" for a, b, c, w in EXPECTED),
    "bunge.tex": "\n\n\nB 2 grains\n10.5 20 30 1\n200 100.25 5 3 9 9\n1 2 3 4\n",
    "kocks.out": "a\nb\n0 0 0\nk    2\n-79.5 20 60 1.D0\n110 100.25 85 3.D0\n",
    "roe.tex": "a\r\nb\r\nc\r\nR 2\r\n-79.5,20,120,1\r\n110,100.25,95,3\r\n",
}

ANG_HEADER = (
    "# Phase 2\n# MaterialName Alpha Ti\n# Symmetry 62\n# Phase 1\n# MaterialName Nickel\n# Symmetry 43\n"
)
ANG_ROWS = "0.1 0.2 0.3 0 0 9 0.5 1 0 1\n0.4 0.5 0.6 1 0 9 0.05 1 0 1\n0.7 0.8 0.9 2 0 9 0.5 2 0 1\n"

REFUSED = [
    ("a.csv", "phi1,Phi,phi2\n10,20,30\n40,nan,60\n", "a.csv:3: Phi is"),
    ("a.csv", "phi1,Phi,phi2\n#N/A,20,30\n40,50,60\n", 'a.csv:2: phi1 is "#N/A"'),
    ("a.csv", "phi1;Phi;phi2\n10;20;30\n#WERT!;#WERT!;#WERT!\n", "a.csv:3: phi1 is"),
    ("a.csv", "phi1,Phi,phi2\n10,20,30\n40,50", "a.csv:3: phi2 is missing"),
    ("a.csv", "phi1,Phi,phi2\n10,5,20,5,30,5\n", "a.csv:2: the row has 6 fields, not 3"),
    ("a.csv", "phi1,Phi,phi2,weight\n10,20,30,-1\n", "a.csv:2: the weight is negative"),
    ("a.csv", "phi1,Phi,phi2,weight\n10,20,30,0\n", "not all zero"),
    ("a.csv", "phi1,Phi,phi2,Phi\n10,20,30,40\n", "repeats"),
    ("a.csv", "phi1;Phi;phi2;weight\n10,5;20;30;1.000\n", "decimal mark"),
    ("a.csv", "phi1;Phi;phi2;weight\n10;20;30;1,000\n10;20;40;2\n", "decimals or thousands"),
    ("a.csv", "phi1,Phi,phi2\n0.5,1.2,6.1\n", "could be radians"),
    ("a.csv", "phi1,Phi,phi2\n0.5,1.2,6.1\n0.1,0.2,0.3\n7.5,1,1\n", "could be radians"),
    ("a.txt", "# Kocks angles\n10 20 30\n", "no header"),
    ("a.csv", "phase,phi1,Phi,phi2\n0,10,20,30\n1,40,50,60\n", "choose one of its phases"),
    ("a.csv", "1,10,20,30\n", "no header"),
    ("a.csv", "x,y,z\n10,20,30\n", "no header"),
    ("a.csv", "phi1,Phi,phi2\n", "no rows"),
    ("a.csv", "", "no header"),
    ("a.tex", "\n\n\nB 3\n1 2 3 1\n4 5 6 1\n", "a.tex:6: the file ends after 2 of the 3"),
    ("a.tex", "\n\n\nB 1\n1 2 3 1\n" * 2, "choose one from 1 to 2 with block"),
    ("a.ang", ANG_HEADER + ANG_ROWS, '1 "Nickel" (2 points), 2 "Alpha Ti" (1 points)'),
    ("a.ang", ANG_HEADER + ANG_ROWS[:-8], "a.ang:9: the row has 7 fields, not 10"),
    ("a.ang", "10 20 30 0 0 9 0.5 0\n", "holds radians"),
    ("a.ori", "0.1 0.2 0.3\n", "--representation"),
    ("a.txt", "0.1 0.2 0.3\n", "--representation"),
    ("a.txt", "1 0 0 0\n", "--representation"),
    ("a.csv", "Kocks angles\nEuler1,Euler2,Euler3\n10,20,30\n", "--representation"),
    ("a.txt", "a b c d\n10 20 30 1\n", "a.txt:2: the quaternion has the length"),
    ("a.csv", "g11,g12,g13,g21,g22,g23,g31,g32,g33\n1,0,0,0,1,0,0,0,-1\n", "not a rotation matrix"),
    ("a.csv", "phi1,Phi,phi2,phase\n10,20,30,1\n40,50,60,\n", "a.csv:3: the phase is missing"),
    ("a.csv", "phi1,Phi,phi2,weight,density\n10,20,30,1,1\n", "both a weight and a density"),
    ("a.txt", "% ODF\n% specimen symmetry: 3\n% phi1 Phi phi2 value\n10 20 30 1\n", "specimen symmetry"),
    ("a.txt", "% ODF\n% phi1 Phi phi2 value\n10 20 30 1\n10 20 40 NaN\n", "density in line 4"),
    ("STR_STR.OUT", "Evm Svm E11\n0 1 0\n", "stresses and strains"),
    ("a.osc", "", "export the map as .ang or .ctf"),
]


@pytest.mark.parametrize("name", SAME_TEXTURE)
def test_a_texture_reads_the_same_however_it_was_saved(hpp, name):
    assert np.allclose(converted(hpp, hpp.write(name, SAME_TEXTURE[name]))[0], EXPECTED, atol=1e-6)


@pytest.mark.parametrize(("name", "content", "message"), REFUSED)
def test_a_faulty_or_ambiguous_texture_is_refused_with_its_cause(hpp, name, content, message):
    hpp.refuses("texture", hpp.write(name, content), "-o", "out.csv", saying=message)


def test_random_textures_survive_both_output_formats(hpp):
    rows = np.random.default_rng(2).uniform([0, 1, 0], [360, 179, 360], (200, 3))
    np.savetxt(hpp.folder / "plain.txt", rows)
    hpp("texture", "plain.txt", "-o", "a.tex")
    assert np.allclose(converted(hpp, "a.tex")[0][:, :3], rows, atol=1e-6)


def test_a_map_gives_the_phase_that_is_asked_for(hpp):
    unindexed = "12.56637 12.56637 12.56637 3 0 0 0 1 0 1\n1 1 1 4 0 9 -1 1 0 1\n1 1 1 5 0 9 0.5 0 0 1\n"
    hpp.write("a.ang", ANG_HEADER + ANG_ROWS + unindexed)
    rows, output = converted(hpp, "a.ang", "--phase", "nickel")
    assert np.allclose(np.radians(rows[:, 0]), [0.1, 0.4])
    assert "dropped 3 unindexed" in output
    assert len(converted(hpp, "a.ang", "--phase", 1, "--min-confidence", 0.1)[0]) == 1
    assert np.allclose(np.radians(converted(hpp, "a.ang", "--phase", "Alpha Ti")[0][:, 0]), [0.7])
    hpp.refuses("run", hpp.case(texture='file = "a.ang"\nphase = 2'), saying="symmetry is hexagonal")


def test_a_map_saved_as_a_table_loses_its_unindexed_points_and_other_phases(hpp):
    rows = ["1,0.1,0.2,0.3,1", "0,0,0,0,0", "1,12.56637,12.56637,12.56637,0", "1,1,1,1,-1", "2,0.4,0.5,0.6,1"]
    hpp.write("a.csv", "\n".join(["Phase,Euler1,Euler2,Euler3,CI", *rows]))
    kept, output = converted(hpp, "a.csv", "--angles", "radians", "--phase", 2)
    assert np.allclose(np.radians(kept[:, :3]), [[0.4, 0.5, 0.6]])
    assert "dropped 3 unindexed points; dropped 1 points of other phases" in output


def test_a_hexagonal_map_with_many_columns_is_never_taken_as_cubic(hpp):
    hpp.write("a.ang", "# Symmetry 62\n" + "0.1 0.2 0.3 0 0 9 0.5 0 1 1 0 0 0\n" * 2)
    assert "hexagonal" in hpp("texture", "a.ang")
    hpp.refuses("run", hpp.case(texture='file = "a.ang"'), saying="symmetry is hexagonal")


@pytest.mark.parametrize(
    ("arguments", "count", "first"),
    [
        (["EBSD.ang"], 20964, (131.824, 10.993, 325.005)),
        (["DC06_2uniax.ang"], 5151, (358.368, 63.034, 204.459)),
        (["DC06_2uniax.ang", "--min-confidence", 0.1], 5119, (358.368, 63.034, 204.459)),
        (["rand500.tex"], 500, (102.74, 119.56, 33.65)),
        (["TEX_PH1.T0"], 500, (108.25, 124.83, 44.01)),
        (["n100.ori", "--representation", "rodrigues"], 100, (37.197, 115.554, 283.360)),
        (["odf.txt"], 4958, (150, 2.5, 165)),
        (["Test_European_1.ctf", "--hex-axis", "a"], 190, (103.850, 40.207, 29.394)),
        (["Test_European_1.ctf", "--drop-errors"], 137, (103.850, 40.207, 59.394)),
        (["Test_European_2.ctf", "--angles", "radians"], 126, (325.039, 14.605, 13.883)),
        (["eclogite.ctf", "--phase", "garnet"], 165, (80.509, 25.169, 33.734)),
        (["2phase_irregularGrid_v8.dream3d", "--phase", 1], 700, (293.609, 126.756, 212.326)),
        (["material.yaml"], 20, (0, 0, 0)),
        (["TEX_PH1.OUT", "--block", 1], 500, (103.90, 126.61, 28.86)),
        (["TEX_PH1.OUT", "--block", 2], 500, (116.50, 110.94, 29.35)),
    ],
)
def test_real_files_give_their_known_answers(hpp, samples, arguments, count, first):
    rows, output = converted(hpp, samples / arguments[0], *arguments[1:])
    assert len(rows) == count
    assert np.allclose(rows[0, :3], first, atol=1e-3)
    assert "ignored" not in output


def test_a_real_map_rolls_through_the_table(hpp, samples):
    output = hpp("run", hpp.case(texture=f'file = "{samples / "EBSD.ang"}"'), "-o", "out")
    assert "dropped 2945 unindexed points" in output
    summary = json.loads((hpp.folder / "out/summary.json").read_text())
    assert (summary["evaluator"], summary["grains"], summary["dropped_points"]) == ("table", 20964, 2945)


def test_a_real_odf_on_evenly_spread_nodes_is_weighed_by_its_densities(hpp, samples):
    rows, output = converted(hpp, samples / "odf.txt")
    densities = np.loadtxt(samples / "odf.txt", comments="%")[:, 3]
    assert np.allclose(rows[:, 3], densities / densities.sum())
    assert "from 0.51746 to 3.48337" in output


RANDOM = np.vstack(
    [
        np.random.default_rng(3).uniform(0, [360, 180, 360], (50, 3)),
        [[60, 179.9, 0], [40, 0, 30], [179, 0, 0]],
    ]
)
QUATERNIONS = quaternions(RANDOM)
SINES = np.linalg.norm(QUATERNIONS[:, 1:], axis=1, keepdims=True)
REPRESENTATIONS = {
    "bunge": RANDOM,
    "kocks": RANDOM * [1, 1, -1] + [-90, 0, 90],
    "roe": RANDOM + np.array([-90, 0, 90]),
    "rodrigues": QUATERNIONS[:, 1:] / QUATERNIONS[:, :1],
    "quaternion": QUATERNIONS,
    "axis-angle": np.hstack(
        [QUATERNIONS[:, 1:] / SINES, 2 * np.degrees(np.arctan2(SINES, QUATERNIONS[:, :1]))]
    ),
    "matrix": bunge_matrices(RANDOM).reshape(-1, 9),
}


@pytest.mark.parametrize("name", REPRESENTATIONS)
def test_every_representation_gives_the_same_rotations(hpp, name):
    np.savetxt(hpp.folder / "a.ori", REPRESENTATIONS[name])
    assert same_rotations(converted(hpp, "a.ori", "--representation", name.upper())[0], RANDOM)
    inverses = converted(hpp, "a.ori", "--representation", name, "--inverse")[0]
    assert np.allclose(bunge_matrices(inverses) @ bunge_matrices(RANDOM), np.eye(3), atol=1e-6)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a b c d\n0.965926 0.258819 0 0\n", (0, 30, 0)),
        ("a b c d\n0 0.866025 0.5 0\n", (60, 180, 0)),
        ("qx;qy;qz;qw;x\n0,258819;0;0;0,965926;7\n", (0, 30, 0)),
        ("W,X,Y,Z\n0.965926,0.258819,0,0\n", (0, 30, 0)),
        ("rodrigues1 rodrigues2 rodrigues3\n0.267949 0 0\n", (0, 30, 0)),
        ("phi1 Phi phi2 value\n10 20 30 0\n", (10, 20, 30)),
    ],
)
def test_a_header_names_the_representation(hpp, content, expected):
    assert same_rotations(converted(hpp, hpp.write("a.txt", content))[0], expected, 1e-5)


def write_odf(hpp, axes, header, density=lambda nodes: np.ones(len(nodes))):
    nodes = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)
    rows = np.column_stack([nodes, density(nodes)])
    np.savetxt(hpp.folder / "odf.txt", rows[rows[:, 3] != 0], "%.5f", header=header, comments="")
    return converted(hpp, "odf.txt")


def upto(last, step=5, first=0):
    return np.arange(first, last + 0.1, step)


MTEX = '% MTEX ODF\n% crystal symmetry: "{}"\n% specimen symmetry: "{}"\n% phi1 Phi phi2 value'


@pytest.mark.parametrize(
    ("axes", "header"),
    [
        ((upto(360), upto(90), upto(90)), MTEX.format("m-3m", 1)),
        ((upto(355), upto(90), upto(85)), MTEX.format("m-3m", 1)),
        ((upto(90), upto(90), upto(90)), MTEX.format("m-3m", "mmm")),
        ((upto(90), upto(90), upto(90)), "phi1 Phi phi2 value"),
        ((upto(180), upto(90), upto(90)), "phi1 Phi phi2 ODF"),
        ((upto(90, first=2.5),) * 3, "phi1 Phi phi2 f(g)"),
        ((upto(360, 20), [*upto(30, 2), *upto(180, 5, 35)], upto(360, 20)), "phi1 Phi phi2 mrd"),
    ],
)
def test_a_constant_odf_is_a_random_texture(hpp, axes, header):
    """The fourth moments of the cube's axes, which no crystal symmetry changes, must be isotropic."""
    rows = write_odf(hpp, axes, header)[0]
    g = bunge_matrices(rows)
    moments = np.einsum("n,nai,naj,nak,nal->ijkl", rows[:, 3], g, g, g, g, optimize=True)
    pairs = np.einsum("ij,kl->ijkl", np.eye(3), np.eye(3))
    isotropic = (pairs + pairs.transpose(0, 2, 1, 3) + pairs.transpose(0, 2, 3, 1)) / 5
    assert np.allclose(moments, isotropic, atol=2e-3)


def test_an_odf_that_leaves_out_its_zeros_keeps_its_cell_volumes(hpp):
    def density(nodes):
        return 1.0 * np.isin(nodes[:, 1], [25, 30, 85]) - (nodes[:, 1] == 50)

    rows, output = write_odf(hpp, (upto(350, 10), upto(90), upto(80, 10)), MTEX.format("m-3m", 1), density)
    expected = np.sin(np.radians(rows[:, 1])) * (rows[:, 1] != 50)
    assert np.allclose(rows[:, 3], expected / expected.sum())
    assert "negative ones count as 0" in output


@pytest.mark.parametrize(("axes", "phi2"), [(", X||a*, Y||b, Z||c", 35), (", X||a, Y||b*, Z||c", 5)])
def test_a_hexagonal_odf_follows_the_axes_in_its_header(hpp, axes, phi2):
    hpp.write("a.txt", f'% MTEX ODF\n% crystal symmetry: "6/mmm"{axes}\n% phi1 Phi phi2 value\n10 20 5 1\n')
    assert same_rotations(converted(hpp, "a.txt")[0], (10, 20, phi2))


def test_an_odf_on_scattered_nodes_that_crowd_at_the_pole_needs_a_choice(hpp):
    nodes = np.random.default_rng(8).uniform(0, [360, 90, 90], (600, 3))
    np.savetxt(hpp.folder / "a.txt", np.column_stack([nodes, np.ones(600)]), header="phi1 Phi phi2 density")
    hpp.refuses("texture", "a.txt", saying="--odf-nodes")
    sines = np.sin(np.radians(nodes[:, 1]))
    assert np.allclose(converted(hpp, "a.txt", "--odf-nodes", "euler")[0][:, 3], sines / sines.sum())
    assert np.allclose(converted(hpp, "a.txt", "--odf-nodes", "even")[0][:, 3], 1 / 600)


def test_rows_beyond_a_blocks_count_are_reported_but_the_next_titles_are_not(hpp):
    hpp.write("a.tex", "a\nb\nc\nB 1\n1 2 3 1\n4 5 6 1\n" + "a\n1 1 1 1\nc\nB 1\n7 8 9 1\n")
    assert "ignored 1 rows" in hpp("texture", "a.tex", "--block", 1)
