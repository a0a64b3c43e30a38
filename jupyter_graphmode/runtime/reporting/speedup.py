"""How long Python would have taken over the work that ran natively, and the speed-up from that.

Work is counted in predicted nanoseconds. Where Python has run some of a region's work, its time
converts them to seconds, and the speed-up is *measured*. Otherwise it is an *estimate*.
"""

import math
from typing import NamedTuple

_LEAST_SAMPLE = 1e-4  # seconds
_NO_CHANGE = 1.15  # a smaller factor is lost in the noise
_MOSTLY = 0.8


class Pace:
    """Python's speed on one specialisation."""

    def __init__(self) -> None:
        self.seconds_per_work = math.inf

    @property
    def is_measured(self) -> bool:
        return self.seconds_per_work < math.inf

    def note(self, seconds: float, work: float) -> None:
        """The best sample counts, since a cold start or a busy machine would flatter us."""
        if seconds >= _LEAST_SAMPLE and work > 0:
            self.seconds_per_work = min(self.seconds_per_work, seconds / work)


class Usage:
    """What one specialisation did natively while a cell ran."""

    def __init__(self) -> None:
        self.work = 0.0
        self.seconds = 0.0
        self.library_seconds = 0.0  # which Python would spend too, and `work` leaves out
        self.is_partial = False  # `work` leaves out the iterations of loops that nothing counted

    def plain_seconds(self, pace: Pace) -> float:
        if pace.is_measured:
            return self.work * pace.seconds_per_work
        return self.work * 1e-9 + self.library_seconds


class Saving(NamedTuple):
    seconds: float = 0.0
    is_measured: bool = False
    is_partial: bool = False

    @classmethod
    def of(cls, usages: dict[Pace, Usage]) -> "Saving":
        plain = {pace: usage.plain_seconds(pace) for pace, usage in usages.items()}
        measured = sum(seconds for pace, seconds in plain.items() if pace.is_measured)
        total, native = sum(plain.values()), sum(usage.seconds for usage in usages.values())
        is_partial = any(usage.is_partial for usage in usages.values())
        return cls(total - native, measured > _MOSTLY * total and not is_partial, is_partial)

    def is_gain(self, running: float) -> bool:
        return running + self.seconds > _NO_CHANGE * running

    def text(self, running: float, compiling: float) -> str:
        """`running` is the time of the whole cell, less that for `compiling`."""
        plain, basis = running + self.seconds, "measured" if self.is_measured else "estimate"
        if self.is_partial and not self.is_gain(running):
            return "speed-up unknown, as short native calls are not timed"
        if not self.is_gain(running):
            is_loss = self.is_measured and running > _NO_CHANGE * plain > 0
            verdict = (
                f"{self._factor(running / plain)} slower than Python" if is_loss else "no speed-up"
            )
            return f"{verdict} ({basis})"
        text = f"{self._factor(plain / running)} faster than Python ({basis})"
        text = text if self.is_measured else f"{'at least' if self.is_partial else 'about'} {text}"
        if running + compiling <= _NO_CHANGE * running:
            return text
        overall = plain / (running + compiling)
        if overall > _NO_CHANGE:
            return f"{text}, {self._factor(overall)} with compiling"
        return f"{text}, but not yet with compiling"

    def _factor(self, ratio: float) -> str:
        digits = 2 if self.is_measured or ratio < 3 else 1
        return f"{float(f'{ratio:.{digits}g}'):,g}x"
