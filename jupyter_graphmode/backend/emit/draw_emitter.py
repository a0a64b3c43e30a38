"""Writes a driver's random draws, and takes them back at an exit.

Each frame state *marks* every generator: it loads the few words from which that state can be had
again. An exit to a frame state since which there may have been a draw rewinds to its marks.
"""

from ...infer.frame_states import is_last_resort
from ...ir.control import FRAME_STATE, LOOP
from ...ir.nodes import Effect, FuncGraph, Node
from ...ops.primitives.functions import INVOKE
from ...ops.random.streams import HANDING_OVER, Draw, Stream
from . import writer as w
from .driver_values import DriverValues

_DRAW_WORK = 10  # in additions
_UNCOUNTED = 2**62


class DrawEmitter:
    def __init__(self, graph: FuncGraph, values: DriverValues, out: w.Writer) -> None:
        self.values, self.out = values, out
        draws = list(filter(_is_draw, graph.walk()))
        self.families = {_parts(node)[1]: node.attr for node in draws}
        self.written = 0  # how many draws, and loops with draws, the text has so far
        self.written_by: dict[Node, int] = {}  # the same at each frame state

    def start(self) -> None:
        if self.families:
            self.out.line("drawn = 0")

    def emit(self, node: Node) -> None:
        """Write what this node needs of us, if anything."""
        if isinstance(node.op, Draw):
            self.draw(node, node.op)
        elif node.op in (LOOP, INVOKE) and any(map(_is_draw, node.graphs[0].walk())):
            self.written += 1
            if node.op is INVOKE:  # the function keeps its count to itself
                self.out.line(f"drawn = {_UNCOUNTED}")
        elif node.op is FRAME_STATE and not is_last_resort(node):
            self.written_by[node] = self.written
            for stream, family in self.families.items():
                self.out.line(f"{self.mark(node, stream)} = mark_{family}({self.place(stream)})")

    def draw(self, node: Node, op: Draw) -> None:
        array, stream, parameters = _parts(node)
        scalar, out = self.values.scalar, self.out
        names = dict(zip(Stream._fields, map(scalar, stream), strict=True))
        value = op.source.format(*map(scalar, parameters), **names)
        self.written += 1
        if array is None:
            out.line(f"{scalar(node)} = {value}")
            out.line(f"drawn = {_UNCOUNTED}" if op is HANDING_OVER.scalar else "drawn += 1")
            return
        count = " * ".join(map(scalar, array.shape))
        with out.block(f"for element in range({count})"):
            out.line(w.store(self.values.name(array), "element", value, array.dtype))
        out.line(f"drawn += {count}")
        out.line(f"fuel -= {_DRAW_WORK} * {count}")

    def leave(self, frame_state: Node) -> None:
        if self.written_by.get(frame_state, self.written) != self.written:
            for stream, family in self.families.items():
                mark = self.mark(frame_state, stream)
                self.out.line(f"rewind_{family}({self.place(stream)}, {mark}, drawn)")

    def mark(self, frame_state: Node, stream: Stream) -> str:
        return self.out.name((frame_state, stream), "mark")

    def place(self, stream: Stream) -> str:
        return ", ".join(map(self.values.scalar, (stream.state, stream.position, stream.spare)))


def _is_draw(node: Node) -> bool:
    return isinstance(node.op, Draw)


def _parts(draw: Node) -> tuple[Node | None, Stream, tuple[Node, ...]]:
    """The array that it fills, its generator and its parameters."""
    fills = draw.op.effect is Effect.WRITES
    end = fills + len(Stream._fields)
    return draw.args[0] if fills else None, Stream(*draw.args[fills:end]), draw.args[end:]
