"""The pattern engine, in its class form and its two-string form."""

from __future__ import annotations

import abc
import ast
import functools
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...frontend.python_ops import OPERATORS
from ...ir.errors import GraphModeError
from ..analysis.spelling import stem_for
from ..analysis.syntax import whole
from ..editing.edits import value_of
from ..editing.sources import ENTRY_METHODS
from ..editing.values import (
    ScopedValue,
    checked_keywords,
    checked_name,
    literal_text,
    operand_value,
)
from ..patterns.matching import Fixed, InstanceOf, Match, Pattern
from ..patterns.substitution import Form, searching
from ..patterns.templates import (
    Template,
    checked_expression,
    read_pattern,
    read_template,
    wildcards,
)
from .records import perform_search
from .symbol_tree import Node, SymbolTree, callers_names

Operands = Mapping[str, ScopedValue]

_OPERATOR_SYNTAX: dict[int, Any] = {id(one.function): kind for kind, one in OPERATORS.items()}


class PatternNode:
    """A call of `target` on `inputs`: pattern nodes, or literals that must be there as they are.

    The target is a function; one of the `operator` module, for that operator; the name of a method
    of the first input; or a class of layers, for a call of any instance, captured as `name`.
    """

    def __init__(
        self,
        target: Callable[..., Any] | str,
        inputs: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        name: str = "",
    ) -> None:
        if not isinstance(inputs, list | tuple):
            raise GraphModeError(f"`inputs` must be a list, not {type(inputs).__name__}")
        self._fixed: dict[str, Fixed | InstanceOf] = {}
        operands = list(map(self._operand, inputs))
        words = [
            ast.keyword(key, self._operand(one)) for key, one in checked_keywords(kwargs).items()
        ]
        self._syntax: ast.expr
        if kind := _OPERATOR_SYNTAX.get(id(target)):
            self._syntax = _operation(kind(), operands)
        elif isinstance(target, str) and operands:
            method = ast.Attribute(operands[0], checked_name(target), ast.Load())
            self._syntax = ast.Call(method, operands[1:], words)
        elif callable(target):
            key = f"<{id(self)}>"
            self._fixed[key] = Fixed(target, [])
            if isinstance(target, type) and _is_layer(target):
                self._fixed[key] = InstanceOf(target, name)
            self._syntax = ast.Call(ast.Name(key), operands, words)
        else:
            raise GraphModeError(f"{target!r} is not a function, or a method with a first input")

    def _operand(self, value: object) -> ast.expr:
        if not isinstance(value, PatternNode):
            return checked_expression(literal_text(value), "the input")[1]
        self._fixed |= value._fixed
        return value._syntax


class VarNode(PatternNode):
    """Matches any operand. One name used twice must match the same code twice."""

    def __init__(self, name: str) -> None:
        self._syntax, self._fixed = ast.Name(checked_name(name)), {}


def _is_layer(kind: type) -> bool:
    return any(method in vars(base) for base in kind.__mro__ for method in ENTRY_METHODS)


def _operation(operator: Any, operands: list[ast.expr]) -> ast.expr:
    match operator, operands:
        case ast.unaryop(), [only]:
            return ast.UnaryOp(operator, only)
        case ast.operator(), [left, right]:
            return ast.BinOp(left, operator, right)
        case ast.cmpop(), [left, right]:
            return ast.Compare(left, [operator], [right])
    raise GraphModeError(
        f"the operator {type(operator).__name__} cannot take {len(operands)} inputs"
    )


class Replacement(abc.ABC):
    @abc.abstractmethod
    def build(self, match: Operands) -> str | Node | None:
        """An expression, or a new node, over the pattern's wildcards; None declines the match."""


class PatternEngine:
    """Replaces a pattern wherever `where`, if it is given, accepts the match.

    Names in the texts are looked up, each time the engine is applied, in `namespace`: by default
    the caller's.
    """

    def __init__(
        self,
        pattern: str | PatternNode,
        replacement: str | Replacement,
        where: Callable[[Operands], object] | None = None,
        namespace: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(pattern, str | PatternNode):
            raise GraphModeError(f"the pattern must be text or a PatternNode, not {pattern!r}")
        if isinstance(pattern, VarNode):
            raise GraphModeError("a pattern that is only a VarNode would match everything")
        if not isinstance(replacement, str | Replacement):
            raise GraphModeError(
                f"the replacement must be text or a Replacement, not {replacement!r}"
            )
        if where is not None and not callable(where):
            raise GraphModeError(f"`where` must be a function of the match, not {where!r}")
        if namespace is not None and not isinstance(namespace, Mapping):
            raise GraphModeError(f"`namespace` must be a dict, not {type(namespace).__name__}")
        self._pattern, self._replacement, self._where = pattern, replacement, where
        self._namespace = callers_names() if namespace is None else namespace
        self._form()  # a mistake in the texts shows here, not at the first use

    def apply(self, tree: SymbolTree) -> int:
        """Rewrite the tree and its sub-trees as one edit, and give the number of matches."""
        search = searching([self._form()])
        return perform_search(_checked(tree)._document, tree._name, search).total()

    def explain(self, tree: SymbolTree) -> list[str]:
        """A line for each place that nearly matches, which says why the engine leaves it."""
        return _checked(tree)._near_misses(searching([self._form()]))

    def _form(self) -> Form:
        if isinstance(self._pattern, str):
            pattern = read_pattern(self._pattern, self._namespace)
        else:
            pattern = Pattern(self._pattern._syntax, self._pattern._fixed)
        layers = {one.name for one in pattern.fixed.values() if isinstance(one, InstanceOf)}
        holes = wildcards(pattern) | layers
        template = functools.cache(lambda code: read_template(code, holes, self._namespace))
        replacement, where = self._replacement, self._where
        if isinstance(replacement, str):
            template(replacement)

        def build(match: Match) -> Template | str:
            if where and not where(_operands(match)):
                return "`where` refuses it"
            if isinstance(replacement, str):
                return template(replacement)
            built = replacement.build(_operands(match))
            if isinstance(built, Node):
                return self._node_template(built, holes)
            return "`build` declines it" if built is None else template(built)

        return Form(pattern, build)

    def _node_template(self, node: Node, holes: set[str]) -> Template:
        functions: dict[str, Any] = {}

        def spell(function: Any) -> str:
            name = stem_for(function)
            name += "_" * (name in holes)
            functions[name] = function
            return name

        text = Node.from_source(node._source(spell))._document.program.text
        if not (value := value_of(text.statements[0])):
            raise GraphModeError("a replacement node must be an expression or an assignment")
        namespace = ChainMap(functions, dict(self._namespace))
        return read_template(whole(text.of(value)), holes, namespace)


def _checked(tree: SymbolTree) -> SymbolTree:
    if not isinstance(tree, SymbolTree):
        raise GraphModeError(f"expected a SymbolTree, not {type(tree).__name__}")
    return tree


def _operands(match: Match) -> Operands:
    sites = match.captures.items()
    return {name: operand_value(node, match.scope, at, name) for name, (node, at) in sites}
