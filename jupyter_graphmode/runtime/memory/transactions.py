"""Applies a region's writes to the user's objects all at once, unless another thread has raced it.

Checks and writes are lazy iterators over C functions, and one C call consumes them all. No bytecode
runs in between, so neither another thread nor a signal handler can see or change a partial state.
"""

import collections
import contextlib
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

_exhaust = collections.deque[Any](maxlen=0).extend


class Transaction:
    def __init__(self) -> None:
        self._writes: list[Iterator[Any]] = []
        self._overwritten: list[Iterator[bool]] = []
        self._resized: list[Iterator[bool]] = []
        self._checked: list[None] = []  # has an item once all that is overwritten has been checked

    def add(self, write: Callable[..., Any], *columns: Iterable[Any]) -> None:
        """`write` must not be written in Python. It is called with each row of the columns."""
        self._writes.append(map(write, *columns))

    def expect(self, now: Iterable[Any], before: Iterable[Any]) -> None:
        """`now` lazily gives what is to be overwritten, which should be what the region saw."""
        self._overwritten.append(map(operator.is_not, now, before))

    def expect_lists(self, now: Iterable[Sequence[Any]], before: Iterable[Sequence[Any]]) -> None:
        """Much faster. An item's `==` runs only if another thread has replaced it."""
        self._overwritten.append(map(operator.ne, now, before))

    def expect_lengths(self, containers: Iterable[Any], before: Iterable[int]) -> None:
        self._resized.append(map(operator.ne, map(len, containers), before))

    def commit(self) -> bool:
        """Writes nothing if an expectation fails."""
        steps = chain(
            map(any, self._overwritten),
            map(self._checked.append, [None]),
            map(any, self._resized),
            map(_exhaust, self._writes),
        )
        try:
            return not any(steps)
        except (IndexError, TypeError, ValueError):  # an item is gone, or its `==` is an array's
            return False

    def force(self) -> bool:
        """Makes the writes that are left. Says whether that kept all that other threads wrote."""
        while True:
            with contextlib.suppress(IndexError):
                _exhaust(map(_exhaust, self._writes))
                return bool(self._checked)
