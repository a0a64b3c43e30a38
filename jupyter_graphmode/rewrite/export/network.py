"""Turns edited documents into live code, leaving the user's functions and objects as they were.

A new function shares its original's globals. Where it calls something edited, that name becomes a
closure variable that holds the new version. An object is deep-copied, and each edited copy gets a
subclass of its own, which is why one instance can change while its siblings do not.
"""

import ast
import copy
import hashlib
import linecache
import operator
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from ...frontend.cpython.codegen import nested_code, quietly_compiled
from ...frontend.cpython.source import FUTURE_FLAGS
from ...frontend.cpython.variables import closure_of
from ...ir.errors import GraphModeError
from ..analysis.outside import UNKNOWN, items_of
from ..editing.documents import Document
from ..editing.sources import Target, cells_holding, class_name, layers_of
from .array_views import as_view, sharing_views


class Network:
    def __init__(self, root: Document) -> None:
        self.root = root
        self.subclasses: list[type] = []
        self._affected = _affected(root)
        self._modules = {id(module): module for module in list(sys.modules.values())}
        self._copies: dict[int, Any] = dict(self._modules)
        self._unfilled: list[tuple[types.CellType, Any]] = []
        methods = []
        for document in self._affected:
            if target := document.target:
                function = self._rebuilt(document, target)
                if target.receiver is UNKNOWN:
                    self._copies[id(target.function)] = function
                elif document is root or document.is_edited or self._stand_ins(document):
                    methods.append((target, function))
        self._methods: dict[tuple[int, int], types.MethodType] = {}
        self._install(methods)
        for cell, value in self._unfilled:
            cell.cell_contents = self._copy(value)
        self.variables = {name: self._copy(one) for name, one in self._stand_ins(root).items()}
        self._rebind_stored_methods()
        self.callable: Callable[..., Any] = self._entry(root.target) if root.target else self._run

    def _stand_ins(self, document: Document) -> dict[str, Any]:
        """The outer variables that must be different for this code, with their present values."""
        outside, callees = document.program.outside, document.callees.values()
        names = [name for callee, name in callees if name and callee in self._affected]
        names += [name for name in outside.extras if name in document.program.identifiers]
        return {name: outside.get(name) for name in names}

    def _copy(self, value: Any) -> Any:
        holds_edits = any(
            document.program.outside.get(name) is value
            for document in self._affected
            for callee, name in document.callees.values()
            if name and callee in self._affected
        )
        return self._rebound(_deep_copy(value, self._copies)) if holds_edits else value

    def _rebound(self, value: Any) -> Any:
        if type(value) is types.FunctionType:  # from Python 3.14, `deepcopy` does not look it up
            return self._copies.get(id(value), value)
        if type(value) is types.MethodType:
            return self._methods.get((id(value.__func__), id(value.__self__)), value)
        if type(value) is tuple:
            items = tuple(map(self._rebound, value))
            return value if all(map(operator.is_, items, value)) else items
        return value

    def _rebind_stored_methods(self) -> None:
        """After `self.act = self.relu`, a copy's `act` still holds the unedited function."""
        for key, copied in list(self._copies.items()):
            if key in self._modules or type(copied) is tuple:  # its holder replaces a tuple
                continue
            has_dict = type(copied).__dictoffset__ != 0
            holder: Any = vars(copied) if has_dict else copied
            for place, value in list(items_of(holder).items()):
                if (new := self._rebound(value)) is not value:
                    holder[place] = new

    def _rebuilt(self, document: Document, target: Target) -> types.FunctionType:
        *wrappers, original = layers_of(target.function)
        cells = closure_of(original)
        for name, value in self._stand_ins(document).items():
            cells[name] = types.CellType()
            self._unfilled.append((cells[name], value))
        function = _like(original, _compiled(document, original, list(cells)), cells)
        for wrapper in reversed(wrappers):
            held = dict.fromkeys(cells_holding(wrapper, original), types.CellType(function))
            outer = _like(wrapper, wrapper.__code__, closure_of(wrapper) | held)
            vars(outer)["__wrapped__"] = function
            original, function = wrapper, outer
        return function

    def _install(self, methods: list[tuple[Target, types.FunctionType]]) -> None:
        members: dict[int, tuple[Any, dict[str, Any]]] = {}
        for target, function in methods:
            _, own = members.setdefault(id(target.receiver), (target.receiver, {}))
            own[target.method] = function
            if target is self.root.target and not callable(target.receiver):
                own["__call__"] = function
        for receiver, own in members.values():
            copied, base = _deep_copy(receiver, self._copies), type(receiver)
            if copied is receiver:
                raise GraphModeError(f"a {base.__name__} cannot be copied, so it cannot be edited")
            names = {"__module__": base.__module__, "__doc__": base.__doc__, "__slots__": ()}
            try:
                subclass = type(base.__name__, (base,), own | names)
                object.__setattr__(copied, "__class__", subclass)
            except Exception as error:  # from a metaclass or `__init_subclass__`
                raise GraphModeError(f"`{base.__name__}` cannot be subclassed: {error}") from None
            self.subclasses.append(subclass)
        for target, function in methods:
            copied = self._copies[id(target.receiver)]
            self._methods[id(target.function), id(copied)] = types.MethodType(function, copied)

    def _entry(self, target: Target) -> Any:
        if target.receiver is UNKNOWN:
            return self._copies[id(target.function)]
        copied, workspace = self._copies[id(target.receiver)], self.root.workspace
        is_method = self.root is workspace.root and type(workspace.source) is types.MethodType
        return getattr(copied, target.method) if is_method else copied

    def _run(self, /, **inputs: Any) -> dict[str, Any]:
        """Run the cell on copies of its inputs, or on those given."""
        program = self.root.program
        scope, outside = program.scope(None), program.outside
        if unknown := sorted(set(inputs) - scope.entry_reads):
            raise GraphModeError(f"the cell does not read `{unknown[0]}`")
        names = {**outside.namespace, **self.variables}
        own = {name: names[name] for name in scope.inputs if name in names and name not in inputs}
        names |= _deep_copy(own, dict(self._modules), is_all=True) | inputs
        code = program.text.indented("")
        exec(quietly_compiled(code, _registered(code)), names)
        return {name: names[name] for name in scope.flow.definitions if name in names}


def _affected(root: Document) -> list[Document]:
    """The root, the edited documents, and all that call them."""
    documents = root.with_callees()
    affected = [one for one in documents if one.is_edited and one is not root]
    if root.is_edited:
        affected.append(root)
    for callee in affected:
        affected += [
            one
            for one in documents
            if one not in affected and any(it.document is callee for it in one.callees.values())
        ]
    return affected if root in affected else [root, *affected]


def _deep_copy(value: Any, copies: dict[int, Any], is_all: bool = False) -> Any:
    """A view stays a view. Unless this `is_all` there is to copy, its owner may yet be met."""
    before = dict(copies)
    try:
        result = copy.deepcopy(value, copies)
        met = [one for one in copies.get(id(copies), ()) if id(one) not in before]
        every = {id(one): view for one in met if (view := as_view(one))}
        if not (views := sharing_views(met) if is_all else every):
            return result
        for one in met:
            copies.pop(id(one), None)
        for key, view in views.items():
            copies[key] = np.ndarray(*view._replace(owner=copy.deepcopy(view.owner, copies)))
        return copy.deepcopy(value, copies)
    except Exception as error:  # copying runs the object's own hooks
        raise GraphModeError(f"a {type(value).__name__} cannot be copied: {error!r}") from None


def _registered(code: str) -> str:
    """A file name under which tracebacks, `inspect` and `jit` find this code."""
    filename = f"<rewritten {hashlib.sha256(code.encode()).hexdigest()[:12]}>"
    lines = [f"{line}\n" for line in code.split("\n")[:-1]]
    linecache.cache[filename] = len(code), None, lines, filename
    return filename


def _compiled(document: Document, original: types.FunctionType, free: list[str]) -> types.CodeType:
    """The function's code. Its decorators and defaults are compiled but never run."""
    definition = document.program.definition
    assert isinstance(definition, ast.FunctionDef | ast.AsyncFunctionDef)
    owner = class_name(original)
    path = ["scope", *[owner] * bool(owner), definition.name]
    lines = [f"def scope({', '.join(free)}):"]
    if path[1] not in free:
        lines.append(f"    global {path[1]}")  # or defining it would hide the real one
    if owner:
        lines.append(f"    class {owner}:")
    text = "\n".join([*lines, document.program.text.indented("    " * (len(path) - 1))])
    flags = original.__code__.co_flags & FUTURE_FLAGS
    code: types.CodeType = quietly_compiled(text, _registered(text), flags)
    for name in path:
        generic = f"<generic parameters of {name}>"
        code = next((one for one in nested_code(code) if one.co_name == generic), code)
        code = [one for one in nested_code(code) if one.co_name == name][-1]
    return code


def _like(
    model: types.FunctionType, code: types.CodeType, cells: dict[str, types.CellType]
) -> types.FunctionType:
    closure = tuple(cells.get(name, types.CellType()) for name in code.co_freevars)
    function = types.FunctionType(
        code, model.__globals__, model.__name__, model.__defaults__, closure
    )
    for name in ("__kwdefaults__", "__qualname__", "__module__", "__doc__", "__annotations__"):
        setattr(function, name, copy.copy(getattr(model, name)))
    vars(function).update(vars(model))
    return function
