"""Writes a kernel for Numba's CUDA target.

Every thread runs the whole nest, and takes its own steps of each loop that has an axis. A statement
outside some axis's loop would be repeated by the threads along that axis, so only one does it.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ...loops import nests
from ...loops import terms as t
from ...loops.lowering.ragged_reductions import SEARCH
from ...loops.terms import LITERAL, Term
from ...ops.primitives import elementwise as e
from ..emit import writer as w
from ..emit.kernel_emitter import EXTREMES, KernelEmitter, is_float_sum
from ..emit.watching import Watch
from . import frame
from .mapping import AXES, Mapping, X
from .stages import AtomicAdd, StoreRun

HEADER = "from jupyter_graphmode.backend.cuda.kernel_prelude import *\n\n\n"

_KNOWN_TERMS = (
    *(t.VARIABLE, t.LITERAL, t.SCALAR, t.STRIDE, t.CHUNK),
    *(t.SUM, t.PRODUCT, t.WRAP, t.READ, t.REDUCTION, t.RUNNING, t.STEP),
)
_WORD_TYPES = {"f": "float64", "u": "uint64"}  # how `put` widens a scalar; otherwise to int64
_LOADS_IN_FLIGHT = 8  # a thread that goes through a run waits for memory once for so many values


def _exact_reciprocal(term: Term) -> float | None:
    """Of the divisor, if this divides by a power of two."""
    if term.op is not e.DIVIDE or term.dtype.kind != "f" or term.args[1].op is not LITERAL:
        return None
    divisor: float = term.args[1].attr
    is_exact = e.DIVIDE.specialises_on(divisor) and abs(divisor) >= np.finfo(term.dtype).tiny
    return 1 / divisor if is_exact else None


class GpuKernelEmitter(KernelEmitter):
    on_gpu = True
    unordered = EXTREMES

    def __init__(self, kernel: nests.Kernel) -> None:
        super().__init__(kernel, Watch())
        self.mapping = Mapping(kernel)
        self.reads: dict[Node, None] = {}
        self.writes: dict[Node, None] = {}
        self.open_axes = [axis for axis in AXES if self.mapping.extents[axis]]
        self.shared_arrays: dict[str, str] = {}  # the size and the type of each

    def atom(self, term: Term) -> str:
        return w.literal(term.attr, term.dtype) if term.op is LITERAL else super().atom(term)

    def text(self) -> str:
        parameters: dict[str, str] = {}  # each is one word
        lines = []
        for parameter, type in self.parameters.items():
            name, dtype = self.out.name(parameter), parameter.dtype
            words = {name: type}
            if isinstance(parameter, Term) and dtype.kind == "c":
                words = {f"{name}_real": "float64", f"{name}_imag": "float64"}
                lines.append(f"{name} = {type}(complex({', '.join(words)}))")
            elif isinstance(parameter, Term) and dtype.itemsize < 8:
                words = {f"{name}_word": _WORD_TYPES.get(dtype.kind, "int64")}
                value = f"{name}_word != 0" if dtype.kind == "b" else f"{type}({name}_word)"
                lines.append(f"{name} = {value}")
            parameters |= words
        if len(parameters) > frame.MAX_ARGUMENTS:
            raise Declined(f"a kernel takes more than {frame.MAX_ARGUMENTS} arguments")
        lines += ["x, y, z = cuda.grid(3)", "x_step, y_step, z_step = cuda.gridsize(3)"]
        if self.shared_arrays:
            lines += [
                "lanes = cuda.blockDim.x * cuda.blockDim.y * cuda.blockDim.z",
                "lane = cuda.threadIdx.y + cuda.blockDim.y * cuda.threadIdx.z",
                "lane = cuda.threadIdx.x + cuda.blockDim.x * lane",
                "chunk = cuda.blockIdx.y + cuda.gridDim.y * cuda.blockIdx.z",
                "chunk = cuda.blockIdx.x + cuda.gridDim.x * chunk",
            ]
        else:
            lines.append("chunk = 0")
        lines += (f"{name} = cuda.shared.array({how})" for name, how in self.shared_arrays.items())
        head = [f"@kernel({', '.join(parameters.values())})", f"def run({', '.join(parameters)}):"]
        return HEADER + "\n".join([*head, *(f"    {line}" for line in lines), *self.out.lines, ""])

    def statements(self, body: list[Any]) -> None:
        for statement in body:
            match statement:
                case nests.Store(array, _, value):
                    if array.is_array:
                        self.writes[array] = None
                    with self.only_if("lane == 0" if value in self.mapping.totals else None):
                        super().statements([statement])
                case nests.AddToReduction(term) if term in self.mapping.totals:
                    with self.only_if(None):
                        self.add_to(term, term.args[0])
                case AtomicAdd(nests.Store(array, offset, value)):
                    self.writes[array] = None
                    operands = self.pointer(array), self.index(offset), self.operand(value)
                    with self.only_if(None):
                        self.out.line(f"add_atomically({', '.join(operands)})")
                case StoreRun():
                    self.store_run(statement)
                case (
                    nests.Let()
                    | nests.StartReduction()
                    | nests.AddToReduction()
                    | nests.FinishReduction()
                    | nests.StoreIf()
                    | nests.Loop()
                ):
                    super().statements([statement])
                case _:
                    raise Declined(f"a {type(statement).__name__.lower()} has no GPU kernel")

    @contextlib.contextmanager
    def only_if(self, test: str | None) -> Iterator[None]:
        """By default, if this is the first of the threads that have the same loop variables."""
        test = test or " and ".join(f"{axis} == 0" for axis in self.open_axes)
        with self.out.block(f"if {test}") if test else contextlib.nullcontext():
            yield

    def store_run(self, run: StoreRun) -> None:
        out, dtype, position = self.out, run.target.dtype, self.atom(run.position)
        target, places, values = map(self.pointer, (run.target, run.places, run.values))
        self.writes[run.target], length = None, self.operand(run.length)
        out.line(f"place = {places}[{position}]")
        if not run.combine:  # only the last value counts
            with out.block(f"if {position} + 1 == {length} or {places}[{position} + 1] != place"):
                out.line(f"{target}[place] = {values}[{position}]")
            return
        stride, width = map(self.atom, run.level) if run.level else ("1", length)
        begins = f"{position} == 0 or {places}[{position} - 1] != place"
        with out.block(f"if {begins}" + f" or {position} & ({width} - 1) == 0" * bool(run.level)):
            out.line(f"held, stop = {w.load(values, position, dtype)}, {length}")
            with out.block(f"if {width} >= {length}"):
                out.line(f"old = {w.load(target, 'place', dtype)}")
                out.line(f"held = {self.combined(run.combine, 'old', 'held', dtype)}")
            with out.block(f"elif ({position} | ({width} - 1)) < {length}"):
                out.line(f"stop = ({position} | ({width} - 1)) + 1")
            out.line(f"step = ({position} | ({stride} - 1)) + 1")
            for count in (_LOADS_IN_FLIGHT, 1):
                last = f"step + {count - 1} * {stride}"
                with out.block(f"while {last} < stop and {places}[{last}] == place"):
                    for _ in range(count):
                        out.line(f"given = {w.load(values, 'step', dtype)}", f"step += {stride}")
                        out.line(f"held = {self.combined(run.combine, 'held', 'given', dtype)}")
            with out.block(f"if {width} >= {length}"):
                out.line(w.store(target, "place", "held", dtype))
            with out.block("else"):
                out.line(w.store(values, position, "held", dtype))

    def let(self, term: Term) -> None:
        if term.op is SEARCH:
            self.search(term)
        elif reciprocal := _exact_reciprocal(term):
            # NVIDIA's compiler would make this a product itself, and then contract it.
            factors = self.operand(term.args[0]), w.literal(reciprocal, term.dtype)
            self.out.line(f"{self.atom(term)} = {self.combined(e.MULTIPLY, *factors, term.dtype)}")
        elif term.is_arithmetic or term.op in _KNOWN_TERMS:
            if term.op is t.READ:
                self.reads[term.attr] = None
            super().let(term)
        else:
            raise Declined(f"`{term.op.name}` has no GPU kernel")

    def search(self, term: Term) -> None:
        out, low, high = self.out, self.atom(term), self.part(term, "high")
        start, stop, value = map(self.index, term.args)
        out.move([low, high], [start, stop])
        with out.block(f"while {low} < {high}"):
            out.line(f"middle = ({low} + {high}) >> 1")
            out.line(f"is_less = {self.pointer(term.attr)}[middle] < {value}")
            out.line(f"{low} = select(is_less, middle + 1, {low})")
            out.line(f"{high} = select(is_less, {high}, middle)")

    def add_to(self, term: Term, step: Term) -> None:
        total, value = self.atom(term), self.operand(step)
        if is_float_sum(term):
            state = f"{total}, {self.part(term, 'error')}"
            self.out.line(f"{state} = add_compensated({state}, {value})")
        else:
            self.out.line(f"{total} = {self.in_any_order(term, total, value)}")

    def compensate(self, term: Term) -> None:
        super().finish(term)

    def finish(self, term: Term) -> None:
        self.compensate(term)
        if term in self.mapping.totals:
            self.combine_lanes(term)
        elif term in self.mapping.row_reductions and X in self.open_axes:
            self.share_in_row(term)

    def share_in_row(self, term: Term) -> None:
        """A block is either one row's threads, or one thread for each of many short rows."""
        with self.out.block("if x_step > 1"):
            self.combine_lanes(term)

    def combine_lanes(self, term: Term) -> None:
        """Give every thread of the block what their values come to, by a tree of fixed shape."""
        out, total, dtype = self.out, self.atom(term), term.dtype
        type = w.element_name(dtype)
        parts = self.shared_array(f"parts_{type}", type, frame.MAX_THREADS)
        out.line(w.store(parts, "lane", total, dtype))
        out.line("cuda.syncthreads()")
        out.line("half = lanes // 2")
        with out.block("while half > 0"):
            with out.block("if lane < half"):
                other = self.part(term, "other")
                out.line(f"{other} = {w.load(parts, 'lane + half', dtype)}")
                out.line(f"{total} = {self.in_any_order(term, total, other)}")
                out.line(w.store(parts, "lane", total, dtype))
            out.line("cuda.syncthreads()")
            out.line("half //= 2")
        out.line(f"{total} = {w.load(parts, '0', dtype)}")
        out.line("cuda.syncthreads()")

    def shared_array(self, name: str, type: str, size: int) -> str:
        self.shared_arrays[name] = f"{size}, {type}"
        return name

    def loop(self, loop: nests.Loop) -> None:
        axis, variable = self.mapping.axis_of(loop), self.atom(loop.variable)
        start, stop = (
            self.bounds(loop) if loop.variable.is_ragged else ("", self.index(loop.extent))
        )
        open_axes = self.open_axes
        self.open_axes = [other for other in open_axes if other != axis]
        # A `range` with a step would divide to find its length.
        first = " + ".join(filter(None, [start, axis and f"int64({axis})"]))
        self.out.line(f"{variable} = {first or 0}")
        with self.out.block(f"while {variable} < {stop}"):
            self.statements(loop.body)
            self.out.line(f"{variable} += {f'{axis}_step' if axis else 1}")
        self.open_axes = open_axes
