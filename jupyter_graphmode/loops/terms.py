"""The scalar expressions inside a kernel. Equal terms are one object, so sharing comes for free."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

from ..ir.nodes import Node, Op
from ..ir.types import INT, DType
from ..ops.primitives.elementwise import Elementwise

# A loop variable is its depth and the factors of its extent. Loops of the same length at the same
# depth therefore have one variable, and what they both compute is one term.
VARIABLE = Op("variable")
LITERAL = Op("literal")
SCALAR = Op("scalar")  # attr: a node of the region
STRIDE = Op("stride")  # attr: an array and an axis
CHUNK = Op("chunk")
TILE_SHIFT = Op("tile_shift")  # from a row of the split loop to its place in a buffer of tiles
SUM = Op("index_sum")
PRODUCT = Op("index_product")
# (index, extent); attr: a mode of `np.pad`. What brings the index within the extent; 0 if it is.
WRAP = Op("wrap")
READ = Op("read")  # attr: an array in memory; one argument for each axis
REDUCTION = Op("reduction")  # (term, *variables); attr: a `Reduction`
RUNNING = Op("running")  # as `REDUCTION`, but the total so far, up to and with this step
# (variable, start, stop, ...): the variable of a *ragged* loop, which runs between those two. Its
# factors are only an estimate, so such a loop is never unrolled, merged or given a row buffer.
STEP = Op("step")
LINE_AT = Op("line_at")  # (lines, part, parts); attr: an `indptr`. Where that part of them begins.

_LOAD_COST = 1


class Term:
    __slots__ = ("args", "attr", "dtype", "free", "op", "origin")

    def __init__(self, op: Op, args: tuple[Term, ...], attr: Any, dtype: DType) -> None:
        self.op, self.args, self.attr, self.dtype = op, args, attr, dtype
        self.origin: Node | None = None  # an operation that it computes
        self.free: frozenset[Term] = frozenset().union(*(arg.free for arg in args))
        if op is VARIABLE:
            self.free = frozenset([self])
        elif op is REDUCTION:
            self.free -= frozenset(args[1:])

    @property
    def depth(self) -> int:
        depth: int = self.attr[0]
        return depth

    @property
    def factors(self) -> tuple[Term, ...]:
        factors: tuple[Term, ...] = self.attr[1]
        return factors

    @property
    def is_arithmetic(self) -> bool:
        return isinstance(self.op, Elementwise)

    @property
    def is_ragged(self) -> bool:
        return len(self.attr) > 2

    @property
    def cost(self) -> int:
        return self.op.cost if isinstance(self.op, Elementwise) else _LOAD_COST * (self.op is READ)


Index = tuple[Term, ...]


class Terms:
    """Makes terms."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Term] = {}
        self.zero, self.one = self.literal(0), self.literal(1)

    def make(
        self, op: Op, args: Iterable[Term] = (), attr: Any = None, dtype: DType = INT.dtype
    ) -> Term:
        args = tuple(args)
        key = op, args, repr(attr) if op is LITERAL else attr, dtype
        if key not in self._known:
            self._known[key] = Term(op, args, attr, dtype)
        return self._known[key]

    def literal(self, value: Any, dtype: DType = INT.dtype) -> Term:
        return self.make(LITERAL, (), dtype.type(value).item(), dtype)

    def variable(self, depth: int, factors: tuple[Term, ...]) -> Term:
        return self.make(VARIABLE, (), (depth, factors))

    def read(self, array: Node, index: Index) -> Term:
        return self.make(READ, index, array, array.dtype)

    def add(self, left: Term, right: Term) -> Term:
        if left.op is right.op is LITERAL:
            return self.literal(left.attr + right.attr)
        if self.zero in (left, right):
            return left if right is self.zero else right
        if right.op is LITERAL and left.op is SUM and left.args[1].op is LITERAL:
            return self.add(left.args[0], self.add(left.args[1], right))
        return self.make(SUM, (left, right))

    def multiply(self, left: Term, right: Term) -> Term:
        if left.op is right.op is LITERAL:
            return self.literal(left.attr * right.attr)
        if self.zero in (left, right):
            return self.zero
        if self.one in (left, right):
            return left if right is self.one else right
        return self.make(PRODUCT, (left, right))

    def rewriter(self, rule: Callable[[Term], Term | None]) -> Callable[[Term], Term]:
        """A function that rebuilds terms from the top down, stopping wherever `rule` answers."""
        done: dict[Term, Term] = {}

        def rewrite(term: Term) -> Term:
            if term not in done:
                done[term] = rule(term) or self.make(
                    term.op, map(rewrite, term.args), term.attr, term.dtype
                )
                done[term].origin = done[term].origin or term.origin
            return done[term]

        return rewrite


def walk(roots: Iterable[Term], skip: Callable[[Term], bool] = lambda _: False) -> Iterator[Term]:
    """Each term once, after its arguments."""
    seen: set[Term] = set()
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        term, ready = pending.pop()
        if ready:
            yield term
        elif term not in seen and not skip(term):
            seen.add(term)
            pending += [(term, True), *((arg, False) for arg in reversed(term.args))]


def steps_with(index: Term, variable: Term) -> bool:
    """Whether the index is the variable plus something that stays fixed in its loop."""
    if index.op is SUM:
        moving = [arg for arg in index.args if variable in arg.free]
        return len(moving) == 1 and steps_with(moving[0], variable)
    return index is variable
