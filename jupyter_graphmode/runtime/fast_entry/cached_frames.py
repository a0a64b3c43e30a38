"""A frame that is kept between calls, with its buffers and heap, for one caller at a time."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

from ...backend.abi import entry_records as record
from ...backend.abi import frame as layout
from ...backend.emit.call_sites import CallSite
from ...backend.emit.program import Program
from ...ops.values import ObjectRef
from ..memory.packing import Heap
from ..native.code import NativeCode, Outcome, raise_pending, take_flags

_MAX_KEPT_BYTES = 1 << 18


def fits_cached_frame(program: Program) -> bool:
    """While it runs, the host has neither its sources nor a way to read its heap."""
    calls = (site.call for site in program.sites if isinstance(site, CallSite))
    takes_objects = any(isinstance(kind, ObjectRef) for call in calls for kind in call.operands)
    return not (takes_objects or program.passes_heap or program.boxed_types or program.unboxes)


class CachedFrame:
    def __init__(self, native: NativeCode, held: int, leave: Callable[..., Any]) -> None:
        """Its call record has room for `held` references. `leave` gets this and the arguments."""
        self._native = native
        self._host, self._leave = self._answer, functools.partial(leave, self)
        self._frame = frame = native.new_frame(self._host)
        self._arena = native.new_arena(frame, [])
        self._heap = Heap([]) if native.program.uses_heap else None
        frame[layout.HEAP] = id(self._heap.words) if self._heap else 0
        self.record = call = (ctypes.c_int64 * (record.HELD + held))()
        call[record.FRAME], call[record.LEAVE] = ctypes.addressof(frame), id(self._leave)
        call[record.DRIVER] = ctypes.cast(native.driver, ctypes.c_void_p).value or 0
        call[record.IS_USABLE] = True

    def _answer(self) -> None:
        """A call that lasts until a poll is not small, so it leaves for the regions' own hooks."""
        is_poll = self._frame[layout.REQUEST] == layout.POLLING
        self._frame[layout.ANSWER] = not is_poll and self._native.serve(self._arena)
        kept = sum(buffer.nbytes for buffer in self._arena.buffers if buffer is not None)
        self.record[record.IS_USABLE] &= kept <= _MAX_KEPT_BYTES

    def outcome(self, sources: int) -> Outcome:
        """How the call ended. The outcome takes the buffers, so this is the frame's last use."""
        arena, heap, error = self._arena, self._heap, None
        held = (ctypes.py_object * sources).from_buffer(self.record, 8 * record.HELD)
        arena.sources = list(held)
        del self._host, self._leave, self._arena, self._heap  # so that they die with the outcome
        take_flags()
        try:
            raise_pending(self._frame)
        except BaseException as raised:
            error = raised
        outcome = self._native.outcome(arena, 0, error)
        outcome.heap = heap
        return outcome
