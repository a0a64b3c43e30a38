"""Sorting along an axis. Past the limit, only the ranks that a subscript takes are computed."""

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..context import fits
from ..values.storage import Matrix
from ..values.structure.overlays import Overlay
from ..values.structure.ranking import Ranked
from ..values.structure.structured import Structured, overlay_of
from .table import rule


def _ranked(a: Matrix, axis: Any, gives_places: bool) -> Any:
    is_small = fits(a.shape, a.dtype) and (not gives_places or fits(a.shape, np.intp))
    if is_small or axis is None or a.dtype.kind == "c":
        return NotImplemented
    is_down = normalize_axis_index(axis, 2) == 0
    source = overlay_of(a).T if is_down else overlay_of(a)
    ranked = Ranked(source, np.arange(source.shape[1]), gives_places, is_down)
    return Structured(Overlay.bare(a.shape, ranked))


def _define(whole: Any, partial: Any, gives_places: bool) -> None:
    """The methods `sort` and `partition` work in place."""

    @rule(whole, *["argsort"] * gives_places, structured=True)
    def sort(a: Matrix, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
        whole([0], kind=kind, stable=stable)  # NumPy checks these
        return _ranked(a, axis, gives_places)

    @rule(partial, *["argpartition"] * gives_places, structured=True)
    def partition(a: Matrix, kth: Any, axis: Any = -1) -> Any:
        if axis is not None:
            partial(np.zeros(a.shape[normalize_axis_index(axis, 2)], bool), kth)  # it checks `kth`
        return _ranked(a, axis, gives_places)


_define(np.sort, np.partition, gives_places=False)
_define(np.argsort, np.argpartition, gives_places=True)
