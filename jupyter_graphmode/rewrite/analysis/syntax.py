"""Facts about expressions as syntax: the order of evaluation, and where brackets are needed."""

import ast
from collections.abc import Iterator

from ...ir.errors import GraphModeError
from ..text import Text, parsed

_LOOSEST_FIRST: list[tuple[type[ast.AST], ...]] = [
    (ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Tuple),
    (ast.Lambda,),
    (ast.IfExp,),
    (ast.Or,),
    (ast.And,),
    (ast.Not,),
    (ast.Compare,),
    (ast.BitOr,),
    (ast.BitXor,),
    (ast.BitAnd,),
    (ast.LShift, ast.RShift),
    (ast.Add, ast.Sub),
    (ast.Mult, ast.MatMult, ast.Div, ast.FloorDiv, ast.Mod),
    (ast.UAdd, ast.USub, ast.Invert),
    (ast.Pow,),
    (ast.Await,),
]
_BINDING = {kind: level for level, kinds in enumerate(_LOOSEST_FIRST) for kind in kinds}
_ATOM = len(_LOOSEST_FIRST)


def _binding(node: ast.AST) -> int:
    return _BINDING.get(type(getattr(node, "op", node)), _ATOM)


def _needed(child: ast.AST, parent: ast.AST | None) -> int:
    """How tightly an expression must bind to stand where `child` does."""
    match parent:
        case ast.BinOp(left, operator):
            is_tight_side = (child is left) == isinstance(operator, ast.Pow)
            return _binding(parent) + is_tight_side
        case ast.UnaryOp():
            return _binding(parent)
        case ast.BoolOp() | ast.Compare() | ast.IfExp() | ast.Await():
            return _binding(parent) + 1
        case ast.Attribute(base) | ast.Subscript(base) | ast.Call(base) if child is base:
            return _ATOM
        case ast.Starred() | ast.Dict():
            return _BINDING[ast.BitOr]
        case ast.comprehension():
            return _BINDING[ast.Or]
    return _BINDING[ast.Lambda]


def fitted(code: str, syntax: ast.expr, replaced: ast.AST, parent: ast.AST | None) -> str:
    """`code`, whose syntax is given, with the brackets that it needs in place of `replaced`."""
    if isinstance(syntax, ast.Tuple) and _is_bracketed(code):
        return code
    if isinstance(syntax, ast.Tuple) and isinstance(parent, ast.Subscript):
        return code if replaced is parent.slice else f"({code})"
    is_number = isinstance(parent, ast.Attribute) and code[0].isdigit()
    return f"({code})" if is_number or _binding(syntax) < _needed(replaced, parent) else whole(code)


def _is_bracketed(code: str) -> bool:
    return code[0] == "(" and isinstance(expression(f"{code}.x")[1], ast.Attribute)


def whole(code: str) -> str:
    """An expression cut out of its brackets, given new ones if it breaks lines."""
    if "\n" not in code and "\r" not in code:
        return code
    try:
        return code if len(Text(code).statements) == 1 else f"({code})"
    except SyntaxError:
        return f"({code})"


def expression(code: str, what: str = "the expression") -> tuple[Text, ast.expr]:
    text = parsed(code.strip() if isinstance(code, str) else code, what)
    match text.statements:
        case [ast.Expr(value)] if not isinstance(value, ast.Starred):
            return text, value
    raise GraphModeError(f"{what} must be one expression, not {code!r}")


def parents(root: ast.AST) -> dict[ast.AST, ast.AST]:
    return {child: node for node in ast.walk(root) for child in ast.iter_child_nodes(node)}


def is_dotted(node: ast.AST) -> bool:
    return is_dotted(node.value) if isinstance(node, ast.Attribute) else isinstance(node, ast.Name)


def first_value(statement: ast.stmt) -> ast.expr | None:
    """The expression that a statement evaluates exactly once, and before anything else."""
    match statement:
        case ast.Assign(value=value) | ast.Expr(value):
            return value
        case ast.AnnAssign(value=optional) | ast.Return(optional):
            return optional
        case ast.If(value) | ast.For(iter=value):
            return value
    return None


def operands(node: ast.expr) -> Iterator[ast.expr]:
    """The parts that are always evaluated, in their order, before the node does anything itself."""
    parts: list[ast.expr | None] = []
    match node:
        case ast.BinOp(left, _, right) | ast.Subscript(left, right):
            parts = [left, right]
        case ast.Compare(left, _, [right, *_]):
            parts = [left, right]
        case ast.UnaryOp(_, first) | ast.Attribute(first) | ast.IfExp(first):
            parts = [first]
        case ast.BoolOp(_, [first, *_]):
            parts = [first]
        case ast.Slice(lower, upper, step):
            parts = [lower, upper, step]
        case ast.Tuple(elements) | ast.List(elements):
            parts = [*elements]
        case ast.Call(callee, arguments, keywords):
            named = (word.value if word.arg else ast.Starred(word.value) for word in keywords)
            parts = [callee, *arguments, *named]
    for part in filter(None, parts):
        if isinstance(part, ast.Starred | ast.GeneratorExp):
            return  # unpacking runs code between this part and the next
        yield part


def always_evaluated(node: ast.expr) -> Iterator[ast.expr]:
    """The node and its operands, at any depth, in the order in which they get their values."""
    for operand in operands(node):
        yield from always_evaluated(operand)
    yield node
