"""Calls a compiled region, and reads what it left."""

import ctypes
from collections.abc import Callable
from typing import Any

from ..backend import frame as layout
from ..backend.cache import compiled
from ..backend.program import ExitPoint, Program, unpacked_axes
from ..backend.words import from_words, to_words
from ..ir.nodes import CONSTANT, PARAMETER, UNDEFINED, Node
from ..ir.types import ScalarType
from .arena import Arena

# Releases the GIL for the length of the call.
_Driver = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_restore_error = ctypes.PYFUNCTYPE(None, *[ctypes.c_void_p] * 3)(
    ("PyErr_Restore", ctypes.pythonapi)
)


class NativeCode:
    def __init__(self, program: Program, params: list[Node]) -> None:
        from ..backend.cpu.threads import pool_address

        self.program = program
        self.params = params
        self._pool_address = pool_address if program.is_threaded else int
        self.kernels = [compiled(source) for source in program.kernels]
        self._driver = _Driver(compiled(program.driver).address)
        self._frame_type = ctypes.c_int64 * program.frame_words
        self._pool_address()

    def call(self, sources: list[Any], may_go_on: Callable[[], bool]) -> "Outcome":
        """Run the region. At each poll, `may_go_on` says whether its inputs still hold."""
        program, frame = self.program, self._frame_type()
        arena = self.new_arena(frame, sources)
        polls = 0

        def host() -> None:
            nonlocal polls
            is_poll = frame[layout.REQUEST] == layout.POLLING
            polls += is_poll
            frame[layout.ANSWER] = may_go_on() if is_poll else arena.serve()

        words = [kernel.address for kernel in self.kernels]
        for param in self.params:
            value = param.attr.read(sources)
            if isinstance(param.type, ScalarType):
                words += to_words(value, param.type)
            else:
                words.append(id(value))
                words += (
                    value.strides[a] // value.itemsize for a in unpacked_axes(param.array_type)
                )
        frame[program.kernels_at : program.outputs_at] = words
        frame[layout.HOST], frame[layout.POOL] = id(host), self._pool_address()
        error = None
        try:
            self._driver(frame)
            if frame[layout.ERROR]:
                _restore_error(*frame[layout.ERROR : layout.ERROR + 3])
        except BaseException as raised:
            # From a signal handler, most likely. It waits until the variables are written back.
            if not frame[layout.EXIT]:
                raise
            error = raised
        work = (polls + 1) * layout.FUEL - frame[layout.FUEL_LEFT]
        return self.outcome(arena, work, error)

    def new_arena(self, frame: Any, sources: list[Any]) -> Arena:
        return Arena(frame, self.program.sites, sources)

    def outcome(self, arena: Arena, work: int, error: BaseException | None) -> "Outcome":
        return Outcome(self.program, arena, work, error)


class Outcome:
    """How a call ended, and the value of each node of its checkpoint."""

    def __init__(
        self, program: Program, arena: Arena, work: int, error: BaseException | None
    ) -> None:
        self.exit: ExitPoint = program.exits[arena.frame[layout.EXIT] - 1]
        self.work = work
        self.error = error
        self.sources = arena.sources
        words = iter(arena.frame[program.outputs_at :])
        self._values: dict[Node, Any] = {}
        for scalar in self.exit.scalars:
            assert isinstance(scalar.type, ScalarType)
            self._values[scalar] = from_words(words, scalar.type)
        described = [
            (array, [next(words) for _ in range(3 + len(unpacked_axes(array.array_type)))])
            for array in self.exit.arrays
        ]
        for array, description in sorted(described, key=lambda pair: pair[1][1]):
            shape = tuple(map(self.value, array.shape))
            is_set = description[0] != 0
            self._values[array] = (
                arena.array(array.array_type, shape, description) if is_set else UNDEFINED
            )

    def argument(self, position: int) -> Any:
        return self.value(self.exit.checkpoint.args[position])

    def value(self, node: Node) -> Any:
        if node.op is CONSTANT:
            return node.attr
        if node not in self._values:
            if node.op is PARAMETER:
                return node.attr.read(self.sources)
            # A view, or an array that native code never had to store.
            assert node.op.evaluate
            shape = tuple(map(self.value, node.shape))
            self._values[node] = node.op.evaluate(node, shape, *map(self.value, node.args))
        return self._values[node]
