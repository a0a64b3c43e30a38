"""Iterators, as generators. See `builtin_models` for the rules."""

from collections.abc import Callable, Iterator
from typing import Any

Items = Any
Function = Callable[..., Any]


def first(items: Items, *default: Any) -> Any:
    found, is_found = default[0] if default else None, False
    for item in items:
        found, is_found = item, True
        break
    if not (is_found or default):
        raise StopIteration
    return found


def numbered(items: Items, count: int) -> Iterator[Any]:
    for item in items:
        yield count, item
        count += 1


def mapped(function: Function, items: Items, /, *others: Items) -> Any:
    if others:
        return spread(function, zip(items, *others))  # noqa: B905
    return (function(item) for item in iter(items))


def spread(function: Function, rows: Items, /) -> Any:
    return (function(*row) for row in iter(rows))


def filtered(test: Function | None, items: Items, /) -> Any:
    return (item for item in iter(items) if (item if test is None else test(item)))


def taken_while(test: Function, items: Items, /) -> Iterator[Any]:
    for item in items:
        if not test(item):
            break
        yield item


def chained(*parts: Items) -> Any:
    return flattened(parts)


def flattened(parts: Items, /) -> Iterator[Any]:
    for part in parts:
        yield from part


def counted(start: Any = 0, step: Any = 1) -> Iterator[Any]:
    while True:
        yield start
        start = start + step


def repeated(item: Any, times: int, /) -> Any:
    return (item for _ in range(times))


def sliced(items: Items, stop: int, /) -> Iterator[Any]:
    left = len(range(stop))
    if stop < 0:
        raise ValueError
    if left:
        for item in items:
            yield item
            left -= 1
            if not left:
                break


def paired(items: Items, /) -> Iterator[Any]:
    before: Any = ()
    for item in items:
        if before:
            yield before[0], item
        before = (item,)


def accumulated(items: Items, /, func: Function | None = None, *, initial: Any = None) -> Any:
    so_far: Any = () if initial is None else (initial,)
    if so_far:
        yield initial
    for item in items:
        if so_far:
            item = so_far[0] + item if func is None else func(so_far[0], item)
        so_far = (item,)
        yield item


def folded(function: Function, items: Items, /, *start: Any) -> Any:
    if len(start) > 1:
        raise TypeError
    so_far = start
    for item in items:
        so_far = (function(so_far[0], item) if so_far else item,)
    return so_far[0]
