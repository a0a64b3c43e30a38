"""The parser's entry points: a function to show and execute, and code to compile."""

import ast
import types
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..ir.control import CHECKPOINT
from ..ir.nodes import EXTRACT, PARAMETER, TUPLE, UNBOUND, Effect, Node, Op, constant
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

    @property
    def in_expression(self) -> bool:
        return False

    def __repr__(self) -> str:
        return f"line={self.statement.lineno}"


class _InnerHeader(Point):
    """Before an iteration of a comprehension. Python cannot take over there, so it has no names."""

    @property
    def in_expression(self) -> bool:
        return True


def parse_function(source: FunctionSource, function: types.FunctionType, trace: Trace) -> Block:
    """A graph that does all that the function does, on the executor."""
    parser = _FunctionParser(source.syntax, source.layout, source.layout.locals, trace)
    if source.needs_own_frame:
        params = parser.entry.params = _parameters(source)
        parser.finish_with(parser.emit(INTERPRET, params, WholeFunction(source.syntax, function)))
        return _finish(parser)
    return _parse_call(parser, source)


def parse_to_show(source: FunctionSource, trace: Trace) -> Block:
    """A graph to look at and never to run, so even a generator's body is parsed."""
    parser = _FunctionParser(source.syntax, source.layout, source.layout.locals, trace)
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


class _FunctionParser(StatementParser):
    """Its graph raises Python's errors itself, where native code leaves that to Python."""

    def emit(self, op: Op, args: Iterable[Node] = (), attr: Any = None) -> Node:
        if op is py.LOAD and self.scope.has_own_frame and attr in self.layout.cells:
            op = py.LOAD_CAPTURED
        if self.scope.in_generator and op.effect is Effect.ANY and op is not py.BOUND:
            op = py.in_generator(op)
        return super().emit(op, args, attr)

    def declare(self, hidden: str, is_shared: bool) -> None:
        if is_shared:
            self.emit(py.NEW_CELL, attr=hidden)
        else:
            super().declare(hidden, is_shared)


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
        loops = [*(loop.syntax for loop in self.open_loops), *[statement] * at_header]
        cursors = [cursor_name(loop) for loop in loops if isinstance(loop, ast.For)]
        names = (*sorted(live & self.tracked | self.kept), *cursors)
        values = [self.builder.read(self.block, name) for name in names]
        self.emit(CHECKPOINT, values, Point(statement, at_header, names))
        self._statement = statement

    def reach_inner_header(self) -> None:
        self.emit(CHECKPOINT, attr=_InnerHeader(self._statement, True, ()))

    def raised(self, node: Node) -> bool:
        # Its arm becomes a side exit. Leaving the graph here would give each loop a stop flag.
        return True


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
