"""What the compiler did, for reports, tests and views."""

import copy
import operator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .control import FRAME_STATE
from .nodes import CONSTANT, FuncGraph, Node
from .printer import format_graph
from .spans import Span
from .types import Type

EventKind = Literal["write", "read", "phi", "mature", "argument", "remove", "keep"]

_changeable_parts = operator.attrgetter("op", "args", "attr", "type", "shape", "graphs")


class PhiEvent(NamedTuple):
    """One step of phi placement or removal."""

    kind: EventKind
    block: int  # a graph's id
    name: str
    nodes: tuple[int, ...]
    span: Span | None
    reason: str


class Snapshot:
    """A graph after a pass. Few are ever looked at, so taking one only notes what may change."""

    def __init__(self, name: str, graph: FuncGraph, seconds: float) -> None:
        self.name = name
        self.seconds = seconds
        self._root = graph
        is_typed = graph.result.op is FRAME_STATE  # then it jumps to no other
        outers = [graph] if is_typed else graph.reachable()
        graphs = [inner for outer in outers for inner in outer.nested()]
        self._graphs = {one: (tuple(one.params), tuple(one.nodes), one.result) for one in graphs}
        nodes = (node for one in graphs for node in (*one.params, *one.nodes))
        self._nodes = {node: _changeable_parts(node) for node in nodes}

    @property
    def text(self) -> str:
        return format_graph(self.graph())

    def graph(self) -> FuncGraph:
        """A copy of the graph as it then was, with the same ids."""
        graphs = {graph: copy.copy(graph) for graph in self._graphs}
        nodes = {node: copy.copy(node) for node in self._nodes}

        def copied(node: Node) -> Node:
            if node.op is CONSTANT and isinstance(node.attr, FuncGraph) and node not in nodes:
                nodes[node] = copy.copy(node)
                nodes[node].attr = graphs[node.attr]
            return nodes.get(node, node)

        for node, (op, args, attr, type, shape, inner) in self._nodes.items():
            clone = nodes[node]
            clone.op, clone.attr, clone.type = op, attr, type
            clone.args, clone.shape = tuple(map(copied, args)), tuple(map(copied, shape))
            clone.graphs = tuple(graphs[graph] for graph in inner)
        for graph, (params, body, result) in self._graphs.items():
            made = graphs[graph]
            made.params, made.nodes = list(map(copied, params)), list(map(copied, body))
            made.result = copied(result)
        return graphs[self._root]


class Origin(NamedTuple):
    """What an untyped node has in common with its counterpart in another parse of the text."""

    span: Span | None
    op: str
    name: str

    @classmethod
    def of(cls, node: Node) -> "Origin":
        return cls(node.span, node.op.name, node.name)


@dataclass
class Trace:
    events: list[PhiEvent] = field(default_factory=list)
    nodes: dict[int, Node] = field(default_factory=dict)  # those that the events mention
    snapshots: list[Snapshot] = field(default_factory=list)
    types: dict[Origin, Type] = field(default_factory=dict)
    statements: list[tuple[str, int]] = field(default_factory=list)  # typed, by file and first line

    def record(self, name: str, graph: FuncGraph, seconds: float = 0.0) -> None:
        self.snapshots.append(Snapshot(name, graph, seconds))

    def note_value(self, untyped: Node, value: Any) -> None:
        """What inference made of a node. A loop is inferred until it settles, so the last wins."""
        if isinstance(value, Node) and value.type:
            self.types[Origin.of(untyped)] = value.type
        else:
            self.types.pop(Origin.of(untyped), None)
