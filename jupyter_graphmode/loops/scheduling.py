"""Arranges a group's writes as one loop nest.

Each term goes in the outermost loop that binds its variables. Inner loops run in stages, since one
may need another's reduction; those of one stage with the same variable are one loop. A costly term
that two stages need is kept in a row buffer between them.
"""

import collections
import functools
from typing import NamedTuple

from ..ir.nodes import Node
from ..ir.types import ArrayType
from ..ops.elementwise import Elementwise
from ..ops.primitives import EMPTY
from .collapse import collapse_loops
from .fusion import Group
from .lowering import CHEAP, Path
from .nests import AddToFold, FinishFold, Kernel, Let, Loop, Reload, StartFold, Statement, Store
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
    for write in writes:
        target = write.target
        offset = scheduler.offset(target, write.index) if target.is_array else terms.make(CHUNK)
        store = Store(target, offset, scheduler.flatten(write.value))
        tasks.append(_Task(write.path, (store.offset, store.value), store))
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

        known = known | set(here)
        loops = {stage: _by_variable(inner) for stage, inner in sorted(stages.items())}
        reloads = self._share_rows(loops, known) if bound else {}
        body: list[Statement] = []
        for stage in range(max([0, *ready.values()]) + 1):
            for term in here:
                if ready[term] == stage:
                    body.append(FinishFold(term) if term.op is FOLD else Let(term))
            body += [StartFold(t) for t in here if t.op is FOLD and ready[t] == stage + 1]
            for variable, inner in loops.get(stage, {}).items():
                kept = reloads.get((stage, variable), [])
                inside = self.block(inner, bound | {variable}, known | {r.term for r in kept})
                body.append(Loop(variable, self.extent(variable), [*kept, *inside]))
        return body + [task.statement for task in tasks if not task.path]

    def _share_rows(
        self, loops: dict[int, dict[Term, list[_Task]]], known: set[Term]
    ) -> dict[tuple[int, Term], list[Reload]]:
        """What each innermost loop should reload. The loop that computes it is told to keep it."""
        computed_by: dict[Term, list[_Task]] = {}
        rows: dict[Term, Reload] = {}
        reloads: dict[tuple[int, Term], list[Reload]] = {}

        def is_worth_keeping(term: Term) -> bool:
            return (
                term in computed_by
                and sum(t.cost for t in walk([term], known.__contains__)) > CHEAP
            )

        for stage, by_variable in loops.items():
            for variable, tasks in by_variable.items():
                if any(task.path for task in tasks):
                    continue
                roots = [term for task in tasks for term in task.terms]
                fresh = list(walk(roots, lambda term: term in known or is_worth_keeping(term)))
                used = dict.fromkeys([*roots, *(arg for term in fresh for arg in term.args)])
                for term in filter(is_worth_keeping, used):
                    if term not in rows:
                        rows[term] = kept = self._row_for(term, variable)
                        store = Store(kept.row, kept.offset, term)
                        computed_by[term].append(_Task((), (term,), store))
                    reloads.setdefault((stage, variable), []).append(rows[term])
                if not any(term.op is FOLD for term in fresh):
                    computed_by |= {t: tasks for t in fresh if isinstance(t.op, Elementwise)}
        return reloads

    def _row_for(self, term: Term, variable: Term) -> Reload:
        row = Node(EMPTY, type=ArrayType.dense(term.dtype, (0, 1)), name="row")
        length = self.scratch[row] = self.extent(variable)
        start = self.terms.multiply(self.terms.make(CHUNK), length)
        return Reload(term, row, self.terms.add(start, variable))


def _by_variable(tasks: list[_Task]) -> dict[Term, list[_Task]]:
    """The tasks of each loop, once that loop is entered."""
    loops: dict[Term, list[_Task]] = {}
    for task in tasks:
        loops.setdefault(task.path[0], []).append(task._replace(path=task.path[1:]))
    return loops
