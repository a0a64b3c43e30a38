"""The `closure` node: a `lambda` or a nested `def`, made from its defaults and annotations."""

import ast
import copy
import functools
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...ir.executor import execute
from ...ir.nodes import Effect, FuncGraph, Node, Op, constant
from .. import python_ops as py
from ..analysis.names import DEFERS_ANNOTATIONS, Function, annotations_of, names_in, parameters
from ..cpython.codegen import Assembler, template
from ..cpython.source import FUTURE_FLAGS, FunctionSource
from ..cpython.variables import Variables
from .emitter import Emitter

_GRAPH = "<graph>"


class Definition:
    """The node's arguments are the defaults that `defaults` names, and then the annotations."""

    def __init__(self, source: FunctionSource, inner_cells: Mapping[str, str]) -> None:
        self.source = source
        self.inner_cells = inner_cells  # the hidden names of the comprehension variables it shares
        self.taken: list[str] = []  # those of them whose values are the node's last arguments
        args = source.syntax.args
        positional = [arg.arg for arg in (*args.posonlyargs, *args.args)]
        self._positional = positional[len(positional) - len(args.defaults) :]
        pairs = zip(args.kwonlyargs, args.kw_defaults, strict=True)
        self._keyword_only = [arg.arg for arg, default in pairs if default]
        self.defaults = (*self._positional, *self._keyword_only)

    def _compiled(self, body: list[ast.stmt]) -> types.CodeType:
        syntax, layout = self.source.syntax, self.source.layout
        (definition,) = template("def f(): BODY", syntax, BODY=body)
        if not isinstance(syntax, ast.Lambda):
            definition = copy.copy(syntax)
        vars(definition).update(name=layout.name, args=syntax.args, body=body)
        return Assembler(layout).function(definition, {*layout.free, _GRAPH})

    @functools.cached_property
    def _own_code(self) -> types.CodeType:
        return self._compiled(self.source.body)

    @functools.cached_property
    def _stub_code(self) -> types.CodeType:
        """The same signature and docstring, round a call of the graph."""
        syntax = self.source.syntax
        names: list[ast.expr] = [ast.Name(arg.arg, ast.Load()) for arg in parameters(syntax)]
        call = template("return GRAPH(ALL)", syntax, GRAPH=_GRAPH, ALL=ast.Tuple(names, ast.Load()))
        is_documented = not isinstance(syntax, ast.Lambda) and ast.get_docstring(syntax) is not None
        return self._compiled(self.source.body[:is_documented] + call)

    @functools.cached_property
    def _header_code(self) -> types.CodeType:
        """Defines a function that has the same annotations, and nothing else to evaluate."""
        header = copy.copy(self.source.syntax)
        args = copy.copy(header.args)
        args.defaults, args.kw_defaults = [], [None] * len(args.kwonlyargs)
        vars(header).update(args=args, decorator_list=[], body=template("pass", header))
        statements: list[Any] = [header]
        module = ast.Module(statements, [])
        return compile(module, self.source.layout.filename, "exec", dont_inherit=True)

    def function(
        self,
        namespace: dict[str, Any],
        cells: Mapping[str, types.CellType],
        values: Sequence[Any],
        body: FuncGraph | None = None,
    ) -> types.FunctionType:
        """What Python makes here, given the frame's globals and cells and the node's arguments.

        With a `body`, calling the function runs that on the executor.
        """
        layout = self.source.layout
        shared = {name: cells[self.inner_cells.get(name, name)] for name in layout.free}

        def run(arguments: Sequence[Any]) -> Any:
            assert body
            own = {name: types.CellType() for name in layout.cells}
            return execute(body, arguments, Variables(layout, namespace, own | shared, {}))

        code = self._stub_code if body else self._own_code
        closure = [shared[n] if n in shared else types.CellType(run) for n in code.co_freevars]
        made = types.FunctionType(code, namespace, closure=tuple(closure))
        given = iter(values)
        made.__defaults__ = tuple(next(given) for _ in self._positional) or None
        made.__kwdefaults__ = {name: next(given) for name in self._keyword_only} or None
        if _are_deferred(self.source.syntax, layout.flags):
            exec(self._header_code, namespace, defined := dict[str, Any]())
            setattr(made, "__annotate__", defined.popitem()[1].__annotate__)  # noqa: B010
        else:
            made.__annotations__ = dict(zip(annotations_of(self.source.syntax), given, strict=True))
        return made


CLOSURE = Op(
    "closure",
    Effect.ANY,
    lambda node, frame, *values: node.attr.function(frame.globals, frame.cells, values),
    lambda node, *values: f"closure({', '.join([repr(node.attr.source.layout.name), *values])})",
    takes_frame=True,
)
# The same, with the body's graph before the other arguments. Inference parses a body at its call.
FUNCTION = Op(
    "closure",
    Effect.ANY,
    lambda node, frame, body, *values: node.attr.function(frame.globals, frame.cells, values, body),
    lambda _, *texts: f"closure({', '.join(texts)})",
    takes_frame=True,
)


def _are_deferred(syntax: Function, flags: int) -> bool:
    """Whether it has annotations that are evaluated only when they are asked for."""
    return DEFERS_ANNOTATIONS and not flags & FUTURE_FLAGS and bool(annotations_of(syntax))


def is_closure(p: Emitter, syntax: Function) -> bool:
    """Whether it can be a node: what is lazy reads only globals, and what it shares is cells."""
    annotations = annotations_of(syntax).values()
    if getattr(syntax, "type_params", ()):
        return False
    if _are_deferred(syntax, p.layout.flags):
        own = p.layout.locals | p.layout.cells | p.scope.hidden.keys()
        if own & names_in(list(annotations)).reads:
            return False
    shared = (p.scope.hidden.get(name) for name in names_in([syntax]).captured)
    return p.tracked.isdisjoint(shared) and not any(isinstance(a, ast.Starred) for a in annotations)


def closure(p: Emitter, syntax: Function, make: Callable[[Definition, list[Node]], Node]) -> Node:
    """The function, with its decorators applied."""
    written = getattr(syntax, "decorator_list", [])
    decorators = p.expressions(written)
    values = p.expressions(filter(None, (*syntax.args.defaults, *syntax.args.kw_defaults)))
    eager = {} if _are_deferred(syntax, p.layout.flags) else annotations_of(syntax)
    for annotation in eager.values():
        is_text = p.layout.flags & FUTURE_FLAGS
        values.append(constant(ast.unparse(annotation)) if is_text else p.expression(annotation))
    layout, cells = p.visible(names_in([syntax]).captured)
    name = getattr(syntax, "name", "<lambda>")
    is_local = isinstance(syntax, ast.Lambda) or name in layout.locals | layout.cells
    prefix = f"{layout.qualname}.<locals>." if layout.is_function and is_local else ""
    source = FunctionSource(syntax, layout.nested(syntax, prefix + p.scope.qualname + name))
    made = make(Definition(source, cells), values)
    for decorator, text in zip(reversed(decorators), reversed(written), strict=True):
        site = py.CallSite((), ast.copy_location(ast.Call(text, [], []), text))
        made = p.emit(py.CALL_OBJECT, [decorator, made], site)
    return made
