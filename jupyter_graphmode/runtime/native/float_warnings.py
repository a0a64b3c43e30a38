"""Gives the warnings that NumPy would have given for what native code computed.

Fast code only raises the processor's flags. If it has, code that tells exactly runs the same inputs
again, and serves from then on. See `backend/emit/watching.py`.
"""

import warnings
from collections.abc import Callable
from typing import Any

from ...backend.emit.watching import Culprit, FlagWatch
from ...ops.primitives.float_errors import PHRASES, flags_heard
from ..context import Context
from ..tiering.race import Lap
from .code import Outcome
from .specialisation import Specialisation

_COMPILING = "looking for floating-point errors"
_POLLS_IN_BATCH = 6  # of iterations on threads, which exact code does again one by one


def call_watched(
    specialisation: Specialisation,
    sources: list[Any],
    may_go_on: Callable[[], bool],
    lap: Lap | None,
    context: Context,
) -> Outcome:
    """Call the native code, and see that the outcome has its `float_errors`."""
    native, replay = specialisation.native, specialisation.replay
    assert native
    watched = flags_heard() if replay and type(native.program.watch) is FlagWatch else 0
    if replay and watched and not replay.is_possible(sources):
        with context.compiling(_COMPILING) as tick:
            native, watched = specialisation.watch_values(tick), 0
    saved = replay.save(sources) if replay and watched else {}
    if lap:
        is_losing = lap.is_losing if specialisation.is_loop else lap.is_hopeless
        outcome = native.call(sources, may_go_on, is_losing, watched)
        lap.iterations = outcome.laps if specialisation.is_loop else 1
    else:
        outcome = native.call(sources, may_go_on, watched=watched)
    if replay and outcome.is_suspect and not outcome.error and not outcome.must_restart:
        polls = iter(
            range(outcome.polls - 1 + _POLLS_IN_BATCH * bool(native.program.threaded_loops), -1, -1)
        )
        try:
            with context.compiling(_COMPILING) as tick:
                exact = specialisation.watch_values(tick)
            again = exact.call(
                replay.sources(sources, saved),
                lambda: outcome.is_finished or bool(next(polls, 0)),
                is_replay=True,
            )
            outcome.float_errors, outcome.error = again.float_errors, again.error
        except BaseException as raised:  # which must not cost the results
            outcome.error = raised
    return outcome


def warn_of(errors: dict[int, list[Culprit]], namespace: dict[str, Any]) -> None:
    """`errors` has the operations that may have raised each flag, the likeliest first."""
    heard = flags_heard() if errors else 0
    for flag, culprits in errors.items():
        if flag & heard:
            able = [one for one in culprits if one.errors.kinds & flag] or culprits
            names = " or ".join(dict.fromkeys(one.errors.name for one in able))
            warnings.warn_explicit(
                f"{PHRASES[flag]} encountered in {names}",
                RuntimeWarning,
                able[0].span.filename,
                able[0].span.line,
                namespace.get("__name__"),
                namespace.setdefault("__warningregistry__", {}),
            )
