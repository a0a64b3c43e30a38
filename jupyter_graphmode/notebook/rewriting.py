"""`--rewrite`: applies engines to a cell's text, and keeps its errors on the user's lines."""

import ast
import difflib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from IPython.core.error import UsageError

from ..ir.errors import GraphModeError
from ..rewrite import RULES, PatternEngine, SymbolTree
from ..rewrite.patterns.rules import Rule, library_searches
from ..rewrite.tree.records import perform_search

_LIBRARY = "all"
_NEAR_MISSES_SHOWN = 5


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

    def diff(self, outcome: "Outcome") -> str:
        counts, notes = outcome
        tally = ", ".join(f"{name} {n} match{'es' * (n != 1)}" for name, n in counts.items())
        lines = difflib.unified_diff(self.original.split("\n"), self.source.split("\n"), n=0)
        changes = (line.rstrip("\n") for line in list(lines)[2:])
        return "\n".join([f"rewrite: {tally}", *(f"  {note}" for note in notes), *changes])


class Outcome(NamedTuple):
    counts: Counter[str]  # of matches, under each name
    notes: list[str]  # on what was left


def engines_named(names: Sequence[str], namespace: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """A variable wins over a rule of its name if it holds engines; `solve` may be SciPy's.

    The whole library is None.
    """
    found: list[tuple[str, Any]] = []
    for name in names:
        value = namespace.get(name)
        engines = value if isinstance(value, list | tuple) else [value]
        if all(isinstance(one, PatternEngine | Rule) for one in engines) and (
            engines or name not in (*RULES, _LIBRARY)
        ):
            found += ((name, engine) for engine in engines)
        elif name in (*RULES, _LIBRARY):
            found.append((name, RULES.get(name)))
        elif name in namespace:
            raise UsageError(f"--rewrite {name}: it is not a PatternEngine, or a list of them")
        else:
            raise UsageError(
                f"--rewrite {name}: no variable has that name, "
                f"and the rules are {', '.join(RULES)}, or {_LIBRARY}"
            )
    return found


def rewritten(
    source: str, engines: list[tuple[str, Any]], namespace: Mapping[str, Any]
) -> tuple[Rewritten, Outcome]:
    tree, outcome = SymbolTree.create(source, namespace), Outcome(Counter(), [])
    # What earlier cells defined belongs to them, and is not changed behind their backs.
    tree._document.workspace.follows_calls = False
    for name, engine in engines:
        if engine is None:
            _apply_library(tree, outcome)
            continue
        outcome.counts[name] += (count := engine.apply(tree))
        if not count:
            _note(outcome, name, engine.explain(tree) or [_nothing_like(engine)])
    program = tree._document.program
    if missing := sorted(program.outside.extras):
        raise GraphModeError(f"the replacement uses `{missing[0]}`, which the notebook lacks")
    return Rewritten(source, program.text.string, tuple(program.text.origins)), outcome


def _apply_library(tree: SymbolTree, outcome: Outcome) -> None:
    counts = Counter[str]()
    for search in library_searches():
        _note(outcome, _LIBRARY, tree._near_misses(search, lookalikes=False))
        counts += perform_search(tree._document, "", search)
    outcome.counts.update({name: counts[name] for name in RULES if name in counts} or {_LIBRARY: 0})


def _note(outcome: Outcome, name: str, lines: list[str]) -> None:
    if (more := len(lines) - _NEAR_MISSES_SHOWN) > 1:
        lines = [*lines[:_NEAR_MISSES_SHOWN], f"{more} more places are left"]
    outcome.notes.extend(f"{name}: {line}" for line in lines)


def _nothing_like(engine: PatternEngine | Rule) -> str:
    if isinstance(engine, PatternEngine):
        return "nothing here resembles its pattern"
    conditions = f" ({engine.conditions})" * (engine.conditions != "none")
    return f"nothing here fits. It changes {engine.change}{conditions}"
