"""Statistics of a matrix that is past the limit. Within it, NumPy computes them on a copy."""

import functools
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..context import fits
from ..values.expressions import Expression, forced
from ..values.storage import Matrix
from ..values.structure.structured import overlay_of
from . import products, reductions, shapes
from .table import rule


@rule(np.cov, structured=True)
def covariance(m: Matrix, *, rowvar: bool = True, bias: bool = False, ddof: Any = None) -> Any:
    variables = m if rowvar else shapes.transpose(m)
    count, observations = variables.shape
    freedom = observations - (int(not bias) if ddof is None else ddof)
    if (fits(m.shape, float) and fits((count, count), float)) or freedom <= 0 or count == 1:
        return NotImplemented
    if m.dtype.kind == "c":
        return NotImplemented
    means = reductions.mean(variables, 1, np.result_type(m.dtype, float), keepdims=True)
    centred = Expression(np.subtract, [variables, means]).value()
    return forced(Expression(np.divide, [products.matmul(centred, centred.T), freedom]))


@rule(np.corrcoef, structured=True)
def correlation(x: Matrix, *, rowvar: bool = True) -> Any:
    if (result := covariance(x, rowvar=rowvar)) is NotImplemented:
        return result
    deviations = np.sqrt(result.diagonal())
    scaled = Expression(
        np.divide, [Expression(np.divide, [result, deviations[:, None]]), deviations]
    )
    return Expression(np.clip, [scaled, -1, 1])


def _by_lines(function: Any, a: Matrix, axis: int, *, keepdims: bool = False) -> Any:
    if fits(a.shape, a.dtype) or not isinstance(axis, int):
        return NotImplemented
    overlay = overlay_of(a) if normalize_axis_index(axis, 2) else overlay_of(a).T
    result = overlay.by_blocks(functools.partial(function, axis=1), function.__name__)
    return np.expand_dims(result, axis) if keepdims else result


for _function in (np.median, np.nanmedian, np.nanstd, np.nanvar, np.ptp):
    rule(_function, structured=True)(functools.partial(_by_lines, _function))
