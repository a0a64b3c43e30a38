"""Reads the body of a magic cell as IPython reads a plain cell."""

import ast
import inspect
import io
from collections.abc import Callable
from typing import Any

from IPython.core.error import UsageError

from ..frontend.cpython.codegen import expression_template, map_children
from .timing import compile_timed


def python_source(shell: Any, body: str, magic: str, first_line: int = 2) -> str:
    """The body as Python, with every line where it stands in the cell. `magic` is a name, or ''."""
    lines = io.StringIO(body, newline=None).readlines()
    blank = next((count for count, line in enumerate(lines) if line.strip()), 0)
    transformed: str = shell.transform_cell("".join(lines[blank:]))
    heading = f"# %%{magic}" if magic else ""
    return heading + "\n" * (first_line - 1 + blank) + transformed


def parsed(shell: Any, source: str, filename: str) -> ast.Module:
    try:
        tree: ast.Module = shell.compile.ast_parse(source, filename)
    except SyntaxError as error:
        raise error.with_traceback(None) from None
    return tree


def syntax_tree(
    shell: Any,
    written: ast.Module,
    source: str,
    filename: str,
    mode: str,
    relocate: Callable[[ast.Module], ast.Module] | None = None,
) -> tuple[ast.Module, SyntaxError | None]:
    """The tree to run. Its last statement is an expression only if that is the cell's result.

    IPython compiles each statement when it comes to it. So the tree stops short of one that does
    not compile, and that error is to be raised afterwards.

    `mode` is a value of `ast_node_interactivity`. `relocate` moves the syntax of a rewritten
    `source` to the lines of the cell.
    """
    is_silenced = bool(written.body) and _ends_in_semicolon(source, written.body[-1])
    try:
        tree: ast.Module = shell.transform_ast(relocate(written) if relocate else written)
    except SyntaxError as error:
        raise error.with_traceback(None) from None
    compile_timed(tree)
    if late_error := _cut_at_error(shell, tree, filename):
        mode, is_silenced = "all" if mode == "all" else "none", False
    if not tree.body:
        return tree, late_error
    last = tree.body[-1]
    if mode == "last_expr_or_assign" and (name := _only_assigned_name(last)):
        tree.body.append(ast.copy_location(ast.Expr(expression_template("X", last, X=name)), last))
    if mode == "none" or is_silenced:
        tree.body.append(ast.copy_location(ast.Pass(), last))
    elif mode in ("all", "last"):
        start = 0 if mode == "all" else -1
        tree.body[start:] = map(_displaying, tree.body[start:])
    return tree, late_error


def _cut_at_error(shell: Any, tree: ast.Module, filename: str) -> SyntaxError | None:
    """Give the compiler's errors and warnings, and let IPython see `__future__` imports."""
    with shell.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
        for position, statement in enumerate(tree.body):
            try:
                code = shell.compile(ast.Module([statement], []), filename, "exec")
            except SyntaxError as error:
                del tree.body[position:]
                return error.with_traceback(None)
            if code.co_flags & inspect.CO_COROUTINE:
                raise UsageError(
                    f"the magic cannot run the top-level `await` on line {statement.lineno}; "
                    "move it to a plain cell"
                )
    return None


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
