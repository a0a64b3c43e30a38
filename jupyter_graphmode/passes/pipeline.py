"""The order of the passes, and the one place that times, verifies and records them."""

import time
from collections.abc import Callable, Sequence

from ..frontend.structuring.lift import lift
from ..frontend.structuring.structure import structure
from ..frontend.structuring.while_to_switch import while_to_switch
from ..ir.nodes import FuncGraph
from ..ir.trace import Trace
from ..ir.verifier import verify
from .branch_merging import merge_branches
from .broadcast_copies import copy_broadcast_operands
from .column_layout import choose_layouts
from .common_subexpressions import share_common_subexpressions
from .constant_folding import fold_constants
from .counted_loops import check_at_both_ends
from .dead_code import remove_dead_code
from .early_guards import move_guards_up
from .headers import hoist_headers
from .joint_reductions import gather_reductions
from .loop_invariants import hoist_loop_invariants
from .masks import predicate_masks
from .ranges import settle_by_ranges
from .rebinding import rebind_updates
from .root_comparisons import compare_squares
from .small_branches import flatten_small_branches
from .tiny_arrays import unroll_tiny_arrays
from .weak_guards import remove_weak_guards

Pass = Callable[[FuncGraph], FuncGraph]

verifies_every_pass = False  # the tests set this, so that a failure names the guilty pass

STRUCTURING: tuple[Pass, ...] = (structure, lift)
FOR_EXECUTOR: tuple[Pass, ...] = (*STRUCTURING, while_to_switch)
SIMPLIFYING: tuple[Pass, ...] = (
    remove_dead_code,  # first, so that a dead use does not give an array an identity
    remove_weak_guards,  # before any pass replaces the nodes that they serve
    merge_branches,
    rebind_updates,  # before sharing, while each assigned value has one user
    share_common_subexpressions,
    fold_constants,  # sharing has made extents equal, which settles their guards
    predicate_masks,  # after sharing, which shows that two masks are one
    rebind_updates,  # stores through masks are now updates of whole arrays
    compare_squares,
    unroll_tiny_arrays,
    remove_dead_code,
    hoist_headers,
    settle_by_ranges,  # before hoisting, which parts a guard from what it guards
    flatten_small_branches,
    hoist_loop_invariants,
    check_at_both_ends,
    share_common_subexpressions,  # what left different loops may now be the same
    settle_by_ranges,
    choose_layouts,  # after sharing, which would merge the copies that it makes
    copy_broadcast_operands,
    move_guards_up,  # late, since fusion stops at each guard
    gather_reductions,  # once few guards stand in the way
    remove_dead_code,
)


def run_passes(graph: FuncGraph, passes: Sequence[Pass], trace: Trace | None = None) -> FuncGraph:
    for position, run in enumerate(passes, 1):
        start = time.perf_counter()
        graph = run(graph)
        seconds = time.perf_counter() - start
        if verifies_every_pass or position == len(passes):
            verify(graph, after=run.__name__)
        if trace:
            trace.record(run.__name__, graph, seconds)
    return graph
