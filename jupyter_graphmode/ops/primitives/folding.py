"""Named rules that replace a scalar operation by a constant or by a simpler operation.

A typed operation is total, and its own `evaluate` gives its value at its dtype. Python's operators,
which may raise or grow without limit, are folded by `frontend/folding.py`.
"""

from collections.abc import Callable
from typing import Any

from ...ir.nodes import CONSTANT, Node, Op, constant
from ...ir.types import ScalarType
from . import elementwise as e

# Answers with an existing node or a constant, edits the node in place and answers it, or passes.
Rule = Callable[[Node], Node | None]


def known(node: Node) -> Any:
    """The value of a constant, or None."""
    return node.attr if node.op is CONSTANT else None


def _all_constant(node: Node) -> Node | None:
    if any(arg.op is not CONSTANT for arg in node.args):
        return None
    assert node.op.evaluate
    return constant(node.op.evaluate(node, (), *(arg.attr for arg in node.args)), node.type)


def _known_choice(node: Node) -> Node | None:
    if node.op is not e.SELECT or node.args[0].op is not CONSTANT:
        return None
    return node.args[1 if node.args[0].attr else 2]


_NEUTRAL: dict[str, dict[Op, int]] = {
    "i": {e.ADD: 0, e.SUBTRACT: 0, e.MULTIPLY: 1, e.FLOOR_DIVIDE: 1},
    "b": {e.AND: True, e.OR: False},
}
_COMMUTATIVE = (e.ADD, e.MULTIPLY, e.AND, e.OR)


def _neutral_operand(node: Node) -> Node | None:
    """Not for floats: -0.0 + 0.0 is 0.0."""
    neutral = _NEUTRAL.get(node.dtype.kind, {})
    if node.op not in neutral:
        return None
    for position in (1, 0) if node.op in _COMMUTATIVE else (1,):
        if known(node.args[position]) == neutral[node.op]:
            return node.args[1 - position]
    return None


def _decided_logic(node: Node) -> Node | None:
    if node.dtype.kind == "b" and node.op in (e.AND, e.OR):
        return next((arg for arg in node.args if known(arg) == (node.op is e.OR)), None)
    return None


def _compared_with_itself(node: Node) -> Node | None:
    same = len(node.args) == 2 and node.args[0] is node.args[1] and node.args[0].dtype.kind != "f"
    if same and node.op in (e.EQUAL, e.LESS_EQUAL, e.GREATER_EQUAL):
        return constant(True, node.type)
    return None


def _merged_offsets(node: Node) -> Node | None:
    """(n + a) + b is n + (a + b), so that `u[2:]` and `u[1:][1:]` get the same extent."""
    if node.op is not e.ADD or node.dtype.kind != "i" or node.args[1].op is not CONSTANT:
        return None
    inner, offset = node.args
    if inner.op is not e.ADD or inner.args[1].op is not CONSTANT:
        return None
    total = _all_constant(Node(e.ADD, [inner.args[1], offset], type=offset.type))
    assert total
    node.args = (inner.args[0], total)
    return _neutral_operand(node) or node


def _power_of_two(node: Node) -> Node | None:
    """Both round down, as shifts do."""
    if node.op not in (e.FLOOR_DIVIDE, e.REMAINDER) or node.dtype.kind != "i":
        return None
    value, divisor = node.args[0], int(known(node.args[1]) or 0)
    if divisor < 2 or divisor.bit_count() != 1:
        return None
    is_quotient, kind = node.op is e.FLOOR_DIVIDE, node.args[1].type
    assert isinstance(kind, ScalarType)
    operand = divisor.bit_length() - 1 if is_quotient else divisor - 1
    node.op = e.RIGHT_SHIFT if is_quotient else e.AND
    node.args = value, constant(kind.box(operand), kind)
    return node


def _part_of_joined(node: Node) -> Node | None:
    if node.op in (e.REAL, e.IMAG) and node.args[0].op is e.JOIN:
        return node.args[0].args[node.op is e.IMAG]
    return None


RULES: tuple[Rule, ...] = (
    _all_constant,
    _known_choice,
    _neutral_operand,
    _decided_logic,
    _compared_with_itself,
    _merged_offsets,
    _power_of_two,
    _part_of_joined,
)


def folded(node: Node) -> Node:
    if isinstance(node.op, e.Elementwise) and not node.is_array:
        for rule in RULES:
            simpler = rule(node)
            # `np.int64(0) + n` is not `n`: the one is NumPy's integer, the other Python's.
            if simpler and simpler.type == node.type:
                return simpler
    return node
