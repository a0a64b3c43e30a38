"""Constant conditions: the tests that the parser settles, and those that a comment settles."""

import ast
import contextlib
import linecache
import re
import types
from collections.abc import Sequence

from ...ir.nodes import CONSTANT, Node, constant
from ..python_ops import OPERATORS

_DIRECTIVE = re.compile(r"#\s*@jit\.cond:\s*(True|False)\s*$")
_PLAIN = (types.NoneType, bool, int, float, str)


def is_known(node: Node) -> bool:
    return node.op is CONSTANT and type(node.attr) in _PLAIN


def folded(op: ast.AST, operands: Sequence[Node]) -> Node | None:
    """The outcome of `not` or a comparison on constants."""
    if not isinstance(op, ast.cmpop | ast.Not) or not all(map(is_known, operands)):
        return None
    values = [operand.attr for operand in operands]
    is_singleton = any(value is None or type(value) is bool for value in values)
    if is_singleton or not isinstance(op, ast.Is | ast.IsNot):
        with contextlib.suppress(TypeError):  # which the node will raise if it is reached
            return constant(OPERATORS[type(op)].function(*values))
    return None


def claim(statement: ast.If, filename: str) -> bool | None:
    """What `# @jit.cond: ...` says of the test, on its lines or alone on the line above."""
    last = statement.test.end_lineno or statement.lineno
    lines = [linecache.getline(filename, line) for line in range(statement.lineno, last + 1)]
    above = linecache.getline(filename, statement.lineno - 1).lstrip()
    found = next(filter(None, map(_DIRECTIVE.search, lines)), None) or _DIRECTIVE.match(above)
    return found[1] == "True" if found else None
