"""A kernel as plain data: loops and scalar statements."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..ir.nodes import Node
from ..ops.primitives.elementwise import Elementwise
from .terms import READ, Term


class Let(NamedTuple):
    term: Term


class Store(NamedTuple):
    """`array[offset] = value`. A scalar's "array" has one share for each chunk."""

    array: Node
    offset: Term
    value: Term


class StoreIf(NamedTuple):
    store: Store
    condition: Term


class Update(NamedTuple):
    """`array[offset] = combine(array[offset], value)`."""

    store: Store
    combine: Elementwise


class Reload(NamedTuple):
    """Take a term that an earlier loop computed from its row buffer."""

    term: Term
    row: Node
    offset: Term


class StartReduction(NamedTuple):
    term: Term


class AddToReduction(NamedTuple):
    term: Term
    step: Term | None = None  # what to add, if not its own operand


class FinishReduction(NamedTuple):
    term: Term


class Loop(NamedTuple):
    variable: Term
    extent: Term
    body: list[Statement]
    jammed: list[Statement] | None = None  # `JAMMED_STEPS` steps at once, while so many are left
    condition: Term | None = None  # without which it would change nothing

    @property
    def is_innermost(self) -> bool:
        return not any(isinstance(statement, Loop) for statement in self.body)


JAMMED_STEPS = 4


class Tiles(NamedTuple):
    """Runs its loops, which are all over the split variable, on a few rows at a time."""

    rows: Term
    body: list[Statement]


class Repeat(NamedTuple):
    """The steps of a time loop. If it has any `Note`, it ends once a step has noted only False."""

    variable: Term
    extent: Term
    body: list[Statement]
    is_jammed: bool = False  # each row takes `JAMMED_STEPS` steps at once, while so many are left


class Note(NamedTuple):
    term: Term


Statement = (
    Let
    | Reload
    | Store
    | StoreIf
    | Update
    | Tiles
    | Repeat
    | Note
    | StartReduction
    | AddToReduction
    | FinishReduction
    | Loop
)


def statements_in(body: list[Statement]) -> Iterator[Statement]:
    for statement in body:
        yield statement
        if isinstance(statement, Loop | Tiles | Repeat):
            yield from statements_in(statement.body)


def loops_in(body: list[Statement]) -> Iterator[Loop]:
    return (statement for statement in statements_in(body) if isinstance(statement, Loop))


def lets_among(statements: Iterable[Statement]) -> list[Term]:
    return [statement.term for statement in statements if isinstance(statement, Let)]


def stores_in(body: list[Statement]) -> Iterator[Store]:
    for statement in statements_in(body):
        if isinstance(statement, Store | StoreIf | Update):
            yield statement if isinstance(statement, Store) else statement.store


def reads_in(body: list[Statement]) -> list[Term]:
    return [term for term in lets_among(statements_in(body)) if term.op is READ]


def updated_by(body: list[Statement]) -> set[Node]:
    """The arrays that it both reads and writes."""
    read = {term.attr for term in reads_in(body)}
    read.update(one.store.array for one in statements_in(body) if isinstance(one, Update))
    return read.intersection(store.array for store in stores_in(body))


@dataclass(eq=False)
class Kernel:
    nodes: list[Node]  # the operations that it does, in order
    body: list[Statement]
    split: Term | None  # the loop variable whose range is cut into chunks
    extent: Term  # of that loop
    shortest_chunk: int
    work: Term  # roughly, in additions
    scratch: dict[Node, Term]  # row buffers, each with the length that one chunk needs
    apart: str = ""  # why it did not join the kernel before it
    in_order: bool = False  # some loop's steps depend on each other
    tile: Node | None = None  # the number of rows in a tile, which the driver works out
    steps: Node | None = None  # how many of a time loop it takes; `work` is for one
    local: set[Node] = field(default_factory=set)  # its arrays that never exist as a whole
    # For an array that is reduced over the split loop, the scratch buffer of the chunks' shares.
    shares: dict[Node, Node] = field(default_factory=dict)
    short: set[Term] = field(default_factory=set)  # a hint: the variables of loops of a few vectors

    @property
    def totals(self) -> list[Node]:
        """Its reductions to scalars."""
        return [node for node in self.nodes if node.type and not node.is_array]
