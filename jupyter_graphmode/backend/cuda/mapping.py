"""Spreads a kernel's loops over the three axes of a CUDA grid.

The innermost loop, which walks memory in order, takes x, so that neighbouring threads touch
neighbouring elements. The loops round it take y and z, and any others run in each thread.

A *total* is a reduction to a scalar: each thread adds its own steps, and each block leaves a share.
A *row reduction* is one whose result the kernel goes on to use. Its loop takes x, the grid is then
one block wide, and that block's threads combine their parts and all get the result. `balancing` has
the exceptions.
"""

from ...loops import nests
from ...loops.terms import READ, RUNNING, Term, steps_with
from . import frame

X, Y, Z = AXES = "xyz"


def added_to(body: list[nests.Statement]) -> set[Term]:
    """The reductions that go on through this body, having started before it."""
    inside = list(nests.statements_in(body))
    started = {s.term for s in inside if isinstance(s, nests.StartReduction)}
    return {s.term for s in inside if isinstance(s, nests.AddToReduction)} - started


class Mapping:
    def __init__(self, kernel: nests.Kernel) -> None:
        stores = [s for s in kernel.body if isinstance(s, nests.Store)]
        self.totals = {s.value for s in stores if kernel.split and not s.array.is_array}
        self.row_reductions: set[Term] = set()  # those that the threads of a block share
        self.rows = frame.NO_ROWS
        self.extents: dict[str, list[Term]] = {axis: [] for axis in AXES}
        self._axes: dict[int, str] = {}
        self._place(kernel.body, in_row_reduction=False)

    def axis_of(self, loop: nests.Loop) -> str | None:
        return self._axes.get(id(loop))

    def is_parallel(self, loop: nests.Loop) -> bool:
        lets = nests.lets_among(nests.statements_in(loop.body))
        return not any(term.op is RUNNING and loop.variable in term.args[1:] for term in lets)

    def _share(self, loop: nests.Loop, row_reductions: set[Term]) -> None:
        reads = (term for term in nests.lets_among(loop.body) if term.op is READ)
        is_in_order = any(steps_with(read.args[0], loop.variable) for read in reads)
        is_in_order |= loop.variable.is_ragged and loop.variable.depth == 1
        self.rows = frame.ROWS if is_in_order or self.rows == frame.ROWS else frame.COLUMNS
        self.row_reductions |= row_reductions

    def _place(self, body: list[nests.Statement], in_row_reduction: bool) -> set[str]:
        """Give axes to the loops of this body, and say which were given."""
        given: set[str] = set()
        for loop in (statement for statement in body if isinstance(statement, nests.Loop)):
            row_reductions = added_to(loop.body) - self.totals
            added_here = (s.term for s in loop.body if isinstance(s, nests.AddToReduction))
            adds_here = not row_reductions.isdisjoint(added_here)
            axis = None
            if not self.is_parallel(loop):
                given |= self._place(loop.body, in_row_reduction or bool(row_reductions))
            elif adds_here or not any(map(self.is_parallel, nests.loops_in(loop.body))):
                axis = X
                if row_reductions:
                    self._share(loop, row_reductions)
            else:
                inner = self._place(loop.body, in_row_reduction or bool(row_reductions))
                given |= inner
                if not (in_row_reduction or row_reductions or Z in inner):
                    axis = Z if Y in inner else Y
            if axis:
                self._axes[id(loop)] = axis
                self.extents[axis].append(loop.extent)
                given.add(axis)
        return given
