"""The `%%graphmode` magic."""

from collections import ChainMap
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from IPython.core.magic import Magics, cell_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import magic_arguments
from IPython.display import display

from ..backend.jit.linker import warm_up
from ..frontend.cpython.source import FUTURE_FLAGS
from ..runtime.cells import Cell
from ..runtime.context import Context, current_context, running, use_outside_cells
from ..runtime.cuda.placement import require_device
from ..runtime.options import Options
from ..runtime.reporting.report import Report
from ..runtime.tiering.accounts import reset_hooks
from ..runtime.tiering.policy import note_new_run
from .cell_text import parsed, python_source, syntax_tree
from .errors import PlainTracebacks
from .every_cell import PlainCells
from .flags import Defaults, shared_flags
from .inspector_magic import install_inspector
from .progress import Progress

if TYPE_CHECKING:
    from .rewriting import Rewritten

_REMEMBERED_CELLS = 128


class Ran(NamedTuple):
    result: Any  # the value of the cell's last expression
    report: Report


@magics_class
class GraphMode(Magics, Defaults):
    shell: Any

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self._cells: dict[tuple[Any, ...], Cell] = {}
        self._tracebacks = PlainTracebacks(shell)
        self._inspectors = install_inspector(shell)
        self._unshown: list[Report] = []
        self._plain_cells = PlainCells(shell, lambda: self.every_cell)
        self._callbacks = {
            "pre_execute": self._before_cell,
            "pre_run_cell": self._plain_cells.expect,
            "post_execute": self._after_cell,
        }

    def install(self) -> None:
        if previous := self.shell.magics_manager.registry.get(type(self).__name__):
            for event, callback in previous._callbacks.items():
                self.shell.events.unregister(event, callback)
            self.shell.configurables.remove(previous)
            self.shell.ast_transformers.remove(previous._plain_cells)
        for event, callback in self._callbacks.items():
            self.shell.events.register(event, callback)
        self.shell.ast_transformers.insert(0, self._plain_cells)
        self.shell.register_magics(self)
        warm_up()

    @no_var_expand
    @magic_arguments("%graphmode")
    @shared_flags
    @cell_magic
    def graphmode(self, line: str, cell: str) -> Any:
        """Run the cell with its loops and array code compiled.

        The cell leaves the same variables, output and exceptions as it does without the magic.
        What cannot be compiled runs in Python, and the summary under the cell says why.
        Functions that the cell defines or calls are compiled too. For example::

          %%graphmode
          for step in range(1000):
              u[1:-1] += 0.1 * (u[2:] - 2 * u[1:-1] + u[:-2])

        In the summary, `native` lines ran as machine code, `Python` lines were slow and did not
        compile, and at `exit` lines Python took over for a moment. Library sums and functions such
        as `np.exp` may round differently; all else matches to the bit.

        `%config GraphMode.compile = "always"` sets a default for the notebook, for any flag but
        `--rewrite`, and `%config GraphMode.every_cell = True` compiles plain cells too.
        `%graphmode` opens the inspector, and `jupyter_graphmode.jit` is the same compiler as a
        decorator.
        """
        options, typed = self.read_flags(self.graphmode, line)
        return self.run(cell, "graphmode", options, typed.rewrite).result

    def run_plain(self) -> Any:
        """What a plain cell calls under `every_cell`."""
        return self.run(self._plain_cells.text, "", self.options()).result

    def run(
        self,
        body: str,
        magic: str,
        options: Options,
        rewrite: Sequence[str] = (),
        transform: "Callable[[Rewritten, Report], Rewritten] | None" = None,
    ) -> Ran:
        """Run a cell's text in the notebook's namespace. Its summary shows when the cell ends.

        `magic` is the name of the one above it, or ''. `transform` changes the text after the
        engines that `rewrite` names have.
        """
        require_device(options.device)
        warm_up()  # again, since idle compilers end
        shell, source = self.shell, python_source(self.shell, body, magic, 1 + bool(magic))
        report = Report(magic=magic, body=body, source=source)
        context = Context(options, report, None if options.quiet else Progress(), is_read=True)
        try:
            change = None
            if rewrite or transform:
                change = self._rewritten(source, rewrite, options.quiet)
                change = transform(change, report) if transform else change
            with running(context):
                result = self._execute(source, change, shell.ast_node_interactivity)
        except BaseException as error:
            self._tracebacks.expect(error)
            # Whoever interrupts a cell wants to know why it was slow.
            if isinstance(error, KeyboardInterrupt) and magic and not options.quiet:
                self._unshown.append(report)
            raise
        if not options.quiet and (magic or _is_news(report)):
            self._unshown.append(report)
        return Ran(result, report)

    def run_timed(self, text: str, line: int, is_whole_cell: bool) -> Any:
        """What `%time` calls, inside a running cell."""
        source, report = (
            python_source(self.shell, text, "time" * is_whole_cell, line),
            current_context().report,
        )
        if is_whole_cell:
            report.filename, report.source = "", source
        return self._execute(source, None, "last_expr")

    def _execute(self, source: str, change: "Rewritten | None", mode: str) -> Any:
        shell, context = self.shell, current_context()
        hooked = context.options.compile != "never" and shell.user_ns is shell.user_global_ns
        with context.compiling():
            cell, late_error = self._compiled(source, hooked, change, mode)
        result = cell.run(shell.user_global_ns, shell.user_ns)
        if late_error:
            raise late_error
        return result

    def _rewritten(self, source: str, names: Sequence[str], quiet: bool) -> "Rewritten":
        """Engines, and what the cell's names stand for, can change, so this is never cached."""
        from .rewriting import Rewritten, engines_named, rewritten  # most cells never need them

        shell = self.shell
        namespace = ChainMap(shell.user_ns, shell.user_global_ns)
        engines = engines_named(names, namespace)
        parsed(shell, source, self._filename(source))
        if not names:
            return Rewritten(source, source, tuple(range(1, source.count("\n") + 2)))
        change, outcome = rewritten(source, engines, namespace)
        if not quiet:
            display({"text/plain": change.diff(outcome)}, raw=True)
        return change

    def _compiled(
        self, source: str, hooked: bool, change: "Rewritten | None", mode: str
    ) -> tuple[Cell, SyntaxError | None]:
        shell = self.shell
        filename = self._filename(source)
        key = (source, change, hooked, shell.compile.flags, mode, *shell.ast_transformers)
        cell, late_error = self._cells.pop(key, None), None
        written = self._plain_cells.take_syntax()  # parsing again would repeat its warnings
        if cell is None:
            text, relocate = (change.source, change.relocated) if change else (source, None)
            written = written or parsed(shell, text, filename)
            tree, late_error = syntax_tree(shell, written, text, filename, mode, relocate)
            cell = Cell(tree, filename, shell.compile.flags & FUTURE_FLAGS, hooked)
        # A terminal names each run anew, and its tracebacks should give this run's number.
        getattr(shell.compile, "_filename_map", {})[cell.layout.filename] = self._number
        if not late_error:
            self._cells[key] = cell
        if len(self._cells) > _REMEMBERED_CELLS:
            del self._cells[next(iter(self._cells))]
        return cell, late_error

    @property
    def _number(self) -> int:
        """The running cell's `In[n]`. The shell's own count may be the next one's already."""
        number = getattr(self.shell.displayhook.exec_result, "execution_count", None)
        return int(number or self.shell.execution_count)

    def _filename(self, source: str) -> str:
        return str(self.shell.compile.cache(source, self._number))

    def _before_cell(self) -> None:
        """A function defined under the magic may be called from any later cell."""
        use_outside_cells(self.options(strict=False, check=False))
        reset_hooks()
        note_new_run()

    def _after_cell(self) -> None:
        """The summary waits until now, so that it stands under the cell's result."""
        self._tracebacks.give_back()
        self._plain_cells.forget()
        while self._unshown:
            self._inspectors.show_cell(self._unshown.pop(0))


def _is_news(report: Report) -> bool:
    """Whether a cell that did not ask for the magic should still get a summary."""
    is_asked_for = report.options.show or report.checks
    return bool(report.has_gained or is_asked_for or report.cache_trouble)
