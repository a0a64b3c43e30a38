"""Records the formula of one of SciPy's functions, by running it on stand-ins for arrays.

So the formula is that of the installed release, operation for operation. A function that looks at
an array's values or shape raises, and has no formula.
"""

import functools
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin


@dataclass(frozen=True, eq=False)
class Step:
    """A call whose operands are other steps, nodes or numbers."""

    function: Any
    operands: tuple[Any, ...]


class Formula(NDArrayOperatorsMixin):
    """Stands in for an array. `value` is an operand, which an operator such as `+=` replaces."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __array_ufunc__(self, ufunc: np.ufunc, how: str, *operands: Any, out: Any = ()) -> Any:
        if how != "__call__":
            return NotImplemented
        if _is_whole(self) and not out and all(one is self for one in operands):
            if ufunc is np.floor:  # this is how SciPy checks that a count is whole
                return self
            if ufunc is np.equal:
                return np.True_
        result = recorded(ufunc, *operands)
        for target in out:
            target.value = result.value
        return out[0] if out else result

    def __array_function__(self, function: Any, _: Any, args: Any, keywords: Any) -> Any:
        is_plain = not keywords and (function, len(args)) in ((np.where, 3), (np.clip, 3))
        if function is np.round and len(args) == 1 and not keywords:
            return np.rint(self)
        return recorded(function, *args) if is_plain else NotImplemented

    def __bool__(self) -> NoReturn:
        raise TypeError("a formula has no values")

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("a formula has no values")


def recorded(function: Any, *operands: Any) -> Formula:
    return Formula(Step(function, tuple(map(operand_of, operands))))


def operand_of(value: Any) -> Any:
    return value.value if isinstance(value, Formula) else value


def branch(test: Any, then: Any, otherwise: Any) -> Formula:
    """As `np.where`, but each side is computed only where it is chosen."""
    return recorded(branch, test, then, otherwise)


def _apply_where(test: Any, args: Any, *arms: Callable[..., Any], fill_value: Any = None) -> Any:
    sides = [arm(*(args if type(args) is tuple else [args])) for arm in arms]
    return branch(test, sides[0], sides[1] if sides[1:] else fill_value)


def _is_whole(value: Any) -> bool:
    return getattr(operand_of(value), "dtype", None) == np.int64


def _as_array(value: Any, dtype: Any = None) -> Any:
    is_kept = isinstance(value, Formula) and (dtype is None or (dtype is int and _is_whole(value)))
    return value if is_kept else np.asarray(value, dtype)


class Traced:
    """One of SciPy's modules or objects, whose functions then take formulas."""

    def __init__(self, target: Any) -> None:
        self.__target = target

    def __getattr__(self, name: str) -> Any:
        return _traced(getattr(self.__target, name))


class _Globals(dict[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return _traced(super().__getitem__(name))


def _traced(value: Any) -> Any:
    """Neither `asarray` nor SciPy's `apply_where` asks its operands, so both are replaced."""
    kind = type(value)
    if value is np.asarray:
        return _as_array
    if value is np.nditer:  # NumPy 2.1 crashes in it, if an operand is no array
        raise TypeError("a formula has no values")
    if kind is types.MethodType:
        return functools.partial(_traced(value.__func__), _traced(value.__self__))
    if kind is types.ModuleType or kind.__module__.startswith("scipy.stats."):
        return Traced(value)
    if kind is not types.FunctionType:
        return value
    if value.__name__ == "apply_where":
        return _apply_where
    if not value.__globals__["__name__"].startswith("scipy.stats."):
        return value
    names = _Globals(value.__globals__)
    return types.FunctionType(value.__code__, names, None, value.__defaults__, value.__closure__)
