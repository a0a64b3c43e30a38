"""Between lists and arrays."""

from typing import Any

import numpy as np

from ...ir.nodes import Node
from ...ir.types import BOOL, ScalarType
from .. import layouts as lay
from ..builder import Builder
from ..layouts import Layout
from ..models import builtin_models
from ..numpy.operands import dtype_argument, new_array
from ..primitives.arrays import EMPTY
from ..registry import defines
from ..values import HeapRef, ObjectRef, Value, is_array, is_none, literal, refusal
from . import heap, lists

# These take a list as the array that NumPy would make of it, and do not change it.
READ_LISTS: tuple[Any, ...] = (np.sum, np.mean, np.max, np.min, np.prod, np.std, np.var, np.dot)
READ_LISTS += (np.argmax, np.argmin, np.cumsum, np.diff, np.any, np.all, np.linalg.norm)
READ_LISTS += (np.amax, np.amin, np.ptp, np.median, np.cumprod, np.count_nonzero, np.bincount)
READ_LISTS += (np.round, np.around, np.sort, np.argsort, np.outer, np.cross, np.convolve, np.copy)


def is_list(value: Value) -> bool:
    return isinstance(value, HeapRef | ObjectRef) and value.kind in (list, tuple)


def as_operand(b: Builder, value: Value, dtype: Value = None) -> Value:
    return array_of(b, value, dtype) if is_list(value) and value.kind is list else value


def array_of(b: Builder, source: Value, /, dtype: Value = None) -> Node:
    items = heap.on_heap(b, source)
    if not isinstance(items, HeapRef):
        raise refusal("making an array of", source)
    shape, types = [lists.length(b, items)], _item_kinds(items.layout)
    b.guard(b.convert(shape[0], BOOL), "an array is made of an empty list")
    if types == [lay.OPAQUE] and is_array(first := lists.take(b, items, literal(0))):
        made = new_array(
            b,
            EMPTY,
            [],
            first.dtype if is_none(dtype) else dtype_argument(b, dtype),
            [*shape, *first.shape],
        )
        b.call(builtin_models.fill_blocks, made, items)
        return made
    if len(types) == 1 and not isinstance(types[0], ScalarType):
        (row,) = items.layout.slot(lay.ITEM).values()
        first = lists.take(b, items, literal(0))
        is_short = isinstance(row.kind, lay.Tuple)
        if is_short or row.kind in (list, tuple):
            shape.append(literal(len(first)) if is_short else lists.length(b, first))
            b.guard(b.convert(shape[1], BOOL), "an array is made of an empty list")
            types = _item_kinds(row)
    if not types:
        raise heap.empty_container()
    if not all(isinstance(kind, ScalarType) for kind in types):
        raise refusal("making an array of", items, "use numbers, or rows of them")
    dtypes = {kind.dtype for kind in types}
    widest = np.result_type(*dtypes) if is_none(dtype) else dtype_argument(b, dtype)
    # Of several types, NumPy goes by those that the list holds, not by those that it might.
    is_doubtful = is_none(dtype) and len(dtypes) > 1
    made = new_array(b, EMPTY, [], widest, shape)
    fill = builtin_models.fill_vector if len(shape) == 1 else builtin_models.fill_matrix
    has_widest = b.call(fill, made, items)
    if is_doubtful:
        b.guard(has_widest, "a list of several types lacks the widest of them")
    return made


def _item_kinds(layout: Layout) -> list[lay.Kind]:
    return list(dict.fromkeys(kind for slot in layout.parts.values() for kind in slot))


@defines(builtin_models.has_dtype_of)
def _has_dtype_of(b: Builder, number: Node, array: Node, /) -> Value:
    return literal(number.dtype == array.dtype)


@defines(method="tolist")
def to_list(b: Builder, a: Node, /) -> Value:
    if len(a.shape) > 2:
        raise refusal("`tolist` of", a)
    return b.call(
        builtin_models.vector_items if len(a.shape) == 1 else builtin_models.matrix_items, a
    )


@defines(builtin_models.plain_number)
def _plain_number(b: Builder, number: Node, /) -> Node:
    if number.dtype.kind == "u":
        return b.integer(number, "")
    return b.convert(number, ScalarType(np.dtype(type(number.dtype.type(0).item())), python=True))
