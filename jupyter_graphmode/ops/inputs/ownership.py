"""Tells the user's own code from installed libraries, and which of those compile like it."""

import abc
import enum
import functools
import os
import site
import sys
import sysconfig
import types
import typing
from pathlib import Path

from ...frontend.cpython.source import hooked_source

_SCALAR_SEARCHES = "_minimize_scalar _check_unknown _recover is_finite bracket fminbound _endprint"
# Plain Python that runs in users' inner loops. Most other library code would only be typed in vain.
# Each is the start of a qualified name.
_TRANSPARENT = (
    *("_collections_abc", "collections.abc", "networkx.classes."),
    *(f"scipy.integrate._ivp.{name}" for name in ("base", "common", "rk")),
    "scipy.optimize._minimize.minimize_scalar",
    *(f"scipy.optimize._optimize.{name}" for name in _SCALAR_SEARCHES.split()),
)
# Their own loops become regions, since all that leads up to those is better left to Python.
_HOOKED = ("scipy.integrate._ivp.ivp",)


@functools.lru_cache(maxsize=1024)
def is_installed(filename: str) -> bool:
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    libraries.append(str(Path(__file__).parents[2]))
    path = Path(filename)
    if filename.startswith("<frozen ") or any(map(path.is_relative_to, libraries)):
        return True
    return path.is_absolute() and any(
        path.relative_to(folder).as_posix() in _installed_in(folder) for folder in path.parents
    )


@functools.lru_cache(maxsize=256)
def _installed_in(folder: Path) -> set[str]:
    """The files that an installer has recorded, as `pip --target` does."""
    lines = (one.read_bytes().splitlines() for one in folder.glob("*.dist-info/RECORD"))
    return {os.fsdecode(line.partition(b",")[0]) for record in lines for line in record}


def is_users(function: object) -> bool:
    """Whether this is a Python function from a notebook or a script, or one under `jit`."""
    if type(function) is not types.FunctionType:
        return False
    code = function.__code__
    path = code.co_filename
    if path.startswith("<") and function.__module__ != "__main__":  # a library may have made it
        path = getattr(sys.modules.get(function.__module__), "__file__", None) or path
    return not is_installed(path) or hooked_source(code) is not None


def is_transparent(function: object) -> bool:
    """Whether inference inlines this function."""
    if type(function) is not types.FunctionType:
        return False
    name = f"{function.__globals__.get('__name__')}.{function.__code__.co_qualname}"
    return name.startswith(_TRANSPARENT) or is_users(function)


def is_solver(filename: str) -> bool:
    """A solver's steps magnify the last bit of each sum, which its user did not even write."""
    return is_installed(filename) and "scipy" in Path(filename).parts


def takes_hooks(function: object) -> bool:
    """Whether a call from hooked code goes to a clone of this function."""
    is_function = type(function) is types.FunctionType
    return is_users(function) or (is_function and function.__module__ in _HOOKED)


_HEAP_TYPE = 1 << 9  # the flag of a class that a `class` statement could have made
_SPECIAL = frozenset({"__getattribute__", "__setattr__", "__del__"})
_INERT_BASES = object, abc.ABC, enum.Enum, typing.Generic
METACLASSES = type, abc.ABCMeta, enum.EnumType


def is_frozen(kind: type) -> bool:
    return bool(getattr(vars(kind).get("__dataclass_params__"), "frozen", False))


def is_plain_class(kind: type) -> bool:
    """A class with transparent methods, whose objects are nothing but their attributes."""
    own = [base for base in kind.__mro__ if base not in _INERT_BASES]
    return bool(own) and type(kind) in METACLASSES and all(map(_adds_only_attributes, own))


def _adds_only_attributes(base: type) -> bool:
    special = _SPECIAL - {"__setattr__"} if is_frozen(base) else _SPECIAL
    if not base.__flags__ & _HEAP_TYPE or not special.isdisjoint(vars(base)):
        return False
    module = str(base.__module__)
    if module == "__main__" or f"{module}.{base.__qualname__}".startswith(_TRANSPARENT):
        return True
    filename = getattr(sys.modules.get(module), "__file__", None)
    return module not in sys.stdlib_module_names and not (filename and is_installed(filename))
