"""One row of text for each node. A node keeps its name from pass to pass, so diffs stay small."""

import ast
import collections
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ..frontend import python_ops as py
from ..frontend.cpython.interpret import INTERPRET
from ..ir import control
from ..ir.nodes import CONSTANT, PARAMETER, TUPLE, Effect, FuncGraph, Node, Op
from ..ir.printer import format_constant
from ..ops.primitives.arrays import LOAD, STORE, makes_array
from .sources import Sources

_CHECKS = (
    control.FRAME_STATE,
    control.GUARD,
    control.ASSUME,
    control.POLL,
    control.TRIPS,
    py.BOUND,
)
_FLOW = (control.CALL, control.SWITCH, control.PARTIAL, control.TEST)
_STORES = (py.STORE, py.SET_ITEM, py.SET_ATTRIBUTE)
_MAX_TEXT = 400

# The printer's forms must run as Python. These need only be read.
_FORMS: dict[Op, Callable[..., str]] = {
    py.SET_ITEM: lambda node, owner, index, value: f"{owner}[{_bare(index)}] = {value}",
    py.GET_ITEM: lambda node, owner, index: f"{owner}[{_bare(index)}]",
    py.SET_ATTRIBUTE: lambda node, owner, value: f"{owner}.{node.attr} = {value}",
    py.GET_ATTRIBUTE: lambda node, owner: f"{owner}.{node.attr}",
    py.STORE: lambda node, value: f"{node.attr} = {value}",
    py.TRUTH: lambda _, value: f"bool({value})",
    py.IN_PLACE: lambda node, target, value: f"({target} {node.attr.symbol}= {value})",
    INTERPRET: lambda node, *_: ast.unparse(node.attr.syntax).split("\n")[0],
    LOAD: lambda _, array, *index: f"{array}[{', '.join(index)}]",
    STORE: lambda _, array, value, *index: f"{array}[{', '.join(index)}] = {value}",
    control.FRAME_STATE: lambda _, *values: f"frame_state({', '.join(values)})",
}


def plain_name(name: str) -> str:
    """A hidden variable, such as `<k 12>`, goes by its first word."""
    return found[0] if (found := re.search(r"[^\W\d]\w*", name)) else ""


def _bare(index: str) -> str:
    return index[1:-1] if index.startswith("(") else index


def _show_slice(_: Node, *bounds: str) -> str:
    return ":".join("" if bound == "None" else bound for bound in bounds).removesuffix(":")


class Rows:
    """The distinct rows of all the stages of one program. A stage refers to them by position."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.positions: dict[tuple[Any, ...], int] = {}
        self.types: Mapping[int, str] = {}  # by id, for nodes that have none of their own
        self.checks: set[Node] = set()
        self.inlined: set[Node] = set()
        self._names: dict[int, str] = {}
        self._counts: collections.Counter[str] = collections.Counter()

    def name(self, item: Node | FuncGraph) -> str:
        if isinstance(item, Node) and item.op is CONSTANT:
            is_graph = isinstance(item.attr, FuncGraph)
            return self.name(item.attr) if is_graph else format_constant(item.attr)
        if item in self.inlined:
            assert isinstance(item, Node)
            return self.expression(item)
        if item.id not in self._names:
            stem = plain_name(item.name) or "t"
            self._counts[stem] += 1
            is_bare = isinstance(item, FuncGraph) and self._counts[stem] == 1
            self._names[item.id] = stem if is_bare else f"{stem}_{self._counts[stem]}"
        return self._names[item.id]

    def expression(self, node: Node) -> str:
        args = [self.name(arg) for arg in node.args]
        if node in self.inlined and node.op is py.SLICE:
            return _show_slice(node, *args)
        if show := _FORMS.get(node.op) or node.op.show:
            return str(show(node, *args))
        attr = [] if node.attr is None or node.graphs else [repr(node.attr)]
        return f"{node.op.name}({', '.join(args + attr)})"

    def add(self, node: Node, text: str | None = None, inputs: tuple[Node, ...] = ()) -> int:
        is_statement = node.op.effect in (Effect.WRITES, Effect.CHECKS) or node.op in _STORES
        is_statement |= node.op in (control.TEST, control.TRIPS, control.ASSUME, py.BOUND)
        name = "" if is_statement or (text and node.op is control.CALL) else self.name(node)
        used = dict.fromkeys(self.ids(inputs or node.inputs))
        return self.row(
            node.id,
            name,
            self.expression(node) if text is None else text,
            str(node.type or self.types.get(node.id, "")),
            self._kind(node),
            tuple(used),
            tuple(self.sources.place(node.span) or ()),
        )

    def ids(self, values: Iterable[Node]) -> Iterator[int]:
        for value in values:
            if value in self.inlined:
                yield from self.ids(value.inputs)
            elif value.op is not CONSTANT:
                yield value.id

    def row(self, id: int, name: str, text: str, *rest: Any) -> int:
        text = text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}…"
        return self.positions.setdefault((id, name, text, *rest), len(self.positions))

    def _kind(self, node: Node) -> str:
        if node.op is PARAMETER:
            return "phi"
        if node in self.checks:
            return "check"
        if node.graphs or node.op in _FLOW:
            return "flow"
        if node.op is INTERPRET:
            return "python"
        if node.op.effect is Effect.WRITES or node.op in _STORES:
            return "store"
        if node.op is py.CALL_OBJECT:
            return "call"
        return "array" if makes_array(node) else "value"


def inlined_in(graph: FuncGraph) -> set[Node]:
    """What reads best inside its only user: a callee's name, a subscript, or a branch's results."""
    graphs = [inner for block in graph.reachable() for inner in block.nested()]
    nodes = [node for one in graphs for node in one.nodes]
    uses = collections.Counter(arg for node in nodes for arg in node.inputs)
    inlined = {one.result for one in graphs if one.result.op is TUPLE and not uses[one.result]}
    for node in nodes:
        parts: list[Node] = []
        if node.op in (py.CALL_OBJECT, control.CALL):
            parts = [node.args[0]]
            while parts[-1].op is py.GET_ATTRIBUTE:
                parts.append(parts[-1].args[0])
            if parts[-1].op not in (py.LOAD, control.SWITCH):
                parts.pop()
        elif node.op in (py.GET_ITEM, py.SET_ITEM):
            index = node.args[1]
            items = index.args if index.op is TUPLE else [index]
            parts = [item for item in items if item.op is py.SLICE] + [index] * (index.op is TUPLE)
        if all(uses[part] == 1 and (part.op is py.LOAD or not part.name) for part in parts):
            inlined.update(parts)
    return inlined


def checks_in(graph: FuncGraph) -> set[Node]:
    """The guards and frame states, and the pure scalar nodes that only guards use."""
    checks, wanted, guarded = set(), {graph.result}, set[Node]()
    for node in reversed([n for block in graph.reachable() for n in block.walk()]):
        only_guarded = node in guarded and node not in wanted and node.op.effect is Effect.PURE
        if (node.op in _CHECKS and node not in wanted) or only_guarded:
            checks.add(node)
            guarded.update(() if node.op is control.FRAME_STATE else node.inputs)
        else:
            wanted.update(node.inputs)
    return checks
