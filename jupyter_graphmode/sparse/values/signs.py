"""Which elementwise functions tell -0.0 from 0.0. A sparse matrix stores neither."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

_PROBES = (0.0, -0.0, 0.5, 1.0, -1.0, -3.0)


def has_negative_zero(array: np.ndarray[Any, Any]) -> bool:
    zeros = array[array == 0]
    return bool(np.signbit([zeros.real, zeros.imag]).any())


def _probes(dtype: np.dtype[Any]) -> np.ndarray[Any, Any]:
    if dtype.kind == "c":
        return np.array([complex(*pair) for pair in itertools.product(_PROBES, repeat=2)], dtype)
    return np.array(_PROBES).astype(np.int64 if dtype.kind in "iu" else dtype).astype(dtype)


@np.errstate(all="ignore")
def reads_sign(function: Callable[..., Any], operands: Sequence[Any], position: int) -> bool:
    """Whether the sign of a zero in that operand can change more than the sign of a zero.

    The function is asked, with each number as it is and each dtype standing for any array of it.
    """
    if operands[position].kind not in "fc":
        return False
    places = [k for k, one in enumerate(operands) if isinstance(one, np.dtype)]
    grids = np.meshgrid(*(_probes(operands[k]) for k in places), sparse=True, indexing="ij")
    signed = [dict(zip(places, grids, strict=True)).get(k, one) for k, one in enumerate(operands)]
    unsigned = [*signed[:position], signed[position] + 0, *signed[position + 1 :]]
    try:
        return not np.array_equal(function(*signed), function(*unsigned), equal_nan=True)
    except TypeError:  # it takes no floats
        return False
