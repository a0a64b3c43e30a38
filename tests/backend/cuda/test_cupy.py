"""The simulator's stand-in for CuPy against CuPy itself, as far as that works with no GPU."""

import functools
import importlib
import types

import gpu_simulator
import numpy as np
import oracle
import pytest
from gpu_cells import KINDS, SETUP, check_on_gpu, on_gpu, only_simulated

from jupyter_graphmode.runtime.cuda import device_library

cupy = pytest.importorskip("cupy", reason="needs the extra `test-cuda`, `cuda12` or `cuda13`")


def test_cupy_has_all_that_the_stand_in_has():
    def compare(stand_in, real):
        for name, one in vars(stand_in).items():
            assert name.startswith("_") or hasattr(real, name), name
            if isinstance(one, types.SimpleNamespace | type) and not isinstance(real, type):
                compare(one, getattr(real, name))

    compare(gpu_simulator.stand_in_for_cupy(), cupy)
    with importlib.import_module("cupyx").errstate(linalg="raise"):
        assert issubclass(cupy.cuda.memory.OutOfMemoryError, MemoryError)


def test_cupy_has_the_library_functions():
    for name in device_library._FOR_CUPY - {"tensor_product"}:
        assert any(hasattr(module, name) for module in (cupy, cupy.linalg, cupy.fft)), name


def allocate(size):
    memory = gpu_simulator.Memory(size)
    return cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(memory.ptr, size, memory, 0), 0)


def as_cupy(array):
    pointer = allocate(array.nbytes)
    gpu_simulator.memory_at(pointer.ptr).bytes[:] = array.view("u1").ravel()
    return cupy.ndarray(array.shape, array.dtype, pointer)


@pytest.fixture
def real_arrays():
    """CuPy's own arrays and pointers, over the simulator's memory."""
    with on_gpu():
        stand_in = importlib.import_module("cupy")
        stand_in.ndarray, stand_in.asarray, stand_in.cuda.alloc = cupy.ndarray, as_cupy, allocate
        yield


@only_simulated
@pytest.mark.parametrize("kind", ["strided", "joined", "time loop"])
def test_buffers_are_real_arrays(kind, real_arrays):
    assert check_on_gpu(KINDS[kind].source).launches


@only_simulated
def test_inputs_and_results_are_real_arrays(real_arrays):
    source = "c = (a.T[::-1] * 2 + 1)[1:, ::-2]\nd = c.T\na[1:] += b[:-1]"
    run = functools.partial(oracle.run, source)
    want, got = run(SETUP, None), run(SETUP + "import cupy\na, b = map(cupy.asarray, (a, b))")
    assert not got.error and not got.report.refusals
    for name in "acd":
        array = got.names[name]
        assert type(array) is cupy.ndarray
        memory = gpu_simulator.memory_at(array.data.ptr)
        place = memory.bytes, array.data.ptr - memory.ptr, array.strides
        np.testing.assert_array_equal(
            np.ndarray(array.shape, array.dtype, *place), want.names[name]
        )
