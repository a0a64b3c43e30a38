"""Numbers the nodes of a typed graph in running order, so that "between" is a comparison."""

from ...ir.control import LOOP
from ...ir.nodes import FuncGraph, Node
from ...ops.primitives.functions import INVOKE


class Timeline:
    def __init__(self, graph: FuncGraph) -> None:
        self.nodes: list[Node] = []  # parameters too
        self.position: dict[Node, int] = {}
        self.home: dict[Node, FuncGraph] = {}
        self.owner: dict[FuncGraph, Node] = {}  # the branch or loop that holds a graph
        self._end: dict[Node, int] = {}
        self._add(graph)

    def _add(self, graph: FuncGraph) -> None:
        for node in (*graph.params, *graph.nodes):
            self.position[node], self.home[node] = len(self.nodes), graph
            self.nodes.append(node)
            for inner in node.graphs:
                self.owner[inner] = node
                self._add(inner)
                self._end[node] = len(self.nodes) - 1

    def loops_round(self, node: Node) -> list[Node]:
        """Innermost first."""
        loops = []
        while owner := self.owner.get(self.home[node]):
            loops += [owner] * (owner.op is LOOP)
            node = owner
        return loops

    def function_round(self, node: Node) -> Node | None:
        """The innermost `Invoke`."""
        while (owner := self.owner.get(self.home[node])) and owner.op is not INVOKE:
            node = owner
        return owner

    def needed_until(self, value: Node, user: Node) -> int:
        """When `user` last looks at `value`: a loop that began after `value` comes back for it."""
        entered = [
            loop for loop in self.loops_round(user) if self.position[loop] > self.position[value]
        ]
        return self._end[entered[-1]] if entered else self.position[user]
