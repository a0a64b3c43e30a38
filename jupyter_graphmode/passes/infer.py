"""Specialises a region on live values: infers types, inlines calls and places guards.

It runs the lifted graph abstractly. What is known now (modules, functions, tuples, constants) is
evaluated away, and what is not becomes typed nodes, through the definitions in `ops/`.
"""

import ast
import functools
from collections.abc import Callable, Sequence

from ..frontend import python_ops as py
from ..frontend.interpret import INTERPRET
from ..frontend.parser import Point
from ..ir.control import CHECKPOINT, IF, POLL, TEST, TRIPS, WHILE
from ..ir.errors import Declined
from ..ir.nodes import CONSTANT, EXTRACT, TUPLE, UNBOUND, FuncGraph, Node, Op
from ..ir.trace import Trace
from ..ops import elementwise as e
from ..ops import registry, sequences
from ..ops.builder import Builder
from ..ops.entry import Entry
from ..ops.forms import code_of
from ..ops.merging import choose, for_each_alternative, narrowed, repeat
from ..ops.values import (
    ArrayMethod,
    Display,
    Loaded,
    Method,
    Slice,
    Static,
    Value,
    Variant,
    literal,
)
from . import inline
from .operations import OPERATIONS
from .states import Frame, Unwinding, captured, final_state

MAX_NODES = 20_000
_NO_LISTS = ("a list is not compiled", "use a tuple or a NumPy array")


def infer(
    region: FuncGraph, outputs: tuple[str, ...], entry: Entry, trace: Trace | None = None
) -> FuncGraph:
    """The typed graph, whose result is a checkpoint with what was returned and the `outputs`."""
    b = Builder(entry.graph, entry)
    inference = _Inference(b, trace or Trace())
    try:
        returned, *values = inference.run(region, ())
    except Declined as declined:
        declined.statement = inference.frame.point and inference.frame.point.statement
        raise
    entry.graph.result = b.emit(CHECKPOINT, *final_state(returned, outputs, values))
    return entry.graph


class _Inference:
    def __init__(self, b: Builder, trace: Trace) -> None:
        self.b = b
        self.trace = trace
        self.frame = Frame()
        self.budget = MAX_NODES
        self.displays: set[Node] = set()

    def run(self, graph: FuncGraph, arguments: Sequence[Value]) -> Value:
        values = dict(zip(graph.params, arguments, strict=True))
        self.displays |= _displays(graph)

        def value_of(node: Node) -> Value:
            return literal(node.attr) if node.op is CONSTANT else values[node]

        for node in graph.nodes:
            span = self.b.span = node.span or self.b.span
            try:
                self.budget -= 1
                if self.budget < 0:
                    raise Declined(f"the code has more than {MAX_NODES:,} operations once inlined")
                values[node] = self.step(node, [value_of(arg) for arg in node.args])
            except Declined as declined:
                declined.span = declined.span or span
                raise
            if isinstance(values[node], Node):
                values[node].name = values[node].name or node.name
            self.trace.note_value(node, values[node])
            if node.op is py.BOUND and node.args[0].op is not CONSTANT:
                values[node.args[0]] = values[node]
        return value_of(graph.result)

    def step(self, node: Node, args: list[Value]) -> Value:
        if handler := _STRUCTURAL.get(node.op):
            return handler(self, node, args)
        if node.op is py.CALL_OBJECT:
            # An inlined function sorts out the variants among its own arguments.
            return for_each_alternative(self.b, lambda f: self.call(node, f, args[1:]), args[0])
        if node.op not in OPERATIONS:
            raise Declined(f"`{node.op.name}` is not compiled")
        operation = functools.partial(OPERATIONS[node.op], self.b, node)
        return for_each_alternative(self.b, operation, *args)

    # Control flow and variables

    def branch(self, node: Node, args: list[Value]) -> Value:
        arms = (functools.partial(self.run, graph, args[1:]) for graph in node.graphs)
        return choose(self.b, sequences.truth(self.b, args[0]), *arms)

    def loop(self, node: Node, args: list[Value]) -> Value:
        b, (condition, body) = self.b, node.graphs
        initial, lifted = tuple(args[: node.attr.carried]), args[node.attr.carried :]
        has_item = condition.result
        trips = None
        if has_item.op is py.HAS_ITEM:
            cursor = args[condition.params.index(has_item.args[0])]
            trips = for_each_alternative(b, functools.partial(sequences.remaining, b), cursor)

        def iteration(carried: tuple[Value, ...]) -> Value:
            if trips:
                b.emit(TRIPS, [trips])
            if node.attr.stops:
                b.emit(TEST, [b.test(e.EQUAL, carried[0], 0)])
            b.emit(TEST, [self.run(condition, (*carried, *lifted))])
            return self.run(body, (*carried, *lifted))

        return repeat(b, initial, iteration)

    def checkpoint(self, node: Node, args: list[Value]) -> Value:
        b, point = self.b, node.attr
        assert isinstance(point, Point)
        resumable = self.frame.resumable and not point.in_expression
        if not point.in_expression:
            self.frame.point, self.frame.values = point, args
        if resumable and (b.at.stale or point.at_header):
            b.take_checkpoint(*captured(self.frame))
        if point.at_header and resumable:
            assert b.at.checkpoint
            b.emit(POLL, [b.at.checkpoint])
        elif point.at_header:
            values, frames = captured(self.frame.last_resumable())
            b.emit(POLL, [b.emit(CHECKPOINT, values, Unwinding(frames))])

    def bound(self, node: Node, args: list[Value]) -> Value:
        (value,) = args
        reason = f"`{node.attr}` has no value"
        if value is UNBOUND:
            raise Declined(reason)
        missing = code_of(self.b, UNBOUND)
        if not isinstance(value, Variant) or missing not in value.alternatives:
            return value
        self.b.guard(self.b.test(e.NOT_EQUAL, value.tag, missing), reason)
        return narrowed(value.tag, {k: v for k, v in value.alternatives.items() if k != missing})

    def load(self, node: Node, args: list[Value]) -> Value:
        if self.frame.function is None:
            return self.bound(node, [self.b.entry.variable(node.attr)])
        return self.bound(node, [inline.outer_value(self.b, self.frame, node.attr)])

    def store(self, node: Node, args: list[Value]) -> Value:
        hint = "return the value instead"
        raise Declined(f"a called function assigns the outer variable `{node.attr}`", hint)

    def interpret(self, node: Node, args: list[Value]) -> Value:
        syntax = node.attr.syntax
        what = _SYNTAX_NAMES.get(type(syntax)) or f"`{ast.unparse(syntax).splitlines()[0][:40]}`"
        raise Declined(f"{what} is not compiled")

    def make_list(self, node: Node, args: list[Value]) -> Value:
        if node not in self.displays:
            raise Declined(*_NO_LISTS)
        return Display(args)

    # Calls

    def call(self, node: Node, callee: Value, values: list[Value]) -> Value:
        args, keywords = py.split_arguments(node.attr.keywords, values)
        if isinstance(callee, Method):
            callee, args = callee.function, [callee.owner, *args]
        if inline.is_users_function(self.b, callee):
            if any(isinstance(value, Display) for value in values):
                raise Declined(*_NO_LISTS)
            return self.call_inline(node, callee, args, keywords)
        name = ast.unparse(node.attr.syntax.func)
        definition = self.definition(callee, node.attr.syntax)
        if definition is None:
            raise Declined(f"`{name}` is not compiled")

        def apply(args: Sequence[Value], named: Sequence[Value]) -> Value:
            return registry.call(
                self.b, definition, name, args, dict(zip(keywords, named, strict=True))
            )

        return for_each_alternative(self.b, apply, tuple(args), tuple(keywords.values()))

    def definition(self, callee: Value, call: ast.Call) -> registry.Definition | None:
        if isinstance(callee, Loaded):
            return registry.definition_of(self.b.entry.objects[callee.source])
        if not isinstance(callee, Static):
            return None
        if isinstance(callee.value, ArrayMethod):
            return registry.ARRAY_METHODS[callee.value]
        point = self.frame.point
        if isinstance(callee.value, type) and point and _is_iterated(call, point.statement):
            return sequences.ITERATOR_MAKERS.get(callee.value) or registry.definition_of(
                callee.value
            )
        return registry.definition_of(callee.value)

    def call_inline(
        self, node: Node, function: Loaded, args: list[Value], keywords: dict[str, Value]
    ) -> Value:
        b, caller = self.b, self.frame
        frame, graph, arguments = inline.enter(
            b, caller, node.attr.syntax, function, args, keywords
        )
        self.frame = frame
        try:
            result = self.run(graph, arguments)
        finally:
            self.frame = caller
        if b.at.spoiled_by and frame.resumable:
            frame.point, frame.values = None, [result]
            b.take_checkpoint(*captured(frame))
        return result


def _displays(graph: FuncGraph) -> set[Node]:
    """The list literals that only calls see."""
    displays, seen_elsewhere = set(), {graph.result}
    for node in reversed(graph.nodes):
        if node.op is py.LIST and node not in seen_elsewhere:
            displays.add(node)
        elif node.op is not py.CALL_OBJECT:
            seen_elsewhere.update(node.args)
    return displays


def _is_iterated(call: ast.Call, statement: ast.stmt) -> bool:
    """Whether the call's result goes straight to the `for`, or into a call whose result does."""
    pending = [statement.iter] if isinstance(statement, ast.For) else []
    while pending:
        outer = pending.pop()
        if outer is call:
            return True
        if isinstance(outer, ast.Call) and getattr(outer.func, "id", "") in ("zip", "enumerate"):
            pending += outer.args
    return False


_SYNTAX_NAMES: dict[type[ast.AST], str] = {
    ast.JoinedStr: "an f-string",
    ast.ListComp: "a comprehension",
    ast.SetComp: "a comprehension",
    ast.DictComp: "a comprehension",
    ast.GeneratorExp: "a generator expression",
    ast.Dict: "a dict",
    ast.Set: "a set",
    ast.Lambda: "making a `lambda`",
    ast.FunctionDef: "defining a function",
    ast.Call: "a call with `*` or `**`",
    ast.Try: "`try`",
    ast.With: "`with`",
    ast.Raise: "`raise`",
    ast.Assert: "an `assert` that fails",
}

# These pass variants on as they are.
_STRUCTURAL: dict[Op, Callable[[_Inference, Node, list[Value]], Value]] = {
    TUPLE: lambda _, node, args: tuple(args),
    EXTRACT: lambda _, node, args: args[0][node.attr],
    IF: _Inference.branch,
    WHILE: _Inference.loop,
    CHECKPOINT: _Inference.checkpoint,
    INTERPRET: _Inference.interpret,
    py.SLICE: lambda _, node, args: Slice(*args),
    py.LIST: _Inference.make_list,
    py.ENTRY_VALUE: lambda inference, node, _: inference.b.entry.variable(node.attr),
    py.BOUND: _Inference.bound,
    py.LOAD: _Inference.load,
    py.STORE: _Inference.store,
}
