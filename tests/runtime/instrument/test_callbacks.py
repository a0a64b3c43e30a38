"""Functions that a library calls back: lambdas, and those of plain cells."""

import signal
import sys
import threading
import weakref

import numpy as np
import pytest
from oracle import check, float_errors, run

from jupyter_graphmode import jit
from jupyter_graphmode.runtime.fast_entry import cached_frames
from jupyter_graphmode.runtime.fast_entry.hook import FastEntry
from jupyter_graphmode.runtime.memory.packing import Misfit

SETUP = """
import collections, functools, inspect, itertools
from scipy import integrate, optimize
each = functools.partial(map)  # `map` itself would be compiled
def drain(f, *columns): collections.deque(each(f, *columns), 0)
def lorenz(y, t, s=10, r=28.0, *, b=8 / 3):
    return [s * (y[1] - y[0]), y[0] * (r - y[2]) - y[1], y[0] * y[1] - b * y[2]]
def spring(y, t, k):
    position, speed = y
    rates = [speed, -k * position - 0.1 * speed * abs(speed)]
    return rates
def wave(v): return np.sqrt(v) * np.sqrt(v + 1) / np.sqrt(v + 2)
class Pendulum:
    def __init__(self): self.g = 9.8
    def rates(self, y, t): return np.array([y[1], -self.g * y[0]])
times, values = np.linspace(0, 9, 50), np.linspace(1, 2, 1000)
"""


def called_back(cell, least=100, setup=SETUP, **options):
    result = check(cell, setup, native=False, **options)
    assert max(record.calls for record in result.report.native.values()) >= least
    return result


@pytest.mark.parametrize(
    "call",
    [
        "integrate.odeint(lorenz, [1.0, 1, 1], times)",
        "integrate.odeint(func=spring, y0=[1.0, 0], t=times, args=(2.0,))",
        "integrate.odeint(Pendulum().rates, [1.0, 0], times)",
        "integrate.odeint(functools.partial(spring, k=2.0), [1.0, 0], times)",
        "integrate.odeint(lambda y, t: spring(y, t, 3.0), [1.0, 0], times)",
        "integrate.dblquad(lambda u, v: wave(u) * v, 1, 2, 1, 2)",
        "[integrate.quad(lambda v: wave(v) * k, 1, 2) for k in range(30)]",
        "[integrate.quad(lambda v, k=k: wave(v) * k, 1, 2) for k in range(30)]",
        "[optimize.brentq(lambda v: wave(v) - k, 0, 1e4) for k in range(1, 30)]",
        "optimize.fmin(lambda p: wave(p[0] * p[0]) + (p[1] - p[0] - 1) * p[1], [3.0, 2], disp=0)",
        "np.vectorize(wave)(values)",
    ],
)
def test_libraries_call_native_code(call):
    called_back(f"result = {call}", 50)


def test_a_chaotic_system_keeps_every_bit():
    cell = """
    def driven(y, t): return [y[1], 1.2 * np.cos(t * 2 / 3) - np.sin(y[0]) - np.tanh(y[1]) / 2]
    path = integrate.odeint(driven, [0.2, 0], times * 30)
    area = integrate.quad(lambda v: np.exp(-v) * np.log(v) * np.arctan2(v, 2) ** 3, 0, 50)
    """
    called_back(cell, 1000)


@pytest.mark.parametrize(("value", "kind"), [(800.0, "overflow"), (0.0, "divide by zero")])
def test_numpys_own_loops_warn(value, kind):
    cell = f"results = list(each(lambda v: np.exp(v) + np.log(v), [1.5] * 200 + [{value}]))"
    assert float_errors(called_back(cell)) == {kind}


def test_a_distribution_and_an_option_string():
    setup = f"""{SETUP}
from scipy.stats import norm
def price(sigma, kind):
    call, put = norm.cdf(sigma) - norm.cdf(-sigma), norm.cdf(2 * sigma) - norm.cdf(0.1 - sigma)
    return call if kind == "c" else put
def implied(target, kind): return optimize.brentq(lambda s: price(s, kind) - target, 0, 9)
"""
    cell = "results = list(each(implied, values[:40] / 4, 'cp' * 20))"
    called_back(cell, 250, setup, exact=False)


def test_closures_that_are_made_afresh():
    cell = """
    def solve(k):
        def gap(v): return wave(v) - k
        return optimize.brentq(gap, 0, 1e6), integrate.quad(lambda v: gap(v) * k, 1, 2)
    results = []
    for k in range(1, 300):
        results.append(solve(k))
    """
    records = called_back(cell).report.native.values()
    assert sum(record.calls > 2000 for record in records) == 2


def test_the_first_run_gains_by_counts():
    cell = "total = sum(each(lambda v: wave(v) * 2, [1.5] * n))"
    assert not check(cell, f"{SETUP}n = 3000", mode="auto", native=False).report.kernel_calls
    called_back(cell, 100_000, f"{SETUP}n = 400_000", mode="auto")


def test_a_long_callback_gets_the_hooks_of_its_loops():
    setup = f"""{SETUP}
def total(n):
    s = 0
    for i in range(n): s += i % 7
    return s
"""
    called_back("results = list(each(total, [10**4] * 3))", 3, setup)


def test_the_library_gets_the_very_function():
    cell = """
    def look(f):
        return id(f), id(f.__code__), vars(f).copy(), f.__qualname__, str(inspect.signature(f))
    f = lambda v, k=2: wave(v) * k
    before, kept = [look(wave), look(f)], []
    drain(wave, values); drain(f, values)
    kept += each(look, [wave, f])
    assert kept == before and not before[1][2]
    del before, kept
    """
    assert not called_back(cell).error


def test_a_plain_cell_gets_plain_python_afterwards(monkeypatch):
    names = called_back("drain(wave, values)").names
    monkeypatch.setattr(FastEntry, "_decide", None)
    frames = []
    sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame.f_code))
    try:
        list(map(names["wave"], [1.0] * 9))
    finally:
        sys.setprofile(None)
    assert len(frames) == 9
    assert all(code is names["wave"].__code__ for code in frames)


@pytest.mark.parametrize(
    "last",
    [
        "each(f, [1.0], [2.0], [3.0])",
        "itertools.starmap(f, [()])",
        "each(f, [1.0, 0.0])",
        "each(f, ['text'])",
        "each(f, [2**70, 3, True, np.float32(2), values])",
        "each(functools.partial(f, k=5), [1.0])",
    ],
)
def test_other_calls_and_their_errors(last):
    cell = f"""
    f = lambda v, k=2: wave(v) * k + 1 / v
    results = [*each(f, [1.0] * 200, [3] * 200), *each(f, [1.0] * 200), *{last}]
    """
    called_back(cell, exact=False)


@pytest.mark.parametrize(
    "change",
    [
        "wave.__code__ = (lambda v: -v).__code__",
        "f.__code__ = (lambda v: -v).__code__",
        "globals()['wave'] = abs",
        "del globals()['wave']",
    ],
)
def test_a_change_in_mid_run(change):
    setup = f"""{SETUP}
def changing():
    yield from [2.0] * 200
    {change}
    yield from [2.0] * 3
"""
    called_back("f = lambda v: wave(v) * 3\nresults = list(each(f, changing()))", setup=setup)


def test_warnings_and_errstate():
    cell = "results = list(each(wave, [1.0] * 200 + [-1.5] + [1.0] * 9))"
    assert float_errors(called_back(cell)) == {"invalid value"}
    setup = f"""{SETUP}
def changing():
    yield from [2.0] * 200
    with np.errstate(invalid="raise"):
        yield -1.5
    """
    with np.errstate():
        result = called_back("drain(wave, changing())", setup=setup)
    assert result.error[0] is FloatingPointError


def test_an_argument_is_written_once():
    setup = f"""{SETUP}
def bump(y, k):
    y[0] += wave(y[1])
    return 1 / k
y = np.ones(2)
"""
    result = called_back("drain(bump, [y] * 201, [1] * 200 + [0])", setup=setup)
    assert result.error[0] is ZeroDivisionError


def test_a_loop_in_c_can_be_interrupted():
    cell = "drain(wave, itertools.chain(values, timed(), itertools.repeat(1.0)))"
    setup = f"""{SETUP}
import signal
def timed(): yield signal.setitimer(signal.ITIMER_REAL, 0.02)[0] + 1.0
"""
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        result = run(cell, setup)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert result.error[0] is KeyboardInterrupt
    assert result.report.kernel_calls > 900


def test_threads_share_an_entry():
    f = called_back("f = lambda y, k: y * k + wave(y)\ndrain(f, [values] * 200, range(200))").names[
        "f"
    ]
    y, results = np.arange(1.0, 900), {}

    def work(k):
        results[k] = all(np.array_equal(z, y * k + f(y, 0)) for z in map(f, [y] * 500, [k] * 500))

    threads = [threading.Thread(target=work, args=(k,)) for k in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == dict.fromkeys(range(4), True)


@pytest.mark.parametrize("keywords", ["", ", last=1"], ids=["direct", "cloned"])
def test_a_million_calls_leak_nothing(keywords):
    setup = f"""{SETUP}
import gc, sys
y, P, word = np.ones(2), {{"k": 2.5}}, "up" * 2
def make(scale):
    return lambda y, t, way, last=1: (
        [wave(y[0]) * P["k"] * scale, [t, None]], np.array([y[1], 1 / t]), y, way == "upup")
f = make(1.5)
def counts():
    gc.collect()
    watched = y, P["k"], word, y.dtype, wave, f, f.__closure__[0], f.__defaults__, np, np.sqrt
    return [sys.getallocatedblocks(), sys.getrefcount(None), *map(sys.getrefcount, watched)]
def go(n):
    g = functools.partial(f{keywords})
    ts = itertools.cycle([1.0] * 4999 + [2**70])
    drain(g, itertools.repeat(y, n), ts, itertools.repeat(word), *[[1] * n] * {not keywords})
    return counts()
"""
    result = run("drain(f, [], [])\nseen = [go(n) for n in (50_000, *[400_000] * 3)]", setup)
    # A leak shows in every round. What other tests left behind may be freed during one.
    blocks, nones, *references = abs(np.diff(result.names["seen"], axis=0)).min(axis=0)
    assert result.report.kernel_calls > 1_190_000
    assert max(blocks, nones) < 60
    assert not any(references)


def test_a_callback_that_cannot_gain_runs_as_its_own_code():
    setup = f"{SETUP}import sys\ndef own(): return sys._getframe(1).f_code"
    cell = "f = lambda v: own()\ncodes = list(each(f, range(2000)))"
    names = run(cell, setup, "auto").names
    assert names["codes"][0] is not names["f"].__code__
    assert names["codes"][-1] is names["f"].__code__


def test_without_memory_for_a_heap_python_takes_the_calls(monkeypatch):
    def refuse(_):
        raise Misfit

    monkeypatch.setattr(cached_frames, "Heap", refuse)
    check("result = integrate.odeint(lorenz, [1.0, 1, 1], times)", SETUP, native=False)


def test_a_closure_is_not_kept():
    cell = """
    def solve(y): return integrate.quad(lambda v: wave(v) * y[0], 1, 2)
    for _ in range(20): solve(values)
    """
    names = called_back(cell).names
    watched = weakref.ref(names.pop("values"))
    assert watched() is None


def test_a_lambda_under_jit_needs_no_cell(monkeypatch):
    from scipy.integrate import quad

    def area(k):
        return quad(lambda v: np.sqrt(v) * np.sqrt(v + k) / np.sqrt(v + 2), 1, 2)

    opened, follow = [], FastEntry._follow
    monkeypatch.setattr(FastEntry, "_follow", lambda *args: opened.append(args[0]) or follow(*args))
    fast = jit(area, compile="always")
    assert [fast(k) for k in range(20)] == [area(k) for k in range(20)]
    assert opened[0]._tally.calls > 300
