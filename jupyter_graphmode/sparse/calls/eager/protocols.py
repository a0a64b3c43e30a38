"""Gives a structured matrix an ndarray's operators and methods, for code that is not rewritten."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator

from ...transform.kinds import ARRAY_ATTRIBUTES, ARRAY_METHODS, SCIPYS_OWN
from ...values.expressions import forced
from ...values.structure.overlays import Overlay
from ...values.structure.structured import Structured, is_structured
from . import dispatch, operators


def restored(overlay: Overlay) -> Structured:
    """Unpickling goes through here, so that this module is imported."""
    return Structured(overlay)


def _operator(function: Callable[..., Any], is_reflected: bool = False) -> Any:
    def method(self: Structured, *others: Any) -> Any:
        order = slice(None, None, -1 if is_reflected else 1)
        if any(isinstance(one, LinearOperator) and not is_structured(one) for one in others):
            return function(*(self.as_operator(), *others)[order])
        return forced(operators.operate(function, *(self, *others)[order]))

    return method


def _update(function: Callable[..., Any]) -> Any:
    return lambda self, other: operators.update(function, self, other)


def _method(name: str) -> Any:
    return lambda self, *args, **keywords: forced(dispatch.call_method(self, name, args, keywords))


def _attribute(name: str) -> property:
    return property(lambda self: operators.attribute(self, name))


def _ufunc(_: Structured, ufunc: np.ufunc, method: str, *args: Any, **keywords: Any) -> Any:
    function = ufunc if method == "__call__" else getattr(ufunc, method)
    return forced(dispatch.call(function, args, keywords))


def _truth(_: Structured) -> bool:
    return bool(np.zeros(2))  # NumPy's own error


_MEMBERS: dict[str, Any] = {
    "__array_ufunc__": _ufunc,
    "__array_function__": lambda _, function, __, *call: forced(dispatch.call(function, *call)),
    "__bool__": _truth,
    "__contains__": dispatch.contains,
    "__getitem__": operators.get_item,
    "__iter__": operators.items,
    "__len__": lambda self: self.shape[0],
    "__reduce__": lambda self: (restored, (self.overlay,)),
    "__setitem__": operators.set_item,
}
for _name in ARRAY_ATTRIBUTES - SCIPYS_OWN:
    _MEMBERS[_name] = _method(_name) if _name in ARRAY_METHODS else _attribute(_name)
for _function in (*operators.OPERATORS, operator.abs):
    _name = f"__{_function.__name__.rstrip('_')}__"
    _MEMBERS[_name] = _operator(abs if _function is operator.abs else _function)
for _in_place, _function in operators.IN_PLACE.items():
    _name = _function.__name__.rstrip("_")
    _MEMBERS[f"__r{_name}__"] = _operator(_function, is_reflected=True)
    _MEMBERS[f"__i{_name}__"] = _update(_in_place)
for _name, _member in _MEMBERS.items():
    setattr(Structured, _name, _member)
