"""Finds one copy for all equal strings, so that their addresses mostly tell them apart."""

from typing import Any

import numba

from ...ops.layouts import CANONICAL, DATA, LENGTH, MEMO
from ..abi.frame import HEAP_TEXTS
from .heap import GOLDEN, new_object
from .helpers import Words, helper, out_of_line

# An open hash table of addresses. The host leaves its own strings there as a table that is full.
_TABLE, _SLOTS, _COUNT = range(HEAP_TEXTS, HEAP_TEXTS + 3)


@helper
def _slot_for(heap: Any, text: int) -> int:
    """Where this text is, or else where it would go."""
    data, length, mixed = heap[text + DATA], heap[text + LENGTH], 0
    for k in range(length):
        mixed = numba.int64(numba.uint64(mixed + heap[data + k] + 1) * numba.uint64(GOLDEN))
    place = mixed >> 32
    while True:
        slot: int = heap[_TABLE] + (place & (heap[_SLOTS] - 1))
        other, k = heap[slot], 0
        if other == 0:
            return slot
        if heap[other + LENGTH] == length:
            while k < length and heap[heap[other + DATA] + k] == heap[data + k]:
                k += 1
            if k == length:
                return slot
        place += 1


@out_of_line
def canonical_copy(heap: Words, text: int) -> int:
    if 2 * heap[_COUNT] >= heap[_SLOTS]:
        old, old_slots, slots = heap[_TABLE], heap[_SLOTS], 16
        while slots < 4 * heap[_COUNT]:
            slots *= 2
        table = new_object(heap, slots)
        if table == 0:
            return 0
        heap[_TABLE], heap[_SLOTS] = table, slots
        for slot in range(old, old + old_slots):
            if heap[slot]:
                heap[_slot_for(heap, heap[slot])] = heap[slot]
    slot = _slot_for(heap, text)
    if heap[slot] == 0:
        heap[slot], heap[text + MEMO] = text, CANONICAL
        heap[_COUNT] += 1
    found: int = heap[slot]
    return found


@helper
def interned(heap: Any, text: int) -> int:
    return text if heap[text + MEMO] else canonical_copy(heap, text)


@out_of_line
def text_order(heap: Words, left: int, right: int) -> int:
    one, other = heap[left + DATA], heap[right + DATA]
    for k in range(min(heap[left + LENGTH], heap[right + LENGTH])):
        if heap[one + k] != heap[other + k]:
            return int(heap[one + k] - heap[other + k])
    return int(heap[left + LENGTH] - heap[right + LENGTH])


@helper
def texts_differ(heap: Any, left: int, right: int) -> int:
    if left == right:
        return 0
    if heap[left + LENGTH] != heap[right + LENGTH] or (heap[left + MEMO] and heap[right + MEMO]):
        return 1
    order: int = text_order(heap, left, right)
    return order
