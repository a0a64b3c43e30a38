"""What happened while a cell ran, and its summary as text. Only the report looks at the clock."""

import ast
import collections
import contextlib
import ctypes
import linecache
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...ir.spans import Span
from ..options import Options
from .speedup import Pace, Saving, Usage

LOST_RACE = "its native code measured slower than Python"
TOO_SOON = "it has not yet run long enough to repay compiling it"
COMPILING = "it was being compiled meanwhile; run the cell again to use the native code"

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


class Native(NamedTuple):
    """Native code that has run."""

    line: Line
    last_line: int
    kernels: int
    statements: frozenset[Line]  # that are compiled into it, from any function
    pace: Pace
    is_open: bool  # the data decide how long it runs


class Refusal(NamedTuple):
    line: Line
    reason: str
    is_hot: bool


@dataclass
class NativeRecord:
    last_line: int
    kernels: int
    calls: int = 0
    seconds: float = 0.0
    in_libraries: dict[Line, float] = field(default_factory=dict)  # of those seconds, where known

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
        text += f", which took {duration(self.moving_seconds)}"
        names = ", ".join(f"`{name}`" for name in self.host_calls)
        return f"{text}; NumPy ran {names} on copies" if names else text


class Check(NamedTuple):
    last_line: int
    verdict: str


@dataclass
class _Statement:
    """A statement of the cell, and what the hooks said while it ran."""

    line: Line
    start: float
    explanations: int
    suspects: set[Line] = field(default_factory=set)
    late: tuple[Line, int] | None = None  # the outermost that was put off, and its last line


@dataclass
class Report:
    """The report of one cell. Only `kernel_calls` and `str()` are stable."""

    kernel_calls: int = 0  # calls from Python into native code
    options: Options = field(default_factory=Options)
    filename: str = ""
    magic: str = ""  # its name; none under `every_cell`
    body: str = ""  # the cell as it was typed, without its magic
    source: str = ""  # the Python that the line numbers refer to
    note: str = ""  # why the whole cell ran in Python
    cache_trouble: str = ""
    surveying: float = 0.0  # the budget spent on looking for hindrances
    seconds: float = 0.0
    compile_seconds: float = 0.0
    native_seconds: float = 0.0
    check_seconds: float = 0.0
    saving: Saving = field(default_factory=Saving)
    checks: dict[Line, Check] = field(default_factory=dict)
    native: dict[Line, NativeRecord] = field(default_factory=dict)
    compiled: set[Line] = field(default_factory=set)  # the statements in that native code
    devices: dict[Line, DeviceUse] = field(default_factory=dict)
    refusals: dict[Line, str] = field(default_factory=dict)
    # For a refusal of a loop, all that keeps the loop in Python.
    hindrances: dict[Line, list[tuple[Line, str]]] = field(default_factory=dict)
    put_off: dict[Line, str] = field(default_factory=dict)  # why Python ran what does compile
    hot: dict[Line, float] = field(default_factory=dict)  # with its statement's time, once known
    loops: dict[Line, bool] = field(default_factory=dict)  # those met, and whether they had items
    exits: collections.Counter[tuple[Line, str]] = field(default_factory=collections.Counter)
    specialisations: dict[Any, None] = field(default_factory=dict)  # those met, as an ordered set
    steps: dict[Line, float] = field(default_factory=dict)  # Python's time in each statement met
    sparse: dict[str, Any] | None = None  # what `%%sparsify` did; see `sparse/transform/report.py`
    formats: list[tuple[int, dict[str, str]]] = field(default_factory=list)  # on reaching each line
    meaning: Meaning | None = None  # None if the text means what it does in Python
    on_statement: Callable[[Line], None] = lambda _: None  # told before each one in `steps`
    slow_put_off: list[Line] = field(default_factory=list)
    usages: dict[Pace, Usage] = field(default_factory=lambda: collections.defaultdict(Usage))
    _start: float = field(default_factory=time.perf_counter)
    _met: set[Pace] = field(default_factory=set)
    _followed: dict[Tally, tuple[Native, int, float]] = field(default_factory=dict)
    _statements: list[_Statement] = field(default_factory=list)  # of the step in hand
    _inner: dict[Line, Line] = field(default_factory=dict)  # its remarks, each with its region
    _superseded: set[Line] = field(default_factory=set)  # by native code round that region

    def _record(self, code: Native) -> NativeRecord:
        if code.pace not in self._met:
            self._met.add(code.pace)
            self.compiled |= code.statements
        for line, region in list(self._inner.items()):
            if region != code.line and region in code.statements:
                self._superseded.add(line)
                self._inner.pop(line, None)
        return self.native.setdefault(code.line, NativeRecord(code.last_line, code.kernels))

    def note_call(self, code: Native, seconds: float) -> tuple[NativeRecord, Usage]:
        record, usage = self._record(code), self.usages[code.pace]
        self.kernel_calls += 1
        self.native_seconds += seconds
        record.calls += 1
        record.seconds += seconds
        usage.seconds += seconds
        return record, usage

    def follow(self, tally: Tally, code: Native, gain: float) -> None:
        """Count the tally's calls from now on, each of which saves `gain`. `settle` adds them."""
        self._record(code)
        self._followed.setdefault(tally, (code, tally.calls, gain))

    def settle(self) -> None:
        while self._followed:
            tally, (code, start, gain) = self._followed.popitem()
            self.native[code.line].calls += tally.calls - start
            self.kernel_calls += tally.calls - start
            self.usages[code.pace].work += (tally.calls - start) * gain
            self.usages[code.pace].is_partial |= code.is_open and tally.calls > start
            tally.context = self  # which is no context, so its next call must check again
        self.saving = Saving.of(dict(self.usages))

    def note_refusal(
        self, line: Line, reason: str, is_hot: bool | None, region: Line | None = None
    ) -> None:
        """With `is_hot` None, the line is hot if Python is slow over the top-level statement."""
        self.refusals.setdefault(line, reason)
        self._inner.setdefault(line, region or line)
        if is_hot:
            self.hot.setdefault(line, 0.0)
        if is_hot is not False and self._statements:
            self._statements[-1].suspects.add(line)

    def note_put_off(self, line: Line, last_line: int, reason: str) -> None:
        self.put_off[line] = reason
        self._inner.setdefault(line, line)
        if self._statements and not self._statements[-1].late:
            self._statements[-1].late = line, last_line

    @contextlib.contextmanager
    def step(self, line: Line, reasons: Mapping[int, str]) -> Iterator[None]:
        """Watch a top-level statement, or a run of them.

        `reasons` explain, by line, a statement that is slow though nothing in it says why.
        """
        around, self._statements, self._inner = self._statements, [], {}
        self.reach(line)
        try:
            yield
        finally:
            statements, self._statements = self._statements, around
            end = _Statement(line, self._python_clock(), self._explanations())
            pairs = list(zip(statements, [*statements[1:], end], strict=True))
            for one, following in pairs:
                seconds = max(following.start - one.start, 0)
                self.steps[one.line] = self.steps.get(one.line, 0) + seconds
            waited: set[Line] = set()
            for one, following in pairs:
                waited |= self._judge_put_off(one)
                is_explained = one.line in waited or one.explanations != following.explanations
                self._judge(one, "" if is_explained else reasons.get(one.line.number, ""))

    def reach(self, line: Line) -> None:
        if not self._statements or self._statements[-1].line != line:
            self.on_statement(line)
            self._statements.append(_Statement(line, self._python_clock(), self._explanations()))

    def _judge_put_off(self, statement: _Statement) -> set[Line]:
        """Gives the statements whose time it explains."""
        if not statement.late:
            return set()
        (line, last), (filename, first) = statement.late, statement.line
        numbers = range(first, (last if line == statement.line else first) + 1)
        lines = {Line(filename, number) for number in numbers}
        # A fast entry's calls are not timed, so they pass for Python's time.
        has_other_cause = (statement.suspects and line != statement.line) or self._followed
        is_slight = has_other_cause and self.put_off[line] == TOO_SOON
        if not is_slight and sum(self.steps.get(one, 0) for one in lines) > _NOTICEABLE_SECONDS:
            self.slow_put_off += [line] * (line not in self.slow_put_off)
        return lines

    def _judge(self, statement: _Statement, reason: str) -> None:
        line, suspects = statement.line, statement.suspects
        if self.steps[line] > _NOTICEABLE_SECONDS:
            if reason and not suspects and line not in self.native:
                self.refusals.setdefault(line, reason)
                suspects = {line}
            self.hot |= dict.fromkeys(suspects, self.steps[line])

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

    def elapsed(self) -> float:
        return self.clock() - self._start

    def _python_clock(self) -> float:
        return self.clock() - self.native_seconds

    @property
    def running_seconds(self) -> float:
        # Threads that share the report compile side by side, so their times can add up to more.
        return max(self.seconds - self.compile_seconds - self.check_seconds, 1e-6)

    @property
    def has_gained(self) -> bool:
        return self.saving.is_partial or self.saving.is_gain(self.running_seconds)

    def reasons(self) -> list[Refusal]:
        """Why lines stayed in Python, the costliest first."""
        found: dict[tuple[Line, str], bool] = {}
        for line in sorted(self.refusals, key=lambda one: -self.hot.get(one, -1)):
            if line not in self._superseded:
                for hindrance in self.hindrances.get(line) or [(line, self.refusals[line])]:
                    found.setdefault(hindrance, line in self.hot)
        for line in self.slow_put_off:
            is_native = line in self.native or line in self._superseded
            if not is_native or self.put_off[line] == LOST_RACE:
                found[line, self.put_off[line]] = True
        advised = {(line, reason.rpartition("; ")[0]) for line, reason in found}
        return [Refusal(*one, is_hot) for one, is_hot in found.items() if one not in advised]

    def _headline(self) -> str:
        verdict = "no speed-up"
        if self.native:
            verdict = self.saving.text(self.running_seconds, self.compile_seconds)
        head = f"graphmode: {verdict}; ran in {duration(self.running_seconds)}"
        if self.native_seconds:
            head += f" ({duration(self.native_seconds)} native)"
        if self.compile_seconds >= 0.001:
            head += f", compiled in {duration(self.compile_seconds)}"
        if self.check_seconds:
            head += f", checked in {duration(self.check_seconds)}"
        return head

    def _why_all_in_python(self) -> str:
        if COMPILING in self.put_off.values():
            return "it was being compiled meanwhile"
        return "nothing was worth compiling"

    def __repr__(self) -> str:
        head = self._headline()
        native = [self._native(line, record) for line, record in self.native.items()]
        hot = (one for one in self.reasons() if one.is_hot)
        python = [f"Python  {self._place(one.line)}: {one.reason}" for one in hot]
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
            *_capped(python, 2 * _MAX_LINES),
            *_capped(exits),
        ]
        details += (
            f"check   {self._place(line, last)}: {verdict}"
            for line, (last, verdict) in self.checks.items()
        )
        if not details or (self.note and not self.native):
            head += f"; all in Python, as {self.note or self._why_all_in_python()}"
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


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1e3:.1f} ms"


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB" if count >= 100_000 else f"{count:,} B"


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def _capped(lines: list[str], most: int = _MAX_LINES) -> list[str]:
    more = len(lines) - most
    return lines if more <= 1 else [*lines[:most], f"        and {more} more"]
