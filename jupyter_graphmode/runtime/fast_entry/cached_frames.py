"""A frame that is kept between calls, with its buffers, for one caller at a time."""

import ctypes
from typing import Any

import numpy as np

from ...backend.abi import frame as layout
from ...ir.types import DType
from ...ops.primitives.arrays import Array
from ..native.code import NativeCode, Outcome, raise_pending, take_flags

_MAX_KEPT_BYTES = 1 << 18


class CachedFrame:
    __slots__ = ("_native", "address", "arena", "floats", "frame", "host", "is_usable", "words")

    def __init__(self, native: NativeCode) -> None:
        self._native = native
        self.host: Any = self._answer
        self.frame = frame = native.new_frame(self.host)
        self.address = ctypes.byref(frame)
        self.words, self.floats = (memoryview(frame).cast("B").cast(code) for code in ("q", "d"))
        self.arena = native.new_arena(frame, [])
        self.is_usable = True  # for another call

    def _answer(self) -> None:
        """A call that lasts until a poll is not small, so it leaves for the regions' own hooks."""
        is_poll = self.frame[layout.REQUEST] == layout.POLLING
        self.frame[layout.ANSWER] = not is_poll and self.arena.serve()
        kept = sum(buffer.nbytes for buffer in self.arena.buffers if buffer is not None)
        self.is_usable = self.is_usable and kept <= _MAX_KEPT_BYTES

    def copy(self, handle: int, shape: tuple[int, ...], dtype: DType) -> Array:
        """The array in C order at the start of a buffer."""
        buffer = self.arena.buffers[handle - 1]
        assert buffer is not None
        if buffer.shape == shape and buffer.dtype is dtype and buffer.flags.c_contiguous:
            return buffer.copy()
        return np.ndarray(shape, dtype, buffer.ravel("K")).copy()

    def outcome(self, sources: list[Any]) -> Outcome:
        """How the call ended. The outcome takes the buffers, so this is the frame's last use."""
        self.arena.sources, self.host, error = sources, None, None
        take_flags()
        try:
            raise_pending(self.frame)
        except BaseException as raised:
            error = raised
        return self._native.outcome(self.arena, 0, error)
