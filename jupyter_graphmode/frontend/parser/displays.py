"""Parses displays, f-strings and the arguments of calls, with their `*` and `**` parts.

Each part is spread as soon as it is evaluated, as in CPython.
"""

import ast
import itertools
from collections.abc import Iterable, Sequence

from ...ir.nodes import TUPLE, Node, constant
from .. import python_ops as py
from ..folding import folded_set
from .emitter import Emitter


def is_starred(item: ast.expr) -> bool:
    return isinstance(item, ast.Starred)


def tuple_of(p: Emitter, items: Sequence[ast.expr]) -> Node:
    if not any(map(is_starred, items)):
        return p.emit(TUPLE, p.expressions(items))
    parts = [
        p.emit(py.SPREAD, [p.expression(item.value)])
        if isinstance(item, ast.Starred)
        else p.emit(TUPLE, [p.expression(item)])
        for item in items
    ]
    return p.emit(py.CONCATENATE, parts)


def list_or_set(p: Emitter, syntax: ast.List | ast.Set) -> Node:
    is_list = isinstance(syntax, ast.List)
    make, add, extend = (py.LIST, py.APPEND, py.EXTEND) if is_list else (py.SET, py.ADD, py.UPDATE)
    if len(syntax.elts) > 2 and (folded := folded_set(syntax)):
        made = p.emit(make)
        p.emit(extend, [made, constant(folded)])
        return made
    leading = list(itertools.takewhile(lambda item: not is_starred(item), syntax.elts))
    made = p.emit(make, p.expressions(leading))
    for item in syntax.elts[len(leading) :]:
        if isinstance(item, ast.Starred):
            p.emit(extend, [made, p.expression(item.value)])
        else:
            p.emit(add, [made, p.expression(item)])
    return made


def dict_of(p: Emitter, syntax: ast.Dict) -> Node:
    made = None
    pairs = zip(syntax.keys, syntax.values, strict=True)
    for is_spread, group in itertools.groupby(pairs, lambda pair: pair[0] is None):
        if is_spread:
            made = made or p.emit(py.DICT)
            for _, mapping in group:
                p.emit(py.MERGE, [made, p.expression(mapping)])
            continue
        part = p.emit(py.DICT, p.expressions(itertools.chain.from_iterable(group)))
        if made:
            p.emit(py.MERGE, [made, part])
        made = made or part
    return made or p.emit(py.DICT)


def formatted(p: Emitter, syntax: ast.FormattedValue) -> Node:
    parts = [syntax.value, syntax.format_spec] if syntax.format_spec else [syntax.value]
    conversion = chr(syntax.conversion) if syntax.conversion > 0 else ""
    return p.emit(py.FORMAT, p.expressions(parts), conversion)


def call(p: Emitter, syntax: ast.Call, callee: Node) -> Node:
    args, keywords = syntax.args, syntax.keywords
    has_mapping = any(keyword.arg is None for keyword in keywords)
    names = () if has_mapping else tuple(str(keyword.arg) for keyword in keywords)
    site = py.CallSite(names, syntax)
    named = [keyword.value for keyword in keywords]
    if not has_mapping and not any(map(is_starred, args)):
        return p.emit(py.CALL_OBJECT, [callee, *p.expressions([*args, *named])], site)
    match args:
        case [ast.Starred(alone)]:
            positional = p.expression(alone)  # the call itself spreads it
        case _:
            positional = tuple_of(p, args)
    if not has_mapping:
        return p.emit(py.CALL_SPREAD, [callee, positional, *p.expressions(named)], site)
    mapping = p.emit(py.KEYWORDS)
    for part in _keyword_parts(p, keywords):
        mapping = p.emit(py.MERGE_KEYWORDS, [callee, mapping, part])
    return p.emit(py.CALL_MAPPED, [callee, positional, mapping], site)


def _keyword_parts(p: Emitter, keywords: Sequence[ast.keyword]) -> Iterable[Node]:
    for is_spread, group in itertools.groupby(keywords, lambda keyword: keyword.arg is None):
        if is_spread:
            yield from (p.expression(keyword.value) for keyword in group)
        else:
            pairs = [(constant(keyword.arg), p.expression(keyword.value)) for keyword in group]
            yield p.emit(py.KEYWORDS, itertools.chain.from_iterable(pairs))
