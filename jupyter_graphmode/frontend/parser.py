"""The parser's entry points: a function to show and execute, and code to compile."""

import ast
import functools
import types
from collections.abc import Sequence
from typing import NamedTuple

from ..ir.control import CHECKPOINT
from ..ir.nodes import EXTRACT, PARAMETER, TUPLE, UNBOUND, Node, constant
from ..ir.spans import Span
from ..ir.trace import Trace
from . import python_ops as py
from .blocks import Block
from .interpret import INTERPRET, WholeFunction
from .liveness import NOTHING, Live, Liveness
from .names import names_in, parameters
from .phis import remove_trivial_phis
from .scopes import FrameLayout
from .source import FunctionSource
from .statements import StatementParser, cursor_name


class Point(NamedTuple):
    """A place where CPython can take over, and the variables that it needs there."""

    statement: ast.stmt
    at_header: bool  # before an iteration of the statement, not before the statement
    names: tuple[str, ...]

    def __repr__(self) -> str:
        return f"line={self.statement.lineno}"


def parse_function(source: FunctionSource, function: types.FunctionType, trace: Trace) -> Block:
    """A graph that does all that the function does, on the executor."""
    parser = StatementParser(source.syntax, source.layout, source.layout.locals, trace)
    if source.needs_own_frame:
        params = parser.entry.params = _parameters(source)
        parser.finish_with(parser.emit(INTERPRET, params, WholeFunction(source.syntax, function)))
        return _finish(parser)
    return _parse_call(parser, source)


def parse_callee(source: FunctionSource) -> Block:
    """A function to inline, with a checkpoint at every statement."""
    layout = source.layout
    # Native code never makes a closure, so until it leaves, captured variables are plain ones.
    own = layout.locals | layout.cells - layout.free
    liveness = Liveness(source.body)
    parser = _CheckpointParser(source.syntax, layout, own, liveness, own - layout.locals)
    return _parse_call(parser, source)


def parse_region(
    statements: Sequence[ast.stmt], layout: FrameLayout, live_after: Live | None
) -> tuple[Block, tuple[str, ...]]:
    """Statements to compile in a running frame; `live_after` is None if every variable is.

    The graph gives what was returned, or UNBOUND, and then the variables whose names come with it.
    """
    written = frozenset(names_in(statements).binds)
    always = written if live_after is None else written - layout.locals
    liveness = Liveness(statements, live_after or NOTHING)
    outputs = tuple(sorted(written & (live_after or NOTHING) | always))
    parser = _RegionParser(statements[0], layout, written, liveness, always)
    parser.outputs, parser.exposed = outputs, Liveness(statements).at_entry
    if parser.statements(statements):
        parser.finish_with(constant(UNBOUND))
    return _finish(parser), outputs


class _CheckpointParser(StatementParser):
    def __init__(
        self,
        start: ast.stmt | ast.expr,
        layout: FrameLayout,
        tracked: Live,
        liveness: Liveness,
        kept: Live,
    ) -> None:
        super().__init__(start, layout, tracked, None)
        self.liveness = liveness
        self.kept = kept

    def reach(self, statement: ast.stmt, at_header: bool) -> None:
        live = (self.liveness.at_header if at_header else self.liveness.before)[statement]
        loops = (loop.syntax for loop in self.open_loops)
        cursors = [cursor_name(loop) for loop in loops if isinstance(loop, ast.For)]
        names = (*sorted(live & self.tracked | self.kept), *cursors)
        values = [self.builder.read(self.block, name) for name in names]
        self.emit(CHECKPOINT, values, Point(statement, at_header, names))

    def statement(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Assert) and __debug__ and not names_in([statement]).binds:
            # The failing arm is a side exit, so Python runs the whole statement and only once.
            fails = functools.partial(self._interpreted, statement)
            return self.branch(self.condition(statement.test), lambda: True, fails)
        return super().statement(statement)


class _RegionParser(_CheckpointParser):
    outputs: tuple[str, ...]
    exposed: Live

    def value_at_entry(self, name: str) -> Node:
        if name not in self.exposed:
            return super().value_at_entry(name)  # never read, and an exit leaves it as it is
        self.entry.nodes.insert(0, Node(py.ENTRY_VALUE, attr=name, span=self.entry.span, name=name))
        return self.entry.nodes[0]

    def finish_with(self, value: Node) -> None:
        outputs = [self.builder.read(self.block, name) for name in self.outputs]
        super().finish_with(self.emit(TUPLE, [value, *outputs]))


def _parameters(source: FunctionSource) -> list[Node]:
    filename = source.layout.filename
    args = parameters(source.syntax)
    return [Node(PARAMETER, name=arg.arg, span=Span.of(arg, filename)) for arg in args]


def _parse_call(parser: StatementParser, source: FunctionSource) -> Block:
    parser.entry.params = _parameters(source)
    for param in parser.entry.params:
        parser.write(param.name, param)
    if parser.statements(source.body):
        parser.finish_with(constant(None))
    return _finish(parser)


def _finish(parser: StatementParser) -> Block:
    remove_trivial_phis(parser.builder)
    _drop_needless_checks(parser)
    parser.builder.finish()
    return parser.entry


def _drop_needless_checks(parser: StatementParser) -> None:
    """Keep a `bound` check only where some path brings no value."""
    incoming = parser.builder.incoming
    users: dict[Node, list[Node]] = {}
    for phi, arguments in incoming.items():
        for argument in arguments:
            users.setdefault(argument, []).append(phi)

    def may_start_unbound(node: Node) -> bool:
        interpreted = node.op is EXTRACT and node.args[0].op is INTERPRET
        return interpreted or node.attr is UNBOUND or node.op is py.ENTRY_VALUE

    doubtful: set[Node] = set()
    pending = list(filter(may_start_unbound, users))
    while pending:
        fresh = set(users.get(pending.pop(), ())) - doubtful
        doubtful |= fresh
        pending += fresh
    for block in parser.builder.blocks:
        block.nodes = [
            node
            for node in block.nodes
            if node.op is not py.BOUND
            or node.args[0] in doubtful
            or may_start_unbound(node.args[0])
        ]
