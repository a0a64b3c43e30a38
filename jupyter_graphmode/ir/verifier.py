"""Checks the invariants that passes rely on: dominance, arity and types."""

from collections.abc import Iterable

from .control import CALL, IF, LOOP, PARTIAL, SWITCH, WHILE
from .errors import MalformedGraph
from .nodes import CONSTANT, TUPLE, FuncGraph, Node
from .types import ArrayType


def verify(entry: FuncGraph, after: str) -> None:
    """Raise `MalformedGraph`, naming the pass `after`, unless the graph is well formed."""
    children = _dominator_tree(entry)
    visible: set[Node] = set()
    pending = [(entry, True)]
    try:
        while pending:
            graph, entering = pending.pop()
            if entering:
                _check_graph(graph, visible)
                pending += [(graph, False), *((child, True) for child in children[graph])]
            else:
                visible.difference_update(graph.params, graph.nodes)
    except MalformedGraph as error:
        raise MalformedGraph(f"after {after}: {error}") from None


def _dominator_tree(entry: FuncGraph) -> dict[FuncGraph, list[FuncGraph]]:
    """One pass in reverse postorder is enough, because Python's loops have one entry each."""
    callees = {entry: entry.callees()}
    postorder, stack = [], [(entry, iter(callees[entry]))]
    while stack:
        following = next((graph for graph in stack[-1][1] if graph not in callees), None)
        if following:
            callees[following] = following.callees()
            stack.append((following, iter(callees[following])))
        else:
            postorder.append(stack.pop()[0])
    rank = {graph: position for position, graph in enumerate(postorder)}
    parent: dict[FuncGraph, FuncGraph] = {}
    for graph in reversed(postorder):
        for callee in callees[graph]:
            if rank[callee] < rank[graph]:
                left, right = graph, parent.get(callee, graph)
                while left is not right:
                    left, right = sorted((left, right), key=rank.__getitem__)
                    left = parent[left]
                parent[callee] = left
    children: dict[FuncGraph, list[FuncGraph]] = {graph: [] for graph in postorder}
    for graph, dominator in parent.items():
        children[dominator].append(graph)
    return children


def _check_graph(graph: FuncGraph, visible: set[Node]) -> None:
    visible.update(graph.params)
    for node in graph.nodes:
        _require(node not in visible, node, "is defined twice")
        _check_visible(node.inputs, node, visible)
        for inner in node.graphs:
            _check_graph(inner, visible)
            visible.difference_update(inner.params, inner.nodes)
        _check_arity(node)
        if isinstance(node.type, ArrayType):
            _require(len(node.shape) == node.type.rank, node, "has a shape of the wrong rank")
        visible.add(node)
    _check_visible([graph.result], graph, visible)


def _check_visible(used: Iterable[Node], user: object, visible: set[Node]) -> None:
    for node in used:
        if node.op is not CONSTANT and node not in visible:
            raise MalformedGraph(f"{user!r} uses {node!r}, which does not dominate it")


def _check_arity(node: Node) -> None:
    if node.op is CALL:
        callee = node.args[0]
        for choice in callee.args[1:] if callee.op is SWITCH else [callee]:
            target, *given = choice.args if choice.op is PARTIAL else [choice]
            if isinstance(target.attr, FuncGraph):
                _check_passed(node, (*given, *node.args[1:]), target.attr.params)
    elif node.op is IF:
        for branch in node.graphs:
            _check_passed(node, node.args[1:], branch.params)
        _require(all(g.result.op is TUPLE for g in node.graphs), node, "has a branch with no tuple")
        _check_passed(node, node.graphs[0].outputs, node.graphs[1].outputs)
    elif node.op is WHILE or node.op is LOOP:
        for graph in node.graphs:
            _check_passed(node, node.args, graph.params)
        body = node.graphs[-1]
        carried = node.attr.carried if node.op is WHILE else len(node.args)
        _check_passed(node, body.outputs, body.params[:carried])


def _check_passed(node: Node, given: tuple[Node, ...], wanted: Iterable[Node]) -> None:
    wanted = tuple(wanted)
    _require(len(given) == len(wanted), node, f"passes {len(given)} values for {len(wanted)}")
    for value, slot in zip(given, wanted, strict=True):
        if value.type and slot.type:
            alike = value.dtype == slot.dtype and value.is_array == slot.is_array
            _require(alike, node, f"passes {value.type} for {slot.type}")


def _require(condition: bool, node: Node, complaint: str) -> None:
    if not condition:
        raise MalformedGraph(f"{node!r} {complaint}")
