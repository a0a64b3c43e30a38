"""Everything that a back end needs to run a typed graph: its kernels, buffers and exits."""

import collections
import functools

from ..infer.resumability import valid_frame_states
from ..ir.control import FRAME_STATE
from ..ir.nodes import FuncGraph, Node
from ..passes.dead_code import remove_dead_code
from ..passes.pipeline import Pass
from .analysis.aliasing import Aliasing, Overlap
from .analysis.independence import independent_loops
from .analysis.lifetimes import Lifetimes
from .analysis.timeline import Timeline
from .nests import Kernel
from .transforms.double_buffering import double_buffer_stencils
from .transforms.fusion import Fusion, needs_no_kernel
from .transforms.scheduling import schedule
from .transforms.sinking import sink_temporaries


def carrying_passes(inputs_overlap: Overlap) -> list[Pass]:
    """The passes that change what loops carry. They come last, and only for the CPU."""
    passes = (
        functools.update_wrapper(functools.partial(run, inputs_overlap=inputs_overlap), run)
        for run in (double_buffer_stencils, sink_temporaries)
    )
    return [step for run in passes for step in (run, remove_dead_code)]


class Plan:
    def __init__(self, graph: FuncGraph, inputs_overlap: Overlap, tiles: bool = True) -> None:
        """Without `tiles`, as for a GPU, a kernel has one phase and adds into no array."""
        self.graph, self.is_for_cpu = graph, tiles
        self.timeline = timeline = Timeline(graph)
        aliasing = Aliasing(timeline, inputs_overlap)
        self.loops = independent_loops(graph, aliasing) if tiles else {}
        fusion = Fusion(graph, timeline, aliasing, tiles)
        groups = [group.nodes for group in fusion.groups]

        # Where Python takes over if there is no memory. Where it cannot, MemoryError is raised at
        # the latest frame state.
        self.resumable = valid_frame_states(graph)
        self.fallback: dict[Node, Node] = {}
        for node in (*(nodes[0] for nodes in groups), *filter(needs_no_kernel, fusion.stored)):
            self.fallback[node] = self.resumable[node] or self._latest_frame_state(node)
        last_nodes = {nodes[-1]: self.fallback[nodes[0]] for nodes in groups}
        self.lifetimes = Lifetimes(
            graph, timeline, fusion.stored, groups, self.fallback | last_nodes
        )

        makers = collections.Counter(node for nodes in groups for node in nodes)
        last_group = {node: group for group in fusion.groups for node in group.nodes}
        self.kernels: list[Kernel] = []
        for group, nodes in zip(fusion.groups, groups, strict=True):
            own = (node for node in nodes if node in fusion.stored and makers[node] == 1)
            is_unfinished = last_group[nodes[-1]] is not group  # a later kernel goes on with it
            unseen = {node for node in own if not self.lifetimes.outlives(node, nodes[-1])}
            unseen = set() if is_unfinished else unseen
            self.kernels.append(schedule(fusion.terms, group, unseen, tiles))
        self.stored = fusion.stored.difference(*(kernel.local for kernel in self.kernels))

    def _latest_frame_state(self, node: Node) -> Node:
        timeline = self.timeline
        while True:
            graph = timeline.home[node]
            earlier = graph.nodes[: graph.nodes.index(node)]
            if found := next((n for n in reversed(earlier) if n.op is FRAME_STATE), None):
                return found
            node = timeline.owner[graph]
