"""Tuples, ranges, truth and iteration. An iteration is a value: advancing it gives a new one."""

import functools
import operator
import types
from typing import Any

from ..ir.errors import Declined
from ..ir.nodes import CONSTANT, Node
from ..ir.types import BOOL
from . import elementwise as e
from . import indexing
from .arrays import require_between
from .builder import Builder
from .folding import known
from .indexing import Pick, range_length, select_part, whole_axis
from .registry import defines
from .values import (
    Loaded,
    Range,
    Rows,
    Slice,
    Value,
    Zip,
    describe,
    is_array,
    is_none,
    is_scalar,
    literal,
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
    raise Declined(f"`len` of {describe(value)} is not compiled")


@defines(bool)
def truth(b: Builder, value: Value, /) -> Node:
    if is_scalar(value):
        return b.convert(value, BOOL)
    is_function = isinstance(value, Loaded) and value.kind is types.FunctionType
    if is_none(value) or is_function:
        return b.convert(literal(is_function), BOOL)
    if type(value) is tuple or (isinstance(value, Loaded) and value.kind in _SIZED):
        return b.convert(length(b, value), BOOL)
    raise Declined(f"the truth of {describe(value)} is not compiled")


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


@defines(operator.getitem)
def get_item(b: Builder, owner: Value, index: Value, /) -> Value:
    if is_array(owner):
        return indexing.get_item(b, owner, index)
    if type(owner) is not tuple:
        raise Declined(f"indexing {describe(owner)} is not compiled", "use a NumPy array")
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
        raise Declined(f"unpacking {describe(value)} is not compiled")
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
    return zipped(b, make_range(b, start, _MAX_RANGE_BOUND), items)


# These make iterators, which change as they are read. They compile only where a `for` takes them at
# once, so that nothing else can see that.
ITERATOR_MAKERS: dict[Any, Any] = {zip: zipped, enumerate: enumerated}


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
    hint = "loop over a range or a NumPy array"
    raise Declined(f"a loop over {describe(items)} is not compiled", hint)


def remaining(b: Builder, cursor: Value) -> Node:
    if isinstance(cursor, Rows):
        return b.index(e.SUBTRACT, cursor.array.shape[0], cursor.position)
    if isinstance(cursor, Zip):
        counts = (remaining(b, part) for part in cursor)
        return functools.reduce(functools.partial(b.index, e.MINIMUM), counts)
    start, stop, step = cursor
    if step.op is CONSTANT:
        return range_length(b, start, stop, step, forward=known(step) > 0)
    up, down = (range_length(b, start, stop, step, forward) for forward in (True, False))
    return b.select(b.test(e.GREATER, cursor.step, 0), up, down)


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
