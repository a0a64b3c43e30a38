"""Marks the Python functions that generated code calls. They stay callable as Python."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from numba.extending import register_jitable

_F = TypeVar("_F", bound=Callable[..., Any])

Words: TypeAlias = Any  # a pointer to int64

INLINE: list[Any] = []
OUT_OF_LINE: list[Any] = []


def helper(function: _F) -> _F:
    """It is compiled into each module that calls it, for the types that it is given."""
    register_jitable(error_model="numpy")(function)
    return function


def inline(function: _F) -> _F:
    """It is copied to each call, even where nothing else is optimised."""
    INLINE.append(function)
    return helper(function)


def out_of_line(function: _F) -> _F:
    """It is compiled once, for the types that it is annotated with."""
    OUT_OF_LINE.append(function)
    return helper(function)
