"""Seeded loops that name matrices past the limit agree, compiled, with their dense run.

Set GRAPHMODE_TEST_SEEDS=START:STOP for a longer run.
"""

import os
import random

import numpy as np
import pytest
import scipy.sparse as sp
from dense_oracle import check, expander, untidy
from emulator import emulated

from jupyter_graphmode.runtime.context import Context, Options

SEEDS = range(*map(int, os.environ.get("GRAPHMODE_TEST_SEEDS", "0:20").split(":")))
N = 40

GRAMMAR = {
    "M": """
        P; Q; P; G; (U @ V.T); np.outer(v, w); (v[:, None] - w); np.dot(U, V.T); (<M> + <M>);
        (<M> - <M>); (<M> * <M>); <M>.T; (-<M>); (<M> * <S>); (<M> + <V>); (<V>[:, None] + <M>);
        np.maximum(<M>, 0); abs(<M>); twice(<M>); np.where(<M> > 0, <M>, 1); np.clip(<M>, -1, 2)""",
    "K": "(A > 0); (A != 0); A",
    "V": """
        v; w; v; w; (<K> * <M>).sum(axis=<X>); ((<K> * (A - <M>)) @ v); (G @ <V>); (<V> @ G);
        (<M> @ v); <M>[<I>]""",
    "S": "2; -1; 0.5; len(P); (A * <M>).sum(); P.shape[0]",
    "I": "0; 1; -1",
    "X": "0; 1",
    "statement": """
        P = <M>; Q = <M>; P = U @ V.T; Q = P; P, Q = Q, P; P = np.outer(v, w); v = np.sign(<V>);
        w[:] = np.sign(<V>); U[0] += 1; V *= -1; v[1] = 3; U[:, 0] = np.sign(<V>); E = <K> * <M>;
        E = A * P; t += (A * P).sum(); P[<I>] = 1; Q *= 2; G = G.T; t += (P is Q); box = (P, v);
        P = P if step else <M>""",
}
expand = expander(GRAMMAR)
CELL = """\
G, P, Q, E, t = A + v, U @ V.T, np.outer(v, v), A, 0.0
for step in range(2):
    {}
result = G, P, Q, E, t, P is Q"""
HELPER = "def twice(M):\n    return M + M\n"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_loop_agrees_with_its_dense_run(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    A = untidy(numbers, (N, N), rng.choice([sp.csr_array, sp.csc_array]), float, 0.1)
    A.sum_duplicates()
    v, w = numbers.integers(-2, 3, (2, N)) / 1
    U, V = numbers.integers(-2, 3, (2, N, rng.choice([2, 6, 18]))) / 1
    if seed % 7 == 0:
        w[3] = np.inf
    body = "\n    ".join(expand(rng, "statement", 2) for _ in range(rng.randint(2, 5)))
    with emulated():
        context = Context(Options("always"))
        check(CELL.format(body), HELPER, 8 * N * N - 1, context, A=A, v=v, w=w, U=U, V=V)
