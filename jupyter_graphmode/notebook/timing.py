"""Has the statement after `%time`, and the body under `%%time`, run compiled like the rest."""

import ast

from ..frontend.analysis.names import walk_scope

_RUNNER = "get_ipython().magics_manager.registry['GraphMode'].run_timed"


def compile_timed(tree: ast.Module) -> None:
    """Change each top-level `%time` so that what it times is our running of its text."""
    for node in walk_scope(tree.body):
        match node:
            case ast.Call(
                ast.Attribute(ast.Call(ast.Name("get_ipython")), method) as callee,
                [ast.Constant("time") as name, *_, ast.Constant(str(text))] as arguments,
            ) if method in ("run_line_magic", "run_cell_magic") and not text.startswith("-"):
                is_cell = method == "run_cell_magic"
                line = arguments[1] if is_cell else ast.Constant("")
                call = f"{_RUNNER}({text!r}, {node.lineno + is_cell}, {is_cell})"
                callee.attr, node.args = "run_cell_magic", [name, line, ast.Constant(call)]
                ast.fix_missing_locations(node)
