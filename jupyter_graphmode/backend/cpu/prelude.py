"""Every name that generated code uses."""

# ruff: noqa: F401, F403

from typing import Any

import numba
from numba.core import types
from numba.extending import intrinsic

from ..abi.frame import MAX_CHUNKS, STRIP
from .batches import is_cancelled, is_untroubled, open_frames, own_frame_words
from .bits import bits_of, with_bits
from .draws import *
from .exits import exit_unless, refuel, return_unless
from .float_flags import flag_unless_finite, note_errors, take_flags, with_flags
from .host import acquire, address_of, ask, clock
from .integers import combinations, modular_power, near_remainder, permutations, whole_gcd
from .launching import launch
from .loop_hints import mask_tail, stay_rolled
from .matrices import matrix_ufunc
from .memory import advanced, copy_bytes, data_of, mask_of, no_overlap, pointer, put, read
from .memos import memo_entry
from .roots import greatest_square, least_square
from .routines import word
from .scalars import *
from .scalars import Typed
from .shared_prelude import *
from .small_products import small_product
from .sparse_lines import line_at
from .vecmath import *
from .vecmath.complex_arithmetic import complex_exp, fused_product, magnitude, quotient
from .vecmath.powers import modest_power, sure_power, whole_power

# Work is counted in additions. Below the first figure a second core costs more than it gives; the
# second keeps chunks long enough that handing them out costs nothing.
_LEAST_SHARED_WORK = 1 << 15
_WORK_PER_CHUNK = 1 << 17


def native(*parameters: Any, optimise: bool = True, packs: bool = False) -> Any:
    """What the text means to Numba. The product itself lowers it by `llvm/lowering.py`."""
    return numba.cfunc(types.void(*parameters), error_model="numpy")


@intrinsic
def chunks_for(_: Any, most: Any, work: Any) -> Typed:
    """How many chunks to cut a kernel into. Never the thread count, which would change sums."""

    def emit(context: Any, builder: Any, signature: Any, args: list[Any]) -> Any:
        def least(left: Any, right: Any) -> Any:
            return builder.select(builder.icmp_signed("<", left, right), left, right)

        most, work = args
        pairs = builder.add(builder.udiv(work, word(2 * _WORK_PER_CHUNK)), word(1))
        chunks = least(least(builder.mul(pairs, word(2)), word(MAX_CHUNKS)), most)
        pays = builder.icmp_signed(">=", work, word(_LEAST_SHARED_WORK))
        return builder.select(
            builder.and_(pays, builder.icmp_signed(">", most, word(1))), chunks, word(1)
        )

    return types.int64(types.int64, types.int64), emit
