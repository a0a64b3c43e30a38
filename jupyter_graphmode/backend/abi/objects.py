"""The fields of Python's and NumPy's objects that native code reads. All are in public headers."""

import ctypes
import functools

import numpy as np
from numpy._core import _multiarray_umath as core  # type: ignore[attr-defined]

# In words. A float, a complex number and a NumPy scalar have their value right after the header.
TYPE, VALUE = 1, 2
DATA, RANK, SHAPE, STRIDES, BASE, DTYPE, FLAGS = range(2, 9)  # `RANK` and `FLAGS` are C ints
C_CONTIGUOUS, ALIGNED, WRITEABLE = 0x1, 0x100, 0x400

GET_ATTRIBUTE_SLOT, DESCRIPTOR_SLOT = 58, 54  # for `PyType_GetSlot`
CAPSULE = type(core._ARRAY_API)  # the base of an array over a C library's memory
_NUMPY_API = {"PyArray_Scalar": 60, "PyArray_Empty": 184}


def _has_value_first(number: object) -> bool:
    value = np.array(number).tobytes()
    return ctypes.string_at(id(number) + 8 * VALUE, len(value)) == value


@functools.cache
def are_as_assumed() -> bool:
    """They are not in a build without the GIL, for one."""
    if object.__basicsize__ != 8 * VALUE:
        return False
    view = np.zeros((3, 14))[:, ::2]
    array = (ctypes.c_int64 * (FLAGS + 1)).from_address(id(view))
    numbers = 1.5, 1.5 + 2j, np.float64(1.5), np.complex64(2j), np.int8(3)
    return (
        all(map(_has_value_first, numbers))
        and (array[TYPE], array[DATA]) == (id(np.ndarray), view.ctypes.data)
        and (array[BASE], array[DTYPE]) == (id(view.base), id(view.dtype))
        and (array[RANK] % 2**32, array[FLAGS] % 2**32) == (2, ALIGNED | WRITEABLE)
        and (ctypes.c_int64 * 2).from_address(array[SHAPE])[:] == [3, 7]
        and (ctypes.c_int64 * 2).from_address(array[STRIDES])[:] == [112, 16]
    )


def numpy_function(name: str) -> int:
    """Its address, from the table that NumPy gives to extension modules."""
    prototype = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_int64), ctypes.py_object, ctypes.c_char_p)
    table = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(core._ARRAY_API, None)
    return int(table[_NUMPY_API[name]])
