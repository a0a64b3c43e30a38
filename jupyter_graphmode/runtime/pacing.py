"""Keeps hooks from slowing down code that they cannot speed up.

Hooked code tests `hook.on` first, and that is all that a sleeping hook costs. A hook pays for each
entry from its balance, earns from the work that goes native, and sleeps when the balance is spent.
All amounts are nanoseconds of plain Python, reckoned from sizes and counts and never from a clock,
so a notebook makes the same decisions and gives the same bits on every run.
"""

import weakref
from typing import Any

import numpy as np

WORTH_COMPILING = 20e6
WORTH_CALLING = 130e3
ENTRY_COST = 10e3  # to decide
CALL_COST = 50e3  # to call native code and take its results

_ALLOWANCE = 20 * ENTRY_COST
_SECOND_ALLOWANCE = ENTRY_COST
_MAX_BALANCE = 500 * ENTRY_COST


class Hook:
    """An object that is a constant of hooked code."""

    __slots__ = ("__dict__", "__weakref__", "on")  # a slot is the quickest attribute to test

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.on = True
        self.has_slept = False
        self._balance = _ALLOWANCE
        self._is_listed = False

    def earn(self, nanoseconds: float) -> None:
        if not self._is_listed:
            self._is_listed = True
            _used.add(weakref.ref(self, _used.discard))
        self._balance = min(self._balance + nanoseconds, _MAX_BALANCE)
        if self._balance < 0:
            self.on, self.has_slept = False, True

    def sleep(self) -> None:
        self.earn(-2 * _MAX_BALANCE)

    def nudge(self) -> None:
        if not self.on:
            self.on, self._balance = True, _SECOND_ALLOWANCE


# A plain set, because copying one is atomic and other threads may be adding to it.
_used: set[weakref.ref[Hook]] = set()
_progress = 0.0


def note_progress(nanoseconds: float) -> None:
    global _progress
    _progress += max(nanoseconds, 0)


def progress() -> float:
    """The work so far that went native, or that counts toward compiling."""
    return _progress


def reset_hooks() -> None:
    """Start the accounts afresh, as each top-level statement does."""
    for reference in _used.copy():
        _used.discard(reference)
        if hook := reference():
            hook.reset()


def nudge_hooks() -> None:
    """Let each sleeping hook have another look, because the values may have grown."""
    for reference in _used.copy():
        if hook := reference():
            hook.nudge()


class SizeWatch:
    """Stands at the top of a function under `jit`, where no cell comes by to reset the hooks."""

    def __init__(self) -> None:
        self._largest = 0

    def see(self, arguments: tuple[Any, ...]) -> None:
        size = 0
        for value in arguments:
            kind = type(value)
            size += value.size if kind is np.ndarray else abs(value) if kind is int else 0
        if size > 2 * self._largest:
            self._largest = size
            nudge_hooks()
