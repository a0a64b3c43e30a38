"""Unrolls a `for` over a tuple or list that is written out, or over a short constant range."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...ir.nodes import Node, constant
from .. import python_ops as py
from ..analysis.limits import MAX_UNROLLED, MAX_UNROLLED_RANGE
from ..analysis.names import free_jumps
from .displays import is_starred

if TYPE_CHECKING:
    from .functions import FunctionParser


def _constant_range(items: ast.expr) -> range | None:
    match items:
        case ast.Call(ast.Name("range"), args, []) if 1 <= len(args) <= 3:
            bounds = [arg.value for arg in args if isinstance(arg, ast.Constant)]
            whole = [bound for bound in bounds if type(bound) is int]
            if len(whole) == len(args) and whole[2:] != [0]:
                return range(*whole)
    return None


def is_worthwhile(loop: ast.For, copies: int) -> bool:
    """`copies` is how many times the loops round it already repeat it."""
    if isinstance(loop.iter, ast.Tuple | ast.List) and not any(map(is_starred, loop.iter.elts)):
        count = len(loop.iter.elts)
    elif (numbers := _constant_range(loop.iter)) and not numbers[MAX_UNROLLED_RANGE:]:
        count = len(numbers)
    else:
        return False
    return count * copies <= MAX_UNROLLED and free_jumps(loop.body) <= {ast.Return}


def unrolled(p: FunctionParser, loop: ast.For) -> bool:
    if isinstance(loop.iter, ast.Tuple | ast.List):
        return _repeat(p, loop, p.expressions(loop.iter.elts))
    assert isinstance(loop.iter, ast.Call)
    numbers = [constant(number) for number in _constant_range(loop.iter) or ()]
    is_range = p.emit(py.IS_BUILTIN, [p.expression(loop.iter.func)], range)
    return p.branch(is_range, lambda: _repeat(p, loop, numbers), lambda: p.interpreted(loop))


def _repeat(p: FunctionParser, loop: ast.For, items: Sequence[Node]) -> bool:
    def iteration(item: Node) -> bool:
        p.locate(loop)
        p.assign(loop.target, item)
        return p.statements(loop.body)

    outer, p.copies = p.copies, p.copies * len(items)
    finishes = all(map(iteration, items))
    p.copies = outer
    return finishes and p.statements(loop.orelse)
