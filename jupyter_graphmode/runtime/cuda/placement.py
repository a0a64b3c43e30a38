"""Under `--device cuda`, whether each call of a region runs on the GPU or on the CPU.

The region's CPU code is always compiled too. It takes whatever is too small for the GPU or has no
kernels there, and any call that the GPU fails, which by then has changed nothing. What it has
printed is not printed again.
"""

import concurrent.futures
import functools
import math
import warnings
import weakref
from collections.abc import Callable
from typing import Any

from ...backend.cuda.driver_emitter import require_gpu_code
from ...backend.cuda.gpu import DeviceError, Gpu, current_gpu
from ...ir.errors import Declined, GraphModeError
from ...ir.nodes import Node
from ...loops.analysis.costs import is_array_work
from ...loops.machines import GPU
from ...loops.plan import Plan
from ...ops.builder import OUTPUT
from ...ops.primitives.arrays import LIBRARY, LOAD, SCATTER, STORE
from ..context import Context
from ..faults import faults_as_refusals
from ..memory.output import Output
from ..memory.packing import Misfit
from ..native.code import Outcome
from ..native.specialisation import Specialisation
from ..reporting.report import DeviceUse, Line
from ..tiering.estimate import Estimator
from . import self_check
from .device_code import DeviceCode
from .device_library import has_arrays, is_for_cupy

Call = Callable[[list[Any], Callable[[], bool]], Outcome]

# An operation must have this many elements to pay for its launch. An access to one element counts
# as an operation with none, and copying an input as undoing the gain on this share of its elements.
LEAST_ELEMENTS = 1 << 14
COPYING_COST = 0.25

_WAIT_SECONDS = 0.1
_NO_ARRAYS = "it is scalar code"
_TOO_SMALL = "its array operations are too small to pay for their launches and copies"


def require_device(device: str) -> None:
    if device == "cuda":
        current_gpu()


def _is_operation(node: Node) -> bool:
    if node.op in (LIBRARY, OUTPUT):
        return has_arrays(node.attr)
    return node.op is SCATTER or is_array_work(node)


def _gain(node: Node, size: Callable[[Node], float]) -> float:
    if node.op in (LOAD, STORE):
        return -LEAST_ELEMENTS
    if not _is_operation(node):
        return 0
    arrays = [one for one in (node, *node.args) if one.is_array]
    elements = max((math.prod(map(size, array.shape)) for array in arrays), default=0)
    is_on_copies = node.op in (LIBRARY, OUTPUT) and not is_for_cupy(node.attr)
    return (-2 * COPYING_COST if is_on_copies else 1) * elements - LEAST_ELEMENTS


class Placement:
    """Of one specialisation, whose CPU code is ready."""

    def __init__(self, specialisation: Specialisation) -> None:
        assert specialisation.native
        self.graph, self.cpu_code = specialisation.graph, specialisation.native
        self._apart = specialisation.apart
        self.is_resident = any(specialisation.signature.arrays_on_gpu())
        graph = self.graph
        self._inputs = [param.attr.source for param in graph.params if param.is_array]
        self._has_arrays = any(map(_is_operation, graph.walk()))
        self._gain = Estimator(graph, specialisation.is_loop, cost=_gain)
        self._compiling: dict[Gpu, concurrent.futures.Future[Any]] = {}
        self.codes: dict[Gpu, DeviceCode] = {}
        self.obstacle = ""  # why it never runs on the GPU
        try:
            require_gpu_code(graph)
        except Declined as declined:
            self.obstacle = str(declined) if self._has_arrays else _NO_ARRAYS

    def call_for(self, sources: list[Any], line: Line, context: Context) -> Call | None:
        """None if the inputs are CuPy's, and the region cannot run where they are."""
        use = context.report.devices.setdefault(line, DeviceUse())
        reason = self.obstacle or self._why_not_now(sources)
        code = None if reason else self._compiled(line, context)
        if code:
            return functools.partial(self._call, code, use)
        if self.is_resident:
            context.refuse(line, reason or self.obstacle, True, None)
            return None
        use.on_cpu[reason or self.obstacle] = None
        return self.cpu_code.call

    def _why_not_now(self, sources: list[Any]) -> str:
        if self.is_resident:
            here = current_gpu().device.id
            is_here = all(sources[source].device.id == here for source in self._inputs)
            return "" if is_here else "an array is not on CuPy's current device"
        if not self._has_arrays:
            return _NO_ARRAYS
        copying = COPYING_COST * sum(sources[source].size for source in self._inputs)
        return "" if self._gain.nanoseconds(sources) >= copying else _TOO_SMALL

    def _compiled(self, line: Line, context: Context) -> DeviceCode | None:
        try:
            gpu = current_gpu()
            context.clean_ups[gpu.free_pool] = None
            if gpu not in self._compiling:
                self._compiling[gpu] = _started(self._compile, gpu)
            if gpu not in self.codes:
                self.codes[gpu] = _awaited(self._compiling[gpu], line, context)
            return self.codes[gpu]
        except Exception as error:
            self.obstacle = _reason(error)
            if isinstance(error, self_check.SelfCheckError) and not context.is_read:
                message = f'`device="cuda"` is not used, as {error}'  # no summary will say so
                warnings.warn_explicit(message, RuntimeWarning, line.filename, line.number)
            return None

    def _compile(self, gpu: Gpu) -> DeviceCode:
        def inputs_overlap(left: Node, right: Node) -> bool:
            return {left.attr.source, right.attr.source} not in self._apart

        self_check.require_working(gpu)
        return DeviceCode(Plan(self.graph, inputs_overlap, GPU), gpu, self.is_resident)

    def _call(
        self, code: DeviceCode, use: DeviceUse, sources: list[Any], may_go_on: Callable[[], bool]
    ) -> Outcome:
        output = Output(is_held=True)
        try:
            outcome = code.run(sources, may_go_on, use, output)
        except Exception as error:
            # CuPy's arrays may have been written, and a list that does not fit is no failure.
            if self.is_resident or isinstance(error, Misfit):
                raise
            reason = _reason(error)
            if not isinstance(error, MemoryError):  # another call may need less
                self.obstacle = reason
        else:
            use.calls += 1
            return outcome
        use.on_cpu[reason] = None
        return self.cpu_code.call(sources, may_go_on, output=Output(True, output.written))


def _reason(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "the GPU's memory ran out"
    if isinstance(error, DeviceError | GraphModeError):
        return str(error)
    try:
        with faults_as_refusals():
            raise error
    except Declined as declined:
        return str(declined)


def _started(function: Callable[..., Any], *args: Any) -> concurrent.futures.Future[Any]:
    """On another thread, so that an interrupt is prompt and never lands inside Numba."""
    pool = concurrent.futures.ThreadPoolExecutor(1, "graphmode-gpu-compiler")
    future = pool.submit(function, *args)
    pool.shutdown(wait=False)
    return future


def _awaited(future: concurrent.futures.Future[Any], line: Line, context: Context) -> Any:
    with context.compiling(f"compiling from line {line.number} for the GPU") as tick:
        while not concurrent.futures.wait([future], _WAIT_SECONDS).done:
            tick()
    return future.result()


_placements: weakref.WeakKeyDictionary[Specialisation, Placement] = weakref.WeakKeyDictionary()


def placement_of(specialisation: Specialisation) -> Placement:
    if specialisation not in _placements:
        _placements[specialisation] = Placement(specialisation)
    return _placements[specialisation]
