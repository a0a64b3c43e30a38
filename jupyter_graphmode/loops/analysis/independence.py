"""Finds the loops of scalar code whose iterations can run in any order.

Such a loop carries nothing but its counters, and variables that it assigns before it reads them.
Each array that it writes is touched only in the row that a counter names, and shares no memory with
any other array that it uses.
"""

from typing import NamedTuple

from ...ir.control import ASSUME, FRAME_STATE, GUARD, IF, LOOP, POLL, TEST, TRIPS
from ...ir.errors import Declined
from ...ir.nodes import EXTRACT, TUPLE, FuncGraph, Node
from ...ops.builder import is_arithmetic
from ...ops.primitives import elementwise as e
from ...ops.primitives.arrays import LOAD, STORE, VIEW
from ...ops.primitives.folding import known
from ...passes.utils.queries import defined_in, results_of
from .aliasing import Aliasing

_SCALAR_CODE = {ASSUME, FRAME_STATE, EXTRACT, GUARD, IF, LOOP, POLL, TEST, TRIPS, TUPLE}
_SCALAR_CODE |= {LOAD, STORE, VIEW}
_LEAST_COST = 60  # in additions; a lighter loop is vectorised, and then waits for memory
_LEAST_TRIPS = 8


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
    private: list[Node]  # the other phis, which only frame states read
    written: list[Rows]


def independent_loops(graph: FuncGraph, aliasing: Aliasing) -> dict[Node, Independent | str]:
    """For each loop that is not inside an independent one, what was proved, or why nothing was."""
    found: dict[Node, Independent | str] = {}
    for node in graph.nodes:
        if node.op is LOOP:
            try:
                found[node] = _proved(node.graphs[0], aliasing)
                continue
            except Declined as declined:
                found[node] = str(declined)
        for inner in node.graphs if node.op in (IF, LOOP) else ():
            found |= independent_loops(inner, aliasing)
    return found


def _proved(body: FuncGraph, aliasing: Aliasing) -> Independent:
    nodes, inside = list(body.walk()), defined_in(body)
    if not all(is_arithmetic(node) or node.op in _SCALAR_CODE for node in nodes):
        raise Declined("it has array operations, containers, draws or recursion")
    trips, tests, polls = ([n for n in body.nodes if n.op is op] for op in (TRIPS, TEST, POLL))
    if not len(trips) == len(tests) == len(polls) == 1:
        raise Declined("it is not known beforehand how often it runs")
    steps, private = {}, []
    for position, (param, following) in enumerate(zip(body.params, body.outputs, strict=True)):
        is_counter = following.op is e.ADD and following.args[0] is param
        if is_counter and param.dtype.kind == "i" and following.args[1] not in inside:
            steps[param] = following.args[1]
        elif not param.is_array and _is_unread(param, body, position, inside):
            private.append(param)
        else:
            raise Declined("an iteration may use a variable as the one before left it")
    cost = sum(_cost_for_each_store(node) for node in nodes)
    is_short = (known(trips[0].args[0]) or _LEAST_TRIPS) < _LEAST_TRIPS
    if (
        is_short
        or cost < _LEAST_COST
        or not set(polls[0].args[0].args) & inside <= set(body.params)
    ):
        raise Declined("it does too little for a second thread to pay")

    accesses = [node for node in nodes if node.op in (LOAD, STORE)]
    targets = dict.fromkeys(node.args[0] for node in accesses if node.op is STORE)
    written = [_own_rows(array, accesses, steps, inside) for array in targets]
    pairs = ((array, node.args[0]) for array in targets for node in accesses)
    if not written or any(a is not b and aliasing.may_alias(a, b) for a, b in pairs):
        raise Declined("it writes no array, or one that may overlap another")
    return Independent(trips[0].args[0], polls[0], steps, private, written)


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
    if node.op is not LOOP:
        return getattr(node.op, "cost", 0)
    ops = {inner.op for inner in node.graphs[0].walk()}
    return _LEAST_COST * (LOOP in ops or STORE not in ops)


def _own_rows(
    array: Node, accesses: list[Node], steps: dict[Node, Node], inside: set[Node]
) -> Rows:
    type = array.array_type
    own = (node for node in accesses if node.args[0] is array)
    row, *others = {node.args[-type.rank :][type.order[0]] for node in own}
    is_shifted = row.op is e.ADD or (row.op is e.SUBTRACT and row.args[1] not in inside)
    parts = row.args if is_shifted else (row,)
    moving = [part in steps and known(steps[part]) for part in parts if part in inside]
    if others or moving != [1] or array in inside or type.packed < type.rank:
        raise Declined("an iteration may touch a row of an array that another writes")
    return Rows(array, row)
