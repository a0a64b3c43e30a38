"""The hook at the top of a function, which decides when a fast entry pays."""

import ast
import functools
import math
import types
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from ...backend.emit.call_sites import CallSite
from ...frontend.analysis.liveness import NOTHING
from ...frontend.analysis.names import Comprehension, Loop, walk_scope
from ...frontend.cpython.codegen import first_line
from ...frontend.cpython.source import FunctionSource
from ...frontend.cpython.variables import Variables, closure_of
from ...frontend.resumption import statements_from
from ...ir.nodes import UNDEFINED
from ...ops.primitives.float_errors import why_only_numpy
from ..context import Context, current_context, running_context
from ..deopt import continuations
from ..native.code import NativeCode
from ..native.specialisation import Specialisation, Target
from ..options import Options
from ..regions.region import Activation
from ..reporting.report import Line, Tally
from ..tiering.accounts import CALL_COST, ENTRY_COST, WORTH_CALLING, Hook, current_aside, totals
from ..tiering.guesses import guess_call
from ..tiering.policy import LEAST_WORK, Tier, typing_allowance
from .cached_frames import CachedFrame
from .entry_code import ERROR_STATE, entry_function

_WARM_UP_CALLS = 32
_LEAST_OPERATIONS = 3
_MAX_SPECIALISATIONS = 4
# Nanoseconds: of a call, of each value that it checks, and of each library call that it makes.
_CALL_COST, _SOURCE_COST, _LIBRARY_COST = 2e3, 200, 10e3
_CONVERTED = (dict, list, set, str)  # on the way in and out, by the regions' own code


def may_gain(source: FunctionSource) -> bool:
    """A quick look, which spares the smallest functions one more hook."""
    nodes = list(walk_scope(source.body))
    operations = sum(isinstance(node, ast.BinOp | ast.AugAssign) for node in nodes)
    has_loop = any(isinstance(node, Loop | Comprehension) for node in nodes)
    return (has_loop or operations >= _LEAST_OPERATIONS) and not source.needs_own_frame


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


class FastEntry(Hook):
    """`enter(globals, closure, *arguments)` gives the function's result, or UNDEFINED to have the
    body run as usual, or an `Activation` if Python must finish the call.

    `enter` is one of three things: a count of calls, a decision, or generated code.
    """

    __slots__ = ("enter",)

    def __init__(self, source: FunctionSource, scope: continuations.Scope) -> None:
        self.source, self.scope = source, scope
        self._known: dict[Specialisation, Callable[..., Any] | None] = {}
        self._tally = Tally()
        super().__init__()

    def __reduce__(self) -> tuple[Any, ...]:
        return FastEntry, (self.source, self.scope)

    def reset(self) -> None:
        super().reset()
        self.enter: Callable[..., Any] = self._decide
        self._calls_to_wait = self._paid_calls = 0
        self._gain, self._is_warm = 0.0, False

    @functools.cached_property
    def _statements(self) -> list[ast.stmt]:
        # A region that starts with a loop is that loop alone.
        return [first_line(self.source.body[0]), *self.source.body]

    @functools.cached_property
    def _host(self) -> _BodyHost:
        return _BodyHost(self._statements, self.scope, NOTHING)

    def _variables(
        self, namespace: dict[str, Any], closure: types.FunctionType | None, *arguments: Any
    ) -> Variables:
        layout = self.source.layout
        slots = dict(zip(layout.parameters, arguments, strict=True))
        return Variables(layout, namespace, closure_of(closure) if closure else {}, slots)

    def _wait(self, calls: int, then: Callable[[], None] = lambda: None) -> Any:
        self._calls_to_wait, self._then, self._is_warm, self.enter = calls, then, True, self._count
        return UNDEFINED

    def _wait_for(self, tier: Tier, short: float, work_of_each: float) -> Any:
        """In steps, since the calls of a step count only once it is over."""
        calls = int(min(short, LEAST_WORK / 4) / work_of_each) + 1
        self.earn(2 * ENTRY_COST)
        return self._wait(calls, functools.partial(_credit, tier, calls * work_of_each))

    def _count(self, *_: Any) -> Any:
        if current_aside():
            self.sleep()
        elif self._calls_to_wait > 1:
            self._calls_to_wait -= 1
        else:
            self.enter = self._decide
            self._then()
        return UNDEFINED

    def _pay(self, cost: float) -> None:
        calls, self._paid_calls = self._tally.calls - self._paid_calls, self._tally.calls
        self.earn(calls * self._gain - cost)

    def _give_up(self) -> Any:
        self.enter = self._decide
        self.sleep()
        return UNDEFINED

    def _decide(self, *call: Any) -> Any:
        if current_aside():
            self.sleep()
            return UNDEFINED
        self._pay(2 * ENTRY_COST)
        if not self.on:
            return self._give_up()
        if not self._is_warm and not any(self._known.values()):
            return self._wait(_WARM_UP_CALLS)
        context, variables = current_context(), self._variables(*call)
        options = context.options_for(self.scope.options)
        if options.compile == "never" or options.check or options.device != "cpu":
            return self._give_up()
        found = not why_only_numpy() and self._look_up(variables, context, options)
        if not found:
            return self._give_up()
        specialisation, sources = found
        if specialisation.is_postponed:
            each = max(specialisation.budget.evidence, guess_call(self.source.body))
            return self._wait_for(specialisation.tier, LEAST_WORK, each)
        work = specialisation.plain_nanoseconds(sources)
        cost = _CALL_COST + _SOURCE_COST * len(sources)
        if not self._known.get(specialisation):
            if not (_suits(specialisation, sources) and cost < work <= WORTH_CALLING):
                return self._give_up()
            if options.compile == "auto" and (short := self._short(found, context)) > 0:
                return self._wait_for(specialisation.tier, short, work - cost)
            self._compile(specialisation, sources, context)
        enter, native = self._known.get(specialisation), specialisation.native
        # Compiling can add to the signature.
        if not enter or not native or specialisation.signature.match(variables) is None:
            return self._give_up()
        cost += _LIBRARY_COST * sum(isinstance(site, CallSite) for site in native.program.sites)
        if work < cost:
            return self._give_up()
        self._open(enter, specialisation, native, context, work - cost)
        return enter(*call)

    def _short(self, found: tuple[Specialisation, list[Any]], context: Context) -> float:
        """The work that Python must still do. Compiling starts on the way."""
        specialisation, sources = found
        tier = specialisation.tier
        if not tier.is_requested:
            if (short := tier.short_of_request(specialisation.size)) > 0:
                return short
            with context.compiling():
                specialisation.request(sources, may_replay=False)
        return tier.short_of_native(0) if tier.is_requested else 0

    def _look_up(
        self, variables: Variables, context: Context, options: Options
    ) -> tuple[Specialisation, list[Any]] | None:
        target = Target("cpu", options.fastmath)
        known = [one for one in list(self._known) if one.is_intact]
        postponed = None
        for one in known:
            if one.target == target and (sources := one.signature.match(variables)) is not None:
                if not one.is_postponed or one.tier.short_of_typing(one.budget.wanted) > 0:
                    return one, sources
                postponed, one.is_intact = one, False
        with context.compiling():
            allowance = postponed.tier.typing_allowance(0) if postponed else typing_allowance()
            allowance = allowance if options.compile == "auto" else math.inf
            made = Specialisation(self._statements, NOTHING, variables, target, allowance)
        totals.typing += made.budget.spent
        if postponed:
            made.tier.succeed(postponed.tier)
        self._known = {one: self._known.get(one) for one in [made, *known][:_MAX_SPECIALISATIONS]}
        self.earn(-CALL_COST)
        sources = made.signature.match(variables)
        return None if sources is None else (made, sources)

    def _compile(
        self, specialisation: Specialisation, sources: list[Any], context: Context
    ) -> None:
        with context.compiling(f"compiling `{self.source.layout.name}`") as tick:
            specialisation.request(sources, may_replay=False)
            specialisation.compile(sources, tick)
            if specialisation.native and not specialisation.native.program.uses_heap:
                links = {
                    "miss": self._decide,
                    "leave": functools.partial(self._leave, specialisation),
                    "variables": self._variables,
                    "tally": self._tally,
                }
                self._known[specialisation] = entry_function(
                    specialisation.native, specialisation.signature, self.source.layout, links
                )

    def _open(
        self,
        enter: Callable[..., Any],
        specialisation: Specialisation,
        native: NativeCode,
        context: Context,
        gain: float,
    ) -> None:
        layout, body = self.source.layout, self.source.body
        line, last_line = Line(layout.filename, body[0].lineno), body[-1].end_lineno or 0
        context.report.specialisations[specialisation] = None
        context.report.follow(self._tally, line, last_line, len(native.kernels))
        self._tally.context, self._tally.error_state = running_context(), ERROR_STATE.get(None)
        self._tally.filters = list(warnings.filters)
        self.enter, self._gain, self._paid_calls = enter, gain, self._tally.calls

    def _leave(
        self,
        specialisation: Specialisation,
        cached: CachedFrame,
        sources: list[Any],
        variables: Variables,
    ) -> Any:
        outcome = cached.outcome(sources)
        self._pay(CALL_COST)
        if (why := outcome.exit.why) and why.span:
            current_context().report.exits[Line.of(why.span), why.reason] += 1
        if outcome.must_restart:  # nothing was written that would need undoing
            if outcome.error:
                raise outcome.error
            return self._give_up()
        finish = functools.partial(self._host.carry_on, self._statements, outcome, variables)
        return Activation(variables, finish)


def _credit(tier: Tier, work: float) -> None:
    tier.add_credit(work)
    totals.python_work += work * (not tier.is_requested)


def _suits(specialisation: Specialisation, sources: list[Any]) -> bool:
    needs_converting = any(issubclass(type(source), _CONVERTED) for source in sources)
    return specialisation.is_self_contained and not (specialisation.declined or needs_converting)
