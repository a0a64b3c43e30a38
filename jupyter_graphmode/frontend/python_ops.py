"""The operations of an untyped graph. Each means exactly what its syntax means in Python."""

import ast
import functools
import operator
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ..ir.nodes import UNBOUND, Effect, Node, Op
from .interpret import interpret
from .variables import Variables, unbound_local


class Operator(NamedTuple):
    symbol: str
    function: Callable[..., Any]
    in_place: Callable[..., Any] | None = None


OPERATORS: dict[type[ast.AST], Operator] = {
    ast.Add: Operator("+", operator.add, operator.iadd),
    ast.Sub: Operator("-", operator.sub, operator.isub),
    ast.Mult: Operator("*", operator.mul, operator.imul),
    ast.MatMult: Operator("@", operator.matmul, operator.imatmul),
    ast.Div: Operator("/", operator.truediv, operator.itruediv),
    ast.FloorDiv: Operator("//", operator.floordiv, operator.ifloordiv),
    ast.Mod: Operator("%", operator.mod, operator.imod),
    ast.Pow: Operator("**", operator.pow, operator.ipow),
    ast.LShift: Operator("<<", operator.lshift, operator.ilshift),
    ast.RShift: Operator(">>", operator.rshift, operator.irshift),
    ast.BitAnd: Operator("&", operator.and_, operator.iand),
    ast.BitOr: Operator("|", operator.or_, operator.ior),
    ast.BitXor: Operator("^", operator.xor, operator.ixor),
    ast.USub: Operator("-", operator.neg),
    ast.UAdd: Operator("+", operator.pos),
    ast.Invert: Operator("~", operator.invert),
    ast.Not: Operator("not ", operator.not_),
    ast.Eq: Operator("==", operator.eq),
    ast.NotEq: Operator("!=", operator.ne),
    ast.Lt: Operator("<", operator.lt),
    ast.LtE: Operator("<=", operator.le),
    ast.Gt: Operator(">", operator.gt),
    ast.GtE: Operator(">=", operator.ge),
    ast.Is: Operator("is", operator.is_),
    ast.IsNot: Operator("is not", operator.is_not),
    ast.In: Operator("in", lambda item, items: item in items),
    ast.NotIn: Operator("not in", lambda item, items: item not in items),
}


class Cursor:
    """A position in an iteration. Advancing gives a new cursor, so a loop can carry it in a phi."""

    def __init__(self, items: Iterable[Any] = (), iterator: Iterator[Any] | None = None) -> None:
        self._iterator = iter(items) if iterator is None else iterator
        self.item: Any = UNBOUND

    def has_item(self) -> bool:
        self.item = next(self._iterator, UNBOUND)
        return self.item is not UNBOUND

    def advance(self) -> "Cursor":
        return Cursor(iterator=self._iterator)


@functools.cache
def _unpacker(count: int) -> types.CodeType:
    names = "".join(f"v{position}," for position in range(count))
    return compile(f"[{names}] = items; items = ({names})", "<unpack>", "exec")


def unpack(items: Iterable[Any], count: int) -> tuple[Any, ...]:
    # Python's own unpacking, for its messages and for how far it reads an iterator.
    scope = {"items": items}
    exec(_unpacker(count), scope)
    return tuple(scope["items"])


def bound(value: Any, name: str) -> None:
    if value is UNBOUND:
        raise unbound_local(name)


def _load(node: Node, frame: Variables) -> Any:
    name = node.attr
    value = frame.get(name)
    if value is not UNBOUND:
        return value
    if name in frame.layout.free:
        raise NameError(
            f"cannot access free variable {name!r} where it is not associated with a value"
            " in enclosing scope",
            name=name,
        )
    if name in frame.layout.cells:
        raise unbound_local(name)
    raise NameError(f"name {name!r} is not defined", name=name)


def split_arguments(keywords: tuple[str, ...], values: Any) -> tuple[list[Any], dict[str, Any]]:
    """Keyword arguments are the last arguments of a call, and their names its attr."""
    count = len(values) - len(keywords)
    return list(values[:count]), dict(zip(keywords, values[count:], strict=True))


def _call(node: Node, callee: Any, *values: Any) -> Any:
    args, keywords = split_arguments(node.attr.keywords, values)
    return callee(*args, **keywords)


def _show_call(node: Node, callee: str, *texts: str) -> str:
    args, keywords = split_arguments(node.attr.keywords, texts)
    return f"{callee}({', '.join(args + [f'{key}={text}' for key, text in keywords.items()])})"


def _show_operator(node: Node, *operands: str) -> str:
    symbol = node.attr.symbol
    return f" {symbol} ".join(operands) if len(operands) == 2 else f"{symbol}{operands[0]}"


class CallSite(NamedTuple):
    keywords: tuple[str, ...]
    syntax: ast.Call


def _op(
    name: str, evaluate: Callable[..., Any], show: str | Callable[..., str] | None = None
) -> Op:
    if isinstance(show, str):
        text = show
        return Op(name, Effect.ANY, evaluate, lambda node, *args: text.format(*args, a=node.attr))
    return Op(name, Effect.ANY, evaluate, show)


LOAD = Op("load", Effect.ANY, _load, lambda node: node.attr, takes_frame=True)
ENTRY_VALUE = Op("entry_value", Effect.ANY, lambda n, frame: frame.get(n.attr), takes_frame=True)
STORE = Op(
    "store",
    Effect.ANY,
    lambda node, frame, value: frame.set(node.attr, value),
    lambda node, value: f"globals().update({node.attr}={value})",
    takes_frame=True,
)
BOUND = _op("bound", lambda node, value: bound(value, node.attr))
OPERATOR = _op("operator", lambda node, *operands: node.attr.function(*operands), _show_operator)
IN_PLACE = _op(
    "in_place",
    lambda node, target, value: node.attr.in_place(target, value),
    "operator.{a.in_place.__name__}({0}, {1})",
)
TRUTH = _op("truth", lambda _, value: bool(value), "operator.truth({0})")
GET_ATTRIBUTE = _op("getattr", lambda node, owner: getattr(owner, node.attr), "({0}).{a}")
SET_ATTRIBUTE = _op(
    "setattr",
    lambda node, owner, value: setattr(owner, node.attr, value),
    "setattr({0}, {a!r}, {1})",
)
GET_ITEM = _op("getitem", lambda _, owner, index: owner[index], "{0}[{1}]")
SET_ITEM = _op("setitem", lambda _, *args: operator.setitem(*args), "operator.setitem({}, {}, {})")
SLICE = _op("slice", lambda _, *bounds: slice(*bounds))
LIST = _op("list", lambda _, *items: list(items), lambda _, *items: f"[{', '.join(items)}]")
UNPACK = _op("unpack", lambda node, items: unpack(items, node.attr))
CALL_OBJECT = _op("call", _call, _show_call)
ITERATE = _op("iterate", lambda _, items: Cursor(items), "Cursor({0})")
HAS_ITEM = _op("has_item", lambda _, cursor: cursor.has_item(), "{0}.has_item()")
ITEM = _op("item", lambda _, cursor: cursor.item, "{0}.item")
ADVANCE = _op("advance", lambda _, cursor: cursor.advance(), "{0}.advance()")

# What the printed form of a structured graph needs in scope, beside the function's globals, to run.
PRELUDE = {
    "operator": operator,
    "Cursor": Cursor,
    "unpack": unpack,
    "bound": bound,
    "interpret": interpret,
    **{marker.name: marker for marker in type(UNBOUND)},
}
