"""The `%graphmode` line magic, and the inspectors under cells, graphs and symbol trees."""

import inspect
import types
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import Magics, line_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring
from IPython.display import display

from ..inspector import FORMAT, Data
from ..inspector.inspection import Inspection
from ..ir.errors import GraphModeError
from ..runtime.api import Graph
from ..runtime.context import last_run
from ..runtime.options import VIEWS
from ..runtime.reporting.report import Report

MIME_TYPE = "application/vnd.jupyter-graphmode.inspector+json"
MAX_WIDGETS = 200


def install_inspector(shell: Any) -> "Inspectors":
    """Loading the extension again keeps the inspectors that are open."""
    inspectors: Inspectors | None = shell.magics_manager.registry.get(Inspectors.__name__)
    if inspectors is None:
        inspectors = Inspectors(shell)
        shell.events.register("pre_run_cell", inspectors.before_cell)
        shell.register_magics(inspectors)
        if inspectors.make_widget:
            formatter = shell.display_formatter.mimebundle_formatter
            formatter.for_type(Graph, inspectors.graph_bundle)
            tree_module = f"{__package__.partition('.')[0]}.rewrite.tree.symbol_tree"
            formatter.for_type_by_name(tree_module, "SymbolTree", inspectors.tree_bundle)
    return inspectors


@magics_class
class Inspectors(Magics):
    shell: Any

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        self.make_widget = None
        if hasattr(shell, "kernel"):  # a terminal shows only text
            from .widget import InspectorWidget

            self.make_widget = InspectorWidget
        self._typed = self._cell = ""
        self._widgets: dict[Any, str] = {}  # each with its cell

    def before_cell(self, info: Any) -> None:
        """Running a cell again clears its output, so its old widgets can go."""
        self._typed = info.raw_cell
        self._cell = getattr(info, "cell_id", None) or ""
        for widget in [one for one, cell in self._widgets.items() if cell and cell == self._cell]:
            self._close(widget)

    def _close(self, widget: Any) -> None:
        del self._widgets[widget]
        widget.layout.close()
        widget.close()

    @no_var_expand
    @magic_arguments()
    @argument("function", nargs="?", metavar="FUNCTION", help="by default, the latest magic cell")
    @argument("--show", choices=VIEWS, default="source", metavar="VIEW", help=", ".join(VIEWS))
    @line_magic
    def graphmode(self, line: str) -> None:
        """Open the inspector for a function, or for the latest `%%graphmode` cell."""
        self.graphmode.parser.allow_abbrev = False
        flags, names = parse_argstring(self.graphmode, line.partition("#")[0]), self.shell.user_ns
        if flags.function:
            try:
                inspection = Inspection.of_function(self._named(flags.function), names, last_run())
            except GraphModeError as error:
                raise UsageError(str(error)) from None
        elif report := last_run():
            inspection = Inspection.of_cell(report, names, typed="")
        else:
            raise UsageError(
                "no %%graphmode cell has run yet; name a function, or write %%graphmode, with two "
                "percent signs, as the first line of a cell"
            )
        self._display(inspection, flags.show)

    def _named(self, name: str) -> types.FunctionType:
        root, *attributes = name.split(".")
        try:
            value = self.shell.user_ns[root]
            for attribute in attributes:
                value = getattr(value, attribute)
        except (KeyError, AttributeError):
            raise UsageError(f"`{name}` is not defined") from None
        function = inspect.unwrap(getattr(value, "__func__", value))
        if not isinstance(function, types.FunctionType):
            raise UsageError(f"`{name}` is a {type(value).__name__}, not a Python function")
        return function

    def show_cell(self, report: Report) -> None:
        inspection = Inspection.of_cell(report, self.shell.user_ns, self._typed)
        self._display(inspection, report.options.show)

    def _display(self, inspection: Inspection, view: str | None) -> None:
        data, metadata = self._bundle(inspection, view)
        display(data, metadata=metadata, raw=True)

    def graph_bundle(self, graph: Graph) -> tuple[Data, Data]:
        inspection = Inspection.of_function(graph._function, self.shell.user_ns, last_run())
        data, metadata = self._bundle(inspection, "graph")
        return data | {"text/plain": repr(graph), "text/html": graph._repr_html_()}, metadata

    def tree_bundle(self, tree: Any) -> tuple[Data, Data]:
        data, metadata = self._bundle(Inspection.of_tree(tree, self.shell.user_ns), "rewrite")
        return data | {"text/plain": repr(tree)}, metadata

    def _bundle(self, inspection: Inspection, view: str | None) -> tuple[Data, Data]:
        if not self.make_widget:
            return {"text/plain": inspection.text}, {}
        html = inspection.static(is_open=view is not None)
        widget: Any = self.make_widget(inspection, html, view or "source")
        self._widgets[widget] = self._cell
        if len(self._widgets) > MAX_WIDGETS:
            self._close(next(iter(self._widgets)))
        data, metadata = widget._repr_mimebundle_()  # Colab finds its widget manager in the latter
        ours = {"text/plain": inspection.text, "text/html": html, MIME_TYPE: {"format": FORMAT}}
        return data | ours, metadata
