"""Writes the parts of a driver that make arrays: allocations and kernel launches."""

from collections.abc import Callable, Sequence

from ..ir.errors import Declined
from ..ir.nodes import Node
from ..ir.types import DType
from ..loops.fusion import needs_no_kernel
from ..loops.nests import Kernel
from ..loops.plan import Plan
from ..loops.terms import Term
from ..ops.builder import Exit
from ..ops.elementwise import Elementwise
from ..ops.primitives import FILL, makes_array
from . import frame
from . import writer as w
from .driver_values import DriverValues
from .kernel_emitter import emit_kernel
from .program import Program, Site

_NO_MEMORY = "there is not enough memory"


class ArrayEmitter:
    def __init__(
        self,
        plan: Plan,
        program: Program,
        values: DriverValues,
        out: w.Writer,
        leave: Callable[[Node, Exit | None, bool], None],
    ) -> None:
        self.plan = plan
        self.program = program
        self.values = values
        self.scalar = values.scalar
        self.out = out
        self.leave = leave
        self.kernels_at: dict[Node, list[Kernel]] = {}
        for kernel in plan.kernels:
            self.kernels_at.setdefault(kernel.nodes[-1], []).append(kernel)
        self.allocated: set[Node] = set()
        self.computed: set[Node] = set()
        totals = (sum(not node.is_array for node in k.nodes) for k in plan.kernels)
        self.scratch_words = frame.MAX_CHUNKS * max(totals, default=0)
        self.kernel_count = len(plan.kernels)

    def emit(self, node: Node) -> bool:
        """Write what is due at this node, and say whether that is all that the node needs."""
        if node in self.kernels_at:
            for kernel in self.kernels_at[node]:
                self.launch(kernel)
        elif node in self.plan.stored and needs_no_kernel(node):
            self.allocate(node, self.extents(node), at=node, first=node)
            self.computed.add(node)
        else:
            return False
        return True

    def extents(self, array: Node) -> list[str]:
        return [self.scalar(extent) for extent in array.shape]

    def allocate(
        self, array: Node, extents: list[str], at: Node, first: Node, also_busy: Sequence[Node] = ()
    ) -> None:
        plan, out, sites = self.plan, self.out, self.program.sites
        in_use = [
            one
            for one in plan.lifetimes.in_use(at)
            if one in self.allocated or not makes_array(one)
        ]
        handles = [self.values.handle(one) for one in (*in_use, *also_busy) if one is not array]
        if len(handles) >= frame.MAX_BUFFERS:
            raise Declined(
                f"more than {frame.MAX_BUFFERS} new arrays are in use at once", span=at.span
            )
        zeroed = array.op is FILL and needs_no_kernel(array)
        out.put(frame.REQUEST, [str(len(sites)), f"mask_of({w.tuple_text(handles)})", *extents])
        sites.append(Site(array.array_type, zeroed, bool(plan.timeline.loops_round(at))))
        pointer, handle, tag = self.values.variables(array)
        out.line(f"{handle} = acquire(frame, {len(extents)}, {array.dtype.itemsize}, {zeroed})")
        with out.block(f"if {handle} == 0"):
            self.leave(plan.fallback[first], Exit(_NO_MEMORY, at.span), bool(plan.resumable[first]))
        out.move(
            [pointer, tag],
            [f"pointer(address_of(frame, {handle}), {w.element_name(array.dtype)})", "0"],
        )
        self.allocated.add(array)

    def launch(self, kernel: Kernel) -> None:
        out, program = self.out, self.program
        extent, work = (
            w.index_text(term, self.values.term) for term in (kernel.extent, kernel.work)
        )
        out.line(f"work = {work}")
        out.line("fuel -= work")
        chunks = self.out.name(kernel, "chunks")
        out.line(
            f"{chunks} = "
            + (f"chunks_for(({extent}) // {kernel.shortest_chunk}, work)" if kernel.split else "1")
        )
        program.is_threaded |= kernel.split is not None
        first, last = kernel.nodes[0], kernel.nodes[-1]
        for node in kernel.nodes:
            if node in self.plan.stored and node not in self.allocated:
                self.allocate(node, self.extents(node), last, first)
        for count, (row, length) in enumerate(kernel.scratch.items()):
            extents = [chunks, w.operand_text(length, self.values.term)]
            self.allocate(row, extents, last, first, list(kernel.scratch)[:count])

        totals = [node for node in kernel.nodes if node.type and not node.is_array]
        for count, total in enumerate(totals):
            place = f"advanced(frame, {frame.VARIABLE_PART + frame.MAX_CHUNKS * count})"
            out.line(
                f"{self.scalar(total)}_shares = pointer({place}, {w.element_name(total.dtype)})"
            )
        source = emit_kernel(kernel)
        arguments = [
            self.values.term(one)
            if isinstance(one, Term)
            else self.values.name(one) + "_shares" * (one in totals)
            for one in source.arguments
        ]
        address = f"frame[{program.kernels_at + len(program.kernels)}]"
        program.kernels.append(source.text)
        out.line(
            f"launch(frame[{frame.POOL}], {address}, {extent}, {chunks}, {w.tuple_text(arguments)})"
        )
        self.computed.update(kernel.nodes)
        for total in totals:
            self.combine_shares(self.scalar(total), total.attr.combine, total.dtype, chunks)

    def combine_shares(self, total: str, combine: Elementwise, dtype: DType, chunks: str) -> None:
        self.out.line(f"{total} = {w.load(f'{total}_shares', '0', dtype)}")
        with self.out.block(f"for chunk in range(1, {chunks})"):
            self.out.line(f"{total}_share = {w.load(f'{total}_shares', 'chunk', dtype)}")
            self.out.line(
                f"{total} = {w.operation(combine, [total, f'{total}_share'], dtype, dtype)}"
            )
