"""Control flow, in each of the forms that a graph passes through."""

from dataclasses import dataclass
from typing import NamedTuple

from .nodes import Effect, FuncGraph, Node, Op


class Closure(NamedTuple):
    graph: FuncGraph
    arguments: tuple[object, ...]


# Blocks: a jump is a `Call` that is its graph's result, and a branch is `Switch(test, a, b)()`.
CALL = Op("Call", Effect.ANY, show=lambda _, callee, *args: f"{callee}({', '.join(args)})")
SWITCH = Op("Switch", evaluate=lambda _, test, then, otherwise: then if test else otherwise)
PARTIAL = Op("Partial", evaluate=lambda _, graph, *arguments: Closure(graph, arguments))


def own_body(node: Node) -> FuncGraph | None:
    """The graph of a closure or a `with`: its first argument, which uses no node from outside."""
    first = node.args[0].attr if node.args and node.op not in (CALL, PARTIAL) else None
    return first if isinstance(first, FuncGraph) else None


@dataclass(frozen=True)
class WhileForm:
    carried: int  # the arguments after these are the lifted free variables
    stops: bool  # the first value is a flag that ends the loop: `break` and `return` set it


# Structured. `If(test, *lifted)` holds two graphs; `While(*values)` a condition and a body.
IF = Op("If", Effect.ANY)
WHILE = Op("While", Effect.ANY)

# Specialised. `Loop(*values)` repeats its one graph until a `Test` in it fails, and then gives the
# graph's parameters.
LOOP = Op("Loop", Effect.ANY)
TEST = Op("Test", Effect.ANY)
TRIPS = Op(
    "trips", Effect.ANY, lambda *_: None
)  # (count): in a loop whose length is known at entry

# A frame state holds what Python needs to take over: its attr says where, its arguments with what.
FRAME_STATE = Op("frame_state", Effect.ANY, lambda _, *values: values)
GUARD = Op("guard", Effect.CHECKS)  # (condition, frame state): leave unless the condition holds
ASSUME = Op("assume", Effect.ANY, lambda *_: None)  # (condition): a guard elsewhere ensures it
POLL = Op("poll", Effect.CHECKS, lambda *_: None)  # (frame state): leave if there is an interrupt
SKIPPED = Op("skipped", Effect.ANY, lambda *_: None)  # (count): more iterations have been done
