"""Blocks and phis, after Braun et al. (2013): a block is a function and a phi is a parameter.

Reads walk back through predecessors and place phis where paths meet. Both the walk and the filling
of phis use work lists, so a long chain of blocks needs no recursion.

Left to itself the walk places a phi at every `if` and loop between a write and a read, which makes
long functions quadratic. So it leaps over any long stretch of them that does not write the name.
"""

from __future__ import annotations

import bisect
import collections
import functools
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...ir.control import CALL, SWITCH
from ...ir.nodes import PARAMETER, UNBOUND, FuncGraph, Node, constant
from ...ir.spans import Span
from ...ir.trace import EventKind, PhiEvent, Trace

_SHORTEST_LEAP = 4  # over fewer, the trace shows the algorithm as it was published
_time_of = operator.attrgetter("time")


class Block(FuncGraph):
    """A graph that also records the `if` or loop that it starts, for `structure`."""

    def __init__(self, name: str, span: Span | None, loops: tuple[Block, ...]) -> None:
        super().__init__(name, span=span)
        self.loops = loops  # the headers of the loops round it
        self.predecessors: list[Block] = []
        self.matured = False
        self.time = 0  # when it matured
        self.series = [self]  # one arm's first block, and the one after each `if` and loop in it
        self.variables: dict[str, Node] = {}
        self.join: Block | None = None  # where the branches that leave this block meet
        self.loop: LoopBlocks | None = None  # set on a header
        self.breaks_from: Block | None = None  # the header of the loop whose `break`s land here


@dataclass
class LoopBlocks:
    test: Block  # ends in the switch between the body and `exhausted`
    exhausted: Block
    after: Block


class BlockBuilder:
    def __init__(self, at_entry: Callable[[str], Node], trace: Trace | None) -> None:
        self.at_entry = at_entry
        self.trace = trace
        self.blocks: list[Block] = []
        self.span: Span | None = None
        self.incoming: dict[Node, list[Node]] = {}  # a phi's argument from each predecessor
        self._time = 0
        self._write_times: dict[str, list[int]] = collections.defaultdict(list)
        self._unfilled: list[tuple[Block, Node]] = []

    def new_block(self, name: str, loops: tuple[Block, ...]) -> Block:
        self.blocks.append(Block(name, self.span, loops))
        return self.blocks[-1]

    def note(
        self, kind: EventKind, block: Block, name: str, nodes: Sequence[Node], why: str
    ) -> None:
        if self.trace:
            self.trace.nodes.update((node.id, node) for node in nodes)
            ids = tuple(node.id for node in nodes)
            reason = _reason(why, name, block.name)
            self.trace.events.append(PhiEvent(kind, block.id, name, ids, self.span, reason))

    def write(self, block: Block, name: str, value: Node) -> None:
        block.variables[name] = value
        self._write_times[name].append(self._time)
        self.note("write", block, name, [value], "{name} now stands for this node in {block}.")

    def read(self, block: Block, name: str) -> Node:
        value = self._find(block, name)
        self._fill_phis()
        return value

    def jump(self, block: Block, target: Block) -> None:
        """End `block` in a tail call, which gets its arguments in `finish`."""
        block.result = block.add(Node(CALL, [constant(target)], span=self.span))
        target.predecessors.append(block)

    def branch(self, block: Block, test: Node, then: Block, otherwise: Block) -> None:
        chosen = Node(SWITCH, [test, constant(then), constant(otherwise)], span=self.span)
        block.result = Node(CALL, [chosen], span=self.span)
        block.nodes += [chosen, block.result]
        for target in (then, otherwise):
            target.predecessors.append(block)
            self.mature(target)

    def mature(self, block: Block, resumes: Block | None = None) -> None:
        """`resumes` is the block that ended in the `if` or loop that this one comes after."""
        self._time += 1
        block.matured, block.time = True, self._time
        if resumes:
            block.series = resumes.series
            block.series.append(block)
        self.note("mature", block, "", block.params, "Every way into {block} is now known.")
        self._unfilled += [(block, phi) for phi in block.params if phi in self.incoming]
        self._fill_phis()

    def _find(self, block: Block, name: str) -> Node:
        passed = []
        while name not in block.variables and (earlier := self._as_good(block, name)):
            passed.append(block)
            block = earlier
        if name in block.variables:
            self.note("read", block, name, [block.variables[name]], "{block} knows {name}.")
        elif block.matured and not block.predecessors:
            block.variables[name] = self.at_entry(name)
            is_unbound = block.variables[name].attr is UNBOUND
            why = (
                "{name} has not been assigned yet." if is_unbound else "{name} comes from outside."
            )
            self.note("read", block, name, [block.variables[name]], why)
        else:
            self._add_phi(block, name)
        for successor in passed:
            successor.variables[name] = block.variables[name]
        return block.variables[name]

    def _as_good(self, block: Block, name: str) -> Block | None:
        """An earlier block that ends with the value that `block` starts with."""
        if len(block.series) > _SHORTEST_LEAP and block.matured:
            times = self._write_times[name]
            count = bisect.bisect_left(times, block.time)
            # From 1, because a header starts its series but matures last.
            place = functools.partial(bisect.bisect_right, block.series, lo=1, key=_time_of)
            first = place(times[count - 1] if count else 0)
            if place(block.time) - first > _SHORTEST_LEAP:
                return block.series[first]
        return block.predecessors[0] if _has_one_way_in(block) else None

    def _add_phi(self, block: Block, name: str) -> None:
        # Written before it is filled, which ends the search round a loop.
        phi = block.variables[name] = Node(PARAMETER, name=name, span=self.span)
        block.params.append(phi)
        self.incoming[phi] = []
        if block.matured:
            self._unfilled.append((block, phi))
            why = "Paths meet at {block}, and each may bring its own {name}."
            if len(block.predecessors) == 1:
                why = "A `break` leads to {block}, and may take {name} out of its loop."
        else:
            why = "Not every way into {block} is known yet, so {name} waits as a parameter."
        self.note("phi", block, name, [phi], why)

    def _fill_phis(self) -> None:
        while self._unfilled:
            block, phi = self._unfilled.pop()
            for predecessor in block.predecessors:
                argument = self._find(predecessor, phi.name)
                self.incoming[phi].append(argument)
                why = "The jump from {block} passes its {name}."
                self.note("argument", predecessor, phi.name, [phi, argument], why)

    def finish(self) -> None:
        """Give each jump one argument for every phi of its target."""
        for block in self.blocks:
            for position, predecessor in enumerate(block.predecessors):
                predecessor.result.args += tuple(self.incoming[p][position] for p in block.params)


@functools.lru_cache(maxsize=1024)
def _reason(why: str, name: str, block: str) -> str:
    return why.format(name=f"`{name}`", block=block)


def _has_one_way_in(block: Block) -> bool:
    # A value that a `break` takes out of its loop needs a phi even if there is no other way out.
    return block.matured and len(block.predecessors) == 1 and not block.breaks_from
