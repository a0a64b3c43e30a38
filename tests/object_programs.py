"""Random programs over lists, dicts, sets, strings, objects, closures and recursion.

Each picks a few of those families, so that most programs compile whole. Every program ends.
"""

import random
import textwrap
import types
from typing import NamedTuple


class Family(NamedTuple):
    """Templates. A field is an int `i`, a small int `k`, a float `f` or a test `t`; or it names an
    int `v`, a float `w`, a list `l`, a dict `d`, a set `s`, a string `z` or an object `o`.
    """

    setup: str = ""
    names: str = ""  # the variables that the statements may assign
    i: tuple = ()
    f: tuple = ()
    t: tuple = ()
    statements: tuple = ()
    loops: tuple = ()
    needs: tuple = ()


def _each(text):
    return tuple(text.split(" ¦ "))


FAMILIES = {
    "numbers": Family(
        "a, b, c, x, y = 3, -2, 7, 0.5, -1.25",
        "a b c x y",
        _each(
            "({i} + {i}) ¦ ({i} - {i}) ¦ ({i} * {i} % 101) ¦ ({i} if {t} else {i}) ¦ max({i}, {i})"
        ),
        _each("({f} + {f}) ¦ ({f} * 0.5) ¦ ({i} / 4) ¦ abs({f}) ¦ min({f}, {f})"),
        _each("{i} < {i} ¦ {i} % 2 ¦ {f} > {f} ¦ ({t} and {t}) ¦ ({t} or {t}) ¦ (not {t})"),
        _each("{v} = {i} ¦ {v} += {i} ¦ {w} += {f} ¦ {v}, {w} = {i}, {f}"),
        _each("{v} in range({k}) ¦ _ in range(3)"),
    ),
    "errors": Family(
        i=_each("(60 // ({i} % 7)) ¦ ({i} * 3**38)"),
        f=_each("math.sqrt({i} % 9 - 1) ¦ (1 / ({i} % 7))"),
        statements=_each(
            "assert {i} % 8, {i} ¦ if {i} % 9 == 0: raise ValueError({i})"
            " ¦ if {i} % 5 == 0: print({i})"
        ),
    ),
    "lists": Family(
        "xs, ys, fs = [4, 1, 3], [0, 5], [0.25, 2.0]\nzs = xs",
        "xs ys zs fs",
        _each(
            "len({l}) ¦ {l}[{i} % 2] ¦ {l}[-1] ¦ sum({l}) ¦ max({l}) ¦ {l}.count({i})"
            " ¦ ({l}.pop() if len(xs) > 2 < len(ys) else 0) ¦ len({l}[{k}:]) ¦ sorted({l})[0]"
        ),
        _each("fs[{i} % 2] ¦ sum(fs) ¦ min(fs)"),
        _each("{i} in {l} ¦ {l} ¦ {l} == {l} ¦ {l} is {l}"),
        _each(
            "if len(xs) + len(ys) + len(zs) < 30: {l}.append({i}) ¦ {l}[{i} % 2] = {i}"
            " ¦ {l}[-1] += {i} ¦ {l} = {l} ¦ {l} = [{i}, {i}] ¦ {l} = [{i}] * ({k} + 2)"
            " ¦ {l}.sort() ¦ {l} = {l}[::-1] ¦ {l} = ({l} + {l})[:9] ¦ {l}.reverse()"
            " ¦ xs, ys = ys, xs ¦ if len(fs) < 9: fs.append({f}) ¦ fs[0] += {f}"
            " ¦ if len(ys) > 2: {v} = ys.pop(0) ¦ if len(xs) > 2: del xs[{k} - 2]"
            " ¦ if len(zs) < 9: zs.insert({i}, {i}) ¦ if len(ys) < 9: ys.extend({l})"
            " ¦ if len(xs) < 9: xs += [{i}] ¦ {v}, *{l} = [1, 2, {i}]"
            " ¦ xs[0], xs[-1] = xs[-1], xs[0] ¦ {l} = list(range({k} + 2)) ¦ {l} = {l}.copy()"
        ),
        _each(
            "{v} in {l} ¦ {v}, {w} in zip({l}, fs) ¦ {v}, {v} in enumerate({l})"
            " ¦ {v} in reversed({l})"
        ),
    ),
    "mixed lists": Family(
        statements=_each("fs[-1] = {i} ¦ {l}[0] = {t} == 1 ¦ {v} = {l}[{i} % 5] ¦ {v} = {l}.pop()"),
        needs=("lists",),
    ),
    "nested lists": Family(
        "grid = [[1, 2], xs, [7, 8, 9]]\npairs = [(1, 0.5), (2, 1.5)]",
        "grid pairs",
        _each("grid[{i} % 3][{i} % 2] ¦ len(grid[-1]) ¦ pairs[{i} % 2][0]"),
        _each("pairs[-1][1] ¦ max(pairs)[1]"),
        statements=_each(
            "grid[{i} % 3][0] = {i} ¦ grid[{i} % 3] = {l} ¦ {l} = grid[{i} % 3] ¦ grid = [{l}] * 3"
            " ¦ if len(grid) < 6: grid.append([{i}, {i}])"
            " ¦ if len(pairs) < 6: pairs.append(({i}, {f})) ¦ pairs.sort()"
            " ¦ grid[0], grid[1] = grid[1], grid[0]"
        ),
        loops=_each("{v}, {w} in pairs ¦ ys in grid"),
        needs=("lists",),
    ),
    "comprehensions": Family(
        i=_each(
            "sum({i} + j for j in range({k})) ¦ len([j for j in {l} if j > {i}])"
            " ¦ max(j * {i} % 7 for j in {l}) ¦ min((j for j in {l} if j > {i}), default=0)"
            " ¦ len({{j % 3 for j in {l}}}) ¦ sorted(-j for j in {l})[0]"
        ),
        f=_each("sum(j * {f} % 3 for j in fs)"),
        t=_each("any(j > {i} for j in {l}) ¦ all(j + m != {i} for j in {l} for m in range(2))"),
        statements=_each(
            "{l} = [a + {i} for a in range({k} + 2)] ¦ fs = [j / 2 for j in {l}]"
            " ¦ {l} = [j - m for j, m in zip({l}, {l})]"
            " ¦ {l} = [j + m for j in (1, 2) for m in {l}][:6]"
        ),
        needs=("lists",),
    ),
    "dicts": Family(
        "d, e, cells = {1: 2, 0: 5, 7: -1}, {0: 1}, {(0, 1): 0.5}",
        "d e",
        _each(
            "len({d}) ¦ {d}.get({i}, {i}) ¦ {d}[0] ¦ sum({d}.values()) ¦ {d}.setdefault({k}, {i})"
            " ¦ {d}.pop({k} + 1, 0) ¦ max({d}) ¦ ({d}[{k}] if {t} and {t} else 1)"
        ),
        _each("cells.get(({k}, {k}), 0.0)"),
        _each("{i} in {d} ¦ ({k}, {k}) not in cells"),
        _each(
            "{d}[{i} % 11] = {i} ¦ {d}[0] += {i} ¦ d[a % 5] = d.get(a % 5, 0) + 1 ¦ {d} = {d}"
            " ¦ if a and a in d: del d[a] ¦ {d} = {{0: {i}, {i}: {i}}} ¦ cells[{k}, {k}] = {f}"
            " ¦ {d} = {{j: {i} for j in range({k} + 1)}} ¦ {d} = dict({d}) ¦ {d}.update({d})"
        ),
        _each(
            "{v} in {d} ¦ {v}, {v} in {d}.items() ¦ {v} in list({d}.values()) ¦ {v} in sorted({d})"
        ),
    ),
    "sets": Family(
        "s, u = {8, 1, 16}, set()",
        "s u",
        _each("len({s}) ¦ sum({s}) ¦ len({s} & {s}) ¦ min({s}, default=0)"),
        t=_each("{i} in {s} ¦ {s} ¦ {i} in {{1, 2, 3}}"),
        statements=_each(
            "{s}.add({i} % 40) ¦ {s}.add({i} % 40) ¦ {s}.discard({i}) ¦ {s} = {s}"
            " ¦ {s} = {{{i}, {i}}} ¦ {s} = {s} | {s} ¦ if a in s: s.remove(a)"
            " ¦ {s} = set(range({k}))"
        ),
        loops=_each("{v} in {s} ¦ {v} in sorted({s})"),
    ),
    "strings": Family(
        "p, q, ch, counts = 'gattaca', 'aé€😀', 'a', {'a': 1}",
        "p q ch",
        _each("len({z}) ¦ ord({z}[{i} % 3]) ¦ {z}.count(ch) ¦ counts.get(ch, 0) ¦ {z}.find(ch)"),
        t=_each("{z}[{i} % 3] == {z}[-1] ¦ ch in {z} ¦ {z} < {z} ¦ ch == 'a' ¦ {z}[:2] == 'ga'"),
        statements=_each(
            "ch = {z}[{i} % 4] ¦ p, q = q, p ¦ {z} = ({z} + ch + {z})[1:9] ¦ {z} = {z}[::-1]"
            " ¦ counts[ch] = counts.get(ch, 0) + 1 ¦ ch = chr(97 + {i} % 5) ¦ q = f'{{a % 50:4d}}'"
        ),
        loops=_each("ch in {z} ¦ {v}, ch in enumerate({z})"),
    ),
    "objects": Family(
        """
        import collections, dataclasses
        Point = collections.namedtuple("Point", "n r")
        @dataclasses.dataclass
        class Body:
            n: int
            r: float = 1.0
            def step(self, k):
                self.n += k
                self.r *= 0.5
                return self.n % 13
            @property
            def twice(self): return 2 * self.n
        class Heavy(Body):
            def step(self, k): return super().step(k) + 1
        one, two, point = Body(1), Body(2, 0.25), Point(1, 2.0)
        three, heavy, bodies = one, Heavy(5), [two, Body(3)]
        """,
        "one two three point",
        _each("{o}.n ¦ {o}.step({i}) ¦ {o}.twice ¦ point.n ¦ heavy.step({k}) ¦ bodies[{i} % 2].n"),
        _each("{o}.r ¦ point[1]"),
        _each("{o} is {o} ¦ {o}.n > {i}"),
        _each(
            "{o}.n = {i} ¦ {o}.r += {f} ¦ {o} = {o} ¦ {o} = Body({i}, {f}) ¦ {o}.step({i})"
            " ¦ point = Point({i}, r={f}) ¦ {v}, {w} = point ¦ bodies[{i} % 2] = {o}"
            " ¦ if len(bodies) < 5: bodies.append(Body({i})) ¦ bodies[-1].r -= {f}"
        ),
        _each("two in bodies"),
    ),
    "recursion": Family(
        """
        memo, trail = {0: 1}, [0]
        def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
        def even(n): return n == 0 or odd(n - 1)
        def odd(n): return n != 0 and even(n - 1)
        def ways(n):
            if n not in memo: memo[n] = ways(n - 1) + ways(n // 2)
            return memo[n]
        def descend(n, k):
            trail.append(n)
            result = 720 // k if n == 0 else descend(n - 1, k - 1) + len(trail)
            trail.pop()
            return result
        def power(r, n): return 1 if n == 0 else r * power(r, n - 1)
        def split(n):
            if n == 0: return 0, 0.5
            m, r = split(n - 1)
            return m + n, r / 2
        """,
        i=_each("fib({i} % 7) ¦ ways({i} % 9) ¦ descend({k}, {i} % 23 + 2)"),
        f=_each("power({f} % 2, {k})"),
        t=_each("even({k})"),
        statements=_each("{v}, {w} = split({k})"),
    ),
    "closures": Family(
        """
        def apply(h, *args, times=1): return h(*args) * times
        def adder(n): return lambda m: m + n
        def count(n):
            total = 0
            def bump(m=1):
                nonlocal total
                total += m
            for j in range(n): bump(j)
            bump()
            return total
        plus_two, steps = adder(2), (abs, adder(1), count)
        """,
        i=_each(
            "apply(plus_two, {i}) ¦ apply(max, {i}, {i}, times=2) ¦ adder({i})({i}) ¦ count({k})"
            " ¦ (lambda m: m - a)({i}) ¦ apply(lambda: b + 1) ¦ (c := {i})"
        ),
        statements=_each("for h in steps: a = h(a % 6) ¦ for h in [plus_two, abs]: b = h(b)"),
    ),
}

_NAMES = {
    "v": ["a", "b", "c"],
    "w": ["x", "y"],
    "l": ["xs", "ys", "zs"],
    "d": ["d", "e"],
    "s": ["s", "u"],
    "z": ["p", "q"],
    "o": ["one", "two", "three"],
}
_LEAVES = {"i": [*"abcabc0125"], "f": ["x", "y", "1.5"], "t": ["a < b", "c % 2", "x > 0"]}


class Program(NamedTuple):
    source: str
    setup: str

    def __str__(self):
        return f"{self.setup}\n# ---\n{self.source}"

    def as_function(self):
        """The text of `f()`, which runs the program's statements and leaves its results global."""
        assigned = " ".join(family.names for family in FAMILIES.values()).split()
        body = textwrap.indent(f"global {', '.join(assigned)}\n{self.source}", "    ")
        return f"{self.setup}\ndef f():\n{body}"


def random_program(seed, families=None):
    return _Generator(seed, families).program()


class _Generator:
    def __init__(self, seed, families):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        chosen = {
            "numbers",
            *(families or self.random.sample(list(FAMILIES)[1:], self.pick([1, 2]))),
        }
        chosen.update(*(FAMILIES[name].needs for name in list(chosen)))
        self.families = [family for name, family in FAMILIES.items() if name in chosen]

    def program(self):
        setup = "\n".join(textwrap.dedent(family.setup).strip() for family in self.families)
        lines = ["for n in range(5):", *_indented(["c += n", *self.block(2, self.pick([1, 2, 3]))])]
        if self.random.random() < 0.4:
            names = ", ".join(" ".join(family.names for family in self.families).split())
            lines = [f"def run({names}):", *_indented([*lines, f"return {names}"])]
            lines.append(f"{names} = run({names})")
        return Program("\n".join(lines) + "\n", setup)

    def template(self, kind):
        return self.pick(self.pick([t for family in self.families if (t := getattr(family, kind))]))

    def fill(self, text, depth):
        def part(kind):
            if kind in _NAMES:
                return self.pick(_NAMES[kind])
            if kind == "k":
                return self.pick(["2", "(a % 4)", "(c % 3)"])
            if not depth or self.random.random() < 0.4:
                return self.pick(_LEAVES[kind])
            return self.fill(self.template(kind), depth - 1)

        class Parts(dict):
            def __missing__(self, kind):
                return part(kind)

        return text.format_map(Parts())

    def block(self, depth, length):
        return [line for _ in range(length) for line in self.statement(depth)]

    def statement(self, depth):
        roll = self.random.random() if depth else 1
        if roll < 0.15:
            jump = self.pick([[], [], ["break"], ["continue"]])
            lines = [self.fill("if {t}:", 2), *_indented(self.block(depth - 1, 1) + jump)]
            return lines + ["else:", *_indented(self.block(depth - 1, 1))] * self.pick([0, 1])
        if roll < 0.35:
            head = self.fill(f"for {self.template('loops')}:", 1)
            return [head, *_indented(self.block(depth - 1, self.pick([1, 2])))]
        return [self.fill(self.template("statements"), 2)]


def _indented(lines):
    return ["    " + line for line in lines]


def picture(names):
    """The variables as text, exact in types, in order, and in which containers are one object."""
    numbers = {}

    def describe(value):
        if isinstance(value, types.FunctionType | types.ModuleType | type):
            return type(value).__name__
        if isinstance(value, tuple):
            return type(value).__name__, [*map(describe, value)]
        if not isinstance(value, list | dict | set) and not hasattr(value, "__dict__"):
            return repr(value)
        if id(value) in numbers:
            return numbers[id(value)]
        numbers[id(value)] = f"#{len(numbers)}"
        if isinstance(value, list | set):
            return type(value).__name__, [*map(describe, value)]
        items = (value if isinstance(value, dict) else vars(value)).items()
        return type(value).__name__, [(describe(key), describe(item)) for key, item in items]

    return {name: describe(names[name]) for name in sorted(names) if not name.startswith("_")}
