"""A region: a loop or a run of statements that the host can hand to native code."""

from __future__ import annotations

import ast
import collections
import functools
import sys
import time
import types
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..frontend.liveness import Live
from ..frontend.scopes import FrameLayout
from ..frontend.variables import Variables, closure_of
from ..ir.nodes import UNDEFINED
from ..ir.types import scalar_type_of
from . import checking, continuations, placement
from .context import Context, Options
from .faults import Fault
from .loans import Loan
from .pacing import CALL_COST, WORTH_COMPILING, Hook, note_progress
from .packing import Misfit
from .report import Line
from .specialisation import Specialisation, Target
from .strictness import must_compile, strict_error
from .tracebacks import without_our_frames

MAX_SPECIALISATIONS = 8

_EXIT_COST = CALL_COST
_NANOSECONDS_PER_WORK = 10


class Match(NamedTuple):
    """A specialisation for the statements from `position` on, and the values that it takes."""

    position: int
    specialisation: Specialisation
    sources: list[Any]
    call: placement.Call | None = None  # in place of the CPU's code


class Activation:
    """An entry that has been decided on. The hook then copies `slots` back into its own frame."""

    def __init__(self, variables: Variables, run: Callable[[], Any]) -> None:
        self.slots = variables.locals
        self.returned = False
        self.value: Any = None
        self._run = run

    def finish(self) -> None:
        self.value = self._run()
        self.returned = self.value is not UNDEFINED

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: Any) -> None:
        # The continuation's frame stands for the hook's own.
        if error is not None and (rest := without_our_frames(traceback.tb_next)):
            error.__traceback__ = rest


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
        self.specialisations: dict[int, list[Specialisation]] = collections.defaultdict(list)

    def __reduce__(self) -> tuple[Any, ...]:
        """Compiled code stays behind; another process compiles its own."""
        return type(self), (self.statements, self.layout, self.live_after, self.options)

    def reset(self) -> None:
        super().reset()
        self.credit: dict[int, float] = collections.defaultdict(float)  # work done by Python
        self._replaced = 0

    @functools.cached_property
    def host(self) -> continuations.Host:
        return continuations.Host(self.statements, self.layout, self.live_after, self.options)

    def specialise(self, position: int, variables: Variables, target: Target) -> Specialisation:
        return Specialisation(self.statements, self.live_after, variables, target)

    def hooked_variables(self, cells: types.FunctionType | None) -> Variables:
        """The variables of the frame that called `open`. `cells` is a closure over its cells."""
        frame, slots = sys._getframe(2), {}
        shared = closure_of(cells) if cells else {}
        if self.layout.is_function:
            snapshot = frame.f_locals
            slots = dict(snapshot)
            if type(snapshot) is dict and sys.gettrace() is None:
                snapshot.clear()  # before Python 3.13 the frame keeps it, and all that it holds
        return Variables(self.layout, frame.f_globals, shared, slots)

    def mode(self, context: Context) -> str:
        mode = context.options_for(self.options).compile
        if not self.on or mode == "never":
            return "never"
        if not {"ignore", "warn"}.issuperset(np.geterr().values()):
            reason = "`np.errstate` asks to hear of floating-point errors"
            context.refuse(self.line(0), reason, None, self.options)
            return "never"
        return mode

    def line(self, position: int) -> Line:
        return Line(self.layout.filename, self.statements[position].lineno)

    def look_up(self, position: int, variables: Variables, context: Context) -> Match | None:
        known = [one for one in self.specialisations[position] if one.is_intact]
        options = self.options or context.options
        target = Target(options.device, options.fastmath)
        for specialisation in (one for one in known if one.target == target):
            if (sources := specialisation.signature.match(variables)) is not None:
                context.report.specialisations[specialisation] = None
                specialisation.signature.check(sources)
                return Match(position, specialisation, sources)
        self._replaced += len(known) == MAX_SPECIALISATIONS
        if self._replaced > MAX_SPECIALISATIONS:
            reason = f"it meets more than {MAX_SPECIALISATIONS} combinations of types"
            context.refuse(self.line(position), reason, None, self.options)
            self.sleep()
            return None
        with context.compiling():
            made = self.specialise(position, variables, target)
            self.specialisations[position] = [made, *known][:MAX_SPECIALISATIONS]
        context.report.specialisations[made] = None
        sources = made.signature.match(variables)
        if sources is None:
            return None
        made.signature.check(sources)
        return Match(position, made, sources)

    def is_worth_compiling(self, position: int, work: float) -> bool:
        """Credit the region with work that Python is about to do."""
        self.earn(work / 4)  # enough to stay awake until then
        note_progress(work)
        self.credit[position] += work
        return self.credit[position] >= WORTH_COMPILING

    def compiled(self, match: Match, variables: Variables, context: Context) -> Match | None:
        ready = self._compiled_for_cpu(match, variables, context)
        if not ready or ready.specialisation.target.device == "cpu":
            return ready
        line = self.line(ready.position)
        call = placement.placement_of(ready.specialisation).call_for(ready.sources, line, context)
        return ready._replace(call=call) if call else None

    def _compiled_for_cpu(
        self, match: Match, variables: Variables, context: Context
    ) -> Match | None:
        position, specialisation, sources, _ = match
        if specialisation.native:
            return match
        if specialisation.declined or not specialisation.has_work:
            return None
        with context.compiling(f"compiling from line {self.line(position).number}") as tick:
            specialisation.compile(sources, tick)
        self.explain(match, variables, context, is_hot=True)
        # Another thread may have compiled it, for arrays that do not overlap as these do.
        now = specialisation.signature.match(variables) if specialisation.native else None
        return None if now is None else Match(position, specialisation, now)

    def explain(
        self, match: Match, variables: Variables, context: Context, is_hot: bool | None
    ) -> None:
        if declined := match.specialisation.declined:
            line = Line.of(declined.span) if declined.span else self.line(match.position)
            context.report.note_refusal(line, str(declined), is_hot)
            if context.options_for(self.options).strict and (
                type(declined) is Fault or must_compile(self.statements[match.position], variables)
            ):
                raise strict_error(line, str(declined))

    def at_poll(self, variables: Variables) -> None:
        """Native code gives Python a turn every few milliseconds."""

    def run_native(self, match: Match, variables: Variables, context: Context) -> Any:
        """Run native code, and then whatever it leaves to Python. See `Host.carry_on`."""
        if checking.is_due(self, match, context):
            return checking.run_checked(self, match, variables, context)
        position, specialisation, sources, call = match
        native, statements = specialisation.native, specialisation.statements
        assert native

        loan = Loan(sources[source] for source in specialisation.signature.generators)

        def inputs_hold() -> bool:
            loan.renew()
            self.at_poll(variables)
            # A signal handler or another thread may have assigned a variable that the loop reads.
            now = specialisation.signature.match(variables)
            return now is not None and all(map(_is_unchanged, sources, now))

        start = time.perf_counter()
        try:
            undos = specialisation.undo.save(sources)
            with loan:
                loan.take()
                outcome = (call or native.call)(sources, inputs_hold)
        except Misfit:
            return self._run_otherwise(match, variables, context)
        seconds, last_line = time.perf_counter() - start, statements[-1].end_lineno or 0
        context.report.note_call(self.line(position), last_line, len(native.kernels), seconds)
        why = outcome.exit.why
        if why and why.span:
            context.report.exits[Line.of(why.span), why.reason] += 1
        if continuations.must_restart(outcome):
            for undo in undos:
                undo()
            if outcome.error:
                raise outcome.error
            self.sleep()
            return self.host.run_statements(position, position + len(statements), variables)
        gain = outcome.work * _NANOSECONDS_PER_WORK - CALL_COST - _EXIT_COST * bool(why)
        gain -= 2 * outcome.heap.nanoseconds + CALL_COST if outcome.heap else 0
        self.earn(gain)
        note_progress(gain)
        return self.host.carry_on(statements, outcome, variables)

    def _run_otherwise(self, match: Match, variables: Variables, context: Context) -> Any:
        position, specialisation = match.position, match.specialisation
        count = len(specialisation.statements)
        self._replaced += 1
        if self._replaced <= MAX_SPECIALISATIONS:
            specialisation.is_intact = False  # the next one is made for all that the lists hold
            again = self.look_up(position, variables, context)
            again = again and self.compiled(again, variables, context)
            if again and len(again.specialisation.statements) == count:
                return self.run_native(again, variables, context)
        self.sleep()
        return self.host.run_statements(position, position + count, variables)


def _is_unchanged(before: Any, now: Any) -> bool:
    if before is now or type(before) in (types.MethodType, types.FunctionType):
        return True  # it may be made afresh each time, and its parts are sources too
    return scalar_type_of(before) is not None and bool(before == now)
