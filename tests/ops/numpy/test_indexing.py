import itertools
import random

import numpy as np
import pytest
from ops.sweeps import agrees, layouts, reason
from oracle import check

BOUNDS = [None, 0, 2, -1, -9, 9, 2**63 - 1, 1 - 2**63]
VECTOR = np.arange(6.0)


@pytest.mark.parametrize("length", [0, 3, 6])
@pytest.mark.parametrize("step", [None, 2, -1, -4])
def test_slices(length, step):
    a = VECTOR[:length]
    for start, stop in itertools.product(BOUNDS, BOUNDS[:6]):
        source = f"r = a[{start}:{stop}:{step}]\ns = a[i:j:k]"
        assert agrees(source, a=a, i=start, j=stop, k=step)


def test_views_of_views():
    choose = random.Random(0).choice
    items = ["1", "-2", "None", "...", ":", "1:", ":-1", "::-1", "i::k", "4:1:-2", "3:3"]
    compiled = 0
    for a, _ in itertools.product(layouts((5, 3, 6)), range(25)):
        view = "a" + "".join(f"[{choose(items)}, {choose(items)}]" for _ in range(2))
        source = choose([f"r = {view}", f"r = {view}.T * 2", f"{view} = -1"])
        compiled += agrees(source, a=a, i=choose([1, -3]), k=choose([1, 2, -2]))
    assert compiled > 100


@pytest.mark.parametrize("step", [0, 2**32, 2**62, -(2**63)])
def test_steps_that_could_overflow_are_left_to_numpy(step):
    assert not agrees("r = a[::k][::k]", a=VECTOR, k=step)


def test_the_product_of_steps_is_checked():
    assert agrees("r = a[::k]", a=VECTOR, k=2**30)
    assert not agrees("r = a[::k][::k][::k]", a=VECTOR, k=2**30)


def test_an_added_axis_is_never_sliced_to_nothing():
    assert "`None`" in reason("r = a[None][1:]", a=VECTOR)
    assert "`None`" in reason("r = a[None][k:]", a=VECTOR, k=0)
    assert agrees("r = a[None][:, 1:][0]", a=VECTOR)


@pytest.mark.parametrize("i", [6, -7, True, np.True_, 1.0, np.uint64(2**64 - 1), -(2**63), "0"])
def test_a_bad_index_gives_no_value(i):
    assert not agrees("r = a[i]", a=VECTOR, i=i)
    assert not agrees("a[i] = 0", a=VECTOR, i=i)


@pytest.mark.parametrize("source", ["a[0] = 1", "a[1:] = 1", "a += 1", "a.fill(1)"])
def test_read_only_arrays(source):
    assert "read-only" in reason(source, a=np.frombuffer(bytes(48)))


def test_views_in_native_code():
    check(
        """
        for k in range(1, 4):
            out[k, 0] = a[::-1][k::2, -k][1:].sum()
            out[k, 1] = a.T[None, ..., k:99][0, -1, np.int8(-1)]
            out[k, 2] = a[-k : k - 99 : -2, 5:k].size
            a[k, ::step] = a[k - 1, ::-1][: (6 - step - 1) // -step] + k
        """,
        "a = np.arange(42).reshape(7, 6); out = np.zeros((4, 3), int); step = -2",
    )


def test_tuple_of_numbers_fills_a_row_or_a_column():
    cell = "for i in range(5):\n    a[i] = i, 0.5 * i, a[i, 0]\n    b[:, i] = i / 2, True"
    assert check(cell, "a = np.ones((5, 3)); b = np.ones((2, 5), int)").names["a"][4, 1] == 2


def test_tuple_of_the_wrong_length_stores_nothing():
    assert (
        check("for i in range(5):\n    a[i] = i, i", "a = np.ones((5, 9))").error[0] is ValueError
    )
