"""Works out constant expressions by walking their syntax. No text of the user's is ever run."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from .outside import UNKNOWN
from .scope import Scope

OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.MatMult: operator.matmul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_NUMBERS = (bool, int, float, complex)
_MAX_BITS = 128
_MAX_STEPS = 200


def is_immutable(value: object) -> bool:
    if type(value) is tuple:
        return all(map(is_immutable, value))
    return value is None or type(value) in (*_NUMBERS, str, bytes)


class _NotConstant(Exception):
    pass


def constant(node: ast.expr, scope: Scope, at: ast.stmt, outside: bool = True) -> Any:
    """The immutable value that the expression has without fail, or `UNKNOWN`.

    With `outside`, globals and attributes that the code cannot assign count as they are now.
    """
    try:
        return _Evaluator(outside).value(node, scope, at)
    except (_NotConstant, ArithmeticError, TypeError, ValueError):
        return UNKNOWN


class _Evaluator:
    def __init__(self, outside: bool) -> None:
        self._outside = outside
        self._steps = 0

    def value(self, node: ast.expr, scope: Scope, at: ast.stmt) -> Any:
        self._steps += 1
        value = self._evaluate(node, scope, at) if self._steps < _MAX_STEPS else UNKNOWN
        if not is_immutable(value) or (type(value) is int and value.bit_length() > _MAX_BITS):
            raise _NotConstant
        return value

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
            case ast.UnaryOp(op, operand) if not isinstance(op, ast.Invert):
                return OPERATORS[type(op)](self.value(operand, scope, at))
            case ast.BinOp(left, op, right):
                a, b = self.value(left, scope, at), self.value(right, scope, at)
                are_numbers = type(a) in _NUMBERS and type(b) in _NUMBERS
                if are_numbers and not (
                    isinstance(op, ast.Pow | ast.LShift) and abs(b) > _MAX_BITS
                ):
                    return OPERATORS[type(op)](a, b)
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
        if isinstance(op, ast.Is | ast.IsNot):
            b = self.value(right, scope, at)
            if b is not None and type(b) is not bool:
                raise _NotConstant  # whether equal constants are one object is up to CPython
            a = scope.resolve(left, at) if self._outside else UNKNOWN
            a = self.value(left, scope, at) if a is UNKNOWN else a
            return (a is b) == isinstance(op, ast.Is)
        a = self.value(left, scope, at)
        if isinstance(op, ast.In | ast.NotIn):
            among = ast.Tuple(right.elts) if isinstance(right, ast.List) else right
            if a != a:  # whether a NaN is found depends on its identity
                raise _NotConstant
            return (a in self.value(among, scope, at)) == isinstance(op, ast.In)
        return bool(OPERATORS[type(op)](a, self.value(right, scope, at)))
