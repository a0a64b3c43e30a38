"""The texts that an inspector shows: a cell or a function, and the functions compiled with it."""

import ast
import linecache
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..frontend.cpython.codegen import first_line_number, quietly_compiled
from ..ir.spans import Span
from . import Data

Definition = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass
class Excerpt:
    filename: str
    title: str
    first: int  # the number of its first line
    lines: list[str]
    statements: list[ast.stmt]
    is_cell: bool = False

    @classmethod
    def of_cell(cls, filename: str, source: str, heading: str) -> "Excerpt":
        """`heading` is the magic's line, if there is one."""
        lines = source.rstrip("\n").split("\n")
        lines[0] = heading or lines[0]
        return cls(filename, "cell", 1, lines, _statements(source), is_cell=True)

    @classmethod
    def of_function(cls, filename: str, syntax: Definition | ast.Lambda) -> "Excerpt":
        if isinstance(syntax, ast.Lambda):
            syntax = definition("lambda", syntax.args, [ast.Return(syntax.body)], syntax)
        first, last = first_line_number(syntax), syntax.end_lineno or 0
        lines = [line.rstrip("\r\n") for line in linecache.getlines(filename)[first - 1 : last]]
        return cls(filename, syntax.name, first, lines, [syntax])

    def holds(self, filename: str, line: int) -> bool:
        return filename == self.filename and self.first <= line < self.first + len(self.lines)

    def walk(self) -> Iterator[ast.AST]:
        return (node for statement in self.statements for node in ast.walk(statement))

    def names(self) -> Iterator[ast.Name]:
        return (node for node in self.walk() if isinstance(node, ast.Name))


def definition(
    name: str, args: ast.arguments, body: list[ast.stmt], at: ast.stmt | ast.expr
) -> ast.FunctionDef:
    made = ast.parse("def f(): pass").body[0]
    assert isinstance(made, ast.FunctionDef)
    made.name, made.args, made.body = name, args, body
    return ast.fix_missing_locations(ast.copy_location(made, at))


def _statements(text: str) -> list[ast.stmt]:
    try:
        return list(quietly_compiled(text, "<source>", ast.PyCF_ONLY_AST).body)
    except (SyntaxError, ValueError):  # the file has been edited since
        return []


class Sources:
    """The first excerpt is the subject. A place is an excerpt's index, and lines of its file."""

    def __init__(self, subject: Excerpt) -> None:
        self.excerpts = [subject]

    def index(self, filename: str, line: int) -> int | None:
        return next((k for k, one in enumerate(self.excerpts) if one.holds(filename, line)), None)

    def include(self, lines: Iterable[tuple[str, int]]) -> None:
        """Add the functions round these lines."""
        functions: dict[str, list[Definition | ast.Lambda]] = {}
        for filename, line in sorted(set(lines)):
            if self.index(filename, line) is not None:
                continue
            if filename not in functions:
                module = ast.Module(_statements("".join(linecache.getlines(filename))), [])
                found = (n for n in ast.walk(module) if isinstance(n, Definition | ast.Lambda))
                functions[filename] = list(found)
            for function in functions[filename]:  # outermost first
                if function.lineno <= line <= (function.end_lineno or 0):
                    self.excerpts.append(Excerpt.of_function(filename, function))
                    break

    def place(self, span: Span | None) -> list[int] | None:
        index = self.index(span.filename, span.line) if span else None
        return None if span is None or index is None else [index, *span[1:]]

    def data(self) -> list[Data]:
        return [{"title": e.title, "first": e.first, "lines": e.lines} for e in self.excerpts]
