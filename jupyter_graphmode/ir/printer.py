"""Prints a graph as Python: each graph is a `def`, each node an assignment."""

import cmath
import collections
import keyword
import math

from .control import CALL, IF, SWITCH, WHILE
from .nodes import CONSTANT, FuncGraph, Node


def format_graph(graph: FuncGraph) -> str:
    blocks = graph.reachable()
    # A variable that is not a node is printed by its name, which is its node's attr.
    attrs = (node.attr for block in blocks for node in block.walk())
    printer = _Printer({attr for attr in attrs if isinstance(attr, str)})
    printer.taken.discard(graph.name)  # a recursive call means the function itself
    for block in blocks:
        printer.graph(block, "")
    return "\n".join(printer.lines)


def format_constant(value: object) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if isinstance(value, complex) and not cmath.isfinite(value):
        return f"complex('{value}')"
    if isinstance(value, int) and value.bit_length() > 1024:
        return hex(value)  # `repr` refuses very long integers
    text = "..." if value is Ellipsis else repr(value)
    return f"({text})" if text.startswith("-") else text


class _Printer:
    def __init__(self, taken: set[str]) -> None:
        self.taken = taken
        self.lines: list[str] = []
        self.names: dict[Node | FuncGraph, str] = {}
        self.counts: collections.Counter[str] = collections.Counter()

    def name(self, item: Node | FuncGraph) -> str:
        if isinstance(item, Node) and item.op is CONSTANT:
            is_graph = isinstance(item.attr, FuncGraph)
            return self.name(item.attr) if is_graph else format_constant(item.attr)
        if item not in self.names:
            self.names[item] = self.fresh_name(item)
        return self.names[item]

    def fresh_name(self, item: Node | FuncGraph) -> str:
        usable = item.name.isidentifier() and not keyword.iskeyword(item.name)
        stem = item.name if usable else "t"
        while True:
            self.counts[stem] += 1
            # Values always take a number, so that none hides a built-in of the same name.
            bare = isinstance(item, FuncGraph) and self.counts[stem] == 1
            name = stem if bare else f"{stem}_{self.counts[stem]}"
            if name not in self.taken:
                self.taken.add(name)
                return name

    def graph(self, graph: FuncGraph, indent: str) -> None:
        params = ", ".join(self.name(param) + self.annotation(param) for param in graph.params)
        self.lines.append(f"{indent}def {self.name(graph)}({params}):")
        indent += "    "
        jumps = graph.result.op is CALL and graph.result is graph.nodes[-1]
        branches = jumps and graph.result.args[0].op is SWITCH
        for node in graph.nodes[: len(graph.nodes) - jumps - branches]:
            self.node(node, indent)
        if branches:
            result = f"{self.expression(graph.result.args[0])}()"
        else:
            result = self.expression(graph.result) if jumps else self.name(graph.result)
        self.lines.append(f"{indent}return {result}")

    def annotation(self, node: Node) -> str:
        return f": {node.type}" if node.type else ""

    def node(self, node: Node, indent: str) -> None:
        for graph in node.graphs:
            self.graph(graph, indent)
        if node.op is WHILE:
            self.while_loop(node, indent)
        else:
            target = self.name(node) + self.annotation(node)
            self.lines.append(f"{indent}{target} = {self.expression(node)}")

    def expression(self, node: Node) -> str:
        args = [self.name(arg) for arg in node.args]
        graphs = [self.name(graph) for graph in node.graphs]
        if node.op is IF:
            lifted = ", ".join(args[1:])
            return f"{graphs[0]}({lifted}) if {args[0]} else {graphs[1]}({lifted})"
        if node.op.show:
            return node.op.show(node, *args)
        shape = [f"shape=[{', '.join(map(self.name, node.shape))}]"] if node.shape else []
        attr = [] if node.attr is None else [repr(node.attr)]
        return f"{node.op.name}({', '.join(graphs + args + attr + shape)})"

    def while_loop(self, node: Node, indent: str) -> None:
        state = self.name(node)
        condition, body = map(self.name, node.graphs)
        args = [self.name(arg) for arg in node.args]
        carried, lifted = args[: node.attr.carried], args[node.attr.carried :]
        passed = ", ".join([f"*{state}", *lifted])
        running = f"not {state}[0] and " if node.attr.stops else ""
        self.lines += [
            f"{indent}{state} = [{', '.join(carried)}]",
            f"{indent}while {running}{condition}({passed}):",
            f"{indent}    {state} = {body}({passed})",
        ]
