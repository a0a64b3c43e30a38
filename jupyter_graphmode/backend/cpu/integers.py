"""Integer functions. Each is total, and those of `math` answer -1 where Python's would not fit."""

from .helpers import helper, inline, out_of_line
from .scalars import fits, rarely, select


@inline
def near_remainder(dividend: int, divisor: int) -> int:
    turn: int = select(dividend < 0, divisor, select(dividend < divisor, 0, -divisor))
    near = dividend + turn
    return dividend % divisor if rarely((divisor <= 0) | (near < 0) | (near >= divisor)) else near


@out_of_line
def whole_gcd(left: int, right: int) -> int:
    if min(left, right) == -(2**63):
        return -1
    while right:
        left, right = right, left % right
    return abs(left)


@out_of_line
def combinations(n: int, k: int) -> int:
    result = int(0 <= k <= n)
    for done in range(min(k, n - k) if result else 0):
        common = whole_gcd(result, done + 1)
        result, factor = result // common, (n - done) // ((done + 1) // common)
        if not fits("mul", result, factor):
            return -1
        result *= factor
    return result


@out_of_line
def permutations(n: int, k: int) -> int:
    result = int(0 <= k <= n)
    for done in range(k if result else 0):
        if not fits("mul", result, n - done):
            return -1
        result *= n - done
    return result


@helper
def _modular_product(left: int, right: int, modulus: int) -> int:
    if fits("mul", left, right):
        return left * right % modulus
    total = 0
    for place in range(62, -1, -1):
        for term in (total, left * (right >> place & 1)):
            room = modulus - term
            total = total - room if total >= room else total + term
    return total


@helper
def modular_power(base: int, exponent: int, modulus: int) -> int:
    result = 1 % modulus
    while exponent > 0:
        if exponent & 1:
            result = _modular_product(result, base, modulus)
        base, exponent = _modular_product(base, base, modulus), exponent >> 1
    return result
