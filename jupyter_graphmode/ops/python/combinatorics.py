"""Where a `Cross` is in each of its parts. Each function takes the sizes of those.

A position is a number in a mixed radix, whose digits give the places of a product or a permutation.
The places of a combination are carried along instead.
"""

import functools
import itertools
from collections.abc import Sequence

from ...ir.nodes import Node
from ..builder import Builder
from ..primitives import elementwise as e
from ..values import Cross, literal

# By how much each place of a combination exceeds the one before, at least.
GAPS = {itertools.combinations: 1, itertools.combinations_with_replacement: 0}


def _factors(b: Builder, cursor: Cross, sizes: Sequence[Node]) -> list[Node]:
    function = cursor.function.value
    step = 0 if function is itertools.product else 1 if GAPS.get(function) == 0 else -1
    return [b.index(e.MAXIMUM, b.index(e.ADD, n, step * k), 0) for k, n in enumerate(sizes)]


def require_countable(b: Builder, cursor: Cross, sizes: Sequence[Node]) -> None:
    count = literal(1)
    for factor in _factors(b, cursor, sizes):
        b.guard(b.test(e.PRODUCT_FITS, count, factor), "a range is huge")
        count = b.index(e.MULTIPLY, count, factor)


def total(b: Builder, cursor: Cross, sizes: Sequence[Node]) -> Node:
    count = functools.reduce(functools.partial(b.index, e.MULTIPLY), _factors(b, cursor, sizes))
    for order in range(2, len(sizes) + 1) if cursor.function.value in GAPS else ():
        count = b.index(e.FLOOR_DIVIDE, count, order)
    return count


def places(b: Builder, cursor: Cross, sizes: Sequence[Node]) -> Sequence[Node]:
    if cursor.function.value in GAPS:
        return cursor.places
    position, digits = cursor.position, list[Node]()
    for radix in reversed(_factors(b, cursor, sizes)):
        digit = b.index(e.REMAINDER, position, radix)
        position = b.index(e.FLOOR_DIVIDE, position, radix)
        if cursor.function.value is itertools.permutations:  # the later places skip this one
            digits = [b.select(b.test(e.LESS, k, digit), k, b.index(e.ADD, k, 1)) for k in digits]
        digits.insert(0, digit)
    return digits


def following(b: Builder, cursor: Cross, sizes: Sequence[Node]) -> tuple[Node, ...]:
    """The last place that can move does, and those after it close up behind it."""
    gap = GAPS.get(cursor.function.value)
    if gap is None:
        return ()
    limits = (b.index(e.SUBTRACT, sizes[0], 1 + gap * k) for k in reversed(range(len(sizes))))
    is_stuck = [b.test(e.EQUAL, *pair) for pair in zip(cursor.places, limits, strict=True)]
    moved: list[Node] = []
    for place, stuck, is_due in zip(
        cursor.places, is_stuck, [*is_stuck[1:], literal(True)], strict=True
    ):
        next_place = b.select(is_due, b.index(e.ADD, place, 1), place)
        if moved:
            next_place = b.select(stuck, b.index(e.ADD, moved[-1], gap), next_place)
        moved.append(next_place)
    return tuple(moved)
