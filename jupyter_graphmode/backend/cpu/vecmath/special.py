"""The error function."""

from .arithmetic import polynomial
from .coefficients import ERF, ERF_TAIL
from .exponential import exp
from .intrinsics import inlined, unary
from .real import Real


@unary
def erf(x: Real) -> Real:
    width, a = x.format.width, abs(x).at_most(6)
    square = a * a
    central = a.mul_add(polynomial(square, ERF[width]), a)
    scaled = polynomial(a.constant(1) / (a + 2) - 0.25, ERF_TAIL[width])
    return (a < 1).choose(central, scaled.mul_add(-inlined(exp, -square), 1)).with_sign_of(x)
