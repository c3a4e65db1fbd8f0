"""hpp vpsc against VPSC 8's own results, which are kept outside the repository."""

import numpy as np
import pytest
from conftest import ROOT
from vpsc_outputs import blocks, degrees_between, last_texture

CASES = ROOT.parent / "shared/reference/vpsc"
SLIP = [
    "fcc_rolling_affine",
    "fcc_tension_secant",
    "fcc_tension_neff",
    "fcc_tension_tangent",
    "bcc_rolling_probes",
    "two_phase_rolling",
    "al_mts_rate_jump",
    "olivine_compression",
    "fcc_history",
]
TWINS = ["zr_twin_through", "zr_twin_inplane", "zr_density_300K_76K", "zr_density_76K"]

pytestmark = pytest.mark.skipif(not CASES.exists(), reason="there are no reference data")


def run(hpp, case, *flags):
    hpp("vpsc", CASES / case / "vpsc8.in", "-o", "out", *flags)
    for theirs in (CASES / case).glob("*.OUT"):
        if not theirs.name.startswith("TEX"):
            ours = blocks(hpp.folder / "out" / theirs.name)
            assert [list(table) for table in ours] == [list(table) for table in blocks(theirs)]
    return hpp.folder / "out"


def gap(ours, theirs, pattern, columns, relative=False, probes=True):
    """The largest difference in the columns whose headings start so."""
    gaps = [0]
    for file in theirs.glob(pattern):
        for found, wanted in zip(blocks(ours / file.name), blocks(file), strict=True):
            if not probes and {"Dvm", "STEP"} & set(wanted):
                continue
            for name in (name for name in wanted if name.startswith(columns)):
                gaps.append(
                    np.max(np.abs(found[name] - wanted[name]) / (np.abs(wanted[name]) if relative else 1))
                )
    return np.max(gaps)


def yield_gap(ours, theirs):
    if not (theirs / "PCYS.OUT").exists():
        return 0
    found, wanted = (np.array(list(blocks(folder / "PCYS.OUT")[0].values())[:2]) for folder in (ours, theirs))
    return np.max(np.linalg.norm(found - wanted, axis=0) / np.linalg.norm(wanted, axis=0))


def check(case, measured):
    print(case, {name: f"{value:.2g}" for name, (value, _) in measured.items()})
    assert {name: value for name, (value, limit) in measured.items() if not value <= limit} == {}


@pytest.mark.parametrize("case", SLIP)
def test_slip(hpp, case):
    ours, main = run(hpp, case), CASES / case
    converged = main / "converged"
    measured = {
        "stress": (gap(ours, converged, "STR_STR.OUT", "Svm", True), 1e-3),
        "activity": (gap(ours, converged, "ACT*", "MODE"), 0.002),
        "yield points": (yield_gap(ours, converged), 2e-3),
        "work and Taylor factor": (
            gap(ours, converged, "STR_STR.OUT", ("WORK", "WRATE", "TAYLAV"), True),
            5e-3,
        ),
        "active systems": (gap(ours, converged, "ACT*", "AVACS"), 0.05),
        "Young's modulus": (gap(ours, converged, "LANKFORD.OUT", "YOUNG", True), 2e-3),
    }
    if (converged / "LANKFORD.OUT").exists():
        found, wanted = (blocks(folder / "STR_STR.OUT")[-1] for folder in (ours, converged))
        measured["r"] = (
            np.max(np.abs(found["D22"] / found["D33"] * wanted["D33"] / wanted["D22"] - 1)),
            5e-3,
        )
    for file in main.glob("TEX*"):
        (axes, grains, weights), wanted = last_texture(ours / file.name), last_texture(file)
        angles = degrees_between(grains, wanted[1])
        measured[f"{file.stem} median"] = (np.median(angles), 0.2)
        measured[f"{file.stem} 95%"] = (np.percentile(angles, 95), 1)
        assert axes == pytest.approx(wanted[0], rel=0.02)
        assert weights == pytest.approx(wanted[2], abs=2e-7)
    check(case, measured)


@pytest.mark.parametrize("case", TWINS)
@pytest.mark.parametrize("constant", [False, True])
def test_twins(hpp, case, constant):
    """Real draws twin other grains than VPSC's, so its probes need the constant ones."""
    ours, main = run(hpp, case, *["--constant-draws"][:constant]), CASES / case
    found, wanted = (
        np.einsum("g,gi,gj->ij", weights, grains[:, 2], grains[:, 2])
        for _, grains, weights in (last_texture(folder / "TEX_PH1.OUT") for folder in (ours, main))
    )
    measured = {
        "stress": (gap(ours, main, "STR_STR.OUT", "Svm", True, constant), 0.03 if constant else 0.05),
        "activity": (gap(ours, main, "ACT*", "MODE", False, constant), 0.02 if constant else 0.05),
        "twins": (gap(ours, main, "ACT*", ("TWFR", "EFFR")), 0.01 if constant else 0.03),
        "c-axes": (np.max(np.abs(found - wanted)), 0.01 if constant else 0.09),
    }
    if constant:
        measured["yield points"] = (yield_gap(ours, main), 0.02)
        measured["densities"] = (gap(ours, main, "DIS_DEN.OUT", "Rho_tot", True), 0.03)
    check((case, constant), measured)
