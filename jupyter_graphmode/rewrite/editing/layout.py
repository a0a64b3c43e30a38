"""Splices for whole statements, in the indentation and line ends of the text round them.

They assume that a statement has its lines to itself. One that has not (`a; b`, `if x: y`, `elif`)
is noted as crowded: the caller then applies `spread` and plans its edit again.
"""

import ast
import re
from collections.abc import Collection, Iterable, Sequence

from ...frontend.analysis.names import inner_blocks
from ..analysis.program import Program
from ..analysis.syntax import fitted
from ..text import Piece, Quote, Splice, Text, comments_in

_LINE_JOINS = ("\\\n", "\\\r", "\\\r\n")


class Layout:
    def __init__(self, program: Program) -> None:
        self.program, self.text = program, program.text
        self.crowded: set[ast.stmt] = set()

    def is_elif(self, statement: ast.stmt) -> bool:
        start = self.text.start(statement)
        return isinstance(statement, ast.If) and self.text.string.startswith("elif", start)

    def _gap_start(self, statement: ast.stmt) -> int | None:
        """Where the `;` or the space after `:` starts, if the statement follows one."""
        string, offset = self.text.string, self.text.start(statement)
        _, block, position, *_ = self.program.places[statement]
        while offset:
            if string[offset - 1] in " \t\f":
                offset -= 1
            elif string.endswith(_LINE_JOINS, 0, offset):
                offset = string.rindex("\\", 0, offset)
            else:
                break
        if position and string.endswith(";", 0, offset):
            return self.text.end(block[position - 1])
        return offset if not position and string.endswith(":", 0, offset) else None

    def _with_next(self, statement: ast.stmt) -> list[ast.stmt]:
        _, block, position, *_ = self.program.places[statement]
        return block[position : position + 2]

    def lines(self, statement: ast.stmt) -> Quote:
        neighbours = self._with_next(statement)
        if self.is_elif(statement) or any(self._gap_start(one) for one in neighbours):
            self.crowded.add(statement)
        text = self.text
        return Quote(text.line_start(text.start(statement)), text.line_end(text.end(statement)))

    def spread(self) -> list[Splice]:
        """Give each crowded statement lines of its own, or come a step closer to that."""
        text, places = self.text, self.program.places
        chained = [one for one in self.crowded if self.is_elif(one)]
        if chained:
            return self._unchained(min(chained, key=text.start))
        splices = {}
        for statement in self.crowded:
            parent, block, *_ = places[statement]
            moving, indent = self._with_next(statement), text.indent(block[0])
            if parent and self._gap_start(block[0]):
                moving, indent = block, self._clause_indent(parent, block) + self._step()
            for one in moving:
                if gap := self._gap_start(one):
                    splices[one] = Splice(gap, text.start(one), [text.newline + indent])
        return list(splices.values())

    def _clause_indent(self, parent: ast.stmt, block: list[ast.stmt]) -> str:
        cases = [case for case in getattr(parent, "cases", ()) if case.body is block]
        return self.text.indent(cases[0].pattern if cases else parent)

    def _unchained(self, statement: ast.stmt) -> list[Splice]:
        """`elif` as `else:` and an indented `if`."""
        text, start = self.text, self.text.start(statement)
        indent, step = text.indent(statement), self._step()
        second, end = text.line_end(start), text.line_end(text.end(statement))
        rest = text.reindented(second, end, [statement], indent, indent + step)
        return [
            Splice(start, start, [f"else:{text.newline}{indent}{step}"]),
            Splice(start, start + len("elif"), ["if"], inline=True),
            Splice(second, end, rest),
        ]

    def _step(self) -> str:
        """One level of indentation, as this text has it."""
        for statement, place in self.program.places.items():
            if place.parent:
                inner, outer = self.text.indent(statement), self.text.indent(place.parent)
                if len(inner) > len(outer) and not self._gap_start(place.block[0]):
                    return inner[len(outer) :]
        return "    "

    def as_lines(self, lines: Iterable[str], like: ast.stmt) -> str:
        return "".join(self.text.indent(like) + line + self.text.newline for line in lines)

    def as_block(self, code: Text, like: ast.stmt | None) -> str:
        indent = self.text.indent(like) if like else ""
        return code.indented(indent).replace("\n", self.text.newline)

    def before(self, statement: ast.stmt, code: str) -> Splice:
        """Put lines above a statement, and above the comments that introduce it."""
        start = self.lines(statement).start
        _, block, position, *_ = self.program.places[statement]
        floor = self.text.end(block[position - 1]) if position else start
        while start > floor and (above := self.text.line_start(start - 1)) > floor:
            if not self.text.string[above:start].lstrip().startswith("#"):
                break
            start = above
        return Splice(start, start, [code])

    def above(self, statement: ast.stmt, lines: Sequence[str]) -> list[Splice]:
        """Put lines right above a statement."""
        if not lines:
            return []
        start = self.lines(statement).start
        return [Splice(start, start, [self.as_lines(lines, statement)])]

    def after(self, statement: ast.stmt, code: str) -> Splice:
        end = self.lines(statement).end
        return Splice(end, end, [code])

    def comments(self, statement: ast.stmt) -> list[str]:
        start, end = self.lines(statement)
        return comments_in(self.text.string[start:end])

    def header_comments(self, statement: ast.stmt) -> list[str]:
        """The comments in a compound statement that are not on the lines of its blocks."""
        (start, end), found = self.lines(statement), []
        for block in inner_blocks(statement):
            first = self._block_lines(block)
            found += comments_in(self.text.string[start : first.start])
            start = first.end
        return found + comments_in(self.text.string[start:end])

    def _block_lines(self, block: list[ast.stmt]) -> Quote:
        text = self.text
        return Quote(text.line_start(text.start(block[0])), text.line_end(text.end(block[-1])))

    def lifted(self, block: list[ast.stmt], to: ast.stmt) -> list[Piece]:
        """A block's lines at the indentation of the statement that holds it."""
        if not block:
            return []
        start, end = self.lines(block[0]).start, self.lines(block[-1]).end
        old, new = self.text.indent(block[0]), self.text.indent(to)
        return self.text.reindented(start, end, block, old, new)

    def replaced(self, statement: ast.stmt, pieces: Sequence[Piece]) -> Splice:
        return Splice(*self.lines(statement), pieces)

    def fillers(self, going: Collection[ast.stmt]) -> set[ast.stmt]:
        """Which of these statements must leave a `pass`, since a block cannot be empty."""
        places = self.program.places
        return {
            last
            for last in going
            if places[last].parent
            and places[last].block[-1] is last
            and all(one in going for one in places[last].block)
        }

    def ends_cell(self, statement: ast.stmt) -> bool:
        return self.program.is_cell and statement is self.text.statements[-1]

    def removed(self, going: Collection[ast.stmt]) -> list[Splice]:
        """Take statements out and leave their comments."""
        fillers = self.fillers(going)
        return [
            self.replaced(
                one, [self.as_lines(self.comments(one) + ["pass"] * (one in fillers), one)]
            )
            for one in going
        ]

    def fitted(self, code: str, syntax: ast.expr, old: ast.expr, parent: ast.AST | None) -> Splice:
        """Put `code` in place of an expression, adding brackets only if it has none."""
        start, end = self.text.start(old), self.text.end(old)
        string = self.text.string
        if isinstance(old, ast.GeneratorExp):  # it may share its brackets with a call
            code = f"({code})"
        elif isinstance(syntax, ast.Tuple) or (string[start - 1], string[end]) != ("(", ")"):
            code = fitted(code, syntax, old, parent)
        if re.match(r"\w\w", string[start - 1 : start] + code[0]):  # as in `return-x`
            code = f" {code}"
        if re.match(r"\w\w", code[-1] + string[end]):
            code += " "
        return Splice(start, end, [code], inline=True)

    def salvaged(self, statement: ast.stmt, splices: Iterable[Splice]) -> list[Splice]:
        """Move the comments that inline splices would lose to above the statement."""
        lost = [
            comment
            for splice in splices
            for comment in comments_in(self.text.string[splice.start : splice.end])
            if comment not in comments_in(self.text.joined(splice.pieces))
        ]
        return self.above(statement, lost)

    def first_action(self, body: list[ast.stmt]) -> ast.stmt | None:
        """The first statement that is not a docstring or a `__future__` import."""
        for position, statement in enumerate(body):
            match statement:
                case ast.Expr(ast.Constant(str())) if not position:
                    continue
                case ast.ImportFrom("__future__"):
                    continue
            return statement
        return None

    def at_top(self, body: list[ast.stmt], code: Text) -> Splice:
        if first := self.first_action(body):
            return self.before(first, self.as_block(code, first))
        if body:
            return self.after(body[-1], self.as_block(code, body[-1]))
        return Splice(len(self.text.string), len(self.text.string), [self.as_block(code, None)])

    def importing(self, imports: Sequence[str]) -> list[Splice]:
        if not imports:
            return []
        body = self.program.scope(self.program.definition).body
        return [self.at_top(body, Text("\n".join(imports)))]
