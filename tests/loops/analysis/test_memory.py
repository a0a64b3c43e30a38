"""Aliasing, the reuse of buffers, and the objects that a region hands back."""

import numpy as np
import oracle
import pytest
from emulator import emulated

from jupyter_graphmode.backend.emit.threaded_loops import emit_program
from jupyter_graphmode.backend.emit.watching import FlagWatch
from jupyter_graphmode.ir.errors import Declined
from jupyter_graphmode.runtime.memory.arena import Arena

SETUP = "a = np.arange(8.0); b = a * 2; c = a + 1; M = np.arange(48.0).reshape(6, 8); steps = 3\n"


def check(source, setup="", **options):
    with emulated():
        return oracle.check(source, SETUP + setup, **options)


@pytest.fixture
def allocations(monkeypatch):
    """The handle given for each request that reached NumPy."""
    handles, serve = [], Arena.serve

    def recording(arena):
        handles.append(serve(arena))
        return handles[-1]

    monkeypatch.setattr(Arena, "serve", recording)
    return handles


class TestAliasing:
    SWAPPING = "for i in range(steps):\n b[1:] = a[:-1] + 1\n {}"

    @pytest.mark.parametrize(
        ("step", "setup", "stored"),
        [
            ("a, b = b, a", "", 0),
            ("a, b, c = b, c, a", "", 0),
            ("a = b * 2", "", 1),
            ("a = b", "", 1),
            ("a, b = b, a", "b = a[:]", 1),
            ("a, b, c = b, c, a", "c = a", 1),
            ("if i == 1: b = a", "", 1),
        ],
    )
    def test_swapped_buffers_need_no_temporary_while_they_stay_apart(self, step, setup, stored):
        source = self.SWAPPING.format(step)
        check(source, setup)
        assert len(oracle.planned(source, SETUP + setup).stored) == stored

    def test_code_for_separate_arrays_is_not_run_on_overlapping_ones(self):
        setup = "def shift(x, y): x[1:] = y[:-1] + 1"
        run = check("for x, y in [(a, b), (a, a)]: id(shift(x, y))", setup, native=False)
        assert run.report.kernel_calls == 2


class TestBuffers:
    def test_a_time_loop_allocates_a_bounded_number(self, allocations):
        source = """
            for i in range(500):
                total = np.zeros(8)
                total[i % 8] = 1
                a, b = (np.roll(a, 1) + b + total) % 7, a
        """
        oracle.check(source, SETUP)
        assert len(allocations) <= 5

    def test_a_growing_array_is_seldom_allocated(self, allocations):
        check("for i in range(200): a = np.arange(len(a) + 1) + a[0]")
        assert len(allocations) < 30

    def test_a_result_owns_its_data_even_from_a_larger_buffer(self):
        run = check("for i in range(5): a = a[1:] + 1")
        assert run.names["a"].flags.owndata

    def test_too_many_live_arrays_are_declined(self):
        body = "".join(f" v{k} = a + {k}; v{k}[0] = 1\n" for k in range(64))
        with pytest.raises(Declined, match="more than 63 new arrays"):
            emit_program(oracle.planned(f"for i in range(2):\n{body}", SETUP), FlagWatch())

    def test_python_raises_its_own_memory_error(self):
        run = check("for i in range(3): a += 1; big = np.ones(2**45 * i)", native=False)
        assert issubclass(run.error[0], MemoryError)
        assert run.report.exits

    def test_a_size_that_wraps_round_does_not_reuse_a_buffer(self):
        source = """
            for size in range(5, 2**21 + 1, 2**21 - 5):
                x = np.ones(size)
                cube = f(x)
        """
        setup = "def f(x): return x[:, None, None] + (x[:, None] + x)"
        run = oracle.check(source, setup, native=False)
        assert run.error
        assert run.report.exits


class TestViews:
    @pytest.mark.parametrize(
        ("source", "is_one_object"),
        [
            ("x = y = a\nfor i in range(steps): x, y = a[1:], x", False),
            ("x = y = a\nfor i in range(steps): x = y = a[1:]", True),
            ("x, y = a[1:], a\nif steps: y = x", True),
            ("x, y = a[1:], a\nif steps: y = a[1:]", False),
        ],
    )
    def test_two_names_hold_one_object_only_if_they_would_in_python(self, source, is_one_object):
        body = "".join(f" {line}\n" for line in source.splitlines())
        setup = f"def f(a):\n{body} a += 1\n return x, y"
        names = check("for once in range(1): x, y = f(a)", setup).names
        assert (names["x"] is names["y"]) == is_one_object

    @pytest.mark.parametrize(
        "setup",
        [
            "v = M[::2, ::-1]",
            "v = M.T",
            "v = np.frombuffer(bytes(80))",
            "v = np.zeros(20, np.float32).view(np.float64)",
            "v = a[2:]; a.flags.writeable = False",
            "v = np.lib.stride_tricks.as_strided(a, (4,), (16,))",
        ],
    )
    def test_a_carried_view_of_an_input(self, setup):
        check("for i in range(steps): v = v[1:]; s = v.sum()", setup)

    def test_a_view_keeps_its_buffer(self):
        names = check("for i in range(steps): old = a[1:]; a = a * 2; new = a[1:]").names
        assert np.shares_memory(names["new"], names["a"])
        assert not np.shares_memory(names["old"], names["a"])


def test_an_exit_shows_a_column_major_working_copy_in_its_own_order():
    setup = """
def f(a):
    Q = np.zeros((8, 8))
    row = Q[1]
    for i in range(5):
        Q[:, i] = a + i
        for j in range(i):
            Q[:, i] += Q[:, j]
            if i == 3: return shown(Q, row)
def shown(*arrays):
    print([array.strides for array in arrays])
    return arrays
"""
    run = check("for once in range(1): Q, row = f(a)", setup, native=False)
    assert run.output == "[(64, 8), (8,)]\n"
    assert run.report.exits
