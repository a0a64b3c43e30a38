"""What a name stands for at a statement. Wherever there is any doubt the answer is `UNKNOWN`."""

from __future__ import annotations

import ast
import functools
import inspect
from collections.abc import Iterable
from typing import Any

from ...frontend.analysis.names import names_in, parameters
from ...frontend.analysis.scopes import reads_own_frame
from .flow import Definition, Definitions, Flow, statements_in
from .outline import Outline
from .outside import UNKNOWN, attribute, imported, items_of

_MAX_ALIASES = 20


class Scope:
    """A cell's top level, or the body of a function or class."""

    def __init__(self, outline: Outline, owner: Definition | None, parent: Scope | None) -> None:
        self.outline, self.owner, self.parent = outline, owner, parent
        # Outside a lone function there is no text: even its own name is looked up live.
        self.body = owner.body if owner else outline.text.statements if outline.is_cell else []
        self.flow = Flow(self.body)
        self.is_function = isinstance(owner, ast.FunctionDef | ast.AsyncFunctionDef)
        self.is_class = isinstance(owner, ast.ClassDef)
        self.parameters: list[str] = []
        if isinstance(owner, ast.FunctionDef | ast.AsyncFunctionDef):
            self.parameters = [arg.arg for arg in parameters(owner)]
        is_method = owner is outline.definition and outline.outside.receiver is not UNKNOWN
        self.receiver = self.parameters[0] if is_method and self.parameters else None

    @functools.cached_property
    def is_inspected(self) -> bool:
        """Whether the code may reach its variables by name, as through `locals()`."""
        return reads_own_frame(self.body)

    @functools.cached_property
    def entry_reads(self) -> set[str]:
        """The names that may be read before this scope has bound them."""
        return {name for definition, name in self.flow.uses if definition is None}

    @functools.cached_property
    def inputs(self) -> list[str]:
        """A function's parameters, or the data that a cell takes from its namespace."""
        if self.owner:
            return [name for name in self.parameters if name != self.receiver]
        values = {name: self.outline.outside.get(name) for name in sorted(self.entry_reads)}
        return [
            name
            for name, value in values.items()
            if not (inspect.ismodule(value) or inspect.isroutine(value) or inspect.isclass(value))
            and (value is not UNKNOWN or not self._is_only_named_by_definitions(name))
        ]

    def _is_only_named_by_definitions(self, name: str) -> bool:
        """Whether only closures read the name early, as one that calls a later function does."""
        readers = self.flow.uses[None, name]
        return self.binds(name) and all(name in self.flow.heads[one].deferred for one in readers)

    def binds(self, name: str) -> bool:
        return name in self.flow.definitions or name in self.parameters

    def is_private(self, name: str) -> bool:
        """Whether only this function's own statements can see the variable."""
        shared = name in self.flow.escaping or name in self.outline.declared
        return self.is_function and self.binds(name) and not shared and not self.is_inspected

    def definitions(self, name: str, at: ast.stmt) -> tuple[Scope, Definitions]:
        """The scope that holds the name, and all that may have bound it when `at` reads it."""
        if self.binds(name) or not self.parent:
            if name in self.flow.heads[at].reads:
                return self, self.flow.reaching(at, name)
            return self, self._from_here_on(name, at)
        scope = self
        while scope.parent:
            assert scope.owner
            at, scope = scope.owner, scope.parent
            if scope.binds(name) and not scope.is_class:
                break
        return scope, scope._from_here_on(name, at)

    def _from_here_on(self, name: str, at: ast.stmt) -> Definitions:
        every, places = self.flow.definitions.get(name, []), self.outline.places
        is_set = any(
            places[one].block is self.body
            and places[one].order <= places[at].order - (not isinstance(one, Definition))
            and name in self.flow.heads[one].certain
            and not isinstance(one, ast.For | ast.AsyncFor)
            for one in every
        )
        return frozenset(every if is_set else [None, *every])

    def known_definitions(self, name: str, at: ast.stmt) -> tuple[Scope, Definitions]:
        """Like `definitions`, but none if something out of sight may bind the name."""
        scope, found = self.definitions(name, at)
        if name in self.flow.heads[at].inner or name in self.outline.declared:
            return scope, frozenset()
        if not scope.owner and ("*" in scope.flow.definitions or self.outline.may_rebind(name)):
            return scope, frozenset()
        return scope, found

    def assigned(self, name: str, at: ast.stmt) -> tuple[Scope, ast.Assign] | None:
        """The statement `name = value` that is the only source of the name at `at`."""
        scope, found = self.known_definitions(name, at)
        match list(found):
            case [ast.Assign([ast.Name(target)]) as statement] if target == name:
                return scope, statement
        return None

    def is_bound(self, name: str, at: ast.stmt) -> bool:
        """Whether reading the name cannot fail."""
        scope, found = self.definitions(name, at)
        return all(scope.provides(one, name) for one in found)

    def provides(self, definition: ast.stmt | None, name: str) -> bool:
        if definition:
            return name not in self.flow.heads[definition].deletes
        if self.is_function and name not in self.outline.declared:
            return name in self.parameters
        return self.outline.outside.get(name) is not UNKNOWN

    def resolve(self, node: ast.expr, at: ast.stmt, strict: bool = True, depth: int = 0) -> Any:
        """The object that a dotted name stands for whenever `at` runs.

        If not `strict`, it is what the name, which may have constant subscripts, stands for now.
        """
        match node:
            case ast.Name(name) if depth < _MAX_ALIASES:
                scope, found = self.known_definitions(name, at)
                if len(found) > 1 and any(isinstance(one, ast.Assign) for one in found):
                    return UNKNOWN
                first, *rest = [scope._value(d, name, strict, depth) for d in found] or [UNKNOWN]
                return first if all(value is first for value in rest) else UNKNOWN
            case ast.Attribute(base, name):
                owner = self.resolve(base, at, strict, depth)
                if owner is not UNKNOWN and not (strict and self.outline.may_store(owner, name)):
                    return attribute(owner, name)
            case ast.Subscript(base, index) if not strict:
                items = items_of(self.resolve(base, at, strict, depth))
                match index:
                    case ast.Constant(key):
                        return items.get(key, UNKNOWN)
                    case ast.UnaryOp(ast.USub(), ast.Constant(int(back))):
                        return items.get(len(items) - back, UNKNOWN)
        return UNKNOWN

    def _value(self, definition: ast.stmt | None, name: str, strict: bool, depth: int) -> Any:
        match definition:
            case None if not self.owner:
                return self.outline.outside.get(name)
            case None if name == self.receiver:
                return self.outline.outside.receiver
            case ast.Import() | ast.ImportFrom():
                return imported(definition, name)
            case ast.Assign([ast.Name(target)], value) if target == name:
                return self.resolve(value, definition, strict, depth + 1)
        return UNKNOWN

    def can_drop(self, statements: Iterable[ast.stmt], dropped: set[ast.stmt]) -> bool:
        """Whether code that never runs can go too, after `dropped`, which it then joins.

        Even such code makes a function a generator, and a variable local or global.
        """
        going = set(statements_in(statements))
        heads = self.flow.heads
        marks = ast.Yield | ast.YieldFrom | ast.Global | ast.Nonlocal
        if any(isinstance(node, marks) for one in going for node in heads[one].nodes):
            return False
        for name in names_in(going).binds.difference(self.parameters) if self.owner else ():
            if all(one in going or one in dropped for one in self.flow.definitions.get(name, ())):
                readers = self.flow.uses.get((None, name), ())
                if name in self.flow.escaping or any(one not in going for one in readers):
                    return False
                for definition in self.flow.definitions.get(name, ()):
                    if not going.issuperset(self.flow.uses.get((definition, name), ())):
                        return False
        dropped |= going
        return True
