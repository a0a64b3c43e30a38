"""The `%%graphmode` magic."""

from collections import ChainMap
from typing import TYPE_CHECKING, Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring
from IPython.display import display

from ..frontend.source import FUTURE_FLAGS
from ..runtime.cells import Cell
from ..runtime.context import COMPILE_MODES, Context, Options, running
from ..runtime.pacing import reset_hooks
from ..runtime.report import Report
from .cell_text import parsed, python_source, syntax_tree
from .display import Progress, show_summary
from .errors import PlainTracebacks

if TYPE_CHECKING:
    from .rewriting import Rewritten

_REMEMBERED_CELLS = 128


@magics_class
class GraphMode(Magics):
    shell: Any

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._cells: dict[tuple[Any, ...], Cell] = {}
        self._tracebacks = PlainTracebacks(shell)
        self._unshown: list[Report] = []
        # A function defined under the magic may be called from any later cell.
        self._callbacks = {"pre_execute": reset_hooks, "post_execute": self._after_cell}

    def install(self) -> None:
        if previous := self.shell.magics_manager.registry.get(type(self).__name__):
            for event, callback in previous._callbacks.items():
                self.shell.events.unregister(event, callback)
        for event, callback in self._callbacks.items():
            self.shell.events.register(event, callback)
        self.shell.register_magics(self)

    @no_var_expand
    @magic_arguments()
    @argument(
        "--compile",
        choices=COMPILE_MODES,
        default="auto",
        help="auto (the default) compiles what is worth about 20 ms of plain time; "
        "always compiles at first entry; never runs the cell in Python",
    )
    @argument(
        "--rewrite",
        action="append",
        metavar="NAME",
        help="first apply the pattern engine, the list of engines or the library rule of that "
        "name, and show the diff; may be repeated",
    )
    @argument("--quiet", action="store_true", help="show nothing but the cell's own output")
    @argument("--no-quiet", dest="quiet", action="store_false", help="show the summary (default)")
    @cell_magic
    def graphmode(self, line: str, cell: str) -> Any:
        """Run the cell with its loops and array code compiled.

        The cell leaves the same variables, output and exceptions as it does without the magic.
        What cannot be compiled runs in Python, and the summary under the cell says why.
        """
        flags, shell = self._flags(line), self.shell
        change = self._rewritten(cell, flags.rewrite, flags.quiet) if flags.rewrite else None
        context = Context(Options(flags.compile), show_progress=None if flags.quiet else Progress())
        hooked = flags.compile != "never" and shell.user_ns is shell.user_global_ns
        try:
            with running(context):
                with context.compiling():
                    compiled = self._compiled(cell, hooked, change)
                result = compiled.run(shell.user_global_ns, shell.user_ns)
        except BaseException as error:
            self._tracebacks.expect(error)
            # Whoever interrupts a cell wants to know why it was slow.
            if isinstance(error, KeyboardInterrupt) and not flags.quiet:
                self._unshown.append(context.report)
            raise
        if not flags.quiet:
            self._unshown.append(context.report)
        return result

    def _flags(self, line: str) -> Any:
        parser = self.graphmode.parser
        parser.allow_abbrev = False  # or a later flag could break a cell that works today
        try:
            return parse_argstring(self.graphmode, line.partition("#")[0])
        except (UsageError, ValueError) as error:
            modes = "|".join(COMPILE_MODES)
            usage = f"%%graphmode [--compile {modes}] [--rewrite NAME]... [--quiet]"
            raise UsageError(f"{error}\nusage: {usage}") from None

    def _rewritten(self, body: str, names: list[str], quiet: bool) -> "Rewritten":
        """Engines, and what the cell's names stand for, can change, so this is never cached."""
        from .rewriting import engines_named, rewritten  # most cells never need the rewriter

        shell, source = self.shell, python_source(self.shell, body)
        namespace = ChainMap(shell.user_ns, shell.user_global_ns)
        engines = engines_named(names, namespace)
        try:
            parsed(shell, source, shell.compile.cache(source, shell.execution_count))
            change, counts = rewritten(source, engines, namespace)
        except Exception as error:
            self._tracebacks.expect(error)
            raise
        if not quiet:
            display({"text/plain": change.diff(counts)}, raw=True)
        return change

    def _compiled(self, body: str, hooked: bool, change: "Rewritten | None") -> Cell:
        shell, source = self.shell, python_source(self.shell, body)
        filename = shell.compile.cache(source, shell.execution_count)
        key = (
            source,
            change,
            hooked,
            shell.compile.flags,
            shell.ast_node_interactivity,
            *shell.ast_transformers,
        )
        cell = self._cells.pop(key, None)
        if cell is None:
            if change:
                tree = syntax_tree(shell, change.source, filename, change.relocated)
            else:
                tree = syntax_tree(shell, source, filename)
            cell = Cell(tree, filename, shell.compile.flags & FUTURE_FLAGS, hooked)
        # A terminal names each run anew, and its tracebacks should give this run's number.
        getattr(shell.compile, "_filename_map", {})[cell.layout.filename] = shell.execution_count
        self._cells[key] = cell
        if len(self._cells) > _REMEMBERED_CELLS:
            del self._cells[next(iter(self._cells))]
        return cell

    def _after_cell(self) -> None:
        """The summary waits until now, so that it stands under the cell's result."""
        self._tracebacks.give_back()
        while self._unshown:
            show_summary(self._unshown.pop(0))
