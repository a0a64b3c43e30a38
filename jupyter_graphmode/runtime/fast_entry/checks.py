"""Writes what a fast entry does before its driver runs: `Signature.match`, and then the inputs.

Each fetch and key has a quick form, or else is left to the very function that regions use.
"""

import builtins
import ctypes
import dataclasses
import inspect
import operator
import types
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from ...backend.abi import entry_records as record
from ...backend.abi import objects
from ...backend.emit.program import unpacked_axes
from ...backend.emit.writer import element_name
from ...frontend.analysis.names import parameters
from ...frontend.cpython.source import FunctionSource
from ...frontend.cpython.variables import Variables
from ...ir.nodes import UNBOUND, Node
from ...ir.types import BOOL, INT, ArrayType, ScalarType, part_dtype
from ...ops.inputs import entry, fetching
from ...ops.inputs.fetching import Source
from ...ops.inputs.instances import in_class, is_descriptor
from ...ops.inputs.ownership import is_plain_class
from ...ops.inputs.signature import FRAME, ArrayKey, Identity, Signature, key_of
from ...ops.primitives.arrays import MAX_EXTENT, TINY_EXTENT
from .entry_writer import EntryWriter, api

# Nanoseconds: of a source or a guard in its quick form, and of one that Python must look at.
_QUICK, _IN_PYTHON = 10, 1000
_KEYED_BY_TYPE = dict, list, set, frozenset, str, types.MethodType, property, staticmethod
_QUICK_SORTS = types.FunctionType, types.MemberDescriptorType, property  # see `attribute_of`
_USUAL_WAY = ctypes.cast(ctypes.pythonapi.PyObject_GenericGetAttr, ctypes.c_void_p).value or 0


class Checks:
    """Source `k` is the variable `v{k}`, and the call record holds a reference to it."""

    def __init__(
        self,
        out: EntryWriter,
        signature: Signature,
        function: FunctionSource,
        variables: Callable[..., Variables],
    ) -> None:
        """`variables` takes the entry's arguments."""
        self.out, self.signature, self.function = out, signature, function
        self.nanoseconds = 0.0
        self._make_variables, self._variables = variables, ""
        self._unbound = out.object(UNBOUND)
        self._take_arguments()
        for k, (source, key) in enumerate(zip(signature.sources, signature.keys, strict=True)):
            self._hold(f"v{k}", k, self._fetch(source))
            self._check_key(f"v{k}", key)
            self.nanoseconds += _QUICK
        for test, sources, given in signature.guards:
            values = [self._frame() if k == FRAME else f"v{k}" for k in sources]
            out.require(f"holds({self._call(test, *map(out.object, given), *values)})")

    @property
    def held(self) -> int:
        return len(self.signature.sources) + bool(self._variables)

    def _take_arguments(self) -> None:
        out, syntax = self.out, self.function.syntax
        count = len(syntax.args.posonlyargs + syntax.args.args)
        is_positional = count == len(parameters(syntax))
        out.require(f"not is_direct or count == {count}" if is_positional else "not is_direct")
        own, running = api("PyFunction_GetGlobals", "caller"), api("PyEval_GetGlobals")
        out.line(
            "closure = caller if is_direct else field(arguments, 0)",
            "given = arguments if is_direct else arguments + 8",
            f"namespace = {own} if is_direct else {running}",
        )

    def _hold(self, name: str, position: int, code: str) -> None:
        self.out.line(f"{name} = call[{record.HELD + position}] = {code}")
        if not code.startswith(("owned", "found", "global_in")):
            self.out.require(f"{name} != 0")

    def _call(self, function: Any, *operands: str) -> str:
        self.nanoseconds += 3 * _QUICK if inspect.isbuiltin(function) else _IN_PYTHON
        return self.out.python_call(function, *operands)

    def _frame(self) -> str:
        if not self._variables:
            self.out.require("not is_direct")
            self._variables, maker = "variables", self.out.object(self._make_variables)
            made = api("PyObject_Vectorcall", maker, "arguments", "count", 0)
            self._hold(self._variables, len(self.signature.sources), made)
            self.nanoseconds += 2 * _IN_PYTHON
        return self._variables

    # Sources

    def _fetch(self, source: Source) -> str:
        parent, fetch, detail = source
        if quick := self._from_frame(source) if parent is None else self._from(parent, source):
            return quick
        if parent is not None:
            return self._call(fetch, f"v{parent}", self.out.object(detail))
        ignores_frame = inspect.isfunction(fetch) and fetch.__code__.co_varnames[0] == "_"
        frame = self.out.object(None) if ignores_frame else self._frame()
        return self._call(fetch, frame, self.out.object(detail))

    def _from_frame(self, source: Source) -> str:
        (_, fetch, detail), layout, known = source, self.function.layout, self.out.object
        if fetch is fetching.constant:
            return f"owned({known(detail)})"
        if fetch is fetching.module_attribute:
            return self._found("PyDict_GetItem", known(vars(detail[0])), known(detail[1]))
        if fetch is fetching.class_attribute:
            return self._found("_PyType_Lookup", *map(known, detail))
        if fetch is not Variables.get:
            return ""
        if detail in (names := [one.arg for one in parameters(self.function.syntax)]):
            return f"owned(field(given, {names.index(detail)}))"
        if detail in layout.free:
            return self._cell("closure", sorted(layout.free).index(detail))
        if detail in layout.locals | layout.cells:
            return f"owned({self._unbound})"
        return self._global("namespace", detail)

    def _from(self, parent: int, source: Source) -> str:
        (_, fetch, detail), owner, known = source, f"v{parent}", self.out.object
        key = cast(Any, self.signature.keys[parent])
        kind = key[0] if type(key) is tuple else key
        if kind is types.FunctionType and fetch in (fetching.outer_name, fetching.default):
            return self._from_function(owner, key[1].target, source)
        if fetch is operator.getitem and isinstance(kind, type) and issubclass(kind, tuple):
            return f"owned({api('PyTuple_GetItem', owner, detail)})"
        if kind is list and fetch is entry.list_item:
            return f"list_item({owner}, {detail}, {self._unbound})"
        if kind is list and fetch is fetching.length:
            return api("PyLong_FromLongLong", api("PyList_Size", owner))
        if kind is dict and fetch is fetching.dict_item:
            return self._found("PyDict_GetItem", owner, known(detail))
        if fetch is fetching.plain_attribute and isinstance(kind, type) and is_plain_class(kind):
            sorts = ", ".join(map(known, _QUICK_SORTS))
            way = self.out.address(_USUAL_WAY)
            quick = self.out.assign(
                f"attribute_of({owner}, {known(detail)}, {way}, ({sorts}), {self._unbound})"
            )
            slow = self.out.python_call(fetch, owner, known(detail))
            shared = in_class(kind, detail)
            is_quick = type(shared) in _QUICK_SORTS or not is_descriptor(shared)
            self.nanoseconds += 3 * _QUICK if is_quick else _IN_PYTHON
            return f"{quick} if {quick} != 0 else {slow}"
        return ""

    def _from_function(self, function: str, code: types.CodeType, source: Source) -> str:
        name, positional = source.detail, code.co_varnames[: code.co_argcount]
        if source.fetch is fetching.default:
            if name not in positional:
                return ""
            from_end = len(positional) - positional.index(name)
            return f"default_of({function}, {from_end}, {self._unbound})"
        if name in code.co_freevars:
            return self._cell(function, code.co_freevars.index(name))
        return self._global(api("PyFunction_GetGlobals", function), name)

    def _found(self, lookup: str, owner: str, name: str) -> str:
        return f"found({api(lookup, owner, name)}, {self._unbound})"

    def _cell(self, function: str, position: int) -> str:
        return f"cell_of({function}, {position}, {self._unbound})"

    def _global(self, namespace: str, name: str) -> str:
        built_in, name = map(self.out.object, (vars(builtins), name))
        return f"global_in({namespace}, {built_in}, {name}, {self._unbound})"

    # Keys

    def _check_key(self, value: str, key: object) -> None:
        out = self.out
        match key:
            case Identity():
                out.require(f"{value} == {out.object(key.target)}")
            case ScalarType():
                self._check_type(value, type(key.box(0)))
                if key == INT:
                    out.line(
                        f"{value}_int = {api('PyLong_AsLongLongAndOverflow', value, 'scratch')}"
                    )
                    out.require("int32(scratch[0]) == 0")
            case ArrayKey(kind) if is_c_order(kind):
                self._check_array(value, key)
            case (types.FunctionType, Identity(target=code)):
                self._check_type(value, types.FunctionType)
                out.require(f"{api('PyFunction_GetCode', value)} == {out.object(code)}")
            case (type() as sort, int(length)) if (
                issubclass(sort, tuple) and not sort.__dictoffset__
            ):
                self._check_type(value, sort)
                out.require(f"{api('PyTuple_Size', value)} == {length}")
            case type() if key in _KEYED_BY_TYPE or is_plain_class(key):
                self._check_type(value, key)
            case _:
                out.require(f"holds({self._call(_has_key, value, out.object(key))})")

    def _check_type(self, value: str, kind: type) -> None:
        self.out.require(f"field({value}, {objects.TYPE}) == {self.out.object(kind)}")

    def _check_array(self, array: str, key: ArrayKey) -> None:
        kind, out = key.type, self.out
        self._check_type(array, np.ndarray)
        flags = objects.C_CONTIGUOUS | objects.ALIGNED | objects.WRITEABLE * kind.writeable
        dtype, capsule = map(out.object, (kind.dtype, objects.CAPSULE))
        quick = [f"is_plain_array({array}, {dtype}, {kind.rank}, {flags}, {capsule})"]
        for axis, tiny in enumerate(key.tiny):
            extent = _extent(array, axis)
            quick.append(
                f"{extent} == {tiny}" if tiny else f"{TINY_EXTENT} < {extent} <= {MAX_EXTENT}"
            )
        with out.block(f"if not ({' and '.join(quick)})"):
            out.require(f"holds({out.python_call(_has_key, array, out.object(key))})")


def is_c_order(kind: ArrayType) -> bool:
    """And of no subclass."""
    plain = ArrayType.dense(kind.dtype, tuple(range(kind.rank)))
    return kind == dataclasses.replace(plain, writeable=kind.writeable)


def _has_key(value: Any, key: object) -> bool:
    return key_of(value) == key


def _extent(array: str, axis: int) -> str:
    return f"field(field({array}, {objects.SHAPE}), {axis})"


def input_words(params: Sequence[Node]) -> list[str]:
    return [word for param in params for word in _words_of(param)]


def _words_of(param: Node) -> list[str]:
    (source, axis), kind = param.attr, param.type
    value = f"v{source}"
    if axis is not None:
        return [_extent(value, axis)]
    if not isinstance(kind, ScalarType):
        strides, size = f"field({value}, {objects.STRIDES})", param.dtype.itemsize
        axes = unpacked_axes(param.array_type)
        return [value, *(f"field({strides}, {one}) // {size}" for one in axes)]
    if kind in (INT, BOOL):
        return [f"{value}_int" if kind == INT else f"holds(owned({value}))"]
    parts = f"pointer({value} + {8 * objects.VALUE}, {element_name(part_dtype(kind.dtype))})"
    return [f"{parts}[{k}]" for k in range(1 + (kind.dtype.kind == "c"))]
