# Lennard-Jones forces with a cut-off in a periodic box, and a few steps of motion.
# %% setup
import numpy as np

rng = np.random.default_rng(4)
side, box = 9, 10.8
start = np.stack(np.meshgrid(*[np.arange(side) * 1.2] * 3), -1).reshape(-1, 3) + rng.normal(
    0, 0.03, (side**3, 3)
)


# %% define
def forces(pos, box, cutoff):
    d = pos[:, None, :] - pos[None, :, :]
    d -= box * np.round(d / box)
    r2 = (d**2).sum(axis=-1)
    np.fill_diagonal(r2, np.inf)
    near = r2 < cutoff**2
    inv2 = np.where(near, 1 / r2, 0.0)
    inv6 = inv2 * inv2 * inv2
    return ((24 * inv2 * inv6 * (2 * inv6 - 1))[:, :, None] * d).sum(axis=1)


def simulate(pos, steps, dt=0.002):
    pos, v = pos.copy(), np.zeros_like(pos)
    for _ in range(steps):
        v += dt * forces(pos, box, 2.5)
        pos += dt * v
    return pos


# %% call
result = simulate(start, 30)
# %% numba
from numba import njit, prange


@njit(parallel=True, fastmath=True, error_model="numpy")
def nb_forces(x, y, z, box, cutoff):
    f, per = np.empty((x.size, 3)), 1 / box
    for i in prange(x.size):
        fx = fy = fz = 0.0
        for j in range(x.size):
            a, b, c = x[i] - x[j], y[i] - y[j], z[i] - z[j]
            a, b, c = (
                a - box * np.rint(a * per),
                b - box * np.rint(b * per),
                c - box * np.rint(c * per),
            )
            r2 = a * a + b * b + c * c
            inv2 = 1 / r2 if (r2 < cutoff * cutoff) & (r2 > 0) else 0.0
            inv6 = inv2 * inv2 * inv2
            s = 24 * inv2 * inv6 * (2 * inv6 - 1)
            fx, fy, fz = fx + s * a, fy + s * b, fz + s * c
        f[i, 0], f[i, 1], f[i, 2] = fx, fy, fz
    return f


def run():
    pos, v = start.copy(), np.zeros_like(start)
    for _ in range(30):
        v += 0.002 * nb_forces(*pos.T.copy(), box, 2.5)
        pos += 0.002 * v
    return pos
