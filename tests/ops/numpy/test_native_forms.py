"""Searches, interpolation and comparisons that stay native, on sorted and unsorted arrays."""

import pytest
from emulator import emulated
from oracle import check, planned

from jupyter_graphmode.ops.numpy import native_forms
from jupyter_graphmode.ops.primitives.arrays import LIBRARY

SETUP = """
rng = np.random.default_rng(0)
table = rng.integers(-9, 9, (3, 14)) / 2
table[0].sort()
table[2, 7] = np.nan
keys, x = np.arange(-5, 5, 0.75), np.array([0, -0.0, 1, np.inf, -np.inf, np.nan, 1e-9], np.float32)
row, key, y = table[0], 0.5, x + np.float32(1e-8)
"""
SEARCHES = (
    "(np.searchsorted(row, key), row.searchsorted(int(key), 'right'),"
    " np.interp(key, row, keys[:len(row)]), np.polyval(row, key))"
)
OTHERS = """(np.isclose(x, y), np.isclose(x, 1, atol=1), np.isclose(key, 0.5), np.allclose(x, y),
    np.allclose(row, row, 0, 0), np.array_equal(row, keys), np.array_equal(row, keys[1:]),
    np.array_equal(table[:2], table[:2]), np.array_equal(row, table), np.nan_to_num(x),
    np.sinc(x))"""


@pytest.mark.parametrize("calls", [SEARCHES, OTHERS])
def test_no_library_is_called(calls):
    if calls is SEARCHES and not native_forms._interpolates_as_numpy_does():
        pytest.skip("this NumPy interpolates in another way, so it is called")
    assert not any(node.op is LIBRARY for node in planned(f"r = {calls}", SETUP).graph.walk())


def test_searches():
    source = f"""
        found = []
        for whole in table:
            for n in (2, 4, 5, 10, 14):
                row = whole[:n]
                for key in keys:
                    found.append({SEARCHES})
        """
    with emulated():
        assert check(source, SETUP, native=False).report.kernel_calls


@pytest.mark.parametrize(
    "arguments", ["x", "x, 7, (-1, 2)", "x, n, weights=x * x", "np.linspace(0, 1, 301), 30"]
)
def test_histogram_with_equal_bins(arguments):
    source, setup = f"r = np.histogram({arguments})", "x = np.sin(np.arange(99.0)) * 2; n = 12"
    assert not any(node.op is LIBRARY for node in planned(source, setup).graph.walk())
    with emulated():
        assert not check(source, setup).report.exits


@pytest.mark.parametrize("arguments", ["x * 0", "x / 0", "x[:0]", "x, n", "x, 3, (2.0, 1)"])
def test_histogram_leaves_odd_cases_to_numpy(arguments):
    with emulated():
        check(f"r = np.histogram({arguments})", "x = np.arange(9.0); n = 0", native=False)


def test_limits_and_products():
    source = "r = x * np.finfo(x.dtype).eps, np.iinfo('i2').min, math.prod([n, 2.5]), float('-inf')"
    with emulated():
        check(source, "x = np.arange(9, dtype='f4'); n = 3")


def test_comparisons_and_elementwise_functions():
    with emulated():
        assert not check(f"r = {OTHERS}", SETUP, exact=False).report.exits


@pytest.mark.parametrize("size", [5, 500])
def test_a_ufunc_with_no_code_of_ours_at_either_size(size):
    setup = f"x = np.arange({size} * 6.0).reshape(6, -1).T"
    assert not check("r = np.logaddexp(x, x[0]) + 1", setup).report.exits


def test_a_loop_of_little_but_library_calls_is_left_to_python():
    for header in ("for _ in range(20_000):", "while n := n - 1:"):
        source = f"{header}\n    w = np.sort(w) * 0.5 + 1"
        got = check(source, "w, n = np.ones(64), 20_000", mode="auto", native=False)
        assert not got.report.kernel_calls
