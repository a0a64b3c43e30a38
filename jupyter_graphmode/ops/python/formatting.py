"""F-strings, `%`, `format`, `str`, `repr` and `print`. Python itself makes the text."""

import io
import operator
import sys
from typing import Any, NamedTuple

from ...frontend.cpython.semantics import format_value
from ...ir.errors import Declined
from ...ir.types import BOOL
from ..builder import OUTPUT, Builder
from ..containers import strings
from ..inputs import fetching
from ..inputs.ownership import is_users
from ..numpy.library import LibraryCall, Sealed, invocation, passing
from ..registry import defines
from ..values import NONE, ObjectRef, Static, Value, is_none, is_scalar, literal, refusal
from .callbacks import as_argument, call_back, require_gain

_F_STRING = "an f-string"


class _Field(NamedTuple):
    """A number in an f-string, which is formatted along with the rest."""

    conversion: Static
    number: Value
    spec: Value


def field(b: Builder, conversion: str, value: Value, spec: Value = None) -> Value:
    parts = Static(conversion), value, spec or Static("")
    return (
        _Field(*parts)
        if is_scalar(value)
        else call_back(b, _F_STRING, format_value, parts, like="")
    )


def f_string(*parts: Any) -> str:
    return "".join([one if type(one) is str else format_value(*one) for one in parts])


def joined(b: Builder, *parts: Value) -> Value:
    if all(isinstance(part, Static) for part in parts):
        return Static("".join(part.value for part in parts))
    if len(parts) == 1 and not isinstance(parts[0], _Field):
        return parts[0]
    given = [tuple(part) if isinstance(part, _Field) else part for part in parts]
    return call_back(b, _F_STRING, f_string, given, like="")


def interpolated(b: Builder, text: Value, values: Value) -> Value:
    return call_back(b, "`%` on a string", operator.mod, [text, values], like="")


@defines(str)
def to_text(b: Builder, value: Value, /) -> Value:
    return strings.to_text(b, value) or call_back(b, "`str` of such a value", str, [value], like="")


@defines(repr)
def to_source(b: Builder, value: Value, /) -> Value:
    return call_back(b, "`repr`", repr, [value], like="")


def printed(stream: Any, flush: Any, /, *values: Any, **layout: Any) -> tuple[Any, str, bool]:
    text = io.StringIO()
    print(*values, file=text, **layout)
    return stream, text.getvalue(), bool(flush)


@defines(print)
def output(
    b: Builder, /, *values: Value, file: Value = NONE, flush: Value = NONE, **layout: Value
) -> None:
    require_gain(b, "`print`")
    if not (b.entry.may_print and b.can_resume()):
        raise Declined("`print` is left to Python here", "print after the loop")
    stream = (
        b.entry.load(None, fetching.module_attribute, (sys, "stdout")) if is_none(file) else file
    )
    write = getattr(getattr(stream, "kind", None), "write", None)
    if not isinstance(stream, ObjectRef) or not write or is_users(write):
        raise refusal("`print` to", stream)
    if not is_none(file):
        b.entry.unrepeatable = "it prints to a file"
    arguments = Sealed(stream), flush, *as_argument(b, values)
    invoke, operands = invocation(
        b, printed, arguments, {k: as_argument(b, v) for k, v in layout.items()}
    )
    types, nodes = passing([literal(0), *operands])
    call = LibraryCall("print", lambda values: invoke(values[1:]), types, (), is_tuple=False)
    b.attempt(OUTPUT, nodes, call, BOOL, "`print` raised an error")
