"""Lists, tuples, ranges, numbers and 0-d arrays, where NumPy would make an array of them."""

import numpy as np
import pytest
from emulator import emulated
from ops.sweeps import agrees, edges
from oracle import check

from jupyter_graphmode.ops.primitives.arrays import LIBRARY

SETUP = """
x, f, dt = 1.5, np.float64(2.25), np.dtype(float)
v, n, M = np.arange(1.0, 7), np.arange(6), np.arange(42.0).reshape(7, 6)
w, L, z = v[::-1].copy(), [1.0, 2.0, 4.0], np.array(0.5)
"""
NATIVE = """
    np.min([1.0,x*i]) np.max((1,x*i)) np.mean([x,i]) np.sum([v,w],axis=0) np.argmax([x,i,2])
    np.sqrt([x,i]) np.dot([x,i],[1,2]) np.linalg.norm((x,i)) v[:2]*(x,i) np.clip([x,i],0,2)
    np.where([True,i>2],1,0) np.interp(x*i,[0,2,9],[1,2,5]) np.interp(x*i,L,fp=L) np.zeros_like(L)
    np.polyval([1.0,2.0],x*i) np.diag([x,i]) np.matmul([[x,0],[0,i]],v[:2]) np.append(L,i)
    np.average(L,weights=L) np.sum(range(i)) np.array(range(i),float) np.transpose([v,w])
    np.size(x) np.ndim(x) np.shape(f) np.size(M,0) np.isscalar(x) np.isscalar(v)
    np.nextafter(x*i,np.inf) np.isfinite(x) np.asarray((x,i),dtype=dt) np.asarray((f,i),np.float32)
    np.max(x) np.any(x>i) np.atleast_1d(x*i) np.repeat(x,i) np.dot(x,i) np.round(i) np.sinc(x*i)
    f.item() v.item(i) v[:1].item() M.item(i,1) f.astype(int) f.copy() f.round(1) f.sum() f.shape
    np.nan_to_num(x) np.take(v,i) np.dot(M[:i].T,v[:i]) np.linalg.norm(v-i,1) np.outer(M,v)
    np.linalg.norm(M-i,np.inf,axis=1) np.linalg.norm(M,'fro') np.clip(M,w,5*i) np.copyto(w,v*i)
    np.ascontiguousarray(M.T) np.ascontiguousarray(v) v.astype(float,copy=False) np.diag(v,2)
    np.diag(v,-1) np.diag(M,k=-2) np.diag(M,1) np.unravel_index(i,(2,3)) np.ptp(v) np.delete(v,-i)
    np.ravel_multi_index((1,i),M.shape) np.argwhere(v>i) np.ones((5,3,3))@M[:3,:3]
    np.rot90(M) np.rot90(M,2) np.rot90(M,-1) np.rot90(M,4) np.trace(M,i-3) np.diag(v,i-3)
    np.asarray(x*i) np.array(i)+1 np.where(x>i,1.0,2)*2 np.zeros_like(x) np.asarray(z) z*v z**i
    np.maximum(i,z) math.sqrt(z) float(z) z[()] z.item() z.ndim np.array([z,i]) np.sum(z)
"""


@pytest.mark.parametrize("expression", NATIVE.split())
def test_compiles_with_no_call_to_numpy(expression):
    with emulated():
        got = check(f"for i in range(1, 5): y = {expression}", SETUP, exact=False)
    graphs = (one.graph for one in got.report.specialisations)
    assert not got.report.exits
    assert not any(node.op is LIBRARY for graph in graphs for node in graph.walk())


def test_a_0_d_array_changes_in_place():
    source = """
    alias = z
    for i in range(6):
        z += v[i]
        t = u = np.where(z > 5, z, -i)
        t *= 2
        w[i] = u
        z[...] = z / 2
    """
    check(source, SETUP)


@pytest.mark.parametrize(
    "expression",
    [
        "np.atleast_1d(z)",
        "np.sum([v, x])",
        "(1, 2) - i",
        "np.max(x, axis=1)",
        "np.array(range(0))",
        "np.average(L, weights=[0.0, 0, 0])",
        "np.unravel_index(2 * i, (2, 3))",
        "v.item()",
        "x.item()",
        "z[0]",
    ],
)
def test_what_numpy_must_do(expression):
    with emulated():
        check(f"for i in range(1, 5): y = {expression}", SETUP, native=False)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
def test_clip_between_arrays_at_the_edges(dtype):
    a, low, high = (grid.copy() for grid in np.meshgrid(*[edges(dtype)] * 3))
    for bounds in ("low, high", "low, high.max()", "low[0, 0, 0], high[0, 0]", "low.T, high.T"):
        assert agrees(f"y = np.clip(a, {bounds})", a=a, low=low, high=high)
