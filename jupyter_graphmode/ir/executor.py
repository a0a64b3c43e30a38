"""Runs a graph in any form on real Python values: the oracle for the passes.

Every node has one value at a time, so one table serves a whole call, and a tail call is a jump.
"""

from collections.abc import Sequence
from typing import Any

from .control import CALL, GUARD, IF, LOOP, TEST, WHILE, Closure
from .nodes import CONSTANT, FuncGraph, Node


class GuardFailed(Exception):
    """Native code would take a side exit here."""


class _LoopDone(Exception):
    pass


def execute(graph: FuncGraph, arguments: Sequence[Any], frame: object = None) -> Any:
    return _Executor(frame).call(graph, arguments)


class _Executor:
    def __init__(self, frame: object) -> None:
        self.frame = frame
        self.values: dict[Node, Any] = {}

    def call(self, callee: FuncGraph | Closure, arguments: Sequence[Any]) -> Any:
        known = self.values
        while True:
            if isinstance(callee, Closure):
                graph, arguments = callee.graph, (*callee.arguments, *arguments)
            else:
                graph = callee
            known.update(zip(graph.params, arguments, strict=True))
            for node in graph.nodes:
                values = [arg.attr if arg.op is CONSTANT else known[arg] for arg in node.inputs]
                if node.op is CALL and node is graph.result and node is graph.nodes[-1]:
                    callee, *arguments = values
                    break
                known[node] = self.run(node, values)
            else:
                return graph.result.attr if graph.result.op is CONSTANT else known[graph.result]

    def run(self, node: Node, inputs: list[Any]) -> Any:
        op, values = node.op, inputs[: len(node.args)]
        if op is CALL:
            return self.call(values[0], values[1:])
        if op is IF:
            return self.call(node.graphs[0 if values[0] else 1], values[1:])
        if op is WHILE:
            return self.run_while(node, values)
        if op is LOOP:
            return self.run_loop(node.graphs[0], tuple(values))
        if op is TEST or op is GUARD:
            if not values[0]:
                raise _LoopDone if op is TEST else GuardFailed(node.attr)
            return None
        assert op.evaluate is not None, op
        if op.takes_frame:
            return op.evaluate(node, self.frame, *values)
        if op.takes_shape:
            return op.evaluate(node, tuple(inputs[len(values) :]), *values)
        return op.evaluate(node, *values)

    def run_while(self, node: Node, values: list[Any]) -> tuple[Any, ...]:
        condition, body = node.graphs
        carried, lifted = tuple(values[: node.attr.carried]), values[node.attr.carried :]
        while not (node.attr.stops and carried[0]) and self.call(condition, (*carried, *lifted)):
            carried = self.call(body, (*carried, *lifted))
        return carried

    def run_loop(self, body: FuncGraph, carried: tuple[Any, ...]) -> tuple[Any, ...]:
        try:
            while True:
                carried = self.call(body, carried)
        except _LoopDone:
            return carried
