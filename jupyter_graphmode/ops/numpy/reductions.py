"""Reductions, and the statistics that are defined over them."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import BOOL, FLOAT, INT, ScalarType, part_dtype
from ..builder import Builder
from ..primitives import elementwise as e
from ..primitives.arrays import FILL, REDUCE, Reduction, base_of, makes_array
from ..registry import defines
from ..values import NONE, Static, Value, is_none, is_scalar, literal
from . import operands as o
from .library import call_library
from .ufuncs import apply_ufunc

_FEW_RESULTS, _RESULTS_IN_CACHE, _MANY_ROWS = 4096, 1 << 15, 1024
_MANY_FLAGS = 1 << 19  # which take a kernel as long as a call of NumPy


def _axes(b: Builder, array: Node, axis: Value) -> tuple[int, ...]:
    return o.axes_argument(b, axis, len(array.shape))


def _count(b: Builder, array: Node, axis: Value) -> Node:
    return o.size(b, [array.shape[one] for one in _axes(b, array, axis)])


def _parts(b: Builder, array: Node) -> list[Node]:
    return [o.map_elements(b, op, part_dtype(array.dtype), array) for op in (e.REAL, e.IMAG)]


def _squared_magnitudes(b: Builder, array: Node) -> Node:
    if array.dtype.kind != "c":
        return apply_ufunc(np.square, b, array)
    return apply_ufunc(np.add, b, *(apply_ufunc(np.square, b, one) for one in _parts(b, array)))


def reduce(b: Builder, ufunc: np.ufunc, array: Node, axis: Value, keepdims: Value) -> Node:
    """Reduce in the array's own dtype."""
    axes, keeps = _axes(b, array, axis), o.flag_argument(b, keepdims, "keepdims")
    if ufunc.identity is None:
        b.guard(b.test(e.GREATER, _count(b, array, axis), 0), "a reduction has no elements")
    if array.dtype.kind == "c":
        if ufunc is not np.add:
            raise Declined("of the reductions of complex numbers, only sums are compiled")
        sums = (reduce(b, ufunc, part, axis, keepdims) for part in _parts(b, array))
        return o.map_elements(b, e.JOIN, array.dtype, *sums)
    how = Reduction(e.UFUNCS[ufunc], ufunc, axes, keeps)
    kept = [one for one in range(len(array.shape)) if keeps or one not in axes]
    if b.entry.keeps_bits and array.dtype.kind == "f":
        shapes = [[literal(1) if one in axes else array.shape[one] for one in kept]]
        given = array, literal(axes), NONE, NONE, literal(keeps)
        return call_library(b, ufunc.reduce, given, shapes=shapes)  # type: ignore[no-any-return]
    if not kept:
        return b.emit(REDUCE, [array], how, ScalarType(array.dtype))
    shape = [literal(1) if one in axes else array.shape[one] for one in kept]
    rows = b.example(_count(b, array, axis)) or 0
    most = _RESULTS_IN_CACHE if rows >= _MANY_ROWS else _FEW_RESULTS
    how = how._replace(has_few_results=(b.example(o.size(b, shape)) or 0) <= most)
    if len(kept) > 1:
        o.require_order(b, array)
    order = [kept.index(one) for one in o.result_order([array]) if one in kept]
    return o.new_array(b, REDUCE, [array], array.dtype, shape, order, how)


def _accumulated(
    ufunc: np.ufunc,
    b: Builder,
    /,
    a: Value,
    axis: Value = None,
    dtype: Value = None,
    *,
    keepdims: Value = False,
) -> Node:
    array = (
        o.packed(b, (a,))
        if is_scalar(a) and is_none(axis) and keepdims is False
        else o.need_array(a)
    )
    if is_none(dtype):
        dtype = ufunc.reduce(np.ones(1, array.dtype)).dtype
    return reduce(b, ufunc, o.as_dtype(b, array, o.dtype_argument(b, dtype)), axis, keepdims)


def _extreme(
    ufunc: np.ufunc, b: Builder, /, a: Value, axis: Value = None, *, keepdims: Value = False
) -> Node:
    return reduce(b, ufunc, o.need_array(a), axis, keepdims)


def _logical(
    ufunc: np.ufunc, b: Builder, /, a: Value, axis: Value = None, *, keepdims: Value = False
) -> Node:
    if is_searched_by_numpy(b, o.need_array(a), axis, keepdims):
        return searched_by_numpy(b, np.any if ufunc is np.logical_or else np.all, a)
    return reduce(b, ufunc, o.as_dtype(b, o.need_array(a), BOOL.dtype), axis, keepdims)


def is_searched_by_numpy(b: Builder, array: Node, axis: Value, keepdims: Value) -> bool:
    """NumPy stops at the first flag that settles it. A kernel gains only by computing the flags."""
    base = base_of(array)
    is_in_memory = array.dtype == BOOL.dtype and (base.op is FILL or not makes_array(base))
    is_whole = is_none(axis) and keepdims is False
    return is_in_memory and is_whole and (b.example(o.size(b, base.shape)) or 0) >= _MANY_FLAGS


def searched_by_numpy(b: Builder, function: Callable[..., Any], array: Node) -> Node:
    found: Node = call_library(b, function, [array], like=function(np.ones(1, bool)))
    return found


total = defines(np.sum, method="sum")(functools.partial(_accumulated, np.add))
defines(np.prod, method="prod")(functools.partial(_accumulated, np.multiply))
defines(np.max, np.amax, method="max")(functools.partial(_extreme, np.maximum))
defines(np.min, np.amin, method="min")(functools.partial(_extreme, np.minimum))
defines(np.any, method="any")(functools.partial(_logical, np.logical_or))
defines(np.all, method="all")(functools.partial(_logical, np.logical_and))


@defines(np.count_nonzero)
def count_nonzero(b: Builder, /, a: Value, axis: Value = None, *, keepdims: Value = False) -> Node:
    count = _accumulated(
        np.add, b, o.as_dtype(b, o.need_array(a), BOOL.dtype), axis, keepdims=keepdims
    )
    # Before NumPy 2.3, the count over a whole array is Python's integer.
    sample: object = np.count_nonzero([1])
    is_python = is_none(axis) and not count.is_array and type(sample) is int
    return b.convert(count, INT) if is_python else count


def _floating(b: Builder, value: Value) -> Node:
    array = o.need_array(value)
    return array if array.dtype.kind in "fc" else o.as_dtype(b, array, FLOAT.dtype)


def _average(b: Builder, total: Node, count: Node) -> Node:
    # NumPy warns of an empty slice with an ordinary warning, so that case is left to it.
    b.guard(b.test(e.GREATER, count, 0), "an average has too few elements")
    return apply_ufunc(np.divide, b, total, b.convert(count, total.dtype))


@defines(np.mean, method="mean")
def mean(b: Builder, /, a: Value, axis: Value = None, *, keepdims: Value = False) -> Node:
    array = _floating(b, a)
    return _average(b, reduce(b, np.add, array, axis, keepdims), _count(b, array, axis))


@defines(np.var, method="var")
def variance(
    b: Builder, /, a: Value, axis: Value = None, *, ddof: Value = 0, keepdims: Value = False
) -> Node:
    array = _floating(b, a)
    centre = mean(b, array, axis, keepdims=len(_axes(b, array, axis)) < len(array.shape))
    squares = _squared_magnitudes(b, apply_ufunc(np.subtract, b, array, centre))
    total = reduce(b, np.add, squares, axis, keepdims)
    freedom = b.index(e.SUBTRACT, _count(b, array, axis), b.integer(ddof, "`ddof`"))
    return _average(b, total, freedom)


@defines(np.std, method="std")
def deviation(
    b: Builder, /, a: Value, axis: Value = None, *, ddof: Value = 0, keepdims: Value = False
) -> Node:
    return apply_ufunc(np.sqrt, b, variance(b, a, axis, ddof=ddof, keepdims=keepdims))


@defines(np.linalg.norm)
def norm(
    b: Builder, /, x: Value, ord: Value = None, axis: Value = None, keepdims: Value = False
) -> Node:
    array = _floating(b, x)
    axes = _axes(b, array, axis)
    order = None if is_none(ord) else b.static(ord, "`ord`")
    if len(axes) == 1 and order in (1, np.inf):
        ufunc = np.add if order == 1 else np.maximum
        return reduce(b, ufunc, apply_ufunc(np.absolute, b, array), axis, keepdims)
    is_euclidean = order is None or (len(axes), order) in ((1, 2), (2, "fro"))
    if not is_euclidean or (len(axes) > 2 and not is_none(axis)):
        raise Declined("this norm is not compiled")
    if b.entry.keeps_bits and is_none(axis):  # NumPy then takes a dot product
        if len(array.shape) > 1 or array.dtype.kind == "c" or not array.array_type.packed:
            return call_library(b, np.linalg.norm, (x, ord, axis, keepdims))  # type: ignore[no-any-return]
        if not o.flag_argument(b, keepdims, "keepdims"):
            return apply_ufunc(np.sqrt, b, b.call(Static(np.dot), array, array))
    squares = _squared_magnitudes(b, array)
    return apply_ufunc(np.sqrt, b, reduce(b, np.add, squares, axis, keepdims))
