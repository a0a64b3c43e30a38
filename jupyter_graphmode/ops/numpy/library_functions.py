"""NumPy's functions that run as library calls, with their results' shapes where we can tell."""

import functools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...ir.nodes import Node
from ..builder import Builder
from ..primitives import elementwise as e
from ..registry import defines
from ..values import NONE, Value, is_array, is_none, is_scalar, literal
from . import operands as o
from .library import Extents, arguments_of, call_library, library

Arguments = dict[str, Value]
# From the arguments by name. It may only say what holds whenever the function does not raise.
ShapeRule = Callable[[Builder, Arguments], Sequence[Extents]]


def shaped(rule: ShapeRule, *functions: Callable[..., Any]) -> None:
    for function in functions:
        defines(function)(functools.partial(_called, rule, function))


def _called(
    rule: ShapeRule, function: Callable[..., Any], b: Builder, /, *args: Value, **keywords: Value
) -> Value:
    given = arguments_of(b, function, args, keywords)
    return call_library(b, function, args, keywords, shapes=rule(b, given))


def _first(given: Arguments) -> Node:
    return o.need_array(next(iter(given.values())))


def like_first(b: Builder, given: Arguments) -> Sequence[Extents]:
    if "axis" in given and is_none(given["axis"]):
        return [[o.size(b, _first(given).shape)]]
    return [_first(given).shape]


def like_argument(name: str) -> ShapeRule:
    return lambda _, given: [given[name].shape] if is_array(given[name]) else []


def _polynomial_values(b: Builder, given: Arguments) -> Sequence[Extents]:
    """Each coefficient may be an array, which broadcasts against `x`."""
    p = given["p"]
    are_numbers = len(p.shape) == 1 if is_array(p) else o.is_sequence(p) and all(map(is_scalar, p))
    return like_argument("x")(b, given) if are_numbers else []


def _solution(b: Builder, given: Arguments) -> Sequence[Extents]:
    return like_argument("b")(b, given) if len(_first(given).shape) == 2 else []


def _spectrum(b: Builder, given: Arguments) -> Sequence[Extents]:
    shape = _first(given).shape
    return [shape[:-1], shape]


def _transformed(length: Callable[[Builder, Node], Node] | None) -> ShapeRule:
    """A Fourier transform, where `length` gives that of the last axis from the input's."""

    def rule(b: Builder, given: Arguments) -> Sequence[Extents]:
        shape = list(_first(given).shape)
        if "s" in given or (length and "axes" in given):
            return []
        if length or not is_none(given.get("n")):
            axis = o.axis_argument(b, given.get("axis", -1), len(shape))
            points = None if is_none(given.get("n")) else b.integer(given["n"], "`n`")
            if length is _from_half:
                shape[axis] = points or _from_half(b, shape[axis])
            else:
                shape[axis] = (length or (lambda _, n: n))(b, points or shape[axis])
        return [shape]

    return rule


def _to_half(b: Builder, points: Node) -> Node:
    return b.index(e.ADD, b.index(e.FLOOR_DIVIDE, points, 2), 1)


def _from_half(b: Builder, frequencies: Node) -> Node:
    """Of one frequency SciPy makes one point, where NumPy raises."""
    return b.index(e.MAXIMUM, b.index(e.MULTIPLY, b.index(e.ADD, frequencies, -1), 2), 1)


def define_transforms(fft: Any) -> None:
    """`numpy.fft` and `scipy.fft` agree on these."""
    shaped(_transformed(None), fft.fft, fft.ifft, fft.fft2, fft.ifft2, fft.fftn, fft.ifftn)
    shaped(_transformed(_to_half), fft.rfft, fft.rfft2, fft.rfftn)
    shaped(_transformed(_from_half), fft.irfft, fft.irfft2, fft.irfftn)
    shaped(like_first, fft.fftshift, fft.ifftshift)
    library(fft.fftfreq, fft.rfftfreq)


def _of_some_elements(b: Builder, given: Arguments) -> Sequence[Extents]:
    """NumPy warns of an empty slice with an ordinary warning."""
    for array in filter(is_array, given["a"] if o.is_sequence(given["a"]) else [given["a"]]):
        b.guard(b.test(e.GREATER, o.size(b, array.shape), 0), "a statistic has no elements")
    return []


def _order_statistic(b: Builder, given: Arguments) -> Sequence[Extents]:
    shape = _first(given).shape
    _of_some_elements(b, given)
    if not is_scalar(given.get("q", literal(0))):
        return []
    axes = o.axes_argument(b, given.get("axis"), len(shape))
    keeps = o.flag_argument(b, given.get("keepdims", False), "keepdims")
    return [[literal(1) if k in axes else n for k, n in enumerate(shape) if keeps or k not in axes]]


def _refusing_all_nan(function: Callable[..., Any]) -> Callable[..., Any]:
    """Raises where NumPy would warn, so that the warning comes from the user's own line."""

    @functools.wraps(function)
    def checked(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        if np.isnan(a).all(axis).any():
            raise ValueError("a slice is all NaN")
        return function(a, axis, keepdims=keepdims)

    return checked


def _skipping_nan(
    function: Callable[..., Any],
    b: Builder,
    /,
    a: Value,
    axis: Value = None,
    *,
    keepdims: Value = False,
) -> Value:
    shapes = _order_statistic(b, {"a": a, "axis": axis, "keepdims": keepdims})
    return call_library(b, function, (a, axis), {"keepdims": keepdims}, shapes=shapes)


for _function in (np.nansum, np.nanmean, np.nanmedian, np.nanmin, np.nanmax, np.nanstd, np.nanvar):
    defines(_function)(functools.partial(_skipping_nan, _refusing_all_nan(_function)))


def _refusing_warnings(function: Callable[..., Any]) -> None:
    @functools.wraps(function)
    def checked(*args: Any, **keywords: Any) -> Any:
        with warnings.catch_warnings(action="error"):
            return function(*args, **keywords)

    def definition(b: Builder, /, *args: Value, **keywords: Value) -> Value:
        return call_library(b, checked, args, keywords, tried=function)

    defines(function)(definition)


_refusing_warnings(np.polyfit)
_refusing_warnings(np.cov)
_refusing_warnings(np.corrcoef)

define_transforms(np.fft)
shaped(_order_statistic, np.median, np.percentile, np.quantile)
shaped(_of_some_elements, np.average)
shaped(like_first, np.sort, np.argsort, np.partition, np.argpartition, np.unwrap, np.nan_to_num)
shaped(like_first, np.linalg.inv, np.linalg.cholesky, np.linalg.matrix_power)
shaped(like_argument("v"), np.searchsorted)
shaped(like_argument("x"), np.interp, np.digitize, np.sinc)
shaped(_polynomial_values, np.polyval)
shaped(like_argument("element"), np.isin)
shaped(_solution, np.linalg.solve)
shaped(_spectrum, np.linalg.eigh, np.linalg.eig, np.linalg.eigvalsh, np.linalg.eigvals)
library(np.linalg.det, np.linalg.slogdet, np.linalg.svd, np.linalg.qr, np.linalg.pinv)
library(np.linalg.lstsq, np.linalg.matrix_rank, np.linalg.cond, np.linalg.multi_dot)
library(np.unique, np.lexsort, np.intersect1d, np.union1d, np.setdiff1d)
library(np.convolve, np.correlate, np.trapezoid, np.polyder, np.ptp)
library(np.kron, np.logspace, np.nanargmax, np.nanargmin)
library(np.select, np.delete, np.insert, np.argwhere)
library(np.triu_indices, np.tril_indices, np.unravel_index, np.histogram2d)
library(np.allclose, np.isclose, np.array_equal, np.hanning, np.hamming, np.blackman)


@defines(np.histogram)
def histogram(
    b: Builder, /, a: Value, bins: Value = 10, range: Value = None, **keywords: Value
) -> Value:
    if not is_array(bins):
        return call_library(b, np.histogram, (a, bins, range), keywords)

    @functools.wraps(np.histogram)
    def counts(*args: Any, **named: Any) -> Any:
        return np.histogram(*args, **named)[0]

    shapes = [[b.index(e.SUBTRACT, bins.shape[0], 1)]]
    b.guard(b.test(e.GREATER, bins.shape[0], 0), "a histogram has no edges")
    return call_library(b, counts, (a, bins, range), keywords, shapes=shapes), bins


@defines(method="argsort")
def argsort_method(b: Builder, a: Value, /, *args: Value, **keywords: Value) -> Value:
    return _called(like_first, np.argsort, b, a, *args, **keywords)


@defines(method="sort")
def sort_in_place(b: Builder, a: Node, /, axis: Value = -1, kind: Value = None) -> Value:
    keywords = {"axis": o.axis_argument(b, axis, len(a.shape)), "kind": kind}
    o.assign(b, a, call_library(b, np.sort, (a,), keywords, shapes=[a.shape]))
    return NONE
