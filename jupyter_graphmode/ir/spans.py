"""Positions in the user's source."""

import ast
from typing import NamedTuple


class Span(NamedTuple):
    """Lines count from 1 and columns in UTF-8 bytes, as in `ast`."""

    filename: str
    line: int
    column: int
    end_line: int
    end_column: int

    @classmethod
    def of(cls, syntax: ast.stmt | ast.expr | ast.arg, filename: str) -> "Span":
        line, column = syntax.lineno, syntax.col_offset
        parts = filename, line, column, syntax.end_lineno or line, syntax.end_col_offset or column
        return tuple.__new__(cls, parts)  # twice as fast as the constructor
