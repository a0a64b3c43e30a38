"""Reads the body of a magic cell as IPython reads a plain cell."""

import ast
import inspect
import io
from collections.abc import Callable
from typing import Any

from IPython.core.error import UsageError

from ..frontend.codegen import expression_template, map_children


def python_source(shell: Any, body: str) -> str:
    """The body as Python, with every line where it stands in the cell."""
    lines = io.StringIO(body, newline=None).readlines()
    blank = next((count for count, line in enumerate(lines) if line.strip()), 0)
    transformed: str = shell.transform_cell("".join(lines[blank:]))
    return "# %%graphmode\n" + "\n" * blank + transformed


def parsed(shell: Any, source: str, filename: str) -> ast.Module:
    try:
        tree: ast.Module = shell.compile.ast_parse(source, filename)
    except SyntaxError as error:
        raise error.with_traceback(None) from None
    return tree


def syntax_tree(
    shell: Any,
    source: str,
    filename: str,
    relocate: Callable[[ast.Module], ast.Module] | None = None,
) -> ast.Module:
    """The tree to run. Its last statement is an expression only if that is the cell's result.

    `relocate` moves the syntax of a rewritten `source` to the lines of the cell.
    """
    written = parsed(shell, source, filename)
    is_silenced = bool(written.body) and _ends_in_semicolon(source, written.body[-1])
    try:
        tree: ast.Module = shell.transform_ast(relocate(written) if relocate else written)
        _check(shell, tree, filename)
    except SyntaxError as error:
        raise error.with_traceback(None) from None
    if not tree.body:
        return tree
    last, mode = tree.body[-1], shell.ast_node_interactivity
    if mode == "last_expr_or_assign" and (name := _only_assigned_name(last)):
        tree.body.append(ast.copy_location(ast.Expr(expression_template("X", last, X=name)), last))
    if mode == "none" or is_silenced:
        tree.body.append(ast.copy_location(ast.Pass(), last))
    elif mode in ("all", "last"):
        start = 0 if mode == "all" else -1
        tree.body[start:] = map(_displaying, tree.body[start:])
    return tree


def _check(shell: Any, tree: ast.Module, filename: str) -> None:
    """Give the compiler's errors and warnings, and let IPython see `__future__` imports."""
    with shell.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
        for statement in tree.body:
            code = shell.compile(ast.Module([statement], []), filename, "exec")
            if code.co_flags & inspect.CO_COROUTINE:
                raise UsageError(
                    f"%%graphmode cannot run the top-level `await` on line {statement.lineno}; "
                    "move it to a plain cell"
                )


def _ends_in_semicolon(source: str, last: ast.stmt) -> bool:
    line = source.split("\n")[(last.end_lineno or 0) - 1]
    return line.encode()[last.end_col_offset :].lstrip().startswith(b";")


def _only_assigned_name(statement: ast.stmt) -> str:
    match statement:
        case (
            ast.Assign([ast.Name(name)])
            | ast.AugAssign(ast.Name(name))
            | ast.AnnAssign(ast.Name(name))
        ):
            return name
    return ""


def _displaying(node: Any) -> Any:
    """The statement with each expression statement displayed, as at an interactive prompt."""
    if isinstance(node, ast.Expr):
        shown = expression_template("__import__('sys').displayhook(X)", node, X=node.value)
        return ast.copy_location(ast.Expr(shown), node)
    has_own_scope = isinstance(
        node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.expr
    )
    return node if has_own_scope else map_children(node, _displaying)
