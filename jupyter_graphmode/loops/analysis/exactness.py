"""Whether a region's native code leaves the very bits that Python would."""

from ...ir.nodes import FuncGraph, Node
from ...ops.primitives.arrays import REDUCE
from ...ops.primitives.elementwise import MULTIPLY, Elementwise
from ...ops.primitives.traversals import Traversal


def is_exact(graph: FuncGraph) -> bool:
    """A definition that rounds differently with exact operations alone says so itself."""
    return not any(map(_may_round, graph.walk()))


def _may_round(node: Node) -> bool:
    if isinstance(node.op, Traversal):
        return True
    if not node.type or node.dtype.kind not in "fc":
        return False
    if node.op is MULTIPLY and node.is_array and node.dtype.kind == "c":
        return True  # NumPy swaps the factors where it reuses a temporary, and only one is fused
    return node.op is REDUCE or (isinstance(node.op, Elementwise) and node.op.may_round)
