"""Between floats and the integers that have their bits."""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from .routines import WORD
from .scalars import Typed


@intrinsic
def bits_of(_: Any, number: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(number.bitwidth)), WORD)

    return types.int64(number), emit


@intrinsic
def with_bits(_: Any, bits: Any, kind: Any) -> Typed:
    wanted = kind.instance_type

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        low = builder.trunc(args[0], ir.IntType(wanted.bitwidth))
        return builder.bitcast(low, context.get_value_type(wanted))

    return wanted(types.int64, kind), emit
