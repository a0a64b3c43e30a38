"""One run of a loop: at each stop at its header, who runs the next iterations.

Only `_race` looks at the clock, and all that it does is aside from the accounts.
"""

import functools
import math
import sys
from collections.abc import Callable
from typing import Any

from ...frontend.cpython.variables import Variables
from ...ir.errors import NotYet
from ..context import Context, aside
from ..deopt.continuations import AT_HEADER
from ..tiering import accounts
from ..tiering.guesses import LoopGuess
from ..tiering.policy import LEAST_WORK
from ..tiering.race import Lap
from .region import WORTH_COUNTING, Match, Region
from .strips import MANY_ITERATIONS, Forecast, Strips

_PROBED_ITERATIONS, _PROBE_SPACING = 4, 8
_WORTH_PROBING = 2 * WORTH_COUNTING
_HEAD_START = 4  # times the cost of copying, so that copying in vain adds a quarter at most
_PATIENCE = 3  # for a compile that nobody waits for, in multiples of the usual
_MORE_RACES, _LONG_ENTRY = 64, 100 * accounts.WORTH_CALLING  # see `Region.races_left`
_SAMPLE = 2 * accounts.WORTH_CALLING  # enough to measure Python's speed
_SAMPLED_SHARE = 64  # a sample is one iteration in so many, at most
_SHARE_FOR_EXITS = 32
_STRIP_SECONDS = 4e-3  # between two looks at the compilers

Step = Callable[[], Any]  # runs some iterations, and sets `AT_HEADER` if the loop goes on


class LoopEntry:
    def __init__(
        self,
        region: Region,
        guess: LoopGuess,
        strips: Strips,
        variables: Variables,
        context: Context,
    ) -> None:
        self.region, self.strips, self.variables, self.context = region, strips, variables, context
        self.guess = guess
        self.is_first = True  # nothing has run yet
        self.laps = self.next_probe = 0.0
        self._strips_run = 0
        self.done = 0.0  # the work that Python has been counted to do

    def run(self, step: Step | None) -> Any:
        while step:
            returned, self.is_first = step(), False
            if not self.variables.locals.pop(AT_HEADER, False):
                return returned
            self.region.at_poll(self.variables)
            step = self.decide()
        return self.strips.rest()

    def decide(self) -> Step | None:
        """None leaves the rest of the loop to Python, and to the regions inside it."""
        region, variables, context = self.region, self.variables, self.context
        mode = region.mode(context)
        match = None if mode == "never" else region.known(0, variables, context)
        if not match and mode == "auto" and self.is_first and self.strips.left == math.inf:
            # Python must count some iterations anyway, and the first may change the types.
            region.earn(-accounts.ENTRY_COST)
            return functools.partial(self.strips.run, 1)
        if not match and mode != "never":
            match = region.typed(0, variables, context)
        if match and match.specialisation.is_postponed:
            match = region.retyped(match, variables, context, self._forecast(match).sure)
        if match and match.specialisation.is_refused:
            left = self.strips.left
            if self.is_first and left and type(match.specialisation.declined) is NotYet:
                region.earn(-accounts.ENTRY_COST)
                return functools.partial(self.strips.run, 1)
            is_long = LEAST_WORK <= left * self.guess.by_syntax < math.inf
            region.explain(match, variables, context, mode == "always" or is_long or None)
        elif match and mode == "always":
            return region.native_step(match, variables, context)
        elif match:
            forecast = self._forecast(match)
            # Its few iterations may be long ones, and no region round it would count them.
            is_unknown = match.specialisation.is_postponed and not region.layout.is_function
            seen = match.specialisation.tier.entry_work * match.specialisation.is_open
            most = max(forecast.most, seen - forecast.copying)
            if (
                forecast.each > 0
                and forecast.left
                and (is_unknown or most > accounts.WORTH_CALLING)
            ):
                return self._by_work(forecast)
            if forecast.left < math.inf:
                accounts.totals.python_work += max(forecast.each * forecast.left, 0)
        region.earn(-accounts.ENTRY_COST)
        return None

    def _forecast(self, match: Match) -> Forecast:
        specialisation, left = match.specialisation, self.strips.left
        each = specialisation.plain_nanoseconds(match.sources)
        if left < math.inf and not specialisation.declined:
            each /= max(left, 1)
        was_seen = specialisation.is_open and specialisation.tier.entry_work
        is_unsure = each < 0 and was_seen and specialisation.gains_if_long(match.sources)
        if specialisation.is_postponed or not each or is_unsure:
            each = max(each, self.guess.with_values(self.variables))
        copying = specialisation.entry_nanoseconds(match.sources)
        return Forecast(match, each * specialisation.tier.scale, left, copying)

    def _by_work(self, forecast: Forecast) -> Step | None:
        region, match = self.region, forecast.match
        specialisation, tier = match.specialisation, match.specialisation.tier
        may_race = region.may_race(specialisation, self.context) and not tier.has_lost
        if self.is_first and not specialisation.is_steady:
            # Python can hand over in mid-loop only to code for the types that the loop settles on.
            will_hand_over = may_race or not specialisation.runs_to_end
            if will_hand_over and forecast.left >= MANY_ITERATIONS:
                return functools.partial(self._count, forecast, 1)
            may_race = False
        if not specialisation.runs_to_end and forecast.copying > accounts.WORTH_CALLING:
            head_start = _HEAD_START * forecast.copying
            if max(2 * tier.entry_work, self.done) < head_start:
                return self._counting(forecast, head_start - self.done)
        region.request(match, self.variables, self.context, forecast.likely)
        if specialisation.is_postponed:
            return self._counting(forecast, tier.short_of_typing(specialisation.budget.wanted))
        if specialisation.is_refused:
            return None
        if not tier.is_requested:
            return self._counting(forecast, tier.short_of_request(specialisation.size))
        short = tier.short_of_native(forecast.sure)
        if may_race and self._is_racing(forecast, is_due=short <= 0):
            return functools.partial(self._race, forecast)
        if short > 0:
            return self._counting(forecast, short)
        if self.is_first:  # so that a few early exits do not cost it all its later iterations
            region.earn(forecast.likely / _SHARE_FOR_EXITS)
        tier.is_native, step = True, region.native_step(match, self.variables, self.context)
        return step and functools.partial(self._count_natively, forecast, step)

    def _is_racing(self, forecast: Forecast, is_due: bool) -> bool:
        specialisation = forecast.match.specialisation
        is_long = max(forecast.likely, self.done) > WORTH_COUNTING
        if is_long and specialisation.tier.short_of_native(0, _PATIENCE) > 0:
            return True
        is_known = specialisation.runs_to_end and specialisation.is_predictable
        return is_due and (is_known or self.region.races_left > 0)

    # Counting

    def _counting(self, forecast: Forecast, short: float) -> Step:
        """Python's next iterations, with `short` of work to go before anything is to change."""
        specialisation = forecast.match.specialisation
        count = forecast.left
        if specialisation.is_open and count > _PROBED_ITERATIONS:
            if not self.next_probe:
                return functools.partial(self._probe, forecast, _PROBED_ITERATIONS)
            if forecast.likely + self.done > _WORTH_PROBING:
                if self.laps >= self.next_probe:
                    accounts.nudge_hooks()
                    return functools.partial(self._probe, forecast, 1)
                count = min(count, self.next_probe - self.laps)
        if not specialisation.runs_to_end:  # the strips double, since each decision has its cost
            work = min(max(short, 0), max(self.done, accounts.WORTH_CALLING))
            count = min(work // forecast.each + 1, count)
        return functools.partial(self._count, forecast, int(count))

    def _probe(self, forecast: Forecast, count: int) -> Any:
        """Measure the loops inside, again and again, since first iterations are often short."""
        before = self.done
        returned = self._count(forecast, count)
        work = self.done - before
        forecast.match.specialisation.tier.scale *= max(work / (count * forecast.each), 1)
        self.next_probe = _PROBE_SPACING * self.laps
        return returned

    def _count(self, forecast: Forecast, count: int) -> Any:
        region, specialisation = self.region, forecast.match.specialisation
        region.note_python(forecast.match, self.context)

        def predicted() -> float:
            return forecast.each * (count if specialisation.runs_to_end else self.strips.iterations)

        run = functools.partial(self.strips.timed, forecast, count)
        returned, work = region.in_python(specialisation, self.context, run, predicted)
        self.laps, self._strips_run = self.laps + count, self._strips_run + 1
        gain_before = max(self.done - forecast.copying, 0)
        self.done = specialisation.tier.entry_work = self.done + work
        gain = max(self.done - forecast.copying, 0)
        region.note_work(specialisation, gain - gain_before)
        if AT_HEADER in self.variables.locals:
            return returned  # what it gains is known only at its end
        if gain < accounts.WORTH_CALLING:
            region.earn(-2 * accounts.CALL_COST * self._strips_run)
        else:
            region.skip_alike(specialisation, gain)
        return returned

    def _count_natively(self, forecast: Forecast, step: Step) -> Any:
        tier = forecast.match.specialisation.tier
        tier.entry_work *= not self.is_first
        returned = step()
        if tier.entry_work > _LONG_ENTRY and not accounts.current_aside():
            self.region.races_left = _MORE_RACES
        return returned

    # Racing, which leaves the same bits whoever runs each iteration

    def _race(self, forecast: Forecast) -> Any:
        """Runs the rest of the loop."""
        region, variables, context = self.region, self.variables, self.context
        specialisation, strip = forecast.match.specialisation, 1
        region.races_left -= not accounts.current_aside()
        region.start_race(specialisation, max(forecast.sure, accounts.WORTH_CALLING))
        with aside(context, is_quiet=False):
            while region.on and specialisation.is_intact and not specialisation.race.is_void:
                if count := self._for_python(forecast, strip):
                    region.note_python(forecast.match, context)
                    is_quiet = _is_foreseen(forecast) and not specialisation.race.is_lost
                    with aside(context, is_quiet):
                        returned, strip = self.strips.timed(forecast, count), 4 * count
                elif ready := region.compiled(forecast.match, variables, context):
                    lap = Lap(specialisation.race, forecast.each)
                    returned = region.run_native(ready, variables, context, lap)
                    lap.finish()
                else:
                    break
                if not variables.locals.pop(AT_HEADER, False):
                    return returned
                if (sources := specialisation.signature.match(variables)) is None:
                    break
                match = forecast.match._replace(sources=sources)
                forecast = forecast._replace(match=match, left=self.strips.left)
            self.is_first = False
            return self.run(self.decide())

    def _for_python(self, forecast: Forecast, most: int) -> int:
        """How many iterations Python should run next."""
        specialisation, each = forecast.match.specialisation, forecast.each
        race, tier = specialisation.race, specialisation.tier
        at_stake = each if _is_foreseen(forecast) else forecast.sure
        if race.prefers_python or not (tier.is_worth_waiting(at_stake) or specialisation.is_ready):
            seconds = race.owed if race.prefers_python else _STRIP_SECONDS
            return int(min(seconds / (each * race.python_rate) + 1, most))
        if not forecast.left:
            return 1  # to end the loop, which would be no measure of native code
        affordable = min(forecast.left, sys.maxsize) // _SAMPLED_SHARE
        return 0 if race.is_measured else int(min(_SAMPLE // each + 1, affordable))


def _is_foreseen(forecast: Forecast) -> bool:
    """Whether no one iteration is likely to take so long that it needs the regions in it."""
    return not forecast.match.specialisation.is_open or forecast.left >= _SAMPLED_SHARE
