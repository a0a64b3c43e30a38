"""Gives fusion a small thing to store where an update reads a row or column of its own target.

`A -= np.outer(A[:, k], A[k])` cannot run in place as it stands. It can if the two vectors are
copied first, which costs far less than storing the right side. A copy that is not needed stays
lazy, and costs nothing.
"""

from ..ir.nodes import FuncGraph
from ..ops.primitives.arrays import ASSIGN, VIEW, base_of
from ..ops.primitives.elementwise import Elementwise
from .utils.editing import dense_copy
from .utils.queries import long_axes


def copy_broadcast_operands(graph: FuncGraph) -> FuncGraph:
    for inner in graph.nested():
        targets = {base_of(node.args[0]) for node in inner.nodes if node.op is ASSIGN}
        nodes, inner.nodes = inner.nodes, []
        for node in nodes:
            for view in node.args if isinstance(node.op, Elementwise) else ():
                is_part = view.op is VIEW and base_of(view) in targets
                if is_part and long_axes(view) < long_axes(node):
                    node.substitute({view: inner.add(dense_copy(view, node.span))})
            inner.add(node)
    return graph
