"""Guards that a dense array is within the limit. Past it, the eager rules take the statement."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ....ir.control import GUARD
from ....ir.errors import Declined
from ....ir.nodes import Node
from ....ir.types import FLOAT
from ....ops.builder import Builder, Weak, insert_early, is_new
from ....ops.numpy.operands import unit_axes
from ....ops.primitives import elementwise as e
from ....ops.primitives.arrays import RESULT_EXTENT, base_of
from ....ops.values import Value, is_array, literal
from ...context import settings

_PAST = "a dense matrix is past the limit"


def _limit(*_: object) -> float:
    return float(settings().limit)


def _bytes(b: Builder, shape: Sequence[Node], dtype: Any) -> Node:
    sizes = [literal(float(dtype.itemsize)), *(b.convert(extent, FLOAT) for extent in shape)]
    return functools.reduce(functools.partial(b.apply, e.MULTIPLY, FLOAT), sizes)


def fits_limit(b: Builder, shape: Sequence[Node], dtype: Any) -> Node:
    return b.test(e.LESS_EQUAL, _bytes(b, shape, dtype), b.entry.load(None, _limit, None, "limit"))


def may_be_built(b: Builder, result: Node, operands: Sequence[Value]) -> Node:
    """Whether it is within the limit, or no larger than one of the operands."""
    fits = fits_limit(b, result.shape, result.dtype)
    for one in filter(is_array, operands):
        sizes = (_bytes(b, array.shape, array.dtype) for array in (result, one))
        fits = b.test(e.OR, fits, b.test(e.LESS_EQUAL, *sizes))
    return fits


def long_axes(array: Node) -> int:
    return unit_axes(array.shape).count(False)


def within_limit(
    b: Builder, operands: Sequence[Value], make: Callable[[], Value], grows_from: int | None
) -> Value:
    """What `make` gives, if that may be built.

    It is guarded if it has `grows_from` long axes; or, for None, if broadcasting has added one. So
    is a matrix that is made wider. An array that is only read under a mask is never built, and its
    guard goes with it.
    """
    before = len(b.at.graph.nodes)
    result, arrays = make(), list(filter(is_array, operands))
    if not is_array(result) or not is_new(base_of(result)):
        return result
    narrow = [one for one in arrays if one.dtype.itemsize < result.dtype.itemsize]
    tests = [fits_limit(b, one.shape, result.dtype) for one in narrow if long_axes(one) > 1]
    least = grows_from or max(1, max(map(long_axes, arrays), default=np.inf)) + 1
    if long_axes(result) >= least:
        told = {one for one in b.at.graph.nodes[before:] if one.op is RESULT_EXTENT}
        if grows_from == 1 and not told.isdisjoint(result.shape):
            raise Declined("the size of this result must be checked first, so it is left to NumPy")
        tests.append(may_be_built(b, result, operands))
    elif not grows_from and long_axes(result) < 2:
        return result  # a reduction widens its operand piece by piece
    if tests:
        _guard_early(b, functools.reduce(functools.partial(b.test, e.AND), tests), result, before)
    return result


def _guard_early(b: Builder, fits: Node, result: Node, position: int) -> None:
    nodes = b.at.graph.nodes
    b.guard(fits, _PAST)
    for guard in [node for node in nodes if node.op is GUARD and node.args[0] is fits]:
        guard.attr = Weak.of(guard.attr, [base_of(result)])
        if guard is nodes[-1]:  # it must come before the allocation
            nodes.pop()
            nodes += [] if insert_early(nodes, position, guard) else [guard]
