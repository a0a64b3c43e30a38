"""The cells that the browser tests and the screenshots show."""

SETUP = "%load_ext jupyter_graphmode\nimport numpy as np"

NESTED = """\
%%graphmode
def escape_times(xs, ys, limit):
    counts = np.zeros((len(ys), len(xs)))
    inside = 0
    for row in range(len(ys)):
        for col in range(len(xs)):
            x = y = 0.0
            n = 0
            while n < limit:
                if x * x + y * y > 4.0:
                    break
                x, y = x * x - y * y + xs[col], 2 * x * y + ys[row]
                n += 1
            if n == limit:
                inside += 1
            else:
                counts[row, col] = n
    return counts, inside


xs = np.linspace(-2.0, 0.6, 600)
ys = np.linspace(-1.2, 1.2, 500)
image, inside = escape_times(xs, ys, 200)
for step in range(40):
    blur = (image[2:] + image[:-2]) / 2
    glow = np.log(1 + blur) * 0.5
    image[1:-1] = np.minimum(blur + glow, 200)
modes = np.linalg.svd(image, compute_uv=False)
labels = [f"{v:.3f}" for v in image.ravel()[::2]]
print(inside, labels[-1])"""

PHI = """\
%%graphmode --show phi
def collatz(n):
    steps = 0
    while n != 1:
        if n % 2:
            n = 3 * n + 1
        else:
            n //= 2
        steps += 1
    return steps"""

EDITABLE = """\
%%graphmode --show rewrite
rng = np.random.default_rng(0)
A = rng.random((600, 600)) + 600 * np.eye(600)
b = rng.random(600)
x = np.linalg.inv(A) @ b  # the slow way
loss = np.log(1 + x).sum()
unused = np.round(loss, 2)"""

MATRICES = """\
import scipy.sparse as sp
n = 3000
rng = np.random.default_rng(0)
rows = rng.integers(0, n, 8 * n)
near = np.where(rng.random(8 * n) < 0.97, 90, 900) * rng.standard_normal(8 * n)
A = sp.csr_array((np.ones(8 * n), (rows, (rows + near.astype(int)) % n)), (n, n)) + sp.eye_array(n)
def degrees(M):
    return M.sum(axis=1, keepdims=True)"""

SPARSE = """\
%%sparsify --show sparse
P = A / degrees(A)
L = np.eye(n) - P
rank = np.full(n, 1 / n)
for step in range(50):
    rank = 0.85 * P.T @ rank + 0.15 / n
kernel = np.exp(-L[:200, :200])
print(rank.argmax())"""
