"""What a running region asks of Python and the system: memory, the time, and whether to stop."""

import ctypes
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from ..abi import frame as layout
from .helpers import Words, out_of_line
from .memory import clear
from .routines import C_INT, WORD, call_symbol, word
from .scalars import Typed

_REQUEST = layout.REQUEST
_BUFFERS, _WORDS, _MAX_BUFFERS = layout.BUFFERS, layout.BUFFER_WORDS, layout.MAX_BUFFERS


@intrinsic
def _call_host(_: Any, frame: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> None:
        def slot(position: int) -> Any:
            return builder.gep(args[0], [word(position)])

        void, python_object = ir.VoidType(), cgutils.voidptr_t
        lock = call_symbol(builder, "PyGILState_Ensure", [], C_INT)
        host = builder.inttoptr(builder.load(slot(layout.HOST)), python_object)
        result = call_symbol(builder, "PyObject_CallNoArgs", [host], python_object)
        with builder.if_else(cgutils.is_null(builder, result)) as (raised, returned):
            with raised:
                call_symbol(
                    builder, "PyErr_Fetch", [slot(layout.ERROR + k) for k in range(3)], void
                )
                builder.store(WORD(0), slot(layout.ANSWER))
            with returned:
                call_symbol(builder, "Py_DecRef", [result], void)
        call_symbol(builder, "PyGILState_Release", [lock], void)

    return types.void(frame), emit


@out_of_line
def ask(frame: Words) -> int:
    """Call the host with the GIL held. An exception waits in the frame, and the answer is zero."""
    if frame[layout.HOST] == 0:
        frame[layout.ERROR] = 1
        return 0
    _call_host(frame)
    answer: int = frame[layout.ANSWER]
    return answer


@intrinsic
def clock(_: Any, which: Any) -> Typed:
    """In nanoseconds."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        parts = cgutils.alloca_once(builder, WORD, 2)
        call_symbol(builder, "clock_gettime", [builder.trunc(args[0], C_INT), parts], C_INT)
        seconds, rest = (builder.load(builder.gep(parts, [word(k)])) for k in range(2))
        return builder.add(builder.mul(seconds, word(10**9)), rest)

    return types.int64(types.int64), emit


@intrinsic
def _this_thread(_: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        c_long = ir.IntType(8 * ctypes.sizeof(ctypes.c_long))
        return builder.zext(call_symbol(builder, "PyThread_get_thread_ident", [], c_long), WORD)

    return types.int64(), emit


@out_of_line
def is_interrupted(frame: Words) -> int:
    """Any thread may ask, but only the caller's can run the signal handlers."""
    if frame[layout.ERROR] == 0 and frame[layout.THREAD] == _this_thread():
        frame[_REQUEST] = layout.SIGNALS
        ask(frame)
    error: int = frame[layout.ERROR]
    return error


@intrinsic
def address_of(_: Any, frame: Any, handle: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        position = builder.add(builder.mul(args[1], word(_WORDS)), word(_BUFFERS - _WORDS))
        return builder.load(builder.gep(args[0], [position]))

    return types.int64(frame, types.int64), emit


@out_of_line
def acquire(frame: Words, rank: int, itemsize: int, zeroed: bool) -> int:
    """The handle of a buffer for the request in the frame; zero if there is no memory."""
    site, busy = frame[_REQUEST], frame[_REQUEST + 1]
    size, estimate = itemsize, float(itemsize)
    for axis in range(rank):
        size *= frame[_REQUEST + 2 + axis]
        estimate *= frame[_REQUEST + 2 + axis]
    if estimate > 2.0**62:
        return 0  # the size may have wrapped round to one that fits
    for handle in range(1, _MAX_BUFFERS + 1):
        entry = _BUFFERS + _WORDS * (handle - 1)
        address, capacity = frame[entry], frame[entry + 1]
        if address == 0:
            address = frame[layout.FREE] + layout.ALIGNMENT - 1 & -layout.ALIGNMENT
            if frame[layout.HOST] != 0 or size > frame[layout.FREE + 1] - address:
                break
            frame[entry], frame[entry + 1], frame[entry + 2] = address, size, site
            frame[layout.FREE], capacity = address + size, size
        fits = capacity == size or (capacity > size and frame[entry + 2] == site)
        if fits and not (busy >> handle) & 1:
            if zeroed:
                clear(address, size)
            return handle
    return ask(frame)
