"""A loop over a generator is the generator's own code, with the loop's body at each `yield`.

The loop's variables pass through the generator's phis as the fields do. Python cannot take over
until the loop has ended, since no generator object exists.
"""

import ast
import dataclasses
from collections.abc import Callable, Sequence

from ..frontend.analysis.names import walk
from ..frontend.cpython.source import FunctionSource
from ..ir.control import FRAME_STATE
from ..ir.errors import Declined
from ..ir.nodes import CONSTANT, FuncGraph, Node
from ..ops.builder import Builder
from ..ops.primitives import elementwise as e
from ..ops.values import NONE, Generator, Value, Yielded, literal
from . import inline
from .frame_states import Frame


@dataclasses.dataclass(eq=False)
class _Consumer:
    """A loop that is draining a generator."""

    loop: Node
    frame: Frame
    lifted: Sequence[Value]
    cursor: int  # its position among the loop's arguments


class Generators:
    def __init__(
        self, b: Builder, run: Callable[[Frame, FuncGraph, Sequence[Value]], Value]
    ) -> None:
        """`run` types a graph in a frame."""
        self.b, self._run = b, run
        self._consumers: dict[Frame, _Consumer] = {}  # by the generator's frame

    def drain(self, loop: Node, frame: Frame, args: Sequence[Value], cursor: int) -> Value:
        """The results of `loop`, whose cursor is a `Generator`."""
        b, count = self.b, loop.attr.carried
        assert isinstance(args[cursor], Generator) and frame.point
        function, arguments = args[cursor]
        own = inline.new_frame(b, frame, None, function)
        assert own.source
        _require_inlinable(own.source, frame)
        args = _with(args, cursor, NONE)
        self._consumers[own] = consumer = _Consumer(loop, frame, args[count:], cursor)
        b.at.consumers[consumer] = args[:count]
        resumable, frame.resumable = frame.resumable, False
        try:
            self._run(own, inline.graph_of(own.source, loop.attr.stops), arguments)
            self.suspend(own)
            return b.at.consumers[consumer]
        finally:
            frame.resumable, b.at.stale = resumable, True
            del self._consumers[own], b.at.consumers[consumer]

    def give(self, generator: Frame, item: Value) -> Node:
        """One iteration of the loop. Says whether that has ended it."""
        b, consumer = self.b, self._consumers.pop(generator)
        loop, frame, cursor = consumer.loop, consumer.frame, consumer.cursor
        if b.at.loop and not frame.is_model:
            b.entry.users_loops.add(b.at.loop.id)
        args = _with([*b.at.consumers[consumer], *consumer.lifted], cursor, Yielded(item))
        try:
            with b.repeated():
                carried = b.at.consumers[consumer] = self._run(frame, loop.graphs[1], args)
        finally:
            self._consumers[generator] = consumer
        return b.test(e.NOT_EQUAL, carried[0], 0) if loop.attr.stops else literal(False)

    def suspend(self, running: Frame) -> None:
        """Put each loop that waits for the running code at its header, with its latest values."""
        for generator in running.stack() if self._consumers else ():
            if consumer := self._consumers.get(generator):
                condition = consumer.loop.graphs[0]
                args = *self.b.at.consumers[consumer], *consumer.lifted
                values = dict(zip(condition.params, args, strict=True))
                header = next(node for node in condition.nodes if node.op is FRAME_STATE)
                if not header.attr.in_expression:
                    consumer.frame.point, consumer.frame.unsettled = header.attr, frozenset()
                    consumer.frame.values = [
                        literal(one.attr) if one.op is CONSTANT else values[one]
                        for one in header.args
                    ]


def _with(values: Sequence[Value], position: int, value: Value) -> tuple[Value, ...]:
    return *values[:position], value, *values[position + 1 :]


def _require_inlinable(source: FunctionSource, consumer: Frame) -> None:
    is_open = any(frame.source is source and not frame.is_model for frame in consumer.stack())
    if is_open:
        raise Declined("a recursive generator is not compiled", "return a list")
    assert consumer.point
    if any(isinstance(node, ast.Try | ast.With) for node in walk([consumer.point.statement])):
        # Its handlers could go on with the loop after an interrupt.
        raise Declined(
            "`try` or `with` in a loop over a generator is not compiled", "make it a list"
        )
