"""What happened while a cell ran, and its summary as text. Only the report looks at the clock."""

import ast
import collections
import contextlib
import ctypes
import linecache
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...ir.spans import Span
from ..options import Options

LOST_RACE = "its native code measured slower than Python"

_MAX_LINES = 6
_NOTICEABLE_SECONDS = 0.05

# Gives the syntax that a magic would run for a cell's text, under the settings that it needs.
Meaning = Callable[[str], contextlib.AbstractContextManager[ast.Module]]


class Line(NamedTuple):
    filename: str
    number: int

    @classmethod
    def of(cls, span: Span) -> "Line":
        return cls(span.filename, span.line)


@dataclass
class NativeRecord:
    last_line: int
    kernels: int
    calls: int = 0
    seconds: float = 0.0

    @property
    def description(self) -> str:
        kernels = f"{self.kernels} fused kernel{'s' * (self.kernels > 1)}"
        return f"{kernels if self.kernels else 'scalar code'}, run {_times(self.calls)}"


class Tally(ctypes.Structure):
    """A fast entry's count of its calls, which are not timed, and the conditions last checked."""

    _fields_ = (
        ("calls", ctypes.c_int64),
        *((name, ctypes.py_object) for name in ("context", "error_state", "filters")),
    )
    __hash__ = object.__hash__


@dataclass
class DeviceUse:
    """What one region did under `--device cuda`."""

    calls: int = 0  # that the GPU finished
    launches: int = 0
    reads: int = 0  # of scalars, each of which waits for the GPU
    bytes_in: int = 0
    bytes_out: int = 0
    moving_seconds: float = 0.0
    host_calls: dict[str, None] = field(default_factory=dict)  # library functions that NumPy ran
    on_cpu: dict[str, None] = field(default_factory=dict)  # why other calls ran there

    def __str__(self) -> str:
        moved = f"{_size(self.bytes_in)} in and {_size(self.bytes_out)} out"
        text = f"launches {self.launches:,}, scalar reads {self.reads:,}; {moved}"
        text += f", which took {_duration(self.moving_seconds)}"
        names = ", ".join(f"`{name}`" for name in self.host_calls)
        return f"{text}; NumPy ran {names} on copies" if names else text


class Check(NamedTuple):
    last_line: int
    verdict: str


@dataclass
class Report:
    """The report of one cell. Only `kernel_calls` and `str()` are stable."""

    kernel_calls: int = 0  # calls from Python into native code
    options: Options = field(default_factory=Options)
    filename: str = ""
    body: str = ""  # the cell as it was typed, without its first line
    source: str = ""  # the Python that the line numbers refer to
    note: str = ""  # why the whole cell ran in Python
    cache_trouble: str = ""
    seconds: float = 0.0
    compile_seconds: float = 0.0
    native_seconds: float = 0.0
    check_seconds: float = 0.0
    checks: dict[Line, Check] = field(default_factory=dict)
    native: dict[Line, NativeRecord] = field(default_factory=dict)
    devices: dict[Line, DeviceUse] = field(default_factory=dict)
    refusals: dict[Line, str] = field(default_factory=dict)
    put_off: dict[Line, str] = field(default_factory=dict)  # why Python ran what does compile
    hot: set[Line] = field(default_factory=set)
    exits: collections.Counter[tuple[Line, str]] = field(default_factory=collections.Counter)
    specialisations: dict[Any, None] = field(default_factory=dict)  # those met, as an ordered set
    steps: dict[Line, float] = field(default_factory=dict)  # Python's time in each top-level step
    sparse: dict[str, Any] | None = None  # what `%%sparsify` did; see `sparse/transform/report.py`
    meaning: Meaning | None = None  # None if the text means what it does in Python
    slow_put_off: list[Line] = field(default_factory=list)
    _followed: dict[Tally, tuple[NativeRecord, int]] = field(default_factory=dict)
    _suspects: set[Line] = field(default_factory=set)

    def note_call(self, line: Line, last_line: int, kernels: int, seconds: float) -> None:
        self.kernel_calls += 1
        self.native_seconds += seconds
        record = self.native.setdefault(line, NativeRecord(last_line, kernels))
        record.calls += 1
        record.seconds += seconds

    def follow(self, tally: Tally, line: Line, last_line: int, kernels: int) -> None:
        """Count the tally's calls from now on. They are added by `settle`."""
        record = self.native.setdefault(line, NativeRecord(last_line, kernels))
        self._followed.setdefault(tally, (record, tally.calls))

    def settle(self) -> None:
        while self._followed:
            tally, (record, start) = self._followed.popitem()
            record.calls += tally.calls - start
            self.kernel_calls += tally.calls - start
            tally.context = self  # which is no context, so its next call must check again

    def note_refusal(self, line: Line, reason: str, is_hot: bool | None) -> None:
        """With `is_hot` None, the line is hot if Python is slow over the top-level statement."""
        self.refusals.setdefault(line, reason)
        if is_hot is not False:
            (self.hot if is_hot else self._suspects).add(line)

    @contextlib.contextmanager
    def step(self, line: Line, reason: str) -> Iterator[None]:
        """Watch a top-level statement. If it is slow and no line in it explains, `reason` does."""
        start, explained = self._python_clock(), self._explanations()
        self._suspects, put_off = set(), set(self.put_off)
        try:
            yield
        finally:
            self.steps[line] = max(self._python_clock() - start, 0)
            if self.steps[line] > _NOTICEABLE_SECONDS:
                # The first is the outermost.
                late = [one for one in self.put_off if one not in put_off][:1]
                self.slow_put_off += late
                is_explained = late or line in self.native or explained != self._explanations()
                if reason and not self._suspects and not is_explained:
                    self.note_refusal(line, reason, is_hot=True)
                self.hot |= self._suspects

    def _explanations(self) -> int:
        return len(self.hot) + self.exits.total()

    @contextlib.contextmanager
    def checking(self) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self.check_seconds += time.perf_counter() - start

    def clock(self) -> float:
        """It stands still while we compile or check."""
        return time.perf_counter() - self.compile_seconds - self.check_seconds

    def _python_clock(self) -> float:
        return self.clock() - self.native_seconds

    def __repr__(self) -> str:
        # Threads that share the report compile side by side, so their times can add up to more.
        seconds = max(self.seconds - self.compile_seconds - self.check_seconds, 0)
        head = f"graphmode: ran in {_duration(seconds)}"
        if self.native:
            head += f" ({_duration(self.native_seconds)} native)"
        if self.compile_seconds >= 0.001:
            head += f", compiled in {_duration(self.compile_seconds)}"
        if self.check_seconds:
            head += f", checked in {_duration(self.check_seconds)}"
        native = [self._native(line, record) for line, record in self.native.items()]
        python = [
            f"Python  {self._place(line)}: {reason}"
            for line, reason in self.refusals.items()
            if line in self.hot
        ]
        python += (
            f"Python  {self._place(line)}: {self.put_off[line]}"
            for line in self.slow_put_off
            if line not in self.native or self.put_off[line] == LOST_RACE
        )
        exits = [
            f"exit    {self._place(line)}: {reason}; Python took over {_times(count)}"
            for (line, reason), count in self.exits.most_common()
        ]
        uses = self.devices.items()
        gpu = [f"GPU     {self._place(line)}: {use}" for line, use in uses if use.calls]
        cpu = [f"CPU     {self._place(line)}: {why}" for line, use in uses for why in use.on_cpu]
        details = [
            *_capped(native),
            *_capped(gpu),
            *_capped(cpu),
            *_capped(python),
            *_capped(exits),
        ]
        details += (
            f"check   {self._place(line, last)}: {verdict}"
            for line, (last, verdict) in self.checks.items()
        )
        if not details:
            head += f"; all in Python, as {self.note or 'nothing was worth compiling'}"
        details += [f"cache   {self.cache_trouble}"] * bool(self.cache_trouble)
        return "\n  ".join([head, *details])

    __str__ = __repr__

    def _native(self, line: Line, record: NativeRecord) -> str:
        return f"native  {self._place(line, record.last_line)}: {record.description}"

    def _place(self, line: Line, last: int = 0) -> str:
        numbers = f"lines {line.number}-{last}" if last > line.number else f"line {line.number}"
        if line.filename == self.filename:
            return numbers
        text = linecache.getline(*line).strip()
        return f"`{text[:40]}{'...' * (len(text) > 40)}` ({numbers} of another cell or file)"


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1e3:.1f} ms"


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 100_000 else f"{count:,} B"


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def _capped(lines: list[str]) -> list[str]:
    more = len(lines) - _MAX_LINES
    return lines if more <= 1 else [*lines[:_MAX_LINES], f"        and {more} more"]
