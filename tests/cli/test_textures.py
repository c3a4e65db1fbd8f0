import json
import math

import numpy as np
import pytest

EXPECTED = [(10.5, 20, 30, 0.25), (200, 100.25, 5, 0.75)]

SAME_TEXTURE = {
    "clean.csv": "phi1,Phi,phi2,weight\n10.5,20,30,1\n200,100.25,5,3\n",
    "windows.CSV": "\ufeffPHI1,PHI,PHI2,Weight\r\n10.5,20,30,1\r\n\r\n,,,\r\n200,100.25,5,3",
    "german.csv": "sep=;\nphi1;Phi;phi2;weight;\n10,5;20;30;0,5;\n200;100,25;5;1,5;\n",
    "quoted.csv": '"phi1","Phi","phi2","weight"\r"10,5","20","30","1"\r"200","100,25","5","3"\r',
    "titled.csv": 'Run 7, cold\n\nid,weight,phi2,Phi,phi1,note\n1,1,30,20,10.5,\n2,3,5,100.25,200,"a, b"\n',
    "units.txt": "φ1 (°)\tΦ (°)\tφ2 (°)\tvolume fraction\n1.05e+001\t20\t30\t.25\n−160\t+100.25\t5\t.75\n",
    "unit_row.csv": "phi_1, Phi, phi_2, wt\ndeg, deg, deg, -\n10.5, 20, 30, 1\n200, 100.25, 5, 3\n",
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
]


def converted(hpp, *arguments):
    output = hpp("texture", *arguments, "-o", "converted.csv")
    return np.array(hpp.table("converted.csv").tolist()), output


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
