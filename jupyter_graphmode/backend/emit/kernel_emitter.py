"""Writes a kernel as scalar loops in Python, for Numba.

Arrays are bare pointers. Their indices are never negative and never wrap round, and no two of them
overlap where one is written, so LLVM vectorises the inner loops with no checks.
"""

import contextlib
import math
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ...ir.nodes import Node
from ...ir.types import DType
from ...loops import nests
from ...loops import terms as t
from ...loops.lowering.narrowing import unwidened
from ...loops.terms import Term
from ...ops.primitives import elementwise as e
from . import writer as w
from .watching import Watch

# A float sum adds this many terms across the vector lanes, then adds that to a compensated total.
# Its error is thus bounded whatever the length, like that of NumPy's pairwise sum.
_SUM_BLOCK, _SHORT = 1024, 32
# The functions for a step of a float reduction, whose order is free.
EXTREMES = {e.MAXIMUM: "float_maximum", e.MINIMUM: "float_minimum"}
_UNORDERED = EXTREMES | {e.ADD: "add_in_any_order", e.MULTIPLY: "multiply_in_any_order"}
# What each mode of padding adds to an index that is too low, and to one that is too high.
_WRAPS = {
    "wrap": ("{n}", "-{n}"),
    "edge": ("-{i}", "{n} - 1 - {i}"),
    "reflect": ("-2 * {i}", "2 * ({n} - 1 - {i})"),
    "symmetric": ("-2 * {i} - 1", "2 * ({n} - {i}) - 1"),
}


class KernelSource(NamedTuple):
    text: str
    # What the driver passes: an array or a reduction (a node), or a scalar or a stride (a term).
    arguments: list[Node | Term]
    site: int  # if not 0, the frame and this number follow them


def is_float_sum(term: Term) -> bool:
    return term.attr.combine is e.ADD and term.dtype.kind == "f"


def _is_long_sum(term: Term) -> bool:
    factors = [factor for variable in term.args[1:] for factor in variable.factors]
    is_short = (
        all(f.op is t.LITERAL for f in factors) and math.prod(f.attr for f in factors) <= _SUM_BLOCK
    )
    return is_float_sum(term) and not is_short


def _narrow_operand(term: Term) -> Term | None:
    """What an integer sum widens, if a block of those fits a type with more lanes to a vector."""
    operand = unwidened(term.args[0])
    is_sum = term.attr.combine is e.ADD and term.dtype.kind in "iu" and term.dtype.itemsize == 8
    is_long = any(f.op is not t.LITERAL or f.attr > _SHORT for f in term.args[-1].factors)
    is_long = is_long and not term.args[-1].is_ragged
    return operand if is_sum and is_long and operand.dtype.itemsize <= 2 else None


def _block_dtype(term: Term) -> DType | None:
    """That in which a block of a sum's terms is added up, if it goes by blocks."""
    if operand := _narrow_operand(term):
        return np.dtype(np.int16 if operand.dtype.kind == "b" else np.int32)
    return term.dtype if _is_long_sum(term) else None


def _stays_rolled(loop: nests.Loop) -> bool:
    """A short loop is for the vectoriser. Unrolling a sparse line adds unpredictable branches."""
    return loop.is_innermost and (loop.extent.op is t.LITERAL or loop.variable.is_ragged)


def _may_idle(loop: nests.Loop) -> bool:
    """Whether lanes of zeros would raise no flag in its vectors, and masking them would pay."""
    if not loop.is_innermost or _stays_rolled(loop) or not loop.variable.depth:
        return False
    lets = nests.lets_among(loop.body)
    places = [(one.offset, one.array.dtype) for one in nests.stores_in(loop.body)]
    places += ((term.args[0], term.dtype) for term in lets if term.op is t.READ)
    return all(
        t.steps_with(offset, loop.variable) and dtype.itemsize >= 4 and dtype.kind != "c"
        for offset, dtype in places
    ) and not any(
        term.cost > 1 and (term.op is not e.DIVIDE or loop.variable in term.args[1].free)
        for term in lets
    )


def _adds_to_a_row(loop: nests.Loop) -> bool:
    """For each entry of a sparse line, in unrolled statements."""
    return loop.variable.is_ragged and sum(isinstance(s, nests.Update) for s in loop.body) > 1


class KernelEmitter:
    on_gpu = False
    unordered = _UNORDERED

    def __init__(self, kernel: nests.Kernel, watch: Watch) -> None:
        self.kernel = kernel
        self.out = w.Writer()
        self.watcher = watch.over(self.out, self.operand)
        self.rows = "lo", "hi"  # the range of the split loop
        self.parameters: dict[Node | Term, str] = {}

    def source(self, called_like: KernelSource | None = None) -> KernelSource:
        self.out.line("no_overlap()")
        self.balance()
        with self.watcher.kernel(self.kernel):
            self.statements(self.kernel.body)
        if called_like:
            assert self.parameters.keys() == set(called_like.arguments)
            self.parameters = {one: self.parameters[one] for one in called_like.arguments}
        parameters = dict.fromkeys(("chunk", "lo", "hi"), "int64")
        parameters |= {self.out.name(one): type for one, type in self.parameters.items()}
        if (site := self.watcher.site) or called_like:
            parameters |= {"frame": "pointer_to(int64)", "site": "int64"}
        packs = any(map(_adds_to_a_row, nests.loops_in(self.kernel.body)))
        signature = ", ".join(parameters.values()) + ", packs=True" * packs
        text = self.out.module(w.HEADER, signature, list(parameters))
        return KernelSource(text, list(self.parameters), site)

    def pointer(self, array: Node) -> str:
        self.parameters[array] = f"pointer_to({w.element_name(array.dtype)})"
        return self.out.name(array, array.name or "a")

    def atom(self, term: Term) -> str:
        if term.op is t.LITERAL:
            return self.out.literal(term.attr, term.dtype)
        if term.op is t.CHUNK:
            return "chunk"
        if term.op is t.TILE_SHIFT:
            return "tile_shift"
        if term.op is t.SCALAR or term.op is t.STRIDE:
            self.parameters[term] = w.type_name(term.dtype)
            return self.out.name(term, term.attr.name if term.op is t.SCALAR else "stride")
        return self.out.name(term, {t.VARIABLE: "i", t.REDUCTION: "total"}.get(term.op, "t"))

    def index(self, term: Term) -> str:
        return w.index_text(term, self.atom)

    def operand(self, term: Term) -> str:
        return w.operand_text(term, self.atom)

    def part(self, owner: Hashable, role: str) -> str:
        return self.out.name((owner, role), role)

    def combined(self, combine: e.Elementwise, left: str, right: str, dtype: DType) -> str:
        return w.operation(combine, [left, right], dtype, dtype, self.on_gpu)

    def in_any_order(self, reduction: Term, left: str, right: str) -> str:
        combine, dtype = reduction.attr.combine, reduction.dtype
        if dtype.kind == "f" and combine in self.unordered:
            return f"{self.unordered[combine]}({left}, {right})"
        return self.combined(combine, left, right, dtype)

    def balance(self) -> None:
        """Where the split loop is over sparse lines, cut it by their entries."""
        lets = (
            term
            for loop in nests.loops_in(self.kernel.body)
            for term in nests.lets_among(loop.body)
        )
        steps = (term for term in lets if term.op is t.STEP)
        if step := next((term for term in steps if term.args[3:] == (self.kernel.split,)), None):
            starts, lines = self.pointer(step.attr), self.index(self.kernel.extent)
            for edge in self.rows:
                self.out.line(f"{edge} = line_at({starts}, {lines}, {edge}, {lines})")

    def statements(self, body: list[nests.Statement]) -> None:
        for statement in body:
            match statement:
                case nests.Let(term):
                    self.let(term)
                case nests.Reload(term, row, offset):
                    value = w.load(self.pointer(row), self.index(offset), term.dtype)
                    self.out.line(f"{self.atom(term)} = {value}")
                case nests.Store(array, offset, value):
                    place = self.pointer(array), self.index(offset)
                    self.out.line(w.store(*place, self.index(value), array.dtype))
                    self.watcher.used([value])
                case nests.StoreIf(store, condition):
                    self.watcher.used([condition])
                    with self.out.block(f"if {self.operand(condition)}"), self.watcher.block():
                        self.statements([store])
                case nests.Update(nests.Store(array, offset, value), combine):
                    place, dtype = (self.pointer(array), self.index(offset)), array.dtype
                    old = self.part(statement, "old")
                    self.out.line(f"{old} = {w.load(*place, dtype)}")
                    new = self.combined(combine, old, self.operand(value), dtype)
                    self.out.line(w.store(*place, new, dtype))
                    self.watcher.used([value])
                case nests.StartReduction(term) if term.op is t.RUNNING:
                    # NumPy copies the first element, and only -0.0 leaves every float as it is.
                    first = -0.0 if is_float_sum(term) else term.attr.identity(term.dtype)
                    self.out.line(f"{self.atom(term)} = {w.literal(first, term.dtype)}")
                    self.watcher.reduction_started(term)
                case nests.StartReduction(term):
                    identity = w.literal(term.attr.identity(term.dtype), term.dtype)
                    error = f"{self.part(term, 'error')} = " if is_float_sum(term) else ""
                    self.out.line(f"{self.atom(term)} = {error}{identity}")
                    self.watcher.reduction_started(term)
                case nests.AddToReduction(term, step):
                    self.add_to(term, step or term.args[0])
                    self.watcher.reduction_stepped(term, step or term.args[0])
                case nests.FinishReduction(term):
                    self.finish(term)
                case nests.Loop(condition=condition) if condition:
                    self.watcher.used([condition])
                    with self.out.block(f"if {self.operand(condition)}"), self.watcher.block():
                        self.loop(statement)
                case nests.Loop():
                    with self.watcher.block():
                        self.loop(statement)
                case nests.Tiles(rows, loops):
                    self.tiles(self.atom(rows), loops)
                case nests.Repeat():
                    with self.watcher.block():
                        self.repeat(statement)
                case nests.Note(term):
                    self.out.line(f"is_active |= {self.operand(term)}")

    def repeat(self, repeat: nests.Repeat) -> None:
        out, may_rest = self.out, nests.Note in map(type, nests.statements_in(repeat.body))
        variable, first, steps = self.atom(repeat.variable), "0", self.operand(repeat.extent)
        if repeat.is_jammed:
            *before, loop = repeat.body
            assert isinstance(loop, nests.Loop)
            count, first = nests.JAMMED_STEPS, f"{steps} & -{nests.JAMMED_STEPS}"
            several = w.tuple_text([f"step + {k}" for k in range(count)])
            with (
                out.block(f"for step in range(0, {first}, {count})"),
                out.block(f"for {self.atom(loop.variable)} in range({', '.join(self.rows)})"),
                out.block(f"for {variable} in {several}"),
                self.watcher.block(),
            ):
                self.statements([*before, *loop.body])
        with out.block(f"for {variable} in range({first}, {steps})"):
            out.line(*["is_active = False"] * may_rest)
            self.statements(repeat.body)
            if may_rest:
                with out.block("if not is_active"):
                    out.line("break")

    def tiles(self, rows: str, loops: list[nests.Statement]) -> None:
        self.rows = "tile_start", "tile_stop"
        self.out.line("tile_start = lo")
        with self.out.block("while tile_start < hi"):
            self.out.line(f"tile_stop = min(hi, tile_start + {rows})")
            self.out.line(f"tile_shift = chunk * {rows} - tile_start")
            self.statements(loops)
            self.out.line("tile_start = tile_stop")

    def let(self, term: Term) -> None:
        if term.op is t.READ:
            value = w.load(self.pointer(term.attr), self.index(term.args[0]), term.dtype)
        elif term.op is t.WRAP:
            index, extent = map(self.operand, term.args)
            below, above = (text.format(i=index, n=extent) for text in _WRAPS[term.attr])
            value = f"select({index} < 0, {below}, select({index} < {extent}, 0, {above}))"
        elif term.op is t.STEP:
            value = self.atom(term.args[0])
        elif term.op is t.LINE_AT:
            value = f"line_at({self.pointer(term.attr)}, {', '.join(map(self.index, term.args))})"
        elif term.op is t.RUNNING:
            total, step = self.atom(term), self.operand(term.args[0])
            value = self.combined(term.attr.combine, total, step, term.dtype)
            self.watcher.running(term, value)
        elif isinstance(term.op, e.Elementwise):
            operands = self.out.operands(term.op, term.args, self.operand)
            value = w.operation(term.op, operands, term.args[-1].dtype, term.dtype, self.on_gpu)
        else:
            return  # printed where it is used
        self.out.line(f"{self.atom(term)} = {value}")
        if term.is_arithmetic:
            self.watcher.computed(term)

    def finish(self, term: Term) -> None:
        if _is_long_sum(term):
            total, error = self.atom(term), self.part(term, "error")
            self.out.line(f"{total} = select(abs({total}) < inf, {total} + {error}, {total})")
        self.watcher.reduction_finished(term)

    def add_to(self, term: Term, step: Term) -> None:
        if _narrow_operand(term):
            operand = unwidened(step)
            block, dtype = self.part(term, "block"), _block_dtype(term)
            self.out.line(f"{block} = {dtype}({block} + {dtype}({self.operand(operand)}))")
            return
        total = self.part(term, "block") if _is_long_sum(term) else self.atom(term)
        self.out.line(f"{total} = {self.in_any_order(term, total, self.operand(step))}")

    def add_block(self, term: Term) -> None:
        total, block = self.atom(term), self.part(term, "block")
        if is_float_sum(term):
            state = f"{total}, {self.part(term, 'error')}"
            self.out.line(f"{state} = add_compensated({state}, {block})")
        else:
            widened = f"{term.dtype}({block})"
            self.out.line(f"{total} = {self.combined(e.ADD, total, widened, term.dtype)}")

    def bounds(self, loop: nests.Loop) -> Iterable[str]:
        if loop.variable.is_ragged:
            steps = (term for term in nests.lets_among(loop.body) if term.op is t.STEP)
            step = next(term for term in steps if term.args[0] is loop.variable)
            return map(self.index, step.args[1:3])
        return self.rows if loop.variable is self.kernel.split else ("0", self.index(loop.extent))

    def mask_tail(self, loop: nests.Loop) -> None:
        if loop.variable in self.kernel.short and _may_idle(loop) and not self.watcher.trusts_flags:
            self.out.line("mask_tail()")

    def loop(self, loop: nests.Loop) -> None:
        out, variable, body = self.out, self.atom(loop.variable), loop.body
        lo, hi = self.bounds(loop)
        added = (one.term for one in body if isinstance(one, nests.AddToReduction))
        sums = {term: dtype for term in added if (dtype := _block_dtype(term)) is not None}
        rolls = (term for term in nests.lets_among(body) if term.op is t.WRAP and loop.is_innermost)
        wraps = [term for term in rolls if t.steps_with(term.args[0], loop.variable)]
        if not sums and not wraps:
            with out.block(f"for {variable} in range({self.jammed(loop, lo, hi)}, {hi})"):
                self.statements(body)
                if _stays_rolled(loop):
                    out.line("stay_rolled()")
                else:
                    self.mask_tail(loop)
            return
        self.segments(loop, lo, hi, sums, wraps)

    def jammed(self, loop: nests.Loop, lo: str, hi: str) -> str:
        """Writes the steps that go several at once, and gives the first of the others."""
        if not loop.jammed:
            return lo
        steps = f"range({lo}, {hi} - {nests.JAMMED_STEPS - 1}, {nests.JAMMED_STEPS})"
        with self.out.block(f"for {self.atom(loop.variable)} in {steps}"), self.watcher.block():
            self.statements(loop.jammed)
        return f"{hi} - (({hi} - {lo}) & {nests.JAMMED_STEPS - 1})"

    def segments(
        self, loop: nests.Loop, lo: str, hi: str, sums: dict[Term, DType], wraps: list[Term]
    ) -> None:
        """Within one, each wrap stays the same and no sum grows long."""
        out, variable = self.out, self.atom(loop.variable)
        body = [one for one in loop.body if not (isinstance(one, nests.Let) and one.term in wraps)]
        start, stop = self.part(loop.variable, "start"), self.part(loop.variable, "stop")
        out.line(f"{start} = {lo}")
        with out.block(f"while {start} < {hi}"):
            out.line(f"{stop} = " + (f"min({hi}, {start} + {_SUM_BLOCK})" if sums else hi))
            out.line(f"{variable} = {start}")
            for wrap in wraps:
                self.let(wrap)
                out.line(f"{stop} = min({stop}, {start} + {self.steady_for(wrap, hi)})")
            for term, dtype in sums.items():
                out.line(f"{self.part(term, 'block')} = {w.literal(0, dtype)}")
            header = f"for {variable} in range({self.jammed(loop, start, stop)}, {stop})"
            with self.apart_from_edges(wraps, body), out.block(header):
                self.statements(body)
                if not wraps:
                    self.mask_tail(loop)
            for term in sums:
                self.add_block(term)
            out.line(f"{start} = {stop}")

    def steady_for(self, wrap: Term, most: str) -> str:
        """How many steps the wrap keeps its present value."""
        index, extent = map(self.operand, wrap.args)
        if wrap.attr != "wrap":
            return f"select({self.atom(wrap)} == 0, {extent} - {index}, 1)"
        return f"select({index} < {extent}, select({index} < 0, 0, {extent}) - {index}, {most})"

    @contextlib.contextmanager
    def apart_from_edges(self, wraps: list[Term], body: list[nests.Statement]) -> Iterator[None]:
        """Where padding goes an element at a time, the loop over the rest need not allow for it."""
        if not wraps or any(wrap.attr == "wrap" for wrap in wraps):
            yield
            return
        names = list(map(self.atom, wraps))
        with self.out.block(f"if {' | '.join(names)} != 0"), self.watcher.block():
            self.statements(body)
        with self.out.block("else"):
            self.out.line(f"{' = '.join(names)} = 0")
            yield
