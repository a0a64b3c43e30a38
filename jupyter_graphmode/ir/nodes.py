"""Operations, nodes and function graphs.

A graph is in A-normal form: its nodes stand in the order in which they run, and each argument is a
constant, a parameter or an earlier node. Constants belong to no graph.
"""

from __future__ import annotations

import enum
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .spans import Span
from .types import ArrayType, DType, Type

_ids = itertools.count()


class Effect(enum.Enum):
    PURE = enum.auto()  # total, and a function of its arguments and of the arrays among them
    CHECKS = enum.auto()  # may leave native code
    WRITES = enum.auto()  # changes the array that is its first argument
    ANY = enum.auto()


@dataclass(frozen=True, eq=False)
class Op:
    """What a node does."""

    name: str
    effect: Effect = Effect.PURE
    evaluate: Callable[..., Any] | None = None  # (node, *values); the executor owns control flow
    show: Callable[..., str] | None = None  # (node, *printed arguments), as a Python expression
    takes_frame: bool = False  # `evaluate` wants the running function's variables after the node
    takes_shape: bool = False  # `evaluate` wants the result's extents after the node

    def __repr__(self) -> str:
        return self.name


class Node:
    """A parameter, a constant or an operation. Its id is stable across passes."""

    __slots__ = ("args", "attr", "graphs", "id", "name", "op", "shape", "span", "type")

    def __init__(
        self,
        op: Op,
        args: Iterable[Node] = (),
        attr: Any = None,
        *,
        type: Type | None = None,
        shape: Iterable[Node] = (),
        graphs: tuple[FuncGraph, ...] = (),
        span: Span | None = None,
        name: str = "",
    ) -> None:
        self.id = next(_ids)
        self.op = op
        self.args = tuple(args)
        self.attr = attr  # whatever else the operation needs, known when the graph is built
        self.type = type
        self.shape = tuple(shape)
        self.graphs = graphs
        self.span = span
        self.name = name

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.args + self.shape

    @property
    def is_array(self) -> bool:
        return isinstance(self.type, ArrayType)

    @property
    def array_type(self) -> ArrayType:
        assert isinstance(self.type, ArrayType)
        return self.type

    @property
    def dtype(self) -> DType:
        assert self.type is not None
        return self.type.dtype

    def substitute(self, replaced: Mapping[Node, Node]) -> None:
        self.args = (*map(replaced.get, self.args, self.args),)
        if self.shape:
            self.shape = (*map(replaced.get, self.shape, self.shape),)

    def __repr__(self) -> str:
        return f"<{self.op.name} {self.name}#{self.id}>"


class Marker(enum.Enum):
    UNBOUND = "UNBOUND"  # the value of a variable that has not been assigned
    UNDEFINED = "UNDEFINED"  # fills a slot that nothing reads on this path

    def __repr__(self) -> str:
        return self.name


UNBOUND, UNDEFINED = Marker.UNBOUND, Marker.UNDEFINED

PARAMETER = Op("parameter")
CONSTANT = Op("constant")
TUPLE = Op(
    "tuple",
    evaluate=lambda _, *items: items,
    show=lambda _, *items: f"({', '.join(items)}{',' * (len(items) == 1)})",
)
EXTRACT = Op(
    "extract",
    evaluate=lambda node, items: items[node.attr],
    show=lambda node, items: f"{items}[{node.attr}]",
)


def constant(value: Any, type: Type | None = None) -> Node:
    return Node(CONSTANT, attr=value, type=type)


class FuncGraph:
    """Parameters, nodes and one result. It may use the nodes of the graphs that dominate it."""

    def __init__(self, name: str, params: Iterable[Node] = (), span: Span | None = None) -> None:
        self.id = next(_ids)
        self.name = name
        self.params = list(params)
        self.nodes: list[Node] = []
        self.result = constant(None)
        self.span = span

    def add(self, node: Node) -> Node:
        self.nodes.append(node)
        return node

    @property
    def outputs(self) -> tuple[Node, ...]:
        """The items of the result, for a branch or loop body: those always return a tuple."""
        return self.result.args

    def set_outputs(self, outputs: Sequence[Node]) -> None:
        self.result = self.add(Node(TUPLE, outputs))

    def nested(self) -> Iterator[FuncGraph]:
        """This graph, then the branches and loop bodies inside it."""
        yield self
        for node in self.nodes:
            for graph in node.graphs:
                yield from graph.nested()

    def walk(self) -> Iterator[Node]:
        """Every node in running order; a branch or loop comes before what is inside it."""
        for node in self.nodes:
            yield node
            for graph in node.graphs:
                yield from graph.walk()

    def callees(self) -> list[FuncGraph]:
        """The graphs that this one names as constants: where it jumps and what it calls."""
        arguments = (arg for node in self.walk() for arg in node.args)
        return [a.attr for a in arguments if a.op is CONSTANT and isinstance(a.attr, FuncGraph)]

    def reachable(self) -> list[FuncGraph]:
        """This graph and all that it may jump to or call, in order of creation."""
        found, pending = {self}, [self]
        while pending:
            fresh = set(pending.pop().callees()) - found
            found |= fresh
            pending += fresh
        return [self, *sorted(found - {self}, key=lambda graph: graph.id)]

    def free_variables(self) -> list[Node]:
        """The nodes that this graph uses and does not define, in order of first use."""
        graphs = list(self.nested())
        own = {node for graph in graphs for node in (*graph.params, *graph.nodes)}
        used = [value for node in self.walk() for value in node.inputs]
        used += (extent for graph in graphs for param in graph.params for extent in param.shape)
        used += (graph.result for graph in graphs)
        return [node for node in dict.fromkeys(used) if node not in own and node.op is not CONSTANT]

    def substitute(self, replaced: Mapping[Node, Node]) -> None:
        for graph in self.nested():
            for node in (*graph.params, *graph.nodes):
                node.substitute(replaced)
            graph.result = replaced.get(graph.result, graph.result)

    def __repr__(self) -> str:
        return f"<graph {self.name}#{self.id}>"
