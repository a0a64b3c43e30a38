"""Products with an overlay, as a sparse matrix plus one of low rank.

That form adds the background everywhere, and takes it off again at the entries. Three things keep
the cancellation from costing accuracy:

- A line that is mostly stored is stored whole, and has no background. A large mean needs one such.
- Where what is taken off is most of a row's sum, the row is added up over its gaps instead.
- A row in which the terms of the background cancel each other is computed element by element.
"""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from ...context import require_room
from .. import multiplying, storage
from ..storage import Array, Matrix
from .backgrounds import Product, mapped
from .factors import Factors, factorised
from .gaps import over_gaps
from .overlays import Overlay, combined, going_by_blocks, pattern_at
from .ranges import greatest

MOST_HIDDEN = 0.875  # of the weight of a row's background
_HIDING = 8  # times smaller than the background, an entry hides it
_MAX_CANCELLATION = 2**8  # between the terms of a row


class Linear(NamedTuple):
    """`differences + left @ right.T`, all finite and in double precision."""

    overlay: Overlay  # with the entries of `differences`
    differences: Matrix
    left: Array
    right: Array
    hidden: Matrix  # the size of the background, under the entries that are much smaller
    cancelling: Array  # the rows whose terms do

    @property
    def bound(self) -> float:
        return Factors(self.left, self.right).bound + float(
            abs(self.differences.data).max(initial=0)
        )

    def times(self, dense: Array) -> Array:
        result: Array = self.differences @ dense
        if dense.shape[1] == 1:  # too little work for BLAS's threads
            inner = np.einsum("jk,j->k", self.right, dense[:, 0])
            result += np.einsum("ik,k->i", self.left, inner)[:, None]
        else:
            result += np.dot(self.left, self.right.T @ dense)
        if self.hidden.nnz:
            sizes = abs(dense)
            weights = np.dot(abs(self.left), abs(self.right).T @ sizes)
            rows = np.flatnonzero((self.hidden @ sizes > MOST_HIDDEN * weights).any(axis=1))
            if len(rows):
                result[rows] = self._over_gaps(rows, dense)
        if len(self.cancelling):
            result[self.cancelling] = _by_blocks(self.overlay.part(self.cancelling), dense)
        return result

    def _over_gaps(self, rows: Array, dense: Array) -> Array:
        part = self.overlay.part(rows)
        result: Array = part.matrix(part.values.astype(self.differences.dtype)) @ dense
        for left, right in zip(self.left[rows].T, self.right.T, strict=True):
            terms = right[:, None] * dense
            result += left[:, None] * over_gaps(np.add, part.pattern, terms, np.zeros_like(result))
        return result

    @property
    def is_stable(self) -> bool:
        """Whether each row is not much smaller than the parts that it is written with."""
        weights = abs(self.left) @ abs(self.right).sum(axis=0)
        return not (len(self.cancelling) or (self.hidden.sum(axis=1) > MOST_HIDDEN * weights).any())


def _completed(overlay: Overlay, factors: Factors) -> tuple[Overlay, Factors]:
    sides = list(factors)
    for axis in (0, 1) if factors.rank else ():
        length = overlay.shape[1 - axis]
        is_full = 2 * np.bincount(overlay.places[axis], minlength=overlay.shape[axis]) > length
        if len(lines := np.flatnonzero(is_full)):
            places = np.repeat(lines, length), np.tile(np.arange(length), len(lines))
            overlay = overlay.widened(pattern_at(places[axis], places[1 - axis], overlay.shape))
            sides[axis] = np.where(is_full[:, None], 0, sides[axis])
    return overlay, Factors(*(np.require(one, requirements=["C", "W"]) for one in sides))


def _cancelling(left: Array, right: Array) -> Array:
    if left.shape[1] < 2:
        return np.zeros(0, np.intp)
    scales = np.maximum(abs(right).max(axis=0), np.finfo(float).tiny)
    left, right = left * scales, right / scales
    left = left / np.maximum(abs(left).max(axis=1, keepdims=True), np.finfo(float).tiny)
    gram = right.T @ right.conj()
    squares = np.einsum("ik,ik->i", left @ gram, left.conj()).real
    return np.flatnonzero(squares * _MAX_CANCELLATION**2 < abs(left) ** 2 @ gram.diagonal().real)


def _linear(overlay: Overlay) -> Linear | None:
    factors = factorised(overlay.background, overlay.shape)
    if factors is None or not np.isfinite(overlay.values).all():
        return None
    overlay, (left, right) = _completed(overlay, factors.balanced())
    wide = np.result_type(left, right, complex if overlay.dtype.kind == "c" else float)
    values = overlay.values.astype(wide)
    background = multiplying.sampled_product(left, right, *overlay.places)
    sizes = abs(background)
    if left.shape[1] > 1:
        sizes = multiplying.sampled_product(abs(left), abs(right), *overlay.places)
    is_hidden = sizes > _HIDING * abs(values)
    rows, columns = (one[is_hidden] for one in overlay.places)
    hidden = storage.from_entries(sizes[is_hidden], rows, columns, overlay.shape)
    differences = overlay.matrix(values - background)
    return Linear(overlay, differences, left, right, hidden, _cancelling(left, right))


def linear(overlay: Overlay) -> Linear | None:
    if Linear not in overlay.derived:
        overlay.derived[Linear] = _linear(overlay)
    found: Linear | None = overlay.derived[Linear]
    return found


def _by_blocks(overlay: Overlay, dense: Array) -> Array:
    return overlay.by_blocks(lambda block: block @ dense, "@")


def _finite_or_zero(overlay: Overlay) -> Overlay:
    return combined(np.where, combined(np.isfinite, overlay), overlay, overlay.dtype.type(0))


def _with_nans(overlay: Overlay) -> tuple[Linear, Array, Array] | None:
    """The form of the finite elements; the rows with a NaN, and the others with an inf."""
    if _with_nans not in overlay.derived:
        parts = _finite_or_zero(overlay), combined(np.isnan, overlay), combined(np.isinf, overlay)
        finite, nans, infs = map(linear, parts)
        overlay.derived[_with_nans] = None
        if finite and nans and infs:
            has_nan, has_inf = (
                f.times(np.ones((overlay.shape[1], 1)))[:, 0] > 0 for f in (nans, infs)
            )
            overlay.derived[_with_nans] = finite, has_nan, np.flatnonzero(has_inf & ~has_nan)
    found: tuple[Linear, Array, Array] | None = overlay.derived[_with_nans]
    return found


def _in_dtype(result: Array, dtype: np.dtype[Any]) -> Array:
    return (
        result.astype(dtype, copy=False)
        if dtype.kind in "bfc"
        else result.astype(int).astype(dtype)
    )


def times_dense(overlay: Overlay, dense: Array) -> Array:
    """`overlay @ dense`, for a matrix."""
    dtype = np.result_type(overlay.dtype, dense.dtype)
    require_room((overlay.shape[0], dense.shape[1]), dtype, "the product has a dense operand")
    if dtype.itemsize > (16 if dtype.kind == "c" else 8) or np.isinf(dense).any():
        return _by_blocks(overlay, dense)
    wide = dense.astype(complex if dtype.kind == "c" else float, copy=False)
    if form := linear(overlay):
        is_exact = dtype.kind in "fc" or form.bound * abs(wide).sum() < greatest(np.dtype(int))
        return _in_dtype(form.times(wide), dtype) if is_exact else _by_blocks(overlay, dense)
    if not dtype.kind == overlay.dtype.kind == "f" or not (found := _with_nans(overlay)):
        return _by_blocks(overlay, dense)
    form, has_nan, infinite = found
    result = form.times(wide)
    result[has_nan] = np.nan
    if len(infinite):
        result[infinite] = _by_blocks(overlay.part(infinite), dense)
    return result.astype(dtype, copy=False)


def times_overlay(left: Overlay, right: Overlay) -> Overlay | None:
    """None unless both are sparse plus low rank, with no loss of accuracy."""
    one, other = linear(left), linear(right.T)
    if not (one and other and one.is_stable and other.is_stable):
        return None
    dtype = np.result_type(left.dtype, right.dtype)
    if dtype.kind not in "fc" and one.bound * other.bound * left.shape[1] > greatest(np.dtype(int)):
        return None
    inner = other.differences @ one.right + other.left @ (other.right.T @ one.right)
    lefts = np.hstack([one.left, one.differences @ other.right])
    background = Product(lefts, np.hstack([inner, other.left]))
    sparse = one.differences, other.differences.T
    if multiplying.fills_in(*sparse):
        shape = left.shape[0], right.shape[1]
        result = Overlay.bare(shape, mapped(np.add, [Product.of(*sparse), background]))
    else:
        entries = Overlay.of_sparse(multiplying.sparse_product(*sparse))
        values = entries.values + background.at(*entries.places)
        result = Overlay(entries.pattern, values, background)
    if result.dtype == dtype:
        return result
    if dtype.kind in "iu":
        result = combined(functools.partial(np.ndarray.astype, dtype=int), result)
    return combined(functools.partial(np.ndarray.astype, dtype=dtype), result)


def dense_product(left: Overlay, right: Overlay) -> Array:
    """A block of columns at a time. The caller has seen that there is room."""
    going_by_blocks(right.shape, "@")
    return np.hstack([times_dense(left, block.T) for _, block in right.T.blocks()])


def bordered(form: Linear) -> Matrix:
    """A sparse system whose solution, for a right side padded with zeros, starts with ours."""
    corner = -sp.eye_array(form.left.shape[1])
    return sp.block_array([[form.differences, form.left], [form.right.T, corner]], format="csc")
