"""The table of rules, by function or by the name of a method."""

import inspect
import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..values.expressions import Expression, forced, is_pending
from ..values.storage import is_sparse
from ..values.structure.structured import is_structured

_F = TypeVar("_F", bound=Callable[..., Any])

# The user's own callables may be unhashable, or have an `__eq__` of their own.
_KEYS = (str, types.FunctionType, types.BuiltinFunctionType, np.ufunc, type(np.sum))


_MAX_NESTING = 3


def leaves(values: Any, depth: int = _MAX_NESTING) -> Iterator[Any]:
    """The values, and those in lists and tuples among them."""
    for value in values:
        if type(value) in (list, tuple) and depth:
            yield from leaves(value, depth - 1)
        else:
            yield value


class Rule(NamedTuple):
    """It answers `NotImplemented`, or lacks a parameter, where the dense function must be used."""

    function: Callable[..., Any]
    signature: inspect.Signature
    dense: bool  # it never gives a sparse value, nor a view of one
    lazy: bool  # it takes sparse expressions as they are, and may give one
    creates: bool  # it may give a sparse value though it gets none
    anywhere: bool  # its first argument need not be the sparse one
    structured: bool  # it takes structured matrices too, as every lazy rule does

    def apply(self, args: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
        try:
            given = self.signature.bind(*args, **keywords).arguments
        except TypeError:
            return NotImplemented
        first = next(iter(given.values()), None)
        if not (self.anywhere or self.creates or is_pending(first)):
            return NotImplemented
        if not self.lazy and type(first) is Expression:
            return self.apply(list(map(forced, args)), {k: forced(v) for k, v in keywords.items()})
        if not self.structured and any(map(is_structured, leaves(given.values()))):
            return NotImplemented
        return self.function(*args, **keywords)


_RULES: dict[Any, Rule] = {}
ATTRIBUTES: dict[str, Callable[[Any], Any]] = {}


def rule(
    *operations: Any,
    dense: bool = False,
    lazy: bool = False,
    creates: bool = False,
    anywhere: bool = False,
    structured: bool = False,
) -> Callable[[_F], _F]:
    def register(function: _F) -> _F:
        flags = dense, lazy, creates, anywhere, structured or lazy
        made = Rule(function, inspect.signature(function), *flags)
        _RULES.update(dict.fromkeys(operations, made))
        return function

    return register


def suits_rules(value: Any) -> bool:
    """The rules take matrices that have elements. Other sparse values are small."""
    return not is_sparse(value) or (value.ndim == 2 and 0 not in value.shape)


def rule_of(operation: Any) -> Rule | None:
    return _RULES.get(operation) if type(operation) in _KEYS else None
