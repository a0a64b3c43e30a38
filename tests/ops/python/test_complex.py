"""Complex numbers: Python's to the bit, and NumPy's to the bit wherever a last bit could grow."""

import itertools
import random

import numpy as np
import pytest
from ops.sweeps import agrees, check_natively, edges, pairs, reason
from oracle import check

CMATH = "exp log log10 sqrt sin cos tan sinh cosh tanh phase polar isfinite isinf isnan"


def ordinary(count, dtype=complex, seed=0):
    real, imag = np.random.default_rng(seed).normal(0, 2, (2, count))
    return (real + 1j * imag).astype(dtype)


@pytest.mark.parametrize("symbol", ["+", "-", "*", "/", "**", "==", "!="])
def test_operators_on_scalars_of_python_and_numpy(symbol):
    rng = random.Random(symbol)
    values = [list(edges(kind)) for kind in (complex, float, int, bool)]
    values += [list(edges(dtype)) for dtype in ("complex128", "complex64", "float64", "float32")]
    values[0] += ordinary(30).tolist()
    compiled = sum(
        agrees(f"z = x {symbol} y", x=rng.choice(left), y=rng.choice(right))
        for left, right in itertools.product(values, repeat=2)
        if isinstance(left[0], complex | np.complex64)
        or isinstance(right[0], complex | np.complex64)
        for _ in range(6)
    )
    assert compiled > 150


@pytest.mark.parametrize("name", CMATH.split())
def test_cmath(name):
    values = [*edges(complex), *ordinary(20).tolist(), 0.6 + 0.8j, 2, -2.5, np.complex64(1 + 2j)]
    assert sum(agrees(f"w = cmath.{name}(z)", z=z) for z in values) > 30


def test_parts_and_conjugates_of_every_kind_of_number():
    for value in (1.5 - 2j, 2.5, 3, True, np.complex64(1 - 2j), np.float32(2), np.int8(3)):
        assert agrees("w = z.real, z.imag, z.conjugate(), np.real(z), np.imag(z)", z=value)
        assert agrees("w = abs(z), -z, bool(z), complex(z), np.complex64(z)", z=value)


@pytest.mark.parametrize(
    "source",
    [
        "z < z",
        "z // 2",
        "z % 2",
        "float(z)",
        "int(z)",
        "round(z)",
        "max(z, z)",
        "math.exp(z)",
        "a[z]",
    ],
)
def test_what_python_refuses_is_left_to_it(source):
    assert not agrees(f"w = {source}", z=1j, a=np.ones(3))
    assert not agrees("a[0] = z", z=np.complex128(1j), a=np.ones(3))


def test_python_numbers_in_a_native_loop():
    expressions = [
        "x * y + 1",
        "x / y",
        "x**2 - 2.5j",
        "x**-3",
        "x**0.3",
        "abs(x)",
        "x.conjugate()",
    ]
    expressions += ["x ** int(y.real * 3)", "complex(x.imag, 2)", "cmath.rect(x.real, y.imag)"]
    expressions += [f"cmath.{name}(x)" for name in CMATH.split() if name != "polar"]
    check_natively(expressions, ordinary(300), ordinary(300, seed=1), in_loop=complex)


@pytest.mark.parametrize("dtype", ["complex128", "complex64"])
def test_kernels(dtype):
    x, y = (
        np.concatenate([edge, ordinary(500, dtype, k)])
        for k, edge in enumerate(pairs(dtype, dtype))
    )
    exact = ["x + y", "x * y", "x / y", "x**2", "abs(x)", "x.conj()", "x == y", "x * 2.5 - 1j"]
    exact += ["np.isfinite(x)", "np.isnan(x)", "np.isinf(x)", "x.real * y.imag", "x**y", "x**-1"]
    check_natively(exact, x, y)
    check_natively(
        ["np.exp(x)", "np.log(x)", "x**0.5", "np.angle(x)", "x**3", "np.sin(x)"], x, y, ulps=4
    )
    check_natively(["x * y", "x / y", "abs(x)", "x * 0.1j"], x, y, in_loop=True)


def test_escape_times_of_a_chaotic_iteration():
    check(
        """
        for i in range(c.shape[0]):
            for j in range(c.shape[1]):
                z, w = 0, complex(c[i, j])
                while abs(z) <= 2 and scalar[i, j] < 300:
                    z = z * z + w
                    scalar[i, j] += 1
        for _ in range(100):
            grid = np.where(np.abs(grid) < 2, grid**2 + c, grid)
        """,
        """
        c = np.linspace(-2, 1, 30) + 1j * np.linspace(-1, 1, 21)[:, None]
        scalar, grid = np.zeros(c.shape, int), c * 0
        """,
    )


def test_sums_and_statistics():
    source = "s, m, v, n, d = z.sum(), (z * w).mean(0), z.var(), np.linalg.norm(z), np.vdot(z, z)"
    check(source, "w = 2 - 1j; z = np.exp(1j * np.arange(600.0)).reshape(20, 30) + 1", exact=False)


def test_components_stay_views():
    check(
        """
        re, total = z.real, 0.0
        for i in range(len(z)):
            z[i] *= 2
            total += re[i] + z.imag[::-1][i]
        power, top = re**2 + z.imag**2, re.max()
        """,
        "z = np.arange(9) + 2j",
    )
    for write in ("z.real[0] = 1", "z.imag += 1", "t = z.real.T", "np.negative(1, out=z.real)"):
        assert not agrees(write, z=np.ones((2, 3), complex))
    assert "only for reading" in reason("z.real[:] = 1", z=np.ones(5, complex))
