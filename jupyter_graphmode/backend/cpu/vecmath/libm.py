"""A rarely taken call to libm that does not stop the loop around it from vectorising.

The call carries LLVM's `vector-function-abi-variant` attribute, which names a masked stand-in for
each vector width. A stand-in calls libm for the lanes that are set, so it usually returns at once.
Scalar code keeps an ordinary branch. Either way an element's own value decides how it is computed.
"""

from llvmlite import ir
from numba.core import cgutils

from ..routines import call_symbol
from .real import Condition, Real

_WIDEST_VECTOR_BITS = 512


class _Attributes(ir.FunctionAttributes):  # type: ignore[misc]
    """llvmlite's own set refuses string attributes."""

    def add(self, name: str) -> None:
        set.add(self, name)


def libm_where(rare: Condition, name: str, x: Real, otherwise: Real) -> Real:
    """libm's function `name` of `x` where `rare` holds, and `otherwise` elsewhere."""
    builder, fmt = x.site.builder, x.format
    scalar = _scalar(builder.module, name, x)
    variants = [
        f"_ZGV_LLVM_M{lanes}vu_{scalar.name}({_masked(scalar, lanes).name})"
        for lanes in (2, 4, 8, 16)
        if lanes * fmt.width <= _WIDEST_VECTOR_BITS
    ]
    # A call spills every vector register. Passing the address of an aligned slot, which nothing
    # reads, makes LLVM align the frame; otherwise each reload may straddle two cache lines.
    slot = cgutils.alloca_once(builder, ir.IntType(8))
    slot.align = _WIDEST_VECTOR_BITS // 8
    common_block = builder.block
    with builder.if_then(rare.value):
        rare_block = builder.block
        call = builder.call(scalar, [x.value, slot])
        call.attributes = _Attributes([f'"vector-function-abi-variant"="{",".join(variants)}"'])
    result = builder.phi(fmt.type)
    result.add_incoming(otherwise.value, common_block)
    result.add_incoming(call, rare_block)
    return Real(x.site, result)


def _define(module: ir.Module, prototype: ir.FunctionType, name: str) -> ir.Function:
    function = ir.Function(module, prototype, name)
    # Weak linkage keeps a function, and its signature, until the vectoriser comes to use it.
    function.linkage = "weak_odr"
    function.attributes = _Attributes(["noinline", "nounwind", "readnone", "willreturn"])
    return function


def _scalar(module: ir.Module, name: str, x: Real) -> ir.Function:
    """A wrapper that hides libm's function, which LLVM would otherwise run for every element."""
    fmt = x.format
    prototype = ir.FunctionType(fmt.type, [fmt.type, cgutils.voidptr_t])
    symbol = f"vecmath_libm_{name}_f{fmt.width}"
    if symbol in module.globals:
        return module.globals[symbol]
    function = _define(module, prototype, symbol)
    builder = ir.IRBuilder(function.append_basic_block())
    # Always in double precision: some libms are careless with huge float32 arguments.
    double = ir.DoubleType()
    result = call_symbol(builder, name, [builder.fpext(function.args[0], double)], double)
    builder.ret(builder.fptrunc(result, fmt.type))
    return function


def _masked(scalar: ir.Function, lanes: int) -> ir.Function:
    if (symbol := f"{scalar.name}_x{lanes}") in scalar.module.globals:
        return scalar.module.globals[symbol]
    vector = ir.VectorType(scalar.args[0].type, lanes)
    prototype = ir.FunctionType(
        vector, [vector, cgutils.voidptr_t, ir.VectorType(ir.IntType(1), lanes)]
    )
    function = _define(scalar.module, prototype, symbol)
    values, slot, mask = function.args
    entry, loop, done = (function.append_basic_block() for _ in range(3))
    word = ir.IntType(lanes)

    builder = ir.IRBuilder(entry)
    wanted = builder.bitcast(mask, word)
    builder.cbranch(builder.icmp_unsigned("==", wanted, word(0)), done, loop).set_weights([999, 1])

    # A loop over the set bits, which LLVM does not unroll, is the quickest form to compile.
    builder.position_at_end(loop)
    pending, before = builder.phi(word), builder.phi(vector)
    lane = builder.cttz(pending, cgutils.true_bit)
    element = builder.call(scalar, [builder.extract_element(values, lane), slot])
    after = builder.insert_element(before, element, lane)
    remaining = builder.and_(pending, builder.sub(pending, word(1)))
    builder.cbranch(builder.icmp_unsigned("==", remaining, word(0)), done, loop)

    builder.position_at_end(done)
    result = builder.phi(vector)
    builder.ret(result)

    for phi, first, later in (
        (pending, wanted, remaining),
        (before, values, after),
        (result, values, after),
    ):
        phi.add_incoming(first, entry)
        phi.add_incoming(later, loop)
    return function
