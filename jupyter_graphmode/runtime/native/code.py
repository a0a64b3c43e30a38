"""Calls a compiled region, and reads what it left."""

import contextlib
import ctypes
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from ...backend.abi import frame as layout
from ...backend.emit.program import ExitPoint, Program, unpacked_axes
from ...backend.emit.watching import Culprit
from ...backend.emit.words import from_words, to_words, width
from ...backend.jit.linker import compiled, requested
from ...backend.jit.threads import pool_address
from ...infer.frame_states import FinalState, Unwinding, is_last_resort, may_restart
from ...ir.errors import Declined
from ...ir.nodes import CONSTANT, PARAMETER, UNDEFINED, Node
from ...ir.types import ScalarType, Type
from ...ops.builder import RESTART
from ...ops.inputs.entry import HeapInput
from ...ops.primitives import c_library
from ...ops.primitives.arrays import WRITE_BACK
from ...ops.primitives.float_errors import ALL_FLAGS, PHRASES
from ..memory.arena import Arena
from ..memory.boxing_arena import BoxingArena
from ..memory.copying import HeapCopier
from ..memory.output import Output
from ..memory.packing import Heap
from ..memory.undoing import save_array

# Releases the GIL for the length of the call.
_Driver = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_restore_error = ctypes.PYFUNCTYPE(None, *[ctypes.c_void_p] * 3)(
    ("PyErr_Restore", ctypes.pythonapi)
)

_OVER_COPYING = 100  # additions for each nanosecond that it costs to leave, and write the output
_POLLS_IN_CALL = 100  # about a second
_MAX_DEPTH = 4000  # native frames are on the C stack, which a thread may have little of


def take_flags() -> int:
    """The floating-point flags that this thread has raised, which are lowered again."""
    return c_library.take_flags(ALL_FLAGS)


def raise_pending(frame: Any) -> None:
    """What a call back to Python raised, if anything."""
    if frame[layout.ERROR]:
        _restore_error(*frame[layout.ERROR : layout.ERROR + 3])


def input_words(value: Any, type: Type) -> list[int]:
    if isinstance(type, ScalarType):
        return to_words(value, type)
    return [id(value), *(value.strides[a] // value.itemsize for a in unpacked_axes(type))]


def output_places(program: Program, point: ExitPoint) -> dict[Node, slice]:
    """The words in which the driver leaves each value at that exit."""
    places, at = {}, program.outputs_at
    for node in (*point.scalars, *point.arrays):
        size = 3 + len(unpacked_axes(node.array_type)) if node.is_array else width(node.dtype)
        places[node], at = slice(at, at + size), at + size
    return places


def unfinished(program: Program) -> list[Future[bytes]]:
    """The compiles that it is waiting for. This starts any that are not under way."""
    futures = [future for source in program.modules for future in requested(source)]
    return [future for future in futures if not future.done()]


def is_compiled(source: str) -> bool:
    """This starts the compile if it is not under way."""
    return all(future.done() for future in requested(source))


class NativeCode:
    saves_boxed = False  # see `UndoPlan`

    def __init__(self, program: Program, params: list[Node]) -> None:
        self.program = program
        self.params = params
        self._late_kernels: dict[str, Any] = {}
        self._pool_address = pool_address if program.is_threaded else int
        requested(program.driver)  # which so compiles while a GPU's kernels do
        self.kernels = [self.load_kernel(source) for source in program.kernels]
        self._functions = {link: compiled(text) for link, text in program.functions.items()}
        has_containers = any(isinstance(param.attr, HeapInput) for param in params)
        self._has_heap = program.uses_heap or program.passes_heap or has_containers
        self._code = compiled(program.driver)
        self.driver = _Driver(self._code.address)
        self.inputs_at = program.kernels_at + len(self.kernels)
        self._frame_type = ctypes.c_int64 * program.frame_words
        self._pool_address()

    def new_frame(self, host: Callable[[], None]) -> Any:
        """With all but the inputs. The caller keeps `host` alive."""
        frame = self._frame_type()
        frame[layout.HOST], frame[layout.POOL] = id(host), self._pool_address()
        frame[self.program.kernels_at : self.inputs_at] = [one.address for one in self.kernels]
        for link, function in self._functions.items():
            frame[link], frame[layout.DEPTH_LEFT] = function.address, _depth_left()
        return frame

    def call(
        self,
        sources: list[Any],
        may_go_on: Callable[[], bool],
        is_losing: Callable[[int], bool] = lambda laps: False,
        watched: int = 0,
        is_replay: bool = False,
        output: Output | None = None,
    ) -> "Outcome":
        """Run the region. At each poll, `may_go_on` says whether its inputs still hold.

        It also leaves at a poll once any of the `watched` floating-point flags has been raised.
        """
        program = self.program
        heap, addresses, polls, flags = Heap(sources) if self._has_heap else None, {}, 0, 0

        def goes_on(frame_state: Node) -> bool:
            if is_last_resort(frame_state):
                return not may_restart(frame_state) or may_go_on()
            needs_new_heap = heap and (heap.is_crowded() or heap.is_stale())
            copying, is_in_call = heap.nanoseconds if heap else 0, len(frame_state.attr) > 1
            # Inside a call there is no way back into this code, and another would have to compile.
            patience = max(_OVER_COPYING * copying / layout.FUEL, _POLLS_IN_CALL * is_in_call)
            has_output = arena.output.waiting and polls > patience
            must_leave = needs_new_heap or flags or (has_output and not is_replay)
            return may_go_on() and not must_leave and not is_losing(frame[layout.LAPS])

        def host() -> None:
            nonlocal polls, flags
            flags |= watched and watched & take_flags()
            if frame[layout.REQUEST] == layout.POLLING:
                polls += 1
                if heap:
                    heap.make_room()
                frame[layout.ANSWER] = goes_on(program.exits[frame[layout.REQUEST + 1]].frame_state)
            elif frame[layout.REQUEST] != layout.SIGNALS:  # which any Python code handles
                frame[layout.ANSWER] = self.serve(arena)
            if watched:
                take_flags()  # those are Python's

        frame, words = self.new_frame(host), []
        if heap and (program.boxed_types or program.unboxes):
            arena: Arena = BoxingArena(frame, program, heap)
        else:
            arena = self.new_arena(frame, sources)
        arena.output = output or arena.output
        arena.output.is_held = program.can_restart or is_replay
        arena.copier = HeapCopier(heap) if heap else None
        for param in self.params:
            value = param.attr.read(sources)
            if heap and isinstance(param.attr, HeapInput):
                value = addresses[param] = heap.pack(param.attr)
            assert param.type
            words += input_words(value, param.type)
        frame[self.inputs_at : self.inputs_at + len(words)] = words
        frame[layout.HEAP] = id(heap.words) if heap else 0
        frame[layout.ADDRESS], frame[layout.THREAD] = ctypes.addressof(frame), threading.get_ident()
        if heap and self.saves_boxed:
            heap.undos = [
                save_array(one) for one in heap.sources[len(sources) :] if one.flags.writeable
            ]
        error = None
        try:
            take_flags()
            self.driver(frame)
            flags |= watched & take_flags()
            raise_pending(frame)
        except BaseException as raised:
            # From a signal handler, most likely. It waits until the variables are written back.
            if not frame[layout.EXIT]:
                raise
            error = raised
        work = (polls + 1) * layout.FUEL - frame[layout.FUEL_LEFT]
        while True:
            try:
                arena.known |= addresses
                outcome = self.outcome(arena, work, error)
                outcome.heap, outcome.polls, outcome.is_suspect = heap, polls, bool(flags)
                return outcome
            except KeyboardInterrupt as raised:
                if raised is error:  # a GPU's results are void
                    raise
                error = raised

    def serve(self, arena: Arena) -> int:
        request, number = arena.frame[layout.REQUEST : layout.REQUEST + 2]
        if request == layout.EXACT_KERNEL:
            source = self.program.exact_kernels[number]
        elif request != layout.BATCH_KERNEL:
            return arena.serve()
        elif not is_compiled(source := list(self.program.threaded_loops.values())[number]):
            return 0
        with contextlib.suppress(Declined):  # a compiler that has died must not cost the results
            self._late_kernels[source] = self.load_kernel(source)
        return self._late_kernels[source].address if source in self._late_kernels else 0

    def load_kernel(self, source: str) -> Any:
        return compiled(source)

    def new_arena(self, frame: Any, sources: list[Any]) -> Arena:
        return Arena(frame, self.program.sites, sources)

    def outcome(self, arena: Arena, work: int, error: BaseException | None) -> "Outcome":
        return Outcome(self.program, arena, work, error)


def _depth_left() -> int:
    """A little less than Python would allow, so that it is Python that raises."""
    depth = sum(1 for _ in traceback.walk_stack(sys._getframe()))
    return min(sys.getrecursionlimit() - 2 * depth - 20, _MAX_DEPTH)


class Outcome:
    """How a call ended, and the value of each node of its frame state."""

    heap: Heap | None = None
    polls = 0
    is_suspect = False  # of a floating-point error

    def __init__(
        self, program: Program, arena: Arena, work: int, error: BaseException | None
    ) -> None:
        self.exit: ExitPoint = program.exits[arena.frame[layout.EXIT] - 1]
        self.work = work
        self.laps: int = arena.frame[layout.LAPS]
        self.error = error
        sites = zip(
            PHRASES, arena.frame[layout.FLOAT_ERRORS : layout.FLOAT_ERRORS + 3], strict=True
        )
        self.float_errors: dict[int, list[Culprit]] = {
            flag: program.watch.sites[site - 1] for flag, site in sites if site
        }
        self.sources, self.output = arena.sources, arena.output
        self.call_seconds = arena.call_seconds
        self.unbox = arena.unbox if isinstance(arena, BoxingArena) else None
        words = {k: arena.frame[at] for k, at in output_places(program, self.exit).items()}
        self.known = arena.known  # so that a second try does not compute a lazy array twice
        for scalar in self.exit.scalars:
            assert isinstance(scalar.type, ScalarType)
            self.known[scalar] = from_words(iter(words[scalar]), scalar.type)
        for array in sorted(self.exit.arrays, key=lambda one: words[one][1]):  # views last
            shape = tuple(map(self.value, array.shape))
            is_set = words[array][0] != 0
            self.known[array] = (
                arena.array(array.array_type, shape, words[array]) if is_set else UNDEFINED
            )

        args = self.exit.frame_state.args
        if any(arg.op is WRITE_BACK for arg in args):
            for arg in args:  # the lazy arrays come first, and read what is then overwritten
                self.value(arg)

    @property
    def is_finished(self) -> bool:
        return isinstance(self.exit.frame_state.attr, FinalState)

    @property
    def must_restart(self) -> bool:
        state = self.exit.frame_state.attr
        return state is RESTART or (isinstance(state, Unwinding) and not self.error)

    def argument(self, position: int) -> Any:
        return self.value(self.exit.frame_state.args[position])

    def value(self, node: Node) -> Any:
        if node.op is CONSTANT:
            return node.attr
        if node not in self.known:
            if node.op is PARAMETER:
                return node.attr.read(self.sources)
            # A view, or an array that native code never had to store.
            assert node.op.evaluate
            shape = tuple(map(self.value, node.shape))
            self.known[node] = node.op.evaluate(node, shape, *map(self.value, node.args))
        return self.known[node]
