"""Copies the user's containers and objects to the heap, a whole column at a time."""

import collections
import contextlib
import itertools
import math
import operator
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from ...backend.abi import boxed_arrays as boxed
from ...backend.abi.frame import (
    HEAP_ADDRESS,
    HEAP_END,
    HEAP_HASHER,
    HEAP_START,
    HEAP_TEXTS,
    HEAP_TOP,
)
from ...backend.emit.program import code_of, unpacked_axes
from ...ir.types import ScalarType
from ...ops import layouts as lay
from ...ops.inputs import cache_objects, instances, layout_inference, set_objects
from ...ops.inputs.entry import HeapInput
from ...ops.layouts import Layout, Slot
from ...ops.primitives.arrays import Array
from .arena import address_of
from .reservations import Reservation
from .set_tables import FIRST_ORIGINAL, PackedSets, headers_at

_LEAST_GARBAGE = 1 << 24
_MAX_SPARE_WORDS = 1 << 21
_WORDS_PER_POLL = 2000  # that may be compared with the user's objects, on average

Columns = dict[Hashable, list[Any]]


class Misfit(Exception):
    """The contents are not those that the region was specialised for, or are too large."""


class Originals:
    """The user's mutable objects of one layout, and what they held when they were copied."""

    def __init__(self) -> None:
        self.owners: list[Any] = []
        self.addresses: list[int] = []
        self.lengths: list[int] = []
        self.columns: Columns = {}
        self.words: list[Array] = []  # see `words_at`; only if the region may overwrite them

    def add(
        self, owners: list[Any], addresses: range, lengths: list[int], columns: Columns
    ) -> None:
        self.owners += owners
        self.addresses += addresses
        self.lengths += lengths
        for name, column in columns.items():
            if self.columns.setdefault(name, column) is not column:
                self.columns[name] += column

    def are_intact(self, layout: Layout) -> bool:
        lengths, columns = _contents(layout, self.owners)
        return (lengths, columns.keys()) == (self.lengths, self.columns.keys()) and not any(
            any(map(operator.is_not, columns[name], column))
            for name, column in self.columns.items()
        )


_spare: collections.deque[Reservation] = collections.deque(maxlen=1)


def _take_memory() -> Reservation:
    """That of an earlier heap if there is one, since touching new pages is slow."""
    with contextlib.suppress(IndexError):
        return _spare.pop()
    with contextlib.suppress(MemoryError):
        if (memory := Reservation()).room_for(HEAP_START):
            return memory
    raise Misfit


class Heap:
    def __init__(self, sources: list[Any]) -> None:
        self._memory = _take_memory()
        self.words = self._memory.words
        self.words[:HEAP_START] = 0
        self.words[HEAP_TOP] = HEAP_START
        self.make_room()
        self.objects: dict[int, Any] = {}  # by address
        self.words[[HEAP_ADDRESS, HEAP_HASHER]] = address_of(self.words), set_objects.HASHER
        self.sources = sources.copy()  # and then the arrays that are in containers
        self.opaque: list[Any] = []
        self.originals: dict[Layout, Originals] = collections.defaultdict(Originals)
        self.sets: list[PackedSets] = []
        self.set_keys: list[Any] = []
        self.caches: dict[int, Any] = {}  # the wrapper for each dict that is one's, by address
        self.undos: list[Callable[[], None]] = []  # of the writes to those arrays
        self.nanoseconds = 0.0
        self.words_outside = 0  # of the large arrays that were put in containers
        self._addresses: dict[int, tuple[int, Layout]] = {}  # by `id`
        self._texts: dict[str, int] = {}  # equal strings are one, so that keys compare by address
        self._namespaces: list[int] = []  # the `id` of each object's `vars`
        self._pending: list[tuple[Layout, list[Any], range]] = []
        self._packed_words = self._polls = 0

    def make_room(self, count: int = 0) -> int:
        """For so many more words, and for what native code may soon take. Gives the new end."""
        end = self.words[HEAP_END] = self._memory.room_for(int(self.words[HEAP_TOP]) + count)
        return end

    def release(self) -> None:
        """Nothing reads its words from now on."""
        if self.words[HEAP_TOP] <= _MAX_SPARE_WORDS:
            _spare.append(self._memory)
        del self.words, self._memory

    def pack(self, origin: HeapInput) -> int:
        sources = self.sources
        (address,) = self._references(origin.layout, [sources[origin.source]])
        while self._pending:
            self._fill(*self._pending.pop())
        for wrapper in map(sources.__getitem__, origin.layout.root.wrappers):
            if cache_objects.part(wrapper, "table") is sources[origin.source]:
                self.caches[address] = wrapper
                self.words[address + lay.HITS] = self.words[address + lay.MISSES] = 0
        apart = {id(sources[source]) for source in origin.apart}
        if any(one in self._addresses for one in apart) or not apart.isdisjoint(self._namespaces):
            raise Misfit
        self._list_texts()
        self._packed_words = int(self.words[HEAP_TOP])
        return int(address)

    def _list_texts(self) -> None:
        count = len(self._texts)
        table = self._take(count)
        self.words[table : table + count] = list(self._texts.values())
        self.words[HEAP_TEXTS : HEAP_TEXTS + 3] = table, count, count

    def is_crowded(self) -> bool:
        return bool(
            self.words[HEAP_TOP] + self.words_outside > _LEAST_GARBAGE + 4 * self._packed_words
        )

    def is_stale(self) -> bool:
        """Whether another thread has changed an original. The larger, the rarer the look."""
        self._polls += 1
        if self._polls * _WORDS_PER_POLL < self._packed_words:
            return False
        self._polls = 0
        if any(list(set_objects.raw_tables(one.owners)) != one.raw for one in self.sets):
            return True
        return not all(one.are_intact(layout) for layout, one in self.originals.items())

    def words_at(self, places: Array, width: int) -> Array:
        """A row for each word of an item, and a column for each item."""
        words: Array = self.words[places + np.arange(width)[:, None] if width > 1 else places]
        return words.reshape(width, -1)

    def _take(self, count: int) -> int:
        top = int(self.words[HEAP_TOP])
        if top + count > self.make_room(count):
            raise Misfit
        self.words[HEAP_TOP] = top + count
        return top

    def _references(self, layout: Layout, owners: Sequence[Any]) -> list[int]:
        """The address of each. The new ones are filled in later, since they may hold each other."""
        layout, size, found = layout.root, _header_words(layout.root), []
        fresh: list[Any] = []
        start, count = self._take(0), len(owners)
        if layout.links():
            owners = layout_inference.with_linked(owners, self._addresses.__contains__)
        for owner in owners:
            if layout.kind is str:
                found.append(self._texts.setdefault(owner, vacant := start + size * len(fresh)))
                fresh += [owner] * (found[-1] == vacant)
                continue
            known = self._addresses.get(id(owner))
            if known is None:
                known = self._addresses[id(owner)] = start + size * len(fresh), layout
                fresh.append(owner)
            elif known[1] is not layout:
                raise Misfit
            found.append(known[0])
        if fresh:
            addresses = range(start, self._take(size * len(fresh)) + size * len(fresh), size)
            self.objects.update(zip(addresses, fresh, strict=True))
            self._pending.append((layout, fresh, addresses))
        return found[:count]

    def _fill(self, layout: Layout, owners: list[Any], addresses: range) -> None:
        kind, (_, width) = layout.kind, layout.offsets()
        self.nanoseconds += (
            layout_inference.COST_OF_COLUMN + layout_inference.COST_OF_CONTAINER * len(owners)
        )
        places = np.arange(addresses.start, addresses.stop, addresses.step)
        if kind in lay.SETS:
            return self._fill_sets(layout, owners, places)
        lengths, columns = _contents(layout, owners)
        if kind is collections.deque:
            limits = [0 if one.maxlen is None else one.maxlen + 1 for one in owners]
            if any(limits) and lay.BOUNDED not in layout.marks:
                raise Misfit
            self.words[places + lay.TOO_LONG] = np.array(limits, np.uint64).view(np.int64)
            self.words[places + lay.BACK] = 0
        if lay.HASHED in layout.marks:
            self.words[places] = list(map(hash, owners))
        if not isinstance(kind, lay.Instance):
            places = self._make_room(layout, places, np.array(lengths))
        elif kind.type.__dictoffset__:
            self._namespaces += map(id, map(instances.namespace_of, owners))
        if kind is str:
            self.words[addresses.start + lay.MEMO : addresses.stop : addresses.step] = lay.CANONICAL
            text = "".join(owners).encode("utf-32-le", "surrogatepass")
            self.words[places] = np.frombuffer(text, "<u4")
        self._store_parts(layout, columns, places)
        if kind is dict and str in layout.slot(lay.KEY) and any(map(_is_globals, owners)):
            raise Misfit  # a copy would miss what the region assigns
        if kind not in (str, tuple):
            self.originals[layout].add(owners, addresses, lengths, columns)
        if lay.EDITED in layout.marks or (lay.CHANGED in layout.marks and _has_values(kind)):
            self.originals[layout].words.append(self.words_at(places, width))

    def _fill_sets(self, layout: Layout, owners: list[Any], addresses: Array) -> None:
        words, (_, width) = self.words, layout.offsets()
        self.nanoseconds += layout_inference.COST_OF_SET * len(owners)
        keys, raw = map(list, [itertools.chain(*owners), set_objects.raw_tables(owners)])
        tables = set_objects.Tables.of(raw, set_objects.fingers(owners))
        start = self._take(size := width * len(tables.is_live))
        words[start : start + size], places = 0, np.arange(start, start + size, width)
        live, first = places[tables.is_live], FIRST_ORIGINAL + len(self.set_keys)
        words[places[tables.is_filled]] = lay.DUMMY
        words[live], words[live + lay.HASH] = np.arange(first, first + len(live)), tables.hashes
        words[addresses + lay.DATA] = start + width * tables.starts
        words[addresses + lay.LENGTH], words[addresses + lay.FINGER] = tables.sizes, tables.fingers
        words[addresses + lay.FILL] = tables.totals(tables.is_filled)
        words[addresses + lay.COUNT] = tables.totals(tables.is_live)
        self._store_parts(layout, {lay.KEY: keys}, live)
        self.set_keys += keys
        packed = addresses, headers_at(words, addresses), places, words[places]
        self.sets.append(PackedSets(layout, owners, keys, raw, tables, *packed))

    def _make_room(self, layout: Layout, addresses: Array, lengths: Array) -> Array:
        """Fills in the containers' headers, and gives the places of their items."""
        words, (_, width), rooms = self.words, layout.offsets(), lengths
        if is_table := lay.is_table(layout.kind):
            rooms = 1 << np.frexp(lengths)[1].astype(np.int64)
        sizes = rooms * (width + 2 * is_table)
        start = self._take(size := int(sizes.sum()))
        data = start + np.cumsum(sizes) - sizes
        words[start : start + size * is_table] = 0  # the spare words of a key are compared too
        words[addresses + lay.DATA], words[addresses + lay.LENGTH] = data, lengths
        # So a deque has room exactly if it was given an item, which ends Python's loops over it.
        words[addresses + lay.ROOM] = 0 if layout.kind is collections.deque else rooms
        places = item_places(data, lengths, width)
        if is_table:
            words[addresses + lay.COUNT], words[addresses + lay.INDEXED] = lengths, 0
            words[addresses + lay.INDEX], words[places] = data + rooms * width, lay.LIVE
        return places

    def _store_parts(self, layout: Layout, columns: Columns, places: Array) -> None:
        offsets, _ = layout.offsets()
        for name, column in columns.items():
            if name not in offsets or len(column) != len(places):
                raise Misfit
            if name == lay.KEY and _has_odd_key(layout.slot(name), column):
                raise Misfit
            self.nanoseconds += layout_inference.COST_OF_ITEM * len(column)
            self._store(layout.slot(name), column, places + offsets[name])

    def _store(self, slot: Slot, values: Sequence[Any], places: Array) -> None:
        for kind, positions in layout_inference.grouped(values).items():
            if kind not in slot:
                raise Misfit
            own = places if positions is None else places[positions]
            if slot.tag_words:
                self.words[own] = list(slot).index(kind)
            self._store_as(
                slot[kind], layout_inference.chosen(values, positions), own + slot.tag_words
            )

    def _describe_arrays(self, layout: Layout, values: Sequence[Any], places: Array) -> None:
        """Gives each a record, and a handle as if it were one more source."""
        for key, positions in layout_inference.array_groups(values):
            if not key and lay.HAS_OTHERS in layout.marks:
                continue
            arrays = [values[position] for position in positions]
            if not key or not _fits(layout.arrays.get(key.type), arrays[0].shape):
                raise Misfit
            strides = (arrays[0].strides[a] // arrays[0].itemsize for a in unpacked_axes(key.type))
            row = [*[0] * boxed.EXTENTS, *arrays[0].shape, *strides]
            start, size = self._take(len(row) * len(arrays)), len(row) * len(arrays)
            records = self.words[start : start + size].reshape(len(arrays), -1)
            records[:], records[:, boxed.KIND] = row, code_of(key.type)
            records[:, boxed.HANDLE] = -1 - np.arange(len(arrays)) - len(self.sources)
            records[:, boxed.POINTER] = list(map(address_of, arrays))
            addresses = range(start, start + size, len(row))
            self.words[places[positions]] = -np.array(addresses)
            self.objects.update(zip(addresses, arrays, strict=True))
            self.sources += arrays
            self.nanoseconds += layout_inference.COST_OF_ARRAY * len(arrays)

    def _name_functions(self, layout: Layout, values: Sequence[Any], places: Array) -> None:
        known = {id(one): word for word, one in enumerate(layout.functions, lay.FIRST_FUNCTION)}
        for value, place in zip(values, places.tolist(), strict=True):
            if id(value) in known:
                self.words[place] = known[id(value)]
            elif lay.is_function(value) and lay.MANY_FUNCTIONS not in layout.marks:
                raise Misfit

    def _store_as(self, layout: Layout, values: Sequence[Any], places: Array) -> None:
        kind, words = layout.kind, self.words
        if isinstance(kind, ScalarType):
            numbers = np.fromiter(values, WIDE[kind.dtype.kind], len(values)).view(np.int64)
            for offset in range(layout.width()):
                words[places + offset] = numbers[offset :: layout.width()]
        elif isinstance(kind, lay.Tuple):
            self._store_parts(layout, layout_inference.columns_of(kind, values), places)
        elif kind == lay.CHARACTER:
            words[places] = list(map(ord, values))
        elif kind == lay.OPAQUE:
            words[places] = np.arange(len(values)) + len(self.opaque)
            self.opaque += values
            if lay.CALLED in layout.marks:
                self._name_functions(layout, values, places)
            if lay.UNBOXED in layout.marks and layout.arrays:
                self._describe_arrays(layout, values, places)
        elif lay.is_reference(kind):
            words[places] = self._references(layout, values)


# What a number of each dtype kind is in the heap's words.
WIDE = {"b": np.int64, "i": np.int64, "u": np.uint64, "f": np.float64, "c": np.complex128}


def _contents(layout: Layout, owners: list[Any]) -> tuple[list[int], Columns]:
    """The lengths and the parts. One C call reads a container's, so no thread comes between."""
    kind, joined = layout.kind, itertools.chain.from_iterable
    if isinstance(kind, lay.Instance):
        return [], layout_inference.columns_of(kind, owners, layout.parts)
    parts: dict[Hashable, Any] = {}
    if kind is not str:
        name = lay.KEY if lay.is_table(kind) else lay.ITEM
        parts[name] = owners[0] if len(owners) == 1 else joined(owners)
    if lay.is_mapping(kind):
        parts[lay.VALUE] = joined(map(dict.values, owners))
    lengths, *columns = map(list, [map(len, owners), *parts.values()])
    return lengths, dict(zip(parts, columns, strict=True))


def _fits(extents: Sequence[lay.Extent] | None, shape: Sequence[int]) -> bool:
    pairs = zip(extents or (), shape, strict=False)
    return bool(extents) and all(n == one.example for one, n in pairs if one.is_fixed)


def _has_values(kind: lay.Kind) -> bool:
    return lay.is_mapping(kind) or isinstance(kind, lay.Instance)


def _is_globals(table: dict[Any, Any]) -> bool:
    return "__builtins__" in table


def _header_words(layout: Layout) -> int:
    if isinstance(layout.kind, lay.Instance):
        return layout.offsets()[1]
    if layout.kind is collections.deque or layout.wrappers:
        return lay.CACHE_WORDS if layout.wrappers else lay.DEQUE_WORDS
    return lay.TABLE_WORDS if lay.is_table(layout.kind) else lay.SEQUENCE_WORDS


def _has_odd_key(slot: Slot, keys: list[Any]) -> bool:
    """Whether a key holds NaN or -0.0, which Python does not find by their bits."""

    def may_hold_float(slot: Slot) -> bool:
        return any(
            kind.dtype.kind == "f"
            if isinstance(kind, ScalarType)
            else isinstance(kind, lay.Tuple) and any(map(may_hold_float, layout.parts.values()))
            for kind, layout in slot.items()
        )

    def is_odd(key: Any) -> bool:
        if isinstance(key, float | np.floating):
            return bool(key != key or (key == 0 and math.copysign(1, key) < 0))
        return isinstance(key, tuple) and any(map(is_odd, key))

    return may_hold_float(slot) and any(map(is_odd, keys))


def item_places(data: Array, lengths: Array, width: int) -> Array:
    """The address of each item of each container."""
    if len(data) == 1:
        return np.arange(start := int(data[0]), start + int(lengths[0]) * width, width)
    places = np.arange(0, int(lengths.sum()) * width, width)
    places += np.repeat(data - (np.cumsum(lengths) - lengths) * width, lengths)
    return places
