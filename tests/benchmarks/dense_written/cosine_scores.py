# Item-based recommendation by cosine similarity.
# %% setup
import numpy as np
import scipy.sparse as sp

n = 100_000
rng = np.random.default_rng(0)
places = rng.integers(0, n, (2, 10 * n))
A = sp.csr_array((rng.integers(1, 6, 10 * n).astype(float), places), shape=(n, n))
# %% cell
norms = np.linalg.norm(A, axis=0) + 1e-9
S = (A.T @ A) / np.outer(norms, norms)
np.fill_diagonal(S, 0)
result = A[:20] @ S / (S.sum(axis=0) + 1e-9)
# %% scipy
norms = np.sqrt(A.multiply(A).sum(axis=0)) + 1e-9
B = A @ sp.diags_array(1 / norms)
S = (B.T @ B).tocsr()
S.setdiag(0)
result = (A[:20] @ S).multiply(1 / (S.sum(axis=0) + 1e-9)).tocsr()
