"""Questions about a graph, which change nothing."""

from collections.abc import Callable, Collection, Iterable

from ...ir.control import LOOP
from ...ir.nodes import EXTRACT, Effect, FuncGraph, Node, Op
from ...ir.types import INT
from ...ops.primitives.arrays import LOAD, REDUCE, VIEW, base_of, makes_array
from ...ops.primitives.elementwise import ADD
from ...ops.primitives.folding import known


def reached(roots: Iterable[Node], onward: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """The roots and all that `onward` leads to from them, each once, depth first."""
    found: dict[Node, None] = {}
    pending = list(roots)
    while pending:
        if (node := pending.pop()) not in found:
            found[node] = None
            pending += onward(node)
    return list(found)


def defined_in(graph: FuncGraph) -> set[Node]:
    return {node for inner in graph.nested() for node in (*inner.params, *inner.nodes)}


def results_of(node: Node, graph: FuncGraph) -> list[Node]:
    """Of a branch or a loop in the graph."""
    return [user for user in graph.nodes if user.op is EXTRACT and user.args[0] is node]


def sources_of(result: Node) -> list[Node]:
    """The loop's phi, or each arm's output, that one of its results stands for."""
    whole = result.args[0]
    return [(g.params if whole.op is LOOP else g.outputs)[result.attr] for g in whole.graphs]


def counters_of(body: FuncGraph) -> dict[Node, int]:
    """The phis of a loop that go up or down by a constant, with that."""
    pairs = zip(body.params, body.outputs, strict=True)
    return {
        param: int(step)
        for param, following in pairs
        if following.op is ADD and following.args[0] is param and param.type == INT
        if (step := known(following.args[1])) is not None
    }


def long_axes(array: Node) -> int:
    return sum(known(extent) != 1 for extent in array.shape)


def escaping_arrays(graph: FuncGraph, ignored: Collection[Op] = ()) -> set[Node]:
    """The arrays that are more than operands: written, or passed to where they could be."""
    found = set()
    for node in graph.walk():
        if node.op.effect is Effect.WRITES:
            found.add(base_of(node.args[0]))
        elif not (makes_array(node) or node.op in (LOAD, REDUCE, VIEW, *ignored)):
            found.update(base_of(arg) for arg in node.args if arg.is_array)
    return found
