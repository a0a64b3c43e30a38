"""Parses expressions into the current block."""

import ast
import functools
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..ir.nodes import CONSTANT, TUPLE, UNBOUND, Node, Op, constant
from ..ir.spans import Span
from ..ir.trace import Trace
from . import python_ops as py
from .blocks import Block, BlockBuilder
from .interpret import INTERPRET, Interpreted
from .names import names_in
from .scopes import FrameLayout

_CHOSEN = "<value>", "<truth>"

# In `a and b or c`, CPython 3.11 asks a false `a` for its truth once, and later versions twice.
_REMEMBERS_TRUTH = sys.version_info < (3, 12)


class ExpressionParser:
    def __init__(
        self,
        start: ast.stmt | ast.expr,
        layout: FrameLayout,
        tracked: frozenset[str],
        trace: Trace | None,
    ) -> None:
        self.layout = layout
        self.tracked = tracked  # the variables that become nodes; the rest stay in the frame
        self.builder = BlockBuilder(self.value_at_entry, trace)
        self.loops: tuple[Block, ...] = ()
        self.locate(start)
        self.entry = self.block = self.new_block(layout.name)
        self.builder.mature(self.entry)
        self._unbound = constant(UNBOUND)

    def value_at_entry(self, name: str) -> Node:
        return self._unbound

    def new_block(self, name: str) -> Block:
        return self.builder.new_block(name, self.loops)

    def locate(self, syntax: ast.stmt | ast.expr) -> None:
        self.builder.span = Span.of(syntax, self.layout.filename)

    def emit(self, op: Op, args: Iterable[Node] = (), attr: Any = None) -> Node:
        return self.block.add(Node(op, args, attr, span=self.builder.span))

    def read(self, name: str) -> Node:
        if name not in self.tracked:
            value = self.emit(py.LOAD, attr=name)
            value.name = name
            return value
        value = self.builder.read(self.block, name)
        self.emit(py.BOUND, [value], name)
        return value

    def write(self, name: str, value: Node) -> None:
        if name in self.tracked:
            if value.op is not CONSTANT:
                value.name = value.name or name
            self.builder.write(self.block, name, value)
        else:
            self.emit(py.STORE, [value], name)

    def interpret(self, syntax: ast.stmt | ast.expr) -> Node:
        names = names_in([syntax])
        takes = sorted((names.reads | names.binds) & self.tracked)
        values = [self.builder.read(self.block, name) for name in takes]
        writes = sorted(names.binds & self.tracked)
        return self.emit(INTERPRET, values, Interpreted(syntax, self.layout, takes, writes))

    def expression(self, syntax: ast.expr) -> Node:
        outer = self.builder.span
        self.locate(syntax)
        value = self._expression(syntax)
        self.builder.span = outer
        return value

    def expressions(self, items: Iterable[ast.expr | None]) -> list[Node]:
        return [self.expression(item) if item else constant(None) for item in items]

    def _expression(self, syntax: ast.expr) -> Node:
        match syntax:
            case ast.Constant(value):
                return constant(value)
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
            case ast.Subscript(owner, index) if not _spreads(getattr(index, "elts", ())):
                return self.emit(py.GET_ITEM, self.expressions([owner, index]))
            case ast.Slice(lower, upper, step):
                return self.emit(py.SLICE, self.expressions([lower, upper, step]))
            case ast.Tuple(items) | ast.List(items) if not _spreads(items):
                collect = TUPLE if isinstance(syntax, ast.Tuple) else py.LIST
                return self.emit(collect, self.expressions(items))
            case ast.Call(callee, args, keywords) if not _spreads([*args, *keywords]):
                site = py.CallSite(tuple(str(keyword.arg) for keyword in keywords), syntax)
                parts = [callee, *args, *(keyword.value for keyword in keywords)]
                return self.emit(py.CALL_OBJECT, self.expressions(parts), site)
        return self.interpret(syntax)

    def operator(self, op: ast.AST, *operands: Node) -> Node:
        return self.emit(py.OPERATOR, operands, py.OPERATORS[type(op)])

    def truth(self, value: Node) -> Node:
        return self.emit(py.TRUTH, [value])

    def condition(self, syntax: ast.expr) -> Node:
        """The truth of an expression, asking each operand for its truth only once."""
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
        return self._choose(test, lambda: [parse(syntax.body)], lambda: [parse(syntax.orelse)])[0]

    def _all_or_any(self, op: ast.boolop, values: Sequence[ast.expr]) -> Node:
        first = self.condition(values[0])
        if len(values) == 1:
            return first
        sides = [lambda: [self._all_or_any(op, values[1:])], lambda: [first]]
        return self._choose(first, *(sides if isinstance(op, ast.And) else sides[::-1]))[0]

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
        return self._choose(first[1], *(sides if isinstance(syntax.op, ast.And) else sides[::-1]))

    def _with_truth(self, syntax: ast.expr, line: int) -> list[Node]:
        """An operand of an `and` or `or` on `line`, and its truth."""

        def asked(part: ast.expr) -> list[Node]:
            value = self.expression(part)
            return [value, self.truth(value)]

        # CPython remembers by merging two jumps, which it does only within a line.
        match syntax:
            case ast.BoolOp(values=values) if _REMEMBERS_TRUTH and syntax.lineno == line:
                return self._short_circuit(syntax, values, lambda v: self._with_truth(v, line))
            case ast.IfExp(test, body, orelse) if _REMEMBERS_TRUTH:
                sides = (lambda: asked(body)), (lambda: self._with_truth(orelse, line))
                return self._choose(self.condition(test), *sides)
        return asked(syntax)

    def _comparison(
        self,
        left: Node,
        ops: Sequence[ast.cmpop],
        others: Sequence[ast.expr],
        finish: Callable[[Node], Node],
    ) -> Node:
        right = self.expression(others[0])
        first = finish(self.operator(ops[0], left, right))
        if len(ops) == 1:
            return first
        return self._choose(
            self.truth(first),
            lambda: [self._comparison(right, ops[1:], others[1:], finish)],
            lambda: [first],
        )[0]

    def _choose(self, test: Node, *sides: Callable[[], list[Node]]) -> list[Node]:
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

    def branch(self, test: Node, *arms: Callable[[], bool]) -> bool:
        """Parse two arms and join them. Like each arm, say whether control gets to the end."""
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
            self.builder.mature(self.block)
        return bool(ends)


def _spreads(items: Iterable[ast.AST]) -> bool:
    """Whether any item is `*values` or `**keywords`."""
    return any(isinstance(item, ast.Starred) or getattr(item, "arg", "") is None for item in items)
