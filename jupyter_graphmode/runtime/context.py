"""The options and the report of the cell that is running, if any is."""

import contextlib
import contextvars
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from ..backend.jit import cache
from .options import Options as Options
from .reporting.report import Line, Report
from .reporting.strictness import strict_error
from .tiering.accounts import reset_hooks, unrecorded
from .tiering.policy import note_new_run

_PATIENCE_SECONDS = 1.0


@dataclass
class Context:
    options: Options = field(default_factory=Options)
    report: Report = field(default_factory=Report)
    # Told what is being compiled once compiling has taken a while, and '' when that is over.
    show_progress: Callable[[str], None] | None = None
    is_binding: bool = False  # its options hold even in a function under `jit`
    is_read: bool = False  # somebody will read the report, so it is worth some work
    clean_ups: dict[Callable[[], None], None] = field(default_factory=dict)  # for the cell's end

    def options_for(self, own: Options | None) -> Options:
        """`own` are those of a function under `jit`."""
        return self.options if own is None or self.is_binding else own

    def refuse(self, line: Line, reason: str, is_hot: bool | None, own: Options | None) -> None:
        """Report a loop or an array statement that stays in Python."""
        self.report.note_refusal(line, reason, is_hot)
        if self.options_for(own).strict:
            raise strict_error(line, reason)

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
        except KeyboardInterrupt:
            self.report.note = "it was interrupted while compiling"
            raise
        finally:
            show("")
            self.report.compile_seconds += time.perf_counter() - start


_current: contextvars.ContextVar[Context | None] = contextvars.ContextVar("graphmode", default=None)
CURRENT = _current  # for native code to read
running_context = _current.get  # None outside a cell
_latest: Report | None = None
_outside_cells = Options()


def current_context() -> Context:
    """Outside a cell, a context whose report nobody reads."""
    return _current.get() or Context(_outside_cells)


def reach(line: Line) -> None:
    """What a statement's mark calls."""
    current_context().report.reach(line)


def use_outside_cells(options: Options) -> None:
    """Set the options for hooked code that a plain cell, or another thread, calls."""
    global _outside_cells
    _outside_cells = options


@contextlib.contextmanager
def in_plain_python() -> Iterator[None]:
    """No hook enters native code, and the running cell's report hears nothing."""
    token = _current.set(Context(Options("never"), is_binding=True))
    try:
        yield
    finally:
        _current.reset(token)
        reset_hooks()


@contextlib.contextmanager
def aside(context: Context, is_quiet: bool) -> Iterator[None]:
    """See `tiering/accounts.py`. The context is a new one, so that fast entries notice."""
    token = _current.set(Context(**vars(context)))
    try:
        with unrecorded(is_quiet):
            yield
    finally:
        _current.reset(token)


@contextlib.contextmanager
def running(context: Context) -> Iterator[None]:
    global _latest
    note_new_run()
    context.report.options = context.options
    token, start = _current.set(context), time.perf_counter()
    try:
        yield
    finally:
        _current.reset(token)
        while context.clean_ups:
            context.clean_ups.popitem()[0]()
        context.report.settle()
        context.report.seconds = time.perf_counter() - start
        context.report.cache_trouble, cache.trouble = cache.trouble, ""
        _latest = context.report


def last_run() -> Report | None:
    """The report of the latest `%%graphmode` cell to finish, or None if there has been none.

    Its `kernel_calls` counts that cell's calls into native code, and `str()` gives its summary.
    """
    return _latest
