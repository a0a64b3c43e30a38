"""Runs a region again from its start, on copies of the arrays that it writes."""

import itertools
from typing import Any

import numpy as np

from ..ir.control import CHECKPOINT
from ..ir.nodes import FuncGraph, Node
from ..ops.primitives import ASSIGN, SCATTER, STORE, VIEW, base_of
from .undoing import COPYING_NANOSECONDS, written_inputs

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
            if node.op not in (VIEW, CHECKPOINT):
                read.update(map(base_of, node.args[is_overwrite:]))
        sources = {param.attr.source for param in graph.params if param in read and param.is_array}
        self._saved = [source for source in self._written if source in sources]

    def is_affordable(self, sources: list[Any], nanoseconds: float) -> bool:
        size = sum(sources[source].nbytes for source in self._saved)
        return size <= _MAX_SAVED_BYTES and size * COPYING_NANOSECONDS <= nanoseconds

    def is_possible(self, sources: list[Any]) -> bool:
        """A copy must have its array's strides, and would not keep an overlap."""
        arrays = [k for k, one in enumerate(sources) if type(one) is np.ndarray]
        pairs = ((a, b) for a, b in itertools.product(self._written, arrays) if a != b)
        return all(sources[source].flags.forc for source in self._written) and not any(
            np.may_share_memory(sources[a], sources[b]) for a, b in pairs
        )

    def save(self, sources: list[Any]) -> dict[int, Any]:
        return {source: sources[source].copy("K") for source in self._saved}

    def sources(self, sources: list[Any], saved: dict[int, Any]) -> list[Any]:
        copies = {k: sources[k].copy("K") for k in self._written if k not in saved} | saved
        return [copies.get(k, source) for k, source in enumerate(sources)]
