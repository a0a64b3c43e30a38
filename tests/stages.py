"""Runs a typed graph on the executor, before and after each pass."""

import collections

import numpy as np
import oracle

from jupyter_graphmode.frontend.analysis.scopes import FrameLayout
from jupyter_graphmode.frontend.cpython.variables import Variables
from jupyter_graphmode.infer.frame_states import restored
from jupyter_graphmode.ir.control import LOOP
from jupyter_graphmode.ir.executor import GuardFailed, execute
from jupyter_graphmode.ir.nodes import UNBOUND
from jupyter_graphmode.passes.pipeline import run_passes
from jupyter_graphmode.runtime.native.specialisation import Specialisation


class Stages:
    """The statements as one region. Its graph must do what Python does after every pass."""

    def __init__(self, source, setup=""):
        self.want = oracle.run(source, setup, None)
        self.names = oracle.prepared(setup)
        tree, filename = oracle.registered(source)
        variables = Variables(FrameLayout(filename), self.names, {}, {})
        specialisation = Specialisation(tree.body, None, variables)
        self.graph, self.declined = specialisation.graph, specialisation.declined
        self.sources = specialisation.signature.match(variables)
        self._contents = [(one, one.copy()) for one in self.sources if type(one) is np.ndarray]
        self.finishes = not self.declined and self._check("infer")

    def apply(self, *passes):
        assert not self.declined, self.declined
        for run in passes:
            run_passes(self.graph, [run])
            self.finishes = self._check(run.__name__)
        return self

    def _check(self, after):
        """False if a guard fails, which one must if Python raises."""
        names, sources = dict(self.names), self.sources
        for array, contents in self._contents:
            array[...] = contents
        try:
            with np.errstate(all="ignore"):
                values = execute(self.graph, [p.attr.read(sources) for p in self.graph.params])
        except GuardFailed:
            return False
        assert self.want.error is None, after
        state = self.graph.result.attr
        results = restored(state.values, values.__getitem__, sources)
        names |= {k: v for k, v in zip(state.names, results, strict=True) if v is not UNBOUND}
        for name, value in self.want.names.items():
            if not name.startswith("__"):
                oracle.assert_same(value, names[name], where=f"{name} after {after}")
        return True

    def count(self, op, loops=None):
        """How many nodes have this operation, or how many of those are inside so many loops."""
        found = collections.Counter(depth for node, depth in _walk(self.graph, 0) if node.op is op)
        return found.total() if loops is None else found[loops]


def _walk(graph, depth):
    for node in graph.nodes:
        yield node, depth
        for inner in node.graphs:
            yield from _walk(inner, depth + (node.op is LOOP))
