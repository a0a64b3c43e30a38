import numpy as np

from jupyter_graphmode.ops.numpy.library import MATRIX_UFUNCS

# For each array, which of the extents its axes have.
_AXES = {
    "matmul": [(0, 1), (1, 2), (0, 2)],
    "inv": [(0, 0), (0, 0)],
    "solve1": [(0, 0), (0,), (0,)],
    "solve": [(0, 0), (0, 1), (0, 1)],
}


def _matrix_ufunc(name, arrays, extents, strides):
    steps = iter(strides)
    offsets = [
        sum(index * next(steps) for index in np.indices([extents[axis] for axis in axes]))
        for axes in _AXES[name]
    ]
    operands = [
        np.array([array[offset] for offset in own.flat], array.dtype).reshape(own.shape)
        for array, own in zip(arrays[:-1], offsets, strict=False)
    ]
    # BLAS adds in another order for a matrix that is stored by columns.
    by_columns = (own.ndim == 2 and not np.all(np.diff(own, axis=1) == 1) for own in offsets)
    operands = [
        np.asfortranarray(x) if f else x for x, f in zip(operands, by_columns, strict=False)
    ]
    result = MATRIX_UFUNCS[name](*operands)
    for offset, value in zip(offsets[-1].flat, result.flat, strict=True):
        arrays[-1][offset] = value


STAND_INS = {
    "matrix_ufunc": _matrix_ufunc,
    "small_product": lambda *_: False,
    "stay_rolled": lambda: None,
    "mask_tail": lambda: None,
}
