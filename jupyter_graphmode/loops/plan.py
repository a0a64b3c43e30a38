"""Everything that a back end needs to run a typed graph: its kernels, buffers and exits."""

from collections.abc import Callable

from ..ir.control import CHECKPOINT
from ..ir.nodes import FuncGraph, Node
from ..passes.checkpoints import valid_checkpoints
from .aliasing import Aliasing
from .buffers import Lifetimes
from .fusion import Fusion, needs_no_kernel
from .scheduling import schedule
from .timeline import Timeline


class Plan:
    def __init__(self, graph: FuncGraph, inputs_overlap: Callable[[Node, Node], bool]) -> None:
        self.graph = graph
        self.timeline = timeline = Timeline(graph)
        fusion = Fusion(graph, timeline, Aliasing(timeline, inputs_overlap))
        self.stored = fusion.stored
        self.kernels = [schedule(fusion.terms, group) for group in fusion.groups]

        # Where Python takes over if there is no memory. Where it cannot, MemoryError is raised at
        # the latest checkpoint.
        self.resumable = valid_checkpoints(graph)
        self.fallback: dict[Node, Node] = {}
        allocating = [k.nodes[0] for k in self.kernels] + list(filter(needs_no_kernel, self.stored))
        for node in allocating:
            self.fallback[node] = self.resumable[node] or self._latest_checkpoint(node)
        last_nodes = {kernel.nodes[-1]: self.fallback[kernel.nodes[0]] for kernel in self.kernels}
        self.lifetimes = Lifetimes(
            graph, timeline, self.stored, self.kernels, self.fallback | last_nodes
        )

    def _latest_checkpoint(self, node: Node) -> Node:
        timeline = self.timeline
        while True:
            graph = timeline.home[node]
            earlier = graph.nodes[: graph.nodes.index(node)]
            if found := next((n for n in reversed(earlier) if n.op is CHECKPOINT), None):
                return found
            node = timeline.owner[graph]
