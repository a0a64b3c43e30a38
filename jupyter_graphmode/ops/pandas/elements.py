"""Reads and writes one element of a `DataFrame` or a `Series` that the region is given."""

from typing import Any

import numpy as np

from ...ir.errors import Declined, NotYet
from ...ir.nodes import Node
from .. import aggregates
from ..aggregates import Given
from ..builder import Builder
from ..inputs.entry import Entry, reads_objects
from ..numpy import indexing
from ..numpy.operands import require_between
from ..primitives import elementwise as e
from ..registry import saves
from ..values import DTYPE_REMEDY, Aggregate, ObjectRef, Static, Value, is_array, is_scalar, refusal
from . import columns, rows

_BY_LABEL, _BY_POSITION = ("at", "loc"), ("iat", "iloc")
_EXACT_IN_FLOAT = 2**53
_ELEMENT_NANOSECONDS = 10_000


class Table(Given):
    description = "a `DataFrame`"


class Series(Given):
    description = "a `Series`"


class Column(Aggregate):
    """A table and one of its arrays."""

    description = "a column of a `DataFrame`"
    is_transient = True


class Indexer(Aggregate):
    """One of the three above, and the name of the attribute."""

    description = "an indexer of pandas"
    is_transient = True


@reads_objects
def _input_value(entry: Entry, plain: ObjectRef, name: str) -> Value:
    if columns.is_pandas(plain.kind, "DataFrame"):
        return Table([plain])
    return Series([plain]) if columns.is_pandas(plain.kind, "Series") else plain


def _loaded(b: Builder, owner: Aggregate, fetch: Any, detail: Any = None) -> Value:
    return b.entry.load(owner[0].source, fetch, detail, detail if type(detail) is str else "")


def _numbers(array: Value) -> Node:
    if not is_array(array):
        raise Declined("a column is missing, or does not hold plain numbers", DTYPE_REMEDY)
    return array  # type: ignore[no-any-return]


def _named(b: Builder, table: Table, name: Value) -> Column:
    label = b.static(name, "the name of a column")
    if type(label) not in (str, int):
        raise Declined("a column is compiled only by its name")
    return Column([table[0], _numbers(_loaded(b, table, columns.column_named, label))])


def _element(b: Builder, owner: Aggregate, index: Value, by_label: bool) -> tuple[Node, Node]:
    """Its array and its position there."""
    if isinstance(owner, Table):
        if type(index) is not tuple or len(index) != 2:
            raise refusal("taking a row of", owner, "take its elements one by one")
        if by_label:
            return _element(b, _named(b, owner, index[1]), index[0], by_label)
        position = b.static(b.integer(index[1], "a position"), "the position of a column")
        array, index = _loaded(b, owner, columns.column_at, position), index[0]
    else:
        array = owner[1] if isinstance(owner, Column) else _loaded(b, owner, columns.values_of)
    row = b.integer(index, "the row")
    saves(b, _ELEMENT_NANOSECONDS)
    if by_label:
        if not is_scalar(first := _loaded(b, owner, columns.first_label)):
            raise Declined("labels are compiled only for a `RangeIndex`", "use `.iat` or `.iloc`")
        b.guard(b.test(e.GREATER_EQUAL, row, first), "a label is missing")
        row = b.index(e.SUBTRACT, row, first)
        b.guard(b.test(e.GREATER_EQUAL, row, 0), "a label is missing")
    return _numbers(array), row


@aggregates.attribute.register(Table)
@aggregates.attribute.register(Series)
@aggregates.attribute.register(Column)
def _attribute(owner: Aggregate, b: Builder, name: str) -> Value:
    if name in _BY_LABEL + _BY_POSITION:
        return Indexer([owner, Static(name)])
    is_label = isinstance(owner, Table) and columns.may_be_label(name, "DataFrame")
    if is_label and not b.static(_loaded(b, owner, columns.has_own_attribute, name), "a table"):
        return _named(b, Table(owner), name)
    raise refusal(f"`.{name}` of", owner)


@aggregates.item.register
def _column(owner: Table, b: Builder, index: Value) -> Value:
    return _named(b, owner, index)


@aggregates.item.register(Series)
@aggregates.item.register(Column)
def _labelled(owner: Aggregate, b: Builder, index: Value) -> Value:
    return indexing.get_item(b, *_element(b, owner, index, by_label=True))


@aggregates.item.register
def _indexed(owner: Indexer, b: Builder, index: Value) -> Value:
    if isinstance(owner[0], Table) and owner[1].value == "iloc" and is_scalar(index):
        return rows.series_row(b, owner[0][0], rows.by_position, index)
    return indexing.get_item(b, *_element(b, owner[0], index, owner[1].value in _BY_LABEL))


@aggregates.set_item.register
def _store(owner: Indexer, b: Builder, index: Value, value: Value) -> None:
    """Only what the column holds as it is. For the rest pandas raises, or changes its dtype."""
    if not isinstance(owner[0], Table):
        raise refusal("storing into", owner[0], "use `.at` on the `DataFrame`")
    array, row = _element(b, owner[0], index, owner[1].value in _BY_LABEL)
    if not array.array_type.writeable:
        raise NotYet("a column is shared with another table", "work on a `.copy()`")
    if not is_scalar(value):
        raise refusal("storing in a column", value)
    if array.dtype == np.float64 and value.dtype == np.int64:
        require_between(b, value, -_EXACT_IN_FLOAT, _EXACT_IN_FLOAT, "an integer is huge")
    elif value.dtype != array.dtype:
        raise refusal(f"storing in a column of {array.dtype}", value)
    indexing.set_item(b, array, row, value)


@aggregates.passed.register(Table)
@aggregates.passed.register(Series)
@aggregates.passed.register(Column)
def _passed(first: Aggregate, b: Builder, function: Any, args: Any, keywords: Any) -> Value:
    if function is len and not args and not keywords:
        return _loaded(b, first, columns.row_count)
    raise refusal(f"`{getattr(function, '__name__', 'a function')}` of", first)
