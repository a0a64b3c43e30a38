"""A node: a handle on one statement or input, which stays good while other edits are made."""

import ast
import enum
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from ...frontend.analysis.names import inner_blocks
from ...ir.errors import GraphModeError
from ..analysis.flow import Definition
from ..analysis.outside import Outside
from ..analysis.program import Label
from ..analysis.spelling import stem_for
from ..analysis.syntax import expression, whole
from ..editing import edits
from ..editing.documents import Document, Workspace
from ..editing.sources import target_of
from ..editing.values import ScopedValue, checked_keywords, code_of, operand_value
from ..text import Splice
from .records import FORMAT, perform


class NodeType(enum.Enum):
    Input = enum.auto()
    Output = enum.auto()
    CallFunction = enum.auto()
    CallMethod = enum.auto()
    MathOps = enum.auto()
    ControlFlow = enum.auto()
    Tree = enum.auto()
    Python = enum.auto()


def as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple) else [values]


class BaseNode:
    """All of `Node` that does not need to know what a tree is."""

    def __init__(self, document: Document, label: Label | None, variable: str = "") -> None:
        """An input has a `variable`, and the label of its function unless it is a cell's."""
        self._document, self._label, self._variable = document, label, variable
        self._function: Any = None  # of a new call; how to spell it depends on where it goes
        self._is_new = False

    @classmethod
    def from_source(cls, source: str) -> Self:
        """A new node for one statement, which may be a compound one."""
        text = edits.statements_of(source)
        if len(text.statements) > 1:
            raise GraphModeError(f"a node is one statement, not {len(text.statements)}")
        workspace = Workspace(source)
        workspace.open_cell(text, Outside({}))
        workspace.checks_edits = False
        node = cls(workspace.root, workspace.root.program.labels[text.statements[0]])
        node._is_new = True
        return node

    @classmethod
    def create_call_function(
        cls,
        function: Callable[..., Any],
        targets: Sequence[str | ScopedValue] | str = (),
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Self:
        """A new node for `targets = function(*args, **kwargs)`. Strings are code."""
        if not callable(function):
            raise GraphModeError(f"`function` must be callable, not a {type(function).__name__}")
        parts = [argument_code(value) for value in as_list(args)]
        parts += [
            f"{key}={argument_code(value)}" for key, value in checked_keywords(kwargs).items()
        ]
        names = ", ".join(map(argument_code, as_list(targets)))
        call = f"{stem_for(function)}({', '.join(parts)})"
        node = cls.from_source(f"{names} = {call}" if names else call)
        node._function = function
        return node

    @property
    def _statement(self) -> ast.stmt:
        """For an input, the function that takes it."""
        program = self._document.program
        statement = program.named.get(self._label.name) if self._label else None
        if not statement or program.labels[statement] is not self._label:
            raise GraphModeError(f"the node `{self.get_name()}` is no longer in its tree")
        return statement

    def _sibling(self, statement: ast.stmt) -> Self:
        return type(self)(self._document, self._document.program.labels[statement])

    def _source(self, spell: Callable[[Any], str]) -> str:
        """The code of a new node."""
        if not self._is_new:
            raise GraphModeError(f"`{self.get_name()}` is already in a tree; make a new node")
        text, call = self._document.program.text, edits.value_of(self._statement)
        if self._function is None or not isinstance(call, ast.Call):
            return text.string
        callee = Splice(text.start(call.func), text.end(call.func), [spell(self._function)])
        return text.rendered(self._statement, [callee])

    def get_name(self) -> str:
        """Unique in its tree: the target, or else the callee or keyword, numbered if need be."""
        name = self._label.name if self._label else ""
        return f"{name}.input_{self._variable}".lstrip(".") if self._variable else name

    def get_node_type(self) -> NodeType:
        if self._variable:
            return NodeType.Input
        statement = self._statement
        if isinstance(statement, ast.Return):
            return NodeType.Output
        if inner_blocks(statement):
            return NodeType.ControlFlow
        if self._callee():
            return NodeType.Tree
        match edits.value_of(statement):
            case ast.Call(ast.Attribute() as callee):
                scope = self._document.program.scope_of(statement)
                owner = scope.resolve(callee.value, statement, strict=False)
                is_function = isinstance(owner, types.ModuleType)
                return NodeType.CallFunction if is_function else NodeType.CallMethod
            case ast.Call():
                return NodeType.CallFunction
            case ast.BinOp() | ast.UnaryOp() | ast.BoolOp() | ast.Compare():
                return NodeType.MathOps
        return NodeType.MathOps if isinstance(statement, ast.AugAssign) else NodeType.Python

    def _callee(self) -> tuple[Document, Label | None] | None:
        """The user's code that the node defines or calls."""
        document, statement = self._document, self._statement
        if isinstance(statement, Definition):
            return document, self._label
        call = edits.value_of(statement)
        if not isinstance(call, ast.Call):
            return None
        scope = document.program.scope_of(statement)
        if isinstance(call.func, ast.Name):
            match list(scope.known_definitions(call.func.id, statement)[1]):
                case [ast.FunctionDef() | ast.AsyncFunctionDef() as definition]:
                    return document, document.program.labels[definition]
        target = target_of(scope.resolve(call.func, statement, strict=False))
        for callee, _ in document.callees.values() if target else ():
            if target and callee.target and callee.target.key == target.key:
                return callee, None
        return None

    def _value(self, node: ast.expr) -> ScopedValue:
        statement = self._statement
        return operand_value(node, self._document.program.scope_of(statement), statement)

    def get_targets(self) -> list[ScopedValue]:
        if self._variable:
            return [ScopedValue(self._variable)]
        return [ScopedValue(ast.unparse(target)) for target in edits.targets_of(self._statement)]

    def get_args(self) -> list[ScopedValue]:
        """A call's positional arguments, an operator's operands, a test, or what is returned."""
        arguments = [] if self._variable else edits.arguments_of(self._statement)
        return list(map(self._value, arguments))

    def get_kwargs(self) -> dict[str, ScopedValue]:
        keywords = {} if self._variable else edits.keywords_of(self._statement)
        return {key: self._value(value) for key, value in keywords.items()}

    def get_inputs(self) -> list[Self]:
        """The nodes whose values this one may read."""
        if self._variable or self._is_new:
            return []
        program, statement = self._document.program, self._statement
        scope = program.scope_of(statement)
        reads, flow = scope.flow.heads[statement].reads, scope.flow
        label = program.labels[scope.owner] if scope.owner else None
        inputs = [
            type(self)(self._document, label, name)
            for name in scope.inputs
            if name in reads and None in flow.reaching(statement, name)
        ]
        sources = {one for name in reads for one in flow.reaching(statement, name) if one}
        return inputs + self._in_order(sources)

    def get_users(self) -> list[Self]:
        """The nodes that may read what this one binds."""
        program = self._document.program
        if not self._variable:
            return self._in_order(program.scope_of(self._statement).flow.users(self._statement))
        owner = self._statement if self._label else None
        assert owner is None or isinstance(owner, Definition)
        return self._in_order(set(program.scope(owner).flow.uses.get((None, self._variable), ())))

    def _in_order(self, statements: set[ast.stmt]) -> list[Self]:
        places = self._document.program.places
        return list(map(self._sibling, sorted(statements, key=lambda one: places[one].order)))

    def set_arg(self, key: int | str, value: Any) -> None:
        """Change the argument at an index, or set a keyword. A string is code."""
        self._edit("set_arg", key=key, value=argument_code(value))

    def set_arg_by_node(self, key: int | str, source: "BaseNode", index: int = 0) -> None:
        """Make an argument the target of `source` that is at `index`."""
        if not isinstance(source, BaseNode):
            raise GraphModeError(f"expected a Node, not {type(source).__name__}")
        targets = source.get_targets()
        if not isinstance(index, int) or not -len(targets) <= index < len(targets):
            raise GraphModeError(f"`{source.get_name()}` has no target at index {index}")
        name = str(targets[index])
        with self._document.workspace.all_or_nothing():
            self.set_arg(key, name)
            if name.isidentifier() and not self._is_new and source not in self.get_inputs():
                raise GraphModeError(
                    f"at `{self.get_name()}`, `{name}` is not the value of `{source.get_name()}`"
                )

    def _edit(self, edit: str, **fields: Any) -> None:
        if self._variable:
            raise GraphModeError(f"`{self.get_name()}` is an input, which cannot be edited")
        name = self._document.program.labels[self._statement].name
        record = {"format": FORMAT, "edit": edit, "tree": self._document.path, "node": name}
        perform(self._document.workspace, record | fields)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, BaseNode):
            return NotImplemented
        mine = self._document, self._label, self._variable
        return mine == (other._document, other._label, other._variable)

    def __hash__(self) -> int:
        return hash((self._label, self._variable))

    def __repr__(self) -> str:
        return f"<Node {self.get_name()}>"


def argument_code(value: object) -> str:
    """Code for a value or a node's target, fit to stand between commas."""
    if isinstance(value, BaseNode):
        if len(targets := value.get_targets()) != 1:
            raise GraphModeError(f"`{value.get_name()}` has {len(targets)} targets, not one")
        value = targets[0]
    text, syntax = expression(code_of(value), "the value")
    is_loose = isinstance(syntax, ast.Tuple | ast.NamedExpr | ast.Yield)
    return ast.unparse(syntax) if is_loose else whole(text.of(syntax))
