"""The options and the report of the cell that is running, if any is."""

import contextlib
import contextvars
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from .options import Options as Options
from .report import Report

_PATIENCE_SECONDS = 1.0


@dataclass
class Context:
    options: Options = field(default_factory=Options)
    report: Report = field(default_factory=Report)
    # Told what is being compiled once compiling has taken a while, and '' when that is over.
    show_progress: Callable[[str], None] | None = None

    @contextlib.contextmanager
    def compiling(self, what: str = "") -> Iterator[Callable[[], None]]:
        """Count the time as compile time. Call what this gives now and then, to show progress."""
        start, show = time.perf_counter(), self.show_progress or (lambda _: None)

        def tick() -> None:
            seconds = self.report.compile_seconds + time.perf_counter() - start
            if seconds > _PATIENCE_SECONDS:
                show(f"{what} ({seconds:.0f} s)")

        try:
            yield tick
        finally:
            show("")
            self.report.compile_seconds += time.perf_counter() - start


_current: contextvars.ContextVar[Context | None] = contextvars.ContextVar("graphmode", default=None)
_latest: Report | None = None


def current_context() -> Context:
    """Outside a cell, a context whose report nobody reads."""
    return _current.get() or Context()


@contextlib.contextmanager
def running(context: Context) -> Iterator[None]:
    global _latest
    context.report.options = context.options
    token, start = _current.set(context), time.perf_counter()
    try:
        yield
    finally:
        _current.reset(token)
        context.report.seconds = time.perf_counter() - start
        _latest = context.report


def last_run() -> Report | None:
    """The report of the latest `%%graphmode` cell to finish, or None if there has been none.

    Its `kernel_calls` counts that cell's calls into native code, and `str()` gives its summary.
    """
    return _latest
