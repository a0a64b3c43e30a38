"""Keeps inference from costing more than the code that it types could repay.

A region's work is unknown until it is typed, so inference gathers evidence as it goes: each
operation counts as often as the loops round it are likely to run. All amounts are nanoseconds,
reckoned from counts and never from a clock.
"""

import contextlib
import math
from collections.abc import Callable, Hashable, Iterator

from ...ir.errors import Abandoned
from ...ir.nodes import Node
from ..primitives.arrays import REDUCE, makes_array
from ..primitives.savings import SAVING

SHARE = 0.1  # of the plain time that typing may take
FREE_TYPING = 15e6  # what it may take beyond that in each top-level statement

NO_TYPING = 1.0  # an allowance that does not even pay for parsing

_ONCE_THROUGH = 5  # times the share, once a refusal is unlikely
_STEP, PARSING = 80e3, 150e3  # of inference; for each line of a function
_OPERATION, _ARRAY_OPERATION, _ELEMENT = 25, 600, 1


class Postponed(Abandoned):
    """Typing stopped, and may start again once Python has done more of the work."""


class Budget:
    def __init__(self, allowance: float = math.inf) -> None:
        self.allowance = allowance
        self.spent = 0.0
        self.is_once_through = False  # a round has typed all of the region
        self.wanted = 0.0  # when it ran out
        self.evidence = 0.0  # of the plain time
        self.least = 0.0  # the part of that which is no guess, for one iteration of a region's loop
        self.size: Callable[..., float] = lambda *_: 1  # an extent or a trip count, or a default
        self._weight = self._least_weight = 1.0
        self._counted: dict[Hashable, tuple[float, float]] = {}
        self._newest = 0  # the id of the latest node that was counted

    @property
    def frequency(self) -> float:
        """How often the operation in hand is likely to run."""
        return self._weight

    def spend(self, nanoseconds: float = _STEP) -> None:
        limit = self.allowance + SHARE * self.evidence
        if self.is_once_through:
            limit += (_ONCE_THROUGH - 1) * max(limit - FREE_TYPING, 0)
        if self.spent + nanoseconds > limit:
            self.wanted = self.spent + nanoseconds
            raise Postponed("it has not yet run long enough to repay compiling it")
        self.spent += nanoseconds

    def count(self, site: Hashable, result: object) -> None:
        """One of the user's operations, however many times it is typed."""
        likely = least = self._least_cost(result)
        if isinstance(result, Node) and result.is_array:
            likely = _ARRAY_OPERATION + _ELEMENT * math.prod(map(self.size, result.shape))
        before = self._counted.get(site, (0, 0))
        now = max(before[0], self._weight * likely), max(before[1], self._least_weight * least)
        self._counted[site] = now
        self.evidence, self.least = (
            self.evidence + now[0] - before[0],
            self.least + now[1] - before[1],
        )

    def _least_cost(self, result: object) -> float:
        if not isinstance(result, Node) or result.id <= self._newest:
            return _OPERATION
        self._newest = result.id
        if result.op is SAVING:
            return float(result.attr)
        space = result.args[0] if result.op is REDUCE else result
        if result.op is not REDUCE and not makes_array(result):
            return _OPERATION
        return _ARRAY_OPERATION + _ELEMENT / 2 * math.prod(self.size(n, 1) for n in space.shape)

    @contextlib.contextmanager
    def scaled(self, likely: float, least: float) -> Iterator[None]:
        """What is typed meanwhile runs so many times as often."""
        before = self._weight, self._least_weight
        self._weight, self._least_weight = before[0] * likely, before[1] * least
        try:
            yield
        finally:
            self._weight, self._least_weight = before
