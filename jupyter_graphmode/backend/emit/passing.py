"""How a driver and its recursive functions pass values: through the words of the frame."""

from collections.abc import Iterable, Iterator, Sequence

from ...ir.control import FRAME_STATE
from ...ir.nodes import CONSTANT, FuncGraph, Node
from ...ops.primitives.arrays import VIEW
from ...passes.utils.queries import reached
from . import words
from . import writer as w
from .driver_values import DriverValues


def shared_by(body: FuncGraph) -> list[Node]:
    """The scalars and whole arrays from outside that a function needs."""
    return variables_behind(body.free_variables())


def variables_behind(values: Iterable[Node]) -> list[Node]:
    """The values and their extents; for a view, what it is made of."""
    found = reached(values, _parts)
    return [node for node in found if node.op not in (CONSTANT, FRAME_STATE, VIEW)]


def _parts(node: Node) -> Sequence[Node]:
    return () if node.op is CONSTANT else node.inputs if node.op is VIEW else node.shape


def width(values: DriverValues, nodes: Sequence[Node]) -> int:
    return len(passed(values, nodes))


def passed(values: DriverValues, nodes: Sequence[Node], phis: Sequence[Node] = ()) -> list[str]:
    """`phis` have the types as which they are received, if not their own."""
    pairs = zip(nodes, phis or nodes, strict=True)
    return [
        word
        for node, phi in pairs
        for word in (
            values.passed(node, phi)
            if phi.is_array
            else words.split(values.scalar(node), node.dtype)
        )
    ]


def received(values: DriverValues, nodes: Sequence[Node], position: int) -> Iterator[str]:
    """The lines that take `passed` from the frame."""
    for node in nodes:
        first, *others = values.variables(node)
        if node.is_array:
            yield f"{first} = pointer(frame[{position}], {w.element_name(node.dtype)})"
            yield from (f"{name} = frame[{k}]" for k, name in enumerate(others, position + 1))
        else:
            yield f"{first} = {words.read(position, node.dtype)}"
        position += width(values, [node])
