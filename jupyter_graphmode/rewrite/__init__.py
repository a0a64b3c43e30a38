"""Edit a cell, a function or a model as a tree of statements, and get readable source back.

The names in `__all__` are the public API. Every submodule is internal.
"""

from .editing.values import ScopedValue
from .patterns.rules import RULES
from .tree.engine import PatternEngine, PatternNode, Replacement, VarNode
from .tree.nodes import Node, NodeType
from .tree.symbol_tree import SymbolTree

__all__ = [
    "RULES",
    "Node",
    "NodeType",
    "PatternEngine",
    "PatternNode",
    "Replacement",
    "ScopedValue",
    "SymbolTree",
    "VarNode",
]
