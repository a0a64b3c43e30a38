"""`--rewrite`: applies engines to a cell's text, and keeps its errors on the user's lines."""

import ast
import difflib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from IPython.core.error import UsageError

from ..ir.errors import GraphModeError
from ..rewrite import RULES, PatternEngine, SymbolTree
from ..rewrite.patterns.rules import Rule


class Rewritten(NamedTuple):
    original: str
    source: str
    origins: tuple[int, ...]  # for each line of `source`, the line of the cell that it stems from

    def relocated(self, tree: ast.Module) -> ast.Module:
        """The syntax of `source`, placed on the cell's lines. A changed line is marked whole."""
        old, new = self.original.split("\n"), self.source.split("\n")
        nodes: list[Any] = [node for node in ast.walk(tree) if hasattr(node, "lineno")]
        for node in nodes:
            first, last = self.origins[node.lineno - 1], self.origins[node.end_lineno - 1]
            last = max(first, last)
            ends = new[node.lineno - 1], new[node.end_lineno - 1]
            if ends != (old[first - 1], old[last - 1]) or (first == last) != (len({*ends}) == 1):
                node.col_offset = len(old[first - 1]) - len(old[first - 1].lstrip())
                node.end_col_offset = max(node.col_offset, len(old[last - 1].encode()))
            node.lineno, node.end_lineno = first, last
        return tree

    def diff(self, counts: Mapping[str, int]) -> str:
        tally = ", ".join(f"{name} {n} match{'es' * (n != 1)}" for name, n in counts.items())
        lines = difflib.unified_diff(self.original.split("\n"), self.source.split("\n"), n=0)
        return "\n".join([f"rewrite: {tally}", *(line.rstrip("\n") for line in list(lines)[2:])])


def engines_named(names: Sequence[str], namespace: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """A variable wins over a rule of its name if it holds engines; `solve` may be SciPy's."""
    found: list[tuple[str, Any]] = []
    for name in names:
        value = namespace.get(name)
        engines = value if isinstance(value, list | tuple) else [value]
        if all(isinstance(one, PatternEngine | Rule) for one in engines) and (
            engines or name not in RULES
        ):
            found += ((name, engine) for engine in engines)
        elif name in RULES:
            found.append((name, RULES[name]))
        elif name in namespace:
            raise UsageError(f"--rewrite {name}: it is not a PatternEngine, or a list of them")
        else:
            raise UsageError(
                f"--rewrite {name}: no variable has that name, and the rules are {', '.join(RULES)}"
            )
    return found


def rewritten(
    source: str, engines: list[tuple[str, Any]], namespace: Mapping[str, Any]
) -> tuple[Rewritten, dict[str, int]]:
    """The new text, and the number of matches under each name."""
    tree, counts = SymbolTree.create(source, namespace), dict[str, int]()
    # What earlier cells defined belongs to them, and is not changed behind their backs.
    tree._document.workspace.follows_calls = False
    for name, engine in engines:
        counts[name] = counts.get(name, 0) + engine.apply(tree)
    program = tree._document.program
    if missing := sorted(program.outside.extras):
        raise GraphModeError(f"the replacement uses `{missing[0]}`, which the notebook lacks")
    return Rewritten(source, program.text.string, tuple(program.text.origins)), counts
