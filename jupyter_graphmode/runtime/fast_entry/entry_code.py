"""Writes the Python function that checks one signature, calls its driver and builds the result.

It reads like this, where each `c` is a constant that it finds in its globals:

    def enter(namespace, closure, a0):
        if (the options, np.errstate or the warning filters have changed): return miss(...)
        v0 = a0
        if type(v0) is not c0: return miss(...)
        (take a cached frame, pack it, call the driver)
        if (it ran to its end): (give the frame back and return the result)
        return leave(cached, [v0], ...)

Whatever has no quick form here is done by the code that regions use.
"""

import builtins
import contextvars
import ctypes
import functools
import struct
import types
import warnings
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from ...backend.abi import frame as layout
from ...backend.emit import words
from ...backend.emit.program import ExitPoint, unpacked_axes
from ...backend.jit.threads import pool_address
from ...frontend.analysis.scopes import FrameLayout
from ...frontend.cpython.variables import Variables, read_cell
from ...infer.frame_states import FinalState
from ...ir.nodes import CONSTANT, PARAMETER, UNBOUND, Node
from ...ir.types import FLOAT, INT, DType, ScalarType
from ...ops.double_mapping import is_mapped_twice
from ...ops.inputs.fetching import Source, outer_name
from ...ops.inputs.signature import FRAME, ArrayKey, Identity, Signature, key_of
from ...ops.primitives.arrays import TINY_EXTENT
from ...ops.primitives.float_errors import PHRASES, why_only_numpy
from ...ops.values import Static, Variant
from ..context import running_context
from ..native.code import NativeCode, input_words, output_places
from .cached_frames import CachedFrame

# Bits of `ndarray.flags.num`.
_C_CONTIGUOUS, _OWNS_DATA, _ALIGNED, _WRITEABLE = 0x1, 0x4, 0x100, 0x400
_WORD_BYTES = 8
_CODES = {FLOAT.dtype: "d", INT.dtype: "q"}  # the scalars that `struct` packs as they are

# NumPy keeps what `errstate` sets in a context variable, which is quicker to read than `geterr`.
_probe = contextvars.Context()
_probe.run(np.seterr, all="ignore")
(ERROR_STATE,) = _probe


class _NoQuickForm(Exception):
    pass


def entry_function(
    native: NativeCode, signature: Signature, frame: FrameLayout, links: dict[str, Any]
) -> Callable[..., Any]:
    """`links` gives `miss`, `leave`, `variables` and `tally`; see `FastEntry`."""
    writer = _Writer(native, signature, frame)
    text = writer.function()
    names = writer.constants | links
    exec(compile(text, __file__.replace(".py", " (generated)"), "exec"), names)
    function: Callable[..., Any] = names["enter"]
    return function


class _Writer:
    def __init__(self, native: NativeCode, signature: Signature, frame: FrameLayout) -> None:
        self.native = native
        self.program = native.program
        self.signature = signature
        self.frame = frame
        self.constants: dict[str, Any] = {}
        self.lines: list[str] = []
        self.arguments = "".join(f", a{k}" for k in range(len(frame.parameters)))
        self.miss = f"return miss(namespace, closure{self.arguments})"
        self.free_frames = self.constant([])  # those that are free

    def constant(self, value: Any) -> str:
        self.constants[name := f"c{len(self.constants)}"] = value
        return name

    def require(self, condition: str) -> None:
        self.lines.append(f"if not ({condition}): {self.miss}")

    def function(self) -> str:
        self.require(f"{self.constant(running_context)}() is tally.context")
        errstate = f"{self.constant(ERROR_STATE.get)}(None) is tally.error_state"
        filters = f"{self.constant(warnings)}.filters == tally.filters"
        self.require(f"{errstate} and {filters} or not {self.constant(why_only_numpy)}()")
        self.check_signature()
        self.call()
        for number, point in enumerate(self.program.exits, 1):
            self.finish(number, point)
        sources = ", ".join(f"v{k}" for k in range(len(self.signature.sources)))
        self.lines.append(f"return leave(cached, [{sources}], {self.variables()})")
        head = f"def enter(namespace, closure{self.arguments}):"
        return "\n    ".join([head, *self.lines])

    def variables(self) -> str:
        return f"variables(namespace, closure{self.arguments})"

    # Before the call

    def check_signature(self) -> None:
        signature = self.signature
        for k, (source, key) in enumerate(zip(signature.sources, signature.keys, strict=True)):
            self.lines.append(f"v{k} = {self.fetch(source)}")
            self.check_key(k, key)
        for test, sources, given in signature.guards:
            values = (self.variables() if k == FRAME else f"v{k}" for k in sources)
            operands = ", ".join([*map(self.constant, given), *values])
            self.require(f"{self.constant(test)}({operands})")

    def fetch(self, source: Source) -> str:
        parent, fetch, detail = source
        name = self.constant(detail)
        if parent is not None and fetch is outer_name:
            _, code = cast(tuple[type, Identity], self.signature.keys[parent])
            if detail not in cast(types.CodeType, code.target).co_freevars:
                return self.global_in(f"v{parent}.__globals__", name)
        if parent is not None:
            return f"{self.constant(fetch)}(v{parent}, {name})"
        if isinstance(detail, tuple) and type(detail[0]) is type(np):
            members, member = self.constant(vars(detail[0])), self.constant(detail[1])
            return f"{members}.get({member}, {self.constant(UNBOUND)})"
        if fetch is not Variables.get:
            return f"{self.constant(fetch)}({self.variables()}, {name})"
        if detail in self.frame.parameters:
            return f"a{self.frame.parameters.index(detail)}"
        if detail in self.frame.locals:
            return self.constant(UNBOUND)
        if detail in self.frame.cells:
            cell = f"closure.__closure__[{sorted(self.frame.cells).index(detail)}]"
            return f"{self.constant(read_cell)}({cell})"
        return self.global_in("namespace", name)

    def global_in(self, namespace: str, name: str) -> str:
        built_in, unbound = self.constant(vars(builtins)), self.constant(UNBOUND)
        otherwise = f"{built_in}.get({name}, {unbound})"
        return f"{namespace}[{name}] if {name} in {namespace} else {otherwise}"

    def check_key(self, k: int, key: object) -> None:
        match key:
            case Identity():
                self.require(f"v{k} is {self.constant(key.target)}")
            case ScalarType():
                self.require(f"type(v{k}) is {self.constant(type(key.box(0)))}")
            case ArrayKey():
                self.check_array(k, key)
            case (types.FunctionType as kind, Identity(target=code)):
                self.require(f"type(v{k}) is {self.constant(kind)}")
                self.require(f"v{k}.__code__ is {self.constant(code)}")
            case (builtins.tuple, int(length)):
                self.require(f"type(v{k}) is tuple and len(v{k}) == {length}")
            case _:
                self.require(f"{self.constant(key_of)}(v{k}) == {self.constant(key)}")

    def check_array(self, k: int, key: ArrayKey) -> None:
        kind = key.type
        self.require(f"type(v{k}) is {self.constant(kind.python_class)}")
        self.lines.append(f"s{k} = v{k}.shape; f{k} = v{k}.flags.num")
        mask = _C_CONTIGUOUS | _ALIGNED | _WRITEABLE
        quick = [
            f"v{k}.dtype is {self.constant(kind.dtype)}",
            f"f{k} & {mask} == {mask - _WRITEABLE * (not kind.writeable)}",
            f"(f{k} & {_OWNS_DATA} or not {self.constant(is_mapped_twice)}(v{k}))",
            f"len(s{k}) == {kind.rank}",
            *(
                f"s{k}[{axis}] == {tiny}" if tiny else f"s{k}[{axis}] > {TINY_EXTENT}"
                for axis, tiny in enumerate(key.tiny)
            ),
        ]
        is_c_order = (
            kind.packed == kind.rank
            and not kind.is_mapped
            and kind.order == tuple(range(kind.rank))
        )
        exactly = f"{self.constant(key_of)}(v{k}) == {self.constant(key)}"
        self.require(f"{' and '.join(quick)} or {exactly}" if is_c_order else exactly)

    def input(self, param: Node) -> str:
        source, axis = param.attr
        return f"v{source}" if axis is None else f"s{source}[{axis}]"

    def call(self) -> None:
        codes, values = "", []
        for param in self.native.params:
            value, kind = self.input(param), param.type
            if isinstance(kind, ScalarType):
                codes += _CODES.get(kind.dtype) or _word_codes(kind.dtype)
                is_one_word = kind.dtype in _CODES
            else:
                axes = unpacked_axes(param.array_type)
                codes, is_one_word = codes + "q" * (1 + len(axes)), not axes
            if is_one_word:
                values.append(f"id({value})" if param.is_array else value)
            else:
                values.append(f"*{self.constant(input_words)}({value}, {self.constant(kind)})")
        pack = self.constant(struct.Struct(codes).pack_into)
        start = self.native.inputs_at * _WORD_BYTES
        new_frame = self.constant(functools.partial(CachedFrame, self.native))
        self.lines += [
            f"try: cached = {self.free_frames}.pop()",
            f"except IndexError: cached = {new_frame}()",
            "words = cached.words",
            f"try: {pack}(words, {start}, {', '.join(values)})",
            f"except {self.constant(struct.error)}: {self.miss}  # an int beyond 64 bits",
        ]
        if self.program.is_threaded:
            self.lines.append(f"words[{layout.POOL}] = {self.constant(pool_address)}()")
        self.lines += [
            f"{self.constant(_unchecked(self.native.driver))}(cached.address)",
            "tally.calls += 1",
        ]

    # After it

    def finish(self, number: int, point: ExitPoint) -> None:
        state = point.frame_state.attr
        if point.why or not point.resumable or not isinstance(state, FinalState):
            return
        if state.names or any(state.fields):  # something is to be written back
            return
        conditions = [f"words[{layout.EXIT}] == {number}", "cached.is_usable"]
        if self.program.watch.sites:
            conditions += (f"not words[{layout.FLOAT_ERRORS + k}]" for k in range(len(PHRASES)))
        try:
            result = _Results(self, point, conditions).text(state.returned)
        except _NoQuickForm:
            return
        give_back = f"{self.free_frames}.append(cached)"
        self.lines.append(
            f"if {' and '.join(conditions)}: result = {result}; {give_back}; return result"
        )


def _unchecked(driver: Any) -> Any:
    """The same function with no `argtypes`, which take a third of the time of a call."""
    return ctypes.cast(driver, ctypes.CFUNCTYPE(None))


def _word_codes(dtype: DType) -> str:
    return ("Q" if dtype.kind == "u" else "q") * words.width(dtype)


class _Results:
    """The code for what a function returns at one exit. It adds to `conditions`."""

    def __init__(self, writer: _Writer, point: ExitPoint, conditions: list[str]) -> None:
        self.writer = writer
        self.point = point
        self.conditions = conditions
        self.handles: list[str] = []
        self.places = output_places(writer.program, point)

    def text(self, value: Any) -> str:
        if type(value) is tuple:
            return f"({''.join(f'{self.text(part)}, ' for part in value)})"
        if isinstance(value, Variant):
            tag, text = self.text(value.tag), "None"
            for code, alternative in value.alternatives.items():
                text = f"({self.text(alternative)} if {tag} == {code} else {text})"
            return text
        if value is UNBOUND or isinstance(value, Static):
            return self.writer.constant(None if value is UNBOUND else value.value)
        if not hasattr(value, "position"):
            raise _NoQuickForm
        return self.node(self.point.frame_state.args[value.position])

    def node(self, node: Node) -> str:
        writer = self.writer
        if node.op is CONSTANT:
            return writer.constant(node.attr)
        if node.op is PARAMETER and node in writer.native.params:
            return writer.input(node)
        if node not in self.places:
            raise _NoQuickForm
        at, kind = self.places[node].start, node.type
        if not isinstance(kind, ScalarType):
            return self.array(node, at)
        if kind.dtype not in _CODES:
            read = writer.constant(words.from_words)
            return f"{read}(iter(words[{at}:]), {writer.constant(kind)})"
        word = f"cached.floats[{at}]" if kind.dtype == FLOAT.dtype else f"words[{at}]"
        return word if kind.python else f"{writer.constant(kind.dtype.type)}({word})"

    def array(self, node: Node, at: int) -> str:
        kind, handle = node.array_type, f"words[{at}]"
        if unpacked_axes(kind) or kind.order != tuple(range(kind.rank)) or not kind.writeable:
            raise _NoQuickForm
        # It is the whole of a new buffer, and no other result is.
        self.conditions += [f"{handle} > 0", f"not words[{at + 1}]"]
        self.conditions += (f"{handle} != {other}" for other in self.handles)
        self.handles.append(handle)
        shape = "".join(f"{self.node(extent)}, " for extent in node.shape)
        return f"cached.copy({handle}, ({shape}), {self.writer.constant(kind.dtype)})"
