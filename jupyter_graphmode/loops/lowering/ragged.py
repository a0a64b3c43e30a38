"""Lowers the primitives that go through a sparse pattern.

The loop over a line's entries is *ragged*: its variable is the entry's position, and runs between
two values of `indptr`. An array of the entries is computed there like any other, and the line of an
entry is simply the loop outside.
"""

from collections.abc import Hashable, Sequence

import numpy as np

from ...ir.nodes import Node
from ...ops.primitives import elementwise as e
from ...ops.primitives import traversals as p
from ...ops.primitives.arrays import Reduction
from ...ops.primitives.folding import known
from ...ops.scipy.sparse.patterns import follows_lines
from ..analysis.storage import is_lazy
from ..terms import LINE_AT, REDUCTION, STEP, VARIABLE, Index, Term
from .arrays import ElementRules, Job, JobRules, Lowering, NeedsMemory, Path, Write

_THIN = 32  # columns
_BLOCK = 64  # lines
_ANY = Reduction(e.UFUNCS[np.logical_or], np.logical_or, (), False)

# Its first operand, which it ties to the loop of the second.
_WITHIN_LOOP = e.elementwise(lambda value, _: value, "within_loop", i="{0}")


class Nest:
    """Loops, opened one inside another."""

    def __init__(self, lowering: Lowering, path: Path = ()) -> None:
        self.lowering, self.terms, self.path = lowering, lowering.terms, path

    def branch(self) -> "Nest":
        return Nest(self.lowering, self.path)

    def over(self, extent: Node) -> Term:
        self.path += (self.terms.variable(len(self.path), (self.lowering.scalar(extent),)),)
        return self.path[-1]

    def between(self, bounds: Sequence[Term], length: Term, role: Hashable) -> Term:
        attr = len(self.path), (length,), (*bounds, role)
        self.path += (self.terms.make(VARIABLE, (), attr),)
        return self.path[-1]

    def at(self, array: Node, *index: Term) -> Term:
        return self.lowering.element(array, index, self.path)

    def entries(
        self, lines: p.Lines, line: Term, active: Node | None = None, role: Hashable = None
    ) -> Term:
        """Over one line. Loops with different roles are never merged."""
        terms = self.terms
        start, stop = (
            terms.make(e.CAST, [self.at(lines.starts, place)])
            for place in (line, terms.add(line, terms.one))
        )
        if active and active.is_array:
            stop = terms.make(e.SELECT, [self.at(active, line), stop, start])
        variable = self.between((start, stop), self.lowering.scalar(lines.length), role)
        return terms.make(STEP, (variable, start, stop, line), lines.starts)

    def share(
        self,
        part: Term,
        parts: Node,
        number: Node,
        starts: Node | None = None,
        active: Node | None = None,
    ) -> Term:
        """Over one part of the lines, cut by their entries; without `starts`, of the entries."""
        terms, (count, whole) = self.terms, map(self.lowering.scalar, (parts, number))
        bounds = [
            terms.make(LINE_AT, (whole, edge, count), starts)
            if starts
            else terms.make(e.FLOOR_DIVIDE, (terms.multiply(whole, edge), count))
            for edge in (part, terms.add(part, terms.one))
        ]
        if active and active.is_array:
            return self._in_active_blocks(active, bounds[0], bounds[1], whole)
        return self.steps(bounds, whole)

    def _in_active_blocks(self, active: Node, first: Term, end: Term, length: Term) -> Term:
        """One vectorised test passes over a block of lines that hold only zeros."""
        terms, size = self.terms, self.terms.literal(_BLOCK)
        lines = terms.add(terms.make(e.SUBTRACT, (end, first)), terms.literal(_BLOCK - 1))
        block = self.steps([terms.zero, terms.make(e.FLOOR_DIVIDE, (lines, size))], length)
        start = terms.add(first, terms.multiply(block, size))
        stop, test = terms.make(e.MINIMUM, (terms.add(start, size), end)), self.branch()
        line = test.steps([start, stop], terms.one)
        is_active = test.total(test.at(active, line), line, len(self.path), _ANY)
        return self.steps([start, terms.make(e.SELECT, [is_active, stop, start])], terms.one)

    def steps(self, bounds: Sequence[Term], length: Term) -> Term:
        return self.terms.make(STEP, (self.between(bounds, length, None), *bounds))

    def rest(self, array: Node, first: int) -> list[Index]:
        """Over the array's axes from `first` on. There is an index for each unrolled copy."""
        axes = range(first, len(array.shape))
        self.path, points = self.lowering.loops(array, axes, self.path)
        return [tuple(point[axis] for axis in axes) for point in points]

    def total(self, value: Term, step: Term, depth: int, how: Reduction) -> Term:
        """Over the loops from `depth` on, of which `step` is the innermost's."""
        if not step.free <= value.free:
            value = self.terms.make(_WITHIN_LOOP, (value, step), None, value.dtype)
        return self.terms.make(REDUCTION, (value, *self.path[depth:]), how, value.dtype)

    def cleared(self, array: Node, *index: Term) -> list[Write]:
        """In a loop however short, since a write outside any would come after the loops."""
        inner = self.branch()
        index += tuple(map(inner.over, array.shape[len(index) :]))
        return [Write(inner.path, array, index, self.terms.literal(0, array.dtype))]

    def added(self, array: Node, index: Index, values: Node, entry: Term) -> list[Write]:
        """A thin row is unrolled, so that it stays in vector registers."""
        width = (len(values.shape) == 2 and known(values.shape[1])) or 0
        thin: list[Index] = [(self.terms.literal(k),) for k in range(width * (width <= _THIN))]
        places = thin or self.rest(values, 1)
        return [
            Write(self.path, array, (*index, *rest), self.at(values, entry, *rest), e.ADD)
            for rest in places
        ]


def lines_of(node: Node) -> p.Lines:
    return p.Lines(*node.args[-3:])


def _line_of(lowering: Lowering, node: Node, index: Index, path: Path) -> Term:
    (entry,) = index
    if entry.op is not STEP or entry.attr is not node.args[0]:
        raise NeedsMemory(node)
    return entry.args[3]


def _copied(lowering: Lowering, node: Node, index: Index, path: Path) -> Term:
    return lowering.element(node.args[0], index, path)


def _by_lines(lowering: Lowering, node: Node) -> list[Job]:
    nest, lines = Nest(lowering), lines_of(node)
    if follows_lines(node, lambda one: is_lazy(one, lowering.stored)):
        entry = nest.entries(lines, nest.over(lines.number))
    else:
        entry = nest.over(node.shape[0])
    value = lowering.rules.elements[node.op](lowering, node, (entry,), nest.path)
    return [Job(node, [Write(nest.path, node, (entry,), value)], nest.path[0], lowering.places)]


def _line_sums(lowering: Lowering, node: Node) -> list[Job]:
    nest, lines, values = Nest(lowering), lines_of(node), node.args[0]
    line = nest.over(lines.number)
    if len(node.shape) > 1:
        writes = nest.cleared(node, line)
        writes += nest.added(node, (line,), values, nest.entries(lines, line))
        return [Job(node, writes, line, lowering.places, alone=True)]
    entry = nest.entries(lines, line)
    total = nest.total(nest.at(values, entry), entry, 1, node.attr)
    return [Job(node, [Write((line,), node, (line,), total)], line, lowering.places)]


def _bins(lowering: Lowering, node: Node) -> list[Job]:
    nest, (values, places, *by_lines) = Nest(lowering), node.args
    part = nest.over(node.shape[0])
    writes = nest.cleared(node, part)
    if by_lines:
        lines = lines_of(node)
        line = nest.share(part, node.shape[0], lines.number, lines.starts, by_lines[0])
        entry = nest.entries(lines, line, active=by_lines[0])
    else:
        entry = nest.share(part, node.shape[0], places.shape[0])
    writes += nest.added(node, (part, nest.at(places, entry)), values, entry)
    return [Job(node, writes, part, lowering.places, alone=True)]


def _masked_product(lowering: Lowering, node: Node) -> list[Job]:
    """Gustavson's product of one row, of which only the mask's places are cleared and read."""
    workspace, places, left, inner, *_ = operands = node.args
    right, columns = operands[7:9]
    for array in (workspace, right):
        if is_lazy(array, lowering.stored):
            raise NeedsMemory(array)
    nest, lines, terms = Nest(lowering), lines_of(node), lowering.terms
    part = nest.over(workspace.shape[0])
    row = nest.share(part, workspace.shape[0], lines.number, lines.starts)
    clearing, adding, reading = (nest.branch() for _ in range(3))

    place = clearing.at(places, clearing.entries(lines, row, role="clear"))
    clear = Write(clearing.path, workspace, (part, place), terms.literal(0, node.dtype))

    outer = adding.entries(p.Lines(*operands[4:7]), row)
    scale = adding.at(left, outer)
    entry = adding.entries(p.Lines(*operands[9:12]), adding.at(inner, outer))
    term = terms.make(e.MULTIPLY, (scale, adding.at(right, entry)), None, node.dtype)
    add = Write(adding.path, workspace, (part, adding.at(columns, entry)), term, e.ADD)

    entry = reading.entries(lines, row, role="read")
    total = terms.read(workspace, (part, reading.at(places, entry)))
    read = Write(reading.path, node, (entry,), total)
    return [Job(node, [clear, add, read], part, lowering.places, alone=True)]


ELEMENTS: ElementRules = {p.LINE_OF: _line_of, p.BY_LINES: _copied}
JOBS: JobRules = {p.LINE_OF: _by_lines, p.BY_LINES: _by_lines}
SUMS: JobRules = {p.LINE_SUMS: _line_sums, p.BINS: _bins, p.MASKED_PRODUCT: _masked_product}
