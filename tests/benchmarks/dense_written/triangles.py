# Counting triangles as the trace of a cube.
# %% setup
import numpy as np
import scipy.sparse as sp

n = 100_000
rng = np.random.default_rng(0)
places = rng.integers(0, n, (2, 5 * n))
A = sp.csr_array((np.ones(5 * n), places), shape=(n, n))
A = ((A + A.T) > 0).astype(float)
# %% cell
result = np.trace(A @ A @ A) / 6
# %% scipy
result = (A @ A).multiply(A).sum() / 6
