"""The Poisson solver and the fluid, against stencils and closed forms."""

import numpy as np
import pytest

import hpp

CPU = hpp.Context("cpu")


class Foreign:
    """An array of another library: it offers DLPack and nothing else."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@pytest.mark.parametrize(("precision", "kind", "error"), [("double", "f8", 1e-11), ("single", "f4", 1e-3)])
def test_poisson_inverts_the_stencil(precision, kind, error):
    u = np.random.default_rng(1).normal(size=(5, 6, 7))
    along_x = np.roll(u, 1, 2) - 2 * u + np.roll(u, -1, 2)
    along_y = np.diff(u, 2, 1, prepend=u[:, :1], append=u[:, -1:])
    along_z = np.diff(u, 2, 0, prepend=-u[:1], append=-u[-1:])
    f = along_x / 0.5**2 + along_y / 2**2 + along_z / 3**2 - 0.1 * u
    solver = hpp.Poisson(u.shape, "PND", spacing=(0.5, 2, 3), precision=precision, context=CPU)
    for form in (f, np.asfortranarray(f), f.tolist(), Foreign(f)):
        found = solver.solve(form, screening=0.1)
        assert found.dtype == kind
        assert found == pytest.approx(u, abs=error)
    shared = f.astype(kind)
    solver.solve_in_place(Foreign(shared), screening=0.1)
    assert shared == pytest.approx(u, abs=error)


def test_poisson_reports_the_mean_that_it_removes():
    solver = hpp.Poisson((2, 3, 4), "PPN")
    assert solver.solve(np.full((2, 3, 4), 7)) == pytest.approx(0)
    assert solver.removed_mean == pytest.approx(7)


@pytest.mark.parametrize(
    ("values", "saying"),
    [
        (np.ones((2, 3, 4), "f4"), "float64"),
        (np.ones((4, 3, 2)), r"shape \(2, 3, 4\)"),
        (np.ones((4, 3, 2)).T, "contiguous"),
        (np.frombuffer(bytes(192)).reshape(2, 3, 4), "writable"),
        (np.ones((2, 3, 4)).tolist(), "DLPack"),
        (np.full((2, 3, 4), np.inf), "finite"),
    ],
)
def test_work_in_place_is_never_done_on_a_copy(values, saying):
    with pytest.raises(hpp.InputError, match=saying):
        hpp.Poisson((2, 3, 4), "DDD", context=CPU).solve_in_place(values)


def test_a_channel_has_poiseuille_flow_in_si_units():
    spacing, viscosity, density, force = 1e-6, 1e-6, 1000, 1e6
    fluid = hpp.Fluid(
        (2, 10, 3), viscosity, force_density=(force, 0, 0), spacing=spacing, time_step=2e-7, density=density
    )
    solid = np.zeros((2, 10, 3), bool)
    solid[:, [0, -1]] = True
    wall = fluid.add_wall(solid)
    fluid.step(1500)
    y = (np.arange(8) + 0.5) * spacing
    parabola = force / (2 * density * viscosity) * y * (8 * spacing - y)
    assert fluid.read("velocity")[1, 1:-1, 2, 0] == pytest.approx(parabola, rel=1e-6)
    assert fluid.wall_force(wall)[0] == pytest.approx(force * 48 * spacing**3, rel=1e-6, abs=0)
    slit = 0.8 * (8**2 / 12 + 1 / 24)  # The mean over nodes of a parabola.
    assert hpp.permeability(~solid, 2) == pytest.approx(4 * np.diag([slit, 0, slit]), rel=1e-4, abs=1e-8)


@pytest.mark.parametrize(("precision", "kind"), [("double", "f8"), ("single", "f4")])
def test_a_fluid_is_written_read_and_restored(precision, kind):
    velocity = np.random.default_rng(1).uniform(-0.01, 0.01, (2, 3, 4, 3))
    first, second = (hpp.Fluid((2, 3, 4), 0.1, precision=precision) for _ in range(2))
    first.write("velocity", velocity)
    out = np.empty(velocity.shape, kind)
    first.read_into("velocity", Foreign(out))
    assert out == pytest.approx(velocity, abs=1e-7)
    first.step(3)
    first.save("fluid.bin")
    second.restore("fluid.bin")
    assert second.steps == 3
    assert (second.read("populations") == first.read("populations")).all()


def test_a_fluid_names_its_faults():
    fluid = hpp.Fluid((2, 2, 2), 0.1, force_density=(0.01, 0, 0))
    with pytest.raises(hpp.InputError, match="velocity"):
        fluid.read("speed")
    with pytest.raises(hpp.InputError, match="whole"):
        fluid.add_wall(np.full((2, 2, 2), 0.5))
    with pytest.raises(hpp.InputError, match="True or False"):
        hpp.permeability(np.arange(8).reshape(2, 2, 2))
    with pytest.raises(hpp.UnstableFlow):
        fluid.step(10000)


def test_a_scan_s_faces_are_joined_only_when_asked():
    z, _, x = np.indices((24, 6, 16))
    ramp = abs(z - x - 4) < 3
    with pytest.raises(hpp.InputError, match="faces across x do not match"):
        hpp.permeability(ramp)
    assert hpp.permeability(ramp, periodic=True, tolerance=1e-3)[0, 0] == 0
