"""Formatting, `print`, clocks and the pure functions that Python runs for native code."""

import gc
import sys
import time
import warnings

import pytest
from emulator import emulated
from oracle import check, run

SETUP = """
import io, statistics, sys, time
import scipy.interpolate, scipy.linalg, scipy.spatial
a, xs, table, name, out = np.arange(1.0, 7.0), [3, 1.5], {"k": [1, (2, None)]}, "Zoë 一", []
log = io.StringIO()
curve, tree = scipy.interpolate.CubicSpline(a, a**2), scipy.spatial.KDTree(a.reshape(3, 2).copy())
def report(n):
    print("at", n, end=";")
    a[0] += 1
    return n
"""


@pytest.mark.parametrize(
    "body",
    [
        "print()",
        "print(n, a[n], a, xs, table, name, None, (n, [n]), sep='|', flush=True)",
        "xs.append(n); print(xs); xs[0] += 1",
        "print(f'{n:>3} {a[n]:.2e} {name!r:^12} {a} {xs} {n / 3:.{n}f}')",
        "print('%d %s %5.2f' % (n, name, a[n]), '%s' % xs, '{} {x:03d}'.format(name, x=n))",
        "print(n, file=log); out.append(1)",
        "k = report(n)",
        "out.append(f'{n},{a[n]}' + str(a[n]) + repr(name) + format(n, 'b') + hex(n))",
        "table[str(a * n)] = n",
        "out.append((name.title(), name.zfill(n + 4), n.bit_length(), a[n].is_integer()))",
        "out.append(statistics.fmean(xs) + math.fsum(a) + np.kron(a, a)[n] + np.ediff1d(a)[n])",
        "out.append(scipy.linalg.solve(np.diag(a + n), a).tolist())",
        "out.append(curve(a + n).tolist() + [tree.query(a[:2] + n)[0]])",
    ],
)
def test_python_does_a_part(body):
    with emulated():
        got = check(f"for n in range(5):\n {body}", SETUP)
    want = run(f"for n in range(5):\n {body}", SETUP, None)
    assert got.report.kernel_calls == 1 and not got.report.exits
    assert got.names["log"].getvalue() == want.names["log"].getvalue()


@pytest.mark.parametrize(
    "body",
    [
        "print(n); total += 1 / (3 - n)",
        "print(n); total += xs[n]",
        "print('%d' % (a[n] if n < 3 else math.nan))",
        "print(n); total += sum([(out.append(k), 1 / (3 - n))[1] for k in xs])",
        "print(n, file=log); total += n\n if n == 2: log.close()",
    ],
)
@pytest.mark.parametrize("fail_at", [None, 2])
def test_each_line_is_printed_once_and_in_order(body, fail_at):
    with emulated(fail_at=fail_at):
        got = check(f"total = 0\nfor n in range(5):\n {body}", SETUP, native=False)
    assert got.error and got.report.kernel_calls


def test_replay_for_a_warning_prints_nothing():
    got = check("for n in range(3):\n print(n)\n a[n] = np.log(a[n] - 2)", SETUP)
    assert got.warnings and got.output == "0\n1\n2\n"


@pytest.mark.parametrize(
    "body",
    [
        "print(n, file=Loud())",
        "print(loud)",
        "out.append(f'{[loud]}')",
        "out.append(np.frompyfunc(loud.write, 1, 1)(n))",
    ],
)
def test_code_of_the_users_is_never_called_back(body):
    setup = """
class Loud:
    def write(self, text): out.append(n)
    def __repr__(self): return str(n)
loud = Loud()
"""
    check(f"for n in range(3):\n {body}", SETUP + setup, native=False)


def test_warning_of_a_library_comes_from_the_users_line():
    source = "for n in range(3):\n out.append(scipy.linalg.solve(np.diag(a ** (-20.0 * n)), a)[0])"
    filters = list(warnings.filters)
    got, want = check(source, SETUP, native=False), run(source, SETUP, None)
    assert got.report.exits and warnings.filters == filters
    places = [[(one.category, one.lineno) for one in both.warnings] for both in (got, want)]
    assert places[0] == places[1] != []


def test_evaluator_that_shares_an_array_with_the_loop_stays_in_python():
    source = """
    line = scipy.interpolate.interp1d(np.arange(6.0), a, copy=False, assume_sorted=True)
    for n in range(5):
        a[1:] = a[:-1] + 1
        out.append(line(a / 20).tolist())
    """
    check(source, SETUP, native=False)


@pytest.mark.parametrize("clock", ["perf_counter", "time", "monotonic_ns", "process_time"])
def test_clock(clock):
    source = f"for n in range(50):\n out.append(time.{clock}())"
    before = getattr(time, clock)()
    got = run(source, SETUP)
    times = [before, *got.names["out"], getattr(time, clock)()]
    assert got.report.kernel_calls and not got.report.refusals
    assert times == sorted(times) and times[1] < times[-2] and {*map(type, times)} == {type(before)}


def test_calling_back_leaks_nothing():
    source = "total = 0\nfor n in range(20_000):\n total += len(f'{n} {name}')"
    run(source, SETUP)
    gc.collect()
    before = sys.getallocatedblocks()
    assert run(source, SETUP).report.kernel_calls
    gc.collect()
    assert sys.getallocatedblocks() - before < 5000
