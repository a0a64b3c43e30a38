"""Calls the inner loops of NumPy's matrix functions, which need no Python.

Those loops choose the BLAS or LAPACK routine, so the bits are NumPy's own.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.numpy_support import as_dtype

from ..abi.symbols import library_symbol
from .routines import WORD, call_symbol, word
from .scalars import Typed


@intrinsic(prefer_literal=True)
def matrix_ufunc(_: Any, name: Any, arrays: Any, extents: Any, strides: Any) -> Typed:
    """`arrays` point to the operands and the result; `strides` has those of each of them.

    `extents` are those that the ufunc's signature names.
    """
    dtype = as_dtype(arrays[0].dtype)

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> None:
        pointers, lengths, steps = (cgutils.unpack_tuple(builder, one) for one in args[1:])
        in_bytes = (builder.mul(step, word(dtype.itemsize)) for step in steps)
        tables = (
            [builder.ptrtoint(pointer, WORD) for pointer in pointers],
            [word(1), *lengths],
            [*[word(0)] * len(pointers), *in_bytes],
        )
        stored = (
            cgutils.alloca_once_value(builder, cgutils.pack_array(builder, t)) for t in tables
        )
        operands = [*(builder.ptrtoint(table, WORD) for table in stored), word(0)]
        symbol = library_symbol(f"{name.literal_value}_{dtype.char}")
        call_symbol(builder, symbol, operands, ir.VoidType())

    counts = (types.UniTuple(types.int64, len(one)) for one in (extents, strides))
    return types.void(name, arrays, *counts), emit
