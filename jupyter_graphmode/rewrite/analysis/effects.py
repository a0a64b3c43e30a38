"""Which code does nothing but compute a value.

Operators, indexing, attribute reads and array methods count as such, unless their operand is known
to be an object of the user's. A call counts only if it resolves to a function listed here.
"""

import ast
import math
import types
from typing import Any

import numpy as np

from .outside import UNKNOWN, is_users
from .scope import Scope

# Each with the number of positional arguments that it takes before one that it writes to.
_FUNCTIONS: dict[int, tuple[Any, ...]] = {
    1: (np.linalg.inv, np.linalg.det, np.linalg.slogdet, np.linalg.cholesky, np.linalg.pinv),
    2: (
        *(np.sum, np.prod, np.mean, np.std, np.var, np.max, np.min, np.argmax, np.argmin),
        *(np.any, np.all, np.cumsum, np.cumprod, np.dot, np.outer, np.round, np.trace),
        *(np.concatenate, np.stack, np.linalg.solve, np.linalg.matrix_power),
    ),
    3: (np.clip, np.where, np.linalg.norm),
    99: (
        *(abs, bool, complex, divmod, float, int, isinstance, len, pow, range, round, slice),
        *(np.array, np.asarray, np.zeros, np.ones, np.full, np.empty, np.eye, np.arange),
        *(np.zeros_like, np.ones_like, np.full_like, np.empty_like, np.linspace, np.einsum),
        *(np.diag, np.tril, np.triu, np.transpose, np.reshape, np.ravel, np.sort, np.argsort),
        *(np.hstack, np.vstack, np.roll, np.diff, np.kron, np.ndim, np.shape, np.copy),
        *(math.sqrt, math.exp, math.log, math.sin, math.cos, math.tan, math.tanh, math.floor),
    ),
}
_POSITIONAL = {id(one): count for count, functions in _FUNCTIONS.items() for one in functions}
_METHODS = {
    **dict.fromkeys(["sum", "prod", "mean", "std", "var", "max", "min", "any", "all", "dot"], 1),
    **dict.fromkeys(["argmax", "argmin", "cumsum"], 1),
    **dict.fromkeys(["astype", "copy", "flatten", "ravel", "reshape", "transpose"], 99),
    "conj": 0,
}
# Iterating may use up a generator.
_ACTIONS = (ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await, ast.Starred, ast.comprehension)


def is_pure(node: ast.expr, scope: Scope, at: ast.stmt) -> bool:
    """Whether evaluating the expression changes nothing. It may still raise."""
    pending: list[ast.AST] = [node]
    while pending:
        part = pending.pop()
        if isinstance(part, (*_ACTIONS, ast.In, ast.NotIn)):
            return False
        if isinstance(part, ast.Call) and not _is_pure_call(part, scope, at):
            return False
        if isinstance(part, ast.Name | ast.Attribute):
            value = scope.resolve(part, at, strict=False)
            if is_users(type(value)) and part is not node:
                return False
            if value is not UNKNOWN:
                continue
        pending += ast.iter_child_nodes(part)
    return True


def _is_pure_call(call: ast.Call, scope: Scope, at: ast.stmt) -> bool:
    if any(keyword.arg in (None, "out") for keyword in call.keywords):
        return False
    callee = scope.resolve(call.func, at)
    if isinstance(callee, np.ufunc):
        # `np.frompyfunc` makes a ufunc of any function, which then has only an object loop.
        return len(call.args) <= callee.nin and any("O" not in loop for loop in callee.types)
    if callee is UNKNOWN and isinstance(call.func, ast.Attribute):
        owner = scope.resolve(call.func.value, at, strict=False)
        is_method = not isinstance(owner, types.ModuleType)
        return is_method and len(call.args) <= _METHODS.get(call.func.attr, -1)
    return len(call.args) <= _POSITIONAL.get(id(callee), -1)


def only_binds(statement: ast.stmt, scope: Scope) -> bool:
    """Whether a statement does no more than give names to pure values."""
    match statement:
        case ast.Assign(targets, value) if all(isinstance(one, ast.Name) for one in targets):
            return is_pure(value, scope, statement)
        case ast.AnnAssign(ast.Name(), value=ast.expr() as value) if scope.is_function:
            return is_pure(value, scope, statement)
    return isinstance(statement, ast.Pass)
