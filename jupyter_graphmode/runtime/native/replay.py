"""Runs a region again from its start, on copies of the arrays that it writes."""

import itertools
from typing import Any

import numpy as np

from ...ir.control import FRAME_STATE
from ...ir.nodes import FuncGraph, Node
from ...ops.primitives.arrays import ASSIGN, SCATTER, STORE, VIEW, Array, base_of
from ..memory.undoing import COPYING_NANOSECONDS, written_inputs

_MAX_SAVED_BYTES = 1 << 28


class Replay:
    """Only the arrays that are also read must be saved beforehand."""

    def __init__(self, graph: FuncGraph) -> None:
        self._written = written_inputs(graph)
        read: set[Node] = set()
        for node in graph.walk():
            is_overwrite = node.op in (STORE, ASSIGN) or (
                node.op is SCATTER and not node.attr.update
            )
            if node.op not in (VIEW, FRAME_STATE):
                read.update(map(base_of, node.args[is_overwrite:]))
        self._read = [one.attr.source for one in graph.params if one in read and one.is_array]

    def _to_write(self, sources: list[Any]) -> dict[int, Array]:
        """By identity, since one array may be several sources."""
        return {id(sources[source]): sources[source] for source in self._written}

    def _to_save(self, sources: list[Any]) -> dict[int, Array]:
        read = {id(sources[source]) for source in self._read}
        return {key: array for key, array in self._to_write(sources).items() if key in read}

    def is_affordable(self, sources: list[Any], nanoseconds: float) -> bool:
        size = sum(array.nbytes for array in self._to_save(sources).values())
        return size <= _MAX_SAVED_BYTES and size * COPYING_NANOSECONDS <= nanoseconds

    def is_possible(self, sources: list[Any]) -> bool:
        """A copy must have its array's strides, and would not keep an overlap."""
        written = self._to_write(sources).values()
        arrays = [*written, *(sources[source] for source in self._read)]
        return all(array.flags.forc for array in written) and not any(
            a is not b and np.may_share_memory(a, b) for a, b in itertools.product(written, arrays)
        )

    def save(self, sources: list[Any]) -> dict[int, Array]:
        return {key: array.copy("K") for key, array in self._to_save(sources).items()}

    def sources(self, sources: list[Any], saved: dict[int, Array]) -> list[Any]:
        others = {k: one.copy("K") for k, one in self._to_write(sources).items() if k not in saved}
        copies = saved | others
        return [copies.get(id(source), source) for source in sources]
