"""When a specialisation starts to compile, and when its native code takes over.

Each step has a price, which is predicted from sizes, and is taken once the *credit* repays it: the
plain time of the work that Python has done, and of the work that is sure to come. So a cell's
decisions never depend on the clock or on the disk cache. All amounts are nanoseconds.
"""

import contextlib
import contextvars
import math
import re
from collections.abc import Iterable, Iterator

from ...backend.jit.linker import template_of
from ...ops.inputs.budget import FREE_TYPING, NO_TYPING, SHARE
from .accounts import current_aside, totals

LEAST_WORK = 20e6  # below which nobody would notice a gain

# Each region gets the first figure once the free typing is spent, until as much again is. Another
# try needs the second.
LEAST_TYPING, _RETRY_TYPING = 1.5e6, 8e6
# What is free in a cell's second run: so many times its work, within these bounds.
_RERUN_TYPING, _RERUN_BOUNDS = 4, (5 * FREE_TYPING, 400e6)
_RETRY_GROWTH = 3
_NESTED_SHARE = 2 * SHARE
_PLANNING, _PLANNING_EACH_NODE = 3e6, 100e3
_MODULE, _CHARACTER, _OPTIMISED_LOOP = 8e6, 12e3, 10e6  # what a compiler takes

_OVER_PLANNING = 8  # Python stands still for that, so it may take only a small share
_OVER_WAITING = 1.15  # the work to come, for a wait at once; allows for what native code takes
_OVER_LATENCY = 1.5  # the work since the request, after which a wait is unlikely
_RERUN_WEIGHT = 4  # a cell that is run again is likely to be run many times
_GUESS_WEIGHT = 8  # more still, where the prediction is only a guess and likely to be low
_WORTH_ROUND_COMPILED = 0.05  # the share of a region's work that is left once one inside compiles

_LOOP = re.compile(r"^ *(?:for|while) ", re.MULTILINE)

_run_number = 0
_requested: set[int] = set()  # the hashes of the templates that this process has asked for
# While Python runs a region that could compile whole, the work of those inside it counts only until
# it ends. So they compile only if they cannot wait for its next entry.
_nested: contextvars.ContextVar[dict["Tier", float] | None] = contextvars.ContextVar(
    "nested", default=None
)


def note_new_run() -> None:
    global _run_number
    _run_number += 1


@contextlib.contextmanager
def owning_the_nest() -> Iterator[None]:
    token = _nested.set({} if _nested.get() is None else _nested.get())
    try:
        yield
    finally:
        _nested.reset(token)


def typing_allowance() -> float:
    """All the regions of a statement share it, since those of a nest share their work."""
    return _usable(FREE_TYPING + SHARE * totals.python_work - totals.typing)


def _usable(left: float) -> float:
    return max(left, LEAST_TYPING) if left > -FREE_TYPING else NO_TYPING


def _latency(modules: Iterable[str]) -> float:
    """Of two processes that compile those modules which are new."""
    prices = [0.0]
    for template in set(map(template_of, modules)):
        if hash(template) not in _requested:
            loops = 0 if "optimise=False" in template else len(_LOOP.findall(template))
            prices.append(_MODULE + _CHARACTER * len(template) + _OPTIMISED_LOOP * loops)
        if not current_aside():
            _requested.add(hash(template))
    return max(max(prices), sum(prices) / 2)


class Tier:
    def __init__(self, is_open: bool) -> None:
        self._rerun_weight = _RERUN_WEIGHT * (_GUESS_WEIGHT if is_open else 1)
        self.is_requested = False
        self.latency = 0.0
        self.is_native = False  # from now on it runs natively, after a wait if need be
        self.has_lost = False  # its calls cost more than they gained, until the hook slept
        self.scale = 1.0  # how much more work Python was seen to do than the graph predicts
        self._worth = 1.0  # the share of that work which is not in compiled regions inside it
        self.entry_work = 0.0  # of the latest entry, where only running it can tell
        self._credit = self._repaid = 0.0
        self._first_run = self._run_number = _run_number
        self._second_run = 0
        self._unspent = self._this_run = 0.0  # the work of earlier runs, and of this one

    @property
    def credit(self) -> float:
        """Since the request, once there has been one."""
        nested = _nested.get()
        if nested is not None and not self.is_requested:
            return nested.get(self, 0.0)
        return self._credit * (1 if self._run_number == _run_number else self._rerun_weight)

    def add_credit(self, work: float) -> None:
        nested = _nested.get()
        if self._run_number != _run_number and not self.is_requested:
            self._unspent, self._this_run = self._unspent + self._this_run, 0.0
        self._this_run += work * (nested is None)
        if self.is_requested:
            self._credit += work
        elif nested is not None:
            nested[self] = self.credit + work
        else:
            self._credit, self._run_number = self.credit + work, _run_number

    def short_of_request(self, nodes: int) -> float:
        """The work still needed before the passes and the emitters may run."""
        price = _PLANNING + _PLANNING_EACH_NODE * nodes
        return max(LEAST_WORK, _OVER_PLANNING * price) / self._worth - self.credit

    def short_of_typing(self, wanted: float) -> float:
        """The same for another try at typing, which must get well beyond the last."""
        return (max(_RETRY_GROWTH * wanted, _RETRY_TYPING) - self._typing_left(0)) / self._share

    def typing_allowance(self, ahead: float) -> float:
        return _usable(self._typing_left(ahead))

    def _typing_left(self, ahead: float) -> float:
        """A second run gets more, once. Later ones have what their forerunners have earned."""
        self._second_run = self._second_run or _run_number * (_run_number != self._first_run)
        earlier = self._unspent + self._this_run * (self._run_number != _run_number)
        least, most = _RERUN_BOUNDS
        is_second = self._second_run == _run_number and not current_aside()
        free = min(max(_RERUN_TYPING * earlier, least), most) if is_second else FREE_TYPING
        shared = free + self._share * (totals.python_work + earlier + ahead) - totals.typing
        return (
            shared if _nested.get() is None else min(shared, _NESTED_SHARE * (self.credit + ahead))
        )

    @property
    def _share(self) -> float:
        return SHARE * (_RERUN_WEIGHT if self.is_from_earlier_run else 1)

    @property
    def is_from_earlier_run(self) -> bool:
        return self._first_run != _run_number

    def succeed(self, earlier: "Tier") -> None:
        """Take over from one that was postponed, or that was for classes since redefined."""
        self._first_run, self._second_run = earlier._first_run, earlier._second_run
        self.entry_work = earlier.entry_work
        self.add_credit(earlier._repaid or earlier.credit)
        self._unspent = self._this_run = 0.0

    def note_inner_compile(self) -> None:
        """Most of the work is now native, and compiling it again would gain little."""
        self._worth, self._rerun_weight = _WORTH_ROUND_COMPILED, 1

    def note_request(self, modules: Iterable[str], nodes: int) -> None:
        self._repaid = self.short_of_request(nodes) + self.credit
        totals.compiles += 1
        self.is_requested, self.latency = True, _latency(modules)
        self._credit, self._run_number = 0.0, _run_number

    def is_worth_waiting(self, ahead: float) -> bool:
        return ahead >= _OVER_WAITING * self.latency

    def short_of_native(self, ahead: float, patience: float = 1) -> float:
        """The work still needed before native code is waited for, with `ahead` sure to come."""
        is_overdue = self.is_native or self._run_number != _run_number
        if is_overdue or self.is_worth_waiting(ahead):
            return -math.inf
        return patience * _OVER_LATENCY * self.latency - self._credit
