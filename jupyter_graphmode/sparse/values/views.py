"""Keeps what NumPy would make a view in step with its base.

A row, a slice or the transpose of a sparse matrix is a copy. Each is tracked while it lives: a
write to it is carried to its base, and a write to the base is carried to it. A dense one is
read-only between the rules' own writes, so a write that they do not see fails and is never lost.
"""

import contextlib
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ...ir.errors import GraphModeError
from ..context import refusal, settings
from .storage import Array, converted, is_sparse, is_storable, overwrite
from .structure.structured import cast, is_structured, overlay_of, replace


class _View(NamedTuple):
    reference: "weakref.ref[Any]"
    base: Any
    read: Callable[[Any], Any]  # from the base
    write: Callable[[Any, Any], None] | None  # to the base; None if NumPy's view is read-only


_VIEWS: dict[int, _View] = {}
_CHILDREN: dict[int, set[int]] = {}
_DENSE_BASES: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()


def tracked(
    view: Any, base: Any, read: Callable[[Any], Any], write: Callable[[Any, Any], None] | None
) -> Any:
    if isinstance(view, np.ndarray):
        view = view if view.base is None else view.copy()  # its own views must lead back to it
        view.flags.writeable = False
    key, parent = id(view), id(base)

    def forget(_: object, views: Any = _VIEWS, children: Any = _CHILDREN) -> None:
        children[parent].remove(key)
        if not children[parent]:
            del children[parent]
        del views[key]

    if isinstance(base, np.ndarray):
        _DENSE_BASES[parent] = base
    _CHILDREN.setdefault(parent, set()).add(key)
    _VIEWS[key] = _View(weakref.ref(view, forget), base, read, write)
    return view


def reshaped(
    view: Any, base: Any, read: Callable[[Any], Any], write: Callable[[Any, Any], None]
) -> Any:
    """NumPy reshapes by a view or by a copy, depending on the order of the elements in memory."""

    def refuse(*_: Any) -> None:
        raise refusal(
            "a write while `reshape` or `ravel` of a CSC matrix, a slice or a transpose is in use "
            "is not supported, since NumPy may have made a view or a copy",
            "take a `.copy()` of the reshaped array",
        )

    is_known = _is_in_order(base)
    return tracked(view, base, read, write) if is_known else tracked(view, base, refuse, refuse)


def _is_in_order(matrix: Any) -> bool:
    """Whether the dense array that it stands for has its rows one after another in memory."""
    return is_sparse(matrix) and matrix.format != "csc" and id(matrix) not in _VIEWS


def stands_alone(matrix: Any) -> bool:
    """Whether it can be given another shape in place."""
    return _is_in_order(matrix) and id(matrix) not in _CHILDREN


def assign(target: Any, value: Any) -> None:
    """Give a sparse or a structured matrix new elements. The one may become the other."""
    is_alone = id(target) not in _VIEWS and id(target) not in _CHILDREN
    if not is_structured(target) and not is_structured(value):
        overwrite(target, value)
    elif is_alone and is_sparse(value) and is_storable(target.dtype):
        replace(target, value.astype(target.dtype))
    elif is_structured(target) or (is_alone and target.format != "dok"):
        replace(target, cast(overlay_of(value), target.dtype))
    else:
        which = "a DOK matrix" if is_alone else "a sparse matrix, while a view of it is in use,"
        raise refusal(
            f"a write fills in {which} past the limit",
            "assign the result to a variable, as in `A = A - x`, or write to a `.copy()`",
        )


def fixed_outline(name: str) -> GraphModeError:
    return refusal(
        f"`{name}` cannot change this matrix's shape or dtype in place",
        "assign the result of `reshape`, `np.resize` or `view` to a variable",
    )


def _owner(value: Any) -> Any:
    is_view = isinstance(value, np.ndarray) and isinstance(value.base, np.ndarray)
    return value.base if is_view else value


def _named_arrays_under(array: Array) -> list[Array]:
    """The dense arrays that are treated as sparse, and that this one may be part of."""
    log = settings().log
    named = dict(log.named) if log else {}
    if _DENSE_BASES:
        named.update(item for item in _DENSE_BASES.items() if item[0] in _CHILDREN)
    return [one for one in named.values() if not is_sparse(one) and np.may_share_memory(one, array)]


def is_linked(array: Array) -> bool:
    """Whether a write to this dense array must reach a sparse one."""
    return id(_owner(array)) in _VIEWS or bool(_named_arrays_under(array))


def has_dense_links() -> bool:
    """Whether any writeable dense array is linked."""
    log = settings().log
    return not all(map(is_sparse, [*(log.named.values() if log else ()), *_DENSE_BASES.values()]))


@contextlib.contextmanager
def opened(target: Any) -> Iterator[None]:
    """Lets a tracked dense array be written."""
    owner = _owner(target)
    view = _VIEWS.get(id(owner))
    arrays = [owner, target] if view and view.write and isinstance(target, np.ndarray) else []
    for array in arrays:
        array.flags.writeable = True
    try:
        yield
    finally:
        for array in arrays:
            array.flags.writeable = False


def written(target: Any) -> None:
    """Carry a write up to the first base, and from there to all its views."""
    root = _owner(target)
    if not _VIEWS and not isinstance(root, np.ndarray):
        return
    while view := _VIEWS.get(id(root)):
        assert view.write
        view.write(view.base, root)
        root = view.base
    named = _named_arrays_under(root) if isinstance(root, np.ndarray) else []
    if named and _owner(target) is root and (log := settings().log):
        log.conversions.clear()  # one that nobody else holds is made again only if it is read
    for base in named or [root]:
        _refresh(base)


def _refresh(base: Any) -> None:
    for key in list(_CHILDREN.get(id(base), ())):
        view = _VIEWS.get(key)
        if view is None or (value := view.reference()) is None:
            continue
        if not isinstance(value, np.ndarray):
            assign(value, view.read(base))
        else:
            value.flags.writeable = True
            value[...] = view.read(base)
            value.flags.writeable = False
        _refresh(value)


def converted_view(value: Any, format: str) -> Any:
    """A matrix in that format that stays in step with the value; anything else as it is."""
    is_matrix = (type(value) is np.ndarray or is_sparse(value)) and value.ndim == 2
    if not is_matrix or not is_storable(value.dtype) or getattr(value, "format", "") == format:
        return value

    def write(base: Any, new: Any) -> None:
        if is_sparse(base):
            overwrite(base, new)
        else:
            with opened(base):
                base[...] = new.toarray()

    return tracked(converted(value, format), value, lambda base: converted(base, format), write)


def in_format(value: Any, format: str) -> Any:
    """A variable in the magic's line. Under the magic it is converted once."""
    log, key = settings().log, (id(value), format)
    if log is None:
        return converted_view(value, format)
    if key not in log.conversions and id(value) in log.named:
        log.conversions[key] = converted_view(value, format)
    return log.conversions.get(key, value)
