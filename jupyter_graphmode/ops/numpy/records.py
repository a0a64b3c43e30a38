"""Structured arrays. Each field that the region names is an input of its own."""

from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from .. import aggregates
from ..builder import Builder
from ..inputs.entry import Entry, reads_objects
from ..primitives.arrays import Array
from ..values import Aggregate, ObjectRef, Restore, Value, is_array, is_scalar, refusal
from . import indexing
from .indexing import WHOLE


class Records(aggregates.Given, aggregates.Sequential):
    description = "a structured array"

    def length(self, b: Builder) -> Node:
        count: Node = b.entry.load(self[0].source, _length, None, "length")
        if not is_scalar(count):
            raise Declined("single records are compiled for a structured array of one axis")
        return count


class Record(Aggregate):
    """The array and a position in it. NumPy's record is a view too."""

    description = "a record"

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        return restore(self[0])[restore(self[1])]


def _length(array: Array, _: None) -> int | None:
    return len(array) if array.ndim == 1 else None


def _record_class(array: Array, _: None) -> type | None:
    return array.dtype.type if array.dtype.names and array.ndim else None


def _field_of(array: Array, name: str) -> Array | None:
    return np.asarray(array)[name] if name in (array.dtype.names or ()) else None


@reads_objects
def _input_value(entry: Entry, plain: ObjectRef, name: str) -> Value:
    if plain.kind in (np.ndarray, np.recarray) and _record_class(entry.objects[plain.source], None):
        return Records([plain, entry.load(plain.source, _record_class, None)])
    return plain


def _field(b: Builder, records: Records, name: Value) -> Value:
    if type(label := b.static(name, "the name of a field")) is not str:
        raise refusal("this index into", records, "take one field, by its name")
    field = b.entry.load(records[0].source, _field_of, label, label)
    if not is_array(field) and not isinstance(field, Aggregate):
        raise Declined(f"the field `{label}` is missing, or does not hold plain numbers")
    return field


def _part(b: Builder, field: Value, index: Value) -> Value:
    if is_array(field):
        return indexing.get_item(b, field, index)
    return field if index is WHOLE else aggregates.item(field, b, index)


def _located(b: Builder, owner: Records | Record, name: Value) -> tuple[Value, Value]:
    """A field of the whole array, and the owner's part of that."""
    records, index = owner if isinstance(owner, Record) else (owner, WHOLE)
    return _field(b, records, name), index


@aggregates.item.register(Records)
@aggregates.item.register(Record)
def _item(owner: Records | Record, b: Builder, index: Value) -> Value:
    if isinstance(owner, Records) and is_scalar(index):
        return Record([owner, indexing.position(b, index, owner.length(b))])
    return _part(b, *_located(b, owner, index))


@aggregates.set_item.register(Records)
@aggregates.set_item.register(Record)
def _store(owner: Records | Record, b: Builder, name: Value, value: Value) -> None:
    field, index = _located(b, owner, name)
    if is_array(field):
        indexing.set_item(b, field, index, value)
    else:
        aggregates.set_item(field, b, index, value)


def _require_field_attribute(owner: Records | Record, name: str) -> None:
    """Only a `recarray` and its records have those, behind their own attributes."""
    kind = owner[0][1].value if isinstance(owner, Record) else owner[0].kind
    if kind not in (np.recarray, np.record) or hasattr(kind, name):
        raise refusal(f"`.{name}` of", owner)


@aggregates.attribute.register(Records)
@aggregates.attribute.register(Record)
def _attribute(owner: Records | Record, b: Builder, name: str) -> Value:
    if isinstance(owner, Records) and name in ("shape", "size"):
        return owner.length(b) if name == "size" else (owner.length(b),)
    _require_field_attribute(owner, name)
    return _item(owner, b, name)


@aggregates.set_attribute.register(Records)
@aggregates.set_attribute.register(Record)
def _assign(owner: Records | Record, b: Builder, name: str, value: Value) -> None:
    _require_field_attribute(owner, name)
    _store(owner, b, name, value)
