"""The insides of CPython's sets, which decide their order: the table, and a loop's place in it."""

import ctypes
import functools
import hashlib
import operator
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...ir.errors import Declined
from ..layouts import LEAST_SLOTS

Words = NDArray[np.int64]

_HEAD, _ENTRY_BYTES = object.__basicsize__, 16  # an entry is a key and its hash
_FIELDS = "fill", "used", "mask", "table", "hash", "finger"  # the small table follows them
_SMALL_TABLE_AT = _HEAD + 8 * len(_FIELDS)
_BODY_WORDS = len(_FIELDS) + 2 * LEAST_SLOTS
_EMPTY: set[Any] = set()
_RawBody = ctypes.c_char * (8 * _BODY_WORDS)


def _function(name: str, *types: Any) -> Any:
    """It keeps the GIL."""
    return ctypes.PYFUNCTYPE(*types)((name, ctypes.pythonapi))


_bytes_at = _function("PyBytes_FromStringAndSize", ctypes.py_object, *[ctypes.c_ssize_t] * 2)
_allocate = _function("PyMem_Malloc", ctypes.c_ssize_t, ctypes.c_size_t)
# The function that hashes bytes is the first field of its description.
HASHER: int = _function("PyHash_GetFuncDef", ctypes.POINTER(ctypes.c_ssize_t))()[0]


class _Body(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_ssize_t) for name in _FIELDS)


class _Loop(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_ssize_t) for name in ("set", "size", "slot", "left"))


def _views(kind: Any, owners: Sequence[Any]) -> list[Any]:
    return list(map(kind.from_address, map(_HEAD.__add__, map(id, owners))))


def raw_tables(owners: Sequence[Any]) -> Iterator[bytes]:
    """Lazy, and with no bytecode, so no thread can resize a set while it is being read."""
    bodies = _views(_Body, owners)
    slots = map((1).__add__, map(operator.attrgetter("mask"), bodies))
    starts = map(operator.attrgetter("table"), bodies)
    return map(_bytes_at, starts, map(_ENTRY_BYTES.__mul__, slots))


def fingers(owners: Sequence[Any]) -> Words:
    """Where `pop` would start to look."""
    return np.array([body.finger for body in _views(_Body, owners)], np.int64)


class Tables(NamedTuple):
    """Those of some sets, end to end."""

    sizes: Words
    fingers: Words
    is_filled: NDArray[np.bool_]  # by a key, or by a dummy where one was
    is_live: NDArray[np.bool_]
    hashes: Words  # of the keys

    @classmethod
    def of(cls, raw: Sequence[bytes], fingers: Words) -> "Tables":
        sizes = np.fromiter(map(len, raw), np.int64, len(raw)) // _ENTRY_BYTES
        keys, hashes = np.frombuffer(b"".join(raw), np.int64).reshape(-1, 2).T
        is_live = (keys != 0) & (hashes != -1)
        return cls(sizes, fingers, keys != 0, is_live, hashes[is_live])

    @property
    def starts(self) -> Words:
        starts: Words = self.sizes.cumsum() - self.sizes
        return starts

    def totals(self, flags: NDArray[np.bool_]) -> Words:
        totals: Words = np.add.reduceat(flags, self.starts, dtype=np.int64)
        return totals


def fill(owners: Sequence[Any], tables: Tables, keys: Sequence[Any]) -> None:
    """Gives these tables to sets or frozensets that are new and empty."""
    held = np.fromiter(keys, object, len(keys))
    entries = np.zeros((len(tables.is_live), 2), np.int64)
    entries[tables.is_filled] = _dummy(), -1
    entries[tables.is_live] = np.c_[np.frombuffer(held.tobytes(), np.int64), tables.hashes]
    bodies, is_small = np.zeros((len(owners), _BODY_WORDS), np.int64), tables.sizes == LEAST_SLOTS
    places = np.zeros(len(owners), np.int64)
    small = entries[np.repeat(is_small, tables.sizes)]
    bodies[is_small, len(_FIELDS) :] = small.reshape(-1, 2 * LEAST_SLOTS)
    sizes = (_ENTRY_BYTES * tables.sizes[~is_small]).tolist()
    if not all(blocks := list(map(_allocate, sizes))):
        raise MemoryError
    sources = entries.ctypes.data + _ENTRY_BYTES * tables.starts[~is_small]
    list(map(ctypes.memmove, blocks, sources.tolist(), sizes))
    places[~is_small] = blocks
    filled, used = tables.totals(tables.is_filled), tables.totals(tables.is_live)
    unhashed = np.full(len(owners), -1)
    fields = filled, used, tables.sizes - 1, places, unhashed, tables.fingers
    bodies[:, : len(_FIELDS)] = np.column_stack(fields)
    ctypes.memset(held.ctypes.data, 0, held.nbytes)  # the sets take over its references
    for view, body in zip(
        _views(_RawBody, owners), _bodies_for(bodies.tobytes(), owners), strict=True
    ):
        view.raw = body


def twin(owner: Any) -> set[Any]:
    """A copy that has the same order, now and after the same changes. `copy` may not."""
    keys, raw = map(list, [owner, raw_tables([owner])])
    made: set[Any] = set()
    fill([made], Tables.of(raw, fingers([owner])), keys)
    return made


def moving(donors: list[set[Any]], owners: list[Any]) -> list[tuple[Any, ...]]:
    """Steps that put the tables of sets which nothing else has in the places of the owners' own.

    Each is a C function and its columns of arguments. The caller keeps the donors alive. If the
    steps are cut short, the tables only leak.
    """
    sources, targets = _views(_RawBody, donors), _views(_RawBody, owners)
    taken, empty = b"".join(sources), bytes(_RawBody.from_address(id(_EMPTY) + _HEAD))
    names = ["raw"] * len(owners)
    steps = [
        (setattr, sources, names, _bodies_for(empty * len(donors), donors)),
        (setattr, targets, names, _bodies_for(taken, owners)),
    ]
    return [(set.clear, owners), *steps] if type(owners[0]) is set else steps


def move(donor: set[Any], owner: Any) -> None:
    for step in moving([donor], [owner]):
        list(map(*step))


def _bodies_for(raw: bytes, owners: Sequence[Any]) -> list[bytes]:
    """A small table is inside its set, so its address is each owner's own."""
    bodies = np.frombuffer(raw, np.int64).reshape(-1, _BODY_WORDS).copy()
    is_small = bodies[:, _FIELDS.index("mask")] < LEAST_SLOTS
    places = np.fromiter(map(id, owners), np.int64, len(owners)) + _SMALL_TABLE_AT
    bodies[is_small, _FIELDS.index("table")] = places[is_small]
    rows: list[bytes] = bodies.view(f"V{8 * _BODY_WORDS}").ravel().tolist()
    return rows


@functools.cache
def _dummy() -> int:
    emptied = {0}
    emptied.remove(0)
    return int(np.frombuffer(next(raw_tables([emptied])), np.int64)[0])


def loop_from(owner: Any, size: int, taken: int, slot: int) -> Iterator[Any]:
    """An iterator that began when the set had `size` items, and has got so far."""
    iterator: Iterator[Any] = iter(owner)
    (loop,) = _views(_Loop, [iterator])
    loop.size, loop.slot, loop.left = size, slot, size - taken
    return iterator


def progress_of(iterator: Iterator[Any], size: int) -> tuple[int, int]:
    (loop,) = _views(_Loop, [iterator])
    return size - loop.left, loop.slot


# Each kind of probe, growth and shortcut has a say in the `orders` that this leaves.
TRIAL = """
orders, s, t, x = [], set(), {0, 8}, 1
for k in range(400):
    x = (x * 75 + 74) % 65537
    if x % 3:
        s.add(x % 211 * 8 - 99)
    else:
        s.discard(x % 211 * 8 - 99)
    if k % 23 == 0:
        for u in [s | t, s & t, s - t, t - s, s ^ t, s.copy()]:
            orders.extend(u)
        orders.extend([v for v, _ in {(v, v / 4) for v in t}])
        t.update(s)
        t -= {v for v in s if v % 3}
        t.update({v + 1: 0 for v in range(k % 11)})
        orders.append(t.pop() if t else 0)
"""
_DIGEST = "5ab5bbb2de1444f6"


def require_known() -> None:
    if not are_as_known():
        raise Declined("sets are not compiled for this version of Python", "use a dict")


@functools.cache
def are_as_known() -> bool:
    """Whether this Python lays out, hashes and orders its sets as native code does."""
    names: dict[str, Any] = {}
    exec(TRIAL, names)
    if hashlib.sha256(repr(names["orders"]).encode()).hexdigest()[:16] != _DIGEST:
        return False
    small, hasher = {5}, ctypes.CFUNCTYPE(ctypes.c_ssize_t, ctypes.c_char_p, ctypes.c_ssize_t)
    next(iterator := iter(small))
    (body,), (loop,) = _views(_Body, [small]), _views(_Loop, [iterator])
    return (
        sys.byteorder == "little"
        and set.__basicsize__ == _HEAD + 8 * _BODY_WORDS + 8
        and [getattr(body, name) for name in _FIELDS]
        == [1, 1, 7, id(small) + _SMALL_TABLE_AT, -1, 0]
        and (loop.set, loop.size, loop.slot, loop.left) == (id(small), 1, 6, 0)
        and hasher(HASHER)(b"ab", 2) == hash("ab")
        and frozenset(set[int]()) is not frozenset(set[int]())
    )
