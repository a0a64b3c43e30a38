"""`check`: repeats a region's first native run in plain Python, and compares what each left.

What the region can change is copied first. Python starts from that copy, and afterwards the native
results are put back, so a checked cell leaves what an unchecked one does.
"""

import ast
import contextlib
import io
import sys
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ...frontend.analysis.names import names_in
from ...frontend.cpython.codegen import Assembler
from ...frontend.cpython.fragments import Fragment
from ...frontend.cpython.variables import Variables, is_hidden
from ..context import Context, in_plain_python
from ..deopt import continuations
from ..native.specialisation import Specialisation
from ..options import Options
from ..reporting.report import Check, Line, Report
from .differences import difference
from .snapshots import Places

_VERDICTS = ("identical", "skipped", "equal but for rounding", "DIFFERS")
DIFFERING = len(_VERDICTS) - 1

# Each specialisation that has been checked, and the report that has its verdict.
_checked: weakref.WeakKeyDictionary[object, weakref.ref[Report]] = weakref.WeakKeyDictionary()


def gravity(verdict: str) -> int:
    return next(k for k, word in enumerate(_VERDICTS) if verdict.startswith(word))


def is_due(specialisation: Specialisation, own: Options | None, context: Context) -> bool:
    if not context.options_for(own).check:
        return False
    report = _checked.get(specialisation)
    # A function under `jit` is checked once, and any other code once in each cell.
    return report is None or not (own or report() is context.report)


def run_checked(
    run: Callable[[], Any],
    specialisation: Specialisation,
    sources: list[Any],
    variables: Variables,
    own: Options | None,
    context: Context,
) -> Any:
    """Calls `run`, which enters the native code, and adds a verdict to the report."""
    statements, checks = specialisation.statements, context.report.checks
    line = Line(variables.layout.filename, statements[0].lineno)
    _checked[specialisation] = weakref.ref(context.report)
    verdict = "skipped, as it did not run to its end"
    try:
        returned, verdict = _run_and_judge(run, specialisation, sources, variables, context.report)
    finally:
        # A line has a specialisation for each combination of types, and shows the worst.
        earlier = checks.get(line)
        if not earlier or gravity(verdict) > gravity(earlier.verdict):
            checks[line] = Check(statements[-1].end_lineno or 0, verdict)
    if own and not own.quiet:
        where = f"`{variables.layout.qualname}`, line {line.number}"
        print(f"graphmode: check of {where}: {verdict}", file=sys.stderr)
    return returned


def _run_and_judge(
    run: Callable[[], Any],
    specialisation: Specialisation,
    sources: list[Any],
    variables: Variables,
    report: Report,
) -> tuple[Any, str]:
    statements = specialisation.statements
    if any(issubclass(type(one), Iterator) and one is not sys.stdout for one in sources):
        return run(), "skipped, as it uses up an iterator"
    if specialisation.unrepeatable:
        return run(), f"skipped, as {specialisation.unrepeatable}"
    with report.checking():
        try:
            places = _places(specialisation, sources, variables)
            before = places.read()
        except MemoryError:
            before = None
    if before is None:
        return run(), "skipped, as there is no memory for a copy of its inputs"
    pace = specialisation.plain_work.pace
    exits, start, work = report.exits.copy(), report.clock(), report.usages[pace].work
    returned = run()
    seconds = report.clock() - start
    if taken := report.exits - exits:
        (line, _), *_ = taken
        return returned, f"skipped, as Python ran line {line.number}, which may have other effects"
    if continuations.AT_HEADER in variables.locals:
        return returned, "skipped, as it handed the loop back to Python"
    with report.checking():
        try:
            verdict, plain = _verdict(statements, variables, places, before, returned, seconds)
            pace.note(plain, report.usages[pace].work - work)
            return returned, verdict
        except MemoryError:
            return returned, "skipped, as there is no memory to repeat it"


def _places(specialisation: Specialisation, sources: list[Any], variables: Variables) -> Places:
    places, names = Places(), names_in(specialisation.statements)
    for name in sorted(names.binds | set(filter(is_hidden, names.reads))):
        label = "" if name not in names.binds else "the result" if is_hidden(name) else f"`{name}`"
        if name in variables.cells:
            places.add_cell(label, variables.cells[name])
        elif name in variables.layout.locals or is_hidden(name):
            places.add_key(label, variables.locals, name)
        else:
            places.add_key(label, variables.globals, name)
    for source, value in zip(specialisation.signature.sources, sources, strict=False):
        is_named = isinstance(source.detail, str) and not is_hidden(source.detail)
        places.add_object(f"`{source.detail}`" if is_named else "an input", value)
    return places


def _verdict(
    statements: Sequence[ast.stmt],
    variables: Variables,
    places: Places,
    before: list[Any],
    returned: Any,
    native_seconds: float,
) -> tuple[str, float]:
    """With Python's time."""
    plain, after = Fragment(list(statements), Assembler(variables.layout)), places.read()
    # Native code need not assign a function's variable that is never read again.
    dead = {f"`{name}`" for name in variables.layout.locals}
    try:
        places.write(before)
        with (
            in_plain_python(),
            np.errstate(all="ignore"),
            contextlib.redirect_stdout(io.StringIO()),
        ):
            start = time.perf_counter()
            wanted = plain.run(variables)
            seconds = time.perf_counter() - start
            found = [(difference(returned, wanted, places.objects), "the result")]
            for place, old, new in zip(places.all, before, after, strict=True):
                if place.name and not (old is new and place.name in dead):
                    found.append((difference(new, place.read(), places.objects), place.name))
    except MemoryError:
        raise
    except Exception as error:
        return f"DIFFERS: Python raised {type(error).__name__}: {error}", 0
    finally:
        places.write(after)
    speed_up = seconds / native_seconds
    speed = f"{speed_up:,.{int(speed_up < 10)}f}x the speed of Python"
    differences = [(how, name) for how, name in found if how]
    if not differences:
        return f"identical; {speed}", seconds
    how, name = max(differences)
    word = "DIFFERS" if how.is_serious else "equal but for rounding"
    return f"{word}: {name} {how.text}; {speed}", seconds
