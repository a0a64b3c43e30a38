"""Python's own library, written in the Python that compiles. Inference inlines these functions.

Each does what the real one does wherever it gets to its end, comparing and adding in the same
order. A `raise` is a side exit, after which the real one runs. CPython never runs this code.
"""

import math
from collections.abc import Callable
from typing import Any

Items = Any
Key = Callable[[Any], Any] | None

# Primitives, which have definitions of their own.


def take(items: Items, position: int) -> Any:
    """`items[position]`, unchecked."""


def put(items: Items, position: int, value: Any) -> None:
    """`items[position] = value`, unchecked."""


def blank(like: Items, length: int) -> Any:
    """A new sequence of the same class, whose items are all to be given by `initialise`."""


def extended(text: Items, length: int) -> Any:
    """A longer string that starts with this one. The rest is to be given by `initialise`."""


def initialise(items: Items, position: int, value: Any) -> None:
    """Like `put`, for a sequence that nothing has seen yet."""


def change_run(items: Items, start: int, old: int, new: int) -> None:
    """Puts `new` items, which are all to be given by `put`, in the place of `old` ones."""


def matches(item: Any, wanted: Any) -> Any:
    """Equality as a container tests it."""


def as_index(value: Any) -> Any:
    """`operator.index(value)`."""


def need_order(value: Any) -> None:
    """Leaves unless `<` is a total order on such values, so that every stable sort agrees."""


def need_text(value: Any) -> Any:
    """The value, which must be a string."""


def is_exactly(value: Any, kind: type) -> Any:
    """`type(value) is kind`, for numbers."""


def python_has(minor: int) -> Any:
    """Whether this is Python 3.`minor` or later."""


def present(value: Any) -> Any:
    """The value, which must not be None."""


def has_dtype_of(number: Any, array: Any) -> Any:
    """Whether NumPy would give the number this array's dtype."""


def plain_number(number: Any) -> Any:
    """`number.item()`."""


# Objects


def initialise_nothing(instance: Any, /) -> None:
    """`object.__init__`."""


# Sequences


def picked(items: Items, start: int, step: int, count: int) -> Any:
    made = blank(items, count)
    for k in range(count):
        initialise(made, k, take(items, start + k * step))
    return made


def set_picked(items: Items, start: int, step: int, count: int, values: Items) -> None:
    copied = list(values)
    if len(copied) != count:
        raise ValueError
    for k in range(count):
        put(items, start + k * step, take(copied, k))


def splice(items: Items, start: int, count: int, values: Items) -> None:
    size, copied = len(items), list(values)
    if len(items) != size:
        raise ValueError
    change_run(items, start, count, len(copied))
    for k in range(len(copied)):
        put(items, start + k, take(copied, k))


def delete_picked(items: Items, start: int, step: int, count: int) -> None:
    first, gap = min(start, start + (count - 1) * step), abs(step)
    for k in range(first, len(items) - count if count else 0):
        passed = count if gap == 1 else min((k - first) // (gap - 1) + 1, count)
        put(items, k, take(items, k + passed))
    change_run(items, len(items) - count, count, 0)


def repeated(items: Items, times: int) -> Any:
    size = len(items)
    made = blank(items, size * max(times, 0))
    for k in range(size):
        item = take(items, k)
        for place in range(k, len(made), size):
            initialise(made, place, item)
    return made


def joined(left: Items, right: Items) -> Any:
    size = len(left)
    made = blank(left, size + len(right))
    for k in range(size):
        initialise(made, k, take(left, k))
    for k in range(len(right)):
        initialise(made, size + k, take(right, k))
    return made


def appended(left: Items, right: Items) -> Any:
    made = extended(left, len(left) + len(right))
    for k in range(len(right)):
        initialise(made, len(left) + k, take(right, k))
    return made


def initialise_all(items: Items, values: Items) -> None:
    for k, value in enumerate(values):
        initialise(items, k, value)


def append_all(items: Items, more: Items) -> None:
    for item in more:
        items.append(item)


def prepend_all(items: Items, more: Items) -> None:
    for item in more:
        items.appendleft(item)


def rotate(items: Items, n: int = 1, /) -> None:
    steps = as_index(n) % max(len(items), 1)
    if 2 * steps <= len(items):
        for _ in range(steps):
            items.appendleft(items.pop())
    else:
        for _ in range(len(items) - steps):
            items.append(items.popleft())


def has_item(items: Items, wanted: Any) -> bool:
    k = 0
    while k < len(items) and not matches(take(items, k), wanted):
        k += 1
    return k < len(items)


def index_of(items: Items, wanted: Any, /) -> int:
    k = 0
    while not matches(items[k], wanted):
        k += 1
    return k


def count_of(items: Items, wanted: Any, /) -> int:
    count = 0
    for k in range(len(items)):
        count += matches(take(items, k), wanted)
    return count


def remove(items: Items, wanted: Any, /) -> None:
    items.pop(index_of(items, wanted))


def reverse(items: Items, /) -> None:
    last = len(items) - 1
    for k in range(len(items) // 2):
        low = take(items, k)
        put(items, k, take(items, last - k))
        put(items, last - k, low)


def common_start(left: Items, right: Items) -> int:
    k, most = 0, min(len(left), len(right))
    while k < most and matches(take(left, k), take(right, k)):
        k += 1
    return k


def are_equal(left: Items, right: Items) -> bool:
    return len(left) == len(right) and common_start(left, right) == len(left)


def are_ordered(compare: Callable[[Any, Any], Any], left: Items, right: Items) -> Any:
    k = common_start(left, right)
    if k < len(left) and k < len(right):
        return compare(take(left, k), take(right, k))
    return compare(len(left), len(right))


# Strings


def join(separator: str, parts: Items, /) -> Any:
    characters: list[str] = []
    is_first = True
    for part in parts:
        if not is_first:
            append_all(characters, separator)
        append_all(characters, need_text(part))
        is_first = False
    made = blank(separator, len(characters))
    for k in range(len(characters)):
        initialise(made, k, take(characters, k))
    return made


# Built-in functions


def total(items: Items, /, start: Any = 0) -> Any:
    so_far = start_sum(start)
    for item in items:
        so_far = add_term(so_far, item)
    return end_sum(so_far)


def start_sum(start: Any) -> Any:
    if isinstance(start, (str, bool)):
        raise TypeError
    return start, 0.0


def add_term(so_far: Any, term: Any) -> Any:
    """Since Python 3.12, a sum of Python's floats carries its rounding error along."""
    value, error = so_far
    if python_has(14) and (is_exactly(value, complex) or is_exactly(term, complex)):
        raise TypeError
    if python_has(12) and is_exactly(value, float):
        is_whole = is_exactly(term, int) or is_exactly(term, bool)
        if is_exactly(term, float) or (is_whole and python_has(14)):
            term = float(term)
            rounded = value + term
            lost = (value - rounded) + term if abs(value) >= abs(term) else (term - rounded) + value
            return rounded, error + lost
        if is_whole:
            return value + term, error
        return end_sum(so_far) + term, 0.0
    return value + term, 0.0


def end_sum(so_far: Any) -> Any:
    value, error = so_far
    if python_has(12) and is_exactly(value, float) and error and math.isfinite(error):
        return value + error
    return value


def any_of(items: Items, /) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def all_of(items: Items, /) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def extreme(beats: Callable[[Any, Any], Any], items: Items, key: Key, *default: Any) -> Any:
    best = best_rank = None
    for item in items:
        rank = item if key is None else key(item)
        if best_rank is None or beats(rank, best_rank):
            best, best_rank = item, present(rank)
    return default[0] if default and best_rank is None else present(best)


def ordered(items: Items, /, *, key: Key = None, reverse: bool = False) -> Any:
    if not is_exactly(reverse, bool) and not is_exactly(reverse, int):
        raise TypeError
    unsorted = list(items)
    ranks = unsorted if key is None else [key(item) for item in unsorted]
    for rank in ranks:
        need_order(rank)
    return [take(unsorted, k) for k in _stable_order(ranks, bool(reverse))]


def smallest(n: int, iterable: Items, key: Key = None) -> Any:
    if as_index(n) <= 0:  # then Python does not look at the items
        raise ValueError
    return ordered(iterable, key=key)[:n]


def largest(n: int, iterable: Items, key: Key = None) -> Any:
    if as_index(n) <= 0:
        raise ValueError
    return ordered(iterable, key=key, reverse=True)[:n]


def sort(items: Items, /, *, key: Key = None, reverse: bool = False) -> None:
    if key is not None:
        copied, count = list(items), len(items)
        items.clear()  # as a key function sees it
        items.extend(ordered(copied, key=key, reverse=reverse))
        if len(items) != count:
            raise ValueError
    else:
        for k, item in enumerate(ordered(items, reverse=reverse)):
            put(items, k, item)


def _stable_order(ranks: Items, descending: bool) -> Any:
    count = len(ranks)
    order, merged = list(range(count)), [0] * count
    run = 1
    while run < count:
        for start in range(0, count, 2 * run):
            left, middle = start, min(start + run, count)
            right, stop = middle, min(middle + run, count)
            for k in range(start, stop):
                from_right = left == middle
                if right < stop and not from_right:
                    low, high = take(order, left), take(order, right)
                    if descending:
                        low, high = high, low
                    from_right = bool(take(ranks, high) < take(ranks, low))
                put(merged, k, take(order, right if from_right else left))
                right, left = right + from_right, left + (not from_right)
        order, merged, run = merged, order, 2 * run
    return order


# Arrays


def fill_vector(array: Any, items: Items) -> bool:
    """Also says whether some item has the array's dtype."""
    if len(items) != len(array):
        raise ValueError
    has_dtype = False
    for k, item in enumerate(items):
        array[k] = item
        has_dtype |= has_dtype_of(item, array)
    return has_dtype


def fill_matrix(array: Any, rows: Items) -> bool:
    has_dtype = False
    for k, row in enumerate(rows):
        has_dtype |= fill_vector(array[k], row)
    return has_dtype


def fill_blocks(array: Any, blocks: Items) -> None:
    for k, block in enumerate(blocks):
        if block.shape != array.shape[1:]:
            raise ValueError
        array[k] = block


def vector_items(array: Any) -> Any:
    return [plain_number(item) for item in array]


def matrix_items(array: Any) -> Any:
    return [vector_items(row) for row in array]


# `heapq` and `bisect`. A heap's list can be seen, so each item must end where CPython puts it.


def push(heap: Items, item: Any, /) -> None:
    heap.append(item)
    _raise_item(heap, len(heap) - 1, take(heap, len(heap) - 1), 0)


def pop_least(heap: Items, /) -> Any:
    item = heap.pop()
    if not heap:
        return item
    least = take(heap, 0)
    _settle(heap, 0, item)
    return least


def replace_least(heap: Items, item: Any, /) -> Any:
    least = heap[0]
    _settle(heap, 0, item)
    return least


def push_and_pop(heap: Items, item: Any, /) -> Any:
    return replace_least(heap, item) if heap and take(heap, 0) < item else item


def heapify(heap: Items, /) -> None:
    for top in range(len(heap) // 2 - 1, -1, -1):
        _settle(heap, top, take(heap, top))


def _settle(heap: Items, top: int, item: Any) -> None:
    """Move the hole at `top` down to a leaf along the lesser children, then the item up from it."""
    hole, count = top, len(heap)
    while 2 * hole + 1 < count:
        child = 2 * hole + 1
        if child + 1 < count and not take(heap, child) < take(heap, child + 1):
            child += 1
        put(heap, hole, take(heap, child))
        hole = child
    _raise_item(heap, hole, item, top)


def _raise_item(heap: Items, hole: int, item: Any, top: int) -> None:
    while hole > top and item < take(heap, (hole - 1) >> 1):
        put(heap, hole, take(heap, (hole - 1) >> 1))
        hole = (hole - 1) >> 1
    put(heap, hole, item)


def bisect_left(a: Items, x: Any, lo: int = 0, hi: int | None = None, *, key: Key = None) -> int:
    low, high = _bounds(a, lo, hi)
    while low < high:
        middle = (low + high) >> 1
        if (a[middle] if key is None else key(a[middle])) < x:
            low = middle + 1
        else:
            high = middle
    return low


def bisect_right(a: Items, x: Any, lo: int = 0, hi: int | None = None, *, key: Key = None) -> int:
    low, high = _bounds(a, lo, hi)
    while low < high:
        middle = (low + high) >> 1
        if x < (a[middle] if key is None else key(a[middle])):
            high = middle
        else:
            low = middle + 1
    return low


def _bounds(items: Items, low: int, high: int | None) -> tuple[int, int]:
    low, high = as_index(low), len(items) if high is None else as_index(high)
    if low < 0 or high < 0:
        raise ValueError
    return low, high


def insort_left(a: Items, x: Any, lo: int = 0, hi: int | None = None, *, key: Key = None) -> None:
    a.insert(bisect_left(a, x if key is None else key(x), lo, hi, key=key), x)


def insort_right(a: Items, x: Any, lo: int = 0, hi: int | None = None, *, key: Key = None) -> None:
    a.insert(bisect_right(a, x if key is None else key(x), lo, hi, key=key), x)


# Halfway through one of these, a list may have lost items. An interrupt waits, as in Python.
INDIVISIBLE: tuple[Any, ...] = (set_picked, splice, delete_picked, reverse, rotate, sort)
INDIVISIBLE += (push, pop_least, replace_least, heapify)
