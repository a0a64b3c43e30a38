"""Lets an edited object be pickled, though `pickle` finds neither its class nor its functions.

Each of those travels as a *proxy*, which makes it anew from the original and the edited text.
Stored pickles name the functions that start with `load_`, so these keep their names and parameters.
"""

import importlib
import inspect
import operator
import types
import weakref
from collections.abc import Callable
from typing import Any

from ...frontend.cpython.variables import closure_of
from ..analysis.outside import Outside, items_of
from ..editing.sources import layers_of
from ..text import Text
from .functions import RECIPES, rebuilt, stand_in_cells
from .portable import free_names


def edited_class(base: type, methods: dict[str, Any]) -> type:
    names = {"__module__": base.__module__, "__doc__": base.__doc__, "__slots__": ()}
    return type(base.__name__, (base,), methods | names | {"__reduce_ex__": _reduce_instance})


def edited_methods(kind: type) -> dict[str, types.FunctionType]:
    return {name: one for name, one in vars(kind).items() if _is_rebuilt(one)}


def holds_rebuilt(value: object) -> bool:
    return _with_proxies(value) is not value


def _is_rebuilt(value: object) -> bool:
    return type(value) is types.FunctionType and value in RECIPES


def _is_edited_class(value: object) -> bool:
    return isinstance(value, type) and vars(value).get("__reduce_ex__") is _reduce_instance


class _Call:
    """Is pickled as the result of a call."""

    def __init__(self, function: Callable[..., Any], *arguments: object) -> None:
        self._reduced = function, arguments

    def __reduce__(self) -> Any:
        return self._reduced


class _Proxy:
    """`copy` sees it too: a deep copy gets what it stands for, and a shallow one can call it."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self.route: _Call | None = None  # to the original, which may have no name of its own

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.value(*arguments, **keywords)

    def __deepcopy__(self, _: object) -> Any:
        return self.value

    def __reduce__(self) -> Any:
        if isinstance(self.value, type):
            return _reduce_class(self.value)
        return _reduce_function(self.value, self.route)


# One for each value while a pickler holds it, so that what is shared stays shared.
_proxies: weakref.WeakValueDictionary[int, _Proxy] = weakref.WeakValueDictionary()


def _proxy(value: object, route: _Call | None = None) -> _Proxy:
    proxy = _proxies.setdefault(id(value), _Proxy(value))
    proxy.route = proxy.route or route
    return proxy


def _with_proxies(value: Any, around: tuple[int, ...] = ()) -> Any:
    """The value itself, if nothing in it needs one."""
    if _is_rebuilt(value) or _is_edited_class(value):
        return _proxy(value)
    if not (old := items_of(value)) or id(value) in around:
        return value
    new = {key: _with_proxies(item, (*around, id(value))) for key, item in old.items()}
    if all(map(operator.is_, old.values(), new.values())):
        return value
    return new if type(value) is dict else type(value)(new.values())


def _plain_class(instance: object) -> Any:
    return next(base for base in type(instance).__mro__ if not _is_edited_class(base))


def plainly_reduced(value: object, protocol: int) -> Any:
    """For a pickler that has its own way to write an edited class."""
    is_edited = _is_edited_class(type(value))
    return _plain_class(value).__reduce_ex__(value, protocol) if is_edited else NotImplemented


def _reduce_instance(self: Any, protocol: Any) -> Any:
    kind, plain = type(self), _plain_class(self)
    make, arguments, *rest = plain.__reduce_ex__(self, protocol)
    call = [plain if one is kind else _with_proxies(one) for one in (make, *arguments)]
    return load_instance, (_proxy(kind), *call), *map(_with_proxies, rest)


def load_instance(kind: Any, make: Callable[..., Any], *arguments: Any) -> Any:
    instance = make(*arguments)
    object.__setattr__(instance, "__class__", kind.value if type(kind) is _Proxy else kind)
    return instance


def _reduce_class(kind: type) -> Any:
    base, methods = _with_proxies(kind.__bases__[0]), {}
    for name, method in edited_methods(kind).items():
        is_override = inspect.getattr_static(kind.__bases__[0], name, 0) is RECIPES[method].original
        methods[name] = _proxy(method, _Call(getattr, base, name) if is_override else None)
    return load_class, (base, methods)


def load_class(base: type, methods: dict[str, Any]) -> type:
    return edited_class(base, methods)


def _reduce_function(function: types.FunctionType, route: _Call | None) -> Any:
    """Its variables are set afterwards, since they may lead back to it."""
    model, code, imports, stand_ins = RECIPES[function]
    original, variables = route or _with_proxies(model), {}
    for name, cell in stand_in_cells(function).items():
        value = cell.cell_contents
        if _is_rebuilt(value) and RECIPES[value].original is load_variable(model, name):
            variables[name] = _proxy(value, _Call(load_variable, original, name))
        else:
            variables[name] = _portable(value)
    # cloudpickle sends a notebook's function with only the globals that it read before the edit.
    inner = layers_of(model)[-1]
    added = free_names(Text(code)) - {*inner.__code__.co_names, *closure_of(inner), *stand_ins}
    names = {name: _portable(inner.__globals__[name]) for name in added & set(inner.__globals__)}
    state = variables, names
    return load_function, (original, code, imports, stand_ins), state, None, None, load_variables


def _portable(value: object) -> Any:
    is_module = isinstance(value, types.ModuleType)
    return (
        _Call(importlib.import_module, vars(value)["__name__"])
        if is_module
        else _with_proxies(value)
    )


def load_function(
    original: types.FunctionType, code: str, imports: list[str], stand_ins: list[str]
) -> types.FunctionType:
    return rebuilt(original, code, imports, stand_ins)


def load_variable(function: types.FunctionType, name: str) -> Any:
    inner = layers_of(function)[-1]
    return Outside(inner.__globals__, closure_of(inner)).get(name)


def load_variables(function: types.FunctionType, state: tuple[dict[str, Any], ...]) -> None:
    variables, names = state
    for name, cell in stand_in_cells(function).items():
        cell.cell_contents = variables[name]
    for name, value in names.items():
        layers_of(function)[-1].__globals__.setdefault(name, value)
