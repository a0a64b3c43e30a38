"""Writes the parts of a driver that make arrays: allocations and kernel launches."""

import contextlib
import copy
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ...infer.resumability import writes_in
from ...ir.errors import Declined
from ...ir.nodes import Node
from ...ir.types import INT, DType
from ...loops.analysis.storage import needs_no_kernel
from ...loops.nests import Kernel, updated_by
from ...loops.plan import Plan
from ...loops.terms import Term
from ...ops.builder import OUTPUT, Exit, spoils
from ...ops.primitives import arrays as p
from ...ops.primitives.boxes import BOX_ARRAY
from ...ops.primitives.elementwise import Elementwise
from ...ops.values import literal
from ..abi import boxed_arrays, frame
from . import words
from . import writer as w
from .call_sites import CallSite
from .driver_values import DriverValues
from .kernel_emitter import KernelEmitter, KernelSource
from .program import Program, Site, code_of, unpacked_axes
from .watching import Watcher

_NO_MEMORY = "there is not enough memory"
_TILE_WORK = 1 << 15  # in additions, which keeps the rows of a tile in the second-level cache
_WORK_FOR_OWN_THREADS = 1 << 18  # a loop round such a kernel needs none
_MAX_TILE_BUFFERS = 16
_ROWS_PER_PAIR_OF_SHARES = 512
_PRODUCTS_PER_ADDITION = 4  # how much faster BLAS is than a kernel
_LIBRARY_WORK = 1000  # in additions; only for tiering, since Python looks for signals in the call

Leave = Callable[[Node, Exit | None, bool], None]


class ArrayEmitter:
    def __init__(
        self,
        plan: Plan,
        program: Program,
        values: DriverValues,
        out: w.Writer,
        leave: Leave,
        watcher: Watcher,
    ) -> None:
        self.plan = plan
        self.program = program
        self.values = values
        self.scalar = values.scalar
        self.out = out
        self.leave = leave
        self.watcher = watcher
        self.kernels_at: dict[Node, list[Kernel]] = {}
        for kernel in plan.kernels:
            self.kernels_at.setdefault(kernel.nodes[-1], []).append(kernel)
        self.allocated: set[Node] = set()
        self.computed: set[Node] = set()
        self.reserved: list[str] = []  # the handles of buffers that are no array's
        self.own: set[Node] | None = None
        self.addresses: dict[Kernel, tuple[str, int]] = {}  # and the number of its exact form
        self.calls: dict[Node, CallSite] = {}
        totals = (sum(not node.is_array for node in k.nodes) for k in plan.kernels)
        self.share_words = frame.MAX_CHUNKS * max(totals, default=0)
        self.scratch_words = self.share_words + len(plan.kernels)
        self.kernel_count = len(plan.kernels)
        self.boxes = any(node.op is BOX_ARRAY for node in plan.graph.walk())

    def writing(
        self, values: DriverValues, out: w.Writer, leave: Leave, watcher: Watcher
    ) -> "ArrayEmitter":
        """For the module of a recursive function."""
        inner = copy.copy(self)
        inner.values, inner.scalar, inner.out = values, values.scalar, out
        inner.leave, inner.watcher = leave, watcher
        return inner

    def keep_to(self, nodes: set[Node]) -> None:
        """For a batch kernel, whose frames hold only the arrays of those nodes."""
        self.own, self.allocated, self.computed = nodes, set(), set()
        self.boxes = False

    def emit(self, node: Node) -> bool:
        """Write what is due at this node, and say whether that is all that the node needs."""
        if node in self.kernels_at:
            for kernel in self.kernels_at[node]:
                self.launch(kernel)
        elif node.op is p.LIBRARY and self.is_direct(node):
            self.out.line(f"{self.scalar(node)} = True")
        elif node.op is p.RESULT and self.is_direct(node.args[0]):
            self.call_directly(node, node.args[0])
        elif node.op in (p.LIBRARY, OUTPUT):
            self.call_library(node)
        elif node.op in (p.RESULT, p.RESULT_EXTENT):
            self.take_result(node)
        elif node in self.plan.stored and needs_no_kernel(node):
            self.allocate(node, self.extents(node), at=node, first=node)
            self.computed.add(node)
            if node.op is p.PACK:
                self.store_elements(node, self.values.name(node))
        elif node.op is BOX_ARRAY:
            self.box(node, node.args[0])
        elif node.op is p.STRIDED:
            self.take_strides(node)
        elif node.op is p.STRIDE_OF:
            self.out.line(f"{self.scalar(node)} = {self.values.stride(node.args[0], node.attr)}")
        else:
            return False
        return True

    def extents(self, array: Node) -> list[str]:
        return [self.scalar(extent) for extent in array.shape]

    def busy_mask(self, at: Node, also_busy: Sequence[Node] = (), wanted: int = 1) -> str:
        """The buffers that must be left alone while `wanted` more are found."""
        function_round = self.plan.timeline.function_round
        in_use = [
            one
            for one in self.plan.lifetimes.in_use(at)
            if one in self.allocated or not p.makes_array(one)
            if function_round(one) is function_round(at) and (self.own is None or one in self.own)
        ]
        handles = [self.values.handle(one) for one in (*in_use, *also_busy)]
        handles += self.reserved
        if len(handles) + wanted > frame.MAX_BUFFERS:
            raise Declined(
                f"more than {frame.MAX_BUFFERS} new arrays are in use at once", span=at.span
            )
        callers = f" | frame[{frame.CALLERS_BUFFERS}]" * bool(function_round(at))
        return f"mask_of({w.tuple_text(handles)}){callers}"

    @contextlib.contextmanager
    def kept_from(self, call: Node) -> Iterator[None]:
        """The buffers that are in use stay so for as long as the call lasts."""
        before = self.out.name((call, "busy"), "busy")
        self.out.line(f"{before} = frame[{frame.CALLERS_BUFFERS}]")
        self.out.put(frame.CALLERS_BUFFERS, [self.busy_mask(call)])
        yield
        self.out.put(frame.CALLERS_BUFFERS, [before])

    def is_repeated(self, node: Node) -> bool:
        return bool(self.plan.timeline.loops_round(node) or self.plan.timeline.function_round(node))

    def allocate(
        self, array: Node, extents: list[str], at: Node, first: Node, also_busy: Sequence[Node] = ()
    ) -> None:
        plan, out, sites = self.plan, self.out, self.program.sites
        zeroed = array.op is p.FILL and needs_no_kernel(array)
        out.put(frame.REQUEST, [str(len(sites)), self.busy_mask(at, also_busy), *extents])
        sites.append(Site(array.array_type, zeroed, self.is_repeated(at)))
        handle = self.values.handle(array)
        if self.boxes:
            out.line("vacate(frame, heap)")
        out.line(f"{handle} = acquire(frame, {len(extents)}, {array.dtype.itemsize}, {zeroed})")
        with out.block(f"if {handle} == 0"):
            self.leave(plan.fallback[first], Exit(_NO_MEMORY, at.span), bool(plan.resumable[first]))
        self.take_buffer(array)

    def allocate_for(self, kernel: Kernel, scratch: dict[Node, list[str]]) -> None:
        """The arrays that it makes, and its scratch buffers, which have these extents."""
        first, last = kernel.nodes[0], kernel.nodes[-1]
        for node in kernel.nodes:
            if node in self.plan.stored and node not in self.allocated:
                self.allocate(node, self.extents(node), last, first)
        for count, (buffer, extents) in enumerate(scratch.items()):
            self.allocate(buffer, extents, last, first, list(scratch)[:count])

    def take_buffer(self, array: Node) -> None:
        pointer, handle, tag = self.values.variables(array)
        self.out.move(
            [pointer, tag],
            [f"pointer(address_of(frame, {handle}), {w.element_name(array.dtype)})", "0"],
        )
        self.allocated.add(array)

    def store_elements(self, array: Node, pointer: str) -> None:
        indices = np.ndindex(*(extent.attr for extent in array.shape))
        for index, scalar in zip(indices, array.args, strict=True):
            offset = self.values.offset(array, literal(index))
            self.out.line(w.store(pointer, offset, self.scalar(scalar), array.dtype))

    def take_strides(self, node: Node) -> None:
        array, *strides = node.args
        pointer, handle, *_ = self.values.passed(array, array)
        given = (self.scalar(strides[axis]) for axis in unpacked_axes(node.array_type))
        self.out.line("views += 1")
        self.out.move(self.values.variables(node), [pointer, handle, "views", *given])

    def box(self, node: Node, array: Node) -> None:
        pointer, handle, tag, *strides = self.values.passed(array, array)
        types, record = self.program.boxed_types, self.scalar(node)
        kind = self.out.literal(code_of(array.array_type), INT.dtype)
        fields = [str(len(types)), kind, handle, tag, pointer, *self.extents(array), *strides]
        types.append(array.array_type)
        numbers = ", ".join(
            f"int64({one})" for one in (handle, tag, boxed_arrays.TYPE + len(fields))
        )
        self.out.line(f"{record} = -new_record(frame, heap, {numbers})")
        with self.out.block(f"if {record}"):
            self.out.line(f"put(heap, {boxed_arrays.TYPE} - {record}, {w.tuple_text(fields)})")

    def is_direct(self, call: Node) -> bool:
        return self.plan.machine.is_host and bool(call.attr.matrix_ufunc)

    def call_directly(self, result: Node, call: Node) -> None:
        name, operands, arrays = call.attr.matrix_ufunc, call.args, (*call.args, result)
        self.allocate(result, self.extents(result), result, result, [*map(p.base_of, operands)])
        self.computed.add(result)
        rows, inner, columns = *self.extents(operands[0]), self.extents(result)[-1]
        extents = {"matmul": [rows, inner, columns], "solve": [rows, columns]}.get(name, [rows])
        pointers = [self.values.passed(array, array)[0] for array in arrays]
        strides = [
            self.values.stride(one, axis) for one in arrays for axis in range(len(one.shape))
        ]
        self.out.line(f"fuel -= {rows} * {inner} * {columns} // {_PRODUCTS_PER_ADDITION}")
        parts = ", ".join(map(w.tuple_text, (pointers, extents, strides)))
        line = f"matrix_ufunc({name!r}, {parts})"
        if call.attr.may_round and result.dtype == np.float64:
            line = f"if not small_product({parts}): {line}"
        if name == "matmul":
            with self.watcher.numpys_loop(call):
                self.out.line(line)
        else:  # NumPy's loops for LAPACK lower the flags, and raise some of their own
            self.out.line("raised = take_flags()", line, "take_flags()", "with_flags(raised, 0)")

    def call_library(self, node: Node) -> None:
        program, values = self.program, self.values
        given = []
        for operand in node.args:
            if operand.is_array:
                strides = (values.stride(operand, axis) for axis in range(len(operand.shape)))
                given += [values.passed(operand, operand)[0], *self.extents(operand), *strides]
            else:
                given += words.split(self.scalar(operand), operand.dtype)
        at, in_loop = program.outputs_at, self.is_repeated(node)
        site = self.calls[node] = CallSite(
            node.attr, at, at + len(given), in_loop, node.op is OUTPUT
        )
        program.passes_heap |= site.passes_heap
        end = max(site.end, site.place_of(len(node.attr.results)))
        program.frame_words = max(program.frame_words, end)
        busy = self.busy_mask(node, wanted=len(node.attr.results))
        self.out.put(frame.REQUEST, [str(len(program.sites)), busy])
        program.sites.append(site)
        self.out.put(site.at, given)
        self.out.line(f"fuel -= {_LIBRARY_WORK}")
        self.out.line(f"{self.scalar(node)} = ask(frame) != 0")

    def take_result(self, node: Node) -> None:
        site = self.calls[node.args[0]]
        if node.op is p.RESULT_EXTENT:
            number, axis = node.attr
            self.out.line(f"{self.scalar(node)} = frame[{site.place_of(number) + 1 + axis}]")
        elif node.is_array:
            self.out.line(f"{self.values.handle(node)} = frame[{site.place_of(node.attr)}]")
            self.take_buffer(node)
            self.computed.add(node)
        else:
            value = words.read(site.place_of(node.attr), node.dtype)
            self.out.line(f"{self.scalar(node)} = {value}")

    def launch(self, kernel: Kernel) -> None:
        out, program = self.out, self.program
        extent, work = (
            w.index_text(term, self.values.term) for term in (kernel.extent, kernel.work)
        )
        out.line(
            f"work = ({work}) * {self.scalar(kernel.steps)}" if kernel.steps else f"work = {work}"
        )
        out.line("fuel -= work")
        out.line(*[f"return_unless(work < {_WORK_FOR_OWN_THREADS})"] * (self.own is not None))
        chunks, most = out.name(kernel, "chunks"), f"({extent}) // {kernel.shortest_chunk}"
        if kernel.shares:  # which one thread must clear and combine
            most = f"min({most}, 2 + ({extent}) // {_ROWS_PER_PAIR_OF_SHARES} * 2)"
        if kernel.tile:
            rows = self.scalar(kernel.tile)
            out.line(f"{rows} = min({extent}, {_TILE_WORK} // (work // max({extent}, 1) + 1))")
            out.line(f"{rows} = select({rows} > 64, {rows} & -64, max({rows}, 1))")  # whole vectors
            most = f"min({most}, {_MAX_TILE_BUFFERS})" if kernel.local else most
        out.line(f"{chunks} = " + (f"chunks_for({most}, work)" if kernel.split else "1"))
        program.is_threaded |= kernel.split is not None
        scratch = {
            row: [chunks, w.operand_text(length, self.values.term)]
            for row, length in kernel.scratch.items()
        }
        self.allocate_for(kernel, scratch)

        totals = kernel.totals
        for count, total in enumerate(totals):
            place = f"advanced(frame, {frame.VARIABLE_PART + frame.MAX_CHUNKS * count})"
            out.line(
                f"{self.scalar(total)}_shares = pointer({place}, {w.element_name(total.dtype)})"
            )
        source = KernelEmitter(kernel, program.watch).source()
        arguments = [
            self.values.term(one)
            if isinstance(one, Term)
            else self.values.name(one) + "_shares" * (one in totals)
            for one in source.arguments
        ]
        arguments += ["frame", str(source.site)] if source.site else []
        with self.address_of(kernel, source) as address:
            for array, shares in kernel.shares.items():
                identity = w.literal(array.attr.identity(array.dtype), array.dtype)
                with out.block(f"for place in range({' * '.join(scratch[shares])})"):
                    out.line(w.store(self.values.name(shares), "place", identity, array.dtype))
            job = f"frame[{frame.POOL}], {address}, {extent}, {chunks}"
            if kernel.split and self.may_be_dropped(kernel):
                region = f"select(work > {frame.LONG_KERNEL}, frame[{frame.ADDRESS}], 0)"
                out.line(f"launch({job}, {region}, {w.tuple_text(arguments)})")
                with out.block(f"if frame[{frame.ERROR}] != 0"):
                    self.leave(self.plan.fallback[kernel.nodes[0]], None, True)
            else:
                out.line(f"launch({job}, 0, {w.tuple_text(arguments)})")
        self.computed.update(kernel.nodes)
        for array, shares in kernel.shares.items():
            self.combine_arrays(array, shares, *scratch[shares])
        for total in totals:
            self.combine_shares(self.scalar(total), total.attr.combine, total.dtype, chunks)

    @contextlib.contextmanager
    def address_of(self, kernel: Kernel, source: KernelSource) -> Iterator[str]:
        """Round a launch. If a screen raises a flag, the exact kernel does it again and stays."""
        out, program = self.out, self.program
        screen = source.site and self.may_run_twice(kernel) and program.watch.screen(kernel)
        if kernel not in self.addresses:
            first = KernelEmitter(kernel, screen).source(called_like=source) if screen else source
            self.addresses[kernel] = program.add_kernel(first.text), len(program.exact_kernels)
            program.exact_kernels += [source.text] * bool(screen)
        quick, number = self.addresses[kernel]
        if not screen:
            yield quick
            return
        exact = f"frame[{frame.VARIABLE_PART + self.share_words + number}]"
        with out.block("while True"):
            out.line("take_flags()")
            yield f"select({exact} != 0, {exact}, {quick})"
            with out.block(f"if not rarely((take_flags() != 0) & ({exact} == 0))"):
                out.line("break")
            out.put(frame.REQUEST, [str(frame.EXACT_KERNEL), str(number)])
            out.line(f"{exact} = ask(frame)")
            with out.block(f"if {exact} == 0"):
                out.line("break")

    def may_run_twice(self, kernel: Kernel) -> bool:
        made = {node for node in kernel.nodes if node not in self.computed}
        return made.union(kernel.scratch).issuperset(updated_by(kernel.body))

    def may_be_dropped(self, kernel: Kernel) -> bool:
        """Whether stopping it halfway leaves nothing that the user could see."""
        frame_state = self.plan.resumable[kernel.nodes[0]]
        written = (base for node in kernel.nodes for base in writes_in(node))
        return frame_state is not None and not any(spoils(base, frame_state) for base in written)

    def combine_arrays(self, array: Node, shares: Node, chunks: str, length: str) -> None:
        out, name, dtype = self.out, self.values.name(array), array.dtype
        total = f"{name}_total"
        with out.block(f"for place in range({' * '.join(self.extents(array))})"):
            out.line(f"{total}_shares = advanced({self.values.name(shares)}, place)")
            self.combine_shares(total, array.attr.combine, dtype, chunks, f"chunk * {length}")
            out.line(w.store(name, "place", total, dtype))

    def combine_shares(
        self, total: str, combine: Elementwise, dtype: DType, chunks: str, place: str = "chunk"
    ) -> None:
        self.out.line(f"{total} = {w.load(f'{total}_shares', '0', dtype)}")
        with self.out.block(f"for chunk in range(1, {chunks})"):
            self.out.line(f"{total}_share = {w.load(f'{total}_shares', place, dtype)}")
            self.out.line(
                f"{total} = {w.operation(combine, [total, f'{total}_share'], dtype, dtype)}"
            )
