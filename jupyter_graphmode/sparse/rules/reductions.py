"""Reductions, in which the elements that are not stored take part."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ..context import fits, warn
from ..values import storage
from ..values.expressions import Expression, forced, is_pending
from ..values.storage import Array, is_sparse
from . import elementwise, structured_reductions
from .table import rule


class Lanes:
    """A matrix as the runs of elements that a reduction combines: rows, columns, or all of it."""

    def __init__(self, pattern: Any, values: Array, fill: Any, axis: Any) -> None:
        self.pattern, self.values, self.fill = pattern, values, fill
        self.axes = (0, 1) if axis is None else normalize_axis_tuple(axis, 2)
        self.length = math.prod(pattern.shape[axis] for axis in self.axes)
        self.count = math.prod(pattern.shape) // self.length
        if len(self.axes) == 2:
            self.lane = np.zeros(len(values), np.int8)
        else:
            self.lane = storage.coordinates(pattern)[1 - self.axes[0]]

    @functools.cached_property
    def missing(self) -> Array:
        return np.asarray(self.length - np.bincount(self.lane, minlength=self.count))

    def total(self, values: Array, fill: Any, dtype: Any = None) -> Array:
        dtype = np.sum(values[:0], dtype=dtype).dtype
        if self.count == 1:
            totals = np.sum(values, dtype=dtype, keepdims=True)
        else:
            wide = np.result_type(dtype, np.float64) if dtype.kind in "fc" else dtype
            totals = np.zeros(self.count, wide)
            np.add.at(totals, self.lane, values.astype(dtype, copy=False).astype(wide, copy=False))
        if np.any(fill):
            fills = np.where(self.missing > 0, fill, 0).astype(dtype)
            totals = totals + self.missing.astype(totals.dtype) * fills
        return np.asarray(totals, dtype)

    def extreme(self, ufunc: np.ufunc, values: Array, fill: Any) -> Array:
        """For a ufunc to which it does not matter how often an element occurs."""
        result = np.full(self.count, fill, values.dtype)
        if len(full := np.flatnonzero(self.missing[self.lane] == 0)):
            result[self.lane[full]] = values[full]
        with np.errstate(invalid="ignore"):
            ufunc.at(result, self.lane, values)
        return result

    def product(self, dtype: Any = None) -> Any:
        dtype = np.prod(self.values[:0], dtype=dtype).dtype
        products = np.ones(self.count, dtype)
        with np.errstate(all="ignore"):
            np.multiply.at(products, self.lane, self.values.astype(dtype))
            fills = np.power(np.asarray(self.fill, dtype), self.missing).astype(dtype)
        # Where a part overflows, the order of the factors decides.
        is_safe = np.isfinite(products).all() and np.isfinite(fills).all()
        return (
            products * fills if is_safe or not fits(self.pattern.shape, dtype) else NotImplemented
        )

    def mean(self, dtype: Any = None) -> Array:
        dtype = np.mean(np.zeros(1, self.values.dtype), dtype=dtype).dtype
        means: Array = self.total(self.values, self.fill, dtype) / self.length
        return means.astype(dtype)

    def position_of(self, best: Array) -> Array:
        """Where each lane first has that value."""
        rows, columns = (part.astype(np.intp) for part in storage.coordinates(self.pattern))
        flat = rows * self.pattern.shape[1] + columns
        along = flat if len(self.axes) == 2 else (rows, columns)[self.axes[0]]
        wanted, first = best[self.lane], np.full(self.count, self.length, np.intp)
        hits = (self.values == wanted) | (self.values != self.values)
        np.minimum.at(first, self.lane[hits], along[hits])
        # In order, a lane's entries stand at 0, 1, 2 and so on up to its first gap.
        order, stored = np.lexsort((along, self.lane)), self.length - self.missing
        rank = np.arange(len(order)) - np.repeat(np.cumsum(stored) - stored, stored)
        gap = np.bincount(self.lane[order][along[order] == rank], minlength=self.count)
        fill_is_best = (best == self.fill) | (self.fill != self.fill)
        return np.where(fill_is_best, np.minimum(first, gap), first)


def reduced(
    function: Any, a: Any, axis: Any, keepdims: bool, compute: Callable[[Lanes], Array], **more: Any
) -> Any:
    """`compute` of the lanes of `a`, or `function` of it if it turns out to be dense."""
    if type(a) is Expression and a.fill is not None and len(a.shape) == 2 and axis != ():
        lanes = Lanes(*a.entries(), a.fill, axis)
    elif not is_pending(a := forced(a)):
        return function(a, axis=axis, keepdims=keepdims, **more)
    elif axis == ():
        return NotImplemented
    elif is_sparse(a):
        matrix = storage.canonical(a)
        lanes = Lanes(matrix, matrix.data, matrix.dtype.type(0), axis)
    else:
        overlay, axes = a.overlay, (0, 1) if axis is None else normalize_axis_tuple(axis, 2)
        fills = [overlay.fill_along(one) for one in axes]
        if any(one is None for one in fills):
            result = structured_reductions.reduced(function, overlay, axes, **more)
            return _shaped(result, a.shape, axes, keepdims)
        lanes = Lanes(overlay.pattern, overlay.values, fills[0][0 if axes[1:] else ...], axis)
    return _shaped(compute(lanes), a.shape, lanes.axes, keepdims)


def _shaped(result: Any, shape: tuple[int, ...], axes: tuple[int, ...], keepdims: bool) -> Any:
    if result is not NotImplemented and keepdims:
        return result.reshape([1 if axis in axes else shape[axis] for axis in (0, 1)])
    return result[0] if result is not NotImplemented and len(axes) == 2 else result


_reduction = functools.partial(rule, dense=True, lazy=True)


@_reduction(np.sum, "sum")
def total(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    return reduced(
        np.sum, a, axis, keepdims, lambda x: x.total(x.values, x.fill, dtype), dtype=dtype
    )


@_reduction(np.nansum)
def nansum(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    cleaned = elementwise.nan_to_num(a, posinf=np.inf, neginf=-np.inf)
    return total(cleaned, axis, dtype, keepdims=keepdims)


@_reduction(np.nanmean)
def nanmean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    if a.dtype.kind != "f":
        return NotImplemented
    counts = total(elementwise.apply(np.equal, a, a), axis, keepdims=keepdims)
    with np.errstate(invalid="ignore"):
        means = (nansum(a, axis, keepdims=keepdims) / counts).astype(a.dtype)
    if not counts.all():
        warn("Mean of empty slice")
    return means


@_reduction(np.prod, "prod")
def product(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    return reduced(np.prod, a, axis, keepdims, lambda lanes: lanes.product(dtype), dtype=dtype)


@_reduction(np.mean, "mean")
def mean(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    return reduced(np.mean, a, axis, keepdims, lambda lanes: lanes.mean(dtype), dtype=dtype)


@_reduction(np.var, "var")
def variance(a: Any, axis: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    def compute(lanes: Lanes) -> Array:
        means = lanes.mean()
        squares = np.abs(lanes.values - means[lanes.lane]) ** 2
        totals = lanes.total(squares, np.abs(lanes.fill - means) ** 2)
        variances: Array = totals / max(lanes.length - ddof, 0)
        return variances.astype(squares.dtype)

    return reduced(np.var, a, axis, keepdims, compute, ddof=ddof)


@_reduction(np.std, "std")
def deviation(a: Any, axis: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    result = variance(a, axis, ddof=ddof, keepdims=keepdims)
    return result if result is NotImplemented else np.sqrt(result)


@_reduction(np.count_nonzero)
def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    count = reduced(
        np.count_nonzero, a, axis, keepdims, lambda x: x.total(x.values != 0, x.fill != 0, np.intp)
    )
    # Before NumPy 2.3, the count over a whole array is Python's integer.
    kind: Any = type(np.count_nonzero([1]))
    return kind(count) if axis is None and np.isscalar(count) else count


def _define_extreme(function: Any, ufunc: np.ufunc, *others: Any, position: bool = False) -> None:
    def compute(lanes: Lanes) -> Array:
        is_logical = ufunc in (np.logical_or, np.logical_and)
        values = lanes.values != 0 if is_logical else lanes.values
        best = lanes.extreme(ufunc, values, lanes.fill)
        return lanes.position_of(best) if position else best

    @_reduction(function, function.__name__, *others)
    def extreme(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        if position and isinstance(axis, tuple):
            return NotImplemented
        result = reduced(function, a, axis, keepdims, compute)
        if ufunc in (np.fmax, np.fmin) and result is not NotImplemented and np.isnan(result).any():
            warn("All-NaN slice encountered")
        return result


_define_extreme(np.max, np.maximum, np.amax)
_define_extreme(np.min, np.minimum, np.amin)
_define_extreme(np.nanmax, np.fmax)
_define_extreme(np.nanmin, np.fmin)
_define_extreme(np.any, np.logical_or)
_define_extreme(np.all, np.logical_and)
_define_extreme(np.argmax, np.maximum, position=True)
_define_extreme(np.argmin, np.minimum, position=True)


def _everywhere(expression: Any) -> Any:
    if expression is NotImplemented:
        return expression
    return bool(
        reduced(np.all, expression, None, False, lambda x: x.total(~x.values, ~x.fill) == 0)
    )


@rule(np.array_equal, dense=True, lazy=True, anywhere=True)
def array_equal(a1: Any, a2: Any) -> Any:
    return np.shape(a1) == np.shape(a2) and _everywhere(elementwise.apply(operator.eq, a1, a2))


@rule(np.allclose, dense=True, lazy=True, anywhere=True)
def allclose(
    a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Any:
    return _everywhere(elementwise.isclose(a, b, rtol, atol, equal_nan))


@rule(np.linalg.norm, dense=True, lazy=True)
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if len(x.shape) != 2 or isinstance(axis, tuple):
        return NotImplemented
    if axis is None and ord in (1, -1, np.inf, -np.inf):
        sums = norm(x, 1, int(abs(ord) > 1), True)
        return (np.max if ord > 0 else np.min)(sums, keepdims=keepdims)
    if ord not in (None, "fro", "f") if axis is None else isinstance(ord, str):
        return NotImplemented
    power = 2 if ord is None or axis is None else ord

    def compute(lanes: Lanes) -> Array:
        dtype = lanes.values.dtype if lanes.values.dtype.kind in "fc" else np.dtype(float)
        sizes, fill = np.abs(lanes.values.astype(dtype)), np.abs(dtype.type(lanes.fill))
        if abs(power) == np.inf:
            return lanes.extreme(np.maximum if power > 0 else np.minimum, sizes, fill)
        if power == 0:
            return lanes.total(sizes != 0, fill != 0, sizes.dtype)
        norms: Array = lanes.total(sizes**power, fill**power) ** (1 / power)
        return norms.astype(sizes.dtype)

    return reduced(np.linalg.norm, x, axis, keepdims, compute, ord=ord)
