"""Random control-flow programs, and ways to run a function in CPython and in each form of graph."""

import builtins
import copy
import itertools
import linecache
import operator
import random
import textwrap
import warnings

from jupyter_graphmode import parse
from jupyter_graphmode.frontend.cpython import semantics
from jupyter_graphmode.frontend.cpython.interpret import interpret
from jupyter_graphmode.frontend.cpython.source import source_of
from jupyter_graphmode.frontend.cpython.variables import Variables
from jupyter_graphmode.frontend.parse import parse_function
from jupyter_graphmode.ir.executor import execute
from jupyter_graphmode.ir.nodes import Marker
from jupyter_graphmode.ir.printer import format_graph
from jupyter_graphmode.ir.trace import Trace
from jupyter_graphmode.ir.verifier import verify
from jupyter_graphmode.passes.pipeline import FOR_EXECUTOR, run_passes

# What the printed form of a structured graph needs in scope, beside the function's globals, to run.
PRELUDE = {
    "builtins": builtins,
    "operator": operator,
    "semantics": semantics,
    "Cursor": semantics.Cursor,
    "unpack": semantics.unpack,
    "bound": semantics.bound,
    "interpret": interpret,
    **Marker.__members__,
}

_files = itertools.count()


def define(text, name="f", **namespace):
    """Run `text` as a notebook runs a cell, with its lines in `linecache`, and give one name."""
    text, filename = textwrap.dedent(text), f"<program {next(_files)}>"
    linecache.cache[filename] = len(text), None, text.splitlines(keepends=True), filename
    namespace["__name__"] = "program"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SyntaxWarning)
        exec(compile(text, filename, "exec"), namespace)
    return namespace[name]


def blocks_of(function, trace=None):
    return parse_function(source_of(function), function, trace or Trace())


def forms(function):
    """The name and graph of each form. A pass changes its input, so use each before the next."""
    graph = blocks_of(function)
    verify(graph, after="parse")
    yield "blocks", graph
    for run in FOR_EXECUTOR:
        graph = run_passes(graph, [run])
        yield run.__name__, graph


def on_executor(function, graph):
    """The graph as a callable that takes one value for each parameter."""
    layout = source_of(function).layout
    return lambda *args: execute(graph, args, Variables.for_call(function, layout))


def from_printed(function, graph):
    """The printed graph as a function, defined among the original's globals."""
    namespace = function.__globals__
    namespace.update(PRELUDE)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SyntaxWarning)
        defined = {}
        exec(format_graph(graph), namespace, defined)
    (printed,) = defined.values()
    return printed


def function_with(body):
    return define("def f(n):\n" + textwrap.indent(body, " "))


def agrees_in_every_form(f):
    """Assert that `f(n)` does the same in CPython, through `parse` and after each pass."""
    world = World(f)

    def behaviour(run):
        return [world.observe(run, n) for n in range(4)]

    expected = behaviour(f)
    assert behaviour(parse(f)) == expected
    for name, graph in forms(f):
        assert behaviour(on_executor(f, graph)) == expected, name


def operations(f):
    """The names of the operations in the function's graph, and in those of its closures."""
    return {node.op.name for block in blocks_of(f).reachable() for node in block.nodes}


class World:
    """The globals of a test program. They record all that it does, in order."""

    def __init__(self, function):
        self.namespace = function.__globals__
        self.reset()

    def reset(self):
        self.events, self.fuel = [], 25
        self.namespace.update(
            log=self.log, tick=self.tick, Flag=lambda value: _Flag(value, self.log), g=0
        )
        self.namespace["Guard"] = lambda: _Guard(self.log)

    def log(self, value):
        self.events.append(repr(value))
        return value

    def tick(self):
        self.fuel -= 1
        return self.fuel > 0

    def observe(self, run, /, *args, **keywords):
        """All that can be seen of one call."""
        self.reset()
        args = copy.deepcopy(args)
        try:
            outcome = "returned", repr(run(*args, **keywords))
        except Exception as error:
            outcome = type(error).__name__, str(error)
        return outcome, self.events, repr(args), self.namespace.get("g")


class _Flag:
    def __init__(self, value, log):
        self.value, self.log = value, log

    def __bool__(self):
        return bool(self.log(("truth", self.value))[1])

    def __lt__(self, other):
        return _Flag(self.value < other.value, self.log)

    def __repr__(self):
        return f"Flag({self.value})"


class _Guard:
    """A context manager that swallows arithmetic errors."""

    def __init__(self, log):
        self.log = log

    def __enter__(self):
        return self.log(1)

    def __exit__(self, kind, error, traceback):
        self.log(kind)
        return isinstance(error, ArithmeticError)


_DEPTH = 4
ARGUMENTS = [(0, 1, [1, 2, 3]), (3, 2, [0, 5, 1]), (2, 7, [4, 4, 0]), (5, 0, [2, 0, 9])]


def random_program(seed, interpreted=True, closures=True):
    """The text of `f(a, b, xs)`, which needs a `World`. Every program ends.

    `interpreted` allows syntax that the graph does not model, and `closures` nested scopes.
    """
    return _Generator(seed, interpreted, interpreted and closures).program()


class _Generator:
    def __init__(self, seed, interpreted, closures):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.interpreted = interpreted and self.chance(0.7)
        self.closures = closures and self.interpreted and self.chance(0.5)

    def chance(self, probability):
        return self.random.random() < probability

    def program(self):
        lines = ["global g"]
        lines += [f"{name} = {k}" for k, name in enumerate("xyé") if self.chance(0.93)]
        if self.closures:
            lines += ["c = 1", "def bump():", "    nonlocal c", "    c += 1", "    return c"]
        lines += self.block(_DEPTH, in_loop=False, length=self.random.randint(2, 3))
        lines.append(f"return {self.name()}, {self.name()}")
        lines.append("x = y = é = 0")  # makes them local even if nothing else assigns them
        return "\n".join(["def f(a, b, xs):", *_indented(lines), ""])

    def name(self):
        return self.pick("abxyéxyg" + "cc" * self.closures)

    def number(self, depth=2):
        if not depth or self.chance(0.35):
            return self.name() if self.chance(0.75) else str(self.random.randint(0, 4))
        choices = [
            "({n} + {n})",
            "({n} - {n})",
            "({n} * {n} % 7)",
            "log({n})",
            "xs[{n} % 3]",
            "({n} if {t} else {n})",
            "({n} or {n})",
            "({n} and {n})",
            "max({n}, {n}, key=abs)",
            "(9 // ({n} + 1))",
        ]
        if self.interpreted:
            choices += ["len(f'{{{v}:3}}')", "min(*xs, {n})", "(y := {n})"]
        if self.closures:
            choices += ["bump()", "(lambda: c)()", "sum(k + c for k in xs)"]
        return self.fill(self.pick(choices), depth - 1)

    def test(self, depth=2):
        choices = ["{n} < {n}", "{n} % 2", "{n} != {n}", "{n} < {n} <= {n}", "{o}", "{n} in xs"]
        if depth:
            choices += ["({t} and {t})", "({t} or {t})", "(not {t})", "({t} if {t} else {t})"]
        return self.fill(self.pick(choices), max(depth - 1, 0))

    def flag(self, depth=2):
        """An expression over objects that record each time that they are asked for their truth."""
        choices = ["Flag({n} % 2)", "(Flag({n}) < Flag({n}) < Flag({n}))"]
        if depth:
            choices += ["({o} and {o})", "({o} or {o})", "({o} or {o} or {o})", "(not {o})"]
            choices += ["({o} if {o} else {o})"]
        return self.fill(self.pick(choices), max(depth - 1, 0))

    def fill(self, text, depth=2):
        makers = {"n": self.number, "t": self.test, "o": self.flag, "v": lambda _: self.name()}

        class Parts(dict):
            def __missing__(self, key):
                return makers[key](depth)

        return text.format_map(Parts())

    def block(self, depth, in_loop, length=None):
        length = length or self.random.randint(1, 2)
        lines = [line for _ in range(length) for line in self.statement(depth, in_loop)]
        if depth < _DEPTH and self.chance(0.35):
            lines.append(self.fill(self.pick(["return {n}", *["break", "continue"] * 2 * in_loop])))
        return lines

    def statement(self, depth, in_loop):
        if not depth or self.chance(0.5):
            return [self.simple()]

        def clause(head, in_loop=in_loop):
            return [self.fill(head, 1), *_indented(self.block(depth - 1, in_loop))]

        def maybe(head):
            return clause(head) if self.chance(0.4) else []

        kinds = ["if"] * 4 + ["for", "for", "while"] + ["try", "match"] * self.interpreted
        kinds += ["with"] * 2 * self.closures  # what it assigns lives in cells
        match self.pick(kinds):
            case "if":
                return clause("if {t}:") + maybe("elif {t}:") + maybe("else:")
            case "for":
                heads = ["{v} in range({n} % 4)", "{v} in xs", "{v}, {v} in enumerate(xs)"]
                return clause(f"for {self.pick(heads)}:", True) + maybe("else:")
            case "while":
                return clause(self.pick(_WHILE_HEADS), True) + maybe("else:")
            case "try":
                handler = self.pick(["except ArithmeticError:", "except NameError as error:"])
                return clause("try:") + clause(handler) + maybe("else:") + maybe("finally:")
            case "with":
                return clause(self.pick(["with Guard():", "with Guard() as {v}:"]))
        cases = clause("case 0 | 1:") + clause("case {v} if {t}:") + maybe("case _:")
        return [self.fill("match {n}:"), *_indented(cases)]

    def simple(self):
        choices = ["{v} = {n}"] * 4 + ["log({n})"] * 2
        choices += ["{v} += {n}", "{v}, {v} = {n}, {n}", "{v} = {v} = {n}", "log({o})", "pass"]
        choices += ["xs[{n} % 3] = {n}", "xs[{n} % 3] -= {n}", "x: int = {n}"]
        if self.interpreted:
            choices += ["{v}, *_ = xs", self.pick(["del x", "del é", "assert {t}, {n}"])]
        return self.fill(self.pick(choices), self.pick([0, 1, 1, 2]))


_WHILE_HEADS = ["while tick():", "while tick() and {t}:", "while {t} and tick():"]


def _indented(lines):
    return ["    " + line for line in lines]
