"""Spells out what a method leaves to its class: the arguments of `super()`, and private attributes.

The statements then mean the same outside the class, so they can be inlined and resumed.
"""

import ast
from typing import cast

from ..analysis.names import CLASS_CELL, Comprehension, Function, is_private, walk
from .codegen import map_children


def is_bare_super(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call) or node.args or node.keywords:
        return False
    return isinstance(node.func, ast.Name) and node.func.id == "super"


def spelt_out(body: list[ast.stmt], class_name: str, instance: str) -> list[ast.stmt]:
    """`instance` is the parameter that `super()` stands for, or '' to leave such calls alone."""
    prefix = class_name.lstrip("_") and f"_{class_name.lstrip('_')}"

    def needs_it(node: ast.AST) -> bool:
        return is_private(node.attr) if isinstance(node, ast.Attribute) else is_bare_super(node)

    def spell(node: ast.AST, instance: str) -> ast.AST:
        if isinstance(node, ast.ClassDef):
            return node
        inside = "" if isinstance(node, Function | Comprehension) else instance
        node = map_children(node, lambda child: spell(child, inside))
        if isinstance(node, ast.Attribute) and is_private(node.attr):
            return ast.copy_location(ast.Attribute(node.value, prefix + node.attr, node.ctx), node)
        if isinstance(node, ast.Call) and is_bare_super(node) and instance:
            names = (ast.Name(name, ast.Load()) for name in (CLASS_CELL, instance))
            args: list[ast.expr] = [ast.copy_location(name, node) for name in names]
            return ast.copy_location(ast.Call(node.func, args, []), node)
        return node

    return [
        cast(ast.stmt, spell(statement, instance))
        if any(map(needs_it, walk([statement])))
        else statement
        for statement in body
    ]
