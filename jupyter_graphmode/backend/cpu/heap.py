"""The heap that holds a region's containers. See `ops/layouts.py` for their words.

Nothing is ever freed: when the garbage mounts, the region leaves at a poll and comes back with a
new heap that holds only what is alive.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from ...ops.layouts import (
    BACK,
    COUNT,
    DATA,
    FRONT,
    INDEX,
    INDEXED,
    LENGTH,
    LIVE,
    MEMO,
    ROOM,
    SEQUENCE_WORDS,
)
from ..abi.frame import HEAP_END, HEAP_KEY, HEAP_TOP
from .helpers import Words, helper, out_of_line
from .memory import as_word
from .routines import call_at, word
from .scalars import Typed

_LEAST_ROOM, _SHORT_TEXT = 4, 16
GOLDEN = -0x61C8864680B583EB  # 2**64 over the golden ratio


def _tagged(builder: Any, access: Any, zone: str) -> Any:
    """Tell LLVM that headers and items are apart, so that a length stays in a register."""
    module = builder.module
    kind = module.add_metadata([zone, module.add_metadata(["heap"])])
    access.set_metadata("tbaa", module.add_metadata([kind, kind, word(0)]))
    return access


def _accessors(zone: str) -> tuple[Any, Any]:
    @intrinsic
    def get(_: Any, heap: Any, address: Any) -> Typed:
        def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
            return _tagged(builder, builder.load(builder.gep(args[0], [args[1]])), zone)

        return types.int64(heap, types.int64), emit

    @intrinsic
    def put(_: Any, heap: Any, address: Any, value: Any) -> Typed:
        def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> None:
            bits = as_word(builder, signature.args[2], args[2])
            _tagged(builder, builder.store(bits, builder.gep(args[0], [args[1]])), zone)

        return types.void(heap, types.int64, types.unliteral(value)), emit

    return get, put


header_word, set_header_word = _accessors("header")
item_word, set_item_word = _accessors("item")


@intrinsic
def move_words(_: Any, heap: Any, to: Any, start: Any, count: Any) -> Typed:
    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> None:
        places = (builder.gep(args[0], [address]) for address in args[1:3])
        cgutils.raw_memmove(builder, *places, args[3], 8)

    return types.void(heap, types.int64, types.int64, types.int64), emit


@intrinsic
def invoke(_: Any, address: Any, frame: Any) -> Typed:
    """Call a native function. Its arguments and results are in the frame."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> None:
        call_at(builder, args[0], args[1:], ir.VoidType())

    return types.void(types.int64, frame), emit


@helper
def take_words(heap: Any, count: int, width: int) -> int:
    """The address of so many items, which are not cleared; zero if the heap is full."""
    top: int = heap[HEAP_TOP]
    if count > (heap[HEAP_END] - top) // width:
        return 0
    heap[HEAP_TOP] = top + count * width
    return top


@helper
def new_object(heap: Any, words: int) -> int:
    address: int = take_words(heap, words, 1)
    for offset in range(words if address else 0):
        heap[address + offset] = 0
    return address


@helper
def new_sequence(heap: Any, length: int, width: int) -> int:
    address: int = take_words(heap, SEQUENCE_WORDS, 1)
    data = take_words(heap, length, width)
    if address == 0 or data == 0:
        return 0
    heap[address + DATA], heap[address + LENGTH], heap[address + ROOM] = data, length, length
    heap[address + MEMO] = 0
    return address


@out_of_line
def extended(heap: Words, text: int, length: int) -> int:
    """A string never changes, so a longer one can take over the room behind it and copy nothing."""
    data, old, room = heap[text + DATA], heap[text + LENGTH], heap[text + ROOM]
    if length > room:
        room = length + length // 2 * (length > _SHORT_TEXT)
        data = take_words(heap, room, 1)
        if data == 0:
            return 0
        move_words(heap, data, heap[text + DATA], old)
    heap[text + ROOM] = old
    address: int = take_words(heap, SEQUENCE_WORDS, 1)
    if address:
        heap[address + DATA], heap[address + LENGTH], heap[address + ROOM] = data, length, room
        heap[address + MEMO] = 0
    return address


@out_of_line
def grow(heap: Words, sequence: int, least: int, width: int) -> int:
    length = heap[sequence + LENGTH]
    room = max(2 * length + _LEAST_ROOM, least)
    data: int = take_words(heap, room, width)
    if data:
        move_words(heap, data, heap[sequence + DATA], length * width)
        heap[sequence + DATA], heap[sequence + ROOM] = data, room
    return data


@helper
def reserve_front(heap: Any, deque: int, width: int) -> int:
    """Makes room for an item before the first. Only a new block changes where the room ends."""
    data, words = heap[deque + DATA], heap[deque + LENGTH] * width
    if data + heap[deque + ROOM] * width != heap[deque + BACK] or data == heap[deque + FRONT]:
        spare = heap[deque + LENGTH] + _LEAST_ROOM
        block = take_words(heap, 3 * spare, width)
        if block == 0:
            return 0
        move_words(heap, block + spare * width, data, words)
        heap[deque + DATA], heap[deque + ROOM] = block + spare * width, 2 * spare
        heap[deque + FRONT], heap[deque + BACK] = block, block + 3 * spare * width
    return 1


@out_of_line
def grow_table(heap: Words, table: int, width: int) -> int:
    """Its room is a power of two, and its index is twice as long."""
    room, length = _LEAST_ROOM, 0
    while room < 2 * heap[table + COUNT]:
        room *= 2
    data: int = take_words(heap, room, width + 2)
    if data:
        old = heap[table + DATA]
        for entry in range(old, old + heap[table + LENGTH] * width, width):
            if heap[entry] == LIVE:
                move_words(heap, data + length * width, entry, width)
                length += 1
        heap[table + DATA], heap[table + LENGTH], heap[table + ROOM] = data, length, room
        heap[table + INDEX], heap[table + INDEXED] = data + room * width, 0
    return data


@out_of_line
def close_gaps(heap: Words, table: int, width: int) -> int:
    count: int = heap[table + COUNT]
    if count != heap[table + LENGTH]:
        data = place = heap[table + DATA]
        for entry in range(data, data + heap[table + LENGTH] * width, width):
            if heap[entry] == LIVE:
                for offset in range(width):
                    heap[place + offset] = heap[entry + offset]
                place += width
        heap[table + INDEXED] = 0
    return count


@helper
def last_entry(heap: Any, table: int, width: int) -> int:
    """Of a dict that is not empty. The way past the dead ones is noted for the next time."""
    last: int = heap[table + DATA] + (heap[table + LENGTH] - 1) * width
    entry = last
    while heap[entry] != LIVE:
        entry -= max(-heap[entry], 1) * width
    if entry != last:
        heap[last] = (entry - last) // width
    return entry


@helper
def _first_place(heap: Any, entry: int, offsets: Any) -> int:
    mixed = 0
    for offset in offsets:
        mixed = numba.int64(numba.uint64(mixed ^ heap[entry + offset]) * numba.uint64(GOLDEN))
        mixed ^= mixed >> 32
    return mixed


@helper
def find(heap: Any, table: int, width: int, offsets: Any) -> int:
    """The entry whose key is the one at `HEAP_KEY`, or zero. New entries are indexed only here."""
    if heap[table + COUNT] == 0:
        return 0
    index, mask = heap[table + INDEX], 2 * heap[table + ROOM] - 1
    if heap[table + INDEXED] == 0:
        for place in range(mask + 1):
            heap[index + place] = 0
    for position in range(heap[table + INDEXED], heap[table + LENGTH]):
        entry: int = heap[table + DATA] + position * width
        if heap[entry] == LIVE:
            place = _first_place(heap, entry, offsets) & mask
            while heap[index + place] and heap[heap[index + place]] == LIVE:
                place = (place + 1) & mask
            heap[index + place] = entry
    heap[table + INDEXED] = heap[table + LENGTH]
    place = _first_place(heap, HEAP_KEY, offsets) & mask
    while heap[index + place]:
        entry = heap[index + place]
        is_it = heap[entry] == LIVE
        for offset in offsets:
            is_it &= heap[entry + offset] == heap[HEAP_KEY + offset]
        if is_it:
            return entry  # type: ignore[no-any-return]
        place = (place + 1) & mask
    return 0
