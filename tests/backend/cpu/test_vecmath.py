"""The inline transcendentals agree with NumPy, vectorise, and do not depend on the lane."""

import ctypes
import functools
import itertools
import math
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import pytest
import scipy.special
from llvmlite import binding
from numba import types
from numba.core.errors import TypingError
from numpy.typing import NDArray

from jupyter_graphmode.backend.cpu import prelude, vecmath
from jupyter_graphmode.backend.cpu.vecmath import cos, exp, log, power, sin, tanh

Array = NDArray[Any]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
each_dtype = pytest.mark.parametrize("dtype", [np.float64, np.float32])
each_function = pytest.mark.parametrize("name", vecmath.__all__)


class Kernel:
    """A loop `(out, a, b, n)` compiled as generated kernels are."""

    def __init__(self, loop: Callable[..., None], dtype: Any) -> None:
        pointer = types.CPointer(numba.from_dtype(dtype))
        signature = types.void(pointer, pointer, pointer, types.intp)
        self.compiled = numba.cfunc(signature, error_model="numpy")(loop)
        prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3, ctypes.c_ssize_t)
        self.run = prototype(self.compiled.address)

    def __call__(self, a: Array, b: Array | None = None) -> Array:
        out = np.empty_like(a)
        self.run(out.ctypes.data, a.ctypes.data, (a if b is None else b).ctypes.data, a.size)
        return out

    def is_vectorised(self) -> bool:
        return bool(
            re.search(r"store <\d+ x (double|float|i64|i32)>", self.compiled.inspect_llvm())
        )


@functools.cache
def kernel_for(name: str, dtype: Any) -> Kernel:
    function = getattr(prelude, name)

    def unary(out: Any, a: Any, b: Any, n: int) -> None:
        for j in range(n):
            out[j] = function(a[j])

    def binary(out: Any, a: Any, b: Any, n: int) -> None:
        for j in range(n):
            out[j] = function(a[j], b[j])

    return Kernel(binary if name.endswith(("power", "hypot", "arctan2")) else unary, dtype)


def reference(name: str) -> Any:
    return getattr(scipy.special if name == "erf" else np, name)


def special_values(dtype: Any) -> Array:
    info = np.finfo(dtype)
    last_odd = 2.0 ** (info.nmant + 1) - 1
    values = [0, 0.5, 1, 1.5, 2, 3, 1 - info.epsneg, 1 + info.eps, last_odd, last_odd + 1, 1e22]
    values += [1e300, info.smallest_subnormal, info.smallest_normal, info.max, np.inf, np.nan]
    positive = np.array(values).astype(dtype)
    return np.concatenate([positive, -positive])


def neighbours(centres: Array) -> Array:
    """The floats within four steps of each centre."""
    words = centres.view(f"i{centres.itemsize}")
    steps = np.arange(-4, 5, dtype=words.dtype)
    return np.ravel(words[:, None] + steps).view(centres.dtype)


@functools.cache
def arguments(dtype: Any) -> Array:
    rng, info, count = np.random.default_rng(0), np.finfo(dtype), 10_000
    exponents = np.arange(info.minexp - info.nmant - 3, info.maxexp + 4)
    boundaries = [
        exponents,  # overflow and underflow of exp2
        exponents * np.log(2),  # and of exp, expm1, sinh and cosh
        (exponents + 0.5) * np.log(2),
        2.0**exponents,
        2.0 ** (exponents + 0.5),
        np.rint(2 ** rng.uniform(0, 44, 2000)) * (np.pi / 2),
        # Among the floats closest to a multiple of pi/2.
        [45.553093477052, 14461176.67027838, 252.89821],
    ]
    spreads = [rng.uniform(-limit, limit, count) for limit in (1, 4, 40, 1.1 * np.log(info.max))]
    spreads.append(2 ** rng.uniform(-60, 45, count))
    any_bits = np.frombuffer(rng.bytes(count * info.bits // 8), dtype)
    near = neighbours(np.concatenate(boundaries).astype(dtype))
    x = np.concatenate([special_values(dtype), near, -near, any_bits, *spreads], dtype=dtype)
    x[np.isnan(x)] = np.nan  # libms disagree about signalling NaNs
    return rng.permutation(x)


def operands(name: str, dtype: Any) -> tuple[Array, ...]:
    x = arguments(dtype)
    if reference(name).nin == 1:
        return (x,)
    # Exponents that spread the results from underflow to overflow, a third of them integers.
    reach = 1.2 * np.log(np.finfo(dtype).max)
    y = (np.random.default_rng(1).uniform(-reach, reach, x.size) / np.log(abs(x))).astype(dtype)
    y[::3] = np.rint(y[::3])
    if name != "power":
        y = np.random.default_rng(1).uniform(-3, 3, x.size).astype(dtype) * x
        y[::3] = x[::-3]
    special_x, special_y = np.array(list(itertools.product(special_values(dtype), repeat=2))).T
    return np.concatenate([special_x, x]), np.concatenate([special_y, y])


def assert_within(ulps: int, actual: Array, expected: Array) -> None:
    """NaNs, infinities and signs must match exactly."""
    np.testing.assert_array_equal(np.isnan(actual), np.isnan(expected))
    actual, expected = actual[~np.isnan(expected)], expected[~np.isnan(expected)]
    np.testing.assert_array_equal(np.signbit(actual), np.signbit(expected))
    np.testing.assert_array_equal(np.isinf(actual), np.isinf(expected))
    word = f"i{actual.itemsize}"
    assert abs(actual.view(word) - expected.view(word)).max() <= ulps


@each_dtype
@each_function
def test_agrees_with_numpy(name: str, dtype: Any) -> None:
    inputs = operands(name, dtype)
    assert_within(4, kernel_for(name, dtype)(*inputs), reference(name)(*inputs))


@pytest.mark.parametrize("name", ["sin", "cos", "tan"])
@pytest.mark.parametrize("precision", [np.float64, np.longdouble])
def test_huge_angles_follow_numpy(name: str, precision: Any, monkeypatch: Any) -> None:
    """In long double, NumPy stands in for its AVX-512 code, which is more accurate than libm."""
    ufunc, hardest = reference(name), 6381956970095103 * 2.0**797
    monkeypatch.setattr(np, name, lambda x: ufunc(x.astype(precision)).astype(x.dtype))
    x = np.outer([1, 2, 4, -1], [hardest, 2.0**41, 1e22, 1e300]).ravel()
    assert_within(4, kernel_for.__wrapped__(name, np.float64)(x), reference(name)(x))


@each_dtype
@each_function
def test_is_close_to_the_true_value(name: str, dtype: Any) -> None:
    wider = np.longdouble if dtype is np.float64 else np.float64
    inputs = operands(name, dtype)
    function = np.vectorize(math.erf) if name == "erf" else reference(name)
    exact = function(*(array.astype(wider) for array in inputs)).astype(dtype)
    actual = kernel_for(name, dtype)(*inputs)
    assert_within(3 if name in ("tan", "tanh") else 2, actual, exact)
    assert not actual[(inputs[0] == 0) & (exact == 0)].any()


@each_dtype
@each_function
def test_vector_lanes_match_scalar_code(name: str, dtype: Any) -> None:
    kernel = kernel_for(name, dtype)
    assert kernel.is_vectorised()
    inputs = [array[:2048] for array in operands(name, dtype)]
    singly = np.concatenate([kernel(*(array[j : j + 1] for array in inputs)) for j in range(2048)])
    assert_within(0, kernel(*inputs), singly)


@each_dtype
@pytest.mark.parametrize(
    "name, exponents",
    [
        ("modest_power", [1e-30, 0.1, 1 / 3, 1.4, 2.2, 2.5, 3, 5.77, 7, 7.99, 8]),
        ("whole_power", [1, 3, 5, 6, 7, 12, 13, 32, 47, 63]),
    ],
)
def test_special_powers(name: str, exponents: list[float], dtype: Any) -> None:
    x, kernel = arguments(dtype), kernel_for(name, dtype)
    assert kernel.is_vectorised()
    for exponent in (*exponents, *(-one for one in exponents)):
        y = np.full_like(x, exponent)
        assert_within(3, kernel(x, y), np.power(x, y))
    assert list(kernel(*np.array([[2, 3, -10, 1], [-3, 5, 7, 6]], dtype))) == [0.125, 243, -1e7, 1]


@each_dtype
def test_representable_results_are_exact(dtype: Any) -> None:
    def run(name: str, *inputs: Any) -> list[float]:
        return list(kernel_for(name, dtype)(*(np.array(values, dtype) for values in inputs)))

    info = np.finfo(dtype)
    for name in ("exp", "cos", "cosh"):
        assert run(name, [0.0, -0.0]) == [1, 1]
    assert run("log", [1]) == [0]
    assert run("tanh", [30, np.inf, -np.inf]) == [1, 1, -1]
    exponents = list(range(info.minexp - info.nmant, info.maxexp))
    assert run("exp2", exponents) == [2.0**k for k in exponents]
    assert run("log2", [2.0**k for k in exponents]) == exponents
    assert run("log10", [10.0**k for k in range(11)]) == list(range(11))
    pairs = [(x, y) for x in range(-99, 100) for y in range(25) if abs(x**y) < 2**info.nmant]
    assert run("power", *zip(*pairs, strict=True)) == [x**y for x, y in pairs]


@each_dtype
@pytest.mark.parametrize("name", ["sin", "cos", "tanh"])
def test_bounded_functions_stay_in_range(name: str, dtype: Any) -> None:
    assert np.nanmax(abs(kernel_for(name, dtype)(arguments(dtype)))) == 1


def test_many_calls_vectorise_in_one_loop() -> None:
    def loop(out: Any, a: Any, b: Any, n: int) -> None:
        for j in range(n):
            x, y = a[j], b[j]
            waves = sin(x) * cos(y) + cos(x) * sin(y) if y > 1 else sin(x * y)
            out[j] = waves + exp(-x) * log(x) + exp(-y) * log(y) + tanh(x) * tanh(y) + power(y, 1.5)

    x, y = np.random.default_rng(0).uniform(0.5, 2, (2, 1001))
    x[::37] *= 1e22
    waves = np.where(y > 1, np.sin(x) * np.cos(y) + np.cos(x) * np.sin(y), np.sin(x * y))
    rest = np.exp(-x) * np.log(x) + np.exp(-y) * np.log(y) + np.tanh(x) * np.tanh(y) + y**1.5
    kernel = Kernel(loop, np.float64)
    assert kernel.is_vectorised() or binding.llvm_version_info < (17,)
    np.testing.assert_allclose(kernel(x, y), waves + rest, rtol=0, atol=1e-14)


def test_vectorises_through_a_helper() -> None:
    helper = numba.njit(lambda x: sin(x), forceinline=True)

    def loop(out: Any, a: Any, b: Any, n: int) -> None:
        for j in range(n):
            out[j] = helper(a[j]) + sin(b[j])

    x = arguments(np.float64)
    kernel = Kernel(loop, np.float64)
    assert kernel.is_vectorised()
    assert_within(0, kernel(x), 2 * kernel_for("sin", np.float64)(x))


@pytest.mark.parametrize("x, y", [(2, 3), (2.0, 3), (np.float32(2), 3.0)])
def test_other_types_are_refused(x: Any, y: Any) -> None:
    with pytest.raises(TypingError):
        numba.njit(lambda x, y: power(x, y))(x, y)


def run_python(*arguments: str, **environment: str) -> str:
    root = Path(vecmath.__file__).parents[4]
    result = subprocess.run(
        [sys.executable, *arguments],
        env={**os.environ, "PYTHONPATH": str(root), **environment},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


CACHED_KERNEL = """
import numba, numpy as np
from jupyter_graphmode.backend.cpu.vecmath import exp, sin

@numba.cfunc("void(CPointer(float64), intp)", cache=True, error_model="numpy")
def kernel(a, n):
    for j in range(n):
        a[j] = exp(sin(a[j]))

x = 3.0 ** np.arange(100)
out = x.copy()
kernel.ctypes(out.ctypes.data_as(kernel.ctypes.argtypes[0]), x.size)
np.testing.assert_allclose(out, np.exp(np.sin(x)), rtol=1e-15)
print(kernel.cache_hits)
"""


def test_kernels_load_from_the_disk_cache(tmp_path: Path) -> None:
    script = tmp_path / "kernel.py"
    script.write_text(CACHED_KERNEL)
    hits = [int(run_python(str(script), NUMBA_CACHE_DIR=str(tmp_path))) for _ in range(2)]
    assert hits == [0, 1]


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="names an x86 CPU")
def test_without_fused_multiply_add() -> None:
    selection = ["-k", "true_value or lanes", "-p", "no:cacheprovider"]
    run_python(
        "-m", "pytest", __file__, *selection, NUMBA_CPU_NAME="nehalem", NUMBA_CPU_FEATURES=""
    )
