"""Runs a ufunc that has no code of ours by its own inner loop, so that it agrees to the bit.

A scalar or a small array goes through the loop one element at a time, which costs about 50 ns
each. A larger array is a library call. The loop's address is an input, so no kernel embeds it.
"""

import ctypes
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import DType
from ..builder import Builder
from ..inputs.fetching import constant
from ..merging import choose
from ..primitives import elementwise as e
from ..primitives.float_errors import warns_like
from .library import call_library
from .operands import map_elements, size

_FEW = 128


class _UFunc(ctypes.Structure):
    """The start of `PyUFuncObject`, from NumPy's public C API."""

    _fields_ = (
        ("header", ctypes.c_byte * object.__basicsize__),
        ("counts", ctypes.c_int * 4),
        ("functions", ctypes.POINTER(ctypes.c_int64)),
        ("data", ctypes.POINTER(ctypes.c_int64)),
    )


@functools.cache
def loop_addresses(ufunc: np.ufunc, position: int) -> tuple[int, int]:
    """The address of a loop, and of the data that it takes."""
    record = _UFunc.from_address(id(ufunc))
    return record.functions[position], record.data[position] if record.data else 0


@functools.cache
def _operation(ufunc: np.ufunc, ours: e.Elementwise | None) -> e.Elementwise:
    def evaluate(_function: Any, _data: Any, *operands: Any) -> Any:
        return ufunc(*operands)

    operands = "".join(f"{{{2 + k}}}, " for k in range(ufunc.nin))

    def source(_: DType, result: DType) -> e.Code:
        kind = "boolean" if result.kind == "b" else result
        call = f"inner_loop({{0}}, {{1}}, ({operands}), {kind})"
        return e.Code(f"with_flags(take_flags(), {call})", gpu=None)  # a loop may lower them

    op = e.elementwise(evaluate, ufunc.__name__, cost=150, vectorises=False, biufc=source)
    warns_like(op, ours)
    return op


def by_inner_loop(
    b: Builder,
    ufunc: np.ufunc,
    operands: Sequence[Node],
    dtype: DType,
    ours: e.Elementwise | None = None,
) -> Node:
    """The operands have the dtypes of one of the ufunc's loops. It warns as `ours` would."""
    types = f"{''.join(operand.dtype.char for operand in operands)}->{dtype.char}"
    if types not in ufunc.types or not loop_addresses(ufunc, ufunc.types.index(types))[0]:
        raise Declined(f"`{ufunc.__name__}` of {operands[-1].dtype} is not compiled")
    loop = b.entry.load(None, constant, loop_addresses(ufunc, ufunc.types.index(types)), "loop")
    one_by_one = map_elements(b, _operation(ufunc, ours), dtype, *loop, *operands)
    if not one_by_one.is_array:
        return one_by_one
    like = one_by_one.array_type.empty((2,) * len(one_by_one.shape))
    result: Node = choose(
        b,
        b.test(e.LESS, size(b, one_by_one.shape), _FEW),
        lambda: map_elements(b, _operation(ufunc, ours), dtype, *loop, *operands),
        lambda: call_library(b, ufunc, operands, shapes=[one_by_one.shape], like=like),
    )
    return result
