"""Decides which arrays need memory whatever the kernels look like.

Any other array stays *lazy*: each kernel that uses it computes it afresh. A frame state is no
reason to store one: after an exit NumPy builds it by the same operations.
"""

import bisect

from ...ir.control import FRAME_STATE
from ...ir.nodes import CONSTANT, Effect, FuncGraph, Node
from ...ops.primitives import arrays as p
from ...ops.primitives.folding import known
from ...ops.primitives.functions import RECURSE
from ...passes.utils.queries import reached
from .aliasing import Aliasing
from .timeline import Timeline

_MAX_LAZY_DEPTH = 80  # kernels are built by recursion, and long ones compile slowly


def is_lazy(node: Node, stored: set[Node]) -> bool:
    return node.op is p.VIEW or (p.makes_array(node) and node not in stored)


def needs_no_kernel(node: Node) -> bool:
    """Whether the allocator can make the array: zeroed pages cost nothing until they are used."""
    return node.op in (p.EMPTY, p.PACK, p.RESULT) or (
        node.op is p.FILL
        and known(node.args[0]) is not None
        and not any(node.dtype.type(node.args[0].attr).tobytes())
    )


def memory_under(node: Node, stored: set[Node]) -> set[Node]:
    """The arrays in memory that computing `node` reads."""
    under = reached(node.args, lambda one: one.args if is_lazy(one, stored) else ())
    return {p.base_of(one) for one in under if one.is_array and not is_lazy(one, stored)}


def lazy_arrays_under(node: Node, stored: set[Node]) -> list[Node]:
    """The lazy arrays that computing `node` computes, nearest first."""
    found = [node]
    for array in found:
        operands = (p.base_of(arg) for arg in array.args if arg.is_array)
        found += (one for one in operands if is_lazy(one, stored) and one not in found)
    return found


def must_be_stored(graph: FuncGraph, timeline: Timeline) -> set[Node]:
    """The arrays that are written, indexed, passed on, or used inside a branch or loop."""
    stored = set()
    depth: dict[Node, int] = {}
    for node in graph.walk():
        if node.op is FRAME_STATE and node is not graph.result:
            continue
        operands = [p.base_of(arg) for arg in node.args if arg.is_array and arg.op is not CONSTANT]
        if p.makes_array(node) or node.op in (p.VIEW, p.REDUCE, p.ASSIGN, p.SCATTER):
            stored.update(operands[: node.op in (p.ASSIGN, p.GATHER, p.POSITIONS, p.SCATTER)])
            home = timeline.home[node]
            stored.update(operand for operand in operands if timeline.home[operand] is not home)
            depth[node] = 1 + max((depth.get(o, 0) for o in operands if o not in stored), default=0)
        else:
            stored.update(operands)
        if getattr(node.op, "is_stored", False) or depth.get(node, 0) > _MAX_LAZY_DEPTH:
            stored.add(node)
    return set(filter(p.makes_array, stored))


def overwritten_lazy_arrays(timeline: Timeline, aliasing: Aliasing, stored: set[Node]) -> set[Node]:
    """The arrays to store because what they read is written before they are last needed.

    Going backwards finds the last such array, which is the smallest amount to keep.
    """
    writes = [
        node for node in timeline.nodes if node.op.effect is Effect.WRITES or node.op is RECURSE
    ]
    times = [timeline.position[write] for write in writes]
    stored = set(stored)
    needed: dict[Node, int] = {}
    for node in reversed(timeline.nodes):
        if node in needed and p.makes_array(node) and node not in stored:
            first = bisect.bisect(times, timeline.position[node])
            between = writes[first : bisect.bisect_left(times, needed[node])]
            read = memory_under(node, stored) if between else ()
            if any(
                write.op is RECURSE or aliasing.may_alias(write.args[0], one)
                for write in between
                for one in read
            ):
                stored.add(node)
        passed_on = needed.get(node, 0) if is_lazy(node, stored) else 0
        for operand in node.args:
            if operand.is_array and operand in timeline.position:
                until = max(passed_on, timeline.needed_until(operand, node))
                needed[operand] = max(needed.get(operand, 0), until)
    return stored
