"""Seeded loops over the sparse operations that compile, with each of their two meanings.

Set GRAPHMODE_TEST_SEEDS=START:STOP for a longer run.
"""

import os
import random

import dense_oracle
import numpy as np
import oracle
import pytest
from emulator import emulated

from jupyter_graphmode.runtime.context import Context, Options

SEEDS = range(*map(int, os.environ.get("GRAPHMODE_TEST_SEEDS", "0:16").split(":")))

# M is a matrix, V a vector, W a dense matrix, S a number, I an index and X an axis.
BOTH = {
    "M": """A; B; C; A; <M>.T; (<M> + <M>); (<M> - <M>); (-<M>); (<M> * <S>); (<S> * <M>);
        (<M> / 2); abs(<M>); <M>.copy(); (<M> > 0).astype(float); (<M> != 0).astype(int);
        same(<M>); (<M> if step else <M>); (<M> * <M>); (<M> ** 2)""",
    "V": """v; w; (<M> @ <V>); (<V> @ <M>); <M>.dot(<V>); (<V> + <V>); (<V> * <S>); <V>[::-1];
        (<M> @ <W>).sum(axis=1); np.sign(<V>); (<W> @ <V>)""",
    "W": "U; (U @ U.T); (U[:, :2] @ U[:2]); (<M> @ <W>); (<W> @ <M>); (<W> - <V>); <W>.T",
    "S": "2; 0; -0.5; step; <M>.sum(); (<V> @ <V>); <V>[<I>]",
    "I": "0; -1; 1; step",
    "X": "0; 1; -1",
    "statement": """C = <M>; C = <M>; v = <V>; v = <V>; w[:] = np.sign(<V>); w += np.sign(<V>);
        U[<I>] = np.sign(<V>); result = <M>, <V>, <S>, <W>; v = <M>.sum(axis=<X>);
        result = <M>, <M>; v = <M>.diagonal() * 1; w[<I>] = A[<I>, <I>]""",
}
SCIPYS = {
    "M": """<M>.multiply(<M>); <M>.multiply(<V>); <M>.multiply(<V>[:, None]); <M>.multiply(<W>);
        (sp.diags_array(<V> * 1.0) @ <M>); (<M> @ sp.diags_array(<V> * 1.0)); <M>.tocsr();
        <M>.tocsc(); <M>.power(2); <M>.sign(); (<M> @ <M>); (<M> + sp.eye_array(n))""",
    "S": "<M>.nnz; <M>.max(); ((A @ B).multiply(C)).sum()",
    "statement": "A.data[:] = -A.data; C *= 2; B.data *= 2",
}
DENSE = {
    "M": """(<M> * <V>); (<V>[:, None] * <M>); (<M> * <W>); (<M> * (<M> - <W>)); np.sign(<M>);
        np.where(<M> > 0, <W>, 0); ((A @ B) * <M>); np.maximum(<M>, <S>); ((<M> + 1) - 1);
        (<M> * np.outer(<V>, <V>))""",
    "V": "<M>.sum(axis=<X>); (np.diag(<M>) * 1); (<M>[<I>] + 0); np.dot(<M>, <V>)",
    "S": "<M>[<I>, <I>]; np.trace(<M>); len(<M>); (<M>[<I>] @ <V>)",
}
SETUP = """
import scipy.sparse as sp
from dense_oracle import untidy
numbers, n = np.random.default_rng({seed}), {n}
A, B = (untidy(numbers, (n, n), sp.{kind}, {dtype}, 0.5) for _ in range(2))
if {is_tidy}:
    A.sum_duplicates(), B.sum_duplicates()
    B = A.copy() if {seed} % 2 else B
C = -A
v, w = (numbers.integers(-2, 3, n) / 1 for _ in range(2))
U = numbers.integers(-2, 3, (n, n)) / 1
w[1] = {special}
result = 0
del numbers
def same(M):
    return M
"""


def program(seed, more):
    rng = random.Random(seed)

    def expand(symbol, depth):
        texts = f"{BOTH[symbol]}; {more.get(symbol, '')}".split(";")
        choices = [one.strip() for one in texts if one.strip()]
        leaves = [one for one in choices if not any(f"<{key}>" in one for key in "MVW")]
        text = rng.choice(choices if depth > 0 else leaves)
        for key in "MVWSIX":
            while f"<{key}>" in text:
                text = text.replace(f"<{key}>", expand(key, depth - rng.randint(1, 2)), 1)
        return text

    lines = [f"    {expand('statement', 3)}\n" for _ in range(rng.randint(1, 3))]
    setup = SETUP.format(
        seed=seed,
        n=rng.choice([2, 6, 6, 7]),
        kind=rng.choice(["csr_array"] * 3 + ["csc_array", "csr_matrix", "coo_array"]),
        dtype=rng.choice(["float", "float", "int"]),
        is_tidy=rng.random() < 0.85,
        special=rng.choice(["0"] * 5 + ["np.inf"]),
    )
    return "for step in range(2):\n" + "".join(lines), setup


@pytest.mark.parametrize("seed", SEEDS)
def test_a_loop_gives_what_scipy_does(seed):
    cell, setup = program(seed, SCIPYS)
    with emulated():
        want, got = (oracle.run(cell, setup, mode) for mode in (None, "always"))
    assert got.error == want.error, cell
    for name in ("A", "B", "C", "v", "w", "U", "result"):
        oracle.assert_same(*(_in_order(run.names[name]) for run in (want, got)), False, cell)


def _in_order(value):
    """A region may leave a line's entries in another order."""
    if type(value) is tuple:
        return tuple(map(_in_order, value))
    if not hasattr(value, "nnz"):
        return value
    entries = value.tocoo()
    order = np.lexsort((entries.data, *entries.coords))
    places = [one[order].tolist() for one in entries.coords]
    return type(value).__name__, value.shape, places, entries.data[order]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_rewritten_loop_gives_what_its_dense_run_does(seed):
    cell, setup = program(seed, DENSE)
    names = oracle.prepared(setup)
    inputs = {name: names[name] for name in ("A", "B", "C", "v", "w", "U", "result")}
    with emulated():
        context = Context(Options("always"))
        dense_oracle.check(cell, "def same(M):\n    return M", context=context, **inputs)
