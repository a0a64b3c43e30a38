"""Some statements, typed for one kind of live values, and compiled when that becomes worthwhile."""

import ast
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..backend.driver_emitter import emit_program
from ..frontend.liveness import Live
from ..frontend.parser import parse_region
from ..frontend.variables import Variables
from ..ir.errors import Declined
from ..ir.nodes import FuncGraph, Node
from ..ir.verifier import verify
from ..loops.plan import Plan
from ..ops.entry import Entry
from ..passes.infer import infer
from ..passes.pipeline import SIMPLIFYING, STRUCTURING, run_passes
from .estimate import Estimator, has_gain
from .faults import faults_as_refusals
from .native import NativeCode


class Specialisation:
    """Either a typed graph or a refusal. Both hold for any values that match the signature."""

    def __init__(
        self, statements: Sequence[ast.stmt], live_after: Live | None, variables: Variables
    ) -> None:
        self.statements = statements
        self.graph = FuncGraph(variables.layout.name)
        self.declined: Declined | None = None
        self.native: NativeCode | None = None
        entry = Entry(self.graph, variables)
        self.signature = entry.signature
        try:
            with faults_as_refusals():
                blocks, outputs = parse_region(statements, variables.layout, live_after)
                infer(run_passes(blocks, STRUCTURING), outputs, entry)
                verify(self.graph, after="infer")
        except Declined as declined:
            self.decline(declined)
        self.estimator = Estimator(self.graph, isinstance(statements[0], ast.While))

    def decline(self, declined: Declined) -> None:
        # Its traceback would keep the user's arrays alive.
        declined.__cause__ = declined.__context__ = None
        self.declined = declined.with_traceback(None)

    @functools.cached_property
    def has_work(self) -> bool:
        return has_gain(self.graph, least_array_operations=1)

    @functools.cached_property
    def has_gain(self) -> bool:
        """NumPy does a lone operation about as fast as a kernel would."""
        return has_gain(self.graph, least_array_operations=2)

    def plan(self, sources: list[Any]) -> Plan:
        def inputs_overlap(left: Node, right: Node) -> bool:
            pair = left.attr.source, right.attr.source
            if np.may_share_memory(*(sources[source] for source in pair)):
                return True
            if pair not in self.signature.apart:
                self.signature.apart.append(pair)  # so each entry checks that they still do not
            return False

        return Plan(run_passes(self.graph, SIMPLIFYING), inputs_overlap)

    def compile(self, sources: list[Any]) -> None:
        try:
            with faults_as_refusals():
                self.native = NativeCode(emit_program(self.plan(sources)), self.graph.params)
        except Declined as declined:
            self.decline(declined)
