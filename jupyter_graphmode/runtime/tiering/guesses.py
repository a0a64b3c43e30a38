"""Guesses how long plain Python would take over code that has not been typed, in nanoseconds."""

import ast
import collections
import contextlib
import functools
import math
import types
from collections.abc import Callable, Iterable
from typing import Any

from ...frontend.analysis.names import Comprehension, Loop, walk
from ...frontend.cpython.source import FunctionSource, source_of
from ...frontend.cpython.variables import Variables
from ...ir.errors import Declined
from ...ir.nodes import UNBOUND
from ...ir.types import ARRAY_CLASSES
from ...ops.inputs.fetching import plain_attribute
from ...ops.inputs.ownership import is_plain_class, is_solver, is_transparent, is_users

_FUNCTION_NODE, _FUNCTION_CALL, _TRIPS = 3, 50, 6
_LOOP_NODE, _LOOP_CALL, _ELEMENT = 10, 300, 0.7
_NUMPY_CALL, _SOLVER_CALL, _STATISTICS_CALL, _MAX_CALLEES = 1200, 60e3, 30e3, 16


@functools.lru_cache(maxsize=256)
def guess_call(source: FunctionSource) -> float:
    """One call of a function."""

    def guess(node: ast.AST) -> float:
        inside = _FUNCTION_NODE + sum(map(guess, ast.iter_child_nodes(node)))
        return inside * (_TRIPS if isinstance(node, Loop | Comprehension) else 1)

    return _FUNCTION_CALL + sum(map(guess, source.body))


def guess_callees(body: Iterable[ast.AST], variables: Variables) -> float:
    """What the functions that it plainly calls add to that."""
    return _in_callees(body, variables.get, set())


class LoopGuess:
    """One iteration of a loop."""

    def __init__(self, loop: ast.stmt) -> None:
        self.by_syntax = 0.0
        self._loop, self._in_callees = loop, math.nan
        self._operands: list[str] = []  # the names that operators take whole, or all but the edges
        for node in ast.walk(loop):
            self.by_syntax += _LOOP_CALL if type(node) is ast.Call else _LOOP_NODE
            if isinstance(node, ast.BinOp | ast.AugAssign):
                parts = map(_without_fixed_slice, ast.iter_child_nodes(node))
                self._operands += (part.id for part in parts if isinstance(part, ast.Name))

    def with_values(self, variables: Variables) -> float:
        """With the arrays that it plainly computes on, and the functions that it plainly calls."""
        if math.isnan(self._in_callees):
            self._in_callees = guess_callees([self._loop], variables)
        arrays = (one for one in map(variables.get, self._operands) if type(one) in ARRAY_CLASSES)
        return self.by_syntax + self._in_callees + sum(_ELEMENT * one.size for one in arrays)


def _in_callees(body: Iterable[ast.AST], value_of: Callable[[str], Any], seen: set[Any]) -> float:
    """Each function of the user's counts once."""
    total = 0.0
    for call in _calls_in(*body):
        callee = _named(call.func, value_of)
        is_method = type(callee) is types.MethodType
        function = callee.__func__ if is_method else callee
        if not is_users(function):
            total += _library_call(function)
        elif function.__code__ not in seen and len(seen) < _MAX_CALLEES:
            seen.add(function.__code__)
            with contextlib.suppress(Declined):
                source = source_of(function)
                own = dict.fromkeys(source.layout.locals, UNBOUND)
                own |= zip(source.layout.parameters, [callee.__self__] if is_method else [])  # noqa: B905
                names = collections.ChainMap(own, function.__globals__)
                total += guess_call(source) + _in_callees(source.body, names.get, seen)
    return total


@functools.lru_cache(maxsize=256)
def _calls_in(*body: ast.AST) -> list[ast.Call]:
    return [node for node in walk(body) if isinstance(node, ast.Call)]


def _library_call(function: Any) -> float:
    if is_transparent(function):
        return _SOLVER_CALL if is_solver(function.__code__.co_filename) else _NUMPY_CALL / 2
    if type(function) is types.FunctionType and _is_statistics(function):
        return _STATISTICS_CALL
    return _NUMPY_CALL * _is_numpys(function)


def _named(node: ast.expr, value_of: Callable[[str], Any]) -> Any:
    """What a dotted name stands for, if that shows without running any code."""
    if not isinstance(node, ast.Attribute):
        return value_of(node.id) if isinstance(node, ast.Name) else None
    owner = _named(node.value, value_of)
    if type(owner) is types.ModuleType:
        return vars(owner).get(node.attr)
    is_known = is_plain_class(type(owner)) or _is_statistics(type(owner))
    return plain_attribute(owner, node.attr) if is_known else None


def _is_statistics(definition: Any) -> bool:
    return str(definition.__module__).startswith("scipy.stats")


def _is_numpys(function: Any) -> bool:
    kind = type(function)
    is_plain = kind in (types.FunctionType, types.BuiltinFunctionType)
    return str(function.__module__ if is_plain else kind.__module__).startswith(
        ("numpy", "_cython")
    )


def _without_fixed_slice(node: ast.AST) -> ast.AST:
    if not isinstance(node, ast.Subscript):
        return node
    parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    has_names = any(isinstance(one, ast.Name) for one in ast.walk(node.slice))
    return node if has_names or not all(type(part) is ast.Slice for part in parts) else node.value
