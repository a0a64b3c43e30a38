"""What differs between platforms gives the plain cell's answer, and so does a build unlike ours."""

import cmath
import math
import operator

import numpy as np
import pytest
from emulator import emulated
from ops.sweeps import agrees, interpreted, reason
from oracle import check

from jupyter_graphmode.ops import scalar_builder
from jupyter_graphmode.ops.primitives import elementwise
from jupyter_graphmode.ops.primitives.elementwise import fused
from jupyter_graphmode.ops.python import imitations, python_complex
from jupyter_graphmode.ops.random import streams, trials

SEEDED = "import random; random.seed(0); np.random.seed(1); rng = np.random.default_rng(2)"


def natively(cell, setup="", **options):
    assert not check(cell, setup, **options).report.exits


def test_functions_of_the_c_library():
    setup = "z = np.linspace(-2, 2, 50) + 0.3j; x = np.float32(3)"
    cell = "for i in range(3):\n w = np.sqrt(z + i) + np.log(z)\n h = abs(np.complex64(1j) + x)"
    natively(cell, setup, exact=False)


def test_draws_have_the_dtypes_and_bits_of_this_build():
    calls = """np.random.randint(0,9,5) np.random.poisson(2,5) np.random.choice(9,5)
        np.random.permutation(5) np.random.normal(1.1,0.3,99) rng.normal(1.1,0.3,99) rng.random()
        np.random.randn() np.random.normal(np.ones(3),np.ones(3)) np.random.randn()
        random.gauss()"""
    lines = (f"    d{k} = {call}" for k, call in enumerate(calls.split()))
    natively("\n".join(["for i in range(3):", *lines]), SEEDED)


@pytest.mark.parametrize("kind", ["intc", "long", "longlong", "uintc", "ulonglong"])
def test_integers_of_equal_width_keep_their_classes(kind):
    cell = """
        found = []
        for i in range(3):
            item, view, twice, mixed, total = a[i], a[i:], a * 2, a + b, a.sum()
            made, cast, one = np.zeros_like(a), b.astype(a.dtype), np.%s(i)
            either = a[i] if i > 1 else b[i]
            a[i] += 1
            found.append(a[i])
    """
    natively(cell % kind, f"a = np.arange(9, dtype=np.{kind}); b = a.astype(a.dtype.name)")


def test_complex_functions_that_are_not_cs_run_numpys_loops(monkeypatch):
    monkeypatch.setattr(elementwise, "has_complex", lambda _: False)
    natively("for i in range(3): w = np.sin(np.sqrt(z + i))", "z = np.linspace(-2, 2, 50) + 0.3j")


def test_a_build_that_contracts_its_draws_is_followed(monkeypatch):
    monkeypatch.setattr(trials, "contracts_shifts", lambda _: True)
    got = interpreted("r = rng.normal(1.1, 0.3, 99)", rng=np.random.default_rng(0))["r"]
    standard = np.random.default_rng(0).standard_normal(99)
    assert got.tolist() == [fused(0.3, z, 1.1) for z in standard] != list(1.1 + 0.3 * standard)


def test_a_draw_that_rounds_in_an_unknown_way_is_left_to_numpy(monkeypatch):
    monkeypatch.setattr(trials, "contracts_shifts", lambda _: None)
    with emulated():
        natively("for i in range(3): r = rng.normal(1.1, 0.3, 99)", SEEDED)


def test_a_changed_algorithm_is_noticed(monkeypatch):
    assert all(map(trials.has_known_algorithms, trials._DIGESTS))
    monkeypatch.setattr(streams, "has_known_algorithms", trials.has_known_algorithms.__wrapped__)
    monkeypatch.setattr("random.Random.expovariate", lambda r, rate: -math.log(r.random()) / rate)
    got = check("for i in range(3): r = random.random()", SEEDED, native=False)
    assert "unknown way" in str(got.report) and not got.report.kernel_calls


def test_a_python_that_contracts_complex_products_is_followed(monkeypatch):
    def product(z, w):
        real, imag = fused(z.real, w.real, -z.imag * w.imag), fused(z.real, w.imag, z.imag * w.real)
        return complex(real, imag)

    def asking(b, real, *rest):
        return imitations.imitation(b, product if real is operator.mul else real, *rest)

    monkeypatch.setattr(python_complex, "imitation", asking)
    for z, w in imitations.PAIRS:
        assert interpreted("r = z * z", z=z + w)["r"] == product(z + w, z + w)


def test_a_formula_with_other_bits_is_not_used(monkeypatch):
    assert agrees("r = cmath.sqrt(z)", z=1 + 2j)
    monkeypatch.setattr(imitations, "_chosen", {})
    monkeypatch.setattr(imitations, "known", lambda _: cmath.nan)
    assert "rounds in an unknown way" in reason("r = cmath.sqrt(z)", z=1 + 2j)


def test_a_math_function_that_is_not_cs_is_not_used(monkeypatch):
    assert agrees("r = math.erf(x)", x=0.3)
    monkeypatch.setattr(scalar_builder, "is_in_c_library", lambda *_: False)
    assert "not the C library's" in reason("r = math.erf(x)", x=0.3)
