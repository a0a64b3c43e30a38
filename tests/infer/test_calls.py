"""Closures, decorators, keywords, `with` and imports in native code, against CPython."""

import pytest
from emulator import emulated
from oracle import check, float_errors, run

SETUP = """
import functools
a, xs, options = np.arange(6.0), [3, 1, 4], {"slope": 2.0, "offset": 1}
def line(x, slope=1.0, offset=0): return slope * x + offset
def collect(x, **more):
    return x + len(more) + more.get("slope", 0) + (more["offset"] if "offset" in more else 0)
def counted(function):
    @functools.wraps(function)
    def wrapper(*args, **keywords):
        Cell.calls += 1
        return function(*args, **keywords)
    return wrapper
wrapped = counted(line)
def adder(n):
    step = 2 * n
    if n > 2:
        return lambda x: x + step
    step += 1
    def add(x, extra=n): return x + step + extra
    return add
def apply(function, x):
    a[0] += 1
    return function(x)
class Cell:
    calls = 0
    def __init__(self):
        self.number = Cell.calls
        Cell.calls += 1
        if self.number % 2: self.is_odd = True
class Depth:
    level = deepest = 0
    def __init__(self, swallows): self.level, self.errors, self.swallows = 0, 0, swallows
    def __enter__(self):
        self.level += 1
        return self.level
    def __exit__(self, kind, error, traceback):
        self.level -= 1
        self.errors += kind is not None
        return self.swallows
depth, lenient = Depth(False), Depth(True)
"""
ENDING = "\nexec('calls = Cell.calls')"


@pytest.mark.parametrize(
    "body",
    [
        "total += line(n, **options)",
        "total += collect(n, **options) + collect(n) + collect(n, slope=n)",
        "total += wrapped(n, offset=2) + wrapped(*xs)",
        "total += adder(n)(1)",
        "f = adder(n); total += f(1)",
        "f = lambda x: x * n; total += apply(f, 2)",
        "def f(x, k=n): return x * k + total\n total += f(2)",
        "total += sum([apply(lambda x: x * k, n) for k in xs])",
        "import math as m\n from math import floor\n total += floor(m.sqrt(n))",
        "cell = Cell(); total += cell.number + hasattr(cell, 'is_odd') + cell.calls",
        "total += getattr(Cell(), 'is_odd', 5) + callable(line) + hasattr(a, 'shape')",
        "with depth as k, lenient: total += k + lenient.level",
    ],
)
def test_call(body):
    with emulated():
        got = check(f"total = 0\nfor n in range(5):\n {body}{ENDING}", SETUP, native=False)
    assert set(got.report.refusals.values()) <= {"`exec` is not compiled"}
    assert got.report.kernel_calls


def test_function_that_a_loop_defines_works_afterwards():
    source = """
    def sweep():
        for n in range(5):
            f, g = adder(n), lambda x: x * n
            same = f
        n = 10
        return f(1), g(1), same is f, f.__qualname__
    result = sweep()
    for k in range(3):
        def h(x: int, step=k): return x + step + k
    k = 7
    later = eval("h(1), h.__annotations__, h.__defaults__")
    """
    with emulated():
        got = check(source, SETUP, native=False)
    assert got.names["result"][:3] == (9, 10, True) and got.report.kernel_calls >= 2


def test_exit_in_a_closure_shares_its_makers_variables():
    source = """
    def outer(n):
        scale = n
        def inner(x):
            a[1] += 1
            if x == 3: id(x)
            return x * scale
        first = inner(n)
        scale += 1
        return first + inner(1)
    for n in range(5):
        a[n] = outer(n)
    """
    with emulated():
        assert check(source, SETUP, native=False).report.exits


@pytest.mark.parametrize("manager", ["depth", "lenient", "lenient, depth"])
@pytest.mark.parametrize("body", ["total += xs[n]", "if n == 2: id(n)"])
def test_exit_inside_with(manager, body):
    source = f"""
    def f(total):
        for n in range(5):
            with {manager}:
                a[n] = step = n
                {body}
                step = 0
            total += step
        return total
    result = f(0)
    """
    with emulated():
        assert check(source, SETUP, native=False).report.exits


@pytest.mark.parametrize("ignored", ["all", "divide", "invalid", "over"])
def test_error_state_hides_only_what_it_names(ignored):
    source = f"""
    def ratio(x):
        with np.errstate({ignored}="ignore"):
            return x / a
    b = np.zeros((2, 6))
    for n in range(2):
        b[n] = ratio(a + n)
    """
    assert float_errors(check(source, SETUP)) == float_errors(run(source, SETUP, None))


def test_error_state_holds_after_an_exit():
    source = """
    for n in range(3):
        with np.errstate(divide="ignore", invalid="ignore"):
            a[5] = n
            if n == 1: id(n)
            b = 1 / a
    """
    got = check(source, SETUP, native=False)
    assert got.report.exits and not got.warnings
