"""Integer arithmetic is done in the narrowest type that its bounds allow."""

import random

import oracle
import pytest
from emulator import emulated

from jupyter_graphmode.loops.nests import lets_among, statements_in
from jupyter_graphmode.ops.primitives import elementwise as e

SETUP = """
u = np.array([0, 255, 255, 1, 128, 127, 0, 9] * 3, 'u1'); s = u.astype('i1')[::-1].copy()
m, n, k = u > 100, s < 0, 3
"""
LEAVES = ["m.astype(int)", "(n * 1)", "u.astype(int)", "s.astype('i4')", "127", "-128", "k"]


@pytest.mark.parametrize(
    ("formula", "itemsize"),
    [
        ("0 + m + n + np.roll(m, 1) == 2", 1),
        ("u.astype(int) + s > 300", 2),
        ("u.astype(int) * u + 1", 8),
        ("m * k + 1", 8),
    ],
)
def test_the_widest_sum(formula, itemsize):
    kernels = oracle.planned(f"r = {formula}", SETUP).kernels
    terms = (term for kernel in kernels for term in lets_among(statements_in(kernel.body)))
    sums = [term for term in terms if term.op is e.ADD]
    assert max(term.dtype.itemsize for term in sums) == itemsize
    oracle.check(f"r = {formula}", SETUP)


def test_generated_formulas_agree():
    rng = random.Random(0)

    def formula(depth):
        if not depth:
            return rng.choice(LEAVES)
        return f"({formula(depth - 1)} {rng.choice('+-*')} {formula(rng.randrange(depth))})"

    for _ in range(60):
        with emulated():
            left = f"{rng.choice(LEAVES[:4])} - {formula(2)}"
            oracle.check(f"r = {left}, {left} < {formula(1)}", SETUP)
