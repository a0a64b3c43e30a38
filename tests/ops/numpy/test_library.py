import numpy as np
import pytest
from emulator import emulated
from oracle import check

from jupyter_graphmode.ops import registry
from jupyter_graphmode.ops.numpy import library, library_functions


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setattr(registry, "_FUNCTIONS", dict(registry._FUNCTIONS))
    library.library(np.unique, np.linalg.cholesky, np.ptp, np.ascontiguousarray, np.nancumsum)


def test_results_whose_shapes_depend_on_the_data():
    source = """
    for k in range(2, 6):
        values, counts = np.unique(a % k, return_counts=True)
        total += (values * counts).sum() + np.ptp(values)
    """
    with emulated():
        assert not check(source, "a, total = np.arange(20), 0").report.exits


def test_an_error_is_raised_by_python_on_its_line():
    source = """
    for k in range(5):
        a[0, 0] -= 1
        factor = np.linalg.cholesky(a)
    """
    assert check(source, "a = np.eye(6) * 3").error[0] is np.linalg.LinAlgError


def test_a_result_that_is_an_operand_is_left_to_python():
    with emulated():
        check(
            "for k in range(3):\n b = np.ascontiguousarray(a)\n b += 1",
            "a = np.ones(9)",
            native=False,
        )


def test_a_call_that_writes_is_left_to_python():
    with emulated():
        check("for k in range(3):\n np.nancumsum(a, out=a)", "a = np.ones(9)", native=False)


def test_a_wrong_prediction_of_a_shape_is_left_to_python():
    library_functions.shaped(library_functions.like_first, np.unique)
    source = "for k in range(9, 5, -1):\n total += (np.unique(a % k) * 2).sum()"
    got = check(source, "a, total = np.arange(8), 0")
    assert any("another shape" in str(one) for one in got.report.exits)


def test_one_polynomial_for_each_column():
    setup = "P, t = np.arange(18.0).reshape(3, 6), np.arange(50.0)[:, None]"
    with emulated():
        check("fit = np.polyval(P, t)\nshape, total = fit.shape, fit.sum()", setup)


def test_an_operand_that_lapack_may_overwrite():
    source = "b = (a + 1) * scipy.linalg.svd(a, compute_uv=False, overwrite_a=True)"
    setup = "import scipy.linalg\na = np.asfortranarray(np.eye(6) * 9 + 1)"
    check(source, setup, native=False)
