"""Hands a region back to Python while its native code measures slower.

This is the one place where the clock decides, so it serves only regions that leave the same bits
either way. Time is compared for each unit of predicted work. A loss is forgiven once Python has run
many times as long, since the values may have changed by then.
"""

import math
import time

_MARGIN = 1.05
_LEAST_LOSS = 2e-3  # seconds, below which it may be noise
_LEAST_TRIAL = 1e-3
_PENALTY = 30
_HOPELESS, _PATIENCE = 4, 0.05  # times the whole of Python's time, and seconds more
# A trial of Python costs an iteration at least, which must be a small share of what came before.
_LEAST_ITERATIONS = 64


def clock() -> float:
    return time.perf_counter()


class Race:
    def __init__(self, is_cautious: bool) -> None:
        """Caution is for units of work that are only a guess."""
        self.is_measured = False
        # Until then, native code must beat the prediction clearly.
        self.python_rate = math.inf if is_cautious else 0.5e-9
        self.owed = 0.0  # the seconds for which Python runs before native code has another try
        self.losses = 0  # in a row
        self.is_void = False  # the native code no longer fits the values
        self.is_cautious = is_cautious
        self._native_rate = 0.0
        self._forget_native()

    def _forget_native(self) -> None:
        self._native_seconds = self._native_work = 0.0
        self._iterations = 0

    @property
    def prefers_python(self) -> bool:
        return self.owed > 0

    @property
    def is_lost(self) -> bool:
        return self.losses > 1

    def is_losing(self, seconds: float, work: float, iterations: int) -> bool:
        """With this much more of native code than has been noted."""
        if (
            self.is_cautious
            and not self.losses
            and self._iterations + iterations < _LEAST_ITERATIONS
        ):
            return False
        allowed = _MARGIN * self.python_rate * (self._native_work + work) + _LEAST_LOSS
        return self._native_seconds + seconds > allowed

    def note_native(self, seconds: float, work: float, iterations: int) -> None:
        is_losing = self.is_losing(seconds, work, iterations)
        self._native_seconds += seconds
        self._native_work += work
        self._iterations += iterations
        if is_losing:
            # The first time, Python only shows what it can do with the values as they are now.
            self._native_rate = self._native_seconds / self._native_work
            self.owed = _LEAST_TRIAL + self._native_seconds * _PENALTY * self.losses**2
            self.losses += 1
            self._forget_native()
        elif self._native_work * self.python_rate > 2 * self._native_seconds:
            self.losses = 0
            self._forget_native()  # so that past wins do not hide what comes

    def note_python(self, seconds: float, work: float) -> None:
        if work > 0:
            self.python_rate, self.is_measured = seconds / work, True
        if self.prefers_python:
            self.owed -= seconds
            if self.python_rate > 2 * self._native_rate:
                self.owed, self.losses = 0.0, 0


class Lap:
    """One call of native code, timed from now."""

    def __init__(self, race: Race, work_of_each: float) -> None:
        self.iterations = 0
        self._race, self._each, self._start = race, work_of_each, clock()

    def _so_far(self, iterations: int) -> tuple[float, float, int]:
        return clock() - self._start, self._each * max(iterations, 1), max(iterations, 1)

    def is_losing(self, iterations: int) -> bool:
        return iterations > 0 and self._race.is_losing(*self._so_far(iterations))

    def is_hopeless(self, _: int) -> bool:
        """For work that has no iterations to show its progress by."""
        return clock() - self._start > _HOPELESS * self._race.python_rate * self._each + _PATIENCE

    def finish(self) -> None:
        self._race.note_native(*self._so_far(self.iterations))
