"""Puts a hook before each region of the user's statements. The statements themselves stay.

Hooked code reads like this, with `REGION` a constant of the code:

    if REGION.on and (entry := REGION.open(...)):
        try:
            with entry: entry.finish()
        finally: (copy the variables back)
        if entry.returned: return entry.value
    else:
        (the user's statements)

The body of a function or a loop reads `if GATE.on: (the body with hooks) else: (the body without)`.
Branches keep their hooks in both, since those may not have been reached when the gate closes.

A call of the user's function from another cell or file goes to an *instrumented clone* of it.
"""

import ast
import contextlib
import copy
import functools
import itertools
import operator
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

from ...frontend.analysis.liveness import NOTHING, Live, Liveness
from ...frontend.analysis.names import Loop, class_round, free_jumps, names_in, parameters
from ...frontend.analysis.scopes import FrameLayout, frame_dependence, reads_own_frame
from ...frontend.cpython.codegen import Assembler, expression_template, first_line, template
from ...frontend.cpython.source import FunctionSource, source_of
from ...frontend.cpython.variables import is_hidden
from ...frontend.folding import folded_set
from ...frontend.parser.statements import is_modelled
from ...frontend.resumption import is_scaffold, remainder
from ...ir.nodes import UNDEFINED
from ...ops.inputs.cursors import COMBINATORS
from ...ops.inputs.ownership import is_installed
from ..context import Options, reach
from ..deopt.continuations import Scope
from ..fast_entry.hook import FastEntry
from ..fast_entry.pricing import may_gain
from ..faults import faults_as_refusals
from ..regions import cached_recursion, iterables, recursion
from ..regions.generator_loop import GeneratorLoopRegion, may_drain_generator
from ..regions.loop import LoopRegion
from ..regions.region import Activation, Region
from ..regions.run import RunRegion
from ..reporting.marks import is_marked
from ..reporting.report import Line
from ..tiering.accounts import Gate, Hook, SizeWatch
from .call_hooks import DefinitionHook, calling_clones
from .clones import definition_of, plain_function, with_code
from .metadata import add_metadata
from .remarks import Remark, why_no_region

RESULT = "<result>"  # the value of a cell's last expression
MAX_RUN_LENGTH = 48

_MAX_GATED_BRANCHES = 3  # each gate doubles the code of the branches behind it
_BLOCKS, _CLAUSES = ("body", "orelse", "finalbody"), ("handlers", "cases")
_ENTRY, _ITEMS = "<entry>", "<items>"
_CROSSING = ("ndindex", "itertuples", "iterrows", *(one.__name__ for one in COMBINATORS))
_HARMLESS_DECORATORS = frozenset({"classmethod", "property", "staticmethod"})
_JUMPS_AND_DECLARATIONS = Loop | ast.Break | ast.Continue | ast.Global | ast.Nonlocal
_WORK = ast.BinOp | ast.UnaryOp | ast.Compare | ast.Call | ast.AugAssign

Definition = ast.FunctionDef | ast.AsyncFunctionDef


class Instrumenter:
    """Copies one scope's statements with hooks added. It never changes the syntax it is given."""

    def __init__(
        self,
        layout: FrameLayout,
        options: Options | None,
        regions: dict[Any, Region] | None = None,
        assembler: Assembler | None = None,
    ) -> None:
        """A continuation is given the `regions` of the code that it continues, and shares them."""
        self.scope = Scope(layout, options, Instrumenter, {} if regions is None else regions)
        self.layout = layout
        self.options = options
        self.assembler = assembler or Assembler(layout)
        self.has_hooks = False
        self._is_users = bool(options) or not is_installed(layout.filename)
        self.hooks_runs = self._is_users  # of a library's code, only the loops can pay
        self._gated: list[Hook] | None = None  # the hooks of the body in hand, outside its branches
        self._branches = 0  # round the statement in hand
        self._kept: dict[Any, list[ast.stmt]] = {}  # what has its hooks on both sides of a gate
        self._liveness: Liveness | None = None  # None where every variable counts as live

    def block(self, statements: Sequence[ast.stmt], live_after: Live | None) -> list[ast.stmt]:
        self._liveness = None if live_after is None else Liveness(statements, live_after)
        return self._block(statements)

    def insides(self, statements: Sequence[ast.stmt], live_after: Live | None) -> list[ast.stmt]:
        """Like `block`, with no hook for these statements themselves."""
        self._liveness = None if live_after is None else Liveness(statements, live_after)
        return self._insides(statements)

    def _insides(self, statements: Sequence[ast.stmt]) -> list[ast.stmt]:
        hooked: list[ast.stmt] = []
        for one in statements:
            hooked += [] if isinstance(one, Loop) else self._mark(one)  # that is before its hook
            hooked.append(self._inside(one))
        return hooked

    def _mark(self, statement: ast.stmt) -> list[ast.stmt]:
        if not is_marked(statement):
            return []
        tell = functools.partial(reach, Line(self.layout.filename, statement.lineno))
        return template("TELL()", first_line(statement), TELL=self.assembler.embed(tell))

    def function(self, definition: Definition, source: FunctionSource) -> Definition:
        if reads_own_frame(source.body):
            return definition
        hooked = copy.copy(definition)
        at, start = first_line(source.body[0]), int(ast.get_docstring(definition) is not None)

        is_recursive = recursion.is_recursive(source)

        def fast_entry() -> list[ast.stmt]:
            has_one = self.has_hooks and may_gain(source) and not is_recursive
            return self._fast_entry(source, at) if has_one else []

        def body() -> list[ast.stmt]:
            statements = self.block(source.body, NOTHING)[start:]
            return statements if self.options else fast_entry() + statements

        statements = self._behind_gate(source.body[start:], body)
        if is_recursive:
            is_cached = cached_recursion.is_cached(source)
            kind = (
                cached_recursion.CachedRecursionRegion if is_cached else recursion.RecursionRegion
            )
            region = kind(source, self._whole_function(source))
            statements = self._hook(region, statements)
        if self.has_hooks:
            self.assembler.attach(hooked, source)
        if self.has_hooks and self.options:
            arguments = ast.Tuple(_loads(arg.arg for arg in parameters(definition)), ast.Load())
            watch = template("IT.see(ALL)", at, IT=self._embed(SizeWatch()), ALL=arguments)
            statements[:0] = fast_entry() + watch  # which takes longer than a fast entry's call
        hooked.body = [*source.body[:start], *statements]
        return hooked

    def _whole_function(self, source: FunctionSource) -> Scope:
        return Scope(source.layout, self.options, Instrumenter)

    def _behind_gate(
        self, statements: Sequence[ast.stmt], hook: Callable[[], list[ast.stmt]]
    ) -> list[ast.stmt]:
        with self._collecting([]) as hooks:
            hooked = hook()
        if self._gated is not None:
            self._gated += hooks
        if len(hooks) < 2 or self._branches > _MAX_GATED_BRANCHES:
            return hooked
        gate, plain = self._embed(Gate(hooks)), self._unhooked(statements)
        code = "if GATE.on: HOOKED\nelse: PLAIN"
        return template(code, first_line(statements[0]), GATE=gate, HOOKED=hooked, PLAIN=plain)

    @contextlib.contextmanager
    def _collecting(self, hooks: list[Hook]) -> Iterator[list[Hook]]:
        outer, self._gated = self._gated, hooks
        try:
            yield hooks
        finally:
            self._gated = outer

    def _branch(self, owner: Any, hook: Callable[[], list[ast.stmt]]) -> list[ast.stmt]:
        self._branches += 1
        with self._collecting([]):
            self._kept[owner] = hook()
        self._branches -= 1
        return self._kept[owner]

    def _unhooked(self, statements: Sequence[Any]) -> list[Any]:
        plain: list[Any] = []
        for statement in statements:
            if statement in self._kept:
                plain += self._kept[statement]
            elif isinstance(statement, ast.Global | ast.Nonlocal):
                plain.append(first_line(statement))  # the other side has declared it
            else:
                plain.append(copy.copy(statement))
                for field in (*_BLOCKS, *_CLAUSES):
                    if block := getattr(statement, field, None):
                        kept = self._kept.get((statement, field))
                        setattr(plain[-1], field, kept or self._unhooked(block))
        return plain

    def _fast_entry(self, source: FunctionSource, at: ast.stmt) -> list[ast.stmt]:
        hook, embed = (
            self._embed(FastEntry(source, self._whole_function(source))),
            self.assembler.embed,
        )
        closure = "lambda: CELLS" if self.layout.free else "None"
        cells = ast.Tuple(_loads(sorted(self.layout.free)), ast.Load())
        call = expression_template(f"HOOK.enter({closure})", at, HOOK=hook, CELLS=cells)
        assert isinstance(call, ast.Call)
        call.args += (
            ast.copy_location(name, at)
            for name in _loads(one.arg for one in parameters(source.syntax))
        )
        return template(
            "if HOOK.on and NEXT(HOOK.is_due) and (ENTRY := CALL) is not MISS:\n"
            " if TYPE(ENTRY) is not ACTIVATION: return ENTRY\n"
            " with ENTRY: ENTRY.finish()\n"
            " return ENTRY.value if ENTRY.returned else None",
            at,
            HOOK=hook,
            ENTRY=_ENTRY,
            CALL=call,
            NEXT=embed(next),
            MISS=embed(UNDEFINED),
            TYPE=embed(type),
            ACTIVATION=embed(Activation),
        )

    def pieces(self, statements: Sequence[ast.stmt]) -> list[list[ast.stmt]]:
        """The statements in order, each alone unless it is part of a run."""
        pieces = []
        for is_simple, group in itertools.groupby(statements, self._fits_a_run):
            members, size = list(group), MAX_RUN_LENGTH if is_simple else 1
            pieces += [members[start : start + size] for start in range(0, len(members), size)]
        return pieces

    def _block(self, statements: Sequence[ast.stmt]) -> list[ast.stmt]:
        pieces = (self._mark(piece[0]) + self._piece(piece) for piece in self.pieces(statements))
        return [hooked for piece in pieces for hooked in piece]

    def _piece(self, piece: list[ast.stmt]) -> list[ast.stmt]:
        first = piece[0]
        if isinstance(first, Definition | ast.ClassDef):
            return self._branch(first, lambda: self._with_metadata(first, self._inside(first)))
        plain = [self._inside(first), *self._insides(piece[1:])]
        if is_scaffold(first) or reads_own_frame(piece):
            return plain
        if reason := why_no_region(first):
            line = Line(self.layout.filename, first.lineno)
            remark = self._embed(Remark(line, reason, self.options))
            return [*template("if IT.on: IT.tell()", first_line(first), IT=remark), *plain]
        if isinstance(first, Loop) and recursion.own_callee([first], self.layout):
            return plain  # it compiles only if the whole function does
        if isinstance(first, Loop):
            hooked = self._loop(first, plain[0])
            if not (isinstance(first, ast.For) and self.hooks_runs and may_drain_generator(first)):
                return hooked
            whole = self._region(GeneratorLoopRegion, first, [first_line(first), first], first)
            return self._hook(whole, hooked)
        does_work = any(isinstance(node, _WORK) for one in piece for node in ast.walk(one))
        if self.hooks_runs and does_work and (len(piece) > 1 or self._fits_a_run(first)):
            return self._hook(self._region(RunRegion, tuple(piece), piece, piece[-1]), plain)
        return plain

    def _fits_a_run(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            return False  # it may be a docstring
        for node in ast.walk(statement):
            if isinstance(node, ast.JoinedStr | _JUMPS_AND_DECLARATIONS):
                return False
            if isinstance(node, ast.stmt) and not is_modelled(node, self.layout):
                return False
            if isinstance(node, ast.Name) and _stays_in_python(node.id):
                return False
        if recursion.own_callee([statement], self.layout):
            return False  # that is for the hook at the top of the function
        return not frame_dependence([statement]) and not reads_own_frame([statement])

    def _live(self, statement: ast.stmt) -> Live | None:
        # Inside `try` or `with` nothing is known, since a handler can read any variable.
        return self._liveness.after.get(statement) if self._liveness else None

    def _embed(self, hook: object) -> ast.expr:
        self.has_hooks = True
        if self._gated is not None and isinstance(hook, Hook):
            self._gated.append(hook)
        return self.assembler.embed(hook)

    def _region(
        self, kind: type[Region], key: Any, statements: Sequence[ast.stmt], last: ast.stmt
    ) -> Region:
        regions: dict[Any, Region] = self.scope.regions
        if key not in regions:
            regions[key] = kind(statements, self.scope, self._live(last))
        return regions[key]

    def _loop(self, loop: Loop, plain: ast.stmt) -> list[ast.stmt]:
        key = loop.target if isinstance(loop, ast.For) else loop.test, *loop.body, *loop.orelse
        region = self._region(LoopRegion, key, [remainder(loop)], loop)
        if not isinstance(plain, ast.For) or not isinstance(loop, ast.For):
            return self._hook(region, [plain])
        # The items are evaluated once, and then either taken by the region or left for the loop.
        items = self._indexable(loop.iter, region)
        if folded := folded_set(plain.iter):  # CPython loops over this, in an order of its own
            items = ast.copy_location(ast.Constant(cast(Any, tuple(folded))), items)
        boxing = template("ITEMS = [VALUE]", plain.iter, ITEMS=_ITEMS, VALUE=items)
        plain.iter = expression_template("ITEMS.pop()", plain.iter, ITEMS=_ITEMS)
        return boxing + self._hook(region, [plain], boxed=True)

    def _indexable(self, items: ast.expr, region: Region) -> ast.expr:
        """The items; while the hook is on, what stands in for a well-known iterator."""

        def call(call: ast.Call, args: list[ast.expr], awake: object, asleep: object) -> ast.expr:
            on, off, hook = map(self.assembler.embed, (awake, asleep, region))
            code = "(ON if HOOK.on else OFF)(F)"
            made = expression_template(code, call, ON=on, OFF=off, HOOK=hook, F=call.func)
            assert isinstance(made, ast.Call)
            made.args, made.keywords = made.args + args, call.keywords
            return made

        match items:
            case ast.Call(ast.Name("reversed"), args):  # it would take an iterator's stand-in
                return call(items, [*map(self._unpacking, args)], iterables.items_of, operator.call)
            case ast.Call(ast.Name("zip" | "enumerate"), args):
                parts = [self._indexable(arg, region) for arg in args]
                return call(items, parts, iterables.items_of, operator.call)
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), args) if name in _CROSSING:
                made = call(items, args, iterables.crossing, functools.partial)
                return expression_template("CALL()", items, CALL=made)
        return self._unpacking(items)

    def _unpacking(self, argument: ast.expr) -> ast.expr:
        if isinstance(argument, ast.Starred):
            return ast.copy_location(
                ast.Starred(self._calling(argument.value), ast.Load()), argument
            )
        return self._calling(argument)

    def _calling(self, expression: ast.expr) -> ast.expr:
        if not self._is_users:
            return expression
        return calling_clones(
            expression, lambda kind: self._embed(kind(self.options, instrumented))
        )

    def _hook(self, region: Region, plain: list[ast.stmt], boxed: bool = False) -> list[ast.stmt]:
        at, names = first_line(region.statements[0]), names_in(region.statements)
        run = template("with ENTRY: ENTRY.finish()", at, ENTRY=_ENTRY)
        copying: list[ast.stmt] = []
        for name in sorted(names.binds & self.layout.locals):
            code = "if KEY in ENTRY.slots: NAME = ENTRY.slots[KEY]"
            code += "\nelse: NAME = None; del NAME" * (name in names.deletes)
            copying += template(code, at, KEY=ast.Constant(name), NAME=name, ENTRY=_ENTRY)
        if copying:
            run = template("try: RUN\nfinally: COPYING", at, RUN=run, COPYING=copying)
        if free_jumps(region.statements):
            run += template("if ENTRY.returned: return ENTRY.value", at, ENTRY=_ENTRY)
        run += template("ENTRY = None" + "; ITEMS = None" * boxed, at, ENTRY=_ENTRY, ITEMS=_ITEMS)
        arguments = ("lambda: CELLS" if self.layout.cells else "None") + ", ITEMS" * boxed
        is_due = " and NEXT(REGION.is_due)" * isinstance(region, recursion.RecursionRegion)
        return template(
            f"if REGION.on{is_due} and (ENTRY := REGION.open({arguments})): RUN\nelse: PLAIN",
            at,
            REGION=self._embed(region),
            NEXT=self.assembler.embed(next) if is_due else "next",
            ENTRY=_ENTRY,
            CELLS=ast.Tuple(_loads(sorted(self.layout.cells)), ast.Load()),
            ITEMS=_ITEMS,
            RUN=run,
            PLAIN=plain,
        )

    def _inside(self, statement: ast.stmt) -> ast.stmt:
        if isinstance(statement, Definition | ast.ClassDef):
            prefix = f"{self.layout.qualname}.<locals>." if self.layout.is_function else ""
            return self._definition(statement, prefix)
        return statement if reads_own_frame([statement]) else self._clause(statement)

    def _clause(self, clause: Any) -> Any:
        """A statement, an `except` or a `case`, with hooks in its blocks and in its calls."""
        hooked = copy.copy(clause)
        for field, part in ast.iter_fields(clause):
            if field in ("value", "test", "iter") and isinstance(part, ast.expr):
                part = self._calling(part)
            elif field == "body" and isinstance(clause, Loop):
                part = self._behind_gate(part, functools.partial(self._block, part))
            elif field == "body" and isinstance(clause, ast.With | ast.Try):
                part = self._block(part)
            elif field in _BLOCKS:
                part = self._branch((clause, field), functools.partial(self._block, part))
            elif field in _CLAUSES:
                part = list(map(self._clause, part))
            setattr(hooked, field, part)
        return hooked

    def _with_metadata(self, written: ast.stmt, hooked: ast.stmt) -> list[ast.stmt]:
        if hooked is written or not isinstance(hooked, ast.FunctionDef) or hooked.decorator_list:
            return [hooked]
        code, hook = "if HOOK.on: HOOK.defined(F)", self._embed(DefinitionHook())
        return [hooked, *template(code, first_line(hooked), HOOK=hook, F=hooked.name)]

    def _definition(self, definition: ast.stmt, prefix: str) -> ast.stmt:
        if isinstance(definition, ast.ClassDef):
            hooked = copy.copy(definition)
            inner = f"{prefix}{definition.name}."
            hooked.body = [
                statement
                for member in definition.body
                for statement in self._with_metadata(member, self._definition(member, inner))
            ]
            return hooked
        if not isinstance(definition, Definition):
            return definition
        # Another decorator may read the bytecode, as Numba's do.
        if any(
            getattr(one, "id", "") not in _HARMLESS_DECORATORS
            and not cached_recursion.is_cache(one)
            for one in definition.decorator_list
        ):
            return definition
        source = FunctionSource(
            definition, self.layout.nested(definition, prefix + definition.name)
        )
        nested = Instrumenter(source.layout, self.options, assembler=self.assembler)
        nested._branches = self._branches if self.layout.is_function else 0
        function = nested.function(definition, source)
        self.has_hooks |= nested.has_hooks
        return function if nested.has_hooks else definition


@functools.lru_cache(maxsize=256)
def _instrumented_code(
    source: FunctionSource, free: tuple[str, ...], options: Options | None
) -> types.CodeType | None:
    instrumenter = Instrumenter(source.layout, options)
    hooked = instrumenter.function(definition_of(source), source)
    if not instrumenter.has_hooks:
        return None
    return instrumenter.assembler.function(hooked, free, class_round(source.layout.qualname))


def instrumented(function: types.FunctionType, options: Options | None) -> types.FunctionType:
    """A clone for one call, if it would have hooks. Raises `Declined` if there is no source."""
    with faults_as_refusals():
        code = _instrumented_code(source_of(function), function.__code__.co_freevars, options)
    return with_code(function, code) if code else function


def lasting_clone(function: types.FunctionType, options: Options) -> types.FunctionType:
    """Always a new function, with all of the original's attributes."""
    clone = with_code(function, instrumented(function, options).__code__)
    for name in functools.WRAPPER_ASSIGNMENTS:
        setattr(clone, name, getattr(function, name))
    vars(clone).update(vars(function))
    add_metadata(clone, plain_function(function))
    return clone


def _stays_in_python(name: str) -> bool:
    return name in ("print", "get_ipython") or (is_hidden(name) and name != RESULT)


def _loads(names: Any) -> list[ast.expr]:
    return [ast.Name(name, ast.Load()) for name in names]
