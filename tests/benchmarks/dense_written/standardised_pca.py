# Principal components of standardised data, by subspace iteration.
# %% setup
import numpy as np
import scipy.sparse as sp

n = 100_000
rng = np.random.default_rng(0)
places = rng.integers(0, n, (2, 10 * n))
A = sp.csr_array((rng.integers(1, 6, 10 * n).astype(float), places), shape=(n, n))
Q0 = rng.normal(size=(n, 4))
# %% cell
Z = (A - A.mean(axis=0)) / (A.std(axis=0) + 1e-3)
Q = Q0
for _ in range(15):
    Q = Z.T @ (Z @ Q)
    Q = Q / np.sqrt((Q * Q).sum(axis=0))
result = Q
# %% scipy
mean = A.mean(axis=0)
scale = 1 / (np.sqrt(A.multiply(A).mean(axis=0) - mean**2) + 1e-3)[:, None]
Q = Q0
for _ in range(15):
    W = scale * Q
    Y = A @ W - mean @ W
    Q = scale * (A.T @ Y - np.outer(mean, Y.sum(axis=0)))
    Q = Q / np.sqrt((Q * Q).sum(axis=0))
result = Q
