"""Runs a block of a loop's iterations as one array statement, if they cannot see each other.

`for j in ...: out[j] = np.dot(a, B[:, j])` gets an axis for `j`, so fusion can choose the order of
its loops and threads can share it. An ordinary iteration follows each block, and leaves every
variable as it should be.
"""

import functools
from collections.abc import Callable, Iterable

from ...ir.control import ASSUME, FRAME_STATE, GUARD, IF, POLL, SKIPPED, TEST, TRIPS
from ...ir.errors import Declined
from ...ir.nodes import PARAMETER, FuncGraph, Node, Op
from ...ir.types import BOOL, INT, ArrayType
from ...ops.builder import is_arithmetic
from ...ops.primitives import arrays as p
from ...ops.primitives import elementwise as e
from ...ops.primitives.folding import known
from ...ops.values import literal
from ...passes.counted_loops import Ends
from ...passes.utils.editing import like
from ...passes.utils.queries import counters_of, long_axes, reached
from ..analysis.aliasing import Aliasing
from .verdicts import attempt

WIDENED = "Widened"

_LEAST_TRIPS, _LEAST_LEFT, _LANES = 16, 8, 8
_MOST_ELEMENTS, _MOST_ITERATIONS = 1 << 18, 4096  # of a block, in case an array of it is stored
_HEADER = ASSUME, FRAME_STATE, TRIPS
_SIMPLE = p.ASSIGN, p.FILL, p.IOTA, p.LOAD, p.REDUCE, p.STORE, p.VIEW


def widen_loops(loop: Node, outer: FuncGraph, analyse: Callable[[], Aliasing]) -> None:
    (body,) = loop.graphs
    if any(node.op in (p.ASSIGN, p.REDUCE) for node in body.nodes):
        with attempt(loop, WIDENED):
            _Widener(body).run(loop, analyse)


class _Widener:
    def __init__(self, body: FuncGraph) -> None:
        self.body, self.counters = body, counters_of(body)
        self.head, self.block = FuncGraph(""), FuncGraph("true_fn")  # before the ordinary part
        self.left = Node(PARAMETER, type=INT, name="left")
        self.varying = set(body.params)
        for node in body.nodes:
            self.varying.update([node] * (not self.varying.isdisjoint(node.inputs)))
        self.made: dict[Node, Node] = {}

    def run(self, loop: Node, analyse: Callable[[], Aliasing]) -> None:
        body, (trips, poll) = self.body, self._header()
        writes = [node for node in body.nodes if node.op in (p.ASSIGN, p.STORE)]
        guards = [node.args[0] for node in body.nodes if node.op is GUARD]
        own = set(body.nodes)
        self._require_no_memory([*writes, *guards], own)
        needed = set(reached(writes, lambda node: own.intersection(node.inputs)))
        nodes = [node for node in body.nodes if node in needed]
        if any(not own.isdisjoint(node.shape) for node in nodes):
            raise Declined("its arrays change their shape")

        self.count = self._count(nodes)
        whole = self._number(e.ADD, self.count, literal(1))
        self.ends = Ends(body, body.params, whole, self.head)
        conditions: list[Node] = []
        for guard in guards:
            if not (at_ends := self.ends.conditions(guard) if guard in own else [guard]):
                raise Declined("it has a check that cannot be made beforehand")
            conditions += at_ends
        places = [node for node in nodes if node.op in (p.LOAD, p.STORE, p.VIEW)]
        self.is_across = any(map(self._is_across, places))
        # If the iterations are to be the innermost loop, a block must fill a vector.
        for number, least in (
            (self.left, _LEAST_LEFT),
            (self.count, _LANES if self.is_across else 1),
        ):
            conditions.append(
                self.head.add(Node(e.GREATER_EQUAL, [number, literal(least)], type=BOOL))
            )
        self._require_apart(writes, nodes, analyse())
        for node in nodes:
            self._add(node)
        self._install(loop, trips, poll, conditions)

    # Whether it can be done

    def _header(self) -> tuple[Node, Node]:
        nodes = self.body.nodes
        trips, tests, polls = ([n for n in nodes if n.op is op] for op in (TRIPS, TEST, POLL))
        if not len(trips) == len(tests) == len(polls) == 1:
            raise Declined("it is not known beforehand how often it runs")
        if (known(trips[0].args[0]) or _LEAST_TRIPS) < _LEAST_TRIPS:
            raise Declined("it is short")
        first = nodes.index(polls[0])
        allowed = *_SIMPLE, *_HEADER, GUARD, TEST
        is_plain = all(
            n.op in allowed or isinstance(n.op, e.Elementwise) for n in nodes[first + 1 : -1]
        )
        if not is_plain or any(node.op not in _HEADER for node in nodes[:first]):
            raise Declined("it has a branch, a loop, a call or another kind of array operation")
        return trips[0], polls[0]

    def _require_no_memory(self, roots: list[Node], own: set[Node]) -> None:
        pairs = zip(self.body.params, self.body.outputs, strict=True)
        kept = [following for param, following in pairs if following is not param]
        used = reached([*roots, *kept], lambda node: node.inputs if node in own else ())
        if any(node in self.body.params and node not in self.counters for node in used):
            raise Declined("an iteration uses a variable as the one before left it")

    def _require_apart(self, writes: list[Node], nodes: list[Node], aliasing: Aliasing) -> None:
        """Each iteration has a slice of its own of each array that is written."""
        places = [node for node in nodes if node.op in (p.LOAD, p.STORE, p.VIEW)]
        wholes = [a for node in nodes if node not in places for a in node.args if a.is_array]
        wholes = [array for array in wholes if array.op is not p.VIEW or array not in nodes]
        targets = dict.fromkeys(p.base_of(write.args[0]) for write in writes)
        if not targets or any(target in nodes for target in targets):
            raise Declined("it writes no array, or one of its own")
        for target in targets:
            near = [place for place in places if aliasing.may_alias(place.args[0], target)]
            slices = {(place.args[0], self._moving(place)) for place in near}
            is_own = len(slices) == 1 and all(base is target and at for base, at in slices)
            if not is_own or any(aliasing.may_alias(array, target) for array in wholes):
                raise Declined("an iteration may touch a slice of an array that another writes")

    def _moving(self, place: Node) -> tuple[int, Node] | None:
        """The axis of its base along which it moves with the loop, and its index there."""
        _, starts, steps, axes = _parts(place)
        moving = [(axis, start) for axis, start in enumerate(starts) if start in self.varying]
        is_simple = all(axes[axis] is None and self.ends.slopes.get(at) for axis, at in moving)
        is_twice = len(moving) + (place.args[0] in self.varying) > 1
        if is_twice or not is_simple or not self.varying.isdisjoint(steps):
            raise Declined("an index does not move by a constant step along one axis")
        return moving[0] if moving else None

    def _is_across(self, place: Node) -> bool:
        """Whether an iteration goes across the grain of memory, and the loop along it."""
        moving = place.is_array and long_axes(place) and self._moving(place)
        return bool(moving and moving[0] == place.args[0].array_type.order[-1])

    # The block

    def _number(self, op: Op, *args: Node) -> Node:
        return self.head.add(Node(op, args, type=INT))

    def _count(self, nodes: list[Node]) -> Node:
        """Of the iterations in the block."""
        size = literal(1)
        for space in (node.args[0] for node in nodes if node.op in (p.ASSIGN, p.REDUCE)):
            own = functools.reduce(functools.partial(self._number, e.MULTIPLY), space.shape)
            size = self._number(e.MAXIMUM, size, own)
        most = self._number(e.FLOOR_DIVIDE, literal(_MOST_ELEMENTS), size)
        rest = self._number(e.ADD, self.left, literal(-1))
        return self._number(
            e.MINIMUM, self._number(e.MINIMUM, most, literal(_MOST_ITERATIONS)), rest
        )

    def _add(self, node: Node) -> None:
        if node not in self.varying:
            self.made[node] = self.block.add(like(node, node.op, node.args, node.attr))
            self.made[node].substitute(self.made)
        elif node.op in (p.ASSIGN, p.STORE):
            place = node.args[0] if node.op is p.ASSIGN else node
            target = self._view(place, len(place.shape))
            value = self._operand(node.args[1], len(place.shape))
            source = self._array(place, e.CAST if value.is_array else p.FILL, [value], target)
            self.block.add(Node(p.ASSIGN, [target, source], span=node.span))
        elif node.op is p.LOAD:  # a copy, since a write may come before its use
            self.made[node] = self._array(node, e.CAST, [self._view(node, 0)])
        elif node.op is p.REDUCE:
            (operand,), how = node.args, node.attr
            axes = tuple(axis + 1 for axis in how.axes)
            how = how._replace(axes=axes, has_few_results=not node.is_array)
            wide = self._array(node, p.REDUCE, [self._operand(operand, len(operand.shape))])
            wide.attr, self.made[node] = how, wide
        elif node.op is not p.VIEW and node not in self.ends.slopes:
            if is_arithmetic(node) and node.type.python and node.dtype.kind in "fc":  # type: ignore[union-attr]
                raise Declined("it computes with Python's floats, which give no warnings")
            operands = [self._operand(arg, len(node.shape)) for arg in node.args]
            self.made[node] = self._array(node, e.CAST if node.op is p.FILL else node.op, operands)
            self.made[node].attr = node.attr

    def _order(self, inner: Iterable[int]) -> tuple[int, ...]:
        rest = tuple(axis + 1 for axis in inner)
        return (*rest, 0) if self.is_across else (0, *rest)

    def _array(self, node: Node, op: Op, args: list[Node], typed: Node | None = None) -> Node:
        """With the node's shape, after an axis for the iterations."""
        order = self._order(node.array_type.order if node.is_array else ())
        type, shape = ArrayType.dense((typed or node).dtype, order), (self.count, *node.shape)
        return self.block.add(Node(op, args, type=type, shape=shape, span=node.span))

    def _operand(self, node: Node, rank: int) -> Node:
        """So that it broadcasts against others that have this rank in one iteration."""
        if node not in self.varying:
            return self.made.get(node, node)
        if node.op is p.VIEW:
            return self._view(node, rank)
        if node not in self.made:  # a counter, or a number that moves with one
            steps = self._array(node, p.IOTA, [])
            way = self._array(node, e.MULTIPLY, [steps, literal(self.ends.slopes[node])])
            self.made[node] = self._array(node, e.ADD, [way, self.ends.first(node)])
        if len(node.shape) == rank:
            return self.made[node]
        zeros, ones = ((literal(k),) * len(node.shape) for k in (0, 1))
        return self._view(node, rank, p.ViewParts(node, zeros, ones, (*range(len(node.shape)),)))

    def _view(self, place: Node, rank: int, parts: p.ViewParts | None = None) -> Node:
        base, given_starts, given_steps, given_axes = parts or _parts(place)
        added = 1 + rank - len(place.shape)
        starts, steps = (
            [one if one in self.varying else self.made.get(one, one) for one in given]
            for given in (given_starts, given_steps)
        )
        axes = [None if axis is None else axis + added for axis in given_axes]
        if not parts and (moving := self._moving(place)):
            axis, index = moving
            starts[axis], axes[axis] = self.ends.first(index), 0
            steps[axis] = literal(self.ends.slopes[index])
        else:
            starts, steps, axes = [literal(0), *starts], [literal(1), *steps], [0, *axes]
        own = place.array_type.order if place.is_array else ()
        order = self._order([*range(added - 1), *(axis + added - 1 for axis in own)])
        shape = self.count, *[literal(1)] * (added - 1), *place.shape
        args, type = [self.made.get(base, base), *starts, *steps], ArrayType(base.dtype, order, 0)
        return self.block.add(Node(p.VIEW, args, tuple(axes), type=type, shape=shape))

    def _install(self, loop: Node, trips: Node, poll: Node, conditions: list[Node]) -> None:
        body, head, otherwise = self.body, self.head, FuncGraph("false_fn")
        may_run = functools.reduce(lambda *pair: head.add(Node(e.AND, pair, type=BOOL)), conditions)
        self.block.add(Node(SKIPPED, [self.count]))
        for arm in (self.block, otherwise):
            arm.set_outputs([])
        head.add(Node(IF, [may_run], graphs=(self.block, otherwise), span=loop.span))
        taken = self._number(e.SELECT, may_run, self.count, literal(0))
        later = {
            counter: self._number(e.ADD, counter, self._number(e.MULTIPLY, taken, literal(step)))
            for counter, step in self.counters.items()
        }
        (state,), first = poll.args, body.nodes.index(poll) + 1
        later[state] = head.add(
            like(state, FRAME_STATE, map(later.get, state.args, state.args), state.attr)
        )
        left = self._number(e.SUBTRACT, self.left, self._number(e.ADD, taken, literal(1)))
        for node in body.nodes[first:]:
            node.substitute(later)
        body.nodes[first:first] = head.nodes
        body.nodes.remove(trips)
        body.params.append(self.left)
        body.result.args += (left,)
        loop.args += trips.args


def _parts(place: Node) -> p.ViewParts:
    if place.op is p.VIEW:
        return p.ViewParts.of(place)
    index = place.args[1 + (place.op is p.STORE) :]
    return p.ViewParts(place.args[0], index, (literal(1),) * len(index), (None,) * len(index))
