"""The processor's floating-point flags, and the record of errors in the frame."""

from math import inf
from typing import Any

from numba.core import types
from numba.extending import intrinsic

from ...ops.primitives.float_errors import ALL_FLAGS, DIVIDE, INVALID, OVERFLOW
from ..abi.frame import FLOAT_ERRORS
from .helpers import Words, helper, inline, out_of_line
from .routines import C_INT, WORD, Value, call_symbol
from .scalars import Typed, rarely


def emit_take(builder: Any) -> Value:
    raised = call_symbol(builder, "fetestexcept", [C_INT(ALL_FLAGS)], C_INT)
    with builder.if_then(builder.icmp_signed("!=", raised, C_INT(0)), likely=False):
        call_symbol(builder, "feclearexcept", [raised], C_INT)
    return builder.zext(raised, WORD)


def emit_raise(builder: Any, flags: Value) -> None:
    call_symbol(builder, "feraiseexcept", [builder.trunc(flags, C_INT)], C_INT)


@intrinsic
def take_flags(_: Any) -> Typed:
    """Those that this thread has raised. They are lowered again."""
    return types.int64(), lambda _, builder, *__: emit_take(builder)


@intrinsic
def _raise_flags(_: Any, flags: Any) -> Typed:
    return types.void(types.int64), lambda _, builder, __, args: emit_raise(builder, args[0])


@inline
def flag_unless_finite(value: float) -> None:
    if rarely(not abs(value) < inf):
        _raise_flags(ALL_FLAGS)


@helper
def with_flags(flags: int, value: Any) -> Any:
    """Raises again what was taken before the value was computed."""
    if rarely(flags != 0):
        _raise_flags(flags)
    return value


@out_of_line
def _record(frame: Words, flags: int, site: int) -> None:
    if flags & DIVIDE != 0 and frame[FLOAT_ERRORS] == 0:
        frame[FLOAT_ERRORS] = site
    if flags & OVERFLOW != 0 and frame[FLOAT_ERRORS + 1] == 0:
        frame[FLOAT_ERRORS + 1] = site
    if flags & INVALID != 0 and frame[FLOAT_ERRORS + 2] == 0:
        frame[FLOAT_ERRORS + 2] = site


@inline
def note_errors(frame: Words, flags: int, site: int) -> None:
    if rarely(flags != 0):
        _record(frame, flags, site)
