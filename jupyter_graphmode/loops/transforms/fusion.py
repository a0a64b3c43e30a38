"""Gathers successive array operations into kernels, and stores what would be computed too often.

Operations share a kernel if they share their outermost loop and nothing between them needs a
result. What one of them stores, the next takes straight from the term that computed it. If it
needs other elements of the same row, it begins a new *phase*: the kernel takes a few rows at a time
through each phase in turn, while they are in the cache.
"""

import collections
from collections.abc import Callable
from dataclasses import dataclass

from ...ir.control import ASSUME, FRAME_STATE, GUARD
from ...ir.nodes import CONSTANT, FuncGraph, Node
from ...ops.builder import is_arithmetic, representative
from ...ops.primitives import elementwise as e
from ...ops.primitives.arrays import ASSIGN, REDUCE, SCATTER, base_of
from ...ops.primitives.functions import INVOKE
from ...passes.utils.queries import long_axes
from ..analysis import storage
from ..analysis.aliasing import Aliasing
from ..analysis.timeline import Timeline
from ..lowering.arrays import Job, Lowering, NeedsMemory, Write, is_costly, needs_vectors, terms_in
from ..lowering.rules import rules_for
from ..machines import Machine
from ..terms import LITERAL, READ, REDUCTION, Index, Term, Terms, steps_with, walk

_MAX_PHASES = 8  # long kernels compile slowly
_NEEDS_TOTAL = "it comes after a use of the total that the kernel before computes"
_OTHER_ORDER = "they touch the same elements in different orders"


@dataclass
class Group:
    """Operations that run as one kernel, where the last of them stands."""

    jobs: list[Job]
    scalar: Callable[[Node], Term]  # what each scalar is, given the guards that hold here
    phases: list[list[Write]]
    apart: str  # why it did not join the group before it

    @property
    def nodes(self) -> list[Node]:
        return list(dict.fromkeys(job.node for job in self.jobs))


class Fusion:
    def __init__(
        self, graph: FuncGraph, timeline: Timeline, aliasing: Aliasing, machine: Machine
    ) -> None:
        self.machine, self.rules = machine, rules_for(machine)
        self.timeline = timeline
        self.aliasing = aliasing
        self.terms = Terms()
        self.stored = storage.must_be_stored(graph, timeline)
        self.groups: list[Group] = []
        while True:
            self.stored = storage.overwritten_lazy_arrays(timeline, aliasing, self.stored)
            self.groups = []
            self._phase_of: list[tuple[Job, int]] = []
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
        apart = ""
        for node in graph.nodes:
            if open_group and (apart := self._ends(open_group, node)):
                open_group = None
            if node.op is GUARD or node.op is ASSUME:
                equal = self._with_equality(equal, node.args[0])
            for inner in node.graphs:
                self._gather(
                    inner, {} if node.op is INVOKE else equal
                )  # it sees only what it names
            if not self._runs_here(node):
                continue
            lowering = Lowering(self.terms, self.stored, equal, self.machine, self.rules)
            for job in lowering.jobs(node):
                if node.op is ASSIGN and self._reads_what_it_writes(job):
                    raise NeedsMemory(self._least_to_store(*node.args))
                if node.op is SCATTER:
                    self._check_scatter(node)
                if not open_group or (apart := self._join(open_group, job)):
                    open_group = Group([job], lowering.scalar, [list(job.writes)], apart)
                    self.groups.append(open_group)
                self._phase_of.append((job, id(open_group.phases[-1])))

    def _runs_here(self, node: Node) -> bool:
        if node in self.stored:
            return not storage.needs_no_kernel(node)
        return node.op in (ASSIGN, SCATTER) or (node.op is REDUCE and not node.is_array)

    def _ends(self, group: Group, node: Node) -> str:
        """Why the group must run before the node, if it must."""
        if node.op is FRAME_STATE:
            return ""
        if any(arg in group.nodes for arg in node.inputs if not arg.is_array):
            return _NEEDS_TOTAL
        if self._runs_here(node) or is_arithmetic(node) or storage.is_lazy(node, self.stored):
            return ""
        return "a check, a branch, a call or scalar code stands between them"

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
                elif not all(_meet_in_one_step(read.args, place) for place in places):
                    return True
        return False

    def _least_to_store(self, target: Node, values: Node) -> Node:
        """A part of the right side that reads the target and has fewer axes, or else all of it."""
        for part in storage.lazy_arrays_under(values, self.stored):
            if long_axes(part) < long_axes(values) and self._may_read(part, target):
                return part
        return values

    def _check_scatter(self, node: Node) -> None:
        target, *operands = node.args
        for operand in operands:
            if operand.is_array and operand not in self.stored and self._may_read(operand, target):
                raise NeedsMemory(base_of(operand))

    def _may_read(self, array: Node, target: Node) -> bool:
        return any(
            self.aliasing.may_alias(one, target) for one in storage.memory_under(array, self.stored)
        )

    def _join(self, group: Group, job: Job) -> str:
        """Add the job to the group, or say why not."""
        first, (*earlier, last) = group.jobs[0], group.phases
        if job.alone or first.alone:
            return "one of them must add or store in a fixed order"
        if job.split is not first.split:
            return "its outer loop has another length"
        totals = {write.target for phase in group.phases for write in phase if write.is_total}
        if any(access.attr in totals for access in self._accesses(job.writes)):
            return _NEEDS_TOTAL
        if not all(self._can_follow(phase, job) for phase in earlier):
            return _OTHER_ORDER
        is_apart = job.needs_own_phase or group.jobs[-1].needs_own_phase
        writes = [] if is_apart else self._forwarded(last, job)
        has_room = self.machine.has_caches and len(group.phases) < _MAX_PHASES
        keeps_vectors = self.machine.vectorises_inner_loops
        if writes and not (keeps_vectors and _hinders_vectors([*last, *writes])):
            last += writes
        elif has_room and self._can_follow(last, job):
            group.phases.append(list(job.writes))
        else:
            return _OTHER_ORDER
        group.jobs.append(job)
        return ""

    def _forwarded(self, phase: list[Write], job: Job) -> list[Write]:
        """The job's writes, taking what the phase stores from its terms. Empty if that is wrong."""
        made = {self.terms.read(w.target, w.index): w.value for w in phase if not w.is_total}
        forward = self.terms.rewriter(made.get)
        writes = [write.rewritten(forward) for write in job.writes]
        own_reads = walk((t for write in job.writes for t in write.terms), skip=made.__contains__)
        if self._clashes([read for read in own_reads if read.op is READ], phase):
            return []
        everything = [*phase, *writes]
        clashes = self._clashes(_reads(everything) + list(made), writes)
        clashes += self._clashes(_reads(writes), phase)
        return [] if clashes and not _one_element_at_a_time(everything, clashes) else writes

    def _accesses(self, writes: list[Write]) -> list[Term]:
        """Each element that is read or written, as a read."""
        return _reads(writes) + [
            self.terms.read(w.target, w.index) for w in writes if not w.is_total
        ]

    def _can_follow(self, phase: list[Write], job: Job) -> bool:
        """Whether the job may do some rows when the phase has done only those."""
        split = job.split
        if split is None or split.depth > 0:
            return False
        if not _outer_reductions(phase).isdisjoint(_outer_reductions(job.writes)):
            return False  # one variable would gather both totals
        if _needs_loop_first([*phase, *job.writes]):
            return False
        clashes = self._clashes(self._accesses(job.writes), phase)
        clashes += self._clashes(_reads(phase), job.writes)
        return all(
            read.attr is write.target
            and (_same_row(read.args, write.index, split) or _apart(read.args, write.index))
            for read, write in clashes
        )

    def _clashes(self, reads: list[Term], writes: list[Write]) -> list[tuple[Term, Write]]:
        return [
            (read, write)
            for write in writes
            if not write.is_total
            for read in reads
            if self.aliasing.may_alias(read.attr, write.target)
        ]

    def _check_repeats(self) -> None:
        """Store the last costly lazy array whose elements are computed in several places."""
        copies: dict[Node, dict[tuple[int, Index], Term]] = collections.defaultdict(dict)
        for job, phase in self._phase_of:
            for node, places in job.places.items():
                copies[node].update(((phase, place), term) for place, term in places.items())
        costly = [
            node
            for node, terms in copies.items()
            if len(terms) > 1 and any(map(is_costly, terms.values()))
        ]
        if costly:
            raise NeedsMemory(max(costly, key=self.timeline.position.__getitem__))


def _reads(writes: list[Write]) -> list[Term]:
    return [term for term in terms_in(writes) if term.op is READ]


def _outer_reductions(writes: list[Write]) -> set[Term]:
    return {term for term in terms_in(writes) if term.op is REDUCTION and not term.free}


def _needs_loop_first(writes: list[Write]) -> bool:
    """Whether they use a reduction that is the same for every row, and so has its own loop."""
    inside = (term.args[0] for term in _outer_reductions([w for w in writes if w.is_total]))
    used = (term for write in writes if not write.is_total for term in write.terms)
    return any(term.op is REDUCTION and not term.free for term in walk([*inside, *used]))


def _same_row(left: Index, right: Index, split: Term) -> bool:
    pairs = zip(left, right, strict=True)
    return any(
        one is other and one.free == {split} and steps_with(one, split) for one, other in pairs
    )


def _hinders_vectors(writes: list[Write]) -> bool:
    terms = list(terms_in(writes))
    outer = {term.free for term in terms if term.op is REDUCTION}
    outer.update(
        frozenset(write.path[:depth]) for write in writes for depth in range(len(write.path))
    )
    return any(needs_vectors(term) and term.free in outer for term in terms)


def _apart(left: Index, right: Index) -> bool:
    pairs = zip(left, right, strict=True)
    return any(one.op is other.op is LITERAL and one is not other for one, other in pairs)


def _meet_in_one_step(read: Index, written: Index) -> bool:
    """Whether only the step that writes an element can read it. A step loads before it stores."""
    pairs = zip(read, written, strict=True)
    is_aligned = all(one is other or not (one.free or other.free) for one, other in pairs)
    return is_aligned or _apart(read, written)


def _one_element_at_a_time(writes: list[Write], clashes: list[tuple[Term, Write]]) -> bool:
    """Whether one loop nest reads each clashing element only in the step that then writes it."""
    if len({write.path for write in writes}) > 1:
        return False
    if any(term.op is REDUCTION for term in terms_in(writes)):
        return False
    return all(
        read.attr is write.target and (read.args == write.index or _apart(read.args, write.index))
        for read, write in clashes
    )
