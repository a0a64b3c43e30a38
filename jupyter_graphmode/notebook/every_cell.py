"""`every_cell`: has a plain cell call the magic's runner in place of its own statements.

It is one of the shell's transformers of syntax, so the history keeps the cell as it was typed, and
IPython reports a syntax error itself.
"""

import ast
import re
from collections.abc import Callable
from typing import Any

from ..frontend.analysis.names import Comprehension, walk_scope

_RUNNER = "get_ipython().magics_manager.registry['GraphMode'].run_plain()"
_BLANK_LINES = re.compile(r"\A\s*\n")
_OPT_OUT = re.compile(r"^[ \t]*#[ \t]*graphmode:[ \t]*off\b", re.MULTILINE)


class PlainCells(ast.NodeTransformer):
    def __init__(self, shell: Any, is_on: Callable[[], bool]) -> None:
        self._shell, self._is_on = shell, is_on
        self._expected = ""
        self._syntax: ast.Module | None = None
        self.text = ""  # of the latest plain cell, from its first line as IPython counts them

    def expect(self, info: Any) -> None:
        """The next syntax is this cell's. One that another runs, as `%%capture` does, is left."""
        is_nested = self._shell.displayhook.exec_result is not None
        is_wanted = self._is_on() and not is_nested and not _OPT_OUT.search(info.raw_cell)
        self._expected = info.raw_cell if is_wanted else ""

    def forget(self) -> None:
        self._expected, self._syntax = "", None

    def visit(self, node: ast.AST) -> ast.AST:
        text, self._expected = self._expected, ""
        if not text or not isinstance(node, ast.Module):
            return node
        if all(map(_is_other_magic, node.body)) or _awaits(node.body):
            return node
        self.text, self._syntax = _BLANK_LINES.sub("", text, count=1), node
        return ast.parse(_RUNNER)

    def take_syntax(self) -> ast.Module | None:
        syntax, self._syntax = self._syntax, None
        return syntax


def _is_other_magic(statement: ast.stmt) -> bool:
    """A line of `%time` is compiled as under the magic."""
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), given)):
            name = getattr(next(iter(given), None), "value", "")
            return (method, name) != ("run_line_magic", "time")
    return False


def _awaits(statements: list[ast.stmt]) -> bool:
    own = (
        ast.walk(one) if isinstance(one, Comprehension) else [one] for one in walk_scope(statements)
    )
    return any(
        isinstance(node, ast.Await | ast.AsyncFor | ast.AsyncWith) or getattr(node, "is_async", 0)
        for nodes in own
        for node in nodes
    )
