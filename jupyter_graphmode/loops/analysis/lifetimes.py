"""Which arrays are in use at each allocation. Any other buffer of the region can be used again."""

from collections.abc import Iterable, Mapping, Sequence

from ...ir.control import FRAME_STATE, TEST
from ...ir.nodes import EXTRACT, PARAMETER, FuncGraph, Node
from ...ops.primitives.boxes import UNBOX_ARRAY
from ...ops.primitives.functions import RESULT, SAVED_FIELD
from .storage import is_lazy, memory_under
from .timeline import Timeline

_RECEIVING = EXTRACT, PARAMETER, UNBOX_ARRAY, RESULT, SAVED_FIELD


class Lifetimes:
    def __init__(
        self,
        graph: FuncGraph,
        timeline: Timeline,
        stored: set[Node],
        kernels: Iterable[Sequence[Node]],
        resumes_at: Mapping[Node, Node | None],
    ) -> None:
        self.timeline = timeline
        self._last_use: dict[Node, int] = {}
        self._owned = [
            node
            for node in timeline.nodes
            if node in stored or (node.is_array and node.op in _RECEIVING)
            if node.op is not PARAMETER or timeline.home[node] is not graph
        ]
        runs_at = {node: nodes[-1] for nodes in kernels for node in nodes}
        for node in graph.walk():
            if not is_lazy(node, stored):
                user = runs_at.get(node, node)
                # An exit reads its frame state, and an allocation that fails is an exit.
                exits = [arg for arg in node.args if arg.op is FRAME_STATE]
                for reader in (node, *exits, resumes_at.get(node)):
                    if reader:
                        self._use(memory_under(reader, stored), user)
                self._use([node] * (node in stored), user)
            if node.op is TEST:
                self._use(timeline.home[node].params, node)  # they become the loop's results

    def _use(self, arrays: Iterable[Node], user: Node) -> None:
        for array in arrays:
            if array in self.timeline.position:
                until = self.timeline.needed_until(array, user)
                self._last_use[array] = max(self._last_use.get(array, -1), until)

    def outlives(self, array: Node, node: Node) -> bool:
        return self._last_use[array] > self.timeline.position[node]

    def in_use(self, at: Node) -> list[Node]:
        """The arrays that may be the region's own and are needed by `at` or after it."""
        timeline, now = self.timeline, self.timeline.position[at]
        return [
            array
            for array in self._owned
            if timeline.position[array] <= now <= self._last_use.get(array, -1)
        ]
