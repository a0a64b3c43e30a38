"""Checks what sparse kernels assume to stay as it is, and hoists their tests out of loops."""

from collections.abc import Collection

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Effect, FuncGraph, Node, constant
from ...ir.types import BOOL, ArrayType, ScalarType
from ...ops.primitives import elementwise as e
from ...ops.primitives.arrays import REDUCE, Reduction
from ...ops.primitives.traversals import SURELY_FINITE
from ..analysis.aliasing import Aliasing, Overlap
from ..analysis.timeline import Timeline

_ALL = Reduction(e.UFUNCS[np.logical_and], np.logical_and, (0,), False)


def settle_invariants(graph: FuncGraph, frozen: Collection[int], inputs_overlap: Overlap) -> None:
    """`frozen` are the sources that were checked on entry, and so must not be written."""
    tests = [node for node in graph.walk() if node.op is SURELY_FINITE]
    if not frozen and not tests:
        return
    timeline = Timeline(graph)
    aliasing = Aliasing(timeline, inputs_overlap)

    def write_to(array: Node, within: FuncGraph) -> Node | None:
        stores = (node for node in within.walk() if node.op.effect is Effect.WRITES)
        return next((node for node in stores if aliasing.may_alias(node.args[0], array)), None)

    for param in graph.params:
        if param.is_array and param.attr.source in frozen and (write := write_to(param, graph)):
            reason = "the indices of a sparse matrix are written where it is also computed with"
            raise Declined(reason, "change them in a loop of their own", write.span)
    for test in tests:
        (data,), answer = test.args, constant(False, BOOL)
        for loop in reversed(timeline.loops_round(test)):
            is_outside = timeline.position.get(data, 0) < timeline.position[loop]
            if is_outside and not write_to(data, loop.graphs[0]):
                answer = _tested_before(loop, timeline.home[loop], data)
                break
        timeline.home[test].nodes.remove(test)
        graph.substitute({test: answer})


def _tested_before(loop: Node, home: FuncGraph, data: Node) -> Node:
    each = Node(e.IS_FINITE, [data], type=ArrayType.dense(BOOL.dtype, (0,)), shape=data.shape)
    answer = Node(REDUCE, [each], _ALL, type=ScalarType(BOOL.dtype), span=loop.span)
    at = home.nodes.index(loop)
    home.nodes[at:at] = each, answer
    return answer
