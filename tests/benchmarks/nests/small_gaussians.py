# The log-density of a point under each of many three-dimensional Gaussians, and a draw from each.
# %% setup
import numpy as np

rng = np.random.default_rng(7)
roots, points = rng.normal(size=(30_000, 3, 3)), rng.normal(size=(30_000, 3))


# %% define
def densities(roots, points):
    logs, draws = np.empty(len(points)), np.empty(points.shape)
    for k in range(len(points)):
        C = roots[k] @ roots[k].T + np.eye(3)
        logs[k] = -0.5 * (points[k] @ np.linalg.solve(C, points[k]) + np.log(np.linalg.det(C)))
        draws[k] = np.linalg.cholesky(C) @ points[k]
    return logs, draws


# %% call
result = densities(roots, points)
# %% numba
from numba import njit


@njit(fastmath=True, error_model="numpy")
def nb_densities(roots, points):
    logs, draws = np.empty(len(points)), np.empty(points.shape)
    for k in range(len(points)):
        A, (x, y, z) = roots[k], points[k]

        def cov(i, j):
            return A[i, 0] * A[j, 0] + A[i, 1] * A[j, 1] + A[i, 2] * A[j, 2] + (i == j)

        a = np.sqrt(cov(0, 0))
        b, d = cov(1, 0) / a, cov(2, 0) / a
        c = np.sqrt(cov(1, 1) - b * b)
        e = (cov(2, 1) - b * d) / c
        f = np.sqrt(cov(2, 2) - d * d - e * e)
        u = x / a
        v = (y - b * u) / c
        w = (z - d * u - e * v) / f
        logs[k] = -0.5 * (u * u + v * v + w * w) - np.log(a * c * f)
        draws[k, 0], draws[k, 1], draws[k, 2] = a * x, b * x + c * y, d * x + e * y + f * z
    return logs, draws


def run():
    return nb_densities(roots, points)
