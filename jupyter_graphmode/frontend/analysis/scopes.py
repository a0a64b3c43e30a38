"""Scopes: where a function keeps each variable, and what each `if` and loop writes."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from .names import (
    CLASS_CELL,
    Function,
    Loop,
    class_round,
    head_of,
    inner_blocks,
    is_private,
    names_in,
    parameters,
    walk,
    walk_scope,
)

_RESIZING_METHODS = frozenset({"append", "extend", "insert", "pop"})
_YIELDS = frozenset({ast.Yield, ast.YieldFrom})
_PAUSES = _YIELDS | {ast.Await, ast.AsyncFor, ast.AsyncWith}
_CALLS_AND_COMPREHENSIONS = frozenset({ast.Call, ast.ListComp, ast.SetComp, ast.DictComp})
_FRAME_READERS = frozenset({"dir", "eval", "exec", "globals", "locals", "vars"})
_FRAME_GETTERS = frozenset({"_getframe", "currentframe"})


@dataclass(frozen=True)
class FrameLayout:
    """Where the variables of a function, or of a cell's top level, live."""

    filename: str
    name: str = "<module>"
    qualname: str = "<module>"
    is_function: bool = False
    locals: frozenset[str] = frozenset()  # plain slots; any name in neither set is global
    cells: frozenset[str] = frozenset()  # shared with nested or enclosing functions
    free: frozenset[str] = frozenset()  # the cells that belong to enclosing functions
    flags: int = 0  # `from __future__` switches, as `compile` takes them
    parameters: tuple[str, ...] = ()  # those among `locals`

    def nested(self, function: Function, qualname: str) -> FrameLayout:
        """The layout of a function that is defined in this scope."""
        names = names_in(function.body if isinstance(function.body, list) else [function.body])
        own = (names.binds | {arg.arg for arg in parameters(function)}) - names.globals
        own -= names.nonlocals
        used, outer = names.reads | names.nonlocals, self.locals | self.cells
        if class_round(qualname):
            used |= {CLASS_CELL} if "super" in used else set()
            outer |= {CLASS_CELL}
        free = (used - own - names.globals) & outer
        return FrameLayout(
            self.filename,
            getattr(function, "name", "<lambda>"),
            qualname,
            is_function=True,
            locals=frozenset(own - names.captured),
            cells=frozenset(own & names.captured | free),
            free=frozenset(free),
            flags=self.flags,
            parameters=tuple(a.arg for a in parameters(function) if a.arg not in names.captured),
        )


def has_yield(nodes: Iterable[ast.AST]) -> bool:
    return any(type(node) in _YIELDS for node in walk_scope(nodes))


def frame_dependence(nodes: Iterable[ast.AST], may_yield: bool = False) -> str:
    """Why this code works only in the frame where it was written; '' if it can be moved."""
    nodes = list(nodes)
    every = walk(nodes)
    if not _PAUSES.isdisjoint(map(type, every)):
        for node in walk_scope(nodes):
            if type(node) in (_PAUSES - _YIELDS if may_yield else _PAUSES):
                return "it yields" if type(node) in _YIELDS else "it awaits"
    explicit = {node.func for node in every if type(node) is ast.Call and node.args}
    for node in every:
        if type(node) is ast.comprehension and node.is_async:
            return "it awaits"
        name = node.id if type(node) is ast.Name else getattr(node, "attr", "")
        if name == "super" and type(node) is ast.Name and node not in explicit:
            return "it uses `super`"
        if name and is_private(name):
            return f"it uses the private name `{name}`"
    return ""


def reads_own_frame(nodes: Iterable[ast.AST]) -> bool:
    """Whether the code may look its variables up by name, so that all of them must stay as is."""
    for node in walk_scope(nodes):
        if type(node) not in _CALLS_AND_COMPREHENSIONS:
            continue
        match node:
            case ast.Call(ast.Name(name)) if name in _FRAME_READERS | _FRAME_GETTERS:
                return True
            case ast.Call(ast.Attribute(attr=name)) if name in _FRAME_GETTERS:
                return True
            # Since Python 3.12 a comprehension runs in the frame round it.
            case ast.ListComp() | ast.SetComp() | ast.DictComp():
                if reads_own_frame(ast.iter_child_nodes(node)):
                    return True
    return False


@dataclass
class NameScope:
    """The names of one function, `if` or loop. An inner statement's count for its parent too."""

    args: set[str] = field(default_factory=set)
    globals: set[str] = field(default_factory=set)
    nonlocals: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)
    written: set[str] = field(default_factory=set)  # with paths such as `self.n`
    created: set[str] = field(default_factory=set)
    resized: set[str] = field(default_factory=set)

    def absorb(self, inner: NameScope) -> None:
        for part in ("globals", "nonlocals", "reads", "written", "created", "resized"):
            getattr(self, part).update(getattr(inner, part))


def name_scopes(function: ast.FunctionDef | ast.AsyncFunctionDef) -> dict[ast.AST, NameScope]:
    """The scope of `function` and of each `if`, loop and function inside it."""
    scopes: dict[ast.AST, NameScope] = {}
    root = scopes[function] = NameScope(args={arg.arg for arg in parameters(function)})
    declared = names_in(function.body)
    known = root.args | declared.globals | declared.nonlocals

    def visit(statements: Sequence[ast.stmt], parent: NameScope) -> None:
        for statement in statements:
            scope = _own_names(statement, known)
            for block in inner_blocks(statement):
                visit(block, scope)
            if isinstance(statement, ast.If | Loop):
                scopes[statement] = scope
            elif isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
                scopes.update(name_scopes(statement))
            parent.absorb(scope)

    visit(function.body, root)
    return scopes


def _own_names(statement: ast.stmt, known: set[str]) -> NameScope:
    """The names of a statement apart from the statements inside it; adds new ones to `known`."""
    parts = head_of(statement)
    names = names_in(parts)
    scope = NameScope(set(), names.globals, names.nonlocals, names.reads, set(names.binds))
    scope.created = names.binds - known
    known |= names.binds
    for node in walk_scope(parts):
        match node:
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                scope.written.update(_path(node))
            case ast.Call(ast.Attribute(owner, method)) if method in _RESIZING_METHODS:
                scope.resized.update(_path(owner))
    return scope


def _path(node: ast.expr) -> list[str]:
    """The dotted name under any subscripts, if there is one."""
    while isinstance(node, ast.Subscript):
        node = node.value
    root = node
    while isinstance(root, ast.Attribute):
        root = root.value
    return [ast.unparse(node)] if isinstance(root, ast.Name) else []
