"""SciPy's functions. Each package is registered once the user has imported it."""

import functools
import sys
from types import ModuleType
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from ..builder import Builder
from ..numpy.array_likes import take_array_likes
from ..numpy.indexing import WHOLE, get_item
from ..numpy.library import arguments_of, call_library, library
from ..numpy.library_functions import define_transforms, like_argument, like_first, shaped
from ..numpy.operands import as_dtype, map_elements, need_array, readable
from ..numpy.reductions import reduce
from ..numpy.ufuncs import apply_ufunc
from ..numpy.zero_rank import ZeroRank
from ..primitives import elementwise as e
from ..registry import defines, once_imported
from ..values import Value, is_none, is_scalar, literal

# These run by SciPy's own loops. None of them raises or warns, unless `special.errstate` asks.
_SPECIAL = """
    beta betainc betaincc betaln binom chdtr chdtrc chdtri digamma entr erfc erfcinv erfcx erfinv
    exp1 expi expm1 exprel fdtr fdtrc gamma gammainc gammaincc gammainccinv gammaincinv gammaln i0
    i0e i1 i1e iv j0 j1 jv k0 k1 kl_div kv log1p log_expit log_ndtr logit ndtr ndtri pdtr pdtrc poch
    rel_entr stdtr stdtrit xlog1py xlogy y0 y1 yv
"""


def _is_quiet(_: object, special: ModuleType) -> bool:
    return all(how == "ignore" for error, how in special.geterr().items() if error != "memory")


def require_quiet(b: Builder) -> None:
    is_quiet = b.entry.load(None, _is_quiet, sys.modules["scipy.special"])
    if not b.static(is_quiet, "SciPy's error state"):
        raise Declined("`scipy.special.errstate` asks for errors or warnings")


def _special(ufunc: np.ufunc, b: Builder, /, *args: Value, out: Value = None) -> Node:
    require_quiet(b)
    return apply_ufunc(ufunc, b, *args, out=out)


@once_imported("scipy.special")
def _define_special(special: Any) -> None:
    e.elementwise(special.erf, cost=40, may_round=True, f="erf({0})")
    e.elementwise(
        special.expit, cost=30, may_round=True, f=lambda x, _: f"{x}(1) / ({x}(1) + exp(-{{0}}))"
    )
    for name in ("erf", "expit", *_SPECIAL.split()):
        ufunc = getattr(special, name)
        if isinstance(ufunc, np.ufunc):  # SCIPY_ARRAY_API wraps them
            defines(ufunc)(functools.partial(_special, ufunc))
            take_array_likes(ufunc, ufunc.nin)
    defines(special.logsumexp)(log_sum_exp)
    defines(special.softmax)(softmax)
    defines(special.log_softmax)(log_softmax)
    for function in (special.logsumexp, special.softmax, special.log_softmax):
        take_array_likes(function, 1)


def _floats(value: Value) -> Node:
    if need_array(value).dtype.kind != "f":
        raise Declined("this SciPy function is compiled for arrays of floats")
    return need_array(value)


def _along(b: Builder, ufunc: np.ufunc, array: Node, axis: Value) -> Node:
    """A reduction that broadcasts against the array."""
    return reduce(b, ufunc, array, axis, keepdims=len(array.shape) > 1 and not is_none(axis))


def log_sum_exp(b: Builder, /, a: Value, axis: Value = None, *, keepdims: Value = False) -> Node:
    """As in SciPy, the largest terms stay out of the sum, which `log1p` then takes."""
    array = _floats(a)
    top = _along(b, np.maximum, array, axis)
    is_top = apply_ufunc(np.equal, b, array, top)
    terms = apply_ufunc(np.exp, b, apply_ufunc(np.subtract, b, array, top))
    others = map_elements(
        b, e.SELECT, array.dtype, is_top, b.convert(literal(0), array.dtype), terms
    )
    count = reduce(b, np.add, as_dtype(b, is_top, array.dtype), axis, keepdims)
    share = apply_ufunc(np.divide, b, reduce(b, np.add, others, axis, keepdims), count)
    excess = apply_ufunc(np.add, b, apply_ufunc(np.log1p, b, share), apply_ufunc(np.log, b, count))
    result = apply_ufunc(np.add, b, excess, reduce(b, np.maximum, array, axis, keepdims))
    return get_item(b, result, WHOLE) if result.is_array else result  # SciPy's is a view


def softmax(b: Builder, /, x: Value, axis: Value = None) -> Node:
    shifted = apply_ufunc(np.subtract, b, x, _along(b, np.maximum, _floats(x), axis))
    terms = apply_ufunc(np.exp, b, shifted)
    return apply_ufunc(np.divide, b, terms, _along(b, np.add, terms, axis))


def log_softmax(b: Builder, /, x: Value, axis: Value = None) -> Node:
    top = _along(b, np.maximum, _floats(x), axis)
    zero = b.convert(literal(0), top.dtype)
    top = map_elements(b, e.SELECT, top.dtype, apply_ufunc(np.isfinite, b, top), top, zero)
    shifted = apply_ufunc(np.subtract, b, x, top)
    total = _along(b, np.add, apply_ufunc(np.exp, b, shifted), axis)
    return apply_ufunc(np.subtract, b, shifted, apply_ufunc(np.log, b, total))


@once_imported("scipy.fft")
def _define_fft(fft: Any) -> None:
    define_transforms(fft)
    library(fft.dct, fft.idct, fft.dctn, fft.idctn, fft.dst, fft.idst, fft.dstn, fft.idstn)


@once_imported("scipy.linalg")
def _define_linalg(linalg: Any) -> None:
    # Not `solve`, `inv` or `lu_factor`, which warn of a matrix that is nearly singular.
    shaped(like_first, linalg.cholesky, linalg.expm)
    library(linalg.lu_solve, linalg.solve_triangular)
    library(linalg.solve_banded, linalg.eigh, linalg.svd, linalg.qr)
    defines(linalg.cho_factor)(functools.partial(_cholesky_factor, linalg.cho_factor))
    defines(linalg.cho_solve)(functools.partial(_cholesky_solution, linalg.cho_solve))


def _cholesky_factor(function: Any, b: Builder, /, *args: Value, **keywords: Value) -> Value:
    """From SciPy 1.18, the flag that comes with the factor is a 0-d array."""

    @functools.wraps(function)
    def with_a_number(*args: Any, **keywords: Any) -> Any:
        factor, flag = function(*args, **keywords)
        return factor, flag[()]

    arguments_of(b, function, args, keywords)
    if not isinstance(function(np.eye(2))[1], np.ndarray):
        return call_library(b, function, args, keywords)
    factor, flag = call_library(b, with_a_number, args, keywords)
    return factor, ZeroRank.of(b, flag) if is_scalar(flag) else flag


def _cholesky_solution(function: Any, b_: Builder, /, *args: Value, **keywords: Value) -> Value:
    given = arguments_of(b_, function, args, keywords)
    if type(pair := given["c_and_lower"]) is tuple:
        given["c_and_lower"] = tuple(readable(one, b_) for one in pair)
    return call_library(b_, function, (), given)


@once_imported("scipy.ndimage")
def _define_ndimage(ndimage: Any) -> None:
    names = "convolve convolve1d correlate gaussian_filter laplace sobel uniform_filter"
    shaped(like_argument("input"), *(getattr(ndimage, name) for name in names.split()))


@once_imported("scipy.signal")
def _define_signal(signal: Any) -> None:
    library(signal.convolve2d, signal.correlate2d, signal.lfilter)


@once_imported("scipy.spatial.distance")
def _define_distance(distance: Any) -> None:
    library(distance.cdist, distance.pdist)
