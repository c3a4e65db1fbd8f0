"""A slow, plain solver in float64 that shares no code with hpp, written from the equations in the manual.

It reads the cases beside it. Run it to write results.json again, which takes about a minute.
Rigid crystals meet their equations all at once, by Newton's method on dense matrices, and every state follows
the classical Runge-Kutta rule in equal substeps.
"""

import itertools
import json
import re
import tomllib
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
GAS_CONSTANT = 8.314462618

# An orthonormal basis of deviators. The first is uniaxial along x, so tension frees the others of stress.
BASIS = np.array(
    [
        np.diag([2, -1, -1]) / np.sqrt(6),
        np.diag([0, 1, -1]) / np.sqrt(2),
        *[np.eye(3)[[i, j]].T @ np.eye(3)[[j, i]] / np.sqrt(2) for i, j in ((1, 2), (0, 2), (0, 1))],
    ]
)


def transposed(matrices):
    return np.swapaxes(matrices, -1, -2)


def skew(matrices):
    return (matrices - transposed(matrices)) / 2


def deviators(matrices):
    return np.einsum("...ij,aij->...a", matrices, BASIS)


def tensors(vectors):
    return np.einsum("...a,aij->...ij", vectors, BASIS)


def orientations(degrees):
    """Each takes crystal components to the sample's."""

    def turn(angles, i, j):
        matrices = np.tile(np.eye(3), (len(angles), 1, 1))
        matrices[:, i, i] = matrices[:, j, j] = np.cos(angles)
        matrices[:, j, i], matrices[:, i, j] = np.sin(angles), -np.sin(angles)
        return matrices

    first, tilt, last = np.radians(degrees).T
    return turn(first, 0, 1) @ turn(tilt, 1, 2) @ turn(last, 0, 1)


def nearest_rotations(matrices):
    left, _, right = np.linalg.svd(matrices)
    return left @ right


def equivalents(text, c_over_a, is_plane):
    """Unit vectors of a family in Miller's indices, with one sense of each."""
    indices = np.array(re.findall(r"-?\d", text), float)
    if len(indices) == 3:
        signs = list(itertools.product((1, -1), repeat=3))
        vectors = [np.multiply(order, sign) for order in itertools.permutations(indices) for sign in signs]
    else:
        angles = np.radians([0, 120, 240])
        axes = np.c_[np.cos(angles), np.sin(angles)] * (2 / 3 if is_plane else 1)
        height = indices[3] * (1 / c_over_a if is_plane else c_over_a)
        orders = itertools.permutations(indices[:3])
        vectors = [np.r_[order @ axes, sign * height] for order in orders for sign in (1, -1)]
    found = []
    for vector in vectors:
        unit = vector / np.linalg.norm(vector)
        if all(abs(unit @ other) < 1 - 1e-9 for other in found):
            found.append(unit)
    return found


class Crystal:
    """Its systems, and Voce's law or the extended one. A twin must be one that extends the c axis."""

    def __init__(self, material):
        self.constants = material
        self.exponent = 1 / material["rate_sensitivity"]
        systems = []
        for key in ("slip", "twins"):
            for entry in material.get(key, []):
                plane, direction = entry["family"].split("}")
                for n in equivalents(plane, material.get("c_over_a"), True):
                    for d in equivalents(direction, material.get("c_over_a"), False):
                        if abs(d @ n) < 1e-9:
                            sense = np.sign(d[2] * n[2]) if key == "twins" else 1
                            systems.append((np.outer(sense * d, n), n, entry.get("ratio", 1), key == "twins"))
        self.schmid, normals, self.ratios, self.one_way = map(np.array, zip(*systems, strict=True))
        self.latent = np.where(abs(normals @ normals.T) > 1 - 1e-9, 1, material.get("latent", 1))
        law = material["hardening"]
        self.initial = self.ratios * law.get("initial", law.get("tau0"))

    def slip_rates(self, resolved, strengths, temperature):
        """Also gives their derivatives."""
        constants = self.constants
        coldness = 1 / constants.get("reference_temperature", temperature) - 1 / temperature
        rate = constants["reference_rate"] * np.exp(
            constants.get("activation_energy", 0) / GAS_CONSTANT * coldness
        )
        secant = rate * abs(resolved / strengths) ** (self.exponent - 1) / strengths
        secant[self.one_way & (resolved < 0)] = 0
        return secant * resolved, secant * self.exponent

    def hardening_rates(self, strengths, slip, slip_rates):
        law = self.constants["hardening"]
        if "tau0" in law:
            decay = np.exp(-slip * law["theta0"] / law["tau1"])[:, None]
            line = law["tau1"] + law["theta1"] * slip[:, None]
            modulus = law["theta1"] * (1 - decay) + line * law["theta0"] / law["tau1"] * decay
        else:
            modulus = law["modulus"] * (1 - strengths / (self.ratios * law["saturation"])) ** law["exponent"]
        return self.ratios * modulus * (abs(slip_rates) @ self.latent)


def wave_responses(waves, stiffness):
    """The velocity gradient with which an incompressible medium yields to each deviator, in each wave."""
    across = transposed(np.linalg.svd(waves[:, None, :])[2][:, 1:])
    gradients = np.einsum("wip,wj->wpij", across, waves)
    strains = deviators(gradients)
    amplitudes = np.linalg.solve(strains @ stiffness @ transposed(strains), strains)
    return np.einsum("wpij,wpa->waij", gradients, amplitudes)


# For the stacked stretchings d and stresses s of all crystals, each scheme gives the matrices of its equation
# A (d - D) + B s = 0, and a function for each crystal's spin beyond the sample's.


class Taylor:
    def equation(self, deformation, compliances):
        size = 5 * len(compliances)
        return np.eye(size), np.zeros((size, size)), lambda excess: 0


class SelfConsistent:
    def __init__(self, scheme, exponent):
        self.line = 1 if scheme == "affine" else 1 / exponent
        self.softening = {"n_eff": 10, "tangent": exponent}.get(scheme, 1)
        self.medium = None
        heights, weights = np.polynomial.legendre.leggauss(32)
        height, azimuth = (part.ravel() for part in np.meshgrid(heights, np.arange(32) * np.pi / 32))
        radius = np.sqrt(1 - height**2)
        self.sphere = np.c_[radius * np.cos(azimuth), radius * np.sin(azimuth), height]
        self.weights = np.tile(weights, 32) / 64

    def equation(self, deformation, compliances):
        """Each call takes the medium one iteration further."""
        lines = self.line * compliances
        if self.medium is None:
            self.medium = np.linalg.inv(np.linalg.inv(lines).mean(0))
        stiffness = np.linalg.inv(self.medium)
        responses = wave_responses(self.sphere @ np.linalg.inv(deformation), stiffness)
        response = np.tensordot(self.weights, responses, 1)
        per_strain = np.linalg.inv(deviators(response))
        yielding = self.softening * np.linalg.inv(per_strain - stiffness)
        concentrations = np.linalg.inv(lines + yielding)
        medium = (lines @ concentrations).mean(0) @ np.linalg.inv(concentrations.mean(0))
        self.medium = (medium + medium.T) / 2
        count = len(lines)
        coupling = np.kron(np.eye(count) - 1 / count, yielding)
        return (
            np.eye(5 * count),
            coupling,
            lambda excess: np.tensordot(excess @ per_strain, skew(response), 1),
        )


class Grid:
    """Odd numbers of cells, in a periodic box of cubic cells that follow the mean deformation."""

    def __init__(self, cells):
        places = np.array(list(np.ndindex(*cells[::-1])))[:, ::-1]
        self.waves = ((places + cells // 2) % cells - cells // 2)[1:] / cells
        self.modes = np.exp(2j * np.pi * places @ self.waves.T) / np.sqrt(len(places))

    def equation(self, deformation, compliances):
        responses = wave_responses(self.waves @ np.linalg.inv(deformation), np.eye(5))
        spread = self.modes[:, None, None, :] * np.moveaxis(deviators(responses), 0, -1)
        size = 5 * len(compliances)
        compatible = (spread @ self.modes.conj().T).real.transpose(0, 1, 3, 2).reshape(size, size)

        def spins(excess):
            return np.einsum(
                "cw,wa,waij->cij", self.modes, self.modes.conj().T @ excess, skew(responses)
            ).real

        return np.eye(size) - compatible, compatible * np.trace(compliances.mean(0)) / 5, spins


def conditions_of(load):
    """The stretching, and which of its components are free of stress instead. A named load is tension."""
    if "L" in load:
        return deviators(np.array(load["L"])), np.zeros(5, bool)
    return np.eye(5)[0] * load["rate"] * np.sqrt(1.5), np.arange(5) > 0


class Rigid:
    """The state is F, the orientations, the strengths, each crystal's total slip and the temperature."""

    def __init__(self, crystal, scheme, grains, heat):
        self.crystal, self.scheme = crystal, scheme
        self.warming = 0.9e6 / (heat["density"] * heat["specific_heat"]) if heat else 0
        strengths = np.tile(crystal.initial, (len(grains), 1))
        self.start = [np.eye(3), grains, strengths, np.zeros(len(grains)), heat["initial"] if heat else 293]
        self.stresses = None

    def solve(self, scheme, load, state, schmid):
        """Gives the mean stretching, the slip rates and each crystal's spin beyond the sample's."""
        deformation, _, strengths, _, temperature = state
        stretching, is_free = conditions_of(load)
        count = len(schmid)
        free = np.tile(np.eye(5), (count, 1))[:, is_free]

        def resolved(stresses):
            return np.einsum("gsa,ga->gs", schmid, stresses)

        for _ in range(1000):
            rates, slopes = self.crystal.slip_rates(resolved(self.stresses), strengths, temperature)
            excess = np.einsum("gs,gsa->ga", rates, schmid) - stretching
            compliances = np.einsum("gs,gsa,gsb->gab", slopes, schmid, schmid)
            compliances += 1e-12 * np.trace(compliances.mean(0)) * np.eye(5)
            of_strain, of_stress, spins = scheme.equation(deformation, compliances)
            misfit = of_strain @ excess.ravel() + of_stress @ self.stresses.ravel()
            slope = np.einsum("rga,gab->rgb", of_strain.reshape(-1, count, 5), compliances)
            matrix = np.block(
                [
                    [of_stress + slope.reshape(of_stress.shape), -of_strain @ free],
                    [free.T / count, 0 * free.T @ free],
                ]
            )
            step = np.linalg.solve(matrix, -np.r_[misfit, self.stresses.mean(0)[is_free]])
            change = step[: 5 * count].reshape(count, 5)
            moves, loads = (abs(resolved(part) / strengths).max(1) for part in (change, self.stresses))
            size = max(moves / loads)
            if size < 1e-8:
                return stretching, rates, spins(excess)
            share = min(1, 0.2 / size)  # Far from the answer, a full step would overshoot the power law.
            self.stresses += share * change
            stretching[is_free] += share * step[5 * count :]
        raise ArithmeticError("Newton's method does not converge")

    def rates(self, load, state):
        deformation, grains, strengths, slip, _ = state
        dyads = grains[:, None] @ self.crystal.schmid @ transposed(grains)[:, None]
        if self.stresses is None:  # The first solve starts from Taylor's stresses.
            guess = conditions_of(load)[0]
            self.stresses = np.outer(1 / abs(deviators(dyads) @ guess / strengths).max(1), guess)
            self.solve(Taylor(), load, state, deviators(dyads))
        stretching, rates, spins = self.solve(self.scheme, load, state, deviators(dyads))
        gradient = np.array(load["L"]) if "L" in load else tensors(stretching)
        if "L" not in load:  # The axis of tension keeps its direction.
            gradient[0, 1:], gradient[1:, 0] = 2 * gradient[0, 1:], 0
        spins = spins + skew(gradient - np.einsum("gs,gsij->gij", rates, dyads))
        stress = self.stresses.mean(0)
        hardening = self.crystal.hardening_rates(strengths, slip, rates)
        heating = self.warming * stress @ stretching
        return [gradient @ deformation, spins @ grains, hardening, abs(rates).sum(1), heating], tensors(
            stress
        )


class Elastic:
    """Taylor's model of cubic crystals. The state is F, each Fe, strengths, total slip and back stresses."""

    def __init__(self, crystal, grains):
        self.crystal = crystal
        strengths = np.tile(crystal.initial, (len(grains), 1))
        self.start = [np.eye(3), grains, strengths, np.zeros(len(grains)), 0 * strengths]

    def rates(self, load, state):
        deformation, elastic, strengths, slip, back = state
        moduli, law = self.crystal.constants["elastic"], self.crystal.constants["back_stress"]
        strain = (transposed(elastic) @ elastic - np.eye(3)) / 2
        stress = strain * np.where(np.eye(3), moduli["c11"] - moduli["c12"], 2 * moduli["c44"])
        stress += moduli["c12"] * np.einsum("gii,jk->gjk", strain, np.eye(3))
        resolved = np.einsum("gij,sij->gs", stress, self.crystal.schmid)
        rates, _ = self.crystal.slip_rates(resolved - back, strengths, 293)
        gradient = np.array(load["L"])
        cauchy = elastic @ stress @ transposed(elastic) / np.linalg.det(elastic)[:, None, None]
        return [
            gradient @ deformation,
            gradient @ elastic - elastic @ np.tensordot(rates, self.crystal.schmid, 1),
            self.crystal.hardening_rates(strengths, slip, rates),
            abs(rates).sum(1),
            law["modulus"] * rates - law["recovery"] * back * abs(rates),
        ], cauchy.mean(0)


def model_of(case):
    crystal, solver = Crystal(case["material"]), case.get("solver", {})
    grains = orientations(np.loadtxt(HERE / case["texture"]["file"], delimiter=",", skiprows=1))
    if solver.get("elastic"):
        return Elastic(crystal, grains)
    scheme = Taylor()
    if solver.get("model") == "self_consistent":
        scheme = SelfConsistent(solver.get("scheme", "affine"), crystal.exponent)
    if solver.get("model") == "fft":
        text = (HERE / case["grid"]["file"]).read_text()
        scheme = Grid(np.array(re.search(r'Extent="(.*?)"', text)[1].split()[1::2], int))
        grains = grains[np.array(re.search(r'"ascii">(.*?)<', text, re.DOTALL)[1].split(), int)]
    return Rigid(crystal, scheme, grains, case.get("heat"))


def solve(name, fineness=1):
    """Gives the deviatoric stress and F after each step, and each orientation at the end."""
    case = tomllib.loads((HERE / f"{name}.toml").read_text())
    model = model_of(case)
    state, stresses, deformations = model.start, [], []

    def moved(rates, time):
        return [part + time * rate for part, rate in zip(state, rates, strict=True)]

    for load in case["load"]:
        strain = load["time"] * (np.linalg.norm(load["L"]) if "L" in load else load["rate"]) / load["steps"]
        substeps = int(np.ceil(fineness * strain / (4e-6 if isinstance(model, Elastic) else 0.01)))
        time = load["time"] / load["steps"] / substeps
        for _ in range(load["steps"]):
            for _ in range(substeps):
                slopes = [model.rates(load, state)[0]]
                for share in (0.5, 0.5, 1):
                    slopes.append(model.rates(load, moved(slopes[-1], share * time))[0])
                state = moved([a + 2 * b + 2 * c + d for a, b, c, d in zip(*slopes, strict=True)], time / 6)
            stresses.append(tensors(deviators(model.rates(load, state)[1])))
            deformations.append(state[0])
    return {"stress": np.array(stresses), "F": np.array(deformations), "grains": nearest_rotations(state[1])}


def rounded(values):
    return [float(f"{value:.6g}") for value in values.ravel()]


if __name__ == "__main__":
    lines = []
    for path in sorted(HERE.glob("*.toml")):
        result = solve(path.stem)
        result["grains"] = result["grains"][:, :, ::2].round(5)  # The crystal's x and z settle its y.
        lines.append(f'"{path.stem}": {json.dumps({key: rounded(result[key]) for key in result})}')
    (HERE / "results.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
