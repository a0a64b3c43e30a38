"""`copy.deepcopy`. Each container is copied as it is, and then its mutable parts are replaced."""

import copy
import copyreg
import enum
import functools
from collections.abc import Hashable

import numpy as np

from ...ir.control import TEST, TRIPS
from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import BOOL
from .. import layouts as lay
from ..builder import Builder
from ..containers import heap, lists, sets, tables
from ..layouts import Layout, Slot
from ..merging import choose, for_each_alternative, repeat
from ..primitives import elementwise as e
from ..registry import defines, member_of, with_containers
from ..values import HeapRef, Static, Value, is_array, is_tuple, literal, rebuilt, refusal
from .classes import special_method
from .instantiation import shallow_copy

_IDENTITY_OF_ARRAY = heap.routine("identity_of_array")


def _is_mutable(layout: Layout) -> bool:
    """Whether a deep copy of such a value is, or holds, a new object."""
    kind = layout.kind
    if isinstance(kind, lay.Tuple) or kind is tuple:
        return any(map(_has_mutable, layout.parts.values()))
    is_enum = isinstance(kind, lay.Instance) and issubclass(kind.type, enum.Enum)
    return kind == lay.OPAQUE or (lay.is_reference(kind) and kind is not str and not is_enum)


def _has_mutable(slot: Slot) -> bool:
    return any(map(_is_mutable, slot.values()))


class _Copier:
    def __init__(self, b: Builder) -> None:
        self.b, self.site = b, b.site
        self.memo = tables.new_table(b, dict)  # the address of each copy, by its original's

    def copy(self, value: Value, around: tuple[Layout, ...]) -> Value:
        if is_tuple(value):
            return rebuilt(type(value), [self.copy(part, around) for part in value])
        if is_array(value):  # which may be one with another, unseen
            raise refusal("`deepcopy` of a tuple that holds", value, "copy each array")
        if not isinstance(value := heap.on_heap(self.b, value), HeapRef):
            heap.kind_of(value)  # which refuses all but numbers and the like
            return value
        if not _is_mutable(value.layout):
            return value
        if value.kind == lay.OPAQUE:
            return self._array(value)
        if value.layout.root in around:
            raise Declined("`deepcopy` of linked objects is not compiled", "give them a `copy`")
        known = self._known(value.address)
        make = functools.partial(self._container, value, (*around, value.layout.root))
        return value._replace(
            address=choose(self.b, self.b.convert(known, BOOL), lambda: known, make)
        )

    def _known(self, identity: Node) -> Node:
        known: Node = tables.get(self.b, self.memo, identity, literal(0))
        return known

    def _array(self, box: HeapRef) -> Value:
        b = self.b

        def copied(array: Value) -> Value:
            if not is_array(array):
                raise refusal("`deepcopy` of", array)
            identity = heap.run(b, _IDENTITY_OF_ARRAY, box.address)
            b.guard(b.test(e.EQUAL, self._known(identity), 0), "`deepcopy` meets an array twice")
            tables.set_item(b, self.memo, identity, literal(1))
            return b.call(Static(np.copy), array)

        return for_each_alternative(b, copied, heap.unboxed(b, box))

    def _container(self, original: HeapRef, around: tuple[Layout, ...]) -> Node:
        b, layout = self.b, original.layout
        b.site = site = self.site, tuple(map(id, around))
        if lay.is_table(layout.kind) and _has_mutable(layout.slot(lay.KEY)):
            raise Declined("`deepcopy` of keys that are objects is not compiled")
        made: HeapRef = self._shallow(original)
        b.layouts.unify(layout, made.layout)
        tables.set_item(b, self.memo, original.address, made.address)
        names = [name for name, slot in layout.parts.items() if _has_mutable(slot)]

        def deepen(name: Hashable, address: Node) -> None:
            part = heap.read(b, layout, name, address, unbox=False)
            for_each_alternative(
                b, lambda one: heap.write(b, made, name, address, self.copy(one, around)), part
            )

        def step(carried: tuple[Node]) -> tuple[Node]:
            b.entry.users_loops.add(b.at.graph.id)  # Python interprets this loop too
            b.emit(TRIPS, [count])
            b.emit(TEST, [b.test(e.LESS, carried[0], count)])
            deepen(names[0], heap.item_address(b, made, carried[0]))
            return (b.index(e.ADD, carried[0], 1),)

        if isinstance(layout.kind, lay.Instance):
            for name in names:
                deepen(name, made.address)
        elif names:
            count, b.site = heap.header(b, made, lay.LENGTH), site
            repeat(b, (literal(0),), step)
        return made.address

    def _shallow(self, original: HeapRef) -> Value:
        b, kind = self.b, original.kind
        if kind in lay.SETS:  # it is built again from a list, which may change its order
            made = sets.new_set(b, kind)
            sets.update(b, made, lists.make_list(b, original))
            return made
        if kind in (list, tuple):
            return lists.duplicate(b, original)
        if not isinstance(kind, lay.Instance):
            return member_of(kind, "copy")(b, original)  # type: ignore[misc]
        if special_method(b, original, "__deepcopy__") or kind.type in copyreg.dispatch_table:
            raise refusal("`deepcopy` of", original)
        return shallow_copy(b, original)


@defines(copy.deepcopy)
@with_containers
def deep_copy(b: Builder, x: Value, /) -> Value:
    if is_array(x):
        return b.call(Static(np.copy), x)
    return _Copier(b).copy(x, ())
