"""A region: a loop or a run of statements that the host can hand to native code."""

from __future__ import annotations

import ast
import collections
import contextlib
import functools
import math
import sys
import types
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...frontend.analysis.liveness import Live
from ...frontend.cpython.variables import Variables, closure_of
from ...ir.errors import Abandoned
from ...ir.nodes import UNDEFINED
from ...ir.types import scalar_type_of
from ...ops.primitives.float_errors import why_only_numpy
from ..checking import rerun
from ..context import Context, aside
from ..cuda import placement
from ..deopt.continuations import Host, Scope
from ..deopt.tracebacks import without_our_frames
from ..faults import Fault
from ..memory.generator_locks import GeneratorLocks
from ..memory.packing import Misfit
from ..native.code import Outcome
from ..native.float_warnings import call_watched
from ..native.specialisation import Specialisation, Target
from ..reporting.report import COMPILING, LOST_RACE, TOO_SOON, Line
from ..reporting.strictness import must_compile, strict_error
from ..tiering.accounts import CALL_COST, Hook, current_aside, totals
from ..tiering.policy import owning_the_nest, typing_allowance
from ..tiering.race import Lap
from .bookkeeping import explain_loop, only_calls_library, timing

MAX_SPECIALISATIONS = 8

_EXIT_COST = CALL_COST
_NANOSECONDS_PER_WORK = 10
_LONG_TYPING = 50e6
_FIRST_RACES = 16
WORTH_COUNTING = 4e6  # the work of an entry beside which a decision costs next to nothing


Maker = Callable[[Sequence[ast.stmt], Live | None], Specialisation]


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
        self, statements: Sequence[ast.stmt], scope: Scope, live_after: Live | None
    ) -> None:
        super().__init__()
        self.statements = statements
        self.scope, self.layout, self.options = scope, scope.layout, scope.options
        self.live_after = live_after
        # By position, and by whether they are for use aside.
        self.specialisations: dict[tuple[int, bool], list[Specialisation]] = (
            collections.defaultdict(list)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """Compiled code stays behind; another process compiles its own."""
        return type(self), (self.statements, self.scope, self.live_after)

    def reset(self) -> None:
        super().reset()
        self._replaced = collections.Counter[bool]()
        self._met: set[Specialisation] = set()  # in this top-level statement
        self._counted = self._skips = 0
        # Where only native code can tell how long an entry is, the accounts must hear of it now
        # and then, and so not every entry can be a race.
        self.races_left = _FIRST_RACES

    def nudge(self) -> None:
        super().nudge()
        self._skips = 0

    def is_silenced(self) -> bool:
        if self._skips and not current_aside():
            self._skips -= 1
            return True
        return super().is_silenced()

    def skip_alike(self, specialisation: Specialisation, work: float) -> None:
        """Counting short entries one by one would cost too much, so one stands for several."""
        if not current_aside():
            self._counted += 1
            self._skips = int(min(WORTH_COUNTING / work, self._counted**2 // 8))
            self.note_work(specialisation, self._skips * work)
            totals.python_work += self._skips * work * (not specialisation.tier.is_requested)

    @functools.cached_property
    def host(self) -> Host:
        return Host(self.statements, self.scope, self.live_after)

    def specialise(self, position: int, make: Maker) -> Specialisation:
        return make(self.statements, self.live_after)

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
        if reason := why_only_numpy():
            context.refuse(self.line(0), reason, None, self.options)
            return "never"
        return mode

    def line(self, position: int) -> Line:
        return Line(self.layout.filename, self.statements[position].lineno)

    def iterations(self, variables: Variables) -> float:
        """The most that are left, if it is a loop."""
        return 1

    def _target(self, context: Context) -> Target:
        options = context.options_for(self.options)
        is_auto, is_aside = options.compile == "auto", current_aside() is not None
        return Target(options.device, options.fastmath, is_auto, is_aside)

    def known(self, position: int, variables: Variables, context: Context) -> Match | None:
        target = self._target(context)
        for one in self.specialisations[position, target.is_aside]:
            is_candidate = one.is_intact and one.target == target
            if is_candidate and (sources := one.signature.match(variables)) is not None:
                context.report.specialisations[one] = None
                self._met.add(one)
                one.signature.check(sources)
                return Match(position, one, sources)
        return None

    def look_up(self, position: int, variables: Variables, context: Context) -> Match | None:
        return self.known(position, variables, context) or self.typed(position, variables, context)

    def typed(
        self, position: int, variables: Variables, context: Context, allowance: float = 0
    ) -> Match | None:
        """A new specialisation. `allowance` is for typing, where that may take more than usual."""
        target = self._target(context)
        is_aside = target.is_aside
        known = [one for one in self.specialisations[position, is_aside] if one.is_intact]
        self._replaced[is_aside] += len(known) == MAX_SPECIALISATIONS
        if self._replaced[is_aside] > MAX_SPECIALISATIONS:
            reason = f"it meets more than {MAX_SPECIALISATIONS} combinations of types"
            reason += "; convert its inputs to one"
            context.refuse(self.line(position), reason, None, self.options)
            self.sleep()
            return None
        earlier = [one.signature for one in known if one in self._met]
        forerunner = None if allowance or earlier else _forerunner(known)
        if forerunner:
            typed_before = 2 * forerunner.budget.spent * forerunner.tier.is_requested
            allowance = max(forerunner.tier.typing_allowance(0), typed_before)
        limit = totals.typing + (allowance or typing_allowance()) if target.is_frugal else math.inf

        def make(statements: Sequence[ast.stmt], live_after: Live | None) -> Specialisation:
            left = limit - totals.typing
            one = Specialisation(statements, live_after, variables, target, left, earlier)
            totals.typing += one.budget.spent
            return one

        with context.compiling():
            made = self.specialise(position, make)
        if made.is_refused:  # so the regions inside it have this to gain
            totals.python_work = max(totals.python_work, made.budget.evidence)
        if forerunner:
            made.tier.succeed(forerunner.tier)
        self._met.add(made)
        # What was postponed has checked the least, and so matches the most.
        kept = sorted([made, *known][:MAX_SPECIALISATIONS], key=lambda one: one.is_postponed)
        self.specialisations[position, is_aside] = kept
        self.earn(0)  # so that the next statement resets it
        context.report.specialisations[made] = None
        sources = made.signature.match(variables)
        if sources is None:
            return None
        made.signature.check(sources)
        return Match(position, made, sources)

    def retyped(
        self, match: Match, variables: Variables, context: Context, ahead: float
    ) -> Match | None:
        """Another try at what was postponed, if the work done and `ahead` repays it."""
        postponed, tier = match.specialisation, match.specialisation.tier
        if not postponed.is_postponed or tier.short_of_typing(postponed.budget.wanted) > ahead:
            return match
        postponed.is_intact = False
        if again := self.typed(match.position, variables, context, tier.typing_allowance(ahead)):
            again.specialisation.tier.succeed(tier)
        return again

    def request(self, match: Match, variables: Variables, context: Context, ahead: float) -> None:
        """Start compiling, if the work done and `ahead` repays that."""
        specialisation, tier = match.specialisation, match.specialisation.tier
        is_open_to_it = not tier.is_requested and not specialisation.declined
        if is_open_to_it and tier.short_of_request(specialisation.size) <= ahead:
            with context.compiling():
                specialisation.request(match.sources)
            self.explain(match, variables, context, is_hot=True)

    def may_race(self, specialisation: Specialisation, context: Context) -> bool:
        """Whether Python and native code leave the same bits, so that the clock may choose."""
        is_alike = specialisation.is_exact and not specialisation.has_untyped_work
        return is_alike and not context.options_for(self.options).check

    def note_work(self, specialisation: Specialisation, work: float) -> None:
        """Credit the region with work that is still Python's."""
        specialisation.tier.add_credit(work)
        self.earn(work / 4)  # enough to stay awake until it compiles
        totals.progress += work

    def start_race(self, specialisation: Specialisation, work: float) -> None:
        """The accounts get the prediction, whoever then runs the code."""
        self.note_work(specialisation, work)
        if current_aside() and specialisation.race.is_lost:
            self.sleep()  # aside, the clock may decide that too

    def note_python(self, match: Match, context: Context) -> None:
        specialisation = match.specialisation
        if specialisation.race.is_lost:
            reason = LOST_RACE
        elif specialisation.native:
            return
        elif specialisation.tier.is_requested:
            reason = COMPILING
        else:
            reason = TOO_SOON
        last_line = specialisation.statements[-1].end_lineno or 0
        context.report.note_put_off(self.line(match.position), last_line, reason)

    def in_python(
        self,
        specialisation: Specialisation,
        context: Context,
        run: Callable[[], Any],
        predicted: Callable[[], float],
    ) -> tuple[Any, float]:
        """Gives the result of `run`, and the work that it came to; `predicted` is asked after it.

        Where the prediction can be trusted, the regions inside keep out of the way. Otherwise they
        report what they see, and may compile if this one takes too long to come round again.
        """
        if not specialisation.is_open and not specialisation.has_untyped_work:
            with aside(context, is_quiet=True):
                returned = run()
            seen = 0.0
        else:
            before, compiles = totals.python_work, totals.compiles
            is_far = specialisation.budget.wanted > _LONG_TYPING  # from compiling whole
            with contextlib.nullcontext() if is_far else owning_the_nest():
                returned = run()
            seen = totals.python_work - before
            if totals.compiles > compiles:
                specialisation.tier.note_inner_compile()
                return returned, 0
        work = predicted()
        totals.python_work += 0 if specialisation.tier.is_requested else max(work - seen, 0)
        return returned, max(work, seen)

    def compiled(self, match: Match, variables: Variables, context: Context) -> Match | None:
        ready = self._compiled_for_cpu(match, variables, context)
        if not ready or ready.specialisation.target.device == "cpu":
            return ready
        line = self.line(ready.position)
        call = placement.placement_of(ready.specialisation).call_for(ready.sources, line, context)
        return ready._replace(call=call) if call else None

    def native_step(
        self, match: Match, variables: Variables, context: Context
    ) -> Callable[[], Any] | None:
        """Waits for the native code if it must. None if there is none after all."""
        ready = self.compiled(match, variables, context)
        return ready and functools.partial(self.run_native, ready, variables, context)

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
        if (declined := match.specialisation.declined) and not isinstance(declined, Abandoned):
            line = Line.of(declined.span) if declined.span else self.line(match.position)
            reason, start = str(declined), self.line(match.position)
            if line == start and only_calls_library(self.statements[match.position], variables):
                reason = f"{declined.reason}; that loses nothing, as the line only calls a library"
            context.report.note_refusal(line, reason, is_hot, start)
            if match.specialisation.is_loop and is_hot is not False:
                explain_loop(match.specialisation, line, self.live_after, variables, context)
            if context.options_for(self.options).strict and (
                type(declined) is Fault or must_compile(self.statements[match.position], variables)
            ):
                raise strict_error(line, str(declined))

    def at_poll(self, variables: Variables) -> None:
        """Native code gives Python a turn every few milliseconds."""

    def run_native(
        self, match: Match, variables: Variables, context: Context, lap: Lap | None = None
    ) -> Any:
        """Run native code, and then whatever it leaves to Python. See `Host.carry_on`."""
        position, specialisation, sources, call = match
        if rerun.is_due(specialisation, self.options, context):
            run = functools.partial(self.run_native, match, variables, context)
            return rerun.run_checked(run, specialisation, sources, variables, self.options, context)
        statements = specialisation.statements
        locks = GeneratorLocks(sources[source] for source in specialisation.signature.generators)

        def inputs_hold() -> bool:
            locks.renew()
            self.at_poll(variables)
            # A signal handler or another thread may have assigned a variable that the loop reads.
            now = specialisation.signature.match(variables)
            return now is not None and all(map(_is_unchanged, sources, now))

        line, left = self.line(position), self.iterations(variables)
        report_call, outcome = timing(specialisation, line, sources, left, context), None
        try:
            undos = specialisation.undo.save(sources)
            with locks:
                locks.take()
                if call:
                    outcome = call(sources, inputs_hold)
                else:
                    outcome = call_watched(specialisation, sources, inputs_hold, lap, context)
            report_call(outcome)
            self._account(match, outcome)
        except Misfit:
            self._discard(specialisation)
            return self.after_misfit(match, variables, context)
        except KeyboardInterrupt as raised:
            if outcome is None:
                raise
            outcome.error = raised
        if not outcome.must_restart:
            return self.host.carry_on(statements, outcome, variables)
        for undo in (*undos, *(outcome.heap.undos if outcome.heap else ())):
            undo()
        if outcome.error:
            raise outcome.error
        self.sleep()
        return self.host.run_statements(position, position + len(statements), variables)

    def _account(self, match: Match, outcome: Outcome) -> None:
        tier, why = match.specialisation.tier, outcome.exit.why
        if outcome.must_restart:
            return
        gain = outcome.work * _NANOSECONDS_PER_WORK - CALL_COST - _EXIT_COST * bool(why)
        gain -= 2 * outcome.heap.nanoseconds + CALL_COST if outcome.heap else 0
        self.earn(gain)
        if not current_aside():
            tier.entry_work += outcome.work * _NANOSECONDS_PER_WORK
            if outcome.polls and not outcome.is_finished:  # the regions that go on have it to gain
                totals.python_work += outcome.work * _NANOSECONDS_PER_WORK
            tier.has_lost = gain < 0 and (tier.has_lost or not self.on)
        totals.progress += max(gain, 0)

    def _discard(self, specialisation: Specialisation) -> None:
        """The next one is made for all that the containers hold."""
        is_aside = current_aside() is not None
        if is_aside and not specialisation.target.is_aside:
            specialisation.race.is_void = True
        else:
            specialisation.is_intact = False
        self._replaced[is_aside] += 1
        if self._replaced[is_aside] > MAX_SPECIALISATIONS:
            self.sleep()

    def after_misfit(self, match: Match, variables: Variables, context: Context) -> Any:
        position, count = match.position, len(match.specialisation.statements)
        if self.mode(context) == "always":
            again = self.look_up(position, variables, context)
            again = again and self.compiled(again, variables, context)
            if again and len(again.specialisation.statements) == count:
                return self.run_native(again, variables, context)
        return self.host.run_statements(position, position + count, variables)


def _forerunner(known: list[Specialisation]) -> Specialisation | None:
    """A cell that is run again defines its classes again, and then no signature matches."""
    usable = (one for one in known if one.tier.is_from_earlier_run and not one.is_refused)
    return max(usable, key=lambda one: (one.tier.is_requested, one.budget.spent), default=None)


def _is_unchanged(before: Any, now: Any) -> bool:
    if before is now or type(before) in (types.MethodType, types.FunctionType):
        return True  # it may be made afresh each time, and its parts are sources too
    if type(before) is np.ndarray:  # a column of a table is a new view each time
        is_view = before.base is not None and now.base is not None
        return is_view and before.__array_interface__ == now.__array_interface__
    return scalar_type_of(before) is not None and bool(before == now)
