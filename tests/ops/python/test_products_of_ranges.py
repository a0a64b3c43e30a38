"""Loops over `itertools.product`, `np.ndindex` and other iterators that have stand-ins."""

import pytest
from emulator import emulated
from oracle import check, run

SETUP = """
import itertools as it
from itertools import product
m, n, r, steps = np.arange(24.0).reshape(2, 3, 4), 3, [], [-1, 0.5]
"""
HEADERS = [
    "p in it.product(range(n), range(5, 0, -2))",
    "p in product([-1, 0, 1], repeat=2)",
    "p in product(range(n), range(n - 3))",
    "p in enumerate(product((1, 2.5), range(n)))",
    "p in np.ndindex(m.shape)",
    "p in np.ndindex(2, n)",
]


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize(
    "form", ["for {}: r.append(p)", "for _ in range(2):\n for {}: r.append(p)"]
)
def test_items_and_their_order(header, form):
    for failures in ({}, {"fail_at": 2}):
        with emulated(**failures):
            check(form.format(header), SETUP)


def test_compiled_with_exits_in_mid_loop():
    cell = "for i, j, k in np.ndindex(*m.shape):\n m[i, j, k] += i * j\n if k == 2: print(i, j)"
    assert check(cell, SETUP).report.exits.total() > 1


def test_the_parts_are_copied_at_the_start():
    with emulated():
        check("for p in product(steps, steps): steps.append(p[0])", SETUP)


@pytest.mark.parametrize("call", ["np.ndindex(-n)", "product(n)", "product()", "product('ab', m)"])
def test_other_calls_are_pythons(call):
    check(f"for p in {call}: r.append(p)", SETUP, native=False)


@pytest.mark.parametrize("call", ["enumerate(m, -2)", "enumerate(steps, start=n)"])
def test_enumerate_with_a_start(call):
    with emulated():
        check(f"for i, v in {call}: r.append(i)", SETUP)


@pytest.mark.parametrize("inner", ["product(range(n))", "zip(m, m)"])
def test_an_iterator_cannot_be_reversed(inner):
    with pytest.raises(TypeError, match="not reversible"):
        run(f"for p in reversed({inner}): pass", SETUP)
