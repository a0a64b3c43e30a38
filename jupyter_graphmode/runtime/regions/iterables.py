"""Stands in for the iterators that a `for` is given, with objects that native code can index.

Iterating over a stand-in gives what the iterator would.
"""

import functools
import itertools
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ...ir.types import ARRAY_CLASSES
from ...ops.inputs.cursors import BACKWARDS, COMBINATORS, NUMBERS, Crossed, Remaining, Zipped
from ...ops.pandas.row_cursors import stand_in
from ...ops.values import MAX_TUPLE_LENGTH
from .progress_bars import Progress, is_bar


def items_of(function: Any, /, *args: Any, **keywords: Any) -> Any:
    """The call's result; but an iterator over arrays or ranges as something we can index."""
    if function is enumerate and len(args) == 1 and keywords.keys() == {"start"}:
        args = *args, keywords["start"]
    elif keywords:
        return function(*args, **keywords)
    if function in (zip, enumerate) and args and (bar := progress_of(args[0])):
        items, rest = items_of(function, bar.items, *args[1:]), args[1:]
        if is_indexable(items):
            return bar.of(items, lambda: function(bar, *rest))
    if function is reversed and [type(one) for one in args] == [list]:
        return Remaining(args[0], 0, BACKWARDS, len(args[0]))
    given, args = args, tuple(map(Remaining.of, args))
    if args and all(map(is_indexable, args)):
        if function is zip:
            return Zipped(args)
        if function is reversed and len(args) == 1 and type(args[0]) in (range, np.ndarray):
            return args[0][::-1]
    if function is enumerate and 0 < len(args) < 3 and is_indexable(args[0]):
        start = args[1] if args[1:] else 0
        if type(start) is int and abs(start) < NUMBERS.stop // 2:
            return Zipped((range(start, NUMBERS.stop), args[0]))
    return function(*given)


def crossing(function: Any, /, *args: Any, **keywords: Any) -> Callable[[], Any]:
    """The call, for the user's frame to make; but a product or rows as something we can index."""
    if rows := stand_in(function, args, keywords):
        return functools.partial(Remaining, rows, 0, None, 0)
    if parts := _crossed_parts(function, args, keywords):
        crossed = Crossed(parts, 0, itertools.product if function is np.ndindex else function)
        if crossed.total < sys.maxsize:
            return lambda: crossed
    return functools.partial(function, *args, **keywords)


def _crossed_parts(function: Any, args: tuple[Any, ...], keywords: dict[str, Any]) -> list[Any]:
    if function is np.ndindex and not keywords:
        shape = args[0] if len(args) == 1 and type(args[0]) is tuple else args
        are_extents = all(type(one) is int and 0 <= one < sys.maxsize for one in shape)
        return list(map(range, shape)) if are_extents else []
    if not any(function is one for one in COMBINATORS):
        return []
    count = "repeat" if function is itertools.product else "r"
    pools, counts = (args, []) if count == "repeat" else (args[:1], [*args[1:]])
    counts += keywords.values()
    if keywords.keys() - {count} or len(counts) > 1 or not pools or not all(map(_is_pool, pools)):
        return []
    usual = {itertools.product: 1, itertools.permutations: len(pools[0])}.get(function)
    times = counts[0] if counts else usual
    if type(times) is not int or times * len(pools) > MAX_TUPLE_LENGTH:
        return []
    return [one if type(one) is range else tuple(one) for one in pools] * times


def _is_pool(items: Any) -> bool:
    return type(items) in (range, list, tuple, str) or (
        type(items) is np.ndarray and items.ndim > 0
    )


def progress_of(value: Any) -> Progress | None:
    if type(value) is Progress:
        return value
    if is_bar(value) and is_indexable(items := Remaining.of(value.iterable)) and len(items[:1]):
        return Progress(value, items, lambda: value)
    return None


def is_indexable(items: Any) -> bool:
    return type(items) in (range, Crossed, Zipped, Remaining) or (
        type(items) in ARRAY_CLASSES and items.ndim > 0
    )
