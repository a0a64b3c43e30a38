"""Makes Python objects of what a region left on its heap. It changes none of the user's."""

import collections
import functools
import itertools
import struct
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from ...ir.types import ScalarType
from ...ops import layouts as lay
from ...ops.inputs import instances, layout_inference
from ...ops.layouts import Kind, Layout, Slot
from ...ops.primitives.arrays import Array
from . import set_tables
from .packing import WIDE, Heap, item_places


class Unpacker:
    def __init__(
        self,
        heap: Heap | None,
        unbox: Callable[[int], Array] | None,
        sources: list[Any],
        with_originals: bool = True,
    ) -> None:
        """`unbox` gives the array for a record."""
        self._heap, self._unbox = heap, unbox
        self._nans = {_bits(one): one for one in sources if type(one) is float and one != one}
        self._objects = dict(heap.objects) if heap and with_originals else {}  # by address
        self._pending: list[tuple[Layout, list[int]]] = []

    @property
    def heap(self) -> Heap:
        assert self._heap
        return self._heap

    def unpack(self, address: int, layout: Layout) -> Any:
        if layout.kind == lay.CHARACTER:
            return chr(address)
        if layout.kind == lay.OPAQUE:
            return self._opaque(layout, address)
        (made,) = self._referred_to(layout, [address])
        self.finish()
        return made

    def original(self, value: Any) -> Any:
        """A search finds NaN only by identity, so one with an input's bits is taken to be it."""
        is_nan = type(value) is float and value != value
        return self._nans.get(_bits(value), value) if is_nan else value

    def _opaque(self, layout: Layout, word: int) -> Any:
        if word >= lay.FIRST_FUNCTION:
            return layout.functions[word - lay.FIRST_FUNCTION]
        if word >= 0 or -word in self._objects:
            return self.heap.opaque[word] if word >= 0 else self._objects[-word]
        assert self._unbox
        return self._unbox(-word)

    def finish(self) -> None:
        """Fills the containers and objects that `load` has made."""
        while self._pending:
            self._fill(*self._pending.pop())

    def _referred_to(self, layout: Layout, addresses: list[int]) -> list[Any]:
        objects, kind = self._objects, layout.kind
        if fresh := [address for address in dict.fromkeys(addresses) if address not in objects]:
            if kind in (str, tuple):
                rows = self._contents(layout, fresh)
                objects.update(zip(fresh, map(kind, rows), strict=True))
            else:
                objects.update((address, _empty(kind)) for address in fresh)
                if len(fresh) < layout_inference.FEW_LINKED:
                    self._add_linked(layout, fresh)
                self._pending.append((layout, fresh))
        return list(map(objects.__getitem__, addresses))

    def _add_linked(self, layout: Layout, fresh: list[int]) -> None:
        """Follows the links, so that a chain is not a column for each object."""
        words, objects, kind = self.heap.words.data, self._objects, layout.kind
        slots = [(layout.offsets()[0][name], layout.slot(name)) for name in layout.links()]
        links = [(offset, slot.tag_words, list(slot).index(kind)) for offset, slot in slots]
        for address in fresh if links else ():  # it grows meanwhile
            for offset, tag_words, tag in links:
                is_link = not tag_words or words[address + offset] == tag
                if is_link and (linked := words[address + offset + tag_words]) not in objects:
                    objects[linked] = _empty(kind)
                    fresh.append(linked)

    def _fill(self, layout: Layout, addresses: list[int]) -> None:
        kind = layout.kind
        owners = map(self._objects.__getitem__, addresses)
        if kind in lay.SETS:
            return self.fill_sets(layout, list(owners), np.array(addresses))
        rows = zip(owners, self._contents(layout, addresses), strict=True)
        if isinstance(kind, lay.Instance):
            names = layout.attributes()
            plain = {name for name in names if instances.is_plainly_stored(kind.type, name)}
            for owner, row in rows:
                for name, value in zip(names, row, strict=True):
                    if value is not lay.ABSENT and name in plain:
                        object.__setattr__(owner, str(name), value)
                    elif value is not lay.ABSENT:
                        vars(owner)[name] = value  # not through a setter of the same name
        elif kind is collections.deque:
            limits = self.heap.words[np.array(addresses) + lay.TOO_LONG].view(np.uint64).tolist()
            for (owner, row), limit in zip(rows, limits, strict=True):
                kind.__init__(owner, row, limit - 1 if limit else None)
        else:
            fill = dict.update if lay.is_mapping(kind) else kind.extend
            for owner, row in rows:
                fill(owner, row)

    def fill_sets(self, layout: Layout, owners: list[Any], addresses: Array) -> None:
        words, (offsets, width) = self.heap.words, layout.offsets()
        self.heap.nanoseconds += (
            layout_inference.COST_OF_COLUMN + layout_inference.COST_OF_CONTAINER * len(owners)
        )
        headers = set_tables.headers_at(words, addresses)
        places = item_places(headers[:, lay.DATA], headers[:, lay.LENGTH], width)

        def load(chosen: Array) -> list[Any]:
            return self.load(layout.slot(lay.KEY), places[chosen] + offsets[lay.KEY])

        entries = words[places], words[places + lay.HASH]
        set_tables.fill(owners, headers, entries, self.heap.set_keys, load)

    def _contents(self, layout: Layout, addresses: list[int]) -> Iterator[Any]:
        """For each container its items or pairs; for each object its attributes."""
        words, headers = self.heap.words, np.array(addresses)
        self.heap.nanoseconds += (
            layout_inference.COST_OF_COLUMN + layout_inference.COST_OF_CONTAINER * len(headers)
        )
        if isinstance(layout.kind, lay.Instance):
            return iter(self._rows(layout, headers, layout.attributes()))
        data, lengths = words[headers + lay.DATA], words[headers + lay.LENGTH]
        _, width = layout.offsets()
        places = item_places(data, lengths, width)
        items: Sequence[Any]
        if lay.is_mapping(layout.kind):
            places, lengths = places[words[places] == lay.LIVE], words[headers + lay.COUNT]
            items = self._rows(layout, places)
        elif layout.kind is str:
            items = words[places].astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        else:
            items = self.load(layout.slot(lay.ITEM), places)
        if len(addresses) == 1:
            return iter([items])
        ends = [0, *np.cumsum(lengths).tolist()]
        return (items[start:stop] for start, stop in itertools.pairwise(ends))

    def _rows(
        self, layout: Layout, places: Array, names: list[Hashable] | None = None
    ) -> list[Any]:
        offsets, _ = layout.offsets()
        chosen = offsets if names is None else names
        columns = [self.load(layout.slot(name), places + offsets[name]) for name in chosen]
        return list(zip(*columns, strict=True)) if columns else [()] * len(places)

    def load(self, slot: Slot, places: Array) -> list[Any]:
        self.heap.nanoseconds += layout_inference.COST_OF_ITEM * len(places)
        if not slot.tag_words:
            return self._load_as(next(iter(slot.values())), places) if len(places) else []
        tags = self.heap.words[places]
        columns = [
            iter(self._load_as(layout, places[tags == tag] + 1))
            for tag, layout in enumerate(slot.values())
        ]
        return [next(columns[tag]) for tag in tags.tolist()]

    def _load_as(self, layout: Layout, places: Array) -> list[Any]:
        kind, words = layout.kind, self.heap.words
        if isinstance(kind, ScalarType):
            bits = words[places] if layout.width() == 1 else words[places[:, None] + [0, 1]].ravel()
            numbers: Array = bits.view(WIDE[kind.dtype.kind])
            if numbers.dtype.type is not kind.dtype.type:
                with np.errstate(all="ignore"):
                    numbers = numbers.astype(kind.dtype)
            items = numbers.tolist() if kind.python else list(numbers)
            for k in np.isnan(numbers).nonzero()[0].tolist() if self._nans else ():
                items[k] = self.original(items[k])
            return items
        if isinstance(kind, lay.Tuple):
            rows = self._rows(layout, places)
            if kind == lay.RANGE:
                return list(itertools.starmap(range, rows))
            return rows if kind.type is tuple else [tuple.__new__(kind.type, row) for row in rows]
        if not layout.width():
            return [None if kind == lay.NONE else kind] * len(places)
        if lay.is_reference(kind):
            return self._referred_to(layout, words[places].tolist())
        convert = chr if kind == lay.CHARACTER else functools.partial(self._opaque, layout)
        return list(map(convert, words[places].tolist()))


_bits = struct.Struct("d").pack


def _empty(kind: Kind) -> Any:
    if isinstance(kind, lay.Defaulting):
        return collections.defaultdict(kind.factory)
    return object.__new__(kind.type) if isinstance(kind, lay.Instance) else kind()
