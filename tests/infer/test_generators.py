"""Generators and other iterators in native code, against CPython."""

import pytest
from emulator import emulated
from oracle import check

SETUP = """
import functools, itertools
a, xs, seen = np.arange(6.0), [3, 1, 4, 1, 5], []
def squares(n):
    for k in range(n):
        seen.append(k)
        yield k * k
def both_ways(n):
    yield -1
    yield from squares(n)
    if n > 2:
        return
    yield 0.5
def collatz(n):
    while n != 1:
        yield n
        n = 3 * n + 1 if n % 2 else n // 2
def rows(scale):
    for k in range(3):
        a[k] += 1
        yield a * scale
def scaled(items, factor):
    return (factor * item for item in items if item != 4)
def follows():
    for k in range(4):
        yield level + k
class Bag:
    def __init__(self, items): self.items = items
    def __iter__(self): return iter(self.items)
class Countdown:
    def __init__(self, n): self.n = n
    def __iter__(self):
        while self.n:
            self.n -= 1
            yield self.n
bag = Bag(xs)
"""

BODIES = [
    "for x in squares(n): total += x",
    "for x in both_ways(n): total += x",
    "for x in squares(n):\n  if x > 3: break\n  total += x\n else: total = -total",
    "for x in collatz(n + 2):\n  if x % 2: continue\n  total += x",
    "for k, x in enumerate(collatz(n + 2), 3): total += k * x",
    "for x in squares(n):\n  for y in both_ways(x): total += y",
    "for row in rows(n): total += row[1]",
    "total += sum(squares(n)) + max(collatz(n + 2)) + len(list(both_ways(n)))",
    "total += any(x > 3 for x in squares(n))",
    "total += sum(scaled(xs, n))",
    "total += math.prod([x for x in scaled(squares(n), 2) if x])",
    "level = n\n for x in follows(): level += 1; total += x",
    "total += next(collatz(n + 2)) + next((x for x in xs if x > n), -7)",
    "for x in bag: total += x",
    "for x in Countdown(n): total += x",
    "total += sum(map(abs, xs)) + sum(map(lambda p, q: p * q, xs, a))",
    "p, q = map(float, xs[:2]); total += p - q",
    "total += sum(filter(None, range(n))) + sum(filter(lambda x: x > n, xs))",
    "for x in itertools.chain(xs, range(n), (0.5,)): total += x",
    "for x in itertools.count(n, 2):\n  if x > 9: break\n  total += x",
    "total += sum(itertools.islice(squares(5), n)) + sum(itertools.repeat(2, n))",
    "seen += itertools.accumulate(xs, max)",
    "seen += itertools.accumulate(range(n), initial=0.5)",
    "seen += itertools.pairwise(range(n))",
    "seen += itertools.takewhile(lambda x: x < n, xs)",
    "seen += itertools.starmap(pow, zip(xs, range(n)))",
    "total += functools.reduce(lambda p, q: p * q, xs, n)",
    "for p, q in zip(xs, xs, strict=True): total += p * q",
    "seen += itertools.combinations(range(n), 2)",
    "seen += itertools.combinations(xs, 3)",
    "seen += itertools.combinations_with_replacement(range(n), 3)",
    "seen += itertools.permutations(range(n), 2)",
    "seen += itertools.permutations((1, 2, n))",
    "seen += itertools.product(xs[:n], 'ab')",
    "for p, q in itertools.combinations(a, 2): total += p * q",
]


@pytest.mark.parametrize("body", BODIES)
def test_iterator(body):
    with emulated():
        check(f"total = 0\nfor n in range(5):\n {body}", SETUP)


def test_iterator_in_a_variable():
    source = """
    def f():
        total = 0
        for n in range(5):
            items = squares(n)
            a[n] = total
            total += sum(items)
        return total
    result = f()
    """
    check(source, SETUP)


@pytest.mark.parametrize(
    "body",
    [
        "total += sum(items) + sum(items)",
        "for k in range(2): total += sum(items)",
        "total += next(items) + next(items)",
        "for p, q in zip(items, items): total += p - q",
        "for k in squares(2): total += sum(items)",
    ],
)
@pytest.mark.parametrize("items", ["squares(n)", "iter(xs)"])
def test_iterator_that_is_read_twice(items, body):
    lines = (
        "def f(total):\n for n in range(2, 5):\n  items = {}\n  {}\n return total\nresult = f(0)"
    )
    with emulated():
        got = check(lines.format(items, body), SETUP, native=False)
    assert any("make it a list" in reason for reason in got.report.refusals.values())


@pytest.mark.parametrize("error", ["total += 1 / (x - 4)", "total += xs[x]"])
def test_error_in_a_loop_over_a_generator(error):
    with emulated():
        got = check(
            f"total = 0\nfor n in range(5):\n for x in squares(n):\n  {error}", SETUP, native=False
        )
    assert got.error and got.report.kernel_calls


def test_closing_runs_a_finally():
    source = """
    def guarded():
        try:
            yield 1
        finally:
            seen.append(0)
    for n in range(3):
        for x in guarded():
            break
    """
    assert check(source, SETUP, native=False).names["seen"] == [0, 0, 0]


@pytest.mark.parametrize(
    "items",
    [
        "permutations(range(4))",
        "permutations(xs, 3)",
        "combinations(xs, 3)",
        "combinations(range(7), r=3)",
        "combinations_with_replacement(a, 3)",
        "product(xs, repeat=3)",
        "combinations(xs, 6)",
    ],
)
@pytest.mark.parametrize("fail_at", [None, 1, 4])
def test_python_and_native_code_take_turns_at_combinations(items, fail_at):
    source = f"for p in itertools.{items}:\n seen.append(p)\n if len(seen) % 4 == 0: id(p)"
    with emulated(fail_at=fail_at):
        got = check(source, SETUP, native=False)
    assert got.report.kernel_calls


@pytest.mark.parametrize("items", ["squares(5)", "(x * x for x in xs)", "map(abs, squares(5))"])
@pytest.mark.parametrize("body", ["total += x", "total += 1 / (x - 9)", "if x > 4: break"])
def test_outermost_loop_over_a_generator(items, body):
    with emulated():
        got = check(f"total = 0\nfor x in {items}:\n {body}", SETUP, native=False)
    assert got.report.kernel_calls == 1


def test_long_loop_over_a_generator_compiles_by_itself():
    source = """
    def values(n):
        for k in range(n):
            yield k * k % 7
    total = 0
    for x in values(3_000_000):
        total += x
    """
    assert check(source, mode="auto", native=False).report.kernel_calls == 1
