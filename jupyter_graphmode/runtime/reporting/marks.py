"""Which statements tell the report when they are reached, so that each gets its own time.

They are those of a cell that run at most once, so a mark costs nothing that matters.
"""

import ast
from collections.abc import Iterable

from ...frontend.analysis.names import inner_blocks

_MARK = "graphmode_mark"
_REPEATED = ast.For | ast.While | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def add_marks(statements: Iterable[ast.stmt]) -> None:
    for statement in statements:
        # Nothing may come before a `__future__` import, or a docstring.
        is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
        is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        setattr(statement, _MARK, not is_future and not is_text)
        for block in () if isinstance(statement, _REPEATED) else inner_blocks(statement):
            add_marks(block)


def is_marked(statement: ast.stmt) -> bool:
    return getattr(statement, _MARK, False)
