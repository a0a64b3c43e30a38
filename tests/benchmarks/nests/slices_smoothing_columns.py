# A recursive filter along the rows of an image, written a column at a time.
# %% setup
import numpy as np

image = np.random.default_rng(13).random((2000, 2000))


# %% define
def smooth(image, a):
    out = np.empty_like(image)
    out[:, 0] = image[:, 0]
    for j in range(1, image.shape[1]):
        out[:, j] = a * image[:, j] + (1 - a) * out[:, j - 1]
    for j in range(image.shape[1] - 2, -1, -1):
        out[:, j] = a * out[:, j] + (1 - a) * out[:, j + 1]
    return out


# %% call
result = smooth(image, 0.3)
# %% numba
from numba import njit, prange


@njit(parallel=True, fastmath=True)
def nb_smooth(image, out, a):
    n = image.shape[1]
    for block in prange(len(image) // 4):  # four rows at once hide the latency
        x, y = image[4 * block : 4 * block + 4], out[4 * block : 4 * block + 4]
        y[:, 0] = x[:, 0]
        for j in range(1, n):
            for i in range(4):
                y[i, j] = a * x[i, j] + (1 - a) * y[i, j - 1]
        for j in range(n - 2, -1, -1):
            for i in range(4):
                y[i, j] = a * y[i, j] + (1 - a) * y[i, j + 1]
    return out


def run():
    return nb_smooth(image, np.empty_like(image), 0.3)
