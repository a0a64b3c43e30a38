"""Seeded programs of expressions and writes agree with their dense run.

Set GRAPHMODE_TEST_SEEDS=START:STOP for a longer run.
"""

import os
import random

import numpy as np
import pytest
from dense_oracle import KINDS, check, expander, untidy

SEEDS = range(*map(int, os.environ.get("GRAPHMODE_TEST_SEEDS", "0:80").split(":")))
N = 6

# M is a matrix, V a vector, S a number, K a mask, I an index and X an axis. Every value is a small
# dyadic number until the last step, so rounding cannot turn a comparison.
GRAMMAR = {
    "M": """
        A; B; C; D; A; B; (<M> + <M>); (<M> - <M>); (<M> * <M>); (<M> @ <M>); <M>.T; (-<M>);
        (<M> * <S>); (<S> * <M>); (<M> + <S>); (<S> - <M>); (<M> / 2); (<M> ** 2); abs(<M>);
        (<M> * <V>); (<V>[:, None] * <M>); (<M> - <V>); np.maximum(<M>, <M>);
        np.minimum(<M>, <S>); np.where(<K>, <M>, <M>); np.where(<K>, <M>, 0);
        np.where(<K>, 0, <M>); (<K> * <M>); np.triu(<M>, <I>); np.tril(<M>); np.dot(<M>, <M>);
        <M>.dot(<M>); <M>[p]; <M>[:, p]; <M>[::-1]; <M>[np.ix_(p, q)]; np.diag(<V>);
        np.outer(<V>, <V>); (<M> * (U @ U.T)); <M>.copy(); np.clip(<M>, -1, 2); np.sign(<M>);
        <M>.astype(float); np.einsum('ij,kj->ik', <M>, <M>);
        np.einsum('ij,j,i->ji', <M>, <V>, <V>); np.linalg.matrix_power(<M>, 2); <M>.conj();
        <M>.real; np.vstack([<M>, <M>])[::2]; np.hstack([<M>, <M>])[:, 3:-3];
        np.kron(<M>[:2, :3], <M>[:3, :2]); np.roll(<M>, <I>, axis=<X>);
        <M>.reshape(4, 9).reshape(6, -1).copy(); (<M> if <S> > 0 else <M>); twice(<M>);
        np.zeros_like(<M>); np.cumsum(<M>, axis=<X>); np.round(<M>); (<M> // 2);
        (<M> - <M>.max(axis=<X>, keepdims=True)); sum([<M>, <M>])""",
    "K": """
        (<M> > 0); (<M> != 0); (<M> == 0); (<M> < <S>); (<M> >= <M>); (~<K>); (<K> & <K>);
        (<K> | <K>); np.isnan(<M>); (abs(<M>) > <V>); (A > 1); (B != 0)""",
    "V": """
        v; w; v; (<M> @ <V>); (<V> @ <M>); <M>.sum(axis=<X>); np.max(<M>, axis=<X>); <M>[<I>];
        <M>.min(<X>); <M>[:, <I>]; np.diag(<M>); <M>[p, q]; np.count_nonzero(<M>, axis=<X>);
        <M>.argmax(axis=<X>); np.argmin(<M>, <X>); np.einsum('ij,ij->j', <M>, <M>);
        <K>.sum(<X>); np.array([row.sum() for row in <M>]); np.linalg.norm(<M>.real, 1, <X>)""",
    "S": """
        2; 0; -1.5; 0.5; <M>.sum(); <M>.max(); <M>[<I>, <I>]; np.trace(<M>); len(<M>);
        <K>.sum(); <M>[<K>].sum(); <M>.argmax(); <M>.size; (<V> @ <M> @ <V>); <M>[<I>][<I>]""",
    "I": "0; 1; -1; 3; -2",
    "X": "0; 1; -1",
    "last": """
        <M>; <M>; <V>; <S>; <K>; np.exp(<M> / 64) - 1; np.cos(<M>); <M> / abs(<M>);
        <M> / abs(<V>); np.sqrt(abs(<M>)); <M>.mean(axis=<X>); np.var(<M>, axis=<X>);
        <M>.std(); np.nonzero(<M>); np.linalg.norm(<M>); np.linalg.norm(<M>, np.inf);
        <K>.any(axis=<X>); np.all(<K>); np.allclose(<M>, <M>);
        <M> / abs(<M>).sum(axis=1, keepdims=True); np.log(<M>); np.vdot(<M>, <M>)""",
    "statement": """
        C = <M>; D = <M>; C = <M>; v = <V>; A[<I>, <I>] = <S>; B[<I>] = <V>; C[<K>] = <S>;
        A[:, <I>] = <S>; C[p, q] = <V>; B[1:3] = <M>[:2]; A[p[:3]] = 0; C += <M>; B *= <S>;
        A -= A.T; D[<I>][<I>] = 2; v[<I>] = 3; v *= 2; C[p[:2], :2] += 1;
        np.fill_diagonal(C, <S>); D.T[1] *= 2; A[np.ix_(p, q)] = <M>; np.add.at(B, (p, q), 1);
        D[2].sort()""",
}
expand = expander(GRAMMAR)
HELPER = "def twice(M):\n    return M + M\n"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_program_agrees_with_its_dense_run(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    dtype = rng.choice([float, float, float, np.int64])
    inputs = {
        name: untidy(numbers, (N, N), rng.choice(KINDS[:6] + KINDS), dtype) for name in "ABCD"
    }
    v, w = numbers.integers(-2, 3, (2, N)).astype(dtype)
    if dtype is float and seed % 4 == 0:
        w[1] = rng.choice([np.inf, np.nan])
    p, q = numbers.integers(-N, N, (2, N))
    lines = [expand(rng, "statement", 3) for _ in range(rng.randint(0, 4))]
    lines.append(f"result = {expand(rng, 'last', 4)}, {expand(rng, 'last', 3)}")
    if seed % 3 == 0:  # where no format is known beforehand
        head = "def run(A, B, C, D, v):"
        lines = [head, *(f"    {line}" for line in lines), "    return result"]
        lines.append("result = run(A, B, C, D, v)")
    U = numbers.integers(-2, 3, (N, 1)).astype(dtype)
    check("\n".join(lines), HELPER, v=v, w=w, p=p, q=q, U=U, **inputs)
