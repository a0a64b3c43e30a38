"""Whether two arrays can share memory.

The younger of the two is traced back through its phis. A new array shares nothing with an older
one. Two phis of one loop are traced together, so buffers that are swapped each step stay apart.
An array out of a container or a recursive call may be any older one that can have got there.
"""

import functools
from collections.abc import Callable

from ...ir.control import LOOP
from ...ir.nodes import CONSTANT, EXTRACT, PARAMETER, TUPLE, Node
from ...ops.primitives.arrays import base_of, makes_array
from ...ops.primitives.boxes import BOX_ARRAY, UNBOX_ARRAY
from ...ops.primitives.functions import INVOKE, PASSING, RESULT, SAVED_FIELD
from ...passes.utils.queries import sources_of
from .timeline import Timeline

Overlap = Callable[[Node, Node], bool]  # whether two of the region's inputs share memory


class Aliasing:
    def __init__(self, timeline: Timeline, inputs_overlap: Overlap) -> None:
        self.timeline = timeline
        self.inputs_overlap = inputs_overlap
        self._answers: dict[tuple[Node, Node], bool] = {}

    @functools.cached_property
    def _passed_on(self) -> set[Node]:
        """The arrays that may reach a container or a call."""
        takers = (
            node for node in self.timeline.nodes if node.op in (BOX_ARRAY, LOOP, TUPLE, *PASSING)
        )
        return {base_of(arg) for node in takers for arg in node.args}

    def _is_unknown(self, array: Node) -> bool:
        owner = self.timeline.owner.get(self.timeline.home[array])
        is_argument = array.op is PARAMETER and bool(owner and owner.op is INVOKE)
        return is_argument or array.op in (UNBOX_ARRAY, RESULT, SAVED_FIELD)

    def may_alias(self, left: Node, right: Node) -> bool:
        if (left, right) not in self._answers:
            self._answers[left, right] = self._search(left, right)
        return self._answers[left, right]

    def _search(self, left: Node, right: Node) -> bool:
        seen, pending = set(), [(left, right)]
        while pending:
            pair = tuple(map(base_of, pending.pop()))
            if pair in seen or any(node.op is CONSTANT for node in pair):
                continue
            seen.add(pair)
            older, younger = sorted(pair, key=self.timeline.position.__getitem__)
            if older is younger:
                return True
            if makes_array(younger):
                continue
            if self._is_unknown(younger):
                if not makes_array(older) or older in self._passed_on:
                    return True
                continue
            merge, sources = self._sources(younger)
            if merge is None:
                if self.inputs_overlap(older, younger):
                    return True
            elif not makes_array(older) and (other := self._sources(older))[0] == merge:
                pending += zip(other[1], sources, strict=True)
            else:
                pending += ((older, source) for source in sources)
        return False

    def _sources(self, phi: Node) -> tuple[object, list[Node]]:
        """The meeting point that a phi belongs to, and its value on each way into that."""
        if self._is_unknown(phi):
            return None, []
        if phi.op is EXTRACT:
            return phi.args[0], sources_of(phi)
        body = self.timeline.home[phi]
        if body not in self.timeline.owner:
            return None, []
        position = body.params.index(phi)
        return body, [self.timeline.owner[body].args[position], body.outputs[position]]
