"""Multiplies matrices by calling the inner loop of `np.matmul`, which needs no Python.

That loop chooses the BLAS routine for the strides, so the bits are NumPy's own.
"""

import ctypes
from typing import Any

import llvmlite.binding
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.numpy_support import as_dtype

from .atomics import WORD, word
from .scalars import Typed


class _Ufunc(ctypes.Structure):
    """The first fields of `PyUFuncObject`, from NumPy's C API."""

    _fields_ = (
        ("head", ctypes.c_char * object.__basicsize__),
        ("counts", ctypes.c_int * 4),
        ("functions", ctypes.POINTER(ctypes.c_void_p)),
    )


for _code in "fdFD":
    _loop = _Ufunc.from_address(id(np.matmul)).functions[
        np.matmul.types.index(f"{_code * 2}->{_code}")
    ]
    llvmlite.binding.add_symbol(f"graphmode_matmul_{_code}", _loop)


@intrinsic
def multiply_matrices(_: Any, arrays: Any, extents: Any, strides: Any) -> Typed:
    """`arrays` point to the left, the right and the product; `strides` has two for each of them.

    `extents` are those of the rows, the inner axis and the columns.
    """
    dtype = as_dtype(arrays[0].dtype)

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> None:
        pointers, lengths, steps = (cgutils.unpack_tuple(builder, one) for one in args)
        tables = (
            [builder.ptrtoint(pointer, WORD) for pointer in pointers],
            [word(1), *lengths],
            [*[word(0)] * 3, *(builder.mul(step, word(dtype.itemsize)) for step in steps)],
        )
        stored = (
            cgutils.alloca_once_value(builder, cgutils.pack_array(builder, t)) for t in tables
        )
        operands = [*(builder.ptrtoint(table, WORD) for table in stored), word(0)]
        kind = ir.FunctionType(ir.VoidType(), [WORD] * 4)
        name = f"graphmode_matmul_{dtype.char}"
        builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)

    return types.void(arrays, types.UniTuple(types.int64, 3), types.UniTuple(types.int64, 6)), emit
