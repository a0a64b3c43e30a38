"""Some statements, typed for one kind of live values, and compiled when that becomes worthwhile."""

import ast
import concurrent.futures
import functools
import itertools
import math
import os
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...backend.emit.program import Program
from ...backend.emit.threaded_loops import emit_program
from ...backend.emit.watching import FlagWatch, ValueWatch
from ...frontend.analysis.liveness import Live
from ...frontend.analysis.names import Loop, free_jumps, may_be_users
from ...frontend.cpython.variables import Variables
from ...frontend.parse import collector_paused, parse_region
from ...infer.frame_states import Frame
from ...infer.inference import infer
from ...infer.survey import Hindrance
from ...ir.control import LOOP
from ...ir.errors import Abandoned, Declined
from ...ir.nodes import FuncGraph, Node
from ...ir.trace import Trace
from ...ir.verifier import verify
from ...loops.analysis.exactness import is_exact
from ...loops.plan import Plan
from ...loops.transforms.pipeline import graph_passes
from ...loops.transforms.sparse_invariants import settle_invariants
from ...ops.builder import OUTPUT
from ...ops.inputs.budget import NO_TYPING, Budget, Postponed
from ...ops.inputs.entry import Entry, HeapInput
from ...ops.inputs.signature import Signature, are_apart
from ...ops.primitives.boxes import unboxes
from ...ops.primitives.float_errors import ALL_FLAGS
from ...ops.primitives.functions import INVOKE
from ...ops.values import ObjectRef
from ...passes.fast_math import relax_arithmetic
from ...passes.pipeline import SIMPLIFYING, STRUCTURING, run_passes
from ..faults import faults_as_refusals
from ..memory.undoing import UndoPlan
from ..reporting.report import Line, Native
from ..tiering import estimate
from ..tiering.policy import Tier
from ..tiering.race import Race
from .code import NativeCode, unfinished
from .plain_work import PlainWork
from .replay import Replay

_WAIT_SECONDS = 0.1
_YIELD_SECONDS = 5e-5  # of the GIL, or the threads that take the compilers' answers may never run
# What code that tells floating-point errors exactly costs, as a share of the plain time: where some
# kernel must look at each value, and otherwise.
_WATCHING_KERNELS, _WATCHING_SCALARS = 1 / 20, 1 / 200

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
    is_frugal: bool = False  # inference may be cut short, as `--compile auto` has it
    is_aside: bool = False  # see `tiering/accounts.py`; it must then be exact
    is_fast_entry: bool = False  # so no input can be copied to the heap


DEFAULT_TARGET = Target()


class Specialisation:
    """Either a typed graph or a refusal. Both hold for any values that match the signature."""

    def __init__(
        self,
        statements: Sequence[ast.stmt],
        live_after: Live | None,
        variables: Variables,
        target: Target = DEFAULT_TARGET,
        allowance: float = math.inf,
        earlier: Sequence[Signature] = (),
    ) -> None:
        """See `Budget` for `allowance`, and `Entry` for `earlier`."""
        self.statements = statements
        self.is_loop = isinstance(statements[0], Loop)
        self.target = target
        self.trace = Trace()
        self.graph = FuncGraph(variables.layout.name)
        self.declined: Declined | None = None
        self.hindrances: list[Hindrance] = []  # of a refused loop, once it is surveyed
        self.planned: Plan | None = None
        self.program: Program | None = None
        self.native: NativeCode | None = None
        self.replay: Replay | None = None  # for native code that only suspects float errors
        self.apart: set[frozenset[int]] = set()  # inputs that the code takes not to overlap
        self.is_intact = True  # False if an interrupt stopped a pass halfway
        self.budget = Budget(allowance)
        entry = Entry(self.graph, variables, self.budget, earlier)
        entry.may_call_python = not target.is_fast_entry
        entry.exits_copy_arrays = target.device != "cpu"
        entry.spares_heap = target.is_fast_entry
        entry.keeps_lone_bits = target.is_fast_entry and not target.fastmath  # it may be a solver's
        self.signature, self.budget.size = entry.signature, estimate.Sizes(entry.objects).size
        try:
            with faults_as_refusals(), collector_paused():
                self.budget.spend(2 * NO_TYPING)
                blocks, outputs = parse_region(statements, variables.layout, live_after)
                has_hooks = _has_hooks if target.is_frugal else None
                infer(
                    run_passes(blocks, STRUCTURING),
                    outputs,
                    entry,
                    self.trace,
                    has_hooks,
                    self.is_loop,
                )
                verify(self.graph, after="infer")
                _check_devices(self.signature.arrays_on_gpu(), target.device)
        except Declined as declined:
            self._decline(declined)
        finally:
            entry.release()
        self._describe(entry)
        self.tier, self.race = Tier(self.is_open), Race(is_cautious=self.is_open)

    def _describe(self, entry: Entry) -> None:
        graph, is_plain = self.graph, self.target[:2] == DEFAULT_TARGET[:2]
        self.size = sum(1 for _ in graph.walk())
        self.undo = UndoPlan(graph, entry.saves, entry.layouts.array_bytes)
        self.has_work = estimate.has_gain(graph, least_array_operations=1)
        # NumPy does a lone operation about as fast as a kernel would.
        self.has_gain = estimate.has_gain(graph, least_array_operations=2)
        self.is_exact = is_plain and not entry.may_round and is_exact(graph)
        self._silent = entry.ignored | dict.fromkeys(entry.silent, ALL_FLAGS)
        self.has_fields = bool(entry.fields)
        # Whether a call takes no more than its inputs, and leaves no more than its results.
        self.is_self_contained = not (
            entry.fields
            or self.undo.saves
            or self.signature.generators
            or self.signature.checks
            or any(isinstance(param.attr, HeapInput) for param in graph.params)
            or any(node.op in (INVOKE, OUTPUT) for node in graph.walk())
        )
        self.unrepeatable = entry.unrepeatable
        self.has_untyped_work, self.is_steady = entry.has_untyped_work, entry.is_steady
        own = next((node.graphs[0] for node in graph.nodes if node.op is LOOP), None)
        if own and self.is_loop:
            self.runs_to_end, inside = estimate.runs_to_end(own), own
        else:
            self.runs_to_end, inside = not _may_stop_early(self.statements[0]), graph
        # Whether the work of an iteration, or of a run of statements, is only a guess.
        self.is_open = bool(self.declined) or estimate.is_open(inside, entry.users_loops)
        self.is_predictable = not self.is_open and not entry.has_untyped_branch
        cost = functools.partial(estimate.plain_cost, lasting=entry.lasting)
        self._estimator = estimate.Estimator(graph, self.is_loop, entry.users_loops, cost)
        self.plain_work = PlainWork(self._estimator, self.is_open)
        if self.target.is_aside and not self.is_exact and not self.declined:
            self._decline(Abandoned("it may round differently"))
        if entry.keeps_bits and is_plain and not self.is_exact and not self.declined:
            self._decline(
                Declined("inside a solver, code that may round differently is not compiled")
            )

    def described(self, line: Line) -> Native:
        assert self.program
        last_line, kernels = self.statements[-1].end_lineno or 0, len(self.program.kernels)
        return Native(line, last_line, kernels, self.lines, self.plain_work.pace, self.is_open)

    @functools.cached_property
    def lines(self) -> frozenset[Line]:
        """Where each statement that was typed starts."""
        return frozenset(map(Line._make, self.trace.statements))

    @property
    def is_refused(self) -> bool:
        return bool(self.declined) and not self.is_postponed

    @property
    def is_postponed(self) -> bool:
        return type(self.declined) is Postponed

    def _decline(self, declined: Declined) -> None:
        # Its traceback would keep the user's arrays alive.
        declined.__cause__ = declined.__context__ = None
        self.declined = declined.with_traceback(None)

    def plain_nanoseconds(self, sources: list[Any]) -> float:
        """How long Python would take; for a `while` loop, or one not typed, over one iteration."""
        if self.declined:
            return self.budget.least
        try:
            with _graph_lock, faults_as_refusals():
                return self._estimator.nanoseconds(sources)
        except Declined as declined:
            self._decline(declined)
            return 0

    def gains_if_long(self, sources: list[Any]) -> bool:
        """Whether it would gain if the loops of unknown length inside it were long."""
        with _graph_lock:
            return self._estimator.if_long(sources) > 0

    def entry_nanoseconds(self, sources: list[Any]) -> float:
        """What a call of native code costs in proportion to its inputs."""
        return estimate.copying_nanoseconds(self.graph, sources) + self.undo.nanoseconds(sources)

    def plan(self, sources: list[Any]) -> Plan:
        arrays = [param.attr.source for param in self.graph.params if param.is_array]
        pairs = itertools.permutations(arrays, 2)
        overlapping = {(a, b) for a, b in pairs if np.may_share_memory(sources[a], sources[b])}

        def inputs_overlap(left: Node, right: Node) -> bool:
            pair = left.attr.source, right.attr.source
            if pair in overlapping:
                return True
            self.apart.add(frozenset(pair))
            self.signature.require(are_apart, *sorted(pair))
            return False

        self.is_intact = False
        self.trace.record("infer", self.graph)
        self._estimator.keep(self.trace.snapshots[-1].graph())
        relaxing = [relax_arithmetic] * self.target.fastmath
        run_passes(self.graph, [*SIMPLIFYING, *relaxing], self.trace)
        if self.target.device == "cpu":
            run_passes(self.graph, graph_passes(inputs_overlap), self.trace)
        self.is_intact = True
        settle_invariants(self.graph, self.signature.frozen, inputs_overlap)
        plan = Plan(self.graph, inputs_overlap)
        plan.note_short_loops(estimate.Sizes(sources).size)
        return plan

    def _emit(self, plan: Plan, sources: list[Any], may_replay: bool) -> Program:
        """The fastest code for which we can still tell what NumPy would warn of."""
        if may_replay and not self.signature.generators and not unboxes(self.graph):
            program, replay = emit_program(plan, FlagWatch(self._silent)), Replay(self.graph)
            if not program.watch.may_warn:
                return program
            share = _WATCHING_SCALARS if program.watch.is_all_flagged else _WATCHING_KERNELS
            work = self.plain_nanoseconds(sources)
            work += self.tier.credit * isinstance(self.statements[0], ast.While)
            if replay.is_possible(sources) and replay.is_affordable(sources, share * work):
                self.replay = replay
                return program
        return emit_program(plan, ValueWatch(self._silent))

    def watch_values(self, while_waiting: Callable[[], None]) -> NativeCode:
        """Change to code that tells floating-point errors exactly."""
        assert self.planned
        with _graph_lock:
            program = emit_program(self.planned, ValueWatch(self._silent))
        self.native = native = self._linked(program, while_waiting)
        self.program = program
        return native

    def request(self, sources: list[Any], may_replay: bool = True) -> None:
        """Generate the code, and have it compiled in the background."""
        try:
            with faults_as_refusals(), _graph_lock, collector_paused():
                if self.program is None and not self.declined:
                    self.planned = self.plan(sources)
                    program = self._emit(self.planned, sources, may_replay)
                    self.tier.note_request(program.modules, self.size)
                    self.program = program
                    unfinished(program)
        except Declined as declined:
            self.is_intact = True
            self._decline(declined)

    @property
    def is_ready(self) -> bool:
        """Whether `compile` would not have to wait."""
        if self.native or not self.program:
            return bool(self.native)
        return not concurrent.futures.wait(unfinished(self.program), _YIELD_SECONDS).not_done

    def compile(self, sources: list[Any], while_waiting: Callable[[], None]) -> None:
        self.request(sources)
        if self.program is None:
            return
        try:
            with faults_as_refusals():
                self.native = self._linked(self.program, while_waiting)
        except Declined as declined:
            self._decline(declined)

    def _linked(self, program: Program, while_waiting: Callable[[], None]) -> NativeCode:
        waiting = unfinished(program)
        while concurrent.futures.wait(waiting, _WAIT_SECONDS).not_done:
            while_waiting()
        native = NativeCode(program, self.graph.params)
        native.saves_boxed = self.undo.saves_boxed
        return native


def _may_stop_early(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.For):
        return bool(free_jumps(statement.body) - {ast.Continue})
    return isinstance(statement, ast.While)


def _has_hooks(frame: Frame) -> bool:
    """Whether Python's own call of this function would reach a version with hooks."""
    is_users = isinstance(frame.function, ObjectRef) and frame.has_lines
    return is_users and bool(frame.call and may_be_users(frame.call.func))


def _check_devices(on_gpu: set[bool], device: str) -> None:
    if any(on_gpu) and device != "cuda":
        raise Declined("CuPy's arrays are compiled only with `--device cuda`")
    if len(on_gpu) > 1:
        raise Declined("it mixes CuPy's arrays with NumPy's")
