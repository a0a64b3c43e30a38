"""Lists, dicts, sets, strings, objects and recursion, against CPython."""

# ruff: noqa: E501

import pytest
from emulator import emulated
from oracle import check

SETUP = """
import bisect, collections, dataclasses, heapq, typing
a = np.arange(8.0); n = 6; xs = [3, 1, 4, 1, 5]; fs = [0.5, -1.5, 2.25]; text = "naïve 𝛑 banana"
grid = [[1, 2], [3, 4], [5, 6]]; table = {1: 2.0, 5: 3.0}; seen = {9, 1, 17}; empty = []
Point = collections.namedtuple("Point", "x y", defaults=[7])
class Pair(typing.NamedTuple):
    low: int
    high: float = 2.5
    def span(self): return self.high - self.low
"""

LISTS = [
    "r = []\nfor i in range(n): r.append(i * i)",
    "for i in range(n): xs.append(xs[-1] + xs[-2])",
    "for i in range(4): xs[i], xs[i + 1] = xs[i + 1], xs[i]",
    "for i in range(n): xs.append(i / 2); xs.append(a[i]); xs.append(None); xs.append(i > 2)",
    "t = 0\nwhile xs: t += xs.pop()",
    "for i in range(2): r = xs.pop(0), xs.pop(1)",
    "for i in range(-9, 9, 2): xs.insert(i, i)",
    "for i in range(2): del xs[i]",
    "r = [x * 2 for x in xs if x > 1]",
    "r = [[i * j for j in range(n)] for i in range(n)]",
    "r = [[0] * n for _ in range(3)]\nfor i in range(3): r[i][i] += 1.5",
    "r = [[0] * 2] * 3\nfor i in range(3): r[i][0] += 1",
    "for row in grid: row[0] += row[1]; row.append(0)",
    "row = grid[1]\nfor i in range(3): grid[i][0] += 1; row[1] += row[0]",
    "for i in range(2): grid.append(grid[0]); grid[-1][0] += 1",
    "for x in xs:\n if len(xs) < 9: xs.append(x + 1)",
    "for x in xs: xs.pop()",
    "r = [(xs[i:], xs[::i], xs[-i:1:-2]) for i in range(1, 4)]",
    "for i in range(2): xs[i : i + 2] = [7, 8]",
    "for i in range(2): xs = xs + fs; xs += [1]; xs.extend(range(i))",
    "r = [(i in xs, xs.count(i), 1.0 * i not in xs) for i in range(n)]; k = xs.index(4)",
    "for i in range(2): xs.remove(1); xs.reverse()",
    "for i in range(2): c = xs.copy(); xs.clear()",
    "r = sum(xs), sum(fs, 0.1), min(xs), max(fs), any(xs), all(xs), sum(a), max(a), sum(empty)",
    "r = sum(x * 0.1 for x in xs), max(x % 4 for x in xs), min((x for x in empty), default=3)",
    "r = any(x > 3 for x in xs), all(x > 3 for x in xs)",
    "r = sorted(xs), sorted(xs, reverse=True), sorted(range(20), key=lambda v: v % 3)",
    "r = sorted([(x % 2, -x) for x in xs]); xs.sort(); fs.sort(key=abs, reverse=True)",
    "r = min(range(5), key=lambda i: xs[i]), max(xs, key=lambda x: -x)",
    "r = list(zip(xs, fs)), list(enumerate(fs, 2)), list(reversed(xs)), tuple(xs)",
    "for i, (p, q) in enumerate(grid): xs[i] = p * q",
    "for x, f in zip(xs, fs): a[x] = f",
    "t = 0\nfor p, q in ((0, 1), (1, 0), (-1, 0)): t = t * 3 + p - q",
    "t = 0\nfor v in [1, 2.5, a[1]]: t += v",
    "r = [xs[:i] == [3, 1] or xs[i:] < fs for i in range(4)]",
    "r = np.array([x * 0.5 for x in xs]), np.array(grid), np.array(xs, dtype=np.float32)",
    "r = [0]\nfor i in range(3): r.append(0.5)\nr = np.array(r)",
    "r = [np.mean(xs) + np.sum(a[:3] * fs) for i in range(2)]",
    "r = a.tolist()",
    "found = []\nfor k in range(2, 20):\n for p in found:\n  if k % p == 0: break\n else: found.append(k)",
    "for i in range(3): first, *rest = i, 2, 3; rest.append(first)",
    "for i in range(3): empty.append((i, (a[i], True), [i]))",
    "for i in range(2): xs.append(xs is fs); grid.append(grid[0] is not grid[i])",
    "q = collections.deque([0])\nwhile q and q[0] < 9: k = q.popleft(); q.append(k + 2); q.append(k + 3)",
    "h = []\nfor x in xs * 3: heapq.heappush(h, (x, len(h) * 0.5))\nr = [heapq.heappop(h) for _ in range(n)]",
    "xs += [9, 2, 6, 5, 3]; heapq.heapify(xs)",
    "xs.sort(); r = [(bisect.bisect(xs, i), bisect.bisect_left(xs, i)) for i in range(n)]",
]
TABLES = [
    "d = {}\nfor x in xs: d[x] = d.get(x, 0) + 1",
    "for i in range(40):\n if i in table: table[i] += 1\n else: table[i] = i",
    "for i in range(40):\n table[i % 7] = 0.5\n if i % 3: del table[i % 7]",
    "r = {x: x * x for x in xs}, {x % 3 for x in xs}, {1: n, 2: 0.5}",
    "r = [k * v for k, v in table.items()], sum(table.values()), list(table), len(table)",
    "for k, v in table.items(): table[k] = v * 2",
    "for k in table: a[k] = table[k]",
    "d = {(0, 0): 1}\nfor i in range(n): d[i, np.int64(i)] = d.get((i - 1, i - 1), 0) + 1",
    "d = {}\nfor v in a: d[v / 2] = 1; d[1.0] = 2",
    "for i in range(n): table.setdefault(i, -1); table.pop(i - 2, None)",
    "d = collections.defaultdict(list)\nfor i, x in enumerate(xs): d[x].append(i)",
    "d = collections.Counter()\nfor c in text: d[c] += 1",
    "for i in range(99):\n seen.add(i * 8 % 50)\n if i % 3: seen.discard((i - 2) * 8 % 50)\nr = len(seen)",
    "for i in range(2): s = set(xs); s.remove(1); r = 1 in s, 3 in s, i in {1, 2, 7}",
    "p = {'dt': 0.5, 'k': 2}\nfor i in range(n): p['k'] += p['dt']",
    "p = {'a': 'b', 'n': 'm'}\nr = [p[c] for c in text if c in p]",
]
STRINGS = [
    "r = [text[i] for i in range(-9, 9)]",
    "t = 0\nfor c in text: t += c == 'a' or c in 'aeiou' or c > 'z'",
    "r = [chr(ord(c) + 1) for c in text]",
    "r = [text[i : i + 2] == 'an' for i in range(len(text))], 'nan' in text",
    "r = ['-'.join([c, text[:2]]) + c * 2 for c in text]",
    "words = ['b', 'ab', '', 'aa']\nr = sorted(words), [len(w) for w in words]",
]
TUPLES = [
    "r = [Point(i, y=0.5).y + Point(i).y for i in range(n)]",
    "for i in range(n): p = Pair(i); x, y = p; s = p.span() + p[0]",
    "ps = [Point(1, 2)]\nfor i in range(n): ps.append(Point(ps[-1].y, i))",
    "def f(p, q, r): return p - q * r\nargs = 2, 3\nfor i in range(n): t = f(i, *args) + f(*fs)",
    "r = [(i, 1) < (2, i) or (i,) + (1,) == (4, 1) for i in range(n)]",
]

CLASSES = """
class Counter:
    scale = 2
    def __init__(self): self.n = 0; self.u = np.zeros(3); self.log = []
    def bump(self, by):
        self.n += by * self.scale
        self.u = self.u + by
        self.log.append(self.n)
        return self.n
    @property
    def twice(self): return 2 * self.n
    @staticmethod
    def one(): return 1
    def __call__(self, x): return x + self.n
@dataclasses.dataclass
class Body:
    x: float
    v: float = 1.0
    def step(self, dt): self.x += self.v * dt
class Vec:
    __slots__ = "x", "y"
    def __init__(self, x, y): self.x = x; self.y = y
    def __add__(self, o): return Vec(self.x + o.x, self.y + o.y)
    def __rmul__(self, k): return Vec(k * self.x, k * self.y)
class Link:
    def __init__(self, value, rest): self.value = value; self.rest = rest
c = Counter(); same = c; other = Counter(); bodies = [Body(float(i)) for i in range(9)]; first = bodies[0]
total = 0; layers = [a, a * 2, a + 1]
def tally(k):
    global total
    total += k
    return total
def counting():
    count = 0
    def step():
        nonlocal count
        count += 1
        return count
    return step
step = counting()
def apply(f, x): return f(f(x))
def outer(k):
    def inner(x): return x + k
    k += 1
    return inner(1)
"""
OBJECTS = [
    "for i in range(n): c.bump(0.5)",
    "for i in range(n): c.n += 1; same.n *= 2; other.n -= c.n",
    "for i in range(n): t = c.n + c.bump(i) + c.twice + c.one() + c(1)",
    "for i in range(n):\n if i % 2: c.n = None\n else: c.n = i",
    "for i in range(n):\n for b in bodies: b.step(0.1)\n first.v += 1",
    "for i in range(n): bodies.append(Body(i, v=bodies[-1].x))",
    "v = Vec(0, 0)\nfor i in range(n): v = v + 0.5 * Vec(i, 1)",
    "head = None\nfor i in range(n): head = Link(i, head)\nt, at = 0, head\nwhile at is not None: t += at.value; at = at.rest",
    "for i in range(n): t = total + tally(i) + total",
    "r = [step() for i in range(n)] + [step()]",
    "for i in range(n): t = apply(lambda x: x * i, 2) + outer(i)",
    "for i in range(2):\n for w in layers: w += i\n layers[i] *= 2",
]

FUNCTIONS = """
def fib(k): return k if k < 2 else fib(k - 1) + fib(k - 2)
def halves(x): return 0 if x < 1 else 0.5 + halves(x / 2)
def is_even(k): return True if k == 0 else is_odd(k - 1)
def is_odd(k): return False if k == 0 else is_even(k - 1)
def quick(v, low, high):
    if low >= high: return
    edge = low
    for i in range(low, high):
        if v[i] > v[high]: v[i], v[edge] = v[edge], v[i]; edge += 1
    v[edge], v[high] = v[high], v[edge]
    quick(v, low, edge - 1); quick(v, edge + 1, high)
def merge_sort(v):
    if len(v) < 2: return v
    left, right, out = merge_sort(v[: len(v) // 2]), merge_sort(v[len(v) // 2 :]), []
    while left and right: out.append((left if left[0] <= right[0] else right).pop(0))
    return out + left + right
calls, memo = 0, {}
def paths(i, j):
    global calls
    calls += 1
    if i == 0 or j == 0: return 1
    if (i, j) not in memo: memo[i, j] = paths(i - 1, j) + paths(i, j - 1)
    return memo[i, j]
def subsets(k):
    found, chosen = [], []
    def visit(i):
        if i == k: found.append(chosen[:]); return
        visit(i + 1); chosen.append(i); visit(i + 1); chosen.pop()
    visit(0)
    return found
def nested(k): return fib(k) + nested(k - 1) if k else 0
def factorial(k): return k * factorial(k - 1) if k else 1
def endless(k): a[0] += 1; return endless(k + 1) if k >= 0 else 0
"""
RECURSION = [
    "r = fib(9)",
    "r = halves(20), halves(0.5)",
    "r = is_even(7)",
    "quick(a, 0, 7); quick(xs, 0, 4)",
    "r = merge_sort(xs * 3)",
    "r = paths(4, 5)",
    "r = subsets(3)",
    "r = nested(5)",
]
CASES = [
    *((source, SETUP) for source in (*LISTS, *TABLES, *STRINGS, *TUPLES)),
    *((source, SETUP + CLASSES) for source in OBJECTS),
    *((source, SETUP + FUNCTIONS) for source in RECURSION),
]


def _names(cases):
    return [source for source, *_ in cases]


@pytest.mark.parametrize(("source", "setup"), CASES, ids=_names(CASES))
def test_it_compiles_and_agrees(source, setup):
    with emulated():
        assert not check(source, setup).report.exits


@pytest.mark.parametrize(("source", "setup"), CASES, ids=_names(CASES))
def test_python_can_take_over_at_a_poll(source, setup):
    for poll in (1, 3):
        with emulated(fail_at=poll):
            check(source, setup, native=False)


ON_MACHINE = [TABLES[2], TABLES[12], OBJECTS[4], RECURSION[3], RECURSION[5], LISTS[3]]


@pytest.mark.parametrize("source", ON_MACHINE)
def test_machine_code_agrees(source):
    check(source, SETUP + CLASSES + FUNCTIONS)


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("for i in range(9): xs[i] += 1", IndexError),
        ("for i in range(9): xs.pop()", IndexError),
        ("for i in range(9): xs[0], xs[i] = i, i", IndexError),
        ("for i in range(1, 9): table[i] += 1; fs.append(i)", KeyError),
        ("for k in table: table[k + 1] = 0.5", RuntimeError),
        ("r = [xs.pop() // (3 - i) for i in range(n)]", ZeroDivisionError),
        ("for i in range(n): c.bump(1); assert c.n < 5, f'{c.n} is large'", AssertionError),
        ("for i in range(n):\n tally(i)\n if i > 3: raise ValueError(i)", ValueError),
        ("for i in range(n): r = [0] * (10**12 * i)", MemoryError),
        ("for i in range(n): r = max(xs[i:])", ValueError),
        ("for i in range(70): xs.append(xs[-1] * 2)", None),
        ("for x in xs:\n xs[0] += x\n if x == 4: id(xs); xs.append(7)", None),
        ("for k, v in table.items():\n a[k] = v\n if k == 1: id(k)", None),
        ("r = [factorial(k) for k in (3, 25)]", None),
        ("fs.append(math.nan)\nfor i in range(2): r = sorted(fs), fs[-1] in fs", None),
    ],
)
def test_a_side_exit_leaves_what_python_would(source, error):
    with emulated():
        run = check(source, SETUP + CLASSES + FUNCTIONS, native=False)
    assert run.report.exits
    assert (run.error and run.error[0]) is error


def test_runaway_recursion_raises_what_python_raises():
    source = "try: r = endless(0)\nexcept RecursionError: r = a[0] > 500\na[0] = 0"
    assert check(source, SETUP + FUNCTIONS, native=False).report.exits


@pytest.mark.parametrize(
    "calls",
    [
        "f([1, 2], [3]), f([1, 2.5], [3]), f([1, 2**70], [3]), f(xs, xs)",
        "f(xs, [1]), f(fs, fs), f([], [2])",
        "g(c, other), g(c, c)",
        "h(grid, [1, 1]), h(grid, grid[0])",
    ],
)
def test_one_function_meets_other_contents_and_other_aliasing(calls):
    functions = """
def f(p, q):
    for i in range(len(p)): p[i] += q[0]
    return p
def g(p, q):
    for i in range(3): p.n += q.n + 1
    return p.n
def h(rows, row):
    for i in range(3): rows[0].append(len(row))
"""
    with emulated():
        run = check(
            f"{functions}\nr = []\nfor k in (0,): print(r := ({calls}))",
            SETUP + CLASSES,
            native=False,
        )
    assert run.report.kernel_calls


LAYERS = """
class Dense:
    def __init__(self, m, n): self.W = np.sin(np.arange(m * n)).reshape(m, n)
    def forward(self, x):
        self.x = x
        return x @ self.W
    def backward(self, g):
        back = g @ self.W.T
        self.W -= 0.01 * self.x.T @ g
        return back
class Relu:
    def forward(self, x):
        self.on = x > 0
        return x * self.on
    def backward(self, g): return g * self.on
layers, batch = [Dense(5, 6), Relu(), Dense(6, 7)], np.cos(np.arange(40.0)).reshape(8, 5)
"""


@pytest.mark.parametrize("rare", ["pass", "if step == 1: print(type(layer).__name__)"])
def test_a_loop_over_layers_is_unrolled(rare):
    cell = f"""
    for step in range(3):
        x = batch
        for layer in layers:
            x = layer.forward(x)
            {rare}
        for layer in reversed(layers): x = layer.backward(x)
    """
    with emulated():
        report = check(cell, LAYERS, exact=False, native=False).report
    assert 2 in {line.number for line in report.native}
