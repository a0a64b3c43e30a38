"""Parses statements into blocks. Each method says whether control gets past what it parsed."""

import ast
import functools
from collections.abc import Sequence
from typing import NamedTuple

from ...ir.nodes import EXTRACT, PARAMETER, Node, constant
from ...ir.spans import Span
from .. import python_ops as py
from ..analysis.names import Loop, free_jumps, names_in, parameters
from ..analysis.scopes import FrameLayout
from ..cpython.interpret import Outcome
from ..cpython.source import FunctionSource
from . import claims, closures
from .blocks import Block
from .emitter import Arm, Exits
from .expressions import ExpressionParser


def cursor_name(loop: ast.For) -> str:
    """The hidden variable that holds what is left of a `for` loop's items."""
    return f"<rest {loop.lineno}:{loop.col_offset}>"


def parameter_nodes(source: FunctionSource) -> list[Node]:
    filename = source.layout.filename
    args = parameters(source.syntax)
    return [Node(PARAMETER, name=arg.arg, span=Span.of(arg, filename)) for arg in args]


class OpenLoop(NamedTuple):
    syntax: Loop
    exits: Exits


class StatementParser(ExpressionParser):
    open_loops: tuple[OpenLoop, ...] = ()

    def reach(self, statement: ast.stmt, at_header: bool) -> None:
        """Called where a statement or an iteration starts."""

    def finish_with(self, value: Node) -> None:
        self.block.result = value

    def raised(self, node: Node) -> bool:
        self.finish_with(node)
        return False

    def function(self, source: FunctionSource) -> Block:
        self.entry.params = parameter_nodes(source)
        for param in self.entry.params:
            self.write(param.name, param)
        if self.statements(source.body):
            self.finish_with(constant(None))
        return self.finish()

    def statements(self, statements: Sequence[ast.stmt]) -> bool:
        for statement in statements:
            self.locate(statement)
            self.reach(statement, at_header=False)
            if not self.statement(statement):
                return False
        return True

    def statement(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.AnnAssign() if not self.layout.is_function:
                return self.interpreted(statement)  # it also fills `__annotations__`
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
            case ast.If():
                return self.branch(self.condition(statement.test), *self._arms(statement))
            case ast.While():
                return self._while(statement)
            case ast.For():
                return self.for_loop(statement)
            case ast.Break():
                return self.leave(Outcome.BREAK)
            case ast.Continue():
                return self.leave(Outcome.CONTINUE)
            case ast.Return(returned):
                return self.leave(Outcome.RETURN, *self.expressions([returned]))
            case ast.Raise(error, cause):
                return self.raised(
                    self.emit(py.RAISE, self.expressions(filter(None, [error, cause])))
                )
            case ast.Assert(test, message) if __debug__:
                fails = functools.partial(self._fail, message)
                return self.branch(self.condition(test), lambda: True, fails)
            case ast.Delete(targets):
                self._delete(targets)
            case ast.FunctionDef(name) if closures.is_closure(self, statement):
                self.write(name, closures.closure(self, statement, self.make_closure))
            case ast.AnnAssign() | ast.Assert() | ast.Pass() | ast.Global() | ast.Nonlocal():
                pass
            case _:
                return self.interpreted(statement)
        return True

    def _arms(self, statement: ast.If) -> Sequence[Arm]:
        claim = claims.claim(statement, self.layout.filename)
        arms = [
            functools.partial(self.statements, arm) for arm in (statement.body, statement.orelse)
        ]
        if claim is not None:
            other = statement.orelse if claim else statement.body
            arms[claim] = functools.partial(self._ruled_out, statement, claim, other)
        return arms

    def _ruled_out(self, statement: ast.If, claim: bool, arm: list[ast.stmt]) -> bool:
        self.locate(statement)
        self.emit(py.RULED_OUT, attr=claim)
        return self.statements(arm)

    def _fail(self, message: ast.expr | None) -> bool:
        return self.raised(self.emit(py.FAIL, [self.expression(message)] if message else []))

    def _delete(self, targets: Sequence[ast.expr]) -> None:
        for target in targets:
            match target:
                case ast.Name(name) if name in self.tracked:
                    self.read(name)
                    self.write(name, self.unbound)
                    self.emit(py.FORGET, attr=name)
                case ast.Name(name):
                    self.emit(py.DELETE, attr=name)
                case ast.Tuple(inner) | ast.List(inner):
                    self._delete(inner)
                case ast.Attribute(owner, name):
                    self.emit(py.DELETE_ATTRIBUTE, [self.expression(owner)], name)
                case ast.Subscript(owner, index):
                    self.emit(py.DELETE_ITEM, self.expressions([owner, index]))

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

    def leave(self, outcome: Outcome, value: Node | None = None) -> bool:
        if outcome is Outcome.RETURN:
            assert value
            self.finish_with(value)
            return False
        jump = self.next_iteration if outcome is Outcome.CONTINUE else self.break_out
        return jump(self.open_loops[-1].exits)

    def _body(self, loop: Loop, exits: Exits) -> bool:
        self.open_loops += (OpenLoop(loop, exits),)
        goes_on = self.statements(loop.body)
        self.open_loops = self.open_loops[:-1]
        return goes_on

    def for_loop(self, loop: ast.For) -> bool:
        def body(item: Node, exits: Exits) -> bool:
            self.assign(loop.target, item)
            return self._body(loop, exits)

        self.builder.write(self.block, cursor_name(loop), self.cursor(loop.iter))
        at_header = functools.partial(self.reach, loop, at_header=True)
        return self.iterate(
            cursor_name(loop), at_header, body, lambda: self.statements(loop.orelse)
        )

    def _while(self, loop: ast.While) -> bool:
        assigns = not self.tracked.isdisjoint(names_in([loop.test]).binds)

        def test() -> Node:
            self.reach(loop, at_header=True)
            return constant(True) if assigns else self.condition(loop.test)

        orelse = functools.partial(self.statements, loop.orelse)
        if not assigns:
            return self.loop(test, functools.partial(self._body, loop), orelse)

        # A test that assigns moves into the body, and leaves by a `break` that a flag tells apart.
        flag = f"<exhausted {loop.lineno}:{loop.col_offset}>"

        def body(exits: Exits) -> bool:
            def exhausted() -> bool:
                self.builder.write(self.block, flag, constant(True))
                return self.break_out(exits)

            holds = self.branch(self.condition(loop.test), lambda: True, exhausted)
            return holds and self._body(loop, exits)

        self.builder.write(self.block, flag, constant(False))
        self.loop(test, body, lambda: True)
        if not loop.orelse:
            return True
        return self.branch(self.builder.read(self.block, flag), orelse, lambda: True)

    def interpreted(self, statement: ast.stmt) -> bool:
        ran = self.interpret(statement)
        for position, name in enumerate(ran.attr.writes, start=2):
            self.doubtful.add(value := self.emit(EXTRACT, [ran], position))
            self.write(name, value)
        return self.follow_outcome(ran, statement)

    def follow_outcome(self, ran: Node, statement: ast.stmt) -> bool:
        """`ran` gives how the statement ended and what it returned."""
        jumps = free_jumps([statement])
        for kind, outcome in _JUMPS.items():
            if kind in jumps:
                code, returned = self.emit(EXTRACT, [ran], 0), self.emit(EXTRACT, [ran], 1)
                taken = self.operator(ast.Eq(), code, constant(int(outcome)))
                self.branch(taken, functools.partial(self.leave, outcome, returned), lambda: True)
        return True


_JUMPS = {ast.Break: Outcome.BREAK, ast.Continue: Outcome.CONTINUE, ast.Return: Outcome.RETURN}


def is_modelled(statement: ast.stmt, layout: FrameLayout) -> bool:
    """Whether native code could do all that this kind of statement does."""
    if isinstance(statement, ast.AnnAssign):
        return layout.is_function
    kinds = ast.Assign | ast.AugAssign | ast.Expr | ast.If | Loop | ast.Return
    return isinstance(
        statement, kinds | ast.Break | ast.Continue | ast.Pass | ast.Global | ast.Nonlocal
    )
