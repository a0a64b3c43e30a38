"""A matrix as stored entries over a background.

An entry holds the element itself, not its difference from the background, so nothing cancels.
Every elementwise function, subscript and assignment of overlays is again an overlay.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from ...context import note, refusal, settings, shape_text
from .. import storage
from ..storage import Array, Matrix
from .backgrounds import WHOLE, Background, Broadcast, Lines, mapped

MAX_COMPUTED = 2**36  # elements that one operation may compute by blocks: some minutes' work
_BLOCK = 2**21  # elements
_BYTES_IN_BLOCK = 64  # for each element, with its temporaries


class Overlay:
    """It never changes, so what is derived from it is kept in `derived`."""

    ndim = 2

    def __init__(self, pattern: Matrix, values: Array, background: Background) -> None:
        """`pattern` is a canonical CSR array of `True`, with an entry for each of the values."""
        self.pattern, self.values, self.background = pattern, values, background
        self.shape: tuple[int, int] = pattern.shape
        self.dtype = background.dtype
        self.derived: dict[Any, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Overlay, (self.pattern, self.values, self.background)

    @staticmethod
    def bare(shape: tuple[int, ...], background: Background) -> Overlay:
        return Overlay(sp.csr_array(shape, dtype=bool), np.zeros(0, background.dtype), background)

    @staticmethod
    def of_sparse(matrix: Matrix) -> Overlay:
        matrix = storage.canonical(matrix, "csr")
        values = matrix.data + matrix.dtype.type(0)  # a copy, with zeros as `toarray` gives them
        pattern = storage.narrowed(storage.pattern_of(matrix))
        return Overlay(pattern, values, Broadcast.of(matrix.dtype.type(0)))

    @functools.cached_property
    def places(self) -> tuple[Array, Array]:
        return storage.coordinates(self.pattern)

    def matrix(self, values: Array) -> Matrix:
        """A CSR array of the pattern, which it shares."""
        return sp.csr_array((values, self.pattern.indices, self.pattern.indptr), shape=self.shape)

    @functools.cached_property
    def _numbered(self) -> Matrix:
        return storage.numbered(self.pattern)

    def _rearranged(self, numbered: Matrix, background: Background) -> Overlay:
        numbered = numbered.tocsr()
        numbered.sort_indices()
        return Overlay(storage.pattern_of(numbered), self.values[numbered.data - 1], background)

    @functools.cached_property
    def T(self) -> Overlay:
        return self._rearranged(self._numbered.T, self.background.transposed())

    def part(self, rows: Lines, columns: Lines = WHOLE) -> Overlay:
        if rows is WHOLE and columns is WHOLE:
            return self
        numbered = self._numbered if rows is WHOLE else self._numbered[rows]
        numbered = numbered if columns is WHOLE else numbered[:, columns]
        return self._rearranged(numbered, self.background.part(rows, columns))

    def at(self, rows: Array, columns: Array) -> Array:
        result = self.background.at(rows, columns)
        if not len(self.values):
            return np.require(result, requirements="W")
        numbers = storage.sampled(self._numbered, rows, columns)
        return np.where(numbers > 0, self.values[numbers - 1], result)

    def values_on(self, whole: Matrix) -> Array:
        """The elements at the entries of a pattern that has all of its own."""
        if len(self.values) == whole.nnz:
            return self.values
        result = self.background.at(*storage.coordinates(whole))
        if len(self.values):
            # The sum has 2 at its own entries, which come in their order.
            counts = storage.pattern_of(whole, np.int8) + self.pattern
            result = np.require(result, requirements="W")
            result[counts.data == 2] = self.values
        return result

    def widened(self, pattern: Matrix) -> Overlay:
        """The same matrix, with entries at these places too."""
        whole = union([self.pattern, pattern])
        return Overlay(whole, np.array(self.values_on(whole)), self.background)

    def _whole(self) -> Array:
        result = self.background.dense()
        if isinstance(self.background, Broadcast) or result.shape != self.shape:
            result = np.broadcast_to(result, self.shape).copy()
        result[self.places] = self.values
        return result

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        for rows in row_ranges(*self.shape):
            yield rows, self.part(rows)._whole()

    def dense(self) -> Array:
        """The caller has seen that there is room."""
        result = np.empty(self.shape, self.dtype)
        for rows, block in self.blocks():
            result[rows] = block
        return result

    def by_blocks(self, function: Callable[[Array], Any], name: str) -> Array:
        """A function of rows, in the time that the dense matrix would take but not the memory."""
        going_by_blocks(self.shape, name)
        return np.concatenate([function(block) for _, block in self.blocks()])

    def fill_along(self, axis: int) -> Array | None:
        """The background of each line along that axis, if it is one value."""
        if isinstance(self.background, Broadcast) and self.background.array.shape[axis] == 1:
            return np.broadcast_to(self.background.array.ravel(), self.shape[1 - axis])
        return None


def row_ranges(height: int, width: int) -> Iterator[slice]:
    step = max(1, int(min(_BLOCK, settings().limit / _BYTES_IN_BLOCK)) // max(1, width))
    if step >= height > 0:
        return iter([WHOLE])
    return (slice(start, min(start + step, height)) for start in range(0, height, step))


def going_by_blocks(shape: tuple[int, ...], name: str) -> None:
    why = f"`{name}` has to compute every element of a {shape_text(shape)} matrix"
    if math.prod(shape) > MAX_COMPUTED:
        remedy = "take the rows that you need first, or multiply by a sparse mask"
        raise refusal(f"{why}, which is more than {MAX_COMPUTED:.1e}", remedy)
    if math.prod(shape) * 8 > settings().limit:
        note("densification", f"{why}, a block of rows at a time", 0)


def union(patterns: Sequence[Matrix]) -> Matrix:
    whole, *others = [one for one in patterns if one.nnz] or patterns[:1]
    for other in others:
        whole = whole if storage.same_pattern(whole, other) else whole + other
    return whole


def pattern_at(rows: Array, columns: Array, shape: tuple[int, ...]) -> Matrix:
    width = np.int32 if max(shape) < 2**31 else np.int64
    return storage.from_entries(
        np.ones(len(rows), bool), rows.astype(width), columns.astype(width), shape
    )


def combined(function: Callable[..., Any], *operands: Any) -> Overlay:
    """An elementwise function of overlays of one shape, of arrays that broadcast to it, and of
    numbers."""
    first = next(one for one in operands if type(one) is Overlay)
    parts = [
        Overlay.bare(first.shape, Broadcast.of(one)) if type(one) is np.ndarray else one
        for one in operands
    ]
    pattern = union([one.pattern for one in parts if type(one) is Overlay])

    values = function(*(one.values_on(pattern) if type(one) is Overlay else one for one in parts))
    backgrounds = [one.background if type(one) is Overlay else one for one in parts]
    return Overlay(pattern, values, mapped(function, backgrounds))


def with_points(overlay: Overlay, rows: Array, columns: Array, values: Array) -> Overlay:
    """Where a place repeats, the last value stays."""
    result = overlay.widened(pattern_at(rows, columns, overlay.shape))
    result.values[storage.sampled(result._numbered, rows, columns) - 1] = values
    return result


def with_block(overlay: Overlay, rows: Array, columns: Array, block: Overlay) -> Overlay:
    """The block, which has the overlay's dtype, in place of these rows and columns."""
    origins = [np.full(extent, -1) for extent in overlay.shape]
    for origin, lines in zip(origins, (rows, columns), strict=True):
        origin[lines] = np.arange(len(lines))
    chosen = [Broadcast.of(origins[0][:, None] >= 0), Broadcast.of(origins[1] >= 0)]
    inside = mapped(np.logical_and, chosen)
    spread = block.background.part(*(np.maximum(origin, 0) for origin in origins))
    is_old = ~inside.at(*overlay.places)
    new_rows, new_columns = rows[block.places[0]], columns[block.places[1]]
    is_new = (origins[0][new_rows] == block.places[0]) & (
        origins[1][new_columns] == block.places[1]
    )
    olds, news = (*overlay.places, overlay.values), (new_rows, new_columns, block.values)
    entries = (np.concatenate([a[is_old], b[is_new]]) for a, b in zip(olds, news, strict=True))
    background = mapped(np.where, [inside, spread, overlay.background])
    return with_points(Overlay.bare(overlay.shape, background), *entries)
