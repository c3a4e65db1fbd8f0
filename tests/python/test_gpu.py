"""Arrays of CuPy and PyTorch are worked on where they are."""

import numpy as np
import pytest

import hpp

pytestmark = pytest.mark.skipif(not hpp.cuda_available(), reason="no GPU")


@pytest.fixture(params=["cupy", "torch"])
def transfers(request):
    """To the GPU, and back."""
    library = pytest.importorskip(request.param)
    if request.param == "cupy":
        return library.asarray, library.asnumpy
    return lambda values: library.as_tensor(values, device="cuda"), lambda values: values.cpu().numpy()


@pytest.mark.parametrize(("precision", "kind", "error"), [("double", "f8", 1e-12), ("single", "f4", 1e-5)])
def test_poisson_solves_in_place(transfers, precision, kind, error):
    upload, download = transfers
    f = np.random.default_rng(1).normal(size=(5, 6, 7)).astype(kind)
    on_cpu, on_gpu = (
        hpp.Poisson(f.shape, "PND", precision=precision, context=hpp.Context(device))
        for device in ("cpu", "cuda")
    )
    shared = upload(f)
    on_gpu.solve_in_place(shared)
    assert download(shared) == pytest.approx(on_cpu.solve(f), abs=error)
    with pytest.raises(hpp.InputError, match="not on the context's device"):
        on_cpu.solve_in_place(shared)
    with pytest.raises(hpp.InputError, match="not on the context's device"):
        on_gpu.solve_in_place(f)


def test_a_fluid_reads_and_fills_gpu_arrays(transfers):
    upload, download = transfers
    velocity = np.random.default_rng(1).uniform(-0.01, 0.01, (2, 3, 4, 3))
    on_cpu, on_gpu = (hpp.Fluid((2, 3, 4), 0.1, context=hpp.Context(device)) for device in ("cpu", "cuda"))
    on_cpu.write("velocity", velocity)
    on_gpu.write("velocity", upload(velocity))
    on_cpu.step(3)
    on_gpu.step(3)
    out = upload(np.zeros_like(velocity))
    on_gpu.read_into("velocity", out)
    assert download(out) == pytest.approx(on_cpu.read("velocity"), abs=1e-14)
