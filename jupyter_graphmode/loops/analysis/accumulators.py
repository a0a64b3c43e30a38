"""Finds the array elements that an innermost scalar loop can keep in a register.

In `for k in range(i + 1, j): t[i, j] = max(t[i, j], t[i, k] + t[k + 1, j])`, the loop's bounds show
that the other two elements are never the one that it writes.
"""

from collections.abc import Hashable

from ...ir.control import LOOP, TEST
from ...ir.nodes import CONSTANT, FuncGraph, Node
from ...ops.primitives import elementwise as e
from ...ops.primitives.arrays import LOAD, STORE
from ...passes.counted_loops import exact_trips
from ...passes.utils.queries import counters_of, defined_in
from .aliasing import Aliasing

_Offset = tuple[Node | None, int]


def accumulators(graph: FuncGraph, aliasing: Aliasing) -> dict[Node, Node]:
    """For each load and store of such an element, the first load."""
    found: dict[Node, Node] = {}
    for loop in (node for node in graph.walk() if node.op is LOOP):
        (body,) = loop.graphs
        accesses = [node for node in body.walk() if node.op in (LOAD, STORE)]
        if not any(node.op is STORE for node in accesses) or not exact_trips(body):
            continue
        inside = defined_in(body)
        for load in (n for n in body.nodes if n.op is LOAD and inside.isdisjoint(n.args)):
            own = [node for node in accesses if _element(node) == _element(load)]
            if load in found or all(node.op is LOAD for node in own):
                continue
            others = (node for node in accesses if node not in own)
            if all(_is_apart(node, load, loop, aliasing) for node in others):
                found |= dict.fromkeys(own, load)
    return found


def _index(access: Node) -> tuple[Node, ...]:
    return access.args[1 + (access.op is STORE) :]


def _element(access: Node) -> Hashable:
    return access.args[0], *map(_offset, _index(access))


def _offset(number: Node) -> _Offset:
    """It is an index or a bound of a range, so nothing wraps round."""
    if number.op is CONSTANT:
        return None, int(number.attr)
    if number.op in (e.ADD, e.SUBTRACT) and number.args[1].op is CONSTANT:
        base, by = _offset(number.args[0])
        return base, by + int(number.args[1].attr) * (1 if number.op is e.ADD else -1)
    return number, 0


def _is_apart(access: Node, fixed: Node, loop: Node, aliasing: Aliasing) -> bool:
    if access.args[0] is not fixed.args[0]:
        return not aliasing.may_alias(access.args[0], fixed.args[0])
    pairs = zip(map(_offset, _index(access)), map(_offset, _index(fixed)), strict=True)
    return any(_never_meet(moving, still, loop) for moving, still in pairs)


def _never_meet(moving: _Offset, still: _Offset, loop: Node) -> bool:
    (body,), (counter, by), (base, at) = loop.graphs, moving, still
    if counter is base:
        return by != at
    if not counter or counters_of(body).get(counter, 0) <= 0:
        return False
    first = _offset(loop.args[body.params.index(counter)])
    test = next(node.args[0] for node in body.nodes if node.op is TEST)
    stop = _offset(test.args[1]) if test.op is e.LESS and test.args[0] is counter else None
    is_past = first[0] is base and first[1] + by > at
    return is_past or bool(stop and stop[0] is base and stop[1] + by <= at)
