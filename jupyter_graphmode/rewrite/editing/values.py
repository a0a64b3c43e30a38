"""`ScopedValue`: an argument or a target of a node."""

from __future__ import annotations

import ast
import keyword
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ...ir.errors import GraphModeError
from ..analysis.outside import UNKNOWN
from ..analysis.scope import Scope
from ..analysis.syntax import whole


def literal_text(value: object) -> str:
    """Code for a literal that needs no name to be defined."""
    if type(value) is float and not math.isfinite(value):
        return "(1e999 - 1e999)" if math.isnan(value) else "-" * (value < 0) + "1e999"
    if type(value) is complex:  # its `repr` can lose the sign of a zero, or say `inf`
        for code in (repr(value), f"{value.imag}j", f"({value.real}{value.imag:+}j)"):
            if repr(literal_value(ast.parse(code, mode="eval").body)) == repr(value):
                return code
        return f"(0j).__class__({literal_text(value.real)}, {literal_text(value.imag)})"
    if type(value) in (tuple, list):
        assert isinstance(value, tuple | list)
        items = ", ".join(map(literal_text, value))
        return f"[{items}]" if type(value) is list else f"({items}{',' * (len(value) == 1)})"
    if type(value) is dict:
        pairs = (f"{literal_text(key)}: {literal_text(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if value is None or value is ... or type(value) in (bool, int, float, str, bytes):
        return "..." if value is ... else repr(value)
    raise GraphModeError(f"a {type(value).__name__} is not a literal; refer to it by a name")


def checked_keywords(kwargs: Mapping[str, Any] | None) -> dict[str, Any]:
    if kwargs is not None and not isinstance(kwargs, Mapping):
        raise GraphModeError(f"`kwargs` must be a dict, not {type(kwargs).__name__}")
    return {checked_name(key): value for key, value in (kwargs or {}).items()}


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
        raise GraphModeError(f"{name!r} is not a valid name")
    return name


@dataclass(frozen=True, repr=False)
class ScopedValue:
    """A name, a scoped name such as `self.w`, a literal, or an operand not yet flattened.

    `str` gives its code, and two are equal if their code is.
    """

    _code: str
    _value: Any = field(default=UNKNOWN, compare=False)
    _wildcard: str = field(default="", compare=False)  # in a match, the name that it has there

    @classmethod
    def create_naming_value(cls, name: str, scope: str = "") -> ScopedValue:
        """`name`, or `scope.name`."""
        path = [*(scope.split(".") if scope and isinstance(scope, str) else ()), name]
        return cls(".".join(map(checked_name, path)))

    @classmethod
    def create_variable_value(cls, value: object) -> ScopedValue:
        """A literal: a number, a string, None, or a tuple, list or dict of those."""
        return cls(literal_text(value), value)

    @property
    def is_known(self) -> bool:
        """Whether this is a literal, or names an object that exists before the code runs."""
        return self._value is not UNKNOWN

    @property
    def value(self) -> Any:
        """That literal or object; None if it is not known."""
        return self._value if self.is_known else None

    def __str__(self) -> str:
        return self._code

    def __repr__(self) -> str:
        return f"ScopedValue({self._code!r})"


def literal_value(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return UNKNOWN


def operand_value(node: ast.expr, scope: Scope, at: ast.stmt, wildcard: str = "") -> ScopedValue:
    value = literal_value(node)
    value = scope.resolve(node, at) if value is UNKNOWN else value
    return ScopedValue(whole(scope.outline.text.of(node)), value, wildcard)


def code_of(value: object) -> str:
    """A string is code already; anything else that is not a `ScopedValue` is a literal."""
    if isinstance(value, ScopedValue):
        return value._wildcard or value._code
    return value if isinstance(value, str) else literal_text(value)
