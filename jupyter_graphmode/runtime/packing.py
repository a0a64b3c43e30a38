"""Copies the user's containers and objects to the heap, a whole column at a time."""

import collections
import contextlib
import math
import mmap
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..backend.frame import HEAP_END, HEAP_START, HEAP_TEXTS, HEAP_TOP
from ..ir.types import ScalarType
from ..ops import layouts as lay
from ..ops import scanning
from ..ops.entry import HeapInput
from ..ops.layouts import HEAP_WORDS, Layout, Slot
from ..ops.primitives import Array

_LEAST_GARBAGE = 1 << 24
_SMALL_HEAP_BYTES = 1 << 21


class Misfit(Exception):
    """The contents are not those that the region was specialised for, or are too large."""


class Heap:
    def __init__(self) -> None:
        try:
            memory = mmap.mmap(-1, 8 * HEAP_WORDS, access=mmap.ACCESS_COPY)
        except OSError:
            raise Misfit from None
        if sys.platform == "linux":
            with contextlib.suppress(OSError):  # a kernel may lack huge pages
                memory.madvise(mmap.MADV_HUGEPAGE, _SMALL_HEAP_BYTES)
        self.words = np.frombuffer(memory, np.int64)
        self.words[HEAP_TOP], self.words[HEAP_END] = HEAP_START, HEAP_WORDS
        self.objects: dict[int, Any] = {}  # by address
        self.opaque: list[Any] = []
        self.packed: dict[Layout, list[int]] = collections.defaultdict(list)
        self.deques: dict[int, tuple[int, Array]] = {}  # where its items were put, and their words
        self.nanoseconds = 0.0
        self.words_outside = 0  # of the large arrays that were put in containers
        self._addresses: dict[int, tuple[int, Layout]] = {}  # by `id`
        self._texts: dict[str, int] = {}  # equal strings are one, so that keys compare by address
        self._namespaces: list[int] = []  # the `id` of each object's `vars`
        self._pending: list[tuple[Layout, list[Any], Array]] = []
        self._packed_words = 0

    def pack(self, origin: HeapInput, sources: list[Any]) -> int:
        (address,) = self._references(origin.layout, [sources[origin.source]])
        while self._pending:
            self._fill(*self._pending.pop())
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

    def _take(self, count: int) -> int:
        top = int(self.words[HEAP_TOP])
        if top + count > HEAP_WORDS:
            raise Misfit
        self.words[HEAP_TOP] = top + count
        return top

    def _references(self, layout: Layout, owners: Sequence[Any]) -> list[int]:
        """The address of each. The new ones are filled in later, since they may hold each other."""
        layout, size, found = layout.root, _header_words(layout), []
        fresh: list[Any] = []
        start = self._take(0)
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
            self.packed[layout] += addresses
            self._pending.append((layout, fresh, np.array(addresses)))
        return found

    def _fill(self, layout: Layout, owners: list[Any], addresses: Array) -> None:
        words, (_, width) = self.words, layout.offsets()
        self.nanoseconds += scanning.COST_OF_COLUMN + scanning.COST_OF_CONTAINER * len(owners)
        if isinstance(layout.kind, lay.Instance):
            if layout.kind.type.__dictoffset__:
                self._namespaces += map(id, map(vars, owners))
            self._store_parts(layout, owners, addresses)
            return
        lengths = np.fromiter(map(len, owners), np.int64, len(owners))
        rooms = lengths
        if is_table := lay.is_table(layout.kind):
            rooms = 1 << np.frexp(lengths)[1].astype(np.int64)
        sizes = rooms * (width + 2 * is_table)
        data = self._take(int(sizes.sum())) + np.cumsum(sizes) - sizes
        words[addresses + lay.DATA], words[addresses + lay.ROOM] = data, rooms
        words[addresses + lay.LENGTH] = lengths
        places = item_places(data, lengths, width)
        if is_table:
            words[addresses + lay.COUNT], words[addresses + lay.INDEXED] = lengths, 0
            words[addresses + lay.INDEX], words[places] = data + rooms * width, lay.LIVE
        if layout.kind is str:
            text = "".join(owners).encode("utf-32-le", "surrogatepass")
            words[places] = np.frombuffer(text, "<u4")
        else:
            self._store_parts(layout, owners, places)
        if is_table and _has_odd_key(layout.slot(lay.KEY), owners):
            raise Misfit
        if layout.kind is collections.deque:
            for address, start, size in zip(addresses.tolist(), data, sizes, strict=True):
                self.deques[address] = start, words[start : start + size].copy()

    def _store_parts(self, layout: Layout, owners: Sequence[Any], places: Array) -> None:
        offsets, _ = layout.offsets()
        for name, column in scanning.columns_of(layout.kind, owners, offsets).items():
            if name not in offsets:
                raise Misfit
            self.nanoseconds += scanning.COST_OF_ITEM * len(column)
            self._store(layout.slot(name), column, places + offsets[name])

    def _store(self, slot: Slot, values: Sequence[Any], places: Array) -> None:
        for kind, positions in scanning.grouped(values).items():
            if kind not in slot:
                raise Misfit
            own = places if positions is None else places[positions]
            if slot.tag_words:
                self.words[own] = list(slot).index(kind)
            self._store_as(slot[kind], scanning.chosen(values, positions), own + slot.tag_words)

    def _store_as(self, layout: Layout, values: Sequence[Any], places: Array) -> None:
        kind, words = layout.kind, self.words
        if isinstance(kind, ScalarType):
            numbers = np.array(values, WIDE[kind.dtype.kind]).view(np.int64)
            for offset in range(layout.width()):
                words[places + offset] = numbers[offset :: layout.width()]
        elif isinstance(kind, lay.Tuple):
            self._store_parts(layout, values, places)
        elif kind == lay.CHARACTER:
            words[places] = list(map(ord, values))
        elif kind == lay.OPAQUE:
            words[places] = np.arange(len(values)) + len(self.opaque)
            self.opaque += values
        elif lay.is_reference(kind):
            words[places] = self._references(layout, values)


# What a number of each dtype kind is in the heap's words.
WIDE = {"b": np.int64, "i": np.int64, "u": np.uint64, "f": np.float64, "c": np.complex128}


def _header_words(layout: Layout) -> int:
    if isinstance(layout.kind, lay.Instance):
        return layout.offsets()[1]
    return lay.TABLE_WORDS if lay.is_table(layout.kind) else lay.SEQUENCE_WORDS


def _has_odd_key(slot: Slot, tables: list[Any]) -> bool:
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

    return may_hold_float(slot) and any(is_odd(key) for table in tables for key in table)


def item_places(data: Array, lengths: Array, width: int) -> Array:
    """The address of each item of each container."""
    places = np.arange(0, int(lengths.sum()) * width, width)
    starts = data - (np.cumsum(lengths) - lengths) * width
    places += starts if len(starts) == 1 else np.repeat(starts, lengths)
    return places
