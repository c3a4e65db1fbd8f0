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


STORED = ["sigma00", "sigma11", "sigma12", "sigma02", "sigma01", "wp01", "wp12", "wp02", "gammadot_abs_sum"]
PLACES = [(0, 0), (1, 1), (1, 2), (0, 2), (0, 1), (0, 1), (1, 2), (0, 2)]


def series_of(path):
    """The waves and coefficients of each dataset."""
    with h5py.File(path) as file:
        per_radian = 2 * np.pi / file["grid/periods"][:]
        groups = [file[f"series/{index}"] for index in range(file["series"].attrs["count"])]
        return [
            (group["waves"][:] * per_radian, column)
            for group in groups
            for column in (group["coefficients"][:] @ [1, 1j]).T
        ]


def summed(series, angles):
    return np.array([(np.exp(1j * angles @ waves.T) @ values).real for waves, values in series])


def in_stored_components(values):
    difference, s33, s23, s13, s12 = values[:5] * 1e-3**-0.012
    mean = -s33 / np.sqrt(6)
    root = np.sqrt(2)
    stress = [mean + difference / root, mean - difference / root, s23 / root, s13 / root, s12 / root]
    return np.array([*stress, -values[7], -values[5], values[6], values[8]])


def write_foreign(path, samples, unified):
    """`samples` is (9, n, n, n, n). Each series takes its own order, unless they share their waves."""
    n = samples.shape[1]
    spectra = (np.fft.rfftn(samples, axes=range(1, 5)) / n**4).reshape(9, -1)
    waves = np.array(list(np.ndindex(n, n, n, n // 2 + 1)), dtype=np.uint16)
    orders = np.argsort(-abs(spectra), axis=1)
    quantities = ["sigma_prime"] * 5 + ["W_p"] * 3
    with h5py.File(path, "w") as file:
        file["grid_dims"] = np.full(4, n, np.uint16)
        file["grid_starts"], file["grid_ends"] = np.zeros(4), np.full(4, 2 * np.pi)
        file["unified_coords" if unified else "gammadot_abs_sum_coords"] = waves[orders[8]]
        file["gammadot_abs_sum_vals"] = spectra[8, orders[8]]
        for spectrum, order, quantity, (i, j) in zip(spectra, orders, quantities, PLACES, strict=False):
            if unified:
                file[f"{quantity}_{i}{j}_vals"] = spectrum[orders[8]]
            else:
                file.require_dataset(f"{quantity}_coords", (3, 3, *waves.shape), np.uint16)[i, j] = waves[
                    order
                ]
                file.require_dataset(f"{quantity}_vals", (3, 3, len(waves)), complex)[i, j] = spectrum[order]


@pytest.mark.parametrize("unified", [True, False])
def test_an_imported_database_returns_its_samples_with_their_nyquist_content(hpp, unified):
    samples = np.random.default_rng(5).normal(size=(9, 4, 4, 4, 4))
    write_foreign(hpp.folder / "foreign.hdf5", samples, unified)
    angles = np.array(list(np.ndindex(4, 4, 4, 4))) * np.pi / 2
    hpp("db", "import", "foreign.hdf5", "-o", "stored.h5", "--as-stored")
    assert np.allclose(summed(series_of(hpp.folder / "stored.h5"), angles), samples.reshape(9, -1))
    hpp("db", "import", "foreign.hdf5", "-o", "a.h5")
    values = summed(series_of(hpp.folder / "a.h5"), angles)
    assert np.allclose(in_stored_components(values), samples.reshape(9, -1))
    assert ("unified" if unified else "per-dataset") in hpp("db", "info", "a.h5")


def test_a_file_that_cannot_be_imported_is_refused_with_its_cause(hpp):
    write_foreign(hpp.folder / "f.h5", np.ones((9, 4, 4, 4, 4)), unified=True)
    command = ("db", "import", "f.h5", "-o")
    hpp.refuses(*command, "f.h5", saying="input")
    hpp.refuses(*command, "a.h5", "--terms", 193, saying="from 1 to 192")
    with h5py.File(hpp.folder / "f.h5", "a") as file:
        file["unified_coords"][5, 3] = 3
    hpp.refuses(*command, "a.h5", saying="wave number 3")
    with h5py.File(hpp.folder / "f.h5", "w") as file:
        file["sigma_prime"] = 0
    hpp.refuses(*command, "a.h5", saying="raw samples")
    assert not (hpp.folder / "a.h5").exists()


def with_the_nyquist_defect(waves, values, terms):
    """On a refined grid the other program counts and weighs theta's Nyquist rows twice."""
    usual = np.where(waves[:, 3] > 0, 2, 1)
    theirs = np.where(waves[:, 3] != 0, 2, 1)
    weights = np.diff(np.minimum(np.cumsum(theirs), terms), prepend=0)
    return waves, values * weights / usual


@pytest.mark.parametrize("layout", ["unified", "nonunified"])
def test_imported_databases_give_the_other_programs_values(hpp, samples, layout):
    folder = samples.parent / "reference/malahe"
    table = np.genfromtxt(
        folder / f"idft_{layout}.csv", delimiter=",", names=True, dtype=None, encoding="utf-8"
    )
    assert len(table) == 60
    for rows in table.reshape(3, 20):
        name, terms, refine = list(rows[0])[:3]
        indices = np.array([rows[f"i_{axis}"] for axis in ("alpha", "beta", "gamma", "theta")]).T
        angles = 2 * np.pi * indices / (16 * refine)
        if refine == 1:
            hpp("db", "import", folder / name, "-o", "a.h5", "--terms", terms)
            values = in_stored_components(summed(series_of(hpp.folder / "a.h5"), angles))
        else:
            hpp("db", "import", folder / name, "-o", "a.h5", "--as-stored")
            values = summed(
                [with_the_nyquist_defect(*s, terms) for s in series_of(hpp.folder / "a.h5")], angles
            )
        assert np.allclose(values, [rows[column] for column in STORED], rtol=0, atol=1e-12)


@pytest.mark.parametrize("name", ["spectral16_unified_8192.h5", "spectral16_nonunified_4096.h5"])
def test_an_imported_database_drives_a_run(hpp, samples, name):
    hpp("db", "import", samples.parent / "reference/malahe" / name, "-o", "a.h5")
    hpp("db", "build", hpp.case(), "-o", "own.h5", "--grid", 16)
    nodes = np.random.default_rng(1).integers(16, size=(200, 4)) * np.pi / 8
    theirs, ours = (summed(series_of(hpp.folder / file), nodes) for file in ("a.h5", "own.h5"))
    # The models differ at a few symmetric nodes; a wrong sign, place or factor shows in the slopes.
    slopes = np.sum(theirs * ours, axis=1) / np.sum(ours**2, axis=1)
    assert np.allclose(slopes, 1, atol=0.1)
    assert np.allclose(slopes[:2], 1, atol=0.02)
    stresses = []
    for solver in ('evaluator = "table"\ndatabase = "a.h5"\naudit = 0', 'evaluator = "exact"'):
        hpp("run", hpp.case(solver=solver), "-o", "out")
        stresses.append(hpp.table("out/curve.csv")["stress"])
    assert np.allclose(*stresses, rtol=0.05)


def test_a_return_map_is_built_described_and_checked_but_no_taylor_run_takes_it(hpp):
    case = hpp.case(material="rate_sensitivity = 0.2")
    assert "return map" in hpp(
        "db", "build", case, "-o", "a.h5", "--return-map", "--grid", 16, "--terms", 8000
    )
    info = hpp("db", "info", "a.h5")
    assert all(text in info for text in ("copper", "return map", "softness scale", "none (0 to 1)", "x 16"))
    rows = re.findall(r"(series|table) +([\d.]+) +([\d.]+)%", hpp("db", "check", "a.h5", "--samples", 256))
    errors = {(evaluator, float(softness)): float(error) for evaluator, softness, error in rows}
    assert 0 < errors["series", 0.2] < 4
    assert 0 < errors["table", 0.2] < 4
    taylor = hpp.case(material="rate_sensitivity = 0.2", solver='evaluator = "table"\ndatabase = "a.h5"')
    hpp.refuses("run", taylor, saying="cannot use a return-map database")


def test_a_return_map_can_be_summed_as_the_manual_says(hpp):
    """A cube crystal in tension slips on eight systems, each of which takes half the stress's norm."""
    hpp("db", "build", hpp.case(material="rate_sensitivity = 0.2"), "-o", "a.h5", "--return-map", "--grid", 8)
    with h5py.File(hpp.folder / "a.h5") as file:
        softness = float(file["provenance"].attrs["softness scale"])
        phase = file["series/0/waves"][:] @ [np.pi / 2, 0, 0, 0, np.pi / 2]
        values = (np.exp(1j * phase) @ (file["series/0/coefficients"][:] @ [1, 1j])).real
    stress = values[1] / np.hypot(softness, softness)
    assert 4 * (stress / 2) ** 5 + softness * stress == pytest.approx(1, rel=1e-5)
    assert values[8] == pytest.approx(8 * (stress / 2) ** 5, rel=1e-5)
