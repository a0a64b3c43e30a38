"""Specialises a region on live values: infers types, inlines calls and places guards.

It runs the lifted graph abstractly. What is known now (modules, functions, tuples, constants) is
evaluated away, and what is not becomes typed nodes, through the definitions in `ops/`. A round that
learns something about the whole region, such as what a list holds, is followed by another.
"""

import ast
import builtins
import functools
from collections.abc import Callable, Sequence

from ..frontend import python_ops as py
from ..frontend.cpython.interpret import INTERPRET
from ..frontend.cpython.source import FunctionSource
from ..frontend.parser.closures import CLOSURE
from ..frontend.parser.native import Point
from ..ir.control import FRAME_STATE, IF, POLL, TEST, TRIPS, WHILE
from ..ir.errors import Abandoned, Declined, NotConstant
from ..ir.nodes import CONSTANT, EXTRACT, TUPLE, UNBOUND, FuncGraph, Marker, Node, Op
from ..ir.trace import Trace
from ..ops.builder import OUTPUT, Builder
from ..ops.containers import heap
from ..ops.inputs.entry import Entry
from ..ops.merging import Unreached, bound, choose, for_each_alternative, repeat
from ..ops.numpy.components import part_of_item, reading_components
from ..ops.primitives import elementwise as e
from ..ops.primitives.arrays import LIBRARY
from ..ops.primitives.folding import known
from ..ops.python import contexts, fields, iteration, numbers, sequences
from ..ops.python.keywords import named
from ..ops.python.tickets import iterator
from ..ops.values import Display, Generator, Slice, Value, Variant, literal
from . import inline, outer_names
from .arms import usual_arms
from .calls import Calls, private_nodes
from .closures import closed, make_closure
from .frame_states import Frame, Unwinding, can_restart, captured, closures_in, final_state
from .generators import Generators
from .operations import OPERATIONS, perform
from .recursion import Recursion
from .short_loops import is_worth_unrolling

MAX_NODES = 20_000
_MAX_INLINED = 6000  # steps of a round, where the functions could compile by themselves
_MAX_ROUNDS = 16
_FEW_TRIPS = 8
_LIKELY_CALLS = 20_000  # of a recursive function, whose calls no hook could afford to count


class LeftToCallee(Abandoned):
    """The functions that it calls are not worth compiling again at each call."""


def infer(
    region: FuncGraph,
    outputs: tuple[str, ...],
    entry: Entry,
    trace: Trace | None = None,
    has_hooks: Callable[[Frame], bool] | None = None,
    is_loop: bool = False,
) -> FuncGraph:
    """The typed graph, whose result is a frame state with what was returned and the `outputs`.

    Given `has_hooks`, a function of which it holds does not have a long loop inlined twice, unless
    the region `is_loop`. Nor may such functions add up to much: their own regions compile apart.
    """
    recursive: set[FunctionSource] = set()
    for _ in range(_MAX_ROUNDS):
        entry.start_round()
        inference = Inference(entry, outputs, recursive, trace or Trace(), has_hooks)
        inference.outermost_loops = None if is_loop else set()
        b = inference.b
        try:
            returned, *values = inference.run(region, ())
            outer_names.require_no_alias(b, outputs)
            state = final_state(returned, outputs, values, fields.assigned(b), inference.frame)
            if not is_loop and closures_in((returned, *values)):  # Python's would have hooks
                raise Declined("defining a function is not compiled", "define it before the loop")
        except Declined as declined:
            declined.statement = inference.frame.point and inference.frame.point.statement
            if isinstance(declined, Abandoned):
                raise  # with no tests of layouts that are only half known
            if entry.fixpoint.is_reached:
                entry.finish()
                raise
        else:
            if entry.may_print and _would_hold_output_back(entry.graph):
                entry.may_print = entry.fixpoint.is_reached = False
            if entry.fixpoint.is_reached:
                entry.graph.result = b.emit(FRAME_STATE, *state)
                entry.finish()
                return entry.graph
            entry.budget.is_once_through = True
    raise Declined("the types in the containers do not settle", "keep each to one type")


class Inference:
    """One round."""

    def __init__(
        self,
        entry: Entry,
        outputs: tuple[str, ...],
        recursive: set[FunctionSource],
        trace: Trace,
        has_hooks: Callable[[Frame], bool] | None,
    ) -> None:
        self.b = b = Builder(entry.graph, entry)
        self.calls = Calls(b, self.enter)
        b.call = self.calls.from_definition
        b.can_resume = lambda: self.frame.can_resume()
        b.at.fields = fields.initial(b)
        self.outputs = outputs
        self.trace = trace
        trace.statements.clear()
        self.frame = Frame()
        self.recursion = Recursion(b, recursive, self.run_frame)
        self.generators = Generators(b, self.run_in)
        self.has_hooks = has_hooks
        self.outermost_loops: set[Node] | None = None  # of the inlined functions, untyped
        self.budget = entry.budget
        self.steps_left = MAX_NODES
        self.has_managers = False
        self.visited: set[FuncGraph] = set()

    def run(self, graph: FuncGraph, arguments: Sequence[Value]) -> Value:
        b, values = self.b, dict(zip(graph.params, arguments, strict=True))
        for param, value in values.items():
            if isinstance(value, Node) and value.op is not CONSTANT:
                value.name = value.name or param.name
        if graph not in self.visited:
            self.visited.add(graph)
            self.calls.private |= private_nodes(graph)

        def value_of(node: Node) -> Value:
            return literal(node.attr) if node.op is CONSTANT else values[node]

        for node in graph.nodes:
            span = b.span = (node.span or b.span) if self.frame.has_lines else b.span
            b.site = self.frame.site, node
            try:
                self.budget.spend()
                self.steps_left -= 1
                if self.steps_left < 0:
                    raise Declined(
                        f"the code has more than {MAX_NODES:,} operations once inlined",
                        "split the loop",
                    )
                if self.has_managers or b.entry.ignored:
                    self.note_error_state()
                values[node] = self.step(node, [value_of(arg) for arg in node.args])
            except Declined as declined:
                declined.span = declined.span or span
                raise
            if isinstance(values[node], Node):
                values[node].name = values[node].name or node.name
            self.trace.note_value(node, values[node])
            if not self.frame.is_model:
                self.budget.count((self.frame.site, node), values[node])
            if node.op is py.BOUND and node.args[0].op is not CONSTANT:
                values[node.args[0]] = values[node]
        return value_of(graph.result)

    def note_error_state(self) -> None:
        """Warnings are told by their spans, so each must always be under the same `np.errstate`."""
        entry, span = self.b.entry, self.b.span
        ignored = contexts.ignored_flags(
            one for frame in self.frame.stack() for one in frame.values
        )
        if ignored and span not in entry.ignored:
            entry.ignored[span] = ignored
            entry.fixpoint.infer_again()
        elif entry.ignored.get(span, 0) != ignored:
            reason = "a line that runs both in and outside `np.errstate` is not compiled"
            raise Declined(reason, "put the `with` round the loop")

    def step(self, node: Node, args: list[Value]) -> Value:
        if handler := _STRUCTURAL.get(node.op):
            return handler(self, node, args)
        self.has_managers |= node.op is py.MANAGER
        if node.op is py.RULED_OUT:
            raise Declined(f"`@jit.cond: {node.attr}` rules this branch out", "remove the comment")
        if node.op not in OPERATIONS:
            assert self.frame.point
            raise Declined(f"{_quoted(self.frame.point.statement)} is not compiled")
        if node.op in (py.OPERATOR, py.IN_PLACE):
            args = numbers.promoted(self.b, node.attr.function, args)
        operation = functools.partial(perform, self.b, node)
        reading = part_of_item if node.op is py.GET_ITEM else reading_components
        return for_each_alternative(self.b, functools.partial(reading, self.b, operation), *args)

    # Control flow

    def branch(self, node: Node, args: list[Value]) -> Value:
        test = self.b.entry.settled_flag(sequences.truth(self.b, args[0]))

        refusals: dict[FuncGraph, Declined] = {}

        def arm(graph: FuncGraph) -> Value:
            try:
                return self.run_arm(graph, args[1:], 1 if test.op is CONSTANT else 0.5)
            except Declined as declined:
                refusals[graph] = declined
                raise

        try:
            return choose(self.b, test, *(functools.partial(arm, graph) for graph in node.graphs))
        except (Abandoned, Unreached):
            raise
        except Declined:
            if len(refusals) < len(node.graphs):
                raise
            raise refusals[usual_arms(node.graphs)[0]] from None
        finally:
            refusals.clear()  # their tracebacks lead back here

    def run_arm(self, arm: FuncGraph, arguments: Sequence[Value], share: float) -> Value:
        count = len(self.trace.statements)
        try:
            with self.budget.scaled(share, share):
                return self.run(arm, arguments)
        except Declined:
            del self.trace.statements[count:]
            if not self.frame.is_model and all(one.op is not py.RAISE for one in arm.nodes):
                self.b.entry.has_untyped_branch = True
                self.b.entry.has_untyped_work |= _may_have_regions(arm)
            raise

    def loop(self, node: Node, args: list[Value]) -> Value:
        b, (condition, body) = self.b, node.graphs
        initial, lifted = tuple(args[: node.attr.carried]), args[node.attr.carried :]
        has_item = condition.result
        trips = cursor = None
        if has_item.op is py.HAS_ITEM:
            cursor = args[position := condition.params.index(has_item.args[0])]
            if isinstance(cursor, Generator):
                return self.generators.drain(node, self.frame, args, position)
            trips = for_each_alternative(b, functools.partial(iteration.remaining, b), cursor)

        site, count = b.site, trips and not node.attr.stops and known(trips)
        if count and (site in b.entry.unrolled or iteration.meets_objects_in_place(b, cursor)):
            for _ in range(count):
                with b.repeated():
                    initial = self.run(body, (*initial, *lifted))
            return initial

        is_own = not b.at.in_loop and not self.frame.caller
        likely_trips = self.budget.size(trips)
        if likely_trips > _FEW_TRIPS and _is_statement(condition):
            self.require_no_second_copy(node)
        if node.attr.stops:
            likely_trips = likely_trips**0.5

        def one_iteration(carried: tuple[Value, ...]) -> Value:
            if not self.frame.is_model:
                b.entry.users_loops.add(b.at.graph.id)
            if trips:
                b.emit(TRIPS, [trips])
            if node.attr.stops:
                b.emit(TEST, [b.test(e.EQUAL, carried[0], 0)])
            b.emit(TEST, [self.run(condition, (*carried, *lifted))])
            return self.run(body, (*carried, *lifted))

        around, b.walked = b.walked, b.walked + iteration.walked_layouts(cursor)
        try:
            is_unsure = node.attr.stops or (is_own and self.outermost_loops is None)
            least_trips = 1 if is_unsure else self.budget.size(trips, 1)
            with self.budget.scaled(1 if is_own and not trips else likely_trips, least_trips):
                results = repeat(b, initial, one_iteration, tuple(lifted))
        except Unreached as unreached:
            if known(is_skipped := b.test(e.INVERT, self.run(condition, args))) is False:
                raise
            b.guard(is_skipped, unreached.reason)
            return initial
        except NotConstant:
            if count and count <= _FEW_TRIPS and b.entry.fixpoint.is_reached:
                b.entry.unrolled.add(site)
                b.entry.fixpoint.infer_again()
            raise
        finally:
            b.walked = around
        if is_own:
            pairs = zip(initial, results, strict=True)
            b.entry.is_steady &= all(
                isinstance(x, Marker) or type(y) is not Variant for x, y in pairs
            )
        if count and is_worth_unrolling(b.at.graph, count):
            b.entry.unrolled.add(site)
            b.entry.fixpoint.infer_again()
        return results

    def require_no_second_copy(self, loop: Node) -> None:
        """Outside other loops, a call to a long loop takes no time beside the loop itself."""
        callees = self.frame.stack()[1:]
        is_outermost = callees and not self.b.at.in_loop and not self.recursion.is_active
        if self.outermost_loops is None or not self.has_hooks:
            return
        if is_outermost and all(map(self.has_hooks, callees)):
            if loop in self.outermost_loops:
                raise LeftToCallee("its loop is compiled once, where it stands")
            self.outermost_loops.add(loop)

    def frame_state(self, node: Node, args: list[Value]) -> Value:
        b, point, frame = self.b, node.attr, self.frame
        assert isinstance(point, Point)
        self.generators.suspend(frame)
        if not point.in_expression:
            frame.point, frame.values, frame.unsettled = point, args, frozenset()
            if frame.has_lines and node.span:
                self.trace.statements.append((node.span.filename, point.statement.lineno))
        is_due = not point.in_expression and (b.at.stale or point.at_header)
        if resumable := is_due and frame.can_resume():
            b.take_frame_state(*captured(frame, fields.assigned(b)))
        if not point.at_header:
            return
        if frame.is_indivisible and frame.is_model:
            return
        if resumable or self.recursion.is_active:
            assert b.at.frame_state
            b.emit(POLL, [b.at.frame_state])
        elif frame.is_indivisible:  # the user's key function may never end
            b.emit(POLL, [b.restart])
        else:
            values, frames = captured(frame.last_resumable(), fields.assigned(b))
            waits = isinstance(point.statement, ast.While) and not point.in_expression
            state = Unwinding(frames, may_restart=waits and not frame.is_model)
            b.emit(POLL, [b.emit(FRAME_STATE, values, state)])

    # Variables

    def bound(self, node: Node, args: list[Value]) -> Value:
        (value,) = args
        reason = f"`{node.attr}` has no value"
        if value is UNBOUND:
            raise Declined(reason)
        return bound(self.b, value, reason)

    def load(self, node: Node, args: list[Value]) -> Value:
        return self.bound(node, [outer_names.read(self.b, self.frame, node.attr)])

    def store(self, node: Node, args: list[Value]) -> None:
        outer_names.write(self.b, self.frame, node.attr, args[0], self.outputs)

    def named(self, node: Node, args: list[Value]) -> None:
        """After a walrus, the frame's values are out of date until the next statement."""
        frame = self.frame
        frame.unsettled = frame.unsettled | {node.attr}

    def interpret(self, node: Node, args: list[Value]) -> Value:
        syntax = node.attr.syntax
        what, hint = _SYNTAX_NAMES.get(type(syntax), (_quoted(syntax), ""))
        raise Declined(f"{what} is not compiled", hint)

    def make_list(self, node: Node, args: list[Value]) -> Value:
        return Display(args) if node in self.calls.private else heap.new_display(self.b, list, args)

    # Calls

    def call(self, node: Node, args: list[Value]) -> Value:
        callee, *values = args
        if node.op is not py.CALL_OBJECT:
            spread = functools.partial(sequences.spread, self.b)
            items = for_each_alternative(self.b, spread, values[0])
            if isinstance(items, Variant):
                raise Declined(
                    "a call with `*` is given different numbers of arguments",
                    "pass them one by one",
                )
            values[:1] = items
        positional, keywords = py.split_arguments(node.attr.keywords, values)
        if node.op is py.CALL_MAPPED:
            keywords = named(self.b, positional.pop())
        return for_each_alternative(
            self.b, lambda one: self.calls.call(one, positional, keywords, node), callee
        )

    def enter(
        self, function: Value, args: list[Value], keywords: dict[str, Value], call: ast.Call | None
    ) -> Value:
        arguments = inline.bind(self.b, function, args, keywords)
        if (source := inline.source_for(self.b, function)).is_generator:
            return iterator(self.b, Generator((function, tuple(arguments))))
        frame, graph = inline.new_frame(self.b, self.frame, call, function), inline.graph_of(source)
        if self.recursion.claims(frame):
            with self.budget.scaled(1 if self.recursion.is_active else _LIKELY_CALLS, 1):
                return self.recursion.call(frame, graph, arguments)
        return self.run_frame(frame, graph, arguments)

    def run_frame(self, frame: Frame, graph: FuncGraph, arguments: Sequence[Value]) -> Value:
        if MAX_NODES - self.steps_left > _MAX_INLINED and self.has_hooks and self.has_hooks(frame):
            raise LeftToCallee("its functions are compiled apart")
        try:
            result = self.run_in(frame, graph, arguments)
        except Declined as declined:
            if frame.is_library and self.frame.has_lines and declined.span == self.b.span:
                assert frame.source
                declined.reason = f"in `{frame.source.layout.qualname}`, {declined.reason}"
                declined.hint = ""
            raise
        frame.point, frame.values = None, [result]
        if self.b.at.spoiled_by and frame.can_resume():
            self.b.take_frame_state(*captured(frame, fields.assigned(self.b)))
        return result

    def run_in(self, frame: Frame, graph: FuncGraph, arguments: Sequence[Value]) -> Value:
        b, around = self.b, self.frame
        span, site, self.frame = b.span, b.site, frame
        try:
            result = self.run(graph, arguments)
        finally:
            self.frame, b.site = around, site
        b.span = span
        return result


def _quoted(syntax: ast.AST) -> str:
    return f"`{ast.unparse(syntax).splitlines()[0][:40]}`"


def _would_hold_output_back(graph: FuncGraph) -> bool:
    """Where a restart is possible, output waits for a poll, and a library may take any time."""
    nodes = list(graph.walk())
    calls = (node for node in nodes if node.op is LIBRARY and not node.attr.matrix_ufunc)
    is_slow = any(result.is_array for call in calls for result in call.args)
    return is_slow and any(node.op is OUTPUT for node in nodes) and can_restart(graph)


def _is_statement(condition: FuncGraph) -> bool:
    """Whether the loop is one, and not a comprehension."""
    return any(node.op is FRAME_STATE and not node.attr.in_expression for node in condition.nodes)


def _may_have_regions(arm: FuncGraph) -> bool:
    """Whether there is a loop, or what looks like a call of one of the user's functions."""
    for node in arm.walk():
        match node.op is py.CALL_OBJECT and node.attr.syntax.func:
            case ast.Name(name) if not hasattr(builtins, name):
                return True
            case ast.Attribute(ast.Name("self")):
                return True
    return any(node.op is WHILE for node in arm.walk())


_SYNTAX_NAMES: dict[type[ast.AST], tuple[str, str]] = {
    ast.GeneratorExp: ("a generator expression that assigns", "write it in square brackets"),
    ast.Try: ("a `yield` in a `try`, or a jump out of one with a `finally`,", "move the `try`"),
    ast.With: ("a `yield` in a `with`", "move the `with`"),
    ast.Yield: ("the value of a `yield`", ""),
    ast.Match: ("a `match` with such patterns", "use `if`"),
}

# These pass variants on as they are.
_STRUCTURAL: dict[Op, Callable[[Inference, Node, list[Value]], Value]] = {
    TUPLE: lambda _, node, args: tuple(args),
    EXTRACT: lambda _, node, args: args[0][node.attr],
    IF: Inference.branch,
    WHILE: Inference.loop,
    FRAME_STATE: Inference.frame_state,
    INTERPRET: Inference.interpret,
    CLOSURE: lambda inference, node, args: make_closure(inference.frame, node.attr, args),
    py.CALL_OBJECT: Inference.call,
    py.CALL_SPREAD: Inference.call,
    py.CALL_MAPPED: Inference.call,
    py.YIELD: lambda inference, _, args: inference.generators.give(inference.frame, args[0]),
    py.CLOSE_CELLS: lambda inference, node, args: closed(
        args[0], inference.frame, dict(zip(node.attr, args[1:], strict=True))
    ),
    py.SLICE: lambda _, node, args: Slice(*args),
    py.LIST: Inference.make_list,
    py.ENTRY_VALUE: lambda inference, node, _: inference.b.entry.variable(node.attr),
    py.BOUND: Inference.bound,
    py.LOAD: Inference.load,
    py.STORE: Inference.store,
    py.NAMED: Inference.named,
}
