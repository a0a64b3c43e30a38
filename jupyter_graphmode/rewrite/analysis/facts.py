"""What can be told about an operand before the code runs: enough to check a rule's conditions."""

import ast
import types
from typing import Any, NamedTuple

import numpy as np

from .constants import constant
from .outside import UNKNOWN
from .scope import Scope

_MAX_STEPS = 100
_FILLED = (np.zeros, np.ones, np.empty, np.random.random)

Shape = tuple[int | None, ...]


class Facts(NamedTuple):
    shape: Shape | None = None  # known only for a plain array or a number
    kind: str = ""  # as a dtype's, with "n" for floats and integers of 16 bits or less
    has_own_arithmetic: bool = False  # a sparse, masked or labelled array, a matrix, a list...


def facts_of(node: ast.expr, scope: Scope, at: ast.stmt) -> Facts:
    return _Reader().facts(node, scope, at)


def _of_value(value: Any) -> Facts:
    if type(value) is np.ndarray or isinstance(value, np.generic):
        kind = value.dtype.kind
        is_narrow = kind in "iuf" and value.dtype.itemsize <= 2
        return Facts(value.shape, "n" if is_narrow else kind, kind not in "biufc")
    kinds = {bool: "b", int: "i", float: "f", complex: "c"}
    return Facts((), kinds[type(value)]) if type(value) in kinds else Facts(has_own_arithmetic=True)


def _broadcast(parts: list[Facts]) -> Facts:
    shapes = [part.shape for part in parts if part.shape is not None]
    shape = None
    if len(shapes) == len(parts):
        sized = {one for one in shapes if one}
        shape = sized.pop() if len(sized) == 1 else (None,) * max(map(len, shapes))
    kinds = {part.kind for part in parts if part.shape != () or part.kind == "c"}
    kinds = kinds or {part.kind for part in parts}
    # Beside a float or an operand of unknown type, a narrow one may or may not stay narrow.
    kind = next((one for one in ("c", "", "f", "i", "u", "n", "b") if one in kinds), "")
    return Facts(shape, kind, any(part.has_own_arithmetic for part in parts))


class _Reader:
    def __init__(self) -> None:
        self._steps = 0

    def facts(self, node: ast.expr, scope: Scope, at: ast.stmt) -> Facts:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            return Facts()
        value = node.value if isinstance(node, ast.Constant) else scope.resolve(node, at)
        if value is not UNKNOWN:
            facts = _of_value(value)
            # A function may be called after its globals and attributes have changed.
            is_settled = isinstance(node, ast.Constant) or not scope.owner
            return facts if is_settled else facts._replace(shape=None)
        match node:
            case ast.Name(name):
                return self._variable(name, scope, at)
            case ast.Attribute(base, "T"):
                facts = self.facts(base, scope, at)
                return facts._replace(shape=facts.shape and facts.shape[::-1])
            case ast.UnaryOp(ast.USub() | ast.UAdd() | ast.Invert(), operand):
                return self.facts(operand, scope, at)
            case ast.BinOp(left, op, right):
                a, b = self.facts(left, scope, at), self.facts(right, scope, at)
                facts = _broadcast([a, b])
                if not isinstance(op, ast.MatMult):
                    is_ratio = isinstance(op, ast.Div) and facts.kind in ("i", "u", "b")
                    return facts._replace(kind="f") if is_ratio else facts
                is_small = a.shape and b.shape and len(a.shape) <= 2 and len(b.shape) <= 2
                shape = a.shape[:-1] + b.shape[1:] if a.shape and b.shape and is_small else None
                return facts._replace(shape=shape)
            case ast.Compare(left, _, [right]):
                parts = [self.facts(one, scope, at) for one in (left, right)]
                return Facts(None, "b", any(part.has_own_arithmetic for part in parts))
            case ast.Subscript(base):
                facts = self.facts(base, scope, at)
                is_container = isinstance(scope.resolve(base, at), list | tuple | dict)
                return Facts() if is_container else facts._replace(shape=None)
            case ast.Call():
                return self._call(node, scope, at)
        return Facts(has_own_arithmetic=isinstance(node, ast.List | ast.ListComp | ast.Tuple))

    def _variable(self, name: str, scope: Scope, at: ast.stmt) -> Facts:
        if source := scope.assigned(name, at):
            holder, assignment = source
            facts = self.facts(assignment.value, holder, assignment)
            is_reshaped = {"shape", "dtype"} & scope.outline.reach.attributes
            return facts if holder is scope and not is_reshaped else facts._replace(shape=None)
        # With several sources nothing is proven, but any one of them can rule a match out.
        holder, definitions = scope.definitions(name, at)
        parts = [
            self.facts(one.value, holder, one) for one in definitions if isinstance(one, ast.Assign)
        ]
        value = scope.outline.outside.get(name)
        if None in definitions and not holder.owner and value is not UNKNOWN:
            parts.append(_of_value(value))
        kind = next((part.kind for part in parts if part.kind in ("b", "n", "c")), "")
        return Facts(None, kind, any(part.has_own_arithmetic for part in parts))

    def _call(self, call: ast.Call, scope: Scope, at: ast.stmt) -> Facts:
        callee, parts = scope.resolve(call.func, at), [self.facts(a, scope, at) for a in call.args]
        has_own_arithmetic = any(part.has_own_arithmetic for part in parts)
        if isinstance(callee, np.ufunc) and callee.nout == 1 and not callee.signature:
            if call.keywords or len(parts) != callee.nin:
                return Facts(has_own_arithmetic=has_own_arithmetic)
            facts, results = _broadcast(parts), {loop[-1] for loop in callee.types} - {"O"}
            if results == {"?"}:
                return facts._replace(kind="b")
            return facts._replace(kind=facts.kind * (facts.kind != "c" or callee is not np.abs))
        if call.args and not call.keywords and len(call.args) == 1:
            (first,) = call.args
            if any(callee is maker for maker in _FILLED):
                return Facts(_shape_given(first, scope, at), "f")
            if callee is np.eye:
                return Facts((None, None), "f")
        if callee is np.linspace and len(parts) == 3 and not call.keywords:
            is_vector = parts[0].shape == parts[1].shape == ()
            return Facts((None,) if is_vector else None)
        if isinstance(call.func, ast.Attribute):
            owner = scope.resolve(call.func.value, at)
            if owner is UNKNOWN and call.func.attr not in ("toarray", "to_numpy", "filled"):
                return self.facts(call.func.value, scope, at)._replace(shape=None, kind="")
            if isinstance(owner, types.ModuleType):
                return _of_result(owner.__name__, callee)
        return _of_result(str(getattr(callee, "__module__", "")), callee)


def _of_result(module: str, callee: object) -> Facts:
    packages = ("scipy.sparse", "numpy.ma", "pandas", "xarray", "torch", "sympy")
    is_theirs = any(f"{module}.".startswith(f"{package}.") for package in packages)
    is_matrix = any(callee is maker for maker in (np.matrix, np.asmatrix, np.bmat))
    return Facts(has_own_arithmetic=is_theirs or is_matrix)


def _shape_given(node: ast.expr, scope: Scope, at: ast.stmt) -> Shape | None:
    if isinstance(node, ast.Tuple) and not any(isinstance(e, ast.Starred) for e in node.elts):
        sizes = (constant(size, scope, at, outside=not scope.owner) for size in node.elts)
        return tuple(size if type(size) is int else None for size in sizes)
    size = constant(node, scope, at, outside=not scope.owner)
    return (size,) if type(size) is int else None
