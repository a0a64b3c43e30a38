"""Arranges a group's writes as one loop nest.

Each term goes in the outermost loop that binds its variables. Inner loops run in stages, since one
may need another's reduction; those of one stage with the same variable are one loop. A costly term
that two stages need is kept in a row buffer between them.
"""

import collections
import functools
import itertools
from typing import NamedTuple

from ..ir.nodes import PARAMETER, Node
from ..ir.types import INT, ArrayType, DType
from ..ops.primitives.arrays import EMPTY, SCATTER
from . import nests
from .lowering.arrays import Path, Write, is_costly, terms_in
from .machines import Machine
from .terms import (
    CHUNK,
    READ,
    REDUCTION,
    RUNNING,
    SCALAR,
    STRIDE,
    TILE_SHIFT,
    VARIABLE,
    Index,
    Term,
    Terms,
    steps_with,
    walk,
)
from .transforms.collapsing import collapse_loops
from .transforms.fusion import Group
from .transforms.pipeline import NEST_TRANSFORMS
from .transforms.step_blocking import Steps, masks_of
from .transforms.unroll_and_jam import jam_loops

# Chunks of an inner loop that were shorter would share cache lines.
_SHORTEST_INNER_CHUNK = 256
_SHORTEST_SHARE = 16  # so that the shares are small beside what they total
_CACHE_LINE = 128
_ROWS_WITH_LOOPS, _STRIDED_ROWS, _MASKED_ELEMENTS, _ELEMENTS = 4, 8, 64, 512


class _Task(NamedTuple):
    path: Path  # the loops still to enter
    terms: tuple[Term, ...]
    statement: nests.Statement


def schedule(
    terms: Terms, group: Group, unseen: set[Node], machine: Machine, steps: Steps | None = None
) -> nests.Kernel:
    """`unseen` are the arrays that the group makes and that nothing after it needs."""
    if steps:
        return _in_blocks(_Scheduler(terms, group, machine), group, steps, unseen)
    flat = [write for phase in group.phases for write in phase]
    flat, split = collapse_loops(terms, flat, group.jobs[0].split, group.scalar)
    scheduler = _Scheduler(terms, group, machine)
    local = scheduler.localise(unseen, flat, split if len(group.phases) > 1 else None)
    remaining, bodies = iter(flat), []
    for phase in group.phases:
        writes = itertools.islice(remaining, len(phase))
        tasks = [scheduler.task(w) for w in writes if w.target not in local - set(scheduler.tiled)]
        bodies.append(scheduler.block(tasks, frozenset(), set()))
    body = bodies[0] if len(bodies) == 1 else _tiled(bodies, scheduler.tile)
    is_inner = split is not None and split.depth > 0 and split is flat[0].path[-1]
    shortest = _SHORTEST_INNER_CHUNK if is_inner else _SHORTEST_SHARE if scheduler.shares else 1
    is_ordered = any(term.op is RUNNING for term in terms_in(flat))
    work = scheduler.work(body)
    for transform in NEST_TRANSFORMS if machine.has_caches else ():
        body = transform(terms, body)
    return nests.Kernel(
        group.nodes,
        body,
        split,
        scheduler.extent(split) if split else terms.one,
        shortest,
        work,
        scheduler.scratch,
        group.apart,
        in_order=is_ordered or group.nodes[0].op is SCATTER,
        tile=scheduler.tile.attr if len(bodies) > 1 else None,
        local=local,
        shares=scheduler.shares,
    )


def _in_blocks(
    scheduler: "_Scheduler", group: Group, steps: Steps, unseen: set[Node]
) -> nests.Kernel:
    terms, first = scheduler.terms, len(steps.copies)
    flat, split = collapse_loops(
        terms, [*steps.copies, *steps.writes], group.jobs[0].split, group.scalar
    )
    assert split
    local = scheduler.localise(unseen, flat, None)
    copies, writes = flat[:first], [write for write in flat[first:] if write.target not in local]
    tasks = list(map(scheduler.task, writes))
    for mask, path in masks_of(terms, writes, steps.variable).items():
        tasks.append(_Task(path, (term := scheduler.flatten(mask),), nests.Note(term)))
    step = scheduler.block(tasks, frozenset([steps.variable]), set())
    repeat = nests.Repeat(steps.variable, scheduler.extent(steps.variable), step)
    start = scheduler.block(list(map(scheduler.task, copies)), frozenset(), set())
    rows = _rows_in_block(step, split)
    return nests.Kernel(
        group.nodes,
        jam_loops(terms, [nests.Tiles(terms.literal(rows), [*start, repeat])]),
        split,
        scheduler.extent(split),
        min(rows, _MASKED_ELEMENTS),
        scheduler.work(step),
        scheduler.scratch,
        group.apart,
        steps=steps.count,
        local=local,
    )


def _rows_in_block(step: list[nests.Statement], split: Term) -> int:
    """Few enough for the first-level cache, and enough to fill the processor's pipelines."""
    statements = list(nests.statements_in(step))
    if sum(isinstance(one, nests.Loop) for one in statements) > 1:
        return _ROWS_WITH_LOOPS
    if not any(steps_with(store.offset, split) for store in nests.stores_in(step)):
        return _STRIDED_ROWS
    has_mask = any(isinstance(one, nests.Note) for one in statements)
    return _MASKED_ELEMENTS if has_mask else _ELEMENTS


def _tiled(bodies: list[list[nests.Statement]], rows: Term) -> list[nests.Statement]:
    """Each body is one loop, with what it needs before it and what it totals after it."""
    before: list[nests.Statement] = []
    loops: list[nests.Statement] = []
    after: list[nests.Statement] = []
    for body in bodies:
        count = len(loops)
        for statement in body:
            has_begun = len(loops) > count
            (loops if isinstance(statement, nests.Loop) else after if has_begun else before).append(
                statement
            )
    return [*before, nests.Tiles(rows, loops), *after]


class _Scheduler:
    def __init__(self, terms: Terms, group: Group, machine: Machine) -> None:
        self.terms, self.machine = terms, machine
        self.scalar = group.scalar
        self.flatten = terms.rewriter(self._flat_read)
        self.scratch: dict[Node, Term] = {}
        self.shares: dict[Node, Node] = {}
        self.tile = terms.make(SCALAR, (), Node(PARAMETER, type=INT, name="tile"))
        self.tiled: dict[Node, tuple[Node, int]] = {}  # the buffer of tiles, and the axis of rows

    def localise(self, unseen: set[Node], writes: list[Write], split: Term | None) -> set[Node]:
        """The arrays that need no memory, or only one tile for each chunk."""
        terms, local = self.terms, set()
        reads = [term for term in terms_in(writes) if term.op is READ]
        for array in dict.fromkeys(
            w.target for w in writes if w.target in unseen and not w.is_total
        ):
            places = [read.args for read in reads if read.attr is array]
            if not places:
                local.add(array)
                continue
            places += (write.index for write in writes if write.target is array)
            moving = (
                a for a in array.array_type.order if any(p[a] is not terms.zero for p in places)
            )
            axis = next(moving, None)
            if axis is not None and all(place[axis] is split for place in places):
                row = tuple(
                    terms.one if one == axis else terms.zero for one in range(len(array.shape))
                )
                length = terms.multiply(self.tile, self.offset(array, row))
                self.tiled[array] = self._buffer(array.dtype, length, array.name), axis
                local.add(array)
        return local

    def _buffer(self, dtype: DType, length: Term, name: str) -> Node:
        buffer = Node(EMPTY, type=ArrayType.dense(dtype, (0, 1)), name=name)
        self.scratch[buffer] = length
        return buffer

    def task(self, write: Write) -> _Task:
        terms, target = self.terms, write.target
        if not target.is_array:
            place = target, terms.make(CHUNK)
        else:
            place = self._place(target, write.index)
        if write.is_share:
            if target not in self.shares:
                size = functools.reduce(terms.multiply, map(self.scalar, target.shape))
                length = terms.add(size, terms.literal(_CACHE_LINE // target.dtype.itemsize))
                self.shares[target] = self._buffer(target.dtype, length, "shares")
            shares = self.shares[target]
            start = terms.multiply(terms.make(CHUNK), self.scratch[shares])
            place = shares, terms.add(start, place[1])
        store = nests.Store(*place, self.flatten(write.value))
        needed = store.offset, store.value
        if write.condition:
            condition = self.flatten(write.condition)
            return _Task(write.path, (*needed, condition), nests.StoreIf(store, condition))
        return _Task(
            write.path, needed, nests.Update(store, write.combine) if write.combine else store
        )

    def _place(self, array: Node, index: Index) -> tuple[Node, Term]:
        """The memory that holds an element, and its offset there."""
        buffer, axis = self.tiled.get(array, (array, None))
        parts = list(map(self.flatten, index))
        if axis is not None:
            parts[axis] = self.terms.add(parts[axis], self.terms.make(TILE_SHIFT))
        return buffer, self.offset(array, tuple(parts))

    def _flat_read(self, term: Term) -> Term | None:
        if term.op is not READ:
            return None
        array, offset = self._place(term.attr, term.args)
        return self.terms.read(array, (offset,))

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

    def work(self, body: list[nests.Statement]) -> Term:
        terms = self.terms
        body = [inner for s in body for inner in (s.body if isinstance(s, nests.Tiles) else [s])]
        own = sum(s.term.cost if isinstance(s, nests.Let) else 1 for s in body)
        loops = (
            terms.multiply(s.extent, self.work(s.body)) for s in body if isinstance(s, nests.Loop)
        )
        return functools.reduce(terms.add, loops, terms.literal(own))

    def block(
        self, tasks: list[_Task], bound: frozenset[Term], known: set[Term]
    ) -> list[nests.Statement]:
        """The statements for `tasks` inside the loops `bound`, where `known` are computed."""
        needed = list(walk((t for task in tasks for t in task.terms), skip=known.__contains__))
        here = [term for term in needed if term.free <= bound and term.op is not VARIABLE]
        ready: dict[Term, int] = {}  # after how many stages each term can be computed
        for term in needed:
            opens_loop = term.op is REDUCTION and term.free <= bound
            ready[term] = max((ready.get(arg, 0) for arg in term.args), default=0) + opens_loop
        stages: dict[int, list[_Task]] = collections.defaultdict(list)
        for task in tasks:
            if task.path:
                stages[max(ready.get(term, 0) for term in task.terms)].append(task)
        for total in (term for term in here if term.op is REDUCTION):
            stages[ready[total] - 1].append(
                _Task(total.args[1:], total.args[:1], nests.AddToReduction(total))
            )

        known = known | set(here)
        loops = {stage: _by_variable(inner) for stage, inner in sorted(stages.items())}
        reloads = self._share_rows(loops, known) if bound and self.machine.has_caches else {}
        body: list[nests.Statement] = []
        for stage in range(max([0, *ready.values()]) + 1):
            for term in here:
                if ready[term] == stage:
                    body.append(
                        nests.FinishReduction(term) if term.op is REDUCTION else nests.Let(term)
                    )
            body += [
                nests.StartReduction(t) for t in here if t.op is REDUCTION and ready[t] == stage + 1
            ]
            for variable, inner in loops.get(stage, {}).items():
                kept = reloads.get((stage, variable), [])
                inside = self.block(inner, bound | {variable}, known | {r.term for r in kept})
                running = (
                    t for t in walk(t for task in inner for t in task.terms) if t.op is RUNNING
                )
                body += [nests.StartReduction(term) for term in running if term.args[1] is variable]
                body.append(nests.Loop(variable, self.extent(variable), [*kept, *inside]))
        return body + [task.statement for task in tasks if not task.path]

    def _share_rows(
        self, loops: dict[int, dict[Term, list[_Task]]], known: set[Term]
    ) -> dict[tuple[int, Term], list[nests.Reload]]:
        """What each innermost loop should reload. The loop that computes it is told to keep it."""
        computed_by: dict[Term, list[_Task]] = {}
        rows: dict[Term, nests.Reload] = {}
        reloads: dict[tuple[int, Term], list[nests.Reload]] = {}

        def is_worth_keeping(term: Term) -> bool:
            return term in computed_by and is_costly(term, known)

        for stage, by_variable in loops.items():
            for variable, tasks in by_variable.items():
                if variable.is_ragged or any(task.path for task in tasks):
                    continue
                roots = [term for task in tasks for term in task.terms]
                fresh = list(walk(roots, lambda term: term in known or is_worth_keeping(term)))
                used = dict.fromkeys([*roots, *(arg for term in fresh for arg in term.args)])
                for term in filter(is_worth_keeping, used):
                    if term not in rows:
                        rows[term] = kept = self._row_for(term, variable)
                        store = nests.Store(kept.row, kept.offset, term)
                        computed_by[term].append(_Task((), (term,), store))
                    reloads.setdefault((stage, variable), []).append(rows[term])
                inner = {one for term in fresh if term.op is REDUCTION for one in term.args[1:]}
                own = (term for term in fresh if term.free.isdisjoint(inner))
                computed_by |= {t: tasks for t in own if t.op is REDUCTION or t.is_arithmetic}
        return reloads

    def _row_for(self, term: Term, variable: Term) -> nests.Reload:
        length = self.extent(variable)
        row = self._buffer(term.dtype, length, "row")
        start = self.terms.multiply(self.terms.make(CHUNK), length)
        return nests.Reload(term, row, self.terms.add(start, variable))


def _by_variable(tasks: list[_Task]) -> dict[Term, list[_Task]]:
    """The tasks of each loop, once that loop is entered."""
    loops: dict[Term, list[_Task]] = {}
    for task in tasks:
        loops.setdefault(task.path[0], []).append(task._replace(path=task.path[1:]))
    return loops
