"""Turns an update of a whole new array into another new array, so that both can stay lazy.

After `t = a * b; t += c`, later code uses the sum in place of `t`. That is safe while nothing but
reading has been done with `t`: no view, phi or inner graph can still show the old array.
"""

import collections

from ..ir.control import FRAME_STATE
from ..ir.nodes import Effect, FuncGraph, Node
from ..ops.primitives.arrays import ASSIGN, LOAD, REDUCE, makes_array
from .utils.editing import taken_out


def rebind_updates(graph: FuncGraph) -> FuncGraph:
    uses = collections.Counter(arg for node in graph.walk() for arg in node.args)
    _rebind(graph, {}, {node for node, count in uses.items() if count > 1})
    return graph


def _rebind(graph: FuncGraph, replaced: dict[Node, Node], shared: set[Node]) -> None:
    private: set[Node] = set()
    for node in taken_out(graph, replaced):
        for inner in node.graphs:
            _rebind(inner, replaced, shared)
            private.difference_update(inner.free_variables())
        if node.op is ASSIGN and (target := node.args[0]) in private and node.args[1] not in shared:
            values = node.args[1]
            values.name, values.type, values.shape = target.name, target.type, target.shape
            replaced.update({old: values for old, new in replaced.items() if new is target})
            replaced[target] = values
            continue
        if node.op.effect is Effect.WRITES:
            private.discard(node.args[0])
        elif not (makes_array(node) or node.op in (FRAME_STATE, LOAD, REDUCE)):
            private.difference_update(node.args)
        if makes_array(node) and not getattr(node.op, "is_stored", False):
            private.add(node)
        graph.add(node)
