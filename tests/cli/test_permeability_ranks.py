"""hpp permeability under mpirun."""

import json

import numpy as np
import pytest
from test_damask import write_grid

pytestmark = pytest.mark.usefixtures("mpi")


def test_every_number_of_ranks_writes_the_same_files_once(hpp):
    write_grid(hpp, np.random.default_rng(1).integers(0, 3, (7, 9, 5)))
    arguments = ["permeability", "grid.vti", "--pore", "0,1", "--tolerance", 1e-3, "--device", "cpu", "-o"]
    hpp(*arguments, "1")
    expected = json.loads(hpp.snapshot("1")["summary.json"])
    for ranks in (2, 3, 4):
        assert hpp(*arguments, ranks, ranks=ranks).count("converged") == 1
        files = hpp.snapshot(str(ranks))
        assert sorted(files) == ["flow.vti", "summary.json"]
        assert files["flow.vti"] == hpp.snapshot("1")["flow.vti"]
        summary = json.loads(files["summary.json"])
        assert summary["ranks"] == ranks
        assert np.allclose(summary["permeability"], expected["permeability"], rtol=1e-10, atol=0)


def test_bad_input_and_an_unfinished_run_get_one_message(hpp):
    write_grid(hpp, np.random.default_rng(1).integers(0, 3, (7, 9, 5)))
    hpp.refuses("permeability", "grid.vti", "--pore", 7, saying="no cell has the pore id 7", ranks=3)
    said = hpp("permeability", "grid.vti", "--pore", "0,1", "--max-steps", 5, status=1, ranks=3)
    assert said.count("after 5 steps") == 1
