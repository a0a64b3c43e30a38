"""Guesses how long plain Python would take over code that has not been typed, in nanoseconds."""

import ast
from collections.abc import Iterable

import numpy as np

from ...frontend.analysis.names import Comprehension, Loop
from ...frontend.cpython.variables import Variables

_FUNCTION_NODE, _FUNCTION_CALL, _TRIPS = 3, 50, 6
_LOOP_NODE, _LOOP_CALL, _ELEMENT = 10, 300, 0.7


def guess_call(body: Iterable[ast.AST]) -> float:
    """One call of a function."""

    def guess(node: ast.AST) -> float:
        inside = _FUNCTION_NODE + sum(map(guess, ast.iter_child_nodes(node)))
        return inside * (_TRIPS if isinstance(node, Loop | Comprehension) else 1)

    return _FUNCTION_CALL + sum(map(guess, body))


class LoopGuess:
    """One iteration of a loop."""

    def __init__(self, loop: ast.stmt) -> None:
        self.by_syntax = 0.0
        self._operands: list[str] = []  # the names that operators take whole, or all but the edges
        for node in ast.walk(loop):
            self.by_syntax += _LOOP_CALL if type(node) is ast.Call else _LOOP_NODE
            if isinstance(node, ast.BinOp | ast.AugAssign):
                parts = map(_without_fixed_slice, ast.iter_child_nodes(node))
                self._operands += (part.id for part in parts if isinstance(part, ast.Name))

    def with_arrays(self, variables: Variables) -> float:
        arrays = (one for one in map(variables.get, self._operands) if type(one) is np.ndarray)
        return self.by_syntax + sum(_ELEMENT * one.size for one in arrays)


def _without_fixed_slice(node: ast.AST) -> ast.AST:
    if not isinstance(node, ast.Subscript):
        return node
    parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    has_names = any(isinstance(one, ast.Name) for one in ast.walk(node.slice))
    return node if has_names or not all(type(part) is ast.Slice for part in parts) else node.value
