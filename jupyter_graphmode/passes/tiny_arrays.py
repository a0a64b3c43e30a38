"""Computes with arrays of a few elements as scalars, so that they need no kernel and no memory.

Each such array becomes a `PACK` of its elements, which are computed where it stood. Those of an
array that is never written are then used directly; those of any other are loaded where needed.
"""

import functools
import math
from collections.abc import Iterator

import numpy as np

from ..ir.control import FRAME_STATE
from ..ir.nodes import CONSTANT, FuncGraph, Node, Op, constant
from ..ir.spans import Span
from ..ir.types import INT, ScalarType, Type
from ..ops.primitives import arrays as p
from ..ops.primitives import elementwise as e
from ..ops.primitives.folding import folded, known
from ..ops.values import literal
from .utils.editing import taken_out
from .utils.queries import escaping_arrays

_MAX_ELEMENTS = 16
_MAX_OPERAND = 64  # of a product of two 4 by 4 matrices, before it is summed

Point = tuple[int, ...]


def unroll_tiny_arrays(graph: FuncGraph) -> FuncGraph:
    _Unroller(escaping_arrays(graph, ignored=[FRAME_STATE])).run(graph)
    return graph


def _size(array: Node) -> float:
    return math.prod(known(extent) or math.inf for extent in array.shape)


def _points(array: Node) -> Iterator[Point]:
    return np.ndindex(*(extent.attr for extent in array.shape))


class _Unroller:
    def __init__(self, written: set[Node]) -> None:
        self.written = written
        self.replaced: dict[Node, Node] = {}
        self.graph = FuncGraph("")
        self.span: Span | None = None
        self.summed: set[Node] = set()

    def run(self, graph: FuncGraph) -> None:
        self.summed.update(
            n.args[0] for n in graph.nodes if n.op is p.REDUCE and _size(n) <= _MAX_ELEMENTS
        )
        for node in taken_out(graph, self.replaced):
            for inner in node.graphs:
                self.run(inner)
            self.graph, self.span = graph, node.span
            if not self._replace(node):
                graph.add(node)

    def _replace(self, node: Node) -> bool:
        """Unroll the node if it is tiny, and say whether it has gone."""
        if node.op is p.ASSIGN and _size(target := node.args[0]) <= _MAX_ELEMENTS:
            values = {point: self._element(node.args[1], point) for point in _points(target)}
            for point, value in values.items():
                base, *index = self._locate(target, point)
                self.graph.add(Node(p.STORE, [base, value, *index], span=self.span))
            return True
        if node.op is p.LOAD and (found := self._packed(*node.args)):
            self.replaced[node] = found
            return True
        is_small = _size(node) <= (_MAX_OPERAND if node in self.summed else _MAX_ELEMENTS)
        if node.op is p.REDUCE and is_small and _size(node.args[0]) <= _MAX_OPERAND:
            if not node.is_array:
                self.replaced[node] = self._compute(node, ())
                return True
        elif not (node.is_array and is_small and self._can_unroll(node)):
            return False
        elements = tuple(self._compute(node, point) for point in _points(node))
        node.op, node.args, node.attr = p.PACK, elements, None
        return False

    def _can_unroll(self, node: Node) -> bool:
        if node.op is p.SHIFT or node.op is p.ASSEMBLE:
            args = node.args[:2] if node.op is p.SHIFT else node.args
            parts = (_size(arg) if arg.is_array else known(arg) for arg in args)
            return all(part is not None and part < math.inf for part in parts)
        is_elementwise = isinstance(node.op, e.Elementwise)
        return is_elementwise or node.op is p.FILL or node.op is p.IOTA

    def _scalar(self, op: Op, type: Type, *args: Node) -> Node:
        node = Node(op, args, type=type, span=self.span)
        return simpler if (simpler := folded(node)) is not node else self.graph.add(node)

    def _locate(self, array: Node, point: Point) -> list[Node]:
        if array.op is not p.VIEW:
            return [array, *literal(point)]
        base, *parts = p.ViewParts.of(array)
        index = []
        for start, step, axis in zip(*parts, strict=True):
            offset = self._scalar(
                e.MULTIPLY, INT, step, literal(0 if axis is None else point[axis])
            )
            index.append(
                start
                if axis is None or not point[axis]
                else self._scalar(e.ADD, INT, start, offset)
            )
        return [base, *index]

    def _packed(self, array: Node, *index: Node) -> Node | None:
        if (
            array.op is not p.PACK
            or array in self.written
            or any(i.op is not CONSTANT for i in index)
        ):
            return None
        shape = [extent.attr for extent in array.shape]
        scalar = array.args[np.ravel_multi_index([i.attr for i in index], shape, mode="clip")]
        return self._as(scalar, array)

    def _as(self, scalar: Node, array: Node) -> Node:
        """As an element is seen: NumPy's scalar, never Python's."""
        type = ScalarType(array.dtype)
        return scalar if scalar.type == type else self._scalar(e.CAST, type, scalar)

    def _element(self, array: Node, point: Point) -> Node:
        place = self._locate(array, point)
        return self._packed(*place) or self._scalar(p.LOAD, ScalarType(array.dtype), *place)

    def _operand(self, operand: Node, point: Point) -> Node:
        if not operand.is_array:
            return operand
        pairs = zip(operand.shape, point[len(point) - len(operand.shape) :], strict=True)
        return self._element(operand, tuple(0 if known(n) == 1 else i for n, i in pairs))

    def _compute(self, node: Node, point: Point) -> Node:
        type = ScalarType(node.dtype)
        if node.op is p.FILL or node.op is p.IOTA:
            return self._as(node.args[0] if node.args else literal(point[0]), node)
        if node.op is p.SHIFT:
            return self._shifted(node, point)
        if node.op is p.ASSEMBLE:
            for block, starts in reversed(list(p.blocks_of(node.args, len(point)))):
                inside = tuple(i - start.attr for i, start in zip(point, starts, strict=True))
                if all(0 <= i < n.attr for i, n in zip(inside, block.shape, strict=True)):
                    return self._element(block, inside)
        if node.op is p.REDUCE:
            return self._reduced(node, point)
        operands = [self._operand(arg, point) for arg in node.args]
        if node.op is e.CAST and operands[0].type == type:
            return operands[0]
        return self._scalar(node.op, type, *operands)

    def _shifted(self, node: Node, point: Point) -> Node:
        (axis, mode), (array, shift, *constant) = node.attr, node.args
        counted = np.arange(1, array.shape[axis].attr + 1)  # so that 0 stands for the constant
        place = int(np.pad(counted, (shift.attr, node.shape[axis].attr), mode)[point[axis]]) - 1
        if place < 0:
            return self._as(constant[0], node)
        return self._element(array, (*point[:axis], place, *point[axis + 1 :]))

    def _reduced(self, node: Node, point: Point) -> Node:
        (array,), how, type = node.args, node.attr, ScalarType(node.dtype)

        def result_of(source: Point) -> Point:
            kept = (
                0 if axis in how.axes else i
                for axis, i in enumerate(source)
                if how.keepdims or axis not in how.axes
            )
            return tuple(kept)

        elements = [self._element(array, one) for one in _points(array) if result_of(one) == point]
        if how.ufunc.identity is not None:
            elements.insert(0, constant(how.identity(node.dtype), type))
        return functools.reduce(functools.partial(self._scalar, how.combine, type), elements)
