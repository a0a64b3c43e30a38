"""Edit a cell, a function or a model as a tree of statements, and get readable source back.

The names in `__all__` are the public API. Every submodule is internal. Imports `ops` and below.
Lowest first: `text`, `analysis`, `editing`, `transforms`, `patterns`, `export`, `tree`.
"""

from .editing.values import ScopedValue
from .patterns.rules import RULES
from .tree.nodes import NodeType
from .tree.pattern_engine import PatternEngine, PatternNode, Replacement, VarNode
from .tree.symbol_tree import Node, SymbolTree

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
