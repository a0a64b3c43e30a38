"""The hook at the top of a function, which decides when a fast entry pays."""

import ast
import contextlib
import ctypes
import functools
import itertools
import math
import operator
import types
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...backend.abi.objects import are_as_assumed
from ...backend.jit.linker import requested
from ...frontend.analysis.liveness import NOTHING
from ...frontend.analysis.names import parameters
from ...frontend.cpython.codegen import first_line
from ...frontend.cpython.source import FunctionSource
from ...frontend.cpython.variables import Variables, closure_of
from ...frontend.resumption import statements_from
from ...ir.errors import Declined
from ...ir.nodes import UNDEFINED
from ..context import Context, current_context, running_context
from ..deopt import continuations
from ..deopt.tracebacks import users_frame
from ..faults import faults_as_refusals
from ..native.specialisation import Specialisation, Target
from ..options import Options
from ..regions.region import Activation
from ..reporting.report import Line, Tally
from ..tiering.accounts import (
    CALL_COST,
    ENTRY_COST,
    WORTH_CALLING,
    Hook,
    counting_hooks,
    current_aside,
    totals,
)
from ..tiering.guesses import guess_call
from ..tiering.policy import LEAST_WORK, typing_allowance
from . import pricing
from .cached_frames import CachedFrame, fits_cached_frame
from .checks import Checks
from .entry_code import EntryCode, allows_native
from .entry_writer import EntryWriter

_LEAST_WARM_UP, _MOST_WARM_UP, _WARM_UP_WORK = 32, 256, 100e3  # calls, calls and nanoseconds
_MAX_SPECIALISATIONS = _MAX_RESTS = 4
_ALWAYS: Iterator[bool] = itertools.repeat(True)


class _BodyHost(continuations.Host):
    def _rest_of_region(
        self,
        hooked: continuations.Instrumenting,
        statements: Sequence[ast.stmt],
        place: ast.stmt,
        first: ast.stmt,
    ) -> list[ast.stmt]:
        """The rest of the function, whose loops have hooks as they do in the function itself."""
        rest = statements_from(statements, place, first)
        assert rest
        return hooked.block(rest, NOTHING)


@dataclass
class _Version:
    """The way into one specialisation."""

    most_work: float  # see `pricing.py` for these three
    unseen_work: float
    wrapping: float
    code: EntryCode | None = None
    function: Callable[..., Any] | None = None


class FastEntry(Hook):
    """`enter(closure, *arguments)` gives the function's result, or UNDEFINED to have the body run
    as usual, or an `Activation` if Python must finish the call. The function's own frame calls it.

    `enter` is a chain of the native entries that are open. It ends in a count or a decision.
    It is called only if `next(is_due)`, which counts a long wait at next to no cost.
    """

    __slots__ = ("enter", "is_due")

    def __init__(self, source: FunctionSource, scope: continuations.Scope) -> None:
        self.source, self.scope = source, scope
        self._known: dict[Specialisation, _Version] = {}
        self._tally, self._counted = Tally(), 0
        # The start of the chain while the hook is on, for a detour to call with no Python frame.
        self.direct: ctypes.py_object[Any] = ctypes.py_object(None)
        self.is_called_back = False
        super().__init__()

    def __reduce__(self) -> tuple[Any, ...]:
        return FastEntry, (self.source, self.scope)

    def reset(self) -> None:
        self._open: dict[Specialisation, _Version] = {}
        super().reset()
        self._paid_calls = self._rests = 0
        self._waiting: Iterator[bool] = iter(())
        self._gain, self._is_warm = 0.0, False
        self._end_in(self._decide)

    def _end_in(self, otherwise: Callable[..., Any]) -> None:
        for version in list(self._open.values()):
            assert version.code and version.function
            version.code.links.otherwise, otherwise = otherwise, version.function
        self.enter, self.is_due = otherwise, _ALWAYS
        self._update_direct()

    def _switch(self, on: bool) -> None:
        super()._switch(on)
        self._update_direct()

    def _update_direct(self) -> None:
        functions = [version.function for version in list(self._open.values())]
        self.direct.value = functions[-1] if functions and self.on else None

    @property
    def calls(self) -> int:
        """Those that it has taken or counted."""
        return int(self._tally.calls + self._counted - operator.length_hint(self._waiting))

    @functools.cached_property
    def _statements(self) -> list[ast.stmt]:
        # A region that starts with a loop is that loop alone.
        return [first_line(self.source.body[0]), *self.source.body]

    @functools.cached_property
    def _host(self) -> _BodyHost:
        return _BodyHost(self._statements, self.scope, NOTHING)

    def _variables(self, closure: types.FunctionType | None, *arguments: Any) -> Variables:
        layout, frame = self.source.layout, users_frame()
        assert frame
        cells = {name: types.CellType() for name in layout.cells - layout.free}
        cells |= closure_of(closure) if closure else {}
        variables = Variables(layout, frame.f_globals, cells, {})
        for parameter, argument in zip(parameters(self.source.syntax), arguments, strict=True):
            variables.set(parameter.arg, argument)
        return variables

    def _wait(self, calls: int, then: Callable[[], None] = lambda: None) -> Any:
        self._counted += calls - operator.length_hint(self._waiting)
        self._waiting, self._then, self._is_warm = itertools.repeat(False, calls - 1), then, True
        self._end_in(self._count)
        if calls > _MOST_WARM_UP and not self._open:
            counting_hooks.add(self)
            self.is_due = itertools.chain(self._waiting, _ALWAYS)
        return UNDEFINED

    def _wait_for(self, short: float, work_of_each: float) -> Any:
        """In steps, since the calls of a step count only once it is over."""
        calls = int(min(short, LEAST_WORK / 4) / work_of_each) + 1
        self.earn(2 * ENTRY_COST)
        return self._wait(
            calls, functools.partial(self._credit, calls * work_of_each, totals.python_work)
        )

    def _credit(self, work: float, total_before: float) -> None:
        """The calls were only counted, so they may have been for any of the specialisations."""
        tiers = [one.tier for one, version in list(self._known.items()) if not version.function]
        for tier in tiers:
            tier.add_credit(work)
        if not all(tier.is_requested for tier in tiers):  # its callees may have counted it already
            totals.python_work = max(totals.python_work, total_before + work)

    def _count(self, *_: Any) -> Any:
        if current_aside():
            self.sleep()
        elif next(self._waiting, True):
            counting_hooks.discard(self)
            self._end_in(self._decide)
            self._then()
        return UNDEFINED

    def _pay(self, cost: float) -> None:
        calls, self._paid_calls = self._tally.calls - self._paid_calls, self._tally.calls
        self.earn(calls * self._gain - cost)

    def _give_up(self) -> Any:
        """On such calls. The entries that are open stay so while they pay for the others."""
        if self._open:
            return self._wait(_MOST_WARM_UP)
        self.sleep()
        return UNDEFINED

    def _decide(self, *call: Any) -> Any:
        if current_aside():
            self.sleep()
            return UNDEFINED
        self._pay(2 * ENTRY_COST)
        if not self.on:
            return UNDEFINED
        context = current_context()
        options = context.options_for(self.scope.options)
        if not self._is_warm and not any(one.function for one in self._known.values()):
            calls = min(_WARM_UP_WORK // guess_call(self.source), _MOST_WARM_UP)
            return self._wait(max(int(calls) * (options.compile == "auto"), _LEAST_WARM_UP))
        if self._open and self._tally.context is not running_context():
            self._open = {}  # they were opened under other options
        if options.compile == "never" or options.check or options.device != "cpu":
            return self._give_up()
        variables = self._variables(*call)
        if options.compile == "auto" and pricing.is_left_to_callees(self.source, variables):
            return self._give_up()
        is_possible = are_as_assumed() and allows_native(self._tally)
        if not (found := is_possible and self._look_up(variables, context, options)):
            return self._give_up()
        specialisation, version, sources = found
        if specialisation.is_postponed:
            each = max(specialisation.budget.least, pricing.guess(self.source, variables))
            return self._wait_for(LEAST_WORK, each)
        if specialisation in self._open or not pricing.suits(specialisation):
            return self._give_up()
        work = (
            min(specialisation.plain_nanoseconds(sources), version.most_work) + version.unseen_work
        )
        checks = self._checks(specialisation, EntryWriter())
        gain = pricing.gain(specialisation, sources, work - checks.nanoseconds, self.is_called_back)
        if gain <= 0 or (work - version.wrapping > WORTH_CALLING and not version.function):
            return self._give_up()
        if not version.function:
            if options.compile == "auto" and (short := self._short(found, context)) > 0:
                return self._wait_for(short, gain)
            self._compile(found, context)
        # Compiling can add to the signature.
        if not version.function or specialisation.signature.match(variables) is None:
            return self._give_up()
        self._follow(specialisation, context, gain)
        self._open[specialisation], self._gain = version, gain
        self._end_in(self._decide)
        return UNDEFINED

    def _checks(self, specialisation: Specialisation, out: EntryWriter) -> Checks:
        return Checks(out, specialisation.signature, self.source, self._variables)

    def _short(self, found: "_Found", context: Context) -> float:
        """The work that Python must still do. Compiling starts on the way."""
        tier = found[0].tier
        if not tier.is_requested:
            if (short := tier.short_of_request(found[0].size)) > 0:
                return short
            with context.compiling():
                self._request(found)
        return tier.short_of_native(0) if found[1].code else 0

    def _look_up(self, variables: Variables, context: Context, options: Options) -> "_Found | None":
        target = Target("cpu", options.fastmath, is_fast_entry=True)
        known = [pair for pair in list(self._known.items()) if pair[0].is_intact]
        postponed = None
        for one, version in known:
            if one.target == target and (sources := one.signature.match(variables)) is not None:
                if not one.is_postponed or one.tier.short_of_typing(one.budget.wanted) > 0:
                    return one, version, sources
                postponed, one.is_intact = one, False
        with context.compiling():
            allowance = postponed.tier.typing_allowance(0) if postponed else typing_allowance()
            allowance = allowance if options.compile == "auto" else math.inf
            made = Specialisation(self._statements, NOTHING, variables, target, allowance)
        totals.typing += made.budget.spent
        if postponed:
            made.tier.succeed(postponed.tier)
        version = _Version(
            pricing.most_work(made), pricing.unseen_work(made.graph), pricing.wrapping(made.graph)
        )
        self._known = dict([(made, version), *known][:_MAX_SPECIALISATIONS])
        self.earn(-CALL_COST)
        sources = made.signature.match(variables)
        return None if sources is None else (made, version, sources)

    def _request(self, found: "_Found") -> None:
        specialisation, version, sources = found
        specialisation.request(sources, may_replay=False)
        program = specialisation.program
        if version.code or not program or not fits_cached_frame(program):
            return
        with contextlib.suppress(Declined), faults_as_refusals():
            check = functools.partial(self._checks, specialisation)
            code = EntryCode(program, specialisation.graph, check, self._tally)
            if code.has_quick_ending or not program.uses_heap:
                requested(code.text)
                version.code = code

    def _compile(self, found: "_Found", context: Context) -> None:
        specialisation, version, sources = found
        with context.compiling(f"compiling `{self.source.layout.name}`") as tick:
            self._request(found)
            if version.code:
                specialisation.compile(sources, tick)
            if version.code and specialisation.native:
                with contextlib.suppress(Declined), faults_as_refusals():
                    leave = functools.partial(self._leave, specialisation)
                    version.function = version.code.link(specialisation.native, leave)

    def _follow(self, specialisation: Specialisation, context: Context, gain: float) -> None:
        line = Line(self.source.layout.filename, self.source.body[0].lineno)
        context.report.specialisations[specialisation] = None
        context.report.follow(self._tally, specialisation.described(line), gain)
        self._tally.context, self._paid_calls = running_context(), self._tally.calls

    def _leave(self, specialisation: Specialisation, cached: CachedFrame, *call: Any) -> Any:
        outcome = cached.outcome(len(specialisation.signature.sources))
        self._pay(2 * CALL_COST)
        if not self.on and self._rests < _MAX_RESTS and not current_aside():
            # Exits come in bursts, as when a sweep starts with values that overflow.
            self._open, self._rests = {}, self._rests + 1
            self.nudge()
            self._wait(_MOST_WARM_UP * 4**self._rests, lambda: self.earn(4 * CALL_COST))
        if (why := outcome.exit.why) and why.span:
            current_context().report.exits[Line.of(why.span), why.reason] += 1
        if outcome.must_restart:  # nothing was written that would need undoing
            if outcome.error:
                raise outcome.error
            self.sleep()
            return UNDEFINED
        variables = self._variables(*call)
        finish = functools.partial(self._host.carry_on, self._statements, outcome, variables)
        return Activation(variables, finish)


_Found = tuple[Specialisation, _Version, list[Any]]  # and the values of its sources
