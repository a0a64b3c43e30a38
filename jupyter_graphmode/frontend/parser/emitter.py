"""What every part of the parser builds with: the current block, variables, branches and loops."""

import abc
import ast
import contextlib
import dataclasses
import functools
import types
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ...ir.nodes import CONSTANT, UNBOUND, Node, Op, constant
from ...ir.spans import Span
from ...ir.trace import Trace
from .. import python_ops as py
from ..analysis.names import names_in
from ..analysis.scopes import FrameLayout
from ..cpython.interpret import INTERPRET, Interpreted
from ..folding import NotConstant, fold_operator, folded_set
from .blocks import Block, BlockBuilder, LoopBlocks
from .phis import drop_needless_checks, remove_trivial_phis

Arm = Callable[[], bool]  # parses something, and says whether control gets to its end

_CHOSEN = "<value>", "<truth>"
_PLAIN = (types.NoneType, bool, int, float, str)


def _is_known(node: Node) -> bool:
    return node.op is CONSTANT and type(node.attr) in _PLAIN


class Exits(NamedTuple):
    """Where `continue` and `break` go."""

    header: Block
    after: Block


class InnerScope(NamedTuple):
    """The comprehensions round the current expression."""

    hidden: dict[str, str]  # the name under which each of their variables is kept
    qualname: str = ""  # what they add to the qualified name of a lambda
    has_own_frame: bool = False  # in CPython
    in_generator: bool = False


class Emitter:
    def __init__(
        self,
        start: ast.stmt | ast.expr,
        layout: FrameLayout,
        tracked: frozenset[str],
        trace: Trace | None,
    ) -> None:
        self.layout = layout
        self.tracked = set(tracked)  # the variables that become nodes; the rest stay in the frame
        self.scope = InnerScope({})
        self.builder = BlockBuilder(self.value_at_entry, trace)
        self.loops: tuple[Block, ...] = ()
        self.locate(start)
        self.entry = self.block = self.new_block(layout.name)
        self.builder.mature(self.entry)
        self.unbound = constant(UNBOUND)
        self.doubtful: set[Node] = set()  # the parameters and results that may be UNBOUND

    def new_block(self, name: str) -> Block:
        return self.builder.new_block(name, self.loops)

    def locate(self, syntax: ast.stmt | ast.expr) -> None:
        self.builder.span = Span.of(syntax, self.layout.filename)

    def emit(self, op: Op, args: Iterable[Node] = (), attr: Any = None) -> Node:
        return self.block.add(Node(op, args, attr, span=self.builder.span))

    def operator(self, op: ast.AST, *operands: Node) -> Node:
        """Only tests are folded, for the branches that they drop. Inference does the rest."""
        if isinstance(op, ast.cmpop | ast.Not) and all(map(_is_known, operands)):
            with contextlib.suppress(NotConstant):
                return constant(fold_operator(op, *(operand.attr for operand in operands)))
        return self.emit(py.OPERATOR, operands, py.OPERATORS[type(op)])

    def truth(self, value: Node) -> Node:
        if _is_known(value):
            return constant(bool(value.attr))
        return self.emit(py.TRUTH, [value])

    # The parts of a display, a closure or a comprehension. `ExpressionParser` knows their syntax.

    @abc.abstractmethod
    def expression(self, syntax: ast.expr) -> Node: ...

    @abc.abstractmethod
    def condition(self, syntax: ast.expr) -> Node:
        """The truth of an expression, asking each operand for its truth only once."""

    @abc.abstractmethod
    def assign(self, target: ast.expr, value: Node) -> None: ...

    def expressions(self, items: Iterable[ast.expr | None]) -> list[Node]:
        return [self.expression(item) if item else constant(None) for item in items]

    def cursor(self, items: ast.expr) -> Node:
        """The start of a loop over `items`."""
        folded = folded_set(items)
        return self.emit(py.ITERATE, [constant(folded) if folded else self.expression(items)])

    # Variables

    def value_at_entry(self, name: str) -> Node:
        return self.unbound

    def read(self, name: str) -> Node:
        kept_as = self.scope.hidden.get(name, name)
        if kept_as not in self.tracked:
            value = self.emit(py.LOAD, attr=kept_as)
            value.name = name
            return value
        value = self.builder.read(self.block, kept_as)
        self.emit(py.BOUND, [value], name)
        return value

    def write(self, name: str, value: Node) -> None:
        kept_as = self.scope.hidden.get(name, name)
        if kept_as in self.tracked:
            if value.op is not CONSTANT:
                value.name = value.name or name
            self.builder.write(self.block, kept_as, value)
        else:
            self.emit(py.STORE, [value], kept_as)

    def declare(self, hidden: str, is_shared: bool) -> None:
        """Start a variable of a comprehension, which a closure may share."""
        self.tracked.add(hidden)
        self.builder.write(self.block, hidden, self.unbound)

    def visible(self, names: Iterable[str]) -> tuple[FrameLayout, dict[str, str]]:
        """The layout that code with these names sees here, and its comprehensions' cells."""
        inner = {name: self.scope.hidden[name] for name in names if name in self.scope.hidden}
        cells = {name: hidden for name, hidden in inner.items() if hidden not in self.tracked}
        layout = dataclasses.replace(
            self.layout,
            locals=self.layout.locals.union(inner).difference(cells),
            cells=self.layout.cells.difference(inner).union(cells),
            parameters=tuple(name for name in self.layout.parameters if name not in inner),
        )
        return layout, cells

    def interpret(self, syntax: ast.stmt | ast.expr) -> Node:
        names, hidden = names_in([syntax]), self.scope.hidden
        named = names.reads | names.binds
        takes = sorted(name for name in named if hidden.get(name, name) in self.tracked)
        values = [self.builder.read(self.block, hidden.get(name, name)) for name in takes]
        writes = sorted(names.binds & self.tracked)
        layout, cells = self.visible(named)
        return self.emit(INTERPRET, values, Interpreted(syntax, layout, takes, writes, cells))

    # Control flow

    def branch(self, test: Node, *arms: Arm) -> bool:
        """Parse two arms and join them. Like each arm, say whether control gets to the end."""
        if _is_known(test):
            return arms[not test.attr]()
        start, span = self.block, self.builder.span
        blocks = self.new_block("true_fn"), self.new_block("false_fn")
        self.builder.branch(start, test, *blocks)
        ends = []
        for block, arm in zip(blocks, arms, strict=True):
            self.block = block
            if arm():
                ends.append(self.block)
        self.builder.span = span
        if ends:
            self.block = start.join = self.new_block("join")
            for end in ends:
                self.builder.jump(end, self.block)
            self.builder.mature(self.block, resumes=start)
        return bool(ends)

    def choose(self, test: Node, *sides: Callable[[], list[Node]]) -> list[Node]:
        """The values of one side or the other, as many as both give."""
        counts = []

        def arm(side: Callable[[], list[Node]]) -> bool:
            values = side()
            counts.append(len(values))
            for name, value in zip(_CHOSEN, values, strict=False):
                self.builder.write(self.block, name, value)
            return True

        self.branch(test, *(functools.partial(arm, side) for side in sides))
        return [self.builder.read(self.block, name) for name in _CHOSEN[: min(counts)]]

    def loop(self, test: Callable[[], Node], body: Callable[[Exits], bool], orelse: Arm) -> bool:
        """Only the loop's phis outlive `test`, so it must assign nothing."""
        builder, span, start = self.builder, self.builder.span, self.block
        header, after = self.new_block("header"), self.new_block("after")
        builder.jump(self.block, header)
        exhausted = self.new_block("exhausted")
        self.loops = header.loops = (*self.loops, header)

        self.block = header
        goes_on = test()
        if goes_on.op is CONSTANT:
            goes_on = self.emit(py.TRUTH, [goes_on])  # a loop's test is always a node of its own
        header.loop = LoopBlocks(self.block, exhausted, after)
        self.block = self.new_block("body")
        builder.branch(header.loop.test, goes_on, self.block, exhausted)
        if body(Exits(header, after)):
            builder.jump(self.block, header)
        builder.span = span
        builder.mature(header)

        self.loops = self.loops[:-1]
        self.block = exhausted
        if orelse():
            builder.jump(self.block, after)
        self.block = after
        builder.mature(after, resumes=start)
        return bool(after.predecessors)

    def iterate(
        self,
        cursor: str,
        at_header: Callable[[], None],
        body: Callable[[Node, Exits], bool],
        orelse: Arm,
    ) -> bool:
        """A loop over what is left in the hidden variable `cursor`."""

        def has_item() -> Node:
            at_header()
            return self.emit(py.HAS_ITEM, [self.builder.read(self.block, cursor)])

        def step(exits: Exits) -> bool:
            position = self.builder.read(self.block, cursor)
            item = self.emit(py.ITEM, [position])
            self.builder.write(self.block, cursor, self.emit(py.ADVANCE, [position]))
            return body(item, exits)

        return self.loop(has_item, step, orelse)

    def next_iteration(self, exits: Exits) -> bool:
        self.builder.jump(self.block, exits.header)
        return False

    def break_out(self, exits: Exits) -> bool:
        exits.after.breaks_from = exits.header
        self.builder.jump(self.block, exits.after)
        return False

    def finish(self) -> Block:
        remove_trivial_phis(self.builder)
        drop_needless_checks(self.builder, self.doubtful)
        self.builder.finish()
        return self.entry

    def reach_inner_header(self) -> None:
        """Called where an iteration of a comprehension starts."""
