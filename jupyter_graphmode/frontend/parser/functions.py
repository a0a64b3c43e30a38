"""Parses a function for the executor, which does itself all that native code leaves to Python.

It raises errors, enters `with`, and makes real closures whose bodies are graphs of their own.
"""

import ast
import copy
import dataclasses
from collections.abc import Iterable
from typing import Any

from ...ir.errors import Declined, Status
from ...ir.executor import execute
from ...ir.nodes import PARAMETER, TUPLE, Effect, Node, Op, constant
from ...ir.trace import Trace
from .. import python_ops as py
from ..analysis.limits import MAX_NESTING
from ..analysis.names import names_in, walk_statements
from ..cpython import semantics
from ..cpython.interpret import Outcome
from ..cpython.source import FunctionSource
from ..cpython.variables import Variables
from . import closures
from .blocks import Block
from .unrolling import UnrollingParser


def _within(node: Node, frame: Variables, body: Block, manager: Any, *values: Any) -> Any:
    return semantics.within(lambda *args: execute(body, args, frame), manager, *values)


# (body, manager, *values). The body takes what `__enter__` gave and the values. Like the node, it
# gives its outcome and what it returned.
WITH = Op(
    "with",
    Effect.ANY,
    _within,
    lambda _, *texts: f"semantics.within({', '.join(texts)})",
    takes_frame=True,
)


def function_graph(source: FunctionSource, trace: Trace | None) -> Block:
    layout = source.layout
    # An exception can leave a `with` anywhere, so what its body assigns is kept in cells.
    blocks = (one for one in walk_statements(source.body) if isinstance(one, ast.With))
    spilled = layout.locals & names_in(blocks).binds
    layout = dataclasses.replace(
        layout,
        locals=layout.locals - spilled,
        cells=layout.cells | spilled,
        parameters=tuple(name for name in layout.parameters if name not in spilled),
    )
    parser = FunctionParser(source.syntax, layout, layout.locals, trace)
    for name in sorted(spilled):
        parser.emit(py.NEW_CELL, attr=name)
    try:
        return parser.function(source)
    except RecursionError:
        reason = "the function nests too deeply to parse"
        hint = f"keep it within {MAX_NESTING} levels by moving parts of it into other functions"
        raise Declined(reason, hint, parser.builder.span, Status.TOO_DEEP) from None


class FunctionParser(UnrollingParser):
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

    def make_closure(self, definition: closures.Definition, values: list[Node]) -> Node:
        if definition.source.needs_own_frame:
            return super().make_closure(definition, values)
        body = function_graph(definition.source, self.builder.trace)
        return self.emit(closures.FUNCTION, [constant(body), *values], definition)

    def statement(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.With):
            return self._with(statement)
        return super().statement(statement)

    def _with(self, statement: ast.With) -> bool:
        (item, *others), body = statement.items, statement.body
        if others:
            inner = copy.copy(statement)
            inner.items = others
            body = [inner]
        manager = self.expression(item.context_expr)
        named = names_in([*body, *filter(None, [item.optional_vars])]).reads
        takes = sorted(named & self.tracked)
        parser = _BodyParser(statement, self.layout, frozenset(takes), self.builder.trace)
        parser.copies = self.copies
        graph = parser.body(item.optional_vars, takes, body)
        values = [self.builder.read(self.block, name) for name in takes]
        return self.follow_outcome(self.emit(WITH, [constant(graph), manager, *values]), statement)


class _BodyParser(FunctionParser):
    """The body of a `with`."""

    def body(self, target: ast.expr | None, takes: list[str], statements: list[ast.stmt]) -> Block:
        self.entry.name = "with_body"
        entered, *taken = self.entry.params = [
            Node(PARAMETER, name=name, span=self.entry.span) for name in ("entered", *takes)
        ]
        for param in taken:
            self.write(param.name, param)
        self.doubtful.update(taken)
        if target:
            self.assign(target, entered)
        if self.statements(statements):
            self.leave(Outcome.NEXT)
        return self.finish()

    def leave(self, outcome: Outcome, value: Node | None = None) -> bool:
        if self.open_loops and outcome in (Outcome.BREAK, Outcome.CONTINUE):
            return super().leave(outcome)
        self.finish_with(self.emit(TUPLE, [constant(int(outcome)), value or constant(None)]))
        return False
