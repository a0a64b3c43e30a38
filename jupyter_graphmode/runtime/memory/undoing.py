"""Takes back what native code wrote, for an exit that Python cannot resume from."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ...infer.frame_states import may_restart
from ...infer.resumability import writes_in
from ...ir.nodes import FuncGraph
from ...ops.builder import is_new
from ...ops.primitives.arrays import Array

Undo = Callable[[], None]
Save = Callable[[Any], Undo]

COPYING_NANOSECONDS = 0.5  # for each byte


class UndoPlan:
    """What to save before each call. That is nothing for most regions, which never restart."""

    def __init__(self, graph: FuncGraph, others: dict[int, Save]) -> None:
        self.saves: dict[int, Save] = {}
        if any(may_restart(arg) for node in graph.walk() for arg in node.args):
            self.saves = dict.fromkeys(written_inputs(graph), _save_array) | others

    def nanoseconds(self, sources: list[Any]) -> float:
        arrays = (sources[k] for k, save in self.saves.items() if save is _save_array)
        return COPYING_NANOSECONDS * float(sum(array.nbytes for array in arrays))

    def save(self, sources: list[Any]) -> list[Undo]:
        return [save(sources[source]) for source, save in self.saves.items()]


def written_inputs(graph: FuncGraph) -> list[int]:
    bases = {base for node in graph.nodes for base in writes_in(node) if base.is_array}
    is_unknown = any(not is_new(base) and base not in graph.params for base in bases)
    arrays = (param for param in graph.params if param.is_array and param.array_type.writeable)
    return [param.attr.source for param in arrays if is_unknown or param in bases]


def _save_array(array: Array) -> Undo:
    return functools.partial(np.copyto, array, array.copy())
