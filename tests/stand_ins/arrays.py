import numpy as np


def _multiply_matrices(arrays, extents, strides):
    def offsets(count, rows, columns):
        i, j = np.indices((rows, columns))
        return i * strides[2 * count] + j * strides[2 * count + 1]

    def matrix(count, *shape):
        elements = [arrays[count][offset] for offset in offsets(count, *shape).flat]
        return np.array(elements, arrays[count].dtype).reshape(shape)

    rows, inner, columns = extents
    product = matrix(0, rows, inner) @ matrix(1, inner, columns)
    for offset, value in zip(offsets(2, rows, columns).flat, product.flat, strict=True):
        arrays[2][offset] = value


STAND_INS = {"multiply_matrices": _multiply_matrices, "stay_rolled": lambda: None}
