"""What the transformer knows of a value before the code runs.

Only "it holds nothing sparse" has to be sure, since the rules look at every other value when they
run. A sparse format is what is expected: `A * v` fills in if `v` turns out to hold an inf.
"""

from __future__ import annotations

import functools
import types
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ...rewrite.analysis.outside import is_users
from ..context import fits
from ..formats import FORMATS, ArgType
from ..values import views
from ..values.storage import arg_type_of, is_sparse
from ..values.structure.structured import is_structured

ARRAY_ATTRIBUTES = frozenset(name for name in dir(np.ndarray) if not name.startswith("_"))
ARRAY_METHODS = frozenset(name for name in ARRAY_ATTRIBUTES if callable(getattr(np.ndarray, name)))
DESCRIPTIONS = frozenset({"dtype", "ndim", "shape"})
SCIPYS_OWN = DESCRIPTIONS | {"data"}
SETTABLE = frozenset({"dtype", "flat", "imag", "real", "shape", "strides"})  # on an ndarray

_MAX_ITEMS, _MAX_NESTING = 16, 2
_ATOMS = (int, float, complex, str, bytes, range, slice, np.generic, np.dtype, types.NoneType)
_CONTAINERS = (list, tuple, dict, set, frozenset)


class Kind(NamedTuple):
    # Besides the formats: "dense"; "array" (dense, sparse or structured, a view of such a one, or
    # one that may pass the limit by broadcasting or by a wider dtype); "container" (a built-in one,
    # of anything); "function" and "any".
    formats: frozenset[str]
    items: tuple[Kind, ...] | None = None  # of a tuple

    @property
    def is_plain(self) -> bool:
        """Whether Python's own operations on it are right, and give something plain."""
        if self.items is not None:
            return all(item.is_plain for item in self.items)
        return self.formats <= {"dense"}

    @property
    def is_array(self) -> bool:
        """Whether it is a number or an array, sparse or not."""
        return self.is_plain or self.formats <= {"dense", "array", *FORMATS}

    @property
    def may_be_sparse(self) -> bool:
        return not self.formats <= {"dense", "container", "function"}

    @property
    def format(self) -> str:
        """The one format that is expected; '' if there is none."""
        return next(iter(self.formats)) if len(self.formats) == 1 else ""


def kind(format: str) -> Kind:
    return Kind(frozenset({format}))


NOTHING = Kind(frozenset())
DENSE, ARRAY, CONTAINER, FUNCTION, ANY = map(
    kind, ("dense", "array", "container", "function", "any")
)


def declared_kind(declared: ArgType) -> Kind:
    return DENSE if declared is ArgType.NONSPARSE else kind(declared.value)


def _nesting(one: Kind) -> int:
    return 0 if one.items is None else 1 + max(map(_nesting, one.items), default=0)


def tuple_of(items: Iterable[Kind]) -> Kind:
    whole = Kind(CONTAINER.formats, tuple(items))
    return whole if _nesting(whole) <= _MAX_NESTING else _flat(whole)


def _flat(one: Kind) -> Kind:
    return one if one.items is None else DENSE if one.is_plain else CONTAINER


def _joined(left: Kind, right: Kind) -> Kind:
    if NOTHING in (left, right):
        return left if right == NOTHING else right
    if left.items is not None and right.items is not None and len(left.items) == len(right.items):
        return tuple_of(map(_joined, left.items, right.items))
    return Kind(_flat(left).formats | _flat(right).formats)


def join(kinds: Iterable[Kind]) -> Kind:
    return functools.reduce(_joined, kinds, NOTHING)


def item_of(whole: Kind) -> Kind:
    if whole.items is not None:
        return join(whole.items)
    return DENSE if whole.is_plain else ARRAY if whole.is_array else ANY


def is_cythons(function: Any) -> bool:
    return "cython_function" in type(function).__name__


def library_of(value: Any) -> str:
    """The installed package that a module, a function or an object is from; '' for the user's."""
    if isinstance(value, types.ModuleType):
        name = value.__name__
    elif type(value) is types.MethodType:
        return library_of(value.__func__)
    elif type(value) is types.BuiltinFunctionType and value.__module__ is None:
        return library_of(value.__self__)
    else:
        named = isinstance(value, type | types.FunctionType | types.BuiltinFunctionType)
        owner = value if named or is_cythons(value) else type(value)
        if is_users(owner):
            return ""
        name = owner.__module__ or ""
    is_sparses = name.startswith(("scipy.sparse", "scipy._lib._sparse"))  # which has `issparse`
    return "scipy.sparse" if is_sparses else name.partition(".")[0].lstrip("_")


def kind_of(value: Any, nesting: int = _MAX_NESTING) -> Kind:
    if type(value) is np.ndarray:
        if value.dtype.hasobject:
            return ANY
        may_grow = value.ndim > 1 and (1 in value.shape or not fits(value.shape, complex))
        return ARRAY if may_grow or views.is_linked(value) else DENSE
    if is_structured(value):
        return ARRAY
    if isinstance(value, _ATOMS) or type(value) in (np.random.Generator, np.random.RandomState):
        return DENSE
    if is_sparse(value):
        return kind(arg_type_of(value).value)
    if type(value) is tuple and len(value) <= _MAX_ITEMS and nesting:
        return tuple_of(kind_of(item, nesting - 1) for item in value)
    if isinstance(value, type) and issubclass(value, _ATOMS):
        return DENSE
    if type(value) in _CONTAINERS:
        return CONTAINER
    return FUNCTION if isinstance(value, types.FunctionType | types.ModuleType | type) else ANY
