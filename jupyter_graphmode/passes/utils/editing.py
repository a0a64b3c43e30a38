"""The steps by which passes rebuild a graph."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...ir.nodes import FuncGraph, Node, Op
from ...ir.spans import Span
from ...ir.types import ArrayType
from ...ops.primitives.arrays import base_of
from ...ops.primitives.elementwise import CAST


def taken_out(graph: FuncGraph, replaced: Mapping[Node, Node]) -> Iterator[Node]:
    """Empties the graph, and gives each node with the replacements so far. Add what is to stay."""
    for param in graph.params:
        param.substitute(replaced)
    nodes, graph.nodes = graph.nodes, []
    for node in nodes:
        node.substitute(replaced)
        yield node


def like(model: Node, op: Op, args: Iterable[Node] = (), attr: Any = None) -> Node:
    """Another way to get the model's value."""
    return Node(
        op, args, attr, type=model.type, shape=model.shape, span=model.span, name=model.name
    )


def dense_copy(array: Node, span: Span | None) -> Node:
    type = ArrayType.dense(array.dtype, array.array_type.order)
    return Node(CAST, [array], type=type, shape=array.shape, span=span)


def rebased(graph: FuncGraph, array: Node, base: Node) -> Node:
    """The same elements of another base. Any view that this needs is added to the graph."""
    if base_of(array) is base:
        return array
    if base_of(array) is array:
        return base
    args = rebased(graph, array.args[0], base), *array.args[1:]
    return graph.add(Node(array.op, args, array.attr, type=array.type, shape=array.shape))
