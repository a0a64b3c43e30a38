"""Decides which loops inference should unroll, having seen them rolled.

A few steps that each add a shifted array to a total, as in a count of neighbours, then fuse.
"""

import math

from ..ir.control import IF, LOOP, TRIPS
from ..ir.nodes import FuncGraph
from ..ops.builder import Allocation, writes
from ..ops.primitives.arrays import ASSIGN, SHIFT, VIEW, base_of, makes_array
from ..ops.primitives.elementwise import Elementwise
from ..ops.primitives.folding import known

_MAX_TRIPS, _MAX_OPERATIONS = 9, 60


def is_worth_unrolling(graph: FuncGraph, trips: int) -> bool:
    """Of the graph's latest loop."""
    (body,) = next(node for node in reversed(graph.nodes) if node.op is LOOP).graphs
    nodes = list(body.walk())
    shifted = {base_of(node.args[0]) for node in nodes if node.op in (SHIFT, VIEW)}
    totals = {base_of(node.args[0]) for node in nodes if node.op is ASSIGN}
    totals |= {one for inner in body.nested() for one in inner.params}
    is_sum = bool(shifted) and shifted.isdisjoint(totals)
    return is_sum and trips <= _MAX_TRIPS and 0 < trips * _operations(body) <= _MAX_OPERATIONS


def _operations(graph: FuncGraph) -> float:
    """On arrays; infinite unless they could all become one kernel."""
    total = 0.0
    for node in graph.nodes:
        if node.op is LOOP:
            (body,) = node.graphs
            trips = next((known(one.args[0]) for one in body.nodes if one.op is TRIPS), None)
            total += (trips or math.inf) * (_operations(body) or math.inf)
        elif node.op is IF:
            total += max(map(_operations, node.graphs))
        elif node.op in (ASSIGN, SHIFT) or (isinstance(node.op, Elementwise) and node.is_array):
            total += 1
        elif makes_array(node) or writes(node.op) or isinstance(node.op, Allocation):
            return math.inf
    return total
