# Spreading a few labels over a graph.
# %% setup
import numpy as np
import scipy.sparse as sp

n = 100_000
rng = np.random.default_rng(0)
places = rng.integers(0, n, (2, 5 * n))
A = sp.csr_array((np.ones(5 * n), places), shape=(n, n))
A = ((A + A.T) > 0).astype(float)
Y = np.eye(6)[rng.integers(0, 6, n)] * (rng.random((n, 1)) < 0.1)
# %% cell
d = np.maximum(A.sum(axis=1), 1)
S = A / np.sqrt(np.outer(d, d))
F = Y
for _ in range(30):
    F = 0.9 * S @ F + 0.1 * Y
result = F
# %% scipy
D = sp.diags_array(np.maximum(A.sum(axis=1), 1) ** -0.5)
S = D @ A @ D
F = Y
for _ in range(30):
    F = 0.9 * (S @ F) + 0.1 * Y
result = F
