"""Writes the kernel that does a batch of a loop's iterations, all but their ordered part.

Each chunk leaves the fuel that it spent, or -1 if it gave up, as it does in place of any exit.
"""

import functools

from ...ir.control import POLL, TEST
from ...ir.nodes import FuncGraph, Node
from ...loops.analysis.independence import Independent
from ...ops.builder import Exit
from ...ops.primitives.arrays import VIEW
from ...passes.utils.queries import defined_in
from ..abi import frame
from . import heap_emitter, words
from . import writer as w
from .blocked_loops import BlockingEmitter
from .driver_emitter import DriverEmitter, fuel_for
from .driver_values import DriverValues

MAX_CHUNKS = 16
_OWN_PARAMETERS = {
    **dict.fromkeys(("part", "lo", "hi", "batch", "allowance", "caller"), "int64"),
    **dict.fromkeys(("results", "log", "frames"), "pointer_to(int64)"),
    "frame_words": "int64",
}


def width(scalars: list[Node]) -> int:
    return sum(words.width(one.dtype) for one in scalars)


class _GivingUp(DriverEmitter):
    def poll(self, node: Node, fuel: str) -> None:
        self.out.line(f"fuel = {fuel}")
        with self.out.block("if rarely(fuel < 0)"):
            self.out.line(f"spent += {frame.FUEL} - fuel", f"fuel = {frame.FUEL}")
            self.out.line("return_unless(spent < allowance and not is_cancelled(caller))")

    def leave_unless(self, condition: str, frame_state: Node, why: Exit | None) -> None:
        self.out.line(f"return_unless({condition})")

    def leave(self, frame_state: Node, why: Exit | None, resumable: bool = True) -> None:
        self.out.line("return")


class BatchEmitter(BlockingEmitter, _GivingUp):
    def __init__(self, driver: DriverEmitter, body: FuncGraph, proof: Independent) -> None:
        self.plan, self.program, self.body, self.proof = driver.plan, driver.program, body, proof
        self.begin_module(body)
        self.function, self.watcher.gives_up = None, True
        self.arrays = driver.arrays.writing(self.values, self.out, self.leave, self.watcher)
        self.arrays.keep_to(defined_in(body))
        own = [node for node in body.nodes if node not in proof.ordered]
        nodes = [*own, *(one for node in own for graph in node.graphs for one in graph.walk())]
        self.reads_heap = any(map(heap_emitter.uses_heap, nodes))
        stored, kernels = self.plan.stored, self.arrays.kernels_at
        self.needs_frame = any(node in stored or node in kernels for node in nodes)

    @functools.cached_property
    def inputs(self) -> list[Node]:
        """Once the body is written: a kernel in it may take any extent that equals its own."""
        outside = self.plan.timeline.position.keys() - defined_in(self.body)
        return [*self.body.params, *(node for node in self.out.named_nodes() if node in outside)]

    def _types(self) -> list[str]:
        types = []
        for node in self.inputs:
            if not node.is_array:
                types.append(w.type_name(node.dtype))
            else:
                pointer = f"pointer_to({w.element_name(node.dtype)})"
                types.append("int64" if node.op is VIEW else pointer)
            types += ["int64"] * (len(self.values.variables(node)) - 1)
        return types

    def arguments(self, values: DriverValues) -> list[str]:
        """Those after its own parameters."""
        names = (name for node in self.inputs for name in values.variables(node))
        pairs = zip(names, self._types(), strict=True)
        typed = [name if "pointer" in type else f"{type}({name})" for name, type in pairs]
        return ["heap"] * self.reads_heap + typed

    def text(self) -> str:
        out, proof = self.out, self.proof
        out.line("no_overlap()", "results[part] = -1", f"fuel = {frame.FUEL}", "spent = views = 0")
        out.line("frame = advanced(frames, part * frame_words)")
        for counter, step in proof.steps.items():
            out.line(f"{self.scalar(counter)} += lo * {self.scalar(step)}")
        with out.block("for lap in range(lo, hi)"):
            self._iteration()
        out.line(*["return_unless(is_untroubled(frame))"] * self.needs_frame)
        out.line(f"results[part] = spent + {frame.FUEL} - fuel")
        if proof.private and not proof.ordered:
            with out.block("if hi == batch"):
                out.line(f"put(results, {MAX_CHUNKS}, {self._words(proof.private)})")
        names = (name for node in self.inputs for name in self.values.variables(node))
        parameters = _OWN_PARAMETERS | ({"heap": "pointer_to(int64)"} if self.reads_heap else {})
        parameters |= zip(names, self._types(), strict=True)
        header = heap_emitter.HEADER * self.reads_heap + w.HEADER
        return out.module(header, ", ".join(parameters.values()), list(parameters))

    def _iteration(self) -> None:
        body, proof = self.body, self.proof
        _GivingUp.poll(self, proof.poll, f"fuel - {fuel_for(body)}")
        with self.watcher.block():
            self.nodes(body, without={POLL, TEST, body.result, *proof.ordered})
            pairs = zip(body.params, body.outputs, strict=True)
            own = {phi: new for phi, new in pairs if proof.ordered.isdisjoint((phi, new))}
            self.watcher.used([*proof.logged, *own.values()])
        if proof.logged:
            self.out.line(f"put(log, lap * {width(proof.logged)}, {self._words(proof.logged)})")
        self.fill_phis(list(own), list(own.values()), at_once=True)

    def _words(self, scalars: list[Node]) -> str:
        parts = (words.split(self.scalar(one), one.dtype) for one in scalars)
        return w.tuple_text([word for part in parts for word in part])
