"""NumPy's complex arithmetic. Products, quotients and magnitudes round just where its loops do."""

import math

from .exponential import exp
from .intrinsics import binary, inlined, unary
from .real import Complex, Real
from .trigonometric import cos, sin


@binary
def fused_product(z: Complex, w: Complex) -> Complex:
    return Complex(z.real.fused(w.real, -(z.imag * w.imag)), z.real.fused(w.imag, z.imag * w.real))


@binary
def quotient(z: Complex, w: Complex) -> Complex:
    """Smith's method: divide through by the larger part of `w`."""
    upright = abs(w.real) < abs(w.imag)
    larger, smaller = upright.choose(w.imag, w.real), upright.choose(w.real, w.imag)
    by_zero = w.real.equals(0) & w.imag.equals(0)
    ratio = smaller / larger
    scale = w.real.constant(1) / by_zero.choose(0, larger + smaller * ratio)
    real = upright.choose(z.real * ratio + z.imag, z.real + z.imag * ratio)
    imag = upright.choose(z.imag * ratio - z.real, z.imag - z.real * ratio)
    return Complex(by_zero.choose(z.real, real) * scale, by_zero.choose(z.imag, imag) * scale)


@binary
def magnitude(real: Real, imag: Real) -> Real:
    x, y = abs(real), abs(imag)
    larger, smaller = (x < y).choose(y, x), (x < y).choose(x, y)
    # Not by 1, for then LLVM would divide first and choose afterwards, which raises a flag.
    ratio = smaller / larger.equals(0).choose(3, larger)
    result = ratio.mul_add(ratio, 1).sqrt() * larger
    return (x.equals(math.inf) | y.equals(math.inf)).choose(math.inf, result)


@unary
def complex_exp(z: Complex) -> Complex:
    x, y = z
    # exp(x) may overflow where its product with a small sine does not, so it comes in pieces.
    step = math.floor(x.format.bias * math.log(2))
    cosine, sine = inlined(cos, y), inlined(sin, y)
    rest = x
    for _ in range(2):
        is_large = rest > step
        factor = is_large.choose(math.exp(step), 1)
        rest, cosine, sine = is_large.choose(rest - step, rest), cosine * factor, sine * factor
    size = inlined(exp, rest)
    has_no_angle = ~(abs(y) < math.inf) & abs(x).equals(math.inf)
    vanishes = has_no_angle & (x < 0)
    imag = vanishes.choose(size.with_sign_of(y), size * sine)
    return Complex(has_no_angle.choose(size, size * cosine), y.equals(0).choose(y, imag))
