# PageRank with the whole Google matrix, whose dangling rows are uniform.
# %% setup
import numpy as np
import scipy.sparse as sp

n = 100_000
rng = np.random.default_rng(0)
places = rng.integers(0, n, (2, 10 * n))
A = sp.csr_array((rng.integers(1, 6, 10 * n).astype(float), places), shape=(n, n))
# %% cell
out = A.sum(axis=1)
P = A / np.maximum(out, 1)[:, None]
P[out == 0] = 1 / n
G = 0.85 * P + 0.15 / n
r = np.full(n, 1 / n)
for _ in range(100):
    r = r @ G
result = r
# %% scipy
out = A.sum(axis=1)
P = (sp.diags_array(1 / np.maximum(out, 1)) @ A).T.tocsr()
dangling = np.flatnonzero(out == 0)
r = np.full(n, 1 / n)
for _ in range(100):
    r = 0.85 * (P @ r) + (0.85 * r[dangling].sum() + 0.15 * r.sum()) / n
result = r
