"""The real and imaginary parts of numbers and arrays.

`z.real` is a view of another dtype, which the array primitives cannot describe. So it stays a
`Component`, and each operation that reads it gets a new array with the values of that moment. An
operation that would write to that array, or hand out a view of it, is declined.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import INT, ScalarType, part_dtype
from ..builder import Builder
from ..primitives import elementwise as e
from ..primitives.arrays import base_of
from ..registry import defines
from ..values import Component, Method, Static, Value, is_python_number, literal, map_nodes, rebuilt
from .operands import flag_argument, map_elements, need_number
from .ufuncs import apply_ufunc

_PARTS = {"real": e.REAL, "imag": e.IMAG}
_OF_NUMPYS_SCALARS = (
    "all any astype clip conj copy dtype item max mean min ndim round shape size sum"
)


def _read(b: Builder, number: Node, name: str) -> Node:
    dtype = part_dtype(number.dtype)
    if is_python_number(number):
        return b.apply(_PARTS[name], ScalarType(dtype, python=True), number)
    return map_elements(b, _PARTS[name], dtype, number)


def component(name: str, b: Builder, val: Value, /) -> Value:
    number = need_number(val)
    if number.dtype.kind == "c":
        return Component(number, Static(name)) if number.is_array else _read(b, number, name)
    if not isinstance(number.type, ScalarType):
        if name == "imag":
            raise Declined("`.imag` of a real array is not compiled", "use `np.zeros_like`")
        return number
    kind = INT if number.type.python and number.dtype.kind == "b" else number.type
    return b.convert(number if name == "real" else literal(0), kind)


defines(np.real, attribute="real")(functools.partial(component, "real"))
defines(np.imag, attribute="imag")(functools.partial(component, "imag"))


@defines(method="conj")
@defines(method="conjugate")
def conjugate(b: Builder, number: Node, /) -> Value:
    if number.dtype.kind != "c":
        return component("real", b, number)
    if isinstance(number.type, ScalarType):
        return b.apply(e.CONJUGATE, number.type, number)
    return apply_ufunc(np.conjugate, b, number)


def is_attribute_of_number(number: Node, name: str) -> bool:
    """Whether a scalar has this attribute or method of arrays, and it compiles."""
    is_numpys = name in _OF_NUMPYS_SCALARS.split() and not is_python_number(number)
    return is_numpys or name in (*_PARTS, "conjugate")


@defines(np.angle)
def angle(b: Builder, /, z: Value, deg: Value = False) -> Node:
    number = need_number(z)
    if number.dtype.kind != "c":
        radians = apply_ufunc(np.arctan2, b, literal(0), number)
    else:
        parts = (map_elements(b, op, part_dtype(number.dtype), number) for op in (e.IMAG, e.REAL))
        radians = apply_ufunc(np.arctan2, b, *parts)
    in_degrees = flag_argument(b, deg, "deg")
    return apply_ufunc(np.multiply, b, radians, literal(180 / math.pi)) if in_degrees else radians


def _has_component(values: tuple[Value, ...]) -> bool:
    return type(values) is Component or any(
        _has_component(v) for v in values if isinstance(v, tuple)
    )


def reading_components(b: Builder, operation: Callable[..., Value], *values: Value) -> Value:
    """`operation(*values)`, with an array in place of each component."""
    if not _has_component(values):
        return operation(*values)
    copies: dict[Node, Component] = {}

    def with_arrays(value: Value) -> Value:
        if isinstance(value, Component):
            copy = _read(b, value.array, value.name.value)
            copies[copy] = value
            return copy
        return rebuilt(type(value), map(with_arrays, value)) if isinstance(value, tuple) else value

    def require_unseen(node: Node) -> None:
        if base_of(node) in copies:
            reason = "`.real` and `.imag` of an array are compiled only for reading"
            raise Declined(reason, "use a `.copy()` of it")

    since, operands = len(b.written), with_arrays(values)
    result = operation(*operands)
    if isinstance(result, Method):
        return Method(result.function, values[0])
    map_nodes((result, *b.written[since:], *b.at.fields.values()), require_unseen)
    return result


def part_of_item(b: Builder, get_item: Callable[..., Value], owner: Value, index: Value) -> Value:
    """`z.real[i]` is `z[i].real`, which reads no other element."""
    if isinstance(owner, Component):
        return component(owner.name.value, b, reading_components(b, get_item, owner.array, index))
    return reading_components(b, get_item, owner, index)
