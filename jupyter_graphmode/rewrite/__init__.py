"""Edit a cell, a function or a model as a tree of statements, and get readable source back.

The names in `__all__` are the public API. Every submodule is internal.
"""

from .nodes import Node, NodeType
from .patterns import PatternEngine, PatternNode, Replacement, VarNode
from .rules import RULES
from .tree import SymbolTree
from .values import ScopedValue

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
