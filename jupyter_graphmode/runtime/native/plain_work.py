"""The work that a call of native code took off Python, for the summary. It decides nothing."""

import functools
import math
from collections.abc import Callable
from typing import Any

from ...ir.control import LOOP, TRIPS
from ...ir.nodes import FuncGraph, Node
from ...loops.analysis.costs import is_array_work
from ...ops.primitives.arrays import IN_BLAS, LIBRARY, REDUCE
from ...ops.primitives.functions import INVOKE
from ..reporting.speedup import Pace
from ..tiering.estimate import Estimator
from .code import Outcome

_FUEL_PER_NODE, _FUEL_PER_ELEMENT = 2, 2
_NANOSECONDS_PER_FUEL = 3  # of scalar code, where the prediction tells nothing


class PlainWork:
    """Sizes predict it, unless the data decide how long a loop runs. Then the fuel spent tells."""

    def __init__(self, prediction: Estimator, is_open: bool) -> None:
        self.pace = Pace()
        self._prediction, self._is_open = prediction, is_open

    @functools.cached_property
    def _fuel(self) -> Estimator:
        return Estimator(self._prediction.graph, self._prediction.is_loop, cost=_fuel_of)

    @functools.cached_property
    def calls_library(self) -> bool:
        nodes = self._prediction.graph.walk()
        return any(node.op is LIBRARY or node.attr is IN_BLAS for node in nodes)

    @functools.cached_property
    def _share_run(self) -> float:
        """An iteration pays fuel for all of its body. It runs between its top level and all."""
        bodies = (
            node.graphs[0] for node in self._prediction.graph.walk() if node.op in (LOOP, INVOKE)
        )
        shares = ((len(body.nodes) + 1) / (len(list(body.walk())) + 1) for body in bodies)
        return math.sqrt(min(shares, default=1))

    @functools.cached_property
    def _is_even(self) -> bool:
        """Whether some of its work is a fair sample of the rest."""
        graph = self._prediction.graph
        own = next((node.graphs[0] for node in graph.nodes if node.op is LOOP), None)
        return not self._is_open and not (self._prediction.is_loop and own and _varies(own))

    def of_each(self, sources: list[Any], iterations: float) -> float:
        """For one of the `iterations` that a loop has left, or for all of other statements."""
        work = self._prediction.nanoseconds(sources)
        if not self._is_open:
            return max(work / (max(iterations, 1) if iterations < math.inf else 1), 1)
        fuel = self._fuel.nanoseconds(sources)
        return self._share_run * (work / fuel if work > 0 and fuel > 0 else _NANOSECONDS_PER_FUEL)

    def done(self, each: float, iterations: float, outcome: Outcome) -> float:
        if self._is_open:
            return each * outcome.work
        is_whole = outcome.is_finished and iterations < math.inf and not outcome.laps
        return each * (iterations if is_whole or not self._prediction.is_loop else outcome.laps)

    def note_python(self, seconds: float, sources: list[Any], left: float, ran: float) -> None:
        """Python `ran` so many of the iterations that were `left`."""
        if self._is_even:
            self.pace.note(seconds, ran * self.of_each(sources, left))


def _fuel_of(node: Node, size: Callable[[Node], float]) -> float:
    if not is_array_work(node):
        return _FUEL_PER_NODE
    space = node.args[0] if node.op is REDUCE else node
    return _FUEL_PER_ELEMENT * math.prod(map(size, space.shape))


def _varies(body: FuncGraph) -> bool:
    """Whether an inner loop's length, or an array's size, depends on the iteration."""
    nodes = list(body.walk())
    pending = [node.args[0] for node in nodes if node.op is TRIPS and node not in body.nodes]
    pending += (extent for node in nodes for extent in node.shape)
    seen = set(pending)
    while pending:
        fresh = set(pending.pop().args) - seen
        seen |= fresh
        pending += fresh
    extents = {extent for param in body.params for extent in param.shape}  # of swapped buffers
    return not seen.isdisjoint(set(body.params) - extents)
