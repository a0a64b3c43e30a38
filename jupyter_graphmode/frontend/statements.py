"""Parses statements into blocks. Each method says whether control gets past what it parsed."""

import ast
import functools
from collections.abc import Sequence
from typing import NamedTuple

from ..ir.nodes import EXTRACT, Node, constant
from ..ir.trace import Trace
from . import python_ops as py
from .blocks import Block, LoopBlocks
from .expressions import ExpressionParser
from .interpret import Outcome
from .names import Loop, free_jumps
from .scopes import FrameLayout


def cursor_name(loop: ast.For) -> str:
    """The hidden variable that holds what is left of a `for` loop's items."""
    return f"<rest {loop.lineno}:{loop.col_offset}>"


class OpenLoop(NamedTuple):
    syntax: Loop
    header: Block
    after: Block


class StatementParser(ExpressionParser):
    def __init__(
        self,
        start: ast.stmt | ast.expr,
        layout: FrameLayout,
        tracked: frozenset[str],
        trace: Trace | None,
    ) -> None:
        super().__init__(start, layout, tracked, trace)
        self.open_loops: list[OpenLoop] = []

    def reach(self, statement: ast.stmt, at_header: bool) -> None:
        """Called where a statement or an iteration starts."""

    def finish_with(self, value: Node) -> None:
        self.block.result = value

    def statements(self, statements: Sequence[ast.stmt]) -> bool:
        for statement in statements:
            self.locate(statement)
            self.reach(statement, at_header=False)
            if not self.statement(statement):
                return False
        return True

    def statement(self, statement: ast.stmt) -> bool:
        if not is_modelled(statement, self.layout):
            return self._interpreted(statement)
        match statement:
            case ast.Assign(targets, value):
                node = self.expression(value)
                for target in targets:
                    self.assign(target, node)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.expression(value))
            case ast.AnnAssign(ast.Attribute(owner)):
                self.expression(owner)  # with no value, the target is evaluated up to the store
            case ast.AnnAssign(ast.Subscript(owner, index)):
                self.expressions([owner, index])
            case ast.AugAssign():
                self._augmented(statement)
            case ast.Expr(value):
                self.expression(value)
            case ast.If(test, body, orelse):
                arms = (functools.partial(self.statements, arm) for arm in (body, orelse))
                return self.branch(self.condition(test), *arms)
            case ast.While() | ast.For():
                return self._loop(statement)
            case ast.Break():
                return self._leave(Outcome.BREAK)
            case ast.Continue():
                return self._leave(Outcome.CONTINUE)
            case ast.Return(returned):
                return self._leave(Outcome.RETURN, *self.expressions([returned]))
        return True

    def assign(self, target: ast.expr, value: Node) -> None:
        match target:
            case ast.Name(name):
                self.write(name, value)
            case ast.Tuple(targets) | ast.List(targets):
                items = self.emit(py.UNPACK, [value], len(targets))
                for position, inner in enumerate(targets):
                    self.assign(inner, self.emit(EXTRACT, [items], position))
            case ast.Attribute(owner, name):
                self.emit(py.SET_ATTRIBUTE, [self.expression(owner), value], name)
            case ast.Subscript(owner, index):
                self.emit(py.SET_ITEM, [*self.expressions([owner, index]), value])

    def _augmented(self, statement: ast.AugAssign) -> None:
        def updated(current: Node) -> Node:
            operands = [current, self.expression(statement.value)]
            return self.emit(py.IN_PLACE, operands, py.OPERATORS[type(statement.op)])

        match statement.target:
            case ast.Name(name):
                self.write(name, updated(self.read(name)))
            case ast.Attribute(owner, name):
                node = self.expression(owner)
                value = updated(self.emit(py.GET_ATTRIBUTE, [node], name))
                self.emit(py.SET_ATTRIBUTE, [node, value], name)
            case ast.Subscript(owner, index):
                place = self.expressions([owner, index])
                self.emit(py.SET_ITEM, [*place, updated(self.emit(py.GET_ITEM, place))])

    def _leave(self, outcome: Outcome, value: Node | None = None) -> bool:
        if outcome is Outcome.RETURN:
            assert value
            self.finish_with(value)
        elif outcome is Outcome.CONTINUE:
            self.builder.jump(self.block, self.open_loops[-1].header)
        else:
            _, header, after = self.open_loops[-1]
            after.breaks_from = header
            self.builder.jump(self.block, after)
        return False

    def _loop(self, loop: Loop) -> bool:
        builder = self.builder
        if isinstance(loop, ast.For):
            items = self.emit(py.ITERATE, [self.expression(loop.iter)])
            builder.write(self.block, cursor_name(loop), items)
        header, after = self.new_block("header"), self.new_block("after")
        builder.jump(self.block, header)
        exhausted = self.new_block("exhausted")
        self.loops = header.loops = (*self.loops, header)
        self.open_loops.append(OpenLoop(loop, header, after))

        self.block = header
        self.reach(loop, at_header=True)
        if isinstance(loop, ast.For):
            cursor = builder.read(header, cursor_name(loop))
            test = self.emit(py.HAS_ITEM, [cursor])
        else:
            test = self.condition(loop.test)
        header.loop = LoopBlocks(self.block, exhausted, after)
        self.block = self.new_block("body")
        builder.branch(header.loop.test, test, self.block, exhausted)
        if isinstance(loop, ast.For):
            item = self.emit(py.ITEM, [cursor])
            builder.write(self.block, cursor_name(loop), self.emit(py.ADVANCE, [cursor]))
            self.assign(loop.target, item)
        if self.statements(loop.body):
            builder.jump(self.block, header)
        self.locate(loop)
        builder.mature(header)

        self.open_loops.pop()
        self.loops = self.loops[:-1]
        self.block = exhausted
        if self.statements(loop.orelse):
            builder.jump(self.block, after)
        self.block = after
        builder.mature(after)
        return bool(after.predecessors)

    def _interpreted(self, statement: ast.stmt) -> bool:
        ran = self.interpret(statement)
        for position, name in enumerate(ran.attr.writes, start=2):
            self.write(name, self.emit(EXTRACT, [ran], position))
        jumps = free_jumps([statement])
        for kind, outcome in _JUMPS.items():
            if kind in jumps:
                code, returned = self.emit(EXTRACT, [ran], 0), self.emit(EXTRACT, [ran], 1)
                taken = self.operator(ast.Eq(), code, constant(int(outcome)))
                self.branch(taken, functools.partial(self._leave, outcome, returned), lambda: True)
        return True


_JUMPS = {ast.Break: Outcome.BREAK, ast.Continue: Outcome.CONTINUE, ast.Return: Outcome.RETURN}


def own_expressions(statement: ast.stmt) -> list[ast.expr]:
    return [part for part in ast.iter_child_nodes(statement) if isinstance(part, ast.expr)]


def is_modelled(statement: ast.stmt, layout: FrameLayout) -> bool:
    """Whether the statement becomes nodes of its own, and not one `interpret` node."""
    if isinstance(statement, ast.AnnAssign) and not layout.is_function:
        return False  # it also fills `__annotations__`
    kinds = ast.Assign | ast.AnnAssign | ast.AugAssign | ast.Expr | ast.If | Loop
    kinds_without_parts = ast.Break | ast.Continue | ast.Pass | ast.Global | ast.Nonlocal
    if not isinstance(statement, kinds | ast.Return | kinds_without_parts):
        return False
    parts = (node for part in own_expressions(statement) for node in ast.walk(part))
    return not any(
        isinstance(node, ast.NamedExpr)
        or (isinstance(node, ast.Starred) and isinstance(node.ctx, ast.Store))
        for node in parts
    )
