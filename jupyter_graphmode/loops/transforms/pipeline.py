"""The loop transformations, in the order in which they run.

1. `GRAPH_TRANSFORMS` change the user's loops, in the typed graph; `sparse_invariants` follows.
2. `fusion` lowers array operations and groups them; `collapsing` merges loops of a group.
3. `NEST_TRANSFORMS` change the statements of a kernel, once `loops/scheduling.py` has placed them.
"""

import functools
from collections.abc import Callable

from ...ir.control import LOOP
from ...ir.nodes import FuncGraph, Node
from ...ops.primitives.functions import PASSING
from ...passes.dead_code import remove_dead_code
from ...passes.pairwise import transpose_partners
from ...passes.pipeline import Pass
from ..analysis.aliasing import Aliasing, Overlap
from ..analysis.timeline import Timeline
from ..nests import Statement
from ..terms import Terms
from .double_buffering import double_buffer_stencils
from .grouping import group_by_label
from .idle_rows import skip_idle_rows
from .sinking import sink_temporaries
from .unroll_and_jam import jam_loops
from .widening import widen_loops

# It gets each loop, the graph that holds it, and a way to analyse the region as it then stands.
GraphTransform = Callable[[Node, FuncGraph, Callable[[], Aliasing]], None]
NestTransform = Callable[[Terms, list[Statement]], list[Statement]]

GRAPH_TRANSFORMS: tuple[GraphTransform, ...] = (
    group_by_label,  # before widening, which would take many passes at once instead
    widen_loops,
    double_buffer_stencils,  # early, since it leaves fewer arrays overwritten
    sink_temporaries,
)
NEST_TRANSFORMS: tuple[NestTransform, ...] = (skip_idle_rows, jam_loops)


def graph_passes(inputs_overlap: Overlap) -> list[Pass]:
    """`GRAPH_TRANSFORMS` as passes. They come after all others, and only for the CPU."""

    def as_pass(transform: GraphTransform) -> Pass:
        @functools.wraps(transform)
        def run(graph: FuncGraph) -> FuncGraph:
            for outer in list(graph.nested()):
                for loop in [node for node in outer.nodes if node.op is LOOP]:
                    if all(node.op not in PASSING for node in loop.graphs[0].walk()):
                        transform(loop, outer, lambda: Aliasing(Timeline(graph), inputs_overlap))
            return graph

        return run

    on_loops = (step for one in GRAPH_TRANSFORMS for step in (as_pass(one), remove_dead_code))
    return [transpose_partners, *on_loops]  # first, since sinking keeps nodes as they are
