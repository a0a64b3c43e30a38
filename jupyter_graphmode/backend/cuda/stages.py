"""Turns a kernel whose steps depend on each other into stages that are parallel.

The first stage does all of the kernel's arithmetic and *lists* what each step would have stored.
CuPy then sorts, selects or totals the lists. A scatter needs a last stage, in which one thread
applies all the stores to one place in their first order, so that it matches NumPy to the bit.
Where they may be regrouped, that stage is a tree: each level combines within aligned groups, and
leaves the result in the first of a group's values for that place.
"""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import PARAMETER, Node
from ...ir.types import BOOL, INT, ArrayType, DType
from ...loops import nests
from ...loops.lowering.ragged_reductions import BY_PLACE
from ...loops.terms import READ, RUNNING, SCALAR, Term, Terms, walk
from ...ops.primitives import elementwise as e
from ...ops.primitives.arrays import EMPTY, POSITIONS, SCAN, SCATTER

_Write = nests.Store | nests.StoreIf | nests.Update
_NARROWEST_ATOMIC = 4  # bytes
_ASSOCIATIVE = {np.add, np.multiply, np.maximum, np.minimum}
_ASSOCIATIVE |= {np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.logical_and, np.logical_or}


class AtomicAdd(NamedTuple):
    store: nests.Store


class StoreRun(NamedTuple):
    """If `places[position]` is the first of a run of equal places, store all the run's values."""

    target: Node
    places: Node
    values: Node
    position: Term
    length: Term
    combine: e.Elementwise | None
    level: tuple[Term, Term] | None  # of a tree: its values' stride, and its groups' width


class Step(NamedTuple):
    """CuPy's part of the node: it changes these arrays in place, or makes an index of one."""

    node: Node
    arrays: list[Node]
    sorting: Node | None = None


class Stages(NamedTuple):
    stages: list[nests.Kernel | Step]
    lists: tuple[Node, ...] = ()


def stages_of(kernel: nests.Kernel) -> Stages:
    node = kernel.nodes[0]
    if kernel.split or not kernel.in_order:
        read = dict.fromkeys(term.attr for term in _terms_of(kernel) if term.op is READ)
        steps = (Step(node, [one.args[0]], one) for one in read if one.op is BY_PLACE)
        return Stages([*steps, kernel])
    if len(kernel.nodes) > 1 or node.op not in _RULES:
        raise Declined("its steps must run one after another", span=node.span)
    return _RULES[node.op](kernel, node)


def _scan(kernel: nests.Kernel, node: Node) -> Stages:
    listing = _rewritten(kernel, lambda store, _: [store._replace(value=store.value.args[0])])
    return Stages([listing, Step(node, [node])])


def _positions(kernel: nests.Kernel, node: Node) -> Stages:
    is_chosen = next(term.args[0] for term in _terms_of(kernel) if term.op is RUNNING)
    flags, indices = (_list(dtype, node.args[0]) for dtype in (BOOL.dtype, INT.dtype))
    listing = _rewritten(
        kernel,
        lambda write, at: [
            nests.Store(flags, at, is_chosen),
            nests.Store(indices, at, write.store.value),
        ],
    )
    return Stages([listing, Step(node, [flags, indices, node])], (flags, indices))


def _scatter(kernel: nests.Kernel, node: Node) -> Stages:
    combine, dtype = node.attr.update and node.attr.update.combine, node.args[0].dtype
    stores = _stores_in(kernel.body)
    is_one_value = len({one.value for one in stores}) == 1 and not stores[0].value.free
    if not combine and (is_one_value or _is_mask(node.args[2:])):
        return Stages([kernel])
    if combine is e.ADD and dtype.kind in "iu" and dtype.itemsize >= _NARROWEST_ATOMIC:
        return Stages([_rewritten(kernel, lambda update, _: [AtomicAdd(update.store)])])

    places, values = (_list(one, node.args[1]) for one in (INT.dtype, dtype))

    def listed(write: _Write, at: Term) -> list[nests.Store]:
        _, offset, value = _store_of(write)
        return [nests.Store(places, at, offset), nests.Store(values, at, value)]

    terms = Terms()
    loops = (loop for loop in nests.loops_in(kernel.body) if stores[0] in _stores_in(loop.body))
    length = functools.reduce(
        terms.multiply, (loop.extent for loop in loops), terms.literal(len(stores))
    )
    position = terms.variable(0, (length,))
    stride, width = (
        terms.make(SCALAR, (), Node(PARAMETER, type=INT, name=name)) for name in ("stride", "width")
    )
    level = (stride, width) if _may_regroup(node) else None
    run = StoreRun(stores[0].array, places, values, position, length, combine, level)
    body: list[Any] = [run]
    storing = replace(kernel, body=[nests.Loop(position, length, body)], work=length)
    stages = _rewritten(kernel, listed), Step(node, [places, values]), storing
    return Stages(list(stages), (places, values))


_RULES = {SCAN: _scan, POSITIONS: _positions, SCATTER: _scatter}


def _may_regroup(scatter: Node) -> bool:
    how = scatter.attr
    if not how.update or how.update.ufunc not in _ASSOCIATIVE:
        return False
    rounds = scatter.args[0].dtype.kind in "fc" and how.update.combine in (e.ADD, e.MULTIPLY)
    return how.is_histogram or not rounds


def _is_mask(indices: tuple[Node, ...]) -> bool:
    """Then no place is stored to twice."""
    if any(index.op is not POSITIONS for index in indices):
        return False
    mask = indices[0].args[0]
    return {(one.args[0], one.attr) for one in indices} == {
        (mask, axis) for axis in range(len(mask.shape))
    }


def _list(dtype: DType, like: Node) -> Node:
    type = ArrayType.dense(dtype, tuple(range(len(like.shape))))
    return Node(EMPTY, type=type, shape=like.shape, name="listed")


def _store_of(write: Any) -> nests.Store:
    return write if isinstance(write, nests.Store) else nests.Store(*write.store)


def _stores_in(body: list[nests.Statement]) -> list[nests.Store]:
    return [_store_of(one) for one in nests.statements_in(body) if isinstance(one, _Write)]


def _terms_of(kernel: nests.Kernel) -> list[Term]:
    return nests.lets_among(nests.statements_in(kernel.body))


def _is_running(statement: object) -> bool:
    return isinstance(statement, nests.Let | nests.StartReduction) and any(
        term.op is RUNNING for term in walk(statement)
    )


def _rewritten(kernel: nests.Kernel, rule: Callable[[Any, Term], list[Any]]) -> nests.Kernel:
    """Without its running totals. `rule` replaces each write, given how many came before it."""
    terms = Terms()

    def rewrite(body: list[Any], step: Term) -> list[Any]:
        writes = [one for one in body if isinstance(one, _Write)]
        first = terms.multiply(step, terms.literal(len(writes)))
        rewritten = []
        for one in body:
            if isinstance(one, nests.Loop):
                inner = terms.add(terms.multiply(step, one.extent), one.variable)
                rewritten.append(one._replace(body=rewrite(one.body, inner)))
            elif not isinstance(one, _Write) and not _is_running(one):
                rewritten.append(one)
        for count, write in enumerate(writes):
            rewritten += rule(write, terms.add(first, terms.literal(count)))
        return rewritten

    return replace(kernel, body=rewrite(kernel.body, terms.zero))
