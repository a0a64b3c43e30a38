"""Lowers sparse sums for a GPU, where each result is a reduction that one thread can do.

The CPU adds into arrays, with a copy for each thread. Here a sum across the lines goes through an
index of the entries *by place*, so that nothing is added to twice and the order is fixed.
"""

from ...ir.nodes import PARAMETER, Node, Op
from ...ir.types import INT, ArrayType
from ...ops.primitives import elementwise as e
from ...ops.primitives import traversals as p
from ...ops.primitives.arrays import Maker
from ..analysis.storage import is_lazy
from ..terms import Term
from .arrays import ADDING, Job, JobRules, Lowering, NeedsMemory, Write
from .ragged import Nest, lines_of

# (places, extent), which is in no graph: the back end makes it before the kernel that reads it.
# The entries at place `j` are `index[index[j] : index[j + 1]]`, in rising order.
BY_PLACE = Maker("by_place")
# (start, stop, value); attr: an array that rises there. The first position that holds no less.
SEARCH = Op("search")


def is_fixed(places: Node) -> bool:
    """An input's indices are never written in a region that computes with them."""
    return places.op is PARAMETER and places.attr is not None


def _by_place(lowering: Lowering, places: Node, extent: Node) -> Node:
    if places.op is e.CAST and is_fixed(places.args[0]):
        places = places.args[0]
    if is_lazy(places, lowering.stored):
        raise NeedsMemory(places)
    type = ArrayType.dense(INT.dtype, (0,))
    return Node(BY_PLACE, [places, extent], type=type, shape=places.shape, name="by_place")


def _range_at(nest: Nest, index: Node, place: Term) -> list[Term]:
    return [nest.terms.read(index, (at,)) for at in (place, nest.terms.add(place, nest.terms.one))]


def _line_sums(lowering: Lowering, node: Node) -> list[Job]:
    nest, lines = Nest(lowering), lines_of(node)
    line, rests = nest.over(lines.number), nest.rest(node, 1)
    path, entry, writes = nest.path, nest.entries(lines, line), []
    for rest in rests:
        total = nest.total(nest.at(node.args[0], entry, *rest), entry, len(path), node.attr)
        writes.append(Write(path, node, (line, *rest), total))
    return [Job(node, writes, line, lowering.places, alone=len(node.shape) > 1)]


def _bins(lowering: Lowering, node: Node) -> list[Job]:
    """Each part takes an equal share of every place's entries."""
    nest, terms, (values, places, *_) = Nest(lowering), lowering.terms, node.args
    index = _by_place(lowering, places, node.shape[1])
    part, place, rests = nest.over(node.shape[0]), nest.over(node.shape[1]), nest.rest(node, 2)
    parts = lowering.scalar(node.shape[0])
    start, stop = _range_at(nest, index, place)
    count = terms.make(e.SUBTRACT, (stop, start))
    bounds = [
        terms.add(start, terms.make(e.FLOOR_DIVIDE, (terms.multiply(count, edge), parts)))
        for edge in (part, terms.add(part, terms.one))
    ]
    path, writes = nest.path, []
    entries, shares = lowering.scalar(places.shape[0]), lowering.scalar(node.shape[1])
    step = nest.steps(bounds, terms.make(e.FLOOR_DIVIDE, (entries, terms.multiply(parts, shares))))
    for rest in rests:
        value = nest.at(values, terms.read(index, (step,)), *rest)
        writes.append(
            Write(path, node, (part, place, *rest), nest.total(value, step, len(path), ADDING))
        )
    return [Job(node, writes, part, lowering.places, alone=True)]


def _masked_product(lowering: Lowering, node: Node) -> list[Job]:
    """For each entry of the left factor's row, a search of the right factor's column."""
    workspace, places, left, inner, *_ = operands = node.args
    (right, columns, right_starts), terms = operands[7:10], lowering.terms
    nest, lines = Nest(lowering), lines_of(node)
    index = _by_place(lowering, columns, workspace.shape[1])
    row = nest.over(lines.number)
    entry = nest.entries(lines, row)
    path, (start, stop) = nest.path, _range_at(nest, index, nest.at(places, entry))

    outer = nest.entries(p.Lines(*operands[4:7]), row)
    middle = nest.at(inner, outer)
    first, end = (
        terms.make(e.CAST, [nest.at(right_starts, at)])
        for at in (middle, terms.add(middle, terms.one))
    )
    scale, low = nest.at(left, outer), terms.make(SEARCH, (start, stop, first), index)
    step = nest.steps([low, terms.make(SEARCH, (low, stop, end), index)], terms.one)
    factors = scale, nest.at(right, terms.read(index, (step,)))
    total = nest.total(terms.make(e.MULTIPLY, factors, None, node.dtype), step, len(path), ADDING)
    return [Job(node, [Write(path, node, (entry,), total)], row, lowering.places, alone=True)]


SUMS: JobRules = {p.LINE_SUMS: _line_sums, p.BINS: _bins, p.MASKED_PRODUCT: _masked_product}
