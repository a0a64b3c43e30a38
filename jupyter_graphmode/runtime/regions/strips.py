"""Has Python run a loop some iterations at a time, so that native code can take over between."""

import itertools
import math
import operator
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ...frontend.cpython.variables import Variables
from ..context import current_context
from ..deopt.continuations import AT_HEADER, Host
from ..tiering.race import clock
from .bookkeeping import sampling
from .iterables import is_indexable
from .region import Match

MANY_ITERATIONS = 1000  # beside which one more in Python does not count


class Forecast(NamedTuple):
    """What is left of a loop, in nanoseconds."""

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
        expected = min(self.left, MANY_ITERATIONS) ** 0.5 if self.left < math.inf else 0
        return max(self.sure, self.each * expected - self.copying)


def iterations_left(cursor: str, variables: Variables) -> float:
    """The most that there may be; zero for items that cannot be cut into strips."""
    if not cursor:
        return math.inf
    items = variables.get(cursor)
    if not is_indexable(items):
        return 0
    return len(items[: sys.maxsize] if type(items) is range else items)


class Strips:
    """Each sets `AT_HEADER` if the loop goes on."""

    def __init__(
        self,
        host: Host,
        cursor: str,
        variables: Variables,
        watched: Callable[[Iterable[Any]], Iterable[Any]],
    ) -> None:
        """`cursor` is empty for a `while`. A `for` takes its items through `watched`."""
        self._host, self._cursor, self._variables, self._watched = host, cursor, variables, watched
        self.iterations = 0.0  # of the latest strip

    @property
    def left(self) -> float:
        return iterations_left(self._cursor, self._variables)

    def rest(self) -> Any:
        if self._cursor:
            self._variables.set(self._cursor, self._watched(self._variables.get(self._cursor)))
        return self._host.run_statements(0, 1, self._variables)

    def run(self, count: int) -> Any:
        variables = self._variables
        source: Iterator[Any] = itertools.repeat(None, count)
        if self._cursor:
            items = variables.get(self._cursor)
            if not len(items[:1]):
                return self.rest()
            source = iter(self._watched(items[:count] if type(items) is range else items))
            variables.set(self._cursor, items[count:])
        before = operator.length_hint(source)
        returned = self._host.run_iterations(itertools.islice(source, count), variables)
        # Not every iterator tells how far it has got.
        taken = before - operator.length_hint(source) if before else count / 2
        self.iterations = count if AT_HEADER in variables.locals else min(max(taken, 1), count)
        return returned

    def timed(self, forecast: Forecast, count: int) -> Any:
        """Also tells the race how fast Python is."""
        specialisation, variables = forecast.match.specialisation, self._variables
        is_rest = count >= forecast.left and specialisation.runs_to_end
        if not is_rest and not specialisation.race.is_measured:
            self._host.run_iterations((), variables)  # making it is no part of Python's speed
            del variables.locals[AT_HEADER]
        began = clock()
        left, sources = forecast.left, forecast.match.sources
        with sampling(specialisation, sources, current_context(), left, min(count, left)) as sample:
            returned = self.rest() if is_rest else self.run(count)
            sample.is_whole = is_rest or AT_HEADER in variables.locals
        if is_rest or AT_HEADER in variables.locals:
            work = min(count, forecast.left) * forecast.each
            specialisation.race.note_python(clock() - began, work)
        return returned
