"""Parses expressions into the current block."""

import ast
import sys
from collections.abc import Callable, Sequence

from ...ir.nodes import EXTRACT, Node, constant
from .. import python_ops as py
from ..folding import folded_set
from . import closures, comprehensions, displays
from .emitter import Emitter

# In `a and b or c`, CPython 3.12 and 3.13 ask a false `a` for its truth twice, and the others once.
# They remember by merging two jumps, which 3.11 does only within a line.
_REMEMBERS_ACROSS_LINES = sys.version_info >= (3, 14)
_REMEMBERS_TRUTH = sys.version_info < (3, 12) or _REMEMBERS_ACROSS_LINES


class ExpressionParser(Emitter):
    def expression(self, syntax: ast.expr) -> Node:
        if type(syntax) is ast.Constant:
            return constant(syntax.value)
        outer = self.builder.span
        self.locate(syntax)
        value = self._expression(syntax)
        self.builder.span = outer
        return value

    def _expression(self, syntax: ast.expr) -> Node:
        match syntax:
            case ast.Name(name):
                return self.read(name)
            case ast.BinOp():
                return self._arithmetic(syntax)
            case ast.UnaryOp(ast.Not() as op, operand):
                return self.operator(op, self.truth(self.expression(operand)))
            case ast.UnaryOp(op, operand):
                return self.operator(op, self.expression(operand))
            case ast.BoolOp(values=values):
                return self._short_circuit(syntax, values, lambda last: [self.expression(last)])[0]
            case ast.Compare(left, ops, others):
                return self._comparison(self.expression(left), ops, others, lambda value: value)
            case ast.IfExp():
                return self._conditional(syntax, self.expression)
            case ast.Attribute(owner, name):
                return self.emit(py.GET_ATTRIBUTE, [self.expression(owner)], name)
            case ast.Subscript(owner, index):
                return self.emit(py.GET_ITEM, self.expressions([owner, index]))
            case ast.Slice(lower, upper, step):
                return self.emit(py.SLICE, self.expressions([lower, upper, step]))
            case ast.Call(ast.Attribute(ast.Constant(str()), "join"), [ast.GeneratorExp()], []):
                return comprehensions.joined(self, syntax)
            case ast.Call(callee):
                parse = (
                    comprehensions.consumed if comprehensions.is_consumed(syntax) else displays.call
                )
                return parse(self, syntax, self.expression(callee))
            case ast.Tuple(items):
                return displays.tuple_of(self, items)
            case ast.List() | ast.Set():
                return displays.list_or_set(self, syntax)
            case ast.Dict():
                return displays.dict_of(self, syntax)
            case ast.ListComp() | ast.SetComp() | ast.DictComp():
                return comprehensions.comprehension(self, syntax)
            case ast.JoinedStr(parts):
                return self.emit(py.JOIN_TEXT, self.expressions(parts))
            case ast.FormattedValue():
                return displays.formatted(self, syntax)
            case ast.NamedExpr(ast.Name(name), assigned):
                node = self.expression(assigned)
                self.write(name, node)
                self.emit(py.NAMED, [node], name)
                return node
            case ast.Lambda() if closures.is_closure(self, syntax):
                return closures.closure(self, syntax, self.make_closure)
        return self.interpret(syntax)

    def assign(self, target: ast.expr, value: Node) -> None:
        match target:
            case ast.Name(name):
                self.write(name, value)
            case ast.Starred(inner):
                self.assign(inner, value)
            case ast.Tuple(targets) | ast.List(targets):
                if stars := [k for k, inner in enumerate(targets) if displays.is_starred(inner)]:
                    items = self.emit(py.UNPACK_STARRED, [value], (len(targets), *stars))
                else:
                    items = self.emit(py.UNPACK, [value], len(targets))
                for position, inner in enumerate(targets):
                    self.assign(inner, self.emit(EXTRACT, [items], position))
            case ast.Attribute(owner, name):
                self.emit(py.SET_ATTRIBUTE, [self.expression(owner), value], name)
            case ast.Subscript(owner, index):
                self.emit(py.SET_ITEM, [*self.expressions([owner, index]), value])

    def make_closure(self, definition: closures.Definition, values: list[Node]) -> Node:
        return self.emit(closures.CLOSURE, values, definition)

    def condition(self, syntax: ast.expr) -> Node:
        match syntax:
            case ast.UnaryOp(ast.Not() as op, operand):
                return self.truth(self.operator(op, self.condition(operand)))
            case ast.BoolOp(op, values):
                return self._all_or_any(op, values)
            case ast.Compare(left, ops, others) if len(ops) > 1:
                return self._comparison(self.expression(left), ops, others, self.truth)
            case ast.IfExp():
                return self._conditional(syntax, self.condition)
        return self.truth(self.expression(syntax))

    def _arithmetic(self, syntax: ast.BinOp) -> Node:
        """A long sum leans to the left, so that side is followed without recursion."""
        spine = [syntax]
        while isinstance(spine[-1].left, ast.BinOp):
            spine.append(spine[-1].left)
        value = self.expression(spine[-1].left)
        for step in reversed(spine):
            self.locate(step)
            value = self.operator(step.op, value, self.expression(step.right))
        return value

    def _conditional(self, syntax: ast.IfExp, parse: Callable[[ast.expr], Node]) -> Node:
        test = self.condition(syntax.test)
        return self.choose(test, lambda: [parse(syntax.body)], lambda: [parse(syntax.orelse)])[0]

    def _all_or_any(self, op: ast.boolop, values: Sequence[ast.expr]) -> Node:
        first = self.condition(values[0])
        if len(values) == 1:
            return first
        sides = [lambda: [self._all_or_any(op, values[1:])], lambda: [first]]
        return self.choose(first, *(sides if isinstance(op, ast.And) else sides[::-1]))[0]

    def _short_circuit(
        self,
        syntax: ast.BoolOp,
        values: Sequence[ast.expr],
        parse_last: Callable[[ast.expr], list[Node]],
    ) -> list[Node]:
        """The operand that decides, and its truth too if `parse_last` gives that."""
        if len(values) == 1:
            return parse_last(values[0])
        first = self._with_truth(values[0], syntax.lineno)
        sides = [lambda: self._short_circuit(syntax, values[1:], parse_last), lambda: first]
        return self.choose(first[1], *(sides if isinstance(syntax.op, ast.And) else sides[::-1]))

    def _with_truth(self, syntax: ast.expr, line: int) -> list[Node]:
        """An operand of an `and` or `or` on `line`, and its truth."""

        def asked(part: ast.expr) -> list[Node]:
            value = self.expression(part)
            return [value, self.truth(value)]

        is_near = _REMEMBERS_ACROSS_LINES or syntax.lineno == line
        match syntax:
            case ast.BoolOp(values=values) if _REMEMBERS_TRUTH and is_near:
                return self._short_circuit(syntax, values, lambda v: self._with_truth(v, line))
            case ast.IfExp(test, body, orelse) if _REMEMBERS_TRUTH:
                sides = (lambda: asked(body)), (lambda: self._with_truth(orelse, line))
                return self.choose(self.condition(test), *sides)
        return asked(syntax)

    def _comparison(
        self,
        left: Node,
        ops: Sequence[ast.cmpop],
        others: Sequence[ast.expr],
        finish: Callable[[Node], Node],
    ) -> Node:
        is_searched = len(ops) == 1 and isinstance(ops[0], ast.In | ast.NotIn)
        folded = is_searched and folded_set(others[0])
        right = constant(folded) if folded else self.expression(others[0])
        first = finish(self.operator(ops[0], left, right))
        if len(ops) == 1:
            return first
        return self.choose(
            self.truth(first),
            lambda: [self._comparison(right, ops[1:], others[1:], finish)],
            lambda: [first],
        )[0]
