import re

import h5py
import numpy as np
import pytest


@pytest.mark.parametrize("layout", ["unified", "per-dataset"])
def test_a_built_database_is_described_checked_and_used(hpp, layout):
    flags = ["--per-dataset"] if layout == "per-dataset" else []
    hpp("db", "build", hpp.case(), "-o", "a.h5", "--grid", "024", "--terms", 1500, *flags)
    info = hpp("db", "info", "a.h5")
    assert all(text in info for text in ("copper", "m 0.012", layout, "24 x 24 x 6 x 24"))
    spin_errors = [float(error) for error in re.findall(r"% +([\d.]+)% +[\d.]+%", hpp("db", "check", "a.h5"))]
    assert len(spin_errors) == 3
    assert spin_errors == sorted(spin_errors, reverse=True)

    stresses = []
    for evaluator in ("series", "table"):
        hpp("run", hpp.case(solver=f'evaluator = "{evaluator}"\ndatabase = "a.h5"\naudit = 0'), "-o", "out")
        stresses.append(hpp.table("out/curve.csv")["stress"])
    assert np.allclose(*stresses, rtol=0.01)

    other = hpp.case(material='name = "soft"\nrate_sensitivity = 0.1', solver='database = "a.h5"')
    hpp.refuses("run", other, saying="built for copper (fcc, {111}<110> ratio 1, m 0.012), not for soft")
    hpp.write("a.h5", (hpp.folder / "a.h5").read_bytes()[:20000])
    hpp.refuses("run", hpp.case(solver='database = "a.h5"'), saying="truncated")


def test_the_file_can_be_summed_as_the_manual_says(hpp):
    """A cube crystal in tension is on a node, and slips on eight systems with a Schmid factor of 1/sqrt 6."""
    hpp("db", "build", hpp.case(material="rate_sensitivity = 0.2"), "-o", "a.h5", "--grid", 12)
    with h5py.File(hpp.folder / "a.h5") as file:
        phase = 2 * np.pi * file["series/0/waves"][:] @ ([0, 0, 0, np.pi / 3] / file["grid/periods"][:])
        values = (np.exp(1j * phase) @ (file["series/0/coefficients"][:] @ [1, 1j])).real
    assert np.sqrt(1.5) * np.linalg.norm(values[:5]) == pytest.approx(np.sqrt(6) * 0.25**0.2, rel=1e-5)
    assert values[8] == pytest.approx(2, rel=1e-5)


def test_runs_that_start_together_build_the_database_once(hpp, tmp_path):
    hpp.environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    case = hpp.case()
    processes = [hpp.start("run", case, "-o", name) for name in "abc"]
    outputs = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert sum("building the database for" in output for output in outputs) == 1
    assert len({hpp.snapshot(name)["curve.csv"] for name in "abc"}) == 1

    (entry,) = (tmp_path / "cache/hpp").glob("*.h5")
    entry.write_bytes(entry.read_bytes()[:5000])
    assert "will be rebuilt" in hpp("run", case, "-o", "d")
    assert hpp.snapshot("d")["curve.csv"] == hpp.snapshot("a")["curve.csv"]
    assert "building" not in hpp("run", hpp.case(material="hardening = { initial = 30 }"))


def test_a_cache_that_cannot_be_written_only_draws_a_warning(hpp):
    hpp.environment["XDG_CACHE_HOME"] = str(hpp.folder / hpp.case())
    assert "was not kept" in hpp("run", "case.toml")
