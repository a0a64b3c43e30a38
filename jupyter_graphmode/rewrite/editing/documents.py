"""The texts behind a tree and its sub-trees, and the history of their edits."""

from __future__ import annotations

import ast
import contextlib
import types
import zlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ...frontend.analysis.names import root_of
from ...frontend.cpython.codegen import quietly_compiled
from ...frontend.cpython.variables import closure_of
from ...ir.errors import GraphModeError
from ..analysis.flow import Definition
from ..analysis.outside import UNKNOWN, Outside, Reach, is_users, items_of
from ..analysis.program import Program
from ..text import Splice, Text
from .layout import Layout
from .sources import Target, function_text, layers_of, target_of

Plan = Callable[[Layout], list[Splice]]
Record = dict[str, Any]


class Callee(NamedTuple):
    document: Document
    root: str  # the variable through which the caller gets to it


class Document:
    """A cell, a function, or one object's method."""

    def __init__(self, workspace: Workspace, program: Program, target: Target | None) -> None:
        self.workspace, self.target = workspace, target
        self.original = self.program = program
        self.path: list[str] = []  # how each caller, from the root down, spells its callee
        self._callees: tuple[Program, dict[str, Callee]] | None = None

    @property
    def is_edited(self) -> bool:
        return self.program.text.string != self.original.text.string

    @property
    def digest(self) -> int:
        return zlib.crc32(self.program.text.string.encode(errors="replace"))

    def change(self, plan: Plan, check_names: bool = True) -> bool:
        """Apply the splices that `plan` makes, if there are any."""
        while True:
            layout = Layout(self.program)
            splices = plan(layout)
            if not layout.crowded:
                break
            self.commit(layout.spread(), check_names=False)
        if splices:
            self.commit(splices, check_names)
        return bool(splices)

    def commit(self, splices: list[Splice], check_names: bool) -> None:
        step = {"tree": self.path, "digest": self.digest, "splices": splices}
        try:
            program = self.program.spliced(splices)
        except (SyntaxError, ValueError) as error:
            cause = getattr(error, "msg", error)
            raise GraphModeError(f"the edited code would not parse: {cause}") from None
        if (cause := _compile_error(program)) and not _compile_error(self.program):
            raise GraphModeError(f"the edited code would not compile: {cause}")
        if check_names and self.workspace.checks_edits:
            _check_names(self.program, program)
        self.program = program
        self.workspace.steps.append(step)

    @property
    def callees(self) -> dict[str, Callee]:
        """The user's functions and objects that the text names, or that a list it names holds."""
        if not self._callees or self._callees[0] is not self.program:
            self._callees = self.program, {}
            for spelling, root, value in _named_values(self.program):
                if document := self.workspace.document_for(value, [*self.path, spelling]):
                    self._callees[1][spelling] = Callee(document, root)
        return self._callees[1]

    def with_callees(self) -> list[Document]:
        found = [self]
        for document in found:
            found += dict.fromkeys(
                one.document for one in document.callees.values() if one.document not in found
            )
        return found


def _named_values(program: Program) -> Iterator[tuple[str, str, Any]]:
    for statement in program.within(program.definition):
        scope = program.scope_of(statement)
        if isinstance(statement, Definition):
            continue
        for node in scope.flow.heads[statement].nodes:
            if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
                continue
            value = scope.resolve(node, statement, strict=False)
            if value is UNKNOWN or isinstance(value, types.ModuleType):
                continue
            root = root_of(node)
            assert isinstance(root, ast.Name)
            holder, definitions = scope.known_definitions(root.id, statement)
            # A copy can stand in for a variable or an attribute, but not for a module's member.
            is_member = isinstance(scope.resolve(root, statement, False), types.ModuleType)
            if definitions == {None} and not is_member:
                name = "" if holder.owner else root.id
                yield ast.unparse(node), name, value
                for key, item in items_of(value).items():
                    if type(key) in (int, str) and (callable(item) or is_users(type(item))):
                        yield f"{ast.unparse(node)}[{key!r}]", name, item


def _compile_error(program: Program) -> str:
    code = program.text.string
    if not program.is_cell or code[0].isspace() or code[0] == "\ufeff":
        code = program.text.indented("" if program.is_cell else " ")
    if not program.is_cell:
        code = f"def scope({', '.join(program.outside.cells)}):\n{code}"
    try:
        quietly_compiled(code, "<text>", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except SyntaxError as error:
        return error.msg
    return ""


def _doubtful_reads(program: Program) -> Iterator[tuple[ast.stmt, str, bool]]:
    """Each read that may find no value, and whether it never finds one."""
    for statement in program.within(program.definition):
        scope = program.scope_of(statement)
        head = scope.flow.heads[statement]
        for name in sorted(head.reads - head.deferred):
            holder, definitions = scope.definitions(name, statement)
            outcomes = [holder.provides(definition, name) for definition in definitions]
            if not all(outcomes):
                yield statement, name, not any(outcomes)
        for name in sorted(head.deferred):
            if not scope.binds(name) and not scope.is_bound(name, statement):
                holder, definitions = scope.definitions(name, statement)
                yield statement, name, not any(holder.provides(one, name) for one in definitions)


def _check_names(old: Program, new: Program) -> None:
    """Refuse an edit that leaves a name undefined, other than one that the text already awaited."""
    doubts = list(_doubtful_reads(new))
    if not doubts:
        return
    before = list(_doubtful_reads(old))
    awaited = {name for _, name, never in before if never}
    excused = {(old.labels[statement], name) for statement, name, _ in before}
    readers = {label: statement for statement, label in old.labels.items()}
    for statement, name, never in doubts:
        label = new.labels[statement]
        was = readers.get(label)
        was_safe = was and name in old.scope_of(was).flow.heads[was].reads
        was_safe = was_safe and (label, name) not in excused
        if was_safe or (never and name not in awaited):
            raise GraphModeError(f"the edit would leave `{name}` undefined in `{label.name}`")


class Workspace:
    """All the documents of one tree. A function or an object has one, however it is reached."""

    root: Document

    def __init__(self, source: object) -> None:
        self.source = source
        self.checks_edits = True  # a new node's names mean nothing until it is in a tree
        self.follows_calls = True  # whether a pattern is also applied to what the text calls
        self.given_names: set[str] = set()
        self.steps: list[dict[str, Any]] = []  # the splices of the edit in progress
        self.history: list[tuple[Record, dict[Document, Program]]] = []
        self._documents: dict[tuple[int, int], Document] = {}

    def open_cell(self, text: Text, outside: Outside) -> None:
        self.root = Document(self, Program(text, outside, is_cell=True), None)

    def open(self, target: Target, caller: Callable[[], Reach] | None = None) -> Document:
        function = layers_of(target.function)[-1]
        outside = Outside(function.__globals__, closure_of(function), target.receiver, caller)
        document = Document(self, Program(function_text(function), outside, False), target)
        self._documents[target.key] = document
        return document

    def document_for(self, value: object, path: list[str]) -> Document | None:
        """None for a library's code, and for code with no source."""
        target = target_of(value)
        if not target or not is_users(layers_of(target.function)[-1]):
            return None
        if target.key not in self._documents:
            with contextlib.suppress(GraphModeError):
                self.open(target, lambda: self.root.program.reach).path = path
        return self._documents.get(target.key)

    def document_at(self, path: list[str]) -> Document:
        known = (one for one in self._documents.values() if one.path == path)
        if path and (document := next(known, None)):
            return document
        document = self.root
        for spelling in path:
            if spelling not in document.callees:
                raise GraphModeError(f"there is no sub-tree `{spelling}`")
            document = document.callees[spelling].document
        return document

    def _programs(self) -> dict[Document, Program]:
        return {one: one.program for one in (self.root, *self._documents.values())}

    def _restore(self, programs: dict[Document, Program]) -> None:
        for document in self._programs():
            document.program = programs.get(document, document.original)

    @contextlib.contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        programs, length = self._programs(), len(self.history)
        try:
            yield
        except BaseException as error:
            self._restore(programs)
            del self.history[length:]
            if isinstance(error, RecursionError):
                raise GraphModeError("the code nests too deeply to edit") from None
            raise

    @contextlib.contextmanager
    def editing(self, record: Callable[[], Record]) -> Iterator[None]:
        """One step of the history, unless nothing changes."""
        programs, self.steps = self._programs(), []
        with self.all_or_nothing():
            yield
        if self.steps:
            self.history.append((record(), programs))

    def undo(self) -> Record:
        if not self.history:
            raise GraphModeError("there is no edit to undo")
        record, programs = self.history.pop()
        self._restore(programs)
        return record
