"""What `array ** number` calls in place of `np.power`, which each release of NumPy has changed.

Before 2.3, `x ** np.float64(2)` is `np.square(x)`, and so leaves a float32 array narrow.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from ...ir.nodes import Node
from ...ir.types import DType, ScalarType
from ..builder import Builder
from ..inputs.entry import Input
from ..primitives import elementwise as e
from ..primitives.folding import known
from ..values import Value, is_array, is_scalar, literal
from .operands import as_dtype

_Call = tuple[np.ufunc, tuple[Value, ...]]
_CANDIDATES = -1, 0, 0.5, 1, 2


class _Shortcut(NamedTuple):
    ufunc: np.ufunc
    dtype: DType  # to which the base is converted first
    changes_dtype: bool


class _Spy(np.ndarray[Any, Any]):
    def __array_ufunc__(self, ufunc: Any, method: Any, *operands: Any, **_: Any) -> Any:
        return ufunc, operands[0].dtype


@functools.cache
def _shortcuts(dtype: DType, kind: ScalarType) -> dict[float, _Shortcut]:
    """By exponent. For real numbers, only those that give another result than `np.power`."""
    if dtype.kind == "b":
        return {}
    base, found = np.array([-0.0, 3, 7]).astype(dtype), {}
    for value in _CANDIDATES:
        if value < 0 and kind.dtype.kind == "u":
            continue
        exponent = kind.box(value)
        ufunc, taken = base.view(_Spy) ** exponent
        if exponent != value or ufunc is np.power:
            continue
        with np.errstate(all="ignore"):
            short, general = base**exponent, np.power(base, exponent)
            is_number = np.isscalar(base[0, ...] ** exponent)  # not a 0-d array
        is_same = is_number and short.dtype == general.dtype and bytes(short) == bytes(general)
        if dtype.kind == "c" or not is_same or (value == -1 and not has_shortcuts()):
            found[value] = _Shortcut(ufunc, taken, short.dtype != general.dtype)
    return found


@functools.cache
def has_shortcuts() -> bool:
    """Whether `np.power` itself takes a root and a reciprocal, and not C's `pow`."""
    return bool(np.signbit(np.power([-0.0], 0.5)).all())


def power_call(b: Builder, base: Value, exponent: Value) -> _Call:
    """The ufunc that `base ** exponent` calls, and its operands."""
    if is_array(base) and is_scalar(exponent):
        shortcuts = _shortcuts(base.dtype, exponent.type)
        is_steady = known(exponent) is not None or isinstance(exponent.attr, Input)
        if is_steady and b.example(exponent) in shortcuts:
            return _taken(b, base, shortcuts[b.static(exponent, "the exponent")])
        for value, shortcut in shortcuts.items():
            if shortcut.changes_dtype:  # the others differ from `np.power` only by rounding
                b.guard(b.test(e.NOT_EQUAL, exponent, value), f"the exponent became {value}")
    return np.power, (base, exponent)


def require_no_shortcut(b: Builder, base: Node, exponent: Node) -> None:
    for value in _shortcuts(base.dtype, exponent.type):
        b.guard(b.test(e.NOT_EQUAL, exponent, value), f"a 0-d array is in a power of {value}")


def _taken(b: Builder, base: Node, shortcut: _Shortcut) -> _Call:
    base = as_dtype(b, base, shortcut.dtype)
    if shortcut.ufunc.__name__ == "_ones_like":
        return np.power, (base, literal(0))
    return shortcut.ufunc, (base,)
