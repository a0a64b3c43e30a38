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

from ..text import Splice, Text
from .flow import Definition
from .outline import Outline
from .outside import UNKNOWN, Outside
from .scope import Scope


@dataclass(frozen=True, eq=False)
class Label:
    """A statement's identity across edits. Its name is free again once the statement is gone."""

    name: str


def numbered(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}_{number}" for number in itertools.count(1))


class Program(Outline):
    def __init__(
        self,
        text: Text,
        outside: Outside,
        is_cell: bool,
        inherited: Mapping[int, Label] = types.MappingProxyType({}),
    ) -> None:
        super().__init__(text, outside, is_cell)
        self.identifiers = set(re.findall(r"\w+", unicodedata.normalize("NFKC", text.string)))
        self.labels = self._labels(inherited)
        self.named = {label.name: statement for statement, label in self.labels.items()}
        self._scopes: dict[Definition | None, Scope] = {}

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

    def unique_name(self, stem: str, also_taken: Container[str] = ()) -> str:
        return next(
            name for name in numbered(stem) if self.is_free(name) and name not in also_taken
        )

    def is_free(self, name: str) -> bool:
        is_used = name in self.identifiers or keyword.iskeyword(name)
        return not is_used and self.outside.get(name) is UNKNOWN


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
