"""Random programs that mix containers, objects, functions, arrays and random draws.

Each picks a few families of templates, so that most programs compile whole. Every program ends.
"""

import collections
import itertools
import pickle
import random
import textwrap
import types
from typing import NamedTuple

import numpy as np
from program_families import FAMILIES

_NAMES = {
    "v": ["a", "b", "c"],
    "w": ["x", "y"],
    "l": ["xs", "ys", "zs"],
    "d": ["d", "e"],
    "s": ["s", "u"],
    "z": ["p", "q"],
    "o": ["one", "two", "three"],
    "A": ["va", "vb", "vc"],
    "M": ["ma", "mb"],
    "Z": ["za", "zb"],
}
_LEAVES = {
    "i": [*"abcabc0125"],
    "f": ["x", "y", "1.5"],
    "t": ["a < b", "c % 2", "x > 0"],
    "m": ["(va > 2)", "(vb % 2 == 0)"],
    "V": _NAMES["A"],
}
_USES = ["CALL", "{i} + CALL", "CALL - {i}", "CALL if {t} else 0", "{t} and CALL or 1"]
_USES += ["{i} < {i} < CALL", "max({i}, CALL)"]
_NUMBERS = FAMILIES["numbers"].names.split()
_MUTABLE = list | dict | set | collections.deque | np.ndarray
_GENERATORS = np.random.Generator | np.random.RandomState | random.Random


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
        self.names = " ".join(family.names for family in self.families).split()
        self.calls = []  # a template for each function that the program defines

    def chance(self, probability):
        return self.random.random() < probability

    def program(self):
        setup = [textwrap.dedent(family.setup).strip() for family in self.families]
        if self.chance(0.25):
            setup += self.helper()
        body = self.block(self.pick([0, 1, 1, 2]), self.pick([1, 2, 2, 3]))
        if self.calls:
            body.insert(0, self.fill(f"{{v}} = {self.use_of_helper()}", 1))
        head = self.pick([["for n in range(5):"]] * 3 + [["n = 0", "while n < 5:", "    n += 1"]])
        lines = [*head, *_indented(["c += n", *body])]
        if self.chance(0.4):
            names = ", ".join(self.names)
            lines = [f"def run({names}):", *_indented([*lines, f"return {names}"])]
            lines.append(f"{names} = run({names})")
            if self.chance(0.3):  # the same code meets other aliasing
                lines += ["print()", f"again = run({', '.join(map(self.alike, self.names))})"]
        return Program("\n".join(lines) + "\n", "\n".join(setup))

    def alike(self, name):
        return self.pick(next((group for group in _NAMES.values() if name in group), [name]))

    def helper(self):
        """A function that changes what its caller reads, and often then leaves native code."""
        shared = [name for name in self.names if name not in _NUMBERS and self.chance(0.3)]
        others = [name for name in self.names[1:] if name not in shared]
        body = [f"global {', '.join(shared)}"] * bool(shared)
        body += ["for _ in range(2):", *_indented(self.block(1, 1))] * self.chance(0.3)
        body += [
            *self.block(0, self.pick([1, 2])),
            self.fill(self.pick(["if {t}: print(a)", "if {t}: print(bytes(1), a)"]), 0),
        ]
        self.calls.append(f"helper({', '.join(['{i}', *others])})")
        return [f"def helper({', '.join(['a', *others])}):", *_indented([*body, "return a % 9"])]

    def use_of_helper(self):
        return self.pick(_USES).replace("CALL", self.calls[0])

    def template(self, kind):
        options = [t for family in self.families if (t := getattr(family, kind))]
        return self.pick(self.pick(options))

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
        if roll < 0.25:  # Python often runs this branch, on what native code has left
            return [
                self.fill("if {t}:", 0),
                *_indented([self.pick(["print(c)", "print(bytes(1), c)"]), *self.block(0, 1)]),
            ]
        if roll < 0.5:
            head = self.fill(f"for {self.template('loops')}:", 1)
            return [head, *_indented(self.block(depth - 1, self.pick([1, 2])))]
        if roll < 0.6:
            return self.handled(depth - 1) if roll < 0.56 else self.matched(depth - 1)
        return [self.fill(self.template("statements"), 2)]

    def handled(self, depth):
        risky = self.fill("{v} = 60 // ({i} % 3)", 1)
        if FAMILIES["managers"] in self.families:
            head = self.pick(["with strict:", "with lenient as b:", "with lenient, strict:"])
            return [head, *_indented([*self.block(depth, 1), risky, *self.block(0, 1)])]
        lines = ["try:", *_indented([*self.block(depth, 1), risky, *self.block(0, 1)])]
        clauses = ["except ArithmeticError:", "else:", "finally:"]
        for clause in (one for one in clauses if "except" in one or self.chance(0.3)):
            lines += [clause, *_indented(self.block(0, 1))]
        return lines

    def matched(self, depth):
        lines = []
        for pattern in self.random.sample(["0, _", "1 | 2, b", "a, 1 if {t}", "_, int()"], 2):
            lines += [self.fill(f"case {pattern}:", 1), *_indented(self.block(depth, 1))]
        return [self.fill("match {i} % 3, {i} % 2:", 1), *_indented(lines)]


def _indented(lines):
    return ["    " + line for line in lines]


def picture(names):
    """The variables as text, exact in types, in order, and in which containers are one object."""
    numbers, arrays = {}, []

    def describe(value):
        if isinstance(value, types.FunctionType | types.ModuleType | type):
            return type(value).__name__
        if isinstance(value, tuple):
            return type(value).__name__, [*map(describe, value)]
        if isinstance(value, _GENERATORS):
            return pickle.dumps(value)
        if not isinstance(value, _MUTABLE) and not hasattr(value, "__dict__"):
            return repr(value)
        if id(value) in numbers:
            return numbers[id(value)]
        numbers[id(value)] = f"#{len(numbers)}"
        if isinstance(value, np.ndarray):
            arrays.append(value)
            return value.dtype, value.flags.c_contiguous, value.shape, repr(value.tolist())
        if isinstance(value, list | set | collections.deque):
            return type(value).__name__, [*map(describe, value)]
        items = (value if isinstance(value, dict) else vars(value)).items()
        return type(value).__name__, [(describe(key), describe(item)) for key, item in items]

    described = {name: describe(names[name]) for name in sorted(names) if not name.startswith("_")}
    overlaps = [np.shares_memory(*pair) for pair in itertools.combinations(arrays, 2)]
    return described | {"<overlaps>": overlaps}
