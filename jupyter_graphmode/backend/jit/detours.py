"""Sends the calls that C code makes of a Python function another way, and changes nothing else.

Every function has a slot with the C routine that calls it. Ours looks for a *detour* on the code
object. It tries the fast entry, with no Python frame, and then a clone that it makes for that call.
The routine is compiled here, in a few milliseconds, as a cell cannot wait for a compiler to start.
"""

import contextvars
import ctypes
import functools
import itertools
import sys
import types
import weakref
from collections.abc import Callable
from typing import Any

from .linker import assembled

_WORD = ctypes.c_int64
_EXTRA = ("PyUnstable_" if sys.version_info >= (3, 12) else "_Py") + "{}"
_DIRECT_CALLS = 255  # then one has a Python frame, for signals and for other threads


class Detour(ctypes.Structure):
    _fields_ = (
        ("entry", _WORD),  # the address of a word with a built-in function, or None
        ("code", ctypes.py_object),  # of the clone; None to call the function itself
        ("gate", ctypes.py_object),  # the clone is made while this is `on`
        ("hook", ctypes.py_object),  # or this is, and `next` of its `is_due` is true
        ("outside", ctypes.py_object),  # None if it is not taken outside a cell
        ("calls", _WORD),
    )


# By the `id` of the code, and for as long as that lives. None where a detour would gain nothing.
_detours: dict[int, tuple[Detour | None, weakref.ref[types.CodeType]]] = {}


@functools.cache
def _api(name: str, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(_WORD, *parameters)((name, ctypes.pythonapi))


@functools.cache
def _extra_index() -> int:
    """Our place among the data that tools may keep on each code object."""
    index: int = _api(_EXTRA.format("Eval_RequestCodeExtraIndex"), _WORD)(0)
    assert index >= 0
    return index


def known_detour(code: types.CodeType) -> tuple[bool, Detour | None]:
    found = _detours.get(id(code))
    return bool(found), found[0] if found else None


def set_detour(code: types.CodeType, detour: Detour | None) -> Detour | None:
    """Gives the one that holds, which is another thread's if that came first."""
    forget = functools.partial(_detours.pop, id(code))
    detour, _ = _detours.setdefault(id(code), (detour, weakref.ref(code, forget)))
    if detour:
        put = _api(_EXTRA.format("Code_SetExtra"), ctypes.py_object, _WORD, _WORD)
        put(code, _extra_index(), ctypes.addressof(detour))
    return detour


class Router:
    """A function whose hooks all sleep gets its usual routine back, unless they sleep `aside`."""

    def __init__(self, running: contextvars.ContextVar[Any], aside: Callable[[], object]) -> None:
        """`running` is None outside a cell. `aside` is a built-in, and gives None for no."""

        def probe() -> None:
            pass

        self._usual = _api("PyVectorcall_Function", ctypes.py_object)(probe)
        words = (_WORD * (types.FunctionType.__basicsize__ // 8)).from_address(id(probe))
        self._offset = 8 * list(words).index(self._usual)
        self._objects = running, aside, "on", "is_due", "__qualname__"
        self._routine = assembled(self._text())

    def route(self, function: types.FunctionType) -> None:
        slot = _WORD.from_address(id(function) + self._offset)
        if slot.value != self._usual:
            return  # it is ours already, or another tool's
        if sys.version_info >= (3, 12):  # whose interpreter must hear of it
            _api("PyFunction_SetVectorcall", ctypes.py_object, _WORD)(function, self._routine)
        else:
            slot.value = self._routine

    def _text(self) -> str:
        def call(name: str, *operands: object) -> str:
            address = ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value
            return call_at(address, *operands)

        def call_at(address: object, *operands: object) -> str:
            kinds, given = ", ".join(["i64"] * len(operands)), (f"i64 {x}" for x in operands)
            return f"call i64 inttoptr (i64 {address} to i64 ({kinds})*)({', '.join(given)})"

        def field(name: str) -> str:
            position = getattr(Detour, name).offset // 8
            return f"""
                %{name}_at = getelementptr i64, i64* %detour, i64 {position}
                %{name} = load i64, i64* %{name}_at"""

        def attribute(value: str, owner: str, name: int) -> str:
            """One that is always there. The owner keeps it alive."""
            return f"""
                {value} = {call("PyObject_GetAttr", owner, name)}
                {call("Py_DecRef", value)}"""

        def unless(left: str, right: object, otherwise: str) -> str:
            """Goes on if the two differ."""
            label = f"step_{next(numbers)}"
            return f"""
                %{label}_if = icmp ne i64 {left}, {right}
                br i1 %{label}_if, label %{label}, label %{otherwise}
            {label}:"""

        def copy(part: str) -> str:
            return f"""
                %{part} = {call(f"PyFunction_Get{part}", "%function")}
                {unless(f"%{part}", 0, f"after_{part}")}
                {call(f"PyFunction_Set{part}", "%clone", f"%{part}")}
                br label %after_{part}
            after_{part}:"""

        numbers, none = itertools.count(), id(None)
        running, aside, on, is_due, qualname = map(id, self._objects)
        return f"""
            define i64 @run(i64 %function, i64 %arguments, i64 %count, i64 %keywords) {{
                %answer = alloca i64
                %answer_at = ptrtoint i64* %answer to i64
                %own = {call("PyFunction_GetCode", "%function")}
                {call(_EXTRA.format("Code_GetExtra"), "%own", _extra_index(), "%answer_at")}
                %address = load i64, i64* %answer
                {unless("%address", 0, "usual")}
                %detour = inttoptr i64 %address to i64*
                {field("outside")}
                {call("PyContextVar_Get", running, "%outside", "%answer_at")}
                %context = load i64, i64* %answer
                {call("Py_DecRef", "%context")}
                {unless("%context", none, "usual")}
                {field("calls")}
                %more = add i64 %calls, 1
                store i64 %more, i64* %calls_at
                %turn = and i64 %more, {_DIRECT_CALLS}
                {unless("%turn", 0, "framed")}
                %is_positional = icmp eq i64 %keywords, 0
                br i1 %is_positional, label %direct, label %framed
            direct:
                {field("entry")}
                %built_in_at = inttoptr i64 %entry to i64*
                %built_in = load i64, i64* %built_in_at
                {unless("%built_in", none, "framed")}
                {call("Py_IncRef", "%built_in")}
                %routine = {call("PyCFunction_GetFunction", "%built_in")}
                %callee = inttoptr i64 %routine to i64 (i64, i64, i64)*
                %given = and i64 %count, {2**63 - 1}
                %quick = call i64 %callee(i64 %function, i64 %arguments, i64 %given)
                {call("Py_DecRef", "%built_in")}
                {unless("%quick", 0, "missed")}
                ret i64 %quick
            missed:
                %error = {call("PyErr_Occurred")}
                {unless("%error", 0, "framed")}
                br label %fail
            framed:
                {field("code")}
                {field("gate")}
                {attribute("%gate_on", "%gate", on)}
                {unless("%gate_on", id(True), "cloned")}
                {field("hook")}
                {attribute("%hook_on", "%hook", on)}
                {unless("%hook_on", id(False), "asleep")}
                {unless("%code", none, "usual")}
                {attribute("%counter", "%hook", is_due)}
                %is_due = {call("PyIter_Next", "%counter")}
                {call("Py_DecRef", "%is_due")}
                {unless("%is_due", id(False), "usual")}
                br label %cloned
            cloned:
                {attribute("%name", "%function", qualname)}
                %globals = {call("PyFunction_GetGlobals", "%function")}
                %clone = {call("PyFunction_NewWithQualName", "%code", "%globals", "%name")}
                {unless("%clone", 0, "fail")}
                {"".join(map(copy, ("Closure", "Defaults", "KwDefaults")))}
                %result = {call_at(self._usual, "%clone", "%arguments", "%count", "%keywords")}
                {call("Py_DecRef", "%clone")}
                ret i64 %result
            asleep:
                %aside = {call("PyObject_CallNoArgs", aside)}
                {call("Py_DecRef", "%aside")}
                {unless("%aside", none, "restore")}
                br label %usual
            restore:
                %slot_address = add i64 %function, {self._offset}
                %slot = inttoptr i64 %slot_address to i64*
                store i64 {self._usual}, i64* %slot
                br label %usual
            fail:
                ret i64 0
            usual:
                %plain = {call_at(self._usual, "%function", "%arguments", "%count", "%keywords")}
                ret i64 %plain
            }}"""
