"""Tuples, ranges, truth and iteration. An iteration is a value: advancing it gives a new one."""

import ast
import functools
import operator
import types
from typing import Any

import numpy as np

from ..frontend.python_ops import OPERATORS
from ..ir.errors import Declined
from ..ir.nodes import CONSTANT, Node
from ..ir.types import BOOL
from . import elementwise as e
from . import indexing
from .arrays import require_between
from .builder import Builder
from .entry import Input
from .indexing import REVERSED, Pick, range_count, select_part, whole_axis
from .numbers import arithmetic
from .registry import defines
from .values import (
    Loaded,
    Range,
    Rows,
    Slice,
    Static,
    Value,
    Zip,
    is_array,
    is_none,
    is_scalar,
    literal,
    refusal,
)

_SIZED = (list, tuple, str, bytes, dict, set, frozenset)
_MAX_RANGE_BOUND = 2**61  # so that no step of an iteration overflows


@defines(len)
def length(b: Builder, value: Value, /) -> Value:
    if is_array(value):
        return value.shape[0]
    if type(value) is tuple:
        return literal(len(value))
    if isinstance(value, Loaded) and value.kind in _SIZED:
        return b.entry.length(value)
    if isinstance(value, Range):
        return range_count(b, iterate(b, value))
    raise refusal("`len` of", value)


@defines(bool)
def truth(b: Builder, value: Value, /) -> Node:
    if is_scalar(value):
        return b.convert(value, BOOL)
    is_function = isinstance(value, Loaded) and value.kind is types.FunctionType
    if is_none(value) or is_function:
        return b.convert(literal(is_function), BOOL)
    if type(value) is tuple or (isinstance(value, Loaded) and value.kind in _SIZED):
        return b.convert(length(b, value), BOOL)
    raise refusal("the truth of", value, "use `.any()` or `.all()`" * is_array(value))


@defines(operator.not_)
def negation(b: Builder, value: Value, /) -> Node:
    return b.test(e.INVERT, truth(b, value))


@defines(operator.is_)
def identical(b: Builder, left: Value, right: Value, /) -> Value:
    if not (is_none(left) or is_none(right)):
        raise Declined("`is` is compiled only for None")
    return literal(is_none(left) and is_none(right))


@defines(operator.is_not)
def not_identical(b: Builder, left: Value, right: Value, /) -> Node:
    return negation(b, identical(b, left, right))


def _is_string(value: Value) -> bool:
    kind = type(value.value) if isinstance(value, Static) else None
    return kind is str or (isinstance(value, Loaded) and value.kind is str)


@defines(operator.eq)
def equal(b: Builder, left: Value, right: Value, /) -> Value:
    if _is_string(left) and _is_string(right):
        return literal(b.static(left, "a string") == b.static(right, "a string"))
    if type(left) is type(right) is tuple:
        # Python compares the items first, which can raise, even where the lengths differ.
        matches = [_matches(b, *pair) for pair in zip(left, right, strict=False)]
        is_as_long = literal(len(left) == len(right))
        return functools.reduce(functools.partial(b.test, e.AND), matches, is_as_long)
    return arithmetic(np.equal, b, left, right)


@defines(operator.ne)
def not_equal(b: Builder, left: Value, right: Value, /) -> Value:
    if isinstance(left, Node):
        return arithmetic(np.not_equal, b, left, right)
    return negation(b, equal(b, left, right))


def _matches(b: Builder, left: Value, right: Value) -> Node:
    """Equality as a container tests it, for which a NaN equals the very same object."""
    if is_scalar(right) and right.dtype.kind == "f":
        b.guard(b.test(e.EQUAL, right, right), "a tuple that is searched or compared holds NaN")
    return truth(b, equal(b, left, right))


@defines(OPERATORS[ast.In].function)
def contained(b: Builder, wanted: Value, items: Value, /) -> Node:
    if type(items) is not tuple:
        raise refusal("`in` on", items, "use a short tuple")
    matches = [_matches(b, wanted, one) for one in items]
    return functools.reduce(functools.partial(b.test, e.OR), matches, truth(b, literal(False)))


@defines(OPERATORS[ast.NotIn].function)
def not_contained(b: Builder, wanted: Value, items: Value, /) -> Node:
    return negation(b, contained(b, wanted, items))


@defines(operator.getitem)
def get_item(b: Builder, owner: Value, index: Value, /) -> Value:
    if is_array(owner):
        return indexing.get_item(b, owner, index)
    if type(owner) is not tuple:
        raise refusal("indexing", owner, "use a NumPy array")
    is_uniform = all(is_scalar(part) and part.type == owner[0].type for part in owner)
    varies = is_scalar(index) and index.op is not CONSTANT and not isinstance(index.attr, Input)
    if owner and is_uniform and varies:
        place, chosen = indexing.position(b, index, literal(len(owner))), owner[0]
        for position, part in enumerate(owner[1:], 1):
            chosen = b.select(b.test(e.EQUAL, place, position), part, chosen)
        return chosen
    static = functools.partial(b.static, role="an index into a tuple")
    try:
        return owner[slice(*map(static, index)) if isinstance(index, Slice) else static(index)]
    except (IndexError, TypeError, ValueError) as error:
        raise Declined(str(error)) from None


def unpack(b: Builder, value: Value, count: int) -> tuple[Value, ...]:
    if is_array(value):
        b.require_same(value.shape[0], literal(count), "the number of values to unpack is wrong")
        return tuple(item(b, Rows(value, literal(position))) for position in range(count))
    if type(value) is not tuple:
        raise refusal("unpacking", value, "use a tuple or a NumPy array")
    if len(value) != count:
        raise Declined("the number of values to unpack is wrong")
    return value


@defines(range)
def make_range(b: Builder, first: Value, stop: Value = None, step: Value = 1, /) -> Range:
    bounds = (0, first, step) if stop is None else (first, stop, step)
    made = Range(*(b.integer(bound, "a bound of `range`") for bound in bounds))
    b.guard(b.test(e.NOT_EQUAL, made.step, 0), "the step of a range is zero")
    return made


def zipped(b: Builder, /, *parts: Value) -> Zip:
    if not parts:
        raise Declined("`zip` of nothing is not compiled")
    return Zip(iterate(b, part) for part in parts)


def enumerated(b: Builder, items: Value, /, start: Value = 0) -> Zip:
    counts = make_range(b, start, _MAX_RANGE_BOUND)
    # The count must not run out before the items do.
    b.guard(b.test(e.LESS, counts.start, _MAX_RANGE_BOUND // 2), "`enumerate` has a huge start")
    return zipped(b, counts, items)


def reversed_items(b: Builder, items: Value, /) -> Value:
    if is_array(items):
        return iterate(b, indexing.get_item(b, items, REVERSED))
    if not isinstance(items, Range):
        raise refusal("`reversed` of", items, "loop over a range or a NumPy array")
    start, _, step = iterate(b, items)
    before = b.index(e.SUBTRACT, start, step)
    last = b.index(e.ADD, before, b.index(e.MULTIPLY, range_count(b, items), step))
    return iterate(b, Range(last, before, b.index(e.NEGATIVE, step)))


# These make iterators, which change as they are read. They compile only where a `for` takes them at
# once, so that nothing else can see that.
ITERATOR_MAKERS: dict[Any, Any] = {zip: zipped, enumerate: enumerated, reversed: reversed_items}


def iterate(b: Builder, items: Value) -> Value:
    if is_array(items):
        return Rows(items, literal(0))
    if isinstance(items, Range):
        for bound in items:
            require_between(b, bound, -_MAX_RANGE_BOUND, _MAX_RANGE_BOUND, "a range is huge")
        return items
    if isinstance(items, Zip):
        return zipped(b, *items)
    if isinstance(items, Rows):
        return items
    raise refusal("a loop over", items, "loop over a range or a NumPy array")


def remaining(b: Builder, cursor: Value) -> Node:
    if isinstance(cursor, Rows):
        return b.index(e.SUBTRACT, cursor.array.shape[0], cursor.position)
    if isinstance(cursor, Zip):
        counts = (remaining(b, part) for part in cursor)
        return functools.reduce(functools.partial(b.index, e.MINIMUM), counts)
    return range_count(b, cursor)


def has_item(b: Builder, cursor: Value) -> Node:
    if isinstance(cursor, Rows):
        return b.test(e.LESS, cursor.position, cursor.array.shape[0])
    if isinstance(cursor, Zip):
        tests = (has_item(b, part) for part in cursor)
        return functools.reduce(functools.partial(b.test, e.AND), tests)
    up, down = (b.test(op, cursor.start, cursor.stop) for op in (e.LESS, e.GREATER))
    return b.select(b.test(e.GREATER, cursor.step, 0), up, down)


def item(b: Builder, cursor: Value) -> Value:
    if isinstance(cursor, Rows):
        array, position = cursor
        picks = [Pick(position, literal(1), None), *map(whole_axis, range(len(array.shape) - 1))]
        return select_part(b, array, picks, array.shape[1:])
    return tuple(item(b, part) for part in cursor) if isinstance(cursor, Zip) else cursor.start


def advance(b: Builder, cursor: Value) -> Value:
    if isinstance(cursor, Rows):
        return Rows(cursor.array, b.index(e.ADD, cursor.position, 1))
    if isinstance(cursor, Zip):
        return Zip(advance(b, part) for part in cursor)
    return cursor._replace(start=b.index(e.ADD, cursor.start, cursor.step))
