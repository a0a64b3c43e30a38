"""What a hooked function takes along when cloudpickle sends it to another process.

A worker may unpickle a function anew for each task. The copies are given the code object that came
first, whose hooks hold the work counted and the machine code, so a worker compiles only once. The
notebook's text is not on the worker, so each helper takes its own lines with it.
"""

import ast
import collections
import dis
import functools
import itertools
import linecache
import types
import uuid
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ...frontend.cpython.codegen import first_line_number, nested_code
from ...frontend.cpython.variables import read_cell
from ..tiering.accounts import nudge_hooks

_REMEMBERED = 1024
_MAX_ITEMS = 256  # of a container that may hold functions or layers; a longer one holds data
_PICKLING = ("__getstate__", "__reduce__", "__reduce_ex__")
_WRAPPERS: dict[type, tuple[str, ...]] = {
    types.MethodType: ("__func__", "__self__"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset"),
    functools.partial: ("func", "args", "keywords"),
}


class SourceRecord(NamedTuple):
    function: types.FunctionType
    token: str  # the same for each copy of its code
    filename: str  # cloudpickle may leave it out
    first_line: int
    lines: list[str]  # the top-level statement that defines it


_first_copies: collections.OrderedDict[str, types.CodeType] = collections.OrderedDict()


def source_records(function: types.FunctionType) -> list[SourceRecord]:
    """For the function, and for those of the notebook that cloudpickle sends with it."""
    functions, pending, seen = [function], [*_used_by(function)], {id(function)}
    while pending:
        if id(value := pending.pop()) not in seen:
            seen.add(id(value))
            pending += _parts(value)
            if type(value) is types.FunctionType and value.__module__ == "__main__":
                functions.append(value)
    return [
        SourceRecord(one, *_location(one.__code__, one.__code__.co_filename)) for one in functions
    ]


def restore(records: list[SourceRecord]) -> None:
    for function, token, filename, first_line, lines in records:
        code = _first_copies.get(token)
        if not code:
            _add_lines(filename, first_line, lines)
            code = _first_copies.setdefault(token, _in_file(function.__code__, filename))
        function.__code__ = code
    while len(_first_copies) > _REMEMBERED:
        _first_copies.popitem(last=False)
    nudge_hooks()  # no cell comes by to wake them


def _in_file(code: types.CodeType, filename: str) -> types.CodeType:
    constants = (_in_file(c, filename) if type(c) is types.CodeType else c for c in code.co_consts)
    return code.replace(co_filename=filename, co_consts=tuple(constants))


def _parts(value: Any) -> Iterable[Any]:
    """What is pickled with the value and may lead to more of the notebook's functions."""
    kind = type(value)
    if kind in (list, tuple, dict):
        return itertools.islice(value.values() if kind is dict else value, _MAX_ITEMS)
    if kind in _WRAPPERS:
        return [getattr(value, name) for name in _WRAPPERS[kind]]
    if kind is types.FunctionType:
        return _used_by(value) if value.__module__ == "__main__" else ()
    if issubclass(kind, type):
        return [*value.__bases__, *vars(value).values()] if value.__module__ == "__main__" else ()
    if kind.__module__ != "__main__":
        return ()
    sends_its_attributes = all(getattr(kind, name) is getattr(object, name) for name in _PICKLING)
    return [kind, *getattr(value, "__dict__", {}).values()] if sends_its_attributes else [kind]


def _used_by(function: types.FunctionType) -> Iterator[Any]:
    yield from map(function.__globals__.get, _globals_in(function.__code__))
    yield from map(read_cell, function.__closure__ or ())
    yield from (function.__defaults__, function.__kwdefaults__)


@functools.lru_cache(maxsize=_REMEMBERED)
def _globals_in(code: types.CodeType) -> frozenset[str]:
    names = (one.argval for one in dis.get_instructions(code) if one.opname == "LOAD_GLOBAL")
    return frozenset(names).union(*map(_globals_in, nested_code(code)))


# Code objects from different files can be equal, so the file is part of the key.
@functools.lru_cache(maxsize=_REMEMBERED)
def _location(code: types.CodeType, filename: str) -> tuple[str, str, int, list[str]]:
    lines, token = linecache.getlines(filename), uuid.uuid4().hex
    try:
        statements = ast.parse("".join(lines)).body
    except SyntaxError:
        statements = []
    for statement in statements:
        first, last = first_line_number(statement), statement.end_lineno or 0
        if first <= code.co_firstlineno <= last:
            return token, filename, first, lines[first - 1 : last]
    return token, filename, 1, []


def _add_lines(filename: str, first_line: int, lines: list[str]) -> None:
    text, stop = list(linecache.getlines(filename)), first_line - 1 + len(lines)
    if lines and not "".join(text[first_line - 1 : stop]).strip():
        text += ["\n"] * (stop - len(text))
        text[first_line - 1 : stop] = lines
        linecache.cache[filename] = sum(map(len, text)), None, text, filename
