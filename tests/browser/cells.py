"""The cells that the browser tests and the screenshots show."""

IMPORT = "import numpy as np"
SETUP = f"%load_ext jupyter_graphmode\n{IMPORT}"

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
labels = [np.format_float_positional(v, 3) for v in image.ravel()[::4]]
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

SEARCH = """\
%%graphmode --show phi
def search():
    for k in range(9):
        if k > 2:
            found = k
        if k > 3:
            break
    else:
        return 0
    return found
best = search()"""

FUNCTIONS = """\
%%graphmode --show rewrite
def soften(x):
    return np.log(1 + x)
def main():
    soften(np.ones(3))
main()"""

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

BANDED = """\
import scipy.sparse as sp
B = sp.diags_array([1.0] * 3, offsets=[-50_000, 0, 50_000], shape=(200_000,) * 2, format="csr")
def corner(M):
    return np.cos(M[:50, :50])"""

CHANGING = """\
%%sparsify --show sparse
M = B * 2
M = corner(M)"""

SPARSE = """\
%%sparsify --show sparse
P = A / degrees(A)
L = np.eye(n) - P
rank = np.full(n, 1 / n)
for step in range(50):
    rank = 0.85 * P.T @ rank + 0.15 / n
kernel = np.exp(-L[:200, :200])
print(rank.argmax())"""
