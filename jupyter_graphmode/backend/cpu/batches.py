"""The frames of a batch's chunks. They have no host, and take their buffers from their own end."""

from numba import int64

from ..abi import frame as layout
from .helpers import Words, helper, out_of_line
from .host import is_interrupted
from .memory import advanced, pointer, put

_LARGEST_BUFFER = 1 << 18  # a kernel on a larger one has threads of its own
_SPARE = 1 << 12


@out_of_line
def own_frame_words(frame: Words, shared: int) -> int:
    """With room for twice the buffers that the region has needed so far."""
    size = _SPARE
    for handle in range(layout.MAX_BUFFERS):
        capacity = frame[layout.BUFFERS + layout.BUFFER_WORDS * handle + 1]
        if 0 < capacity <= _LARGEST_BUFFER and frame[layout.BUFFERS + layout.BUFFER_WORDS * handle]:
            size += 2 * (capacity + layout.ALIGNMENT)
    return shared + size // 8


@out_of_line
def open_frames(frames: Words, count: int, words: int, model: Words, shared: int) -> None:
    for chunk in range(count):
        frame = advanced(frames, chunk * words)
        for place in range(shared):
            frame[place] = model[place] if place >= layout.VARIABLE_PART else 0
        put(frame, layout.FREE, (advanced(frame, shared), advanced(frame, words)))


@helper
def is_untroubled(frame: Words) -> bool:
    """It has not wanted the host, nor met a floating-point error."""
    errors = advanced(frame, layout.FLOAT_ERRORS)
    troubles: int = frame[layout.ERROR] | errors[0] | errors[1] | errors[2]
    return troubles == 0


@helper
def is_cancelled(caller: int) -> bool:
    return caller != 0 and is_interrupted(pointer(caller, int64)) != 0
