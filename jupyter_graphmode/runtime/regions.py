"""A region: a loop or a run of statements that the host can hand to native code.

This module decides, at each entry, whether to. The decisions depend on sizes and counts alone, so a
notebook gives the same bits on every run.
"""

from __future__ import annotations

import ast
import threading
import time
import types
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..frontend.liveness import Live
from ..frontend.scopes import FrameLayout
from ..frontend.variables import Variables
from ..ir.types import scalar_type_of
from .context import Context, Options
from .native import Outcome
from .report import Line, NativeRecord, Refusal
from .specialisation import Specialisation

# In nanoseconds of plain Python's time.
WORTH_COMPILING = 20e6
ENTRY_COST = 10e3
_EXIT_COST = 30e3
_ALLOWANCE, _MAX_BALANCE = 300e3, 5e6
_NANOSECONDS_PER_WORK = 10

MAX_SPECIALISATIONS = 8

_asleep: weakref.WeakSet[Hook] = weakref.WeakSet()
_compiler_lock = threading.RLock()


class Hook:
    """An object in hooked code. The code tests `on` first, which is all that a sleeping hook costs.

    A hook pays for each entry from its balance, and sleeps when that is spent.
    """

    def __init__(self) -> None:
        self.on = True
        self.balance = _ALLOWANCE

    def earn(self, nanoseconds: float) -> None:
        self.balance = min(self.balance + nanoseconds, _MAX_BALANCE)
        if self.on and self.balance < 0:
            self.on = False
            _asleep.add(self)

    def wake(self) -> None:
        self.on, self.balance = True, _ALLOWANCE


def wake_hooks() -> None:
    """Give every hook another chance: new statements may bring other values."""
    while _asleep:
        try:
            _asleep.pop().wake()
        except KeyError:
            return


class Match(NamedTuple):
    specialisation: Specialisation
    sources: list[Any]


class Door:
    """One place where native code can be entered, with its specialisations."""

    def __init__(self) -> None:
        self.specialisations: list[Specialisation] = []
        self.credit = 0.0  # the work that Python has done here

    def find(self, variables: Variables) -> Match | None:
        for specialisation in self.specialisations:
            sources = specialisation.signature.match(variables)
            if sources is not None:
                return Match(specialisation, sources)
        return None


class Region(Hook):
    def __init__(
        self,
        statements: Sequence[ast.stmt],
        layout: FrameLayout,
        live_after: Live | None,
        options: Options | None,
    ) -> None:
        super().__init__()
        self.statements = statements
        self.layout = layout
        self.live_after = live_after
        self.options = options  # None to follow the running cell
        self.doors: dict[int, Door] = {}
        self._made = 0  # specialisations since it last woke

    def __reduce__(self) -> tuple[Any, ...]:
        """Compiled code stays behind; another process compiles its own."""
        return type(self), (self.statements, self.layout, self.live_after, self.options)

    def wake(self) -> None:
        super().wake()
        self._made = 0

    def mode(self, context: Context) -> str:
        mode = (self.options or context.options).compile
        if mode != "never" and not {"ignore", "warn"}.issuperset(np.geterr().values()):
            self.refuse(
                context, self.statements[0], "`np.errstate` asks for more than a warning", None
            )
            return "never"
        return mode

    def specialise(self, position: int, variables: Variables) -> Specialisation:
        raise NotImplementedError

    def look_up(self, position: int, variables: Variables, context: Context) -> Match | None:
        door = self.doors.setdefault(position, Door())
        if match := door.find(variables):
            return match
        self._made += bool(door.specialisations)
        if self._made >= MAX_SPECIALISATIONS * 2:
            reason = "it meets too many different types or tiny shapes"
            self.refuse(context, self.statements[position], reason, None)
            self.earn(-_MAX_BALANCE * 2)
            return None
        with _compiler_lock, context.compiling():
            made = self.specialise(position, variables)
            door.specialisations = [made, *door.specialisations][:MAX_SPECIALISATIONS]
        return door.find(variables)

    def is_ready(self, position: int, match: Match, mode: str, context: Context) -> bool:
        """Whether to go native now; compiles if the door has earned it."""
        specialisation, sources = match
        if mode == "auto":
            if not specialisation.has_gain:
                return False
            if not specialisation.native and self.doors[position].credit < WORTH_COMPILING:
                return False
        if not specialisation.native and specialisation.has_work:
            line = specialisation.statements[0].lineno
            with _compiler_lock, context.compiling(f"compiling from line {line}"):
                if not specialisation.native and not specialisation.declined:
                    specialisation.compile(sources)
            self.explain(specialisation, context, is_hot=True)
        return specialisation.native is not None

    def run_native(self, match: Match, variables: Variables, context: Context) -> Outcome:
        specialisation, sources = match
        assert specialisation.native

        def inputs_hold() -> bool:
            # A signal handler or another thread may have assigned a variable that the loop reads.
            now = specialisation.signature.match(variables)
            return now is not None and all(map(_is_unchanged, sources, now))

        start = time.perf_counter()
        outcome = specialisation.native.call(sources, inputs_hold)
        report, first, last = (
            context.report,
            specialisation.statements[0],
            specialisation.statements[-1],
        )
        report.native_seconds += time.perf_counter() - start
        report.kernel_calls += 1
        record = NativeRecord(last.end_lineno or 0, len(specialisation.native.kernels))
        report.native.setdefault(Line(self.layout.filename, first.lineno), record).calls += 1
        why = outcome.exit.why
        if why and why.span:
            report.exits[Line.of(why.span), why.reason] += 1
        self.earn(outcome.work * _NANOSECONDS_PER_WORK - ENTRY_COST - _EXIT_COST * bool(why))
        return outcome

    def explain(
        self, specialisation: Specialisation, context: Context, is_hot: bool | None
    ) -> None:
        if declined := specialisation.declined:
            first = Line(self.layout.filename, specialisation.statements[0].lineno)
            line = Line.of(declined.span) if declined.span else first
            _note(context, line, Refusal(str(declined), is_hot))

    def refuse(self, context: Context, at: ast.stmt, reason: str, is_hot: bool | None) -> None:
        _note(context, Line(self.layout.filename, at.lineno), Refusal(reason, is_hot))


def _note(context: Context, line: Line, refusal: Refusal) -> None:
    refusals = context.report.refusals
    rank = [False, None, True].index
    if line not in refusals or rank(refusal.is_hot) > rank(refusals[line].is_hot):
        refusals[line] = refusal


def _is_unchanged(before: Any, now: Any) -> bool:
    if before is now or type(before) is types.MethodType:
        return True  # a method is made afresh each time, and its parts are sources too
    return scalar_type_of(before) is not None and bool(before == now)
