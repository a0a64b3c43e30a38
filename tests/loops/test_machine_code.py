"""What only compiled kernels can show: vector instructions, threads, and the bits of a sum."""

import ctypes
import re
import threading
import types

import numpy as np
import oracle
import pytest

from jupyter_graphmode.backend.emit.threaded_loops import emit_program
from jupyter_graphmode.backend.emit.watching import FlagWatch
from jupyter_graphmode.backend.jit import threads
from jupyter_graphmode.backend.jit.compilers import submit
from jupyter_graphmode.backend.jit.linker import compiled
from jupyter_graphmode.runtime.native import code

SETUP = "u, v = np.random.default_rng(0).random((2, 600, 700))"
STENCIL = "v[1:-1, 1:-1] = (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]) / 4"
VECTOR_ADD = re.compile(r"\bv?addpd\b|\bfadd(\.2d\b|\s+[vz]\d+\.2?d)")  # x86, Arm
PATIENCE = 60  # seconds; only a failing test waits this long


def assembly(source):
    return submit("listing", source).result().decode().partition("\0")[2]


@pytest.mark.parametrize(
    "source", [STENCIL, "w = np.roll(u, 1, 1) + np.roll(u, -1, 0)", "s = (u * v).sum()"]
)
def test_kernels_hold_vector_instructions(source):
    (kernel,) = emit_program(oracle.planned(source, SETUP), FlagWatch()).kernels
    assert VECTOR_ADD.search(assembly(kernel))


@pytest.mark.skipif(threads.thread_count() < 2, reason="needs two CPUs")
def test_a_large_stencil_runs_on_two_threads(monkeypatch):
    seen, both, wrappers = set(), threading.Event(), []

    def watched(source):
        function = compiled(source)
        if "def run(chunk" not in source:
            return function

        def run_chunk(*arguments):
            seen.add(threading.get_ident())
            if len(seen) > 1 or not both.wait(PATIENCE):
                both.set()
            prototype(function.address)(*arguments)

        signature = re.search(r"def run\((.*)\)", source)[1]
        prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(signature.split(",")))
        wrappers.append(prototype(run_chunk))
        return types.SimpleNamespace(address=ctypes.cast(wrappers[-1], ctypes.c_void_p).value)

    monkeypatch.setattr(code, "compiled", watched)
    oracle.check(STENCIL, SETUP)
    assert len(seen) > 1


def test_sums_have_the_same_bits_on_any_number_of_threads(monkeypatch):
    source = "s = (u * v).sum(); rows = (u - v).sum(axis=1); columns = (u / v).sum(axis=0)"
    results = set()
    for count in (1, 2, 5):
        monkeypatch.setattr(threads, "_pool", threads._start_pool(count) if count > 1 else 0)
        names = oracle.check(source, SETUP, exact=False).names
        results.add(b"".join(names[name].tobytes() for name in ("s", "rows", "columns")))
    assert len(results) == 1


def test_a_long_float32_sum_is_as_accurate_as_a_pairwise_one():
    run = oracle.check("s = (x * 2).sum()", "x = np.full(2**23, 0.1, np.float32)", exact=False)
    assert run.names["s"] == pytest.approx(float(np.float32(0.2)) * 2**23, rel=2e-6)


def test_every_kind_of_scalar_passes_through_the_frame():
    setup = "u, f, t, h = np.uint64(2**63 + 5), np.float32(0.1), np.True_, np.int8(-3)\n"
    source = "for i in range(3): u += np.uint64(1); f *= f; t = ~t; h = -h; B = ~B; B[i] = t"
    oracle.check(source, setup + "B = np.arange(8) > 3")


def test_a_loop_over_indices_holds_vector_instructions():
    source = "for i in range(1, 699): v[0, i] = u[0, i - 1] + u[0, i + 1]"
    driver = emit_program(oracle.planned(source, SETUP), FlagWatch()).driver
    assert VECTOR_ADD.search(assembly(driver))
