"""All that a call of native code left, as Python objects and as writes that are not yet made.

Building it changes nothing that the user can see, so it can be built again, or dropped.
"""

import functools
import operator
from collections.abc import Iterable
from typing import Any

from ...backend.emit.words import to_words
from ...frontend.cpython.variables import Variables, is_hidden
from ...infer.frame_states import FinalState, SavedFrame, Unwinding, own_cells, restored
from ...infer.resumability import writes_in
from ...ir.nodes import UNBOUND
from ...ir.types import scalar_type_of
from ...ops.builder import OUTPUT, is_new
from ...ops.inputs.cursors import Remaining
from ...ops.inputs.fetching import Source, holder_of
from ...ops.primitives.arrays import WRITE_BACK
from ...ops.primitives.boxes import unboxes
from ..memory.changes import add_changes
from ..memory.transactions import Transaction
from ..memory.unpacking import Unpacker
from ..native.code import Outcome


class Results:
    def __init__(self, outcome: Outcome, variables: Variables) -> None:
        numbers = [outcome.value(one) for one in outcome.exit.frame_state.args if not one.is_array]
        unpacker = Unpacker(outcome.heap, outcome.unbox, [*numbers, *outcome.sources])
        made: dict[Any, Any] = {}
        restore = functools.partial(
            restored,
            argument=lambda position: unpacker.original(outcome.argument(position)),
            sources=outcome.sources,
            unpack=unpacker.unpack,
            made=made,
            variables=variables,
        )
        self.writes = Transaction()
        self.frames: list[SavedFrame] = []  # none if the region ran to its end
        self.returned: Any = UNBOUND
        if outcome.heap:
            add_changes(self.writes, unpacker)
        state = outcome.exit.frame_state.attr
        if isinstance(state, FinalState):
            names, values = state.names, restore(state.values)
            self.returned = restore(state.returned)
        else:
            self.frames = [
                one._replace(
                    function=one.function and restore(one.function),
                    values=restore(one.values),
                    cells=own_cells(one.site, one.source, made),
                )
                for one in (state.frames if isinstance(state, Unwinding) else state)
            ]
            state = self.frames[0]
            assert state.point
            names, values = state.point.names, state.values
        assert state.inputs
        self._inputs = state.inputs
        places, stored = state.fields
        shared, own = dict(zip(places, restore(stored), strict=True)), {}
        for name, value in zip(names, values, strict=True):
            if value is UNBOUND:
                continue
            if name in variables.layout.locals or is_hidden(name):
                own[name] = value
            else:
                shared[Source(None, Variables.get, name)] = value
        for rest in made.values():
            if type(rest) is Remaining:
                self.writes.add(setattr, *rest.watching_afresh())
        if own:
            self.writes.add(variables.locals.update, [own])
        if shared:
            self._assign(shared.items(), outcome.sources, variables)

    def _assign(
        self, values: Iterable[tuple[Source, Any]], sources: list[Any], variables: Variables
    ) -> None:
        before = dict(zip(self._inputs.signature.sources, sources, strict=False))
        reads, olds, writes = [], [], []
        for place, new in values:
            old = before.get(place, UNBOUND)
            if _is_copy(old, new):
                continue
            owner = variables if place.parent is None else sources[place.parent]
            holder, key = holder_of(place, owner)
            is_dict = isinstance(holder, dict)
            writes.append((operator.setitem if is_dict else setattr, holder, key, new))
            if old is not UNBOUND:
                reads.append((dict.get if is_dict else getattr, holder, key, old))
                olds.append(old)
        if reads:
            self.writes.expect(map(operator.call, *zip(*reads, strict=True)), olds)
        if writes:
            self.writes.add(operator.call, *zip(*writes, strict=True))

    def can_be_dropped(self) -> bool:
        """Whether native code has itself changed nothing: no array, generator or stream."""
        graph, signature, saves = self._inputs
        bases = (base for node in graph.nodes for base in writes_in(node))
        writes_array = any(base.is_array and not is_new(base) for base in bases)
        writes_array |= any(node.op is WRITE_BACK for node in graph.walk())
        has_array = any(param.is_array and param.array_type.writeable for param in graph.params)
        has_array |= unboxes(graph)
        prints = any(node.op is OUTPUT for node in graph.walk())
        return not ((writes_array and has_array) or prints or saves or signature.generators)


def _is_copy(old: Any, new: Any) -> bool:
    """Whether the value has only been through native code and back."""
    kind = type(old)
    if old is new or kind is not type(new):
        return old is new
    if kind in (int, str):
        return bool(old == new)
    if isinstance(old, tuple):
        return len(old) == len(new) and all(map(_is_copy, old, new))
    if scalar := scalar_type_of(old):
        may_be_equal = (old == new or old != old) and scalar is scalar_type_of(new)
        return may_be_equal and to_words(old, scalar) == to_words(new, scalar)
    return False
