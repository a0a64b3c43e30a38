"""The memory order of an operator's result, where NumPy reuses a temporary operand for it.

In `F * 2 + C`, NumPy adds in place if nothing else holds `F * 2` and that is large. The result then
has the temporary's order, not the one that the operands' orders together would give it.
"""

import enum
import functools
from collections.abc import Sequence

import numpy as np

from ...frontend import python_ops as py
from ...ir.errors import Declined
from ...ir.nodes import Node
from ..builder import Builder
from ..inputs.entry import Input
from ..primitives import elementwise as e
from ..primitives.arrays import RESULT, base_of, makes_array
from ..registry import MODEL_FILES
from .operands import size, stretched

_LEAST_BYTES = 256 * 1024
# How many of the operands, from the left, NumPy tries to reuse.
ELIDING: dict[np.ufunc, int] = {
    **dict.fromkeys((np.add, np.multiply, np.bitwise_and, np.bitwise_or, np.bitwise_xor), 2),
    **dict.fromkeys((np.subtract, np.divide, np.floor_divide, np.left_shift, np.right_shift), 1),
}


class Lifetime(enum.Enum):
    HELD = enum.auto()  # something else refers to the array, or it does not own its memory
    TEMPORARY = enum.auto()
    UNKNOWN = enum.auto()  # as for what a function returns


def lifetime(array: Node, expression: Node | None) -> Lifetime:
    """`expression` is the untyped node that gave the array to the operator, if there is one."""
    if base_of(array) is not array or isinstance(array.attr, Input):
        return Lifetime.HELD
    if _is_from_memmap(array):
        return Lifetime.HELD
    span = expression and expression.span
    if expression is None or (span and span.filename in MODEL_FILES):
        return Lifetime.UNKNOWN  # a model's variables are not CPython's
    if expression.name.isidentifier():
        return Lifetime.HELD
    if expression.name or expression.op not in (py.OPERATOR, py.CALL_OBJECT, py.GET_ITEM):
        return Lifetime.UNKNOWN
    is_own = makes_array(array) and array.op is not RESULT and array.span is span
    return Lifetime.TEMPORARY if is_own else Lifetime.UNKNOWN


def _is_from_memmap(array: Node) -> bool:
    """What a ufunc makes of one is a view."""
    operands = (one for one in array.args if one.is_array)
    return any(
        one.array_type.is_mapped or (one.op is e.CAST and _is_from_memmap(one)) for one in operands
    )


@functools.cache
def _numpy_elides() -> bool:
    """It does so only where it can read the C stack."""
    ones = np.ones((_LEAST_BYTES // 2, 2), np.int8)
    return bool((ones.copy("F") + ones).flags.f_contiguous)


def in_numpys_order(
    b: Builder, ufunc: np.ufunc, result: Node, operands: Sequence[Node], expressions: Sequence[Node]
) -> Node:
    """The result of an operator on two arrays, given that of its ufunc."""
    orders, usual = set(), result.array_type.order
    for position in range(ELIDING[ufunc]):
        own, other = operands[position], operands[1 - position]
        fits = own.dtype == result.dtype and np.can_cast(other.dtype, own.dtype)
        fits &= not other.array_type.is_mapped
        held = lifetime(own, expressions[position] if expressions else None)
        if fits and len(own.shape) == len(other.shape) and held is not Lifetime.HELD:
            orders.add(own.array_type.order)
            if held is Lifetime.TEMPORARY:
                break
    else:
        orders.add(usual)
    if orders == {usual} or not _numpy_elides():
        return result
    elides = b.test(e.GREATER_EQUAL, size(b, result.shape), _LEAST_BYTES // result.dtype.itemsize)
    for left, right in zip(*(operand.shape for operand in operands), strict=True):
        if not b.same(left, right):
            elides = b.test(e.AND, elides, b.test(e.EQUAL, left, right))
    if not b.example(elides):
        b.guard(b.test(e.INVERT, elides), "NumPy may reuse a large temporary, and keep its order")
        return result
    if len(orders) > 1:
        reason = "the memory order of this result depends on whether NumPy reuses an operand"
        raise Declined(reason, "assign the operands to variables first")
    b.guard(elides, "a temporary is too small for NumPy to reuse, and keep its order")
    return stretched(b, result, result.dtype, result.shape, *orders)
