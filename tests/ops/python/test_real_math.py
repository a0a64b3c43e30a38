"""The functions of `math` that are formulas here, not calls to the C library."""

import itertools

import numpy as np
import pytest
from ops.sweeps import agrees, check_natively, edges
from oracle import check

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


def test_plain_powers_have_the_c_librarys_bits():
    setup = """
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(-2, 2, 40_000), 10.0 ** rng.uniform(-330, 308, 2000)])
    x[:7] = 0, -0.0, np.inf, -np.inf, np.nan, 1, 2**-1022
    """
    source = """
    r = np.empty((len(x), 8))
    for i, v in enumerate(x):
        u = min(abs(float(v)), 1e9)
        r[i] = v**2, v**3, v**0.5, v**-2, v**12, v**-63, u**2, math.pow(u, 0.5)
    """
    assert check(source, setup).report.exits.total() == 1  # at the NaN
