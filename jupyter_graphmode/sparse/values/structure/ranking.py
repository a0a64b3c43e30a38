"""What sorting each row gives, computed only for the ranks that are asked for."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from ..storage import Array
from .backgrounds import Background, Lines
from .overlays import Overlay, going_by_blocks, pattern_at, row_ranges


@dataclasses.dataclass(frozen=True, eq=False)
class Ranked(Background):
    """Some columns of a stable sort along the rows; or the transpose of that."""

    source: Overlay
    ranks: Array
    gives_places: bool  # as `argsort` does
    is_transposed: bool = False

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.intp) if self.gives_places else self.source.dtype

    def at(self, rows: Array, columns: Array) -> Array:
        rows, columns = (columns, rows) if self.is_transposed else (rows, columns)
        order, result = np.argsort(rows), np.empty(len(rows), self.dtype)
        lines, starts = np.unique(rows[order], return_index=True)
        going_by_blocks((len(lines), self.source.shape[1]), "sort")
        for line, chosen in zip(lines, np.split(order, starts[1:]), strict=False):
            one = Ranked(
                self.source.part(line[None]), self.ranks[columns[chosen]], self.gives_places
            )
            result[chosen] = one.dense()[0]
        return result

    def part(self, rows: Lines, columns: Lines) -> Background:
        rows, columns = (columns, rows) if self.is_transposed else (rows, columns)
        return dataclasses.replace(self, source=self.source.part(rows), ranks=self.ranks[columns])

    def transposed(self) -> Background:
        return dataclasses.replace(self, is_transposed=not self.is_transposed)

    def dense(self) -> Array:
        height, width = self.source.shape
        is_low = 2 * self.ranks < width
        lowest = int(self.ranks[is_low].max(initial=-1)) + 1
        highest = width - int(self.ranks[~is_low].min(initial=width))
        is_filled = self.source.fill_along(1) is not None
        candidates = _by_entries if is_filled else _by_partition
        stored = len(self.source.values) // max(height, 1)
        work = lowest + highest + stored if is_filled else width
        going_by_blocks((height, work), "sort")
        result = np.empty((height, len(self.ranks)), self.dtype)
        for lines in row_ranges(height, work) if self.ranks.size else ():
            rows, columns, values = candidates(self.source.part(lines), lowest, highest)
            order, counts = np.lexsort((values, rows)), np.bincount(rows)[:, None]
            ends = np.cumsum(counts, axis=0)
            chosen = order[np.where(is_low, ends - counts + self.ranks, ends - width + self.ranks)]
            result[lines] = (columns if self.gives_places else values)[chosen]
        return result.T if self.is_transposed else result

    def describe(self) -> str:
        return "argsort" if self.gives_places else "sort"


def _by_entries(overlay: Overlay, lowest: int, highest: int) -> tuple[Array, Array, Array]:
    """A row's gaps are all equal, so only its first and last few can be wanted."""
    (height, width), stored = overlay.shape, np.diff(overlay.pattern.indptr)
    for count, is_last in ((lowest, False), (highest, True)):
        if count:
            lengths = np.minimum(stored + count, width)
            steps = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
            places = np.repeat(np.arange(height), lengths), width - 1 - steps if is_last else steps
            overlay = overlay.widened(pattern_at(*places, overlay.shape))
    return *overlay.places, overlay.values


def _by_partition(overlay: Overlay, lowest: int, highest: int) -> tuple[Array, Array, Array]:
    block = overlay.dense()
    is_out = np.ones(block.shape, bool)
    for count, rank, beyond in ((lowest, lowest - 1, np.greater), (highest, -highest, np.less)):
        if count:
            edge = np.partition(block, rank, axis=1)[:, rank, None]
            is_out &= beyond(block, edge)
    rows, columns = np.divmod(np.flatnonzero(~is_out), block.shape[1])
    return rows, columns, block[rows, columns]
