"""Pulls a notched bar in scikit-fem, with a polycrystal at each integration point (docs/material-points.md).

python3 notched_bar.py libhpp_points.so CASE.toml
"""

import ctypes
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy.sparse
import skfem
from numpy.typing import NDArray

Array = NDArray[np.float64]

PLACES = np.array([[0, 5, 4], [5, 1, 3], [4, 3, 2]])  # Of a symmetric tensor's components.
RELATIVE_DEFORMATION = 1
RATE = 1e-3  # Of the bar's strain, in 1/s.


class Points:
    """hpp's C interface."""

    def __init__(self, library: str, case: str, count: int) -> None:
        self.library = ctypes.CDLL(library)
        self.library.hpp_last_error.restype = ctypes.c_char_p
        self.handle = ctypes.c_void_p()
        self.seconds = 0.0  # Of processor time in hpp's steps.
        self.call("create", ctypes.byref(self.handle), case.encode(), ctypes.c_int64(count), b"cpu", None, 0)
        self.seconds = 0.0

    def call(self, name: str, *arguments: object) -> None:
        start = time.process_time()
        if getattr(self.library, "hpp_points_" + name)(*arguments) != 0:
            raise RuntimeError(self.library.hpp_last_error().decode())
        self.seconds += time.process_time() - start

    def update(self, relative: Array, duration: float) -> tuple[Array, Array]:
        """The Cauchy stress and the tangent as full tensors, with NaN where a point fails."""
        relative = np.ascontiguousarray(relative)
        shape = relative.shape[:-2]
        stress, tangent, status = np.empty((*shape, 6)), np.empty((*shape, 6, 6)), np.empty(shape, np.int32)
        self.call(
            "update",
            self.handle,
            RELATIVE_DEFORMATION,
            relative.ctypes,
            ctypes.c_double(duration),
            stress.ctypes,
            tangent.ctypes,
            status.ctypes,
        )
        return stress[..., PLACES], tangent[..., PLACES[:, :, None, None], PLACES]

    def commit(self) -> None:
        self.call("commit", self.handle)

    def close(self) -> None:
        self.library.hpp_points_destroy(self.handle)


@skfem.LinearForm
def internal_force(v: skfem.DiscreteField, w: dict[str, Array]) -> Array:
    return np.einsum("ijeq,ijeq->eq", w["piola"], v.grad)


def stiffness(basis: skfem.Basis, moduli: Array) -> scipy.sparse.csr_matrix:
    """The form grad v : moduli : grad u. A BilinearForm would make 3600 calls for these elements."""
    gradients = np.array([function[0].grad for function in basis.basis])
    stresses = np.einsum("ijkleq,bkleq->bijeq", moduli * basis.dx, gradients)
    local = np.einsum("aijeq,bijeq->abe", gradients, stresses)
    rows, columns = np.broadcast_arrays(basis.element_dofs[:, None], basis.element_dofs[None])
    return scipy.sparse.csr_matrix((local.ravel(), (rows.ravel(), columns.ravel())))


def first_piola(gradient: Array, stress: Array, tangent: Array) -> tuple[Array, Array]:
    """P and dP/dF, with the element and the point last, as scikit-fem has them."""
    volume, undo = np.linalg.det(gradient), np.linalg.inv(gradient)

    def term(indices: str) -> Array:
        return np.einsum(indices + "->...ijkl", np.eye(3), stress) / 2

    spatial = tangent + term("ik,...jl") - term("il,...jk") - term("jk,...il") - term("jl,...ik")
    return (
        np.einsum("eq,eqij,eqJj->iJeq", volume, stress, undo),
        np.einsum("eq,eqijkl,eqJj,eqLl->iJkLeq", volume, spatial, undo, undo, optimize=True),
    )


def notched_mesh(along: int, across: int, through: int) -> skfem.MeshHex:
    """An eighth of a flat bar, 8 long, 4 wide and 1 thick, whose notches take a quarter of its width."""
    mesh = skfem.MeshHex.init_tensor(
        4 * np.linspace(0, 1, along + 1) ** 1.7,
        np.linspace(0, 2, across + 1),
        np.linspace(0, 0.5, through + 1),
    )
    x, y, z = mesh.p
    return skfem.MeshHex(np.array([x, y * (1 - 0.25 * np.exp(-(x**2) / 0.5)), z]), mesh.t)


@dataclass
class Step:
    stretch: float
    force: float
    residuals: list[float]  # Of each Newton iteration, over the norm of the reactions.
    seconds: float  # In hpp, so far.


def pull(
    library: str, case: str, mesh: skfem.MeshHex, strains: Array, tolerance: float = 1e-7
) -> Iterator[Step]:
    """Holds the three planes through the origin, and moves the far end to each logarithmic strain in turn."""
    # Twenty nodes and eight integration points, which do not lock in plastic flow.
    basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementHexS2()), intorder=3)
    length = mesh.p[0].max()

    def on_plane(axis: int, place: float) -> NDArray[np.int32]:
        return basis.get_dofs(lambda x: np.isclose(x[axis], place)).all(f"u^{axis + 1}")

    moved = on_plane(0, length)
    held = np.concatenate([moved, *(on_plane(axis, 0) for axis in range(3))])
    points = Points(library, case, basis.dx.size)
    committed = np.broadcast_to(np.eye(3), (*basis.dx.shape, 3, 3))

    def evaluate(displacement: Array, duration: float) -> tuple[Array, Array, Array, float]:
        gradient = np.eye(3) + np.moveaxis(basis.interpolate(displacement).grad, (0, 1), (2, 3))
        piola, moduli = first_piola(gradient, *points.update(gradient @ np.linalg.inv(committed), duration))
        forces = internal_force.assemble(basis, piola=piola)
        return gradient, forces, moduli, float(np.linalg.norm(np.delete(forces, held)))

    def solve(moduli: Array, forces: Array, given: Array) -> Array:
        return skfem.solve(*skfem.condense(stiffness(basis, moduli), -forces, given, D=held))

    # The first step starts from the elastic solution, and each later one from the velocity of the last.
    displacement, pattern = basis.zeros(), basis.zeros()
    pattern[moved] = 1
    pattern = solve(evaluate(displacement, 1)[2], basis.zeros(), pattern)
    for strain, duration in zip(strains, np.diff(strains, prepend=0) / RATE, strict=True):
        start, travel = displacement, length * np.expm1(strain) - displacement[moved[0]]
        displacement = start + travel * pattern
        gradient, forces, moduli, misfit = evaluate(displacement, duration)
        residuals = [misfit / float(np.linalg.norm(forces[held]))]
        while not residuals[-1] < tolerance:
            change, before = solve(moduli, forces, basis.zeros()), misfit
            for share in 0.5 ** np.arange(8):
                gradient, forces, moduli, misfit = evaluate(displacement + share * change, duration)
                if misfit < before:
                    break
            displacement = displacement + share * change
            residuals.append(misfit / float(np.linalg.norm(forces[held])))
            if len(residuals) > 30 or np.isnan(misfit):
                raise RuntimeError(f"no equilibrium at a strain of {strain:g}; take smaller steps")
        points.commit()
        committed, pattern = gradient, (displacement - start) / travel
        yield Step(float(np.exp(strain)), float(forces[moved].sum()), residuals, points.seconds)
    points.close()


if __name__ == "__main__":
    print("stretch,force,iterations")
    for step in pull(sys.argv[1], sys.argv[2], notched_mesh(4, 2, 1), np.geomspace(1e-4, 0.01, 12)):
        print(f"{step.stretch:.6f},{step.force:.6g},{len(step.residuals) - 1}")
