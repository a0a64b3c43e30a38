"""How values from different paths pass through the same phis.

A *form* is what the paths have in common. It says which nodes a value needs, so that each path can
be flattened to the same list and the phis built into one value again. Values of different types
share a tag, and each keeps its own nodes.
"""

import dataclasses
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from ..ir.errors import Declined
from ..ir.nodes import CONSTANT, UNDEFINED, Node, constant
from ..ir.types import INT, ArrayType, ScalarType, Type
from .builder import Builder
from .layouts import Layout
from .values import ArrayMethod, HeapRef, ObjectRef, Static, Value, Variant, literal, rebuilt

MAX_ALTERNATIVES = 6


@dataclass(frozen=True)
class Fixed:
    """The same value on every path, which needs no phi."""

    value: Value


@dataclass(frozen=True)
class Varying:
    type: Type
    extents: tuple[Node | None, ...] = ()  # None for one that needs a phi


@dataclass(frozen=True)
class Composite:
    kind: type
    parts: tuple["Form", ...]


@dataclass(frozen=True)
class Tagged:
    alternatives: dict[int, "Form"]


Form = Fixed | Varying | Composite | Tagged
NOTHING = Fixed(UNDEFINED)


def code_of(b: Builder, value: Value) -> int:
    """Values with one code can share phis; values with different codes need a tag."""
    kind: Hashable = value
    if isinstance(value, Node):
        kind = dataclasses.replace(value.array_type, packed=0) if value.is_array else value.type
    elif isinstance(value, HeapRef):
        kind = HeapRef, value.kind
    elif isinstance(value, Layout):
        kind = Layout
    elif isinstance(value, tuple):
        kind = type(value), len(value)
    elif isinstance(value, Static):
        kind = value.value if type(value.value) in (str, ArrayMethod) else id(value.value)
    return b.codes.setdefault(kind, len(b.codes))


def alternatives_of(b: Builder, value: Value) -> dict[int, Value]:
    if value is UNDEFINED:
        return {}
    return value.alternatives if isinstance(value, Variant) else {code_of(b, value): value}


def widened(b: Builder, form: Form, value: Value, outside: Callable[[Node], bool]) -> Form:
    """The narrowest form that holds `form` and `value`. Only nodes `outside` can stay fixed."""
    forms = dict(_by_code(b, form))
    for code, alternative in alternatives_of(b, value).items():
        forms[code] = _widened_alike(b, forms.get(code), alternative, outside)
    if len(forms) > MAX_ALTERNATIVES:
        # It may be following a chain of objects, which have one type once they are on the heap.
        for one in forms.values():
            if isinstance(one, Fixed) and isinstance(one.value, ObjectRef):
                b.entry.on_heap(one.value)
        raise Declined("a variable takes too many different types", "keep it to one type")
    return Tagged(forms) if len(forms) > 1 else next(iter(forms.values()), NOTHING)


def _by_code(b: Builder, form: Form) -> dict[int, Form]:
    match form:
        case Tagged(alternatives):
            return alternatives
        case Fixed(value):
            return dict.fromkeys(alternatives_of(b, value), form)
        case Varying(type):
            return {code_of(b, constant(None, type)): form}
        case Composite(kind, (_, Fixed(layout))) if kind is HeapRef:
            return {code_of(b, rebuilt(HeapRef, (None, layout))): form}
        case Composite(kind, parts):
            return {code_of(b, rebuilt(kind, parts)): form}


def _widened_alike(
    b: Builder, form: Form | None, value: Value, outside: Callable[[Node], bool]
) -> Form:
    if isinstance(value, tuple):
        before = form.parts if isinstance(form, Composite) else (NOTHING,) * len(value)
        parts = (widened(b, old, part, outside) for old, part in zip(before, value, strict=True))
        return Composite(type(value), tuple(parts))
    if isinstance(value, Layout) and isinstance(form, Fixed):
        b.layouts.unify(form.value, value)
    if not isinstance(value, Node):
        return form or Fixed(value)
    assert value.type
    if form is None:
        if value.op is CONSTANT or outside(value):
            return Fixed(value)
        extents = (n if outside(n) else b.representative(n) for n in value.shape)
        return Varying(
            value.type, tuple(n if n.op is CONSTANT or outside(n) else None for n in extents)
        )
    if isinstance(form, Fixed):
        if _is_same(form.value, value):
            return form
        form = Varying(form.value.type, form.value.shape)
    assert isinstance(form, Varying)
    if not isinstance(form.type, ArrayType):
        return form
    packed = min(form.type.packed, value.array_type.packed)
    pairs = zip(form.extents, value.shape, strict=True)
    return Varying(
        dataclasses.replace(form.type, packed=packed),
        tuple(old if old and b.same(old, new) else None for old, new in pairs),
    )


def _is_same(left: Node, right: Node) -> bool:
    # By `repr`, which tells 0.0 from -0.0.
    return left is right or (
        left.op is right.op is CONSTANT and repr(left.attr) == repr(right.attr)
    )


def flattened(b: Builder, form: Form, value: Value) -> list[Node]:
    """The nodes that `value` passes to the phis of `form`."""
    match form:
        case Fixed():
            return []
        case Varying(type, extents):
            if value is UNDEFINED:
                value = constant(type.box(0) if isinstance(type, ScalarType) else UNDEFINED, type)
                value.shape = tuple(literal(0) for _ in extents)
            return [n for n, old in zip(value.shape, extents, strict=True) if not old] + [value]
        case Composite(_, parts):
            values = [UNDEFINED] * len(parts) if value is UNDEFINED else value
            return [n for f, v in zip(parts, values, strict=True) for n in flattened(b, f, v)]
        case Tagged(forms):
            present = alternatives_of(b, value)
            nodes = [value.tag if isinstance(value, Variant) else literal(next(iter(present), -1))]
            for code, alternative in forms.items():
                nodes += flattened(b, alternative, present.get(code, UNDEFINED))
            return nodes


def built(form: Form, phi: Callable[[Type, list[Node]], Node]) -> Value:
    """A value of `form`. `phi(type, shape)` makes its nodes, in the order of `flattened`."""
    match form:
        case Fixed(value):
            return value
        case Varying(type, extents):
            return phi(type, [extent or phi(INT, []) for extent in extents])
        case Composite(kind, parts):
            return rebuilt(kind, [built(part, phi) for part in parts])
        case Tagged(forms):
            return Variant(phi(INT, []), {code: built(one, phi) for code, one in forms.items()})
