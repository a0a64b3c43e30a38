"""Writes the driver of a GPU region: the CPU's driver, whose pointers are device addresses."""

import operator
from collections.abc import Iterable
from typing import Any

from ...ir import control
from ...ir.errors import Declined
from ...ir.nodes import CONSTANT, EXTRACT, PARAMETER, TUPLE, FuncGraph, Node
from ...loops.nests import Kernel, StartReduction, statements_in
from ...loops.plan import Plan
from ...loops.terms import Term
from ...ops.builder import OUTPUT, Exit
from ...ops.primitives import arrays as p
from ...ops.primitives import traversals as sparse
from ...ops.primitives.boxes import BOX_ARRAY, UNBOX_ARRAY
from ...ops.primitives.elementwise import FLOOR_DIVIDE, Elementwise
from ...ops.primitives.functions import DEPTH_LEFT, INVOKE
from ...ops.primitives.host import CLOCK
from ...ops.random.streams import Draw
from ..emit import words
from ..emit import writer as w
from ..emit.array_emitter import ArrayEmitter
from ..emit.driver_emitter import DriverEmitter
from ..emit.heap_emitter import uses_heap
from ..emit.program import Program
from ..emit.watching import Watch
from . import frame
from .balancing import GpuKernel, emit_kernel
from .mapping import AXES
from .stages import Step, StoreRun, stages_of

# Any other operation might take a device address for the CPU's, or have an effect that running the
# region again would repeat.
_KNOWN_OPS = (
    *(CONSTANT, PARAMETER, EXTRACT, TUPLE),
    *(control.IF, control.LOOP, control.TEST, control.TRIPS),
    *(control.FRAME_STATE, control.GUARD, control.ASSUME, control.POLL),
    *(p.VIEW, p.EMPTY, p.FILL, p.IOTA, p.SHIFT, p.REDUCE, p.LOAD, p.STORE, p.ASSIGN),
    *(p.PACK, p.STRIDED, p.STRIDE_OF, p.ASSEMBLE, p.GATHER, p.SCATTER, p.SCAN, p.POSITIONS),
    *(p.LIBRARY, p.RESULT, p.RESULT_EXTENT, OUTPUT, CLOCK),
    *(sparse.LINE_OF, sparse.BY_LINES, sparse.LINE_SUMS, sparse.BINS, sparse.MASKED_PRODUCT),
)
_WHY_NOT = dict.fromkeys((BOX_ARRAY, UNBOX_ARRAY), "it keeps arrays in a list, a dict or an object")
_WHY_NOT |= dict.fromkeys((INVOKE, DEPTH_LEFT), "it calls a recursive function")
# Fuel for a launch, and the share of a kernel's work that counts. A poll waits for the GPU, so
# these keep the queue between two polls short.
_LAUNCH_FUEL, _WORK_PER_FUEL = 1 << 14, 1 << 10
_GROUP_PER_THREAD = 4  # times the threads of a block make a group in a tree of stores


def require_gpu_code(graph: FuncGraph) -> None:
    for node in graph.walk():
        is_on_heap = uses_heap(node) and not node.is_array
        if isinstance(node.op, Draw):
            raise Declined("it draws random numbers, which NumPy's generators give one by one")
        if not (node.op in _KNOWN_OPS or isinstance(node.op, Elementwise) or is_on_heap):
            reason = _WHY_NOT.get(node.op, f"`{node.op.name}` runs only on the CPU")
            raise Declined(reason, span=node.span)


def emit_gpu_program(plan: Plan) -> Program:
    require_gpu_code(plan.graph)
    return _GpuDriverEmitter(plan, Watch()).emit()


def share_words(plan: Plan) -> int:
    """On the GPU: a word for each block, for each reduction of any one kernel."""
    bodies = (statements_in(kernel.body) for kernel in plan.kernels)
    counts = (sum(isinstance(one, StartReduction) for one in body) for body in bodies)
    return frame.MAX_BLOCKS * max([0, *counts, *(len(kernel.totals) for kernel in plan.kernels)])


def _all_of(array: Node) -> Node:
    """Its base, if the array shows every element of that."""
    if array.op is not p.VIEW:
        return array
    base, _, _, axes = p.ViewParts.of(array)
    shown = (None if axis is None else array.shape[axis] for axis in axes)
    return base if all(map(operator.is_, shown, base.shape)) else array


def _level_of(kernel: Kernel) -> tuple[Term, Term] | None:
    statements: Iterable[object] = statements_in(kernel.body)
    return next((one.level for one in statements if isinstance(one, StoreRun)), None)


def _staging(array: Node) -> str:
    """Where the driver puts elements for `upload`."""
    return f"pointer(advanced(frame, {frame.ARGUMENTS}), {w.element_name(array.dtype)})"


class _GpuArrayEmitter(ArrayEmitter):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        sources = [param.attr.source for param in self.plan.graph.params if param.is_array]
        self.shares_at = frame.source_entry(max(sources, default=0) + 1)
        totals = max((len(kernel.totals) for kernel in self.plan.kernels), default=0)
        self.scratch_words = self.shares_at + frame.MAX_BLOCKS * totals - frame.VARIABLE_PART
        self.stages = {kernel: stages_of(kernel) for kernel in self.plan.kernels}
        stages = (stage for some in self.stages.values() for stage in some.stages)
        self.kernel_count = sum(isinstance(stage, Kernel) for stage in stages)

    def emit(self, node: Node) -> bool:
        if node.op is CLOCK:  # or the user would time only the launches
            self.out.line("wait(frame)")
        return super().emit(node)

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
            elif level := _level_of(stage):
                self.start_levels(stage, *map(self.values.term, level))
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

    def start_levels(self, kernel: Kernel, stride: str, width: str) -> None:
        out, fan_in = self.out, f"{_GROUP_PER_THREAD} * frame[{frame.THREADS}]"
        out.line(f"{width} = 1")
        with out.block(f"while {width} == 1 or {width} < {self.size(kernel.work)}"):
            out.move([stride, width], [width, f"{width} * {fan_in}"])
            self.start(kernel)

    def start(self, kernel: Kernel) -> None:
        out, values = self.out, self.values
        source, totals = emit_kernel(kernel), kernel.totals
        self.fetch_operands(kernel, source)
        shares = {
            array: f"frame[{frame.SHARES}] + {8 * frame.MAX_BLOCKS * count}"
            for count, array in enumerate([*totals, *(source.turns.parts if source.turns else ())])
        }
        arguments = []
        for one in source.arguments:
            if source.turns and one in source.turns.arguments:
                arguments.append("-1")
            elif isinstance(one, Term):
                arguments += words.split(values.term(one), one.dtype)
            else:
                arguments.append(shares.get(one) or values.name(one))
        out.put(frame.ARGUMENTS, arguments)
        self.call_kernel(source, bool(totals), len(arguments))
        out.line(f"fuel -= {_LAUNCH_FUEL} + {self.size(kernel.work)} // {_WORK_PER_FUEL}")
        if totals:
            self.read_totals(totals, "blocks" if source.mapping.totals else "1")

    def call_kernel(self, source: GpuKernel, has_totals: bool, count: int) -> None:
        out, turns, address = self.out, source.turns, self.program.add_kernel(source.text)
        extents = w.tuple_text([self.longest(source.mapping.extents[axis]) for axis in AXES])
        at_once = (
            f"launch(frame, {address}, {extents}, {source.mapping.rows}, {has_totals}, {count})"
        )
        if not turns:
            return out.line(f"blocks = {at_once}")
        out.line("blocks = 0", f"parts = parts_for(frame, {extents}, {self.longest(turns.steps)})")
        with out.block("if parts < 2"):
            out.line(f"blocks = {at_once}")
        with out.block("else"), out.block(f"for turn in range({turns.launches})"):
            out.put(frame.ARGUMENTS + count - len(turns.arguments), ["turn", "parts"])
            wide = turns.launches - (not turns.ends_with_loop)
            width = f"select(turn < {wide}, parts, 1)"
            out.line(f"blocks = take_turn(frame, {address}, {extents}, {width}, {count})")

    def fetch_operands(self, kernel: Kernel, source: GpuKernel) -> None:
        for array in source.reads:
            self.fetch(array, frame.READING)
        replaced = [_all_of(node.args[0]) for node in kernel.nodes if node.op is p.ASSIGN]
        for array in source.writes:
            # A phi may hold only a part of an input.
            is_whole = array in replaced and array in self.plan.graph.params
            self.fetch(array, frame.OVERWRITING if is_whole else frame.WRITING)

    def size(self, term: Term) -> str:
        """An extent or an amount of work. That of a ragged loop may be an average."""

        def atom(part: Term) -> str:
            if part.op is not FLOOR_DIVIDE:
                return self.values.term(part)
            return "({} // max(1, {}))".format(*map(self.size, part.args))

        return w.operand_text(term, atom)

    def longest(self, extents: list[Term]) -> str:
        texts = list(dict.fromkeys(map(self.size, extents)))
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

    def element(self, array: Node, index: list[Node]) -> str:
        place = f"{self.values.handle(array)}, {self.address(array, index)}"
        return f"element(frame, {place}, {w.element_name(array.dtype)}, {array.dtype.itemsize})"

    def load(self, node: Node) -> None:
        array, *index = node.args
        self.out.line(
            f"{self.scalar(node)} = {w.load(self.element(array, index), '0', node.dtype)}"
        )

    def store(self, node: Node) -> None:
        out, (array, stored, *index) = self.out, node.args
        self.arrays.fetch(array, frame.WRITING)
        with out.block(f"if not is_on_host(frame, {self.values.handle(array)})"):
            out.line(w.store(_staging(array), "0", self.scalar(stored), array.dtype))
            out.line(f"upload(frame, {self.address(array, index)}, {array.dtype.itemsize})")
        with out.block(f"elif frame[{frame.STATUS}] == 0"):  # or no copy of it may have been saved
            out.line(w.store(self.element(array, index), "0", self.scalar(stored), array.dtype))
