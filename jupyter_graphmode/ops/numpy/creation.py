"""Functions that make a new array."""

import functools
from collections.abc import Sequence

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import BOOL, FLOAT, INT, DType
from ..builder import Builder
from ..inputs.signature import longest_compiled_in
from ..primitives import elementwise as e
from ..primitives.arrays import EMPTY, FILL, IOTA
from ..primitives.folding import known
from ..registry import defines
from ..values import NONE, Range, Value, is_none, is_scalar, literal, refusal
from . import operands as o
from .indexing import WHOLE, get_item, range_count
from .zero_rank import ZeroRank

_TOO_LARGE = "an array is too large"
_MAX_ELEMENTS = 2**34  # past it, NumPy may well refuse an array that fusion would never build


def checked_shape(b: Builder, value: Value) -> list[Node]:
    shape = [b.integer(n, "an extent") for n in (value if o.is_sequence(value) else [value])]
    if not shape:
        raise Declined("a 0-d array is not compiled", "use a number")
    if len(shape) > 1:
        examples = [b.example(extent) or 1 for extent in shape]
        shape = [b.entry.settled_extent(extent, longest_compiled_in(examples)) for extent in shape]
    elements = literal(1.0)
    for extent in shape:
        b.guard(b.test(e.GREATER_EQUAL, extent, 0), "an extent is negative")
        nonzero = b.convert(b.index(e.MAXIMUM, extent, 1), FLOAT)
        elements = b.apply(e.MULTIPLY, FLOAT, elements, nonzero)
    b.guard(b.test(e.LESS, elements, _MAX_ELEMENTS), _TOO_LARGE)
    return shape


def _order(b: Builder, value: Value, rank: int, like: Node | None = None) -> Sequence[int]:
    orders: dict[object, Sequence[int]] = {"C": range(rank), "F": range(rank)[::-1]}
    if like:
        orders["K"] = like.array_type.order
    letter = b.static(value, "the memory order")
    if not isinstance(letter, str) or letter not in orders:
        raise Declined(f"the memory order {letter!r} is not compiled")
    if like and letter == "K":
        o.require_order(b, like)
    return orders[letter]


def _filled(
    b: Builder, fill: Value, dtype: DType, shape: Sequence[Node], order: Sequence[int]
) -> Node:
    if fill is None:
        return o.new_array(b, EMPTY, [], dtype, shape, order)
    if not is_scalar(fill):
        raise refusal("filling an array with", fill)
    return o.new_array(b, FILL, [o.fit_scalar(b, fill, dtype)], dtype, shape, order)


def _new(fill: Value, b: Builder, /, shape: Value, dtype: Value = None, order: Value = "C") -> Node:
    extents = checked_shape(b, shape)
    return _filled(b, fill, o.dtype_argument(b, dtype), extents, _order(b, order, len(extents)))


def _new_like(
    fill: Value, b: Builder, a: Value, /, dtype: Value = None, order: Value = "K"
) -> Value:
    like = o.need_number(a)
    wanted = like.dtype if is_none(dtype) else o.dtype_argument(b, dtype)
    if not like.is_array and order == "K":
        return ZeroRank([_filled(b, fill, wanted, [literal(1)], [0]), NONE])
    like = o.need_array(a)
    return _filled(b, fill, wanted, like.shape, _order(b, order, len(like.shape), like))


for _make, _make_like, _fill in (
    (np.empty, np.empty_like, None),
    (np.zeros, np.zeros_like, literal(0)),
    (np.ones, np.ones_like, literal(1)),
):
    defines(_make)(functools.partial(_new, _fill))
    defines(_make_like)(functools.partial(_new_like, _fill))


@defines(np.ndarray)
def uninitialised(b: Builder, /, shape: Value, dtype: Value = None) -> Node:
    return _new(None, b, shape, dtype)


@defines(np.full)
def full(b: Builder, /, shape: Value, fill_value: Value, dtype: Value = None) -> Node:
    if is_none(dtype) and is_scalar(fill_value):
        dtype = fill_value.dtype
    return _new(fill_value, b, shape, dtype)


@defines(np.full_like)
def full_like(b: Builder, /, a: Value, fill_value: Value, dtype: Value = None) -> Value:
    return _new_like(fill_value, b, a, dtype)


@defines(method="astype")
def as_type(
    b: Builder, a: Node, /, dtype: Value, order: Value = "K", *, copy: Value = True
) -> Node:
    wanted, copies = o.dtype_argument(b, dtype), o.flag_argument(b, copy, "copy")
    if b.static(order, "the memory order") == "K" and not (
        a.is_array and (copies or wanted != a.dtype)
    ):
        return a if a.is_array else o.as_dtype(b, a, wanted)
    if not copies and wanted == a.dtype:
        raise Declined("`copy=False` is compiled without an `order`")
    return converted(b, a, dtype, order)


def converted(b: Builder, a: Value, /, dtype: Value, order: Value = "K") -> Node:
    array, wanted = o.need_array(a), o.dtype_argument(b, dtype)
    o.require_cast(array.dtype, wanted)
    layout = _order(b, order, len(array.shape), array)
    return o.new_array(b, e.CAST, [array], wanted, array.shape, layout)


@defines(np.copy)
def copy(b: Builder, /, a: Value, order: Value = "K") -> Node:
    return converted(b, a, o.need_array(a).dtype, order)


@defines(method="copy")
def copy_method(b: Builder, a: Value, /, order: Value = "C") -> Node:
    is_plain_number = is_scalar(a) and b.static(order, "the memory order") == "C"
    return o.need_number(a) if is_plain_number else copy(b, a, order)


def _bounds(name: str, *values: Value) -> list[Node]:
    for value in values:
        if not is_scalar(value) or value.dtype not in (INT.dtype, FLOAT.dtype):
            raise refusal(f"`{name}` with", value, "use Python's integers and floats")
    return list(values)


def _progression(b: Builder, counting: Node, start: Node, step: Node) -> Node:
    scaled = o.as_dtype(b, counting, start.dtype)
    if step.dtype.kind == "f" or known(step) != 1:
        scaled = o.map_elements(b, e.MULTIPLY, start.dtype, scaled, step)
    return o.map_elements(b, e.ADD, start.dtype, scaled, start)


def _with_element(b: Builder, array: Node, counting: Node, index: Node, value: Node) -> Node:
    is_there = o.map_elements(b, e.EQUAL, BOOL.dtype, counting, index)
    return o.map_elements(b, e.SELECT, array.dtype, is_there, value, array)


@defines(np.arange)
def arange(
    b: Builder, first: Value, /, stop: Value = None, step: Value = None, dtype: Value = None
) -> Node:
    ends = (literal(0), first) if is_none(stop) else (first, stop)
    bounds = _bounds("np.arange", *ends, literal(1) if is_none(step) else step)
    b.guard(b.test(e.NOT_EQUAL, bounds[2], 0), "the step of a range is zero")
    for bound in bounds:
        if bound.dtype.kind == "i":
            o.require_between(b, bound, -_MAX_ELEMENTS, _MAX_ELEMENTS, "a range is huge")
    is_whole = all(bound.dtype.kind == "i" for bound in bounds)
    natural = INT if is_whole else FLOAT
    widest = np.result_type(natural.dtype, *(bound.dtype for bound in bounds if is_whole))
    wanted = widest if is_none(dtype) else o.dtype_argument(b, dtype)
    if wanted.kind == "b" or (wanted != natural.dtype and not is_whole):
        raise Declined(f"`np.arange` of {natural} as {wanted} is not compiled", "use `.astype`")
    start, stop, step = (b.convert(bound, natural) for bound in bounds)
    if not is_whole:
        return _float_range(b, start, stop, step)
    if wanted != INT.dtype:
        # NumPy counts in the dtype itself, which is the same as converting where all is exact.
        second = b.index(e.ADD, start, step)
        if wanted.kind == "f":
            exact = 2 ** np.finfo(wanted).nmant
            for bound in (start, second, stop):
                o.require_between(b, bound, -exact, exact, f"{wanted} cannot count that far")
        else:
            for bound in (start, second):
                o.fit_scalar(b, bound, wanted)
    counting = o.new_array(b, IOTA, [], INT.dtype, [range_count(b, Range(start, stop, step))])
    return o.as_dtype(b, _progression(b, counting, start, step), wanted)


def _float_range(b: Builder, start: Node, stop: Node, step: Node) -> Node:
    """NumPy stores `start` and `start + step`, and goes on by the difference of those two."""
    if _arange_fuses():
        raise Declined("`np.arange` of floats is not compiled on this processor")
    span = b.apply(e.SUBTRACT, FLOAT, stop, start)
    steps = b.apply(e.DIVIDE, FLOAT, span, step)
    o.require_between(b, steps, -_MAX_ELEMENTS, _MAX_ELEMENTS, _TOO_LARGE)
    is_clear = b.test(e.OR, b.test(e.NOT_EQUAL, steps, 0), b.test(e.EQUAL, span, 0))
    b.guard(is_clear, "the step of a range is huge")
    count = b.index(e.MAXIMUM, b.convert(b.apply(e.CEIL, FLOAT, steps), INT), 0)
    counting = o.new_array(b, IOTA, [], INT.dtype, [count])
    second = b.apply(e.ADD, FLOAT, start, step)
    values = _progression(b, counting, start, b.apply(e.SUBTRACT, FLOAT, second, start))
    for index, value in enumerate((start, second)):
        values = _with_element(b, values, counting, literal(index), value)
    return values


@functools.cache
def _arange_fuses() -> bool:
    """Whether NumPy's C compiler made one fused multiply-add of `start + i * step`."""
    return not np.array_equal(np.arange(0.1, 9.95, 0.1), np.arange(99) * 0.1 + 0.1)


@defines(np.linspace)
def linspace(
    b: Builder, /, start: Value, stop: Value, num: Value = None, endpoint: Value = True
) -> Node:
    start, stop = (b.convert(end, FLOAT) for end in _bounds("np.linspace", start, stop))
    (count,) = checked_shape(b, (50 if num is None else num,))
    is_closed = o.flag_argument(b, endpoint, "endpoint")
    gaps = b.index(e.ADD, count, -is_closed)
    b.guard(b.test(e.GREATER, gaps, 0), "`np.linspace` has too few points")
    step = b.apply(e.DIVIDE, FLOAT, b.apply(e.SUBTRACT, FLOAT, stop, start), b.convert(gaps, FLOAT))
    b.guard(b.test(e.NOT_EQUAL, step, 0), "the step of `np.linspace` is zero")
    counting = o.new_array(b, IOTA, [], INT.dtype, [count])
    values = _progression(b, counting, start, step)
    if is_closed:
        values = _with_element(b, values, counting, gaps, stop)
    return get_item(b, values, WHOLE)  # NumPy's result is a view too
