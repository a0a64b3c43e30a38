# Birds in the plane turn towards the mean heading of those within sight.
# %% setup
import numpy as np

rng = np.random.default_rng(5)
start, headings = rng.random((1200, 2)) * 30, rng.normal(size=(1200, 2))


# %% define
def flock(pos, vel, steps, sight=2.0):
    for _ in range(steps):
        offsets = pos[:, np.newaxis] - pos[np.newaxis]
        seen = np.linalg.norm(offsets, axis=2) < sight
        mean = (seen[:, :, np.newaxis] * vel).sum(axis=1) / seen.sum(axis=1)[:, np.newaxis]
        vel = 0.9 * vel + 0.1 * mean
        pos = pos + 0.05 * vel
    return pos, vel


# %% call
result = flock(start, headings, 15)
# %% numba
from numba import njit, prange


@njit(parallel=True, fastmath=True, error_model="numpy")
def nb_means(x, y, u, v, sight):
    mean = np.empty((x.size, 2))
    for i in prange(x.size):
        a = b = n = 0.0
        for j in range(x.size):
            seen = 1.0 if (x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2 < sight * sight else 0.0
            a, b, n = a + seen * u[j], b + seen * v[j], n + seen
        mean[i, 0], mean[i, 1] = a / n, b / n
    return mean


def run():
    pos, vel = start, headings
    for _ in range(15):
        vel = 0.9 * vel + 0.1 * nb_means(*pos.T.copy(), *vel.T.copy(), 2.0)
        pos = pos + 0.05 * vel
    return pos, vel
