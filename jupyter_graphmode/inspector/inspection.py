"""One inspector: its subject, and its answers to the browser. Nothing is built until asked for."""

import ast
import collections
import functools
import io
import types
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..frontend.cpython.codegen import all_code
from ..frontend.cpython.source import source_of
from ..frontend.parse import collector_paused
from ..ir.errors import Declined, GraphModeError
from ..ir.spans import Span
from ..runtime.checking.rerun import DIFFERING, gravity
from ..runtime.faults import faults_as_refusals
from ..runtime.native.specialisation import Specialisation
from ..runtime.regions.region import Region
from ..runtime.reporting.report import Line, Report
from . import FORMAT, Data
from .formats import labels
from .kernels import modules_of
from .lines import Notes
from .programs import Types, compiled_program, functions_in, inferred_types, parsed_program
from .sources import Excerpt, Sources
from .static import static_text, static_view

if TYPE_CHECKING:
    from ..rewrite import SymbolTree
    from .editing import Editor

MAX_PROGRAMS = 40  # of each kind


@dataclass(eq=False)
class Inspection:
    subject: Excerpt
    report: Report
    names: Mapping[str, Any]
    _make_tree: "Callable[[], SymbolTree]"
    text: str  # the plain view
    cell_text: str = ""  # what must be in a cell for it to be written over
    heading: str = ""  # the part of that before the code

    def __post_init__(self) -> None:
        self._compiled = [one for one in self.report.specialisations if one.native]

    @classmethod
    def of_cell(cls, report: Report, names: Mapping[str, Any], typed: str) -> "Inspection":
        """`typed` is the whole cell, with its magic if it has one."""
        has_magic = bool(report.magic)
        lines = io.StringIO(typed, newline="").readlines()
        start = next((k for k, line in enumerate(lines) if line.strip()), 0) + has_magic
        is_whole_cell = "".join(lines[start:]).split() == report.body.split()
        heading = "".join(lines[:start]) if is_whole_cell else ""

        def make_tree() -> "SymbolTree":
            if "get_ipython()" in report.source and "get_ipython()" not in report.body:
                raise GraphModeError("a cell with `%` or `!` lines cannot be edited here")
            tree = _tree_of(report.body, names)
            tree._document.workspace.follows_calls = False  # other cells are not ours to change
            return tree

        shown = heading.strip() or f"%%{report.magic}" * has_magic
        subject = Excerpt.of_cell(report.filename, report.source, shown)
        return cls(subject, report, names, make_tree, str(report), typed * is_whole_cell, heading)

    @classmethod
    def of_function(
        cls, function: types.FunctionType, names: Mapping[str, Any], latest: Report | None
    ) -> "Inspection":
        """It shows what its own hooks have compiled, and what the `latest` cell did with it."""
        try:
            source = source_of(function)
        except Declined as declined:
            raise GraphModeError(str(declined)) from None
        subject = Excerpt.of_function(source.layout.filename, source.syntax)
        report = _part_of(latest or Report(), subject)
        report.specialisations |= dict.fromkeys(_specialisations_in(function.__code__))
        report.compiled.update(*(one.lines for one in report.specialisations if one.native))
        for declined_one in filter(None, (one.declined for one in report.specialisations)):
            if declined_one.span:
                report.note_refusal(Line.of(declined_one.span), str(declined_one), is_hot=False)
        count = sum(bool(one.native) for one in report.specialisations)
        state = f"{count} compiled region{'s' * (count > 1)}" if count else "nothing compiled yet"
        text = f"graphmode: {function.__qualname__}, {state}"
        return cls(subject, report, names, lambda: _tree_of(function, names), text)

    @classmethod
    def of_tree(cls, tree: "SymbolTree", names: Mapping[str, Any]) -> "Inspection":
        program = tree._document.original
        title = getattr(program.definition, "name", "cell")
        lines = program.text.string.replace("\r", "").rstrip("\n").split("\n")
        subject = Excerpt("", title, 1, lines, [])
        return cls(subject, Report(), names, lambda: tree, f"symbol tree of {title}\n{tree!r}")

    def static(self, is_open: bool) -> str:
        headline, *rest = self.text.split("\n")
        if not self.subject.filename:
            return static_text(headline, "\n".join(rest))
        notes = Notes(self.report, [self.subject], self.names)
        # One line has room for the first thing that the reader may want to fix.
        first = " ".join(min(rest, key=self._rank, default="").split(None, 1))
        remark = first + f" (+{len(rest) - 1})" * (len(rest) > 1)
        return static_view(headline, remark, self.subject, notes, is_open)

    def _rank(self, line: str) -> tuple[bool, bool, int]:
        """Of a line of the summary. A wrong answer is first, and no verdict hides a worse one."""
        verdicts = (one.verdict for one in self.report.checks.values())
        grave = max((gravity(one) for one in verdicts if line.endswith(one)), default=-1)
        return grave != DIFFERING, line.split()[0] in ("native", "check"), -grave

    def answer(self, question: Data) -> Data:
        match question:
            case {"ask": "overview"}:
                return self.overview()
            case {"ask": "details", "place": [index, *position]}:
                from .details import details

                excerpt = self.sources.excerpts[index]
                return details(excerpt, Span(excerpt.filename, *position))
            case {"ask": "machine", "program": program, "kernel": kernel}:
                from .machine import machine_code

                return machine_code(list(modules_of(self._compiled[program]))[kernel])
            case {"ask": "compare", "arguments": arguments}:
                return self.editor.compare(arguments)
            case {"ask": "edit", "record": record}:
                self.editor.edit(record)
            case {"ask": "undo"}:
                self.editor.tree.undo()
            case _ if question.get("ask") != "tree":
                raise GraphModeError(f"the inspector has no answer to {question!r}")
        return self.editor.state()

    @functools.cached_property
    def editor(self) -> "Editor":
        from .editing import Editor  # most cells never need the rewriter

        return Editor(self._make_tree(), self.names, self.report.meaning)

    @functools.cached_property
    def sources(self) -> Sources:
        sources, report = Sources(self.subject), self.report
        sources.include([*report.compiled, *report.native, *(one.line for one in report.reasons())])
        return sources

    @collector_paused()
    def overview(self) -> Data:
        """All that the browser needs to hover, step and diff without asking again."""
        sources, inferred = self.sources, inferred_types(self.report.specialisations)
        functions = [source for excerpt in sources.excerpts for source in functions_in(excerpt)]
        notes = Notes(self.report, sources.excerpts, self.names)
        remarks, parsed = [], []
        for source in functions[:MAX_PROGRAMS]:
            try:
                with faults_as_refusals():
                    parsed.append(parsed_program(source, sources, inferred))
            except Declined as declined:
                remarks.append(f"`{source.layout.name}` has no graph: {declined}")
        if max(len(functions), len(self._compiled)) > MAX_PROGRAMS:
            remarks.append(f"only {MAX_PROGRAMS} functions and {MAX_PROGRAMS} regions have graphs")
        return {
            "format": FORMAT,
            "sources": sources.data(),
            "lines": self._lines(notes, inferred),
            "times": [
                {
                    "source": index,
                    "line": line.number,
                    "last": last,
                    "tier": tier,
                    "seconds": seconds,
                }
                for line, last, tier, seconds in notes.times
                if (index := sources.index(*line)) is not None
            ],
            "summary": self.text.split("\n")[1:] if self.subject.filename else [],
            "remarks": remarks,
            "compileSeconds": self.report.compile_seconds,
            "parsed": parsed,
            "compiled": [compiled_program(one, sources) for one in self._compiled[:MAX_PROGRAMS]],
            "cellText": self.cell_text,
            "heading": self.heading,
            "bodyLine": self.subject.first + bool(self.report.magic),
            "isTree": not self.subject.filename,
            "sparse": self.report.sparse,
            "formats": labels(self.subject, self.report.formats),
        }

    def _lines(self, notes: Notes, inferred: Types) -> list[Data]:
        typed: dict[Line, dict[str, str]] = collections.defaultdict(dict)
        written = {
            (Line(excerpt.filename, node.lineno), node.id): isinstance(node.ctx, ast.Store)
            for excerpt in self.sources.excerpts
            for node in sorted(excerpt.names(), key=lambda name: isinstance(name.ctx, ast.Store))
        }
        found = {(Line.of(o.span), o.name): type for o, type in inferred.items() if o.span}
        for line, name in sorted(found.keys() & written, key=lambda key: (written[key], key)):
            typed[line][name] = found[line, name]
        return [
            {
                "source": index,
                "line": line.number,
                "tier": note.tier,
                "isSure": note.is_sure,
                "reasons": note.reasons,
                "seconds": note.seconds,
                "types": [[name, type, written[line, name]] for name, type in typed[line].items()],
            }
            for line, note in notes.by_line.items()
            if (index := self.sources.index(*line)) is not None
        ]


def _tree_of(source: object, names: Mapping[str, Any]) -> "SymbolTree":
    from ..rewrite import SymbolTree

    return SymbolTree.create(source, names)


def _specialisations_in(code: types.CodeType) -> list[Specialisation]:
    regions = [c for inner in all_code(code) for c in inner.co_consts if isinstance(c, Region)]
    return [one for region in regions for known in region.specialisations.values() for one in known]


def _part_of(report: Report, excerpt: Excerpt) -> Report:
    return Report(
        native={line: one for line, one in report.native.items() if excerpt.holds(*line)},
        refusals={line: why for line, why in report.refusals.items() if excerpt.holds(*line)},
        hindrances=report.hindrances,
        hot=report.hot,
        loops=report.loops,
        exits=collections.Counter({k: n for k, n in report.exits.items() if excerpt.holds(*k[0])}),
        specialisations={
            one: None
            for one in report.specialisations
            if any(excerpt.holds(*line) for line in one.lines)
        },
    )
