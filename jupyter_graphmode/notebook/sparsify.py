"""The `%%sparsify` magic. SciPy is imported when it is first used."""

import ast
import contextlib
import difflib
import math
import sys
import unicodedata
from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, magics_class, no_var_expand
from IPython.core.magic_arguments import argument, magic_arguments
from IPython.display import display

from ..ir.errors import GraphModeError
from ..runtime.reporting.report import Report
from ..sparse.context import Log, Settings, applied
from ..sparse.formats import FORMATS, UserRules
from .flags import shared_flags
from .magics import GraphMode

if TYPE_CHECKING:
    from ..sparse.transform.cells import SparseCell
    from .rewriting import Rewritten


def _variable(name: str, namespace: Mapping[str, Any]) -> Any:
    if name not in namespace:
        close = difflib.get_close_matches(name, [key for key in namespace if type(key) is str], 1)
        hint = f"; did you mean `{close[0]}`?" if close else ""
        raise UsageError(f"%%sparsify: there is no variable `{name}`{hint}")
    return namespace[name]


def _named_formats(words: list[str], namespace: Mapping[str, Any]) -> dict[str, str]:
    from ..sparse.values.storage import is_sparse, is_storable

    named = {}
    for word in words:
        name, colon, format = unicodedata.normalize("NFKC", word).partition(":")
        if colon and format not in FORMATS:
            raise UsageError(f"%%sparsify {word}: the format `{format}` is not csr, csc or coo")
        value = _variable(name, namespace)
        if not is_sparse(value) and type(value) is not np.ndarray:
            raise UsageError(f"%%sparsify: `{name}` is a {type(value).__name__}, not a matrix")
        if value.ndim != 2 or not is_storable(value.dtype):
            raise UsageError(
                f"%%sparsify: `{name}` is a {value.ndim}-D array of {value.dtype}; "
                "a sparse matrix is 2-D, and holds numbers other than float16"
            )
        if colon or not is_sparse(value):
            named[name] = format or "csr"
    return named


def _format_of(value: Any) -> str:
    from ..sparse.values.storage import is_sparse

    if is_sparse(value):
        return str(value.format)
    return "dense" if type(value) is np.ndarray and value.ndim == 2 else ""


def _users_rules(name: str | None, namespace: Mapping[str, Any]) -> UserRules:
    try:
        return UserRules(_variable(name, namespace) if name else None)
    except GraphModeError as error:
        raise UsageError(f"%%sparsify --rules {name}: {error}") from None


def _in_place_of(change: "Rewritten", cell: "SparseCell") -> "Rewritten":
    """The change, with the transformed syntax for its text's own."""

    class Sparsified(type(change)):  # type: ignore[misc]
        def relocated(self, tree: ast.Module) -> ast.Module:
            is_unchanged = change.source == change.original
            return cell.syntax() if is_unchanged else change.relocated(cell.syntax())

    # Compiled cells are remembered by these fields, so one of them must hold the new text.
    made: Rewritten = Sparsified(cell.source.rewritten, change.source, change.origins)
    return made


@magics_class
class Sparsify(Magics):
    shell: Any

    def __init__(self, graphmode: GraphMode) -> None:
        super().__init__(graphmode.shell)
        self._graphmode = graphmode

    @no_var_expand
    @magic_arguments("%sparsify")
    @argument(
        "names",
        nargs="*",
        metavar="NAME[:csr|csc|coo]",
        help="a dense variable to treat as sparse; SciPy's matrices are found by themselves",
    )
    @argument("--rules", metavar="NAME", help="a dict from operation to a rule of your own")
    @argument("--allow-dense", action="store_true", help="build dense matrices of any size")
    @argument("--no-allow-dense", action="store_false", dest="allow_dense", help="(the default)")
    @shared_flags
    @cell_magic
    def sparsify(self, line: str, cell: str) -> Any:
        """Run a cell that was written for dense arrays on SciPy's sparse ones, and compile it.

        The cell gives the values that it would give on `.toarray()` of each. For example::

          %%sparsify
          P = A / A.sum(axis=1, keepdims=True)
          L = np.eye(len(P)) - P

        It shows the rewritten source, each matrix's format and size, and each conversion. A dense
        matrix that is larger than `%config GraphMode.dense_limit` is refused.
        """
        from ..sparse.transform import cells, report

        options, typed = self._graphmode.read_flags(self.sparsify, line)
        namespace = ChainMap(self.shell.user_ns, self.shell.user_global_ns)
        named, rules = _named_formats(typed.names, namespace), _users_rules(typed.rules, namespace)
        log = Log(named={id(namespace[name]): namespace[name] for name in named})
        limit = math.inf if typed.allow_dense else self._graphmode.dense_limit
        using = [f"rules={typed.rules}"] * bool(rules) + ["allow_dense=True"] * typed.allow_dense
        runs: list[tuple[SparseCell, Report]] = []

        @contextlib.contextmanager
        def meaning(source: str) -> Iterator[ast.Module]:
            now = Log(named={id(namespace[name]): namespace[name] for name in named})
            with applied(Settings(limit, rules, now)):
                yield cells.transformed_cell(source, namespace, named).syntax()

        def note_formats(line: int) -> None:
            made, run = runs[0]
            values = {name: namespace[name] for name in made.variables if name in namespace}
            formats = {name: _format_of(value) for name, value in values.items()}
            formats |= {k: v for k, v in named.items() if id(values.get(k)) in log.named}
            run.formats.append((line, formats))

        def transform(change: "Rewritten", run: Report) -> "Rewritten":
            made = cells.transformed_cell(change.source, namespace, named, ", ".join(using))
            log.events.update(dict.fromkeys(made.events, 1))
            runs.append((made, run))
            run.meaning = meaning
            if not options.quiet:
                run.on_statement = lambda line: note_formats(line.number)
            return _in_place_of(change, made)

        with applied(Settings(limit, rules, log)):
            result = self._graphmode.run(cell, "sparsify", options, typed.rewrite, transform).result
        made, run = runs[0]
        if not options.quiet:
            note_formats(sys.maxsize)
            run.sparse = report.summary(made.source, log, made.variables, namespace)
            display({"text/plain": report.as_text(run.sparse)}, raw=True)
        return result
