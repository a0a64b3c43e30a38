"""What array operations cost in NumPy, and whether kernels can do better."""

import math
from collections.abc import Callable, Sequence

from ..ir.nodes import Node
from ..ops.primitives import ASSIGN, EMPTY, REDUCE, RESULT, makes_array

# Nanoseconds.
_ARRAY_CALL = 600
_ELEMENT_IN_CACHE, _ELEMENT_IN_MEMORY, _CACHED_ELEMENTS = 0.25, 0.6, 2**19


def is_array_work(node: Node) -> bool:
    return node.op is REDUCE or (makes_array(node) and node.op not in (EMPTY, RESULT))


def numpy_nanoseconds(node: Node, size: Callable[[Node], float]) -> float:
    elements = math.prod(map(size, (node.args[0] if node.op is REDUCE else node).shape))
    each = _ELEMENT_IN_CACHE if elements < _CACHED_ELEMENTS else _ELEMENT_IN_MEMORY
    cost: int = getattr(node.op, "cost", 0)
    return _ARRAY_CALL + elements * each * (1 + cost / 10)


def has_array_gain(nodes: Sequence[Node], least_operations: int) -> bool:
    operations = sum(map(is_array_work, nodes))
    if least_operations > 1:
        operations -= sum(_is_plain_copy(node) for node in nodes)
    return operations >= least_operations


def _is_plain_copy(node: Node) -> bool:
    return node.op is ASSIGN and any(operand.is_array for operand in node.args[1].args)
