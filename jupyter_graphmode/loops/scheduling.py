"""Arranges a group's writes as one loop nest.

Each term goes in the outermost loop that binds its variables. Inner loops run in stages, since one
may need another's reduction; those of one stage with the same variable are one loop. A costly term
that two stages need is kept in a row buffer between them.
"""

import collections
import functools
from typing import NamedTuple

from ..ir.nodes import Node
from .collapse import collapse_loops
from .fusion import Group
from .lowering import Path
from .nests import AddToFold, FinishFold, Kernel, Let, Loop, StartFold, Statement, Store
from .terms import CHUNK, FOLD, READ, STRIDE, VARIABLE, Index, Term, Terms, walk

# Chunks of an inner loop that were shorter would share cache lines.
_SHORTEST_INNER_CHUNK = 256


class _Task(NamedTuple):
    path: Path  # the loops still to enter
    terms: tuple[Term, ...]
    statement: Store | AddToFold


def schedule(terms: Terms, group: Group) -> Kernel:
    writes, split = collapse_loops(terms, group.writes, group.jobs[0].split, group.scalar)
    scheduler = _Scheduler(terms, group)
    tasks = []
    for path, target, index, value in writes:
        offset = scheduler.offset(target, index) if target.is_array else terms.make(CHUNK)
        store = Store(target, offset, scheduler.flatten(value))
        tasks.append(_Task(path, (store.offset, store.value), store))
    body = scheduler.block(tasks, frozenset(), set())
    is_inner = split is not None and split.depth > 0 and split is writes[0].path[-1]
    return Kernel(
        group.nodes,
        body,
        split,
        scheduler.extent(split) if split else terms.one,
        _SHORTEST_INNER_CHUNK if is_inner else 1,
        scheduler.work(body),
        scheduler.scratch,
    )


class _Scheduler:
    def __init__(self, terms: Terms, group: Group) -> None:
        self.terms = terms
        self.scalar = group.scalar
        self.flatten = terms.rewriter(self._flat_read)
        self.scratch: dict[Node, Term] = {}

    def _flat_read(self, term: Term) -> Term | None:
        is_read = term.op is READ
        return self.terms.read(term.attr, (self.offset(term.attr, term.args),)) if is_read else None

    def offset(self, array: Node, index: Index) -> Term:
        terms, type = self.terms, array.array_type
        parts, stride = [], terms.one
        for count, axis in enumerate(reversed(type.order)):
            if count >= type.packed:
                stride = terms.make(STRIDE, (), (array, axis))
            parts.append(terms.multiply(index[axis], stride))
            stride = terms.multiply(stride, self.scalar(array.shape[axis]))
        return functools.reduce(terms.add, reversed(parts))

    def extent(self, variable: Term) -> Term:
        return functools.reduce(self.terms.multiply, variable.factors)

    def work(self, body: list[Statement]) -> Term:
        terms = self.terms
        own = sum(s.term.cost if isinstance(s, Let) else 1 for s in body)
        loops = (terms.multiply(s.extent, self.work(s.body)) for s in body if isinstance(s, Loop))
        return functools.reduce(terms.add, loops, terms.literal(own))

    def block(
        self, tasks: list[_Task], bound: frozenset[Term], known: set[Term]
    ) -> list[Statement]:
        """The statements for `tasks` inside the loops `bound`, where `known` are computed."""
        needed = list(walk((t for task in tasks for t in task.terms), skip=known.__contains__))
        here = [term for term in needed if term.free <= bound and term.op is not VARIABLE]
        ready: dict[Term, int] = {}  # after how many stages each term can be computed
        for term in needed:
            opens_loop = term.op is FOLD and term.free <= bound
            ready[term] = max((ready.get(arg, 0) for arg in term.args), default=0) + opens_loop
        stages: dict[int, list[_Task]] = collections.defaultdict(list)
        for task in tasks:
            if task.path:
                stages[max(ready.get(term, 0) for term in task.terms)].append(task)
        for fold in (term for term in here if term.op is FOLD):
            stages[ready[fold] - 1].append(_Task(fold.args[1:], fold.args[:1], AddToFold(fold)))

        body: list[Statement] = []
        known = known | set(here)
        for stage in range(max([0, *ready.values()]) + 1):
            for term in here:
                if ready[term] == stage:
                    body.append(FinishFold(term) if term.op is FOLD else Let(term))
            body += [StartFold(t) for t in here if t.op is FOLD and ready[t] == stage + 1]
            by_variable: dict[Term, list[_Task]] = collections.defaultdict(list)
            for task in stages[stage]:
                by_variable[task.path[0]].append(task._replace(path=task.path[1:]))
            for variable, inner in by_variable.items():
                inside = self.block(inner, bound | {variable}, known)
                body.append(Loop(variable, self.extent(variable), inside))
        return body + [task.statement for task in tasks if not task.path]
