"""Seeded random array programs.

Every value is a small whole number, so sums are exact in any order and results match to the bit.
Expressions are built for a wanted shape, so most programs run to their end; some have one planted
failure, which goes off in a chosen iteration.
"""

import contextlib
import random
from typing import NamedTuple

SMALL = (0, 1, 1, 2, 3, 4, 5, 5, 6, 6, 7, 7, 8, 9)
# A shape is a string with one letter for each axis; "1" is an axis that broadcasts.
SHAPES = ("n", "n", "m", "nm", "nm", "nm", "mn", "nn", "nmk")

_INPUTS = """\
rng = np.random.default_rng({seed})
def given(shape, layout):
    wide = tuple(2 * n + 1 for n in shape) if layout in ("strided", "window") else shape
    array = rng.integers(0, 9, wide[::-1] if layout == "transposed" else wide).astype(dtype)
    if layout == "strided":
        return array[(slice(1, None, 2),) * len(shape)]
    if layout == "window":
        return array[tuple(slice(1, n + 1) for n in shape)]
    return {{"transposed": array.T, "reversed": array[::-1], "plain": array}}[layout]
"""
_TROUBLE = ("0", "0", "-1", "np.inf", "-np.inf", "np.nan", "1e200", "800")
_RISKY = (
    *(f"np.{name}({{0}})" for name in ("log", "exp", "sqrt", "sin", "tanh", "abs", "log1p")),
    *("np.maximum({0}, {1})", "np.power({0}, {1})", "({0} ** 2)", "({0} ** 3)", "({0} ** -0.5)"),
)
_LAYOUTS = ("plain",) * 5 + ("transposed", "reversed", "strided", "window")


class Program(NamedTuple):
    source: str
    setup: str

    def __str__(self):
        return f"{self.setup}\n# The cell:\n{self.source}"


def random_program(seed, large=False, library=False):
    """If `large`, kernels have enough work to run in several chunks. `library` adds such calls."""
    return (_LibraryGenerator if library else _Generator)(seed, large).program()


def warning_program(seed):
    """Floating-point errors at a few elements, in branches and under masks, or none at all."""
    pick = random.Random(seed).choice

    def term(depth, at):
        if not depth:
            return pick("xxyz") + at
        a, b = term(depth - 1, at), term(pick([0, depth - 1]), at)
        return pick([f"({a} {pick('+-*/')} {b})", pick(_RISKY).format(a, b)])

    name, value = pick("xyz"), term(pick([1, 2]), "{0}")
    test = f"{name}{{0}} {pick(['> 0', '!= 0', '< 5'])}"
    statement = pick(
        [
            f"out = {value} + 1".format(""),
            f"x[:] = {value} + 1".format(""),
            f"out = ({value} + 1).sum()".format(""),
            f"out = np.where({test}, {value}, 0)".format(""),
            f"m = {test.format('')}\nout[m] = {value.format('[m]')}",
            f"for i in range(40):\n    out[i] = {value} if {test} else 0.0".format("[i]"),
            f"for i in range(40):\n    if {test} and {value} > 1: out[i] = 1".format("[i]"),
        ]
    )
    setup = "x, y, z, out = np.arange(160.0).reshape(4, 40) % 3 + 1\nx, y, z = x + 0, y + 0, z + 0"
    for _ in range(pick([2, 5, 8])):
        setup += f"\n{pick('xyz')}[{pick([0, 7, 39])}] = {pick(_TROUBLE)}"
    return Program(statement, setup)


class _Scope:
    """The names that a body can use."""

    def __init__(self, arrays, is_function):
        self.arrays = arrays  # name: shape
        self.is_function = is_function
        self.numbers = ["s", "t"]
        self.counters = []
        self.depth = 0  # of loops


class _Generator:
    def __init__(self, seed, large):
        self.seed = seed
        self.random = random.Random(seed)
        self.sizes = {axis: self.pick(*SMALL) for axis in "nmk"}
        if large:
            sizes = self.pick((40, 1100, 2), (700, 70, 3), (3, 20_000, 1), (30, 600, 6))
            self.sizes = dict(zip("nmk", sizes, strict=True))
        self.dtype = self.pick("float64", "float64", "int64")
        self.shapes = sorted({self.pick(*SHAPES) for _ in range(self.pick(1, 2, 3))})
        self.failures = self.pick(0, 0, 1, 2)
        self.is_tangled = not large and self.chance(0.3)  # more control flow, less arithmetic
        self.functions = {}  # name: the shape of its two arrays and of its result
        self.lines, self.indent, self.names = [], "", 0
        self.scope = _Scope({}, is_function=False)

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def fresh(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def line(self, text):
        self.lines.append(self.indent + text)

    @contextlib.contextmanager
    def block(self, header):
        """What is first assigned inside is not used after, since it may be unbound there."""
        self.line(f"{header}:")
        scope, outer = self.scope, self.indent
        saved = dict(scope.arrays), list(scope.counters), scope.depth
        self.indent += "    "
        yield
        self.indent = outer
        scope.arrays, scope.counters, scope.depth = saved

    def taken(self):
        text, self.lines = "\n".join([*self.lines, ""]), []
        return text

    # The whole program

    def program(self):
        self.line(_INPUTS.format(seed=self.seed) + f"dtype = np.{self.dtype}")
        self.line("n, m, k = {n}, {m}, {k}".format(**self.sizes))
        self.line("s, t, steps, huge = 1, 2, 3, 2**61")
        inputs = self.inputs()
        for _ in range(self.pick(0, 0, 1, 2) + self.is_tangled):
            self.function(inputs)
        in_function = self.chance(0.4)
        setup = "" if in_function else self.taken()
        self.scope = _Scope(dict(inputs), in_function)
        if in_function:
            arguments = ", ".join([*inputs, "s", "t"])
            with self.block(f"def main({arguments})"):
                self.body()
                kept = [name for name in self.scope.arrays if self.chance(0.6)]
                self.line(f"return {', '.join([*kept, 's', 't'])}")
            setup = self.taken()
            results = ", ".join(f"got_{name}" for name in [*kept, "s", "t"])
            self.line(f"{results} = main({arguments})")
            if self.chance(0.4):  # the same code meets other aliasing
                others = (self.pick(*self.named(shape)) for shape in inputs.values())
                self.line("print(end='')")
                self.line(f"again = main({', '.join(others)}, s, t)")
        else:
            self.body()
        return Program(self.taken(), setup)

    def inputs(self):
        arrays = self.scope.arrays
        for shape in self.shapes:
            for _ in range(self.pick(2, 2, 3)):
                name, alike = self.fresh("a"), self.named(shape)
                if alike and self.chance(0.25):
                    value = self.pick(*alike) + self.pick("", "[::-1]", "[:]")
                else:
                    value = f"given({self.extents(shape)}, {self.pick(*_LAYOUTS)!r})"
                self.line(f"{name} = {value}")
                arrays[name] = shape
        return dict(arrays)

    def function(self, inputs):
        name, shape = self.fresh("f"), self.pick(*self.shapes)
        visible = {array: its for array, its in inputs.items() if self.chance(0.2)}
        self.scope = _Scope({"x": shape, "y": shape}, is_function=True)
        self.scope.result = shape
        with self.block(f"def {name}(x, y, s, t=3)"):
            for array, its in visible.items():
                self.line(f"own_{array} = {array}")
                self.scope.arrays[f"own_{array}"] = its
            self.statements(self.pick(1, 2, 3), nesting=1 + self.is_tangled)
            self.line(f"return {self.bounded(shape)}")
        self.functions[name] = shape

    def body(self):
        self.statements(self.pick(0, 1, 2), nesting=0)
        if self.chance(0.7):
            self.loop(nesting=2 + self.is_tangled)
        self.statements(self.pick(1, 2, 3), nesting=self.pick(0, 0, 2))

    def chain(self):
        """Statements on one shape with nothing between them, so that much can fuse."""
        shape = self.shape()
        for _ in range(self.pick(2, 3, 5)):
            names = [self.pick(*self.named(shape) or [self.leaf(shape)]) for _ in range(3)]
            x, y, z = names
            how = f"axis={self.pick(-1, -1, self.random.randrange(len(shape)))}, keepdims=True"
            value = self.pick(
                f"{x} - {y}",
                f"({x} + {y}) % 7",
                f"({x} * {y} + {x}.sum({how})) % 11",
                f"({x} - ({y} % 3).sum({how})) % 11",
                f"np.where({x} > 2, {y}, {z})",
            )
            kind = self.pick("new", "new", "new", "store", "add", "total")
            if kind == "total":
                self.line(f"{self.fresh('total')} = ({value}).sum()")
            elif kind == "new" or not z.isidentifier():
                self.line(f"{self.target(shape)} = {value}")
            else:
                self.line(f"{z}[:] = {value}" if kind == "store" else f"{z} += {value}")

    # Expressions

    def extents(self, shape):
        return f"({', '.join(shape)},)"

    def named(self, shape):
        return [name for name, its in self.scope.arrays.items() if its == shape]

    def is_empty(self, axes):
        return any(self.sizes.get(axis) == 0 for axis in axes)

    def counter(self):
        return self.pick(*self.scope.counters, "steps")

    def position(self, axis):
        """An index that is within the axis, unless that is empty."""
        return self.pick("0", "-1", f"{self.counter()} % {axis}", f"{axis} // 2")

    def place(self, shape):
        """An array in memory, or a view of one; None if there is none of this shape."""
        options = self.named(shape) * 4
        for name, its in self.scope.arrays.items():
            if its == shape:
                options += [f"{name}[::-1]", f"{name}[..., ::-1]"]
            if len(its) > 1 and its[::-1] == shape:
                options.append(f"{name}.T")
            for axis, letter in enumerate(its):
                if its[:axis] + its[axis + 1 :] == shape and not self.is_empty(letter):
                    options.append(f"{name}[{':, ' * axis}{self.position(letter)}]")
        return self.pick(*options) if options else None

    def leaf(self, shape):
        if "1" in shape:
            index = ", ".join("None" if axis == "1" else ":" for axis in shape)
            return f"{self.leaf(shape.replace('1', ''))}[{index}]"
        if (place := self.place(shape)) and self.chance(0.93):
            return place
        if len(shape) == 1 and self.chance(0.7):
            return f"(np.arange({shape}) % 7).astype(dtype)"
        extents = self.extents(shape)
        return self.pick(f"np.ones({extents}, dtype)", f"np.zeros({extents}, dtype)")

    def operand(self, shape, depth):
        """Something that broadcasts to the shape."""
        if self.chance(0.25):
            return self.number(depth - 1)
        if len(shape) > 1 and self.chance(0.45):
            axis = self.random.randrange(len(shape))
            thin = self.pick(shape[1:], shape[:axis] + "1" + shape[axis + 1 :])
            shape = thin if thin.strip("1") else shape
        return self.array(shape, depth)

    def array(self, shape, depth):
        if depth <= 0 or self.chance(0.1):
            return self.leaf(shape)
        if self.chance(0.6 if "1" in shape else 0.15) and (made := self.reduction(shape, depth)):
            return made
        if (callees := [f for f, its in self.functions.items() if its == shape]) and self.chance(
            0.2
        ):
            return self.call(self.pick(*callees), depth - 1)
        x, y = self.array(shape, depth - 1), self.operand(shape, depth - 1)
        axis = self.random.randrange(len(shape))
        shift = self.pick("1", "-1", "2", self.counter())
        return self.pick(
            f"({x} + {y})",
            f"({y} + {x})",
            f"({x} - {y})",
            f"({x} * ({y} % 3))",
            f"np.maximum({x} + 0, {y} + 0)",
            f"np.where({x} > 3, {y}, {self.leaf(shape)})",
            f"np.roll({x}, {shift}, axis={axis})",
            f"np.floor(np.exp({x} % 3)).astype(dtype)",
            self.pick(f"abs({x})", f"{x}.copy()", f"{x}[::-1]", f"({x} % 5)"),
            self.pick(f"({x} > {y}).astype(dtype)", f"({x} % 9).astype(np.int32).astype(dtype)"),
            self.pick(f"({x} + {x})", f"{self.array(shape[::-1], depth - 1)}.T"),
        )

    def reduced(self, operand, axes, arguments):
        """Adding 0 clears -0.0, whose rank against 0.0 NumPy leaves to the processor."""
        if self.is_empty(axes) or self.chance(0.7):
            return f"({operand}.sum({arguments}) % 13)"
        return f"({operand} + 0).{self.pick('max', 'min')}({arguments})"

    def reduction(self, shape, depth):
        options = []
        for whole in self.shapes:
            for mask in range(1, 2 ** len(whole) - 1):
                axes = tuple(axis for axis in range(len(whole)) if mask >> axis & 1)
                kept = "".join("1" if axis in axes else one for axis, one in enumerate(whole))
                if shape in (kept, kept.replace("1", "")):
                    options.append((whole, axes, shape == kept))
        if not options:
            return None
        whole, axes, keeps = self.pick(*options)
        arguments = f"axis={axes}, keepdims={keeps}"
        return self.reduced(self.array(whole, depth - 1), [whole[a] for a in axes], arguments)

    def call(self, function, depth):
        shape = self.functions[function]
        arrays = (self.array(shape, self.pick(0, 0, depth)) for _ in "xy")
        return f"{function}({', '.join(arrays)}, {self.counter()}{self.pick('', ', t=1')})"

    def number(self, depth):
        name, shape = self.pick(*self.scope.arrays.items())
        if depth > 0 and self.chance(0.4):
            return self.reduced(self.array(shape, depth - 1), shape, "")
        if self.chance(0.3) and not self.is_empty(shape):
            return f"{name}[{', '.join(map(self.position, shape))}]"
        return self.pick("1", "2", self.counter(), *self.scope.numbers)

    def bounded(self, shape):
        value = self.array(shape, self.pick(0, 1) if self.is_tangled else self.pick(0, 1, 2, 2, 3))
        return f"{value} % 11" if "*" in value or value.count(" ") > 6 else value

    def condition(self):
        counter = self.counter()
        return self.pick(f"{counter} % 2", f"{counter} == 1", f"{self.number(1)} > 3", "s < t")

    # Statements

    def statements(self, count, nesting):
        simple = [self.assign] * 5 + [self.update] * 4 + [self.chain] * 3
        simple += [self.shifted, self.swap, self.scalar, self.scalar, self.element, self.rows]
        simple += [
            self.alias,
            self.fail,
            self.fail,
            self.jump,
            self.pick(self.columns, self.ragged),
        ]
        compound = [self.loop, self.branch, self.branch, self.unbound]
        if self.is_tangled:
            simple = [self.jump, self.jump, self.scalar, self.element, self.alias, self.swap]
            simple += [self.fail, self.invoke, self.invoke, self.update, self.assign]
        for _ in range(count):
            if nesting and self.chance(0.5 if self.is_tangled else 0.3):
                self.pick(*compound)(nesting)
            else:
                self.pick(*simple)()

    def target(self, shape):
        alike = self.named(shape)
        name = self.pick(*alike) if alike and self.chance(0.6) else self.fresh("v")
        self.scope.arrays[name] = shape
        return name

    def shape(self):
        shape = self.pick(*self.scope.arrays.values())
        return self.pick(*shape) if self.chance(0.15) else shape

    def assign(self):
        shape = self.shape()
        value = self.bounded(shape)
        self.line(f"{self.target(shape)} = {value}")

    def alias(self):
        shape = self.shape()
        value = self.leaf(shape)
        self.line(f"{self.target(shape)} = {value}")

    def update(self):
        shape = self.shape()
        if not (place := self.place(shape)):
            return self.assign()
        value = self.bounded(shape) if self.chance(0.8) else self.operand(shape, 1)
        whole = place if place.isidentifier() else f"{place}[:]"
        self.line(self.pick(f"{place}[:] = {value}", f"{whole} += {value}", f"{whole} -= {value}"))

    def shifted(self):
        """A stencil, perhaps in place."""
        name, shape = self.pick(*self.scope.arrays.items())
        before = ":, " * self.random.randrange(len(shape))
        windows = self.pick(("1:", ":-1"), ("1:-1", "2:", ":-2"), (":-1:2", "1::2"))
        left, right = (
            f"{self.pick(*self.named(shape))}[{before}{self.pick(*windows)}]" for _ in "lr"
        )
        value = self.pick(left, f"({left} + {right}) % 7", f"{left} - {right}")
        self.line(f"{name}[{before}{self.pick(*windows)}] {self.pick('=', '=', '+=')} {value}")

    def swap(self):
        alike = self.named(self.pick(*self.scope.arrays.values()))
        names = self.random.sample(alike, min(len(alike), self.pick(2, 2, 3)))
        self.line(f"{', '.join(names)} = {', '.join(names[1:] + names[:1])}")

    def scalar(self):
        name, value = self.pick(*self.scope.numbers), self.number(self.pick(0, 1, 2))
        self.line(self.pick(f"{name} = {value}", f"{name} = ({name} + {value}) % 17"))

    def element(self):
        name, shape = self.pick(*self.scope.arrays.items())
        if self.is_empty(shape):
            return self.scalar()
        index = ", ".join(map(self.position, shape))
        self.line(f"{name}[{index}] {self.pick('=', '+=')} {self.number(1)}")

    def invoke(self):
        """A call in each place that a continuation has to cope with."""
        if not self.functions:
            return self.scalar()
        call = self.call(self.pick(*self.functions), 0)
        total = f"{call}.sum() % 5"
        self.line(
            self.pick(
                call,
                f"s += {total}",
                f"t = {self.number(0)} % 3 + {total}",
                f"t = {total} if s < t else 1",
                f"if {total} > 2: s = 1",
                f"for t in range(int({total}) % 2): s = 2",
            )
        )

    def rows(self):
        """A softmax in outline: a costly term that is reduced and then used again."""
        shape = self.shape()
        if len(shape) < 2:
            return self.assign()
        name, axis = self.fresh("e"), self.pick(-1, -1, 0)
        self.line(f"{name} = np.floor(np.exp({self.array(shape, 1)} % 3)).astype(dtype)")
        value = f"({name} + {name}.sum(axis={axis}, keepdims=True)) % 11"
        if self.chance(0.4):
            other = len(shape) - 1 if axis == 0 else 0
            value, shape = f"({value}).sum(axis={other}) % 11", shape[:other] + shape[other + 1 :]
        self.line(f"{self.target(shape)} = {value}")

    def columns(self):
        """Gram-Schmidt in outline."""
        if self.scope.depth or self.is_empty("nm"):
            return self.assign()
        name, outer, inner = self.fresh("q"), self.fresh("i"), self.fresh("j")
        self.line(f"{name} = np.{self.pick('zeros', 'ones')}((n, m), dtype)")
        with self.block(f"for {outer} in range(min(m, 4))"):
            self.scope.counters.append(outer)
            self.line(f"{name}[:, {outer}] = {self.bounded('n')}")
            with self.block(f"for {inner} in range({outer})"):
                self.line(f"column = {name}[:, {inner}]")
                self.line(f"{name}[:, {outer}] += (column @ {name}[:, {outer}] + column) % 5")
                self.fail()
        self.scope.arrays[name] = "nm"

    def ragged(self):
        """An array or a view whose length changes as a loop carries it."""
        name, start = self.fresh("r"), self.array(self.pick("n", "m"), 1)
        self.line(f"{name} = {start}")
        with self.block(f"for {name}_step in range(steps)"):
            grown = f"np.arange(len({name}) + 2) + {name}.sum() % 3"
            shrunk = f"{name}[1:]", f"{name}[::2]", f"{name}[1:] + {name}[:-1]", f"{name}[::-1]"
            self.line(f"{name}_before = {name}")
            self.line(f"{name} = {self.pick(grown, *shrunk)}")
            self.line(self.pick(f"{name} += 1", f"s = (s + {name}.sum()) % 17"))
            self.fail()

    def fail(self):
        if not self.failures or self.chance(0.3):
            return self.line("t = (t + 1) % 5")
        self.failures -= 1
        name, shape = self.pick(*self.scope.arrays.items())
        counter, zero = self.counter(), f"({self.counter()} - {self.pick(1, 2, 3)})"
        self.line(
            self.pick(
                f"{name}[{shape[0]} - 2 + {counter}] += 1",
                f"{name}[0], {name}[{shape[0]} - 1 + {counter}] = 1, 2",
                f"{name} += {name}[{counter} // 2 :]",
                f"{self.fresh('w')} = ({name} + 1) * {name}[: {shape[0]} - {counter} // 2]",
                f"s = 6 // {zero} + {name}.sum() % 5",
                f"t = huge * (2 + {counter}) % 7",  # no error: the integer grows
                f"t = huge * (2 + {counter}) % 7",
            )
        )

    def jump(self):
        scope, options = self.scope, []
        if scope.depth:
            options += ["break", "continue"]
        if hasattr(scope, "result"):
            options.append(f"return {self.bounded(scope.result)}")
        if not options:
            return self.scalar()
        with self.block(f"if {self.condition()}"):
            self.line(self.pick(*options))

    def branch(self, nesting):
        with self.block(f"if {self.condition()}"):
            self.statements(self.pick(1, 2), nesting - 1)
        if self.chance(0.5):
            with self.block("else"):
                self.statements(self.pick(1, 2), nesting - 1)

    def unbound(self, nesting):
        """A variable that is missing, or of another type, on some path."""
        name, shape = self.fresh("u"), self.shape()
        if self.chance(0.7):
            self.line(f"{name} = {self.pick('0', '1', self.leaf(shape))}")
        with self.block(f"if {self.condition()}"):
            self.line(f"{name} = {self.bounded(shape)}")
        value = f"{self.leaf(shape)} + {name}"
        self.line(f"{self.target(shape)} = {value}")

    def loop(self, nesting):
        scope, counter = self.scope, self.fresh("i")
        name, shape = self.pick(*scope.arrays.items())
        kind = self.pick("for", "for", "for", "while", "rows")
        if kind == "while":
            self.line(f"{counter} = -1")
            header = f"while {counter} < {self.pick('2', 'steps')}"
        elif kind == "rows" and len(shape) > 1:
            header = f"for {counter}, {counter}_row in enumerate({name}[:3])"
        else:
            header = f"for {counter} in range({self.pick('steps', 'steps', '4', self.counter())})"
        with self.block(header):
            scope.counters.append(counter)
            scope.depth += 1
            if kind == "while":
                self.line(f"{counter} += 1")
            elif "_row" in header:
                scope.arrays[f"{counter}_row"] = shape[1:]
            self.statements(self.pick(1, 2, 3, 4), nesting - 1)
        if self.chance(0.15):
            with self.block("else"):
                self.statements(1, 0)


class _LibraryGenerator(_Generator):
    """Library calls amid the other code, so that kernels depend on what is predicted of them."""

    def array(self, shape, depth):
        if depth <= 0 or "1" in shape or self.chance(0.6):
            return super().array(shape, depth)
        x, axis = super().array(shape, depth - 1), self.random.randrange(len(shape))
        vector = self.array(self.pick("n", "m"), 0)
        spectrum = f"np.fft.rfft({x}, axis={axis})"
        options = [
            f"np.sort({x} + 0, axis={axis})",
            f"np.argsort({x}, {axis}, 'stable')",
            f"np.cumsum({x} % 3, {axis})",
            f"np.searchsorted(np.unique({vector}), {x})",
            f"np.isin({x}, {self.pick(vector, '[1, 2]', '(3,)')})",
            f"np.digitize({x}, [1, 4, 6])",
            f"np.polyval({self.pick('[1, 2]', '(1, 0, 1)', f'{vector}[:2]')}, {x} % 5)",
            f"np.polyval([{self.leaf(shape)}, {x}], {self.pick('2', self.operand(shape, 0))})",
            f"np.fft.fftshift({x}, {self.pick(axis, None)})",
            f"np.rint(np.fft.irfft({spectrum}, {shape[axis]}, {axis}) + 0.25)",
            f"np.delete(np.insert({x}, 0, 7, {axis}), -1, {axis})",
            f"({x} - np.floor(np.median({x}, {axis}, keepdims=True)))",
        ]
        if len(shape) == 2:  # a polynomial for each column
            columns = f"np.ones((2, {shape[1]}), dtype)"
            options.append(f"np.polyval({columns}, {self.leaf(shape[0] + '1')})")
        return f"({self.pick(*options)}.astype(dtype) % 11)"
