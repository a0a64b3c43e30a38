"""`outer` and `reduce` of the ufuncs."""

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ..builder import Builder
from ..registry import defines, definition_of
from ..values import NONE, Value, is_none
from .indexing import WHOLE, get_item
from .library import call_library
from .operands import as_dtype, dtype_argument, native, need_array
from .reductions import reduce
from .ufuncs import apply_ufunc

_FOLDED_NATIVELY = (np.add, np.multiply, np.maximum, np.minimum, np.logical_and, np.logical_or)


def _compiled(b: Builder, ufunc: Value) -> np.ufunc:
    given = b.static(ufunc, "the ufunc")
    if (
        not isinstance(given, np.ufunc)
        or given.nin != 2
        or given.signature
        or not definition_of(given)
    ):
        raise Declined("the methods of this ufunc are not compiled", "write it as a loop")
    return given


@defines(np.ufunc.outer)
def outer(b: Builder, ufunc: Value, left: Value, right: Value, /, *, out: Value = None) -> Node:
    index = (WHOLE,) * len(need_array(left).shape) + (NONE,) * len(need_array(right).shape)
    return apply_ufunc(_compiled(b, ufunc), b, get_item(b, left, index), right, out=out)


@defines(np.ufunc.reduce)
def reduced(
    b: Builder,
    ufunc: Value,
    /,
    array: Value,
    axis: Value = 0,
    dtype: Value = None,
    *,
    keepdims: Value = False,
) -> Value:
    combine, operand = _compiled(b, ufunc), need_array(array)
    if combine not in _FOLDED_NATIVELY or not is_none(dtype):
        wanted = None if is_none(dtype) else dtype_argument(b, dtype)
        return call_library(b, combine.reduce, (operand, axis, wanted), {"keepdims": keepdims})
    total = native(combine.reduce(np.ones(1, operand.dtype)).dtype)
    return reduce(b, combine, as_dtype(b, operand, total), axis, keepdims)
