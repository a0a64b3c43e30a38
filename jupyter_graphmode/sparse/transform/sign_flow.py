"""Finds the results that are kept on their way to a function that reads the signs of their zeros.

In `B = -A; C = 1 / B`, `B` cannot wait as a sparse expression. The search goes back from each
such reader, through elementwise operations, transposes and assignments.
"""

import ast
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...frontend.analysis.names import Comprehension
from ..rules import rule_of
from ..values.signs import reads_sign
from .inference import Inference, Site

_Scoped = Comprehension | ast.Lambda
_FLOAT = np.dtype(float)
_DIVIDING = {ast.Div: np.divide, ast.FloorDiv: np.floor_divide, ast.Pow: np.power}


def signed_expressions(kinds: Inference) -> set[ast.expr]:
    program, seen = kinds.program, set()
    found: set[ast.expr] = set()
    pending = [
        (operand, statement, False)
        for statement in program.places
        if statement is not program.definition
        for node in _own_nodes(statement)
        for operand in _read_operands(kinds, node, Site(statement))
    ]
    while pending:
        node, statement, is_kept = pending.pop()
        site = Site(statement)
        if (node, is_kept) in seen or not kinds.kind(node, site).may_be_sparse:
            continue
        seen.add((node, is_kept))
        if operands := _elementwise_operands(kinds, node, site):
            found |= {node} if is_kept else set()
            pending += ((operand, statement, False) for operand in operands)
        elif isinstance(node, ast.Attribute) and node.attr == "T":
            pending.append((node.value, statement, True))
        elif isinstance(node, ast.Name):
            _, definitions = program.scope_of(statement).definitions(node.id, statement)
            pending += ((one.value, one, True) for one in definitions if type(one) is ast.Assign)
    return found


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Without inner statements, and without what has variables of its own."""
    yield node
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.expr | ast.keyword) and not isinstance(child, _Scoped):
            yield from _own_nodes(child)


def _elementwise_operands(kinds: Inference, node: ast.expr, site: Site) -> list[ast.expr]:
    match node:
        case ast.BinOp(left, operator, right) if not isinstance(operator, ast.MatMult):
            return [left, right]
        case ast.UnaryOp(ast.USub() | ast.UAdd(), operand):
            return [operand]
        case ast.Call(callee, args) if _is_elementwise(kinds.resolve(callee, site)):
            return args
        case ast.Call(ast.Attribute(owner, name), args) if _is_elementwise(name):
            return [owner, *args]
    return []


def _is_elementwise(operation: Any) -> bool:
    if type(operation) is np.ufunc:
        return not operation.signature
    rule = rule_of(operation)
    return rule is not None and rule.lazy and operation not in (np.dot, "dot", np.inner)


def _read_operands(kinds: Inference, node: ast.AST, site: Site) -> Iterator[ast.expr]:
    function: Any
    match node:
        case ast.BinOp(left, operator, right) | ast.AugAssign(left, operator, right):
            function, operands = _DIVIDING.get(type(operator)), [left, right]
        case ast.Call(callee, operands):
            function = kinds.resolve(callee, site)
        case _:
            return
    is_ufunc = type(function) is np.ufunc and not function.signature
    if (is_ufunc and len(operands) == function.nin) or (
        function is np.angle and len(operands) == 1
    ):
        samples = list(map(_sample, operands))
        for position, operand in enumerate(operands):
            if samples[position] is _FLOAT and reads_sign(function, samples, position):
                yield operand


def _sample(node: ast.expr) -> Any:
    match node:
        case ast.Constant(int(number) | float(number)):
            return number
    return _FLOAT
