import numpy as np
import pytest
from emulator import emulated
from oracle import check

SYSTEMS = """
a = np.sin(np.arange(36.0) ** 2).reshape(6, 6)
z, v = a[:2, :2] + 1j * a[2:4, :2], np.arange(12.0)[::2]
"""
EACH_MATRIX = """
la = np.linalg
for k in range(len(ms)):
    m = ms[k]
    inverses[k], solutions[k], determinants[k] = la.inv(m), la.solve(m, m[0] + 1), la.det(m)
    factors[k], several[k] = la.cholesky(ps[k]), la.solve(m.T, m[:, :2] - 1)
"""
RESULTS = """
ps = ms @ ms.transpose(0, 2, 1)
inverses, factors, several = np.zeros(ms.shape), np.zeros(ms.shape), np.zeros(ms[..., :2].shape)
solutions, determinants = np.zeros(ms.shape[:2]), np.zeros(len(ms))
"""


def drivers(report):
    return [one.native.program.driver for one in report.specialisations if one.native]


def test_larger_systems_have_numpys_bits_with_no_call_back():
    source = """
    inv, solve = np.linalg.inv, np.linalg.solve
    for k in range(1, 3):
        r = inv(a.T), inv(z), solve(a, v), solve(a[::k, ::k], a[::k, 1:]), solve(z, z.T)
    """
    report = check(source, SYSTEMS).report
    assert not report.exits and not any("ask(" in driver for driver in drivers(report))


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_a_few_rows_are_worked_on_in_registers(size):
    setup = f"ms = np.random.default_rng(0).normal(size=(20, {size}, {size})) + 4 * np.eye({size})"
    report = check(EACH_MATRIX, setup + RESULTS, exact=False).report
    assert not report.exits and "sqrt" in drivers(report)[-1]


@pytest.mark.parametrize(
    "matrix",
    [
        "1 / (np.arange(4) + np.arange(4.0)[:, None] + 3)",
        "1e-70 * m",
        "1e60 * m",
        "m * 1e-4 + 1",
        "np.rint(m * 7)",
    ],
)
def test_lapack_has_what_is_nearly_singular_or_near_the_limits_or_whole(matrix):
    setup = f"m = np.eye(4) + np.tri(4) / 7; ms = np.array([{matrix}] * 3)" + RESULTS
    with np.errstate(all="ignore"):
        got = check(EACH_MATRIX, setup, exact=True)
    assert not got.report.exits


@pytest.mark.parametrize("size", [3, 6])
@pytest.mark.parametrize(
    "call",
    [
        "inv(a * 0)",
        "inv(a[1:])",
        "inv(a * np.nan)",
        "solve(a, v[1:])",
        "solve(a, v + np.inf)",
        "inv(a[:0, :0])",
        "cholesky(a - 9)",
        "det(a * 0 + 1)",
    ],
)
def test_numpy_takes_over_the_systems_that_fail(call, size):
    setup = SYSTEMS + f"a, v = a[:{size}, :{size}], v[:{size}]"
    check(f"for k in range(2): r = np.linalg.{call}", setup, native=False)


def test_small_products_of_every_shape_and_stride():
    source = """
    for i in range(7, 0, -2):
        for k in range(1, 10):
            for j in range(1, 10, 3):
                r[i, k, j, :i, :j] = a[:i, :k] @ a.T[:k, :j] + np.dot(a[::-1][:k, :i].T, a[:k, :j])
    """
    setup = "a = np.arange(81.0).reshape(9, 9) % 7; r = np.zeros((10,) * 5)"
    assert "small_product" in drivers(check(source, setup).report)[-1]


def test_a_small_product_warns_only_where_numpy_does():
    setup = "a = np.ones((5, 6)); b = np.ones((6, 3)); a[1, 2] = np.inf"
    assert not check("for k in range(3): r = a @ b", setup).warnings
    with emulated():
        check("for k in range(3): r = a @ b", setup)
