"""Small functions that are called often."""

import concurrent.futures
import signal
import sysconfig
import textwrap
import weakref

import numpy as np
import pytest
from oracle import check, float_errors, run

from jupyter_graphmode.runtime.fast_entry.cached_frames import CachedFrame
from jupyter_graphmode.runtime.fast_entry.hook import FastEntry

if sysconfig.get_config_var("Py_GIL_DISABLED"):
    pytest.skip("a build without the GIL has no fast entries", allow_module_level=True)

CALLS = 60
TOTAL = """
def f(x, k):
    s = 0
    for i in range(x.size):
        s += x[i] * k + offset
    return s
"""
# `map` itself would be compiled, with the function inlined. So would a lambda that has source.
SETUP = """
import functools
each = functools.partial(map)
def calling(text): return eval("lambda k: " + text)
x = np.arange(90.0); offset = 1"""


def often(definition, *calls, setup=SETUP, least=20):
    """Check many runs of the first call, and then the others, made from a library's loop."""
    first, *others = calls
    lines = [f"results = list(each(calling({first!r}), range({CALLS})))"]
    lines += (f"results += each(calling({call!r}), [1])" for call in others)
    result = check(textwrap.dedent(definition) + "\n".join(lines), setup, native=False)
    (fast_entry,) = (c for c in result.names["f"].__code__.co_consts if isinstance(c, FastEntry))
    assert fast_entry._tally.calls >= least
    return result


@pytest.fixture
def slow_endings(monkeypatch):
    seen, outcome = [], CachedFrame.outcome
    monkeypatch.setattr(CachedFrame, "outcome", lambda *args: seen.append(1) or outcome(*args))
    return seen


def test_calls_are_counted_and_end_quickly(slow_endings):
    report = often(TOTAL, "f(x, k)").report
    assert report.kernel_calls > 30
    assert "lines 3-6: scalar code, run 2" in str(report)
    assert not slow_endings


def test_other_values_never_get_stale_code():
    others = ["x[::2], k", "x[:0], k", "x[:3], k", "x.astype('f'), k", "x, 2**70", "x, 0.5"]
    others += ["x.reshape(90, 1), k", "x.astype('>d'), k", "np.ma.array(x), True"]
    definition = TOTAL + "def g(k, args):\n    for _ in each(f, [x] * 40, range(40)): pass\n"
    definition += "    return f(*args)\n"
    often(definition, "f(x, k)", *(f"g(k, ({args}))" for args in others))


@pytest.mark.parametrize("change", ["offset = 2.5", "range = lambda n: [0]", "del offset"])
def test_changed_global(change):
    definition = TOTAL + f"def change():\n    global offset, range\n    {change}\n"
    often(definition, "f(x, k)", "(f(x, 1), change(), f(x, 1))")


@pytest.mark.parametrize(
    "change", ["offset = 2.5", "abs = float", "term = abs", "term = lambda v: v", "pair = 1, 2, 3"]
)
def test_changed_helper_or_tuple(change):
    definition = f"""
    def term(v): return abs(v - offset)
    pair = 2, 3
    def f(x):
        s = 0.0
        for v in x:
            s += term(v) * pair[-1]
        return s
    def change():
        global offset, abs, term, pair
        {change}
    """
    often(definition, "f(x)", "(f(x), change(), f(x))")


def test_each_array_that_is_returned_is_new(slow_endings):
    definition = """
    def f(x, k):
        y, z = np.zeros_like(x), np.zeros((2, x.size), np.int32)
        for i in range(1, x.size, 1 + k % 2):
            y[i] = x[i - 1] * k
            z[k % 2, i] = i
        return y, z, x, k > 50, np.float32(k), None
    """
    results = often(definition, "f(x, k)").names["results"]
    assert len({id(result[0]) for result in results}) == CALLS
    assert all(result[0].base is None and result[2] is results[0][2] for result in results)
    assert not slow_endings


@pytest.mark.parametrize(
    "result",
    [
        "[a, b, k, None, k > 50]",
        "[[a, b], [], [(a, k), (1j * k, np.float32(b))]]",
        "[v * a for v in x[:5]], np.int8(k), np.complex64(b), a > 3, np.uint64(k)",
        "rows + rows, rows",
        "rows if k % 3 else None",
        "np.array(rows)",
        "np.array([[a, b], [b, a]]), x.size, P, L",
    ],
)
def test_small_results_end_quickly(result, slow_endings):
    definition = f"""
    def f(x, k):
        a, b = x[1] * k + x[2] * x[3], x[4] / x[5] - x[6] * x[7]
        rows = [[a, b]] * 2
        return {result}
    """
    often(definition, "f(x, k)", setup=f"{SETUP}; P = {{}}; L = [1]")
    assert not slow_endings


SETTINGS = f"""{SETUP}
class Model:
    scale = 2.0
    def rate(self, v, by=3): return v * self.scale * self.own * by
model = Model(); model.own = 1.5
P, L = {{"a": 1.5, "b": 2}}, [1.0, 2, 3.5]
"""


@pytest.mark.parametrize(
    "change",
    [
        "P.update(a=1)",
        "P.clear()",
        "L.pop()",
        "L.insert(0, 7.0)",
        "L.__setitem__(1, 2**70)",
        "setattr(model, 'scale', 4.0)",
        "delattr(model, 'own')",
        "setattr(Model, 'own', property(lambda _: print('read') or 9.0))",
        "setattr(Model, '__getattribute__', lambda *_: abs)",
        "setattr(Model.rate, '__defaults__', (5,))",
        "setattr(Model.rate, '__defaults__', None)",
        "f(x, 'down')",
        "f(x, None)",
    ],
)
def test_settings_are_read_in_place_at_each_call(change, slow_endings):
    definition = """
    def f(x, way):
        a, b, c = L
        s = P["a"] * x[1] + P["b"] * x[2] + a * x[3] + b * x[4] + L[-1] * model.rate(x[5])
        return s + np.exp(x[1]) * 0 + sum(L) if way == "up" else -s
    """
    often(
        definition, "f(x, 'up')", f"(f(x, 'up'), f(x, 'up'), {change}, f(x, 'up'))", setup=SETTINGS
    )
    assert not slow_endings


def test_a_list_that_is_changed_is_left_to_python():
    cell = """
    def f(k):
        L[0] = L[1] * x[k] + L[2] * x[k] * x[k]
        return L[0]
    results = list(each(f, range(60)))
    """
    check(cell, SETTINGS, native=False)


def test_types_that_alternate_each_keep_their_entry():
    cell = TOTAL + "results = list(each(f, [x] * 900, [1, 1.5, np.float64(2)] * 300))"
    assert check(cell, SETUP, native=False).report.kernel_calls > 850


def test_a_parameter_that_a_comprehension_shares():
    definition = """
    def f(x, k):
        return max([v * k for v in range(90)]) + sum([v * k for v in x])
    """
    often(definition, "f(x, k)", "(f(x, 1), f(x, 2**62), f(x, None))")


def test_it_comes_back_after_a_burst_of_exits():
    cell = """
    def f(v): return np.exp(v) * np.exp(v) / (np.exp(v) + 1)
    values = [1.0] * 40 + [500.0] * 50 + [2.0] * 5000
    results = list(each(f, values))
    """
    result = check(cell, SETUP, exact=False, native=False)
    assert result.report.kernel_calls > 3000
    assert float_errors(result) == {"overflow"}


def test_results_that_alias_each_other():
    definition = """
    def f(x, k):
        y = x * k
        for i in range(x.size):
            y[i] += i
        return y, y, y[1:]
    """
    whole, same, part = often(definition, "f(x, k)", least=1).names["results"][33]
    assert same is whole
    assert part.base is whole


def test_arguments_that_come_to_overlap():
    definition = """
    def f(a, b):
        for _ in range(9):
            a[1:] = b[:-1] + 1
    y = np.zeros(90)
    """
    often(definition, "f(y, x)", "(f(y, x), f(y, y), f(x, x[:]))")


def test_closures_share_code_and_not_values():
    definition = """
    def scaler(k):
        def f(x):
            s = 0.0
            for v in x:
                s += v * k
            return s
        return f
    f = scaler(1)
    """
    often(definition, "scaler(k)(x)")


def test_errors_and_large_integers_are_left_to_python():
    definition = """
    def f(x, k):
        n = 1
        for i in range(60):
            n = n * k % 1000003 if k < 1000 else n * k
            x[k % 200] += 1
        return n
    """
    result = often(definition, "f(x, k)", "(f(x, k), f(x, 1001))", "(f(x, k), f(x, 150))")
    assert result.error[0] is IndexError


def test_errstate_is_heeded():
    definition = TOTAL + "def g():\n    f(x, 1.0)\n    with np.errstate(over='raise'):\n"
    definition += "        f(x, 1e308)\n"
    assert often(definition, "f(x, k / 2)", "g()").error[0] is FloatingPointError


def test_auto_leaves_a_call_alone_that_only_looks_long():
    definitions = """
    import math
    class Stop: pass
    def distance(stop): return 0.2 * math.hypot(n - 1 - stop.row, n - 1 - stop.column)
    stop = Stop(); stop.row = stop.column = 3; n = 9
    """
    cell = "import logging\nfor i in range(600_000):\n    d = distance(stop); logging.getLogger()"
    assert not check(
        textwrap.dedent(definitions) + cell, mode="auto", native=False
    ).report.kernel_calls


def test_auto_compiles_once_the_calls_add_up():
    cell = TOTAL + "results = list(each(f, [x] * n, range(n)))"
    assert not check(cell, SETUP + "; n = 300", mode="auto", native=False).report.kernel_calls
    assert check(cell, SETUP + "; n = 20_000", mode="auto", native=False).report.kernel_calls > 1000


def test_threads_and_the_arguments_lifetime():
    f = often(TOTAL, "f(x, k)").names["f"]
    x = np.ones(90)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(f, [x] * 2000, range(2000))) == [90 * (k + 1) for k in range(2000)]
    watched = weakref.ref(x)
    del x
    assert watched() is None


@pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="Windows has no timer signal")
def test_long_call_goes_on_natively_and_can_be_interrupted():
    definition = """
    def f(n):
        s = 0.0
        for i in range(n):
            s = s * 0.5 + i
        return s
    def forever(n):
        f(200)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            f(n)
        except KeyboardInterrupt:
            return "stopped"
    list(each(f, [200] * 60))
    results = [*each(f, [200, 10**8]), *each(forever, [10**15])]
    """
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        assert run(definition, f"{SETUP}; import signal").names["results"][1:] == [
            2 * 10**8 - 4,
            "stopped",
        ]
    finally:
        signal.signal(signal.SIGALRM, previous)
