"""The native forms of NumPy's functions that are otherwise library calls."""

import functools
import math
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import BOOL, FLOAT, INT, DType
from ..builder import Builder
from ..models import numpy_models as models
from ..primitives import elementwise as e
from ..registry import defines, modelled, with_containers
from ..values import (
    NONE,
    Slice,
    Static,
    Value,
    is_array,
    is_none,
    is_python_number,
    is_scalar,
    literal,
)
from .alternatives import ahead_of_library, require
from .creation import checked_shape
from .indexing import WHOLE, get_item, position
from .joining import concatenate
from .operands import dtype_argument, exact_float, is_sequence, need_array, need_number, size
from .reductions import mean, reduce
from .searching import nonzero
from .ufuncs import apply_ufunc


def _real_vector(value: Value) -> Node:
    require(len(need_array(value).shape) == 1 and value.dtype.kind in "iuf")
    return need_array(value)


def _real_number(value: Value) -> Node:
    require(is_scalar(value) and value.dtype.kind in "iuf")
    return need_number(value)


def _unsorted() -> list[tuple[Any, float]]:
    """On such arrays a search's answer depends on its method, which NumPy is free to change."""
    arrays = [np.sin(np.arange(size) * 2.4) + np.arange(size) / 9 for size in range(2, 30)]
    return [(array, key) for array in arrays for key in (0.3, 0.8, 1.7)]


@functools.cache
def _search_model() -> Any:
    for model in (models.insertion_point, models.insertion_point_by_halves):
        if all(model(a, key, False) == np.searchsorted(a, key) for a, key in _unsorted()):
            return model
    return None


@functools.cache
def _interpolates_as_numpy_does() -> bool:
    return all(models.interpolated(x, a, a**2) == np.interp(x, a, a**2) for a, x in _unsorted())


@ahead_of_library(np.searchsorted, method="searchsorted")
def search_sorted(b: Builder, /, a: Value, v: Value, side: Value = "left") -> Value:
    items, which = _real_vector(a), b.static(side, "`side`")
    key = b.convert(_real_number(v), np.result_type(items.dtype, v.dtype))
    require(which in ("left", "right") and _search_model())
    return b.call(_search_model(), items, key, literal(which == "right"))


@ahead_of_library(np.interp)
def interpolate(b: Builder, /, x: Value, xp: Value, fp: Value) -> Value:
    arguments = b.convert(_real_number(x), FLOAT.dtype), _real_vector(xp), _real_vector(fp)
    require(_interpolates_as_numpy_does())
    return b.call(models.interpolated, *arguments)


@ahead_of_library(np.polyval)
def polynomial(b: Builder, /, p: Value, x: Value) -> Value:
    require(_real_vector(p).dtype == _real_number(x).dtype == FLOAT.dtype)
    b.guard(b.convert(p.shape[0], BOOL), "a polynomial has no coefficients")
    return b.call(models.polynomial, p, b.convert(x, FLOAT.dtype))


@ahead_of_library(np.isclose)
def is_close(b_: Builder, /, a: Value, b: Value, rtol: Value = None, atol: Value = None) -> Value:
    x, y = need_number(a), need_number(b)
    tolerances = literal(1e-5) if rtol is None else rtol, literal(1e-8) if atol is None else atol
    require(x.dtype.kind != "b" and all(map(is_python_number, map(_real_number, tolerances))))
    y = b_.convert(y, FLOAT) if is_python_number(y) and y.dtype.kind == "i" else y
    require(y.dtype.kind in "fc")
    return b_.call(models.are_close, x, y, *(b_.convert(one, FLOAT) for one in tolerances))


@ahead_of_library(np.allclose)
def all_close(b_: Builder, /, a: Value, b: Value, rtol: Value = None, atol: Value = None) -> Node:
    close = is_close(b_, a, b, rtol, atol)
    return b_.convert(
        reduce(b_, np.logical_and, close, None, False) if close.is_array else close, BOOL
    )


@ahead_of_library(np.array_equal)
def array_equal(b: Builder, /, a1: Value, a2: Value) -> Value:
    return b.call(models.are_equal, need_array(a1), need_array(a2))


def _floats(value: Value) -> Node:
    require(need_array(value).dtype.kind == "f")
    return need_array(value)


def _strong(b: Builder, number: Node) -> Node:
    return number if number.is_array else b.convert(number, number.dtype)


@ahead_of_library(np.nan_to_num)
def nan_to_num(b: Builder, /, x: Value) -> Value:
    require(need_number(x).dtype.kind == "f")
    finite = b.call(models.made_finite, _strong(b, x), literal(np.finfo(x.dtype).max))
    return finite if x.is_array else finite.number(b)


@ahead_of_library(np.sinc)
def sinc(b: Builder, /, x: Value) -> Value:
    require(need_number(x).dtype.kind == "f")
    return b.call(models.sinc, _strong(b, x), literal(np.finfo(x.dtype).eps))


@ahead_of_library(np.histogram)
def histogram(
    b: Builder, /, a: Value, bins: Value = 10, range: Value = None, *, weights: Value = None
) -> Value:
    """With equal bins."""
    values, has_weights = need_array(a), not is_none(weights)
    require(values.dtype == FLOAT.dtype and len(values.shape) == 1 and not is_array(bins))
    require(not has_weights or _real_vector(weights).dtype == FLOAT.dtype)
    require(is_none(range) or (is_sequence(range) and len(range) == 2))
    count = b.integer(bins, "`bins`")
    if is_none(range):
        ends = [reduce(b, ufunc, values, None, False) for ufunc in (np.minimum, np.maximum)]
    else:
        require(
            all(
                is_python_number(end) or end.dtype == FLOAT.dtype
                for end in map(_real_number, range)
            )
        )
        ends = [exact_float(b, end) for end in range]
    if has_weights:
        b.require_same(values.shape[0], weights.shape[0], "the weights have another length")
    b.guard(b.test(e.GREATER, count, 0), "a histogram has no bins")
    counts = b.call(Static(np.zeros), count, Static(float if has_weights else int))
    return b.call(models.histogram, values, weights if has_weights else NONE, counts, *ends)


@ahead_of_library(np.unravel_index)
def coordinates_of(b: Builder, /, indices: Value, shape: Value) -> Value:
    require(is_scalar(indices) and indices.dtype.kind == "i" and is_sequence(shape))
    rest, extents, found = b.integer(indices, "an index"), checked_shape(b, shape), []
    b.guard(b.test(e.WITHIN, rest, size(b, extents)), "an index is out of bounds")
    for extent in reversed(extents):
        found.append(b.convert(b.index(e.REMAINDER, rest, extent), INT.dtype))
        rest = b.index(e.FLOOR_DIVIDE, rest, extent)
    return tuple(reversed(found))


@ahead_of_library(np.ptp)
def spread(b: Builder, /, a: Value) -> Node:
    ends = (reduce(b, ufunc, _floats(a), None, False) for ufunc in (np.maximum, np.minimum))
    return apply_ufunc(np.subtract, b, *ends)


@ahead_of_library(np.average)
def average(b: Builder, /, a: Value, *, weights: Value = None) -> Value:
    if is_none(weights):
        return mean(b, a)
    require(_real_vector(a).dtype in (INT.dtype, FLOAT.dtype))
    require(_real_vector(weights).dtype == FLOAT.dtype)
    return b.call(models.weighted_mean, a, weights)


@ahead_of_library(np.delete)
def without(b: Builder, /, arr: Value, obj: Value) -> Node:
    require(len(need_array(arr).shape) == 1 and is_scalar(obj) and obj.dtype.kind == "i")
    place = position(b, obj, arr.shape[0])
    parts = Slice(NONE, place, NONE), Slice(b.index(e.ADD, place, 1), NONE, NONE)
    return concatenate(b, tuple(get_item(b, arr, part) for part in parts))


@ahead_of_library(np.argwhere)
def places(b: Builder, /, a: Value) -> Node:
    require(len(need_array(a).shape) == 1)
    return get_item(b, nonzero(b, a)[0], (WHOLE, NONE))


defines(math.prod)(with_containers(modelled(models.product)))


@defines(np.finfo)
def float_limits(b: Builder, dtype: Value, /) -> Value:
    require(not is_none(dtype))  # NumPy warns
    _require_kind(kind := dtype_argument(b, dtype), "fc")
    return Static(np.finfo(kind))


@defines(np.iinfo)
def integer_limits(b: Builder, dtype: Value, /) -> Value:
    _require_kind(kind := dtype_argument(b, dtype), "iu")
    return Static(_integer_limits(kind))


_integer_limits = functools.cache(np.iinfo)  # one object, so that a variable keeps one value


def _require_kind(dtype: DType, kinds: str) -> None:
    if dtype.kind not in kinds:
        raise Declined(f"{dtype} has no such limits")
