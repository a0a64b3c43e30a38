"""The value that stands for a matrix which is too large to build, and is not sparse."""

from __future__ import annotations

import abc
import functools
import math
import textwrap
from typing import Any

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator

from ...context import (
    fits,
    going_dense,
    note,
    refusal,
    require_room,
    settings,
    shape_text,
    size_text,
)
from .. import storage
from ..storage import Array, Matrix
from . import linear
from .backgrounds import Broadcast, Map, Product
from .factors import factorised
from .overlays import Overlay, combined, going_by_blocks
from .ranges import tabulated

MAX_NODES = 100  # in a background
_FEW_NODES = 16
BYTES_TO_FILL = 64  # for each entry of a sparse matrix, at the peak
_MAX_FILL = 0.25  # with more of it filled in, a result is better dense


# With `ABC` first it has the layout of SciPy's arrays, so one can become the other in place.
class Structured(abc.ABC, LinearOperator):  # type: ignore[misc]
    """A matrix past the dense limit, held as its stored entries and a recipe for the rest.

    Its operators and methods have an ndarray's meaning; `calls/eager/protocols.py` adds them.
    """

    def __init__(self, overlay: Overlay) -> None:
        super().__init__(overlay.dtype, overlay.shape)
        self.overlay = overlay

    def __repr__(self) -> str:
        size = size_text(math.prod(self.shape) * self.dtype.itemsize)
        return (
            f"<structured {shape_text(self.shape)} matrix of {self.dtype}: "
            f"{description(self.overlay)}; {size} if dense>"
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        why = "a structured matrix is made an array"
        return np.asarray(densified(self.overlay, why, "__array__"), dtype)

    def toarray(self) -> Array:
        return densified(self.overlay, "`toarray` is called", "toarray")

    def as_operator(self) -> LinearOperator:
        """With SciPy's meaning, in which `*` and `**` are matrix products."""
        now = Structured(self.overlay)
        return LinearOperator(
            now.shape, now.matvec, now.rmatvec, now.matmat, now.dtype, now.rmatmat
        )

    def _matmat(self, dense: Any) -> Array:
        return linear.times_dense(self.overlay, np.asarray(dense))

    def _rmatmat(self, dense: Any) -> Array:
        return linear.times_dense(self.overlay.T, np.asarray(dense).conj()).conj()

    def _rmatvec(self, vector: Any) -> Array:
        return self._rmatmat(vector.reshape(-1, 1))


class _MatrixLayout:
    pass


class _FormerMatrix(_MatrixLayout, Structured):
    """What a `csr_matrix` or its like becomes, whose layout is not that of a `csr_array`."""


CLASSES = (Structured, _FormerMatrix)


def is_structured(value: object) -> bool:
    return type(value) in CLASSES


def replace(target: Any, value: Any) -> None:
    """Makes a sparse or a structured matrix, in place, a structured or a CSR one."""
    is_matrix = isinstance(target, sp.spmatrix | _FormerMatrix)
    if type(value) is Overlay:
        storage.become(target, (_FormerMatrix if is_matrix else Structured)(compact(value)))
    else:
        storage.become(target, (sp.csr_matrix if is_matrix else sp.csr_array)(value))


def description(overlay: Overlay) -> str:
    background = textwrap.shorten(overlay.background.describe(), 120, placeholder=" ...")
    count = len(overlay.values)
    return f"{count:,} stored entries, elsewhere {background}" if count else background


def bytes_of(overlay: Overlay) -> int:
    arrays = [overlay.values, overlay.pattern]
    arrays += (one for leaf in set(overlay.background.leaves()) for one in vars(leaf).values())
    sparse = sum(map(storage.bytes_of, filter(storage.is_sparse, arrays)))
    return sparse + sum(one.nbytes for one in arrays if type(one) is np.ndarray)


def densified(overlay: Overlay, why: str, name: str = "") -> Array:
    going_dense(overlay.shape, overlay.dtype, why, name)
    return overlay.dense()


def cast(overlay: Overlay, dtype: Any) -> Overlay:
    is_same = overlay.dtype == dtype
    return (
        overlay if is_same else combined(functools.partial(np.ndarray.astype, dtype=dtype), overlay)
    )


def filled_lines(background: Array, shape: tuple[int, ...]) -> Matrix | None:
    """The pattern of the rows or the columns in which a background is not zero, if they are few."""
    if 1 not in background.shape:
        return None
    size = np.count_nonzero(background) / background.size * math.prod(shape)
    if size > min(_MAX_FILL * math.prod(shape), settings().limit / BYTES_TO_FILL):
        return None
    repeats = np.floor_divide(shape, background.shape)
    lines = sp.kron(sp.csr_array(background != 0), np.ones(repeats, bool), "csr")
    return storage.canonical(lines).astype(bool)


def as_sparse(overlay: Overlay) -> Matrix | None:
    """The same matrix, if its background is zero in all but a few lines."""
    background = overlay.background
    if not storage.is_storable(overlay.dtype):
        return None
    if not isinstance(background, Broadcast):
        table = tabulated(background, overlay.shape) if isinstance(background, Map) else None
        if table is None or table.values.any():
            return None
    elif background.array.any():
        if (lines := filled_lines(background.array, overlay.shape)) is None:
            return None
        overlay = overlay.widened(lines)
    return storage.with_data(overlay.pattern, overlay.values)


def _is_scaling(background: Any) -> bool:
    """Whether it only multiplies and divides floats, so that its factors lose nothing."""
    if not isinstance(background, Map):
        return not isinstance(background, Product) or background.left.shape[1] == 1
    is_product = background.operation in (np.multiply, np.divide) and background.dtype == float
    return is_product and all(map(_is_scaling, background.operands))


def compact(overlay: Overlay) -> Overlay:
    """A loop may add to a recipe without end."""
    size = overlay.background.size
    is_long = size > MAX_NODES or (size > _FEW_NODES and _is_scaling(overlay.background))
    if not is_long:
        return overlay
    factors = factorised(overlay.background, overlay.shape)
    if size <= MAX_NODES and factors is None:
        return overlay
    if factors is None or not fits((sum(overlay.shape), factors.rank), float):
        raise refusal(
            f"a structured matrix is built from more than {MAX_NODES} operations",
            "keep its factors in variables of their own, or multiply it by a sparse mask",
        )
    product = cast(Overlay.bare(overlay.shape, Product(*factors)), overlay.dtype)
    return Overlay(overlay.pattern, overlay.values, product.background)


def settled(overlay: Overlay) -> Any:
    """A sparse array if that can be, and otherwise a structured one."""
    if (matrix := as_sparse(overlay)) is not None:
        return matrix
    note("conversion", f"a {shape_text(overlay.shape)} result to structured", 0)
    return Structured(compact(overlay))


def smallest(overlay: Overlay, stays_structured: bool = False) -> Any:
    """As `settled`, but an ndarray where that is within the limit."""
    if 1 in overlay.shape or fits(overlay.shape, overlay.dtype):
        return densified(overlay, "part of a structured matrix is taken")
    return Structured(overlay) if stays_structured else settled(overlay)


def nonzero(overlay: Overlay) -> tuple[Array, Array]:
    truths = cast(overlay, bool)
    going_by_blocks(overlay.shape, "nonzero")
    found, count = [], 0
    for rows, block in truths.blocks():
        found.append(np.flatnonzero(block) + (rows.start or 0) * overlay.shape[1])
        count += len(found[-1])
        require_room((count,), np.intp, "the places of the nonzero elements are listed")
    return np.divmod(np.concatenate(found), overlay.shape[1])


def overlay_of(matrix: Any) -> Overlay:
    """Of a structured, sparse or dense matrix."""
    if type(matrix) is np.ndarray:
        return Overlay.bare(matrix.shape, Broadcast.of(matrix))
    found: Overlay = matrix.overlay if is_structured(matrix) else Overlay.of_sparse(matrix)
    return found
