"""The parser's entry points: a function to show and execute, and code to compile."""

import ast
import contextlib
import gc
import types
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..ir.control import FRAME_STATE
from ..ir.nodes import TUPLE, UNBOUND, Node, constant
from ..ir.trace import Trace
from . import python_ops as py
from .analysis.liveness import NOTHING, Live, Liveness
from .analysis.names import free_jumps, names_in
from .analysis.scopes import FrameLayout
from .cpython.interpret import INTERPRET, WholeFunction
from .cpython.source import FunctionSource
from .parser import patterns
from .parser.blocks import Block
from .parser.functions import function_graph
from .parser.statements import StatementParser, cursor_name, parameter_nodes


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


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and frees few, whose time collecting would double."""
    was_enabled = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if was_enabled:
            gc.enable()


def parse_function(
    source: FunctionSource, function: types.FunctionType, trace: Trace | None = None
) -> Block:
    """A graph that does all that the function does, on the executor."""
    if not source.needs_own_frame:
        return function_graph(source, trace)
    parser = StatementParser(source.syntax, source.layout, NOTHING, trace)
    params = parser.entry.params = parameter_nodes(source)
    parser.finish_with(parser.emit(INTERPRET, params, WholeFunction(source.syntax, function)))
    return parser.finish()


def parse_callee(source: FunctionSource) -> Block:
    """A function to inline, with a frame state at every statement."""
    layout = source.layout
    # Native code never makes a closure, so until it leaves, captured variables are plain ones.
    own = layout.locals | layout.cells - layout.free
    liveness = Liveness(source.body)
    parser = _FrameStateParser(source.syntax, layout, own, liveness, own - layout.locals)
    return parser.function(source)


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
    return parser.finish(), outputs


class _FrameStateParser(StatementParser):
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
        self.emit(FRAME_STATE, values, Point(statement, at_header, names))
        self._statement = statement

    def statement(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Try(body, _, orelse, finalbody) if not (finalbody and free_jumps([statement])):
                # Whatever would raise is a side exit, and its continuation has the handlers.
                return self.statements([*body, *orelse, *finalbody])
            case ast.Match() if patterns.is_modelled(statement):
                return patterns.match(self, statement)
        return super().statement(statement)

    def reach_inner_header(self) -> None:
        self.emit(FRAME_STATE, attr=_InnerHeader(self._statement, True, ()))

    def raised(self, node: Node) -> bool:
        # Its arm becomes a side exit. Leaving the graph here would give each loop a stop flag.
        return True


class _RegionParser(_FrameStateParser):
    outputs: tuple[str, ...]
    exposed: Live

    def value_at_entry(self, name: str) -> Node:
        if name not in self.exposed:
            return super().value_at_entry(name)  # never read, and an exit leaves it as it is
        self.entry.nodes.insert(0, Node(py.ENTRY_VALUE, attr=name, span=self.entry.span, name=name))
        self.doubtful.add(self.entry.nodes[0])
        return self.entry.nodes[0]

    def finish_with(self, value: Node) -> None:
        outputs = [self.builder.read(self.block, name) for name in self.outputs]
        super().finish_with(self.emit(TUPLE, [value, *outputs]))
