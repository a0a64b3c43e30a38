"""Finds the kind of each expression, from the symbol tree's def-use edges.

A name's kind is the join over the definitions that reach it, repeated until nothing changes. What
is kept in an object or a container is not followed: the rules look at it when they get it.
"""

import ast
import types
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...frontend.analysis.names import Comprehension, parameters
from ...ops.scipy.sparse.values import OTHER_WAY
from ...rewrite.analysis.outside import UNKNOWN
from ...rewrite.analysis.program import Program
from ...rewrite.analysis.scope import Scope
from ..formats import FORMATS
from ..rules import creation, rule_of, sizes
from .kinds import (
    ANY,
    ARRAY,
    ARRAY_METHODS,
    CONTAINER,
    DENSE,
    DESCRIPTIONS,
    FUNCTION,
    NOTHING,
    Kind,
    item_of,
    join,
    kind,
    kind_of,
    library_of,
    tuple_of,
)

_GIVING_PLAIN = (
    *(abs, bool, complex, divmod, float, int, isinstance, len, max, min, pow, round),
    *(all, any, enumerate, range, reversed, slice, str, sum, tuple, zip),
)
_NUMERIC_LIBRARIES = frozenset({"cmath", "math", "numpy", "time"})
_GIVING_CONTAINERS = frozenset({"load", "split", "splitlines", "tolist", "vectorize", "frompyfunc"})
# Of dense arguments, these may give a column or a structured matrix.
_GROWING = frozenset(
    {"atleast_2d", "broadcast_to", "corrcoef", "cov", "dot", "expand_dims", "inner", "ix_"}
    | {"matmul", "meshgrid", "multi_dot", "outer", "repeat", "reshape", "tile", "vstack"}
)
_ARRAY_DESCRIPTIONS = DESCRIPTIONS | {"size", "nnz", "itemsize", "nbytes"}


class Site(NamedTuple):
    """Where an expression stands."""

    statement: ast.stmt
    inner: Mapping[str, Kind] = types.MappingProxyType({})  # variables of lambdas, comprehensions
    in_lambda: bool = False


def arguments(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def gathers_columns(index: ast.expr) -> bool:
    """Whether it may be `[:, labels]`, whose result can be larger than its array."""
    match index:
        case ast.Tuple([ast.Slice(), last]):
            is_simple = isinstance(last, ast.Constant | ast.Slice | ast.UnaryOp)
            return not is_simple and not _is_new_axis(last)
    return False


def _is_new_axis(part: ast.expr) -> bool:
    return getattr(part, "value", 0) is None or getattr(part, "attr", "") == "newaxis"


def _may_take_column(node: ast.Subscript) -> bool:
    match node:
        case ast.Subscript(ast.Attribute(attr="c_")):
            return True
        case ast.Subscript(_, ast.Tuple([*_, ast.Slice(lower, upper)])) if lower or upper:
            return True
        case ast.Subscript(_, ast.Tuple(parts)):
            return any(map(_is_new_axis, parts)) or gathers_columns(node.slice)
    return _is_new_axis(node.slice)


def _may_make_column(call: ast.Call) -> bool:
    """By a shape such as `(n, 1)`, by `keepdims`, or as the transpose of `np.array([x])`."""
    for argument in (*arguments(call), ast.Tuple(call.args)):
        match argument:
            case ast.Tuple([_, *_, ast.Constant(1)]) | ast.List([ast.Name()]):
                return True
    return any(one.arg == "keepdims" for one in call.keywords)


def _bound(target: ast.expr, value: Kind) -> dict[str, Kind]:
    match target:
        case ast.Name(name):
            return {name: value}
        case ast.Starred(inner):
            return _bound(inner, CONTAINER)
        case ast.Tuple(targets) | ast.List(targets):
            is_exact = value.items is not None and len(value.items) == len(targets)
            is_exact &= not any(isinstance(one, ast.Starred) for one in targets)
            items = value.items if value.items and is_exact else [item_of(value)] * len(targets)
            pairs = zip(targets, items, strict=True)
            return {name: one for pair in pairs for name, one in _bound(*pair).items()}
    return {}


class Inference:
    def __init__(
        self,
        program: Program,
        given: Mapping[str, Kind],
        named: Mapping[str, str],
        has_rules: bool,
        is_lasting: bool = False,
    ) -> None:
        """`given` has a function's parameters, and `named` the formats in the magic's line.

        Lasting code may run when its outer variables hold other values than they do now.
        """
        self.program, self.given, self.named = program, given, named
        self.has_rules, self.is_lasting = has_rules, is_lasting
        self.disagreements: dict[tuple[int, str], Collection[str]] = {}  # by line and name
        self._defined: dict[tuple[ast.stmt, str], Kind] = {}
        self._known: dict[ast.expr, Kind] = {}
        before = None
        while before != self._defined:
            before, self._known, self.disagreements = dict(self._defined), {}, {}
            for statement in program.places:
                for name, found in self._definitions(statement).items():
                    key = statement, name
                    self._defined[key] = join([self._defined.get(key, NOTHING), found])

    def _definitions(self, statement: ast.stmt) -> dict[str, Kind]:
        if statement is self.program.definition:
            return {}
        head, site = self.program.scope_of(statement).flow.heads[statement], Site(statement)
        found = dict.fromkeys(head.binds, ANY)
        match statement:
            case ast.Assign(targets, value):
                for target in targets:
                    found |= _bound(target, self.kind(value, site))
            case ast.AnnAssign(target, _, ast.expr() as value):
                found |= _bound(target, self.kind(value, site))
            case ast.AugAssign(ast.Name(name) as target, operator, value):
                old, new = self.kind(target, site), self.kind(value, site)
                found[name] = old if old.format in FORMATS else self._operation(operator, old, new)
            case ast.For(target, items):
                found |= _bound(target, self._items(items, site))
            case ast.FunctionDef(name, decorator_list=[]):
                found[name] = FUNCTION
            case ast.Delete():
                found = dict.fromkeys(found, NOTHING)
        return found | dict.fromkeys(head.uncertain, ANY)

    def _items(self, node: ast.expr, site: Site) -> Kind:
        match node:
            case ast.Call(callee, args, []) if self.resolve(callee, site) in (zip, enumerate):
                if not any(isinstance(arg, ast.Starred) for arg in args):
                    items = [self._items(arg, site) for arg in args]
                    is_zip = self.resolve(callee, site) is zip
                    return tuple_of(items if is_zip else [DENSE, *items[:1]])
        return item_of(self.argument(node, site))

    def inside(self, node: ast.AST, site: Site) -> Site:
        """The site of what a lambda or a comprehension computes."""
        if isinstance(node, ast.Lambda):
            names = dict.fromkeys((arg.arg for arg in parameters(node)), ANY)
            return Site(site.statement, {**site.inner, **names}, True)
        assert isinstance(node, Comprehension)
        for clause in node.generators:
            names = _bound(clause.target, self._items(clause.iter, site))
            site = site._replace(inner={**site.inner, **names})
        return site

    def _scope(self, site: Site) -> Scope:
        return self.program.scope_of(site.statement)

    def resolve(self, node: ast.expr, site: Site) -> Any:
        """The function, class or module that a dotted name is sure to stand for, or None."""
        root = node
        while isinstance(root, ast.Attribute):
            if not isinstance(self.resolve(root.value, site), types.ModuleType | type | np.ufunc):
                return None
            root = root.value
        if not isinstance(root, ast.Name) or root.id in site.inner:
            return None
        value = self._scope(site).resolve(node, site.statement)
        is_code = isinstance(value, types.ModuleType | type | np.ufunc | type(np.sum))
        return value if is_code or isinstance(value, types.FunctionType | type(len)) else None

    def is_defined_here(self, node: ast.expr, site: Site) -> bool:
        """Whether it names a function or a class that is transformed along with its caller."""
        if not isinstance(node, ast.Name) or node.id in site.inner or self.has_rules:
            return False
        scope, found = self._scope(site).known_definitions(node.id, site.statement)
        if not scope.owner and self._scope(site).owner and scope.binds(node.id):
            found -= {None}  # a function that is defined further down
        return bool(found) and all(
            isinstance(one, ast.FunctionDef | ast.ClassDef)
            and not (one.decorator_list or getattr(one, "bases", None))
            for one in found
        )

    def named_format(self, node: ast.expr, site: Site) -> str:
        """The format that the magic's line asks for, if this reads such a variable."""
        if not isinstance(node, ast.Name) or node.id not in self.named or node.id in site.inner:
            return ""
        scope, found = self._scope(site).definitions(node.id, site.statement)
        may_be_given = None in found or any(isinstance(one, ast.AugAssign) for one in found)
        return self.named[node.id] if may_be_given and not scope.owner else ""

    def _name(self, node: ast.Name, site: Site) -> Kind:
        name, here = node.id, self._scope(site)
        if name in site.inner:
            return site.inner[name]
        if (value := self.resolve(node, site)) is not None:
            return kind_of(value)
        scope, found = here.known_definitions(name, site.statement)
        is_lasting = self.is_lasting and not scope.owner and (here.owner or site.in_lambda)
        if not found or is_lasting or name in here.flow.heads[site.statement].uncertain:
            return ANY
        kinds = [
            self._defined.get((one, name), NOTHING) if one else self._entry(scope, name)
            for one in found
        ]
        self._compare(kinds, name, node)
        return join(kinds)

    def _entry(self, scope: Scope, name: str) -> Kind:
        if not scope.owner:
            value = self.program.outside.get(name)
            if value is UNKNOWN:
                return NOTHING if scope.binds(name) else ANY
            return kind(self.named[name]) if name in self.named else kind_of(value)
        if scope.owner is self.program.definition and name in self.given:
            return self.given[name]
        if isinstance(scope.owner, ast.ClassDef):
            return ANY
        if name in (
            getattr(one, "arg", "") for one in (scope.owner.args.vararg, scope.owner.args.kwarg)
        ):
            return CONTAINER
        return ANY if name in scope.parameters else NOTHING

    def _compare(self, kinds: list[Kind], name: str, node: ast.expr) -> None:
        formats = {one.format for one in kinds} & {"dense", *FORMATS}
        if len(formats) > 1 and all(name != other for _, other in self.disagreements):
            self.disagreements[node.lineno, name] = formats

    def _operation(self, operator: ast.AST, *operands: Kind) -> Kind:
        if all(one.is_plain for one in operands):
            return ARRAY if isinstance(operator, ast.MatMult) else DENSE
        if not any(one.may_be_sparse for one in operands):
            return ANY if "dense" in join(operands).formats else CONTAINER
        if self.has_rules or not all(one.is_array for one in operands):
            return ANY
        has_dense = any(one.is_plain for one in operands)
        formats = join(one for one in operands if not one.is_plain).formats
        if isinstance(operator, ast.MatMult) and has_dense:
            return DENSE if formats <= {*FORMATS} else ARRAY
        keeps_zeros = not has_dense or isinstance(operator, ast.Mult | ast.Div | ast.Pow)
        if not keeps_zeros or not formats <= {*FORMATS}:
            return ARRAY
        return kind("csc" if formats == {"csc"} else "csr")

    def argument(self, node: ast.expr, site: Site) -> Kind:
        """A list that is written in place cannot come to hold anything else."""
        match node:
            case ast.List(items) | ast.Tuple(items):
                whole = tuple_of(self.argument(item, site) for item in items)
                if any(isinstance(item, ast.Starred) for item in items):
                    return DENSE if whole.is_plain else CONTAINER
                return whole
            case ast.ListComp(item) | ast.GeneratorExp(item):
                return DENSE if self.argument(item, self.inside(node, site)).is_plain else CONTAINER
        return self.kind(node, site)

    def may_create(self, call: ast.Call, site: Site) -> bool:
        """Whether it may be a large `np.eye`, `np.diag`, `np.zeros` or `np.ones`."""
        function = self.resolve(call.func, site)
        if not (rule := rule_of(function)) or not rule.creates:
            return False
        extents = call.args[:1]
        if "shape" in rule.signature.parameters:
            shape = next((k.value for k in call.keywords if k.arg == "shape"), [*extents, None][0])
            if shape is None or isinstance(shape, ast.Attribute):
                return getattr(shape, "attr", "") == "shape"
            extents = list(getattr(shape, "elts", ()))
            if len(self.argument(shape, site).items or ()) != 2:
                return False
        numbers = (one.value for one in extents if isinstance(one, ast.Constant))
        return not any(isinstance(number, int) and number < creation.LEAST for number in numbers)

    def may_grow(self, call: ast.Call, site: Site) -> bool:
        """Whether, of dense arguments, it may make an array that is past the limit."""
        function, name = self.resolve(call.func, site), getattr(call.func, "attr", "")
        if function is None and name in sizes.RANDOM_METHODS:
            shapes = [self.argument(one, site).items for one in call.args]
            has_size = any(one.arg == "size" for one in call.keywords)
            return has_size or any(shapes) or (name in ("rand", "randn") and len(shapes) > 1)
        if function is None:
            return name in ("dot", "outer", "repeat")
        return self.may_create(call, site) or sizes.shape_rule(function) is not None

    def _call(self, call: ast.Call, site: Site) -> Kind:
        function = self.resolve(call.func, site)
        operands = [self.argument(one, site) for one in arguments(call)]
        name = getattr(call.func, "attr", None) or getattr(function, "__name__", "")
        operation: Any = function
        if function is None and isinstance(call.func, ast.Attribute):
            operands.append(owner := self.kind(call.func.value, site))
            if not owner.is_plain and not (owner.is_array and name in ARRAY_METHODS):
                return ANY
            operation = name
        elif function in (len, range, int, float, bool, isinstance, str) and not self.has_rules:
            return DENSE
        elif function is None or not (
            function in _GIVING_PLAIN or library_of(function) in _NUMERIC_LIBRARIES
        ):
            return ANY
        if name in _GIVING_CONTAINERS or any("object" in ast.dump(k) for k in call.keywords):
            return ANY
        if all(one.is_plain for one in operands):
            may_grow = self.may_create(call, site) or name in _GROWING or _may_make_column(call)
            return ARRAY if may_grow else DENSE
        if self.has_rules or not all(one.is_array for one in operands):
            return ANY
        rule = rule_of(operation)
        if rule and rule.dense and all(one.arg not in ("keepdims", "out") for one in call.keywords):
            return DENSE if len(call.args) < 3 else ANY  # a later argument may be `out`
        return ARRAY if rule or type(function) is np.ufunc else ANY

    def _attribute(self, node: ast.Attribute, site: Site) -> Kind:
        module = self.resolve(node.value, site)
        if isinstance(module, types.ModuleType):
            is_constant = library_of(module) in _NUMERIC_LIBRARIES
            value = vars(module).get(node.attr, UNKNOWN)
            return kind_of(value) if is_constant and value is not UNKNOWN else ANY
        owner = self.kind(node.value, site)
        if node.attr in DESCRIPTIONS or (owner.is_array and node.attr in _ARRAY_DESCRIPTIONS):
            return DENSE
        if owner.is_plain:
            return ANY if node.attr in ARRAY_METHODS else DENSE
        if node.attr == "T" and owner.is_array and not self.has_rules:
            return kind(OTHER_WAY.get(owner.format, "array"))
        return ANY

    def kind(self, node: ast.expr, site: Site) -> Kind:
        if node not in self._known:
            self._known[node] = self._kind(node, site)
        return self._known[node]

    def _kind(self, node: ast.expr, site: Site) -> Kind:
        match node:
            case ast.Constant() | ast.JoinedStr() | ast.Slice() | ast.UnaryOp(ast.Not()):
                return DENSE
            case ast.Name():
                return self._name(node, site)
            case ast.Attribute():
                return self._attribute(node, site)
            case ast.Call():
                return self._call(node, site)
            case ast.BinOp(left, operator, right):
                return self._operation(operator, self.kind(left, site), self.kind(right, site))
            case ast.UnaryOp(operator, operand):
                return self._operation(operator, self.kind(operand, site))
            case ast.Compare(left, [operator, *_], rights):
                if isinstance(operator, ast.Is | ast.IsNot | ast.In | ast.NotIn):
                    return DENSE
                return self._operation(operator, *(self.kind(one, site) for one in (left, *rights)))
            case ast.BoolOp(_, values):
                return join(self.kind(one, site) for one in values)
            case ast.IfExp(_, body, orelse):
                kinds = [self.kind(body, site), self.kind(orelse, site)]
                self._compare(kinds, ast.unparse(node), node)
                return join(kinds)
            case ast.NamedExpr(_, value):
                return self.kind(value, site)
            case ast.Starred(value):
                return item_of(self.argument(value, site))
            case ast.Tuple(items) if not any(isinstance(one, ast.Starred) for one in items):
                return tuple_of(self.kind(one, site) for one in items)
            case ast.Subscript(value, index):
                whole = self.kind(value, site)
                if whole.is_plain and whole.items is None and _may_take_column(node):
                    return ARRAY
                if whole.items is None:
                    return ANY if self.has_rules and not whole.is_plain else item_of(whole)
                if isinstance(index, ast.Constant) and index.value in range(len(whole.items)):
                    return whole.items[index.value]  # type: ignore[index]
                return DENSE if whole.is_plain else ANY
            case ast.Lambda():
                return FUNCTION
            case ast.Tuple() | ast.List() | ast.Set() | ast.Dict() | ast.GeneratorExp():
                return CONTAINER
        return CONTAINER if isinstance(node, Comprehension) else ANY
