"""What holds while transformed code runs: the byte limit, the user's rules and the log."""

import contextlib
import contextvars
import math
import sys
import types
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..ir.errors import GraphModeError
from ..ops.inputs.ownership import is_installed
from ..runtime.options import Options
from .formats import UserRules
from .remedies import remedy_for

DENSE_LIMIT = 2**30

_MAX_EVENTS = 200


class Event(NamedTuple):
    kind: str  # "conversion", "densification" or "paths"
    source: str  # "cell", or the name of a function
    line: int
    text: str
    bytes: int = 0
    cell_line: int = 0  # that led to it, by way of any helpers


@dataclass
class Log:
    events: dict[Event, int] = field(default_factory=dict)  # with how often each happened
    helpers: dict[int, Any] = field(default_factory=dict)  # the specialisations that were called
    named: dict[int, Any] = field(default_factory=dict)  # by id: the matrices in the magic's line
    conversions: dict[tuple[int, str], Any] = field(default_factory=dict)  # of those, by format


@dataclass(frozen=True)
class Settings:
    limit: float = DENSE_LIMIT
    rules: UserRules = field(default_factory=UserRules)
    log: Log | None = None
    options: Options | None = None  # for compiling helpers; None follows the running cell


_DEFAULTS = Settings()
_SETTINGS = contextvars.ContextVar[Settings]("sparse_settings")


def settings() -> Settings:
    return _SETTINGS.get(_DEFAULTS)


@contextlib.contextmanager
def applied(new: Settings) -> Iterator[None]:
    token = _SETTINGS.set(new)
    try:
        yield
    finally:
        _SETTINGS.reset(token)


def _users_frame() -> tuple[types.FrameType, int]:
    """Of the user's code that led here, and how many calls lie between."""
    frame, depth = sys._getframe(), 0
    while frame.f_back and is_installed(frame.f_code.co_filename):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def _place() -> tuple[str, int]:
    frame, _ = _users_frame()
    name = frame.f_code.co_name
    return "cell" if name.startswith("<") else name, frame.f_lineno


def _cell_line() -> int:
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame.f_lineno


def note(kind: str, text: str, size: int) -> None:
    if log := settings().log:
        event = Event(kind, *_place(), text, size, _cell_line())
        if event in log.events or len(log.events) < _MAX_EVENTS:
            log.events[event] = log.events.get(event, 0) + 1


def warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=_users_frame()[1])


def refusal(reason: str, remedy: str) -> GraphModeError:
    source, line = _place()
    where = f"line {line}" + f", in `{source}`" * (source != "cell")
    return GraphModeError(f"{where}: {reason}; {remedy}")


def size_text(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.3g} {unit}"
        size /= 1000
    return f"{size:,.1f} TB"


def shape_text(shape: tuple[int, ...]) -> str:
    return " x ".join(f"{extent:,}" for extent in shape)


def fits(shape: tuple[int, ...], dtype: Any) -> bool:
    """Whether a dense array is within the limit."""
    return bool(math.prod(map(int, shape)) * np.dtype(dtype).itemsize <= settings().limit)


def require_room(shape: tuple[int, ...], dtype: Any, why: str, name: str = "") -> int:
    """The bytes of a dense array that is about to be built. Past the limit it is refused.

    The operation's name finds a spelling that works.
    """
    size, limit = math.prod(map(int, shape)) * np.dtype(dtype).itemsize, settings().limit
    if size > limit:
        raise refusal(
            f"{why}, which takes a dense {shape_text(shape)} array of {size_text(size)}, "
            f"past the limit of {size_text(limit)}",
            remedy_for(name),
        )
    return int(size)


def going_dense(shape: tuple[int, ...], dtype: Any, why: str, name: str = "") -> None:
    size = require_room(shape, dtype, why, name)
    if sum(extent > 1 for extent in shape) > 1:  # a row or a column is no news
        note("densification", why, size)
