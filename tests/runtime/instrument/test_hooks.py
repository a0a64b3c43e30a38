"""Hooked code is still the user's code."""

import gc
import inspect
import pickle
import subprocess
import sys
import weakref

import cloudpickle
import numpy as np
import pytest
from oracle import check, run

TOTAL = """
def total(x, scale=2.0, *, start=0):
    "Scaled sum."
    s = start
    for i in range(x.size):
        s += scale * x[i]
    return s
"""


def test_function_from_the_cell_is_an_ordinary_function():
    total = check(TOTAL + "answer = total(x)", "x = np.arange(9.0)").names["total"]
    assert (total.__name__, total.__qualname__, total.__doc__) == ("total", "total", "Scaled sum.")
    assert str(inspect.signature(total)) == "(x, scale=2.0, *, start=0)"
    assert inspect.getsource(total) == TOTAL.lstrip()


def test_function_compiles_again_in_another_process():
    total = check(TOTAL + "answer = total(x)", "x = np.arange(9.0)").names["total"]
    code = (
        "import pickle, sys, numpy; f = pickle.load(sys.stdin.buffer);"
        "pickle.dump((f(numpy.ones(10**6)), 'llvmlite' in sys.modules), sys.stdout.buffer)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code],
        input=cloudpickle.dumps(total),
        capture_output=True,
        check=True,
    )
    assert pickle.loads(done.stdout) == (2e6, True)


def test_function_from_an_earlier_cell_goes_native_through_its_twin():
    setup = """
    def report(x):
        s = 0.0
        for v in x:
            s += v
        print(s, x.tobytes())
    class Tank:
        def __init__(self): self.__levels = np.ones(9)
        def drain(self):
            levels = self.__levels
            for i in range(levels.size):
                levels[i] *= 0.5
            return levels.tobytes()
    tank, code = Tank(), report.__code__
    """
    result = check("report(np.ones(5))\nlevels = tank.drain()", setup, native=False)
    assert {line.number for line in result.report.native} >= {4, 11}
    assert result.names["report"].__code__ is result.names["code"]


def test_function_without_source_runs_as_it_is():
    setup = "exec('def f(n):\\n    for i in range(n): pass\\n    return i')"
    result = check("last = f(500)", setup, native=False)
    assert "source of `f` is missing" in str(list(result.report.refusals.values()))


def test_changed_global_and_redefined_helper_are_never_stale():
    check(
        """
        def term(i): return i * weight
        def series(n):
            s = 0
            for i in range(n):
                s += term(i)
            return s
        weight = 2
        first = series(10)
        weight = 0.5
        second = series(10)
        def term(i): return -i
        third = series(10)
        """
    )


def test_callee_reads_the_global_that_the_loop_has_just_assigned():
    check("def f(): return t * 2\nfor t in range(5):\n    out[t] = f()", "out = np.zeros(5)")


def test_loop_in_a_function_writes_cells_and_globals():
    result = check(
        """
        def outer():
            global calls
            total = 0
            peek = lambda: total
            for i in range(10):
                total += i
                calls += 1
            return peek()
        answer = outer()
        """,
        "calls = 0",
        native=False,
    )
    assert result.report.kernel_calls
    assert (result.names["answer"], result.names["calls"]) == (45, 10)


def test_return_from_inside_a_loop_and_loop_else():
    result = check(
        """
        def find(x, wanted):
            for i, (a, b) in enumerate(zip(x, x[1:])):
                if a + b == wanted:
                    return i
            else:
                i = -i
            return [i]
        found = [find(x, 7), find(x, 100)]
        """,
        "x = np.arange(9)",
        native=False,
    )
    assert result.report.kernel_calls
    assert result.names["found"] == [3, [-7]]


@pytest.mark.parametrize("items", ["reversed(range(9))", "reversed(x)", "zip(reversed(x), x)"])
def test_top_level_loop_over_a_built_in_iterator(items):
    check(f"n = 0\nfor item in {items}:\n    n += 1\n    x[8 - n] += 1", "x = np.arange(9)")


def test_loop_over_a_set_of_constants_keeps_cpythons_order():
    check("n = 0\nfor x in {100, 8, 17, 16, 24}:\n    n = 1000 * n + x")


def test_array_method_kept_in_a_loop_variable():
    result = check(
        "for i in range(3):\n    mean = x.mean\n    x[i] = mean()",
        "x = np.arange(8.0)",
        exact=False,
    )
    assert result.names["mean"].__self__ is result.names["x"]


def test_statement_that_does_not_compile_splits_its_run():
    result = check(
        "b = a * 2 + 1\nc = np.frombuffer(b.tobytes())[::-1]\nd = c * c - a",
        "a = np.arange(9.0)",
        native=False,
    )
    assert [line.number for line in result.report.native] == [1, 3]
    assert [line.number for line in result.report.refusals] == [2]


def test_code_that_looks_at_its_own_frame_sees_nothing_of_ours():
    result = check(
        """
        def names(n):
            for i in range(n):
                n += i
            return sorted(locals())
        inside = names(3)
        for k in range(3):
            k += 1
        outside = sorted(key for key in globals() if not key.startswith("__"))
        """,
        native=False,
    )
    assert result.names["inside"] == ["i", "n"]


def test_generator_is_closed_as_soon_as_the_loop_drops_it():
    result = check(
        """
        def items():
            try:
                yield from range(9)
            finally:
                print("closed")
        def first():
            for item in items():
                break
            print("after")
        first()
        """,
        native=False,
    )
    assert result.output == "closed\nafter\n"


def test_deleted_variable_stays_deleted():
    result = check(
        """
        def f(n):
            marker = 1
            for i in range(n):
                if i == 3:
                    del marker
            return marker
        f(9)
        """,
        native=False,
    )
    assert result.report.kernel_calls
    assert result.error[0] is UnboundLocalError


def test_function_handed_to_numba_has_no_hooks():
    cell = (
        TOTAL.replace("*, ", "") + "import numba\nanswer = numba.njit(total)(np.ones(4), 2.0, 0.0)"
    )
    assert check(cell, native=False).names["answer"] == 8


def test_loops_nested_as_deeply_as_python_allows():
    loops = "".join(f"{' ' * depth}for i{depth} in range(1):\n" for depth in range(20))
    assert check(f"n = 0\n{loops}{' ' * 20}n += 1", native=False).names["n"] == 1


@pytest.mark.parametrize("state", ["raise", "print"])
def test_errstate_that_wants_to_hear_keeps_the_code_in_numpy(state):
    cell = f"with np.errstate(divide={state!r}):\n    y = 1 / x + 1"
    assert check(cell, "x = np.zeros(9)", native=False).report.kernel_calls == 0


def test_arrays_die_as_soon_as_the_user_drops_them():
    cell = TOTAL + "y = x * 2 + 1\ns = total(y)\nz = np.sort(y)\nfor i in range(3): w = z * i"
    gc.disable()
    try:
        names = run(cell, "x = np.ones(99)").names
        watched = [weakref.ref(names.pop(name)) for name in "wxyz"]
        assert [reference() is None for reference in watched] == [True] * 4
    finally:
        gc.enable()
    assert names["total"](np.ones(2)) == 4
