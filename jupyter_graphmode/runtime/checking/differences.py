"""Says how a value that native code left differs from the one that Python left."""

import collections
from collections.abc import Container
from typing import Any, NamedTuple

import numpy as np

from .snapshots import attributes

_NUMBERS = (np.ndarray, np.generic, float, complex)
_ROUNDING_ULPS = 1024  # of the largest element


class Difference(NamedTuple):
    is_serious: bool  # more than rounding explains
    size: float
    text: str


def difference(got: Any, want: Any, inputs: Container[int]) -> Difference | None:
    """The worst one. `inputs` has the ids of the objects that were there before either run."""
    found, seen, pending = [], {}, [(got, want)]
    while pending:
        got, want = pending.pop()
        if got is want or (id(got), id(want)) in seen:
            continue
        kind = type(want)
        if type(got) is not kind:
            return _serious(f"has type {type(got).__name__}, not {kind.__name__}")
        if kind is not tuple and (id(got) in inputs) != (id(want) in inputs):
            return _serious("is another object")
        if issubclass(kind, _NUMBERS):
            found.append(_of_numbers(np.asarray(got), np.asarray(want)))
        elif issubclass(kind, list | tuple | dict | collections.deque):
            seen[id(got), id(want)] = got, want
            if len(got) != len(want):
                return _serious(f"has {len(got):,} items, not {len(want):,}")
            sides = (got.items(), want.items()) if isinstance(want, dict) else (got, want)
            pending += zip(*sides, strict=True)
        elif state := attributes(want):
            seen[id(got), id(want)] = got, want
            pending.append((attributes(got), state))
        elif has_equality(kind) and got != want:
            return _serious(f"has {got!r:.40}, not {want!r:.40}")
    return max(filter(None, found), default=None)


def has_equality(kind: type) -> bool:
    return any("__eq__" in vars(base) for base in kind.__mro__[:-1])


def _serious(text: str) -> Difference:
    return Difference(True, np.inf, text)


def _of_numbers(got: Any, want: Any) -> Difference | None:
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return _serious(f"is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}")
    unequal = (got != want) & ((got == got) | (want == want))
    if not unequal.any():
        return None
    if want.dtype.kind not in "fc" or not np.isfinite([got[unequal], want[unequal]]).all():
        first = f"{got[unequal][0]}, not {want[unequal][0]}"
        count = f" (unequal: {unequal.sum():,} of {want.size:,} elements)" * bool(want.ndim)
        return _serious(f"has {first}{count}")
    scale = max(np.abs(side[np.isfinite(side)]).max() for side in (got, want))
    size = float(np.abs(got[unequal] / scale - want[unequal] / scale).max())
    is_serious = bool(size > _ROUNDING_ULPS * np.finfo(want.dtype).eps)
    return Difference(is_serious, size, f"is off by {size:.1e} of its largest value")
