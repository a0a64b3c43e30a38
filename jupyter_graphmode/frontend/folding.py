"""Constant folding of Python's own operators, for the parser and the rewriter.

Typed nodes have NumPy's arithmetic, which wraps and never raises: see `ops/primitives/folding.py`.
"""

import ast
from typing import Any

from .python_ops import OPERATORS

_NUMBERS = (bool, int, float, complex)
_MAX_BITS = 128
_FOLDABLE = ast.Constant | ast.UnaryOp | ast.BinOp | ast.Tuple


class NotConstant(Exception):
    """The outcome has to wait until the code runs."""


def is_immutable(value: object) -> bool:
    if type(value) is tuple:
        return all(map(is_immutable, value))
    return value is None or type(value) in (*_NUMBERS, str, bytes)


def is_singleton(value: object) -> bool:
    return value is None or type(value) is bool


def checked_constant(value: Any) -> Any:
    """The value, if it cannot change and is small enough to compute with."""
    if not is_immutable(value) or (type(value) is int and value.bit_length() > _MAX_BITS):
        raise NotConstant
    return value


def fold_operator(op: ast.AST, *values: Any) -> Any:
    """What the operator gives on constants, if that is sure and cheap to find."""
    match op:
        case ast.Is() | ast.IsNot() if not any(map(is_singleton, values)):
            raise NotConstant  # whether equal constants are one object is up to CPython
        case ast.In() | ast.NotIn() if values[0] != values[0]:
            raise NotConstant  # whether a NaN is found depends on its identity
        case ast.operator() if any(type(value) not in _NUMBERS for value in values):
            raise NotConstant
        case ast.Invert():
            raise NotConstant  # it warns of a Boolean
    try:
        if isinstance(op, ast.Pow | ast.LShift) and abs(values[1]) > _MAX_BITS:
            raise NotConstant
        return OPERATORS[type(op)].function(*values)
    except (ArithmeticError, TypeError, ValueError):  # which the code raises if it gets there
        raise NotConstant from None


def folded_set(syntax: ast.expr) -> frozenset[object] | None:
    """What CPython makes of a set of constants in advance, which decides the order of its items."""
    if not isinstance(syntax, ast.Set):
        return None
    parts = (node for item in syntax.elts for node in ast.walk(item) if isinstance(node, ast.expr))
    if not all(isinstance(node, _FOLDABLE) for node in parts):
        return None
    test = ast.copy_location(ast.Compare(syntax.elts[0], [ast.In()], [syntax]), syntax)
    code = compile(ast.Expression(test), "<set>", "eval")
    return next((value for value in code.co_consts if type(value) is frozenset), None)
