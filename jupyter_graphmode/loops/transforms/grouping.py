"""Totals all the groups in one pass, where a loop takes them one by one by a mask of labels.

In `for k in range(n): m[k] = x[labels == k].mean()`, each element counts in the one iteration that
its label names. So the label can stand for the counter: before the loop, every element is added to
its own row of a table, from which the loop then reads. One more row takes the other labels.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ...infer.resumability import writes_in
from ...ir.control import ASSUME, GUARD, IF, TEST, TRIPS
from ...ir.errors import Declined
from ...ir.nodes import EXTRACT, FuncGraph, Node, Op
from ...ir.types import BOOL, FLOAT, INT, ArrayType, DType, ScalarType
from ...ops.builder import is_arithmetic
from ...ops.primitives import arrays as p
from ...ops.primitives import elementwise as e
from ...ops.primitives.float_errors import errors_of
from ...ops.primitives.folding import known
from ...ops.values import literal
from ...passes.counted_loops import Ends
from ...passes.utils.editing import like
from ...passes.utils.queries import defined_in
from ..analysis.aliasing import Aliasing
from .verdicts import attempt

GROUPED = "Grouped"

_LEAST_GROUPS = 4  # a pass for each of fewer is vectorised, and quicker
_TRUE_ONLY_IF_ALL = e.AND, e.CAST, e.UFUNCS[np.logical_and]


class _Check(NamedTuple):
    condition: Node
    holds: bool


class _Site(NamedTuple):
    """A reduction in the loop, and the conditions that are checked on the way to it."""

    node: Node
    graph: FuncGraph
    checked: tuple[_Check, ...]


def group_by_label(loop: Node, outer: FuncGraph, analyse: Callable[[], Aliasing]) -> None:
    (body,) = loop.graphs
    trips, tests = ([node for node in body.nodes if node.op is op] for op in (TRIPS, TEST))
    sites = [site for site in _sites_in(body, ()) if _way_to_test(site.node)]
    if not sites or not len(trips) == len(tests) == 1:
        return
    with attempt(loop, GROUPED):
        if (known(trips[0].args[0]) or _LEAST_GROUPS) < _LEAST_GROUPS:
            raise Declined("there are few groups")
        _Grouper(loop, trips[0].args[0], analyse()).run(sites, outer)


def _sites_in(graph: FuncGraph, checked: tuple[_Check, ...]) -> Iterator[_Site]:
    for node in graph.nodes:
        if node.op in (GUARD, ASSUME):
            checked += _checks(node.args[0], True)
        elif node.op is p.REDUCE and not node.attr.keepdims:
            yield _Site(node, graph, checked)
        elif node.op is IF:  # its test may be why an index in an arm has no guard
            for arm, holds in zip(node.graphs, (True, False), strict=True):
                yield from _sites_in(arm, checked + _checks(node.args[0], holds))


def _checks(condition: Node, holds: bool) -> tuple[_Check, ...]:
    op = condition.op
    if op is e.INVERT or op is (e.AND if holds else e.OR):
        parts = (_checks(arg, holds != (op is e.INVERT)) for arg in condition.args)
        return sum(parts, ())
    return (_Check(condition, holds),)


def _way_to_test(reduction: Node) -> list[Node]:
    """The masks down to a `labels == key`, without which an element would not count."""
    operand, identity = reduction.args[0], reduction.attr.identity(reduction.dtype)
    if operand.op is e.SELECT and known(operand.args[2]) == identity:
        return _masks_under(operand.args[0])
    return [] if identity else _masks_under(operand)


def _masks_under(mask: Node) -> list[Node]:
    if not mask.is_array:
        return []
    if mask.op is e.EQUAL:
        is_test = sorted(arg.is_array for arg in mask.args) == [False, True]
        return [mask] * (is_test and np.can_cast(mask.args[0].dtype, INT.dtype))
    parts = mask.args if mask.op in _TRUE_ONLY_IF_ALL else ()
    parts = mask.args[:1] if mask.op is p.VIEW else parts
    return next(([mask, *below] for below in map(_masks_under, parts) if below), [])


class _Table(NamedTuple):
    array: Node
    test: tuple[Node, Node]  # the labels and the key


class _Grouper:
    def __init__(self, loop: Node, trips: Node, aliasing: Aliasing) -> None:
        (self.body,), self.loop, self.trips = loop.graphs, loop, trips
        self.inside, self.head = defined_in(self.body), FuncGraph("")
        self.ends = Ends(self.body, loop.args, trips, self.head)
        written = [base for base in writes_in(loop) if base.is_array]
        self.aliasing, self.written = aliasing, written
        self.is_fixed = functools.cache(self._is_fixed)
        self.rows = self.head.add(Node(e.ADD, [trips, literal(1)], type=INT))
        self.refusals: list[Declined] = []
        self.spread: dict[Node, Node] = {}
        self.tables: dict[Node, _Table] = {}

    def _is_written(self, node: Node) -> bool:
        return node.is_array and any(self.aliasing.may_alias(node, one) for one in self.written)

    def _is_fixed(self, node: Node) -> bool:
        if self._is_written(node):
            return False
        if node not in self.inside:
            return True
        is_pure = isinstance(node.op, e.Elementwise) or node.op in (p.VIEW, p.LOAD, p.FILL, p.IOTA)
        return is_pure and all(map(self.is_fixed, node.inputs))

    def run(self, sites: list[_Site], outer: FuncGraph) -> None:
        batches: dict[tuple[_Check, ...], list[_Site]] = {}
        for site in sites:
            fixed = tuple(check for check in site.checked if self.is_fixed(check.condition))
            batches.setdefault(fixed, []).append(site)
        for checks, batch in batches.items():
            with self._noting_why_not():
                self._tabulate(checks, batch)
        if not self.tables:
            raise self.refusals[0]
        for site in (site for site in sites if site.node in self.tables):
            self._look_up(site)
        position = outer.nodes.index(self.loop)
        outer.nodes[position:position] = self.head.nodes

    @contextlib.contextmanager
    def _noting_why_not(self) -> Iterator[None]:
        """What was built by then is dead code."""
        try:
            yield
        except Declined as declined:
            self.refusals.append(declined)

    def _tabulate(self, checks: tuple[_Check, ...], sites: list[_Site]) -> None:
        """Only if the loop would get as far as to use the tables."""
        head, arm, otherwise = self.head, FuncGraph("true_fn"), FuncGraph("false_fn")
        self.graph, self.made = arm, dict[Node, Node]()
        may_run = head.add(Node(e.GREATER, [self.trips, literal(0)], type=BOOL))
        for check in checks:
            condition = self._before_loop(check.condition)
            if not check.holds:
                condition = head.add(Node(e.INVERT, [condition], type=BOOL))
            may_run = head.add(Node(e.AND, [may_run, condition], type=BOOL))
            arm.add(Node(ASSUME, [condition]))
        for site in sites:
            with self._noting_why_not():
                self._table(site)
        sites = [site for site in sites if site.node in self.tables]
        tables = [self.tables[site.node].array for site in sites]
        arm.set_outputs(tables)
        otherwise.set_outputs([otherwise.add(like(table, p.EMPTY)) for table in tables])
        branch = head.add(Node(IF, [may_run], graphs=(arm, otherwise), span=self.loop.span))
        for count, (site, table) in enumerate(zip(sites, tables, strict=True)):
            result = head.add(like(table, EXTRACT, [branch], count))
            self.tables[site.node] = self.tables[site.node]._replace(array=result)

    def _before_loop(self, number: Node) -> Node:
        if number in self.inside and number not in self.made:
            if not is_arithmetic(number):
                raise Declined("a check or a shape depends on something in the loop")
            args = [self._before_loop(arg) for arg in number.args]
            self.made[number] = self.head.add(like(number, number.op, args, number.attr))
        return self.made.get(number, number)

    def _table(self, site: _Site) -> None:
        node, (*masks, test) = site.node, _way_to_test(site.node)
        labels, key = sorted(test.args, key=lambda arg: not arg.is_array)
        key = key.args[0] if key.op is e.CAST else key
        if self.ends.slopes.get(key) != 1:
            raise Declined("the label that it takes does not count up with the loop")
        if not self.is_fixed(labels):
            raise Declined("the labels change in the loop")
        if any(map(self._is_written, (*masks, test))):
            raise Declined("it writes to the mask")
        if not all(self._only_broadcasts(mask) for mask in masks if mask.op is p.VIEW):
            raise Declined("it takes a part of the mask, or turns it")
        self.test, self.is_certain, self.spread = (labels, key), site.graph is self.body, {}
        self.labels = self._array(e.CAST, INT.dtype, labels, [self._copied(labels)])
        offsets = self._by_label(e.SUBTRACT, INT.dtype, self.labels, self.ends.first(key))
        is_within = self._by_label(e.WITHIN, BOOL.dtype, offsets, self.trips)
        places = self._by_label(e.SELECT, INT.dtype, is_within, offsets, self.trips)
        # Any other label computes as the first iteration does, or it might warn of something new.
        self.laps = self._by_label(e.SELECT, INT.dtype, is_within, offsets, literal(0))
        self.spread[test] = is_within
        for mask in reversed(masks):
            self.spread[mask] = self._rebuilt(mask, self._spread)
            if mask.op is p.VIEW:
                places = self._rebuilt(mask, lambda arg, base=places: self._in_view(arg, base))  # type: ignore[misc]
                places.type = ArrayType(INT.dtype, mask.array_type.order, 0)
        values = self._spread(node.args[0])
        dtype = FLOAT.dtype if node.dtype.kind == "f" else node.dtype  # a plain sum loses more
        values = self._array(e.CAST, dtype, values, [values])
        shape = self.rows, *map(self._before_loop, node.shape)
        type, how = ArrayType.dense(dtype, tuple(range(len(shape)))), node.attr
        table = Node(p.GROUP_TOTALS, [values, places], how, type=type, shape=shape, span=node.span)
        self.tables[node] = _Table(self.graph.add(table), self.test)

    def _only_broadcasts(self, view: Node) -> bool:
        """Then no array that is aligned with it can be taken for one aligned with the labels."""
        base, *numbers = view.args
        return len(view.shape) > len(base.shape) and all(map(self.is_fixed, numbers))

    def _in_view(self, arg: Node, base: Node) -> Node:
        return base if arg.is_array else self._spread(arg)

    def _array(self, op: Op, dtype: DType, model: Node, args: list[Node]) -> Node:
        type = ArrayType.dense(dtype, model.array_type.order)
        shape = map(self._before_loop, model.shape)
        return self.graph.add(Node(op, args, type=type, shape=shape))

    def _by_label(self, op: Op, dtype: DType, *args: Node) -> Node:
        return self._array(op, dtype, self.labels, list(args))

    def _rebuilt(self, node: Node, change: Callable[[Node], Node]) -> Node:
        if not self.is_certain and _may_warn(node):
            raise Declined("a branch computes something that NumPy may warn of")
        new = like(node, node.op, [change(arg) for arg in node.args], node.attr)
        new.shape = tuple(map(self._before_loop, node.shape))
        return self.graph.add(new)

    def _copied(self, node: Node) -> Node:
        """What is the same in each iteration, as it is before the loop."""
        if node in self.inside and node not in self.made:
            self.made[node] = self._rebuilt(node, self._copied)
        return self.made.get(node, node)

    def _spread(self, node: Node) -> Node:
        """Each element as it is in the iteration of its label. A number becomes an array too."""
        if self.is_fixed(node):
            return self._copied(node)
        if node not in self.spread:
            self.spread[node] = self._spread_anew(node)
        return self.spread[node]

    def _spread_anew(self, node: Node) -> Node:
        if self._is_written(node):
            raise Declined("a total needs something else that changes in the loop")
        if node is self.test[1]:
            return self._by_label(e.ADD, INT.dtype, self.laps, self.ends.first(node))
        if (table := self.tables.get(node)) and table.test == self.test and not node.is_array:
            totals = self._by_label(p.GATHER, table.array.dtype, table.array, self.laps)
            totals.attr = p.Indexing((None,), len(totals.shape))
            return self._by_label(e.CAST, node.dtype, totals)
        if is_arithmetic(node):
            return self._by_label(node.op, node.dtype, *map(self._spread, node.args))
        if isinstance(node.op, e.Elementwise) and _units(node) == _units(self.labels):
            return self._rebuilt(node, self._spread)
        if isinstance(node.op, e.Elementwise) and all(map(self._is_fixed_or_array, node.args)):
            return self._rebuilt(node, self._spread)
        raise Declined("a total needs something else that changes in the loop")

    def _is_fixed_or_array(self, node: Node) -> bool:
        return self.is_fixed(node) or len(node.shape) > len(self.labels.shape)

    def _look_up(self, site: _Site) -> None:
        node, (table, (_, key)) = site.node, self.tables[site.node]
        row = Node(e.SUBTRACT, [key, self.ends.first(key)], type=INT)
        if rank := len(node.shape):
            args = [table, row, *[literal(0)] * rank, *[literal(1)] * (rank + 1)]
            type = ArrayType.dense(table.dtype, tuple(range(rank)))
            total = Node(p.VIEW, args, (None, *range(rank)), type=type, shape=node.shape)
        else:
            total = Node(p.LOAD, [table, row], type=ScalarType(table.dtype))
        position = site.graph.nodes.index(node)
        site.graph.nodes[position:position] = row, total
        node.op, node.args, node.attr = e.CAST, (total,), None


def _units(array: Node) -> list[bool]:
    return [known(extent) == 1 for extent in array.shape]


def _may_warn(node: Node) -> bool:
    return any(errors_of(node.op, arg.dtype, node.dtype) for arg in node.args[:1])
