"""Elementwise operations in a GPU kernel: the CPU's code, but for three operators.

Left alone, NVIDIA's compiler contracts `a * b + c` into one rounding and computes a float `%` by
dividing, and both give other bits than NumPy.
"""

import ast
from collections.abc import Sequence

from ...ir.errors import Declined
from ...ir.types import DType
from ...ops.primitives.elementwise import Elementwise
from ..emit import writer as w

_EXACT = {ast.Mult: "multiply", ast.Mod: "remainder", ast.FloorDiv: "floor_divide"}


class _Exactly(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        name = _EXACT.get(type(node.op))
        return ast.Call(ast.Name(name), [node.left, node.right], []) if name else node


def operation(op: Elementwise, operands: Sequence[str], operand: DType, result: DType) -> str:
    from . import kernel_prelude

    names = [f"_{position}" for position in range(len(operands))]
    tree = ast.parse(w.operation(op, names, operand, result), mode="eval")
    known = kernel_prelude.NAMES - ({"libm"} if operand.kind == "c" else set())
    if operand.kind in "fc":
        tree = _Exactly().visit(tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in names:
            node.id = operands[names.index(node.id)]
        elif isinstance(node, ast.Name) and node.id not in known:
            raise Declined(f"`{op.name}` of {operand} has no GPU kernel")
    return ast.unparse(tree)
