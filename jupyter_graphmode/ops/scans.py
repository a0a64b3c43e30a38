"""Running totals, and the other methods that apply a ufunc along axes."""

import functools

import numpy as np

from ..ir.errors import Declined
from ..ir.nodes import Node
from . import elementwise as e
from .arrays import as_dtype, axis_argument, need_array, new_array
from .builder import Builder
from .indexing import WHOLE, get_item
from .library import call_library
from .primitives import SCAN, Reduction
from .reductions import BY_UFUNC
from .registry import defines
from .reshaping import flat
from .ufuncs import apply_ufunc
from .values import NONE, Value, is_none


def _running(ufunc: np.ufunc, b: Builder, /, a: Value, axis: Value = None) -> Node:
    array = flat(b, need_array(a)) if is_none(axis) else need_array(a)
    along = 0 if is_none(axis) else axis_argument(b, axis, len(array.shape))
    order = array.array_type.order
    if along != order[-1] or array.dtype.kind == "c":
        result: Node = call_library(b, ufunc.accumulate, (array, along), shapes=[array.shape])
        return result
    dtype = ufunc.accumulate(np.ones(1, array.dtype)).dtype
    how = Reduction(e.UFUNCS[ufunc], ufunc, (along,), False)
    return new_array(b, SCAN, [as_dtype(b, array, dtype)], dtype, array.shape, order, how)


defines(np.cumsum, method="cumsum")(functools.partial(_running, np.add))
defines(np.cumprod, method="cumprod")(functools.partial(_running, np.multiply))


@defines(method="ufunc.accumulate")
def accumulate(b: Builder, function: Value, array: Value, /, axis: Value = 0) -> Node:
    if function.value not in (np.add, np.multiply, np.maximum, np.minimum) or is_none(axis):
        raise Declined(f"`{function.value.__name__}.accumulate` is not compiled")
    return _running(function.value, b, array, axis)


@defines(method="ufunc.reduce")
def reduce_with(
    b: Builder, function: Value, array: Value, /, axis: Value = 0, *, keepdims: Value = False
) -> Node:
    if function.value not in BY_UFUNC:
        raise Declined(f"`{function.value.__name__}.reduce` is not compiled")
    return BY_UFUNC[function.value](b, array, axis, keepdims=keepdims)


@defines(method="ufunc.outer")
def outer_with(b: Builder, function: Value, left: Value, right: Value, /) -> Node:
    if function.value not in e.UFUNCS:
        raise Declined(f"`{function.value.__name__}.outer` is not compiled")
    index = (WHOLE,) * len(need_array(left).shape) + (NONE,) * len(need_array(right).shape)
    return apply_ufunc(function.value, b, get_item(b, left, index), right)
