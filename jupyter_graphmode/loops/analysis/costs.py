"""What array operations cost in NumPy, and whether kernels can do better."""

import collections
import math
from collections.abc import Callable, Sequence

from ...ir.nodes import Node
from ...ops.primitives import arrays as p
from ...ops.primitives.elementwise import CAST, EQUAL
from ...ops.primitives.folding import known

# Nanoseconds.
_ARRAY_CALL, _REDUCING_CALL, _LINALG_CALL, _CALLBACK = 600, 1800, 3000, 15_000
_ELEMENT_IN_CACHE, _ELEMENT_IN_MEMORY, _CACHED_ELEMENTS = 0.35, 1.0, 2**16
_BLAS_CACHED_ELEMENTS = 2**24  # on a larger matrix, BLAS runs at the speed of memory already
_ONE_BY_ONE = 1.5  # more for each element, where NumPy's loop cannot use vectors
_MASK_OF_FEW = 8  # NumPy counts and skips that many times faster where few elements are equal
_ROW = 12  # to start that loop again


def is_array_work(node: Node) -> bool:
    is_new = p.makes_array(node) and node.op not in (p.EMPTY, p.RESULT)
    return node.op is p.REDUCE or (is_new and node.attr is not p.IN_BLAS)


def library_nanoseconds(call: Node) -> float:
    """What compiling a library call saves. Going back to Python for it is a loss."""
    return {"": -_CALLBACK, "matmul": _ARRAY_CALL}.get(call.attr.matrix_ufunc, _LINALG_CALL)


def numpy_nanoseconds(node: Node, size: Callable[[Node], float]) -> float:
    space = node.args[0] if node.op is p.REDUCE else node
    elements = math.prod(map(size, space.shape))
    if space.attr is p.IN_BLAS:
        return _ARRAY_CALL + elements * _ELEMENT_IN_CACHE * (elements < _BLAS_CACHED_ELEMENTS)
    if space.op is CAST and space.args[0].op is EQUAL:
        elements /= _MASK_OF_FEW
    each = _ELEMENT_IN_CACHE if elements < _CACHED_ELEMENTS else _ELEMENT_IN_MEMORY
    each *= 1 + getattr(node.op, "cost", 0) / 10
    operands = [arg for arg in node.args if arg.is_array]
    if node.op in (p.GATHER, p.POSITIONS, p.SCAN) or any(map(_is_strided, operands)):
        each += _ONE_BY_ONE
    if (node.op is p.REDUCE and node.is_array) or not all(_is_flat(one, space) for one in operands):
        each += _ROW / max(size(space.shape[_innermost(space)]), 1)
    return (_REDUCING_CALL if node.op is p.REDUCE else _ARRAY_CALL) + elements * each


def rereading_nanoseconds(nodes: Sequence[Node], size: Callable[[Node], float]) -> float:
    """What BLAS takes to fetch a large matrix again for a second product, which a kernel spares."""
    products = (node for node in nodes if node.is_array and node.attr is p.IN_BLAS)
    uses = collections.Counter(p.base_of(arg) for node in products for arg in node.args)
    elements = (math.prod(map(size, matrix.shape)) for matrix, count in uses.items() if count > 1)
    return sum(count * _ELEMENT_IN_CACHE for count in elements if count >= _BLAS_CACHED_ELEMENTS)


def _innermost(array: Node) -> int:
    order = array.array_type.order
    return next((axis for axis in reversed(order) if known(array.shape[axis]) != 1), order[-1])


def _is_strided(array: Node) -> bool:
    type = array.array_type
    return _innermost(array) in type.order[: type.rank - type.packed]


def _is_flat(operand: Node, result: Node) -> bool:
    """Whether one loop can go through both."""
    units = ([known(extent) == 1 for extent in array.shape] for array in (operand, result))
    return next(units) == next(units) and operand.array_type.packed == len(operand.shape)


def has_array_gain(nodes: Sequence[Node], least_operations: int) -> bool:
    operations = sum(map(is_array_work, nodes))
    if least_operations > 1:
        operations -= sum(_is_plain_copy(node) for node in nodes)
    return operations >= least_operations


def _is_plain_copy(node: Node) -> bool:
    return node.op is p.ASSIGN and any(operand.is_array for operand in node.args[1].args)
