"""Calls to the user's own functions: which they are, their arguments and their outer variables."""

import ast
import functools
import inspect
import site
import sysconfig
import types
from pathlib import Path

from ..frontend.names import parameters
from ..frontend.parser import parse_callee
from ..frontend.resumption import can_resume_in
from ..frontend.source import FunctionSource, hooked_source, source_of
from ..ir.errors import Declined
from ..ir.nodes import UNBOUND, FuncGraph
from ..ops.builder import Builder
from ..ops.merging import for_each_alternative
from ..ops.values import Loaded, Value
from .lift import lift
from .states import Frame
from .structure import structure

MAX_INLINE_DEPTH = 12


@functools.lru_cache(maxsize=1024)
def _is_installed(filename: str) -> bool:
    libraries = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    libraries.append(str(Path(__file__).parents[1]))
    return filename.startswith("<frozen ") or any(map(Path(filename).is_relative_to, libraries))


def is_users(function: object) -> bool:
    """Whether this is a Python function from a notebook or a script, or one under `jit`."""
    if type(function) is not types.FunctionType:
        return False
    code = function.__code__
    return not _is_installed(code.co_filename) or hooked_source(code) is not None


def is_users_function(b: Builder, callee: Value) -> bool:
    return isinstance(callee, Loaded) and is_users(b.entry.objects[callee.source])


@functools.lru_cache(maxsize=256)
def _graph_of(source: FunctionSource) -> FuncGraph:
    return lift(structure(parse_callee(source)))


def enter(
    b: Builder,
    caller: Frame,
    call: ast.Call,
    function: Loaded,
    args: list[Value],
    keywords: dict[str, Value],
) -> tuple[Frame, FuncGraph, list[Value]]:
    """The frame, graph and arguments of an inlined call."""
    source = source_of(b.entry.objects[function.source])
    name, stack = source.layout.name, caller.stack()
    if source.needs_own_frame:
        raise Declined(f"`{name}` is not compiled because {source.needs_own_frame}")
    if any(frame.source is source for frame in stack):
        raise Declined(f"`{name}` is recursive, which is not compiled")
    if len(stack) > MAX_INLINE_DEPTH:
        raise Declined(f"calls nest more than {MAX_INLINE_DEPTH} deep")
    assert caller.point
    resumable = caller.resumable and not caller.point.at_header and not b.at.spoiled_by
    resumable = resumable and can_resume_in(caller.point.statement, call)
    arguments = _bind(b, source, function, args, keywords)
    return Frame(function, source, caller, call, resumable), _graph_of(source), arguments


def _bind(
    b: Builder,
    source: FunctionSource,
    function: Loaded,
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
    values = [given[n] if n in given else b.entry.default(function, n) for n in names]
    if any(value is UNBOUND for value in values):
        raise Declined(f"the call of `{name}` lacks an argument")
    return values


def outer_value(b: Builder, frame: Frame, name: str) -> Value:
    """A global or enclosing variable, which the region itself may have assigned by now."""
    assert frame.function and frame.source
    region, variables = frame.stack()[0], b.entry.variables
    assert region.point
    value: Value = UNBOUND  # on the paths where the region has not assigned it
    if name in region.point.names and name not in variables.layout.locals:
        is_cell = name in frame.source.layout.free
        same_globals = b.entry.objects[frame.function.source].__globals__ is variables.globals
        # A closure's variable is never a global, whatever its name.
        may_be_same = is_cell == (name in variables.layout.cells) and (is_cell or same_globals)
        if may_be_same and (is_cell or _calls_in_target(region.point.statement)):
            raise Declined(f"`{name}` is assigned here and read by `{frame.source.layout.name}`")
        if may_be_same:
            value = region.values[region.point.names.index(name)]
    function = frame.function

    def or_at_entry(assigned: Value) -> Value:
        return b.entry.outer_name(function, name) if assigned is UNBOUND else assigned

    return for_each_alternative(b, or_at_entry, value)


def _calls_in_target(statement: ast.stmt) -> bool:
    """Such a call may come after an assignment that the statement's checkpoint does not show."""
    targets = statement.targets if isinstance(statement, ast.Assign) else []
    targets = [statement.target] if isinstance(statement, ast.For) else targets
    return any(isinstance(node, ast.Call) for target in targets for node in ast.walk(target))
