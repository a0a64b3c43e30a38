"""Arrays whose strides or address are no multiple of the item, such as a packed record's fields.

Each is held as an array of narrower words, with one more axis. Only single elements compile.
"""

import functools
import math
import sys
from typing import Any

import numpy as np

from ...ir.nodes import Node
from ...ir.types import INT, DType, ScalarType
from .. import aggregates
from ..builder import Builder
from ..inputs.entry import Entry, reads_objects
from ..primitives import elementwise as e
from ..primitives.arrays import Array
from ..values import ObjectRef, Value, is_array, is_native, is_scalar, literal, refusal
from .indexing import WHOLE, get_item, set_item
from .operands import fit_scalar, need_number, readable

_BITS = e.elementwise(
    lambda number: number.view(f"u{number.itemsize}"), "bits", f=e.Code("bits_of({0})", gpu=None)
)


@functools.cache
def _with_bits(dtype: DType) -> e.Elementwise:
    def evaluate(bits: Any) -> Any:
        return bits.astype(f"u{dtype.itemsize}").view(dtype)

    return e.elementwise(evaluate, "with_bits", i=e.Code(f"with_bits({{0}}, {dtype})", gpu=None))


class Unaligned(aggregates.Given, aggregates.Sequential):
    """The array, its words and its dtype."""

    description = "an unaligned array"

    def length(self, b: Builder) -> Node:
        return need_number(self[1]).shape[0]


def _dtype_of(array: Array, _: None) -> DType | None:
    is_real = is_native(array.dtype) and array.dtype.kind in "iuf"
    return np.dtype(array.dtype.type) if is_real and array.ndim else None


def _words_of(array: Array, _: None) -> Array | None:
    if _dtype_of(array, None) is None or sys.byteorder != "little":
        return None
    width = math.gcd(array.itemsize, array.ctypes.data, *array.strides)
    return array[..., None].view(f"u{width}") if width < array.itemsize else None


@reads_objects
def _input_value(entry: Entry, plain: ObjectRef, name: str) -> Value:
    if plain.kind is not np.ndarray or _words_of(entry.objects[plain.source], None) is None:
        return plain
    dtype, words = (entry.load(plain.source, fetch, None, name) for fetch in (_dtype_of, _words_of))
    return Unaligned([plain, words, dtype]) if is_array(words) else plain


def _row(b: Builder, owner: Unaligned, index: Value) -> tuple[Node, range]:
    """The words of an element, and the shift of each."""
    _, words, dtype = owner
    indices = index if type(index) is tuple else (index,)
    if len(indices) != len(words.shape) - 1 or not all(map(is_scalar, indices)):
        raise refusal("taking several elements of", owner, "use a copy of it")
    return get_item(b, words, indices), range(0, 8 * dtype.value.itemsize, 8 * words.dtype.itemsize)


@aggregates.item.register
def _element(owner: Unaligned, b: Builder, index: Value) -> Value:
    (row, shifts), bits, dtype = _row(b, owner, index), literal(0), owner[2].value
    for count, shift in enumerate(shifts):
        word = b.convert(get_item(b, row, literal(count)), INT)
        bits = b.index(e.OR, bits, b.index(e.LEFT_SHIFT, word, shift))
    return b.apply(_with_bits(dtype) if dtype.kind == "f" else e.CAST, ScalarType(dtype), bits)


@aggregates.set_item.register
def _store(owner: Unaligned, b: Builder, index: Value, value: Value) -> None:
    (row, shifts), dtype = _row(b, owner, index), owner[2].value
    if not is_scalar(value := readable(value, b)):
        raise refusal("storing in an unaligned array", value)
    bits = b.apply(_BITS if dtype.kind == "f" else e.CAST, INT, fit_scalar(b, value, dtype))
    words = (b.convert(b.index(e.RIGHT_SHIFT, bits, shift), row.dtype) for shift in shifts)
    set_item(b, row, WHOLE, tuple(words))


@aggregates.attribute.register
def _attribute(owner: Unaligned, b: Builder, name: str) -> Value:
    if name != "shape":
        raise refusal(f"`.{name}` of", owner, "use a copy of it")
    return owner[1].shape[:-1]
