"""The `%%graphmode` magic."""

import ast
import inspect
import tokenize
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring

from ..frontend.source import FUTURE_FLAGS
from ..runtime.cells import Cell
from ..runtime.context import COMPILE_MODES, Context, Options, running
from ..runtime.pacing import reset_hooks
from ..runtime.tracebacks import without_our_frames
from .display import Progress, show_summary

_REMEMBERED_CELLS = 128


def register(shell: Any) -> None:
    shell.register_magics(GraphMode(shell))
    # A function defined under the magic may be called from any later cell.
    if reset_hooks not in shell.events.callbacks["pre_execute"]:
        shell.events.register("pre_execute", reset_hooks)


@magics_class
class GraphMode(Magics):
    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._cells: dict[tuple[str, int, bool], Cell] = {}

    @no_var_expand
    @magic_arguments()
    @argument(
        "--compile",
        choices=COMPILE_MODES,
        default="auto",
        help="auto (default): compile what is worth about 20 ms of plain time; "
        "always: compile at first entry; never: run in Python",
    )
    @argument("--quiet", action="store_true", help="show nothing but the cell's own output")
    @argument("--no-quiet", dest="quiet", action="store_false", help="show the summary (default)")
    @cell_magic
    def graphmode(self, line: str, cell: str) -> Any:
        """Run the cell with its loops and array code compiled.

        The cell leaves the same variables, output and exceptions as it does without the magic.
        What cannot be compiled runs in Python, and the summary under the cell says why.
        """
        shell: Any = self.shell
        try:
            flags = parse_argstring(self.graphmode, line.partition("#")[0])
        except ValueError as error:
            raise UsageError(f"%%graphmode: {error}") from None
        context = Context(Options(flags.compile), show_progress=None if flags.quiet else Progress())
        try:
            with running(context):
                with context.compiling():
                    compiled = self._compiled(cell, hooked=flags.compile != "never")
                result = compiled.run(shell.user_ns)
        except UsageError:
            raise
        except BaseException as error:
            _show_as_plain_cell(shell, error)
            raise
        if not flags.quiet:
            show_summary(context.report)
        return None if _ends_in_semicolon(cell) else result

    def _compiled(self, cell: str, hooked: bool) -> Cell:
        shell: Any = self.shell
        # The blank line stands for the magic's own, so that line numbers are the cell's.
        blank_lines = len(cell.splitlines()) - len(cell.lstrip().splitlines())
        source = "\n" * (1 + blank_lines) + shell.transform_cell(cell)
        key = source, shell.compile.flags & FUTURE_FLAGS, hooked
        filename = shell.compile.cache(
            source, shell.execution_count, raw_code=f"%%graphmode\n{cell}"
        )
        compiled = self._cells.pop(key, None)
        if compiled is None:
            tree = shell.transform_ast(shell.compile.ast_parse(source, filename))
            _check_syntax(shell, tree, filename)
            compiled = Cell(tree, filename, shell.compile.flags & FUTURE_FLAGS, hooked)
        self._cells[key] = compiled
        if len(self._cells) > _REMEMBERED_CELLS:
            del self._cells[next(iter(self._cells))]
        return compiled


def _check_syntax(shell: Any, tree: ast.Module, filename: str) -> None:
    """Give the compiler's errors and warnings, and let IPython see `__future__` imports."""
    with shell.compile.extra_flags(ast.PyCF_ALLOW_TOP_LEVEL_AWAIT):
        for statement in tree.body:
            code = shell.compile(ast.Module([statement], []), filename, "exec")
            if code.co_flags & inspect.CO_COROUTINE:
                raise UsageError(
                    f"%%graphmode cannot run a top-level `await` (line {statement.lineno}): "
                    "move it to a plain cell"
                )


def _ends_in_semicolon(cell: str) -> bool:
    try:
        return bool(DisplayHook.semicolon_at_end_of_expression(cell))
    except (tokenize.TokenError, SyntaxError):
        return False


def _show_as_plain_cell(shell: Any, error: BaseException) -> None:
    """Have IPython start the traceback at the cell's own line, not at the call of the magic."""
    traceback = without_our_frames(error.__traceback__)

    def render() -> list[str]:
        del error._render_traceback_  # type: ignore[attr-defined]
        lines: list[str] = shell.InteractiveTB.structured_traceback(
            type(error), error, traceback, tb_offset=0
        )
        return lines

    if traceback and not hasattr(error, "_render_traceback_"):
        vars(error)["_render_traceback_"] = render
