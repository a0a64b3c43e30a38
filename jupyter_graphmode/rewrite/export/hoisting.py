"""Takes the imports that edits put in a function out of it, so that no call repeats them.

A document is one definition, so while it is edited they stand at the top of its body.
"""

import ast
import itertools
from typing import NamedTuple

from ..editing.documents import Document
from ..editing.layout import Layout
from ..editing.sources import class_name
from ..text import Splice, Text


class Hoisted(NamedTuple):
    imports: list[str]
    text: Text


def hoisted(document: Document) -> Hoisted:
    program, old = document.program, set(document.original.labels.values())
    if program.is_cell:
        return Hoisted([], program.text)
    layout, scope = Layout(program), program.scope(program.definition)

    def can_leave(statement: ast.stmt) -> bool:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            return False
        return program.labels[statement] not in old and all(
            document.original.is_free(name) and scope.flow.definitions[name] == [statement]
            for name in scope.flow.heads[statement].binds
        )

    body = itertools.dropwhile(lambda one: one is not layout.first_action(scope.body), scope.body)
    going = list(itertools.takewhile(can_leave, body))
    splices = layout.removed(going)
    if not going or layout.crowded:
        return Hoisted([], program.text)
    return Hoisted(list(map(ast.unparse, going)), program.text.spliced(splices, [])[0])


def with_imports_above(document: Document) -> Text:
    """The text to paste over the original. A class's body is no place for a method's imports."""
    imports, text = hoisted(document)
    if not imports or (document.target and class_name(document.target.function)):
        return document.program.text
    lines = "".join(text.indent(text.statements[0]) + line + text.newline for line in imports)
    return text.spliced([Splice(0, 0, [lines])], [])[0]
