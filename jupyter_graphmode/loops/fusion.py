"""Gathers successive array operations into kernels, and stores what would be computed too often.

Operations share a kernel if they share their outermost loop and nothing between them needs a
result. What one of them stores, the next takes straight from the term that computed it.
"""

import collections
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ..ir.control import ASSUME, CHECKPOINT, GUARD
from ..ir.nodes import CONSTANT, FuncGraph, Node
from ..ops import elementwise as e
from ..ops.builder import is_arithmetic, representative
from ..ops.folding import known
from ..ops.primitives import ASSIGN, EMPTY, FILL, REDUCE, RESULT
from .aliasing import Aliasing
from .lowering import Job, Lowering, NeedsMemory, Write, is_costly
from .storage import is_formula, must_be_stored, overwritten_formulas
from .terms import FOLD, LITERAL, READ, Index, Term, Terms, walk
from .timeline import Timeline


@dataclass
class Group:
    """Operations that run as one kernel, where the last of them stands."""

    jobs: list[Job]
    scalar: Callable[[Node], Term]  # what each scalar is, given the guards that hold here
    writes: list[Write] = field(default_factory=list)

    @property
    def nodes(self) -> list[Node]:
        return [job.node for job in self.jobs]


def needs_no_kernel(node: Node) -> bool:
    """Whether the allocator can make the array: zeroed pages cost nothing until they are used."""
    return node.op in (EMPTY, RESULT) or (
        node.op is FILL
        and known(node.args[0]) is not None
        and not any(node.dtype.type(node.args[0].attr).tobytes())
    )


class Fusion:
    def __init__(self, graph: FuncGraph, timeline: Timeline, aliasing: Aliasing) -> None:
        self.timeline = timeline
        self.aliasing = aliasing
        self.terms = Terms()
        self.stored = must_be_stored(graph, timeline)
        self.groups: list[Group] = []
        while True:
            self.stored = overwritten_formulas(timeline, aliasing, self.stored)
            self.groups = []
            try:
                self._gather(graph, {})
                self._check_repeats()
            except NeedsMemory as needs:
                assert needs.node not in self.stored
                self.stored.add(needs.node)
            else:
                return

    def _gather(self, graph: FuncGraph, equal: dict[Node, Node]) -> None:
        open_group: Group | None = None
        for node in graph.nodes:
            if open_group and self._ends(open_group, node):
                open_group = None
            if node.op is GUARD or node.op is ASSUME:
                equal = self._with_equality(equal, node.args[0])
            for inner in node.graphs:
                self._gather(inner, equal)
            if not self._runs_here(node):
                continue
            lowering = Lowering(self.terms, self.stored, equal)
            for job in lowering.jobs(node):
                if node.op is ASSIGN and self._reads_what_it_writes(job):
                    raise NeedsMemory(node.args[1])
                if not (open_group and self._join(open_group, job)):
                    open_group = Group([job], lowering.scalar, list(job.writes))
                    self.groups.append(open_group)

    def _runs_here(self, node: Node) -> bool:
        if node in self.stored:
            return not needs_no_kernel(node)
        return node.op is ASSIGN or (node.op is REDUCE and not node.is_array)

    def _ends(self, group: Group, node: Node) -> bool:
        if node.op is CHECKPOINT:
            return False
        if any(arg in group.nodes for arg in node.inputs if not arg.is_array):
            return True
        return not (self._runs_here(node) or is_arithmetic(node) or is_formula(node, self.stored))

    def _with_equality(self, equal: dict[Node, Node], condition: Node) -> dict[Node, Node]:
        if condition.op is not e.EQUAL or condition.args[0].dtype.kind != "i":
            return equal
        sides = [representative(side, equal) for side in condition.args]
        older, newer = sorted(sides, key=lambda node: self.timeline.position.get(node, -1))
        return equal if newer is older or newer.op is CONSTANT else {**equal, newer: older}

    def _reads_what_it_writes(self, job: Job) -> bool:
        """`a[s] = rhs` reads all of `rhs` first; in place, each element may read only itself."""
        places = {write.index for write in job.writes}
        for write in job.writes:
            for read in _reads([write]):
                if read.attr is not write.target:
                    if self.aliasing.may_alias(read.attr, write.target):
                        return True
                elif read.args != write.index and not all(_apart(read.args, p) for p in places):
                    return True
        return False

    def _join(self, group: Group, job: Job) -> bool:
        first = group.jobs[0]
        if job.split is not first.split or job.alone or first.alone:
            return False
        made = {
            self.terms.read(w.target, w.index): w.value for w in group.writes if w.target.is_array
        }
        forward = self.terms.rewriter(made.get)
        writes = [replace(write, value=forward(write.value)) for write in job.writes]
        own_reads = walk((write.value for write in job.writes), skip=made.__contains__)
        if self._clashes([read for read in own_reads if read.op is READ], group.writes):
            return False
        everything = [*group.writes, *writes]
        clashes = self._clashes(_reads(everything) + list(made), writes)
        clashes += self._clashes(_reads(writes), group.writes)
        if clashes and not _one_element_at_a_time(everything, clashes):
            return False
        group.jobs.append(job)
        group.writes += writes
        return True

    def _clashes(self, reads: list[Term], writes: list[Write]) -> list[tuple[Term, Write]]:
        return [
            (read, write)
            for write in writes
            if write.target.is_array
            for read in reads
            if self.aliasing.may_alias(read.attr, write.target)
        ]

    def _check_repeats(self) -> None:
        """Store the last costly formula whose elements are computed in several places."""
        copies: dict[Node, dict[tuple[int, Index], Term]] = collections.defaultdict(dict)
        for number, group in enumerate(self.groups):
            for job in group.jobs:
                for node, places in job.places.items():
                    copies[node].update(((number, place), term) for place, term in places.items())
        costly = [
            node
            for node, terms in copies.items()
            if len(terms) > 1 and any(map(is_costly, terms.values()))
        ]
        if costly:
            raise NeedsMemory(max(costly, key=self.timeline.position.__getitem__))


def _reads(writes: list[Write]) -> list[Term]:
    return [term for term in walk(write.value for write in writes) if term.op is READ]


def _apart(left: Index, right: Index) -> bool:
    pairs = zip(left, right, strict=True)
    return any(one.op is other.op is LITERAL and one is not other for one, other in pairs)


def _one_element_at_a_time(writes: list[Write], clashes: list[tuple[Term, Write]]) -> bool:
    """Whether one loop nest reads each clashing element only in the step that then writes it."""
    if len({write.path for write in writes}) > 1:
        return False
    if any(term.op is FOLD for term in walk(write.value for write in writes)):
        return False
    return all(
        read.attr is write.target and (read.args == write.index or _apart(read.args, write.index))
        for read, write in clashes
    )
