"""How values from different paths pass through the same phis.

A *phi type* is what the paths have in common. It says which nodes a value needs, so that each path
can be flattened to the same list and the phis built into one value again. Values of different types
share a tag, and each keeps its own nodes.
"""

import dataclasses
import functools
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from ..ir.errors import Declined
from ..ir.nodes import CONSTANT, PARAMETER, UNDEFINED, Marker, Node, constant
from ..ir.types import INT, ArrayType, ScalarType, Type
from .builder import Builder
from .layouts import Layout
from .values import (
    ArrayMethod,
    Closure,
    HeapRef,
    ObjectRef,
    Static,
    Ticket,
    Value,
    Variant,
    literal,
    rebuilt,
)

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
    parts: tuple["PhiType", ...]


@dataclass(frozen=True)
class Tagged:
    alternatives: dict[int, "PhiType"]


PhiType = Fixed | Varying | Composite | Tagged
NOTHING = Fixed(UNDEFINED)


def code_of(b: Builder, value: Value) -> int:
    """Values with one code can share phis; values with different codes need a tag."""
    kind: Hashable = value
    if isinstance(value, Node):
        kind = _unpacked(value.array_type) if value.is_array else value.type
    elif isinstance(value, HeapRef):
        kind = HeapRef, value.kind
    elif isinstance(value, Layout | Ticket):
        kind = type(value).__name__, None
    elif isinstance(value, Closure):
        kind = value.definition, code_of(b, value.frame)
    elif isinstance(value, tuple):
        kind = type(value), len(value)
    elif isinstance(value, Static):
        kind = value.value if type(value.value) in (str, ArrayMethod) else id(value.value)
    elif hasattr(value, "site"):  # a frame, which is made anew in each pass
        kind = value.site
    return b.codes.setdefault(kind, len(b.codes))


@functools.lru_cache(maxsize=256)
def _unpacked(type: ArrayType) -> ArrayType:
    return dataclasses.replace(type, packed=0)


def alternatives_of(b: Builder, value: Value) -> dict[int, Value]:
    if value is UNDEFINED:
        return {}
    return value.alternatives if isinstance(value, Variant) else {code_of(b, value): value}


def widened(
    b: Builder, phi_type: PhiType, value: Value, outside: Callable[[Node], bool]
) -> PhiType:
    """The narrowest that holds `phi_type` and `value`. Only nodes `outside` can stay fixed."""
    phi_types = dict(_by_code(b, phi_type))
    for code, alternative in alternatives_of(b, value).items():
        phi_types[code] = _widened_alike(b, phi_types.get(code), alternative, outside)
    # Objects in a chain, or a list and its successors, have one type once they are on the heap.
    for one in phi_types.values() if len(phi_types) > 1 else ():
        if isinstance(one, Fixed) and isinstance(one.value, ObjectRef):
            has_successor = b.codes.get((HeapRef, one.value.kind)) in phi_types
            if has_successor or len(phi_types) > MAX_ALTERNATIVES:
                b.entry.on_heap(one.value)
    if len(phi_types) > MAX_ALTERNATIVES:
        raise Declined("a variable takes too many different types", "keep it to one type")
    return Tagged(phi_types) if len(phi_types) > 1 else next(iter(phi_types.values()), NOTHING)


def _by_code(b: Builder, phi_type: PhiType) -> dict[int, PhiType]:
    match phi_type:
        case Tagged(alternatives):
            return alternatives
        case Fixed(value):
            return dict.fromkeys(alternatives_of(b, value), phi_type)
        case Varying(type):
            return {code_of(b, constant(None, type)): phi_type}
        case Composite(kind, (_, Fixed(layout))) if kind is HeapRef:
            return {code_of(b, rebuilt(HeapRef, (None, layout))): phi_type}
        case Composite(kind, (Fixed(definition), _, Fixed(frame), *_)) if kind is Closure:
            return {code_of(b, Closure(definition, None, frame, (), ())): phi_type}
        case Composite(kind, parts):
            return {code_of(b, rebuilt(kind, parts)): phi_type}


def _widened_alike(
    b: Builder, phi_type: PhiType | None, value: Value, outside: Callable[[Node], bool]
) -> PhiType:
    if isinstance(value, tuple):
        before = phi_type.parts if isinstance(phi_type, Composite) else (NOTHING,) * len(value)
        parts = (widened(b, old, part, outside) for old, part in zip(before, value, strict=True))
        return Composite(type(value), tuple(parts))
    if isinstance(value, Layout) and isinstance(phi_type, Fixed):
        b.layouts.unify(phi_type.value, value)
    if isinstance(value, Ticket) and isinstance(phi_type, Fixed):
        return Fixed(Ticket(phi_type.value.scopes | value.scopes))
    if not isinstance(value, Node):
        return phi_type or Fixed(value)
    assert value.type
    if phi_type is None:
        if value.op is CONSTANT or outside(value):
            return Fixed(value)
        extents = (n if outside(n) else b.representative(n) for n in value.shape)
        return Varying(
            value.type, tuple(n if n.op is CONSTANT or outside(n) else None for n in extents)
        )
    if isinstance(phi_type, Fixed):
        if _is_same(phi_type.value, value):
            return phi_type
        phi_type = Varying(phi_type.value.type, phi_type.value.shape)
    assert isinstance(phi_type, Varying)
    if not isinstance(phi_type.type, ArrayType):
        return phi_type
    packed = min(phi_type.type.packed, value.array_type.packed)
    pairs = zip(phi_type.extents, value.shape, strict=True)
    return Varying(
        dataclasses.replace(phi_type.type, packed=packed),
        tuple(old if old and b.same(old, new) else None for old, new in pairs),
    )


def kinds_in(b: Builder, value: Value, path: tuple[int, ...] = ()) -> set[tuple[int, ...]]:
    """The code of each alternative of each part, with the way to it."""
    kinds = set()
    for code, one in alternatives_of(b, value).items():
        kinds.add((*path, code))
        for k, part in enumerate(one) if isinstance(one, tuple) else ():
            kinds |= kinds_in(b, part, (*path, code, k))
    return kinds


def as_wide_as(b: Builder, phi_type: PhiType, earlier: PhiType) -> PhiType:
    """Widened by what the same loop needed before, as far as that holds in the present graph."""
    phi_types = dict(_by_code(b, phi_type))
    for code, old in _by_code(b, earlier).items():
        match phi_types.get(code), old:
            case None, _ if _is_portable(old):
                phi_types[code] = old
            case Composite(kind, parts), Composite():
                pairs = zip(parts, old.parts, strict=True)
                phi_types[code] = Composite(kind, tuple(as_wide_as(b, *pair) for pair in pairs))
            case Fixed(Node() as node), Varying(type, extents):
                kept = (n if was else None for n, was in zip(node.shape, extents, strict=True))
                phi_types[code] = _widened_alike(b, Varying(type, tuple(kept)), node, bool)
    return Tagged(phi_types) if len(phi_types) > 1 else next(iter(phi_types.values()), NOTHING)


def _is_portable(phi_type: PhiType) -> bool:
    """Whether it refers to no node of the graph in which it was found."""

    def lasts(node: Node | None) -> bool:
        return not node or node.op is CONSTANT or (node.op is PARAMETER and bool(node.attr))

    match phi_type:
        case Fixed(Node() as node):
            return lasts(node)
        case Fixed(value):
            return isinstance(value, Layout | Static | Marker)
        case Varying(_, extents):
            return all(map(lasts, extents))
    parts = phi_type.parts if isinstance(phi_type, Composite) else phi_type.alternatives.values()
    return all(map(_is_portable, parts))


def _is_same(left: Node, right: Node) -> bool:
    # By `repr`, which tells 0.0 from -0.0.
    return left is right or (
        left.op is right.op is CONSTANT and repr(left.attr) == repr(right.attr)
    )


def flattened(b: Builder, phi_type: PhiType, value: Value) -> list[Node]:
    """The nodes that `value` passes to the phis of `phi_type`."""
    match phi_type:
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
        case Tagged(phi_types):
            present = alternatives_of(b, value)
            nodes = [value.tag if isinstance(value, Variant) else literal(next(iter(present), -1))]
            for code, alternative in phi_types.items():
                nodes += flattened(b, alternative, present.get(code, UNDEFINED))
            return nodes


def built(phi_type: PhiType, phi: Callable[[Type, list[Node]], Node]) -> Value:
    """A value of `phi_type`. `phi(type, shape)` makes its nodes, in the order of `flattened`."""
    match phi_type:
        case Fixed(value):
            return value
        case Varying(type, extents):
            return phi(type, [extent or phi(INT, []) for extent in extents])
        case Composite(kind, parts):
            return rebuilt(kind, [built(part, phi) for part in parts])
        case Tagged(phi_types):
            return Variant(phi(INT, []), {code: built(one, phi) for code, one in phi_types.items()})
