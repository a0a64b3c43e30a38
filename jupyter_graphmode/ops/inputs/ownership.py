"""Tells the user's own code from installed libraries."""

import abc
import enum
import functools
import site
import sys
import sysconfig
import types
import typing
from pathlib import Path

from ...frontend.cpython.source import hooked_source


@functools.lru_cache(maxsize=1024)
def is_installed(filename: str) -> bool:
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    libraries.append(str(Path(__file__).parents[2]))
    return filename.startswith("<frozen ") or any(map(Path(filename).is_relative_to, libraries))


def is_users(function: object) -> bool:
    """Whether this is a Python function from a notebook or a script, or one under `jit`."""
    if type(function) is not types.FunctionType:
        return False
    code = function.__code__
    return not is_installed(code.co_filename) or hooked_source(code) is not None


_HEAP_TYPE = 1 << 9  # the flag of a class that a `class` statement could have made
_SPECIAL = frozenset({"__new__", "__getattribute__", "__setattr__", "__del__"})
_INERT_BASES = object, abc.ABC, enum.Enum, typing.Generic
METACLASSES = type, abc.ABCMeta, enum.EnumType


def is_frozen(kind: type) -> bool:
    return bool(getattr(vars(kind).get("__dataclass_params__"), "frozen", False))


def is_plain_class(kind: type) -> bool:
    """A class of the user's whose objects are nothing but their attributes."""
    own = [base for base in kind.__mro__ if base not in _INERT_BASES]
    return bool(own) and type(kind) in METACLASSES and all(map(_adds_only_attributes, own))


def _adds_only_attributes(base: type) -> bool:
    module = base.__module__
    filename = getattr(sys.modules.get(module), "__file__", None) if module != "__main__" else None
    if not base.__flags__ & _HEAP_TYPE or module in sys.stdlib_module_names:
        return False
    special = _SPECIAL - {"__setattr__"} if is_frozen(base) else _SPECIAL
    special = special - {"__new__"} if type(base) is enum.EnumType else special
    return special.isdisjoint(vars(base)) and not (filename and is_installed(filename))
