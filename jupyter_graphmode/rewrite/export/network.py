"""Turns edited documents into live code, leaving the user's functions and objects as they were.

A new function shares its original's globals. Where it calls something edited, that name becomes a
closure variable that holds the new version. An object is deep-copied, and each edited copy gets a
subclass of its own, which is why one instance can change while its siblings do not.
"""

import copy
import operator
import sys
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from ...frontend.cpython.codegen import quietly_compiled
from ...ir.errors import GraphModeError
from ..analysis.outside import UNKNOWN, is_users, items_of
from ..editing.documents import Document
from ..editing.sources import Target
from .array_views import as_view, sharing_views
from .functions import rebuilt, registered, stand_in_cells
from .hoisting import hoisted
from .pickling import edited_class, holds_rebuilt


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
        self._subclass_holders()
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
        imports, text = hoisted(document)
        stand_ins = self._stand_ins(document)
        function = rebuilt(target.function, text.indented(""), imports, list(stand_ins))
        self._unfilled += [(stand_in_cells(function)[name], one) for name, one in stand_ins.items()]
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
            self._subclass(copied, own)
        for target, function in methods:
            copied = self._copies[id(target.receiver)]
            self._methods[id(target.function), id(copied)] = types.MethodType(function, copied)

    def _subclass(self, copied: Any, methods: dict[str, Any]) -> None:
        base = type(copied)
        try:
            subclass = edited_class(base, methods)
            object.__setattr__(copied, "__class__", subclass)
        except Exception as error:  # from a metaclass or `__init_subclass__`
            raise GraphModeError(f"`{base.__name__}` cannot be subclassed: {error}") from None
        self.subclasses.append(subclass)

    def _subclass_holders(self) -> None:
        """An object that holds an edited function needs a class that can pickle it."""
        for copied in list(self._copies.values()):
            kind = type(copied)
            is_plain = is_users(kind) and kind not in self.subclasses
            if is_plain and holds_rebuilt(object.__getstate__(copied)):
                self._subclass(copied, {})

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
        exec(quietly_compiled(code, registered(code)), names)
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
