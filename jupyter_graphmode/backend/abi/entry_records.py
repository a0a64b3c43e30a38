"""The words through which a fast entry's machine code and its hook talk."""

import ctypes


class Links(ctypes.Structure):
    """One for each entry."""

    _fields_ = (
        ("free", ctypes.c_int64),  # the address of the first call record that is not in use
        ("otherwise", ctypes.py_object),  # what takes the call on a miss
    )


FREE, OTHERWISE = range(2)

# A *call record* serves one call at a time, and has a native frame.
NEXT, FRAME, DRIVER = range(3)
IS_USABLE = 3  # for another call
LEAVE = 4  # the Python function that finishes a call which has no quick ending
SCRATCH, SCRATCH_WORDS = 5, 64  # for the arguments of one call of the C API
HELD = SCRATCH + SCRATCH_WORDS  # from here on, a counted reference to each source, or zero
