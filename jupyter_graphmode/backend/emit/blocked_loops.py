"""Writes the driver's side of a loop whose kernel takes a block of steps at each launch."""

from collections.abc import Collection

from ...ir.control import POLL
from ...ir.nodes import FuncGraph, Node, Op
from ...loops.transforms.step_blocking import Steps
from ...ops.builder import Exit
from ..abi import frame
from . import writer as w
from .driver_emitter import DriverEmitter

_WORK_OF_BLOCK = 4 * frame.LONG_KERNEL  # a poll waits for it


class BlockingEmitter(DriverEmitter):
    _ahead: Steps | None = None  # the counters have skipped to the end of this block

    def _steps_of(self, body: FuncGraph) -> Steps | None:
        steps = (
            self.plan.blocked.get(owner) if (owner := self.plan.timeline.owner.get(body)) else None
        )
        return steps if isinstance(steps, Steps) else None

    def before_loop(self, loop: Node) -> None:
        if steps := self._steps_of(loop.graphs[0]):
            self.out.line(f"{self._left(steps)} = {self.scalar(steps.trips)}")

    def _left(self, steps: Steps) -> str:
        return self.out.name((steps.loop, "left"), "left")

    def iteration(self, body: FuncGraph, without: Collection[Op | Node] = ()) -> None:
        super().iteration(body, without)
        if steps := self._steps_of(body):
            self._ahead = None
            self.count_laps(steps.loop, f"{self.scalar(steps.count)} - 1")

    def poll(self, node: Node, fuel: str) -> None:
        super().poll(node, fuel)
        assert node.op is POLL
        if steps := self._steps_of(self.plan.timeline.home[node]):
            kernel = next(one for one in self.plan.kernels if one.steps is steps.count)
            count, left = self.scalar(steps.count), self._left(steps)
            work = w.operand_text(kernel.work, self.values.term)
            self.out.line(f"{count} = max(min({left}, {_WORK_OF_BLOCK} // {work}), 1)")
            self.out.line(f"{left} -= {count}")
            self._skip(steps, "+")
            self._ahead = steps

    def _skip(self, steps: Steps, sign: str) -> None:
        for counter, step in steps.counters.items():
            self.out.line(
                f"{self.scalar(counter)} {sign}= ({self.scalar(steps.count)} - 1) * {step}"
            )

    def leave(self, frame_state: Node, why: Exit | None, resumable: bool = True) -> None:
        """The only way out of a block is back to its start."""
        if self._ahead:
            self._skip(self._ahead, "-")
        super().leave(frame_state, why, resumable)
