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
        self.size: Callable[[Node | None], float] = lambda _: 1  # an extent or a trip count
        self._weight = 1.0
        self._counted: dict[Hashable, float] = {}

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
        cost: float = _OPERATION
        if isinstance(result, Node) and result.is_array:
            cost = _ARRAY_OPERATION + _ELEMENT * math.prod(map(self.size, result.shape))
        if isinstance(result, Node) and result.op is SAVING:
            cost = result.attr
        if (more := self._weight * cost - self._counted.get(site, 0)) > 0:
            self._counted[site] = self._weight * cost
            self.evidence += more

    @contextlib.contextmanager
    def scaled(self, times: float) -> Iterator[None]:
        """What is typed meanwhile runs this many times as often."""
        weight, self._weight = self._weight, self._weight * times
        try:
            yield
        finally:
            self._weight = weight
