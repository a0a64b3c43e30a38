"""Lowers the primitives that take or put elements at computed places, and running totals."""

import numpy as np

from ...ir.nodes import Node
from ...ir.types import BOOL, INT
from ...ops.primitives import arrays as p
from ...ops.primitives import elementwise as e
from ...ops.primitives.folding import known
from ..terms import LITERAL, RUNNING, Index, Term
from .arrays import (
    ADDING,
    ElementRules,
    Job,
    JobRules,
    Lowering,
    NeedsMemory,
    Path,
    Write,
    in_order,
)


def _indexed(
    lowering: Lowering, how: p.Indexing, indices: tuple[Node, ...], index: Index, path: Path
) -> Index:
    given = (lowering.operand(one, index[: how.end], path) for one in indices)
    return tuple(next(given) if axis is None else index[axis] for axis in how.axes)


def _gathered(lowering: Lowering, node: Node, index: Index, path: Path) -> Term:
    place = _indexed(lowering, node.attr, node.args[1:], index, path)
    return lowering.element(node.args[0], place, path)


def _packed(lowering: Lowering, node: Node, index: Index, path: Path) -> Term:
    if any(part.op is not LITERAL for part in index):
        raise NeedsMemory(node)
    position = np.ravel_multi_index(
        [i.attr for i in index], [n.attr for n in node.shape], mode="clip"
    )
    return lowering.scalar(node.args[position])  # clipped only where a guard has left


def _scatter(lowering: Lowering, node: Node) -> list[Job]:
    """One thread goes through the indices in order, since they may repeat."""
    target, values, how = *node.args[:2], node.attr
    axes = range(len(values.shape))
    outer, firsts = lowering.loops(values, axes[: how.end], (), unroll=False)
    path, rests = lowering.loops(values, axes[how.end :], outer)
    first, writes = next(firsts), []
    for rest in rests:
        index = in_order(first | rest)
        place = lowering.locate(target, _indexed(lowering, how, node.args[2:], index, path))
        value = lowering.element(values, index, path)
        writes.append(Write(path, *place, value, how.update and how.update.combine))
    return [Job(node, writes, None, lowering.places, alone=True)]


def _group_totals(lowering: Lowering, node: Node) -> list[Job]:
    values, places = node.args
    axes = values.array_type.order
    first = next((axis for axis in axes if known(values.shape[axis]) != 1), axes[0])
    rows = lowering.terms.variable(0, (lowering.scalar(values.shape[first]),))
    path, points = lowering.loops(values, [axis for axis in axes if axis != first], (rows,))
    writes = []
    for index in (in_order(point | {first: rows}) for point in points):
        kept = (part for axis, part in enumerate(index) if axis not in node.attr.axes)
        place = lowering.operand(places, index, path), *kept
        value = lowering.element(values, index, path)
        writes.append(Write(path, node, place, value, node.attr.combine, is_share=True))
    return [Job(node, writes, rows, lowering.places)]


def _running(lowering: Lowering, how: p.Reduction, value: Term, variables: Path) -> Term:
    if not variables:
        return value
    return lowering.terms.make(RUNNING, (value, *variables), how._replace(axes=()), value.dtype)


def _scan(lowering: Lowering, node: Node) -> list[Job]:
    (axis,) = node.attr.axes
    outer, rows = lowering.loops(node, [one for one in node.array_type.order if one != axis], ())
    path, steps = lowering.loops(node, [axis], outer, unroll=False)
    step, writes = next(steps), []
    for row in rows:
        index = in_order(row | step)
        value = lowering.element(node.args[0], index, path)
        total = _running(lowering, node.attr, value, path[len(outer) :])
        total.origin = total.origin or node
        writes.append(Write(path, node, index, total))
    alone = not (outer or lowering.machine.has_few_threads)  # it then runs in stages
    return [Job(node, writes, outer[0] if outer else None, lowering.places, alone)]


def _positions(lowering: Lowering, node: Node) -> list[Job]:
    """Every index is stored, and the next overwrites it if its element was false.

    That avoids a branch on the mask, which would often be mispredicted.
    """
    terms, (mask,) = lowering.terms, node.args
    path, points = lowering.loops(mask, range(len(mask.shape)), (), unroll=False)
    index = in_order(next(points))
    step = terms.make(e.CAST, [lowering.element(mask, index, path)], None, INT.dtype)
    count = _running(lowering, ADDING, step, path)
    place = terms.make(e.SUBTRACT, [count, step])
    has_room = terms.make(e.LESS, [place, lowering.scalar(node.shape[0])], None, BOOL.dtype)
    write = Write(path, node, (place,), index[node.attr], condition=has_room)
    return [Job(node, [write], None, lowering.places, alone=True)]


def _assemble(lowering: Lowering, node: Node) -> list[Job]:
    jobs = []
    for block, starts in p.blocks_of(node.args, len(node.shape)):
        lowering.forget()
        path, points = lowering.loops(block, node.array_type.order, ())
        writes = []
        for index in map(in_order, points):
            place = tuple(map(lowering.terms.add, index, map(lowering.scalar, starts)))
            writes.append(Write(path, node, place, lowering.element(block, index, path)))
        jobs.append(Job(node, writes, path[0] if path else None, lowering.places))
    return jobs


ELEMENTS: ElementRules = {p.GATHER: _gathered, p.PACK: _packed}
JOBS: JobRules = {
    p.SCATTER: _scatter,
    p.GROUP_TOTALS: _group_totals,
    p.SCAN: _scan,
    p.POSITIONS: _positions,
    p.ASSEMBLE: _assemble,
}
