"""What happened while a cell ran, and its summary as text."""

import collections
import linecache
from dataclasses import dataclass, field
from typing import NamedTuple

from ..ir.spans import Span

_MAX_LINES = 6
_NOTICEABLE_SECONDS = 0.05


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


class Refusal(NamedTuple):
    reason: str
    is_hot: bool | None  # None where the amount of work is unknown


@dataclass
class Report:
    """The report of one cell. Only `kernel_calls` and `str()` are stable."""

    kernel_calls: int = 0  # calls from Python into native code
    filename: str = ""
    seconds: float = 0.0
    compile_seconds: float = 0.0
    native_seconds: float = 0.0
    native: dict[Line, NativeRecord] = field(default_factory=dict)
    refusals: dict[Line, Refusal] = field(default_factory=dict)
    exits: collections.Counter[tuple[Line, str]] = field(default_factory=collections.Counter)
    notes: list[str] = field(default_factory=list)

    def note_call(self, line: Line, last_line: int, kernels: int, seconds: float) -> None:
        self.kernel_calls += 1
        self.native_seconds += seconds
        self.native.setdefault(line, NativeRecord(last_line, kernels)).calls += 1

    def note_refusal(self, line: Line, reason: str, is_hot: bool | None) -> None:
        """Keep the first reason for each line, or a later one that is more likely to matter."""
        rank = [False, None, True].index
        if line not in self.refusals or rank(is_hot) > rank(self.refusals[line].is_hot):
            self.refusals[line] = Refusal(reason, is_hot)

    def __str__(self) -> str:
        run_seconds = self.seconds - self.compile_seconds
        head = f"graphmode: ran in {_duration(run_seconds)}"
        if self.native:
            head += f" ({_duration(self.native_seconds)} native)"
        if self.compile_seconds >= 0.001:
            head += f", compiled in {_duration(self.compile_seconds)}"
        # Without a count of its work, a line is taken as hot if Python had time to spend on it.
        was_slow = run_seconds - self.native_seconds > _NOTICEABLE_SECONDS
        native = [self._native(line, record) for line, record in self.native.items()]
        python = [
            f"Python  {self._place(line)}: {reason}"
            for line, (reason, is_hot) in self.refusals.items()
            if is_hot or (is_hot is None and was_slow)
        ]
        exits = [
            f"exit    {self._place(line)}: Python took over {_times(count)}, as {reason}"
            for (line, reason), count in self.exits.most_common()
        ]
        details = [*self.notes, *_capped(native), *_capped(python), *_capped(exits)]
        if not details:
            head += ", all in Python: nothing was worth compiling"
        return "\n  ".join([head, *details])

    __repr__ = __str__

    def _native(self, line: Line, record: NativeRecord) -> str:
        kernels = f"{record.kernels} fused kernel{'s' * (record.kernels > 1)}"
        what = kernels if record.kernels else "scalar code"
        return f"native  {self._place(line, record.last_line)}: {what}, run {_times(record.calls)}"

    def _place(self, line: Line, last: int = 0) -> str:
        numbers = f"lines {line.number}-{last}" if last > line.number else f"line {line.number}"
        if line.filename == self.filename:
            return numbers
        text = linecache.getline(*line).strip()
        return f"`{text[:40]}{'...' * (len(text) > 40)}` ({numbers} of its own cell or file)"


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1e3:.1f} ms"


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def _capped(lines: list[str]) -> list[str]:
    more = len(lines) - _MAX_LINES
    return lines if more <= 1 else [*lines[:_MAX_LINES], f"        and {more} more"]
