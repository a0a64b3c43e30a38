"""Stores the partners of a pairwise broadcast by columns, so that their long axis is vectorised.

In `((a[:, None] - b[None]) ** 2).sum(axis=2)`, every row of `a` goes through all of `b`. From a
transposed copy, a vector takes one coordinate of several partners, and the short sum is unrolled.
"""

from ..ir.nodes import FuncGraph, Node
from ..ir.types import ArrayType
from ..ops.primitives import arrays as p
from ..ops.primitives.elementwise import Elementwise
from ..ops.primitives.folding import known
from ..ops.values import literal
from .utils.editing import like
from .utils.queries import reached

_COORDINATES = range(2, 17)  # more fill vectors by themselves


def transpose_partners(graph: FuncGraph) -> FuncGraph:
    for inner in graph.nested():
        for total in list(filter(_sums_pairs, inner.nodes)):
            _transpose_under(total, inner)
    return graph


def _sums_pairs(node: Node) -> bool:
    if node.op is not p.REDUCE or node.attr.axes != (2,) or len(node.args[0].shape) != 3:
        return False
    rows, partners, coordinates = map(known, node.args[0].shape)
    are_many = all(one is None or one > p.SMALL_EXTENT for one in (rows, partners))
    return are_many and coordinates in _COORDINATES


def _transpose_under(total: Node, graph: FuncGraph) -> None:
    def is_pairwise(node: Node) -> bool:
        is_whole = len(node.shape) == 3 and 1 not in map(known, node.shape)
        return is_whole and isinstance(node.op, Elementwise) and node in graph.nodes

    users = list(filter(is_pairwise, reached(total.args, lambda n: n.args * is_pairwise(n))))
    operands = {arg for user in users for arg in user.args if arg.is_array and arg not in users}
    across = [one for one in operands if len(one.shape) > 1 and known(one.shape[-2]) != 1]
    if not across or any(len(one.shape) == 3 and known(one.shape[0]) != 1 for one in across):
        return
    for user in users:
        for partners in (arg for arg in across if arg in user.args):
            rank = len(partners.shape)
            copy = like(partners, p.ASSEMBLE, [partners, *[literal(0)] * rank])
            copy.type = ArrayType.dense(partners.dtype, (*range(rank - 2), rank - 1, rank - 2))
            graph.nodes.insert(graph.nodes.index(user), copy)
            user.substitute({partners: copy})
    total.attr = total.attr._replace(is_unrolled=True)
