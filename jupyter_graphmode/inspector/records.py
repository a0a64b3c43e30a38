"""Records values and all the state that they reach, so that another process can compare them.

A record holds only numbers, text, arrays and the classes below. Loading one runs no user's code.
"""

import collections
import copyreg
import random
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from ..frontend.cpython.codegen import all_code
from ..frontend.cpython.variables import read_cell
from ..ops.inputs.ownership import is_installed, is_users
from ..runtime.checking.differences import difference, has_equality
from ..runtime.checking.snapshots import attributes

_ATOMS = frozenset({bool, bytes, complex, float, int, range, str, types.NoneType})
_GENERATORS = np.random.Generator | np.random.BitGenerator | np.random.RandomState | random.Random
_METHODS = (types.FunctionType, staticmethod, classmethod, property)
_ORDER = ("same", "close", "unknown", "different")

Verdict = tuple[str, str]


class Compound(NamedTuple):
    kind: str
    parts: list[Any]
    doubt: str = ""  # why other parts need not mean another value


class Opaque(NamedTuple):
    kind: str


class Recorder:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._records: dict[int, tuple[Any, Any]] = {}  # by `id`, with the object kept alive
        self._names: list[str] = []

    def variables(self, names: Iterable[str]) -> dict[str, Any]:
        """Those named, and each that the user's functions met so far may use."""
        found: dict[str, Any] = {}
        self._names[:0] = names
        for name in self._names:
            if name in self._namespace and name not in found:
                found[name] = self.record(self._namespace[name])
        return found

    def record(self, value: Any) -> Any:
        if type(value) in _ATOMS:
            return value
        if id(value) not in self._records:
            kind = type(value).__name__
            self._records[id(value)] = value, Compound(kind, [])  # what a cycle leads back to
            try:
                self._records[id(value)] = value, self._record(value, kind)
            except Exception:  # it does not pickle, or it nests too deeply
                self._records[id(value)] = value, Opaque(kind)
        return self._records[id(value)][1]

    def _record(self, value: Any, kind: str) -> Any:
        def compound(parts: Iterable[Any], doubt: str = "") -> Compound:
            return Compound(kind, list(map(self.record, parts)), doubt)

        is_numeric = isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject
        if is_numeric and type(value).__module__ == "numpy":
            return np.asarray(value) if isinstance(value, np.ndarray) else value
        if isinstance(value, np.ndarray):
            data = np.asarray(value)
            return compound([data if is_numeric else data.tolist(), attributes(value)])
        if scipy.sparse.issparse(value):
            return Compound(kind, [scipy.sparse.csr_array(value)])
        if type(value) in (list, tuple, collections.deque):
            return compound(value)
        if type(value) is dict:
            return compound(part for item in value.items() for part in item)
        if type(value) in (set, frozenset):
            return compound(sorted(value, key=repr))
        if isinstance(value, types.ModuleType):
            is_own = not _is_library(value) and vars(value) is not self._namespace
            return compound([value.__name__, _public(vars(value)) if is_own else None])
        if isinstance(value, type):
            return compound([value.__name__, *_members(value)])
        if isinstance(value, types.MethodType):
            return compound([value.__func__, value.__self__])
        if isinstance(value, types.FunctionType):
            if not is_users(value):
                return compound([value.__qualname__, getattr(value, "__wrapped__", None)])
            doubt = "has other code, of which only the calls that were made are compared"
            code = Compound("code", list(_text_of(value.__code__)), doubt)
            return Compound(kind, [code, self.record(self._state_of(value))])
        reduce: Any = copyreg.dispatch_table.get(type(value))
        parts = reduce(value) if reduce else value.__reduce_ex__(4)
        if isinstance(parts, str):
            return compound([parts, getattr(value, "__wrapped__", None)])
        has_value = has_equality(type(value)) or isinstance(value, _GENERATORS)
        doubt = f"has a {kind}, which cannot be compared" * (
            _is_library(type(value)) and not has_value
        )
        state = [*parts[1:3], *(list(items or ()) for items in parts[3:5])]
        return compound([type(value), *state], doubt)

    def _state_of(self, function: types.FunctionType) -> list[Any]:
        names = names_in_code(function.__code__)
        if function.__globals__ is self._namespace:
            self._names += names
            names = []
        return [
            [read_cell(cell) for cell in function.__closure__ or ()],
            function.__defaults__,
            function.__kwdefaults__,
            _public(vars(function)),
            {name: function.__globals__[name] for name in names if name in function.__globals__},
        ]


def _members(kind: type) -> Iterator[Any]:
    """The methods and data that the user gave a class."""
    for base in kind.__mro__:
        for name, member in () if _is_library(base) else vars(base).items():
            if isinstance(member, _METHODS):
                yield getattr(member, "fget", None) or getattr(member, "__func__", member)
            elif not hasattr(type(member), "__get__") and not name.startswith(("__", "_abc_")):
                yield name, member


def _is_library(owner: type | types.ModuleType) -> bool:
    name = owner.__module__ if isinstance(owner, type) else owner.__name__
    path = getattr(sys.modules.get(name), "__file__", None)
    return name != "__main__" and (not path or is_installed(path))


def _public(names: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in names.items() if not name.startswith("__")}


def names_in_code(code: types.CodeType) -> list[str]:
    return [name for one in all_code(code) for name in one.co_names]


def _text_of(code: types.CodeType) -> Iterator[str]:
    yield code.co_code.hex() + repr(code.co_names)
    for one in code.co_consts:
        yield from _text_of(one) if isinstance(one, types.CodeType) else [repr(one)]


def verdict(old: Any, new: Any) -> Verdict:
    """The worst that is found between two records."""
    known: dict[tuple[int, int], Verdict] = {}

    def compare(old: Any, new: Any) -> Verdict:
        if (was := _kind_of(old)) != (now := _kind_of(new)):
            return "different", f"was {was}, is {now}"
        if Opaque in (type(old), type(new)):
            return "unknown", f"has a {was}, which cannot be compared"
        if type(old) is not Compound:
            return _of_data(old, new)
        if (key := (id(old), id(new))) not in known:
            found = "different", "differs in length"
            if len(old.parts) == len(new.parts):
                verdicts = map(compare, old.parts, new.parts)
                found = max(verdicts, key=lambda one: _ORDER.index(one[0]), default=("same", ""))
            known[key] = ("unknown", old.doubt) if old.doubt and found[0] != "same" else found
        return known[key]

    return compare(old, new)


def _kind_of(record: Any) -> str:
    return record.kind if isinstance(record, Compound | Opaque) else type(record).__name__


def _of_data(old: Any, new: Any) -> Verdict:
    if type(old) in _ATOMS and old == new:
        return "same", ""
    if scipy.sparse.issparse(old):
        if (old.shape, old.dtype) != (new.shape, new.dtype):
            return "different", f"was {old.dtype}{list(old.shape)}, is {new.dtype}{list(new.shape)}"
        places = (abs(old) + abs(new)).nonzero()
        old, new = (np.ravel(one[places]) if len(places[0]) else 0 for one in (old, new))
    if found := difference(new, old, inputs=()):
        return "different" if found.is_serious else "close", found.text
    return "same", ""
