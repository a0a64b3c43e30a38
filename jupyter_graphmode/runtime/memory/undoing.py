"""Takes back what native code wrote, for an exit that Python cannot resume from."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ...infer.frame_states import can_restart
from ...infer.resumability import writes_in
from ...ir.nodes import FuncGraph, Node
from ...ops.builder import is_new
from ...ops.primitives.arrays import Array
from ...ops.primitives.boxes import unboxes

Undo = Callable[[], None]
Save = Callable[[Any], Undo]

COPYING_NANOSECONDS = 0.5  # for each byte


class UndoPlan:
    """What to save before each call. That is nothing for most regions, which never restart."""

    def __init__(self, graph: FuncGraph, others: dict[int, Save], boxed_bytes: int) -> None:
        self.saves: dict[int, Save] = {}
        self.saves_boxed, self._boxed_bytes = False, boxed_bytes  # the arrays in containers
        if can_restart(graph):
            self.saves = dict.fromkeys(written_inputs(graph), save_array) | others
            self.saves_boxed = unboxes(graph) and _writes_unknown(graph)

    def nanoseconds(self, sources: list[Any]) -> float:
        arrays = (sources[k] for k, save in self.saves.items() if save is save_array)
        size = sum(array.nbytes for array in arrays) + self._boxed_bytes * self.saves_boxed
        return COPYING_NANOSECONDS * float(size)

    def save(self, sources: list[Any]) -> list[Undo]:
        return [save(sources[source]) for source, save in self.saves.items()]


def _written(graph: FuncGraph) -> set[Node]:
    return {base for node in graph.nodes for base in writes_in(node) if base.is_array}


def _writes_unknown(graph: FuncGraph) -> bool:
    return any(not is_new(base) and base not in graph.params for base in _written(graph))


def written_inputs(graph: FuncGraph) -> list[int]:
    bases, is_unknown = _written(graph), _writes_unknown(graph)
    arrays = (param for param in graph.params if param.is_array and param.array_type.writeable)
    return [param.attr.source for param in arrays if is_unknown or param in bases]


def save_array(array: Array) -> Undo:
    return functools.partial(np.copyto, array, array.copy())
