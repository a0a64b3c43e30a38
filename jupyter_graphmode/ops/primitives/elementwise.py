"""The elementwise operations. One record serves a scalar and every element of an array.

Operands already have the dtypes of NumPy's inner loop. Every operation is total: integers wrap and
nothing traps, so it can be moved freely. Where Python would raise, a guard says so.
"""

import functools
import math
import operator
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from ...ir.nodes import Node, Op
from ...ir.types import ArrayType, DType, part_dtype
from .c_library import has_complex


class Code(NamedTuple):
    """For code that a GPU kernel cannot take as it is.

    NVIDIA's compiler contracts `a * b + c` into one rounding and computes a float `%` by dividing,
    and both give other bits than NumPy. So there `*`, `//` and `%` of floats are calls.
    """

    cpu: str
    gpu: str | None  # None if it has no kernel


Source = str | Code | Callable[[DType, DType], str | Code | None]


def _never(_: Any) -> bool:
    return False


def _always(_: Any) -> bool:
    return True


def _is_whole(value: Any) -> bool:
    return isinstance(value, int | np.integer)


def _is_power_of_two(value: Any) -> bool:
    return not np.iscomplexobj(value) and abs(math.frexp(value)[0]) == 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Elementwise(Op):
    # Code for each group of dtype kinds of the last operand. The functions that it names are in
    # `backend/cpu/prelude.py` and `backend/cuda/kernel_prelude.py`. A callable gets the operand's
    # dtype and the result's.
    sources: Mapping[str, Source] = field(default_factory=dict)
    cost: int = 1  # in additions
    vectorises: bool = True
    may_round: bool = False  # differently from NumPy, for floats
    # Whether the code is much quicker for knowing that its last operand is this constant.
    specialises_on: Callable[[Any], bool] = field(default=_never)

    def source(self, operand: DType, result: DType, on_gpu: bool = False) -> str | None:
        found = next((text for kinds, text in self.sources.items() if operand.kind in kinds), None)
        code = found(operand, result) if callable(found) else found
        return (code.gpu if on_gpu else code.cpu) if isinstance(code, Code) else code


UFUNCS: dict[np.ufunc, Elementwise] = {}

# Most of what inference folds and estimates is index arithmetic, which NumPy is slow to do.
_ON_INTEGERS: dict[object, Callable[..., int]] = {
    getattr(np, name): getattr(operator, short)
    for name, short in (
        *(("add", "add"), ("subtract", "sub"), ("multiply", "mul"), ("equal", "eq")),
        *(("less", "lt"), ("less_equal", "le"), ("greater", "gt"), ("greater_equal", "ge")),
    )
} | {np.maximum: max, np.minimum: min}


def elementwise(
    function: Callable[..., Any],
    name: str = "",
    *,
    cost: int = 1,
    vectorises: bool = True,
    may_round: bool = False,
    specialises_on: Callable[[Any], bool] = _never,
    total: Callable[..., Any] | None = None,
    **sources: Source,
) -> Elementwise:
    """`total` is evaluated in place of a `function` that can raise."""
    on_integers = None if name else _ON_INTEGERS.get(function)

    def evaluate(node: Node, shape: tuple[int, ...], *values: Any) -> Any:
        assert node.type
        if (
            on_integers
            and node.type.dtype.kind in "ib"
            and not isinstance(node.type, ArrayType)
            and set(map(type, values)) == {int}
        ):
            whole = on_integers(*values)
            if node.args[-1].dtype == np.int64 and abs(whole) < 2**63:
                return node.type.box(whole)
        with np.errstate(all="ignore"):
            operands = (np.asarray(v, a.dtype) for v, a in zip(values, node.args, strict=True))
            result = np.asarray((total or function)(*operands))
            if not isinstance(node.type, ArrayType):
                return node.type.box(result.astype(node.dtype)[()])
            array = node.type.empty(shape)
            array[...] = result
            return array

    op = Elementwise(
        name or function.__name__,
        evaluate=evaluate,
        takes_shape=True,
        sources=sources,
        cost=cost,
        vectorises=vectorises,
        may_round=may_round,
        specialises_on=specialises_on,
    )
    if isinstance(function, np.ufunc) and not name:
        UFUNCS[function] = op
    return op


@functools.cache
def _casts_through_int32(operand: DType, result: DType) -> bool:
    """Whether NumPy's vector, remainder and strided loops all keep the low bits of an int32."""
    probes = np.array([300.5, 70000.5, 2**31 + 256, 2**32 + 512, 1e30, np.inf, np.nan], operand)
    runs = [np.full(131, probe, operand) for probe in (*probes, *-probes)]
    with np.errstate(all="ignore"):
        return all(
            np.array_equal(run.astype(result), run.astype(np.int32).astype(result))
            for run in (*runs, *(run[::2] for run in runs))
        )


def _cast(operand: DType, result: DType) -> str | None:
    if operand == result:
        return "{0}"
    if result.kind == "b":
        return "{0} != 0"
    if result.kind == "c" and operand.kind != "c":
        part = part_dtype(result)
        return f"complex({part}({{0}}), {part}(0))"
    if operand.kind == "c":
        return f"{result}({{0}})" if result.kind == "c" else None  # NumPy warns
    if operand.kind != "f" or result.kind == "f":
        return f"{result}({{0}})"
    if result.itemsize < 4 and _casts_through_int32(operand, result):
        return _cast(operand, np.dtype(np.int32))
    if result not in (np.int32, np.int64):
        return None  # out of range, NumPy's answer depends on how it was compiled
    with np.errstate(all="ignore"):
        low, high, nan = np.array([-np.inf, np.inf, np.nan], operand).astype(result).tolist()
    outside = f"select({{0}} > 0, {high}, select({{0}} < 0, {low}, {nan}))"
    limit = float(2 ** (result.itemsize * 8 - 1))
    return f"select(abs({{0}}) < {limit}, int64({{0}}), {outside})"


@functools.cache
def _extreme(ufunc: np.ufunc, symbol: str) -> str:
    # Which of 0.0 and -0.0 wins is up to the processor's instruction, so ask NumPy.
    first, second = np.signbit(ufunc([0.0, -0.0], [-0.0, 0.0]))
    if first == second:
        return f"float_{ufunc.__name__}({{0}}, {{1}})"
    comparison = f"{{0}} {symbol}{'=' if second else ''} {{1}}"
    return f"select(({comparison}) | ({{0}} != {{0}}), {{0}}, {{1}})"


def _wrapping(name: str, symbol: str, right: str = "{1}") -> Source:
    # Numba widens the narrower integers, so only int64 can overflow while it is signed.
    plain, wrapping = f"{{0}} {symbol} {right}", f"wrapping_{name}({{0}}, {right})"
    return lambda operand, _: wrapping if operand == np.int64 else plain


def _times(right: str) -> Code:
    return Code(f"{{0}} * {right}", f"multiply({{0}}, {right})")


@functools.cache
def _fuses_complex_products(dtype: DType) -> bool:
    """Whether NumPy's loop rounds `a * c - b * d` only twice, as it does where the CPU has FMA."""
    near_one = 1 + np.finfo(dtype).eps
    z = np.full(64, complex(near_one, near_one), dtype)
    return bool((z * z).real.all())


def _complex_product(right: str) -> Source:
    # Iterations such as z * z + c magnify a last bit, so this follows NumPy to the bit.
    plain, fused = _times(right), f"fused_product({{0}}, {right})"
    return lambda operand, _: fused if _fuses_complex_products(operand) else plain


def _complex_libm(ufunc: np.ufunc) -> Source:
    call = f"libm('c{ufunc.__name__}', (complex128({{0}}),))"
    return lambda operand, _: Code(f"{operand}({call})", gpu=None) if has_complex(ufunc) else None


def _flat_numbers() -> tuple[Any, Any]:
    """Two arrays of complex numbers, whose real parts are the larger."""
    k = np.arange(1.0, 65.0)
    return (3 + k / 7) + 1j * (k % 5 / 3), (2 + k / 9) - 1j * (k % 7 / 5)


@functools.cache
def _divides_as_we_do() -> bool:
    """It does not where NumPy's compiler has contracted a product and a sum."""
    z, w = _flat_numbers()
    ratio = w.imag / w.real
    return np.array_equal((z / w).real, (z.real + z.imag * ratio) * (1 / (w.real + w.imag * ratio)))


@functools.cache
def _measures_as_we_do() -> bool:
    z, _ = _flat_numbers()
    is_fused, ratios = _fuses_complex_products(z.dtype), z.imag / z.real
    squares = [fused(ratio, ratio, 1) if is_fused else ratio * ratio + 1 for ratio in ratios]
    return np.array_equal(abs(z), np.sqrt(squares) * z.real)


@functools.cache
def scalar_product(dtype: DType) -> Elementwise | None:
    """The operation by which NumPy multiplies two complex scalars, if we have it."""
    z, w = (numbers.astype(dtype) for numbers in _flat_numbers())
    wanted = list(map(operator.mul, z, w))
    products = {PLAIN_PRODUCT: _plain_product(z, w), MULTIPLY: z * w}
    return next((op for op, product in products.items() if np.array_equal(product, wanted)), None)


def _plain_product(z: Any, w: Any) -> Any:
    return _joined(z.real * w.real - z.imag * w.imag, z.real * w.imag + z.imag * w.real)


def _joined(real: Any, imag: Any) -> Any:
    z = np.empty_like(real + imag, np.result_type(real, np.complex64))
    z.real, z.imag = real, imag
    return z


def _total_power(base: Any, exponent: Any) -> Any:
    if base.dtype.kind == "f":
        return np.power(base, exponent)
    return np.power(base.astype(np.uint64), exponent.astype(np.uint64)).astype(base.dtype)


def _scaled_as(ufunc: np.ufunc) -> Source:
    return lambda operand, _: _times(f"{operand}({float(ufunc(operand.type(1)))!r})")


def _fits(name: str, operation: str) -> Elementwise:
    """Whether Python's exact result fits 64 bits."""

    def fits(left: Any, right: Any) -> Any:
        return -(2**63) <= getattr(operator, operation)(int(left), int(right)) < 2**63

    return elementwise(fits, name, i=Code(f"fits({operation!r}, {{0}}, {{1}})", gpu=None))


@functools.cache
def libm(function: Callable[..., float], arity: int) -> Elementwise:
    """The C library's function, which is what CPython's `math` calls. NaN stands for an error."""

    def total(*operands: Any) -> float:
        try:
            return function(*map(float, operands))
        except (ValueError, OverflowError):
            return math.nan

    name = function.__name__
    source = f"libm({name!r}, ({''.join(f'{{{k}}},' for k in range(arity))}))"
    return elementwise(total, f"libm_{name}", cost=60, vectorises=False, f=source)


def fused(*operands: Any) -> float:
    x, y, z = map(float, operands)
    plain = x * y + z
    exact = Fraction(x) * Fraction(y) + Fraction(z) if math.isfinite(plain) else 0
    return float(exact) if exact else plain


def _counting(name: str, function: Callable[..., int], arity: int) -> Elementwise:
    """A function of `backend/cpu/integers.py`."""

    def total(*operands: Any) -> int:
        try:
            result = function(*map(int, operands))
        except ValueError:
            return 0
        return result if result < 2**63 else -1

    source = f"{name}({', '.join(f'{{{k}}}' for k in range(arity))})"
    return elementwise(total, name, cost=60, vectorises=False, i=Code(source, gpu=None))


def _selections(count: Callable[[int, int], int], n: int, k: int) -> int:
    is_huge = 63 < k <= n and (count is math.perm or n - k > 63)
    return 2**63 if is_huge else count(n, k)


CAST = elementwise(lambda value: value, "cast", cost=0, biufc=_cast)
TRUNCATE = elementwise(np.trunc, "truncate", f="select(abs({0}) < 2.0**63, int64({0}), 0)")
SELECT = elementwise(np.where, "select", biufc="select({0}, {1}, {2})")

ADD = elementwise(np.add, iufc=_wrapping("add", "+"), b="{0} | {1}")
SUBTRACT = elementwise(np.subtract, iufc=_wrapping("subtract", "-"))
MULTIPLY = elementwise(
    np.multiply,
    iu=_wrapping("multiply", "*"),
    f=_times("{1}"),
    b="{0} & {1}",
    c=_complex_product("{1}"),
)
DIVIDE = elementwise(
    np.divide,
    cost=6,
    specialises_on=_is_power_of_two,
    f="{0} / {1}",
    c=lambda *_: "quotient({0}, {1})" if _divides_as_we_do() else None,
)
FLOOR_DIVIDE = elementwise(
    np.floor_divide,
    cost=30,
    specialises_on=_is_whole,
    i="select({1} == -1, -{0}, {0} // {1})",
    u="{0} // {1}",
    f=Code("{0} // {1}", "floor_divide({0}, {1})"),
)
REMAINDER = elementwise(
    np.remainder,
    cost=30,
    specialises_on=_is_whole,
    iu="{0} % {1}",
    f=Code("{0} % {1}", "remainder({0}, {1})"),
)
POWER = elementwise(
    np.power,
    cost=60,
    specialises_on=_is_whole,
    may_round=True,
    total=_total_power,
    f="power({0}, {1})",
    iu="wrapping_power({0}, {1})",
)
MODEST_POWER = elementwise(
    np.power,
    "modest_power",
    cost=40,
    may_round=True,
    specialises_on=_always,
    f="modest_power({0}, {1})",
)
WHOLE_POWER = elementwise(
    np.power,
    "whole_power",
    cost=20,
    may_round=True,
    specialises_on=_always,
    f="whole_power({0}, {1})",
)
SCALAR_POWER = elementwise(
    lambda base, exponent: base[()] ** exponent[()],
    "scalar_power",
    cost=60,
    vectorises=False,
    f="libm('pow', ({0}, {1}))",
)
# The same bits as glibc's `pow`, which nine times in ten need not be called.
PLAIN_POWER = elementwise(
    lambda base, exponent: base[()] ** exponent[()],
    "plain_power",
    cost=10,
    vectorises=False,
    specialises_on=_always,
    f=Code("or_pow(sure_power({0}, {1}), ({0}, {1}))", gpu=None),
)
NEGATIVE = elementwise(np.negative, iufc="-{0}")
POSITIVE = elementwise(np.positive, cost=0, iufc="{0}")
ABSOLUTE = elementwise(
    np.absolute,
    f="abs({0})",
    i="select({0} < 0, -{0}, {0})",
    ub="{0}",
    c=lambda *_: "magnitude({0}.real, {0}.imag)" if _measures_as_we_do() else None,
)
SQUARE = elementwise(
    np.square, iu=_wrapping("multiply", "*", "{0}"), f=_times("{0}"), c=_complex_product("{0}")
)
SQRT = elementwise(np.sqrt, cost=8, f="llvm('sqrt', ({0},))", c=_complex_libm(np.sqrt))
MAXIMUM = elementwise(
    np.maximum,
    f=lambda *_: _extreme(np.maximum, ">"),
    iu="select({0} > {1}, {0}, {1})",
    b="{0} | {1}",
)
MINIMUM = elementwise(
    np.minimum,
    f=lambda *_: _extreme(np.minimum, "<"),
    iu="select({0} < {1}, {0}, {1})",
    b="{0} & {1}",
)
elementwise(np.heaviside, f="select({0} != {0}, {0}, select({0} == 0, {1}, float32({0} > 0)))")
elementwise(np.fmod, cost=60, vectorises=False, f="libm('fmod', ({0}, {1}))")
FLOOR = elementwise(np.floor, f="llvm('floor', ({0},))", biu="{0}")
CEIL = elementwise(np.ceil, f="llvm('ceil', ({0},))", biu="{0}")
RINT = elementwise(np.rint, f="llvm('rint', ({0},))")
TRUNC = elementwise(np.trunc, f="llvm('trunc', ({0},))", biu="{0}")
elementwise(np.fabs, f="abs({0})")
COPYSIGN = elementwise(np.copysign, f="llvm('copysign', ({0}, {1}))")
elementwise(np.reciprocal, cost=6, f=lambda operand, _: f"{operand}(1) / {{0}}")
elementwise(np.sign, iuf="select({0} != {0}, {0}, int64({0} > 0) - int64({0} < 0))")
for _angle in (np.deg2rad, np.radians, np.rad2deg, np.degrees):
    elementwise(_angle, f=_scaled_as(_angle))


def _least_square(root: float) -> float:
    if not root > 0:
        return root if math.isnan(root) else 0.0
    square = max(min(root * root, sys.float_info.max) * (1 - 2**-50) - 2e-323, 0.0)
    while math.sqrt(square) < root:
        square = math.nextafter(square, math.inf)
    return square


def _greatest_square(root: float) -> float:
    if not 0 <= root < math.inf:
        return root
    return math.nextafter(_least_square(math.nextafter(root, math.inf)), 0)


# The least number whose root is no less than the operand; the greatest whose root is no more.
LEAST_SQUARE = elementwise(
    lambda x: _least_square(float(x)), "least_square", f=Code("least_square({0})", gpu=None)
)
GREATEST_SQUARE = elementwise(
    lambda x: _greatest_square(float(x)),
    "greatest_square",
    f=Code("greatest_square({0})", gpu=None),
)

EQUAL = elementwise(np.equal, biufc="{0} == {1}")
NOT_EQUAL = elementwise(np.not_equal, biufc="{0} != {1}")
LESS = elementwise(np.less, iuf="{0} < {1}", b="(not {0}) & {1}")
LESS_EQUAL = elementwise(np.less_equal, iuf="{0} <= {1}", b="(not {0}) | {1}")
GREATER = elementwise(np.greater, iuf="{0} > {1}", b="{0} & (not {1})")
GREATER_EQUAL = elementwise(np.greater_equal, iuf="{0} >= {1}", b="{0} | (not {1})")
IS_FINITE = elementwise(
    np.isfinite, f="abs({0}) < inf", biu="True", c="(abs({0}.real) < inf) & (abs({0}.imag) < inf)"
)
IS_NAN = elementwise(np.isnan, fc="{0} != {0}", biu="False")
IS_INF = elementwise(
    np.isinf, f="abs({0}) == inf", biu="False", c="(abs({0}.real) == inf) | (abs({0}.imag) == inf)"
)
elementwise(np.signbit, f="llvm('copysign', (1.0, float64({0}))) < 0")

JOIN = elementwise(_joined, "join", cost=0, f="complex({0}, {1})")
REAL = elementwise(np.real, cost=0, c="{0}.real")
IMAG = elementwise(np.imag, cost=0, c="{0}.imag")
CONJUGATE = elementwise(np.conjugate, iuf="{0}", c="complex({0}.real, -{0}.imag)")
# Most builds of NumPy multiply scalars, and take powers, with every product rounded.
PLAIN_PRODUCT = elementwise(_plain_product, "plain_product", c=_times("{1}"))
LIBM_HYPOT = elementwise(
    np.hypot, "libm_hypot", cost=30, vectorises=False, f="libm('hypot', ({0}, {1}))"
)

AND = elementwise(np.bitwise_and, biu="{0} & {1}")
OR = elementwise(np.bitwise_or, biu="{0} | {1}")
XOR = elementwise(np.bitwise_xor, biu="{0} ^ {1}")
INVERT = elementwise(np.invert, iu="~{0}", b="not {0}")
elementwise(np.logical_and, b="{0} & {1}", iuf="({0} != 0) & ({1} != 0)")
elementwise(np.logical_or, b="{0} | {1}", iuf="({0} != 0) | ({1} != 0)")
elementwise(np.logical_xor, b="{0} ^ {1}", iuf="({0} != 0) ^ ({1} != 0)")
elementwise(np.logical_not, b="not {0}", iuf="{0} == 0")
LEFT_SHIFT = elementwise(np.left_shift, iu="select(uint64({1}) < uint64(64), {0} << {1}, 0)")
RIGHT_SHIFT = elementwise(
    np.right_shift, iu="select(uint64({1}) < uint64(64), {0} >> {1}, -int64({0} < 0))"
)

# A guard that was moved out of a loop need not hold if the loop does not run.
UNLESS_SKIPPED = elementwise(np.logical_or, "unless_skipped", b="{0} | {1}")
WITHIN = elementwise(lambda index, n: 0 <= index < n, "within", i="uint64({0}) < uint64({1})")

FMA = elementwise(np.vectorize(fused, [float]), "fma", f="llvm('fma', ({0}, {1}, {2}))")
WHOLE_GCD = _counting("whole_gcd", math.gcd, 2)
COMBINATIONS = _counting("combinations", functools.partial(_selections, math.comb), 2)
PERMUTATIONS = _counting("permutations", functools.partial(_selections, math.perm), 2)
MODULAR_POWER = _counting("modular_power", pow, 3)

SUM_FITS = _fits("sum_fits", "add")
DIFFERENCE_FITS = _fits("difference_fits", "sub")
PRODUCT_FITS = _fits("product_fits", "mul")
FITS: dict[Op, Op] = {ADD: SUM_FITS, SUBTRACT: DIFFERENCE_FITS, MULTIPLY: PRODUCT_FITS}


def _vectorised(ufunc: np.ufunc, c: Source = lambda *_: None) -> Elementwise:
    """A function of `backend/cpu/vecmath`."""
    source = f"{ufunc.__name__}({', '.join(f'{{{k}}}' for k in range(ufunc.nin))})"
    return elementwise(ufunc, cost=20, may_round=True, f=source, c=c)


_ufunc: np.ufunc
for _ufunc in (
    *(np.exp2, np.expm1, np.log2, np.log10, np.log1p, np.cbrt, np.hypot, np.arctan2),
    *(np.arcsin, np.arccos, np.arctan, np.arcsinh, np.arccosh, np.arctanh),
):
    _vectorised(_ufunc)
for _ufunc in (np.log, np.sin, np.cos, np.tan, np.sinh, np.cosh, np.tanh):
    _vectorised(_ufunc, c=_complex_libm(_ufunc))
_vectorised(np.exp, c="complex_exp({0})")
