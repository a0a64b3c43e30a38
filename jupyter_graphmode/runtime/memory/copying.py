"""Copies values between the heap and a library call, while native code waits."""

from typing import Any

import numpy as np

from ...backend.abi.frame import HEAP_END, HEAP_TOP
from ...ops import layouts as lay
from .packing import Heap
from .unpacking import Unpacker


class HeapCopier:
    def __init__(self, heap: Heap) -> None:
        self._heap = heap

    def value_at(self, address: int, layout: lay.Layout) -> Any:
        """As it is now, and so never the user's own object."""
        if layout.kind is not str:
            return Unpacker(self._heap, None, [], with_originals=False).unpack(address, layout)
        words = self._heap.words
        data, length = words[address + lay.DATA], words[address + lay.LENGTH]
        return words[data : data + length].astype("<u4").tobytes().decode(*_CODEC)

    def text_at(self, text: str) -> int:
        """The address of a new copy; zero if the heap is full."""
        words, length = self._heap.words, len(text)
        address = int(words[HEAP_TOP])
        data = address + lay.SEQUENCE_WORDS
        if data + length > words[HEAP_END]:
            return 0
        words[HEAP_TOP], words[address:data] = data + length, (data, length, length, 0)
        words[data : data + length] = np.frombuffer(text.encode(*_CODEC), "<u4")
        return address


_CODEC = "utf-32-le", "surrogatepass"
