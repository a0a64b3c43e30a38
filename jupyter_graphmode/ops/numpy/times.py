"""`datetime64` and `timedelta64`, held as their counts. The least count is NaT."""

import functools
import operator
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import FLOAT, INT, DType, ScalarType
from .. import aggregates
from ..builder import Builder
from ..inputs.entry import Entry, reads_objects
from ..primitives import elementwise as e
from ..registry import ARRAY_ATTRIBUTES, defines
from ..values import NONE, ObjectRef, Restore, Static, Value, is_scalar, literal, refusal
from . import indexing
from . import operands as o
from .reductions import reduce
from .ufuncs import apply_ufunc

_NOT_A_TIME = literal(np.int64(-(2**63)))
_COMPARISONS: dict[Any, np.ufunc] = {
    **{operator.eq: np.equal, operator.lt: np.less, operator.le: np.less_equal},
    **{operator.ne: np.not_equal, operator.gt: np.greater, operator.ge: np.greater_equal},
}
_UFUNCS: dict[Any, np.ufunc] = {
    **{operator.add: np.add, operator.sub: np.subtract, operator.neg: np.negative},
    **{operator.mul: np.multiply, operator.truediv: np.divide, abs: np.absolute, **_COMPARISONS},
}


@functools.cache
def _interned(dtype: DType) -> DType:
    """One object, so that a key or a variable keeps one value."""
    return dtype


class Times(aggregates.Sequential):
    """The counts, their dtype, and the array itself if the region was given one."""

    description = "a time, or an array of times"

    @classmethod
    def of(cls, counts: Node, dtype: DType) -> "Times":
        return cls([counts, Static(_interned(dtype)), NONE])

    def length(self, b: Builder) -> Node:
        return o.need_array(self[0]).shape[0]

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        counts, dtype, given = map(restore, self)
        if not counts.ndim:
            return counts.view(dtype)
        return made.setdefault(id(counts), counts.view(dtype)) if given is None else given


def _dtype_of(value: Any, _: None) -> DType | None:
    dtype = value.dtype
    is_time = dtype.kind in "mM" and dtype.isnative and not dtype.metadata
    return _interned(dtype) if is_time else None


def _counts_of(value: Any, _: None) -> Any:
    return None if _dtype_of(value, None) is None else value.view(np.int64)


@reads_objects
def _input_value(entry: Entry, plain: ObjectRef, name: str) -> Value:
    is_numpys = plain.kind in (np.ndarray, np.datetime64, np.timedelta64)
    if not is_numpys or _dtype_of(entry.objects[plain.source], None) is None:
        return plain
    counts, dtype = (entry.load(plain.source, part, None, name) for part in (_counts_of, _dtype_of))
    if not isinstance(counts, Node):
        return plain
    return Times([counts, dtype, plain if counts.is_array else NONE])


def _made(kind: type, b: Builder, value: Value, unit: Value = None, /) -> Times:
    units = [] if unit is None else [b.static(unit, "the unit of a time")]
    is_count = is_scalar(value) and value.dtype == INT.dtype
    given = 0 if is_count else b.static(value, "a time")
    is_fixed = is_count or (type(given) is str and given.strip().lower() not in ("now", "today"))
    if not is_fixed or not all(type(one) is str for one in units):
        raise Declined("a time is compiled from a count or a date, and the name of a unit")
    try:
        with warnings.catch_warnings(action="error"):
            sample = kind(given, *units)
    except (ValueError, TypeError, Warning) as error:
        raise Declined(str(error)) from None
    counts = b.convert(value, INT.dtype) if is_count else literal(sample.view(np.int64))
    return Times.of(counts, sample.dtype)


defines(np.datetime64)(functools.partial(_made, np.datetime64))
defines(np.timedelta64)(functools.partial(_made, np.timedelta64))


def _is_missing(b: Builder, counts: Node) -> Node:
    return apply_ufunc(np.equal, b, counts, _NOT_A_TIME)


@defines(np.isnat)
def is_not_a_time(b: Builder, x: Value, /) -> Node:
    if not isinstance(x, Times):
        raise refusal("`np.isnat` of", x)
    return _is_missing(b, x[0])


def _counts_in(b: Builder, value: Value, dtype: DType) -> Node:
    """For a unit that is as fine as the value's own. An integer is a count already."""
    if not isinstance(value, Times):
        if dtype.kind not in "mi" or o.need_number(value).dtype != INT.dtype:
            raise refusal("computing with a time and", value)
        return o.as_dtype(b, value, INT.dtype)
    counts, own = value[0], value[1].value
    units = {np.datetime_data(one) for one in (own, dtype)}
    if len(units) == 1 or np.datetime_data(own)[0] == "generic":
        return o.need_number(counts)
    if any(name in "YM" for name, _ in units):
        raise Declined("converting years or months is not compiled")
    factor = (
        np.ones(1, np.int64).view(f"m{own.str[2:]}").astype(f"m{dtype.str[2:]}").view(np.int64)[0]
    )
    if factor < 1:
        raise Declined("the units of two times are too far apart")
    magnitude = apply_ufunc(np.absolute, b, counts)  # NaT's is negative
    fits = apply_ufunc(np.less, b, magnitude, literal((2**63 - 1) // int(factor)))
    b.guard(
        reduce(b, np.logical_and, fits, None, False) if fits.is_array else fits, "a time is huge"
    )
    scaled = apply_ufunc(np.multiply, b, counts, literal(factor))
    return o.map_elements(b, e.SELECT, INT.dtype, _is_missing(b, counts), _NOT_A_TIME, scaled)


@functools.cache
def _warns_of_bare_counts(kind: ScalarType) -> bool:
    """It does from 2.5."""
    with warnings.catch_warnings(action="always", record=True) as heard:
        np.add(np.ones(1, "m8[s]"), kind.box(1))
    return bool(heard)


@aggregates.operate.register
def _operate(one: Times, b: Builder, function: Any, operands: Sequence[Value]) -> Value:
    given = [x[1].value if isinstance(x, Times) else o.need_number(x).dtype for x in operands]
    try:
        ufunc = _UFUNCS[function]
        *wanted, dtype = ufunc.resolve_dtypes((*given, None))
    except (KeyError, TypeError, OverflowError):
        raise refusal("this operator on", one) from None
    if ufunc is np.divide and dtype.kind != "f":
        raise Declined("dividing a time by a number is not compiled")
    for x, to in zip(operands, wanted, strict=True):
        if is_scalar(x) and to.kind in "mM" and _warns_of_bare_counts(x.type):
            raise Declined("NumPy warns of a number that is taken as a time", "give it a unit")
    counts = [_counts_in(b, x, to) for x, to in zip(operands, wanted, strict=True)]
    missing = (_is_missing(b, x) for x, to in zip(counts, wanted, strict=True) if to.kind in "mM")
    is_missing = functools.reduce(functools.partial(apply_ufunc, np.logical_or, b), missing)
    result = apply_ufunc(ufunc, b, *counts)
    absent = {"b": literal(np.bool_(ufunc is np.not_equal)), "f": literal(np.nan)}
    choices: Any = absent.get(dtype.kind, _NOT_A_TIME), result
    result = o.map_elements(b, e.SELECT, result.dtype, is_missing, *choices)
    return Times.of(result, dtype) if dtype.kind in "mM" else result


@aggregates.update.register
def _update(target: Times, b: Builder, function: Any, value: Value) -> Value:
    if target[0].is_array:
        raise refusal("an augmented assignment to", target)
    return _operate(target, b, function, (target, value))


@aggregates.passed.register
def _passed(first: Times, b: Builder, function: Any, args: Any, keywords: Any) -> Value:
    if not keywords and any(function is k and len(args) < one.nin for k, one in _UFUNCS.items()):
        return _operate(first, b, function, [first, *args])
    return first.length(b) if function is len and not args and not keywords else NotImplemented


@aggregates.item.register
def _item(owner: Times, b: Builder, index: Value) -> Value:
    return Times([indexing.get_item(b, o.need_array(owner[0]), index), owner[1], NONE])


def _stores_missing() -> bool:
    """An older NumPy scales a single NaT like any other count."""
    times = np.zeros(1, "m8[ms]")
    times[0] = np.timedelta64("NaT", "s")
    return bool(np.isnat(times[0]))


@aggregates.set_item.register
def _store(owner: Times, b: Builder, index: Value, value: Value) -> None:
    dtype = owner[1].value
    if not isinstance(value, Times) or not np.can_cast(value[1].value, dtype):
        raise refusal(f"storing in an array of {dtype}", value)
    if is_scalar(value[0]) and value[1].value != dtype and not _stores_missing():
        b.guard(b.test(e.NOT_EQUAL, value[0], _NOT_A_TIME), "NaT is stored in another unit")
    indexing.set_item(b, o.need_array(owner[0]), index, _counts_in(b, value, dtype))


def _as_numbers(b: Builder, owner: Times, args: Sequence[Value], keywords: Any) -> Value:
    dtype = o.dtype_argument(b, args[0]) if len(args) == 1 and not keywords else None
    if dtype not in (INT.dtype, FLOAT.dtype) or dtype is None:
        raise Declined("`astype` of times is compiled to int64 and float64")
    return o.map_elements(b, e.CAST, dtype, owner[0])


@aggregates.attribute.register
def _attribute(owner: Times, b: Builder, name: str) -> Value:
    if name in ("ndim", "shape", "size"):
        return ARRAY_ATTRIBUTES[name](b, owner[0])
    if name != "astype":
        raise refusal(f"`.{name}` of", owner)
    return aggregates.bound(_as_numbers, owner)
