"""What is left of an iteration, as Python objects that native code can take up again."""

import array
import collections
import copy
import gc
import itertools
import math
import operator
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ..layouts import SETS
from . import set_objects
from .ownership import is_transparent, is_users

_VIEWS = {type(getattr({}, which)()): which for which in ("keys", "values", "items")}
COMBINATORS: tuple[Any, ...] = (itertools.product, itertools.permutations, itertools.combinations)
COMBINATORS += (itertools.combinations_with_replacement,)
_KEYS_ITERATOR: type = type(iter({}))
NUMBERS = range(sys.maxsize >> 2)  # those of an `enumerate`
BACKWARDS = "backwards"  # stands for a view, in a loop over a reversed list
_CHANGED = -1  # the size of a container that Python would refuse to go on with


class Zipped:
    """Of a `zip` or an `enumerate`."""

    def __init__(self, parts: Sequence[Any]) -> None:
        self.parts = tuple(parts)

    def __iter__(self) -> Iterator[Any]:
        match self.parts:
            case range(step=1, stop=NUMBERS.stop) as numbers, items:
                return enumerate(items, numbers.start)  # which is a quarter quicker
        return zip(*self.parts, strict=False)

    def __len__(self) -> int:
        return min(map(len, self.parts))

    def __getitem__(self, chosen: slice) -> "Zipped":
        return Zipped([part[chosen] for part in self.parts])


class Crossed:
    """Of an `np.ndindex`, or of one of the `COMBINATORS`. Each item takes one from each part.

    The parts are ranges and tuples, and for all but a product they are one and the same.
    """

    def __init__(self, parts: Sequence[Any], position: int, function: Any, *_: object) -> None:
        self.parts, self.position, self.function = tuple(parts), position, function

    def __iter__(self) -> Iterator[Any]:
        is_product = self.function is itertools.product
        given = self.parts if is_product else (self.parts[0], len(self.parts))
        return itertools.islice(self.function(*given), self.position, None)

    def __len__(self) -> int:
        return max(self.total - self.position, 0)

    def __getitem__(self, chosen: slice) -> Any:
        """`[n:]` or `[:1]`."""
        if chosen.start:
            return Crossed(self.parts, self.position + chosen.start, self.function)
        return [tuple(map(operator.getitem, self.parts, self.places))] if self else []

    @property
    def total(self) -> int:
        if self.function is itertools.product:
            return math.prod(map(len, self.parts))
        return self._ways(len(self.parts[0]), len(self.parts))

    def _ways(self, items: int, taken: int) -> int:
        if self.function is itertools.permutations:
            return math.perm(items, taken)
        repeats = self.function is itertools.combinations_with_replacement
        return math.comb(max(items + repeats * (taken - 1), 0), taken)

    @property
    def places(self) -> tuple[int, ...]:
        """Of the next item's parts."""
        rest, places = self.position, []
        if not self:
            return (0,) * len(self.parts)
        if self.function is itertools.product:
            return tuple(map(int, np.unravel_index(rest, tuple(map(len, self.parts)))))
        free = list(range(len(self.parts[0])))
        for later in reversed(range(len(self.parts))):
            if self.function is itertools.permutations:
                skipped, rest = divmod(rest, self._ways(len(free) - 1, later))
                places.append(free.pop(skipped))
                continue
            is_used_up, skipped = self.function is itertools.combinations, 0
            while rest >= (ways := self._ways(len(free) - skipped - is_used_up, later)):
                rest, skipped = rest - ways, skipped + 1
            places.append(free[skipped])
            del free[: skipped + is_used_up]
        return tuple(places)


class Remaining:
    """Of a container, which may change meanwhile. `size` is what it had at the start."""

    def __init__(self, items: Any, position: Any, view: str | None, size: int) -> None:
        self.items, self._position, self.view, self._size = items, position, view, size
        # A loop may swap a set's items, so what is left follows the iterator that takes the others.
        self._latest: list[Iterator[Any]] = []
        self._followed: list[Iterator[Any]] = []
        # Only an iterator can tell that a deque has changed.
        self._witness = None
        if type(items) is collections.deque:
            self._witness = _changed_deque() if size == _CHANGED else iter(items)

    @classmethod
    def of(cls, items: Any) -> Any:
        """Anything that is not a plain container stays as it is."""
        if _is_librarys(items) and type(keys := iter(items)) is _KEYS_ITERATOR:
            (items,) = gc.get_referents(keys)
        if view := _VIEWS.get(type(items)):
            (items,) = gc.get_referents(items)  # a view has no attribute for its dict
            return cls(items, 0, view, len(items))
        if type(items) in (dict, collections.Counter, collections.defaultdict):
            return cls(items, 0, "keys", len(items))
        if type(items) is collections.deque:
            return cls(items, 0, None, len(items))
        if type(items) in SETS and set_objects.are_as_known():
            return cls(items, (0, 0), None, len(items))
        is_sequence = type(items) in (list, tuple, str, bytes, bytearray, array.array, np.recarray)
        return cls(items, 0, None, 0) if is_sequence else items

    @property
    def position(self) -> Any:
        if self._followed:
            return set_objects.progress_of(self._followed[0], self._size)
        return self._position

    @property
    def size(self) -> int:
        return _CHANGED if self._failing() else self._size

    def __iter__(self) -> Iterator[Any]:
        if type(self.items) in SETS:
            self._latest[:] = [set_objects.loop_from(self.items, self._size, *self.position)]
            return self._latest[0]
        if failing := self._failing():
            return failing
        if self.view == BACKWARDS:
            index = self._size - 1 - self.position
            iterator: Any = reversed(self.items)
            iterator.__setstate__(index if index < len(self.items) else -1)
            return iterator  # type: ignore[no-any-return]
        iterator = iter(getattr(dict, self.view)(self.items) if self.view else self.items)
        if hasattr(iterator, "__setstate__"):
            iterator.__setstate__(self.position)
        else:
            next(itertools.islice(iterator, self.position, self.position), None)
        return iterator  # type: ignore[no-any-return]

    def watching_afresh(self) -> tuple[Iterable[Any], ...]:
        """Lazy arguments for `setattr`, for when writing a deque back has counted as a change."""
        is_watching = self._witness and self._size != _CHANGED
        return [self], ["_witness"], map(iter, [self.items] if is_watching else [])

    def _failing(self) -> Iterator[Any] | None:
        """If the container has changed as no loop allows, an iterator that raises for that."""
        if self._witness:
            try:
                next(self._witness, None)
            except RuntimeError:
                return self._witness
        is_resized = isinstance(self.items, dict | set) and len(self.items) != self._size
        return _changed_size() if is_resized else None

    def __len__(self) -> int:
        end = self._size if self.view == BACKWARDS else len(self.items)
        return max(end - (self.position[0] if type(self.items) in SETS else self.position), 0)

    def __getitem__(self, chosen: slice) -> Any:
        """`[n:]`, which goes on following the container, or `[:n]`."""
        rest = copy.copy(self)
        rest._latest = []
        if chosen.start and type(self.items) in SETS:
            taken = itertools.islice(iterator := iter(rest), chosen.start)
            collections.deque(() if self._failing() else taken, 0)
            rest._position = set_objects.progress_of(iterator, self._size)
            rest._latest, rest._followed = [], self._latest
        elif chosen.start:
            rest._position += chosen.start
        if chosen.start:
            return rest
        return [] if self._failing() else list(itertools.islice(rest, chosen.stop))


def _is_librarys(items: Any) -> bool:
    """Such as a graph's nodes, for whose iterator nobody can tell that we have asked."""
    method = getattr(type(items), "__iter__", None)
    return is_transparent(method) and not is_users(method)


def _changed_deque() -> Iterator[Any]:
    items: collections.deque[None] = collections.deque()
    iterator = iter(items)
    items.append(None)
    return iterator


def _changed_size() -> Iterator[Any]:
    """An iterator that raises what Python does when a dict changes under it."""
    table: dict[int, None] = {}
    iterator = iter(table)
    table[0] = None
    return iterator
