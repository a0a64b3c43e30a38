"""A definition for the common arguments, with another behind it for the rest."""

import inspect
from collections.abc import Sequence

from ...ir.errors import Abandoned, Declined
from ...ir.nodes import Effect
from ..builder import Builder
from ..merging import Unreached
from ..registry import Definition, call
from ..values import Value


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
