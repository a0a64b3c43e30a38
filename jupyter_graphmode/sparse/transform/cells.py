"""Transforms the text of a cell."""

import ast
import copy
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...frontend.analysis.names import names_in
from ...frontend.cpython.codegen import first_line, template
from ...rewrite import SymbolTree
from ...rewrite.text import Splice, Text
from ..context import Event, settings
from .helpers import properties_of
from .inference import Inference
from .report import Source, disagreements
from .transformer import IMPORT, MODULE, transform


class SparseCell(NamedTuple):
    statements: list[ast.stmt]  # on the lines of the original
    source: Source
    events: list[Event]
    variables: list[str]

    def syntax(self) -> ast.Module:
        return ast.Module(copy.deepcopy(self.statements), [])


def _is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"


def _header_position(statements: list[ast.stmt]) -> int:
    return max((at + 1 for at, one in enumerate(statements) if _is_future(one)), default=0)


def transformed_cell(
    source: str, namespace: Mapping[str, Any], named: Mapping[str, str], using: str = ""
) -> SparseCell:
    """`using` has the arguments of `calls.using` that make the text run alone as it does here."""
    program = SymbolTree.create(source, namespace)._document.program
    inference = Inference(program, {}, named, bool(settings().rules), is_lasting=True)
    statements, text, is_changed = transform(inference, properties_of(namespace.values()))
    if is_changed:
        at = _header_position(statements)
        header = template(IMPORT, first_line(statements[at]))
        statements = [*statements[:at], *header, *statements[at:]]
        text = _with_header(text, using)
    # The first line stands for the magic's.
    shown, origins = text.string.partition("\n")[2], list(text.origins[1 : len(text.starts) - 1])
    found = names_in(program.text.statements)
    variables = sorted(found.reads | found.binds | named.keys())
    original = source.partition("\n")[2]
    events = disagreements(inference, "cell")
    return SparseCell(statements, Source("cell", original, shown, 2, origins), events, variables)


def _with_header(text: Text, using: str) -> Text:
    body = text.statements[_header_position(text.statements) :]
    start, end = text.start(body[0]), len(text.string)
    if not using or start != text.line_start(start):
        return text.spliced([Splice(start, start, [f"{IMPORT}\n"])], [])[0]
    header = f"{IMPORT}\nwith {MODULE}.using({using}):\n"
    indented = text.reindented(start, end, body, "", "    ")
    return text.spliced([Splice(start, end, [header, *indented])], [])[0]
