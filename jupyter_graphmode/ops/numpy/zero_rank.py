"""0-d arrays. Each is held as a vector of one element, and computes as NumPy's scalar."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ir.nodes import Node
from .. import aggregates
from ..builder import Builder
from ..inputs.entry import Entry, reads_objects
from ..registry import ARRAY_ATTRIBUTES, ARRAY_METHODS, call
from ..values import (
    NONE,
    Aggregate,
    ObjectRef,
    Restore,
    Static,
    Value,
    is_array,
    is_scalar,
    literal,
    refusal,
)
from .indexing import get_item, set_item
from .operands import packed, readable
from .power_shortcuts import require_no_shortcut

_READING_METHODS = ("all", "any", "item", "max", "mean", "min", "sum")
_READING_BUILT_INS = (abs, bool, float, int)


class ZeroRank(Aggregate):
    """The vector, and the array itself if the region was given it."""

    description = "a 0-d array"

    @classmethod
    def of(cls, b: Builder, number: Node) -> "ZeroRank":
        return cls([packed(b, (number,)), NONE])

    def number(self, b: Builder) -> Node:
        return get_item(b, self[0], literal(0))

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        vector, given = map(restore, self)
        return made.setdefault(id(vector), vector.reshape(()).copy()) if given is None else given


readable.register(ZeroRank, ZeroRank.number)


def _as_vector(array: np.ndarray[Any, Any], _: None) -> Any:
    return None if array.ndim else array.reshape(1)


@reads_objects
def _input_value(entry: Entry, plain: ObjectRef, name: str) -> Value:
    if plain.kind is np.ndarray and not entry.objects[plain.source].ndim:
        vector = entry.load(plain.source, _as_vector, None, name)
        return ZeroRank([vector, plain]) if is_array(vector) else plain
    return plain


def _numbers(b: Builder, values: Sequence[Value]) -> list[Value]:
    numbers = [readable(one, b) for one in values]
    for one in numbers:
        # A scalar's own operators take other powers and complex products than an array's.
        if not isinstance(one, Node) or one.dtype.kind == "c":
            raise refusal("computing with a 0-d array and", one)
    return numbers


@aggregates.operate.register
def _operate(one: ZeroRank, b: Builder, function: Any, operands: Sequence[Value]) -> Value:
    numbers = _numbers(b, operands)
    if function is not operator.pow:
        return b.call(Static(function), *numbers)
    if not is_scalar(operands[0]) and is_scalar(numbers[1]):
        require_no_shortcut(b, *numbers)
    return b.call(Static(np.power), *numbers)


@aggregates.update.register
def _update(target: ZeroRank, b: Builder, function: Any, value: Value) -> Value:
    result = _operate(target, b, function, (target, value))
    if not is_scalar(result) or not np.can_cast(result.dtype, target[0].dtype, "same_kind"):
        raise refusal("updating a 0-d array with", result)
    set_item(b, target[0], literal(0), result)
    return target


def _is_empty(index: Value) -> bool:
    return type(index) is tuple and not index


@aggregates.item.register
def _item(owner: ZeroRank, b: Builder, index: Value) -> Value:
    if not _is_empty(index):
        raise refusal("this index into", owner, "take its number with `[()]`")
    return owner.number(b)


@aggregates.set_item.register
def _store(owner: ZeroRank, b: Builder, index: Value, value: Value) -> None:
    if not _is_empty(index) and not (isinstance(index, Static) and index.value is ...):
        raise refusal("this index into", owner)
    set_item(b, owner[0], literal(0), value)


@aggregates.attribute.register
def _attribute(owner: ZeroRank, b: Builder, name: str) -> Value:
    if name in ("dtype", "ndim", "shape", "size"):
        return ARRAY_ATTRIBUTES[name](b, owner.number(b))
    if name not in _READING_METHODS:
        raise refusal(f"`.{name}` of", owner)

    def method(b: Builder, owner: ZeroRank, args: Any, keywords: dict[str, Value]) -> Value:
        return call(b, ARRAY_METHODS[name], name, [owner.number(b), *args], keywords)

    return aggregates.bound(method, owner)


@aggregates.passed.register
def _passed(first: ZeroRank, b: Builder, function: Any, args: Any, keywords: Any) -> Value:
    is_real = first[0].dtype.kind == "f" and getattr(function, "__self__", None) is math
    is_read = any(function is one for one in _READING_BUILT_INS)
    if is_read or (is_real and function is not math.trunc):
        return b.call(Static(function), *_numbers(b, [first, *args]), **keywords)
    return NotImplemented
