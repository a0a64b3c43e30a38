"""The format that each name of a matrix had at each place in a `%%sparsify` cell.

The formats are known between the statements that have marks. A name gets no label where it may
have had another in between, as in a loop that assigns it.
"""

import ast
import itertools
from collections.abc import Iterator, Mapping, Sequence

from ..frontend.analysis.names import Loop, inner_blocks, walk_scope
from .sources import Excerpt

Formats = Mapping[str, str]  # by variable


def labels(cell: Excerpt, seen: Sequence[tuple[int, Formats]]) -> list[tuple[int, int, int, str]]:
    """Each label's line, characters and format. `seen` has the formats on reaching each line."""
    found = []
    for (line, before), (following, after) in itertools.pairwise(seen):
        statements = list(_between(cell.statements, line, following))
        is_straight = not any(map(inner_blocks, statements))
        names = [(k, name) for k, one in enumerate(statements) for name in _names_in(one)]
        for position, name in names:
            writes = [k for k, one in names if one.id == name.id and type(one.ctx) is not ast.Load]
            if not writes or (is_straight and type(name.ctx) is ast.Load and position <= writes[0]):
                format = before.get(name.id)
            elif is_straight:
                is_last = position > writes[-1] - (type(name.ctx) is not ast.Load)
                format = after.get(name.id) if is_last else None
            else:
                format = after.get(name.id)
                format = (
                    format if len(writes) == 1 and before.get(name.id, format) == format else None
                )
            if format:
                text = cell.lines[name.lineno - cell.first].encode()
                start, stop = (
                    len(text[:at].decode()) for at in (name.col_offset, name.end_col_offset)
                )
                found.append((name.lineno, start, stop, format))
    return sorted(set(found))


def _between(statements: list[ast.stmt], first: int, following: int) -> Iterator[ast.stmt]:
    """Those that ran from the one line on, before the other was reached."""
    for k, statement in enumerate(statements):
        if statement.lineno == first:
            for one in itertools.takewhile(lambda one: one.lineno < following, statements[k:]):
                if isinstance(one, Loop) or (one.end_lineno or 0) < following:
                    yield one
            return
        for block in inner_blocks(statement):
            yield from _between(block, first, following)


def _names_in(statement: ast.stmt) -> list[ast.Name]:
    return [node for node in walk_scope([statement]) if isinstance(node, ast.Name)]
