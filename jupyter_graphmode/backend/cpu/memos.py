"""A table of a costly function's latest results, for one place in a loop."""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from .routines import WORD, word
from .scalars import Typed

_ENTRIES = 128
_NAN = 0x7FF8 << 48  # each function here gives NaN for NaN, so that is a true first entry


@intrinsic
def memo_entry(_: Any, number: Any) -> Typed:
    """Two words: the bits of an operand, and those of its result."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        kind = ir.ArrayType(WORD, 2 * _ENTRIES)
        with builder.goto_entry_block():
            table = builder.alloca(kind)
            builder.store(kind([word(_NAN)] * kind.count), table)
        place = builder.shl(builder.and_(args[0], word(_ENTRIES - 1)), word(1))
        return builder.gep(table, [word(0), place])

    return types.CPointer(types.int64)(types.int64), emit
