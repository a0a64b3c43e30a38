"""Reads patterns and replacements that are given as text."""

import ast
import builtins
import contextlib
import importlib
import re
import types
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from ...frontend.analysis.names import Comprehension
from ...ir.errors import GraphModeError
from ..analysis.outside import UNKNOWN, is_users
from ..analysis.spelling import import_path
from ..analysis.syntax import expression, is_dotted, parents
from ..text import Text
from .matching import Fixed, Pattern

_USUAL_MODULES = {"np": "numpy", "numpy": "numpy", "scipy": "scipy", "math": "math"}
_DTYPES = ("bool", "int", "float", "complex", "str", "object")
_BINDERS = ast.Lambda | Comprehension | ast.NamedExpr | ast.JoinedStr | ast.Yield | ast.Await
# `$K`, or a string, in which a dollar is only a dollar.
_VARIABLE = re.compile(r"""\$(\w+)|(["'])(?:\\.|(?!\2).)*\2""")


class Template(NamedTuple):
    """A replacement: an expression, and what each of its outer names stands for."""

    text: Text
    syntax: ast.expr
    holes: list[ast.Name]  # wildcards
    fixed: dict[ast.expr, Fixed]
    parents: dict[ast.AST, ast.AST]


def checked_expression(code: str, what: str) -> tuple[Text, ast.expr]:
    text, syntax = expression(code, what)
    if found := next((node for node in ast.walk(syntax) if isinstance(node, _BINDERS)), None):
        raise GraphModeError(f"{what} cannot hold `{ast.unparse(found)}`; put that in a function")
    return text, syntax


def _without_dollars(code: str) -> tuple[str, frozenset[str]]:
    """The code as Python, and the variables that it names."""
    if not isinstance(code, str):
        return code, frozenset()  # parsing it gives the error
    variables = frozenset(name for name, _ in _VARIABLE.findall(code) if name)
    return _VARIABLE.sub(lambda found: found[1] or found[0], code), variables


def _lookup(name: str, namespace: Mapping[str, Any]) -> Any:
    if name not in namespace and name in _USUAL_MODULES:
        return importlib.import_module(_USUAL_MODULES[name])
    return namespace.get(name, vars(builtins).get(name, UNKNOWN))


def _fixed(node: ast.expr, namespace: Mapping[str, Any]) -> Fixed:
    """What a name, or a module's member, stands for."""
    name, *attributes = ast.unparse(node).split(".")
    value = _lookup(name, namespace)
    path = import_path(value)
    for attribute in attributes:
        module, value = value, getattr(value, attribute, UNKNOWN)
        if value is UNKNOWN:
            with contextlib.suppress(ImportError):
                value = importlib.import_module(f"{module.__name__}.{attribute}")
        if value is UNKNOWN:
            raise GraphModeError(f"the module `{module.__name__}` has no `{attribute}`")
        path = [*path, attribute]
    is_variable = not attributes and (not path or is_users(value))
    return Fixed(value, path, name if is_variable else "")


def _outer_names(
    syntax: ast.expr, namespace: Mapping[str, Any], is_outer: Collection[ast.AST]
) -> dict[ast.expr, Fixed]:
    """Each of those names, taken with as many attributes as lead through modules."""
    above, found = parents(syntax), {}
    for node in is_outer:
        assert isinstance(node, ast.Name)
        whole: ast.expr = node
        fixed = _fixed(whole, namespace)
        while isinstance(fixed.value, types.ModuleType):
            if not isinstance(parent := above.get(whole), ast.Attribute):
                break
            whole, fixed = parent, _fixed(parent, namespace)
        found[whole] = fixed
    return found


def read_pattern(code: str, namespace: Mapping[str, Any]) -> Pattern:
    """A name is a wildcard unless it is called, a dtype, or a module whose member is taken."""
    code, variables = _without_dollars(code)
    _, syntax = checked_expression(code, "the pattern")
    if isinstance(syntax, ast.Name) and variables:
        raise GraphModeError(f"the pattern `${syntax.id}` needs an operator or a call")
    if isinstance(syntax, ast.Name):
        raise GraphModeError(f"the pattern `{syntax.id}` would match everything")
    outer = []
    for node in ast.walk(syntax):
        match node:
            case ast.Call(ast.Name() as name):
                outer.append(name)
            case ast.Name() if node.id in _DTYPES:
                outer.append(node)
            case ast.Attribute(ast.Name() as name):
                if isinstance(_lookup(name.id, namespace), types.ModuleType):
                    outer.append(name)
    found = _outer_names(syntax, namespace, [one for one in outer if one.id not in variables])
    if syntax in found and is_dotted(syntax):
        raise GraphModeError(f"the pattern `{code}` needs an operator or a call")

    class Marker(ast.NodeTransformer):
        def visit(self, node: Any) -> Any:
            return ast.Name(f"<{ast.unparse(node)}>") if node in found else self.generic_visit(node)

    fixed = {f"<{ast.unparse(node)}>": one for node, one in found.items()}
    return Pattern(Marker().visit(syntax), fixed, variables)


def wildcards(pattern: Pattern) -> set[str]:
    names = {node.id for node in ast.walk(pattern.syntax) if isinstance(node, ast.Name)}
    return names.difference(pattern.fixed)


def read_template(code: str, holes: Collection[str], namespace: Mapping[str, Any]) -> Template:
    text, syntax = checked_expression(_without_dollars(code)[0], "the replacement")
    names = [node for node in ast.walk(syntax) if isinstance(node, ast.Name)]
    fixed = _outer_names(syntax, namespace, [name for name in names if name.id not in holes])
    own = sorted((name for name in names if name.id in holes), key=text.start)
    return Template(text, syntax, own, fixed, parents(syntax))
