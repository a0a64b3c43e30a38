"""Pure functions with no typed rule, which native code calls back to Python for."""

import builtins
import contextlib
import functools
import gc
import inspect
import re
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import Node
from .. import aggregates
from ..builder import Builder
from ..containers import heap
from ..inputs.ownership import is_plain_class, is_users
from ..numpy.library import Sealed, arguments_of, call_library
from ..values import Display, ObjectRef, Static, Value, rebuilt

_BUILT_IN = tuple(getattr(builtins, name) for name in ("ascii", "bin", "format", "hex", "oct"))
_MODULES = re.compile(
    r"c?math|statistics|numpy(\.linalg)?|scipy\.(linalg|ndimage|signal|spatial|special)\.(_.*|distance)"
)
_WITH_EFFECTS = re.compile("copyto|from|gen|get|info|load|place|put|save|set|show")
_UNSAFE_PARAMETERS = {"random_state", "rng", "seed"}
_FUNCTIONS: Any = types.FunctionType, types.BuiltinFunctionType, type(np.sum)
_CLASSES = ("numpy.polynomial.", "scipy.interpolate.", "scipy.spatial.")
_MAX_PARTS = 200  # of a sealed object


def require_gain(b: Builder, name: str) -> None:
    """In a branch, a side exit serves as well and adds nothing to compile, unless it copies."""
    is_exit_cheap = not (b.entry.has_containers or b.entry.exits_copy_arrays)
    if not b.entry.may_call_python or (b.at.is_conditional and is_exit_cheap):
        raise Declined(f"{name} is left to Python")


def as_argument(b: Builder, value: Value) -> Value:
    """With whatever may change from one entry to the next on the heap."""
    if type(value) in (tuple, Display):
        return rebuilt(type(value), [as_argument(b, part) for part in value])
    return heap.on_heap(b, value) if isinstance(value, ObjectRef) else value


def call_back(
    b: Builder,
    name: str,
    function: Callable[..., Any],
    args: Sequence[Value],
    keywords: Mapping[str, Value] | None = None,
    like: Any = None,
) -> Value:
    require_gain(b, name)
    named = {key: as_argument(b, value) for key, value in (keywords or {}).items()}
    return call_library(
        b, function, as_argument(b, tuple(args)), named, like=like, keeps_extents=True
    )


def is_pure(function: Any) -> bool:
    """Whether this is a function of a library that only computes its result."""
    if isinstance(function, np.ufunc):
        return function.types != ["O" * function.nin + "->" + "O" * function.nout]  # the user's
    if not isinstance(function, _FUNCTIONS) or is_users(function):
        return False
    is_listed = _MODULES.fullmatch(str(function.__module__))
    return function in _BUILT_IN or bool(is_listed and not _WITH_EFFECTS.match(function.__name__))


def _calling(name: str) -> Callable[..., Any]:
    def call(owner: Any, /, *args: Any, **keywords: Any) -> Any:
        return getattr(owner, name)(*args, **keywords)

    call.__name__ = name
    return call


def pure_method(owner: Value, name: str) -> Value:
    """Of a value that cannot change, such as a string."""
    return aggregates.bound(functools.partial(_call_method, name), owner)


def _call_method(name: str, b: Builder, owner: Value, args: Any, keywords: Any) -> Value:
    return call_back(b, f"`.{name}`", _calling(name), [owner, *args], keywords)


def is_evaluator(value: Value, name: str) -> bool:
    """Whether it is an interpolator, a polynomial or a search tree, and the method only asks it."""
    if not isinstance(value, ObjectRef) or not callable(getattr(value.kind, name, None)):
        return False
    is_listed = value.kind is np.poly1d or value.kind.__module__.startswith(_CLASSES)
    return is_listed and name in ("__call__", "query", "find_simplex", "ev", "integrate")


def evaluator_method(b: Builder, owner: ObjectRef, name: str) -> Value:
    b.entry.sealed[owner.source] = _is_sealed
    if not _is_sealed(b.entry.objects[owner.source]):
        raise Declined(f"a `{owner.kind.__name__}` that holds objects of yours is not compiled")
    return pure_method(Sealed(owner), name)


def _is_sealed(owner: Any, *arrays: Any) -> bool:
    """Whether it leads to no code of the user's, and to none of these arrays."""
    parts, seen = [owner], {id(owner)}
    for part in parts:
        if is_users(part) or is_plain_class(type(part)) or len(parts) > _MAX_PARTS:
            return False
        if isinstance(part, np.ndarray) and any(np.may_share_memory(part, one) for one in arrays):
            return False
        if not isinstance(part, type | types.FunctionType | types.ModuleType):
            parts += (one for one in gc.get_referents(part) if id(one) not in seen)
            seen.update(map(id, parts))
    return True


def call_pure(
    b: Builder, function: Static | ObjectRef, name: str, args: Any, keywords: Any
) -> Value:
    live = (
        b.entry.pin_source(function.source) if isinstance(function, ObjectRef) else function.value
    )
    has_array = any(isinstance(one, Node) and one.is_array for one in args)
    if has_array and any(b.entry.signature.arrays_on_gpu()):  # or NumPy would run it on copies
        raise Declined(f"`{name}` is left to CuPy")
    with contextlib.suppress(ValueError):  # some built-in functions have no signature
        if not _UNSAFE_PARAMETERS.isdisjoint(inspect.signature(live).parameters):
            raise Declined(f"`{name}` is not compiled")
        arguments_of(b, live, args, keywords)
    return call_back(b, f"`{name}`", live, args, keywords)
