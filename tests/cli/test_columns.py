"""Orientation tables whose columns are chosen or described, and files that only look like such tables."""

import itertools

import numpy as np
import pytest
from rotations import converted, same_rotations

EXPECTED = [(12.5, 25, 40, 0.8), (200, 100.25, 5, 0.2)]
GRAIN_FILE = """\
# Column 1: Integer identifying grain
# Column 2-4: Average orientation (phi1, PHI, phi2) in degrees
# Column 5: {}
# Column 6: Phase name
"""

SAME_TEXTURE = [
    ("12.5 25 40 4\n200 100.25 5 1\n", "--weight-column 4"),
    ("7,4,12.5,25,40,good\n8,1,200,100.25,5\n", "--columns 3-5 --weight-column 2"),
    ("Run 7\nid;c;b;a;n\n1;40;25;12,5;4\n2;5;100,25;200;1\n", "--columns A,b,2 --weight-column n"),
    ("id\tone\ttwo\tthree\tw\n1\t12.5 25\t40\t4\n2 200\t\t100.25 5 1\n", "--columns 2,3,4"),
    ('phi1,Phi,phi2,note,weight\n12.5,25,40,"a\n\nb, c",4\n200,100.25,5,,1\nTotal,,,,5\n', ""),
    ('phi1,Phi,phi2,weight\n12.5,25,40,"2,000.0"\n200,100.25,5,500\n', ""),
    ("phi1,Phi,phi2,weight\n12.5°,25°,40°,80%\n200°,100.25°,5°,20%\n", ""),
    ("2\nId,EulerAngles_0,EulerAngles_1,EulerAngles_2,Volumes\n1,12.5,25,40,8\n2,200,100.25,5,2\n", ""),
    (
        GRAIN_FILE.format("Diameter of grain")
        + "1 12.5 25 40 2 Iron (Alpha)\n2 200 100.25 5 1 Iron (Alpha)\n",
        "",
    ),
    (GRAIN_FILE.format("Area of grain") + "1 12.5 25 40 4 Iron\n2 200 100.25 5 1 Iron\n", ""),
    (
        GRAIN_FILE.format("Area of grain").replace(" ", "\xa0")
        + "1 12.5 25 40 4 Iron\n2 200 100.25 5 1 Iron\n",
        "",
    ),
    ("phi1\xa0in\xa0deg,Phi,phi2,volume\u202ffraction\n12.5,25,40,0.8\n200,100.25,5,0.2\n", ""),
    ("phi1,Phi,phi2,Diameter (um)\n12.5,25,40,2\n200,100.25,5,1\n", ""),
    ("phi1 [rad],Phi [rad],phi2 [rad],w\n12.5,25,40,4\n200,100.25,5,1\n", "--angles degrees"),
]

NET = "".join(f"{a} {b} {100 + a * b % 701}\n" for a in range(0, 81, 20) for b in range(0, 360, 45))
REFUSED = [
    ("a.txt", "1 12 25 40\n", "", "--columns"),
    ("a.txt", "1 12 25 40\n", "--representation rodrigues", "--columns"),
    ("a.txt", "1 12 25 40\n", "--columns 1-4", "--weight-column"),
    ("a.txt", "1 12 25 40\n", "--columns 0,1,2", "count from 1"),
    ("a.txt", "1 12 25 40\n", "--columns 2,2,3", "chosen twice"),
    ("a.txt", "1 12 25 40\n", "--columns 2-4 --weight-column 9", 'no column "9"'),
    ("a.csv", "1,(12),25,40\n2,50,60,70\n", "--columns 2-4", "a.csv:1: column 2"),
    ("a.csv", "1,about 12,25,40\n2,50,60,70\n", "--columns 2-4", "a.csv:1: column 2"),
    ("a.csv", "1,n/a,n/a,n/a\n2,50,60,70\n", "--columns 2-4", "a.csv:1: column 2"),
    ("a.csv", "#DIV/0!,25,40\n50,60,70\n", "", 'a.csv:1: column 1 is "#DIV/0!"'),
    ("a.csv", "#REF!,#REF!,#REF!\n50,60,70\n", "", "a.csv:1: column 1"),
    ("a.txt", "p q r\n12 25 40\n", "--columns p,q,s", 'no column "s"'),
    ("a.txt", "# Euler angles phi1 Phi phi2\n12 25 40 7 8\n", "", "--columns"),
    ("a.txt", "12 25 40\nphi1 Phi phi2\n50 60 70\n", "", "a second table"),
    ("a.csv", "phi1 (deg),Phi (deg),phi2 (deg)\n0.5,1.2,6.1\n", "", "the header says degrees"),
    ("a.csv", "phi1 (rad),Phi (rad),phi2 (rad)\n8,1,2\n", "", "--angles"),
    ("a.csv", "phi1 (mrad),Phi (mrad),phi2 (mrad)\n80,10,20\n", "", "no unit of angle"),
    ("a.csv", "phi1,Phi,phi2,area\n" + "12,25,40,3\n" * 4 + "50,60,70,1\n", "", "--weight-column"),
    ("a.csv", "phi1,Phi,phi2,grainSize\n12,25,40,3\n", "", "--weight-column"),
    ("a.csv", "phi1,Phi,phi2,Vol. %\n12,25,40,3\n", "", "--weight-column"),
    ("a.tex", "a\nb\nc\nB 1\n0.5 1.2 6.1 1\n", "", "could be radians"),
    ("a.txt", NET, "", "this is a pole figure"),
    ("a.txt", "# Pole figure 200\n10 20 3\n", "", "this is a pole figure"),
    ("a.csv", "alpha,beta,intensity\n10,20,3\n", "", "this is a pole figure"),
    ("a.EPF", "any text\n", "", "this is a pole figure"),
    ("a.txt", "10 250 3\n", "", "beyond the range of Bunge angles"),
    ("a.txt", "***tess\n **format\n", "", "Neper tessellation"),
    (
        "a.xlsx",
        b"PK\3\4\0\0xl/workbook.xml",
        "",
        "(.xlsx), which hpp reads only as a measured curve; save the sheet as CSV",
    ),
    ("a.xls", b"\xd0\xcf\x11\xe0\0", "", "save the sheet as CSV"),
    ("a.txt", b"II*\0<", "", "TIFF"),
    ("a.edaxh5", b"\x89HDF", "", "EDAX's HDF5"),
]


@pytest.mark.parametrize(("content", "flags"), SAME_TEXTURE)
def test_columns_are_found_as_chosen_or_described(hpp, content, flags):
    assert np.allclose(converted(hpp, hpp.write("a.txt", content), *flags.split())[0], EXPECTED)


@pytest.mark.parametrize(("name", "content", "flags", "message"), REFUSED)
def test_what_is_no_clear_table_is_refused_with_the_way_out(hpp, name, content, flags, message):
    hpp.refuses("texture", hpp.write(name, content), *flags.split(), saying=message)


@pytest.mark.parametrize("seed", range(6))
def test_shuffled_columns_come_back_by_name_and_by_number(hpp, seed):
    random = np.random.default_rng(seed)
    rows = np.round(random.uniform([0, 1, 0, 1, 0], [360, 179, 360, 5000, 9], (30, 5)), 3)
    order = random.permutation(5)
    separator, mark = [(",", "."), (";", ","), ("\t", ","), (" ", "."), ("|", "."), (";", ".")][seed]
    lines = [[f"c{at}" for at in order], *([f"{value:,.3f}" for value in row[order]] for row in rows)]
    text = "\n".join(separator.join(f'"{cell}"' for cell in line).replace(",", "\0") for line in lines)
    text = text.replace('"\0"', '","').replace(".", mark).replace("\0", "." if mark == "," else ",")
    hpp.write("a.txt", text)
    numbers = [str(place + 1) for place in np.argsort(order)]
    for names in (numbers, ["c0", "c1", "c2", "c3"]):
        found = converted(hpp, "a.txt", "--columns", ",".join(names[:3]), "--weight-column", names[3])[0]
        assert np.allclose(found, rows[:, :4] / [1, 1, 1, rows[:, 3].sum()])


def test_a_case_chooses_columns_as_the_command_does(hpp):
    hpp.write("a.txt", "id u v w n kind\n1 0.267949 0 0 3 a\n2 0 0 0.1 1 b\n")
    flags = ("--columns", "u,v,w", "--representation", "rodrigues", "--phase-column", 6, "--phase", "a")
    assert same_rotations(converted(hpp, "a.txt", *flags)[0], (0, 30, 0), 1e-5)
    keys = 'file = "a.txt"\nrepresentation = "rodrigues"\nweight_column = 5\ncolumns = '
    hpp("run", hpp.case(texture=keys + '["u", 3, 4]', solver=""), "-o", "out")
    assert np.allclose(hpp.table("out/texture.csv")["weight"], [0.75, 0.25])
    hpp.refuses("run", hpp.case(texture=keys + "[1.5, 2, 3]"), saying="case.toml:8: columns must be")


def test_a_grain_file_tells_phases_apart_by_their_whole_names(hpp):
    hpp.write("a.txt", GRAIN_FILE.format("Fit") + "1 12 25 40 2 Iron (Alpha)\n2 20 10 5 1 Iron (Gamma)\n")
    assert same_rotations(converted(hpp, "a.txt", "--phase", "gamma")[0], (20, 10, 5))


def test_nodes_that_an_odf_repeats_share_their_cell(hpp):
    nodes = np.array(list(itertools.product(range(0, 361, 30), range(0, 91, 15), range(0, 91, 15))))
    weights = []
    for rows in (nodes[nodes[:, 0] < 360], nodes % 360):
        hpp.write("a.txt", "phi1 Phi phi2 value\n" + "".join(f"{a} {b} {c} {1 + b}\n" for a, b, c in rows))
        place = np.unique(rows, axis=0, return_inverse=True)[1].ravel()
        weights.append(np.bincount(place, converted(hpp, "a.txt")[0][:, 3]))
    assert np.allclose(*weights)


@pytest.mark.parametrize("header", ["", "phi1 Phi phi2 f\n"])
def test_an_odf_whose_densities_are_not_named_is_asked_about(hpp, header):
    nodes = itertools.product(range(0, 91, 15), repeat=3)
    rows = "".join(f"{a} {b} {c} {1 + b}\n" for a, b, c in nodes)
    expected = converted(hpp, hpp.write("a.txt", "phi1 Phi phi2 density\n" + rows))[0]
    hpp.write("a.txt", header + rows)
    hpp.refuses("texture", "a.txt", saying="--weight-column")
    hpp.refuses("texture", "a.txt", "--weight-column", 4, saying="--odf-nodes")
    assert np.allclose(converted(hpp, "a.txt", "--weight-column", 4, "--odf-nodes", "euler")[0], expected)
    even = converted(hpp, "a.txt", "--weight-column", 4, "--odf-nodes", "even")[0]
    assert np.allclose(even[:, 3] / even[0, 3], 1 + even[:, 1])
