"""Finds the layouts of the user's live containers and objects, a whole column at a time."""

import collections
import itertools
import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.types import INT, scalar_type_of
from .. import layouts as lay
from ..double_mapping import is_mapped_twice
from ..layouts import Kind, Layout, Layouts
from ..values import is_short_tuple
from . import instances, set_objects
from .ownership import is_plain_class
from .signature import ArrayKey, key_of

_CONTAINERS = (list, tuple, collections.deque, dict, collections.Counter, set, frozenset)
_MAX_LAYOUTS, _FEW_VALUES = 64, 32
FEW_LINKED, MANY_LINKED = 16, 1024

# Nanoseconds to copy to the heap, or back.
COST_OF_ITEM, COST_OF_CONTAINER, COST_OF_COLUMN = 30, 500, 40_000
COST_OF_SET = 3000  # beyond that of any container; three times as much to write one back
COST_OF_ARRAY, _COST_OF_CHARACTER = 1000, 10
_COST_OF_LOOKING = 100  # at an item, to find its kind


_range_parts = operator.attrgetter("start", "stop", "step")


def kind_of(value: Any) -> Kind:
    kind = type(value)
    if scalar := scalar_type_of(value):
        return scalar
    if value is None or value is lay.ABSENT:
        return lay.NONE if value is None else value
    if kind is str:
        return lay.CHARACTER if len(value) == 1 else str
    if is_short_tuple(value):
        return lay.Tuple(kind, len(value))
    if kind in _CONTAINERS:
        return kind
    if kind is range and all(scalar_type_of(part) for part in _range_parts(value)):
        return lay.RANGE
    if kind is collections.defaultdict and lay.is_function(value.default_factory):
        return lay.Defaulting(value.default_factory)
    return lay.Instance(kind) if is_plain_class(kind) else lay.OPAQUE


def grouped(values: Sequence[Any]) -> dict[Kind, list[int] | None]:
    """The positions of the values of each kind; None stands for all of them."""
    classes = dict.fromkeys(map(type, values))
    if len(classes) == 1 and _is_one_kind(type(values[0]), values):
        return {kind_of(values[0]): None}
    groups: dict[Kind, Any] = {}
    if list(classes) == [str]:
        is_character = np.fromiter(map(len, values), np.int64, len(values)) == 1
        pairs = (lay.CHARACTER, is_character), (str, ~is_character)
        return {kind: np.flatnonzero(chosen).tolist() for kind, chosen in pairs}
    if len(values) > _FEW_VALUES and 1 < len(classes) <= lay.MAX_ALTERNATIVES:
        identities = np.fromiter(map(id, map(type, values)), np.int64, len(values))
        for one in classes:
            alike = np.flatnonzero(identities == id(one)).tolist()
            for kind, positions in grouped(chosen(values, alike)).items():
                groups.setdefault(kind, []).extend(chosen(alike, positions))
        return groups
    for position, value in enumerate(values):
        groups.setdefault(kind_of(value), []).append(position)
    return groups


def _is_one_kind(kind: type, values: Sequence[Any]) -> bool:
    if kind is int:
        return scalar_type_of(min(values)) is scalar_type_of(max(values)) is INT
    if issubclass(kind, tuple) and kind.__dictoffset__ and any(map(vars, values)):
        return False
    if issubclass(kind, str | tuple):
        lengths = set(map(len, values))
        return len(lengths) == 1 or (kind is str and 1 not in lengths)
    return kind not in (range, collections.defaultdict)


def chosen(values: Sequence[Any], positions: list[int] | None) -> Sequence[Any]:
    return values if positions is None else list(map(values.__getitem__, positions))


def columns_of(kind: Kind, owners: Sequence[Any], names: Iterable[Hashable] = ()) -> dict[Any, Any]:
    """What all the owners hold in each part. Objects also get a column for each of `names`."""

    def joined(parts: Iterable[Iterable[Any]]) -> list[Any]:
        return list(itertools.chain.from_iterable(parts))

    if isinstance(kind, lay.Tuple):
        owners = list(map(_range_parts, owners)) if kind == lay.RANGE else owners
        return {k: list(map(operator.itemgetter(k), owners)) for k in range(kind.length)}
    if isinstance(kind, lay.Instance):
        return instances.columns_of(kind.type, owners, names)
    if lay.is_mapping(kind):
        return {lay.KEY: joined(owners), lay.VALUE: joined(map(dict.values, owners))}
    return {lay.KEY if kind in lay.SETS else lay.ITEM: joined(owners)}


def may_fit(layout: Layout, owner: Any) -> bool:
    """A quick look at the first item, to pick among specialisations. Copying checks them all."""
    if layout.kind is str or isinstance(layout.kind, lay.Instance):
        return True
    if kind_of(owner) != layout.kind:
        return False
    parts = [owner, owner.values()] if lay.is_mapping(layout.kind) else [owner]
    slots = map(layout.slot, layout.offsets()[0])
    # `chain` makes its iterator only as it takes the item, so no thread can come between.
    firsts = (itertools.islice(itertools.chain(part), 1) for part in parts)
    pairs = zip(firsts, slots, strict=True)
    return all(kind_of(item) in slot for first, slot in pairs for item in first)


def scan(
    layouts: Layouts, layout: Layout, owner: Any, spend: Callable[[float], None]
) -> tuple[float, float]:
    """Widen `layout` until it holds the owner. Gives the fixed and the other time of copying that.

    `spend` is told of each part of our own time before it is spent.
    """
    pending: list[tuple[Layout, Sequence[Any]]] = [(layout, [owner])]
    seen, cost, columns = set(), 0.0, 0
    while pending:
        layout, owners = pending.pop()
        if isinstance(layout.kind, lay.Instance):
            owners = with_linked(owners, layouts.of_objects.__contains__)
        if layout.kind in lay.SETS:
            set_objects.require_known()
            cost += COST_OF_SET * len(owners) + 3 * COST_OF_COLUMN
        spend(COST_OF_COLUMN + _cost_of_reading(layout.kind, owners))
        if lay.is_reference(layout.kind):
            owners = _unseen(layouts, layout, owners)
        cost, columns = cost + COST_OF_CONTAINER * len(owners), columns + 1
        seen.add(layout.root)
        if len(seen) > _MAX_LAYOUTS:
            raise Declined("containers nest too deeply", "use a class for their nodes")
        if layout.kind is str:
            cost += _COST_OF_CHARACTER * sum(map(len, owners))
            continue
        if layout.kind is collections.deque and any(one.maxlen is not None for one in owners):
            layouts.mark(layout, lay.BOUNDED)
        if layout.kind in (*lay.SEQUENCES, *lay.SETS):
            layout.root.lengths.update(map(len, owners))
        for name, column in columns_of(layout.kind, owners, layout.parts).items() if owners else ():
            cost += COST_OF_ITEM * len(column)
            slot = attribute_slot(layouts, layout, name)
            for kind, positions in grouped(column).items():
                inner = layouts.admit(slot, kind)
                if lay.is_reference(kind) or isinstance(kind, lay.Tuple):
                    pending.append((inner, chosen(column, positions)))
                elif kind == lay.OPAQUE:
                    cost += _scan_opaque(layouts, inner, chosen(column, positions), spend)
        layout.marks.add(_INHABITED)
    return 2 * COST_OF_COLUMN * columns, cost  # the way back is as long, however little is changed


def array_groups(values: Sequence[Any]) -> list[tuple[ArrayKey | None, list[int]]]:
    """The positions of the arrays that have one shape and layout. Any other value has no key."""
    groups: dict[object, list[int]] = {}
    for position, value in enumerate(values):
        is_array = type(value) is np.ndarray and (value.base is None or not is_mapped_twice(value))
        groups.setdefault(_outline(value) if is_array else None, []).append(position)
    keys = (outline and key_of(values[positions[0]]) for outline, positions in groups.items())
    pairs = zip(keys, groups.values(), strict=True)
    return [(key if isinstance(key, ArrayKey) else None, positions) for key, positions in pairs]


_outline = operator.attrgetter(
    "dtype.type", "dtype", "dtype.isbuiltin", "shape", "strides", "flags.num"
)


def _scan_opaque(
    layouts: Layouts, layout: Layout, values: Sequence[Any], spend: Callable[[float], None]
) -> float:
    """Gives the time that it would take to describe the arrays among them to native code."""
    spend(COST_OF_ARRAY * len(values) / 2)
    cost = 0.0
    for key, positions in array_groups(values):
        if key:
            shape = values[positions[0]].shape
            extents = (lay.Extent(n, n == tiny) for n, tiny in zip(shape, key.tiny, strict=True))
            layouts.admit_array(layout, key.type, tuple(extents))
            layouts.array_bytes += values[positions[0]].nbytes * len(positions)
            cost += COST_OF_ARRAY * len(positions)
        else:
            layouts.mark(layout, lay.HAS_OTHERS)
            for function in dict.fromkeys(filter(lay.is_function, chosen(values, positions))):
                if (
                    len(layout.functions) >= lay.MAX_ALTERNATIVES
                    and function not in layout.functions
                ):
                    layouts.mark(layout, lay.MANY_FUNCTIONS)
                    break
                layouts.admit_function(layout, function)
    return cost


def with_linked(owners: Sequence[Any], is_known: Callable[[int], bool]) -> Sequence[Any]:
    """With more objects of the class, by their links, so that a chain is not a column for each."""
    if len(owners) >= FEW_LINKED:
        return owners
    found, seen = list(owners), set(map(id, owners))
    for owner in itertools.islice(found, MANY_LINKED):  # it grows meanwhile
        for value in instances.values_of(owner):
            if type(value) is type(owner) and id(value) not in seen and not is_known(id(value)):
                found.append(value)
                seen.add(id(value))
    return found


def _cost_of_reading(kind: Kind, owners: Sequence[Any]) -> float:
    if kind is str:
        return 0
    items = 0 if isinstance(kind, lay.Instance) else sum(map(len, owners))
    return COST_OF_CONTAINER * len(owners) * lay.is_reference(kind) + _COST_OF_LOOKING * items


_INHABITED = "inhabited"


def attribute_slot(layouts: Layouts, layout: Layout, name: Hashable) -> lay.Slot:
    """The slot of a part. The objects that were seen before an attribute was known all lack it."""
    is_new = name not in layout.parts and isinstance(layout.kind, lay.Instance)
    if is_new and {_INHABITED, MADE} & layout.marks:
        layouts.admit(layout.slot(name), lay.ABSENT)
    return layout.slot(name)


MADE = "made"  # native code makes objects of this layout, which start with no attributes


def _unseen(layouts: Layouts, layout: Layout, owners: Sequence[Any]) -> Sequence[Any]:
    if layout.kind is str:
        return owners
    fresh = []
    for owner in owners:
        if known := layouts.of_objects.get(id(owner)):
            layouts.unify(known, layout)
        else:
            layouts.of_objects[id(owner)] = layout
            fresh.append(owner)
    return fresh
