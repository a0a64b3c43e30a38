"""Moves a time loop inside the one kernel that is its body, if the rows never meet.

A tile of rows then takes a whole block of steps while it is in the cache, and stops early once a
mask leaves all of it alone. Each element sees the same operations in the same order. The driver
skips ahead to the block's last step, and so has every variable right when it next polls.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ...ir.control import ASSUME, FRAME_STATE, POLL, TEST, TRIPS
from ...ir.errors import Declined
from ...ir.nodes import PARAMETER, FuncGraph, Node
from ...ir.types import INT
from ...ops.builder import is_arithmetic
from ...ops.primitives import elementwise as e
from ...passes.utils.queries import counters_of, defined_in, reached
from ..analysis.aliasing import Aliasing
from ..analysis.storage import is_lazy
from ..lowering.arrays import Path, Write, terms_in
from ..terms import READ, REDUCTION, RUNNING, SCALAR, VARIABLE, Term, Terms, steps_with
from .fusion import Group

_BOOKKEEPING = ASSUME, FRAME_STATE, POLL, TEST, TRIPS


@dataclass(frozen=True)
class Steps:
    """How a kernel takes `count` steps of its loop, up to the one that the driver is at."""

    loop: Node
    trips: Node
    counters: dict[Node, int]  # each with its increment
    count: Node
    variable: Term
    copies: list[Write]  # of each array that the loop replaces, to where it is then updated
    writes: list[Write]


def blocked(terms: Terms, loop: Node, group: Group, stored: set[Node], aliasing: Aliasing) -> Steps:
    """`group` is the only one in the loop."""
    (body,), (writes, *others), split = loop.graphs, group.phases, group.jobs[0].split
    trips, counters, inside = _trips(body, group, stored), counters_of(body), defined_in(body)
    has_totals = any(t.op in (REDUCTION, RUNNING) and split not in t.free for t in terms_in(writes))
    if (
        others
        or not split
        or has_totals
        or any(w.is_total or w.path[:1] != (split,) for w in writes)
    ):
        raise Declined("a step needs a total of all the rows, or goes through them twice")
    if any(term.op is RUNNING for term in terms_in(writes)):
        raise Declined("a step has a running total")
    carried = _carried(body, group, counters)

    count = Node(PARAMETER, type=INT, name="steps")
    length = terms.make(SCALAR, (), count)
    variable = terms.variable(-1, (length,))
    back = terms.add(terms.add(variable, terms.one), terms.multiply(terms.literal(-1), length))

    def at_this_step(term: Term) -> Term | None:
        node = term.attr
        if term.op is VARIABLE and any(rewrite(one) is not one for one in term.factors):
            raise Declined("the arrays change their shape from step to step")
        if term.op is READ and node in carried:
            return terms.read(carried[node], tuple(map(rewrite, term.args)))
        if term.op is not SCALAR or node not in inside:
            return None
        if node in counters:
            return terms.add(term, terms.multiply(back, terms.literal(counters[node])))
        if not is_arithmetic(node) or not (node.type.python or node.op is e.CAST):
            raise Declined("a step uses a number that the step before has computed")
        return terms.make(node.op, (rewrite(group.scalar(x)) for x in node.args), None, node.dtype)

    rewrite: Callable[[Term], Term] = terms.rewriter(at_this_step)
    for loop_variable in {one for write in writes for one in write.path}:
        rewrite(loop_variable)
    copies = [
        replace(write, value=terms.read(old, write.index))
        for old, new in carried.items()
        for write in writes
        if write.target is new
    ]
    _require_in_place(writes, carried)
    writes = [write.rewritten(rewrite) for write in writes]
    _require_rows_apart(terms, writes, split, set(group.nodes), inside, aliasing)
    return Steps(loop, trips, counters, count, variable, copies, writes)


def _trips(body: FuncGraph, group: Group, stored: set[Node]) -> Node:
    trips, tests, polls = ([n for n in body.nodes if n.op is op] for op in (TRIPS, TEST, POLL))
    if not len(trips) == len(tests) == len(polls) == 1:
        raise Declined("it is not known beforehand how often it runs")
    for node in body.nodes:
        is_inert = node.op in _BOOKKEEPING or is_lazy(node, stored) or node is body.result
        is_number = is_arithmetic(node) and body.nodes.index(node) > body.nodes.index(polls[0])
        if not (is_inert or is_number or node in group.nodes):
            raise Declined("a step has a check, a branch, a call or scalar code")
    return trips[0].args[0]


def _carried(body: FuncGraph, group: Group, counters: dict[Node, int]) -> dict[Node, Node]:
    """Each array that a step reads and replaces, with the new one. Other phis must be forgetful."""
    read = {term.attr for term in terms_in(group.phases[0]) if term.op is READ}
    own = set(body.nodes)
    carried: dict[Node, Node] = {}
    for param, following in zip(body.params, body.outputs, strict=True):
        if param in counters or following is param:
            continue
        if param in read:
            old, new = ([*map(group.scalar, one.shape)] for one in (param, following))
            is_alike = old == new and isinstance(following.op, e.Elementwise)
            if not is_alike or following not in group.nodes or following in carried.values():
                raise Declined("an array is handed on in another form")
            carried[param] = following
        elif following not in group.nodes:
            under = reached([following], lambda node: node.inputs if node in own else ())
            is_stale = any(one in body.params and one not in counters for one in under)
            if is_stale or (following.is_array and following in own):
                raise Declined("a variable keeps a value from the step before")
    return carried


def _require_in_place(writes: list[Write], carried: dict[Node, Node]) -> None:
    """A step loads before it stores, so an element that only it reads may be replaced."""
    used = list(terms_in(writes))
    is_flat = len({write.path for write in writes}) == 1
    is_flat = is_flat and not any(term.op is REDUCTION for term in used)
    for old, new in carried.items():
        places = {write.index for write in writes if write.target is new}
        reads = (term for term in used if term.op is READ and term.attr in (old, new))
        if not is_flat or not all(read.attr is old and read.args in places for read in reads):
            raise Declined("an element needs others from the step before")


def _require_rows_apart(
    terms: Terms,
    writes: list[Write],
    split: Term,
    made: set[Node],
    inside: set[Node],
    aliasing: Aliasing,
) -> None:
    accesses = [term for term in terms_in(writes) if term.op is READ]
    accesses += (terms.read(write.target, write.index) for write in writes)
    arrays = dict.fromkeys(access.attr for access in accesses)
    if any((a in inside and a not in made) or not inside.isdisjoint(a.shape) for a in arrays):
        raise Declined("an array is handed on in another form")
    for target in dict.fromkeys(write.target for write in writes):
        axes = zip(*(access.args for access in accesses if access.attr is target), strict=True)
        rows = (first for first, *rest in map(set, axes) if not rest)
        is_own = any(row.free == {split} and steps_with(row, split) for row in rows)
        if not is_own or any(a is not target and aliasing.may_alias(a, target) for a in arrays):
            raise Declined("a row needs others from the step before")


def masks_of(terms: Terms, writes: list[Write], step: Term) -> dict[Term, Path]:
    """While all of them are false, no step changes anything. Empty if that is not known."""
    used = list(terms_in(writes))
    read = {term.attr for term in used if term.op is READ}
    state = [write for write in writes if write.target in read]
    keeps_old = all(
        write.value.op is e.SELECT
        and write.value.args[2] is terms.read(write.target, write.index)
        and write.path == state[0].path
        and not (write.combine or write.condition)
        for write in state
    )
    if not keeps_old or any(step in term.free for term in used):
        return {}
    return {write.value.args[0]: write.path for write in state}
