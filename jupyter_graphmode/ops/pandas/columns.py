"""Finds the arrays in pandas' objects. Nothing here imports pandas before the user does."""

import functools
import sys
from collections.abc import Hashable
from typing import Any

import numpy as np


def is_pandas(kind: type, name: str) -> bool:
    return kind is getattr(sys.modules.get("pandas"), name, None) and _is_as_expected()


def column_at(table: Any, position: int) -> Any:
    """The column's own memory. It is read-only if pandas would copy it before a write."""
    manager = table._mgr
    if not -table.shape[1] <= position < table.shape[1]:
        return None
    position %= table.shape[1]
    values = manager.iget_values(position)
    if type(values) is not np.ndarray:
        return None
    if not manager._has_no_reference(position):
        values = values.view()
        values.flags.writeable = False
    return values


def position_of(table: Any, name: Hashable) -> int | None:
    labels = table.columns
    is_there = labels.nlevels == 1 and labels.is_unique and name in labels
    position = labels.get_loc(name) if is_there else None
    return position if type(position) is int else None


def column_named(table: Any, name: Hashable) -> Any:
    position = position_of(table, name)
    return None if position is None else column_at(table, position)


def has_own_attribute(owner: Any, name: str) -> bool:
    return name in vars(owner)


def may_be_label(name: str, kind: str) -> bool:
    """Whether pandas' class leaves this attribute to be a column's name."""
    return not name.startswith("_") and not hasattr(getattr(sys.modules["pandas"], kind), name)


def values_of(series: Any, _: None) -> Any:
    return series._values if type(series._values) is np.ndarray else None


def first_label(owner: Any, _: None) -> int | None:
    """Of rows that are numbered one after another; None for any other index."""
    index = owner.index
    is_range = type(index) is sys.modules["pandas"].RangeIndex and index.step == 1
    return index.start if is_range else None


def row_count(owner: Any, _: None) -> int:
    return len(owner.index)


@functools.cache
def _is_as_expected() -> bool:
    """These parts of pandas are not public, so they are tried once on a table of our own."""
    pandas = sys.modules["pandas"]
    try:
        table = pandas.DataFrame({"a": [1.0, 2.0], "b": [3, 4]})
        column_named(table, "b")[1] = 5
        copied = table[["b"]]
        if (shared := column_named(table, "b")).flags.writeable:
            shared[0] = 6
        is_written = table["b"].tolist() == [shared[0], 5] and copied["b"].tolist() == [3, 5]
        return bool(is_written and values_of(table["a"], None).tolist() == [1.0, 2.0])
    except (AttributeError, TypeError, ValueError):
        return False
