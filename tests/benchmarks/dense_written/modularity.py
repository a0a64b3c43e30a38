# Two communities, from the leading eigenvector of the modularity matrix.
# %% setup
import numpy as np
import scipy.sparse as sp

n = 100_000
rng = np.random.default_rng(0)
places = rng.integers(0, n, (2, 5 * n))
A = sp.csr_array((np.ones(5 * n), places), shape=(n, n))
A = ((A + A.T) > 0).astype(float)
v = rng.normal(size=n)
# %% cell
k = A.sum(axis=1)
B = A - np.outer(k, k) / k.sum()
for _ in range(100):
    v = B @ v + 8 * v
    v /= np.linalg.norm(v)
s = np.sign(v)
result = v, s @ B @ s / (2 * k.sum())
# %% scipy
k = A.sum(axis=1)
total = k.sum()
for _ in range(100):
    v = A @ v - k * (k @ v / total) + 8 * v
    v /= np.linalg.norm(v)
s = np.sign(v)
result = v, (s @ (A @ s) - (k @ s) ** 2 / total) / (2 * total)
