"""Python's own behaviour, messages included, for the syntax that has no function in `operator`."""

import functools
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn

from ...ir.nodes import UNBOUND
from .variables import unbound_local

_CONVERSIONS: dict[str, Callable[[Any], Any]] = {"r": repr, "s": str, "a": ascii, "": lambda x: x}

# Since Python 3.12, `sum` compensates for rounding until it meets another type than these.
_COMPENSATED = (bool, int, float, complex) if sys.version_info >= (3, 12) else ()


class Cursor:
    """A position in an iteration. Advancing gives a new cursor, so a loop can carry it in a phi."""

    def __init__(self, items: Iterable[Any] = (), iterator: Iterator[Any] | None = None) -> None:
        self._iterator = iter(items) if iterator is None else iterator
        self.item: Any = UNBOUND

    def has_item(self) -> bool:
        self.item = next(self._iterator, UNBOUND)
        return self.item is not UNBOUND

    def advance(self) -> "Cursor":
        return Cursor(iterator=self._iterator)


@functools.cache
def _unpacker(count: int, starred: int | None) -> types.CodeType:
    targets = "".join(f"{'*' * (k == starred)}v{k}," for k in range(count))
    return compile(f"[{targets}] = items; items = ({targets.replace('*', '')})", "<unpack>", "exec")


def unpack(items: Iterable[Any], count: int, starred: int | None = None) -> tuple[Any, ...]:
    # Python's own unpacking, for its messages and for how far it reads an iterator.
    scope = {"items": items}
    exec(_unpacker(count, starred), scope)
    return tuple(scope["items"])


def bound(value: Any, name: str) -> None:
    if value is UNBOUND:
        raise unbound_local(name)


def merge_keywords(callee: Any, earlier: dict[str, Any], mapping: Any) -> dict[str, Any]:
    def collect(**keywords: Any) -> dict[str, Any]:
        return keywords

    # A repeated keyword's error names the callee.
    collect.__qualname__ = getattr(callee, "__qualname__", None) or str(callee)
    collect.__module__ = getattr(callee, "__module__", "builtins")
    return collect(**earlier, **mapping)


def format_value(conversion: str, value: Any, spec: str = "") -> str:
    return format(_CONVERSIONS[conversion](value), spec)


def throw(*parts: Any) -> NoReturn:
    """`raise`, with nothing, an exception, or an exception and its cause."""
    if len(parts) == 2:
        raise parts[0] from parts[1]
    if parts:
        raise parts[0]
    raise


def fail(*message: Any) -> NoReturn:
    raise AssertionError(*message)


def within(body: Callable[..., tuple[int, Any]], manager: Any, *values: Any) -> tuple[int, Any]:
    with manager as entered:
        return body(entered, *values)
    return 0, None  # the manager swallowed an exception, so the next statement follows


class _Terms(list[Any]):
    """The start and the items of a sum that has not been added up yet."""


def reduction_start(builtin: Any, *start: Any) -> Any:
    if builtin is not sum:
        return UNBOUND
    return _Terms(start) if type(start[0]) in _COMPENSATED else sum((), *start)


def reduction_step(builtin: Any, so_far: Any, item: Any) -> Any:
    if builtin is not sum:
        return item if so_far is UNBOUND else builtin(so_far, item)
    if type(so_far) is not _Terms:
        return so_far + item
    so_far.append(item)
    return so_far if type(item) in _COMPENSATED else reduction_end(sum, so_far)


def reduction_end(builtin: Any, so_far: Any, *default: Any) -> Any:
    if type(so_far) is _Terms:
        return sum(so_far[1:], so_far[0])
    if so_far is UNBOUND:
        return default[0] if default else builtin(())
    return so_far


def is_sequence(value: Any, length: int) -> bool:
    """Whether it matches a sequence pattern of so many items."""
    match value:
        case [*_]:
            return len(value) == length
    return False
