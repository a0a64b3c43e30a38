"""Writes kernels that spread their work even where rows are few, or of very unequal lengths.

A *row* is what a kernel does inside its loops along y and z. The sizes at each launch say whether
either method is used, and neither lets timing decide the order of a sum.

Few long rows go in *turns*, which are launches of the same kernel with many blocks to a row. Turn
`k` runs the loops of the row's `k`th stage of reductions, leaves each block's part of them, and
ends. Later turns combine those parts in place of running the loops, and the last makes the stores.

A long sparse row among short ones is *put off*. When the block has done the rest, all its threads
go together through the rows of each thread that put one off.
"""

import contextlib
import functools
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...ir.nodes import PARAMETER, Node
from ...ir.types import INT, ArrayType
from ...loops import nests
from ...loops import terms as t
from ...loops.terms import Term
from ..emit import writer as w
from . import frame
from .kernel_emitter import GpuKernelEmitter
from .mapping import Mapping, X, Y, Z, added_to

_LONG_ROW = 4  # steps for each thread of the block, which repay the barriers of sharing it


class Turns(NamedTuple):
    launches: int
    ends_with_loop: bool  # so that the last turn too needs many blocks
    steps: list[Term]  # of each loop nest in a row
    parts: list[Node]  # the arrays that the turns leave them in
    arguments: list[Term]  # the turn, or -1 for all at once; and the number of parts


class GpuKernel(NamedTuple):
    text: str
    arguments: list[Node | Term]  # those of `turns` come last
    mapping: Mapping
    reads: list[Node]
    writes: list[Node]
    turns: Turns | None


def emit_kernel(kernel: nests.Kernel) -> GpuKernel:
    emitter = _BalancingEmitter(kernel)
    emitter.statements(kernel.body)
    for argument in emitter.turns.arguments if emitter.turns else ():
        emitter.parameters[argument] = emitter.parameters.pop(argument)
    arrays = list(emitter.reads), list(emitter.writes)
    arguments = list(emitter.parameters)
    return GpuKernel(emitter.text(), arguments, emitter.mapping, *arrays, emitter.turns)


def _is_loop(statement: nests.Statement) -> bool:
    return isinstance(statement, nests.Loop)


def _own_loops(body: list[nests.Statement]) -> list[nests.Loop]:
    return [statement for statement in body if isinstance(statement, nests.Loop)]


def _loops_round_row(kernel: nests.Kernel, mapping: Mapping) -> list[nests.Loop] | None:
    """None unless there is one kind of row, and nothing but loads and totals outside it."""
    around = [loop for loop in nests.loops_in(kernel.body) if mapping.axis_of(loop) in (Y, Z)]
    for body, loop in zip([kernel.body, *(one.body for one in around)], around, strict=False):
        others = (one for one in body if one is not loop and not isinstance(one, nests.Let))
        totals = mapping.totals if body is kernel.body else set()
        if any(_is_loop(one) or one[-1] not in totals for one in others) or loop.variable.is_ragged:
            return None
    return around


def _stages(row: list[nests.Statement]) -> Iterator[list[nests.Loop]]:
    """The loops that follow each other directly, since none needs a reduction of another's."""
    for is_loop, statements in itertools.groupby(row, _is_loop):
        if is_loop:
            yield _own_loops(list(statements))


class _BalancingEmitter(GpuKernelEmitter):
    def __init__(self, kernel: nests.Kernel) -> None:
        super().__init__(kernel)
        around = _loops_round_row(kernel, self.mapping)
        self.row = [] if around is None else around[-1].body if around else kernel.body
        self.turn_of: dict[int, int] = {}  # for each loop of the row, by its id
        self.parts: dict[Term, Node] = {}
        self.turns = self._planned_turns()
        self.outermost = around[0] if around and self._may_put_off() else None

    def statements(self, body: list[Any]) -> None:
        if body is not self.row:
            return super().statements(body)
        first = next((k for k, one in enumerate(body) if _is_loop(one)), 0)
        super().statements(body[:first])
        with self.out.block(f"if {self._is_due()}") if self.outermost else contextlib.nullcontext():
            for is_loop, some in itertools.groupby(body[first:], _is_loop):
                if is_loop and self.turns:
                    self._take_turn(_own_loops(list(some)))
                else:
                    super().statements(list(some))

    def loop(self, loop: nests.Loop) -> None:
        if loop is self.outermost:
            self._with_long_rows_last(loop)
        elif id(loop) in self.turn_of and not self.mapping.axis_of(loop):
            self._across_blocks(loop)
        else:
            super().loop(loop)

    # Turns

    def _planned_turns(self) -> Turns | None:
        loops, mapping = _own_loops(self.row), self.mapping
        if mapping.rows == frame.NO_ROWS or not loops or not all(map(self._can_be_cut, loops)):
            return None
        stages, terms = list(_stages(self.row)), t.Terms()
        self.turn_of = {id(loop): turn for turn, some in enumerate(stages) for loop in some}
        self.parts = {
            one.term: Node(PARAMETER, type=ArrayType.dense(one.term.dtype, (0,)), name="shares")
            for one in self.row
            if isinstance(one, nests.StartReduction) and one.term in mapping.row_reductions
        }
        arguments = [
            terms.make(t.SCALAR, (), Node(PARAMETER, type=INT, name=name))
            for name in ("turn", "part_count")
        ]
        steps = [
            functools.reduce(terms.multiply, (one.extent for one in self._down_to_x(loop)))
            for loop in loops
        ]
        ends_with_loop = not added_to(list(stages[-1]))
        count = len(stages) + (not ends_with_loop)
        return Turns(count, ends_with_loop, steps, list(self.parts.values()), arguments)

    def _down_to_x(self, loop: nests.Loop) -> Iterator[nests.Loop]:
        yield loop
        if not self.mapping.axis_of(loop):
            for inner in _own_loops(loop.body)[:1]:
                yield from self._down_to_x(inner)

    def _can_be_cut(self, loop: nests.Loop) -> bool:
        """Whether blocks that share it need nothing of each other's until it has ended."""
        mapping, inside = self.mapping, list(nests.statements_in(loop.body))
        started = (one.term for one in inside if isinstance(one, nests.StartReduction))
        if not mapping.row_reductions.isdisjoint(started) or added_to([loop]) & mapping.totals:
            return False
        if mapping.axis_of(loop) == X:
            return True
        is_dense = not any(one.variable.is_ragged for one in nests.loops_in([loop]))
        return is_dense and all(map(mapping.is_parallel, nests.loops_in([loop])))

    def _take_turn(self, loops: list[nests.Loop]) -> None:
        assert self.turns
        out, own = self.out, self.turn_of[id(loops[0])]
        turn, count = map(self.atom, self.turns.arguments)
        with out.block(f"if {turn} < 0 or {turn} == {own}"):
            super().statements(list(loops))
        added = added_to(list(loops))
        if not added:
            return
        out.line(f"first_part = (cuda.blockIdx.y + cuda.gridDim.y * cuda.blockIdx.z) * {count}")
        for term in filter(added.__contains__, self.parts):
            total, other = self.atom(term), self.part(term, "other")
            parts = self.pointer(self.parts[term])
            self.compensate(term)
            with out.block(f"if {turn} > {own}"):
                out.line("part = int64(lane)")
                with out.block(f"while part < {count}"):
                    out.line(f"{other} = {w.load(parts, 'first_part + part', term.dtype)}")
                    out.line(f"{total} = {self.in_any_order(term, total, other)}", "part += lanes")
            self.share_in_row(term)
            with out.block(f"if {turn} == {own} and lane == 0"):
                out.line(w.store(parts, "first_part + cuda.blockIdx.x", total, term.dtype))
        with out.block(f"if {turn} == {own}"):
            out.line("return")

    def finish(self, term: Term) -> None:
        if term not in self.parts:
            super().finish(term)

    def _across_blocks(self, loop: nests.Loop) -> None:
        """A row's blocks take the steps of this loop first, and any more share those inside it."""
        out, variable, extent = self.out, self.atom(loop.variable), self.operand(loop.extent)
        out.line(
            f"across = select({extent} > 1, {extent}, 1)",
            "across = select(across < cuda.gridDim.x, across, cuda.gridDim.x)",
            "whole_x, whole_x_step = x, x_step",
            "x = cuda.blockIdx.x // across * cuda.blockDim.x + cuda.threadIdx.x",
            "x_step = cuda.gridDim.x // across * cuda.blockDim.x",
            f"{variable} = select(x < x_step, cuda.blockIdx.x % across, {extent})",
        )
        with out.block(f"while {variable} < {extent}"):
            self.statements(loop.body)
            out.line(f"{variable} += across")
        out.line("x, x_step = whole_x, whole_x_step")

    # Long sparse rows

    def _may_put_off(self) -> bool:
        """The row's length must be known before any of its loops, and they must all follow x."""
        loops = _own_loops(self.row)
        ragged = [loop for loop in loops if loop.variable.is_ragged]
        if not ragged or any(self.mapping.axis_of(loop) != X for loop in loops):
            return False
        later = nests.lets_among(self.row[self.row.index(loops[0]) :])
        bounds = t.walk(ragged[0].variable.attr[2][:2])
        return not any(term in later or term.op is t.REDUCTION for term in bounds)

    def _is_due(self) -> str:
        start, stop = self.bounds(
            next(one for one in _own_loops(self.row) if one.variable.is_ragged)
        )
        self.out.line(
            f"is_long = cuda.blockDim.x < lanes and {stop} - ({start}) > {_LONG_ROW} * lanes",
            "has_put_off = has_put_off or is_long",
        )
        return "is_long == (owner >= 0)"

    def _with_long_rows_last(self, loop: nests.Loop) -> None:
        out, flags = self.out, self.shared_array("put_off", "uint8", frame.MAX_THREADS + 1)
        any_flag = f"{flags}[{frame.MAX_THREADS}]"
        out.line(f"{any_flag} = 0", "cuda.syncthreads()", "owner, has_put_off = -1, False")
        with out.block("while owner < lanes"):
            super().loop(loop)
            with out.block("if owner < 0"):
                out.line(f"{flags}[lane] = uint8(has_put_off and cuda.threadIdx.x == 0)")
                with out.block("if has_put_off"):
                    out.line(f"{any_flag} = 1")
                out.line("cuda.syncthreads()")
            out.line(f"owner = select({any_flag} != 0, owner + 1, lanes)")
            with out.block(f"while owner < lanes and {flags}[owner] == 0"):
                out.line("owner += 1")
            with out.block("if owner < lanes"):
                out.line(
                    "x, x_step, team = lane, lanes, owner // cuda.blockDim.x",
                    "y = cuda.blockIdx.y * cuda.blockDim.y + team % cuda.blockDim.y",
                    "z = cuda.blockIdx.z * cuda.blockDim.z + team // cuda.blockDim.y",
                )
