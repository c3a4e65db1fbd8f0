"""What hpp asks of the library that an array comes from."""

import numpy as np
import pytest

import hpp

CPU = hpp.Context("cpu", 1)
HOST, CUDA, MANAGED = 1, 2, 13


class Offered:
    """Claims to be on a device and records the streams that it is given, but hands over host memory."""

    def __init__(self, values, device):
        self.values, self.device, self.streams = values, device, []

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, *, stream=None, max_version=None):
        self.streams.append(stream)
        return self.values.__dlpack__()


class OfferedUnversioned(Offered):
    def __dlpack__(self, *, stream=None):
        return super().__dlpack__(stream=stream)


@pytest.mark.parametrize("kind", [Offered, OfferedUnversioned])
@pytest.mark.parametrize(("device", "stream"), [(HOST, None), (CUDA, 1), (MANAGED, 1)])
def test_a_gpu_array_is_asked_for_on_the_default_stream(kind, device, stream):
    velocity = np.random.default_rng(1).uniform(-0.01, 0.01, (2, 3, 4, 3))
    given, out, source = (kind(values, device) for values in (velocity, 0 * velocity, velocity[0].copy()))
    fluid = hpp.Fluid((2, 3, 4), 0.1, context=CPU)
    fluid.write("velocity", given if stream else velocity)
    fluid.read_into("velocity", out)
    solver = hpp.Poisson((3, 4, 3), "PND", context=CPU)
    solver.solve_in_place(source)
    assert given.streams == ([1] if stream else [])
    assert out.streams == source.streams == [stream]
    assert out.values == pytest.approx(velocity)
    assert source.values == pytest.approx(solver.solve(velocity[0]))
