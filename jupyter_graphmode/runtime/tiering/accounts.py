"""Keeps hooks from slowing down code that they cannot speed up.

Hooked code tests `hook.on` first. A hook pays for each entry from its balance, earns from the work
that goes native, and sleeps when the balance is spent. Once the hooks of a body all sleep, its gate
sends Python through a copy that has none.

All amounts are nanoseconds of plain Python, reckoned from sizes and counts and never from a clock,
so a notebook makes the same decisions and gives the same bits on every run. What the clock does
decide happens *aside*, and leaves no trace in these accounts.
"""

import contextlib
import contextvars
import copy
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

WORTH_CALLING = 130e3
ENTRY_COST = 20e3  # to decide
CALL_COST = 50e3  # to call native code and take its results

_ALLOWANCE = 16 * ENTRY_COST
_SECOND_ALLOWANCE = ENTRY_COST / 2
_MAX_BALANCE = 500 * ENTRY_COST


class Hook:
    """An object that is a constant of hooked code."""

    __slots__ = ("__dict__", "__weakref__", "on")  # a slot is the quickest attribute to test

    def __init__(self) -> None:
        self.gates: list[Gate] = []
        self.reset()

    def reset(self) -> None:
        self.has_slept = self._sleeps_aside = False
        self._balance = _ALLOWANCE
        self._is_listed = False
        self._switch(True)

    def _switch(self, on: bool) -> None:
        self.on = on
        for gate in self.gates:
            gate.on = on or any(hook.on for hook in gate.hooks)

    def earn(self, nanoseconds: float) -> None:
        if aside := _aside.get():
            aside.saved.setdefault(self, (self.on, self.has_slept, self._balance))
        if not self._is_listed:
            self._is_listed = True
            _used.add(weakref.ref(self, _used.discard))
        self._balance = min(self._balance + nanoseconds, _MAX_BALANCE)
        if self._balance < 0 and self.on:
            self.has_slept = True
            self._switch(False)

    def sleep(self) -> None:
        self.earn(-2 * _MAX_BALANCE)

    def is_silenced(self) -> bool:
        """Whether it must keep out of the way for now. If so, it sleeps until that is over."""
        aside = _aside.get()
        if is_silenced := bool(aside and (aside.is_quiet or self._sleeps_aside)):
            self.sleep()
        return is_silenced

    def nudge(self) -> None:
        if not self.on:
            self._balance = _SECOND_ALLOWANCE
            self._switch(True)


class Gate:
    """Is on while any of its hooks is."""

    __slots__ = ("hooks", "on")

    def __init__(self, hooks: Sequence[Hook]) -> None:
        self.hooks, self.on = hooks, True
        for hook in hooks:
            hook.gates.append(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Gate, (self.hooks,)


@dataclass
class Totals:
    progress: float = 0.0  # the work that went native, or that counts toward compiling
    python_work: float = 0.0  # that hooks have seen Python do in this top-level statement
    typing: float = 0.0  # the cost of inference in it
    compiles: int = 0


totals = Totals()
# A plain set, because copying one is atomic and other threads may be adding to it.
_used: set[weakref.ref[Hook]] = set()
# Those that count calls without being opened, and so cannot tell by themselves what is aside.
counting_hooks: set[Hook] = set()


def reset_hooks() -> None:
    """Start the accounts afresh, as each top-level statement does."""
    totals.typing = totals.python_work = 0.0
    counting_hooks.clear()
    for reference in _used.copy():
        _used.discard(reference)
        if hook := reference():
            hook.reset()


def nudge_hooks() -> None:
    """Let each sleeping hook have another look, because the values may have grown."""
    for reference in () if _aside.get() else _used.copy():
        if hook := reference():
            hook.nudge()


@dataclass
class Aside:
    is_quiet: bool  # hooks do nothing; otherwise they may run exact code
    saved: dict[Hook, tuple[bool, bool, float]] = field(default_factory=dict)


_aside: contextvars.ContextVar[Aside | None] = contextvars.ContextVar("aside", default=None)
current_aside = _aside.get


@contextlib.contextmanager
def unrecorded(is_quiet: bool) -> Iterator[None]:
    """Put the accounts back afterwards."""
    aside, before = Aside(is_quiet), copy.copy(totals)
    token = _aside.set(aside)
    try:
        for hook in counting_hooks.copy():
            hook.sleep()
        yield
    finally:
        _aside.reset(token)
        vars(totals).update(vars(before))
        for hook, state in aside.saved.items():
            hook._sleeps_aside |= not is_quiet and state[0] and not hook.on
            on, hook.has_slept, hook._balance = state
            hook._switch(on)


class SizeWatch:
    """Notices when values have grown enough for sleeping hooks to look again."""

    def __init__(self) -> None:
        self._largest = 0

    def has_grown(self, values: Iterable[Any]) -> bool:
        size = 0
        for value in values:
            kind = type(value)
            if kind is np.ndarray or kind is int:
                size += value.size if kind is np.ndarray else abs(value)
            elif kind is list:
                size += len(value)
        if has_grown := size > 2 * self._largest:
            self._largest = size
        return has_grown

    def see(self, arguments: tuple[Any, ...]) -> None:
        """At the top of a function under `jit`, where no cell comes by to reset the hooks."""
        if not _aside.get() and self.has_grown(arguments):
            nudge_hooks()
