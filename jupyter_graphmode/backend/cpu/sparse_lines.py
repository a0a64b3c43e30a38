"""Cuts the lines of a sparse matrix into parts of equal work."""

from typing import Any

from .helpers import helper


@helper
def line_at(starts: Any, lines: int, part: int, parts: int) -> int:
    """Where one of `parts` parts begins. A line weighs as much as an entry."""
    if part == parts:
        return lines
    weight, low, high = (starts[lines] + lines) * part // parts, 0, lines
    while low < high:
        middle = (low + high) >> 1
        if starts[middle] + middle < weight:
            low = middle + 1
        else:
            high = middle
    return low
