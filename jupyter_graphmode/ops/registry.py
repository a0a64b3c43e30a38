"""Which library functions, methods and attributes compile, and the definition of each."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from ..ir.errors import Declined
from .builder import Builder
from .values import Value

Definition = Callable[..., Value]
_D = TypeVar("_D", bound=Definition)

_FUNCTIONS: dict[int, tuple[object, Definition]] = {}
ARRAY_METHODS: dict[str, Definition] = {}
ARRAY_ATTRIBUTES: dict[str, Definition] = {}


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


def definition_of(function: object) -> Definition | None:
    # By identity: the user's callable may be unhashable, or have an `__eq__` of its own.
    return _FUNCTIONS.get(id(function), (None, None))[1]


def defined_functions() -> list[object]:
    return [function for function, _ in _FUNCTIONS.values()]


def call(
    b: Builder, definition: Definition, name: str, args: Any, keywords: dict[str, Any]
) -> Value:
    signature = inspect.signature(definition)
    try:
        signature.bind(b, *args, **keywords)
    except TypeError:
        parameters = signature.parameters.values()
        named = {one.name for one in parameters if one.kind is not one.POSITIONAL_ONLY}
        unknown = [f"the keyword `{keyword}`" for keyword in keywords if keyword not in named]
        culprit = unknown[0] if unknown else "these arguments"
        raise Declined(f"`{name}` is not compiled with {culprit}") from None
    return definition(b, *args, **keywords)
