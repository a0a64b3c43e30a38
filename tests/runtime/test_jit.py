import concurrent.futures
import multiprocessing

import numpy as np
import pytest

import jupyter_graphmode
from jupyter_graphmode import jit
from jupyter_graphmode.runtime.context import Context, running


def smooth(u, steps):
    u = u.copy()
    for _ in range(steps):
        u[1:-1] = 0.5 * (u[2:] + u[:-2])
    return u


def kernel_calls(function, *args):
    with running(context := Context()):
        function(*args)
    return context.report.kernel_calls


def test_only_the_documented_names_are_exported():
    names = "ArgType GraphModeError SparseFunc jit last_run parse sparsify"
    assert jupyter_graphmode.__all__ == names.split()


@pytest.mark.parametrize(("mode", "calls"), [("auto", 0), ("always", 2), ("never", 0)])
def test_compile_keyword(mode, calls):
    fast, u = jit(compile=mode)(smooth), np.arange(20.0) ** 2
    np.testing.assert_array_equal(fast(u, 3), smooth(u, 3))
    assert kernel_calls(fast, u, 3) == calls


def test_large_call_compiles_after_many_small_ones():
    fast = jit(smooth)
    for _ in range(200):
        fast(np.ones(8), 1)
    assert kernel_calls(fast, np.ones(100_000), 300) == 1


def test_threads_share_one_function():
    fast = jit(compile="always")(smooth)
    inputs = [np.arange(60_000.0) ** 2 % (k + 5) for k in range(8)]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        results = list(pool.map(fast, inputs, [40] * 8))
    for u, result in zip(inputs, results, strict=True):
        np.testing.assert_array_equal(result, smooth(u, 40))
    assert kernel_calls(fast, inputs[0], 40)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_child_runs_and_compiles():
    fast, u = jit(compile="always")(smooth), np.arange(200_000.0) % 7
    assert kernel_calls(fast, u, 5)

    def child():
        single = u.astype(np.float32)
        assert np.array_equal(fast(u, 5), smooth(u, 5))
        assert kernel_calls(fast, single, 5)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join(60)
    assert process.exitcode == 0
