"""The rows of a `DataFrame`: those of `itertuples` and `iterrows`, and `.iloc[i]`."""

import sys
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import INT, scalar_type_of
from .. import aggregates
from ..builder import Builder
from ..inputs.entry import Entry, reads_objects
from ..numpy.indexing import get_item, position
from ..numpy.operands import new_array, python_number
from ..primitives import elementwise as e
from ..primitives.arrays import EMPTY
from ..python import sequences
from ..registry import saves
from ..values import (
    NONE,
    Aggregate,
    ObjectRef,
    Restore,
    Static,
    Value,
    is_array,
    is_none,
    is_scalar,
    literal,
    refusal,
)
from . import columns
from .row_cursors import SeriesRows, TupleRows, is_simple

_TUPLE_NANOSECONDS, _SERIES_NANOSECONDS = 500, 20_000
_MAX_COLUMNS = 64


class Rows(aggregates.Given, aggregates.Sequential):
    """One of the stand-ins in `row_cursors`."""

    description = "the rows of a `DataFrame`"

    def length(self, b: Builder) -> Node:
        count: Node = b.entry.load(self[0].source, columns.row_count, None, "rows")
        return count


class TupleRow(Aggregate):
    """The rows, and the items of one of them."""

    description = "a row of `itertuples`"

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        return tuple.__new__(restore(self[0]).kind, restore(self[1]))


class Item(Aggregate):
    """The rows, a position and a column, or None for the label. It is only ever passed on."""

    description = "a label or an item of a `DataFrame` that is no number"

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        rows, place, column = map(restore, self)
        if column is None:
            return next(iter(rows.index[place : place + 1]))
        return next(rows.rows(place, place + 1))[column + rows.has_index]


class SeriesRow(Aggregate):
    """A table, how and where the row was taken, its numbers then, and an array for its identity."""

    description = "a row of a `DataFrame`"

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        table, take, place, numbers, token = map(restore, self)
        if id(token) not in made:
            row = take(table, place).copy()
            for column, number in enumerate(numbers):
                if number is not None:
                    row._values[column] = number
            made[id(token)] = row, token
        return made[id(token)][0]


@reads_objects
def _input_value(entry: Entry, plain: ObjectRef, name: str) -> Value:
    return Rows([plain]) if plain.kind in (SeriesRows, TupleRows) else plain


def _pinned(b: Builder, owner: ObjectRef, fetch: Any, detail: Any = None) -> Any:
    return b.static(b.entry.load(owner.source, fetch, detail), "the layout of a table")


def _width(table: Any, _: None) -> int:
    return len(table.columns)


def _dtypes(table: Any, _: None) -> str | None:
    names = sorted({str(block.dtype) for block in table._mgr.blocks})
    return sys.intern(" ".join(names)) if is_simple(table) and len(table.index) else None


def _array_count(rows: TupleRows, _: None) -> int:
    return len(rows.arrays)


def _field_position(rows: TupleRows, name: str) -> int | None:
    fields = getattr(rows.kind, "_fields", ())
    return fields.index(name) if name in fields else None


def _array_of(rows: Any, column: int | None) -> Any:
    if column is not None:
        return rows.arrays[column] if column < len(rows.arrays) else None
    pandas = sys.modules["pandas"]
    is_plain = type(rows.index) in (pandas.Index, pandas.RangeIndex)
    return columns.values_of(rows.index, None) if is_plain else None


def by_position(table: Any, place: int) -> Any:
    return table.iloc[place]


def _by_iteration(table: Any, place: int) -> Any:
    return next(table.iloc[place : place + 1].iterrows())[1]


def series_row(b: Builder, table: ObjectRef, take: Any, index: Value) -> SeriesRow:
    """The table may be written next, so all its numbers are read now. A sample has their types."""
    width = _pinned(b, table, _width)
    if not _pinned(b, table, _dtypes) or width > _MAX_COLUMNS:
        raise Declined("a row of this table is not compiled", "take its elements one by one")
    place = position(b, index, b.entry.load(table.source, columns.row_count, None, "rows"))
    sample, numbers = take(b.entry.objects[table.source], 0), []
    for column, type in enumerate(map(scalar_type_of, sample._values)):
        array = b.entry.load(table.source, columns.column_at, column)
        if is_array(array) and (type is None or array.dtype == np.uint64):
            raise Declined(f"a row with a column of {array.dtype} is not compiled")
        numbers.append(
            b.convert(get_item(b, array, place), type) if type and is_array(array) else NONE
        )
    saves(b, _SERIES_NANOSECONDS)
    token = new_array(b, EMPTY, [], INT.dtype, [literal(1)])
    return SeriesRow([table, Static(take), place, tuple(numbers), token])


@aggregates.item.register
def _named_number(owner: SeriesRow, b: Builder, index: Value) -> Value:
    name = b.static(index, "the name of a column")
    column = _pinned(b, owner[0], columns.position_of, name) if type(name) in (str, int) else None
    if column is None or is_none(owner[3][column]):
        raise Declined("a column is missing, or does not hold plain numbers")
    return owner[3][column]


@aggregates.attribute.register
def _number_as_attribute(owner: SeriesRow, b: Builder, name: str) -> Value:
    if not columns.may_be_label(name, "Series"):
        raise refusal(f"`.{name}` of", owner)
    return _named_number(owner, b, name)


def _item(b: Builder, rows: ObjectRef, place: Node, column: int | None) -> Value:
    if column is None and is_scalar(first := b.entry.load(rows.source, columns.first_label, None)):
        return b.index(e.ADD, first, place)
    if not is_array(array := b.entry.load(rows.source, _array_of, column)):
        return Item([rows, place, literal(column)])
    return python_number(b, get_item(b, array, place))


@aggregates.item.register
def _row(owner: Rows, b: Builder, place: Value) -> Value:
    (rows,) = owner
    if rows.kind is SeriesRows:
        table = b.entry.load(rows.source, getattr, "table")[0]
        return _item(b, rows, place, None), series_row(b, table, _by_iteration, place)
    has_index, width = _pinned(b, rows, getattr, "has_index"), _pinned(b, rows, _array_count)
    if width > _MAX_COLUMNS:
        raise Declined(f"a row of more than {_MAX_COLUMNS} columns is not compiled")
    saves(b, _TUPLE_NANOSECONDS)
    every = (*[None] * has_index, *range(width))
    return TupleRow([rows, tuple(_item(b, rows, place, column) for column in every)])


@aggregates.item.register
def _field(owner: TupleRow, b: Builder, index: Value) -> Value:
    return sequences.get_item(b, owner[1], index)


@aggregates.attribute.register
def _named_field(owner: TupleRow, b: Builder, name: str) -> Value:
    if (which := _pinned(b, owner[0], _field_position, name)) is None:
        raise refusal(f"`.{name}` of", owner)
    return owner[1][which]


@aggregates.iterated.register
def _fields(owner: TupleRow, b: Builder) -> Value:
    return owner[1]
