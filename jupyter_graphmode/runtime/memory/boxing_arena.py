"""Makes objects of the arrays that a region boxed. See `backend/abi/boxed_arrays.py`."""

from typing import Any

import numpy as np

from ...backend.abi import boxed_arrays as k
from ...backend.emit.program import Program, unpacked_axes
from ...ir.types import ArrayType
from ...ops.primitives.arrays import Array, Shape
from .arena import Arena, exactly, strides_of, view_of
from .packing import Heap

_COST_OF_ARRAY = 1500  # nanoseconds


class BoxingArena(Arena):
    def __init__(self, frame: Any, program: Program, heap: Heap) -> None:
        super().__init__(frame, program.sites, heap.sources)
        self.heap, self._words = heap, heap.words.data
        self._types = [(one, one.rank + len(unpacked_axes(one))) for one in program.boxed_types]
        self._retired: dict[int, Array] = {}  # by box
        self._made: dict[tuple[int, int], Array] = {}  # by box and tag

    def _box_of(self, handle: int) -> int:
        size = self.size_of(handle) if handle > 0 else 0
        return -size if size < -1 else 0

    def let_go(self, handle: int) -> bool:
        buffer, box = self.buffers[handle - 1], self._box_of(handle)
        if box and buffer is not None:
            self._retired[box] = buffer
            self.heap.words_outside += buffer.nbytes // 8
        return super().let_go(handle) and not box

    def array(self, type: ArrayType, shape: tuple[int, ...], words: list[int]) -> Array:
        handle, tag, address, *unpacked = words
        if (box := k.OUT_OF_FRAME - handle) > 0:
            return self._moved(
                box, tag, type, shape, address - self._words[box + k.START], unpacked
            )
        if tag and (box := self._box_of(handle)) and (whole := self._words[box + k.WHOLE]):
            self.unbox(whole)
        return super().array(type, shape, words)

    def unbox(self, record: int) -> Array:
        words = self._words
        box, origin, number, _, handle, tag, address = words[record : record + k.EXTENTS]
        type, width = self._types[number]
        rest = words[record + k.EXTENTS : record + k.EXTENTS + width].tolist()
        shape, unpacked = tuple(rest[: type.rank]), rest[type.rank :]
        if not (box and words[box + k.COPY]) and box not in self._retired:
            return self.array(type, shape, [handle, tag, address, *unpacked])
        return self._moved(box, tag, type, shape, address - origin, unpacked)

    def _moved(
        self, box: int, tag: int, type: ArrayType, shape: Shape, offset: int, unpacked: list[int]
    ) -> Array:
        """An array whose box is no longer in the frame."""
        if (box, tag) in self._made:
            return self._made[box, tag]
        self.heap.nanoseconds += _COST_OF_ARRAY
        if tag:
            made = view_of(self._owner(box), offset, type, shape, strides_of(type, shape, unpacked))
        elif copy := self._words[box + k.COPY]:
            steps = strides_of(type, shape, unpacked) if unpacked or type.rank > 1 else None
            made = np.ndarray(shape, type.dtype, self.heap.words, 8 * copy, steps).copy("K")
        else:
            made = exactly(self._retired[box], type, shape, strides_of(type, shape, unpacked))
        self._made[box, tag] = made
        return made

    def _owner(self, box: int) -> Array:
        """What the views of a buffer that is no longer in the frame must share."""
        if whole := self._words[box + k.WHOLE]:
            return self.unbox(whole)
        if box not in self._retired:
            start = self._words[box + k.COPY]
            stop = start + self._words[box + k.SIZE] // 8 + 1
            self._retired[box] = self.heap.words[start:stop].copy()
        return self._retired[box]
