"""Gives a running frame another caller, for all that follows `f_back`, as warnings and logs do.

CPython uses a frame object's own `f_back` field if it is set, and sets it only when the frame ends.
The interpreter never returns through that field, so setting it cannot change what runs.
"""

import ctypes
import sys
import types

_hold, _release = (
    ctypes.PYFUNCTYPE(None, ctypes.py_object)((name, ctypes.pythonapi))
    for name in ("Py_IncRef", "Py_DecRef")
)


def _field(frame: types.FrameType) -> ctypes.c_void_p:
    return ctypes.c_void_p.from_address(id(frame) + object.__basicsize__)


def _has_field() -> bool:
    ended, running = (lambda: sys._getframe())(), sys._getframe()
    return _field(ended).value == id(running) and _field(running).value is None


_HAS_FIELD = sys.implementation.name == "cpython" and _has_field()


def set_caller(frame: types.FrameType, caller: types.FrameType) -> None:
    """`restore_caller` must follow before the frame ends, or the caller is never freed."""
    if _HAS_FIELD:
        _hold(caller)
        _field(frame).value = id(caller)


def restore_caller(frame: types.FrameType) -> None:
    if _HAS_FIELD and (field := _field(frame)).value:
        caller, field.value = frame.f_back, None
        _release(caller)
