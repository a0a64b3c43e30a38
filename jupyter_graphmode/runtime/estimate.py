"""Predicts how long plain Python would take over a region, from sizes and never from a clock."""

from collections.abc import Callable
from typing import Any

from ..ir.control import IF, LOOP, TRIPS
from ..ir.nodes import CONSTANT, EXTRACT, PARAMETER, FuncGraph, Node
from ..loops.costs import has_array_gain, is_array_work, library_nanoseconds, numpy_nanoseconds
from ..ops import elementwise as e
from ..ops import heap, layouts, tables
from ..ops.builder import is_arithmetic
from ..ops.entry import HeapInput
from ..ops.folding import known
from ..ops.functions import INVOKE, RECURSE
from ..ops.primitives import LIBRARY, LOAD, STORE, VIEW
from ..ops.streams import Draw

# Nanoseconds.
_ARITHMETIC, _INDEXING = 15, 80
_UNKNOWN_SIZE = 10  # stands for a trip count or an extent that depends on the data
_CHAIN_CALLS, _TREE_CALLS = 50, 2000  # stand for how often a recursive function runs
_ON_HEAP = {heap.WORD: 15, heap.SET_WORD: 15, tables.FIND: 50, heap.NEW_OBJECT: 200}
_ON_HEAP[heap.KEEP] = -1000  # the host makes the array's object
_LENGTHS = (layouts.LENGTH, layouts.COUNT)
_MAX_REMEMBERED = 64


# What one node costs, given the size that each extent has.
Cost = Callable[[Node, Callable[[Node], float]], float]


def plain_cost(node: Node, size: Callable[[Node], float]) -> float:
    if isinstance(node.op, Draw):
        return node.op.nanoseconds
    if is_arithmetic(node):
        return _ARITHMETIC
    if node.op in (LOAD, STORE, VIEW):
        return _INDEXING
    if node.op is LIBRARY:
        return library_nanoseconds(node)
    return numpy_nanoseconds(node, size) if is_array_work(node) else _ON_HEAP.get(node.op, 0)


class Estimator:
    def __init__(self, graph: FuncGraph, is_while_loop: bool, cost: Cost = plain_cost) -> None:
        self.graph = graph
        self.cost = cost
        self.is_while_loop = is_while_loop  # then the estimate is for one iteration
        self._matter: set[Node] = set()  # the parameters that it has ever depended on
        self._remembered: dict[tuple[Any, ...], float] = {}

    def nanoseconds(self, sources: list[Any]) -> float:
        key = tuple(param.attr.read(sources) for param in tuple(self._matter))
        if key not in self._remembered:
            walk = _Walk(sources, self.cost)
            total = walk.time(self.graph, once=self.is_while_loop)
            copied = (param for param in self.graph.params if isinstance(param.attr, HeapInput))
            if not self.is_while_loop:
                total -= sum(param.attr.cost_of_item * walk.value(param) for param in copied)
            if not walk.inputs <= self._matter or len(self._remembered) > _MAX_REMEMBERED:
                self._matter, self._remembered = self._matter | walk.inputs, {}
                return total
            self._remembered[key] = total
        return self._remembered[key]


class _Walk:
    def __init__(self, sources: list[Any], cost: Cost) -> None:
        self.cost = cost
        self.sources = sources
        self.inputs: set[Node] = set()
        self.values: dict[Node, Any] = {}

    def value(self, node: Node) -> Any:
        if node not in self.values:
            self.values[node] = self._evaluate(node)
        return self.values[node]

    def _evaluate(self, node: Node) -> Any:
        if node.op is CONSTANT:
            return node.attr
        if node.op is PARAMETER and node.attr:
            self.inputs.add(node)
            return node.attr.read(self.sources)
        if node.op is EXTRACT and node.args[0].op is IF:
            return self.value(node.args[0].graphs[0].outputs[node.attr])
        if node.op is EXTRACT:
            return self.values.get(node.args[0].graphs[0].params[node.attr])
        # A container stands for its length on entry, or when it was made.
        if node.op is heap.NEW_SEQUENCE or (node.op is heap.HEADER and node.attr.word in _LENGTHS):
            return self.value(node.args[0]) or None
        if not is_arithmetic(node):
            return None
        operands = [self.value(arg) for arg in node.args]
        assert node.op.evaluate
        return None if any(v is None for v in operands) else node.op.evaluate(node, (), *operands)

    def size(self, node: Node) -> float:
        value = self.value(node)
        return _UNKNOWN_SIZE if value is None else max(float(value), 0)

    def time(self, graph: FuncGraph, once: bool = False) -> float:
        total = 0.0
        for node in graph.nodes:
            if node.op is LOOP:
                total += self._loop(node, once)
            elif node.op is INVOKE:
                total += _calls(node.graphs[0]) * self.time(node.graphs[0])
            elif node.op is IF:
                total += max(map(self.time, node.graphs))
            else:
                total += self.cost(node, self.size)
        return total

    def _loop(self, loop: Node, once: bool) -> float:
        (body,) = loop.graphs
        count = next((node.args[0] for node in body.nodes if node.op is TRIPS), None)
        trips = 1 if once else self.size(count) if count else _UNKNOWN_SIZE
        extents = {extent for param in body.params for extent in param.shape}
        for param, initial, following in zip(body.params, loop.args, body.outputs, strict=True):
            if param in extents:  # of buffers that are swapped, say; zero if there is no array yet
                self.values[param] = self.value(initial) or None
            # A counter is taken at its middle, for the inner loops and slices that depend on it.
            counts = following.op is e.ADD and following.args[0] is param and param.dtype == "int64"
            step = known(following.args[1]) if counts else None
            if step and (start := self.value(initial)) is not None:
                self.values[param] = start + int(trips) // 2 * step
        return trips * self.time(body)


def _calls(function: FuncGraph) -> int:
    in_all = sum(node.op is RECURSE for node in function.walk())
    loops = (node.graphs[0] for node in function.walk() if node.op is LOOP)
    in_loop = any(node.op is RECURSE for body in loops for node in body.walk())
    return _TREE_CALLS if in_all > 1 or in_loop else _CHAIN_CALLS


def has_open_loop(graph: FuncGraph) -> bool:
    """Whether there is a loop whose length the estimate can only guess."""
    bodies = (node.graphs[0] for node in graph.walk() if node.op is LOOP)
    return any(all(node.op is not TRIPS for node in body.nodes) for body in bodies)


def has_gain(graph: FuncGraph, least_array_operations: int) -> bool:
    """Whether there is a loop, or enough array operations."""
    nodes = list(graph.walk())
    return any(node.op in (LOOP, INVOKE) for node in nodes) or has_array_gain(
        nodes, least_array_operations
    )
