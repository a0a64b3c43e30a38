"""Runs an operation that has no rule on dense copies, and carries back whatever it wrote."""

import contextlib
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ...rules.table import leaves
from ...values import views
from ...values.expressions import Expression, is_pending
from ...values.storage import Array, densified, is_sparse
from ...values.structure import structured


def needs_care(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return views.is_linked(value)
    return is_pending(value)


def _replaced(value: Any, copies: Mapping[int, Array]) -> Any:
    if type(value) in (list, tuple) and any(id(one) in copies for one in leaves(value)):
        return type(value)(_replaced(one, copies) for one in value)
    return copies.get(id(value), value)


def _checksum(array: Array) -> int:
    return zlib.crc32(np.ascontiguousarray(array).view(np.uint8).data)


def densely(function: Any, args: Sequence[Any], keywords: Mapping[str, Any], name: str) -> Any:
    why = f"`{name}` has no sparse rule for these arguments"
    special = {id(one): one for one in leaves([*args, *keywords.values()]) if needs_care(one)}
    copies = {key: _dense(one, why, name) for key, one in special.items()}
    watched = {
        key: _checksum(copies[key]) for key in special if type(special[key]) is not Expression
    }
    outlines = [(copy.shape, copy.dtype) for copy in copies.values()]
    try:
        with contextlib.ExitStack() as stack:
            for one in special.values():
                stack.enter_context(views.opened(one))
            named = {word: _replaced(one, copies) for word, one in keywords.items()}
            result = function(*(_replaced(one, copies) for one in args), **named)
    finally:
        if outlines != [(copy.shape, copy.dtype) for copy in copies.values()]:
            raise views.fixed_outline(name)
        for key, before in watched.items():
            if _checksum(copies[key]) != before:
                if is_pending(special[key]):
                    views.assign(special[key], copies[key])
                views.written(special[key])
    for key in watched:
        if result is copies[key]:
            return special[key]
        shown = [one for one in leaves([result]) if _shows(one, copies[key])]
        if shown and is_pending(special[key]):
            track = views.reshaped if name in ("ravel", "reshape") else views.tracked
            track(copies[key], special[key], _reader(why), views.assign)
        for view in shown if not copies[key].flags.writeable else ():
            getattr(view, "flags", copies[key].flags).writeable = False
    return result


def _reader(why: str) -> Callable[[Any], Array]:
    return lambda matrix: _dense(matrix, why)


def _dense(value: Any, why: str, name: str = "") -> Array:
    if type(value) is Expression:
        return np.asarray(value.dense(why, name))
    if structured.is_structured(value):
        return structured.densified(value.overlay, why, name)
    if not is_sparse(value):
        return np.asarray(value)
    array = densified(value, why, name)
    return array if array.base is None else array.copy()


def _shows(value: Any, array: Array) -> bool:
    shown = value.base if isinstance(value, np.flatiter) else value
    return isinstance(shown, np.ndarray) and np.may_share_memory(shown, array)
