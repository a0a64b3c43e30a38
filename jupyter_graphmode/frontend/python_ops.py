"""The operations of an untyped graph. Each means exactly what its syntax means in Python."""

import ast
import dataclasses
import functools
import operator
import types
from collections.abc import Callable
from typing import Any, NamedTuple

from ..ir.nodes import UNBOUND, Effect, Node, Op
from .cpython import semantics
from .cpython.semantics import Cursor, bound, unpack
from .cpython.variables import Variables, unbound_free, unbound_local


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


def _load(node: Node, frame: Variables) -> Any:
    name = node.attr
    value = frame.get(name)
    if value is not UNBOUND:
        return value
    if name in frame.layout.free:
        raise unbound_free(name)
    if name in frame.cells:
        raise unbound_local(name)
    raise NameError(f"name {name!r} is not defined", name=name)


def _load_captured(node: Node, frame: Variables) -> Any:
    if frame.get(node.attr) is UNBOUND:
        raise unbound_free(node.attr)
    return frame.get(node.attr)


def _delete(node: Node, frame: Variables) -> None:
    name = node.attr
    if name in frame.cells:
        _load(node, frame)
        del frame.cells[name].cell_contents
    elif frame.globals.pop(name, UNBOUND) is UNBOUND:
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


def _call_spread(node: Node, callee: Any, args: Any, *values: Any) -> Any:
    return callee(*args, **split_arguments(node.attr.keywords, values)[1])


def _show_dict(node: Node, *texts: str) -> str:
    return f"{{{', '.join(map('{}: {}'.format, texts[::2], texts[1::2]))}}}"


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


def _helper(name: str, function: Callable[..., Any]) -> Op:
    """It calls a function of `semantics` with its attr, if any, and its arguments."""

    def evaluate(node: Node, *values: Any) -> Any:
        return function(*values) if node.attr is None else function(node.attr, *values)

    def show(node: Node, *texts: str) -> str:
        attr = [] if node.attr is None else [getattr(node.attr, "__name__", repr(node.attr))]
        return f"semantics.{function.__name__}({', '.join([*attr, *texts])})"

    return _op(name, evaluate, show)


@functools.cache
def in_generator(op: Op) -> Op:
    """`op` as it behaves in a generator, which no `StopIteration` may leave."""

    def evaluate(*args: Any) -> Any:
        assert op.evaluate
        try:
            return op.evaluate(*args)
        except StopIteration as stop:
            raise RuntimeError("generator raised StopIteration") from stop

    return dataclasses.replace(op, evaluate=evaluate)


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


# Variables
NAMED = _op("named", lambda _, value: None, "None  # {a} := {0}")  # follows the assignment
FORGET = _op("del", lambda _: None, "None  # del {a}")  # follows the assignment of UNBOUND
DELETE = Op("del", Effect.ANY, _delete, takes_frame=True)  # a variable that stays in the frame
LOAD_CAPTURED = dataclasses.replace(LOAD, evaluate=_load_captured)  # from a comprehension's frame
NEW_CELL = Op(
    "new_cell",
    Effect.ANY,
    lambda node, frame: frame.cells.update({node.attr: types.CellType()}),
    takes_frame=True,
)

# Containers. `DICT` takes a key, its value, the next key and so on.
SET = _op("set", lambda _, *items: set(items), lambda _, *items: f"set([{', '.join(items)}])")
DICT = _op("dict", lambda _, *parts: dict(zip(parts[::2], parts[1::2], strict=True)), _show_dict)
APPEND = _op("append", lambda _, made, item: made.append(item), "{0}.append({1})")
ADD = _op("add", lambda _, made, item: made.add(item), "{0}.add({1})")
EXTEND = _op("extend", lambda _, made, items: made.extend([*items]), "{0}.extend([*{1}])")
UPDATE = _op("update", lambda _, made, items: made.update(items), "{0}.update({1})")
MERGE = _op("merge", lambda _, made, mapping: made.update({**mapping}), "{0}.update({{**{1}}})")
DELETE_ITEM = _op("delitem", lambda _, *args: operator.delitem(*args), "operator.delitem({}, {})")
DELETE_ATTRIBUTE = _op("delattr", lambda n, owner: delattr(owner, n.attr), "delattr({0}, {a!r})")

# Stars. `UNPACK_STARRED` has the number of targets and the position of the starred one.
SPREAD = _op("spread", lambda _, items: (*items,), "(*{0},)")
CONCATENATE = _op("concatenate", lambda _, *parts: sum(parts, ()), lambda _, *p: " + ".join(p))
UNPACK_STARRED = _op(
    "unpack_starred", lambda node, items: unpack(items, *node.attr), "unpack({0}, {a[0]}, {a[1]})"
)
CALL_SPREAD = _op(
    "call_spread",
    _call_spread,
    lambda node, callee, args, *texts: _show_call(node, callee, f"*{args}", *texts),
)
KEYWORDS = dataclasses.replace(DICT, name="keywords")  # a dict that only a call will see
MERGE_KEYWORDS = _helper("merge_keywords", semantics.merge_keywords)
# For the patterns of `match`. The attr is the number of items.
IS_SEQUENCE = _op(
    "is_sequence", lambda node, x: semantics.is_sequence(x, node.attr), "is_sequence({0}, {a})"
)
IS_INSTANCE = _helper("isinstance", isinstance)
CALL_MAPPED = _op("call_mapped", lambda _, f, args, named: f(*args, **named), "{0}(*{1}, **{2})")

# `sum`, `min` or `max`, which is the attr, of the items that a loop gives one by one.
IS_BUILTIN = _op(
    "is_builtin", lambda node, callee: callee is node.attr, "{0} is builtins.{a.__name__}"
)
REDUCTION_START = _helper("reduction_start", semantics.reduction_start)
REDUCTION_STEP = _helper("reduction_step", semantics.reduction_step)
REDUCTION_END = _helper("reduction_end", semantics.reduction_end)

FORMAT = _helper("format", semantics.format_value)
JOIN_TEXT = _op("join_text", lambda _, *p: "".join(p), lambda _, *p: f"''.join([{', '.join(p)}])")
RAISE = _helper("raise", semantics.throw)
FAIL = _helper("assert", semantics.fail)

# Only in code to compile, which the executor never runs.
IMPORT = Op("import", Effect.ANY)  # the module that the attr names
YIELD = Op("yield", Effect.ANY)  # (item): whether the loop that took it has ended
CLOSE_CELLS = Op("close_cells", Effect.ANY)  # (result, *cells), of the names in the attr
MANAGER = Op("manager", Effect.ANY)  # (object); the attr says whether a jump leaves the `with`
ENTER, EXIT = Op("enter", Effect.ANY), Op("exit", Effect.ANY)  # (manager)

# Starts the branch that `# @jit.cond` rules out. Native code leaves here, and the executor goes on.
RULED_OUT = _op("@jit.cond", lambda _: None, "None  # not if @jit.cond: {a} holds")
