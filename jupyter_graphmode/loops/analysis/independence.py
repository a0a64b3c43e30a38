"""Finds the loops whose iterations can do their real work in any order.

That work needs only the counters and what the loop never changes. It may make arrays of its own,
and write an outer array in the row that a counter names. The rest of an iteration is its *ordered
part*: light scalar code, such as a running total or an append, which the driver does afterwards.
If that part can leave or write, then it does all the writing, since nothing is taken back.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...infer.resumability import writes_in
from ...ir.control import ASSUME, FRAME_STATE, GUARD, IF, LOOP, POLL, SKIPPED, TEST, TRIPS
from ...ir.errors import Declined
from ...ir.nodes import CONSTANT, EXTRACT, TUPLE, FuncGraph, Node
from ...ir.types import INT
from ...ops.builder import Allocation, Mutation, is_arithmetic, writes
from ...ops.containers import heap
from ...ops.primitives import arrays as p
from ...ops.primitives import elementwise as e
from ...ops.primitives.folding import known
from ...ops.primitives.functions import PASSING
from ...ops.primitives.host import CLOCK
from ...ops.random.streams import Draw
from ...passes.utils.queries import defined_in, results_of
from .aliasing import Aliasing

_CONTROL = {ASSUME, FRAME_STATE, EXTRACT, GUARD, IF, LOOP, POLL, SKIPPED, TEST, TRIPS, TUPLE}
_INERT = {EXTRACT, FRAME_STATE, IF, TUPLE}
_ON_ARRAYS = {p.ASSIGN, p.LOAD, p.REDUCE, p.SCATTER, p.STORE, p.VIEW}
_HEAP_READS = {heap.HEADER, heap.WORD}
# In additions; a lighter loop is vectorised, and then waits for memory.
_LEAST_COST, _KERNEL_COST = 60, 30
_LEAST_TRIPS, _LEAST_TRIPS_OF_NEST = 16, 4


class Rows(NamedTuple):
    """An iteration has the row of this number: a counter, perhaps shifted."""

    array: Node
    number: Node

    @property
    def axis(self) -> int:
        return self.array.array_type.order[0]


class Independent(NamedTuple):
    trips: Node
    poll: Node
    steps: dict[Node, Node]  # by counter
    private: list[Node]  # the phis that only frame states read
    written: list[Rows]
    ordered: set[Node]  # of the body's own nodes, and its other phis
    logged: list[Node]  # the scalars that the ordered part needs of the rest
    early: set[Node]  # its guards that leave for the header, since it has written nothing yet


def independent_loops(graph: FuncGraph, aliasing: Aliasing) -> dict[Node, Independent | str]:
    """For each loop that is not inside an independent one, what was proved, or why nothing was."""
    found: dict[Node, Independent | str] = {}
    for node in graph.nodes:
        if node.op is LOOP:
            try:
                found[node] = _Prover(node.graphs[0], aliasing).proved()
                continue
            except Declined as declined:
                found[node] = str(declined)
        for inner in node.graphs if node.op in (IF, LOOP) else ():
            found |= independent_loops(inner, aliasing)
    return found


def _within(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        for graph in node.graphs:
            yield from graph.walk()


def _operands(node: Node) -> set[Node]:
    """Of it and all inside it. What only frame states hold is never computed with."""
    inner = (one for one in _within([node]) if one.op is not FRAME_STATE)
    return {arg for one in inner for arg in one.inputs if arg.op is not CONSTANT}


class _Prover:
    def __init__(self, body: FuncGraph, aliasing: Aliasing) -> None:
        self.body, self.aliasing, self.inside = body, aliasing, defined_in(body)
        self.nodes = list(body.walk())
        self.changes_heap = any(isinstance(n.op, Mutation | Allocation) for n in self.nodes)

    def proved(self) -> Independent:
        body = self.body
        trips, tests, polls = ([n for n in body.nodes if n.op is op] for op in (TRIPS, TEST, POLL))
        if not len(trips) == len(tests) == len(polls) == 1:
            raise Declined("it is not known beforehand how often it runs")
        if any(isinstance(node.op, Draw) or node.op in PASSING for node in self.nodes):
            raise Declined("it draws random numbers, or has a recursion")
        if any(node.op is CLOCK for node in self.nodes):
            raise Declined("it reads the clock")
        if any(param.is_array for param in body.params):
            raise Declined("it leaves an array in a variable for the next iteration")
        steps, private, carried = self._phis()
        targets = self._outer_targets()
        ordered = self._ordered_part(carried, [])
        if not all(is_arithmetic(n) or n.op in _INERT for n in _within(ordered - carried)):
            ordered, targets = self._ordered_part(carried, targets), []
        rest = [node for node in body.nodes if node not in ordered]
        self._require_gain(rest, trips[0].args[0])
        if not set(polls[0].args[0].args) & self.inside <= set(body.params):
            raise Declined("Python could not take over between two batches")
        written = [self._own_rows(array, steps) for array in targets]
        logged, early = self._handed_over(ordered) if ordered else ([], set())
        return Independent(
            trips[0].args[0], polls[0], steps, private, written, ordered, logged, early
        )

    def _phis(self) -> tuple[dict[Node, Node], list[Node], set[Node]]:
        body, steps, private, carried = self.body, {}, [], set()
        for position, (param, following) in enumerate(zip(body.params, body.outputs, strict=True)):
            is_counter = following.op is e.ADD and following.args[0] is param
            if is_counter and param.dtype == INT.dtype and following.args[1] not in self.inside:
                steps[param] = following.args[1]
            elif _is_unread(param, body, position, self.inside):
                private.append(param)
            else:
                carried.add(param)
        return steps, private, carried

    def _outer_targets(self) -> list[Node]:
        """The arrays from outside that it writes. No other that it uses may overlap them."""
        arrays = {p.base_of(one) for node in self.body.nodes for one in _operands(node)}
        arrays = {one for one in arrays if one.is_array}
        bases = (base for node in self.body.nodes for base in writes_in(node) if base.is_array)
        targets = []
        for base in dict.fromkeys(bases):
            others = arrays - self.inside if base in self.inside else arrays - {base}
            if any(self.aliasing.may_alias(base, other) for other in others):
                raise Declined("it writes an array that may overlap another")
            targets += [base] * (base not in self.inside)
        return targets

    def _ordered_part(self, carried: set[Node], targets: list[Node]) -> set[Node]:
        ordered = set(carried)
        for node in self.body.nodes[:-1]:
            operands, inner = _operands(node), list(_within([node]))
            is_tied = any(one in ordered or p.base_of(one) in targets for one in operands)
            if node.op in (ASSUME, FRAME_STATE) or (not is_tied and all(map(self._is_free, inner))):
                continue
            if any(one.op in (LOOP, TEST) or _is_kernel_work(one) for one in inner):
                is_carried = not ordered.isdisjoint(operands)
                raise Declined(
                    "an iteration may use a variable as the one before left it"
                    if is_carried and carried
                    else "its real work uses a container, a call or an array that it changes"
                )
            ordered.add(node)
        return ordered

    def _is_free(self, node: Node) -> bool:
        """Whether a thread can do it with no help from the host."""
        if node.op is p.LIBRARY:
            return bool(node.attr.matrix_ufunc)
        if node.op in _HEAP_READS:
            return not self.changes_heap
        is_plain = node.op in _CONTROL or node.op in _ON_ARRAYS
        return is_plain or is_arithmetic(node) or p.makes_array(node)

    def _require_gain(self, nodes: list[Node], trips: Node) -> None:
        inner = list(_within(nodes))
        least = _LEAST_TRIPS_OF_NEST if any(node.op is LOOP for node in inner) else _LEAST_TRIPS
        if (known(trips) or least) < least or sum(map(_cost_for_each_store, inner)) < _LEAST_COST:
            raise Declined("it does too little for a second thread to pay")

    def _handed_over(self, ordered: set[Node]) -> tuple[list[Node], set[Node]]:
        needed, early, has_written = list(self.body.outputs), set(), False
        for node in _within(node for node in self.body.nodes if node in ordered):
            if node.op is GUARD and not has_written:
                early.add(node)
            elif node.op is GUARD:
                needed += node.args[1].args
            needed += node.inputs if node.op is not FRAME_STATE else ()
            has_written |= writes(node.op) and node.op is not heap.RESERVE
        own = {*self.body.params, *_within(ordered)}
        logged = (
            n for n in needed if n in self.inside and n not in own and n.op is not FRAME_STATE
        )
        if any(node.is_array for node in needed if node in self.inside):
            raise Declined("what it does in order needs an array of the iteration")
        return list(dict.fromkeys(logged)), early

    def _own_rows(self, array: Node, steps: dict[Node, Node]) -> Rows:
        type, rows = array.array_type, set[Node]()
        for node in (n for n in self.nodes if n.op is not FRAME_STATE):
            for arg in (arg for arg in node.args if arg.is_array and p.base_of(arg) is array):
                is_own_view = arg.op is p.VIEW and arg in self.inside
                rows.update(() if is_own_view else [_row_of(node, array)])
        row, *others = rows
        is_shifted = row.op is e.ADD or (row.op is e.SUBTRACT and row.args[1] not in self.inside)
        parts = row.args if is_shifted else (row,)
        moving = [part in steps and known(steps[part]) for part in parts if part in self.inside]
        if others or moving != [1] or type.packed < type.rank:
            raise Declined("an iteration may touch a row of an array that another writes")
        return Rows(array, row)


def _row_of(user: Node, array: Node) -> Node:
    """The array itself stands for all its rows."""
    type = array.array_type
    if user.args[0] is not array:
        return array
    if user.op in (p.LOAD, p.STORE):
        return user.args[-type.rank :][type.order[0]]
    if user.op is p.VIEW and user.attr[type.order[0]] is None:
        return p.ViewParts.of(user).starts[type.order[0]]
    return array


def _is_kernel_work(node: Node) -> bool:
    return p.makes_array(node) or node.op in (p.ASSIGN, p.REDUCE, p.SCATTER)


def _is_unread(value: Node, body: FuncGraph, position: int, varying: set[Node]) -> bool:
    """Whether it is at most handed on to the phi at that position, and by all iterations alike.

    An inner loop hands it on if it does not run, so its length must be the same each time.
    """
    for user in (node for node in body.walk() if value in node.inputs):
        places = [k for k, arg in enumerate(user.args) if arg is value]
        if user.op is FRAME_STATE or (user is body.result and places == [position]):
            continue
        if user.op is not LOOP or user not in body.nodes or len(places) != 1:
            return False
        (inner,), (place,) = user.graphs, places
        lengths = [node.args[0] for node in inner.nodes if node.op is TRIPS]
        is_steady = len(lengths) == sum(node.op is TEST for node in inner.nodes) == 1
        results = (result for result in results_of(user, body) if result.attr == place)
        if not (
            is_steady
            and lengths[0] not in varying
            and _is_unread(inner.params[place], inner, place, varying)
            and all(_is_unread(result, body, position, varying) for result in results)
        ):
            return False
    return True


def _cost_for_each_store(node: Node) -> int:
    if node.op in (p.ASSIGN, p.REDUCE, p.SCATTER):
        return _KERNEL_COST
    if node.op is not LOOP:
        return getattr(node.op, "cost", 0)
    ops = {inner.op for inner in node.graphs[0].walk()}
    return _LEAST_COST * (LOOP in ops or p.STORE not in ops)
