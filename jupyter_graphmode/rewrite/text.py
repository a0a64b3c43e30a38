"""Source text, and splices: the only way in which the rewriter changes it.

What no splice covers is kept byte for byte. A splice may quote the old text, which is how a
statement that moves keeps its identity and a line remembers where the user wrote it.
"""

from __future__ import annotations

import ast
import bisect
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..frontend.cpython.codegen import quietly_compiled
from ..ir.errors import GraphModeError

_NEWLINE = re.compile(r"\r\n|\r|\n")
_FIRST_CODE = re.compile(r"^([ \t]*)[^\s#]", re.MULTILINE)
_STRING_OR_COMMENT = re.compile(
    r"""('''|\"\"\"|'|")(?:\\.|[^\\])*?\1|(?P<comment>\#[^\r\n]*)""", re.DOTALL
)


class Quote(NamedTuple):
    start: int
    end: int


Piece = str | Quote


class Splice(NamedTuple):
    start: int
    end: int
    pieces: Sequence[Piece]
    inline: bool = False  # a statement that starts here is still the same statement


def comments_in(code: str) -> list[str]:
    found = _STRING_OR_COMMENT.finditer(code) if "#" in code else ()
    return [match["comment"] for match in found if match["comment"]]


class Text:
    """Python source, perhaps indented as a whole. Raises `SyntaxError` if it does not parse."""

    def __init__(self, string: str, origins: Sequence[int] | None = None) -> None:
        first = _NEWLINE.search(string)
        self.newline = first[0] if first else "\n"
        self.is_unterminated = not string.endswith(("\n", "\r"))
        self.string = string + self.newline * self.is_unterminated
        self.starts = [int(string.startswith("\ufeff"))]
        self.starts += (match.end() for match in _NEWLINE.finditer(self.string))
        self.origins = origins or range(1, len(self.starts) + 1)
        self._is_ascii = string.isascii()
        self.statements, self._extra_lines = _parse(self.string[self.starts[0] :])

    def offset(self, line: int, column: int) -> int:
        """A position as `ast` gives it, with the column in UTF-8 bytes, as an index."""
        start = self.starts[line - 1 - self._extra_lines]
        if self._is_ascii:
            return start + column
        return start + len(self.string[start : start + column].encode()[:column].decode())

    def start(self, node: Any) -> int:
        if decorators := getattr(node, "decorator_list", None):
            return self.string.rindex("@", 0, self.start(decorators[0]))
        return self.offset(node.lineno, node.col_offset)

    def end(self, node: Any) -> int:
        return self.offset(node.end_lineno, node.end_col_offset)

    def of(self, node: ast.AST) -> str:
        return self.string[self.start(node) : self.end(node)]

    def row(self, offset: int) -> int:
        """The index of the line that holds `offset`."""
        return max(bisect.bisect_right(self.starts, offset) - 1, 0)

    def line_start(self, offset: int) -> int:
        return self.starts[self.row(offset)]

    def line_end(self, offset: int) -> int:
        return self.starts[self.row(offset) + 1]

    def origin(self, node: ast.AST) -> int:
        """The line of the unedited text that `node` stems from."""
        return self.origins[self.row(self.start(node))]

    def indent(self, node: ast.AST) -> str:
        """The white space that opens the node's first line."""
        start = self.start(node)
        before = self.string[self.line_start(start) : start]
        return before[: len(before) - len(before.lstrip())]

    def reindented(
        self, start: int, end: int, inside: Iterable[ast.AST], old: str, new: str
    ) -> list[Piece]:
        """Whole lines with indent `new` for `old`, but for those that continue a string."""
        frozen: set[int] = set()
        for node in (node for outer in inside for node in ast.walk(outer)):
            if isinstance(node, ast.Constant | ast.JoinedStr) and node.end_lineno != node.lineno:
                frozen.update(range(self.row(self.start(node)) + 1, self.row(self.end(node)) + 1))
        pieces: list[Piece] = []
        for row in range(self.row(start), self.row(end)):
            first, last = self.starts[row : row + 2]
            line = self.string[first:last]
            if row in frozen or not line.strip() or not line.startswith(old):
                pieces.append(Quote(first, last))
            else:
                pieces += new, Quote(first + len(old), last)
        return pieces

    def indented(self, indent: str) -> str:
        """All the text, with its outermost statements at `indent`."""
        old = self.indent(self.statements[0]) if self.statements else ""
        pieces = self.reindented(self.starts[0], len(self.string), self.statements, old, indent)
        return _NEWLINE.sub("\n", self.joined(pieces))

    def joined(self, pieces: Iterable[Piece]) -> str:
        return "".join(p if isinstance(p, str) else self.string[p.start : p.end] for p in pieces)

    def rendered(self, node: ast.AST, splices: Iterable[Splice]) -> str:
        """The text of `node` with splices that lie inside it."""
        placed = _placed(self.start(node), self.end(node), splices)
        return self.joined(piece for piece, _ in placed)

    def spliced(self, splices: Iterable[Splice], marks: list[int]) -> tuple[Text, dict[int, int]]:
        """The new text, and where each of the sorted offsets `marks` first appears in it."""
        parts: list[str] = []
        moved: dict[int, int] = {}
        origins, size, line_is_blank = [1], 0, True
        for piece, splice in _placed(0, len(self.string), splices):
            part = self.joined([piece])
            if isinstance(piece, Quote):
                low, high = (bisect.bisect_left(marks, offset) for offset in piece)
                for mark in marks[low:high]:
                    moved.setdefault(mark, size + mark - piece.start)
                row, step = self.row(piece.start), 1
            else:
                row, step = self.row(splice.start), 0
            if splice.inline:
                moved.setdefault(splice.start, size)
            for count, line in enumerate(_NEWLINE.split(part)):
                origin = self.origins[row + count * step]
                if count:
                    origins.append(origin)
                elif line_is_blank:
                    origins[-1] = origin
                line_is_blank = (line_is_blank or count > 0) and not line.strip()
            parts.append(part)
            size += len(part)
        return Text("".join(parts), [*origins, origins[-1]]), moved


def parsed(string: object, what: str) -> Text:
    if not isinstance(string, str):
        raise GraphModeError(f"{what} must be text, not {type(string).__name__}")
    try:
        return Text(string)
    except SyntaxError as error:
        raise GraphModeError(f"{what} does not parse: {error.msg} (line {error.lineno})") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise GraphModeError(f"{what} does not parse: {error}") from None


def _placed(start: int, end: int, splices: Iterable[Splice]) -> Iterator[tuple[Piece, Splice]]:
    """The pieces of a range after splicing, each with the splice that put it there."""
    untouched = Splice(start, start, ())
    for splice in sorted(splices, key=lambda splice: splice[:2]):
        if not start <= splice.start <= splice.end <= end:
            raise ValueError("the changes overlap or lie outside the text")
        yield Quote(start, splice.start), untouched
        yield from ((piece, splice) for piece in splice.pieces)
        start = splice.end
    yield Quote(start, end), untouched


def _parse(string: str) -> tuple[list[ast.stmt], int]:
    """The statements, and how many lines were put above them to make them parse."""
    string = _NEWLINE.sub("\n", string)
    first = _FIRST_CODE.search(string)
    if not first or not first[1]:
        return quietly_compiled(string, "<text>", ast.PyCF_ONLY_AST).body, 0
    try:
        holder, *rest = quietly_compiled(f"if 1:\n{string}", "<text>", ast.PyCF_ONLY_AST).body
        if rest or holder.orelse:
            raise IndentationError("unexpected indent", ("<text>", holder.body[0].lineno, 1, ""))
    except SyntaxError as error:
        error.lineno = (error.lineno or 2) - 1
        raise
    return holder.body, 1
