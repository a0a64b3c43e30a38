"""What a running region asks of Python: memory, and whether to stop."""

from typing import Any

import numba
from numba.core import cgutils, types
from numba.extending import intrinsic

from .. import frame as layout
from .atomics import word
from .memory import clear
from .scalars import Typed

_REQUEST = layout.REQUEST
_BUFFERS, _WORDS, _MAX_BUFFERS = layout.BUFFERS, layout.BUFFER_WORDS, layout.MAX_BUFFERS


def ask_host(context: Any, builder: Any, frame: Any) -> Any:
    """Call the host with the GIL held. An exception waits in the frame, and the answer is zero."""
    api = context.get_python_api(builder)

    def slot(position: int, kind: Any = None) -> Any:
        address = builder.gep(frame, [word(position)])
        return builder.bitcast(address, kind.as_pointer()) if kind else address

    lock = api.gil_ensure()
    result = api.call_function_objargs(builder.load(slot(layout.HOST, api.pyobj)), [])
    with builder.if_else(cgutils.is_null(builder, result)) as (raised, returned):
        with raised:
            api.err_fetch(*(slot(layout.ERROR + part, api.pyobj) for part in range(3)))
            builder.store(word(0), slot(layout.ANSWER))
        with returned:
            api.decref(result)
    api.gil_release(lock)
    return builder.load(slot(layout.ANSWER))


@intrinsic
def ask(_: Any, frame: Any) -> Typed:
    return types.int64(frame), lambda context, b, _, args: ask_host(context, b, args[0])


@intrinsic
def address_of(_: Any, frame: Any, handle: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        position = builder.add(builder.mul(args[1], word(_WORDS)), word(_BUFFERS - _WORDS))
        return builder.load(builder.gep(args[0], [position]))

    return types.int64(frame, types.int64), emit


@numba.njit(
    types.int64(types.CPointer(types.int64), types.int64, types.int64, types.boolean),
    no_cfunc_wrapper=True,
    no_cpython_wrapper=True,
)
def acquire(frame: Any, rank: int, itemsize: int, zeroed: bool) -> int:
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
            break
        fits = capacity == size or (capacity > size and frame[entry + 2] == site)
        if fits and not (busy >> handle) & 1:
            if zeroed:
                clear(address, size)
            return handle
    answer: int = ask(frame)
    return answer
