import json

import h5py
import matplotlib.image
import numpy as np
from conftest import ROOT

EXAMPLE = (ROOT / "data/examples/semisolid.toml").read_text()
SMALL = (
    EXAMPLE.replace("[24, 24, 24]", "[10, 9, 8]")
    .replace('model = "fft"', 'model = "fft"\nevaluator = "table"\ndatabase_grid = 24')
    .replace("time = 0.8\nsteps = 20", "time = 0.24\nsteps = 6")
)
BILAYER = """<VTKFile type="ImageData"><ImageData WholeExtent="0 2 0 1 0 1" Spacing="1 1 1" Origin="0 0 0">
<Piece Extent="0 2 0 1 0 1"><CellData><DataArray type="Int32" Name="material" format="ascii">{}</DataArray>
</CellData></Piece></ImageData></VTKFile>"""


def test_every_coupling_of_the_example_matters_in_the_right_direction(hpp):
    def last_row(text):
        hpp("run", hpp.write("case.toml", text), "-o", "out")
        return hpp.table("out/curve.csv")[-1]

    unsoftened = last_row(EXAMPLE.replace("activation_energy = 400e3", "activation_energy = 0"))
    still = last_row(EXAMPLE.replace("pressure_gradient", "# pressure_gradient"))
    coupled = last_row(EXAMPLE)
    assert coupled["stress"] < 0.98 * unsoftened["stress"]
    assert coupled["peak_temperature"] - 1550 < 0.98 * (still["peak_temperature"] - 1550)
    hpp("out", program="hpp-plot")
    assert matplotlib.image.imread(hpp.folder / "out/report.png").std() > 0.1


def test_fields_agree_with_the_curve_and_a_run_resumes_to_the_same_bits(hpp):
    hpp("run", hpp.write("case.toml", SMALL), "-o", "whole")
    last = hpp.table("whole/curve.csv")[-1]
    with h5py.File(hpp.folder / "whole/result.h5") as file:
        assert file["fields/stress"].shape == (8, 9, 10, 6)
        # The fields come from exact solves, and the curve from the table.
        assert 0 < abs(file["fields/stress"][..., 0].mean() - last["s11"]) < 3e-3 * last["stress"]
        assert np.isclose(1550 + file["fields/temperature_rise"][:].max(), last["peak_temperature"])
    assert "fields.vti" in hpp.snapshot("whole")

    half = (
        SMALL.replace("time = 0.24\nsteps = 6", "time = 0.12\nsteps = 3") + "[output]\ncheckpoint_every = 3\n"
    )
    hpp("run", hpp.write("half.toml", half), "-o", "out")
    hpp("run", "case.toml", "-o", "out", "--resume")
    for name in ("curve.csv", "texture.csv", "fields.vti"):
        assert hpp.snapshot("out")[name] == hpp.snapshot("whole")[name]


def test_a_step_that_fails_keeps_the_steps_before_it(hpp):
    spin = "[[load]]\nL = [[0, 1, 0], [-1, 0, 0], [0, 0, 0]]\ntime = 0.01\nsteps = 2\n[[load]]"
    case = SMALL.replace("[[load]]", spin).replace(
        '"table"', '"exact"\nmax_iterations = 1\ntolerance = 1e-12'
    )
    output = hpp("run", hpp.write("case.toml", case), "-o", "out", status=1)
    assert "step 3 failed: the mean stress had an error of" in output
    assert len(hpp.table("out/curve.csv")) == 2
    assert "step 3 failed" in json.loads(hpp.snapshot("out")["summary.json"])["failure"]


def test_grid_values_count_the_rows_of_the_texture_from_0(hpp):
    hpp.write("two.csv", "phi1,Phi,phi2\n10,20,30\n40,50,60\n")
    sections = {
        "texture": 'file = "two.csv"\n[grid]\nfile = "a.vti"',
        "solver": 'model = "fft"\nevaluator = "exact"',
    }
    case = hpp.case(
        **sections,
        material="rate_sensitivity = 0.2",
        load="L = [[0, 0, 0], [0, 0, 0], [0, 0, 0]]\ntime = 1\nsteps = 1",
    )
    hpp.write("a.vti", BILAYER.format("1 0"))
    hpp("run", case, "-o", "out")
    assert np.allclose(hpp.table("out/texture.csv")["phi1"], [40, 10], atol=1e-3)
    hpp.write("a.vti", BILAYER.format("1 2"))
    hpp.refuses(
        "run", case, saying="the cell value 2 is out of range: the texture has 2 rows, which count from 0"
    )


def test_bad_voxel_cases_get_one_line(hpp):
    for old, new, message in [
        ("[10, 9, 8]", "[1e5, 1e5, 1e5]", "not enough"),
        ("[10, 9, 8]", "[10, 9]", "three finite numbers"),
        ("size = ", "# size = ", 'needs the key "size"'),
        ("porosity = ", "# porosity = ", 'needs the key "pore"'),
        ('"DPP"', '"DPX"', "case.toml:"),
        ("conductivity = 30", "conductivity = -30", "conductivity must be positive"),
        ("viscosity = 6e-3", "viscosity = 0", "viscosity must be positive"),
    ]:
        assert old in SMALL
        hpp.refuses("run", hpp.write("case.toml", SMALL.replace(old, new)), saying=message)


def small_case(hpp, keys, cells, grid=24, steps=2):
    solver = f'model = "fft"\n{keys}\n[grid]\ncells = {[cells] * 3}'
    case = hpp.case(solver=solver, load=f'type = "rolling"\nrate = 1e-3\nstrain = 0.02\nsteps = {steps}')
    text = (hpp.folder / case).read_text()
    return hpp.write("case.toml", text.replace("database_grid = 24", f"database_grid = {grid}"))


def test_the_keys_and_files_of_a_four_angle_database_still_serve(hpp):
    def run(keys, grid=24):
        printed = hpp("run", small_case(hpp, keys, 4, grid), "-o", "out")
        return printed, hpp.table("out/curve.csv")["stress"]

    hpp("db", "build", hpp.case(), "--grid", "12", "-o", "angles.h5")
    _, exact = run('evaluator = "exact"')
    printed, named = run('evaluator = "table"\ndatabase = "angles.h5"')
    assert "angles.h5 has no softness" in printed
    assert list(named) == list(exact)
    _, table = run('evaluator = "table"', grid=120)
    assert 0 < np.abs(table / exact - 1).max() < 0.01


def test_auto_takes_the_table_once_its_build_is_paid_for(hpp):
    def method(cells, evaluator="auto", steps=1):
        case = small_case(hpp, f'evaluator = "{evaluator}"', cells, grid=20, steps=steps)
        hpp("run", case, "-o", "out", "--device", "cpu", "--threads", "1")
        return json.loads(hpp.snapshot("out")["summary.json"])["evaluator"]

    assert method(24, steps=60) == "exact"
    assert method(4, "table") == "table"
    assert method(24, steps=60) == "table"
    assert method(4) == "exact"
