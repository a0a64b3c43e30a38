"""Guards that a dense array is within the limit. Past it, the eager rules take the statement."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ....ir.control import GUARD
from ....ir.nodes import Node
from ....ir.types import FLOAT
from ....ops.builder import Builder, Weak, insert_early, is_new
from ....ops.numpy.operands import unit_axes
from ....ops.primitives import elementwise as e
from ....ops.primitives.arrays import base_of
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


def _long_axes(array: Node) -> int:
    return unit_axes(array.shape).count(False)


def within_limit(
    b: Builder, operands: Sequence[Value], make: Callable[[], Value], may_grow: bool
) -> Value:
    """What `make` gives, unless that is past the limit and larger than each of the operands.

    If not `may_grow`, only broadcasting can make it larger. An array that is only read under a mask
    is never built, and its guard goes with it.
    """
    nodes, before = b.at.graph.nodes, len(b.at.graph.nodes)
    result, arrays = make(), list(filter(is_array, operands))
    if not is_array(result) or _long_axes(result) < 2 or not is_new(base_of(result)):
        return result
    if not may_grow and _long_axes(result) <= max(map(_long_axes, arrays), default=np.inf):
        return result
    fits = fits_limit(b, result.shape, result.dtype)
    for one in arrays:
        sizes = (_bytes(b, array.shape, result.dtype) for array in (result, one))
        fits = b.test(e.OR, fits, b.test(e.LESS_EQUAL, *sizes))
    b.guard(fits, _PAST)
    for guard in [node for node in nodes if node.op is GUARD and node.args[0] is fits]:
        guard.attr = Weak.of(guard.attr, [base_of(result)])
        if guard is nodes[-1]:  # it must come before the allocation
            nodes.pop()
            nodes += [] if insert_early(nodes, before, guard) else [guard]
    return result
