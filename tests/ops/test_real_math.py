"""The functions of `math` that are formulas here, not calls to the C library."""

import itertools

import numpy as np
import pytest
from ops.sweeps import agrees, check_natively, edges

ON_FLOATS = [
    *("math.hypot(x, y)", "math.hypot(x, y, 0.3)", "math.dist((x, 1), (y, 2.5))", "math.log(x, y)"),
    *("math.gamma(x)", "math.lgamma(x)", "math.degrees(x)", "math.radians(x)", "math.modf(x)[0]"),
    *("math.fmod(x, y)", "math.remainder(x, y)", "math.nextafter(x, y)", "math.ldexp(x, -7)"),
    *("math.isclose(x, y, rel_tol=0.5)", "math.trunc(x)", "math.cbrt(x)", "math.exp2(x)"),
    *("round(x, 2)", "round(-y, 0)", "round(x, 9)"),
]
ON_INTS = [
    *("math.gcd(x, y)", "math.lcm(x, y)", "math.isqrt(x)", "math.comb(x, y)"),
    *(
        "math.perm(x, y % 9)",
        "math.factorial(y % 21)",
        "pow(x, y, 1000003)",
        "pow(x, y, 2**61 - 1)",
    ),
]


@pytest.mark.parametrize("expression", ON_FLOATS + ON_INTS)
def test_edge_values(expression):
    values = edges(float if expression in ON_FLOATS else int)
    some = itertools.islice(itertools.product(values, repeat=2), 0, None, 7)
    assert sum(agrees(f"z = {expression}", x=x, y=y) for x, y in some) > 5


def test_floats_natively():
    rng = np.random.default_rng(0)
    x, y = np.exp(rng.uniform(-6, 5.1, (2, 20_000)))
    x[:3000] = np.arange(1, 3001) / 200  # whole numbers, and ties for `round`
    check_natively(ON_FLOATS, x, y, in_loop=float)


def test_integers_natively():
    x, y = np.random.default_rng(0).integers(0, 60, (2, 2000))
    check_natively(ON_INTS, x, y, in_loop=int)
    x = np.array([2**63 - 1, 3037000499**2, 3037000499**2 - 1, 2**62 - 1, 10**18])
    check_natively(["math.isqrt(x)", "math.gcd(-x, y)", ON_INTS[-1]], x, x[::-1], in_loop=int)
