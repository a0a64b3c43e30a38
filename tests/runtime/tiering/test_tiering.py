"""What `--compile auto` spends on compiling, and what the clock may and may not decide."""

import collections
import concurrent.futures
import itertools
import sys
import types

import numpy as np
import oracle
import pytest
from oracle import check, prepared, registered

from jupyter_graphmode.backend.jit import linker
from jupyter_graphmode.ops.inputs import budget
from jupyter_graphmode.runtime.cells import Cell
from jupyter_graphmode.runtime.context import Context, running
from jupyter_graphmode.runtime.native import code
from jupyter_graphmode.runtime.native.specialisation import Specialisation
from jupyter_graphmode.runtime.tiering import policy, race


@pytest.fixture(autouse=True)
def new_process(monkeypatch):
    monkeypatch.setattr(policy, "_requested", set())


@pytest.fixture
def emitted(monkeypatch):
    """The first line of each region for which code is generated."""
    lines, request = [], Specialisation.request

    def noted(self, sources, **how):
        lines.extend([self.statements[0].lineno] * (self.program is None))
        request(self, sources, **how)

    monkeypatch.setattr(Specialisation, "request", noted)
    return lines


def runs(source, setup, count):
    """The reports of one cell that is run again and again, and what it left."""
    cell, names, reports = Cell(*registered(source), 0, hooked=True), prepared(setup), []
    for _ in range(count):
        with running(context := Context()):
            cell.run(names)
        reports.append(context.report)
    return reports, names


EXACT = "for i in range(n):\n    s = (s * 31 + i) % 1009"


def test_python_runs_on_while_an_exact_loop_compiles(real_clock, monkeypatch):
    monkeypatch.setattr(code, "requested", lambda _: [concurrent.futures.Future()])
    report = check(EXACT, "n, s = 3_000_000, 1", mode="auto", native=False).report
    assert report.kernel_calls == 0
    assert "it was being compiled meanwhile" in str(report)


@pytest.mark.parametrize(
    "items", ["range(n)", "list(range(n))", "np.arange(n)", "dict.fromkeys(range(n))"]
)
def test_native_code_takes_over_at_a_header(items, monkeypatch):
    looks = itertools.count()
    monkeypatch.setattr(Specialisation, "is_ready", property(lambda _: next(looks) > 5))
    monkeypatch.setattr(policy, "_OVER_PLANNING", 0)
    monkeypatch.setattr(policy, "LEAST_WORK", 0)
    cell = "for i in items:\n    for k in range(40): s = (s * 31 + i) % 1009\nelse:\n    s = -s"
    setup = f"n = 20_000; items = {items}; s = type(next(iter(items)))(1)"
    assert check(cell, setup, mode="auto").report.kernel_calls == 1
    assert next(looks) > 6


def test_work_that_does_not_repay_compiling_waits_for_later_runs(emitted):
    cell = "for _ in range(4000):\n    u[1:-1] += 0.1 * (u[2:] - 2 * u[1:-1] + u[:-2])"
    reports, _ = runs(cell, "u = np.arange(50.0)", 4)
    assert reports[0].kernel_calls == 0 and reports[-1].kernel_calls == 1
    assert emitted == [1]


def test_a_nest_compiles_at_one_level(emitted):
    cell = """\
    def cost(stock, order, future):
        total = 0.5 * order
        for demand in range(60):
            total += 0.1 * future[max(stock + order - demand, 0)]
        return total
    future = np.zeros(41)
    for sweep in range(60):
        for stock in range(41):
            best = 1e9
            for order in range(41 - stock):
                best = min(best, cost(stock, order, future))
            future[stock] = best + 1
        id(sweep)
    """
    reports, _ = runs(cell, "", 3)
    assert emitted == [8]
    assert reports[-1].kernel_calls == 60


def test_a_helper_with_a_long_loop_is_not_compiled_at_each_call(emitted):
    cell = """\
    def smooth(u):
        for i in range(1, len(u)):
            u[i] = 0.5 * (u[i] + u[i - 1])
        return u
    a, b, c = smooth(x), smooth(y), smooth(z)
    """
    report = check(cell, "x, y, z = np.ones((3, 600_000))", mode="auto").report
    assert emitted == [2] and report.kernel_calls == 3


def test_an_extent_that_varies_is_not_compiled_in(emitted):
    cell = "def f(x): return x * 2 + 1\nys = [f(np.ones(n)).tobytes() for n in sizes]"
    report = check(cell, "sizes = [2, 3, 4, 50, 3, 2, 4]", native=False).report
    assert report.native.popitem()[1].calls == 7
    assert emitted.count(1) == 2


def test_a_list_of_arrays_that_grows_from_one_is_typed_once(emitted, monkeypatch):
    looks = itertools.count()
    monkeypatch.setattr(Specialisation, "is_ready", property(lambda _: next(looks) > 2))
    cell = "for i in range(20_000):\n    v += np.sqrt(past[-1]) * 2; past.append(past[-1] + v)"
    monkeypatch.setattr(policy, "_OVER_PLANNING", 0)
    check(cell, "past, v = [np.ones(8)], np.ones(8)", mode="auto")
    assert emitted == [1]


def test_a_loop_whose_work_only_its_callee_shows_compiles_whole():
    setup = """
    table = {k: [[(7 * k + j) % 9000, j] for j in range(3)] for k in range(9000)}
    def walk(at):
        steps, total = 0, 0
        while steps < 20_000:
            at, cost = table[at][total % 3]
            steps, total = steps + 1, total + cost + at
        return total
    """
    reports, _ = runs("out = []\nfor k in range(40):\n    out.append(walk(k))", setup, 3)
    assert reports[-1].kernel_calls == 1


def test_typing_stops_where_the_work_cannot_repay_it():
    helpers = "def f0(x): return x * 1.5 + 1\n"
    helpers += "".join(f"def f{k}(x): return f{k - 1}(f{k - 1}(x) - 1)\n" for k in range(1, 11))
    report = check(
        "for i in range(3):\n    y = f10(0.0)", helpers, mode="auto", native=False
    ).report
    assert 0 < sum(one.budget.spent for one in report.specialisations) < 1000 * budget._STEP


def test_a_search_that_ends_early_copies_nothing():
    cell = """\
    def find(word):
        for i, w in enumerate(words):
            if w == word:
                return i
    found = eval("list(map(find, words[:3000:4]))")
    """
    reports, names = runs(cell, "words = [str(i) for i in range(100_000)]", 4)
    assert names["found"] == list(range(0, 3000, 4))
    assert not any(report.kernel_calls for report in reports)


@pytest.fixture
def slow_native(real_clock, monkeypatch):
    """By the race's clock, a strip of Python takes 1 ms and a call of native code a minute."""
    now, call = [0.0], code.NativeCode.call

    def tick():
        now[0] += 1e-3
        return now[0]

    def slow(*arguments):
        now[0] += 60
        return call(*arguments)

    monkeypatch.setattr(race, "time", types.SimpleNamespace(perf_counter=tick))
    monkeypatch.setattr(Specialisation, "is_ready", True)
    monkeypatch.setattr(code.NativeCode, "call", slow)


@pytest.mark.parametrize(
    "cell",
    [
        "for k in range(200):\n    u = (u[::-1] + k) % 7",
        "k = 0\nwhile k < 200:\n    u = (u[::-1] + k) % 7\n    k += 1",
        "u = (u[::-1] + 3) % 7 * (u - 1) // 5 + (u + 1) * u // 3",
    ],
    ids=["for", "while", "statement"],
)
def test_a_region_that_measures_slower_is_handed_back(cell, slow_native):
    setup = f"u = np.arange({300_000 if 'k' in cell else 4_000_000})"
    reports, names = runs(cell, setup, 8)
    assert any(report.kernel_calls for report in reports)
    assert not any(report.kernel_calls for report in reports[-2:])
    assert race_lost(reports[-1])
    want = prepared(setup)
    for _ in range(8):
        exec(cell, want)
    np.testing.assert_array_equal(names["u"], want["u"])


def race_lost(report):
    return "its native code measured slower than Python" in report.put_off.values()


# Exact loops beside sums and `np.exp`, which round differently, with helpers that serve both.
NOTEBOOK = """\
def total(x):
    return (x * x + x).sum()
def mix(n):
    s = k = 0
    while k < n:
        s, k = (s * 31 + k) % 1009 + int(total(counts[: 20 + k % 2])) % 2 * (k % 999 == 0), k + 1
    return s
seen = []
for step in range(60):
    seen.append(f"{mix(3000)} {total(counts)}")
    u = np.exp(-u * u) + 0.1 * np.sin(u)
    seen.append(f"{total(u).hex()}")
"""


@pytest.mark.parametrize("looks", [3, 40, sys.maxsize], ids=["quick", "loaded", "stuck"])
def test_the_compilers_speed_changes_no_bit(looks, real_clock, monkeypatch):
    setup = "counts = np.arange(200_000) % 7; u = np.random.default_rng(0).random(300_000)"

    def outcome(looks, is_losing):
        counts = collections.defaultdict(itertools.count)
        is_ready = property(lambda self: next(counts[self]) >= looks)
        monkeypatch.setattr(policy, "_requested", set())
        monkeypatch.setattr(Specialisation, "is_ready", is_ready)
        monkeypatch.setattr(race.Race, "is_losing", lambda *_: is_losing)
        reports, names = runs(NOTEBOOK, setup, 1)
        rounding = (one for one in reports[0].specialisations if one.native and not one.is_exact)
        assert any(rounding)
        return names["seen"], names["u"].tobytes()

    assert outcome(looks, is_losing=looks == 40) == outcome(0, is_losing=False)


def test_a_cold_and_a_warm_cache_give_the_same_bits(real_clock, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHMODE_CACHE_DIR", str(tmp_path))
    setup = "counts = np.arange(200_000) % 7; u = np.random.default_rng(0).random(300_000)"
    outcomes = []
    for _ in ("cold", "warm"):
        monkeypatch.setattr(policy, "_requested", set())
        monkeypatch.setattr(linker, "_requests", collections.OrderedDict())
        (report,), names = runs(NOTEBOOK, setup, 1)
        assert report.kernel_calls
        outcomes.append((names["seen"], names["u"].tobytes()))
    assert outcomes[0] == outcomes[1]
    assert (
        outcomes[0][0] != prepared(setup + "\n" + NOTEBOOK)["seen"]
    )  # so there was something to lose


def instructions_run(function, *arguments):
    count = 0

    def trace(frame, event, _):
        nonlocal count
        frame.f_trace_opcodes, count = True, count + (event == "opcode")
        return trace

    sys.settrace(trace)
    try:
        function(*arguments)
    finally:
        sys.settrace(None)
    return count


def test_hooks_that_gain_nothing_cost_one_test_in_each_call():
    cell = """\
    def walk(items):
        total = Fraction(0)
        for k, item in enumerate(items):
            for other in items:
                total = total + halve(item) * other
        return total
    for _ in range(100):
        walk(items)
    """
    setup = "from fractions import Fraction\nitems = [1, 2, 3]\ndef halve(x): return x // 2"
    hooked, plain = (oracle.run(cell, setup, mode).names["walk"] for mode in ("auto", None))
    assert instructions_run(hooked, [1, 2, 3]) <= instructions_run(plain, [1, 2, 3]) + 5


KNAPSACK = """
def best(i, room):
    global calls
    calls += 1
    if i == len(weights):
        return 0
    skip = best(i + 1, room)
    return skip if weights[i] > room else max(skip, i % 7 + best(i + 1, room - weights[i]))
"""


@pytest.mark.parametrize(("items", "compiles"), [(10, False), (20, True)])
def test_a_long_recursion_goes_native_in_mid_flight(items, compiles):
    setup = f"calls, weights = 0, list(range(3, 3 + {items}))"
    report = check(f"{KNAPSACK}print(best(0, 150))", setup, mode="auto", native=False).report
    assert bool(report.kernel_calls) == compiles
    assert report.kernel_calls < 100


def test_a_loop_whose_first_iterations_are_short_still_compiles():
    cell = """
    for start in range(1, len(lengths)):
        n = start
        while n != 1:
            n = 3 * n + 1 if n % 2 else n // 2
            lengths[start] += 1
    """
    assert check(cell, "lengths = [0] * 60_000", mode="auto").report.kernel_calls == 1


RECURSIONS = {
    "a method": """
    class Walk:
        def paths(self, x, y, *, wall=3):
            self.calls += 1
            return 1 if x == 0 or y == wall else self.paths(x - 1, y) + self.paths(x, y - 1)
    walk = Walk(); walk.calls = 0
    print(walk.paths(5, 9))
    """,
    "a closure": """
    def count(n):
        leaves = 0
        def visit(k):
            nonlocal leaves
            if k < 2:
                leaves += 1
                return
            visit(k - 1); visit(k - 2)
        print(visit(n))
        return leaves
    print(count(9), count(5))
    """,
    "an error deep inside": """
    def down(k):
        return 0 if k < -5 else 1 // k + down(k - 1)
    print(down(9))
    """,
}


@pytest.mark.parametrize("cell", RECURSIONS.values(), ids=RECURSIONS)
def test_a_recursion_that_python_calls(cell):
    assert check(cell, native=False).report.kernel_calls


def test_a_recursion_whose_name_has_moved_on():
    cell = """
    def f(k):
        return 0 if k == 0 else 1 + f(k - 1)
    old = f
    def f(k):
        return 100
    print(old(5))
    """
    assert check(cell, native=False).output == "101\n"


def test_a_convergence_loop_compiles_although_its_caller_spent_the_typing(monkeypatch):
    monkeypatch.setattr(policy, "FREE_TYPING", 0)
    cell = """
    def relax(u):
        step = 0
        while step < 2000:
            u[1:-1] += 0.1 * (u[2:] - 2 * u[1:-1] + u[:-2])
            step += 1
    print(relax(u))
    """
    assert check(cell, "u = np.arange(80_000.0) % 7", mode="auto", native=False).report.kernel_calls
