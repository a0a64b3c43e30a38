# Softened gravitational n-body, a few leapfrog steps with (n, n, 3) temporaries.
# %% setup
import numpy as np
rng = np.random.default_rng(21)
n, nsteps, dt, softening = 1000, 20, 0.005, 0.1
pos = rng.normal(size=(n, 3))
vel = 0.3 * rng.normal(size=(n, 3))
mass = rng.uniform(0.5, 1.5, n) / n
# %% define
G = 1.0

def accelerations(pos, mass, softening):
    dr = pos[np.newaxis, :, :] - pos[:, np.newaxis, :]
    r2 = np.sum(dr**2, axis=-1) + softening**2
    inv_r3 = r2**-1.5
    return G * np.sum(dr * (mass[None, :] * inv_r3)[:, :, None], axis=1)

def leapfrog(pos, vel, mass, dt, nsteps, softening):
    acc = accelerations(pos, mass, softening)
    for _ in range(nsteps):
        vel += 0.5 * dt * acc
        pos += dt * vel
        acc = accelerations(pos, mass, softening)
        vel += 0.5 * dt * acc
    return pos, vel
# %% call
result = leapfrog(pos, vel, mass, dt, nsteps, softening)
# %% numba
from numba import njit, prange

@njit(parallel=True, fastmath=True, error_model="numpy")
def nb_acc(P, mass, eps2, A):
    x, y, z = P[0], P[1], P[2]
    for i in prange(mass.size):
        ax = ay = az = 0.0
        for j in range(mass.size):
            dx, dy, dz = x[j] - x[i], y[j] - y[i], z[j] - z[i]
            r2 = dx * dx + dy * dy + dz * dz + eps2
            w = mass[j] / (r2 * np.sqrt(r2))
            ax += w * dx
            ay += w * dy
            az += w * dz
        A[0, i], A[1, i], A[2, i] = ax, ay, az

def nb_leapfrog(pos, vel, mass, dt, nsteps, softening):
    P, V = pos.T.copy(), vel.T.copy()
    A = np.empty_like(P)
    nb_acc(P, mass, softening**2, A)
    for _ in range(nsteps):
        V += 0.5 * dt * A
        P += dt * V
        nb_acc(P, mass, softening**2, A)
        V += 0.5 * dt * A
    return P.T.copy(), V.T.copy()

def run():
    return nb_leapfrog(pos, vel, mass, dt, nsteps, softening)
