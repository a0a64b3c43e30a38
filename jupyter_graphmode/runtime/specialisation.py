"""Some statements, typed for one kind of live values, and compiled when that becomes worthwhile."""

import ast
import concurrent.futures
import itertools
import os
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..backend.threaded_loops import emit_program
from ..frontend.liveness import Live
from ..frontend.parser import parse_region
from ..frontend.variables import Variables
from ..ir.errors import Declined
from ..ir.nodes import FuncGraph, Node
from ..ir.trace import Trace
from ..ir.verifier import verify
from ..loops.invariance import settle_invariants
from ..loops.plan import Plan, carrying_passes
from ..ops.entry import Entry
from ..passes.fast_math import relax_arithmetic
from ..passes.infer import infer
from ..passes.pipeline import SIMPLIFYING, STRUCTURING, run_passes
from .estimate import Estimator, has_gain, has_open_loop
from .faults import faults_as_refusals
from .native import NativeCode
from .undoing import UndoPlan

_WAIT_SECONDS = 0.1

# Passes change a graph in place, so they must not run beside anything else that reads it.
_graph_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_graph_lock.acquire,
        after_in_parent=_graph_lock.release,
        after_in_child=_graph_lock.release,
    )


class Target(NamedTuple):
    """The options that shape machine code."""

    device: str = "cpu"
    fastmath: bool = False


DEFAULT_TARGET = Target()


class Specialisation:
    """Either a typed graph or a refusal. Both hold for any values that match the signature."""

    def __init__(
        self,
        statements: Sequence[ast.stmt],
        live_after: Live | None,
        variables: Variables,
        target: Target = DEFAULT_TARGET,
    ) -> None:
        self.statements = statements
        self.target = target
        self.trace = Trace()
        self.graph = FuncGraph(variables.layout.name)
        self.declined: Declined | None = None
        self.planned: Plan | None = None
        self.native: NativeCode | None = None
        self.is_intact = True  # False if an interrupt stopped a pass halfway
        self._compiling: concurrent.futures.Future[NativeCode] | None = None
        entry = Entry(self.graph, variables)
        self.signature = entry.signature
        try:
            with faults_as_refusals():
                blocks, outputs = parse_region(statements, variables.layout, live_after)
                infer(run_passes(blocks, STRUCTURING), outputs, entry, self.trace)
                verify(self.graph, after="infer")
                _check_devices(self.signature.arrays_on_gpu(), target.device)
        except Declined as declined:
            self._decline(declined)
        finally:
            entry.release()
        self.undo = UndoPlan(self.graph, entry.saves)
        self.has_work = has_gain(self.graph, least_array_operations=1)
        # NumPy does a lone operation about as fast as a kernel would.
        self.has_gain = has_gain(self.graph, least_array_operations=2)
        self.has_open_loop = has_open_loop(self.graph)
        self._estimator = Estimator(self.graph, isinstance(statements[0], ast.While))

    def _decline(self, declined: Declined) -> None:
        # Its traceback would keep the user's arrays alive.
        declined.__cause__ = declined.__context__ = None
        self.declined = declined.with_traceback(None)

    def plain_nanoseconds(self, sources: list[Any]) -> float:
        """How long Python would take; for a `while` loop, over one iteration."""
        try:
            with _graph_lock, faults_as_refusals():
                return self._estimator.nanoseconds(sources) - self.undo.nanoseconds(sources)
        except Declined as declined:
            self._decline(declined)
            return 0

    def plan(self, sources: list[Any]) -> Plan:
        arrays = [param.attr.source for param in self.graph.params if param.is_array]
        pairs = itertools.permutations(arrays, 2)
        overlapping = {(a, b) for a, b in pairs if np.may_share_memory(sources[a], sources[b])}

        def inputs_overlap(left: Node, right: Node) -> bool:
            pair = left.attr.source, right.attr.source
            if pair in overlapping:
                return True
            if pair not in self.signature.apart:
                self.signature.apart.append(pair)  # so each entry checks that they still do not
            return False

        self.is_intact = False
        self.trace.record("infer", self.graph)
        relaxing = [relax_arithmetic] * self.target.fastmath
        run_passes(self.graph, [*SIMPLIFYING, *relaxing], self.trace)
        if self.target.device == "cpu":
            run_passes(self.graph, carrying_passes(inputs_overlap), self.trace)
        self.is_intact = True
        settle_invariants(self.graph, self.signature.frozen, inputs_overlap)
        return Plan(self.graph, inputs_overlap)

    def compile(self, sources: list[Any], while_waiting: Callable[[], None]) -> None:
        """Numba runs on another thread, so an interrupt is prompt and never lands inside it."""
        try:
            with faults_as_refusals():
                with _graph_lock:
                    if self._compiling is None:
                        self.planned = self.plan(sources)
                        program = emit_program(self.planned)
                        self._compiling = started(NativeCode, program, self.graph.params)
                while not concurrent.futures.wait([self._compiling], _WAIT_SECONDS).done:
                    while_waiting()
                self.native = self._compiling.result()
        except Declined as declined:
            self.is_intact = True
            self._decline(declined)


def _check_devices(on_gpu: set[bool], device: str) -> None:
    if any(on_gpu) and device != "cuda":
        raise Declined("CuPy's arrays are compiled only with `--device cuda`")
    if len(on_gpu) > 1:
        raise Declined("it mixes CuPy's arrays with NumPy's")


def started(
    function: Callable[..., NativeCode], *args: Any
) -> concurrent.futures.Future[NativeCode]:
    pool = concurrent.futures.ThreadPoolExecutor(1, "graphmode-compiler")
    future = pool.submit(function, *args)
    pool.shutdown(wait=False)
    return future
