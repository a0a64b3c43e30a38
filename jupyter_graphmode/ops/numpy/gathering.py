"""Indexing with arrays. A mask stands for the positions of its true elements, as in NumPy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import BOOL, INT
from ..builder import Builder
from ..primitives import elementwise as e
from ..primitives.arrays import GATHER, POSITIONS, SCATTER, Indexing, Reduction, base_of
from ..primitives.folding import known
from ..values import literal
from . import operands as o
from .reductions import reduce

_UNSIGNED = np.dtype(np.uint64)  # as which a negative index is too large


def positions(b: Builder, mask: Node) -> list[Node]:
    """For each axis, where the true elements are."""
    count = b.convert(reduce(b, np.add, o.as_dtype(b, mask, INT.dtype), None, False), INT)
    axes = range(len(mask.shape))
    return [o.new_array(b, POSITIONS, [mask], INT.dtype, [count], attr=axis) for axis in axes]


def _from_start(b: Builder, index: Node, extent: Node) -> Node:
    if index.dtype.kind not in "iu" or index.dtype == np.uint64:
        raise Declined(f"indexing with an array of {index.dtype} is not compiled", "use int64")
    wide = o.map_elements(b, e.CAST, INT.dtype, index)
    if index.dtype.kind == "u":
        return wide
    is_negative = o.map_elements(b, e.LESS, BOOL.dtype, wide, literal(0))
    from_end = o.map_elements(b, e.ADD, INT.dtype, wide, extent)
    return o.map_elements(b, e.SELECT, INT.dtype, is_negative, from_end, wide)


def _copies_indices() -> bool:
    """Whether NumPy reads all the indices of `i[i] = x` before it writes."""
    i = np.array([1, 0, 2])
    i[i] = np.array([2, 2, 0])
    return np.array_equal(i, [2, 2, 0])


class Selection(NamedTuple):
    """The elements of an array that some index arrays choose."""

    array: Node
    indices: dict[int, Node]  # by axis; int64 and in bounds
    at: int  # how many of the other axes come before those of the indices
    indexes_itself: bool = False

    @classmethod
    def of(cls, b: Builder, array: Node, given: Mapping[int, Node], at: int) -> Selection:
        """Checks the user's index arrays and masks."""
        indices: dict[int, Node] = {}
        checks = []
        for axis, index in given.items():
            if index.dtype.kind == "b":
                for own, wanted in zip(index.shape, array.shape[axis:], strict=False):
                    b.require_same(own, wanted, "a mask does not fit the array")
                indices.update(enumerate(positions(b, index), axis))
            else:
                indices[axis] = _from_start(b, index, array.shape[axis])
                both = (
                    o.as_dtype(b, one, _UNSIGNED)
                    for one in (indices[axis], b.convert(array.shape[axis], _UNSIGNED))
                )
                within = o.map_elements(b, e.LESS, BOOL.dtype, *both)
                checks.append(reduce(b, np.logical_and, within, None, False))
        for check in checks:  # after all the reductions, which can then share a kernel
            b.guard(check, "an index is out of bounds")
        return cls(array, indices, at, base_of(array) in map(base_of, given.values()))

    def _layout(self, b: Builder) -> tuple[list[Node], list[int], Indexing]:
        """The shape and the memory order of the chosen elements, and how to find them."""
        indices = list(self.indices.values())
        common = o.broadcast_shape(b, indices)
        rest = [axis for axis in range(len(self.array.shape)) if axis not in self.indices]
        if len(rest) > 1:
            o.require_no_repeats(self.array, "gathering blocks of")
        moved = {axis: k + len(common) * (k >= self.at) for k, axis in enumerate(rest)}
        shape = [self.array.shape[axis] for axis in rest]
        shape[self.at : self.at] = common
        # NumPy follows the order of the indices only where each picks a single element.
        picks_blocks = any(known(self.array.shape[axis]) != 1 for axis in rest)
        outer = range(len(common)) if picks_blocks else o.result_order(indices)
        order = [self.at + axis for axis in outer]
        order += (moved[axis] for axis in self.array.array_type.order if axis in moved)
        axes = tuple(map(moved.get, range(len(self.array.shape))))
        return shape, order, Indexing(axes, self.at + len(common))

    def gather(self, b: Builder, order: Sequence[int] | None = None) -> Node:
        shape, usual, how = self._layout(b)
        operands = [self.array, *self.indices.values()]
        return o.new_array(b, GATHER, operands, self.array.dtype, shape, order or usual, how)

    def scatter(
        self, b: Builder, source: Node, update: Reduction | None = None, is_histogram: bool = False
    ) -> None:
        o.require_writeable(self.array)
        if self.indexes_itself and self.array.dtype == INT.dtype and not _copies_indices():
            raise Declined("this NumPy overwrites indices as it reads them", "index with a copy")
        if list(order := o.result_order(list(self.indices.values()))) != sorted(order):
            raise Declined("storing through indices that are not in C order is not compiled")
        shape, _, how = self._layout(b)
        values = o.stretched(b, source, self.array.dtype, shape)
        how = how._replace(update=update, is_histogram=is_histogram)
        b.emit(SCATTER, [self.array, values, *self.indices.values()], how)
