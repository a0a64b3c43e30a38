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
from ..ops.inputs.budget import PARSING
from ..ops.inputs.ownership import is_installed, is_solver, is_users
from ..ops.models import builtin_models
from ..ops.python.keywords import Keywords
from ..ops.registry import MODEL_FILES
from ..ops.values import Closure, ObjectRef, Value, is_scalar, literal
from .frame_states import Frame

MAX_INLINE_DEPTH = 24


@functools.lru_cache(maxsize=256)
def graph_of(source: FunctionSource, may_be_closed: bool = False) -> FuncGraph:
    return lift(structure(parse_callee(source, may_be_closed)))


def source_for(b: Builder, function: ObjectRef | Closure) -> FunctionSource:
    if isinstance(function, Closure):
        source: FunctionSource = function.definition.source
    else:
        live = b.entry.objects[function.source]
        if live.__code__ not in b.entry.parsed and live.__code__.co_filename not in MODEL_FILES:
            b.entry.budget.spend(PARSING * len({line for *_, line in live.__code__.co_lines()}))
            b.entry.parsed.add(live.__code__)
        source = source_of(live)
    if source.why_not_inlined:
        raise Declined(f"`{source.layout.name}` is not compiled because {source.why_not_inlined}")
    return source


def new_frame(
    b: Builder, caller: Frame, call: ast.Call | None, function: ObjectRef | Closure
) -> Frame:
    """`call` is None where an operator, a loop or a library function makes the call."""
    if len(caller.stack()) > MAX_INLINE_DEPTH:
        raise Declined(f"calls nest more than {MAX_INLINE_DEPTH} deep")
    source = source_for(b, function)
    frame = Frame(function, source, caller, call, site=(b.site, source))
    frame.is_model = source.layout.filename in MODEL_FILES
    live = b.entry.objects[function.source] if isinstance(function, ObjectRef) else None
    frame.is_library = is_installed(source.layout.filename) and not frame.is_model
    if frame.is_library and is_solver(source.layout.filename) and not b.entry.keeps_bits:
        b.entry.keeps_bits = True
        b.entry.fixpoint.infer_again()
    frame.resumable = not frame.is_model and can_resume(b, caller, call)
    frame.is_indivisible = caller.is_indivisible or live in builtin_models.INDIVISIBLE
    return frame


def can_resume(b: Builder, caller: Frame, call: ast.Call | None) -> bool:
    """Whether Python could finish the caller's statement, given what the call returns."""
    if not call or not caller.point:
        return False
    if not caller.resumable or caller.point.at_header or b.at.spoiled_by or caller.unsettled:
        return False
    # Python would read these again after the call, which may have assigned them.
    changing = {source.name for source in b.entry.fields.values()} | b.entry.unsteady_attributes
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


def bind(
    b: Builder, function: ObjectRef | Closure, args: list[Value], keywords: dict[str, Value]
) -> list[Value]:
    """The value of each parameter."""
    source = source_for(b, function)
    declared, name = source.syntax.args, source.layout.name
    kinds = [
        (inspect.Parameter.POSITIONAL_ONLY, declared.posonlyargs),
        (inspect.Parameter.POSITIONAL_OR_KEYWORD, declared.args),
        (inspect.Parameter.VAR_POSITIONAL, [declared.vararg] if declared.vararg else []),
        (inspect.Parameter.KEYWORD_ONLY, declared.kwonlyargs),
        (inspect.Parameter.VAR_KEYWORD, [declared.kwarg] if declared.kwarg else []),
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
    if declared.kwarg:
        given[declared.kwarg.arg] = Keywords.of(given.get(declared.kwarg.arg, {}).items())
    names = [arg.arg for arg in parameters(source.syntax)]
    values = [given[n] if n in given else _default(b, function, n) for n in names]
    if any(value is UNBOUND for value in values):
        raise Declined(f"the call of `{name}` lacks an argument")
    return values


def _default(b: Builder, function: ObjectRef | Closure, name: str) -> Value:
    if isinstance(function, ObjectRef):
        value = b.entry.default(function, name)
        is_fixed = is_scalar(value) and not is_users(b.entry.objects[function.source])
        return literal(b.static(value, "a default")) if is_fixed else value
    defaults = zip(function.definition.defaults, function.defaults, strict=False)
    return dict(defaults).get(name, UNBOUND)
