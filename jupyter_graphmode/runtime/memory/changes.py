"""Finds what a region changed in the user's containers and objects, a whole layout at a time.

The heap's words are compared with those that were copied in. Only what differs is written, so the
rest keeps its identity, and whatever other threads have done to it.
"""

import collections
import operator
from collections.abc import Hashable, Iterator
from itertools import islice, repeat
from typing import Any

import numpy as np

from ...ir.types import ScalarType
from ...ops import layouts as lay
from ...ops.inputs import cache_objects, instances, layout_inference
from ...ops.layouts import Layout
from ...ops.primitives.arrays import Array
from .packing import item_places
from .transactions import Transaction
from .unpacking import Unpacker

_LEAST_RUN = 4  # of changed items, on average, for which slices are faster than indices


def add_changes(writes: Transaction, unpacker: Unpacker) -> None:
    for layout in unpacker.heap.originals:
        if lay.CHANGED in layout.marks:
            if isinstance(layout.kind, lay.Instance):
                _Changes(writes, unpacker, layout).of_instances()
            elif lay.is_mapping(layout.kind):
                _ContainerChanges(writes, unpacker, layout).of_mappings()
            elif lay.EDITED in layout.marks:
                _ContainerChanges(writes, unpacker, layout).of_sequences()
            else:
                _ContainerChanges(writes, unpacker, layout).of_appends()
    for packed in unpacker.heap.sets:
        if lay.CHANGED in packed.layout.marks and (which := packed.changed(unpacker.heap.words)):
            donors: list[set[Any]] = [set() for _ in which]
            unpacker.fill_sets(packed.layout, donors, packed.addresses[which])
            unpacker.heap.nanoseconds += 3 * layout_inference.COST_OF_SET * len(which)
            packed.write_back(writes, which, donors)
    for address, wrapper in unpacker.heap.caches.items():
        calls = unpacker.heap.words[[address + lay.HITS, address + lay.MISSES]].tolist()
        writes.add(*cache_objects.adding(wrapper, calls))
    unpacker.finish()


class _Changes:
    """An *origin* is the position of an item among all that the layout's originals held."""

    def __init__(self, writes: Transaction, unpacker: Unpacker, layout: Layout) -> None:
        self.writes, self.unpacker, self.layout, self.heap = writes, unpacker, layout, unpacker.heap
        originals = self.originals = self.heap.originals[layout]
        self.owners, self.headers = originals.owners, np.array(originals.addresses)
        self.offsets, self.width = layout.offsets()
        chunks = originals.words or [np.empty(0)]
        self.before = chunks[0] if len(chunks) == 1 else np.concatenate(chunks, axis=1)
        self.heap.nanoseconds += layout_inference.COST_OF_COLUMN
        self.heap.nanoseconds += layout_inference.COST_OF_CONTAINER * len(self.owners)

    def differs(self, name: Hashable, places: Array, origins: Array | slice) -> Array:
        start, width = self.offsets[name], self.layout.slot(name).width()
        found = np.zeros(len(places), bool)
        for offset in range(start, start + width):
            found |= self.heap.words[offset:][places] != self.before[offset][origins]
        return found

    def old(self, name: Hashable, origins: Array) -> Iterator[Any]:
        return _picked(self.originals.columns[name], origins)

    def new(self, name: Hashable, places: Array, displaced: Array | None = None) -> list[Any]:
        """A search finds NaN only by identity, so a `displaced` one is taken to have moved."""
        slot = self.layout.slot(name)
        values = self.unpacker.load(slot, places + self.offsets[name])
        has_floats = any(isinstance(kind, ScalarType) and kind.dtype.kind == "f" for kind in slot)
        offset = self.offsets[name] + slot.tag_words
        if (
            not has_floats
            or displaced is None
            or not np.isnan(self.before[offset].view(float)).any()
        ):
            return values
        spare = collections.defaultdict(list)
        lost = displaced[np.isnan(self.before[offset][displaced].view(float))][::-1]
        for value, bits in zip(self.old(name, lost), self.before[offset][lost], strict=True):
            if isinstance(value, float | np.floating):
                spare[type(value), bits].append(value)
        if spare:
            words = self.heap.words[places + offset]
            for k in np.flatnonzero(np.isnan(words.view(float))):
                if same := spare.get((type(values[k]), words[k])):
                    values[k] = same.pop()
        return values

    def of_instances(self) -> None:
        kind = self.layout.kind.type
        for name in self.layout.attributes():
            changed = np.flatnonzero(self.differs(name, self.headers, slice(None)))
            owners, olds = list(_picked(self.owners, changed)), self.old(name, changed)
            shared, is_plain = (
                instances.in_class(kind, name),
                instances.is_plainly_stored(kind, name),
            )
            read: Any = getattr if is_plain else dict.get
            write: Any = object.__setattr__ if is_plain else operator.setitem
            owners = owners if is_plain else list(map(vars, owners))
            if is_plain and shared is not lay.ABSENT and not instances.is_descriptor(shared):
                olds = iter([shared if old is lay.ABSENT else old for old in olds])
            self.writes.expect(map(read, owners, repeat(name), repeat(lay.ABSENT)), olds)
            values = self.new(name, self.headers[changed], changed)
            self.writes.add(write, owners, repeat(name), values)


class _ContainerChanges(_Changes):
    def __init__(self, writes: Transaction, unpacker: Unpacker, layout: Layout) -> None:
        super().__init__(writes, unpacker, layout)
        self.data, self.lengths = (
            self.heap.words[self.headers + k] for k in (lay.DATA, lay.LENGTH)
        )
        self.had = np.array(self.originals.lengths)
        self.starts = self.had.cumsum() - self.had  # the first origin of each
        self.gained = np.maximum(self.lengths - self.had, 0)

    def gained_places(self) -> Array:
        return item_places(self.data + self.had * self.width, self.gained, self.width)

    def expect_lengths(self, which: Array) -> None:
        self.writes.expect_lengths(_picked(self.owners, which), self.had[which].tolist())

    def extend(self, targets: list[Any], items: list[Any]) -> None:
        grown = self.gained.nonzero()[0]
        ends = self.gained[grown].cumsum()
        parts = _cut(items, ends - self.gained[grown], ends)
        self.writes.add(operator.iadd, _picked(targets, grown), parts)

    def of_appends(self) -> None:
        self.extend(self.owners, self.new(lay.ITEM, self.gained_places()))

    def of_sequences(self) -> None:
        if lay.RESIZED not in self.layout.marks:
            places = item_places(self.data, self.had, self.width)
            changed = self.differs(lay.ITEM, places, slice(None)).nonzero()[0]
            self.overwrite(self.owners, changed, self.new(lay.ITEM, places[changed], changed))
        elif self.layout.kind is list:
            self.expect_lengths((self.lengths != self.had).nonzero()[0])
            self.edit(self.owners)
        else:
            self.edit_deques()

    def edit_deques(self) -> None:
        """A deque has no slices. If it was resized, a list is edited and then refills it."""
        is_resized = (self.lengths != self.had) | (self.heap.words[self.headers + lay.ROOM] != 0)
        resized, targets = is_resized.nonzero()[0], self.owners.copy()
        deques, counts = list(_picked(self.owners, resized)), self.had[resized].tolist()
        lists = list(self.old_runs(self.starts[resized], self.had[resized]))
        for position, items in zip(resized.tolist(), lists, strict=True):
            targets[position] = items
        self.expect_lengths(resized)
        self.writes.expect_lists(map(list, map(islice, deques, counts)), lists)
        self.edit(targets)
        self.writes.add(list.extend, lists, map(islice, deques, counts, repeat(None)))
        self.writes.add(collections.deque.clear, deques)
        self.writes.add(collections.deque.extend, deques, lists)

    def edit(self, targets: list[Any]) -> None:
        """What another thread has appended to a target stays in it."""
        common = np.minimum(self.had, self.lengths)
        places = item_places(self.data, common, self.width)
        lost = item_places(self.starts + common, self.had - common, 1)
        origins = item_places(self.starts, common, 1) if len(lost) else slice(None)
        changed = self.differs(lay.ITEM, places, origins).nonzero()[0]
        places = np.concatenate([places[changed], self.gained_places()])
        changed = changed if isinstance(origins, slice) else origins[changed]
        items = self.new(lay.ITEM, places, np.concatenate([changed, lost]))
        self.overwrite(targets, changed, items)
        self.extend(targets, items[len(changed) :])
        if len(lost):
            shrunk = (common < self.had).nonzero()[0]
            owners, first, had = list(_picked(targets, shrunk)), common[shrunk], self.had[shrunk]
            now = map(operator.getitem, owners, _slices(first, had))
            self.writes.expect_lists(now, self.old_runs(self.starts[shrunk] + first, had - first))
            self.writes.add(operator.delitem, owners, _slices(first, had))

    def old_runs(self, origins: Array, counts: Array) -> Iterator[list[Any]]:
        return _cut(self.originals.columns[lay.ITEM], origins, origins + counts)

    def overwrite(self, targets: list[Any], changed: Array, items: list[Any]) -> None:
        is_edge = np.ones(len(changed) + 1, bool)  # of a run of changed items
        is_edge[1:-1] = changed[1:] != changed[:-1] + 1
        is_edge[changed.searchsorted(self.starts)] = True
        edges = is_edge.nonzero()[0]
        has_slices = collections.deque not in map(type, targets)
        by_slices = has_slices and _LEAST_RUN * len(edges) <= len(changed)
        first = changed[edges[:-1]] if by_slices else changed
        which = self.starts.searchsorted(first, "right") - 1
        owners, positions = list(_picked(targets, which)), first - self.starts[which]
        if by_slices:
            counts = edges[1:] - edges[:-1]
            now = map(operator.getitem, owners, _slices(positions, positions + counts))
            self.writes.expect_lists(now, self.old_runs(first, counts))
            runs = _cut(items, edges[:-1], edges[1:])
            self.writes.add(operator.setitem, owners, _slices(positions, positions + counts), runs)
        else:
            keys = positions.tolist()
            self.writes.expect(map(operator.getitem, owners, keys), self.old(lay.ITEM, changed))
            self.writes.add(operator.setitem, owners, keys, items)

    def of_mappings(self) -> None:
        places = item_places(self.data, self.lengths, self.width)
        places = places[self.heap.words[places] == lay.LIVE]
        counts = self.heap.words[self.headers + lay.COUNT]
        which = np.repeat(np.arange(len(counts)), counts)
        if lay.SHRUNK in self.layout.marks:
            origins = self.surviving(places, which, counts)
        else:
            origins = item_places(self.starts, counts, 1)
            origins[origins >= (self.starts + self.had)[which]] = -1
        stayed, added = np.flatnonzero(origins >= 0), np.flatnonzero(origins < 0)
        is_gone = np.ones(self.had.sum(), bool)
        is_gone[origins[stayed]] = False
        gone = np.flatnonzero(is_gone)
        changed = stayed[self.differs(lay.VALUE, places[stayed], origins[stayed])]
        displaced = np.concatenate([origins[changed], gone])
        values = self.new(lay.VALUE, places[np.concatenate([changed, added])], displaced)

        holders = list(_picked(self.owners, np.searchsorted(self.starts, displaced, "right") - 1))
        old_keys, count = list(self.old(lay.KEY, displaced)), len(changed)
        now = map(dict.get, holders, old_keys, repeat(lay.ABSENT))
        self.writes.expect(now, self.old(lay.VALUE, displaced))
        owners, keys = list(_picked(self.owners, which[added])), self.new(lay.KEY, places[added])
        if len(gone):  # a key may have been taken out and put back
            self.expect_lengths(np.unique(which[added]))
            self.writes.add(dict.pop, holders[count:], old_keys[count:], repeat(None))
        else:
            self.writes.expect(map(dict.__contains__, owners, keys), repeat(False, len(keys)))
        self.writes.add(dict.__setitem__, holders[:count] + owners, old_keys[:count] + keys, values)

    def surviving(self, places: Array, which: Array, counts: Array) -> Array:
        """The origin of each entry that was never taken out, and -1 for the others."""
        old = self.originals.columns[lay.KEY]
        spans = zip(self.starts.tolist(), (self.starts + self.had).tolist(), strict=True)
        tables = [dict(zip(old[i:j], range(i, j), strict=True)) for i, j in spans]
        found = map(dict.get, _picked(tables, which), self.new(lay.KEY, places), repeat(-1))
        origins = np.fromiter(found, np.int64, len(places))
        is_added = origins < 0
        is_added[~is_added] = self.differs(lay.KEY, places[~is_added], origins[~is_added])
        is_added[1:] |= (origins[1:] < origins[:-1]) & (which[1:] == which[:-1])
        # Entries stand in the order of insertion, so all that follow an added one are added too.
        so_far = np.concatenate([[0], np.cumsum(is_added)])
        return np.where(so_far[1:] > so_far[np.cumsum(counts) - counts][which], -1, origins)


def _picked(items: list[Any], positions: Array) -> Iterator[Any]:
    if len(items) == 1:
        return repeat(items[0], len(positions))
    return map(operator.getitem, repeat(items), positions.tolist())


def _slices(starts: Array, stops: Array) -> Iterator[slice]:
    """Lazy, since many live slices would keep the garbage collector busy."""
    return map(slice, starts.tolist(), stops.tolist())


def _cut(items: list[Any], starts: Array, stops: Array) -> Iterator[Any]:
    return map(operator.getitem, repeat(items), _slices(starts, stops))
