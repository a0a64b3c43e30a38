"""Which names a piece of syntax reads and binds in the scope where it stands."""

import ast
import builtins
import functools
import itertools
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, get_args

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Loop = ast.For | ast.While

CLASS_CELL = "__class__"

_Definition = Function | ast.ClassDef
_Scope = _Definition | Comprehension
_SCOPE_KINDS = frozenset(get_args(_Scope))
DEFERS_ANNOTATIONS = sys.version_info >= (3, 14)  # to a function, which shares what they read
_LEAVES = frozenset({ast.Name, ast.Constant})
_NAMELESS = frozenset(
    {
        ast.Assign,
        ast.Attribute,
        ast.BinOp,
        ast.Call,
        ast.Compare,
        ast.Constant,
        ast.If,
        ast.Subscript,
    }
)
_NOT_SYNTAX = frozenset({"attr", "ctx", "id", "op", "ops", "type_comment"})
_LAZY = ("TypeAlias", "TypeVar")  # since Python 3.12; their values are evaluated when first used


@dataclass
class Names:
    reads: set[str] = field(default_factory=set)
    binds: set[str] = field(default_factory=set)
    deletes: set[str] = field(default_factory=set)
    captured: set[str] = field(default_factory=set)  # used by a nested scope
    globals: set[str] = field(default_factory=set)
    nonlocals: set[str] = field(default_factory=set)


def class_round(qualname: str) -> str:
    """The name of the innermost class round a function, or ''."""
    pairs = itertools.pairwise(qualname.split("."))
    classes = [name for name, after in pairs if after != "<locals>" and name.isidentifier()]
    return classes[-1] if classes else ""


def is_private(name: str) -> bool:
    return name.startswith("__") and not name.endswith("__")


def root_of(node: ast.expr) -> ast.expr:
    """What a chain of attributes and subscripts starts with."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node


def parameters(function: Function) -> list[ast.arg]:
    args = function.args
    every = [*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg]
    return [arg for arg in every if arg]


def annotations_of(syntax: Function) -> dict[str, ast.expr]:
    """In the order in which CPython evaluates them."""
    args = syntax.args
    every = [*args.args, *args.posonlyargs, args.vararg, *args.kwonlyargs, args.kwarg]
    found = {arg.arg: arg.annotation for arg in every if arg and arg.annotation}
    returns = getattr(syntax, "returns", None)
    return found | {"return": returns} if returns else found


def children(node: ast.AST) -> list[ast.AST]:
    """Like `ast.iter_child_nodes` but faster, since it leaves out contexts and operators."""
    found: list[ast.AST] = []
    kind: Any = type(node)
    for name in _child_fields(kind):
        value = getattr(node, name, None)
        if isinstance(value, ast.AST):
            found.append(value)
        elif value and type(value) is list:
            found += [item for item in value if isinstance(item, ast.AST)]
    return found


@functools.cache
def _child_fields(kind: type[ast.AST]) -> tuple[str, ...]:
    return tuple(name for name in kind._fields if name not in _NOT_SYNTAX)


def walk(nodes: Iterable[ast.AST]) -> list[ast.AST]:
    """Like `ast.walk`, without what `children` leaves out."""
    found = list(nodes)
    for node in found:
        if type(node) not in _LEAVES:
            found += children(node)
    return found


def _split(node: ast.AST) -> tuple[list[ast.AST], list[ast.AST]]:
    """A node's children: those that run in the current scope, and those in a scope of its own."""
    parts = children(node)
    if isinstance(node, _Definition):
        inner: list[ast.AST] = [*node.body] if isinstance(node.body, list) else [node.body]
        own = set(inner)
        return [child for child in parts if child not in own], inner
    if isinstance(node, Comprehension):
        first = node.generators[0]
        return [first.iter], [c for c in parts if c is not first] + [first.target, *first.ifs]
    return parts, []


def walk_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Like `ast.walk`, but not into nested functions, classes and comprehensions."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        yield node
        if type(node) not in _LEAVES:
            pending += _split(node)[0] if type(node) in _SCOPE_KINDS else children(node)


def names_in(nodes: Iterable[ast.AST]) -> Names:
    names = Names()
    for node in walk_scope(nodes):
        if type(node) in _NAMELESS:
            continue
        match node:
            case ast.Name(name, ast.Load()) | ast.AugAssign(ast.Name(name)):
                names.reads.add(name)
            case ast.Name(name, ast.Store()):
                names.binds.add(name)
            case ast.Name(name, ast.Del()):
                names.reads.add(name)
                names.deletes.add(name)
            case ast.alias(name, alias):
                names.binds.add(alias or name.partition(".")[0])
            case ast.ExceptHandler(name=str(name)):
                names.deletes.add(name)
            case ast.MatchAs(name=str(name)) | ast.MatchStar(str(name)):
                names.binds.add(name)
            case ast.MatchMapping(rest=str(name)):
                names.binds.add(name)
            case ast.Global(declared):
                names.globals.update(declared)
            case ast.Nonlocal(declared):
                names.nonlocals.update(declared)
            case _ if isinstance(node, _Scope):
                _add_nested(node, names)
            case _ if type(node).__name__ in _LAZY:
                names.captured |= names_in(ast.iter_child_nodes(node)).reads
    names.binds |= names.deletes
    names.reads |= names.captured
    return names


def _add_nested(node: _Scope, names: Names) -> None:
    inner = names_in(_split(node)[1])
    own = inner.binds - inner.nonlocals | inner.globals
    if isinstance(node, Comprehension):
        # An assignment expression binds outside the comprehension.
        walrus = inner.binds - names_in(clause.target for clause in node.generators).binds
        names.binds |= walrus
        names.captured |= walrus
        own -= walrus
    elif isinstance(node, ast.ClassDef):
        own = set()  # methods do not see the class's own names
    else:
        own |= {arg.arg for arg in parameters(node)}
        if DEFERS_ANNOTATIONS:
            names.captured |= names_in(annotations_of(node).values()).reads
    if not isinstance(node, ast.Lambda | Comprehension):
        names.binds.add(node.name)
    names.captured |= (inner.reads | inner.nonlocals) - own


def inner_blocks(statement: ast.stmt) -> list[list[ast.stmt]]:
    """The statement lists inside a compound statement that share its scope."""
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return []
    clauses = [*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    blocks = [getattr(statement, part, []) for part in ("body", "orelse", "finalbody")]
    return [block for block in (*blocks, *(clause.body for clause in clauses)) if block]


def head_of(statement: ast.stmt) -> list[ast.AST]:
    """The parts of a statement, without the statements inside it that share its scope."""
    return list(_header(statement)) if inner_blocks(statement) else [statement]


def _header(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ExceptHandler | ast.match_case):
            yield from _header(child)
            if name := getattr(child, "name", None):
                yield ast.Name(name, ast.Store())
        elif not isinstance(child, ast.stmt):
            yield child


def walk_statements(statements: Iterable[ast.stmt]) -> list[ast.stmt]:
    """These statements and those inside them that share their scope."""
    found = list(statements)
    for statement in found:
        if hasattr(statement, "body") or isinstance(statement, ast.Match):
            found += (inner for block in inner_blocks(statement) for inner in block)
    return found


def free_jumps(statements: Iterable[ast.stmt]) -> set[type[ast.stmt]]:
    """Which of `break`, `continue` and `return` can leave these statements."""
    found: set[type[ast.stmt]] = set()
    for statement in statements:
        if isinstance(statement, ast.Break | ast.Continue | ast.Return):
            found.add(type(statement))
        elif isinstance(statement, Loop | ast.AsyncFor):
            found |= free_jumps(statement.body) & {ast.Return} | free_jumps(statement.orelse)
        else:
            for block in inner_blocks(statement):
                found |= free_jumps(block)
    return found


_BUILT_IN_METHODS = frozenset(
    {*dir(str), "append", "extend", "get", "items", "keys", "pop", "values"}
)


def may_be_users(callee: ast.expr) -> bool:
    """Built-in names and the methods of built-in types are not worth a hook's few nanoseconds."""
    if isinstance(callee, ast.Name):
        return not hasattr(builtins, callee.id) and callee.id.isidentifier()
    return getattr(callee, "attr", "") not in _BUILT_IN_METHODS
