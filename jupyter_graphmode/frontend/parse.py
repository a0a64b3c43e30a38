"""The parser's entry points: a function to show and execute, and code to compile."""

import ast
import contextlib
import gc
import types
from collections.abc import Iterator, Sequence

from ..ir.nodes import UNBOUND, constant
from ..ir.trace import Trace
from .analysis.liveness import NOTHING, Live, Liveness
from .analysis.names import names_in
from .analysis.scopes import FrameLayout
from .cpython.interpret import INTERPRET, WholeFunction
from .cpython.source import FunctionSource
from .parser.blocks import Block
from .parser.functions import function_graph
from .parser.native import CalleeParser, RegionParser
from .parser.statements import StatementParser, parameter_nodes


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


def parse_callee(source: FunctionSource, may_be_closed: bool = False) -> Block:
    """A function to inline. A generator that `may_be_closed` returns if a `yield` says so."""
    layout = source.layout
    # Native code never makes a closure, so until it leaves, captured variables are plain ones.
    own = layout.locals | layout.cells - layout.free
    liveness = Liveness(source.body)
    parser = CalleeParser(source.syntax, layout, own, liveness, own - layout.locals)
    parser.may_be_closed = may_be_closed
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
    parser = RegionParser(statements[0], layout, written, liveness, always)
    parser.outputs, parser.exposed = outputs, Liveness(statements).at_entry
    if parser.statements(statements):
        parser.finish_with(constant(UNBOUND))
    return parser.finish(), outputs
