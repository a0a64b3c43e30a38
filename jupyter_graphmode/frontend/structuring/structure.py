"""Turns blocks and jumps into nested `If` and `While` nodes.

A branch returns the arguments of the block that it would jump to, and its parent goes on with that
block, so successive `if`s sit side by side. Where a branch has several places to go (`break`,
`continue`, `return`), it also returns which, and fills the other places' arguments with UNDEFINED.
A block with one way in simply continues the graph that jumps to it.
"""

import ast
from collections.abc import Sequence
from typing import NamedTuple

from ...ir.control import CALL, IF, SWITCH, WHILE, WhileForm, own_body
from ...ir.nodes import EXTRACT, PARAMETER, TUPLE, UNDEFINED, FuncGraph, Node, constant
from ..parser.blocks import Block
from ..python_ops import OPERATOR, OPERATORS

Target = Block | None  # None stands for returning


class _Leaving(NamedTuple):
    """Where control goes from here: the targets with their arguments, and a code to choose one."""

    which: Node
    arguments: dict[Target, Sequence[Node]]


def structure(entry: FuncGraph) -> FuncGraph:
    assert isinstance(entry, Block)
    graph = FuncGraph(entry.name, entry.params, entry.span)
    (graph.result,) = _Structurer().follow(entry, graph).arguments[None]
    return graph


class _Structurer:
    def __init__(self) -> None:
        self.replaced: dict[Node, Node] = {}
        self.codes: dict[Target, int] = {}
        self.open_headers: list[Block] = []

    def code(self, target: Target) -> Node:
        # Zero is what a loop's stop flag holds while it runs.
        return constant(self.codes.setdefault(target, len(self.codes) + 1))

    def going_to(self, target: Target, arguments: Sequence[Node]) -> _Leaving:
        return _Leaving(self.code(target), {target: [self.replaced.get(a, a) for a in arguments]})

    def follow(self, block: Block, graph: FuncGraph, until: Block | None = None) -> _Leaving:
        """Add `block` and what it dominates to `graph`; at `until`, give its branch's test."""
        while True:
            callee = block.result.args[0] if block.result.op is CALL else None
            branches = callee is not None and callee.op is SWITCH
            for node in block.nodes:
                node.substitute(self.replaced)
                if body := own_body(node):
                    node.args = (constant(structure(body)), *node.args[1:])
            graph.nodes += block.nodes[: len(block.nodes) - (callee is not None) - branches]
            if callee is None:
                return self.going_to(None, [block.result])
            if block is until:
                return self.going_to(None, callee.args[:1])
            if branches:
                leaving, following = self.branch(callee, graph), [block.join]
            else:
                target: Block = callee.attr
                leaving, following = self.going_to(target, block.result.args[1:]), [target]
                if target.loop and target not in self.open_headers:
                    leaving = self.loop(target, leaving.arguments[target], graph)
                    following = [target.loop.exhausted, target.loop.after]
                elif target.loop or target.breaks_from or len(target.predecessors) > 1:
                    return leaving
            for successor in following:
                if successor is None or successor not in leaving.arguments:
                    continue
                self.replaced.update(
                    zip(successor.params, leaving.arguments[successor], strict=True)
                )
                if len(leaving.arguments) == 1:
                    block = successor
                    break
                leaving = self.go_on_if_chosen(successor, leaving, graph)
            else:
                return leaving

    def branch(self, switch: Node, graph: FuncGraph) -> _Leaving:
        arms = [FuncGraph(arm.attr.name, span=switch.span) for arm in switch.args[1:]]
        ends = [
            self.follow(switch.args[1].attr, arms[0]),
            self.follow(switch.args[2].attr, arms[1]),
        ]
        return self.merge(switch.args[0], arms, ends, graph)

    def go_on_if_chosen(self, block: Block, leaving: _Leaving, graph: FuncGraph) -> _Leaving:
        others = {target: args for target, args in leaving.arguments.items() if target is not block}
        chosen = _operate(ast.Eq, leaving.which, self.code(block), graph, block)
        arms = [FuncGraph("true_fn", span=block.span), FuncGraph("false_fn", span=block.span)]
        which = self.code(*others) if len(others) == 1 else leaving.which
        return self.merge(
            chosen, arms, [self.follow(block, arms[0]), _Leaving(which, others)], graph
        )

    def merge(
        self, test: Node, arms: list[FuncGraph], ends: list[_Leaving], graph: FuncGraph
    ) -> _Leaving:
        targets = list(ends[0].arguments | ends[1].arguments)
        coded = len(targets) > 1
        for arm, end in zip(arms, ends, strict=True):
            _set_outputs(arm, [end.which] * coded + _flatten(end, targets))
        node = graph.add(Node(IF, [test], graphs=tuple(arms), span=arms[0].span))
        which = _item(node, 0, "which", graph) if coded else self.code(*targets)
        return _Leaving(which, _extract(node, int(coded), targets, graph))

    def loop(self, header: Block, initial: Sequence[Node], graph: FuncGraph) -> _Leaving:
        assert header.loop
        self.open_headers.append(header)
        condition = self.enter(header, "while_condition")
        (condition.result,) = self.follow(header, condition, header.loop.test).arguments[None]
        body = self.enter(header, "while_body")
        end = self.follow(header.loop.test.result.args[0].args[1].attr, body)
        self.open_headers.pop()

        exits = [target for target in end.arguments if target is not header]
        extra = _flatten(_Leaving(end.which, {}), exits)
        values, outputs = [*initial, *extra], _flatten(end, [header, *exits])
        if exits:
            values.insert(0, constant(0))
            outputs.insert(0, self.stop_flag(header, end, body))
            for part in (condition, body):
                part.params.insert(0, Node(PARAMETER, name="stopped", span=header.span))
                part.params += [Node(PARAMETER, span=header.span) for _ in extra]
        _set_outputs(body, outputs)
        form = WhileForm(len(values), stops=bool(exits))
        node = graph.add(Node(WHILE, values, form, graphs=(condition, body), span=header.span))

        results = _extract(node, int(form.stops), [header, *exits], graph)
        self.replaced.update(zip(header.params, results.pop(header), strict=True))
        if not exits:
            return self.going_to(header.loop.exhausted, ())
        self.codes[header.loop.exhausted] = 0
        stopped = _item(node, 0, "stopped", graph)
        return _Leaving(stopped, {header.loop.exhausted: (), **results})

    def enter(self, header: Block, name: str) -> FuncGraph:
        params = [Node(PARAMETER, name=phi.name, span=phi.span) for phi in header.params]
        self.replaced.update(zip(header.params, params, strict=True))
        return FuncGraph(name, params, header.span)

    def stop_flag(self, header: Block, end: _Leaving, body: FuncGraph) -> Node:
        """The code of where the body goes, or zero if that is the header."""
        if header not in end.arguments:
            return end.which
        leaves = _operate(ast.NotEq, end.which, self.code(header), body, header)
        return _operate(ast.Mult, end.which, leaves, body, header)


def _operate(op: type[ast.AST], left: Node, right: Node, graph: FuncGraph, at: Block) -> Node:
    return graph.add(Node(OPERATOR, [left, right], OPERATORS[op], span=at.span))


def _item(node: Node, position: int, name: str, graph: FuncGraph) -> Node:
    return graph.add(Node(EXTRACT, [node], position, span=node.span, name=name))


def _set_outputs(graph: FuncGraph, outputs: Sequence[Node]) -> None:
    graph.result = graph.add(Node(TUPLE, outputs, span=graph.span))


def _flatten(end: _Leaving, targets: Sequence[Target]) -> list[Node]:
    values: list[Node] = []
    for target in targets:
        values += end.arguments.get(target, [constant(UNDEFINED) for _ in _names(target)])
    return values


def _extract(
    node: Node, position: int, targets: Sequence[Target], graph: FuncGraph
) -> dict[Target, Sequence[Node]]:
    arguments: dict[Target, Sequence[Node]] = {}
    for target in targets:
        numbered = enumerate(_names(target), position)
        arguments[target] = [_item(node, k, name, graph) for k, name in numbered]
        position += len(arguments[target])
    return arguments


def _names(target: Target) -> list[str]:
    return [param.name for param in target.params] if target else ["result"]
