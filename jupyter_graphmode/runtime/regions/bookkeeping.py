"""What regions do only for the report. None of it has a say in what runs natively."""

import ast
import contextlib
import math
import time
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ...frontend.analysis.liveness import Live
from ...frontend.analysis.names import root_of
from ...frontend.cpython.variables import Variables
from ...frontend.parse import collector_paused, parse_region
from ...infer.survey import Hindrance, advice, survey
from ...ir.errors import Declined
from ...ir.nodes import FuncGraph
from ...ops.inputs.budget import SHARE, Budget
from ...ops.inputs.entry import Entry
from ...ops.inputs.ownership import is_installed
from ...passes.pipeline import STRUCTURING, run_passes
from ..context import Context
from ..faults import Fault, faults_as_refusals
from ..native.code import Outcome
from ..native.specialisation import Specialisation
from ..reporting.marks import is_marked
from ..reporting.report import Line
from ..tiering.estimate import Sizes

_FREE_SURVEYING = 20e6  # nanoseconds in a cell, beyond a share of the time that it has taken


def timing(
    specialisation: Specialisation, line: Line, sources: list[Any], left: float, context: Context
) -> Callable[[Outcome], None]:
    """For a call of native code that starts now. What it gives reports how that ended."""
    report, plain = context.report, specialisation.plain_work
    each = plain.of_each(sources, left) if context.is_read else 0
    start, compiling = time.perf_counter(), report.compile_seconds

    def ended(outcome: Outcome) -> None:
        seconds = max(time.perf_counter() - start - (report.compile_seconds - compiling), 0)
        record, usage = report.note_call(specialisation.described(line), seconds)
        if (why := outcome.exit.why) and why.span:
            report.exits[Line.of(why.span), why.reason] += 1
        if outcome.must_restart or not context.is_read:
            return
        usage.work += plain.done(each, left, outcome)
        usage.library_seconds += seconds * plain.calls_library
        for node in specialisation.graph.walk() if outcome.call_seconds else ():
            if node.span and (taken := outcome.call_seconds.pop(id(node.attr), 0)):
                place = Line.of(node.span)
                record.in_libraries[place] = record.in_libraries.get(place, 0) + taken

    return ended


@dataclass
class Sample:
    is_whole: bool = True


@contextlib.contextmanager
def sampling(
    specialisation: Specialisation, sources: list[Any], context: Context, left: float, ran: float
) -> Iterator[Sample]:
    """Round Python's running of so many of the iterations that are `left`."""
    report, sample = context.report, Sample()
    start, natives = report.clock(), len(report.native) + report.kernel_calls
    yield sample
    is_all_python = natives == len(report.native) + report.kernel_calls
    if context.is_read and sample.is_whole and is_all_python and not specialisation.declined:
        specialisation.plain_work.note_python(report.clock() - start, sources, left, ran)


def only_calls_library(statement: ast.stmt, variables: Variables) -> bool:
    """Whether a statement that runs once is one call into an installed module, of plain data."""
    call = getattr(statement, "value", None)
    if not is_marked(statement) or not isinstance(call, ast.Call):
        return False
    module = variables.get(getattr(root_of(call.func), "id", ""))
    if type(module) is not types.ModuleType or not is_installed(vars(module).get("__file__") or ""):
        return False
    return all(
        isinstance(one, ast.Constant)
        or (isinstance(one, ast.Name) and not callable(variables.get(one.id)))
        for one in (*call.args, *(keyword.value for keyword in call.keywords))
    )


def explain_loop(
    refused: Specialisation,
    line: Line,
    live_after: Live | None,
    variables: Variables,
    context: Context,
) -> None:
    """Tell the report of all that keeps a loop in Python. The first thing was met on `line`."""
    report, first = context.report, refused.declined
    if not first or not context.is_read or line in report.hindrances or type(first) is Fault:
        return
    if not refused.hindrances and not context.options.quiet:
        allowance = _FREE_SURVEYING + SHARE * 1e9 * report.elapsed() - report.surveying
        budget = Budget(allowance if refused.target.is_frugal else math.inf)
        with context.compiling():
            refused.hindrances = _surveyed(refused, live_after, variables, budget)
        report.surveying += budget.spent
    found = [(Line.of(one.span), one.reason) for one in refused.hindrances]
    is_among_them = any(place == line for place, _ in found)
    report.hindrances[line] = found if is_among_them else [(line, advice(first)), *found]


def _surveyed(
    loop: Specialisation, live_after: Live | None, variables: Variables, budget: Budget
) -> list[Hindrance]:
    if budget.allowance < loop.budget.spent:
        return []  # it would not get beyond the first
    entry = Entry(FuncGraph(variables.layout.name), variables, budget, ())
    entry.may_call_python = loop.target.device == "cpu"
    budget.size = Sizes(entry.objects).size
    try:
        with faults_as_refusals(), collector_paused():
            blocks, outputs = parse_region(loop.statements, variables.layout, live_after)
            return survey(run_passes(blocks, STRUCTURING), outputs, entry)
    except Declined:
        return []
    finally:
        entry.release()
