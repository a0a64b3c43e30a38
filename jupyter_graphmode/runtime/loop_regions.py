"""A loop as a region. Its header is the one door: for first entry, for compiling in mid-loop, and
for coming back after a side exit.
"""

import ast
import functools
import itertools
import math
import operator
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..frontend.names import names_in
from ..frontend.statements import cursor_name
from ..frontend.variables import Variables
from ..ir.errors import NotYet
from ..ir.nodes import UNDEFINED
from ..ops.cursors import Remaining, Zipped
from .context import Context, aside, current_context
from .continuations import AT_HEADER
from .iterables import NUMBERS, is_indexable, progress_of
from .pacing import (
    CALL_COST,
    ENTRY_COST,
    WORTH_CALLING,
    SizeWatch,
    current_aside,
    nudge_hooks,
    totals,
)
from .progress_bars import Progress, counting, hidden_name
from .race import Lap, clock
from .regions import WORTH_COUNTING, Activation, Match, Region
from .specialisation import Specialisation
from .tiering import LEAST_WORK

_SYNTAX_NODE, _CALL = 10, 300  # nanoseconds
_PROBED_ITERATIONS = 4
_MANY_ITERATIONS = 1000  # beside which one more in Python does not count
_HEAD_START = 4  # times the cost of copying, so that copying in vain adds a quarter at most
# Only native code can tell how long an entry was, and the accounts need that now and then.
_FIRST_RACES, _MORE_RACES, _LONG_ENTRY = 16, 64, 100 * WORTH_CALLING
_PATIENCE = 3  # for a compile that nobody waits for, in multiples of the usual
_SAMPLE, _SAMPLED_SHARE = 2 * WORTH_CALLING, 64  # of Python's speed, and the most of a loop for it
_STRIP_SECONDS = 4e-3

_Step = Callable[[], Any]  # runs some iterations, and sets `AT_HEADER` if the loop goes on


@dataclass
class _Entry:
    """One run of the loop."""

    variables: Variables
    context: Context
    is_first: bool = True  # nothing has run yet
    done: float = 0.0  # the work that Python has been counted to do
    iterations: float = 0  # in Python's latest strip
    is_probed: bool = False


class _Forecast(NamedTuple):
    """In nanoseconds."""

    match: Match
    each: float  # the plain time of an iteration
    left: float  # the most iterations that there may be
    copying: float  # to enter native code

    @property
    def most(self) -> float:
        return self.each * self.left - self.copying

    @property
    def sure(self) -> float:
        return self.most if self.match.specialisation.runs_to_end else 0

    @property
    def likely(self) -> float:
        """Whoever sets a limit on the iterations expects a fair part of them."""
        expected = self.each * self.left**0.5 - self.copying if self.left < math.inf else 0
        return max(self.sure, min(expected, _MANY_ITERATIONS**0.5 * self.each))


class LoopRegion(Region):
    """Its one statement is the loop. A `for` takes its items from a hidden variable."""

    def reset(self) -> None:
        super().reset()
        self._races_left = _FIRST_RACES
        self._watch, self._refusals = SizeWatch(), 0

    @functools.cached_property
    def _cursor(self) -> str:
        (loop,) = self.statements
        return cursor_name(loop) if isinstance(loop, ast.For) else ""

    def open(self, cells: types.FunctionType | None, *box: list[Any]) -> Activation | None:
        """The box holds what a `for` iterates over. Given None, the hook runs the loop itself."""
        if self.is_silenced():
            return None
        variables, context = self.hooked_variables(cells), current_context()
        if box and (progress := progress_of(box[0][0])) and self._with_bar:
            return self._with_bar.enter_with(progress, variables, context)
        if box:
            variables.set(self._cursor, Remaining.of(box[0][0]))
        return self._enter(variables, context)

    @functools.cached_property
    def _with_bar(self) -> "_LoopWithBar | None":
        (loop,) = self.statements
        if not isinstance(loop, ast.For) or loop.orelse:  # the bar must close before an `else`
            return None
        return _LoopWithBar([counting(loop)], self.layout, self.live_after, self.options)

    def _enter(self, variables: Variables, context: Context) -> Activation | None:
        entry = _Entry(variables, context)
        if step := self._decide(entry):
            return Activation(variables, functools.partial(self._run, step, entry))
        if not self.has_slept and not current_aside():
            self._nudge_if_grown(variables)
        variables.locals.pop(self._cursor, None)
        return None

    def _nudge_if_grown(self, variables: Variables) -> None:
        """Also now and then, for the values that only the functions called in the loop read."""
        self._refusals += 1
        has_grown = self._watch.has_grown(map(variables.get, self._reads))
        if has_grown or self._refusals.bit_count() == 1:
            nudge_hooks()

    @functools.cached_property
    def _reads(self) -> set[str]:
        return names_in(self.statements).reads

    def _run(self, step: _Step | None, entry: _Entry) -> Any:
        while step:
            returned, entry.is_first = step(), False
            if not entry.variables.locals.pop(AT_HEADER, False):
                return returned
            step = self._decide(entry)
        return self._iterate(entry, math.inf)

    # Decisions, which never look at the clock

    def _decide(self, entry: _Entry) -> _Step | None:
        """None leaves the rest of the loop to Python, and to the regions inside it."""
        variables, context = entry.variables, entry.context
        mode = self.mode(context)
        match = None if mode == "never" else self.known(0, variables, context)
        if not match and mode == "auto" and entry.is_first and not self._cursor:
            # Python must count some iterations anyway, and the first may change the types.
            self.earn(-ENTRY_COST)
            return functools.partial(self._iterate, entry, 1)
        if not match and mode != "never":
            match = self.typed(0, variables, context)
        if match and match.specialisation.is_postponed:
            match = self.retyped(match, variables, context, self._forecast(match, variables).sure)
        if match and match.specialisation.declined and not match.specialisation.is_postponed:
            if entry.is_first and type(match.specialisation.declined) is NotYet:
                self.earn(-ENTRY_COST)
                if not self._cursor or is_indexable(variables.get(self._cursor)):
                    return functools.partial(self.host.one_iteration, variables)
            self.explain(
                match, variables, context, mode == "always" or self._is_long(variables) or None
            )
        elif match and mode == "always":
            return self.native_step(match, variables, context)
        elif match:
            forecast = self._forecast(match, variables)
            if forecast.each > 0 and forecast.most > WORTH_CALLING:
                return self._by_work(forecast, entry)
            if forecast.left < math.inf:
                totals.python_work += max(forecast.each * forecast.left, 0)
        self.earn(-ENTRY_COST)
        return None

    def _forecast(self, match: Match, variables: Variables) -> _Forecast:
        specialisation = match.specialisation
        left = self._items_left(variables) if self._cursor else math.inf
        each = specialisation.plain_nanoseconds(match.sources) / (
            max(left, 1) if self._cursor else 1
        )
        if specialisation.is_postponed or not each:
            each = max(each, self._guess)
        copying = specialisation.entry_nanoseconds(match.sources)
        return _Forecast(match, each * specialisation.tier.scale, left, copying)

    def _by_work(self, forecast: _Forecast, entry: _Entry) -> _Step | None:
        match, variables, context = forecast.match, entry.variables, entry.context
        specialisation, tier = match.specialisation, match.specialisation.tier
        may_race = self.may_race(specialisation, context) and not tier.has_lost
        if not specialisation.is_steady:
            # Python can hand over in mid-loop only to code for the types that the loop settles on.
            will_hand_over = not specialisation.runs_to_end or may_race
            if will_hand_over and entry.is_first and forecast.left >= _MANY_ITERATIONS:
                return self._counting(forecast, entry, 0)
            may_race &= not entry.is_first
        is_copied = not specialisation.runs_to_end and forecast.copying > WORTH_CALLING
        if is_copied and max(2 * tier.entry_work, entry.done) < _HEAD_START * forecast.copying:
            return self._counting(forecast, entry, _HEAD_START * forecast.copying - entry.done)
        self.request(match, variables, context, forecast.likely)
        if specialisation.is_postponed:
            return self._counting(
                forecast, entry, tier.short_of_typing(specialisation.budget.wanted)
            )
        if specialisation.declined:
            return None
        if not tier.is_requested:
            return self._counting(forecast, entry, tier.short_of_request(specialisation.size))
        is_known = specialisation.runs_to_end and specialisation.is_predictable
        is_long, short = (
            max(forecast.likely, entry.done) > WORTH_COUNTING,
            tier.short_of_native(forecast.sure),
        )
        is_early = is_long and tier.short_of_native(0, _PATIENCE) > 0
        if may_race and (is_early or (short <= 0 and (is_known or self._races_left > 0))):
            return functools.partial(self._race, forecast, entry)
        if short > 0:
            return self._counting(forecast, entry, short)
        tier.is_native, step = True, self.native_step(match, variables, context)
        return step and functools.partial(self._counting_natively, specialisation, step, entry)

    def _counting(self, forecast: _Forecast, entry: _Entry, short: float) -> _Step:
        """Python's next iterations, with `short` of work to go before anything is to change."""
        specialisation, is_probe = forecast.match.specialisation, False
        count: float
        if (
            short
            and specialisation.is_open
            and not entry.is_probed
            and forecast.left > _PROBED_ITERATIONS
        ):
            count, is_probe = _PROBED_ITERATIONS, True
        elif short and specialisation.runs_to_end:
            count = forecast.left
        else:  # they double, since each decision has its cost
            work = min(short, max(entry.done, WORTH_CALLING))
            count = min(work // forecast.each + 1, forecast.left)
        entry.is_probed |= is_probe
        return functools.partial(self._count, forecast, entry, int(count), is_probe)

    def _count(self, forecast: _Forecast, entry: _Entry, count: int, is_probe: bool) -> Any:
        specialisation, variables = forecast.match.specialisation, entry.variables
        tier, predicted = specialisation.tier, count * forecast.each
        is_sure = specialisation.runs_to_end
        run = functools.partial(self._timed, forecast, entry, count)
        returned, work = self.in_python(specialisation, entry.context, run, predicted * is_sure)
        is_over = AT_HEADER not in variables.locals
        if not is_sure:
            predicted = max(entry.iterations, 1) * forecast.each
            totals.python_work += max(predicted - work, 0) * (not tier.is_requested)
            work = max(work, predicted)
        if is_probe:
            tier.scale *= max(work / predicted, 1)
        copying, before, entry.done = forecast.copying, entry.done, entry.done + work
        self.note_work(specialisation, max(entry.done, copying) - max(before, copying))
        if entry.done - copying < WORTH_CALLING:
            self.earn(-2 * CALL_COST)
        elif is_over:
            self.skip_alike(specialisation, entry.done - copying)
        tier.entry_work = entry.done
        return returned

    def _counting_natively(self, specialisation: Specialisation, step: _Step, entry: _Entry) -> Any:
        tier = specialisation.tier
        if entry.is_first:
            tier.entry_work = 0
        returned = step()
        if tier.entry_work > _LONG_ENTRY and AT_HEADER not in entry.variables.locals:
            self._races_left = _MORE_RACES
        return returned

    def after_misfit(self, match: Match, variables: Variables, context: Context) -> Any:
        variables.set(AT_HEADER, True)
        return UNDEFINED

    def _is_long(self, variables: Variables) -> bool:
        count = self._items_left(variables)
        return count * self._guess >= LEAST_WORK

    def _items_left(self, variables: Variables) -> int:
        """Zero if there is no telling."""
        items: Any = variables.get(self._cursor) if self._cursor else None
        if not is_indexable(items):
            return 0
        return len(items[: sys.maxsize] if type(items) is range else items)

    @functools.cached_property
    def _guess(self) -> float:
        """The time of an iteration, by its syntax alone."""
        return sum(
            _CALL if type(n) is ast.Call else _SYNTAX_NODE for n in ast.walk(self.statements[0])
        )

    # Python's iterations

    def _watched(self, items: Iterable[Any], variables: Variables) -> Iterable[Any]:
        return items

    def _iterate(self, entry: _Entry, count: float) -> Any:
        variables, steps = entry.variables, itertools.repeat(None, int(min(count, sys.maxsize)))
        items: Any = variables.get(self._cursor) if self._cursor else None
        if count == math.inf or (self._cursor and not len(items[:1])):
            if self._cursor:
                variables.set(self._cursor, self._watched(items, variables))
            return self.host.run_statements(0, 1, variables)
        source: Iterator[Any] = iter(self._watched(items, variables)) if self._cursor else steps
        if self._cursor:
            variables.set(self._cursor, items[int(count) :])
        before = operator.length_hint(source)
        returned = self.host.run_iterations(itertools.islice(source, int(count)), variables)
        # Not every iterator tells how far it has got.
        taken = before - operator.length_hint(source) if before else count / 2
        entry.iterations = count if AT_HEADER in variables.locals else min(max(taken, 0), count)
        return returned

    def _timed(self, forecast: _Forecast, entry: _Entry, count: int) -> Any:
        race, variables = forecast.match.specialisation.race, entry.variables
        self.note_python(forecast.match, entry.context)
        if not race.is_measured and count < forecast.left:
            self.host.run_iterations((), variables)  # making it is no part of Python's speed
            del variables.locals[AT_HEADER]
        began = clock()
        is_rest = count >= forecast.left and forecast.match.specialisation.runs_to_end
        returned = self._iterate(entry, math.inf if is_rest else count)
        if is_rest or AT_HEADER in variables.locals:
            race.note_python(clock() - began, min(count, forecast.left) * forecast.each)
        return returned

    # The race, which leaves the same bits whoever runs each iteration

    def _race(self, forecast: _Forecast, entry: _Entry) -> Any:
        """Runs the rest of the loop."""
        match, variables, context = forecast.match, entry.variables, entry.context
        specialisation, strip = match.specialisation, 1
        if not current_aside():
            self._races_left -= 1
        self.note_work(specialisation, max(forecast.sure, WORTH_CALLING))
        if current_aside() and specialisation.race.losses > 1:
            self.sleep()  # aside, the clock may decide that too
        with aside(context, is_quiet=False):
            while self.on and not specialisation.race.is_void and specialisation.is_intact:
                if count := self._for_python(forecast, strip):
                    strip = 4 * count
                    is_quiet = self._is_foreseen(forecast) and specialisation.race.losses < 2
                    with aside(context, is_quiet):
                        returned = self._timed(forecast, entry, count)
                elif ready := self.compiled(forecast.match, variables, context):
                    lap = Lap(specialisation.race, forecast.each)
                    returned = self.run_native(ready, variables, context, lap)
                    lap.finish()
                else:
                    break
                if not variables.locals.pop(AT_HEADER, False):
                    return returned
                if (sources := specialisation.signature.match(variables)) is None:
                    break
                left = self._items_left(variables) if self._cursor else math.inf
                forecast = forecast._replace(match=match._replace(sources=sources), left=left)
            entry.is_first = False
            return LoopRegion._run(self, self._decide(entry), entry)

    def _is_foreseen(self, forecast: _Forecast) -> bool:
        """Whether no one iteration is likely to take so long that it needs the regions in it."""
        return not forecast.match.specialisation.is_open or forecast.left >= _SAMPLED_SHARE

    def _for_python(self, forecast: _Forecast, most: int) -> int:
        """How many iterations Python should run next."""
        specialisation, each = forecast.match.specialisation, forecast.each
        race, tier = specialisation.race, specialisation.tier
        at_stake = each if self._is_foreseen(forecast) else forecast.sure
        if race.prefers_python or not (tier.is_worth_waiting(at_stake) or specialisation.is_ready):
            seconds = race.owed if race.prefers_python else _STRIP_SECONDS
            return int(min(seconds / (each * race.python_rate) + 1, most))
        if race.is_measured or not forecast.left:
            return not forecast.left  # an empty loop is no measure of native code
        return int(min(_SAMPLE // each + 1, min(forecast.left, sys.maxsize) // _SAMPLED_SHARE))


class _LoopWithBar(LoopRegion):
    def _name(self, what: str) -> str:
        (loop,) = self.statements
        assert isinstance(loop, ast.For)
        return hidden_name(loop, what)

    def enter_with(
        self, progress: Progress, variables: Variables, context: Context
    ) -> Activation | None:
        variables.set(self._cursor, Zipped((NUMBERS, progress.items)))
        variables.set(self._name("finished"), progress.finished)
        variables.set(self._name("progress"), progress)
        activation = self._enter(variables, context)
        if not activation:
            self._forget(variables)
        return activation

    def _forget(self, variables: Variables) -> None:
        for what in ("finished", "number", "progress"):
            variables.locals.pop(self._name(what), None)

    def at_poll(self, variables: Variables) -> None:
        variables.get(self._name("progress")).show()

    def _watched(self, items: Iterable[Any], variables: Variables) -> Iterable[Any]:
        watched: Iterable[Any] = variables.get(self._name("progress")).shown(items)
        return watched

    def _decide(self, entry: _Entry) -> _Step | None:
        if not entry.is_first:
            self.at_poll(entry.variables)
        return super()._decide(entry)

    def _run(self, step: _Step | None, entry: _Entry) -> Any:
        try:
            return super()._run(step, entry)
        finally:
            entry.variables.get(self._name("progress")).close()
            self._forget(entry.variables)
