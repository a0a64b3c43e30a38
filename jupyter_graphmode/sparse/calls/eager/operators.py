"""Python's operators, attributes and subscripts with dense meaning, on values of any kind."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ....ops.inputs.ownership import is_users
from ...context import fits, refusal, require_room
from ...rules import elementwise, indexing, products, shapes, sizes
from ...rules.table import ATTRIBUTES, suits_rules
from ...transform.kinds import SCIPYS_OWN, SETTABLE
from ...transform.transformer import REWRITTEN
from ...values import views
from ...values.expressions import Expression, forced, is_pending
from ...values.storage import is_sparse
from .fallback import densely, needs_care
from .user_code import by_users_rule, call_special, special_method

Operator = Callable[..., Any]

_COMPARISONS = {"eq": "eq", "ne": "ne", "lt": "gt", "le": "ge", "gt": "lt", "ge": "le"}
OPERATORS = [one.function for one in REWRITTEN.values()]
IN_PLACE = {one.in_place: one.function for one in REWRITTEN.values() if one.in_place}


def _overloaded(function: Operator, *operands: Any) -> Any:
    """The answer of an operator that one of the user's classes defines."""
    name = function.__name__.rstrip("_")
    result = special_method(f"__{name}__", *operands)
    if result is NotImplemented and len(operands) == 2 and function not in IN_PLACE:
        left, right = operands
        is_numpys_turn = isinstance(left, np.ndarray | np.generic) or is_pending(left)
        if not is_numpys_turn or getattr(right, "__array_ufunc__", True) is None:
            return special_method(f"__{_COMPARISONS.get(name, 'r' + name)}__", right, left)
    return result


def operate(function: Operator, *operands: Any) -> Any:
    """The result may be a sparse expression."""
    if (result := _overloaded(function, *operands)) is not NotImplemented:
        return result
    large = None
    if not any(map(is_pending, operands)) and not (
        large := sizes.past_limit(function, operands, {})
    ):
        return function(*operands)
    if (result := by_users_rule(function, operands, {})) is not NotImplemented:
        return result
    if all(map(suits_rules, operands)):
        if function is operator.matmul:
            result = products.matmul(*operands)
        else:
            result = elementwise.apply(function, *operands)
    if result is NotImplemented:
        if large:
            require_room(*large, f"`{function.__name__}` makes a larger array than it is given")
        return densely(function, operands, {}, function.__name__)
    return result


def operate_lazily(function: Operator, *operands: Any) -> Any:
    """Like `operate`, but a large product of dense arrays waits too: a mask may follow."""
    if all(type(one) is np.ndarray and one.dtype.kind in "biufc" for one in operands):
        if function is operator.matmul:
            if all(one.ndim == 2 for one in operands) and products.expands(*operands):
                return products.matmul(*operands)
        elif elementwise.expands(*operands):
            return elementwise.apply(function, *operands)
    return operate(function, *operands)


def _write(target: Any, function: Operator, *args: Any) -> Any:
    """Changes a dense array, and whichever sparse one it is a view of."""
    if not isinstance(target, np.ndarray) or not views.is_linked(target):
        return function(target, *args)
    with views.opened(target):
        result = function(target, *args)
    views.written(target)
    return result


def update(function: Operator, target: Any, value: Any) -> Any:
    """`target op= value`"""
    if (result := _overloaded(function, target, value)) is not NotImplemented:
        return result
    plain, name = IN_PLACE[function], function.__name__
    if not is_pending(target):
        if not hasattr(target, f"__{name}__"):
            return forced(operate(plain, target, value))
        if is_pending(value):
            return densely(function, (target, value), {}, name)
        return _write(target, function, value)
    result = by_users_rule(plain, (target, value), {})
    if result is NotImplemented and plain is operator.matmul:
        result = forced(products.matmul(target, value))
    if result is NotImplemented and suits_rules(value):
        result = elementwise.in_place(function, plain, target, value)
    if result is NotImplemented:
        return densely(function, (target, value), {}, name)
    if result.shape != target.shape or not np.can_cast(result.dtype, target.dtype, "same_kind"):
        return densely(function, (target, value), {}, name)  # for NumPy's own error
    views.assign(target, forced(result))
    views.written(target)
    return target


def _dense_index(owner: Any, index: Any) -> Any:
    if isinstance(owner, np.ndarray) and indexing.is_mask(index, owner.shape[:2]):
        return indexing.places_of(index) if is_pending(index) else index
    parts = index if type(index) is tuple else (index,)
    if not any(map(is_pending, parts)):
        return index
    return densely(lambda whole: whole, (tuple(map(forced, parts)),), {}, "a sparse index")


def _dense_item(owner: Any, index: Any) -> Any:
    size = sizes.gathered_size(owner, index) if type(owner) is np.ndarray else 0
    if size and size > owner.size and not fits((size,), owner.dtype):
        if (result := indexing.gathered(owner, index)) is not NotImplemented:
            return result
        require_room((size,), owner.dtype, "the subscript takes that many elements")
    return owner[index]


def get_item(owner: Any, index: Any) -> Any:
    if type(owner) is Expression:
        if indexing.is_mask(index, owner.shape):
            return owner.at(*indexing.places_of(index))
        owner = owner.value()
    if not is_pending(owner):
        result = special_method("__getitem__", owner, index)
        return (
            _dense_item(owner, _dense_index(owner, index)) if result is NotImplemented else result
        )
    result = by_users_rule(operator.getitem, (owner, index), {})
    if result is NotImplemented and suits_rules(owner):
        result = indexing.get_item(owner, index)
    if result is NotImplemented:
        return densely(operator.getitem, (owner, index), {}, "the subscript")
    return result


def set_item(owner: Any, index: Any, value: Any) -> None:
    if is_pending(owner):
        if not suits_rules(owner) or indexing.set_item(owner, index, value) is not None:
            densely(operator.setitem, (owner, index, value), {}, "the assignment")
    elif special_method("__setitem__", owner, index, value) is not NotImplemented:
        return
    elif isinstance(owner, np.flatiter) and views.is_linked(owner.base):
        raise refusal(
            "writing through `.flat` of a sparse matrix is not supported",
            "assign to rows and columns, or use `np.fill_diagonal`",
        )
    elif isinstance(owner, np.ndarray) and owner.dtype != object and needs_care(value):
        densely(operator.setitem, (owner, _dense_index(owner, index), value), {}, "the assignment")
    else:
        _write(owner, operator.setitem, _dense_index(owner, index), value)


def attribute(owner: Any, name: str) -> Any:
    """What an ndarray lacks, such as `nnz` or `toarray`, stays SciPy's."""
    described = getattr(type(owner), name, None)
    if type(described) is property and is_users(described.fget):
        return call_special(described.fget, owner)
    if not is_pending(owner) or name in SCIPYS_OWN or not hasattr(np.ndarray, name):
        return getattr(owner, name)
    if (result := by_users_rule(name, (owner,), {})) is not NotImplemented:
        return result
    if name in ATTRIBUTES and suits_rules(owner):
        return ATTRIBUTES[name](owner)
    return densely(getattr, (owner, name), {}, f".{name}")


def set_attribute(owner: Any, name: str, value: Any) -> None:
    if name not in SETTABLE or not (isinstance(owner, np.ndarray) or is_pending(owner)):
        setattr(owner, name, value)
    elif name in ("dtype", "shape", "strides") and needs_care(owner):
        if name != "shape" or not is_sparse(owner):
            raise views.fixed_outline(f".{name}")
        shapes.resize(owner, np.broadcast_to(False, owner.shape).reshape(value).shape)
    else:
        densely(setattr, (owner, name, value), {}, f".{name}")


def items(owner: Any) -> Any:
    if is_pending(owner):
        return (get_item(owner, row) for row in range(owner.shape[0]))
    result = special_method("__iter__", owner)
    return iter(owner) if result is NotImplemented else result
