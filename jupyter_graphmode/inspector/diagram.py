"""A graph in any of its forms, as cards inside nested regions, in source order.

A card is straight-line code: a block, or the part of a graph between two branches or loops. The
browser places the cards, since it must do so again whenever a region is collapsed.
"""

from ..frontend.parser.blocks import Block
from ..ir.control import CALL, IF, LOOP, SWITCH, WHILE
from ..ir.nodes import CONSTANT, FuncGraph, Node
from ..ir.spans import Span
from . import Data
from .rows import Rows, checks_in, inlined_in


def diagram(graph: FuncGraph, rows: Rows) -> list[Data]:
    rows.checks, rows.inlined = checks_in(graph), inlined_in(graph)
    drawer = _Drawer(rows)
    items: list[Data] = []
    for one in _in_call_order(graph):
        if one not in drawer.placed:
            items += (
                drawer.blocks(one, frozenset()) if isinstance(one, Block) else drawer.graph(one)[0]
            )
    return items


def _in_call_order(graph: FuncGraph) -> list[FuncGraph]:
    found: dict[FuncGraph, None] = {}
    pending = [graph]
    while pending:
        if (one := pending.pop()) not in found:
            found[one] = None
            pending += reversed(one.callees())
    return list(found)


def _link(card: Data, target: Data | FuncGraph, label: str = "") -> None:
    edge = [f"g{target.id}" if isinstance(target, FuncGraph) else target["id"], label]
    if edge not in card["to"]:
        card["to"].append(edge)


class _Drawer:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.placed: set[FuncGraph] = set()

    def card(self, id: str, title: str, span: Span | None) -> Data:
        place = self.rows.sources.place(span)
        return {"id": id, "title": title, "place": place, "rows": [], "to": []}

    def region(self, kind: str, id: int, span: Span | None, arms: list[list[Data]]) -> Data:
        return {"id": f"r{id}", "kind": kind, "place": self.rows.sources.place(span), "arms": arms}

    def blocks(
        self, start: Block, ends: frozenset[Block | None], inside: Block | None = None
    ) -> list[Data]:
        """The blocks from `start` on, until one of `ends`. `inside` is the open loop's header."""
        items: list[Data] = []
        block: Block | None = start
        while block and block not in ends and block not in self.placed:
            if (loop := block.loop) and block is not inside:
                body = self.blocks(block, ends | {loop.exhausted, loop.after}, block)
                items.append(self.region("loop", block.id, block.span, [body]))
                if loop.exhausted.predecessors:
                    items += self.blocks(loop.exhausted, ends | {loop.after}, inside)
                block = loop.after if loop.after.predecessors else None
                continue
            items += self.graph(block)[0]
            targets = _targets(block)
            if len(targets) == 2 and not (inside and inside.loop and block is inside.loop.test):
                arms = [self.blocks(arm, ends | {block.join}, inside) for arm in targets]
                if any(arms):
                    items.append(self.region("if", targets[0].id, block.result.span, arms))
                block = block.join if block.join and block.join.predecessors else None
            else:
                block = targets[0] if targets else None
        return items

    def graph(self, graph: FuncGraph, owner: Node | None = None) -> tuple[list[Data], Data]:
        """The items of one graph, and the last of its cards."""
        self.placed.add(graph)
        rows, card = self.rows, self.card(f"g{graph.id}", self.rows.name(graph), graph.span)
        items, incoming = [card], _incoming(graph, owner)
        for param in graph.params:
            given = incoming.get(param, ())
            text = f"φ({', '.join(map(rows.name, given))})" if given else ""
            card["rows"].append(rows.add(param, text, given))
        for node in graph.nodes:
            is_jump = node is graph.result and node.op is CALL
            if node not in rows.inlined:
                card["rows"].append(rows.add(node, rows.expression(node) if is_jump else None))
            if node.graphs:
                after = self.card(f"n{node.id}", "", node.span)
                items += [self.nested(node, card, after), after]
                card = after
            for position, arg in enumerate(node.args):
                if arg.op is CONSTANT and isinstance(arg.attr, FuncGraph):
                    _link(card, arg.attr, "_TF"[position] if node.op is SWITCH else "")
        result = graph.result
        if result.op is not CALL or result is not next(reversed(graph.nodes), None):
            place = tuple(rows.sources.place(result.span) or ())
            text, used = f"return {rows.name(result)}", tuple(rows.ids([result]))
            card["rows"].append(rows.row(-1 - graph.id, "", text, "", "flow", used, place))
        return items, card

    def nested(self, node: Node, before: Data, after: Data) -> Data:
        parts = [self.graph(inner, node) for inner in node.graphs]
        if node.op is IF:
            for (items, last), label in zip(parts, "TF", strict=True):
                _link(before, items[0], label)
                _link(last, after)
            return self.region("if", node.id, node.span, [items for items, _ in parts])
        body = [item for items, _ in parts for item in items]
        _link(before, body[0])
        _link(parts[-1][1], body[0])
        if node.op is WHILE:
            _link(parts[0][1], parts[1][0][0], "T")
        _link(parts[0][1] if node.op is WHILE else body[0], after, "F")
        return self.region("loop", node.id, node.span, [body])


def _targets(block: Block) -> list[Block]:
    if block.result.op is not CALL:
        return []
    callee = block.result.args[0]
    named = callee.args[1:] if callee.op is SWITCH else [callee]
    return [one.attr for one in named if isinstance(one.attr, Block)]


def _incoming(graph: FuncGraph, owner: Node | None) -> dict[Node, tuple[Node, ...]]:
    """The arguments of each parameter that is a phi."""
    ways_in = []
    if isinstance(graph, Block):
        ways_in = [one.result.args[1:] for one in graph.predecessors]
    elif owner and owner.op is LOOP:
        ways_in = [owner.args, graph.outputs]
    return dict(zip(graph.params, zip(*ways_in, strict=False), strict=False))
