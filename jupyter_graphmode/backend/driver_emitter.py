"""Writes a region's driver: control flow, scalar code, guards, allocations and kernel launches."""

from collections.abc import Sequence

from ..ir.control import GUARD, IF, LOOP, POLL, TEST
from ..ir.errors import Declined
from ..ir.nodes import CONSTANT, EXTRACT, FuncGraph, Node
from ..ir.types import DType
from ..loops.fusion import needs_no_kernel
from ..loops.nests import Kernel
from ..loops.plan import Plan
from ..loops.terms import Term
from ..ops.builder import Exit, is_arithmetic
from ..ops.elementwise import Elementwise
from ..ops.primitives import FILL, LOAD, STORE, VIEW, makes_array
from . import frame
from . import writer as w
from .driver_values import DriverValues
from .kernel_emitter import emit_kernel
from .program import ExitPoint, Program, Site, unpacked_axes

_NO_MEMORY = "there is not enough memory"
# A driver is Python, which allows 20 nested loops and 100 indents. Each `elif` takes one.
_MAX_LOOPS, _MAX_DEPTH = 18, 90


def emit_program(plan: Plan) -> Program:
    _check_nesting(plan.graph, loops=0, depth=0)
    return _DriverEmitter(plan).emit()


def _check_nesting(graph: FuncGraph, loops: int, depth: int) -> None:
    if loops > _MAX_LOOPS or depth > _MAX_DEPTH:
        raise Declined("loops and branches nest too deeply once inlined", span=graph.span)
    for node in graph.nodes:
        for inner in node.graphs:
            _check_nesting(inner, loops + (node.op is LOOP), depth + 1)


def _tuple(items: Sequence[str]) -> str:
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


class _DriverEmitter:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.out = w.Writer()
        self.values = DriverValues(plan.graph, self.out)
        self.scalar = self.values.scalar
        self.program = program = Program()
        self.kernels_at: dict[Node, list[Kernel]] = {}
        for kernel in plan.kernels:
            self.kernels_at.setdefault(kernel.nodes[-1], []).append(kernel)
        self.allocated: set[Node] = set()
        self.computed: set[Node] = set()
        totals = (sum(not node.is_array for node in k.nodes) for k in plan.kernels)
        program.kernels_at = frame.VARIABLE_PART + frame.MAX_CHUNKS * max(totals, default=0)

    def emit(self) -> Program:
        program, graph = self.program, self.plan.graph
        program.outputs_at = program.frame_words = self.read_inputs()
        self.out.line(f"fuel = {frame.FUEL}")
        if self.values.tagged_views:
            self.out.line("views = 0")
        self.nodes(graph)
        self.leave(graph.result, None)
        head = ["@native(pointer_to(int64))", "def run(frame):"]
        program.driver = w.HEADER + "\n".join([*head, *self.out.lines, ""])
        return program

    def read_inputs(self) -> int:
        """Take the parameters from the frame, and give the position after the last."""
        position = self.program.kernels_at + len(self.plan.kernels)
        for param in self.plan.graph.params:
            if param.is_array:
                strides = range(position + 1, position + 1 + len(unpacked_axes(param.array_type)))
                values = [
                    f"data_of(frame[{position}], {w.element_name(param.dtype)})",
                    str(-1 - param.attr.source),
                    "0",
                    *(f"frame[{word}]" for word in strides),
                ]
                position = strides.stop
            else:
                values = [f"read(frame[{position}], {w.type_name(param.dtype)})"]
                position += 1
            self.move(self.values.variables(param), values)
        return position

    def move(self, targets: Sequence[str], values: Sequence[str]) -> None:
        for target, value in zip(targets, values, strict=True):
            if target != value:
                self.out.line(f"{target} = {value}")

    def fill_phis(
        self, phis: Sequence[Node], values: Sequence[Node], at_once: bool = False
    ) -> None:
        targets = [name for phi in phis for name in self.values.variables(phi)]
        texts = [
            text
            for phi, value in zip(phis, values, strict=True)
            for text in self.values.passed(value, phi)
        ]
        if at_once:
            self.move([f"{target}_next" for target in targets], texts)
            texts = [f"{target}_next" for target in targets]
        self.move(targets, texts)

    # Statements

    def nodes(self, graph: FuncGraph) -> None:
        out = self.out
        for node in graph.nodes:
            if node in self.kernels_at:
                for kernel in self.kernels_at[node]:
                    self.launch(kernel)
            elif node in self.plan.stored and needs_no_kernel(node):
                self.allocate(node, self.extents(node), at=node, first=node)
                self.computed.add(node)
            elif is_arithmetic(node):
                assert isinstance(node.op, Elementwise)
                operands = [self.scalar(arg) for arg in node.args]
                value = w.operation(node.op, operands, node.args[-1].dtype, node.dtype)
                out.line(f"{self.scalar(node)} = {value}")
            elif node in self.values.tagged_views:
                out.line(f"{self.values.tag(node)} = views = views + 1")
            elif node.op is LOAD:
                array, *index = node.args
                value = w.load(
                    self.values.name(array), self.values.offset(array, index), node.dtype
                )
                out.line(f"{self.scalar(node)} = {value}")
            elif node.op is STORE:
                array, stored, *index = node.args
                place = self.values.name(array), self.values.offset(array, index)
                out.line(w.store(*place, self.scalar(stored), array.dtype))
            elif node.op is GUARD:
                with out.block(f"if not {self.scalar(node.args[0])}"):
                    self.leave(node.args[1], node.attr)
            elif node.op is POLL:
                self.poll(node, graph)
            elif node.op is TEST:
                with out.block(f"if not {self.scalar(node.args[0])}"):
                    out.line("break")
            elif node.op is IF:
                self.branch(node, _results(node, graph))
            elif node.op is LOOP:
                self.loop(node, _results(node, graph))

    def branch(self, node: Node, results: list[Node]) -> None:
        for header, arm in zip(
            (f"if {self.scalar(node.args[0])}", "else"), node.graphs, strict=True
        ):
            with self.out.block(header):
                self.nodes(arm)
                self.fill_phis(results, [arm.outputs[result.attr] for result in results])

    def loop(self, node: Node, results: list[Node]) -> None:
        (body,) = node.graphs
        self.fill_phis(body.params, node.args)
        with self.out.block("while True"):
            self.nodes(body)
            swaps = any(value.is_array or value in body.params for value in body.outputs)
            self.fill_phis(body.params, body.outputs, at_once=swaps)
        self.fill_phis(results, [body.params[result.attr] for result in results])

    def poll(self, node: Node, graph: FuncGraph) -> None:
        self.out.line(f"fuel -= {2 * sum(1 for _ in graph.walk())}")
        with self.out.block("if rarely(fuel < 0)"):
            self.out.line(f"fuel = {frame.FUEL}")
            with self.out.block("if not poll(frame)"):
                self.leave(node.args[0], None)

    def leave(self, checkpoint: Node, why: Exit | None, resumable: bool = True) -> None:
        program = self.program
        scalars, arrays = self.needed_by(checkpoint)
        values = [self.scalar(scalar) for scalar in scalars]
        for array in arrays:
            pointer, handle, tag, *strides = self.values.passed(array, array)
            values += [handle, tag, pointer, *strides]
        program.exits.append(ExitPoint(checkpoint, scalars, arrays, why, resumable))
        program.frame_words = max(program.frame_words, program.outputs_at + len(values))
        self.put(program.outputs_at, values)
        self.put(frame.EXIT, [str(len(program.exits)), "fuel"])
        self.out.line("return")

    def put(self, position: int, values: Sequence[str]) -> None:
        if values:
            self.out.line(f"put(frame, {position}, {_tuple(values)})")

    def needed_by(self, checkpoint: Node) -> tuple[list[Node], list[Node]]:
        """What the host cannot work out by itself: it has the inputs, and can apply formulas."""
        scalars, arrays = [], []
        seen, pending = set(self.plan.graph.params), list(checkpoint.args)
        while pending:
            node = pending.pop()
            if node in seen or node.op is CONSTANT:
                continue
            seen.add(node)
            if not node.is_array:
                scalars.append(node)
            elif self.is_left_to_host(node):
                pending += node.inputs
            else:
                arrays.append(node)
                pending += node.shape
        return scalars, arrays

    def is_left_to_host(self, array: Node) -> bool:
        if array.op is VIEW:
            return array not in self.values.tagged_views
        return makes_array(array) and array not in self.computed

    # Kernels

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
        self.put(frame.REQUEST, [str(len(sites)), f"mask_of({_tuple(handles)})", *extents])
        sites.append(Site(array.array_type, zeroed, bool(plan.timeline.loops_round(at))))
        pointer, handle, tag = self.values.variables(array)
        out.line(f"{handle} = acquire(frame, {len(extents)}, {array.dtype.itemsize}, {zeroed})")
        with out.block(f"if {handle} == 0"):
            self.leave(plan.fallback[first], Exit(_NO_MEMORY, at.span), bool(plan.resumable[first]))
        self.move(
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
        out.line(f"launch(frame[{frame.POOL}], {address}, {extent}, {chunks}, {_tuple(arguments)})")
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


def _results(node: Node, graph: FuncGraph) -> list[Node]:
    return [user for user in graph.nodes if user.op is EXTRACT and user.args[0] is node]
