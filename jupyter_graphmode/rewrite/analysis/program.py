"""One version of a text, with its statements named. It never changes; an edit makes the next."""

from __future__ import annotations

import ast
import functools
import itertools
import keyword
import re
import types
import unicodedata
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ...frontend.analysis.names import inner_blocks
from ...ir.errors import GraphModeError
from ..text import Splice, Text
from .flow import Definition, statements_in
from .outside import UNKNOWN, Outside, Reach
from .scope import Scope

_VARIABLE_WRITERS = frozenset({"exec", "globals"})
_ATTRIBUTE_WRITERS = frozenset({"setattr", "delattr", "vars", "__dict__", "__setattr__"})


@dataclass(frozen=True, eq=False)
class Label:
    """A statement's identity across edits. Its name is free again once the statement is gone."""

    name: str


class Place(NamedTuple):
    parent: ast.stmt | None
    block: list[ast.stmt]
    position: int  # in the block
    owner: Definition | None  # of the scope
    order: int  # in the whole text


def parsed(string: object, what: str) -> Text:
    if not isinstance(string, str):
        raise GraphModeError(f"{what} must be text, not {type(string).__name__}")
    try:
        return Text(string)
    except SyntaxError as error:
        raise GraphModeError(f"{what} does not parse: {error.msg} (line {error.lineno})") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise GraphModeError(f"{what} does not parse: {error}") from None


def numbered(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}_{number}" for number in itertools.count(1))


class Program:
    def __init__(
        self,
        text: Text,
        outside: Outside,
        is_cell: bool,
        inherited: Mapping[int, Label] = types.MappingProxyType({}),
    ) -> None:
        self.text, self.outside, self.is_cell = text, outside, is_cell
        self.definition: ast.FunctionDef | ast.AsyncFunctionDef | None = None
        if not is_cell:
            match text.statements:
                case [ast.FunctionDef() | ast.AsyncFunctionDef() as definition]:
                    self.definition = definition
                case _:
                    raise ValueError("the text is no longer one function")
        self.places: dict[ast.stmt, Place] = {}
        self._place(text.statements, None, None)
        self.identifiers = set(re.findall(r"\w+", unicodedata.normalize("NFKC", text.string)))
        self.declared = {
            name
            for statement in self.places
            if isinstance(statement, ast.Global | ast.Nonlocal)
            for name in statement.names
        }
        self.labels = self._labels(inherited)
        self.named = {label.name: statement for statement, label in self.labels.items()}
        self._scopes: dict[Definition | None, Scope] = {}

    def _place(
        self, block: list[ast.stmt], parent: ast.stmt | None, owner: Definition | None
    ) -> None:
        for position, statement in enumerate(block):
            self.places[statement] = Place(parent, block, position, owner, len(self.places))
            if isinstance(statement, Definition):
                self._place(statement.body, statement, statement)
            for inner in sorted(inner_blocks(statement), key=lambda inner: inner[0].lineno):
                self._place(inner, statement, owner)

    def _labels(self, inherited: Mapping[int, Label]) -> dict[ast.stmt, Label]:
        kept = {statement: inherited.get(self.text.start(statement)) for statement in self.places}
        taken = {label.name for label in kept.values() if label}
        taken |= {f"input_{name}" for name in self.identifiers}
        candidates = functools.cache(numbered)
        labels = {}
        for statement, label in kept.items():
            if statement is self.definition:
                label = label or Label("")
            elif not label:
                label = Label(next(n for n in candidates(_stem(statement)) if n not in taken))
                taken.add(label.name)
            labels[statement] = label
        return labels

    def spliced(self, splices: list[Splice]) -> Program:
        starts = {self.text.start(statement): label for statement, label in self.labels.items()}
        text, moved = self.text.spliced(splices, sorted(starts))
        inherited = {new: starts[old] for old, new in moved.items() if old in starts}
        return Program(text, self.outside, self.is_cell, inherited)

    def scope(self, owner: Definition | None) -> Scope:
        if owner not in self._scopes:
            self._scopes[owner] = Scope(self, owner, self.scope_of(owner) if owner else None)
        return self._scopes[owner]

    def scope_of(self, statement: ast.stmt) -> Scope:
        return self.scope(self.places[statement].owner)

    def within(self, holder: ast.stmt | None) -> list[ast.stmt]:
        """All the statements inside one, or in the whole cell, nested scopes included."""
        if holder is None:
            return list(self.places)
        first, end = self.places[holder].order + 1, self.text.end(holder)
        later = itertools.islice(self.places, first, None)
        return list(itertools.takewhile(lambda one: self.text.start(one) < end, later))

    def is_guarded(self, statement: ast.stmt) -> bool:
        """Whether the statement's own scope may carry on after it raises."""
        place = self.places[statement]
        if place.parent is place.owner:
            return False
        assert place.parent
        is_plain = isinstance(place.parent, ast.If | ast.For | ast.While)
        return not is_plain or self.is_guarded(place.parent)

    def size(self, statements: list[ast.stmt]) -> int:
        return sum(1 for _ in statements_in(statements))

    def unique_name(self, stem: str, also_taken: Container[str] = ()) -> str:
        return next(
            name for name in numbered(stem) if self.is_free(name) and name not in also_taken
        )

    def is_free(self, name: str) -> bool:
        is_used = name in self.identifiers or keyword.iskeyword(name)
        return not is_used and self.outside.get(name) is UNKNOWN

    @functools.cached_property
    def reach(self) -> Reach:
        nodes = [node for statement in self.text.statements for node in ast.walk(statement)]
        attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        reach = Reach(self.outside, names.union(node.attr for node in attributes))
        reach.attributes.update(a.attr for a in attributes if not isinstance(a.ctx, ast.Load))
        reach.variables |= self.declared
        return reach

    def may_rebind(self, name: str) -> bool:
        """Whether code that this text calls may assign the global variable."""
        return name in self.reach.variables or not _VARIABLE_WRITERS.isdisjoint(self.reach.names)

    def may_store(self, owner: object, name: str) -> bool:
        """Whether this text, or code that it calls, may assign the attribute."""
        if name in self.reach.attributes:
            return True
        if isinstance(owner, types.ModuleType):
            return name in self.reach.variables
        return not _ATTRIBUTE_WRITERS.isdisjoint(self.reach.names)


def _stem(statement: ast.stmt) -> str:
    """What a node is called: its target, or else its callee or its keyword."""
    match statement:
        case ast.Assign([target, *_]) | ast.AugAssign(target) | ast.AnnAssign(target):
            return word_for(target)
        case ast.Expr(value):
            return word_for(value)
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return name
        case ast.ImportFrom():
            return "import"
    return type(statement).__name__.lower()


def word_for(node: ast.expr) -> str:
    match node:
        case ast.Name(word) | ast.Attribute(attr=word):
            return word
        case ast.Call(inner) | ast.Subscript(inner) | ast.Starred(inner):
            return word_for(inner)
        case ast.Tuple([first, *_]) | ast.List([first, *_]) if isinstance(node.ctx, ast.Store):
            return word_for(first)
        case ast.BinOp(op=operator) | ast.UnaryOp(operator):
            return type(operator).__name__.lower()
    return "value"
