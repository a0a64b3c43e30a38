"""Works out constant expressions by walking their syntax. No text of the user's is ever run."""

import ast
from typing import Any

from ...frontend.folding import NotConstant, checked_constant, fold_operator, is_singleton
from .outside import UNKNOWN
from .scope import Scope

_MAX_STEPS = 200


def constant(node: ast.expr, scope: Scope, at: ast.stmt, outside: bool = True) -> Any:
    """The immutable value that the expression has without fail, or `UNKNOWN`.

    With `outside`, globals and attributes that the code cannot assign count as they are now.
    """
    try:
        return _Evaluator(outside).value(node, scope, at)
    except NotConstant:
        return UNKNOWN


class _Evaluator:
    def __init__(self, outside: bool) -> None:
        self._outside = outside
        self._steps = 0

    def value(self, node: ast.expr, scope: Scope, at: ast.stmt) -> Any:
        self._steps += 1
        if self._steps >= _MAX_STEPS:
            raise NotConstant
        return checked_constant(self._evaluate(node, scope, at))

    def _evaluate(self, node: ast.expr, scope: Scope, at: ast.stmt) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if source := scope.assigned(name, at):
                holder, assignment = source
                if holder is scope or self._outside:
                    return self.value(assignment.value, holder, assignment)
            case ast.Name() | ast.Attribute() if self._outside:
                return scope.resolve(node, at)
            case ast.Tuple(elements):
                return tuple(self.value(element, scope, at) for element in elements)
            case ast.UnaryOp(op, operand):
                return fold_operator(op, self.value(operand, scope, at))
            case ast.BinOp(left, op, right):
                return fold_operator(op, self.value(left, scope, at), self.value(right, scope, at))
            case ast.BoolOp(op, [*first, last]):
                for operand in first:
                    if bool(value := self.value(operand, scope, at)) == isinstance(op, ast.Or):
                        return value
                return self.value(last, scope, at)
            case ast.Compare(left, ops, rights):
                steps = zip([left, *rights], ops, rights, strict=False)
                return all(self._holds(a, op, b, scope, at) for a, op, b in steps)
        return UNKNOWN

    def _holds(
        self, left: ast.expr, op: ast.cmpop, right: ast.expr, scope: Scope, at: ast.stmt
    ) -> bool:
        if isinstance(op, ast.In | ast.NotIn) and isinstance(right, ast.List):
            right = ast.Tuple(right.elts)
        a, b = UNKNOWN, self.value(right, scope, at)
        if isinstance(op, ast.Is | ast.IsNot):
            if not is_singleton(b):
                raise NotConstant
            if self._outside:  # even a mutable object is known not to be None
                a = scope.resolve(left, at)
        return bool(fold_operator(op, self.value(left, scope, at) if a is UNKNOWN else a, b))
