"""Which library functions, methods and attributes compile, and the definition of each."""

import collections
import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from ..ir.errors import Declined
from .builder import Builder
from .layouts import Defaulting, Kind
from .primitives.savings import SAVING
from .values import Value

Definition = Callable[..., Value]
_D = TypeVar("_D", bound=Definition)

_FUNCTIONS: dict[int, tuple[object, Definition]] = {}
ARRAY_METHODS: dict[str, Definition] = {}
ARRAY_ATTRIBUTES: dict[str, Definition] = {}
MEMBERS: dict[tuple[type, str], Definition] = {}  # the methods of containers
MEMBER_NAMES: set[str] = set()
MAPPINGS = (dict, collections.defaultdict, collections.Counter)
MODEL_FILES = [str(path) for path in Path(__file__).with_name("models").glob("*_models.py")]
_TAKING_CONTAINERS: set[Definition] = set()
_WAITING: dict[str, Callable[[Any], None]] = {}


def defines(*functions: object, method: str = "", attribute: str = "") -> Callable[[_D], _D]:
    """Register a definition. It takes a builder, then the arguments that it can compile."""

    def register(definition: _D) -> _D:
        for function in functions:
            _FUNCTIONS[id(function)] = function, definition
        if method:
            ARRAY_METHODS[method] = definition
        if attribute:
            ARRAY_ATTRIBUTES[attribute] = definition
        return definition

    return register


def member(classes: Iterable[type], *names: str) -> Callable[[_D], _D]:
    """Register a method of containers. It takes a builder, then the container as a `HeapRef`."""

    def register(definition: _D) -> _D:
        MEMBERS.update({(kind, name): definition for kind in classes for name in names})
        MEMBER_NAMES.update(names)
        return definition

    return register


def member_of(kind: Kind, name: str) -> Definition | None:
    return MEMBERS.get((collections.defaultdict if isinstance(kind, Defaulting) else kind, name))


def modelled(model: Callable[..., Any]) -> Definition:
    """The definition that inlines a function of `models`."""

    def definition(b: Builder, /, *args: Value, **keywords: Value) -> Value:
        return b.call(model, *args, **keywords)

    signature = inspect.signature(model)
    builder = inspect.Parameter("b", inspect.Parameter.POSITIONAL_ONLY)
    vars(definition)["__signature__"] = signature.replace(
        parameters=[builder, *signature.parameters.values()]
    )
    return definition


def with_containers(definition: _D) -> _D:
    """Marks a library's definition as one that may be given a `HeapRef`. No other ever is."""
    _TAKING_CONTAINERS.add(definition)
    return definition


def takes_containers(definition: Definition) -> bool:
    return definition in _TAKING_CONTAINERS


def saves(b: Builder, nanoseconds: int) -> None:
    """For a definition to say how long the library takes over a call, beyond its arithmetic.

    It says so before it inlines a model, for which the budget may otherwise be too small.
    """
    b.entry.budget.count((b.site, SAVING), b.emit(SAVING, attr=nanoseconds))


def once_imported(name: str) -> Callable[[Callable[[Any], None]], None]:
    """Put off registering a module's functions, which nobody can call before importing it."""
    return lambda register: _WAITING.update({name: register})


def _register_waiting(names: Iterable[str]) -> None:
    for name in names:
        if register := _WAITING.pop(name, None):
            register(importlib.import_module(name))


def definition_of(function: object) -> Definition | None:
    _register_waiting([name for name in tuple(_WAITING) if name in sys.modules])
    # By identity: the user's callable may be unhashable, or have an `__eq__` of its own.
    return _FUNCTIONS.get(id(function), (None, None))[1]


def method_of(kind: type, name: str) -> object:
    """The class's method, if that has a definition. The definition takes the instance first."""
    method = inspect.getattr_static(kind, name, None)
    return method if hasattr(method, "__get__") and definition_of(method) else None


def defined_functions() -> list[object]:
    _register_waiting(tuple(_WAITING))
    return [function for function, _ in _FUNCTIONS.values()]


_signature_of = functools.lru_cache(maxsize=1024)(inspect.signature)


def call(
    b: Builder, definition: Definition, name: str, args: Any, keywords: dict[str, Any]
) -> Value:
    signature = _signature_of(definition)
    try:
        signature.bind(b, *args, **keywords)
    except TypeError:
        parameters = signature.parameters.values()
        named = {one.name for one in parameters if one.kind is not one.POSITIONAL_ONLY}
        unknown = [f"the keyword `{keyword}`" for keyword in keywords if keyword not in named]
        culprit = unknown[0] if unknown else "these arguments"
        raise Declined(f"`{name}` is not compiled with {culprit}") from None
    return definition(b, *args, **keywords)
