"""Everything that a back end needs to run a typed graph: its kernels, buffers and exits."""

import collections
import math
from collections.abc import Callable

from ..infer.resumability import valid_frame_states
from ..ir.control import FRAME_STATE, LOOP, POLL
from ..ir.errors import Declined
from ..ir.nodes import FuncGraph, Node
from .analysis.accumulators import accumulators
from .analysis.aliasing import Aliasing, Overlap
from .analysis.independence import independent_loops
from .analysis.lifetimes import Lifetimes
from .analysis.repetition import repeated_calls
from .analysis.storage import needs_no_kernel
from .analysis.timeline import Timeline
from .machines import CPU, Machine
from .nests import Kernel, loops_in
from .scheduling import schedule
from .terms import LITERAL, SCALAR, Term
from .transforms.fusion import Fusion
from .transforms.step_blocking import Steps, blocked

_SHORT_LOOP = 128


class Plan:
    def __init__(self, graph: FuncGraph, inputs_overlap: Overlap, machine: Machine = CPU) -> None:
        self.graph, self.machine = graph, machine
        self.timeline = timeline = Timeline(graph)
        aliasing = Aliasing(timeline, inputs_overlap)
        self.loops = independent_loops(graph, aliasing) if machine.is_host else {}
        self.repeated = repeated_calls(graph) if machine.is_host else {}
        self.accumulators = accumulators(graph, aliasing) if machine.is_host else {}
        fusion = Fusion(graph, timeline, aliasing, machine)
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
        self.blocked: dict[Node, Steps | str] = {}  # or why not, for each loop that has one kernel
        homes = collections.Counter(timeline.home[nodes[0]] for nodes in groups)
        for group, nodes in zip(fusion.groups, groups, strict=True):
            own = (node for node in nodes if node in fusion.stored and makers[node] == 1)
            is_unfinished = last_group[nodes[-1]] is not group  # a later kernel goes on with it
            unseen = {node for node in own if not self.lifetimes.outlives(node, nodes[-1])}
            unseen = set() if is_unfinished else unseen
            loop, steps = timeline.owner.get(body := timeline.home[nodes[0]]), None
            if machine.has_caches and loop and loop.op is LOOP and homes[body] == 1:
                try:
                    self._require_exit_at_header(body, nodes[0])
                    steps = blocked(fusion.terms, loop, group, fusion.stored, aliasing)
                    self.blocked[loop] = steps
                    self.loops[loop] = "its kernel takes blocks of steps, on threads of its own"
                except Declined as declined:
                    self.blocked[loop] = str(declined)
            self.kernels.append(schedule(fusion.terms, group, unseen, machine, steps))
        self.stored = fusion.stored.difference(*(kernel.local for kernel in self.kernels))

    def note_short_loops(self, size: Callable[[Node], float]) -> None:
        """By the sizes that the region is first compiled for."""

        def length(factor: Term) -> float:
            return size(factor.attr) if factor.op is SCALAR else factor.attr or 1

        for kernel in self.kernels:
            variables = (loop.variable for loop in loops_in(kernel.body))
            plain = (v for v in variables if all(f.op in (LITERAL, SCALAR) for f in v.factors))
            kernel.short = {v for v in plain if math.prod(map(length, v.factors)) < _SHORT_LOOP}

    def _require_exit_at_header(self, body: FuncGraph, first: Node) -> None:
        if not any(n.op is POLL and n.args[0] is self.fallback[first] for n in body.nodes):
            raise Declined("Python could not take over at the start of a block")

    def _latest_frame_state(self, node: Node) -> Node:
        timeline = self.timeline
        while True:
            graph = timeline.home[node]
            earlier = graph.nodes[: graph.nodes.index(node)]
            if found := next((n for n in reversed(earlier) if n.op is FRAME_STATE), None):
                return found
            node = timeline.owner[graph]
