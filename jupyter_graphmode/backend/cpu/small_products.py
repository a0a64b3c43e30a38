"""Multiplies small matrices with each row in one vector, several times faster than BLAS starts."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from ...ops.primitives.arrays import SMALL_EXTENT
from .routines import C_INT, WORD, Routine, Value, call_symbol, word
from .scalars import Typed

_DOUBLE = ir.DoubleType()
_ROW = ir.VectorType(_DOUBLE, SMALL_EXTENT)


@intrinsic
def small_product(_: Any, arrays: Any, extents: Any, strides: Any) -> Typed:
    """As `matrix_ufunc` for doubles; but if an extent is not small, it only answers False."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        pointers, lengths, steps = (cgutils.unpack_tuple(builder, one) for one in args)
        addresses = (builder.ptrtoint(pointer, WORD) for pointer in pointers)
        done = builder.call(_product(builder.module), [*addresses, *lengths, *steps[:4]])
        return builder.trunc(done, cgutils.bool_t)

    counts = (types.UniTuple(types.int64, len(one)) for one in (extents, strides))
    return types.boolean(arrays, *counts), emit


def _product(module: Value) -> Value:
    if (name := "small_product") in module.globals:
        return module.globals[name]
    f = Routine(module, name, 10)
    f.function.linkage = "internal"
    f.function.attributes.add("noinline")
    b, (rows, inner, columns), (left_down, left_across, down, across) = (
        f.builder,
        f.args[3:6],
        f.args[6:],
    )
    left, right, result = (b.inttoptr(address, _DOUBLE.as_pointer()) for address in f.args[:3])
    totals = [b.alloca(_ROW) for _ in range(SMALL_EXTENT)]
    last_row, last_inner, last_column = (b.sub(one, word(1)) for one in (rows, inner, columns))
    with f.when(b.or_(b.or_(last_row, last_inner), last_column), ">=", SMALL_EXTENT):
        f.ret(0)

    # Spare rows and lanes repeat the last, so they raise no flag of their own.
    def offsets(last: Value, stride: Value) -> list[Value]:
        places = map(word, range(SMALL_EXTENT))
        return [b.mul(b.select(b.icmp_signed("<", k, last), k, last), stride) for k in places]

    def vector(numbers: list[Value]) -> Value:
        whole = _ROW(ir.Undefined)
        for lane, number in enumerate(numbers):
            whole = b.insert_element(whole, number, C_INT(lane))
        return whole

    starts, lanes = offsets(last_row, left_down), offsets(last_column, across)
    for total in totals:
        b.store(_ROW(None), total)
    with f.count(inner) as k:
        column, row = b.gep(left, [b.mul(k, left_across)]), b.gep(right, [b.mul(k, down)])
        factors = vector([b.load(b.gep(row, [lane])) for lane in lanes])
        for total, start in zip(totals, starts, strict=True):
            same = vector([b.load(b.gep(column, [start]))] * SMALL_EXTENT)
            operands = [same, factors, b.load(total)]
            b.store(call_symbol(b, f"llvm.fmuladd.v{SMALL_EXTENT}f64", operands, _ROW), total)
    # Each row's spare lanes lie under the next row, so only the end needs a copy of exact length.
    with b.goto_entry_block():
        packed = b.alloca(_DOUBLE, SMALL_EXTENT**2)
    for count, total in enumerate(totals):
        place = b.bitcast(b.gep(packed, [b.mul(word(count), columns)]), _ROW.as_pointer())
        b.store(b.load(total), place, align=8)
    cgutils.raw_memcpy(b, result, packed, b.mul(rows, columns), 8)
    f.ret(1)
    return f.function
