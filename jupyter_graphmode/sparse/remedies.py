"""What to write in place of an operation that needs a dense matrix."""

_LINALG = "scipy.sparse.linalg"
_FEW_VALUES = "for the first k values"

# By the names of functions and methods, whichever library they come from.
_SPELLINGS = {
    "eigh eigvalsh": f"use `{_LINALG}.eigsh(A, k)` {_FEW_VALUES}",
    "eig eigvals schur": f"use `{_LINALG}.eigs(A, k)` {_FEW_VALUES}",
    "svd svdvals matrix_rank cond null_space orth": f"use `{_LINALG}.svds(A, k)` {_FEW_VALUES}",
    "norm": f"use `{_LINALG}.svds(A, 1)` for the spectral norm",
    "inv": "write `np.linalg.solve(A, b)` for `inv(A) @ b`",
    "pinv lstsq qr": f"use `{_LINALG}.lsqr(A, b)` for least squares",
    "solve": f"use `{_LINALG}.gmres(A, b)`, or `cg` if `A` is positive definite",
    "cholesky cho_factor lu lu_factor ldl": f"use `{_LINALG}.splu(A)` and its `solve`",
    "det slogdet": f"use the diagonal of `{_LINALG}.splu(A).U`",
    "solve_triangular": f"use `{_LINALG}.spsolve_triangular(A, b)`",
    "expm": f"write `{_LINALG}.expm_multiply(A, v)` for `expm(A) @ v`",
    "matrix_power @": "multiply a vector by one matrix at a time, as in `A @ (A @ v)`",
    "sort argsort partition argpartition": "take a few ranks, as in `np.argsort(A, axis=1)[:, :k]`",
    "cumsum cumprod": "take the rows that you need first, as in `A[rows].cumsum(axis=1)`",
    "ravel flatten reshape .flat unique histogram hist percentile quantile median": (
        "take the entries alone, as `A[A != 0]`"
    ),
    "imshow matshow pcolormesh heatmap": "draw the pattern with `plt.spy(A)`",
    "average einsum tensordot": "write it with `@`, `*` and `sum`",
    "cdist pdist squareform": "use `scipy.spatial.KDTree` for near neighbours",
    "meshgrid indices": "let a column and a row broadcast, as in `x[:, None] - x`",
    "random rand randn uniform normal standard_normal integers randint binomial": (
        "use `scipy.sparse.random_array` for a sparse random matrix"
    ),
    "toarray todense asarray": "leave the conversion out, or take some rows first, as `A[:1000]`",
    "__array__": "compute with NumPy under `%%sparsify`, or take some rows first, as `A[:1000]`",
    "DataFrame": "use `pd.DataFrame.sparse.from_spmatrix(A)`",
    "save savez savez_compressed savetxt": "use `scipy.sparse.save_npz`, or `pickle` if structured",
    "softmax": "write it out, as `E = np.exp(A)` and `E / E.sum(axis=1, keepdims=True)`",
}
_BY_NAME = {name: text for names, text in _SPELLINGS.items() for name in names.split()}
_IN_GENERAL = "work on a block of rows at a time, as `A[i : i + 1000]`, give a rule of your own"


def remedy_for(name: str) -> str:
    return f"{_BY_NAME.get(name, _IN_GENERAL)}, or use --allow-dense"
