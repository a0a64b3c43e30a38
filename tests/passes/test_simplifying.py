"""Each pass by before and after. `Stages` also compares every graph's results with Python's."""

import pytest
from stages import Stages

from jupyter_graphmode.infer.resumability import valid_frame_states
from jupyter_graphmode.ir.control import ASSUME, GUARD, IF, LOOP
from jupyter_graphmode.ops.primitives import elementwise as e
from jupyter_graphmode.ops.primitives.arrays import FILL, LOAD, REDUCE, VIEW, makes_array
from jupyter_graphmode.passes.column_layout import choose_layouts
from jupyter_graphmode.passes.common_subexpressions import share_common_subexpressions
from jupyter_graphmode.passes.constant_folding import fold_constants
from jupyter_graphmode.passes.dead_code import remove_dead_code
from jupyter_graphmode.passes.early_guards import move_guards_up
from jupyter_graphmode.passes.loop_invariants import hoist_loop_invariants
from jupyter_graphmode.passes.pipeline import SIMPLIFYING

SETUP = "a, b, c = np.arange(24.0).reshape(3, 8).copy(); n = 8; x = 1.5; zero = 0.0\n"


def change(run, op, source, setup="", loops=None):
    """The number of nodes with `op` before and after the pass."""
    stages = Stages(source, SETUP + setup)
    before = stages.count(op, loops)
    assert stages.apply(run).finishes
    return before, stages.count(op, loops)


def first(stages, op):
    return next(node for node in stages.graph.walk() if node.op is op)


class TestDeadCode:
    def test_unused_values_go(self):
        assert change(remove_dead_code, e.SQRT, "y = np.sqrt(a); y = np.sqrt(x); y = 1") == (2, 0)

    def test_a_phi_that_only_feeds_itself_goes(self):
        # Python cannot resume in this call, so no frame state needs `s`.
        setup = "def f(s):\n for i in range(n): s = s * x\n return 1"
        stages = Stages("y = a[0] + f(x)", SETUP + setup)
        assert stages.count(e.MULTIPLY) == 1
        assert stages.apply(remove_dead_code).finishes
        assert stages.count(e.MULTIPLY) == 0
        assert len(first(stages, LOOP).args) == 1

    def test_a_branch_keeps_the_results_that_are_used(self):
        source = "if x > 1: p, q = x * 2, x - 2\nelse: p, q = x * 3, x - 3\np = 0"
        stages = Stages(source, SETUP).apply(remove_dead_code)
        assert stages.finishes
        assert [len(arm.outputs) for arm in first(stages, IF).graphs] == [1, 1]

    def test_an_unused_value_still_fails(self):
        stages = Stages("y = x / zero; y = 1", SETUP).apply(remove_dead_code)
        assert (stages.count(e.DIVIDE), stages.count(GUARD), stages.finishes) == (0, 1, False)


class TestCommonSubexpressions:
    @pytest.mark.parametrize(
        ("op", "source", "after"),
        [
            (e.SQRT, "y = np.sqrt(x); a[0] = 1; z = np.sqrt(x)", 1),
            (e.SQRT, "y = np.sqrt(a) + 1; z = np.sqrt(a) * 2", 1),
            (e.SQRT, "y = np.sqrt(a[1:]) + np.sqrt(a[1:])", 1),
            (e.SQRT, "y = np.sqrt(a); z = np.sqrt(a)", 2),
            (e.SQRT, "y = np.sqrt(a) + 1; b[0] = 9; z = np.sqrt(a) * 2", 2),
            (e.SQRT, "y = np.sqrt(x) if n else np.sqrt(x)", 2),
            (REDUCE, "y = a.sum() + a.sum()", 1),
            (REDUCE, "y = a.sum()\nif n: a[0] = 5\nz = a.sum()", 2),
            (LOAD, "y = a[2] * a[2]", 1),
            (LOAD, "y = a[2]\nfor i in range(3): a[2] = a[2] + y", 2),
            (VIEW, "y = a[:]; z = a[:]", 2),
            (GUARD, "y = 1 / x; z = 2 / x", 1),
        ],
    )
    def test_what_is_shared(self, op, source, after):
        assert change(share_common_subexpressions, op, source) == (2, after)

    def test_the_two_zeros_differ(self):
        source = "y = x * 0.0; z = x * -0.0"
        assert change(share_common_subexpressions, e.MULTIPLY, source) == (2, 2)


def test_folding_settles_the_guard_on_shared_extents():
    stages = Stages("y = a[2:] + a[:-2]", SETUP).apply(share_common_subexpressions)
    before = stages.count(GUARD), stages.count(e.EQUAL)
    assert stages.apply(fold_constants).finishes
    assert (stages.count(GUARD), stages.count(e.EQUAL)) == (before[0] - 1, before[1] - 1)


class TestLoopInvariants:
    def test_arithmetic_leaves_every_loop_that_it_can(self):
        source = "for i in range(n):\n for j in range(n): a[j] = np.sqrt(x) + np.sqrt(i)"
        stages = Stages(source, SETUP)
        assert stages.count(e.SQRT, loops=2) == 2
        assert stages.apply(hoist_loop_invariants).finishes
        assert [stages.count(e.SQRT, loops) for loops in range(3)] == [1, 1, 0]

    def test_a_read_stays(self):
        source = "for i in range(n): a[i] = a[0] + 1"
        assert change(hoist_loop_invariants, LOAD, source, loops=1) == (1, 1)

    def test_shapes_are_checked_once(self):
        stages = Stages("for i in range(n): a += b", SETUP)
        assert stages.count(GUARD, loops=1)
        assert stages.apply(hoist_loop_invariants).finishes
        assert stages.count(GUARD, loops=1) == 0
        assert stages.count(ASSUME, loops=1)

    @pytest.mark.parametrize(("count", "finishes"), [(0, True), (1, False)])
    def test_a_moved_guard_holds_if_the_loop_does_not_run(self, count, finishes):
        stages = Stages("for i in range(count): y = x / zero", SETUP + f"count = {count}")
        stages.apply(hoist_loop_invariants)
        assert (stages.count(GUARD, loops=1), stages.finishes) == (0, finishes)

    def test_a_guard_in_a_branch_stays(self):
        source = "for i in range(n):\n if i > n: y = x / zero"
        assert change(hoist_loop_invariants, GUARD, source, loops=1) == (1, 1)


class TestEarlyGuards:
    @staticmethod
    def outline(stages):
        marks = ("G" if n.op is GUARD else "A" * makes_array(n) for n in stages.graph.nodes)
        return "".join(marks)

    def test_guards_pass_array_operations(self):
        stages = Stages("y = a * 2 + b; z = y * c", SETUP)
        assert self.outline(stages) == "AGAGA"
        assert stages.apply(move_guards_up).finishes
        assert self.outline(stages) == "GGAAA"

    def test_a_guard_stays_after_a_write_and_after_what_it_reads(self):
        stages = Stages("a += 1; y = b + c; z = 1 / float(y.sum())", SETUP)
        before = self.outline(stages)
        assert self.outline(stages.apply(move_guards_up)) == before


class TestFrameStates:
    @pytest.mark.parametrize(
        ("source", "is_valid"), [("y = a * 2; y[:], z = 0, 1", True), ("a[:], z = 0, 1", False)]
    )
    def test_only_a_write_to_an_older_array_spoils_one(self, source, is_valid):
        graph = Stages(source, SETUP).graph
        assert bool(valid_frame_states(graph)[graph.result]) == is_valid


class TestColumnLayout:
    NESTED = """
Q = np.zeros((n, n))
for i in range(n):
    Q[:, i] = a + i
    for j in range(i):
        {}
"""

    @pytest.mark.parametrize(
        ("statement", "order"),
        [
            ("Q[:, i] += Q[:, j]", (1, 0)),
            ("Q[:, i] += Q[0, j] % 3", (1, 0)),
            ("Q[i] += Q[j]", (0, 1)),
            ("Q[:, i] += Q[j]", (0, 1)),
            ("kept = Q[:, j]; Q[:, i] += kept", (0, 1)),  # a phi holds the view
            ("pass", (0, 1)),
        ],
    )
    def test_the_order_of_the_working_copy(self, statement, order):
        stages = Stages(self.NESTED.format(statement), SETUP).apply(*SIMPLIFYING)
        assert stages.finishes
        assert first(stages, FILL).type.order == order

    def test_views_that_python_sees_show_the_copy(self):
        source = self.NESTED.format("Q[:, i] += Q[:, j]") + "T = Q.T; row = Q[1]"
        stages = Stages(source, SETUP).apply(remove_dead_code, choose_layouts)
        assert stages.finishes
        assert first(stages, FILL).type.order == (1, 0)
