"""Sets whose entries stand in the slots where CPython would put them, so that the order agrees.

That fixes how a table is probed, when it grows, and which operand each operation goes through.
`width` is that of an entry, and `compared` has a bit for each of its words that tell keys apart.
Whoever may make a set grow has asked `has_room_for` first.
"""

from typing import Any

from ...ops.layouts import COUNT, DATA, DUMMY, FILL, HASH, LEAST_SLOTS, LENGTH, UNUSED
from ..abi.frame import HEAP_END, HEAP_KEY, HEAP_TOP
from .heap import move_words, new_object
from .helpers import Words, helper, out_of_line

_NEIGHBOURS = 9  # that are tried after each slot, before a jump
_LARGE = 50_000  # from here on a set grows by less
_ADD, _REMOVE, _TOGGLE, _STOP = range(4)  # what `set_sift` does with a key


@helper
def has_room_for(heap: Any, items: int, width: int) -> int:
    """Whether a set can go through all its tables on the way to so many items."""
    return int((8 * items + 16 * _LARGE) * width < heap[HEAP_END] - heap[HEAP_TOP])


@out_of_line
def set_place(heap: Words, table: int, key: int, width: int, compared: int) -> int:
    """The entry that equals the one at `key`; or else, negated, the slot that it would take."""
    data, mask, hashed = heap[table + DATA], heap[table + LENGTH] - 1, heap[key + HASH]
    slot, unused_bits, vacancy = hashed & mask, (hashed >> 5) & (2**59 - 1), 0
    while True:
        entry: int = data + slot * width
        last = entry + _NEIGHBOURS * width * (slot + _NEIGHBOURS <= mask)
        while entry <= last:
            if heap[entry] == UNUSED:
                return -vacancy if vacancy else -entry
            if heap[entry] == DUMMY:
                vacancy = entry
            elif heap[entry + HASH] == hashed:
                rest, k = compared, 0
                while rest and not (rest & 1 and heap[entry + k] != heap[key + k]):
                    rest, k = rest >> 1, k + 1
                if rest == 0:
                    return entry
            entry += width
        slot, unused_bits = (5 * slot + 1 + unused_bits) & mask, unused_bits >> 5


@out_of_line
def set_rebuild(heap: Words, table: int, least: int, width: int) -> None:
    """With more than `least` slots, and no dummies."""
    old, old_slots, slots = heap[table + DATA], heap[table + LENGTH], LEAST_SLOTS
    while slots <= least:
        slots *= 2
    if slots == old_slots == LEAST_SLOTS and heap[table + FILL] == heap[table + COUNT]:
        return
    heap[table + DATA], heap[table + LENGTH] = new_object(heap, slots * width), slots
    heap[table + FILL] = heap[table + COUNT]
    for entry in range(old, old + old_slots * width, width):
        if heap[entry] > 0:  # no two are alike in every word
            move_words(heap, -set_place(heap, table, entry, width, (1 << width) - 1), entry, width)


@helper
def _make_roomy(heap: Any, table: int, width: int) -> None:
    count = heap[table + COUNT]
    set_rebuild(heap, table, count * (2 if count > _LARGE else 4), width)


@out_of_line
def set_insert(heap: Words, table: int, key: int, place: int, width: int) -> None:
    is_unused = heap[place] == UNUSED
    move_words(heap, place, key, width)
    heap[table + COUNT] += 1
    heap[table + FILL] += is_unused
    if is_unused and 5 * heap[table + FILL] >= 3 * (heap[table + LENGTH] - 1):
        _make_roomy(heap, table, width)


@out_of_line
def set_sift(
    heap: Words, source: int, sieve: int, table: int, action: int, width: int, compared: int
) -> int:
    """Acts on `table` with the keys of `source`: those in `sieve`, those not in `-sieve`, or all.

    Gives zero if it has stopped at one.
    """
    data = heap[source + DATA]
    for key in range(data, data + heap[source + LENGTH] * width, width):
        if heap[key] > 0 and (
            sieve == 0 or (set_place(heap, abs(sieve), key, width, compared) > 0) == (sieve > 0)
        ):
            if action == _STOP:
                return 0
            place = set_place(heap, table, key, width, compared)
            if place < 0 and action != _REMOVE:
                set_insert(heap, table, key, -place, width)
            elif place > 0 and action != _ADD:
                heap[place] = DUMMY
                heap[table + COUNT] -= 1
    return 1


@helper
def set_find(heap: Any, table: int, width: int, compared: int) -> int:
    """The entry whose key is the one at `HEAP_KEY`, or zero."""
    place: int = set_place(heap, table, HEAP_KEY, width, compared)
    return max(place, 0)


@helper
def set_add(heap: Any, table: int, width: int, compared: int) -> int:
    place = set_place(heap, table, HEAP_KEY, width, compared)
    if place < 0:
        set_insert(heap, table, HEAP_KEY, -place, width)
    return 0


@helper
def set_next(heap: Any, table: int, start: int, width: int) -> int:
    """The first slot from `start` on that has a key, or else one that is past the end."""
    data, slots, slot = heap[table + DATA], heap[table + LENGTH], start
    while slot < slots and heap[data + slot * width] <= 0:
        slot += 1
    return slot


@helper
def set_expect(heap: Any, table: int, more: int, width: int) -> int:
    if 5 * (heap[table + FILL] + more) >= 3 * (heap[table + LENGTH] - 1):
        set_rebuild(heap, table, 2 * (heap[table + COUNT] + more), width)
    return 0


@helper
def set_purge(heap: Any, table: int, width: int) -> int:
    if heap[table + FILL] - heap[table + COUNT] > (heap[table + LENGTH] - 1) >> 2:
        _make_roomy(heap, table, width)
    return 0


@helper
def set_merge(heap: Any, table: int, other: int, width: int, compared: int) -> int:
    count, slots = heap[other + COUNT], heap[other + LENGTH]
    if table != other and count:
        set_expect(heap, table, count, width)
        if (
            heap[table + FILL] == 0
            and heap[table + LENGTH] == slots
            and heap[other + FILL] == count
        ):
            move_words(heap, heap[table + DATA], heap[other + DATA], slots * width)
            heap[table + FILL] = heap[table + COUNT] = count
        else:
            set_sift(heap, other, 0, table, _ADD, width, compared)
    return 0


@helper
def set_subtract(heap: Any, table: int, other: int, width: int, compared: int) -> int:
    if heap[other + COUNT] > heap[table + COUNT]:
        set_sift(heap, table, other, table, _REMOVE, width, compared)
    else:
        set_sift(heap, other, 0, table, _REMOVE, width, compared)
    set_purge(heap, table, width)
    return 0


@helper
def set_toggle(heap: Any, table: int, other: int, width: int, compared: int) -> int:
    set_sift(heap, other, 0, table, _TOGGLE, width, compared)
    return 0


@helper
def set_common(heap: Any, made: int, left: int, right: int, width: int, compared: int) -> int:
    if left == right:
        set_merge(heap, made, left, width, compared)
    elif heap[right + COUNT] > heap[left + COUNT]:
        set_sift(heap, left, right, made, _ADD, width, compared)
    else:
        set_sift(heap, right, left, made, _ADD, width, compared)
    return 0


@helper
def set_difference(heap: Any, made: int, left: int, right: int, width: int, compared: int) -> int:
    if heap[left + COUNT] >> 2 > heap[right + COUNT]:
        set_merge(heap, made, left, width, compared)
        set_subtract(heap, made, right, width, compared)
    else:
        set_sift(heap, left, -right, made, _ADD, width, compared)
    return 0


@helper
def set_is_within(heap: Any, left: int, right: int, width: int, compared: int) -> int:
    if heap[left + COUNT] > heap[right + COUNT]:
        return 0
    is_within: int = set_sift(heap, left, -right, 0, _STOP, width, compared)
    return is_within


@helper
def set_is_apart(heap: Any, left: int, right: int, width: int, compared: int) -> int:
    smaller = left if heap[left + COUNT] < heap[right + COUNT] else right
    is_apart: int = set_sift(heap, smaller, left + right - smaller, 0, _STOP, width, compared)
    return is_apart
