"""Puts arrays in containers, and takes them out. See `backend/abi/boxed_arrays.py`."""

from typing import Any

from ..abi.boxed_arrays import (
    BOX,
    BOX_WORDS,
    COPY,
    HANDLE,
    MAX_COPIED_BYTES,
    ORIGIN,
    OUT_OF_FRAME,
    POINTER,
    SIZE,
    START,
    WHOLE,
)
from ..abi.frame import BUFFER_WORDS, BUFFERS, HEAP_ADDRESS, MAX_BUFFERS, REQUEST
from .heap import new_object, take_words
from .helpers import Words, helper, out_of_line
from .memory import advanced, copy_bytes


@out_of_line
def new_record(frame: Words, heap: Words, handle: int, tag: int, words: int) -> int:
    """With only its box filled in; zero if the heap is full."""
    record: int = new_object(heap, words)
    if record == 0 or OUT_OF_FRAME < handle < 0:
        return record
    entry = BUFFERS + BUFFER_WORDS * (handle - 1)
    box = -frame[entry + 1] if handle > 0 else OUT_OF_FRAME - handle
    if box <= 0:
        box = new_object(heap, BOX_WORDS)
        if box == 0:
            return 0
        heap[box + START], heap[box + SIZE] = frame[entry], frame[entry + 1]
        frame[entry + 1] = -box
    heap[record + BOX], heap[record + ORIGIN] = box, heap[box + START]
    if tag == 0:
        heap[box + WHOLE] = record
    return record


@helper
def boxed_handle(frame: Any, heap: Any, record: int) -> int:
    box: int = heap[record + BOX]
    handle: int = heap[record + HANDLE]
    if box == 0 or (handle > 0 and frame[BUFFERS + BUFFER_WORDS * (handle - 1) + 1] == -box):
        return handle
    return OUT_OF_FRAME - box


@helper
def boxed_address(heap: Any, record: int) -> int:
    address: int = heap[record + POINTER]
    if heap[record + BOX]:
        address += heap[heap[record + BOX] + START] - heap[record + ORIGIN]
    return address


@helper
def identity_of_array(heap: Any, word: int) -> int:
    """The same for all the records of one array, and for some views of it."""
    box: int = heap[BOX - word]
    return box if box else heap[POINTER - word]


@out_of_line
def vacate(frame: Words, heap: Words) -> None:
    """Empties the small boxed buffers that the request in the frame does not call busy."""
    for handle in range(1, MAX_BUFFERS + 1):
        entry = BUFFERS + BUFFER_WORDS * (handle - 1)
        if frame[entry] == 0:
            break
        box = -frame[entry + 1]
        if box > 1 and not (frame[REQUEST + 1] >> handle) & 1:
            size = heap[box + SIZE]
            copy = take_words(heap, size // 8 + 1, 1) if size <= MAX_COPIED_BYTES else 0
            if copy:
                copy_bytes(advanced(heap, copy), frame[entry], size)
                heap[box + COPY], frame[entry + 1] = copy, size
                heap[box + START] = heap[HEAP_ADDRESS] + 8 * copy
