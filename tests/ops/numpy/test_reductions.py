import itertools
import math

import numpy as np
import pytest
from ops.sweeps import DTYPES, agrees, layouts, roughly
from oracle import check

NAMES = ["sum", "prod", "max", "min", "any", "all", "mean", "var", "std", "count_nonzero"]


@pytest.mark.parametrize("name", NAMES)
def test_result_dtypes(name):
    for dtype in DTYPES:
        if dtype.startswith("complex") and name in ("prod", "max", "min"):
            continue
        a = np.array([[100, 3, 0, 99, 127]] * 2, dtype)
        assert agrees(f"r = np.{name}(a)\ns = np.{name}(a, 0)", roughly, a=a)


@pytest.mark.parametrize("name", ["sum", "max", "var"])
@pytest.mark.parametrize("keepdims", [False, True])
def test_axes_and_layouts(name, keepdims):
    for a, axis in itertools.product(layouts((5, 3, 6)), [None, 0, -1, (2, 0), (0, 1, 2)]):
        assert agrees(f"r = a.{name}({axis}, keepdims={keepdims})", roughly, a=a)


@pytest.mark.parametrize("name", NAMES)
def test_no_elements(name):
    has_identity = name in ("sum", "prod", "any", "all", "count_nonzero")
    assert agrees(f"r = np.{name}(a, 0)", a=np.ones((0, 5))) == has_identity
    assert agrees(f"r = np.{name}(a, 1)", a=np.ones((0, 5)))


@pytest.mark.parametrize(
    "arguments", ["2", "True", "1.0", "(0, -2)", "keepdims=None", "keepdims='no'", "keepdims=2.0"]
)
def test_bad_arguments_give_no_value(arguments):
    assert not agrees(f"r = a.sum({arguments})", a=np.ones((5, 5)))


def test_products_and_norms():
    source = "r = a @ b, np.vdot(a, b), a.dot(b), np.linalg.norm(a), a.var(ddof=2)"
    for left, right in [("bool", "bool"), ("int8", "int8"), ("int64", "float32")]:
        assert agrees(source, roughly, a=np.arange(70).astype(left), b=np.full(70, 9, right))
    assert not agrees("r = a @ b", a=np.ones(5), b=np.ones(1))
    assert not agrees("r = a.var(ddof=5)", a=np.ones(5))
    assert not agrees("r = np.linalg.norm(a, 2)", a=np.ones((5, 5)))


def test_nan_infinity_and_overflow_in_native_code():
    check(
        """
        for k in range(len(a)):
            row = a[k]
            out[k, 0], out[k, 1], out[k, 2], out[k, 3] = row.max(), row.min(), row.sum(), row.all()
        r = big.sum(), big.prod(), small.sum(dtype=np.int8), small.max(), (big > 0).sum()
        """,
        """
        a, out = np.ones((6, 101)), np.zeros((6, 4))
        a[0, 0] = a[1, 50] = a[2, -1] = np.nan
        a[3, 7], a[4, :2], a[5] = np.inf, (np.inf, -np.inf), -0.0
        big, small = np.full(101, 2**62 + 1), np.full(101, -100, np.int8)
        """,
    )


def test_a_long_float32_sum_keeps_its_accuracy():
    size = 30_000_000
    names = check("r = np.full(n, 0.1, np.float32).sum()", f"n = {size}", exact=False).names
    assert math.isclose(names["r"], size * float(np.float32(0.1)), rel_tol=1e-6)
