"""Running totals and products."""

import functools

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ..builder import Builder
from ..primitives import elementwise as e
from ..primitives.arrays import SCAN, Reduction
from ..registry import defines
from ..values import Value, is_none
from .library import call_library
from .operands import as_dtype, axis_argument, need_array, new_array
from .reshaping import flat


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


@defines(np.ufunc.accumulate)
def accumulate(b: Builder, function: Value, array: Value, /, axis: Value = 0) -> Node:
    ufunc = b.static(function, "the ufunc")
    if is_none(axis) or not any(
        ufunc is one for one in (np.add, np.multiply, np.maximum, np.minimum)
    ):
        raise Declined("`accumulate` of this ufunc is not compiled", "write it as a loop")
    return _running(ufunc, b, array, axis)
