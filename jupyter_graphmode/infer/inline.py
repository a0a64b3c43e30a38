"""The frame and the arguments of a call that is inlined."""

import ast
import functools
import inspect
from collections.abc import Iterator

from ..frontend.analysis.names import parameters
from ..frontend.cpython.source import FunctionSource, source_of
from ..frontend.parse import parse_callee
from ..frontend.resumption import can_resume_in
from ..frontend.structuring.lift import lift
from ..frontend.structuring.structure import structure
from ..ir.errors import Declined
from ..ir.nodes import UNBOUND, FuncGraph
from ..ops.builder import Builder
from ..ops.models import builtin_models
from ..ops.registry import MODEL_FILES
from ..ops.values import Closure, ObjectRef, Value
from .frame_states import Frame, holds_closure

MAX_INLINE_DEPTH = 16


@functools.lru_cache(maxsize=256)
def _graph_of(source: FunctionSource) -> FuncGraph:
    return lift(structure(parse_callee(source)))


def enter(
    b: Builder,
    caller: Frame,
    call: ast.Call | None,
    function: ObjectRef | Closure,
    args: list[Value],
    keywords: dict[str, Value],
) -> tuple[Frame, FuncGraph, list[Value]]:
    """`call` is None where an operator or a library function makes the call."""
    if isinstance(function, Closure):
        source = function.definition.source
    else:
        source = source_of(b.entry.objects[function.source])
    if source.needs_own_frame:
        raise Declined(f"`{source.layout.name}` is not compiled because {source.needs_own_frame}")
    if len(caller.stack()) > MAX_INLINE_DEPTH:
        raise Declined(f"calls nest more than {MAX_INLINE_DEPTH} deep")
    arguments = _bind(b, source, function, args, keywords)
    is_model = source.layout.filename in MODEL_FILES
    # A function that native code has defined is no Python object, so no frame state can hold it.
    has_closure = source in b.entry.unresumable or holds_closure((function, *arguments))
    resumable = bool(call) and not is_model and not has_closure and _can_resume(b, caller, call)
    frame = Frame(function, source, caller, call, resumable, is_model, (b.site, source))
    live = b.entry.objects[function.source] if is_model else None  # type: ignore[union-attr]
    frame.is_indivisible = caller.is_indivisible or live in builtin_models.INDIVISIBLE
    return frame, _graph_of(source), arguments


def _can_resume(b: Builder, caller: Frame, call: ast.Call | None) -> bool:
    assert caller.point and call
    if not caller.resumable or caller.point.at_header or b.at.spoiled_by or caller.unsettled:
        return False
    # Python would read these again after the call, which may have assigned them.
    changing = {source.detail for source in b.entry.fields.values()} | b.entry.unsteady_attributes
    statement = caller.point.statement
    return can_resume_in(statement, call) and changing.isdisjoint(_names_beside(statement, call))


def _names_beside(node: ast.AST, call: ast.Call) -> Iterator[str]:
    """The variables and attributes that a statement's own expressions read, outside the call."""
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        yield node.target.id
    if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
        yield node.id if isinstance(node, ast.Name) else node.attr
    for child in ast.iter_child_nodes(node):
        if child is not call and not isinstance(child, ast.stmt):
            yield from _names_beside(child, call)


def _bind(
    b: Builder,
    source: FunctionSource,
    function: ObjectRef | Closure,
    args: list[Value],
    keywords: dict[str, Value],
) -> list[Value]:
    declared, name = source.syntax.args, source.layout.name
    if declared.kwarg:
        raise Declined(f"`{name}` takes `**{declared.kwarg.arg}`, which is not compiled")
    kinds = [
        (inspect.Parameter.POSITIONAL_ONLY, declared.posonlyargs),
        (inspect.Parameter.POSITIONAL_OR_KEYWORD, declared.args),
        (inspect.Parameter.VAR_POSITIONAL, [declared.vararg] if declared.vararg else []),
        (inspect.Parameter.KEYWORD_ONLY, declared.kwonlyargs),
    ]
    signature = inspect.Signature(
        [inspect.Parameter(a.arg, k) for k, group in kinds for a in group]
    )
    try:
        given = signature.bind_partial(*args, **keywords).arguments
    except TypeError as error:
        raise Declined(f"the call does not fit `{name}`: {error}") from None
    if declared.vararg:
        given.setdefault(declared.vararg.arg, ())
    names = [arg.arg for arg in parameters(source.syntax)]
    values = [given[n] if n in given else _default(b, function, n) for n in names]
    if any(value is UNBOUND for value in values):
        raise Declined(f"the call of `{name}` lacks an argument")
    return values


def _default(b: Builder, function: ObjectRef | Closure, name: str) -> Value:
    if isinstance(function, ObjectRef):
        return b.entry.default(function, name)
    return dict(zip(function.definition.defaults, function.defaults, strict=True)).get(
        name, UNBOUND
    )
