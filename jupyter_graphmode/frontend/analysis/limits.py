"""How much syntax the front end takes on. Past these limits, code runs as plain Python."""

import ast
from collections.abc import Iterable

from .names import children

MAX_NESTING = 150  # levels of syntax: an `elif`, and each term of a sum, is one more
MAX_UNROLLED = 16  # copies of one statement
MAX_UNROLLED_RANGE = 4


def why_too_deep(statements: Iterable[ast.stmt]) -> str:
    """Why a cell's statements are past the limit of nesting; '' if they are not."""
    level: list[ast.AST] = list(statements)
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in children(node)]
        if not level:
            return ""
    return f"the cell nests more than {MAX_NESTING} levels deep"
