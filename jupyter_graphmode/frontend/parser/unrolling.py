"""Unrolls a `for` over a tuple or list that is written out, or over a short constant range."""

import ast
from collections.abc import Sequence

from ...ir.nodes import Node, constant
from .. import python_ops as py
from ..analysis.limits import MAX_UNROLLED, MAX_UNROLLED_RANGE
from ..analysis.names import free_jumps
from .displays import is_starred
from .statements import StatementParser


def _constant_range(items: ast.expr) -> range | None:
    match items:
        case ast.Call(ast.Name("range"), args, []) if 1 <= len(args) <= 3:
            bounds = [arg.value for arg in args if isinstance(arg, ast.Constant)]
            whole = [bound for bound in bounds if type(bound) is int]
            if len(whole) == len(args) and whole[2:] != [0]:
                return range(*whole)
    return None


def _is_worthwhile(loop: ast.For, copies: int) -> bool:
    """`copies` is how many times the loops round it already repeat it."""
    if isinstance(loop.iter, ast.Tuple | ast.List) and not any(map(is_starred, loop.iter.elts)):
        count = len(loop.iter.elts)
    elif (numbers := _constant_range(loop.iter)) and not numbers[MAX_UNROLLED_RANGE:]:
        count = len(numbers)
    else:
        return False
    return count * copies <= MAX_UNROLLED and free_jumps(loop.body) <= {ast.Return}


class UnrollingParser(StatementParser):
    copies = 1  # how many times unrolling repeats the current statement

    def for_loop(self, loop: ast.For) -> bool:
        if not _is_worthwhile(loop, self.copies):
            return super().for_loop(loop)
        if isinstance(loop.iter, ast.Tuple | ast.List):
            return self._repeat(loop, self.expressions(loop.iter.elts))
        assert isinstance(loop.iter, ast.Call)
        numbers = [constant(number) for number in _constant_range(loop.iter) or ()]
        is_range = self.emit(py.IS_BUILTIN, [self.expression(loop.iter.func)], range)
        arms = (lambda: self._repeat(loop, numbers)), (lambda: self.interpreted(loop))
        return self.branch(is_range, *arms)

    def _repeat(self, loop: ast.For, items: Sequence[Node]) -> bool:
        def iteration(item: Node) -> bool:
            self.locate(loop)
            self.assign(loop.target, item)
            return self.statements(loop.body)

        outer, self.copies = self.copies, self.copies * len(items)
        finishes = all(map(iteration, items))
        self.copies = outer
        return finishes and self.statements(loop.orelse)
