"""Python's operators on the user's objects, and on named tuples that define their own."""

import dataclasses
import operator
import sys
import types
from typing import Any

from ...ir.errors import Declined
from ...ir.nodes import Node
from ..builder import Builder
from ..containers import heap
from ..inputs.ownership import is_transparent
from ..merging import for_each_alternative
from ..primitives import elementwise as e
from ..values import (
    HeapRef,
    ObjectRef,
    Static,
    Value,
    is_none,
    is_python_number,
    is_text,
    is_tuple,
    literal,
)
from .classes import class_attribute, class_of, is_by_dataclass, special_method
from .objects import get_attribute

_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


def _names(function: Any) -> tuple[str, str]:
    name = function.__name__.strip("_")
    return f"__{name}__", f"__{_MIRRORED.get(name, f'r{name}')}__"


def is_overloaded(b: Builder, function: Any, operand: Value) -> bool:
    """Whether the operand's class may have a say in what the operator means."""
    if type(operand) is tuple or not is_tuple(operand):
        return heap.is_instance(operand)
    return any(
        is_transparent(class_attribute(b, type(operand), name)[1]) for name in _names(function)
    )


def operate(b: Builder, function: Any, *operands: Value) -> Value:
    (name, reflected), first, last = _names(function), operands[0], operands[-1]
    is_comparison = name.strip("_") in _MIRRORED
    classes = [class_of(one) for one in operands if is_overloaded(b, function, one)]
    tries = []
    if is_overloaded(b, function, first):
        tries.append((name, operands))
    if len(operands) == 2 and is_overloaded(b, function, last):
        is_subclass = len(set(classes)) == 2 and issubclass(*classes[::-1])
        if is_subclass and (is_comparison or _overrides(b, classes, reflected)):
            tries.insert(0, (reflected, operands[::-1]))
        elif (is_comparison or classes != classes[:1] * 2) if tries else _defers(b, first, name):
            tries.append((reflected, operands[::-1]))
    for method, order in tries:
        if (result := _attempt(b, method, order)) is not NotImplemented:
            return for_each_alternative(b, _implemented, result)
    others = [one for one in operands if not is_overloaded(b, function, one)]
    if function in (operator.eq, operator.ne) and all(_defers(b, one, name) for one in others):
        same = literal(False) if others else is_same_object(b, first, last)
        return same if function is operator.eq else b.test(e.INVERT, same)
    raise Declined(f"this operator is not compiled for `{classes[0].__name__}`")


def _overrides(b: Builder, classes: list[type], name: str) -> bool:
    base, derived = (class_attribute(b, kind, name)[1] for kind in classes)
    return base is not derived


def _defers(b: Builder, value: Value, name: str) -> bool:
    """Whether its own method gives `NotImplemented` for an object of the user's."""
    if is_python_number(value):
        return True
    is_plain = is_none(value) or type(value) is tuple or is_text(heap.on_heap(b, value))
    return is_plain and name.strip("_") in _MIRRORED


def _attempt(b: Builder, name: str, operands: tuple[Value, ...]) -> Value:
    kind = class_of(operands[0])
    if name.strip("_") in _MIRRORED and is_by_dataclass(class_attribute(b, kind, name)[1]):
        return _compare_fields(b, name, *operands)
    if method := special_method(b, operands[0], name):
        return b.call(method, *operands)
    if name == "__ne__" and (is_equal := _attempt(b, "__eq__", operands)) is not NotImplemented:
        return b.call(Static(operator.not_), for_each_alternative(b, _implemented, is_equal))
    return NotImplemented


def _compare_fields(b: Builder, name: str, left: Value, right: Value) -> Value:
    kind = class_of(left)
    if not heap.is_instance(right) or class_of(right) is not kind:
        return NotImplemented
    if any(isinstance(one, HeapRef) and one.layout.links() for one in (left, right)):
        raise Declined(f"comparing linked `{kind.__name__}` objects is not compiled")
    declaring: Any = next(base for base in kind.__mro__ if name in vars(base))
    names = [field.name for field in dataclasses.fields(declaring) if field.compare]
    rows = [tuple(get_attribute(b, one, field) for field in names) for one in (left, right)]
    # Since 3.13 it chains `and`, and so may give a NumPy Boolean.
    is_chained = name == "__eq__" and sys.version_info >= (3, 13)
    if is_chained and any(isinstance(one, Node) and not is_python_number(one) for one in rows[0]):
        raise Declined(f"comparing `{kind.__name__}` objects of NumPy's numbers is not compiled")
    return b.call(Static(getattr(operator, name)), *rows)


def _implemented(result: Value) -> Value:
    if isinstance(result, ObjectRef) and result.kind is types.NotImplementedType:
        raise Declined("an operator returns `NotImplemented`")
    return result


def is_same_object(b: Builder, left: Value, right: Value) -> Node:
    """Of two containers or objects. Two that are reached by name are compared at the entry."""
    if isinstance(left, ObjectRef) and isinstance(right, ObjectRef):
        is_same = b.entry.objects[left.source] is b.entry.objects[right.source]
        test = operator.is_ if is_same else operator.is_not
        b.entry.signature.require(test, left.source, right.source)
        return literal(is_same)  # type: ignore[no-any-return]
    return b.test(e.EQUAL, *(heap.on_heap(b, one).address for one in (left, right)))
