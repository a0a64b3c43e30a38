# A cyclic automaton on a torus: a cell takes the next colour if a neighbour has it.
# %% setup
import numpy as np

start = np.random.default_rng(3).integers(0, 12, (900, 900), dtype=np.uint8)


# %% define
def cyclic(grid, colours, steps):
    changes = np.zeros(steps, int)
    for t in range(steps):
        following = grid + 1
        following[following == colours] = 0
        eaten = np.zeros(grid.shape, bool)
        for axis in (0, 1):
            for shift in (1, -1):
                eaten |= np.roll(grid, shift, axis) == following
        grid = np.where(eaten, following, grid)
        changes[t] = eaten.sum()
    return grid, changes


# %% call
result = cyclic(start, 12, 200)
# %% numba
from numba import njit, prange


@njit(parallel=True)
def nb_step(p, q, colours):
    changes, u = 0, np.uint8
    p[0], p[-1] = p[-2], p[1]
    p[:, 0], p[:, -1] = p[:, -2], p[:, 1]
    for i in prange(1, p.shape[0] - 1):
        a, b, c, out, count = p[i - 1], p[i], p[i + 1], q[i], np.uint16(0)
        for j in range(b.size - 2):
            f = u(b[j + 1] + u(1))
            f = u(0) if f == colours else f
            eaten = (a[j + 1] == f) | (c[j + 1] == f) | (b[j] == f) | (b[j + 2] == f)
            out[j + 1] = f if eaten else b[j + 1]
            count = np.uint16(count + np.uint16(eaten))
        changes += count
    return changes


def run():
    p, changes = np.pad(start, 1), np.zeros(200, int)
    q = p.copy()
    for t in range(200):
        changes[t] = nb_step(p, q, np.uint8(12))
        p, q = q, p
    return p[1:-1, 1:-1], changes
