"""Removes the guards that only matter to arrays that nothing needs, and so the calls they check."""

from ..ir.control import GUARD
from ..ir.nodes import FuncGraph
from ..ops.builder import Weak
from .dead_code import remove_dead_code


def remove_weak_guards(graph: FuncGraph) -> FuncGraph:
    while True:
        alive = set(graph.walk())
        weak = {node for node in alive if node.op is GUARD and isinstance(node.attr, Weak)}
        idle = {guard for guard in weak if alive.isdisjoint(guard.attr.serves)}
        if not idle:
            return graph
        for inner in list(graph.nested()):
            inner.nodes = [node for node in inner.nodes if node not in idle]
        remove_dead_code(graph)
