"""Stands in for `itertuples` and `iterrows`, with objects that a loop can resume anywhere."""

import itertools
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from .columns import is_pandas

_LEAST_ROWS = 200  # fewer do not repay a stand-in
_FIRST_CHUNK = 16


class _Resumable(itertools.chain[Any]):
    start: list[int]

    def __setstate__(self, position: int) -> None:
        self.start[0] = position


class _TableRows:
    index: Any

    def rows(self, start: int, stop: int) -> Iterator[Any]:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.index)

    def __iter__(self) -> Iterator[Any]:
        start = [0]
        rows = _Resumable.from_iterable(self._chunks(start))
        vars(rows)["start"] = start
        return rows

    def _chunks(self, start: list[int]) -> Iterator[Iterator[Any]]:
        """They grow, since pandas converts all of one before it gives a row."""
        position, count = start[0], _FIRST_CHUNK
        while position < len(self):
            yield self.rows(position, min(position + count, len(self)))
            position, count = position + count, 16 * count


class SeriesRows(_TableRows):
    """`iterrows` sees no later write to the table, and nor does a shallow copy."""

    def __init__(self, table: Any) -> None:
        self.table, self.index = table.copy(deep=False), table.index

    def rows(self, start: int, stop: int) -> Iterator[Any]:
        rows: Iterator[Any] = self.table.iloc[start:stop].iterrows()
        return rows


class TupleRows(_TableRows):
    """`itertuples` reads the arrays that the columns had, and sees what is written to those."""

    def __init__(self, table: Any, kind: type, has_index: bool) -> None:
        self.index, self.kind, self.has_index = table.index, kind, has_index
        arrays = [table.iloc[:, column]._values for column in range(table.shape[1])]
        # It converts times many rows ahead.
        self.arrays = [one.copy() if one.dtype.kind in "mM" else one[:] for one in arrays]

    def rows(self, start: int, stop: int) -> Iterator[Any]:
        columns = (
            map(one.item, range(start, stop)) if type(one) is np.ndarray else one[start:stop]
            for one in self.arrays
        )
        items = zip(*[self.index[start:stop]] * self.has_index, *columns, strict=True)
        return map(tuple.__new__, itertools.repeat(self.kind), items)


def stand_in(method: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> _TableRows | None:
    table: Any = method.__self__ if type(method) is types.MethodType else None
    if not is_pandas(type(table), "DataFrame") or len(table) < _LEAST_ROWS or not is_simple(table):
        return None
    if method.__func__ is type(table).iterrows and not args and not keywords:
        return SeriesRows(table)
    if method.__func__ is not type(table).itertuples:
        return None
    try:
        first = next(table.iloc[:1].itertuples(*args, **keywords))
    except (TypeError, ValueError):
        return None
    return TupleRows(table, type(first), len(first) > table.shape[1])


def is_simple(table: Any) -> bool:
    """Whether it is copied on write, and its dtypes alone decide the types in a row."""
    pandas = sys.modules["pandas"]
    kinds = np.dtype, pandas.StringDtype
    is_plain = all(isinstance(block.dtype, kinds) for block in table._mgr.blocks)
    return is_plain and table.shape[1] > 0 and int(pandas.__version__.partition(".")[0]) >= 3
