"""Finds the costly functions in scalar loops that probably meet the same few operands again."""

from ...ir.control import LOOP
from ...ir.nodes import FuncGraph, Node
from ...ir.types import FLOAT
from ...ops.builder import is_arithmetic
from ...ops.primitives.arrays import LOAD
from ...ops.primitives.functions import INVOKE
from ...ops.random.streams import Draw
from ...passes.utils.queries import defined_in, reached

_COSTLY = 20


def repeated_calls(graph: FuncGraph) -> dict[Node, Node]:
    """Each with the one integer, worked out from array elements, through which its operand varies.

    That is an energy on a lattice, say, or a count. A loop that could be vectorised is left alone.
    So is a recursion, since the table is on the stack and each call would fill one.
    """
    found: dict[Node, Node] = {}
    recursive = {one for n in graph.walk() if n.op is INVOKE for one in n.graphs[0].walk()}
    for body in (n.graphs[0] for n in graph.walk() if n.op is LOOP and n not in recursive):
        nodes = list(body.walk())
        ops = {node.op for node in nodes}
        if LOOP in ops or not any(isinstance(op, Draw) for op in ops):
            continue
        inside = defined_in(body)
        for node in filter(_is_costly, nodes):
            if key := _only_source(node, inside):
                found[node] = key
    return found


def _is_costly(node: Node) -> bool:
    is_unary = is_arithmetic(node) and len(node.args) == 1
    is_real = is_unary and node.dtype == node.args[0].dtype == FLOAT.dtype
    return is_real and getattr(node.op, "cost", 0) >= _COSTLY


def _only_source(call: Node, inside: set[Node]) -> Node | None:
    def is_formula(node: Node) -> bool:
        return node in inside and is_arithmetic(node)

    def is_real(node: Node) -> bool:
        return is_formula(node) and node.dtype.kind == "f"

    under = reached(call.args, lambda node: node.args if is_real(node) else ())
    sources = [node for node in under if node in inside and not is_real(node)]
    if len(sources) != 1 or sources[0].dtype.kind != "i":
        return None
    parts = reached(sources, lambda node: node.args if is_formula(node) else ())
    return sources[0] if any(part.op is LOAD for part in parts) else None
