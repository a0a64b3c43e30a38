"""How a driver and its recursive functions pass values: through the words of the frame."""

from collections.abc import Iterator, Sequence

from ...ir.control import FRAME_STATE
from ...ir.nodes import CONSTANT, FuncGraph, Node
from ...ops.primitives.arrays import VIEW
from . import words
from . import writer as w
from .driver_values import DriverValues


def shared_by(body: FuncGraph) -> list[Node]:
    """The scalars and whole arrays from outside that a function needs."""
    found: dict[Node, None] = {}
    pending = body.free_variables()
    while pending:
        node = pending.pop()
        if node not in found and node.op not in (CONSTANT, FRAME_STATE):
            found[node] = None
            pending += node.inputs if node.op is VIEW else node.shape
    return [node for node in found if node.op is not VIEW]


def width(values: DriverValues, nodes: Sequence[Node]) -> int:
    return len(passed(values, nodes))


def passed(values: DriverValues, nodes: Sequence[Node]) -> list[str]:
    return [word for node in nodes for word in _words_of(values, node)]


def _words_of(values: DriverValues, node: Node) -> list[str]:
    if node.is_array:
        return values.variables(node)
    return words.split(values.scalar(node), node.dtype)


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
