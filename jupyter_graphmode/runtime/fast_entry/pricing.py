"""What a fast entry would gain on each call, in nanoseconds."""

import ast
import functools
import math
import types
from typing import Any

import numpy as np

from ...backend.abi.objects import CAPSULE
from ...frontend.analysis.names import Comprehension, Loop, may_be_users, walk_scope
from ...frontend.cpython.source import FunctionSource, hooked_source
from ...frontend.cpython.variables import Variables
from ...infer.resumability import writes_in
from ...ir.control import LOOP
from ...ir.nodes import FuncGraph
from ...ir.types import ScalarType
from ...ops.builder import is_arithmetic, is_new
from ...ops.primitives import elementwise as e
from ...ops.primitives.arrays import LIBRARY
from ...ops.primitives.savings import SAVING
from ..native.specialisation import Specialisation
from ..tiering.guesses import guess_call, guess_callees

_LEAST_OPERATIONS = 3
_WRAPPED = 20  # times a wrapper's own work
_CALL, _DIRECT_CALL, _KERNELS, _ODD_ARRAY, _MARGIN = 300, 120, 150, 2000, 1.25
_NUMPY_OPERATOR, _UFUNC, _DEAR = 35, 150, 8  # from that cost on, an operation is a ufunc's


def has_enough_work(body: list[ast.stmt] | list[ast.expr]) -> bool:
    """A quick look, which spares the smallest functions one more hook."""
    operations = 0
    for node in walk_scope(body):
        is_call = isinstance(node, ast.Call) and may_be_users(node.func)
        if is_call or isinstance(node, Loop | Comprehension):
            return True
        operations += isinstance(node, ast.BinOp | ast.AugAssign)
    return operations >= _LEAST_OPERATIONS


@functools.lru_cache(maxsize=256)
def may_gain(source: FunctionSource) -> bool:
    return has_enough_work(source.body) and not source.needs_own_frame


def is_left_to_callees(source: FunctionSource, variables: Variables) -> bool:
    """Whether it only wraps long calls that have fast entries, and would compile them twice."""

    def has_entry(call: ast.Call) -> bool:
        callee = variables.get(call.func.id) if isinstance(call.func, ast.Name) else None
        hooked = type(callee) is types.FunctionType and hooked_source(callee.__code__)
        return bool(hooked and may_gain(hooked))

    calls = [call for call in _calls_if_straight(source) if has_entry(call)]
    theirs = guess_callees(calls, variables)
    return theirs > 0 and theirs > _WRAPPED * (guess(source, variables) - theirs + _CALL)


@functools.lru_cache(maxsize=256)
def _calls_if_straight(source: FunctionSource) -> list[ast.Call]:
    nodes = list(walk_scope(source.body))
    has_loop = any(isinstance(node, Loop | Comprehension) for node in nodes)
    return [] if has_loop else [node for node in nodes if isinstance(node, ast.Call)]


def guess(source: FunctionSource, variables: Variables) -> float:
    """Of one call, until it is typed."""
    return guess_call(source) + guess_callees(source.body, variables)


def suits(specialisation: Specialisation) -> bool:
    return specialisation.is_self_contained and not specialisation.declined


def most_work(specialisation: Specialisation) -> float:
    """By the user's own operations, where sizes play no part. One may have become many nodes."""
    nodes = specialisation.graph.walk()
    has_sizes = any(node.is_array or node.op in (LOOP, LIBRARY) for node in nodes)
    return math.inf if has_sizes else specialisation.budget.evidence


def unseen_work(graph: FuncGraph) -> float:
    """What NumPy's scalars cost beyond Python's numbers. In so short a call, that decides."""
    return sum(
        _UFUNC if getattr(node.op, "cost", 0) >= _DEAR else _NUMPY_OPERATOR
        for node in graph.walk()
        if is_arithmetic(node) and node.op is not e.CAST
        if isinstance(node.type, ScalarType) and not node.type.python
    )


def wrapping(graph: FuncGraph) -> float:
    """The plain time that is a library's overhead, and says nothing of a call's size."""
    return float(sum(node.attr for node in graph.walk() if node.op is SAVING))


def is_repeatable(graph: FuncGraph) -> bool:
    """Whether a call is short and changes nothing, so that it can be dropped and made again."""
    written = (base for node in graph.nodes for base in writes_in(node))
    is_short = not any(node.op in (LOOP, LIBRARY) for node in graph.walk())
    return is_short and all(is_new(base) for base in written if base.is_array)


def gain(
    specialisation: Specialisation, sources: list[Any], work: float, is_called_back: bool
) -> float:
    """`work` is less the cost of the checks. Zero where the gain is too small to be sure of."""
    graph = specialisation.graph
    cost = _DIRECT_CALL if is_called_back and is_repeatable(graph) else _CALL
    cost += _KERNELS * any(node.is_array for node in graph.nodes)
    cost += _ODD_ARRAY * sum(map(_is_odd_array, sources))
    return work - cost if work > _MARGIN * cost else 0


def _is_odd_array(value: Any) -> bool:
    """One whose key only Python can tell, since it has an unusual dtype object or owner."""
    if type(value) is not np.ndarray:
        return False
    base = value.base
    while type(base) is np.ndarray:
        base = base.base
    is_owned = base is None or type(base) is CAPSULE
    return not (is_owned and value.dtype is np.dtype(value.dtype.type))
