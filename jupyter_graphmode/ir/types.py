"""The types of nodes in a specialised graph."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

DType = np.dtype[Any]


@dataclass(frozen=True)
class _Numeric:
    dtype: DType
    # Two of C's integers have equal dtypes, yet scalars of different classes: `int` and `long` on
    # Windows, and `long` and `long long` elsewhere.
    _scalar_class: type = field(init=False, repr=False)

    def __post_init__(self) -> None:
        vars(self)["_scalar_class"] = self.dtype.type


@dataclass(frozen=True)
class ScalarType(_Numeric):
    """A NumPy scalar or, if `python`, a bool, float, complex or an int that fits 64 bits."""

    python: bool = False

    def box(self, value: Any) -> Any:
        scalar = self.dtype.type(value)
        return scalar.item() if self.python else scalar

    def __str__(self) -> str:
        return type(self.box(0)).__name__ if self.python else f"np.{self.dtype}"


@dataclass(frozen=True)
class ArrayType(_Numeric):
    """An `np.ndarray` or a `memmap`, of rank 1 or more. Its extents are nodes, in `Node.shape`."""

    order: tuple[int, ...]  # the axes, from the longest stride to the shortest
    packed: int  # how many of the last axes in `order` are contiguous
    writeable: bool = True
    is_mapped: bool = False  # it is an `np.memmap`
    # These two are for read-only arrays of several axes.
    overlaps: bool = False  # two indices may name one element, so `order` is only a guess
    repeats: tuple[int, ...] = ()  # the axes whose stride is zero

    @classmethod
    def dense(cls, dtype: DType, order: tuple[int, ...]) -> "ArrayType":
        return cls(dtype, order, len(order))

    @property
    def rank(self) -> int:
        return len(self.order)

    @property
    def python_class(self) -> type:
        return np.memmap if self.is_mapped else np.ndarray

    def empty(self, shape: tuple[int, ...], zeroed: bool = False) -> np.ndarray[Any, Any]:
        """A new array that owns its data, with its axes laid out in `order`."""
        allocate = np.zeros if zeroed else np.empty
        if self.order == tuple(range(self.rank)):
            return allocate(shape, self.dtype)
        if self.order == tuple(reversed(range(self.rank))):
            return allocate(shape, self.dtype, order="F")
        pattern = np.empty((2,) * self.rank, self.dtype).transpose(np.argsort(self.order))
        return (np.zeros_like if zeroed else np.empty_like)(pattern, shape=shape)

    def __str__(self) -> str:
        return f"{self.dtype}[{','.join(':' * self.rank)}]"


Type = ScalarType | ArrayType

ARRAY_CLASSES = np.ndarray, np.memmap

BOOL = ScalarType(np.dtype(np.bool_), python=True)
INT = ScalarType(np.dtype(np.int64), python=True)
FLOAT = ScalarType(np.dtype(np.float64), python=True)
COMPLEX = ScalarType(np.dtype(np.complex128), python=True)

NATIVE_DTYPES = tuple(map(np.dtype, "?bhilqBHILQfdFD"))
_TWINS = {dtype.type for dtype in NATIVE_DTYPES if dtype.type is not np.dtype(dtype.name).type}
_SCALAR_TYPES: dict[type, ScalarType] = {bool: BOOL, int: INT, float: FLOAT, complex: COMPLEX} | {
    dtype.type: ScalarType(dtype) for dtype in NATIVE_DTYPES
}


def is_twin(dtype: DType) -> bool:
    """Whether it equals the dtype of another class, as `np.longlong` may equal `np.int64`."""
    return dtype.type in _TWINS


def part_dtype(dtype: DType) -> DType:
    """The dtype of the real and the imaginary part."""
    return np.dtype(dtype.char.lower()) if dtype.kind == "c" else dtype


def scalar_type_of(value: Any) -> ScalarType | None:
    """The type under which native code can hold `value`, if there is one."""
    found = _SCALAR_TYPES.get(type(value))
    return None if found is INT and not -(2**63) <= value < 2**63 else found
