"""The Rewrite view's side of a symbol tree: edits arrive as records, and the state goes back."""

import difflib
from collections.abc import Mapping
from typing import Any

from ..ir.errors import GraphModeError
from ..rewrite import RULES, Node, SymbolTree
from ..rewrite.export.hoisting import with_imports_above
from ..rewrite.tree.records import FORMAT
from ..runtime.reporting.report import Meaning
from . import Data
from .trial import compare_cells, compare_functions

_PASSES = {
    "flatten": "give each nested operation a name",
    "fold_constant_ifs": "keep only the branch that a constant test takes",
    "unroll": "write out short loops",
    "remove_dead_code": "remove unreachable code and unread locals",
}
# Finding the offers tries every rule on the whole text.
_MAX_NODES_FOR_OFFERS = 300


class Editor:
    def __init__(self, tree: SymbolTree, names: Mapping[str, Any], meaning: Meaning | None) -> None:
        self.tree = tree
        self.names = names
        self.meaning = meaning
        self._document = tree._document

    def edit(self, record: Data) -> None:
        self.tree.replay({"format": FORMAT, "tree": self._document.path, **record})

    def state(self) -> Data:
        nodes, document = self.tree.nodes(all_nodes=True), self._document
        # Whoever made the tree may have edited it before showing it.
        before, after = document.original.text.string, with_imports_above(document).string
        if document.workspace.follows_calls:
            others = [one for one in document.with_callees()[1:] if one.is_edited]
            before += "".join(one.original.text.string for one in others)
            after += "".join(with_imports_above(one).string for one in others)
        return {
            "nodes": list(map(self._node, nodes)),
            "diff": line_diff(before, after),
            "code": self.tree.get_code(),
            "edits": len(document.workspace.history),
            "offers": self._offers() if len(nodes) <= _MAX_NODES_FOR_OFFERS else [],
            "isCell": document.program.is_cell,
        }

    def _node(self, node: Node) -> Data:
        program = self._document.program
        code, depth, line = node._variable, 0, 0
        if not node._variable:
            statement = node._statement
            indent = program.text.indent(statement)
            code = program.text.of(statement).replace(f"\n{indent}", "\n").replace("\r", "")
            line = program.text.origins[statement.lineno - 1]
            parent = program.places[statement].parent
            while parent is not None and parent is not program.definition:
                depth, parent = depth + 1, program.places[parent].parent
        return {
            "name": node.get_name(),
            "kind": node.get_node_type().name,
            "code": code,
            "depth": depth,
            "line": line,
            "args": [[key, str(value)] for key, value in enumerate(node.get_args())]
            + [[key, str(value)] for key, value in node.get_kwargs().items()],
            "inputs": [one.get_name() for one in node.get_inputs()],
            "users": [one.get_name() for one in node.get_users()],
        }

    def _offers(self) -> list[Data]:
        """The rules and passes that would change the text."""
        offers = [
            {
                "record": {"edit": "rule", "name": name},
                "name": name,
                "change": rule.change,
                "reason": rule.reason + "; changes rounding" * rule.changes_rounding,
            }
            for name, rule in RULES.items()
        ]
        offers += (
            {"record": {"edit": name}, "name": name, "change": "", "reason": reason}
            for name, reason in _PASSES.items()
        )
        return [offer for offer in offers if self._would_change(offer["record"])]

    def _would_change(self, record: Any) -> bool:
        history = self._document.workspace.history
        length = len(history)
        try:
            self.edit(record)
        except GraphModeError:
            return False
        if changed := len(history) > length:
            self.tree.undo()
        return changed

    def compare(self, arguments: str) -> Data:
        document = self._document
        if document.program.is_cell:
            namespace = document.program.outside.namespace
            original = SymbolTree.create(document.original.text.string, namespace)
            return compare_cells(original, self.tree, self.meaning)
        original = SymbolTree.create(document.workspace.source)
        names = self.names if isinstance(self.names, dict) else dict(self.names)
        return compare_functions(original, self.tree, arguments, names)


def line_diff(before: str, after: str) -> list[list[Any]]:
    """Each line as its sign, its number before the change (0 if it is new), and its text."""
    old, new = (text.replace("\r", "").rstrip("\n").split("\n") for text in (before, after))
    lines: list[list[Any]] = []
    for tag, i, j, k, m in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
        lines += ([" " if tag == "equal" else "-", n + 1, old[n]] for n in range(i, j))
        lines += (["+", 0, text] for text in new[k:m] if tag != "equal")
    return lines
