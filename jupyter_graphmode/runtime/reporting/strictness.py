"""`strict`: which refusals are errors, and how they read."""

import ast
import linecache
import types
from typing import Any

import numpy as np

from ...frontend.analysis.names import Loop, names_in
from ...frontend.cpython.variables import Variables, is_hidden
from ...ir.errors import GraphModeError
from .report import Line

_GENERAL_REMEDY = "move that part out of the code that must compile, or run it without strict"
_NUMERIC_PACKAGES = frozenset({"math", "numpy", "scipy"})
_NUMERIC_BUILTINS = (abs, divmod, max, min, pow, round, sum)


def strict_error(line: Line, reason: str) -> GraphModeError:
    """A remedy, where the compiler knows one, follows a semicolon in `reason`."""
    text = linecache.getline(*line).strip()
    advice = reason if "; " in reason else f"{reason}; {_GENERAL_REMEDY}"
    return GraphModeError(f"line {line.number} would stay in Python: {advice}\n    {text}".rstrip())


def must_compile(statement: ast.stmt, variables: Variables) -> bool:
    """Whether this is a loop, or computes from an array with operators and numeric functions.

    One that plots or saves an array is neither. A call of the user's own function answers for
    itself, through the hooks of its clone.
    """
    if isinstance(statement, Loop):
        return True
    names = names_in([statement])
    is_for_effect = isinstance(statement, ast.Expr) or any(map(is_hidden, names.binds))
    if is_for_effect and isinstance(getattr(statement, "value", None), ast.Call):
        return False
    calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
    reads_array = any(issubclass(type(variables.get(name)), np.ndarray) for name in names.reads)
    return reads_array and all(_is_numeric(call.func, variables) for call in calls)


def _is_numeric(callee: ast.expr, variables: Variables) -> bool:
    """Goes by the name that the callee starts with, as in `np.fft.rfft` or `x[0].sum`."""
    while isinstance(callee, ast.Attribute | ast.Subscript):
        if getattr(callee, "attr", "") == "tolist":
            return False
        callee = callee.value
    if not isinstance(callee, ast.Name):
        return True
    root: Any = variables.get(callee.id)
    if issubclass(type(root), np.ndarray | np.ufunc) or any(root is f for f in _NUMERIC_BUILTINS):
        return True
    module = root.__name__ if type(root) is types.ModuleType else getattr(root, "__module__", "")
    return str(module).partition(".")[0] in _NUMERIC_PACKAGES
