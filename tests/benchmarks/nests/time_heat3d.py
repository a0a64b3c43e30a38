# Heat in a cube by explicit steps with a seven-point stencil.
# %% setup
import numpy as np

start = np.random.default_rng(1).random((140, 140, 140))


# %% define
def heat(u, steps, r=0.12):
    u = u.copy()
    for _ in range(steps):
        u[1:-1, 1:-1, 1:-1] += r * (
            u[2:, 1:-1, 1:-1]
            + u[:-2, 1:-1, 1:-1]
            + u[1:-1, 2:, 1:-1]
            + u[1:-1, :-2, 1:-1]
            + u[1:-1, 1:-1, 2:]
            + u[1:-1, 1:-1, :-2]
            - 6 * u[1:-1, 1:-1, 1:-1]
        )
    return u


# %% call
result = heat(start, 40)
# %% numba
from numba import njit, prange


@njit(parallel=True, fastmath=True)
def nb_step(u, v, r):
    for i in prange(1, u.shape[0] - 1):
        for j in range(1, u.shape[1] - 1):
            c, n, s, e, w, out = (
                u[i, j],
                u[i + 1, j],
                u[i - 1, j],
                u[i, j + 1],
                u[i, j - 1],
                v[i, j],
            )
            for k in range(1, c.size - 1):
                out[k] = c[k] + r * (n[k] + s[k] + e[k] + w[k] + c[k + 1] + c[k - 1] - 6 * c[k])


def run():
    u, v = start.copy(), start.copy()
    for _ in range(40):
        nb_step(u, v, 0.12)
        u, v = v, u
    return u
