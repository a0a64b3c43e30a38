"""Where each statement of a text stands, and what the code in its reach may assign."""

import ast
import functools
import itertools
import types
from typing import NamedTuple

from ...frontend.analysis.names import inner_blocks
from ..text import Text
from .flow import Definition
from .outside import Outside, Reach

_VARIABLE_WRITERS = frozenset({"exec", "globals"})
_ATTRIBUTE_WRITERS = frozenset({"setattr", "delattr", "vars", "__dict__", "__setattr__"})


class Place(NamedTuple):
    parent: ast.stmt | None
    block: list[ast.stmt]
    position: int  # in the block
    owner: Definition | None  # of the scope
    order: int  # in the whole text


class Outline:
    def __init__(self, text: Text, outside: Outside, is_cell: bool) -> None:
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
        self.declared = {
            name
            for statement in self.places
            if isinstance(statement, ast.Global | ast.Nonlocal)
            for name in statement.names
        }

    def _place(
        self, block: list[ast.stmt], parent: ast.stmt | None, owner: Definition | None
    ) -> None:
        for position, statement in enumerate(block):
            self.places[statement] = Place(parent, block, position, owner, len(self.places))
            if isinstance(statement, Definition):
                self._place(statement.body, statement, statement)
            for inner in sorted(inner_blocks(statement), key=lambda inner: inner[0].lineno):
                self._place(inner, statement, owner)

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
