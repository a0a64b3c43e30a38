"""Merges two adjacent loops into one where every array is contiguous across both.

That gives the vectoriser long runs, and threads enough steps to share, whatever the shape.
"""

import itertools
from collections.abc import Callable
from dataclasses import replace

from ...ir.nodes import Node
from ..lowering.arrays import Path, Write, terms_in
from ..terms import READ, REDUCTION, Index, Term, Terms


def collapse_loops(
    terms: Terms, writes: list[Write], split: Term | None, scalar: Callable[[Node], Term]
) -> tuple[list[Write], Term | None]:
    while True:
        paths = [w.path for w in writes] + [
            t.args[1:] for t in terms_in(writes) if t.op is REDUCTION
        ]
        pairs = dict.fromkeys(pair for path in paths for pair in itertools.pairwise(path))
        mergeable = (
            (outer, inner)
            for outer, inner in pairs
            if _always_adjacent(paths, outer, inner) and _contiguous(writes, outer, inner, scalar)
        )
        if not (pair := next(mergeable, None)):
            return writes, split
        outer, inner = pair
        merged = terms.variable(outer.depth, outer.factors + inner.factors)
        writes = _merged(terms, writes, outer, inner, merged)
        split = merged if split in pair else split


def _always_adjacent(paths: list[Path], outer: Term, inner: Term) -> bool:
    concerned = (path for path in paths if outer in path or inner in path)
    return all((outer, inner) in itertools.pairwise(path) for path in concerned)


def _contiguous(
    writes: list[Write], outer: Term, inner: Term, scalar: Callable[[Node], Term]
) -> bool:
    """Whether the two variables occur only side by side, as indices of packed whole axes."""

    def allows(array: Node, index: Index) -> bool:
        if outer not in index and inner not in index:
            return True
        if index.count(outer) != 1 or index.count(inner) != 1:
            return False
        order = array.array_type.order
        first, second = (order.index(index.index(variable)) for variable in (outer, inner))
        if not len(order) - array.array_type.packed <= first < second:
            return False
        spanned = (scalar(array.shape[axis]) for axis in order[first + 1 : second + 1])
        return tuple(n for n in spanned if n.attr != 1) == inner.factors

    for term in terms_in(writes):
        used = term.args[:1] if term.op is REDUCTION else term.args
        if not (allows(term.attr, used) if term.op is READ else {outer, inner}.isdisjoint(used)):
            return False
    return all(
        {outer, inner}.isdisjoint([w.value, w.condition]) and allows(w.target, w.index)
        for w in writes
    )


def _merged(
    terms: Terms, writes: list[Write], outer: Term, inner: Term, merged: Term
) -> list[Write]:
    def shortened(path: Path) -> Path:
        return tuple(merged if v is inner else v for v in path if v is not outer)

    def rule(term: Term) -> Term | None:
        if term.op is REDUCTION:
            return terms.make(
                REDUCTION, (rewrite(term.args[0]), *shortened(term.args[1:])), term.attr, term.dtype
            )
        return {outer: terms.zero, inner: merged}.get(term)

    rewrite = terms.rewriter(rule)
    return [replace(write.rewritten(rewrite), path=shortened(write.path)) for write in writes]
