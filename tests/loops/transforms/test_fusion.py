"""How many kernels and stored arrays a plan has. Each plan is also run, on the emulator."""

import oracle
import pytest
from emulator import emulated

from jupyter_graphmode.loops.nests import loops_in
from jupyter_graphmode.ops.primitives.arrays import REDUCE

SETUP = """
rng = np.random.default_rng(0)
a, b, c = (rng.integers(1, 9, 30).astype(float) for _ in range(3))
A, B = (rng.integers(1, 9, (7, 9)).astype(float) for _ in range(2))
P = rng.random((10, 3))
same, flipped, steps = a, a[::-1], 3
"""


def plan(source, setup="", exact=True):
    with emulated():
        assert not oracle.check(source, SETUP + setup, exact=exact).report.exits
    return oracle.planned(source, SETUP + setup)


def counts(source, setup="", exact=True):
    """Kernels, and stored arrays."""
    made = plan(source, setup, exact)
    return len(made.kernels), len(made.stored)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("y = np.sqrt(a * a + b * b) - c", (1, 1)),
        ("y = a + b; z = y * c", (1, 2)),
        ("s = (a * b).sum(); t = (a - b).sum()", (1, 0)),
        ("y = a * b; s = y.max()", (1, 1)),
        ("y = a - a.sum()", (2, 1)),
        ("y = A - A.sum(axis=1, keepdims=True)", (1, 1)),
        ("y = (A * B).sum(axis=0)", (1, 1)),
        ("y = np.roll(A, 1, 0) + np.roll(A, -1, 1) - 2 * A", (1, 1)),
        ("B[1:-1, 1:-1] = (A[2:, 1:-1] + A[:-2, 1:-1] + A[1:-1, 2:] + A[1:-1, :-2]) / 4", (1, 0)),
        ("y = np.zeros(30) + a", (1, 1)),
    ],
)
def test_counts(source, expected):
    assert counts(source) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a += b * a", (1, 0)),
        ("a += b; b *= a; a -= b", (1, 0)),
        ("a[1:] = a[:-1] + 1", (2, 1)),
        ("a[:] = a[::-1] * 2", (2, 1)),
        ("a += flipped", (2, 1)),
        ("a += same", (2, 1)),
        ("a += 1; y = a[::-1] * 2", (2, 1)),
        ("y = a[::-1] * 2; a += 1", (2, 1)),
        ("A[0] = A[1] + A[2]", (1, 0)),
        ("A[steps] = A[1] + 1", (1, 0)),
        ("A -= A.sum(axis=1, keepdims=True)", (1, 0)),
        ("A -= A[0]", (2, 1)),
        ("A[:, steps] = A[:, steps - 1] + A[:, 3]", (1, 0)),
    ],
)
def test_an_update_is_in_place_only_if_that_is_safe(source, expected):
    assert counts(source) == expected


def test_softmax_is_one_kernel_that_keeps_each_row_of_exponentials():
    setup = """
def softmax(x):
    e = np.exp(x - x.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)
"""
    made = plan("y = softmax(A)", setup, exact=False)
    (kernel,) = made.kernels
    assert (len(made.stored), len(kernel.scratch)) == (1, 1)


def test_a_broadcast_that_is_reduced_is_never_stored():
    setup = """
def forces(p):
    d = p[None, :, :] - p[:, None, :]
    weight = ((d * d).sum(axis=-1) + 0.1) ** -1.5
    return (d * weight[:, :, None]).sum(axis=1)
"""
    assert counts("y = forces(P)", setup, exact=False) == (2, 2)  # one is `p`, transposed


def test_a_costly_lazy_array_that_is_read_twice_is_stored():
    setup = "def f(x):\n e = {}\n return e[1:] + e[:-1]"
    assert counts("y = f(a)", setup.format("x + 1")) == (1, 1)
    assert counts("y = f(a)", setup.format("x % 5")) == (2, 2)


def test_a_named_temporary_in_a_function_loop_takes_no_memory():
    setup = "def f(u):\n for _ in range(steps):\n  t = u * 2\n  u += t"
    assert counts("f(a)", setup) == (1, 0)


@pytest.mark.parametrize("step", ["np.roll(x, 1) - np.roll(x, -1)", "x[1:] - x[:-1]"])
def test_a_chain_of_stencils_does_not_explode(step):
    kernels, _ = counts("y = f(a)", "def f(x):\n" + f" x = {step}\n" * 26 + " return x")
    assert kernels < 26


def test_a_row_reduction_inside_a_column_sum_covers_whole_rows():
    source = "y = (A - A.max(axis=1, keepdims=True)).sum(axis=0)"
    run = oracle.check(source, "A = np.arange(40 * 2000.0).reshape(40, 2000)")
    assert run.names["y"][0] == -40 * 1999


@pytest.mark.parametrize(
    ("source", "loops"),
    [
        ("y = A + B", 1),
        ("y = A.T + B.T", 1),
        ("s = (A * B).sum()", 1),
        ("y = P * 2", 1),  # the tiny axis is unrolled
        ("y = A[:, 1:] + B[:, 1:]", 2),
        ("y = A + B[0]", 2),
        ("y = A[::2] + 1", 2),
        ("y = np.roll(A, 1, 1) + 1", 2),
    ],
)
def test_loops_over_contiguous_axes_collapse(source, loops):
    (kernel,) = plan(source).kernels
    assert len(list(loops_in(kernel.body))) == loops


def test_a_rank_one_update_stores_only_its_vectors():
    made = plan("A[1:, 1:] -= np.outer(A[1:, steps], A[steps, 1:])")
    assert [sum(n.attr != 1 for n in array.shape) for array in made.stored] == [1, 1]


def test_a_row_of_distances_is_computed_once_for_argmin():
    (kernel,) = plan("y = ((A[:, None] - B) ** 2).sum(axis=2).argmin(axis=1)").kernels
    assert len(list(loops_in(kernel.body))) == 4


@pytest.mark.parametrize("rows", [5, 14, 43])
def test_rows_are_added_four_at_a_time(rows):
    setup = f"T = rng.integers(0, 9, (6, {rows}, 5)) * 1.0; x = T[0, :, 0].copy()"
    for source in ("y = x @ T[1]", "y = T.max(axis=1) + 1"):
        kernels = plan(source, setup).kernels
        assert any(loop.jammed for kernel in kernels for loop in loops_in(kernel.body))


def test_a_sum_over_middle_axes_is_cleared_added_and_used_in_one_kernel():
    setup = "T = rng.integers(0, 9, (6, 7, 5, 9)) * 1.0; out = np.zeros((6, 9))"
    assert counts("out[:] = T.sum(axis=(1, 2)) / 2", setup) == (1, 0)


def test_a_gradient_step_reads_its_table_once():
    setup = """
def fit(X, y):
    w, bias, losses = np.zeros(9), 0.0, []
    for _ in range(steps):
        p = 1 / (1 + np.exp(-(X @ w + bias)))
        losses.append(np.mean((p - y) ** 2) + w @ w)
        w -= 0.01 * (X.T @ (p - y))
        bias -= 0.01 * np.mean(p - y)
    return w, bias, losses
y = a[:7].copy()
"""
    kernels = plan("r = fit(A, y)", setup, exact=False).kernels
    assert [sum(node.op is REDUCE for node in kernel.nodes) for kernel in kernels] == [4, 0]


@pytest.mark.parametrize("between", ["a[0] = s", "same[0] = s", "flipped *= 2"])
def test_a_reduction_does_not_pass_a_write(between):
    kernels = plan(f"s = a.sum(); {between}; t = (a * b).sum()").kernels
    assert all(sum(node.op is REDUCE for node in kernel.nodes) < 2 for kernel in kernels)


def test_a_temporary_outlives_the_first_of_the_kernels_that_assemble_an_array():
    source = """
    for _ in range(2):
        even, odd = z[:, : z.shape[1] // 2], z[:, z.shape[1] // 2 :]
        turn = np.exp(-1j * np.arange(len(z)) / len(z))[:, None]
        z = np.vstack([even + turn * odd, even - turn * odd])
    """
    plan("r = halve(z)", f"z = np.ones((5, 40)) + 1j\ndef halve(z):{source}return z", exact=False)


@pytest.mark.parametrize(
    "body",
    [
        "return sum(np.roll(A, (i, j), (0, 1)) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j)",
        "t = A * 0\n for i, j in [(0, 1), (1, 0), (2, 2)]: t += np.roll(A, i, 0) * j\n return t",
        "t = 0\n for k in range(3): t = t + A[k : k + 5] * a[k]\n return t",
    ],
)
def test_a_short_sum_of_shifted_arrays_is_one_kernel(body):
    assert counts("r = f(A)", f"def f(A):\n {body}") == (1, 1)


def test_a_sum_that_is_the_same_for_every_row_is_not_taken_through_phases():
    source = """
    r = np.maximum(np.zeros((n, m)).sum(1) % 13, v * (F[:, 0] % 3))
    C = (B * C + B.sum(1, keepdims=True)) % 11
    t = (F + B) % 7
    F[:] = (t * C + t.sum(1, keepdims=True)) % 11
    """
    plan(source, "n, m, v = 7, 6, a[:7]; F, B, C = A[:, :7].copy('F'), B[:, :7], A[:, 2:]")


def test_a_diagonal_is_filled_without_building_the_matrix():
    setup = """
    x = np.arange(40.0)
    def nearest(x):
        gaps = np.abs(x[:, None] - x[:30])
        np.fill_diagonal(gaps, np.inf)
        return gaps.min(axis=1)
    """
    assert all(len(one.shape) == 1 for one in oracle.planned("y = nearest(x)", setup).stored)
    oracle.check("y = nearest(x)", setup)


def test_totals_of_a_few_columns_are_shared_among_threads():
    setup, source = "a = np.arange(60_000.0).reshape(-1, 6) % 7", "y = (a * a).sum(axis=0) + 1"
    assert oracle.planned(source, setup).kernels[0].shares
    oracle.check(source, setup)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int8", "uint16", "int16"])
def test_a_sum_of_narrow_integers_does_not_wrap(dtype):
    setup = f"a = np.full((3, 70_001), -1).astype('{dtype}')"
    oracle.check("y = a.sum(), (a > 0).sum(axis=1), a.sum(dtype=np.uint64)", setup)


def test_a_loop_over_axes_is_unrolled():
    source = """
    for _ in a:
        for axis in (0, 1):
            for shift in (1, -1): b += np.roll(a, shift, axis)
    """
    oracle.check(source, "a = np.arange(30.0).reshape(5, 6); b = a * 0")


@pytest.mark.parametrize(
    "source",
    [
        "r = A @ x",
        "r = y @ A",
        "r = (A @ x) @ A",
        "v = A @ x; r = v / np.linalg.norm(v)",
        "y += 2 * (A @ x)",
        "r = ((A > 0.5) @ (x > 0.5)).sum()",
    ],
)
def test_products_with_a_vector_take_several_rows_at_once(source):
    setup = "A = np.sin(np.arange(23.0 * 19)).reshape(23, 19); x, y = A[0].copy(), A[:, 0].copy()"
    kernels = oracle.planned(source, setup).kernels
    assert any(loop.jammed for kernel in kernels for loop in loops_in(kernel.body))
    with emulated():
        oracle.check(source, setup, exact=False)
    oracle.check(source, setup + "; A[3, 4] = np.inf", exact=False)
