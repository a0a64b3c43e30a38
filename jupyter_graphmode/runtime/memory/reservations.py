"""The addresses for a heap, which cost no memory until they are needed.

Linux and macOS give a page when it is first touched. Windows charges for all that is *committed*,
touched or not, so there a heap is committed in steps, well ahead of its use.
"""

import contextlib
import ctypes
import mmap
import sys
import weakref

import numpy as np

from ...ops.layouts import HEAP_WORDS

if sys.platform == "win32":
    _COMMIT, _RESERVE, _RELEASE, _READ_WRITE = 0x1000, 0x2000, 0x8000, 0x4
    _AHEAD = 2**24  # words, beyond twice those in use
    _kernel, _size, _flags = ctypes.WinDLL("kernel32"), ctypes.c_size_t, ctypes.c_uint32
    _allocate = ctypes.WINFUNCTYPE(_size, _size, _size, _flags, _flags)(("VirtualAlloc", _kernel))
    _free = ctypes.WINFUNCTYPE(ctypes.c_int, _size, _size, _flags)(("VirtualFree", _kernel))

    class Reservation:
        def __init__(self) -> None:
            self._start, self._committed = _allocate(0, 8 * HEAP_WORDS, _RESERVE, _READ_WRITE), 0
            if not self._start:
                raise MemoryError
            memory = (ctypes.c_char * (8 * HEAP_WORDS)).from_address(self._start)
            weakref.finalize(memory, _free, self._start, 0, _RELEASE).atexit = False
            self.words = np.frombuffer(memory, np.int64)

        def room_for(self, used: int) -> int:
            """How many words may now be touched. It is fewer than `used` if memory is short."""
            if used + _AHEAD // 2 > self._committed:
                wanted = min(2 * used + _AHEAD, HEAP_WORDS)
                if _allocate(self._start, 8 * wanted, _COMMIT, _READ_WRITE):
                    self._committed = wanted
            return self._committed

else:
    _SMALL_BYTES = 2**21  # beyond which huge pages pay

    class Reservation:
        def __init__(self) -> None:
            try:
                memory = mmap.mmap(-1, 8 * HEAP_WORDS, access=mmap.ACCESS_COPY)
            except OSError:
                raise MemoryError from None
            if sys.platform == "linux":
                with contextlib.suppress(OSError):  # a kernel may lack huge pages
                    memory.madvise(mmap.MADV_HUGEPAGE, _SMALL_BYTES)
            self.words = np.frombuffer(memory, np.int64)

        def room_for(self, used: int) -> int:
            return HEAP_WORDS
