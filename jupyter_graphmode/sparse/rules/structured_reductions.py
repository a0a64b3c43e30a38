"""Reductions of a structured matrix whose background varies along the axis that is reduced."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ..values.storage import Array
from ..values.structure import linear
from ..values.structure.gaps import over_gaps
from ..values.structure.overlays import Overlay, combined
from ..values.structure.structured import cast

_COMBINING: dict[Any, np.ufunc] = {
    np.max: np.maximum,
    np.min: np.minimum,
    np.nanmax: np.fmax,
    np.nanmin: np.fmin,
    np.prod: np.multiply,
}


def _sums(overlay: Overlay, dtype: Any = None) -> Array:
    dtype = np.zeros(1, overlay.dtype).sum(dtype=dtype).dtype
    overlay = overlay if np.can_cast(overlay.dtype, dtype) else cast(overlay, dtype)
    return linear.times_dense(overlay, np.ones((overlay.shape[1], 1), dtype))[:, 0]


def _squares(overlay: Overlay) -> Array:
    """The sum of each row's squared magnitudes."""
    other = combined(np.conjugate, overlay) if overlay.dtype.kind == "c" else overlay
    return _sums(combined(np.multiply, overlay, other)).real


def _combined(function: Any, overlay: Overlay, **more: Any) -> Array:
    line = overlay.fill_along(0)
    if line is None:
        return overlay.by_blocks(functools.partial(function, axis=1, **more), function.__name__)
    firsts = overlay.part(slice(None), slice(1)).dense()[:, 0]
    result = (
        np.ones_like(firsts, function(line[:1], **more).dtype) if function is np.prod else firsts
    )
    ufunc = _COMBINING[function]
    with np.errstate(invalid="ignore"):
        ufunc.at(result, overlay.places[0], overlay.values.astype(result.dtype))
        return over_gaps(ufunc, overlay.pattern, line.astype(result.dtype), result)


def _position(function: Any, overlay: Overlay, is_whole: bool) -> Array:
    if not is_whole:
        return overlay.by_blocks(functools.partial(function, axis=1), function.__name__)
    row = function(_combined(np.max if function is np.argmax else np.min, overlay), keepdims=True)
    return np.asarray(row * overlay.shape[1] + function(overlay.part(row).dense()))


def _norm(overlay: Overlay, power: Any, is_whole: bool) -> Array:
    overlay = overlay if overlay.dtype.kind in "fc" else cast(overlay, float)
    if power in (None, 2) or is_whole:
        squares = _squares(overlay)
        return np.sqrt(squares.sum(keepdims=True) if is_whole else squares)
    sizes = combined(np.absolute, overlay)
    if abs(power) == np.inf:
        return _combined(np.max if power > 0 else np.min, sizes)
    if power == 0:
        return _sums(cast(overlay, bool), sizes.dtype)
    return np.asarray(_sums(combined(np.power, sizes, power)) ** (1 / power), sizes.dtype)


def reduced(function: Any, overlay: Overlay, axes: tuple[int, ...], **more: Any) -> Array:
    """One result for each line, or an array of one for the whole matrix."""
    is_whole = len(axes) == 2
    overlay = overlay.T if axes == (0,) else overlay
    length = overlay.shape[1] * (overlay.shape[0] if is_whole else 1)

    def finished(rows: Array, by: Callable[..., Array] = np.sum) -> Array:
        return by(rows, keepdims=True).astype(rows.dtype) if is_whole else rows

    if function is np.sum:
        return finished(_sums(overlay, **more))
    if function in (np.mean, np.var):
        dtype = np.zeros(1, overlay.dtype).mean(dtype=more.get("dtype")).dtype
        means = (finished(_sums(overlay, dtype)) / length).astype(dtype)
        if function is np.mean:
            return means
        squares = finished(_squares(combined(np.subtract, overlay, means[:, None])))
        return (squares / max(length - more["ddof"], 0)).astype(squares.dtype)
    if function in (np.count_nonzero, np.any, np.all):
        counts = finished(_sums(cast(overlay, bool), np.intp))
        return (
            counts > 0 if function is np.any else counts == length if function is np.all else counts
        )
    if function in _COMBINING:
        overlay = overlay.T if is_whole and overlay.fill_along(0) is None else overlay
        return finished(_combined(function, overlay, **more), function)
    if function is np.linalg.norm:
        return _norm(overlay, more["ord"], is_whole)
    return _position(function, overlay, is_whole)
