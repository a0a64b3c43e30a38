"""Reads `# @jit.cond`, the comment that says which branch of an `if` to compile."""

import ast
import linecache
import re

_DIRECTIVE = re.compile(r"#\s*@jit\.cond:\s*(True|False)\s*$")


def claim(statement: ast.If, filename: str) -> bool | None:
    """What `# @jit.cond: ...` says of the test, on its lines or alone on the line above."""
    last = statement.test.end_lineno or statement.lineno
    lines = [linecache.getline(filename, line) for line in range(statement.lineno, last + 1)]
    above = linecache.getline(filename, statement.lineno - 1).lstrip()
    found = next(filter(None, map(_DIRECTIVE.search, lines)), None) or _DIRECTIVE.match(above)
    return found[1] == "True" if found else None
