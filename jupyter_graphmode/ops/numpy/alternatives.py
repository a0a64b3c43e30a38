"""A definition for the common arguments, with another behind it for the rest."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from ...ir.errors import Abandoned, Declined
from ...ir.nodes import Effect
from ..builder import Builder
from ..merging import Unreached
from ..registry import Definition, call, defines, definition_of
from ..values import Value
from . import library_functions  # noqa: F401


def or_else(first: Definition, second: Definition) -> Definition:
    def otherwise(b: Builder, args: Sequence[Value], keywords: dict[str, Value]) -> Value:
        return call(b, second, "this function", args, keywords)

    def definition(b: Builder, /, *args: Value, **keywords: Value) -> Value:
        try:
            inspect.signature(first).bind(b, *args, **keywords)
        except TypeError:
            return otherwise(b, args, keywords)
        before = set(b.at.graph.nodes)
        try:
            return first(b, *args, **keywords)
        except (Unreached, Abandoned):
            raise
        except Declined:
            added = (node for node in b.at.graph.nodes if node not in before)
            if any(
                node.graphs or (node.op.effect is not Effect.PURE and node.type) for node in added
            ):
                raise  # the second would do it again
        return otherwise(b, args, keywords)

    return definition


def ahead_of_library(function: Callable[..., Any], method: str = "") -> Callable[[Definition], Any]:
    """Registers a native form of a function that is otherwise a library call."""

    def register(native: Definition) -> Definition:
        by_library = definition_of(function)
        assert by_library
        defines(function, method=method)(or_else(native, by_library))
        return native

    return register


def require(condition: object) -> None:
    if not condition:
        raise Declined("this case is a library call")
