import itertools
import math

import numpy as np
import pytest
from ops.sweeps import agrees
from oracle import check

VECTOR = np.arange(5)


@pytest.mark.parametrize("items", ["range(a, b, step)", "reversed(range(a, b, step))"])
def test_ranges(items):
    source = f"n, r, i = len(range(a, b, step)), 0, None\nfor i in {items}: r = r * 3 + i"
    for a, b, step in itertools.product([0, -7, 5], [0, 6, -4], [1, -1, 4, -3]):
        assert agrees(source, a=a, b=b, step=step)
    assert not agrees(source, a=0, b=5, step=0)
    assert not agrees(source, a=2**63 - 2, b=2**63 - 1, step=5)


def test_enumerate_never_runs_out_of_numbers():
    source = "for i, x in enumerate(a, start): pass"
    assert agrees(source, a=VECTOR, start=np.int8(126))
    assert not agrees(source, a=VECTOR, start=2**61 - 2)


def test_unpacking():
    assert agrees("(p, q), r = a.shape, a[0]\nu, v = a", a=np.ones((2, 5)))
    for value in [(1, 2, 3), VECTOR, 5, None]:
        assert not agrees("p, q = value", value=value)


def test_indexing_a_tuple():
    assert agrees("r = t[i + 1], t[1:], t[::-1], mixed[i]", t=(4, 5, 6), mixed=(1, "a", 2.0), i=-2)
    for i in [3, -4, 1.0]:
        assert not agrees("r = t[i]", t=(4, 5, 6), i=i)
        assert not agrees("r = t[i * 1]", t=(4, 5, 6), i=i)


def test_strings_and_tuples_compare():
    source = "r = mode == 'a', 'a' != mode, mode in ('b', 'c'), x.shape == (5,), (1, 2) != (1,)"
    assert all(agrees(source, mode=mode, x=VECTOR) for mode in "abz")
    assert not agrees("r = (x,) == (x + 1, 0)", x=VECTOR)


def test_membership():
    for x in [1, 2.5, np.int8(0)]:
        assert agrees("r = x in (True, 2.5), x not in (0,), x in ()", x=x)
    assert not agrees("r = x in (x,)", x=math.nan)  # the same object, though not equal
    assert not agrees("r = x in (1, 2)", x=VECTOR)


def test_iteration_in_native_code():
    source = """
        def walk(mode):
            total = 0
            for _ in range(2):
                for k, (x, row) in enumerate(zip(reversed(a), m), 1):
                    for j in reversed(range(1, 8, 3)):
                        if mode == "add" and k in (1, 3):
                            total = total * 2 + x + row[-1] * steps[j % 3 - k % 2]
            return total
        r = walk("add"), walk("skip")
    """
    check(source, "a = np.arange(9); m = np.arange(30).reshape(6, 5); steps = 1, -2, 5")
