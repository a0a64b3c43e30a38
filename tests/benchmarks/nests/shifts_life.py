# Conway's game of life on bytes, with dead cells round the board, counting the living at each step.
# %% setup
import numpy as np

start = (np.random.default_rng(2).random((1000, 1000)) < 0.3).astype(np.uint8)


# %% define
def life(board, steps):
    alive = []
    rows, columns = board.shape
    for _ in range(steps):
        p = np.pad(board, 1)
        around = sum(
            p[1 + i : 1 + i + rows, 1 + j : 1 + j + columns]
            for i in (-1, 0, 1)
            for j in (-1, 0, 1)
            if i or j
        )
        board = ((around == 3) | ((board == 1) & (around == 2))).astype(np.uint8)
        alive.append(board.sum())
    return board, np.array(alive)


# %% call
result = life(start, 300)
# %% numba
from numba import njit, prange


@njit(parallel=True)
def nb_step(p, q):
    alive, u = 0, np.uint8
    for i in prange(1, p.shape[0] - 1):
        a, b, c, out, count = p[i - 1], p[i], p[i + 1], q[i], np.uint16(0)
        for j in range(b.size - 2):
            n = u(
                u(u(a[j] + a[j + 1]) + u(a[j + 2] + b[j]))
                + u(u(b[j + 2] + c[j]) + u(c[j + 1] + c[j + 2]))
            )
            out[j + 1] = new = u(u(n | b[j + 1]) == 3)
            count = np.uint16(count + new)
        alive += count
    return alive


def run():
    p, alive = np.pad(start, 1), []
    q = p.copy()
    for _ in range(300):
        alive.append(nb_step(p, q))
        p, q = q, p
    return p[1:-1, 1:-1], np.array(alive)
