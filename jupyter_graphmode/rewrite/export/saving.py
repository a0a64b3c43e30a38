"""Writes a network as a module that runs alone.

The user's functions and classes are written as source, libraries as imports, and other data as
pickles. The pickles share one memo, so that two names for one array still name one array.
"""

import ast
import base64
import builtins
import enum
import io
import os
import pickle
import sys
import tempfile
import types
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...frontend.analysis.names import names_in
from ...frontend.cpython.codegen import quietly_compiled
from ...frontend.cpython.variables import closure_of
from ...frontend.folding import is_immutable
from ...ir.errors import GraphModeError
from ..analysis.outside import UNKNOWN, Outside, attribute, is_users
from ..analysis.program import numbered
from ..analysis.spelling import import_line, import_path, stem_for
from ..editing.sources import class_name, function_text, lines_of
from ..editing.values import literal_text, literal_value
from ..text import Text
from . import portable
from .array_views import View, sharing_views
from .network import Network
from .pickling import edited_methods, plainly_reduced

_LOADER = """
class _Reader(_pickle.Unpickler):
    def persistent_load(self, name):
        return globals()[name]


def _load(text):
    start = _stream.tell()
    _stream.write(_base64.b64decode(text))
    _stream.seek(start)
    return _reader.load()


_stream = _io.BytesIO()
_reader = _Reader(_stream)
"""
_LOADER_IMPORTS = [f"import {module} as _{module}" for module in ("base64", "io", "pickle")]
_RESERVED = ("_Reader", "_load", "_stream", "_reader", "_base64", "_io", "_pickle", "globals")


def save(network: Network, path: str | os.PathLike[str], overwrite: bool) -> None:
    if not isinstance(path, str | os.PathLike):
        raise GraphModeError(f"the path must be a string or a Path, not {type(path).__name__}")
    module, file = _Module(network, {}), Path(path)
    code = module.code().encode()
    if views := sharing_views(module.arrays):
        code = _Module(network, views).code().encode()
    try:
        if overwrite and file.is_file():  # a failed write must not cost the old file
            with tempfile.TemporaryDirectory(dir=file.resolve().parent) as folder:
                (draft := Path(folder, "draft")).write_bytes(code)
                draft.chmod(file.stat().st_mode)
                draft.replace(file.resolve())
        else:
            with file.open("xb") as stream:
                stream.write(code)
    except FileExistsError:
        remedy = "it is not a file" if overwrite else "pass `overwrite=True` to replace it"
        raise GraphModeError(f"{file} exists; {remedy}") from None
    except (OSError, ValueError) as error:
        raise GraphModeError(f"cannot write {file}: {getattr(error, 'strerror', error)}") from None


def _is_code(value: object) -> bool:
    """Whether the value is written as an import or a definition, and so must have a name."""
    inner = getattr(value, "__wrapped__", None) if callable(value) else None
    return isinstance(value, types.ModuleType) or is_users(value) or is_users(inner)


def _has_overloads(wrapper: object) -> bool:
    """Whether functions were registered with it, which `singledispatch` would not do again."""
    registry = attribute(wrapper, "registry")
    return isinstance(registry, types.MappingProxyType) and len(registry) > 1


class _Pickler(pickle.Pickler):
    def __init__(self, name_of: Callable[[Any], str], views: Mapping[int, View]) -> None:
        self.stream, self._name_of, self._views = io.BytesIO(), name_of, views
        self.arrays: list[object] = []
        super().__init__(self.stream, protocol=4)

    def persistent_id(self, value: Any) -> str | None:
        return self._name_of(value) if _is_code(value) else None

    def reducer_override(self, value: Any) -> Any:
        if type(value) is np.ndarray:
            self.arrays.append(value)
        view = self._views.get(id(value))
        return (np.ndarray, tuple(view)) if view else plainly_reduced(value, 4)


class _Module:
    def __init__(self, network: Network, views: Mapping[int, View]) -> None:
        """`views` are the arrays to write as views of their owners."""
        self._network = network
        self._imports: list[str] = []
        self._blocks: list[str] = []
        self._taken: dict[str, object] = {name: name for name in _RESERVED}  # to whose name it is
        self._waiting: dict[str, Any] = {}  # names given out and not yet defined
        self._defined: dict[int, tuple[str, Any]] = {}
        self._pickler = _Pickler(self._define, views)
        self.arrays = self._pickler.arrays

    def code(self) -> str:
        root, tail = self._network.root, []
        if root.target:
            entry = self._network.callable
            is_function = isinstance(entry, types.FunctionType)
            self._name(entry, stem_for(entry) if is_function else "network", None)
        else:
            scope, outside = root.program.scope(None), root.program.outside
            self._taken |= dict.fromkeys(set(scope.flow.definitions) - scope.entry_reads, root)
            for name in sorted(scope.entry_reads):
                value = self._network.variables.get(name, outside.get(name))
                if value is UNKNOWN and name not in scope.flow.definitions:
                    raise GraphModeError(f"cannot save the cell: `{name}` is not defined")
                if value is not UNKNOWN:
                    self._name(value, name, outside.namespace)
            self._import_submodules(root.program.text, outside)
            tail = [root.program.text.indented("")]
        while self._waiting:
            self._emit(next(iter(self._waiting)))
        head = ["from __future__ import annotations", "\n".join(sorted(self._imports))]
        if self._pickler.stream.tell():
            head += "\n".join(_LOADER_IMPORTS), _LOADER
        parts = [part.strip("\n") for part in (*head, *self._blocks, *tail) if part]
        code = "\n\n\n".join(parts) + "\n"
        try:
            quietly_compiled(code, "<saved>")
        except SyntaxError as error:
            raise GraphModeError(f"the code cannot stand in a module: {error.msg}") from None
        return code

    def _name(self, value: Any, wish: str, holder: object) -> str:
        """A global that will hold the value. Variables that are apart now stay apart."""
        is_fixed = _is_code(value) or import_path(value)
        owner = id(value) if is_fixed else (id(holder), id(value))
        name = next(one for one in numbered(wish) if self._taken.get(one, owner) == owner)
        if name not in self._taken:
            self._taken[name], self._waiting[name] = owner, value
        return name

    def _import_submodules(self, text: Text, outside: Outside) -> None:
        for module in portable.submodules(text, outside):
            self._name(module, f"_{module.__name__.replace('.', '_')}", None)

    def _now(self, name: str) -> str:
        if name in self._waiting:
            self._emit(name)
        return name

    def _define(self, value: Any, wish: str = "") -> str:
        """The name of a module, function or class, which is defined by the time it is given."""
        if id(value) in self._defined:
            return self._defined[id(value)][0]
        return self._now(self._name(value, wish or stem_for(value), None))

    def _emit(self, name: str) -> None:
        value = self._waiting[name]
        if (
            isinstance(value, type)
            and is_users(value)
            and (outer := portable.enclosing_class(value))
        ):
            self._define(outer)  # its data may need this class, and then defines it
        if self._waiting.pop(name, UNKNOWN) is UNKNOWN:
            return
        if value is vars(builtins).get(name, UNKNOWN):
            return
        if id(value) in self._defined:
            self._blocks.append(f"{name} = {self._defined[id(value)][0]}")
        elif path := import_path(value):
            self._defined[id(value)] = name, value
            self._imports.append(import_line(path, name))
        elif _is_code(value):
            self._defined[id(value)] = name, value
            write = self._class if isinstance(value, type) else self._function
            self._blocks.append(write(value, name))
        else:
            self._blocks.append(f"{name} = {self._data(value, name)}")

    def _data(self, value: Any, name: str) -> str:
        if is_immutable(value):
            return literal_text(value)
        if _is_code(value) or import_path(value):
            return self._define(value)
        try:
            # Defining a class may need pickles of its own, which must come before this one.
            _Pickler(self._define, {}).dump(value)
            start = self._pickler.stream.tell()
            self._pickler.dump(value)
        except GraphModeError:
            raise
        except Exception as error:  # pickling runs the object's own hooks
            raise GraphModeError(f"cannot save `{name}`: {error}") from None
        encoded = base64.b64encode(self._pickler.stream.getvalue()[start:]).decode()
        rows = (encoded[first : first + 92] for first in range(0, len(encoded), 92))
        return "_load(\n" + "".join(f'    "{row}"\n' for row in rows) + ")"

    def _function(self, value: Any, name: str) -> str:
        # A library's wrapper cannot be written out, so its decorator has to run again.
        function = value if is_users(value) else value.__wrapped__
        text = function_text(function)
        if function is value:
            text = portable.undecorated(text)
        elif not getattr(text.statements[0], "decorator_list", None) or _has_overloads(value):
            raise GraphModeError(f"cannot save `{name}`, which a library has wrapped")
        if owner := class_name(function):
            text = portable.out_of_its_class(text, owner)
        defaults: dict[str, Any] = {}

        def spell(default: Any) -> str:
            if is_immutable(default):
                return literal_text(default)
            key = next(one for one in numbered(f"{name}_default") if one not in defaults)
            defaults[key] = default
            return key

        text = portable.with_defaults(text, function, spell)
        outside = Outside(function.__globals__, closure_of(function), extras=defaults)
        return portable.named(self._linked(text, outside), name).indented("")

    def _linked(self, text: Text, outside: Outside) -> Text:
        """The text with its outer variables defined: at once if defining it reads them."""
        (definition,) = text.statements
        eager = {
            node.id
            for part in _evaluated_at_definition(definition)
            for node in portable.without_annotations(part)
            if isinstance(node, ast.Name)
        }
        names, markers = {}, portable.field_markers(text, outside)
        self._import_submodules(text, outside)
        for name in sorted(portable.free_names(text) | markers):
            value = outside.get(name)
            if value is UNKNOWN:
                continue  # it is the class's own, or as undefined there as it is here
            holder = outside.cells.get(name, outside.namespace)
            names[name] = self._name(
                value, stem_for(value) if name == "__class__" else name, holder
            )
            if name in eager:
                self._now(names[name])
        return portable.renamed(text, names)

    def _class(self, kind: type, name: str) -> str:
        if kind in self._network.subclasses:
            base = self._define(kind.__bases__[0])
            lines = [f"class {name}({base}):", "    __slots__ = ()"]
            for key, method in edited_methods(kind).items():
                # Inside a class, a name that starts like `__call__` and ends otherwise is private.
                wish = f"{base.lstrip('_')}_{key.strip('_')}"
                lines.append(f"    {key} = {self._define(method, wish)}")
            return "\n".join(lines)
        text, functions = portable.class_text(kind)
        if outer := portable.enclosing_class(kind):  # written twice, it would be two classes
            self._blocks.append(f"{name} = {self._define(outer)}.{kind.__name__}")
        else:
            self._blocks.append(self._class_code(kind, name, text, functions))
        written = _literal_members(text.statements[0])
        return "\n".join(
            f"{name}.{key} = {self._data(member, key)}"
            for key, member in vars(kind).items()
            if _is_state(kind, key, member, functions)
            and not (is_immutable(member) and repr(written.get(key, UNKNOWN)) == repr(member))
        )

    def _class_code(
        self, kind: type, name: str, text: Text, functions: list[types.FunctionType]
    ) -> str:
        module = sys.modules.get(kind.__module__)
        namespace = functions[0].__globals__ if functions else vars(module) if module else {}
        cells = {key: cell for one in functions for key, cell in closure_of(one).items()}
        cells.pop("__class__", None)
        bases = {base.__name__: base for base in kind.__bases__ if is_users(base)}
        code = self._linked(text, Outside(namespace, cells, extras=bases)).indented("")
        if name != kind.__name__:
            if "__" in "".join(n for n in vars(kind) if not n.endswith("__")):
                raise GraphModeError(f"cannot save two classes called `{kind.__name__}`")
            code = portable.named(Text(code), name).string
        return code


def _evaluated_at_definition(definition: ast.stmt) -> list[ast.AST]:
    parts = list(ast.iter_child_nodes(definition))
    if isinstance(definition, ast.FunctionDef | ast.AsyncFunctionDef):
        return [part for part in parts if not isinstance(part, ast.stmt)]
    if isinstance(definition, ast.ClassDef):
        own = [part for part in parts if not isinstance(part, ast.stmt)]
        return own + [part for one in definition.body for part in _evaluated_at_definition(one)]
    return [definition]


def _literal_members(definition: Any) -> dict[str, Any]:
    assignments = [one for one in definition.body if isinstance(one, ast.Assign | ast.AnnAssign)]
    return {
        name: literal_value(one.value)
        for one in assignments
        if one.value
        for name in names_in([one]).binds
    }


def _is_state(kind: type, name: str, member: object, own: list[types.FunctionType]) -> bool:
    """Whether a class's member may have been set after its body ran."""
    if isinstance(member, types.FunctionType):
        is_written = is_users(member) and bool(lines_of(member))  # a dataclass makes its own
        return is_written and not any(one in own for one in portable.functions_in(member))
    is_special = name.startswith("_") and (name.endswith("_") or issubclass(kind, tuple))
    is_made = hasattr(type(member), "__get__") or isinstance(member, type) or name == "_abc_impl"
    return not (is_special or is_made or issubclass(kind, enum.Enum))
