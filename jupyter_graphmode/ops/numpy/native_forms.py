"""The native forms of NumPy's functions that are otherwise library calls."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import BOOL, COMPLEX, FLOAT, INT, DType
from ..builder import Builder
from ..models import numpy_models as models
from ..primitives import elementwise as e
from ..registry import Definition, defines, definition_of, modelled, with_containers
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
from . import library_functions  # noqa: F401
from .alternatives import or_else
from .creation import checked_shape
from .indexing import WHOLE, get_item, position
from .joining import concatenate
from .library import call_library
from .operands import dtype_argument, exact_float, is_sequence, need_array, need_number, size
from .reductions import mean, reduce
from .searching import nonzero
from .ufuncs import apply_ufunc

_OTHER_CASE = "this case is a library call"


def _ahead_of_library(
    function: Callable[..., Any], method: str = ""
) -> Callable[[Definition], Any]:
    def register(native: Definition) -> Definition:
        by_library = definition_of(function)
        assert by_library
        defines(function, method=method)(or_else(native, by_library))
        return native

    return register


def _require(condition: object) -> None:
    if not condition:
        raise Declined(_OTHER_CASE)


def _real_vector(value: Value) -> Node:
    _require(len(need_array(value).shape) == 1 and value.dtype.kind in "iuf")
    return need_array(value)


def _real_number(value: Value) -> Node:
    _require(is_scalar(value) and value.dtype.kind in "iuf")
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


@_ahead_of_library(np.searchsorted, method="searchsorted")
def search_sorted(b: Builder, /, a: Value, v: Value, side: Value = "left") -> Value:
    items, which = _real_vector(a), b.static(side, "`side`")
    key = b.convert(_real_number(v), np.result_type(items.dtype, v.dtype))
    _require(which in ("left", "right") and _search_model())
    return b.call(_search_model(), items, key, literal(which == "right"))


@_ahead_of_library(np.interp)
def interpolate(b: Builder, /, x: Value, xp: Value, fp: Value) -> Value:
    arguments = b.convert(_real_number(x), FLOAT.dtype), _real_vector(xp), _real_vector(fp)
    _require(_interpolates_as_numpy_does())
    return b.call(models.interpolated, *arguments)


@_ahead_of_library(np.polyval)
def polynomial(b: Builder, /, p: Value, x: Value) -> Value:
    _require(_real_vector(p).dtype == _real_number(x).dtype == FLOAT.dtype)
    b.guard(b.convert(p.shape[0], BOOL), "a polynomial has no coefficients")
    return b.call(models.polynomial, p, b.convert(x, FLOAT.dtype))


@_ahead_of_library(np.isclose)
def is_close(b_: Builder, /, a: Value, b: Value, rtol: Value = None, atol: Value = None) -> Value:
    x, y = need_number(a), need_number(b)
    tolerances = literal(1e-5) if rtol is None else rtol, literal(1e-8) if atol is None else atol
    _require(x.dtype.kind != "b" and all(map(is_python_number, map(_real_number, tolerances))))
    y = b_.convert(y, FLOAT) if is_python_number(y) and y.dtype.kind == "i" else y
    _require(y.dtype.kind in "fc")
    return b_.call(models.are_close, x, y, *(b_.convert(one, FLOAT) for one in tolerances))


@_ahead_of_library(np.allclose)
def all_close(b_: Builder, /, a: Value, b: Value, rtol: Value = None, atol: Value = None) -> Node:
    close = is_close(b_, a, b, rtol, atol)
    return b_.convert(
        reduce(b_, np.logical_and, close, None, False) if close.is_array else close, BOOL
    )


@_ahead_of_library(np.array_equal)
def array_equal(b: Builder, /, a1: Value, a2: Value) -> Value:
    return b.call(models.are_equal, need_array(a1), need_array(a2))


def _floats(value: Value) -> Node:
    _require(need_array(value).dtype.kind == "f")
    return need_array(value)


def _strong(b: Builder, number: Node) -> Node:
    return number if number.is_array else b.convert(number, number.dtype)


@_ahead_of_library(np.nan_to_num)
def nan_to_num(b: Builder, /, x: Value) -> Value:
    _require(need_number(x).dtype.kind == "f")
    finite = b.call(models.made_finite, _strong(b, x), literal(np.finfo(x.dtype).max))
    return finite if x.is_array else finite.number(b)


@_ahead_of_library(np.sinc)
def sinc(b: Builder, /, x: Value) -> Value:
    _require(need_number(x).dtype.kind == "f")
    return b.call(models.sinc, _strong(b, x), literal(np.finfo(x.dtype).eps))


@_ahead_of_library(np.histogram)
def histogram(
    b: Builder, /, a: Value, bins: Value = 10, range: Value = None, *, weights: Value = None
) -> Value:
    """With equal bins."""
    values, has_weights = need_array(a), not is_none(weights)
    _require(values.dtype == FLOAT.dtype and len(values.shape) == 1 and not is_array(bins))
    _require(not has_weights or _real_vector(weights).dtype == FLOAT.dtype)
    _require(is_none(range) or (is_sequence(range) and len(range) == 2))
    count = b.integer(bins, "`bins`")
    if is_none(range):
        ends = [reduce(b, ufunc, values, None, False) for ufunc in (np.minimum, np.maximum)]
    else:
        _require(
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


@_ahead_of_library(np.unravel_index)
def coordinates_of(b: Builder, /, indices: Value, shape: Value) -> Value:
    _require(is_scalar(indices) and indices.dtype.kind == "i" and is_sequence(shape))
    rest, extents, found = b.integer(indices, "an index"), checked_shape(b, shape), []
    b.guard(b.test(e.WITHIN, rest, size(b, extents)), "an index is out of bounds")
    for extent in reversed(extents):
        found.append(b.convert(b.index(e.REMAINDER, rest, extent), INT.dtype))
        rest = b.index(e.FLOOR_DIVIDE, rest, extent)
    return tuple(reversed(found))


@_ahead_of_library(np.ptp)
def spread(b: Builder, /, a: Value) -> Node:
    ends = (reduce(b, ufunc, _floats(a), None, False) for ufunc in (np.maximum, np.minimum))
    return apply_ufunc(np.subtract, b, *ends)


@_ahead_of_library(np.average)
def average(b: Builder, /, a: Value, *, weights: Value = None) -> Value:
    if is_none(weights):
        return mean(b, a)
    _require(_real_vector(a).dtype in (INT.dtype, FLOAT.dtype))
    _require(_real_vector(weights).dtype == FLOAT.dtype)
    return b.call(models.weighted_mean, a, weights)


@_ahead_of_library(np.delete)
def without(b: Builder, /, arr: Value, obj: Value) -> Node:
    _require(len(need_array(arr).shape) == 1 and is_scalar(obj) and obj.dtype.kind == "i")
    place = position(b, obj, arr.shape[0])
    parts = Slice(NONE, place, NONE), Slice(b.index(e.ADD, place, 1), NONE, NONE)
    return concatenate(b, tuple(get_item(b, arr, part) for part in parts))


@_ahead_of_library(np.argwhere)
def places(b: Builder, /, a: Value) -> Node:
    _require(len(need_array(a).shape) == 1)
    return get_item(b, nonzero(b, a)[0], (WHOLE, NONE))


def _require_system(b: Builder, *operands: Node) -> None:
    """NumPy solves in double precision."""
    a, shape = operands[0], operands[-1].shape
    _require(len(a.shape) == 2 and all(one.dtype == a.dtype for one in operands))
    _require(a.dtype in (FLOAT.dtype, COMPLEX.dtype) and len(shape) <= 2)
    for extent in (a.shape[1], shape[0]):
        b.require_same(a.shape[0], extent, "a matrix is not square, or does not fit")
    b.guard(b.test(e.GREATER, size(b, shape), 0), "a system is empty")


def _by_lapack(b: Builder, function: Callable[..., Any], ufunc: str, *operands: Node) -> Node:
    """NumPy's loop fills the result with NaN if it fails."""
    _require_system(b, *operands)
    shape = operands[-1].shape
    result: Node = call_library(b, function, operands, shapes=[shape], matrix_ufunc=ufunc)
    first = get_item(b, result, literal((0,) * len(shape)))
    b.guard(b.test(e.EQUAL, first, first), "a matrix cannot be factorised, or holds NaN")
    return result


@_ahead_of_library(np.linalg.inv)
def inverse(b: Builder, /, a: Value) -> Node:
    return _by_lapack(b, np.linalg.inv, "inv", need_array(a))


@_ahead_of_library(np.linalg.cholesky)
def cholesky(b: Builder, a: Value, /) -> Node:
    return _by_lapack(b, np.linalg.cholesky, "cholesky_lo", need_array(a))


@functools.wraps(np.linalg.det)
def _determinants(a: Any) -> Any:
    return np.linalg.det(a[None])


@_ahead_of_library(np.linalg.det)
def determinant(b: Builder, /, a: Value) -> Node:
    _require_system(b, need_array(a))
    results = call_library(b, _determinants, [a], shapes=[[literal(1)]], matrix_ufunc="det")
    result: Node = get_item(b, results, literal(0))
    b.guard(apply_ufunc(np.isfinite, b, result), "a determinant is not finite")  # NumPy warns
    return result


@_ahead_of_library(np.linalg.solve)
def solve(b_: Builder, /, a: Value, b: Value) -> Node:
    ufunc = "solve1" if len(need_array(b).shape) == 1 else "solve"
    return _by_lapack(b_, np.linalg.solve, ufunc, need_array(a), b)


defines(math.prod)(with_containers(modelled(models.product)))


@defines(np.finfo)
def float_limits(b: Builder, dtype: Value, /) -> Value:
    _require(not is_none(dtype))  # NumPy warns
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
