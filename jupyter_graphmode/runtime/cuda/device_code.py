"""Calls a region that is compiled for the GPU."""

import copy
from collections.abc import Callable
from typing import Any

from ...backend.cuda import frame as words
from ...backend.cuda.driver_emitter import emit_gpu_program, share_words
from ...backend.cuda.gpu import Gpu
from ...ir.control import FRAME_STATE
from ...ir.nodes import FuncGraph, Node
from ...loops.plan import Plan
from ...ops.primitives.arrays import LOAD, STORE, VIEW, makes_array
from ..memory.arena import Arena
from ..memory.output import Output
from ..native.code import NativeCode, Outcome
from ..reporting.report import DeviceUse
from .device_arena import DeviceArena, ResidentArena


class DeviceCode(NativeCode):
    use: DeviceUse  # of one call
    undos: list[Callable[[], None]]

    def __init__(self, plan: Plan, gpu: Gpu, is_resident: bool) -> None:
        self.gpu, self.is_resident = gpu, is_resident
        self._share_words = share_words(plan)
        self._for_host = _used_only_by_element(plan.graph)
        super().__init__(emit_gpu_program(plan), plan.graph.params)

    def load_kernel(self, source: str) -> Any:
        return self.gpu.load(source)

    def run(
        self,
        sources: list[Any],
        may_go_on: Callable[[], bool],
        use: DeviceUse,
        output: Output | None = None,
    ) -> Outcome:
        """If this raises, no NumPy input has changed."""

        def poll() -> bool:
            # Waiting keeps the queue short, so that an interrupt has little to wait for.
            self.gpu.driver.cuCtxSynchronize()
            return may_go_on()

        one_call = copy.copy(self)
        one_call.use, one_call.undos = use, []
        try:
            with self.gpu.in_use():
                return one_call.call(sources, poll, output=output)
        except BaseException:
            for undo in one_call.undos:
                undo()
            raise

    def new_arena(self, frame: Any, sources: list[Any]) -> Arena:
        kind = ResidentArena if self.is_resident else DeviceArena
        arena = kind(frame, self.program.sites, sources, self.gpu, self.use, self.undos)
        arrays = (param.attr.source for param in self.params if param.is_array)
        arena.take_inputs({source: sources[source] for source in arrays}, self._for_host)
        frame[words.SHARES] = arena.reserve(8 * self._share_words)
        return arena

    def outcome(self, arena: Arena, work: int, error: BaseException | None) -> Outcome:
        assert isinstance(arena, DeviceArena)
        self.use.launches += arena.frame[words.LAUNCHES]
        self.use.reads += arena.frame[words.READS]
        status = arena.frame[words.STATUS]
        if status == words.HOST_FAILED:
            failure, arena.failure = error or arena.failure, None
            assert failure
            raise failure
        self.gpu.check(status)
        self.gpu.wait()
        if isinstance(arena, ResidentArena):
            return _ResidentOutcome(self.program, arena, work, error)
        outcome = super().outcome(arena, work, error)
        arena.commit()
        return outcome


def _used_only_by_element(graph: FuncGraph) -> set[int]:
    others = (node for node in graph.walk() if node.op not in (LOAD, STORE, FRAME_STATE))
    used = {arg for node in others for arg in node.args}
    arrays = [param for param in graph.params if param.is_array]
    sources = {param.attr.source for param in arrays}
    return sources - {param.attr.source for param in arrays if param in used}


class _ResidentOutcome(Outcome):
    def __init__(self, program: Any, arena: ResidentArena, *rest: Any) -> None:
        self._arena = arena
        super().__init__(program, arena, *rest)

    def value(self, node: Node) -> Any:
        """After an exit, NumPy builds an array that was never stored, from copies."""
        if node in self.known or node.op is VIEW or not makes_array(node):
            return super().value(node)
        arena, shape = self._arena, tuple(map(self.value, node.shape))
        with arena.gpu.in_use():
            operands = [(arena.to_host if a.is_array else _same)(self.value(a)) for a in node.args]
            assert node.op.evaluate
            self.known[node] = arena.to_device(node.op.evaluate(node, shape, *operands))
        return self.known[node]


def _same(value: Any) -> Any:
    return value
