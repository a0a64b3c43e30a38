"""Writes the driver for a CPU, in which a user's independent loops run on threads.

Such a loop starts on one thread. Once it has shown that it is long, it goes on in growing batches,
each a kernel. A kernel has no exits: if a check fails, or an iteration outlasts the fuel, the
batch's rows are put back from a copy, and the driver's own loop does the rest.
"""

import numpy as np

from ...ir.control import FRAME_STATE, POLL, TEST
from ...ir.nodes import FuncGraph, Node
from ...ir.types import ArrayType
from ...loops.analysis.independence import Independent
from ...loops.plan import Plan
from ...ops.builder import Exit
from ...ops.primitives.arrays import VIEW
from ...ops.primitives.elementwise import ADD
from ...passes.utils.queries import defined_in
from ..abi import frame
from . import words
from . import writer as w
from .array_emitter import ArrayEmitter
from .blocked_loops import BlockingEmitter
from .driver_emitter import DriverEmitter, check_nesting, fuel_for
from .driver_values import DriverValues
from .passing import variables_behind
from .program import Program, Site
from .watching import Watch

_FUEL_BEFORE_THREADS = 1 << 16
_MAX_CHUNKS = 16
_MOST_FUEL = 4 * frame.FUEL  # for a batch, which aims at a quarter of it
_FUEL_FOR_EACH_BYTE = 2  # below which copying the rows costs more than threads gain
_BYTES = ArrayType.dense(np.dtype(np.uint8), (0,))


def emit_program(plan: Plan, watch: Watch) -> Program:
    check_nesting(plan.graph)
    return _ThreadingEmitter(plan, watch).emit()


class _ThreadingEmitter(BlockingEmitter):
    def __init__(self, plan: Plan, watch: Watch) -> None:
        super().__init__(plan, watch)
        self.threaded = {k: one for k, one in plan.loops.items() if isinstance(one, Independent)}
        self.arrays.kernel_count += len(self.threaded)
        self.results_at = self.program.kernels_at
        widths = (sum(words.width(one.dtype) for one in p.private) for p in self.threaded.values())
        self.program.kernels_at += max((_MAX_CHUNKS + width for width in widths), default=0)

    def _names(self, loop: Node, *hints: str) -> list[str]:
        return [self.out.name((loop.graphs[0], hint), hint) for hint in hints]

    def before_loop(self, loop: Node) -> None:
        super().before_loop(loop)
        if proof := self.threaded.get(loop):
            self.out.move(
                self._names(loop, "left", "start_fuel", "may_share"),
                [self.scalar(proof.trips), "fuel", "True"],
            )

    def before_iterations(self, loop: Node, is_counted: bool) -> None:
        if not (proof := self.threaded.get(loop)):
            return
        out = self.out
        left, start, may_share, batch, each = self._names(
            loop, "left", "start_fuel", "may_share", "batch", "each"
        )
        with out.block(f"if {may_share} & (abs({start} - fuel) > {_FUEL_BEFORE_THREADS})"):
            out.line(f"{may_share} = False")
            out.line(f"{batch} = max({self.scalar(proof.trips)} - {left}, 2)")
            out.line(f"{each} = abs({start} - fuel) // {batch}")
            with out.block(f"while min({left}, {batch}) > 1"):
                self._batch(loop, proof)
        if not is_counted:
            out.line(f"{left} -= 1")

    def _batch(self, loop: Node, proof: Independent) -> None:
        out, program = self.out, self.program
        left, batch, each, chunks, spent, failed = self._names(
            loop, "left", "batch", "each", "chunks", "spent", "failed"
        )
        self.poll(proof.poll, "fuel")
        out.line(f"{batch} = min({left}, {batch})")
        copies = self._save_rows(loop, proof)
        out.line(f"{chunks} = chunks_for(min({batch}, {_MAX_CHUNKS}), {batch} * {each})")
        kernel = _BatchEmitter(self.plan, loop.graphs[0], proof, program.watch)
        results = f"advanced(frame, {self.results_at})"
        arguments = w.tuple_text(
            [results, f"{_MOST_FUEL} // {chunks}", batch, *kernel.arguments(self.values)]
        )
        program.threaded_loops[loop] = text = kernel.text()
        address = program.add_kernel(text)
        program.is_threaded = True
        out.line(f"launch(frame[{frame.POOL}], {address}, {batch}, {chunks}, 0, {arguments})")
        out.move([spent, failed], ["0", "False"])
        with out.block(f"for chunk in range({chunks})"):
            out.line(f"{spent} += frame[{self.results_at} + chunk]")
            out.line(f"{failed} |= frame[{self.results_at} + chunk] < 0")
        with out.block(f"if {failed}"):
            out.line(*(f"copy_bytes({rows}, {copy}, {size})" for rows, copy, size in copies))
            out.line("break")
        for counter, step in proof.steps.items():
            out.line(f"{self.scalar(counter)} += {batch} * {self.scalar(step)}")
        position = self.results_at + _MAX_CHUNKS
        for phi in proof.private:
            out.line(f"{self.scalar(phi)} = {words.read(position, phi.dtype)}")
            position += words.width(phi.dtype)
        out.line(f"{left} -= {batch}")
        self.count_laps(loop, batch)
        out.line(f"fuel -= {spent}")
        out.line(f"{each} = {spent} // {batch}")
        out.line(f"{batch} = min(2 * {batch}, {frame.FUEL} // {each})")

    def _number(self, row: Node) -> str:
        if not row.args:
            return self.scalar(row)
        return f"({(' + ' if row.op is ADD else ' - ').join(map(self.scalar, row.args))})"

    def _save_rows(self, loop: Node, proof: Independent) -> list[tuple[str, str, str]]:
        """Gives the place of each array's rows, that of their copy, and their size."""
        out, sites = self.out, self.program.sites
        batch, each, saved = self._names(loop, "batch", "each", "saved")
        places, sizes = [], []
        conditions: list[str] = []
        for rows in proof.written:
            array, first = rows.array, self._number(rows.number)
            stride = self.values.stride(array, rows.axis)
            extent = self.scalar(array.shape[rows.axis])
            conditions += f"{first} >= 0", f"{first} <= {extent} - {batch}"
            places.append(f"advanced({self.values.name(array)}, {first} * {stride})")
            sizes.append(f"{stride} * {array.dtype.itemsize}")
        total = f"({' + '.join(sizes)})"
        conditions.append(f"{each} >= {total} * {_FUEL_FOR_EACH_BYTE}")
        with out.block(f"if not (({') & ('.join(conditions)}))"):
            out.line("break")
        out.put(frame.REQUEST, [str(len(sites)), self.arrays.busy_mask(loop), f"{batch} * {total}"])
        sites.append(Site(_BYTES, zeroed=False, in_loop=True))
        out.line(f"{saved} = acquire(frame, 1, 1, False)")
        with out.block(f"if {saved} == 0"):
            out.line("break")
        copies, memory = [], f"pointer(address_of(frame, {saved}), uint8)"
        for count, (place, size) in enumerate(zip(places, sizes, strict=True)):
            copy = f"advanced({memory}, {batch} * ({' + '.join(['0', *sizes[:count]])}))"
            copies.append((place, copy, f"{batch} * {size}"))
            out.line(f"copy_bytes({copy}, {place}, {batch} * {size})")
        return copies


class _BatchEmitter(DriverEmitter):
    """Each chunk leaves the fuel that it spent, or -1 if it gave up. The last leaves the phis."""

    def __init__(self, plan: Plan, body: FuncGraph, proof: Independent, watch: Watch) -> None:
        self.plan, self.body, self.proof, self.function = plan, body, proof, None
        self.program = Program(watch=watch)
        self.begin_module(body)
        self.watcher.gives_up = True
        self.arrays = ArrayEmitter(
            plan, self.program, self.values, self.out, self.leave, self.watcher
        )
        self.inputs = [*body.params, *_needed_from_outside(body)]

    def _types(self) -> list[str]:
        types = []
        for node in self.inputs:
            pointer = f"pointer_to({w.element_name(node.dtype)})"
            types.append(pointer if node.is_array else w.type_name(node.dtype))
            types += ["int64"] * (len(self.values.variables(node)) - 1)
        return types

    def arguments(self, values: DriverValues) -> list[str]:
        names = (name for node in self.inputs for name in values.variables(node))
        pairs = zip(names, self._types(), strict=True)
        return [name if "pointer" in type else f"{type}({name})" for name, type in pairs]

    def text(self) -> str:
        out, names = self.out, [n for node in self.inputs for n in self.values.variables(node)]
        out.line("no_overlap()", "results[chunk] = -1", "fuel = allowance", "views = 0")
        for counter, step in self.proof.steps.items():
            out.line(f"{self.scalar(counter)} += lo * {self.scalar(step)}")
        with out.block("for _ in range(lo, hi)"):
            out.line(f"fuel -= {fuel_for(self.body)}")
            self.iteration(self.body, without=(POLL, TEST))
        out.line("results[chunk] = allowance - fuel")
        if last := [
            one for phi in self.proof.private for one in words.split(self.scalar(phi), phi.dtype)
        ]:
            with out.block("if hi == batch"):
                out.line(f"put(results, {_MAX_CHUNKS}, {w.tuple_text(last)})")
        types = ["int64"] * 3 + ["pointer_to(int64)", "int64", "int64", *self._types()]
        names = ["chunk", "lo", "hi", "results", "allowance", "batch", *names]
        return out.module(w.HEADER, ", ".join(types), names)

    def poll(self, node: Node, fuel: str) -> None:
        self.out.line(f"fuel = {fuel}")
        self.leave_unless("fuel >= 0", node, None)

    def leave_unless(self, condition: str, frame_state: Node, why: Exit | None) -> None:
        self.out.line(f"return_unless({condition})")


def _needed_from_outside(body: FuncGraph) -> list[Node]:
    """Not what only frame states hold, which may never be computed."""
    inside = defined_in(body)
    used = (arg for n in body.walk() if n.op not in (FRAME_STATE, VIEW) for arg in n.args)
    return [node for node in variables_behind(used) if node not in inside]
