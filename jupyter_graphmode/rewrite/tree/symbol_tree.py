"""`SymbolTree`, a cell, a function or a block as a list of nodes to edit, and its `Node`."""

from __future__ import annotations

import ast
import os
import sys
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ...frontend.analysis.names import inner_blocks
from ...ir.errors import GraphModeError
from ..analysis.flow import Definition, statements_in
from ..analysis.outside import Outside
from ..analysis.program import Label
from ..analysis.spelling import Speller
from ..editing.documents import Document, Record, Workspace
from ..editing.edits import body_of, unknown_node
from ..editing.sources import ENTRY_METHODS, target_of
from ..editing.values import checked_name
from ..export.hoisting import with_imports_above
from ..export.network import Network
from ..export.saving import save
from ..patterns.substitution import Search, near_misses
from ..text import parsed
from .nodes import BaseNode, argument_code, as_list
from .records import FORMAT, copied, perform, replay


class Node(BaseNode):
    """Get one from a tree, or make a new one with `from_source` or `create_call_function`."""

    def get_sub_tree(self) -> SymbolTree:
        """The function or sub-object of a `Tree` node, or the bodies of a `ControlFlow` node."""
        if not self._variable:
            if inner_blocks(self._statement):
                return SymbolTree(self._document, self._label)
            if callee := self._callee():
                return SymbolTree(*callee)
        kind = self.get_node_type().name
        raise GraphModeError(f"`{self.get_name()}` is a {kind} node, which has no sub-tree")


class Position(NamedTuple):
    node: Node
    side: str


def callers_names() -> Mapping[str, Any]:
    """The variables of whoever called the function that calls this."""
    frame = sys._getframe(2)
    is_module = frame.f_locals is frame.f_globals
    return frame.f_globals if is_module else ChainMap(dict(frame.f_locals), frame.f_globals)


class SymbolTree:
    """Make one with `create`. An edit that fails raises `GraphModeError` and changes nothing."""

    def __init__(self, document: Document, label: Label | None = None) -> None:
        if not isinstance(document, Document):
            raise GraphModeError("make a tree with `SymbolTree.create`")
        self._document, self._label = document, label

    @classmethod
    def create(cls, source: Any, namespace: Mapping[str, Any] | None = None) -> SymbolTree:
        """A tree of a function, a cell's text, or an object's `construct`, `forward` or `__call__`.

        `namespace` holds a cell's variables, by default the caller's. For a function or an object
        it holds further names that edits may use.
        """
        if namespace is not None and not isinstance(namespace, Mapping):
            raise GraphModeError(f"`namespace` must be a dict, not {type(namespace).__name__}")
        workspace = Workspace(source)
        if isinstance(source, str):
            names = callers_names() if namespace is None else namespace
            workspace.open_cell(parsed(source, "the cell"), Outside(names))
            return cls(workspace.root)
        if not (target := target_of(source)):
            raise GraphModeError(_no_source(source))
        workspace.root = workspace.open(target)
        outside = workspace.root.program.outside
        known = set(outside.names())
        outside.extras |= {
            name: one for name, one in (namespace or {}).items() if name not in known
        }
        return cls(workspace.root)

    @property
    def _holder(self) -> ast.stmt | None:
        """The statement whose inside this tree shows; None for a cell."""
        if self._label:
            return Node(self._document, self._label)._statement
        return self._document.program.definition

    @property
    def _name(self) -> str:
        holder = self._holder
        return self._document.program.labels[holder].name if holder else ""

    def nodes(self, all_nodes: bool = False) -> list[Node]:
        """The inputs and the statements; with `all_nodes`, those inside control flow too."""
        program, holder = self._document.program, self._holder
        blocks = (inner_blocks(holder) if holder else []) or [body_of(program, holder)]
        own = sorted((one for block in blocks for one in block), key=program.text.start)
        statements = statements_in(own) if all_nodes else own
        return self.get_inputs() + [Node(self._document, program.labels[s]) for s in statements]

    def get_inputs(self) -> list[Node]:
        """A function's parameters, or the data that a cell reads before it assigns them."""
        program, holder = self._document.program, self._holder
        if holder is not None and not isinstance(holder, Definition):
            return []
        label = program.labels[holder] if holder else None
        return [Node(self._document, label, name) for name in program.scope(holder).inputs]

    def get_node(self, name: str) -> Node:
        program, holder = self._document.program, self._holder
        statement = program.named.get(name) if name and isinstance(name, str) else None
        text = program.text
        if statement and (
            not holder or text.start(holder) < text.start(statement) < text.end(holder)
        ):
            return Node(self._document, program.labels[statement])
        for node in self.get_inputs():
            if name == node.get_name():
                return node
        raise unknown_node(name, [node.get_name() for node in self.nodes(all_nodes=True)])

    def _own(self, node: Node | str) -> Node:
        if not isinstance(node, Node):
            return self.get_node(node)
        if node._is_new or node._document.workspace is not self._document.workspace:
            raise GraphModeError(f"the node `{node.get_name()}` is not in this tree")
        return node

    def before(self, node: Node | str) -> Position:
        return Position(self._own(node), "before")

    def after(self, node: Node | str) -> Position:
        return Position(self._own(node), "after")

    def insert(self, position: Position, node: Node | str) -> Node:
        """Put a new node, or source text, at a position; gives the last statement put there."""
        if not isinstance(position, Position):
            raise GraphModeError("the position must come from `before` or `after`")
        anchor, side = self._own(position.node), position.side
        return self._put(anchor, [node], edit="insert", side="first" if anchor._variable else side)

    def replace(self, old: Node | str, new: Node | str | Sequence[Node | str]) -> Node:
        """Put new nodes for an old one, whose users then use the last of them, which is given."""
        old = self._own(old)
        if old._variable:
            raise GraphModeError(f"`{old.get_name()}` is an input, which cannot be edited")
        return self._put(old, as_list(new), edit="replace")

    def _put(self, anchor: Node, nodes: list[Any], **fields: str) -> Node:
        document, program = anchor._document, anchor._document.program
        at = anchor._statement if anchor._label else None
        name = program.labels[at].name if at else ""
        if anchor._variable:
            at = next(iter(body_of(program, at)), None)
        speller, parts = Speller(program), []
        for node in nodes:
            code = node._source(lambda f: speller.spell(f, at)) if isinstance(node, Node) else node
            parts.append(parsed(code, "the new code").indented(""))
        record = {"format": FORMAT, "tree": document.path, "node": name, **fields}
        perform(document.workspace, record | {"source": "".join(parts), "imports": speller.imports})
        old, program = set(program.labels.values()), document.program
        added = [one for one, label in program.labels.items() if label not in old]
        outermost = [one for one in added if program.places[one].parent not in added]
        outermost = outermost[len(speller.imports) :]
        last = outermost[len(parsed("".join(parts), "the new code").statements) - 1]
        if isinstance(handle := nodes[-1], Node):  # the caller's node now stands for it
            handle._document, handle._label, handle._is_new = document, program.labels[last], False
        return Node(document, program.labels[last])

    def erase(self, node: Node | str) -> None:
        """Remove a node that has no users. Its comments stay."""
        self._own(node)._edit("erase")

    def set_output(self, value: Any) -> None:
        """Return a value, or a list of values, from the end of the function or the cell."""
        self._perform("set_output", values=list(map(argument_code, as_list(value))))

    def unique_name(self, stem: str = "output") -> str:
        """A variable name that the code does not use or see, and that was not given out before."""
        given = self._document.workspace.given_names
        name = self._document.program.unique_name(checked_name(stem), given)
        given.add(name)
        return name

    def flatten(self) -> bool:
        """Give each nested operation a statement of its own. A pass says if it changed the code."""
        return bool(self._perform("flatten"))

    def fold_constant_ifs(self) -> bool:
        """Keep only the winning branch, taking flags that the code never assigns as they are."""
        return bool(self._perform("fold_constant_ifs"))

    def unroll(self, limit: int = 16) -> bool:
        """Write out each `for` over at most `limit` known items."""
        return bool(self._perform("unroll", limit=limit))

    def remove_dead_code(self, keep_errors: bool = True) -> bool:
        """Remove unreachable code and unread locals; those that might raise only if told to."""
        return bool(self._perform("remove_dead_code", keep_errors=keep_errors))

    def _perform(self, edit: str, **fields: Any) -> int:
        record = {"format": FORMAT, "edit": edit, "tree": self._document.path, "node": self._name}
        return perform(self._document.workspace, record | fields)

    def _near_misses(self, search: Search, lookalikes: bool = True) -> list[str]:
        return near_misses(self._document, self._name, search, lookalikes)

    def get_edits(self) -> list[Record]:
        """The edits so far to the whole tree and its sub-trees, as data that JSON can hold."""
        return [copied(record) for record, _ in self._document.workspace.history]

    def undo(self) -> Record:
        """Take back the latest edit, and give its record."""
        return self._document.workspace.undo()

    def replay(self, edits: Record | Iterable[Record]) -> None:
        """Make the edits that some records describe: all of them, or none."""
        is_many = isinstance(edits, Iterable) and not isinstance(edits, dict | str)
        replay(self._document.workspace, list(edits) if is_many else [edits])

    def dump(self) -> None:
        """Print the nodes as a table."""
        print(self)

    def __repr__(self) -> str:
        rows = [("name", "type", "inputs", "users", "code")]
        text = self._document.program.text
        for node in self.nodes(all_nodes=True):
            code = node._variable
            if not code:
                statement = node._statement
                depth = len(text.indent(statement).expandtabs(4))
                depth -= len(text.indent(self._first_statement()).expandtabs(4))
                code = " " * depth + text.of(statement).splitlines()[0]
            inputs, users = (
                ", ".join(one.get_name() for one in nodes)
                for nodes in (node.get_inputs(), node.get_users())
            )
            rows.append((node.get_name(), node.get_node_type().name, inputs, users, code))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def _first_statement(self) -> ast.stmt:
        holder = self._holder
        return (body_of(self._document.program, holder) or [holder or ast.Pass()])[0]

    def get_code(self) -> str:
        """The text, followed by that of each edited function or sub-object that it calls."""
        document = self._document
        if self._label:
            text, holder = document.program.text, self._holder
            return text.string[
                text.line_start(text.start(holder)) : text.line_end(text.end(holder))
            ]
        text = with_imports_above(document)
        others = [one for one in document.with_callees()[1:] if one.is_edited]
        if not others:
            is_open = document.original.text.is_unterminated
            return text.string.removesuffix(text.newline) if is_open else text.string
        indent = text.indent(text.statements[0])
        parts = [
            f"{indent}# {' > '.join(one.path)}\n{with_imports_above(one).indented(indent)}"
            for one in others
        ]
        # A cell runs from the top, so what it calls must come first.
        return "\n".join(
            [*parts, text.string] if document.program.is_cell else [text.string, *parts]
        )

    def get_network(self) -> Callable[..., Any]:
        """A new function, or a deep copy of the object, that runs the edited code.

        A cell's takes values for its inputs as keywords and returns the variables that it binds.
        """
        return self._network().callable

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> None:
        """Write a module that needs nothing from this process; an object is called `network`."""
        save(self._network(), path, overwrite)

    def _network(self) -> Network:
        if self._label:
            raise GraphModeError(f"`{self._name}` is part of a larger text; ask the tree of that")
        return Network(self._document)


def _no_source(source: object) -> str:
    name = getattr(source, "__name__", None)
    if isinstance(source, type):
        return f"`{name}` is a class; make a tree of an instance of it"
    if hasattr(source, "__wrapped__") and name:
        return f"`{name}` has no Python source; what it wraps is `{name}.__wrapped__`"
    if callable(source) and name:
        return f"`{name}` has no Python source"
    methods = " or ".join(f"`{method}`" for method in ENTRY_METHODS)
    kind = type(source).__name__
    return f"expected a function, a cell's text or an object with {methods}, not {kind}"
