"""What the definitions of array operations share: broadcasting, memory order and conversion."""

import contextlib
import functools
import itertools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node, Op, constant
from ...ir.types import FLOAT, INT, NATIVE_DTYPES, ArrayType, DType, ScalarType
from ..builder import Builder
from ..inputs.signature import canonical_order, order_by_strides
from ..primitives import elementwise as e
from ..primitives.arrays import ASSIGN, FILL, PACK, STRIDE_OF, STRIDED, VIEW, Array, ViewParts
from ..primitives.folding import known
from ..values import (
    DTYPE_REMEDY,
    Display,
    Value,
    is_array,
    is_native,
    is_none,
    is_python_number,
    is_scalar,
    literal,
    refusal,
)

EXACT_IN_FLOAT = 2**53
_MAX_PACKED = 64

# Any other way to name a dtype may make NumPy warn, or run the user's code.
_DTYPE_CLASSES = (bool, int, float, complex, *(dtype.type for dtype in NATIVE_DTYPES))
_DTYPE_NAME = re.compile(r"[<>=|]?(\?|[b-zA-Z]\w*)")

ARRAY_FUNCTION = "an array function on"  # whoever called it puts in its name


def need_array(value: Value) -> Node:
    if not is_array(value):
        raise refusal(ARRAY_FUNCTION, value, "give it a NumPy array")
    return need_number(value)


def need_number(value: Value) -> Node:
    """A scalar or an array."""
    if not isinstance(value, Node):
        raise refusal("computing with", value, "use numbers or NumPy arrays")
    return value


@functools.singledispatch
def readable(value: Value, b: Builder) -> Value:
    """The numbers that an aggregate holds just now. Any other value stays as it is."""
    return value


def native(dtype: DType) -> DType:
    if not is_native(dtype):
        raise Declined(f"the dtype {dtype} is not compiled", DTYPE_REMEDY)
    return dtype


def dtype_argument(b: Builder, value: Value) -> DType:
    given = b.static(value, "the dtype")
    is_name = type(given) is str and _DTYPE_NAME.fullmatch(given)
    is_class = any(given is kind for kind in _DTYPE_CLASSES)
    if is_name or is_class or given is None or isinstance(given, np.dtype):
        with contextlib.suppress(TypeError):
            return native(np.dtype(given))
    name = given.__name__ if isinstance(given, type) else repr(given)
    raise Declined(f"the dtype {name} is not compiled", DTYPE_REMEDY)


def flag_argument(b: Builder, value: Value, name: str) -> bool:
    flag = b.static(value, f"`{name}`")
    if type(flag) not in (bool, int) or flag not in (0, 1):
        raise Declined(f"`{name}` is compiled only as True or False")
    return bool(flag)


def axis_argument(b: Builder, value: Value, rank: int) -> int:
    axis = b.static(value, "the axis")
    if isinstance(axis, bool) or not isinstance(axis, int | np.integer) or not -rank <= axis < rank:
        raise Declined(f"{axis!r} is no axis of the array")
    return int(axis) % rank


def axes_argument(b: Builder, value: Value, rank: int) -> tuple[int, ...]:
    """One axis, a tuple of them, or None for all."""
    if is_none(value):
        return tuple(range(rank))
    axes = [axis_argument(b, one, rank) for one in (value if type(value) is tuple else [value])]
    if not axes or len(set(axes)) < len(axes):
        raise Declined("the axes are empty or repeated")
    return tuple(sorted(axes))


def unit_axes(shape: Sequence[Node]) -> list[bool]:
    return [known(extent) == 1 for extent in shape]


def size(b: Builder, shape: Sequence[Node]) -> Node:
    return functools.reduce(functools.partial(b.index, e.MULTIPLY), shape, constant(1, INT))


def new_array(
    b: Builder,
    op: Op,
    args: Sequence[Node],
    dtype: DType,
    shape: Sequence[Node],
    order: Sequence[int] | None = None,
    attr: Any = None,
) -> Node:
    order = canonical_order(range(len(shape)) if order is None else order, unit_axes(shape))
    return b.emit(op, args, attr, ArrayType.dense(dtype, order), shape)


def broadcast_shape(b: Builder, operands: Sequence[Node]) -> list[Node]:
    """Only an extent that is known to be 1 stretches. Any other mismatch is left to NumPy."""
    shape = []
    for axis in range(-max(len(operand.shape) for operand in operands), 0):
        extents = [operand.shape[axis] for operand in operands if len(operand.shape) >= -axis]
        proper = [extent for extent in extents if known(extent) != 1] or extents[:1]
        same = functools.partial(b.require_same, reason="the shapes of the operands differ")
        shape.append(functools.reduce(same, proper))
    return shape


def strides_of(b: Builder, array: Node) -> list[Node]:
    """In elements. That of an axis of length 1 means nothing."""
    rank, type = len(array.shape), array.array_type
    if array.op is VIEW:
        base, _, steps, axes = ViewParts.of(array)
        outer = dict(zip(axes, zip(steps, strides_of(b, base), strict=True), strict=True))
        return [b.index(e.MULTIPLY, *outer.get(axis, (0, 0))) for axis in range(rank)]
    if array.op is STRIDED:
        return list(array.args[1:])
    places = [type.order.index(axis) for axis in range(rank)]
    return [
        size(b, [array.shape[inner] for inner in type.order[place + 1 :]])
        if place >= rank - type.packed
        else b.emit(STRIDE_OF, [array], axis, INT)
        for axis, place in enumerate(places)
    ]


def require_order(b: Builder, array: Node) -> None:
    """For what lays out its result by the array's strides. Of equal ones, NumPy keeps C order."""
    type, is_unit = array.array_type, unit_axes(array.shape)
    if type.overlaps:
        strides = [b.index(e.ABSOLUTE, stride) for stride in strides_of(b, array)]
        for outer, inner in itertools.pairwise(axis for axis in type.order if not is_unit[axis]):
            op = e.GREATER_EQUAL if outer < inner else e.GREATER
            b.guard(b.test(op, strides[outer], strides[inner]), "overlapping axes change places")


def require_no_repeats(array: Node, action: str) -> None:
    if array.array_type.repeats:
        raise Declined(f"{action} a broadcast view is not compiled", "use a copy of it")


def _sample(array: Node) -> Array:
    shape, type = [2 - unit for unit in unit_axes(array.shape)], array.array_type
    own = tuple(1 if axis in type.repeats else extent for axis, extent in enumerate(shape))
    return np.broadcast_to(type.empty(own), shape)


def result_order(arrays: Sequence[Node]) -> tuple[int, ...]:
    """The layout that NumPy gives the result, found by asking it about miniature operands."""
    rank = max(len(array.shape) for array in arrays)
    if all(list(array.array_type.order) == sorted(array.array_type.order) for array in arrays):
        return tuple(range(rank))
    return order_by_strides(np.nditer([*map(_sample, arrays), None], order="K").operands[-1])


def require_cast(source: DType, target: DType) -> None:
    if e.CAST.source(source, target) is None:
        raise Declined(f"converting {source} to {target} is not compiled", "convert to int64 first")


def map_elements(b: Builder, op: e.Elementwise, dtype: DType, *operands: Node) -> Node:
    """Apply `op` to operands that have its loop's dtypes. Scalars alone give a NumPy scalar."""
    if op is e.CAST:
        require_cast(operands[0].dtype, dtype)
    elif op.source(operands[-1].dtype, dtype) is None:
        raise Declined(f"`{op.name}` of {operands[-1].dtype} is not compiled")
    arrays = [operand for operand in operands if operand.is_array]
    if not arrays:
        return b.apply(op, ScalarType(dtype), *operands)
    for array in arrays:
        require_order(b, array)
    return new_array(b, op, operands, dtype, broadcast_shape(b, arrays), result_order(arrays))


def require_between(b: Builder, value: Node, low: float, high: float, reason: str) -> None:
    limits = np.iinfo(value.dtype) if value.dtype.kind in "iu" else None
    tests = []
    if not limits or low > limits.min:
        tests.append(b.test(e.GREATER_EQUAL, value, low))
    if not limits or high < limits.max:
        tests.append(b.test(e.LESS_EQUAL, value, high))
    if tests:
        b.guard(functools.reduce(functools.partial(b.test, e.AND), tests), reason)


def exact_float(b: Builder, number: Node) -> Node:
    """A Python number as a float, for where rounding it first would change the answer."""
    if number.type == INT:
        reason = "an integer is too large for a float to hold exactly"
        require_between(b, number, -EXACT_IN_FLOAT, EXACT_IN_FLOAT, reason)
    return b.convert(number, FLOAT)


def fit_scalar(b: Builder, scalar: Node, dtype: DType) -> Node:
    """A scalar as `dtype`. If it does not fit, NumPy decides whether to wrap or to raise."""
    if dtype.kind in "iu" and scalar.dtype.kind != "b":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        if scalar.dtype.kind == "f":
            scalar = b.convert(scalar, FLOAT)
            high = min(high, 2**62)  # a bound that a float holds exactly
        require_between(b, scalar, low, high, f"a number does not fit {dtype}")
    elif dtype in (np.float32, np.complex64) and scalar.type == INT:
        scalar = exact_float(b, scalar)
    return b.convert(scalar, dtype)


def python_number(b: Builder, number: Node) -> Node:
    """What `number.item()` gives."""
    if number.dtype.kind == "u":
        return b.integer(number, "")
    return b.convert(number, ScalarType(np.dtype(type(number.dtype.type(0).item())), python=True))


def as_dtype(b: Builder, operand: Node, dtype: DType) -> Node:
    if is_python_number(operand):
        return fit_scalar(b, operand, dtype)
    if operand.is_array and operand.dtype != dtype:  # a copy would have a say in the memory order
        require_no_repeats(operand, "converting")
    return operand if operand.dtype.type is dtype.type else map_elements(b, e.CAST, dtype, operand)


def require_writeable(array: Node) -> None:
    if not array.array_type.writeable:
        raise Declined("the array is read-only")


def stretched(
    b: Builder,
    source: Node,
    dtype: DType,
    shape: Sequence[Node],
    order: Sequence[int] | None = None,
) -> Node:
    """A new array that holds `source`, converted and broadcast as an assignment would."""
    if not source.is_array:
        return new_array(b, FILL, [fit_scalar(b, source, dtype)], dtype, shape, order)
    if len(source.shape) > len(shape):
        raise Declined("the value has more axes than the array that it is stored in")
    require_cast(source.dtype, dtype)
    for given, wanted in zip(source.shape[::-1], shape[::-1], strict=False):
        if known(given) != 1:
            b.require_same(given, wanted, "the shapes of the two sides differ")
    return new_array(b, e.CAST, [source], dtype, shape, order)


def assign(b: Builder, target: Node, source: Node) -> None:
    """`target[...] = source`."""
    require_writeable(target)
    values = stretched(b, source, target.dtype, target.shape, target.array_type.order)
    b.emit(ASSIGN, [target, values])


def is_sequence(value: Value) -> bool:
    return type(value) in (tuple, Display)


def _fits(source: DType, target: DType) -> bool:
    return np.can_cast(source, target) or source.kind == target.kind == "f"


def packed(b: Builder, nested: Value, dtype: DType | None = None) -> Node:
    """The array of some numbers that are written out, as in `[[x, 0], [0, y]]`."""
    shape, items = [], [nested]
    while items and all(map(is_sequence, items)) and len(set(map(len, items))) == 1:
        shape.append(literal(len(items[0])))
        items = [part for item in items for part in item]
    if not (shape and 0 < len(items) <= _MAX_PACKED and all(map(is_scalar, items))):
        raise Declined(f"a list is compiled as an array if it has 1 to {_MAX_PACKED} numbers")
    if dtype is None:
        dtype = native(np.array([item.type.box(0) for item in items]).dtype)
    elif not all(is_python_number(item) or _fits(item.dtype, dtype) for item in items):
        raise Declined(f"not every number in the list is sure to fit {dtype}")
    return new_array(b, PACK, [fit_scalar(b, item, dtype) for item in items], dtype, shape)
