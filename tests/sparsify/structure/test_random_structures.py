"""Seeded programs, in which no dense matrix of floats fits, agree with their dense run.

Set GRAPHMODE_TEST_SEEDS=START:STOP for a longer run.
"""

import os
import random

import numpy as np
import pytest
from dense_oracle import KINDS, check, expander, untidy

from jupyter_graphmode import GraphModeError

SEEDS = range(*map(int, os.environ.get("GRAPHMODE_TEST_SEEDS", "0:100").split(":")))
N = 96

# As in `test_random_programs.py`, every value is a small dyadic number until the last step.
GRAMMAR = {
    "M": """
        A; B; C; D; (A + 1); (B - v); (U @ U.T); (C * v + w[:, None]); np.outer(v, w);
        np.ones((n, n)); (v[:, None] - v); (<M> + <M>); (<M> - <M>); (<M> * <M>); <M>.T; (-<M>);
        (<M> * <S>); (<M> + <S>); (<S> - <M>); (<M> / 2); (<M> ** 2); abs(<M>); (<M> * <V>);
        (<V>[:, None] * <M>); (<M> - <V>); np.maximum(<M>, <M>); np.minimum(<M>, <S>);
        np.where(<K>, <M>, <M>); np.where(<K>, <M>, 0); np.where(<K>, 0, <M>); (<K> * <M>);
        np.triu(<M>, <I>); <M>[p]; <M>[:, p]; <M>[::-1]; <M>[np.ix_(p, q)]; <M>.copy();
        np.clip(<M>, -1, 2); np.sign(<M>); <M>.astype(float); np.vstack([<M>, <M>])[::2];
        np.hstack([<M>, <M>])[:, 48:-48]; np.roll(<M>, <I>, axis=<X>); twice(<M>); (<M> // 2);
        (<M> - <M>.max(axis=<X>, keepdims=True)); np.subtract.outer(<V>, <V>); (<M> @ U @ U.T);
        ((A + 1) @ <M>); (<M> @ B); np.nan_to_num(<M> / (2.0 * (<V> > 0)), posinf=3, neginf=-3);
        np.multiply(<M>, <M>, out=np.zeros_like(A, float), where=<K>)""",
    "K": """
        (<M> > 0); (<M> != 0); (<M> == 0); (<M> < <S>); (<M> >= <M>); (~<K>); (<K> & <K>);
        (<K> | <K>); np.isnan(<M>); (abs(<M>) > <V>); (A > 1); (B != 0); (A + v > 0)""",
    "V": """
        v; w; v; (<M> @ <V>); (<V> @ <M>); <M>.sum(axis=<X>); np.max(<M>, axis=<X>); <M>[<I>];
        <M>.min(<X>); <M>[:, <I>]; np.diag(<M>); <M>[p, q]; np.count_nonzero(<M>, axis=<X>);
        <M>.argmax(axis=<X>); np.argmin(<M>, <X>); <K>.sum(<X>); np.linalg.norm(<M>, 1, <X>);
        np.argsort(<M>, axis=1, kind='stable')[:, <I>]; np.sort(<M>, axis=0)[<I>];
        (<K> @ (<V> > 0) * 1)""",
    "S": """
        2; 0; -1.5; 0.5; <M>.sum(); <M>.max(); <M>[<I>, <I>]; np.trace(<M>); len(<M>); <K>.sum();
        <M>.argmax(); (<V> @ <M> @ <V>); <M>[<I>][<I>]; <M>[A > 0].sum(); np.trace(A @ B @ A)""",
    "I": "0; 1; -1; 3; -2",
    "X": "0; 1; -1",
    "last": """
        <M>; <M>; <V>; <S>; <K>; np.cos(<M>); <M> / abs(<M>); <M> / abs(<V>); <M> @ U; U.T @ <M>;
        np.sqrt(abs(<M>)).sum(<X>); <M>.mean(axis=<X>); np.var(<M>, axis=<X>); <M>.std();
        np.linalg.norm(<M>); np.linalg.norm(<M>, np.inf); <K>.any(axis=<X>); np.all(<K>);
        np.allclose(<M>, <M>); (<M> / abs(<M>).sum(axis=1, keepdims=True)) @ <V>;
        np.nan_to_num(<M> / np.outer(abs(<V>), abs(<V>))).max(<X>); np.sign(<M>).prod(axis=<X>);
        (<M> / np.sqrt(np.outer(abs(v), abs(<V>)))).sum(<X>); np.nanmean(<M> / <K>, axis=<X>);
        np.argsort(-<M>, stable=True)[:, :3]; np.sort(<M>)[:, ::-1][:, :3]""",
    "statement": """
        C = <M>; D = <M>; C = <M>; v = <V>; C[<I>, <I>] = <S>; D[<I>] = <V>; C[<K>] = <S>;
        C[:, <I>] = <S>; C[p, q] = <V>; D[1:3] = <M>[:2]; C[p[:3]] = 0; C += <M>; D *= <S>;
        C -= C.T.copy(); D[<I>][<I>] = 2; v[<I>] = 3; v *= 2; C[p[:2], :2] += 1; U[0] += 1;
        np.fill_diagonal(C, <S>); D.T[1] *= 2; C[np.ix_(p, q)] = <M>; D[v > 0] = <V>;
        D[:, w < 0] = 2""",
}
expand = expander(GRAMMAR)
HELPER = "def twice(M):\n    return M + M\n"
# A product of two matrices may have no structure, and a view stops its base from gaining one.
REFUSALS = ("has no structure", "while a view of it is in use", "spreads through the product")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_agrees_with_its_dense_run(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    dtype = rng.choice([float, float, float, np.int64])
    inputs = {name: untidy(numbers, (N, N), rng.choice(KINDS[:6]), dtype, 0.03) for name in "ABCD"}
    v, w = numbers.integers(-2, 3, (2, N)).astype(dtype)
    if dtype is float and seed % 4 == 0:
        w[1] = rng.choice([np.inf, np.nan])
    p, q = numbers.integers(-N, N, (2, N))
    U = numbers.integers(-2, 3, (N, 2)).astype(dtype)
    lines = [expand(rng, "statement", 2) for _ in range(rng.randint(0, 4))]
    lines.append(f"result = {expand(rng, 'last', 3)}, {expand(rng, 'last', 2)}")
    try:
        check("\n".join(lines), HELPER, 8 * N * N - 1, v=v, w=w, p=p, q=q, U=U, n=N, **inputs)
    except GraphModeError as error:
        assert any(reason in str(error) for reason in REFUSALS), "\n".join(lines)
