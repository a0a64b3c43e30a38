"""Calls anything with dense meaning.

In order: a rule of the user's; a specialisation of the user's own function; a rule of ours; the
function itself if it only handles its arguments, or knows sparse ones; and else dense copies.
"""

import abc
import builtins
import functools
import operator
import sys
import types
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ....ops.inputs.ownership import is_users
from ...context import going_dense, require_room
from ...rules import elementwise, rule_of, sizes
from ...rules.table import leaves, suits_rules
from ...transform import helpers
from ...transform.kinds import is_cythons, library_of
from ...values import storage, views
from ...values.expressions import Expression, forced, is_pending
from ...values.storage import is_sparse
from . import operators
from .fallback import densely, needs_care
from .user_code import Keywords, by_users_rule, call_users, special_method

_COMPUTING_MODULES = {"cmath", "math", "operator", "random", "statistics"}
_HANDLING_MODULES = sys.stdlib_module_names - _COMPUTING_MODULES
_COMPUTING_BUILTINS = (abs, bool, complex, divmod, float, int, len, max, min, pow, round)
_ITERATING = (all, any, enumerate, filter, iter, list, map, reversed, set, sorted, tuple, zip)
_ASKING = (abs, bool, complex, float, int, len, next, round)  # each calls its special method
_CALLING_BACK = (filter, functools.partial, functools.reduce, map, max, min, sorted)


def _is_elementwise(function: Any) -> bool:
    return type(function) is np.ufunc and function.nout == 1 and not function.signature


def _by_ufunc(ufunc: np.ufunc, args: Sequence[Any], keywords: Keywords) -> Any:
    if len(args) == ufunc.nin and not keywords:
        return elementwise.apply(ufunc, *args)
    options = dict(keywords)
    outs = *args[ufunc.nin :], *leaves([options.pop("out")] if "out" in options else [])
    out, where = [*outs, None][0], options.pop("where", True)
    is_known = len(args) >= ufunc.nin and len(outs) < 2 and options.keys() <= {"dtype", "casting"}
    if not is_known or not (out is None or is_pending(out)) or type(out) is Expression:
        return NotImplemented
    result = elementwise.written_by(ufunc, args[: ufunc.nin], out, where, **options)
    if result is NotImplemented or (out is None and where is True):
        return result
    # It is computed where it is not wanted, too.
    with np.errstate(all=None if where is True else "ignore"):
        result = forced(result)
    if out is None:
        return result
    views.assign(out, result)
    views.written(out)
    return out


def _into(out: Any, result: Any) -> Any:
    """For another shape or dtype, NumPy raises or computes otherwise."""
    if result is NotImplemented or np.shape(result) != out.shape:
        return NotImplemented
    if getattr(result, "dtype", object) != out.dtype:
        return NotImplemented
    operators.set_item(out, ..., forced(result))
    return out


def _by_our_rule(operation: Any, function: Any, args: Sequence[Any], keywords: Keywords) -> Any:
    if rule := rule_of(operation):
        options = dict(keywords)
        if type(out := options.pop("out", None)) is np.ndarray:
            return _into(out, rule.apply(args, options))
        return rule.apply(args, keywords)
    if _is_elementwise(function):
        return _by_ufunc(function, args, keywords)
    ufunc = getattr(function, "__self__", None)
    if _is_elementwise(ufunc) and function.__name__ == "outer" and len(args) == 2 and not keywords:
        return elementwise.outer(ufunc, *args) if {*map(np.ndim, args)} == {1} else NotImplemented
    return NotImplemented


def _by_rule(operation: Any, function: Any, args: Sequence[Any], keywords: Keywords) -> Any:
    """For an operation of a library that computes with its arguments."""
    values, rule = list(leaves((*args, *keywords.values()))), rule_of(operation)
    name, has_pending = getattr(operation, "__name__", str(operation)), any(map(is_pending, values))
    large = None if has_pending else sizes.past_limit(function, args, keywords)
    may_apply = has_pending or (rule and rule.creates) or (large and (not rule or rule.lazy))
    if may_apply and all(map(suits_rules, values)):
        result = _by_our_rule(operation, function, args, keywords)
        if result is not NotImplemented:
            return result
    if large:
        require_room(*large, f"`{name}` makes a larger array than it is given", name)
    if any(type(one) is Expression for one in values) and type(function) is not np.ufunc:
        given = {word: forced(value) for word, value in keywords.items()}
        if any(type(one) is Expression for one in (*args, *keywords.values())):
            return _by_rule(operation, function, list(map(forced, args)), given)
    if not any(map(needs_care, values)):
        return function(*args, **keywords)
    return densely(function, args, keywords, name)


def call_method(owner: Any, name: str, args: Sequence[Any], keywords: Keywords) -> Any:
    """For the name of one of an ndarray's methods."""
    if not (type(owner) is np.ndarray or is_pending(owner)):
        return call(getattr(owner, name), args, keywords)
    if (result := by_users_rule(name, (owner, *args), keywords)) is not NotImplemented:
        return result
    return _by_rule(name, getattr(np.ndarray, name), (owner, *args), keywords)


def call(function: Any, args: Sequence[Any], keywords: Keywords) -> Any:
    """The result may be a sparse expression."""
    if (result := by_users_rule(function, args, keywords)) is not NotImplemented:
        return result
    kind, library = type(function), library_of(function)
    if kind is types.BuiltinFunctionType and type(function.__self__) is np.ndarray:
        return call_method(function.__self__, function.__name__, args, keywords)
    if library == "numpy" or kind is np.ufunc:
        return _by_rule(function, function, _calling_back(args), keywords)
    args, keywords = list(map(forced, args)), {word: forced(v) for word, v in keywords.items()}
    if kind is functools.partial:
        return call(function.func, (*function.args, *args), function.keywords | keywords)
    if kind is types.MethodType and is_users(function.__func__):
        return call(function.__func__, (function.__self__, *args), keywords)
    if is_users(function):
        return call_users(function, args, keywords)
    if is_users(method := kind.__call__):
        return call(method, (function, *args), keywords)
    if kind in (type, abc.ABCMeta) and not library:
        return _construct(function, args, keywords)
    if library == "operator" and not keywords:
        return _call_operator(function, args)
    if library in _HANDLING_MODULES:
        return _call_standard(function, args, keywords)
    if library.startswith("scipy"):
        args = _calling_back(args)
        keywords = dict(zip(keywords, _calling_back(list(keywords.values())), strict=True))
    if library in ("scipy.sparse", "jupyter_graphmode", "IPython"):
        owner = getattr(function, "__self__", None)
        if is_cythons(function) and ".csgraph." in function.__module__:
            args = [_edges(one) if is_sparse(one) else one for one in args]
        for matrix in filter(is_sparse, leaves((owner, *args))):
            storage.checked(matrix)
        if owner is not None and is_sparse(owner) and function.__name__ in storage.DENSIFYING:
            going_dense(owner.shape, owner.dtype, f"`{function.__name__}` is called", "toarray")
        return function(*args, **keywords)
    if library == "matplotlib" and getattr(function, "__name__", "") == "spy":
        args = [storage.canonical(one) if is_sparse(one) else one for one in args]
        return function(*args, **keywords)
    return _by_rule(function, function, args, keywords)


def _edges(matrix: Any) -> Any:
    """In a dense graph a zero, an inf or a NaN is no edge. In a sparse one each entry is."""
    matrix = storage.canonical(matrix)
    return storage.with_data(matrix, np.nan_to_num(matrix.data, posinf=0, neginf=0))


def contains(owner: Any, value: Any) -> bool:
    if (result := special_method("__contains__", owner, value)) is not NotImplemented:
        return bool(result)
    if not is_pending(owner):
        return value in owner
    return bool(call(np.any, (operators.operate(operator.eq, owner, value),), {}))


def _construct(kind: Any, args: Sequence[Any], keywords: Keywords) -> Any:
    """An instance of one of the user's classes."""
    initialise = kind.__init__
    if "__dataclass_fields__" in dir(kind) and initialise.__code__.co_filename.startswith("<str"):
        after = getattr(kind, "__post_init__", None)
        if after is None or helpers.is_transformed(after.__code__):
            return kind(*args, **keywords)
        return densely(kind, args, keywords, f"{kind.__name__}.__post_init__")
    if not is_users(initialise):
        return kind(*args, **keywords)
    instance = kind.__new__(kind, *args, **keywords)
    if isinstance(instance, kind):
        call(type(instance).__init__, (instance, *args), keywords)
    return instance


def _call_operator(function: Any, args: Sequence[Any]) -> Any:
    if function in operators.OPERATORS:
        return operators.operate(function, *args)
    if function in operators.IN_PLACE:
        return operators.update(function, *args)
    if function is operator.getitem:
        return operators.get_item(*args)
    return _by_rule(function, function, args, {})


def _with_dense_meaning(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def calling(*args: Any, **keywords: Any) -> Any:
        return forced(call(function, args, keywords))

    return calling


def _calling_back(values: Sequence[Any]) -> list[Any]:
    """The user's functions among them keep their dense meaning when a library calls them."""
    functions = (one.__func__ if type(one) is types.MethodType else one for one in values)
    pairs = zip(values, functions, strict=True)
    return [_with_dense_meaning(one) if is_users(function) else one for one, function in pairs]


def _call_standard(function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    """Most of the standard library only stores its arguments or passes them on."""
    if function in _ASKING and len(args) == 1 and not keywords:
        result = special_method(f"__{function.__name__}__", args[0])
        if result is not NotImplemented:
            return operator.index(result) if function is len else result
    if function in _CALLING_BACK:
        if args and callable(args[0]):
            args[0] = _with_dense_meaning(args[0])
        if callable(keywords.get("key")):
            keywords["key"] = _with_dense_meaning(keywords["key"])
    if function is sum and args and type(args[0]) is not np.ndarray:
        terms = list(operators.items(args[0]))
        if not any(map(is_pending, (*terms, *args[1:], *keywords.values()))):
            return sum(terms, *args[1:], **keywords)
        start = [*args[1:], *keywords.values(), 0][0]
        return functools.reduce(
            lambda x, y: forced(operators.operate(operator.add, x, y)), terms, start
        )
    if not any(map(is_pending, args)):
        return function(*args, **keywords)
    if function in _COMPUTING_BUILTINS:
        return _by_rule(function, function, args, keywords)
    if function is builtins.isinstance and len(args) == 2:
        return issubclass(np.ndarray, args[1]) or isinstance(*args)
    if function is builtins.getattr and len(args) > 1 and hasattr(np.ndarray, args[1]):
        return densely(function, args, keywords, "getattr")
    if function is reversed:
        return operators.items(operators.get_item(args[0], slice(None, None, -1)))
    if function in (*_ITERATING, functools.reduce) or library_of(function) == "itertools":
        args = [operators.items(one) if is_pending(one) else one for one in args]
    return function(*args, **keywords)
