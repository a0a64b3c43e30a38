"""Def-use edges: which statements may have given a name the value that a statement reads.

One forward pass keeps each name's current definition. Where paths meet it keeps a `_Join`, and a
loop's joins are completed after its body, so no fixed point is needed.
"""

from __future__ import annotations

import ast
import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ...frontend.analysis.names import (
    Comprehension,
    Function,
    free_jumps,
    head_of,
    inner_blocks,
    names_in,
    parameters,
)
from .outside import star_names

Definitions = frozenset[ast.stmt | None]  # None is what the name held on entry, if anything
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef

_Deferred = Function | ast.ClassDef | ast.GeneratorExp
_Nested = _Deferred | Comprehension


def statements_in(block: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements of one scope, in source order."""
    for statement in block:
        yield statement
        inner = inner_blocks(statement)
        for inner_block in sorted(inner, key=lambda block: block[0].lineno):
            yield from statements_in(inner_block)


def _plain_names(targets: Iterable[ast.expr]) -> Iterator[str]:
    for target in targets:
        match target:
            case ast.Name(name) | ast.Starred(ast.Name(name)):
                yield name
            case ast.Tuple(elements) | ast.List(elements):
                yield from _plain_names(elements)


class Head:
    """What a statement reads and binds, apart from the statements inside it."""

    def __init__(self, statement: ast.stmt) -> None:
        parts = head_of(statement)
        names = names_in(parts)
        self.nodes = [node for part in parts for node in ast.walk(part)]
        self.reads, self.binds, self.deletes = names.reads, names.binds, names.deletes
        self.deferred: set[str] = set()  # read whenever a closure or generator gets to run
        self.inner: set[str] = set()  # variables of lambdas and comprehensions
        for node in [node for node in self.nodes if isinstance(node, _Nested)]:
            if isinstance(node, _Deferred):
                self.deferred |= names_in([node]).captured & self.reads
            if isinstance(node, ast.Lambda):
                self.inner |= {arg.arg for arg in parameters(node)} | names_in([node.body]).binds
            elif isinstance(node, Comprehension):
                self.inner |= names_in(clause.target for clause in node.generators).binds
        self.certain: set[str] = set()  # bound whenever the statement completes
        match statement:
            case ast.Assign(targets) | ast.Delete(targets):
                self.certain = set(_plain_names(targets))
            case ast.AugAssign(target) | ast.AnnAssign(target, value=ast.expr()):
                self.certain = set(_plain_names([target]))
            case ast.For(target) | ast.AsyncFor(target):
                self.certain = set(_plain_names([target]))
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                self.certain = {name}
            case ast.ImportFrom(names=[ast.alias("*")]):
                self.certain = self.binds = star_names(statement) or {"*"}
            case ast.Import() | ast.ImportFrom():
                self.certain = self.binds
        walruses = [node.target for node in self.nodes if isinstance(node, ast.NamedExpr)]
        self.uncertain = self.binds - self.certain | self.binds & set(_plain_names(walruses))


class _Join:
    def __init__(self, sources: Iterable[_Source]) -> None:
        self.sources = list(sources)

    @functools.cached_property
    def definitions(self) -> Definitions:
        found: set[ast.stmt | None] = set()
        seen, pending = {self}, list(self.sources)
        while pending:
            source = pending.pop()
            if not isinstance(source, _Join):
                found.add(source)
            elif source not in seen:
                seen.add(source)
                pending += vars(source).get("definitions", source.sources)
        return frozenset(found)


_Source = ast.stmt | _Join | None
_State = dict[str, _Source]


class Flow:
    def __init__(self, body: Sequence[ast.stmt]) -> None:
        self.heads = {statement: Head(statement) for statement in statements_in(body)}
        self.definitions = self._definitions_in(body)
        self.escaping = {name for head in self.heads.values() for name in head.deferred}
        self._now: _State = {}
        self._seen: dict[ast.stmt, _State] = {}
        self._loops: list[tuple[Iterable[str], list[_State], list[_State]]] = []
        self._block(body)

    def reaching(self, statement: ast.stmt, name: str) -> Definitions:
        """The definitions that a name which the statement reads may have."""
        source = self._seen[statement][name]
        found = source.definitions if isinstance(source, _Join) else frozenset([source])
        if name in self.heads[statement].deferred:
            return found.union(self.definitions.get(name, ()))
        return found

    @functools.cached_property
    def uses(self) -> dict[tuple[ast.stmt | None, str], list[ast.stmt]]:
        """The statements that may read each definition of each name."""
        uses = defaultdict(list)
        for statement, head in self.heads.items():
            for name in head.reads:
                for definition in self.reaching(statement, name):
                    uses[definition, name].append(statement)
        return dict(uses)

    def users(self, statement: ast.stmt) -> set[ast.stmt]:
        binds = self.heads[statement].binds
        return {user for name in binds for user in self.uses.get((statement, name), ())}

    def _definitions_in(self, block: Iterable[ast.stmt]) -> dict[str, list[ast.stmt]]:
        found: dict[str, list[ast.stmt]] = {}
        for statement in statements_in(block):
            for name in self.heads[statement].binds:
                found.setdefault(name, []).append(statement)
        return found

    def _state(self, names: Iterable[str]) -> _State:
        return {name: self._now.get(name) for name in names}

    def _join(self, states: list[_State]) -> None:
        for name in states[0] if states else ():
            self._now[name] = _Join(state[name] for state in states)

    def _read(self, statement: ast.stmt) -> None:
        head = self.heads[statement]
        for name in head.uncertain:
            self._now[name] = _Join([self._now.get(name), statement])
        self._seen[statement] = self._state(head.reads)

    def _bind(self, statement: ast.stmt) -> None:
        self._now.update(dict.fromkeys(self.heads[statement].certain, statement))

    def _block(self, block: Sequence[ast.stmt]) -> bool:
        """Whether control can fall off the end."""
        outcomes = [self._statement(statement) for statement in block]
        return all(outcomes)

    def _statement(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.If):
            return self._branches(statement)
        if isinstance(statement, ast.For | ast.AsyncFor | ast.While):
            self._loop(statement)
        elif inner_blocks(statement):
            self._interruptible(statement)
        else:
            self._read(statement)
            self._bind(statement)
            if isinstance(statement, ast.Break | ast.Continue) and self._loops:
                names, breaks, repeats = self._loops[-1]
                (breaks if isinstance(statement, ast.Break) else repeats).append(self._state(names))
        return not isinstance(statement, ast.Break | ast.Continue | ast.Return | ast.Raise)

    def _branches(self, statement: ast.If) -> bool:
        self._read(statement)
        entry, ends = self._state(self._definitions_in([statement])), []
        for block in (statement.body, statement.orelse):
            self._now.update(entry)
            if self._block(block):
                ends.append(self._state(entry))
        self._join(ends)
        return bool(ends)

    def _loop(self, loop: ast.For | ast.AsyncFor | ast.While) -> None:
        self._read(loop)
        header = {name: _Join([self._now.get(name)]) for name in self._definitions_in([loop])}
        self._now.update(header)
        if isinstance(loop, ast.While) or not isinstance(loop.target, ast.Name):
            self._read(loop)  # a test, or a target such as `a[i]`, is evaluated at every step
        finished = self._state(header)
        self._bind(loop)
        breaks: list[_State] = []
        repeats: list[_State] = []
        self._loops.append((header, breaks, repeats))
        if self._block(loop.body):
            repeats.append(self._state(header))
        self._loops.pop()
        for name, join in header.items():
            join.sources += (state[name] for state in repeats)
        self._now.update(finished)
        self._block(loop.orelse)
        self._join([self._state(header), *breaks])

    def _interruptible(self, statement: ast.stmt) -> None:
        """`try`, `with` and `match`: any definition inside may be the last one that ran."""
        inside = self._definitions_in([statement])
        anywhere = {name: _Join([self._now.get(name), *inside[name]]) for name in inside}
        if not isinstance(statement, ast.With | ast.AsyncWith):
            self._now.update(anywhere)
        self._read(statement)
        for block in inner_blocks(statement):
            self._block(block)
            self._now.update(anywhere)
        if self._loops and free_jumps([statement]):
            names, breaks, repeats = self._loops[-1]
            breaks.append(self._state(names))
            repeats.append(self._state(names))
