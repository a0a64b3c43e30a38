"""How a driver holds the values of its graph in variables.

An array in memory is a pointer, a handle, a tag (see `frame`) and the strides that its type does
not imply. A view is only arithmetic on those, done where the view is needed.
"""

from collections.abc import Sequence

from ...ir.control import LOOP
from ...ir.nodes import CONSTANT, TUPLE, FuncGraph, Node
from ...loops.terms import LITERAL, STRIDE, Term
from ...ops.primitives.arrays import STRIDED, VIEW, ViewParts
from ...ops.primitives.boxes import BOX_ARRAY
from ...ops.primitives.functions import PASSING
from . import writer as w
from .program import unpacked_axes


def tagged_views(graph: FuncGraph) -> set[Node]:
    """Only the running code knows which phis and containers hold these, so it numbers them."""
    takers = (node for node in graph.walk() if node.op in (BOX_ARRAY, LOOP, TUPLE, *PASSING))
    views = {value for node in takers for value in node.args if value.op is VIEW}
    return views | {node for node in graph.walk() if node.op is STRIDED}


class DriverValues:
    def __init__(self, graph: FuncGraph, out: w.Writer) -> None:
        self._out = out
        self.tagged_views = tagged_views(graph)

    def name(self, node: Node) -> str:
        """The variable for a scalar, or for an array's pointer."""
        return self._out.name(node, node.name)

    def scalar(self, node: Node) -> str:
        return self._out.literal(node.attr, node.dtype) if node.op is CONSTANT else self.name(node)

    def term(self, term: Term) -> str:
        """A literal, or a scalar or a stride that a kernel takes."""
        if term.op is LITERAL:
            return self._out.literal(term.attr, term.dtype)
        return self.stride(*term.attr) if term.op is STRIDE else self.scalar(term.attr)

    def handle(self, array: Node) -> str:
        return f"{self.name(array)}_handle"

    def tag(self, array: Node) -> str:
        return f"{self.name(array)}_tag"

    def variables(self, node: Node) -> list[str]:
        """Of a scalar; a view's tag; or an array's pointer, handle, tag and strides."""
        if node.op is VIEW:
            return [self.tag(node)]
        if not node.is_array:
            return [self.name(node)]
        strides = (self.stride(node, axis) for axis in unpacked_axes(node.array_type))
        return [self.name(node), self.handle(node), self.tag(node), *strides]

    def passed(self, value: Node, phi: Node) -> list[str]:
        """What `value` gives to each variable of `phi`."""
        if not phi.is_array:
            return [self.scalar(value)]
        axes = unpacked_axes(phi.array_type)
        if value.op is CONSTANT:
            return [f"pointer(0, {w.element_name(phi.dtype)})", "0", "0", *("0" for _ in axes)]
        if value.op is VIEW:
            base, starts, _, _ = ViewParts.of(value)
            pointer = f"advanced({self.name(base)}, {self.offset(base, starts)})"
        else:
            base, pointer = value, self.name(value)
        strides = (self.stride(value, axis) for axis in axes)
        return [pointer, self.handle(base), self.tag(value), *strides]

    def offset(self, array: Node, index: Sequence[Node]) -> str:
        parts = (f"{self.scalar(i)} * {self.stride(array, axis)}" for axis, i in enumerate(index))
        return " + ".join(part.removesuffix(" * 1") for part in parts)

    def stride(self, array: Node, axis: int) -> str:
        if array.op is VIEW:
            base, _, steps, axes = ViewParts.of(array)
            if axis not in axes:
                return "0"
            base_axis = axes.index(axis)
            return f"{self.stride(base, base_axis)} * {self.scalar(steps[base_axis])}"
        type = array.array_type
        if axis in unpacked_axes(type):
            return f"{self.name(array)}_stride{axis}"
        inner = type.order[type.order.index(axis) + 1 :]
        return " * ".join(self.scalar(array.shape[one]) for one in inner) or "1"
