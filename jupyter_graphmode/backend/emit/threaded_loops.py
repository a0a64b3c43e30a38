"""Writes the driver for a CPU, in which a user's independent loops run on threads.

Such a loop starts on one thread. Once it has shown that it is long, it asks for its batch kernel,
and when that has compiled it goes on in growing batches. A kernel has no exits: if a check fails,
or a chunk outlasts its fuel, the batch's rows are put back from a copy, and the driver's own loop
does the rest. The bits are the same either way.
"""

import numpy as np

from ...ir.nodes import Node
from ...ir.types import ArrayType
from ...loops.analysis.independence import Independent
from ...loops.plan import Plan
from ...ops.primitives.elementwise import ADD
from ..abi import frame
from . import words
from . import writer as w
from .batch_emitter import MAX_CHUNKS, BatchEmitter, width
from .blocked_loops import BlockingEmitter
from .driver_emitter import check_nesting
from .program import Program, Site
from .watching import Watch

_FUEL_BEFORE_THREADS, _FUEL_BEFORE_ASKING_AGAIN = 1 << 16, 1 << 22
_USUAL_FUEL = 4 * frame.FUEL  # for a batch, which aims at a quarter of it
_LONGEST_ITERATION = 64 * frame.FUEL  # an interrupt may have to wait for one
_FUEL_FOR_EACH_BYTE = 2  # below which copying the rows costs more than threads gain
_LONGEST_LOG = 1 << 14  # in iterations, so that it stays in the cache
_NEVER = 2**62
_SPENT = f"(frame[{frame.POLLS}] * {frame.FUEL} - fuel)"
_BYTES = ArrayType.dense(np.dtype(np.uint8), (0,))


def emit_program(plan: Plan, watch: Watch) -> Program:
    check_nesting(plan.graph)
    return _ThreadingEmitter(plan, watch).emit()


class _ThreadingEmitter(BlockingEmitter):
    def __init__(self, plan: Plan, watch: Watch) -> None:
        super().__init__(plan, watch)
        self.threaded = {k: one for k, one in plan.loops.items() if isinstance(one, Independent)}
        self.addresses_at = self.program.kernels_at
        self.results_at = self.addresses_at + len(self.threaded)
        widths = (MAX_CHUNKS + width(proof.private) for proof in self.threaded.values())
        self.program.kernels_at = self.results_at + max(widths, default=0)

    def _names(self, loop: Node, *hints: str) -> list[str]:
        return [self.out.name((loop.graphs[0], hint), hint) for hint in hints]

    def before_loop(self, loop: Node) -> None:
        super().before_loop(loop)
        if proof := self.threaded.get(loop):
            self.out.move(
                self._names(loop, "left", "start", "due"),
                [self.scalar(proof.trips), _SPENT, str(_FUEL_BEFORE_THREADS)],
            )

    def before_iterations(self, loop: Node, is_counted: bool) -> None:
        if not (proof := self.threaded.get(loop)):
            return
        out, number = self.out, len(self.program.threaded_loops)
        left, start, due, batch, each = self._names(loop, "left", "start", "due", "batch", "each")
        address, spent = f"frame[{self.addresses_at + number}]", f"abs({_SPENT} - {start})"
        with out.block(f"if rarely({spent} > {due})"):
            out.line(f"{batch} = max({self.scalar(proof.trips)} - {left}, 1)")
            out.line(f"{each} = {spent} // {batch} + 1")
            out.line(f"{batch} = max({batch}, 2)", f"{due} = {_NEVER}")
            with out.block(f"if {address} == 0"):
                out.put(frame.REQUEST, [str(frame.BATCH_KERNEL), str(number)])
                out.line(f"{address} = ask(frame)")
                out.line(
                    f"{due} = select({address} == 0, {spent} + {_FUEL_BEFORE_ASKING_AGAIN}, {due})"
                )
            with out.block(
                f"while ({address} != 0) & ({left} > 1) & ({each} < {_LONGEST_ITERATION})"
            ):
                self._batch(loop, proof, address)
            with out.block(f"if frame[{frame.ERROR}] != 0"):
                self.leave(proof.poll.args[0], None)
        if not is_counted:
            out.line(f"{left} -= 1")

    def _batch(self, loop: Node, proof: Independent, address: str) -> None:
        out, program = self.out, self.program
        left, batch, each, chunks, spent, failed, log, frames, size = self._names(
            loop, "left", "batch", "each", "chunks", "spent", "failed", "log", "frames", "size"
        )
        self.poll(proof.poll, "fuel")
        kernel = BatchEmitter(self, loop.graphs[0], proof)
        program.threaded_loops[loop], program.is_threaded = kernel.text(), True
        out.line(f"{batch} = min({left}, {batch}{f', {_LONGEST_LOG}' * bool(proof.ordered)})")
        out.line(f"{chunks} = chunks_for(min({batch}, {MAX_CHUNKS}), {batch} * {each})")
        shared = program.kernels_at + self.arrays.kernel_count
        out.line(f"{size} = {f'own_frame_words(frame, {shared})' if kernel.needs_frame else 0}")
        copies = self._save_rows(loop, proof)
        if kernel.needs_frame:
            out.line(f"open_frames({frames}, {chunks}, {size}, frame, {shared})")
        allowance = f"{_USUAL_FUEL} // {chunks} + 4 * {each}"
        own = batch, allowance, f"frame[{frame.ADDRESS}]", f"advanced(frame, {self.results_at})"
        arguments = w.tuple_text([*own, log, frames, size, *kernel.arguments(self.values)])
        out.line(f"launch(frame[{frame.POOL}], {address}, {batch}, {chunks}, 0, {arguments})")
        out.move([spent, failed], ["0", "False"])
        with out.block(f"for chunk in range({chunks})"):
            out.line(f"{spent} += frame[{self.results_at} + chunk]")
            out.line(f"{failed} |= frame[{self.results_at} + chunk] < 0")
        if program.watch.may_warn:  # a replay would not get far enough to find the cause
            out.line("raised = take_flags()")
            out.line(f"{failed} |= with_flags(raised, (raised != 0) & ({spent} > {_USUAL_FUEL}))")
        with out.block(f"if {failed}"):
            out.line(*(f"copy_bytes({rows}, {copy}, {size})" for rows, copy, size in copies))
            out.line("break")
        self._catch_up(loop, proof)
        out.line(f"{left} -= {batch}", f"fuel -= {spent}", f"{each} = {spent} // {batch} + 1")
        out.line(f"{batch} = min(2 * {batch}, max({frame.FUEL} // {each}, {MAX_CHUNKS}))")

    def _catch_up(self, loop: Node, proof: Independent) -> None:
        """Brings the variables to the end of the batch."""
        out, (body,) = self.out, loop.graphs
        batch, log = self._names(loop, "batch", "log")
        if not proof.ordered:
            for counter, step in proof.steps.items():
                out.line(f"{self.scalar(counter)} += {batch} * {self.scalar(step)}")
            self._read(proof.private, self.results_at + MAX_CHUNKS, "frame")
            self.count_laps(loop, batch)
            return
        with out.block(f"for _ in range({batch})"):
            self._read(proof.logged, 0, log)
            out.line(f"{log} = advanced({log}, {width(proof.logged)})")
            self.resumes_at = dict.fromkeys(proof.early, proof.poll.args[0])
            self.arrays.reserved = self._names(loop, "saved")  # the log is in it
            self.iteration(body, without=set(body.nodes[:-1]) - proof.ordered)
            self.resumes_at, self.arrays.reserved = {}, []
            self.count_laps(loop, "1")

    def _read(self, scalars: list[Node], position: int, source: str) -> None:
        for one in scalars:
            self.out.line(f"{self.scalar(one)} = {words.read(position, one.dtype, source)}")
            position += words.width(one.dtype)

    def _number(self, row: Node) -> str:
        if not row.args:
            return self.scalar(row)
        return f"({(' + ' if row.op is ADD else ' - ').join(map(self.scalar, row.args))})"

    def _save_rows(self, loop: Node, proof: Independent) -> list[tuple[str, str, str]]:
        """Gives the place of each array's rows, that of their copy, and their size.

        One buffer holds the chunks' frames, the log and those copies.
        """
        out, sites = self.out, self.program.sites
        batch, each, saved, chunks, size, frames, log = self._names(
            loop, "batch", "each", "saved", "chunks", "size", "frames", "log"
        )
        places, sizes = [], []
        conditions: list[str] = []
        for rows in proof.written:
            array, first = rows.array, self._number(rows.number)
            stride = self.values.stride(array, rows.axis)
            extent = self.scalar(array.shape[rows.axis])
            conditions += f"{first} >= 0", f"{first} <= {extent} - {batch}"
            places.append(f"advanced({self.values.name(array)}, {first} * {stride})")
            sizes.append(f"{stride} * {array.dtype.itemsize}")
        total = f"({' + '.join(sizes) or 0})"
        conditions.append(f"{each} >= {total} * {_FUEL_FOR_EACH_BYTE}")
        with out.block(f"if not (({') & ('.join(conditions)}))"):
            out.line("break")
        head = f"{chunks} * {size} + {batch} * {width(proof.logged)}"
        request = [
            str(len(sites)),
            self.arrays.busy_mask(loop),
            f"8 * ({head} + 1) + {batch} * {total}",
        ]
        out.put(frame.REQUEST, request)
        sites.append(Site(_BYTES, zeroed=False, in_loop=True))
        out.line(f"{saved} = acquire(frame, 1, 1, False)")
        with out.block(f"if {saved} == 0"):
            out.line("break")
        out.line(f"{frames} = pointer(address_of(frame, {saved}), int64)")
        out.line(f"{log} = advanced({frames}, {chunks} * {size})")
        copies, memory = [], f"pointer(advanced({frames}, {head}), uint8)"
        for count, (place, length) in enumerate(zip(places, sizes, strict=True)):
            copy = f"advanced({memory}, {batch} * ({' + '.join(['0', *sizes[:count]])}))"
            copies.append((place, copy, f"{batch} * {length}"))
            out.line(f"copy_bytes({copy}, {place}, {batch} * {length})")
        return copies
