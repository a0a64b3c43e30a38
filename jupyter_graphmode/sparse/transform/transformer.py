"""Rewrites each operation that may meet a sparse value as a call to `calls`.

The new syntax keeps the positions of the old, so errors point at what the user wrote. The new text
is the old one with only the changed expressions spliced in.
"""

import ast
import copy
import types
from collections.abc import Collection
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from ...frontend.analysis.names import Comprehension
from ...frontend.cpython.codegen import expression_template, map_children
from ...frontend.python_ops import OPERATORS
from ...ops.python.numbers import OPERATOR_UFUNCS
from ...rewrite.text import Splice, Text
from ..rules import rule_of
from .inference import Inference, Site, arguments, gathers_columns
from .kinds import ARRAY_ATTRIBUTES, ARRAY_METHODS, SCIPYS_OWN, SETTABLE, library_of
from .sign_flow import signed_expressions

_N = TypeVar("_N", bound=ast.AST)

MODULE = "_sparse"
IMPORT = f"from jupyter_graphmode.sparse import calls as {MODULE}"

REWRITTEN = {
    syntax: one
    for syntax, one in OPERATORS.items()
    if one.function in OPERATOR_UFUNCS or syntax is ast.MatMult
}
_PRODUCTS = (np.dot, np.matmul, np.outer)
# These look at their caller's frame, or take any value as it is.
_UNTOUCHED = (dir, eval, exec, globals, locals, super, vars, print, range, id, type, repr, str)


class Transformed(NamedTuple):
    statements: list[ast.stmt]
    text: Text
    is_changed: bool


def transform(inference: Inference, properties: Collection[str]) -> Transformed:
    """`properties` are the names of attributes that may run the user's code."""
    transformer, text = _Transformer(inference, properties), inference.program.text
    statements = [transformer.statement(one) for one in text.statements]
    splices = [one for old in text.statements for one in transformer.splices(old, text)]
    return Transformed(statements, text.spliced(splices, [])[0], bool(splices))


def _operands(node: ast.AST) -> tuple[ast.AST, list[ast.expr]] | None:
    match node:
        case ast.BinOp(left, operator, right):
            return operator, [left, right]
        case ast.UnaryOp(unary, operand) if type(unary) in REWRITTEN:
            return unary, [operand]
        case ast.Compare(left, [comparison], [right]) if type(comparison) in REWRITTEN:
            return comparison, [left, right]
    return None


def _can_repeat(node: ast.AST) -> bool:
    """Whether evaluating it twice is harmless and cheap."""
    simple = ast.Name | ast.Constant | ast.Slice | ast.Tuple | ast.Attribute | ast.expr_context
    arithmetic = ast.BinOp | ast.UnaryOp | ast.Add | ast.Sub | ast.USub
    return all(isinstance(part, simple | arithmetic) for part in ast.walk(node))


def _call(name: str, at: ast.expr, *args: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(expression_template(f"{MODULE}.{name}", at), [*args], []), at)


def _with(node: _N, **fields: Any) -> _N:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


class _Transformer:
    def __init__(self, inference: Inference, properties: Collection[str]) -> None:
        self.kinds, self.program = inference, inference.program
        self.properties = properties
        self.replaced: dict[ast.AST, ast.AST] = {}
        self.waiting: set[ast.stmt] = set()
        self.waiting = self._masked_variables()
        self.signed = signed_expressions(inference)

    def splices(self, node: ast.AST, text: Text) -> list[Splice]:
        if node not in self.replaced:
            return [
                one for child in ast.iter_child_nodes(node) for one in self.splices(child, text)
            ]
        start = text.start(node)
        gap = " " * text.string[start - 1 : start].isalnum()  # as in `return-x`
        return [Splice(start, text.end(node), [gap + ast.unparse(self.replaced[node])])]

    def _masked_variables(self) -> set[ast.stmt]:
        """A function's `p = U @ V.T`, where the only reader of `p` is an operand of a `*`."""
        found: set[ast.stmt] = set()
        for statement in self.program.places:
            match statement:
                case ast.Assign([ast.Name(name)], value) if self.program.scope_of(
                    statement
                ).is_private(name):
                    flow = self.program.scope_of(statement).flow
                    users = list(flow.users(statement))
                    expands = len(users) == 1 and self._expands(value, Site(statement))
                    if expands and self._reads_under_mask(users[0], name):
                        found.add(statement)
        return found

    def _reads_under_mask(self, statement: ast.stmt, name: str) -> bool:
        def reaches(node: ast.AST) -> bool:
            parts = _operands(node)
            return node is reads[0] or (parts is not None and any(map(reaches, parts[1])))

        nodes, site = self.program.scope_of(statement).flow.heads[statement].nodes, Site(statement)
        reads = [node for node in nodes if isinstance(node, ast.Name) and node.id == name]
        if len(reads) != 1 or any(isinstance(node, Comprehension | ast.Lambda) for node in nodes):
            return False
        return any(
            isinstance(node.op, ast.Mult)
            and reaches(one)
            and self.kinds.kind(other, site).may_be_sparse
            for node in nodes
            if isinstance(node, ast.BinOp)
            for one, other in ((node.left, node.right), (node.right, node.left))
        )

    def _expands(self, node: ast.expr, site: Site) -> bool:
        """Whether it may be a large matrix made of small ones, or a variable that waits for one."""
        match node:
            case ast.BinOp(_, ast.MatMult()) | ast.Call(ast.Attribute(attr="dot")):
                return True
            case ast.Subscript(_, ast.Tuple([_, ast.Constant(None) | ast.Attribute()])):
                return True
            case ast.Call(callee, args):
                function = self.kinds.resolve(callee, site)
                is_elementwise = type(function) is np.ufunc or function is abs
                inner = is_elementwise and any(self._expands(one, site) for one in args)
                return function in _PRODUCTS or inner
            case ast.Name(name) if name not in site.inner:
                found = self.program.scope_of(site.statement).definitions(name, site.statement)[1]
                return not self.waiting.isdisjoint(found)
        parts = _operands(node)
        return parts is not None and any(self._expands(one, site) for one in parts[1])

    def statement(self, node: ast.stmt) -> Any:
        site = Site(node)
        match node:
            case ast.AugAssign():
                return self._augmented(node, site)
            case ast.Assign([ast.Tuple() | ast.List()], value):
                targets = [self.visit(node.targets[0], site)]
                return _with(node, targets=targets, value=self._iterated(value, site))
            case ast.Assign(_, value) if node in self.waiting:
                return _with(node, value=self.visit(value, site, lazily=True, masked=True))
        return self._children(node, site)

    def _children(self, node: _N, site: Site) -> _N:
        iterated = node.iter if isinstance(node, ast.For | ast.comprehension) else None
        if isinstance(node, ast.Starred | ast.YieldFrom) and not _is_target(node):
            iterated = node.value
        is_root = node is self.program.definition  # its header has been evaluated already

        def change(child: ast.AST) -> Any:
            if isinstance(child, ast.stmt):
                return self.statement(child)
            annotations = getattr(node, "annotation", None), getattr(node, "returns", None)
            if is_root or child in annotations or isinstance(child, ast.pattern):
                return child
            if isinstance(child, ast.expr):
                return (self._iterated if child is iterated else self.visit)(child, site)
            return self._children(child, site)

        return cast(_N, map_children(node, change))

    def _iterated(self, node: ast.expr, site: Site) -> ast.expr:
        new = self.visit(node, site)
        callee = self.kinds.resolve(node.func, site) if isinstance(node, ast.Call) else None
        if callee in (enumerate, reversed, sorted, zip) or not self._may_be_sparse(site, node):
            return new
        self.replaced[node] = new = _call("of", node, new)
        return new

    def _may_be_sparse(self, site: Site, *nodes: ast.expr) -> bool:
        return any(self.kinds.kind(node, site).may_be_sparse for node in nodes)

    def _augmented(self, node: ast.AugAssign, site: Site) -> ast.stmt:
        target = node.target
        parts = [target, node.value, *self._index_parts(target)]
        if not self._may_be_sparse(site, *parts):
            return self._children(node, site)
        # A divisor stays a sparse expression, which keeps the signs of its zeros.
        divides = isinstance(node.op, ast.Div | ast.FloorDiv)
        value = self.visit(node.value, site, lazily=divides)
        new: ast.stmt
        if isinstance(target, ast.Name):
            old: ast.expr = _with(target, ctx=ast.Load())
            new = ast.Assign([target], self._updated(node, old, value))
        else:
            owner = self._owner(target.value, site)
            fields = {"slice": self.visit(target.slice, site)} if hasattr(target, "slice") else {}
            if all(map(_can_repeat, [target.value, *self._index_parts(target)])):
                plain = self._needs_no_subject(target, site)
                store = _with(
                    target, value=owner if plain else _call("of", target, owner), **fields
                )
                if isinstance(target, ast.Attribute) and target.attr not in SETTABLE and not plain:
                    load, store = _with(store, ctx=ast.Load()), _with(target, value=owner)
                else:
                    load = _with(store, ctx=ast.Load())
                new = ast.Assign([store], self._updated(node, load, value))
            else:
                store = _with(target, value=_call("updating", target, owner), **fields)
                new = ast.AugAssign(store, node.op, value)
        self.replaced[node] = ast.copy_location(new, node)
        return new

    def _updated(self, node: ast.AugAssign, old: ast.expr, value: ast.expr) -> ast.expr:
        at = ast.copy_location(ast.Constant(None), node)
        return _call(f"i{REWRITTEN[type(node.op)].function.__name__.rstrip('_')}", at, old, value)

    def _index_parts(self, node: ast.expr) -> list[ast.expr]:
        if not isinstance(node, ast.Subscript):
            return []
        return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]

    def _needs_no_subject(self, node: ast.Attribute | ast.Subscript, site: Site) -> bool:
        owner = self.kinds.kind(node.value, site)
        if isinstance(node, ast.Attribute):
            is_special = node.attr in ARRAY_ATTRIBUTES - SCIPYS_OWN or node.attr in self.properties
            is_special |= _sets_array_attribute(node)
            is_module = isinstance(self.kinds.resolve(node.value, site), types.ModuleType)
            return is_module or not (is_special and owner.may_be_sparse)
        if owner.formats == {"container"}:
            return True
        if isinstance(node.ctx, ast.Load) and gathers_columns(node.slice):
            return False
        stored = [getattr(site.statement, "value", None)] if _is_target(node) else []
        others = [*self._index_parts(node), *filter(None, stored)]
        is_unpacked = _is_target(node) and node not in getattr(site.statement, "targets", [node])
        return not self._may_be_sparse(site, node.value, *others) and not (
            is_unpacked and stored[0] and not self.kinds.kind(stored[0], site).is_plain
        )

    def _owner(self, node: ast.expr, site: Site) -> ast.expr:
        """A subscript goes to a named dense array itself, whose views are real."""
        return node if self.kinds.named_format(node, site) else self.visit(node, site)

    def visit(
        self, node: ast.expr, site: Site, lazily: bool = False, masked: bool = False
    ) -> ast.expr:
        """If `lazily`, a sparse expression will do. If `masked`, a sparse mask may come later."""
        if node in self.signed and not lazily:
            self.replaced[node] = whole = _call("signed", node, self.visit(node, site, True))
            return whole
        if (
            isinstance(node, ast.Attribute)
            and node.attr in SCIPYS_OWN
            and not _sets_array_attribute(node)
        ):
            owner = self._owner(node.value, site)
            return node if owner is node.value else _with(node, value=owner)
        new = self._replacement(node, site, lazily, masked and self._expands(node, site))
        if new is None:
            new = self._scoped(node, site)
            if not isinstance(node, ast.JoinedStr) or new is node:
                return new
        self.replaced[node] = new
        return new

    def _scoped(self, node: ast.expr, outer: Site) -> ast.expr:
        has_scope = isinstance(node, Comprehension | ast.Lambda)
        inner = self.kinds.inside(node, outer) if has_scope else outer
        if isinstance(node, ast.Lambda):
            args, body = self._children(node.args, outer), self.visit(node.body, inner)
            is_same = (args, body) == (node.args, node.body)
            return node if is_same else _with(node, args=args, body=body)
        return self._children(node, inner)

    def _replacement(
        self, node: ast.expr, site: Site, lazily: bool, masked: bool
    ) -> ast.expr | None:
        prefix = "lazy." * lazily
        if parts := _operands(node):
            operator, operands = parts
            is_product = isinstance(operator, ast.MatMult)
            if not masked and not is_product and not self._may_be_sparse(site, *operands):
                return None
            if is_product:
                left, right = operands
                is_chain = lazily and isinstance(getattr(left, "op", None), ast.MatMult)
                new = [self.visit(left, site, lazily=is_chain), self.visit(right, site)]
            else:
                new = [self.visit(one, site, lazily=True, masked=True) for one in operands]
            return _call(prefix + REWRITTEN[type(operator)].function.__name__, node, *new)
        match node:
            case ast.Name(_, ast.Load()) if format := self.kinds.named_format(node, site):
                return _call("in_format", node, node, ast.copy_location(ast.Constant(format), node))
            case ast.Compare(left, [ast.In() | ast.NotIn()], [right]):
                if self._may_be_sparse(site, right):
                    subject = _call("of", right, self.visit(right, site))
                    return _with(node, left=self.visit(left, site), comparators=[subject])
            case ast.Call():
                return self._called(node, site, prefix, masked)
            case ast.Attribute(owner, _, ast.Load()) if not self._needs_no_subject(node, site):
                return _with(node, value=_call("of", owner, self.visit(owner, site)))
            case ast.Attribute(owner) if _sets_array_attribute(node):
                if not self._needs_no_subject(node, site):
                    return _with(node, value=_call("of", owner, self._owner(owner, site)))
            case ast.Subscript(_, _, ast.Load() | ast.Store()) if not self._needs_no_subject(
                node, site
            ):
                return self._subscript(node, site)
        return None

    def _subscript(self, node: ast.Subscript, site: Site) -> ast.expr:
        owner, index = node.value, node.slice
        if not _is_target(node) and self._may_be_sparse(site, index) and self._expands(owner, site):
            new = self.visit(owner, site, True, True)
        else:
            new = self._owner(owner, site)
        is_array = self.kinds.kind(owner, site).is_array or isinstance(index, ast.Compare)
        changed: ast.expr = _with(node, value=_call("of", owner, new))
        return _with(changed, slice=self.visit(index, site, lazily=is_array))

    def _untouched(self, callee: ast.expr, site: Site) -> Any:
        """Beside `exec` or `globals` no name is sure, but these must still see the user's frame."""
        if not isinstance(callee, ast.Name) or callee.id in site.inner:
            return None
        _, found = self.program.scope_of(site.statement).definitions(callee.id, site.statement)
        value = self.program.outside.get(callee.id)
        return value if not any(found) and any(value is one for one in _UNTOUCHED) else None

    def _called(self, node: ast.Call, site: Site, prefix: str, masked: bool) -> ast.expr | None:
        callee, kinds = node.func, self.kinds
        function = kinds.resolve(callee, site) or self._untouched(callee, site)
        if function in (eval, exec) and node.args:
            checked = _call("text", node, *(self.visit(one, site) for one in node.args))
            return _with(node, args=[ast.copy_location(ast.Starred(checked, ast.Load()), node)])
        if function in _UNTOUCHED or kinds.is_defined_here(callee, site):
            return None
        are_plain = all(kinds.argument(one, site).is_plain for one in arguments(node))
        is_method = function is None and isinstance(callee, ast.Attribute)
        owner = kinds.kind(getattr(callee, "value", callee), site)
        is_safe = are_plain and not masked and not kinds.may_grow(node, site)
        if is_method and (owner.formats == {"container"} or (owner.is_plain and is_safe)):
            return None
        if is_safe and function is not None and library_of(function):
            return None
        if is_method and isinstance(callee, ast.Attribute) and callee.attr in ARRAY_METHODS:
            rule = rule_of(callee.attr)
            lazily = bool(rule and rule.lazy) and callee.attr != "dot"
            subject = _call(f"{prefix}of", callee.value, self.visit(callee.value, site, lazily))
            return _with(
                self._arguments(node, site, False, False), func=_with(callee, value=subject)
            )
        rule = rule_of(function)
        lazily = function not in _PRODUCTS and (
            type(function) is np.ufunc or bool(rule and rule.lazy)
        )
        masks = masked or function in (np.where, np.multiply)
        subject = _call(f"{prefix}of", callee, self.visit(callee, site))
        return _with(self._arguments(node, site, lazily, lazily and masks), func=subject)

    def _arguments(self, node: ast.Call, site: Site, lazily: bool, masked: bool) -> ast.Call:
        args = [self.visit(one, site, lazily, masked) for one in node.args]
        keywords = [self._children(one, site) for one in node.keywords]
        return _with(node, args=args, keywords=keywords)


def _is_target(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def _sets_array_attribute(node: ast.Attribute) -> bool:
    return node.attr in SETTABLE and _is_target(node)
