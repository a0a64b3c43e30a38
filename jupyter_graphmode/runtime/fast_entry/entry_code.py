"""The machine code that checks one signature, calls its driver and boxes the result.

It is a built-in function to Python, and its text reads like this:

    def run(caller, arguments, count):
        call = (a call record that is not in use)
        while True:
            if (the options, np.errstate or the warning filters have changed): break
            v0 = call[HELD] = owned(field(arguments, 1))
            if field(v0, TYPE) != c0: break
            (put the inputs in the frame, and call the driver)
            if (it ran to its end): return give_back(call, ..., (the result))
            return (what the record's `leave` makes of it)
        return (what `otherwise` makes of the same arguments)

A detour calls it *directly*, with the user's function for `caller` and no Python frame in which to
finish a call. It then gives zero for all but a quick ending, and the call is made the usual way.
"""

import contextvars
import ctypes
import functools
import types
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ...backend.abi import entry_records as record
from ...backend.abi import frame as layout
from ...backend.abi import objects
from ...backend.emit.program import ExitPoint, Program
from ...backend.jit.linker import compiled
from ...infer.frame_states import FinalState
from ...ir.control import LOOP
from ...ir.nodes import FuncGraph
from ...ops.primitives.float_errors import PHRASES, why_only_numpy
from ..context import CURRENT
from ..memory.packing import Misfit
from ..native.code import NativeCode
from ..reporting.report import Tally
from .boxing import Boxing, NoQuickForm
from .cached_frames import CachedFrame
from .checks import Checks, input_words
from .entry_writer import EntryWriter, api
from .pricing import is_repeatable

_MAX_KEPT_WORDS = 1 << 15  # of a heap
_FASTCALL = 0x80  # the flag of a built-in function that takes a vector of arguments
_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))

# NumPy keeps what `errstate` sets in a context variable, which is quicker to read than `geterr`.
_probe = contextvars.Context()
_probe.run(np.seterr, all="ignore")
(_ERROR_STATE,) = _probe


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


@functools.cache  # it must outlast its function, which the collector may free in any order
def _definition(address: int) -> _MethodDefinition:
    return _MethodDefinition(b"fast_entry", address, _FASTCALL)


def allows_native(tally: Tally) -> bool:
    """Whether `np.errstate` and the warning filters do. If so, the tally remembers them."""
    if why_only_numpy():
        return False
    tally.error_state, tally.filters = _ERROR_STATE.get(None), list(warnings.filters)
    return True


class EntryCode:
    def __init__(
        self,
        program: Program,
        graph: FuncGraph,
        check: Callable[[EntryWriter], Checks],
        tally: Tally,
    ) -> None:
        self.links = record.Links()
        self.has_quick_ending = False
        self._program, self._frames = program, set[CachedFrame]()
        self._out = out = EntryWriter()
        for name, words in (("links", self.links), ("tally", tally)):
            out.line(f"{name} = pointer({out.address(ctypes.addressof(words))}, int64)")
        out.line(f"is_direct = field(caller, {objects.TYPE}) == {out.object(types.FunctionType)}")
        self._is_repeatable = is_repeatable(graph)
        if not self._is_repeatable:
            with out.block("if is_direct"):
                out.line("return 0")
        out.line(f"address = take_record(links, {out.object(self._add_frame)})")
        with out.block("if address != 0"):
            out.line(
                "call = pointer(address, int64)", f"scratch = advanced(call, {record.SCRATCH})"
            )
            with out.block("while True"):
                self._check_conditions(tally)
                checks = check(out)
                self._held, self._layout = checks.held, checks.function.layout
                self._call(graph)
                for number, point in enumerate(program.exits, 1):
                    self._finish(number, point)
                if self._is_repeatable:
                    self._drop_if_direct()
                self._leave()
            out.line(self._give_back("0"))
        with out.block(f"if is_direct or {api('PyErr_Occurred')} != 0"):
            out.line("return 0")
        out.line(f"return pass_on(owned(links[{record.OTHERWISE}]), arguments, count)")
        self.text = out.text()

    def _check_conditions(self, tally: Tally) -> None:
        out = self._out

        def value_of(variable: contextvars.ContextVar[Any]) -> str:
            out.line(api("PyContextVar_Get", out.object(variable), out.object(None), "scratch"))
            out.line(api("Py_DecRef", "scratch[0]"))  # the context still has it
            return out.assign("scratch[0]")

        context, error_state, filters = (
            f"tally[{getattr(Tally, name).offset // 8}]"
            for name in ("context", "error_state", "filters")
        )
        out.require(f"{value_of(CURRENT)} == {context}")
        now = out.assign(api("PyDict_GetItem", out.object(vars(warnings)), out.object("filters")))
        are_equal = f"{now} != 0 and int32({api('PyObject_RichCompareBool', now, filters, 2)}) == 1"
        with out.block(f"if not ({value_of(_ERROR_STATE)} == {error_state} and {are_equal})"):
            out.require(f"{api('PyErr_Occurred')} == 0")
            out.require(f"holds({out.python_call(allows_native, out.object(tally))})")

    def _call(self, graph: FuncGraph) -> None:
        out, program = self._out, self._program
        out.line(f"frame = pointer(call[{record.FRAME}], int64)")
        out.put(program.kernels_at + len(program.kernels), input_words(graph.params))
        if program.uses_heap:  # it starts empty
            out.line(f"heap = data_of(frame[{layout.HEAP}], int64)")
            out.line(f"heap[{layout.HEAP_TOP}] = {layout.HEAP_START}")
            out.line(f"put(heap, {layout.HEAP_TEXTS}, (0, 0, 0))")
        may_be_long = program.kernels or any(node.op is LOOP for node in graph.walk())
        out.line("tally[0] += 1", *[f"thread = {api('PyEval_SaveThread')}"] * bool(may_be_long))
        out.line(f"invoke(call[{record.DRIVER}], frame)")
        out.line(*[api("PyEval_RestoreThread", "thread")] * bool(may_be_long))

    def _finish(self, number: int, point: ExitPoint) -> None:
        state, out = point.frame_state.attr, self._out
        if point.why or not point.resumable or not isinstance(state, FinalState):
            return
        own_cells = self._layout.cells - self._layout.free  # which end with the call
        if set(state.names) - own_cells or any(state.fields):  # something is to be written back
            return
        trial = Boxing(EntryWriter(), self._program, point)
        try:
            trial.value(state.returned)
        except NoQuickForm:
            return
        conditions = [f"frame[{layout.EXIT}] == {number}", f"call[{record.IS_USABLE}] != 0"]
        conditions += [f"heap[{layout.HEAP_TOP}] < {_MAX_KEPT_WORDS}"] * self._program.uses_heap
        if self._program.watch.sites:
            conditions += (f"frame[{layout.FLOAT_ERRORS + k}] == 0" for k in range(len(PHRASES)))
        with out.block(f"if ({') & ('.join(conditions + trial.conditions)})"):
            result = Boxing(out, self._program, point).value(state.returned)
            out.line(f"return {self._give_back(result)}")
        self.has_quick_ending = True

    def _give_back(self, result: str) -> str:
        return f"give_back(call, {self._held}, links, address, {result})"

    def _drop_if_direct(self) -> None:
        """The frame is left as it was. An interrupt in a call to the host is raised."""
        out, error = self._out, (f"frame[{layout.ERROR + k}]" for k in range(3))
        with out.block("if is_direct"):
            out.line("tally[0] -= 1", api("PyErr_Restore", *error))
            out.put(layout.ERROR, ["0"] * 3)
            out.put(layout.FLOAT_ERRORS, ["0"] * len(PHRASES))
            out.line("break")

    def _leave(self) -> None:
        """The reference to `leave` keeps the record alive, which is not used again."""
        self._out.line(
            f"leave = owned(call[{record.LEAVE}])",
            "left = pass_on(owned(leave), arguments, count)",
            f"let_go(call, {self._held})",
            api("Py_DecRef", "leave"),
            "return left",
        )

    def link(self, native: NativeCode, leave: Callable[..., Any]) -> types.BuiltinFunctionType:
        """Waits for the machine code. `leave` gets the `CachedFrame` and the arguments."""

        def leave_for_good(cached: CachedFrame, *call: Any) -> Any:
            self._frames.discard(cached)
            return leave(cached, *call)

        self._new_frame = functools.partial(CachedFrame, native, self._held, leave_for_good)
        self._linked = compiled(self.text)
        definition = ctypes.addressof(_definition(self._linked.address))
        function: types.BuiltinFunctionType = _new_function(definition, self, None)
        return function

    def _add_frame(self) -> bool:
        try:
            self._frames.add(cached := self._new_frame())
        except (Misfit, MemoryError):
            return False
        call, address = cached.record, ctypes.addressof(cached.record)
        # No other thread can run between these two, as there is no call or jump.
        call[record.NEXT], self.links.free = self.links.free, address
        return True
