"""A matrix past the limit that a region makes from dense operands, as in `pred = U @ V.T`.

The region keeps the operation and copies of its operands. It applies the operation afresh for each
use, where a mask can sample it, and an exit gives them to the eager rule.
"""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from ....ir.nodes import Node
from ....ops.builder import Builder
from ....ops.numpy.indexing import WHOLE, get_item
from ....ops.numpy.operands import new_array
from ....ops.primitives import elementwise as e
from ....ops.python.numbers import OPERATOR_UFUNCS
from ....ops.scipy.sparse import sampling
from ....ops.values import Aggregate, Restore, Static, Value, is_array
from ...values.expressions import forced
from ...values.storage import is_storable
from ..eager import dispatch
from .limits import long_axes, may_be_built

PRODUCTS = (operator.matmul, np.matmul, np.dot)
_OTHERS = (*OPERATOR_UFUNCS, *e.UFUNCS, np.clip, np.outer, np.where)

_static = functools.cache(Static)  # equal functions share their phis


class Recipe(Aggregate):
    """The function; a view whose identity stands for the matrix's; and the operands."""

    description = "a structured matrix"

    def restored(self, restore: Restore, made: dict[int, Any]) -> Any:
        function, token, *operands = map(restore, self)
        if id(token) not in made:
            made[id(token)] = forced(dispatch.call(function, operands, {}))
        return made[id(token)]


def _copied(b: Builder, operand: Value, order: Sequence[int] | None) -> Value:
    if not is_array(operand):
        return operand
    return new_array(b, e.CAST, [operand], operand.dtype, operand.shape, order)


def _can_be_kept(function: Any, operands: Sequence[Value], result: Value) -> bool:
    if not is_array(result) or not len(result.shape) == long_axes(result) == 2:
        return False
    if not all(isinstance(one, Node | Recipe) for one in operands) or not is_storable(result.dtype):
        return False
    if any(function is one for one in PRODUCTS):
        return all(is_array(one) and len(one.shape) == 2 for one in operands)
    is_small = all(long_axes(one) < 2 for one in filter(is_array, operands))
    return is_small and any(function is one for one in _OTHERS)


def kept(b: Builder, function: Any, operands: Sequence[Value], result: Value) -> Value:
    """The result of a call; or its recipe, if that is past the limit for the live values."""
    if not _can_be_kept(function, operands, result):
        return result
    fits = may_be_built(b, result, operands)
    if b.example(fits) is not False:
        return result
    b.guard(b.test(e.INVERT, fits), "a matrix is no longer past the dense limit")
    sampling.let_product_go(b, result)
    # A sampled product runs along a row of its left factor, and a column of its right one.
    orders = [(0, 1), (1, 0)] if function in PRODUCTS else [None] * len(operands)
    copies = list(map(functools.partial(_copied, b), operands, orders))
    first = next(one for one in copies if is_array(one) or isinstance(one, Recipe))
    token = get_item(b, first[1] if isinstance(first, Recipe) else first, WHOLE)
    return Recipe((_static(function), token, *copies))
