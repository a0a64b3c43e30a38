"""Which arm of a branch is likely to run, so that a refusal does not blame the other."""

import ast
from collections.abc import Sequence

from ..frontend import python_ops as py
from ..ir.control import FRAME_STATE
from ..ir.nodes import FuncGraph


def raises(arm: FuncGraph) -> bool:
    return any(node.op in (py.RAISE, py.FAIL) for node in arm.nodes)


def usual_arms(arms: Sequence[FuncGraph]) -> list[FuncGraph]:
    """All of them, unless one raises, only prints, or leaves."""
    least = min(map(_rarity, arms), default=None)
    return [arm for arm in arms if _rarity(arm) == least]


def _rarity(arm: FuncGraph) -> tuple[bool, bool, bool]:
    statements = [node.attr.statement for node in arm.nodes if node.op is FRAME_STATE]
    others = [
        one for one in statements if not isinstance(one, ast.Break | ast.Continue | ast.Return)
    ]
    leaves = bool(statements) and isinstance(statements[-1], ast.Break | ast.Return)
    return raises(arm), bool(others) and all(map(_is_print, others)), leaves


def _is_print(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Name("print"))):
            return True
    return False
