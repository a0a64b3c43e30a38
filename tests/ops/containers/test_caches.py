"""`functools.cache`: the results, what the cache holds afterwards, and its counters."""

# ruff: noqa: E501

import pytest
from emulator import emulated
from oracle import check, run

from jupyter_graphmode.ops.inputs import cache_objects
from jupyter_graphmode.runtime.regions import cached_recursion

SETUP = """
import functools, gc
from functools import cache, lru_cache
r = []; a, b = "kitten", "sitting"
@cache
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
@lru_cache(maxsize=None)
def distance(i, j=7):
    if not i or not j: return i + j
    return min(distance(i - 1, j) + 1, distance(i, j - 1) + 1, distance(i - 1, j - 1) + (a[i - 1] != b[j - 1]))
@cache
def row(n): return [n]
@cache
def same(x): return x
@lru_cache(2)
def bounded(n): return n * n
@lru_cache(None, typed=True)
def typed(n): return n
class Stairs:
    @cache
    def ways(self, n): return 1 if n < 2 else self.ways(n - 1) + self.ways(n - 2)
stairs = Stairs(); fib(5)
def state():
    functions = fib, distance, row, same, bounded, typed
    tables = [[t for t in gc.get_referents(f) if type(t) is dict][0] for f in functions[:4]]
    return [tuple(f.cache_info()) for f in (*functions, Stairs.ways)], tables
"""


def _same_state(source, **options):
    got = check(source, SETUP, **options)
    assert repr(got.names["state"]()) == repr(run(source, SETUP, None).names["state"]())


@pytest.mark.parametrize(
    "source",
    [
        "for i in range(20): r.append(fib(i))",
        "for i in range(1, 7): r.append(distance(i))",
        "for i in range(6): row(i % 2).append(i); r.append(row(0))",
        "for x in [1, True, np.int64(1), 'a', 'ab', None, (1,), 1]: r.append(same(x))",
        "for i in range(9): r.append(stairs.ways(i))",
    ],
)
def test_cached_calls(source):
    with emulated():
        _same_state(source, native="same" not in source)


def test_on_the_real_back_end():
    _same_state("x = fib(80) + distance(6)")


@pytest.mark.parametrize(
    "source",
    [
        "for i in range(88, 96): r.append(fib(i))",
        "for i in range(9): r.append(distance(i))",
        "for i in range(4): r.append(fib(n=i) + fib(i))",
        "for i in range(9): r.append(bounded(i % 3) + typed(1) + typed(True))",
        "for i in range(4): r.append(same((i, 1)) + same((1.0 * i, 1)))",
        "for i in range(4): same([i])",
        "for i in range(9):\n r.append(fib(i))\n if i == 5: fib.cache_clear()",
    ],
)
def test_exits_and_errors(source):
    with emulated():
        _same_state(source, native=False)


def test_another_python_runs_its_caches_itself(monkeypatch):
    monkeypatch.setattr(cache_objects, "places", dict)
    assert not check("for i in range(9): fib(i)", SETUP, native=False).report.kernel_calls


KNAPSACK = """
weights = [k * 37 % 101 + 1 for k in range(90)]; calls = 0
@functools.lru_cache(maxsize=None)
def best(i, room):
    if i == len(weights): return 0
    EXTRA
    skipped = best(i + 1, room)
    return skipped if weights[i] > room else max(skipped, i % 7 + best(i + 1, room - weights[i]))
best(88, 5)
gc.collect(0)
print(best(0, 1500), best.cache_info())
print(hash(tuple([t for t in gc.get_referents(best) if type(t) is dict][0].items())))
"""


@pytest.mark.parametrize(
    ("extra", "is_native"),
    [
        ("room += 0", True),
        ("global calls; calls += 1", False),
        ("weights[0] = 1", False),
        ("if (i, room) == (60, 1400): print(i)", False),
        ("if (i, room) == (1, 1500): gc.collect()", False),
        ("if (i, room) == (1, 1499): return 2**70", False),
        ("try: room += 0\n    finally: pass", False),
    ],
)
def test_a_first_run_starts_again_in_native_code(extra, is_native, monkeypatch):
    """Only if nothing can show that Python had already done some of the work."""
    monkeypatch.setattr(cached_recursion, "_HIT", 20_000)
    dropped = []
    monkeypatch.setattr(cached_recursion._Finished, "__init__", lambda *_: dropped.append(True))
    check(KNAPSACK.replace("EXTRA", extra), "import functools, gc", native=False, mode="auto")
    assert dropped == [True] * is_native


def test_a_recursion_that_python_calls_goes_native_behind_its_cache():
    source = (
        "@cache\ndef f(n): return n if n < 2 else f(n - 1) + f(n - 2)\nprint(f(30), f.cache_info())"
    )
    with emulated():
        assert check(source, "from functools import cache", native=False).report.kernel_calls
