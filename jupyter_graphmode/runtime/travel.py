"""What a hooked function takes along when cloudpickle sends it to another process.

A worker may unpickle a function anew for each task. The copies are given the code object that came
first, whose hooks hold the work counted and the machine code, so a worker compiles only once. The
notebook's text is not on the worker, so each helper takes its own lines with it.
"""

import ast
import collections
import functools
import linecache
import types
import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..frontend.codegen import first_line_number, nested_code
from ..frontend.variables import read_cell
from .pacing import nudge_hooks

_REMEMBERED = 1024


class Ticket(NamedTuple):
    function: types.FunctionType
    token: str  # the same for each copy of its code
    filename: str  # cloudpickle may leave it out
    first_line: int
    lines: list[str]  # the top-level statement that defines it


_arrived: collections.OrderedDict[str, types.CodeType] = collections.OrderedDict()


def tickets(function: types.FunctionType) -> list[Ticket]:
    """For the function, and for those of the notebook that cloudpickle sends with it."""
    found, seen, pending = [], {id(function)}, list[Any]([function])
    while pending:
        one = pending.pop()
        if isinstance(one, type):
            parts = [*one.__bases__, *(getattr(v, "__func__", v) for v in _members(one))]
        else:
            found.append(Ticket(one, *_papers(one.__code__, one.__code__.co_filename)))
            parts = [*_used_by(one)]
        for part in parts:
            part = part if type(part) is types.FunctionType or _is_class(part) else type(part)
            if id(part) not in seen and part.__module__ == "__main__":
                seen.add(id(part))
                pending.append(part)
    return found


def arrive(tickets: list[Ticket]) -> None:
    for function, token, filename, first_line, lines in tickets:
        code = _arrived.get(token)
        if not code:
            _add_lines(filename, first_line, lines)
            code = _arrived.setdefault(token, _in_file(function.__code__, filename))
        function.__code__ = code
    while len(_arrived) > _REMEMBERED:
        _arrived.popitem(last=False)
    nudge_hooks()  # no cell comes by to wake them


def _in_file(code: types.CodeType, filename: str) -> types.CodeType:
    constants = (_in_file(c, filename) if type(c) is types.CodeType else c for c in code.co_consts)
    return code.replace(co_filename=filename, co_consts=tuple(constants))


def _is_class(value: object) -> bool:
    return issubclass(type(value), type)


def _members(kind: type) -> list[Any]:
    callables = (types.FunctionType, staticmethod, classmethod)
    return [value for value in vars(kind).values() if type(value) in callables]


def _used_by(function: types.FunctionType) -> Iterator[Any]:
    pending = [function.__code__]
    while pending:
        code = pending.pop()
        pending += nested_code(code)
        yield from map(function.__globals__.get, code.co_names)
    yield from map(read_cell, function.__closure__ or ())
    yield from function.__defaults__ or ()


# Code objects from different files can be equal, so the file is part of the key.
@functools.lru_cache(maxsize=_REMEMBERED)
def _papers(code: types.CodeType, filename: str) -> tuple[str, str, int, list[str]]:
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
