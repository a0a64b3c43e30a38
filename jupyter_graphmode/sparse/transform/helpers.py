"""Specialises the user's functions, once for each tuple of formats that they are called with.

A specialisation shares its original's globals, cells and defaults. Its own calls go through the
rules too, so callees are specialised when they are first called, to any depth.
"""

import ast
import copy
import functools
import types
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ...frontend.analysis.names import parameters
from ...frontend.analysis.scopes import FrameLayout
from ...frontend.cpython.codegen import Assembler, first_line_number, nested_code
from ...frontend.cpython.source import FunctionSource, source_of
from ...frontend.cpython.variables import closure_of
from ...rewrite.analysis.outside import UNKNOWN, Outside, is_users
from ...rewrite.analysis.program import Program
from ...rewrite.editing.sources import class_name, function_text
from ..context import Event, settings
from ..formats import FORMATS
from ..values.storage import is_sparse
from .inference import Inference
from .kinds import ANY, Kind, kind_of
from .report import Source, disagreements
from .transformer import MODULE, transform

MAX_SPECIALISATIONS = 32  # of one function; further calls share one that takes any formats


class Specialisation(NamedTuple):
    code: types.CodeType | None  # None if the function needs no change
    source: Source
    events: list[Event]
    assumed: list[Any]  # keeps alive what the key knows by id


@functools.lru_cache(maxsize=1024)
def _names_in(code: types.CodeType) -> frozenset[str]:
    inner = map(_names_in, nested_code(code))
    return frozenset(code.co_names + code.co_freevars).union(*inner)


def is_transformed(code: types.CodeType) -> bool:
    return MODULE in _names_in(code)


def _outside(function: types.FunctionType) -> Outside:
    return Outside(function.__globals__, closure_of(function))


def sparse_global_of(function: types.FunctionType) -> str:
    outside = _outside(function)
    return next((n for n in sorted(_names_in(function.__code__)) if is_sparse(outside.get(n))), "")


def properties_of(values: Iterable[Any]) -> frozenset[str]:
    """The names of the properties of the user's classes among these values and their types."""
    classes = {value if isinstance(value, type) else type(value) for value in values}
    bases = {base for kind in classes for base in kind.__mro__ if is_users(base)}
    members = (item for base in bases for item in vars(base).items())
    return frozenset(name for name, member in members if type(member) is property)


@functools.lru_cache(maxsize=512)
def _specialisations(code: types.CodeType, filename: str) -> dict[Any, Specialisation]:
    return {}


def bound(
    function: types.FunctionType, args: Sequence[Kind], keywords: Mapping[str, Kind]
) -> dict[str, Kind]:
    """The kind of each parameter."""
    code = function.__code__
    names = code.co_varnames[: code.co_argcount]
    defaults = zip(reversed(names), reversed(function.__defaults__ or ()), strict=False)
    values = dict(defaults) | (function.__kwdefaults__ or {})
    given = {name: kind_of(value) for name, value in values.items()}
    by_keyword = code.co_varnames[code.co_posonlyargcount : len(names) + code.co_kwonlyargcount]
    given |= {name: kind for name, kind in keywords.items() if name in by_keyword}
    return given | dict(zip(names, args, strict=False))


def specialisation(
    function: types.FunctionType, given: Mapping[str, Kind], owners: Sequence[type] = ()
) -> Specialisation:
    code, outside, has_rules = function.__code__, _outside(function), bool(settings().rules)
    known = _specialisations(code, code.co_filename)
    outer = [one for name in _names_in(code) if (one := outside.get(name)) is not UNKNOWN]
    assumed = [one for one in outer if callable(one) or isinstance(one, types.ModuleType)]
    # Each task that a worker unpickles brings new functions, but with the same code.
    assumed = [one.__code__ if type(one) is types.FunctionType else one for one in assumed]
    key: Any = (*given.items(), *map(kind_of, outer), *map(id, assumed), *owners, has_rules)
    is_general = key not in known and len(known) >= MAX_SPECIALISATIONS
    if is_general:
        key, given = (*map(id, assumed), has_rules), {}
    if key not in known:
        if len(known) >= 2 * MAX_SPECIALISATIONS:
            known.clear()
        source_of(function)  # it declines where `function_text` would raise
        program = Program(function_text(function), outside, is_cell=False)
        inference = Inference(program, given, {}, has_rules, is_lasting=is_general)
        properties = properties_of([*function.__globals__.values(), *owners])
        known[key] = _made(function, inference, properties)._replace(assumed=assumed)
    return known[key]


def _place(definition: ast.stmt, original: Any, is_verbatim: bool) -> None:
    """Moves the syntax to the original's lines."""
    if is_verbatim:
        shift = first_line_number(original) - first_line_number(definition)
        for node in set(ast.walk(definition)):  # an augmented target stands in two places
            if hasattr(node, "lineno"):
                vars(node)["lineno"] += shift
                vars(node)["end_lineno"] += shift
    else:
        for node in ast.walk(definition):
            ast.copy_location(node, original)


def _made(
    function: types.FunctionType, inference: Inference, properties: frozenset[str]
) -> Specialisation:
    old, text = source_of(function), inference.program.text
    result = transform(inference, properties)
    (definition,) = result.statements
    assert isinstance(definition, ast.FunctionDef | ast.AsyncFunctionDef)
    kinds = [inference.given.get(arg.arg, ANY) for arg in parameters(definition)]
    formats = ["default" if one.is_plain else _word(one) for one in kinds]
    name = "_".join(["sparse", *formats, definition.name])
    shown = result.text.indented("").replace(f"def {definition.name}(", f"def {name}(", 1)
    first = first_line_number(old.syntax)
    origins = [first + line - 1 for line in result.text.origins[: shown.count("\n")]]
    source = Source(name, text.indented(""), shown, first, origins)
    shift = first - first_line_number(text.statements[0])
    events = disagreements(inference, name, shift)
    if not result.is_changed:
        return Specialisation(None, source, events, [])

    definition = copy.deepcopy(definition)
    _place(definition, old.syntax, ast.dump(text.statements[0]) == ast.dump(old.syntax))
    vars(definition).update(name=name, decorator_list=[], type_params=[])
    free = (*function.__code__.co_freevars, MODULE)
    outer = FrameLayout(old.layout.filename, locals=frozenset(free), flags=old.layout.flags)
    prefix = function.__code__.co_qualname.rpartition(".")[0]
    layout = outer.nested(definition, f"{prefix}.{name}".lstrip("."))
    assembler = Assembler(layout)
    assembler.attach(definition, FunctionSource(definition, layout))
    return Specialisation(
        assembler.function(definition, free, class_name(function)), source, events, []
    )


def _word(kind: Kind) -> str:
    return kind.format if kind.format in FORMATS else "any"
