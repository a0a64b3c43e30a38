"""Predicts how long plain Python would take over a region, from sizes and never from a clock."""

import math
import statistics
from collections.abc import Callable, Container
from typing import Any

from ...backend.abi.boxed_arrays import MAX_COPIED_BYTES
from ...ir.control import IF, LOOP, TEST, TRIPS
from ...ir.nodes import CONSTANT, EXTRACT, PARAMETER, FuncGraph, Node
from ...loops.analysis.costs import (
    has_array_gain,
    is_array_work,
    library_nanoseconds,
    numpy_nanoseconds,
    rereading_nanoseconds,
)
from ...ops import layouts
from ...ops.builder import OUTPUT, is_arithmetic
from ...ops.containers import heap, sets, strings, tables
from ...ops.inputs.entry import HeapInput
from ...ops.primitives import elementwise as e
from ...ops.primitives.arrays import LIBRARY, LOAD, STORE, VIEW
from ...ops.primitives.boxes import BOX_ARRAY, BOXED_EXTENT
from ...ops.primitives.folding import known
from ...ops.primitives.functions import INVOKE, RECURSE
from ...ops.primitives.savings import SAVING
from ...ops.primitives.traversals import Traversal
from ...ops.random.streams import Draw

# Nanoseconds.
_ARITHMETIC, _INDEXING = 15, 80
_MAKING_AGAIN, _MAKING_ARRAY = 1500, 1000  # an object, from the heap
_FRESH_BYTE, _ALLOCATING = 0.3, 15_000
_UNKNOWN_SIZE = 10  # stands for a trip count or an extent that depends on the data
_UNKNOWN_TRIPS, _MANY_TRIPS = 4, 1000  # of a `while`
_CHAIN_CALLS, _TREE_CALLS = 50, 2000  # stand for how often a recursive function runs
_ON_HEAP = {heap.WORD: 15, heap.SET_WORD: 15, tables.FIND: 50, heap.NEW_OBJECT: 200}
_ON_HEAP |= {heap.EXTENDED: 40, sets.FIND: 50, sets.ADD: 70}
_ON_HEAP |= {strings.TEXT_ORDER: 15, strings.TEXTS_DIFFER: 15}
_LENGTHS = (layouts.LENGTH, layouts.COUNT)
_SPEED_OF_BUILT_INS = 20  # their loops are C
_MAX_REMEMBERED = 64


# What one node costs, given the size that each extent has.
Cost = Callable[[Node, Callable[[Node], float]], float]


def plain_cost(node: Node, size: Callable[[Node], float], lasting: Container[int] = ()) -> float:
    if node.id in lasting:
        return -_MAKING_AGAIN
    if node.op is BOX_ARRAY:
        return -_boxing(node, size)
    if node.op is SAVING:
        return float(node.attr)
    if isinstance(node.op, Draw):
        return node.op.nanoseconds
    if node.op is heap.SPEND:
        return _ARITHMETIC * size(node.args[0])
    if is_arithmetic(node):
        return _ARITHMETIC
    if node.op in (LOAD, STORE, VIEW):
        return _INDEXING
    if node.op in (LIBRARY, OUTPUT):
        return library_nanoseconds(node)
    return numpy_nanoseconds(node, size) if is_array_work(node) else _ON_HEAP.get(node.op, 0)


def _boxing(box: Node, size: Callable[[Node], float]) -> float:
    """An array that the region reads back is unlikely to last, and NumPy would reuse its memory."""
    (array,) = box.args
    if layouts.UNBOXED not in box.attr.marks:
        return _MAKING_ARRAY
    bytes = array.dtype.itemsize * math.prod(map(size, array.shape))
    return _FRESH_BYTE * bytes + _ALLOCATING * (bytes > MAX_COPIED_BYTES)


class Estimator:
    def __init__(
        self,
        graph: FuncGraph,
        is_loop: bool,
        users_loops: Container[int] | None = None,
        cost: Cost = plain_cost,
    ) -> None:
        """A region that `is_loop` runs to its end, or once if nothing tells where that is."""
        self.graph = graph
        self.is_loop = is_loop
        self.users_loops = users_loops
        self.cost = cost
        self._matter: set[Node] = set()  # the parameters that it has ever depended on
        self._remembered: dict[tuple[Any, ...], float] = {}

    def keep(self, copy: FuncGraph) -> None:
        """Go on with a copy of the graph, since passes take away work that Python has to do."""
        self.graph, self._matter, self._remembered = copy, set(), {}

    def nanoseconds(self, sources: list[Any]) -> float:
        key = tuple(param.attr.read(sources) for param in tuple(self._matter))
        if key not in self._remembered:
            walk = _Walk(self, sources)
            total = walk.time(self.graph)
            if not walk.inputs <= self._matter or len(self._remembered) > _MAX_REMEMBERED:
                self._matter, self._remembered = self._matter | walk.inputs, {}
                return total
            self._remembered[key] = total
        return self._remembered[key]

    def if_long(self, sources: list[Any]) -> float:
        return _Walk(self, sources, _MANY_TRIPS).time(self.graph)


def copying_nanoseconds(graph: FuncGraph, sources: list[Any]) -> float:
    """To take the containers to the heap, and those that change back."""
    origins = (param.attr for param in graph.params if isinstance(param.attr, HeapInput))
    return float(sum(one.cost[0] + one.cost[1] * one.read(sources) for one in origins))


class Sizes:
    """What the extents and trip counts of a graph come to, for some live values."""

    def __init__(self, sources: list[Any]) -> None:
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
        if node.op is BOXED_EXTENT:
            return node.attr[1]
        # A container stands for its length on entry, or when it was made.
        if node.op is heap.NEW_SEQUENCE or (node.op is heap.HEADER and node.attr.word in _LENGTHS):
            return self.value(node.args[0]) or _usual_size(node)
        if not is_arithmetic(node):
            return None
        operands = [self.value(arg) for arg in node.args]
        assert node.op.evaluate
        return None if any(v is None for v in operands) else node.op.evaluate(node, (), *operands)

    def size(self, node: Node | None, unknown: float = _UNKNOWN_SIZE) -> float:
        value = self.value(node) if node else None
        return unknown if value is None else max(float(value), 0)


def _usual_size(node: Node) -> int | None:
    is_set = node.op is heap.HEADER and node.attr.layout.kind in layouts.SETS
    return (
        statistics.median_low(seen) if is_set and (seen := node.attr.layout.root.lengths) else None
    )


class _Walk(Sizes):
    def __init__(
        self, estimator: Estimator, sources: list[Any], trips: int = _UNKNOWN_TRIPS
    ) -> None:
        super().__init__(sources)
        self.unknown_trips = trips
        self.estimator, self.cost = estimator, estimator.cost
        self.loops = 0  # round the node in hand, in which a counter's value is only a sample
        self.speed = 1.0  # of the loop in hand, against interpreted code

    def time(self, graph: FuncGraph) -> float:
        total = 0.0
        # A sparse operation is many nodes here, but a single loop in SciPy.
        dearest = {node.span: 0.0 for node in graph.nodes if isinstance(node.op, Traversal)}
        for node in graph.nodes:
            if node.op is LOOP:
                total += self._loop(node, self.estimator.is_loop and graph is self.estimator.graph)
            elif node.op is INVOKE:
                total += _calls(node.graphs[0]) * self.time(node.graphs[0])
            elif node.op is IF:
                total += self._branch(node)
            elif node.span in dearest:
                dearest[node.span] = max(dearest[node.span], self.cost(node, self.size))
            else:
                total += self.cost(node, self.size) / (1 if node.is_array else self.speed)
        return total + sum(dearest.values()) + rereading_nanoseconds(graph.nodes, self.size)

    def _branch(self, branch: Node) -> float:
        test = None if self.loops else self.value(branch.args[0])
        taken = branch.graphs if test is None else [branch.graphs[not test]]
        return sum(map(self.time, taken)) / len(taken)

    def _loop(self, loop: Node, is_own: bool) -> float:
        (body,), users_loops = loop.graphs, self.estimator.users_loops
        count = _trip_count(body)
        trips = self.size(count) if count else 1 if is_own else self.unknown_trips
        if not is_own and not runs_to_end(body):
            trips = min(trips, max(trips**0.5, _UNKNOWN_SIZE, self.unknown_trips))
        extents = {extent for param in body.params for extent in param.shape}
        for param, initial, following in zip(body.params, loop.args, body.outputs, strict=True):
            if param in extents:  # of buffers that are swapped, say; zero if there is no array yet
                self.values[param] = self.value(initial) or None
            # A counter is taken at its middle, for the inner loops and slices that depend on it.
            counts = following.op is e.ADD and following.args[0] is param and param.dtype == "int64"
            step = known(following.args[1]) if counts else None
            if step and (start := self.value(initial)) is not None:
                self.values[param] = start + int(trips) // 2 * step
        is_users = users_loops is None or body.id in users_loops
        speed, self.speed = self.speed, 1 if is_users else _SPEED_OF_BUILT_INS
        self.loops += 1
        each, self.speed = self.time(body), speed
        self.loops -= 1
        return trips * each


def _trip_count(body: FuncGraph) -> Node | None:
    return next((node.args[0] for node in body.nodes if node.op is TRIPS), None)


def runs_to_end(body: FuncGraph) -> bool:
    """Whether the loop's length is known when it starts."""
    return bool(_trip_count(body)) and sum(node.op is TEST for node in body.nodes) == 1


def _calls(function: FuncGraph) -> int:
    in_all = sum(node.op is RECURSE for node in function.walk())
    loops = (node.graphs[0] for node in function.walk() if node.op is LOOP)
    in_loop = any(node.op is RECURSE for body in loops for node in body.walk())
    return _TREE_CALLS if in_all > 1 or in_loop else _CHAIN_CALLS


def is_open(graph: FuncGraph, users_loops: Container[int]) -> bool:
    """Whether there is a recursion, or a loop of the user's whose length is only a guess."""
    bodies = (node.graphs[0] for node in graph.walk() if node.op is LOOP)
    return any(node.op is INVOKE for node in graph.walk()) or not all(
        runs_to_end(body) and _follows_from_inputs(_trip_count(body))
        for body in bodies
        if body.id in users_loops
    )


def _follows_from_inputs(size: Node | None) -> bool:
    pending, seen = [size], set()
    while pending:
        node = pending.pop()
        if node and node not in seen and node.op not in (CONSTANT, PARAMETER):
            seen.add(node)
            if not is_arithmetic(node) and node.op not in (heap.HEADER, BOXED_EXTENT):
                return False
            pending += node.args
    return True


def has_gain(graph: FuncGraph, least_array_operations: int) -> bool:
    """Whether there is a loop, or enough array operations."""
    nodes = list(graph.walk())
    return any(node.op in (LOOP, INVOKE, SAVING) for node in nodes) or has_array_gain(
        nodes, least_array_operations
    )
