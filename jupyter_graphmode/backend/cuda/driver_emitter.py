"""Writes the driver of a GPU region: the CPU's driver, whose pointers are device addresses."""

import operator
from typing import Any

from ...ir import control
from ...ir.errors import Declined
from ...ir.nodes import CONSTANT, EXTRACT, PARAMETER, TUPLE, Node
from ...loops.nests import Kernel
from ...loops.plan import Plan
from ...loops.terms import Term
from ...ops.builder import Exit
from ...ops.primitives import arrays as p
from ...ops.primitives import traversals as sparse
from ...ops.primitives.elementwise import Elementwise
from ..emit import words
from ..emit import writer as w
from ..emit.array_emitter import ArrayEmitter
from ..emit.driver_emitter import DriverEmitter
from ..emit.heap_emitter import uses_heap
from ..emit.program import Program
from ..emit.watching import Watch
from . import frame
from .kernel_emitter import GpuKernel, emit_kernel
from .mapping import AXES
from .stages import Step, stages_of

# Any other operation might take a device address for the CPU's, or have an effect that running the
# region again would repeat.
_KNOWN_OPS = (
    *(CONSTANT, PARAMETER, EXTRACT, TUPLE),
    *(control.IF, control.LOOP, control.TEST, control.TRIPS),
    *(control.FRAME_STATE, control.GUARD, control.ASSUME, control.POLL),
    *(p.VIEW, p.EMPTY, p.FILL, p.IOTA, p.ROLL, p.REDUCE, p.LOAD, p.STORE, p.ASSIGN),
    *(p.PACK, p.STRIDED, p.STRIDE_OF, p.ASSEMBLE, p.GATHER, p.SCATTER, p.SCAN, p.POSITIONS),
    *(p.LIBRARY, p.RESULT, p.RESULT_EXTENT),
    *(sparse.LINE_OF, sparse.BY_LINES, sparse.LINE_SUMS, sparse.BINS, sparse.MASKED_PRODUCT),
)
# Fuel for a launch, and the share of a kernel's work that counts. A poll waits for the GPU, so
# these keep the queue between two polls short.
_LAUNCH_FUEL, _WORK_PER_FUEL = 1 << 14, 1 << 10


def emit_gpu_program(plan: Plan) -> Program:
    for node in plan.graph.walk():
        is_on_heap = uses_heap(node) and not node.is_array
        if not (node.op in _KNOWN_OPS or isinstance(node.op, Elementwise) or is_on_heap):
            raise Declined(f"`{node.op.name}` runs only on the CPU", span=node.span)
    return _GpuDriverEmitter(plan, Watch()).emit()


def share_words(plan: Plan) -> int:
    return frame.MAX_BLOCKS * max((len(k.totals) for k in plan.kernels), default=0)


def _all_of(array: Node) -> Node:
    """Its base, if the array shows every element of that."""
    if array.op is not p.VIEW:
        return array
    base, _, _, axes = p.ViewParts.of(array)
    shown = (None if axis is None else array.shape[axis] for axis in axes)
    return base if all(map(operator.is_, shown, base.shape)) else array


def _staging(array: Node) -> str:
    """Where the driver puts elements for `upload`."""
    return f"pointer(advanced(frame, {frame.ARGUMENTS}), {w.element_name(array.dtype)})"


class _GpuArrayEmitter(ArrayEmitter):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        sources = [param.attr.source for param in self.plan.graph.params if param.is_array]
        self.shares_at = frame.source_entry(max(sources, default=0) + 1)
        self.scratch_words = self.shares_at + share_words(self.plan) - frame.VARIABLE_PART
        self.stages = {kernel: stages_of(kernel) for kernel in self.plan.kernels}
        stages = (stage for some in self.stages.values() for stage in some.stages)
        self.kernel_count = sum(isinstance(stage, Kernel) for stage in stages)

    def fetch(self, array: Node, use: int) -> None:
        base = p.base_of(array)
        if not p.makes_array(base):
            self.out.line(f"fetch(frame, {self.values.handle(base)}, {use})")

    def store_elements(self, array: Node, pointer: str) -> None:
        if len(array.args) * words.width(array.dtype) > frame.MAX_ARGUMENTS:
            raise Declined(f"an array is written out as more than {frame.MAX_ARGUMENTS} numbers")
        super().store_elements(array, _staging(array))
        self.out.line(f"upload(frame, {pointer}, {len(array.args) * array.dtype.itemsize})")

    def call_library(self, node: Node) -> None:
        for operand in node.args:
            if operand.is_array:
                self.fetch(operand, frame.READING)
        self.out.line(f"fuel -= {_LAUNCH_FUEL}")
        super().call_library(node)

    def launch(self, kernel: Kernel) -> None:
        stages, lists = self.stages[kernel]
        self.allocate_for(kernel, {one: self.extents(one) for one in lists})
        for stage in stages:
            if isinstance(stage, Step):
                self.ask_for(stage)
            else:
                self.start(stage)
        self.computed.update(kernel.nodes)

    def ask_for(self, step: Step) -> None:
        """It changes nothing that Python could see, so the region may still leave."""
        node, plan, sites = step.node, self.plan, self.program.sites
        for array in step.arrays:
            self.fetch(array, frame.READING)
        addresses = map(self.values.name, step.arrays)
        self.out.put(frame.REQUEST, [str(len(sites))])
        extents = (extent for array in step.arrays for extent in self.extents(array))
        places = [self.scalar(step.sorting.args[1])] if step.sorting else []
        self.out.put(frame.ARGUMENTS, [*addresses, *extents, *places])
        sites.append(step)  # type: ignore[arg-type]
        self.out.line("answer = ask(frame)")
        with self.out.block("if answer == 0"):
            why = Exit("the GPU's memory ran out", node.span)
            self.leave(plan.fallback[node], why, bool(plan.resumable[node]))
        if step.sorting:
            self.out.line(f"{self.values.name(step.sorting)} = pointer(answer, int64)")

    def start(self, kernel: Kernel) -> None:
        out, program, values = self.out, self.program, self.values
        source, totals = emit_kernel(kernel), kernel.totals
        self.fetch_operands(kernel, source)
        shares = {
            total: f"frame[{frame.SHARES}] + {8 * frame.MAX_BLOCKS * count}"
            for count, total in enumerate(totals)
        }
        arguments = []
        for one in source.arguments:
            if isinstance(one, Term):
                arguments += words.split(values.term(one), one.dtype)
            else:
                arguments.append(shares.get(one) or values.name(one))
        out.put(frame.ARGUMENTS, arguments)
        extents = w.tuple_text([self.longest(source.mapping.extents[axis]) for axis in AXES])
        address = program.add_kernel(source.text)
        how = f"{source.mapping.rows}, {bool(totals)}, {len(arguments)}"
        out.line(f"blocks = launch(frame, {address}, {extents}, {how})")
        work = w.operand_text(kernel.work, values.term)
        out.line(f"fuel -= {_LAUNCH_FUEL} + {work} // {_WORK_PER_FUEL}")
        if totals:
            self.read_totals(totals, "blocks" if source.mapping.totals else "1")

    def fetch_operands(self, kernel: Kernel, source: GpuKernel) -> None:
        for array in source.reads:
            self.fetch(array, frame.READING)
        replaced = [_all_of(node.args[0]) for node in kernel.nodes if node.op is p.ASSIGN]
        for array in source.writes:
            # A phi may hold only a part of an input.
            is_whole = array in replaced and array in self.plan.graph.params
            self.fetch(array, frame.OVERWRITING if is_whole else frame.WRITING)

    def longest(self, extents: list[Term]) -> str:
        texts = list(dict.fromkeys(w.index_text(one, self.values.term) for one in extents))
        return f"max({', '.join(['1', *texts])})" if texts else "1"

    def read_totals(self, totals: list[Node], blocks: str) -> None:
        """One copy brings every block's shares. They are combined in pairs."""
        out, size = self.out, f"8 * ({frame.MAX_BLOCKS * (len(totals) - 1)} + {blocks})"
        out.line(f"download(frame, {self.shares_at}, frame[{frame.SHARES}], {size})")
        for count, total in enumerate(totals):
            name, dtype = self.scalar(total), total.dtype
            place = f"advanced(frame, {self.shares_at + frame.MAX_BLOCKS * count})"
            shares = f"{name}_shares"
            out.line(f"{shares} = pointer({place}, {w.element_name(dtype)})")
            out.line(f"left = {blocks}")
            with out.block("while left > 1"):
                with out.block("for block in range(left // 2)"):
                    pair = [f"{name}_first", f"{name}_second"]
                    out.move(
                        pair, [w.load(shares, k, dtype) for k in ("block", "left - 1 - block")]
                    )
                    both = w.operation(total.attr.combine, pair, dtype, dtype)
                    out.line(w.store(shares, "block", both, dtype))
                out.line("left -= left // 2")
            out.line(f"{name} = {w.load(shares, '0', dtype)}")


class _GpuDriverEmitter(DriverEmitter):
    array_emitter = _GpuArrayEmitter
    arrays: _GpuArrayEmitter
    header = "from jupyter_graphmode.backend.cuda.driver_prelude import *\n\n\n"

    def input_pointer(self, param: Node, position: int) -> str:
        address = frame.source_entry(param.attr.source) + frame.ADDRESS
        return f"pointer(frame[{address}], {w.element_name(param.dtype)})"

    def address(self, array: Node, index: list[Node]) -> str:
        return f"advanced({self.values.name(array)}, {self.values.offset(array, index)})"

    def load(self, node: Node) -> None:
        array, *index = node.args
        place = f"{self.values.handle(array)}, {self.address(array, index)}"
        pointer = f"element(frame, {place}, {w.element_name(node.dtype)}, {node.dtype.itemsize})"
        self.out.line(f"{self.scalar(node)} = {w.load(pointer, '0', node.dtype)}")

    def store(self, node: Node) -> None:
        array, stored, *index = node.args
        self.arrays.fetch(array, frame.WRITING)
        self.out.line(w.store(_staging(array), "0", self.scalar(stored), array.dtype))
        self.out.line(f"upload(frame, {self.address(array, index)}, {array.dtype.itemsize})")
