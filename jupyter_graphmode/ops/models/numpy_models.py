"""NumPy's functions that a call back to NumPy would make slow, in the Python that compiles.

See `models` for the rules. The searches look at the elements that NumPy looks at, so they agree
with it on unsorted arrays too.
"""

from typing import Any

import numpy as np

Array = Any


def _sorts_before(left: Any, right: Any) -> Any:
    return left < right or (right != right and left == left)


def insertion_point(items: Array, key: Any, is_right: bool) -> Any:
    low, high = 0, len(items)
    while low < high:
        middle = low + (high - low) // 2
        item = items[middle]
        if not _sorts_before(key, item) if is_right else _sorts_before(item, key):
            low = middle + 1
        else:
            high = middle
    return np.int64(low)


def insertion_point_by_halves(items: Array, key: Any, is_right: bool) -> Any:
    """The search of NumPy 2.5, whose steps are the same for every key."""
    low, left = 0, len(items)
    while left:
        half = left // 2
        item = items[low + half]
        if not _sorts_before(key, item) if is_right else _sorts_before(item, key):
            low += max(half, 1)
        left -= max(half, 1)
    return np.int64(low)


def _interval(x: Any, knots: Array) -> int:
    """Starts with the first few, in which NumPy looks first."""
    low, high = 1, len(knots)
    while low < min(high, 4) and (not x < knots[low] if high > 4 else x >= knots[low]):
        low += 1
    if low < 4 or high == 4:
        return low - 1
    low, high = 3, 9 if high > 10 and x < knots[9] else high
    while low < high:
        middle = low + (high - low) // 2
        if x >= knots[middle]:
            low = middle + 1
        else:
            high = middle
    return low - 1


def interpolated(x: Any, knots: Array, values: Array) -> Any:
    if len(knots) != len(values) or len(knots) < 2 or x != x:
        raise ValueError
    k = len(knots) - 1 if x > knots[-1] else 0 if x < knots[0] else _interval(x, knots)
    start, value = np.float64(knots[k]), np.float64(values[k])
    if k == len(knots) - 1 or x < knots[0] or x == start:
        return value
    slope = (np.float64(values[k + 1]) - value) / (np.float64(knots[k + 1]) - start)
    result = slope * (x - start) + value
    if result != result:
        raise ValueError
    return result


def polynomial(coefficients: Array, x: Any) -> Any:
    total = np.float64(0)
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


def are_close(x: Array, y: Array, rtol: float, atol: float) -> Any:
    if not abs(rtol) + abs(atol) < np.inf:
        raise ValueError
    return np.less_equal(abs(x - y), atol + rtol * abs(y)) & np.isfinite(y) | (x == y)


def are_equal(x: Array, y: Array) -> bool:
    return bool(x.shape == y.shape and (x == y).all())


def weighted_mean(x: Array, weights: Array) -> Any:
    whole = weights.sum()
    if len(x) != len(weights) or whole == 0:
        raise ValueError
    return (x * weights).sum() / whole


def made_finite(x: Array, largest: Any) -> Any:
    return np.where(x != x, 0, np.minimum(np.maximum(x, -largest), largest))


def sinc(x: Array, tiny: Any) -> Any:
    angle = np.pi * x
    angle = np.where(angle != 0, angle, tiny)
    return np.sin(angle) / angle


def histogram(values: Array, weights: Array, counts: Array, low: Any, high: Any) -> Any:
    """The edges decide, and the arithmetic only says where to look."""
    last = len(counts) - 1
    edges = np.linspace(low, high, last + 2)
    if not (high - low < np.inf and (edges[:-1] < edges[1:]).all()):
        raise ValueError
    scale = (last + 1) / (high - low)
    for k in range(len(values)):
        value = values[k]
        if low <= value <= high:
            place = min(int((value - low) * scale), last)
            if value < edges[place]:
                place -= 1
            elif place < last and value >= edges[place + 1]:
                place += 1
            counts[place] += 1 if weights is None else weights[k]
    return counts, edges


def product(items: Any, /, *, start: Any = 1) -> Any:
    for item in items:
        start = start * item
    return start
