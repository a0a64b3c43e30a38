"""Writes a region's driver: its control flow, scalar code and exits."""

import contextlib
import copy
from collections.abc import Callable, Collection, Iterator, Sequence

from ...infer.frame_states import can_restart
from ...ir.control import ASSUME, FRAME_STATE, GUARD, IF, LOOP, POLL, SKIPPED, TEST, TRIPS
from ...ir.errors import Declined
from ...ir.nodes import CONSTANT, EXTRACT, TUPLE, FuncGraph, Node, Op
from ...ir.types import INT
from ...loops.plan import Plan
from ...ops.builder import RESTART, Exit, is_arithmetic
from ...ops.primitives import elementwise as e
from ...ops.primitives import functions
from ...ops.primitives.arrays import LIBRARY, LOAD, STORE, VIEW, makes_array
from ...ops.primitives.boxes import unboxes
from ...ops.primitives.elementwise import Elementwise
from ...ops.primitives.host import CLOCK
from ...passes.counted_loops import exact_trips
from ...passes.utils.queries import reached, results_of
from ..abi import frame
from . import heap_emitter, passing, words
from . import writer as w
from .array_emitter import ArrayEmitter
from .draw_emitter import DrawEmitter
from .driver_values import DriverValues
from .program import ExitPoint, Program, unpacked_axes
from .watching import Watch

# A driver is Python, which allows 20 nested loops and 100 indents. Each `elif` takes one.
_MAX_LOOPS, _MAX_DEPTH = 18, 90
_STRAIGHT = {ASSUME, EXTRACT, FRAME_STATE, IF, LOAD, STORE, TRIPS, TUPLE, VIEW}


def check_nesting(graph: FuncGraph, loops: int = 0, depth: int = 0) -> None:
    if loops > _MAX_LOOPS or depth > _MAX_DEPTH:
        raise Declined("loops and branches nest too deeply once inlined", span=graph.span)
    for node in graph.nodes:
        for inner in node.graphs:
            check_nesting(inner, loops + (node.op is LOOP), depth + 1)


class DriverEmitter:
    header = w.HEADER
    array_emitter: Callable[..., ArrayEmitter] = ArrayEmitter

    def __init__(self, plan: Plan, watch: Watch) -> None:
        self.plan = plan
        self.program = program = Program(watch=watch)
        self.begin_module(plan.graph)
        self.arrays = self.array_emitter(
            plan, program, self.values, self.out, self.leave, self.watcher
        )
        self.counts_views = bool(self.values.tagged_views)
        program.kernels_at = frame.VARIABLE_PART + self.arrays.scratch_words
        self.links: dict[Node, int] = {}  # where each function's address is; what it shares follows
        self.saved_at = 0  # where `SAVE_FIELDS` leaves them
        self.function: Node | None = None  # the one being written

    def begin_module(self, graph: FuncGraph) -> None:
        self.out = w.Writer()
        self.origins: list[tuple[int, Node]] = []
        self.held: dict[Node, str] = {}  # the variable that stands for a load's or store's element
        self.resumes_at: dict[Node, Node] = {}  # for guards that leave for another frame state
        self.values = DriverValues(graph, self.out)
        self.scalar = self.values.scalar
        self.watcher = self.program.watch.over(self.out, self.scalar)
        self.draws = DrawEmitter(graph, self.values, self.out)

    def emit(self) -> Program:
        program, graph = self.program, self.plan.graph
        position = self.read_inputs()
        for node in graph.walk():
            if node.op is functions.INVOKE:
                self.links[node] = position
                position += 1 + passing.width(self.values, passing.shared_by(node.graphs[0]))
        self.saved_at = position
        saves = (node.attr for node in graph.walk() if node.op is functions.SAVE_FIELDS)
        position += max((passing.width(self.values, fields) for fields in saves), default=0)
        program.outputs_at = program.frame_words = position
        program.uses_heap = self.arrays.boxes or any(map(heap_emitter.uses_heap, graph.walk()))
        program.unboxes, program.can_restart = unboxes(graph), can_restart(graph)
        self.out.line(f"fuel = {frame.FUEL}")
        if self.counts_views:
            self.out.line("views = 0")
        self.out.line(*[heap_emitter.OPENING] * program.uses_heap)
        self.draws.start()
        self.nodes(graph)
        self.watcher.leaving()
        self.leave(graph.result, None)
        program.driver, program.origins = self.module(), self.origins
        return program

    def module(self) -> str:
        is_light = not self.function and _leaves_work_to_kernels(self.plan)
        signature = "pointer_to(int64)" + ", optimise=False" * is_light
        imports = heap_emitter.HEADER * (self.program.uses_heap or bool(self.links))
        return self.out.module(imports + self.header, signature, ["frame"])

    def read_inputs(self) -> int:
        """Take the parameters from the frame, and give the position after the last."""
        position = self.program.kernels_at + self.arrays.kernel_count
        for param in self.plan.graph.params:
            if param.is_array:
                strides = range(position + 1, position + 1 + len(unpacked_axes(param.array_type)))
                values = [
                    self.input_pointer(param, position),
                    str(-1 - param.attr.source),
                    "0",
                    *(f"frame[{word}]" for word in strides),
                ]
                position = strides.stop
            else:
                values = [words.read(position, param.dtype)]
                position += words.width(param.dtype)
            self.out.move(self.values.variables(param), values)
        return position

    def input_pointer(self, param: Node, position: int) -> str:
        return f"data_of(frame[{position}], {w.element_name(param.dtype)})"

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
            self.out.move([f"{target}_next" for target in targets], texts)
            texts = [f"{target}_next" for target in targets]
        self.out.move(targets, texts)

    # Statements

    def nodes(self, graph: FuncGraph, without: Collection[Op | Node] = ()) -> None:
        out = self.out
        for node in (n for n in graph.nodes if n.op not in without and n not in without):
            self.origins.append((len(out.lines), node))
            if not is_arithmetic(node):
                self.watcher.used(node.args)
            self.draws.emit(node)
            if self.arrays.emit(node):
                continue
            if is_arithmetic(node):
                self.compute(node)
            elif node in self.values.tagged_views:
                out.line(f"{self.values.tag(node)} = views = views + 1")
            elif node.op is LOAD:
                self.load(node)
            elif node.op is STORE:
                self.store(node)
            elif node.op is GUARD:
                frame_state = self.resumes_at.get(node, node.args[1])
                self.leave_unless(self.scalar(node.args[0]), frame_state, node.attr)
            elif node.op is POLL:
                self.poll(node, f"fuel - {fuel_for(graph)}")
            elif node.op is TEST:
                # Python would drop a constant test, and `numba.cfunc` needs a way out of each loop.
                test = self.scalar(node.args[0])
                with out.block(f"if not {'boolean(True)' if test == 'True' else test}"):
                    out.line("break")
            elif node.op is IF:
                self.branch(node, results_of(node, graph))
            elif node.op is LOOP:
                self.loop(node, results_of(node, graph))
            elif heap_emitter.uses_heap(node):
                self.out.line(*heap_emitter.heap_lines(node, self.values))
            elif node.op in (functions.INVOKE, functions.RECURSE):
                self.call(node, [n for n in graph.nodes if n.args[:1] == (node,)])
            elif node.op is functions.SAVE_FIELDS:
                out.put(self.saved_at, passing.passed(self.values, node.args, node.attr))
            elif node.op is functions.RETURN:
                self.send(node.args, node.attr)
            elif node.op is SKIPPED:
                self.count_laps(self.plan.timeline.loops_round(node)[0], self.scalar(node.args[0]))
            elif node.op is CLOCK:
                out.line(f"{self.scalar(node)} = clock(int64({node.attr}))")
            elif node.op is functions.DEPTH_LEFT:
                out.line(f"{self.scalar(node)} = frame[{frame.DEPTH_LEFT}]")

    def compute(self, node: Node) -> None:
        assert isinstance(node.op, Elementwise)
        out, operands = self.out, self.out.operands(node.op, node.args, self.scalar)
        if _wraps_index(node):  # a branch, so that the address need not wait for it
            operands[0] = f"rarely({operands[0]})"
        value = w.operation(node.op, operands, node.args[-1].dtype, node.dtype)
        if _wraps_round(node):
            value = f"near_remainder({', '.join(operands)})"
        if key := self.plan.repeated.get(node):
            entry = out.name((node, "entry"), "entry")
            out.line(f"{entry} = memo_entry(int64({self.scalar(key)}))")
            with out.block(f"if rarely({entry}[0] != bits_of({operands[0]}))"):
                out.line(f"put({entry}, 0, ({operands[0]}, {value}))")
            value = words.read(1, node.dtype, entry)
        out.line(f"{self.scalar(node)} = {value}")
        self.watcher.computed(node)

    def place(self, array: Node, *index: Node) -> tuple[str, str]:
        return self.values.name(array), self.values.offset(array, index)

    def load(self, node: Node) -> None:
        value = self.held.get(node) or w.load(*self.place(*node.args), node.dtype)
        self.out.line(f"{self.scalar(node)} = {value}")

    def store(self, node: Node) -> None:
        array, stored, *index = node.args
        if held := self.held.get(node):
            self.out.line(f"{held} = {w.type_name(array.dtype)}({self.scalar(stored)})")
        else:
            self.out.line(w.store(*self.place(array, *index), self.scalar(stored), array.dtype))

    def branch(self, node: Node, results: list[Node]) -> None:
        for header, arm in zip(
            (f"if {self.scalar(node.args[0])}", "else"), node.graphs, strict=True
        ):
            with self.out.block(header), self.watcher.block():
                self.nodes(arm)
                self.fill_phis(results, [arm.outputs[result.attr] for result in results])

    def loop(self, node: Node, results: list[Node]) -> None:
        (body,) = node.graphs
        self.fill_phis(body.params, node.args)
        trips = None if self.draws.families else exact_trips(body)
        left = self.out.name((body, "left"), "left")
        if trips:
            self.out.line(f"{left} = {self.scalar(trips)}")
        self.before_loop(node)
        if node in self.plan.graph.nodes:
            self.out.line("laps = 0")
        with self.out.block("while True"):
            self.before_iterations(node, is_counted=trips is not None)
            if trips:
                self.strip(node, left)
            else:
                self.iteration(body)
                self.count_laps(node, "1")
        self.fill_phis(results, [body.params[result.attr] for result in results])

    def count_laps(self, loop: Node, count: str) -> None:
        if loop in self.plan.graph.nodes:
            self.out.line(f"frame[{frame.LAPS}] = laps = laps + {count}")

    def before_loop(self, loop: Node) -> None:
        """For a target that runs some loops in another way."""

    def before_iterations(self, loop: Node, is_counted: bool) -> None:
        """At the top of the loop. One that `is_counted` keeps its variable `left` up to date."""

    def iteration(self, body: FuncGraph, without: Collection[Op | Node] = ()) -> None:
        with self.watcher.block():
            self.nodes(body, without)
        swaps = any(value.is_array or value in body.params for value in body.outputs)
        self.fill_phis(body.params, body.outputs, at_once=swaps)

    def strip(self, loop: Node, left: str) -> None:
        """Some iterations with no poll and no test between them, which LLVM can vectorise."""
        (body,) = loop.graphs
        out, count = self.out, self.out.name((body, "count"), "count")
        out.line(f"{count} = select({left} < STRIP, {left}, STRIP)")
        with out.block(f"if {count} <= 0"):
            out.line("break")
        out.line(f"{left} -= {count}")
        self.poll(next(n for n in body.nodes if n.op is POLL), "fuel")
        self.count_laps(loop, count)
        inner = [
            node for node in body.walk() if node.op not in (POLL, TEST) or node not in body.nodes
        ]
        is_straight = all(map(_is_straight, inner))
        carried = (*body.params, *(node for node in inner if node in self.plan.accumulators))
        has_lanes = is_straight and not any(one.type and one.dtype.kind in "fc" for one in carried)
        computed = list(filter(is_arithmetic, inner))
        vectorised = self.watcher.vectorised(computed) if has_lanes else contextlib.nullcontext()
        with self.in_registers(inner * is_straight), vectorised, out.block(f"while {count} > 0"):
            out.line(f"{count} -= 1")
            out.line(f"fuel -= {fuel_for(body)}")
            self.iteration(body, without=(POLL, TEST))

    @contextlib.contextmanager
    def in_registers(self, nodes: Sequence[Node]) -> Iterator[None]:
        """Round code with no way out, holds the elements that it accumulates in variables."""
        firsts = {node: first for node in nodes if (first := self.plan.accumulators.get(node))}
        names = {first: self.out.name((first, "held"), "held") for first in firsts.values()}
        for first, name in names.items():
            self.out.line(f"{name} = {w.load(*self.place(*first.args), first.dtype)}")
        self.held = {node: names[first] for node, first in firsts.items()}
        yield
        self.held = {}
        for first, name in names.items():
            self.out.line(w.store(*self.place(*first.args), name, first.dtype))

    def poll(self, node: Node, fuel: str) -> None:
        self.out.line(f"fuel = refuel(frame, {fuel}, {len(self.program.exits)})")
        self.leave_unless("fuel >= 0", node.args[0], None)

    # Recursion

    def call(self, node: Node, users: list[Node]) -> None:
        invoked = (node.op is functions.RECURSE and self.function) or node
        out, link = self.out, self.links[invoked]
        if node.op is functions.INVOKE:
            self.program.functions[link] = self.function_text(node)
            out.put(link + 1, passing.passed(self.values, passing.shared_by(node.graphs[0])))
        self.send(node.args, invoked.graphs[0].params)
        allocates = any(map(makes_array, invoked.graphs[0].walk()))
        with self.arrays.kept_from(node) if allocates else contextlib.nullcontext():
            out.line(f"invoke(frame[{link}], frame)")
        with out.block(f"if rarely(frame[{frame.EXIT}] != 0)"):
            if self.function:
                out.line("return")
            else:  # after an interrupt, the poll that follows leaves
                out.line(f"return_unless(frame[{frame.ERROR}] != 0)")
                out.put(frame.FUEL_LEFT, ["-1"])
        self.receive([user for user in users if user.op is functions.RESULT])
        saved = [user for user in users if user.op is functions.SAVED_FIELD]
        self.out.line(*passing.received(self.values, saved, self.saved_at))

    def send(self, nodes: Sequence[Node], phis: Sequence[Node]) -> None:
        program, values = self.program, passing.passed(self.values, nodes, phis)
        program.frame_words = max(program.frame_words, program.outputs_at + len(values))
        self.out.put(program.outputs_at, values)
        self.out.put(frame.FUEL_LEFT, ["fuel"])
        if self.counts_views:
            self.out.put(frame.VIEWS, ["views"])

    def receive(self, nodes: Sequence[Node]) -> None:
        self.out.line(*passing.received(self.values, nodes, self.program.outputs_at))
        self.out.line(f"fuel = frame[{frame.FUEL_LEFT}]")
        self.out.line(*[f"views = frame[{frame.VIEWS}]"] * self.counts_views)

    def function_text(self, node: Node) -> str:
        (body,), inner = node.graphs, copy.copy(self)
        inner.function = node
        inner.begin_module(body)
        inner.arrays = self.arrays.writing(inner.values, inner.out, inner.leave, inner.watcher)
        inner.draws.start()
        inner.receive(body.params)
        inner.out.line(
            *passing.received(inner.values, passing.shared_by(body), self.links[node] + 1)
        )
        inner.out.line(*[heap_emitter.OPENING] * self.program.uses_heap)
        inner.nodes(body)
        return inner.module()

    # Exits

    def leave_unless(self, condition: str, frame_state: Node, why: Exit | None) -> None:
        if self.draws.families:  # there may be draws to take back
            with self.out.block(f"if not ({condition})"):
                self.leave(frame_state, why)
            return
        outputs = self.add_exit(frame_state, why, resumable=True)
        values = w.tuple_text([str(len(self.program.exits)), "fuel", *outputs])
        self.out.line(f"exit_unless({condition}, frame, {self.program.outputs_at}, {values})")

    def leave(self, frame_state: Node, why: Exit | None, resumable: bool = True) -> None:
        outputs = self.add_exit(frame_state, why, resumable)
        self.draws.leave(self.program.exits[-1].frame_state)
        self.out.put(self.program.outputs_at, outputs)
        self.out.put(frame.EXIT, [str(len(self.program.exits)), "fuel"])
        self.out.line("return")

    def add_exit(self, frame_state: Node, why: Exit | None, resumable: bool) -> list[str]:
        """Record the exit, and give the words that it must leave in the frame."""
        program = self.program
        if self.function:  # a pass may have found it a frame state outside, which is out of reach
            frame_state = next(node for node in self.plan.graph.nodes if node.attr is RESTART)
        scalars, arrays = self.needed_by(frame_state)
        values = [word for one in scalars for word in words.split(self.scalar(one), one.dtype)]
        for array in arrays:
            pointer, handle, tag, *strides = self.values.passed(array, array)
            values += [handle, tag, pointer, *strides]
        program.exits.append(ExitPoint(frame_state, scalars, arrays, why, resumable))
        program.frame_words = max(program.frame_words, program.outputs_at + len(values))
        return values

    def needed_by(self, frame_state: Node) -> tuple[list[Node], list[Node]]:
        """What the host cannot work out by itself: it has the inputs, and builds lazy arrays."""
        inputs = set(self.plan.graph.params)

        def parts(node: Node) -> Sequence[Node]:
            if node in inputs or node.op is CONSTANT:
                return ()
            return node.inputs if self.is_left_to_host(node) else node.shape

        found = reached(frame_state.args, parts)
        own = [node for node in found if node not in inputs and node.op is not CONSTANT]
        arrays = [node for node in own if node.is_array and not self.is_left_to_host(node)]
        return [node for node in own if not node.is_array], arrays

    def is_left_to_host(self, array: Node) -> bool:
        if array.op is VIEW:
            return array not in self.values.tagged_views
        return makes_array(array) and array not in self.arrays.computed


def fuel_for(graph: FuncGraph) -> int:
    return 2 * sum(1 for _ in graph.walk())


def _leaves_work_to_kernels(plan: Plan) -> bool:
    """Whether each iteration of each loop makes a call, beside which the rest hardly counts."""
    launches = {kernel.nodes[-1] for kernel in plan.kernels}

    def always_calls(node: Node) -> bool:
        is_call = node in launches or node.op is LIBRARY
        return is_call or (node.op is LOOP and any(map(always_calls, node.graphs[0].nodes)))

    return all(always_calls(node) for node in plan.graph.walk() if node.op is LOOP)


def _is_straight(node: Node) -> bool:
    """Whether it neither calls out nor leaves."""
    return is_arithmetic(node) or node.op in _STRAIGHT


def _wraps_index(node: Node) -> bool:
    if node.op is not e.SELECT or node.type != INT:
        return False
    test, wrapped, index = node.args
    return test.op is e.LESS and test.args[0] is index and wrapped.op is e.ADD


def _wraps_round(node: Node) -> bool:
    """As in `(i + 1) % n`, where a division is seldom needed."""
    if node.op is not e.REMAINDER or node.dtype != INT.dtype:
        return False
    dividend, divisor = node.args
    is_sum = dividend.op in (e.ADD, e.SUBTRACT) and all(
        term.op not in (e.MULTIPLY, e.LEFT_SHIFT) for term in dividend.args
    )
    return is_sum and divisor.op is not CONSTANT
