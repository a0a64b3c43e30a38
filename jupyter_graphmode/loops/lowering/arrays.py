"""Lowers one array operation to loops, computing its operands element by element where it stands.

A reduction among the operands opens an inner loop. That is efficient exactly when its result
depends on the outermost loops and no others, as in "sum each row, then scale it"; otherwise it must
be stored first. Tiny axes are unrolled.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...ir.nodes import CONSTANT, Node, Op
from ...ir.types import BOOL
from ...ops.builder import representative
from ...ops.primitives import arrays as p
from ...ops.primitives.elementwise import ADD, CAST, EQUAL, POSITIVE, SELECT, Elementwise
from ...ops.primitives.folding import known
from ..analysis.storage import is_lazy
from ..machines import Machine
from ..terms import LITERAL, REDUCTION, SCALAR, VARIABLE, WRAP, Index, Term, Terms, walk
from .narrowing import Narrowing

_CHEAP = 8  # a lazy array that costs no more than this is computed again rather than stored
_TRANSCENDENTAL = 20
_MAX_UNROLLED, _LANES = 16, 8
_MAX_PLACES = 16  # a chain of stencils would otherwise double the terms at each link

ADDING = p.Reduction(ADD, np.add, (), False)

Path = tuple[Term, ...]  # loop variables, outermost first
# Where a job computes each lazy array. The unrolled copies along a tiny axis count as one place.
Places = dict[Node, dict[Index, Term]]


class NeedsMemory(Exception):
    def __init__(self, node: Node) -> None:
        self.node = node


@dataclass(frozen=True)
class Write:
    """`target[index] = value` inside the loops `path`.

    If the target is a scalar, the value is one chunk's share of that reduction.
    """

    path: Path
    target: Node
    index: Index
    value: Term
    combine: Elementwise | None = None  # with what the element holds
    condition: Term | None = None
    is_share: bool = False  # it goes to the chunk's own copy of the target

    @property
    def terms(self) -> tuple[Term, ...]:
        return *self.index, self.value, *filter(None, [self.condition])

    @property
    def is_total(self) -> bool:
        """Whether the target has its value only once the kernel has finished."""
        return self.is_share or not self.target.is_array

    def rewritten(self, rewrite: Callable[[Term], Term]) -> Write:
        index, condition = (
            tuple(map(rewrite, self.index)),
            self.condition and rewrite(self.condition),
        )
        return replace(self, index=index, value=rewrite(self.value), condition=condition)


class Job(NamedTuple):
    """The work of one array operation."""

    node: Node
    writes: list[Write]
    split: Term | None  # the loop whose range threads can share
    places: Places
    alone: bool = False
    needs_own_phase: bool = False  # it writes each element many times


JobRules = dict[Op, Callable[["Lowering", Node], list[Job]]]
ElementRules = dict[Op, Callable[["Lowering", Node, Index, Path], Term]]


class Rules(NamedTuple):
    """How the primitives that are not lowered here make their jobs, or compute one element."""

    jobs: JobRules
    elements: ElementRules


def terms_in(writes: Iterable[Write]) -> Iterator[Term]:
    return walk(term for write in writes for term in write.terms)


def needs_vectors(term: Term) -> bool:
    """Whether the operation is many times slower in a loop that holds another loop."""
    op = term.op
    return (
        isinstance(op, Elementwise)
        and op.vectorises
        and op.cost >= _TRANSCENDENTAL
        and bool(term.free)
    )


def is_costly(term: Term, computed: Container[Term] = ()) -> bool:
    parts = walk([term], computed.__contains__)
    costs = (_CHEAP + 1 if part.op is REDUCTION else part.cost for part in parts)
    return any(total > _CHEAP for total in itertools.accumulate(costs))


class Lowering:
    def __init__(
        self,
        terms: Terms,
        stored: set[Node],
        equal: Mapping[Node, Node],
        machine: Machine,
        rules: Rules,
    ) -> None:
        self.terms, self.stored, self.equal = terms, stored, equal
        self.machine, self.rules = machine, rules
        self._narrowing = Narrowing(terms)
        self._reductions: dict[Term, Node] = {}
        self._computed: dict[tuple[Node, Index], Term] = {}
        self.places: Places = {}
        self._split_depth = 0  # of the loop that threads share

    def scalar(self, node: Node) -> Term:
        node = representative(node, self.equal)
        if node.op is CONSTANT:
            return self.terms.literal(node.attr, node.dtype)
        return self.terms.make(SCALAR, (), node, node.dtype)

    def forget(self) -> None:
        """Begin another job."""
        self._computed, self.places, self._split_depth = {}, {}, 0

    def jobs(self, node: Node) -> list[Job]:
        self.forget()
        if node.op in self.rules.jobs:
            return self.rules.jobs[node.op](self, node)
        if node.op is p.REDUCE and not node.is_array:
            value = self._reduction(node, {}, node.attr.axes, ())
            reductions = [term for term in walk([value]) if term.op is REDUCTION and not term.free]
            split = value.args[1] if reductions == [value] else None
            return [Job(node, [Write((), node, (), value)], split, self.places)]
        if node.op is p.REDUCE and (outer := self._outer_axes(node)):
            return self._accumulation(node, outer)
        target = node.args[0] if node.op is p.ASSIGN else node
        path, points = self.loops(target, target.array_type.order, ())
        writes = []
        for point in points:
            index = in_order(point)
            if node.op is p.ASSIGN:
                value = self.element(node.args[1], index, path)
            else:
                value = self._compute(node, index, path)
            writes.append(Write(path, *self.locate(target, index), value))
        if node.op is p.REDUCE and not path and (split := self._loop_of_all(writes)):
            shares = [replace(write, combine=node.attr.combine, is_share=True) for write in writes]
            return [Job(node, shares, split, self.places)]
        return [Job(node, writes, path[0] if path else None, self.places)]

    def _loop_of_all(self, writes: list[Write]) -> Term | None:
        """The loop that threads can share, if the values are its totals and need no others."""
        totals = {term for term in terms_in(writes) if term.op is REDUCTION and not term.free}
        loop, *others = {term.args[1] for term in totals} or [None]
        are_alone = totals == {write.value for write in writes} and len(totals) == len(writes)
        is_long = loop and not all(factor.op is LITERAL for factor in loop.factors)
        return (
            loop if is_long and are_alone and not others and self.machine.has_few_threads else None
        )

    def loops(
        self, array: Node, axes: Sequence[int], outer: Path, unroll: bool = True
    ) -> tuple[Path, Iterator[dict[int, Term]]]:
        """Loops over `axes` inside `outer`, and an index into those axes for each unrolled copy."""
        path, copies = outer, 1
        choices: list[Sequence[Term]] = []
        for axis in axes:
            extent = self.scalar(array.shape[axis])
            if (
                (unroll or extent is self.terms.one)
                and self._is_tiny(extent)
                and copies * extent.attr <= _MAX_UNROLLED
            ):
                copies *= extent.attr
                choices.append([self.terms.literal(k) for k in range(extent.attr)])
            else:
                path = (*path, self.terms.variable(len(path), (extent,)))
                choices.append(path[-1:])
        return path, (dict(zip(axes, point, strict=True)) for point in itertools.product(*choices))

    def _is_tiny(self, extent: Term) -> bool:
        """Too short to fill a vector, so that it is the loop round it that should be vectorised."""
        most = _LANES - 1 if self.machine.vectorises_inner_loops else p.TINY_EXTENT
        return extent.op is LITERAL and 0 < extent.attr <= most

    def locate(self, array: Node, index: Index) -> tuple[Node, Index]:
        if array.op is not p.VIEW:
            return array, index
        base, starts, steps, axes = p.ViewParts.of(array)
        offsets = (
            self.terms.zero if axis is None else self.terms.multiply(index[axis], self.scalar(step))
            for step, axis in zip(steps, axes, strict=True)
        )
        return base, tuple(map(self.terms.add, offsets, map(self.scalar, starts)))

    def element(self, array: Node, index: Index, path: Path) -> Term:
        array, index = self.locate(array, index)
        if not is_lazy(array, self.stored):
            return self.terms.read(array, index)
        if (array, index) not in self._computed:
            places = self.places.setdefault(array, {})
            if len(places) > _MAX_PLACES and is_costly(next(iter(places.values()))):
                raise NeedsMemory(array)
            self._computed[array, index] = self._compute(array, index, path)
            places[tuple(part for part in index if part.free)] = self._computed[array, index]
        term = self._computed[array, index]
        # An outer loop that the value does not depend on would compute it over and over.
        if term.free != frozenset(path[: len(term.free)]) and is_costly(term):
            raise NeedsMemory(array)
        if (
            self.machine.vectorises_inner_loops
            and needs_vectors(term)
            and len(term.free) < len(path)
        ):
            raise NeedsMemory(array)
        return term

    def _compute(self, node: Node, index: Index, path: Path) -> Term:
        if node.op in self.rules.elements:
            return self.rules.elements[node.op](self, node, index, path)
        if node.op is p.FILL:
            return self.scalar(node.args[0])
        if node.op is p.IOTA:
            return index[0]
        if node.op is p.SHIFT:
            return self._shifted(node, index, path)
        if node.op is p.REDUCE:
            return self._reduced_element(node, index, path)
        operands = [self.operand(operand, index, path) for operand in node.args]
        if node.op in (CAST, POSITIVE) and operands[0].dtype == node.dtype:
            return operands[0]
        term = self._narrowing.make(node.op, operands, node.dtype)
        term.origin = node
        if self.machine.vectorises_inner_loops and self._reductions and needs_vectors(term):
            for part in walk([term], skip=lambda part: part.free != term.free):
                if part in self._reductions:
                    raise NeedsMemory(self._reductions[part])
        return term

    def _shifted(self, node: Node, index: Index, path: Path) -> Term:
        terms, (axis, mode), (array, shift, *constant) = self.terms, node.attr, node.args
        place = terms.add(index[axis], terms.multiply(terms.literal(-1), self.scalar(shift)))
        extent = self.scalar(array.shape[axis])
        if place.op is VARIABLE and place.factors == (extent,) and not place.is_ragged:
            return self.element(array, (*index[:axis], place, *index[axis + 1 :]), path)
        wrap = terms.make(WRAP, (place, extent), "edge" if constant else mode)
        inside = *index[:axis], terms.add(place, wrap), *index[axis + 1 :]
        value = self.element(array, inside, path)
        if not constant:
            return value
        is_inside = terms.make(EQUAL, (wrap, terms.zero), None, BOOL.dtype)
        return terms.make(SELECT, (is_inside, value, self.scalar(*constant)), None, node.dtype)

    def operand(self, operand: Node, index: Index, path: Path) -> Term:
        if not operand.is_array:
            return self.scalar(operand)
        aligned = zip(operand.shape, index[len(index) - len(operand.shape) :], strict=True)
        stretched = tuple(self.terms.zero if known(n) == 1 else i for n, i in aligned)
        return self.element(operand, stretched, path)

    def _kept_axes(self, node: Node) -> list[int | None]:
        """For each axis of a reduction's result, the operand's axis; None for a `keepdims` one."""
        axes = [None if axis in node.attr.axes else axis for axis in range(len(node.args[0].shape))]
        return axes if node.attr.keepdims else [axis for axis in axes if axis is not None]

    def _outer_axes(self, node: Node) -> list[int]:
        """The reduced axes that have a longer stride than some kept axis."""
        if not self.machine.has_few_threads:
            return []
        operand = node.args[0]
        long = [
            a for a in operand.array_type.order if not self._is_tiny(self.scalar(operand.shape[a]))
        ]
        while long and long[-1] in node.attr.axes:
            long.pop()
        return [axis for axis in long if axis in node.attr.axes]

    def _reduced_element(self, node: Node, index: Index, path: Path) -> Term:
        point = {a: i for a, i in zip(self._kept_axes(node), index, strict=True) if a is not None}
        used = frozenset().union(*(term.free for term in point.values()))
        outer = path[: len(used)]
        term = None
        if used == frozenset(outer) and not self._outer_axes(node):
            term = self._reduction(node, point, node.attr.axes, outer)
        # Outside the loop that threads share, each chunk would repeat it. Worse, its own loop might
        # have the same variable as that one, and so cover only the chunk's range.
        is_outside = bool(path) and len(used) <= self._split_depth
        if node not in self.stored and (term is None or (is_outside and is_costly(term))):
            raise NeedsMemory(node)
        assert term
        if term.op is REDUCTION and node not in self.stored:
            self._reductions[term] = node
        return term

    def _reduction(
        self,
        node: Node,
        point: dict[int, Term],
        axes: Sequence[int],
        outer: Path,
        is_part: bool = False,
    ) -> Term:
        operand, how = node.args[0], node.attr
        path, points = self.loops(
            operand, [a for a in operand.array_type.order if a in axes], outer
        )
        if how.is_unrolled and self.machine.vectorises_inner_loops and len(axes) == 1:
            steps = map(self.terms.literal, range(operand.shape[axes[0]].attr))
            path, points = outer, ({axes[0]: step} for step in steps)
        indices = (tuple((point | inner)[a] for a in range(len(operand.shape))) for inner in points)
        elements = [self.element(operand, index, path) for index in indices]
        if len(path) == len(outer) and how.ufunc.identity is not None and not is_part:
            elements.insert(0, self.terms.literal(how.identity(node.dtype), node.dtype))
        term = functools.reduce(functools.partial(self.combined, node), elements)
        if len(path) == len(outer):
            return term
        plain = p.Reduction(how.combine, how.ufunc, (), False)
        reduction = self.terms.make(REDUCTION, (term, *path[len(outer) :]), plain, node.dtype)
        reduction.origin = node
        return reduction

    def combined(self, node: Node, left: Term, right: Term) -> Term:
        term = self.terms.make(node.attr.combine, (left, right), None, node.dtype)
        term.origin = node
        return term

    def _accumulation(self, node: Node, outer: list[int]) -> list[Job]:
        """Adds whole rows into the result, as NumPy does, so that memory is read in order."""
        operand, terms = node.args[0], self.terms
        inner = [axis for axis in node.attr.axes if axis not in outer]
        looped = [axis for axis in operand.array_type.order if axis not in inner]
        path, points = self.loops(operand, looped, ())
        writes = []
        for point in points:
            index = tuple(
                terms.zero if axis is None else point[axis] for axis in self._kept_axes(node)
            )
            in_shares = node.attr.has_few_results and path[0] not in index
            split = path[0] if in_shares else next(one for one in path if one in index)
            self._split_depth = split.depth
            share = self._reduction(node, point, inner, path, is_part=True)
            if in_shares:
                writes.append(Write(path, node, index, share, node.attr.combine, is_share=True))
            else:
                total = self.combined(node, terms.read(node, index), share)
                writes.append(Write(path, node, index, total))
        if in_shares:
            return [Job(node, writes, split, self.places, needs_own_phase=len(path) > 1)]
        adding = Job(node, writes, split, self.places, split.depth > 0, needs_own_phase=True)
        return [self._clearing(node), adding]

    def _clearing(self, node: Node) -> Job:
        identity = self.terms.literal(node.attr.identity(node.dtype), node.dtype)
        path, points = self.loops(node, node.array_type.order, ())
        writes = [Write(path, node, in_order(point), identity) for point in points]
        return Job(node, writes, path[0], {})


def in_order(point: Mapping[int, Term]) -> Index:
    return tuple(point[axis] for axis in range(len(point)))
