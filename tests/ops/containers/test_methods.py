"""The wider library of dicts, deques, lists and strings, against CPython."""

# ruff: noqa: E501

import pytest
from emulator import emulated
from oracle import check

SETUP = """
import os
def leave(*values): os.getpid()
import bisect, copy, enum, heapq
from collections import Counter, defaultdict, deque
n = 4; r = []; xs = [3, 1, 4, 1, 5, 9, 2, 6]; d = {5: 1.5, 2: 0.5, 9: 2.5, 7: 0.5}; e = {2: 8.0, 1: 3.0}
c = Counter("mississippi"); q = deque([1, 2, 3]); window = deque([7, 8], 3); h = sorted(xs)
texts = ["", " ", "a", "Ab c", "  x1,,Y2 \\t", "123", "aaa", "A_Z[", "ABC", "a,b,"]
def double(x): return 2 * x
def zero(): return 0
class Unit:
    def __init__(self, rule): self.rule = rule; self.span = range(2, 9, 3)
units = [Unit(double), Unit(abs), Unit(math.sqrt), Unit(lambda x: x - n)]
table = defaultdict(lambda: np.zeros(2)); tree = defaultdict(lambda: defaultdict(int))
"""

DICTS = [
    "u = d.copy(); u[i] = 1.0; del u[5]; r.append(u); r.append(u.copy()); v = c.copy(); v['i'] += 1",
    "d.update(e); e.update([(i, 1.0)]); e.update(zip(xs, xs)); d |= e; d.update(d); u = e | d",
    "u = {**d, i: 1.0, **e}; v = dict((k, i) for k in xs); w = Counter(x % 2 for x in xs)",
    "r.append(d.copy()); d.clear(); d[i] = 1.0; d[9] = 2.0",
    "r.append(d.popitem()); d[i] = d[i + 20] = 1.0; del d[i]; d[i + 30] = 2.0; r.append(d.popitem())",
    "u = {k: k for k in range(30)}\n while u: r.append(u.popitem()); u.pop(len(u) - 3, 0)",
    "r.append([dict.fromkeys(xs), dict.fromkeys('ab', i), dict.fromkeys([1, i], [])])",
    "u = dict(d); v = dict(zip(xs, 'abc')); w = dict([(1, i)]); x = dict(a=i, bc=2); y = dict(c)",
    "r += [d == e, d == d.copy(), d != {5: 1.5}, c == Counter('mississippi'), c == dict(c)]",
    "r += [len(d.keys()), i in d.keys(), 0.5 * i in d.values(), (2, 0.5 * i) in d.items()]",
    "r += [max(d, key=d.get), min(d, key=d.get), bool(d.values()), sorted(d, key=d.get)]",
    "u = {None: 0, 'ab': 1, 1: 2, (1,): 3, (1, 2): 4}; u[i] = u[1, i] = 5; r += ['a' in u, u[None]]",
    "table[i % 2][0] += i; tree[i % 2][i] += 1; u = defaultdict(zero, {1: 2}); u[i] += 1",
    "u = Counter(xs); u.update(xs[i:]); u.update(u.copy()); r += [u.most_common(), u.most_common(2)]",
    "c.update('sip'); r.append((c.most_common(1)[0], c.total())); u = Counter(d); v = copy.copy(c)",
]
SEQUENCES = [
    "window.append(i); r.append((sum(window), len(window) == window.maxlen, q.maxlen))",
    "window.appendleft(i); q.appendleft(i); q.append(i); q.extendleft(xs); r.append(q.popleft())",
    "u = deque(xs, maxlen=i); u.appendleft(0); u.extend([1, 2]); r += [u, u.copy(), deque()]",
    "q.rotate(); r += q; q.rotate(-i); r += q; window.rotate(7 * i); q.append(i); deque().rotate(2)",
    "for k in range(20):\n  q.appendleft(k); q.append(q.pop() + 1)\n  if k % 3: q.append(q.popleft())",
    "xs[1:3] = [i]; xs[i:i] = range(9); xs[:2] = xs; xs[50:2] = (1, 2); r.append(xs[:]); xs[9:] = []",
    "u = xs * 2; del u[i:5]; del u[-2:]; del u[7:3]; r.append(u); del xs[:1]",
    "for k in (-3, -1, 1, 2, 3):\n  u = xs * 2\n  if k > 0: del u[i:9:k]\n  else: del u[9:i:k]\n  r.append(u)",
    "bisect.insort(h, i); bisect.insort_left(h, 2.0); r.append(bisect.bisect(h, 8, 1, i + 3, key=double))",
    "r += [heapq.heappushpop(h, 3 * i), heapq.heapreplace(h, i), heapq.heappushpop([], i)]",
    "r += [heapq.nsmallest(i + 1, xs), heapq.nlargest(3, d, key=d.get), heapq.nlargest(2, [1, i])]",
    "r += [min(xs[:i], default=-1), max(xs[:i], key=double, default=None), max((), default=0)]",
]
HELD = [
    "for u in units: r.append(u.rule(i) + sum(u.span))",
    "units[i].rule = abs; units[0].span = range(i); r.append(Unit(double)); r[0].rule(1)",
    "u = {0: double, 1: math.cos}; r.append(u[i % 2](i)); u[2] = range(i, 0, -1); v = [range(i), 1]",
]
TEXTS = [
    "for t in texts: r += [t.lower(), t.upper(), t.strip(), t.lstrip(' a'), t.rstrip(None)]",
    "for t in texts: r += [t.split(), t.split(','), t.split('aa'), t.replace('a', 'bc').split(None)]",
    "for t in texts: r += [t.isdigit(), t.isalpha(), t.isalnum(), t.isspace()]",
    "for t in texts: r += [t.islower(), t.isupper(), (t + 'c').index('c')]",
]


@pytest.mark.parametrize("body", DICTS + SEQUENCES + HELD + TEXTS)
def test_methods(body):
    with emulated():
        check(f"for i in range(n):\n {body}", SETUP)


@pytest.mark.parametrize("body", [DICTS[4], DICTS[11], SEQUENCES[4], SEQUENCES[5], HELD[0]])
def test_on_the_real_back_end(body):
    check(f"for i in range(n):\n {body}", SETUP)


@pytest.mark.parametrize(
    "source",
    [
        "for i in range(9): r.append(d.popitem())",
        "for k in d: d.clear()",
        "def f(**named): return dict(named), Counter(named)\nfor i in range(n): r.append(f(ab=i))",
        "for k in d: d.update({k + 1: 0.0})",
        "for i in range(n): d.update([(i, 1.0), (1, 2, 3)][: i + 1])",
        "for i in range(n): d[2.0 * i] = 1.0",
        "for i in range(n): u = deque(xs, 2 - i)",
        "for i in range(n):\n window.append(i)\n for x in window:\n  if x == 1: leave(x)",
        "for i in range(n):\n for x in window: window.append(x)",
        "for i in range(n):\n window.append(i)\n for x in window:\n  if x == 1: leave(window.rotate())",
        "def f(k):\n q.rotate()\n for x in q:\n  if k: f(k - 1)\nfor i in range(n): f(i)",
        "for i in range(n): window.extendleft(window)",
        "for i in range(n): xs[::2] = [i] * (4 - i)",
        "for i in range(n): r.append(heapq.nsmallest(2 - i, xs)); heapq.heapreplace(xs[i * 4 :], 1)",
        "for i in range(n): r.append(bisect.bisect(h, 3, 2 - i))",
        "for t in ['a', 'É', '²', 'x\\xa0']: r += [t.lower(), t.isdigit(), t.split(), t.strip()]",
        "for t in texts: r += [t.replace('', '-'), t.index('')]; t.split('')",
        "for t in texts[2:]: r.append(t.index('a'))",
        "fs = [lambda k=k: k for k in range(9)]\nfor i in range(9): r.append(fs[i]())",
        "for f in (abs, double, math.exp):\n units[1].rule = f; leave()\n for u in units: r.append(u.rule(1))",
    ],
)
def test_exits_and_errors(source):
    with emulated():
        check(source, SETUP, native=False)


COPIES = """
import os
def leave(): os.getpid()
import copy, enum
from collections import defaultdict, deque
class Side(enum.Enum): LEFT = 1
class Body:
    def __init__(self, trail): self.at = np.arange(3.0); self.trail = trail; self.side = Side.LEFT
class Own:
    def __deepcopy__(self, memo): return 7
row = [1, 2]; grid = [row, [3], row]; r = []; a = np.ones((2, 3)).T
world = {"bodies": [Body(row), Body(row)], "seen": {8, 0, 16}, "last": (1, [2.5], "ab"), "no": None}
more = [deque([row], 2), defaultdict(list, {1: row}), tuple([row] * 40), frozenset([1, 9])]
"""


@pytest.mark.parametrize(
    "original",
    ["grid", "world", "more", "a", "world['bodies'][i]", "(row, 1.5, row)", "[row, [i]]"],
)
def test_deep_copies(original):
    with emulated():
        got = check(f"for i in range(2): r.append(copy.deepcopy({original})); row[0] += 1", COPIES)
    if original == "world":
        bodies = [
            body for world in (*got.names["r"], got.names["world"]) for body in world["bodies"]
        ]
        assert len({body.at.ctypes.data for body in bodies}) == 6


@pytest.mark.parametrize(
    "original", ["[a, a]", "(a, a)", "[Own()]", "Body([Body(row)])", "{Body(row): 1}"]
)
def test_deep_copies_that_are_left_to_python(original):
    source = f"x = {original}; leave()\nfor i in range(2): y = copy.deepcopy(x); r.append(y is x)\n"
    with emulated():
        check(source + "x = y = type(y) in (list, tuple) and y[0] is y[-1]", COPIES, native=False)
