"""`jit` and `parse`."""

import functools
import html
import inspect
import types
from collections.abc import Callable
from typing import Any, TypedDict, TypeVar, Unpack, overload

from ..frontend.cpython.source import source_of
from ..frontend.cpython.variables import Variables
from ..frontend.parse import collector_paused, parse_function
from ..ir.errors import Declined, GraphModeError
from ..ir.executor import execute
from ..ir.nodes import FuncGraph
from ..ir.printer import format_graph
from ..passes.pipeline import FOR_EXECUTOR, run_passes
from .cuda.placement import require_device
from .instrument.instrumenter import lasting_clone
from .options import CompileMode, Device, Options, View

_F = TypeVar("_F", bound=Callable[..., Any])
_NOT_GIVEN = object()


def _python_function(function: object, caller: str) -> types.FunctionType:
    if not isinstance(function, types.FunctionType):
        kind = type(function).__name__
        raise GraphModeError(f"`{caller}` takes a function made by `def` or `lambda`, not a {kind}")
    return function


class _Flags(TypedDict, total=False):
    compile: CompileMode
    device: Device
    fastmath: bool
    strict: bool
    check: bool
    show: View | None
    quiet: bool


@overload
def jit(function: _F, /, **flags: Unpack[_Flags]) -> _F: ...
@overload
def jit(**flags: Unpack[_Flags]) -> Callable[[_F], _F]: ...
def jit(function: Any = _NOT_GIVEN, /, **flags: Unpack[_Flags]) -> Any:
    """Do for one function, and for the functions that it calls, what `%%graphmode` does for a cell.

    Use it as `@jit` or as `@jit(compile="always")`. The result is an ordinary function that gives
    the same answers. A function whose source cannot be found runs as it is.
    """
    if unknown := flags.keys() - _Flags.__optional_keys__:
        known = ", ".join(_Flags.__annotations__)
        raise TypeError(f"`jit` has no keyword `{min(unknown)}`; it has {known}")
    options = Options(**flags)
    require_device(options.device)
    if function is _NOT_GIVEN:
        return functools.partial(jit, **flags)
    original = _python_function(function, "jit")
    try:
        return lasting_clone(original, options)
    except Declined:
        return original


def _arguments(
    function: types.FunctionType, args: tuple[Any, ...], keywords: dict[str, Any]
) -> list[Any]:
    """A value for each parameter, in source order.

    A stand-in with the same signature is called, so that a bad call gets Python's own message.
    """
    code, stand_in = function.__code__, (lambda: locals()).__code__
    named = code.co_argcount + code.co_kwonlyargcount
    variadic = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    names = list(code.co_varnames[: named + variadic.bit_count()])
    stand_in = stand_in.replace(
        co_argcount=code.co_argcount,
        co_posonlyargcount=code.co_posonlyargcount,
        co_kwonlyargcount=code.co_kwonlyargcount,
        co_flags=stand_in.co_flags | variadic,
        co_nlocals=len(names),
        co_varnames=tuple(names),
    )
    bind = types.FunctionType(stand_in, {}, argdefs=function.__defaults__)
    bind.__kwdefaults__, bind.__qualname__ = function.__kwdefaults__, function.__qualname__
    given = bind(*args, **keywords)
    if variadic & inspect.CO_VARARGS:
        names.insert(code.co_argcount, names.pop(named))
    return [given[name] for name in names]


class Graph:
    """A parsed function. It prints and displays as blocks, and calling it runs the executor."""

    def __init__(self, function: types.FunctionType) -> None:
        self._function = function
        self._source = source_of(function)
        self._blocks = parse_function(self._source, function)

    @functools.cached_property
    def _graph(self) -> FuncGraph:
        try:
            return run_passes(parse_function(self._source, self._function), FOR_EXECUTOR)
        except RecursionError:
            return self._blocks  # each early `return` nests the structured form, but not the blocks

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        arguments = _arguments(self._function, args, keywords)
        frame = Variables.for_call(self._function, self._source.layout)
        return execute(self._graph, arguments, frame)

    def __repr__(self) -> str:
        return format_graph(self._blocks)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def parse(function: Callable[..., Any], /) -> Graph:
    """The function as a graph of blocks, with phis as parameters."""
    try:
        with collector_paused():
            return Graph(_python_function(function, "parse"))
    except Declined as declined:
        raise GraphModeError(f"{declined.status.value}: {declined}") from None
