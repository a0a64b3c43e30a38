"""Dicts and counters, in the Python that compiles. See `builtin_models` for the rules."""

from collections.abc import Callable
from typing import Any

from .builtin_models import Items, largest, matches


def found(table: Items, key: Any) -> Any:
    """`dict.__getitem__(table, key)`, with no default."""


def get_or_make(table: Items, key: Any, factory: Callable[[], Any]) -> Any:
    if key not in table:
        table[key] = factory()
    return found(table, key)


def set_default(table: Items, key: Any, default: Any = None, /) -> Any:
    if key not in table:
        table[key] = default
    return found(table, key)


def pop_key(table: Items, key: Any, /, *default: Any) -> Any:
    if len(default) > 1:
        raise TypeError
    if default and key not in table:
        return default[0]
    value = found(table, key)
    del table[key]
    return value


def put_all(table: Items, pairs: Items) -> None:
    for key, value in pairs:
        table[key] = value


def put_keys(table: Items, keys: Items, value: Any) -> None:
    for key in keys:
        table[key] = value


def are_equal(left: Items, right: Items) -> bool:
    if len(left) != len(right):
        return False
    for key, value in left.items():
        if key not in right or not matches(value, found(right, key)):
            return False
    return True


def has_value(table: Items, wanted: Any) -> bool:
    for value in table.values():  # noqa: SIM110
        if matches(value, wanted):
            return True
    return False


def has_pair(table: Items, key: Any, value: Any) -> bool:
    return key in table and matches(found(table, key), value)


def count_all(counter: Items, items: Items) -> None:
    for item in items:
        counter[item] += 1


def add_counts(counter: Items, pairs: Items) -> None:
    is_empty = not counter
    for key, count in pairs:
        counter[key] = count if is_empty else count + counter[key]


def count_alike(left: Items, right: Items) -> bool:
    return all(left[key] == right[key] for one in (left, right) for key in one)


def _count_in(pair: Any) -> Any:
    return pair[1]


def most_common(counter: Items, /, n: int | None = None) -> Any:
    return largest(max(len(counter), 1) if n is None else n, counter.items(), key=_count_in)


def total_count(counter: Items, /) -> Any:
    return sum(counter.values())


def through_wrapper(function: Callable[..., Any], args: Any) -> Any:
    """A cache's wrapper counts toward Python's limit on recursion, as this frame does."""
    return function(*args)
