"""Keeps views as views where a network is copied or pickled. NumPy would copy each by itself."""

import collections
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, Any]


class View(NamedTuple):
    """The arguments for which `np.ndarray` makes the view."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    owner: Array
    offset: int
    strides: tuple[int, ...]


def as_view(value: object) -> View | None:
    """None unless it shows a plain array whose copies have the same layout."""
    if type(value) is not np.ndarray or type(owner := value.base) is not np.ndarray:
        return None
    if not value.size or not owner.flags.forc or owner.dtype.hasobject:
        return None
    offset = value.ctypes.data - owner.ctypes.data
    return View(value.shape, value.dtype, owner, offset, value.strides)


def sharing_views(values: Iterable[object]) -> dict[int, View]:
    """By id, the views whose owner, or another view of it, is among the values too."""
    distinct = {id(value): value for value in values}
    views = {key: view for key, value in distinct.items() if (view := as_view(value))}
    users = collections.Counter([*distinct, *(id(view.owner) for view in views.values())])
    return {key: view for key, view in views.items() if users[id(view.owner)] > 1}
