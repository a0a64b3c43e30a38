"""How a driver and its recursive functions pass values: through the words of the frame."""

from collections.abc import Iterator, Sequence

from ...ir.control import FRAME_STATE
from ...ir.nodes import CONSTANT, FuncGraph, Node
from ...ops.primitives.arrays import VIEW
from ...passes.utils.queries import reached
from . import words
from . import writer as w
from .driver_values import DriverValues, tagged_views


def shared_by(body: FuncGraph) -> list[Node]:
    """What a function needs from outside. A view stands for its tag, beside what it is made of."""
    found, tagged = reached(body.free_variables(), _parts), tagged_views(body)
    return [n for n in found if n.op not in (CONSTANT, FRAME_STATE, VIEW) or n in tagged]


def _parts(node: Node) -> Sequence[Node]:
    return () if node.op is CONSTANT else node.inputs if node.op is VIEW else node.shape


def width(values: DriverValues, nodes: Sequence[Node]) -> int:
    return len(passed(values, nodes))


def passed(values: DriverValues, nodes: Sequence[Node], phis: Sequence[Node] = ()) -> list[str]:
    """`phis` have the types as which they are received, if not their own."""
    pairs = zip(nodes, phis or nodes, strict=True)
    return [word for node, phi in pairs for word in _words(values, node, phi)]


def _words(values: DriverValues, node: Node, phi: Node) -> list[str]:
    if not phi.is_array:
        return words.split(values.scalar(node), node.dtype)
    return values.variables(node) if phi.op is VIEW else values.passed(node, phi)


def received(values: DriverValues, nodes: Sequence[Node], position: int) -> Iterator[str]:
    """The lines that take `passed` from the frame."""
    for node in nodes:
        first, *others = values.variables(node)
        if node.op is VIEW:
            yield f"{first} = frame[{position}]"
        elif node.is_array:
            yield f"{first} = pointer(frame[{position}], {w.element_name(node.dtype)})"
            yield from (f"{name} = frame[{k}]" for k, name in enumerate(others, position + 1))
        else:
            yield f"{first} = {words.read(position, node.dtype)}"
        position += width(values, [node])
