"""Puts a hook before each region of the user's statements. The statements themselves stay.

if REGION.on and (entry := REGION.open(...)):
    try:
        with entry: entry.finish()
    finally: (copy the variables back)
    if entry.returned: return entry.value
else:
    (the user's statements)
"""

from __future__ import annotations

import ast
import copy
import itertools
from collections.abc import Sequence

from ..frontend.codegen import Assembler, expression_template, first_line, template
from ..frontend.liveness import NOTHING, Live, Liveness
from ..frontend.names import Loop, free_jumps, names_in, parameters
from ..frontend.resumption import is_scaffold, remainder
from ..frontend.scopes import FrameLayout, frame_dependence, reads_own_frame
from ..frontend.source import FunctionSource
from ..frontend.statements import is_modelled
from ..frontend.variables import is_hidden
from . import twins
from .context import Options
from .loop_regions import LoopRegion
from .pacing import SizeWatch
from .regions import Region
from .run_regions import RunRegion

RESULT = "<result>"  # the value of a cell's last expression
MAX_RUN_LENGTH = 48
MAX_LOOP_LINES = 1000

_ENTRY, _ITEMS = "<entry>", "<items>"
_HARMLESS_DECORATORS = frozenset({"classmethod", "property", "staticmethod"})
_NEVER_NATIVE = (
    *(ast.JoinedStr, ast.Lambda, ast.Starred, ast.List, ast.Dict, ast.Set),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
    *(ast.For, ast.While, ast.Break, ast.Continue),
)
_WORK = ast.BinOp | ast.UnaryOp | ast.Compare | ast.Call | ast.AugAssign

Definition = ast.FunctionDef | ast.AsyncFunctionDef


class Instrumenter:
    """Copies statements with hooks added. It never changes the syntax that it is given."""

    def __init__(
        self,
        layout: FrameLayout,
        options: Options | None,
        parent: Instrumenter | None = None,
        untouchable: frozenset[str] = frozenset(),
    ) -> None:
        self.layout = layout
        self.options = options
        self.assembler: Assembler = parent.assembler if parent else Assembler(layout)
        # The functions to leave alone.
        self.untouchable: frozenset[str] = parent.untouchable if parent else untouchable
        self.regions: list[Region] = []
        self.hook_count = 0
        self.hooks_runs = True
        self._liveness: Liveness | None = None  # None where every variable counts as live

    def block(self, statements: Sequence[ast.stmt], live_after: Live | None) -> list[ast.stmt]:
        self._liveness = None if live_after is None else Liveness(statements, live_after)
        return self._block(statements)

    def insides(self, statements: Sequence[ast.stmt], live_after: Live | None) -> list[ast.stmt]:
        """Like `block`, with no hook for these statements themselves."""
        self._liveness = None if live_after is None else Liveness(statements, live_after)
        return [self._inside(statement) for statement in statements]

    def _block(self, statements: Sequence[ast.stmt]) -> list[ast.stmt]:
        hooked: list[ast.stmt] = []
        for is_simple, group in itertools.groupby(statements, self._fits_a_run):
            members = list(group)
            size = MAX_RUN_LENGTH if is_simple else 1
            for part in (members[k : k + size] for k in range(0, len(members), size)):
                if is_simple and self.hooks_runs and _does_work(part):
                    region = self._region(RunRegion, part, part[-1])
                    hooked += self._hook(region, [self._inside(one) for one in part])
                elif isinstance(part[0], Loop) and self._can_be_a_region(part[0]):
                    hooked += self._loop(part[0])
                else:
                    hooked += map(self._inside, part)
        return hooked

    def _fits_a_run(self, statement: ast.stmt) -> bool:
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            return False  # it may be a docstring
        for node in ast.walk(statement):
            if isinstance(node, (*_NEVER_NATIVE, ast.Global, ast.Nonlocal)):
                return False
            if isinstance(node, ast.stmt) and not is_modelled(node, self.layout):
                return False
            if isinstance(node, ast.Name) and (
                node.id == "print" or (is_hidden(node.id) and node.id != RESULT)
            ):
                return False
        return not frame_dependence([statement]) and not reads_own_frame([statement])

    def _can_be_a_region(self, loop: Loop) -> bool:
        is_short = (loop.end_lineno or 0) - loop.lineno < MAX_LOOP_LINES
        is_closed = free_jumps([loop]) <= {ast.Return} and not is_scaffold(loop)
        return (
            is_short and is_closed and not frame_dependence([loop]) and not reads_own_frame([loop])
        )

    def _region(self, kind: type[Region], statements: Sequence[ast.stmt], last: ast.stmt) -> Region:
        # Inside `try` or `with` nothing is known, since a handler can read any variable.
        live = self._liveness.after.get(last) if self._liveness else None
        self.regions.append(kind(statements, self.layout, live, self.options))
        return self.regions[-1]

    def _loop(self, loop: Loop) -> list[ast.stmt]:
        region = self._region(LoopRegion, [remainder(loop)], loop)
        plain = self._inside(loop)
        if not isinstance(plain, ast.For):
            return self._hook(region, [plain])
        # The items are evaluated once, and then either taken by the region or left for the loop.
        assert isinstance(loop, ast.For)
        boxing = template(
            "ITEMS = [VALUE]", loop.iter, ITEMS=_ITEMS, VALUE=self._zipping(plain.iter, region)
        )
        plain.iter = expression_template("ITEMS.pop()", loop.iter, ITEMS=_ITEMS)
        return boxing + self._hook(region, [plain], boxed=True)

    def _zipping(self, items: ast.expr, region: Region) -> ast.expr:
        match items:
            case ast.Call(ast.Name("zip" | "enumerate") as function, args, []):
                maker = ast.Attribute(self.assembler.embed(region), "zip_of", ast.Load())
                call = ast.Call(
                    maker, [function, *(self._zipping(arg, region) for arg in args)], []
                )
                return ast.fix_missing_locations(ast.copy_location(call, items))
        return items

    def _hook(self, region: Region, plain: list[ast.stmt], boxed: bool = False) -> list[ast.stmt]:
        self.hook_count += 1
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
        cells = ast.Tuple(
            [ast.Name(name, ast.Load()) for name in sorted(self.layout.cells)], ast.Load()
        )
        arguments = ("lambda: CELLS" if self.layout.cells else "None") + ", ITEMS" * boxed
        return template(
            f"if REGION.on and (ENTRY := REGION.open({arguments})): RUN\nelse: PLAIN",
            at,
            REGION=self.assembler.embed(region),
            ENTRY=_ENTRY,
            CELLS=cells,
            ITEMS=_ITEMS,
            RUN=run,
            PLAIN=plain,
        )

    def _inside(self, statement: ast.stmt) -> ast.stmt:
        if isinstance(statement, Definition | ast.ClassDef):
            return self._definition(
                statement, self.layout.qualname + ".<locals>." if self.layout.is_function else ""
            )
        hooked = copy.copy(statement)
        if reads_own_frame([statement]):
            return hooked
        for field in ("value", "test", "iter"):
            if isinstance(expression := getattr(statement, field, None), ast.expr):
                switched = twins.calling_twins(expression, self.assembler, self.options)
                self.hook_count += switched is not expression
                setattr(hooked, field, switched)
        for field in ("handlers", "cases"):
            if hasattr(statement, field):
                setattr(
                    hooked,
                    field,
                    [self._with_blocks(copy.copy(c)) for c in getattr(statement, field)],
                )
        return self._with_blocks(hooked)

    def _with_blocks(self, clause: ast.stmt) -> ast.stmt:
        for field in ("body", "orelse", "finalbody"):
            if hasattr(clause, field):
                setattr(clause, field, self._block(getattr(clause, field)))
        return clause

    def _definition(self, definition: Definition | ast.ClassDef, prefix: str) -> ast.stmt:
        qualname = prefix + definition.name
        if isinstance(definition, ast.ClassDef):
            hooked = copy.copy(definition)
            hooked.body = [
                self._definition(one, qualname + ".")
                if isinstance(one, Definition | ast.ClassDef)
                else one
                for one in definition.body
            ]
            return hooked
        # Another decorator may read the bytecode, as Numba's do.
        decorators = {getattr(decorator, "id", "") for decorator in definition.decorator_list}
        if definition.name in self.untouchable or not decorators <= _HARMLESS_DECORATORS:
            return definition
        source = FunctionSource(definition, self.layout.nested(definition, qualname))
        inner = Instrumenter(source.layout, self.options, self)
        hooked_function = inner.function(definition, source)
        self.hook_count += inner.hook_count
        return hooked_function

    def function(self, definition: Definition, source: FunctionSource) -> Definition:
        if reads_own_frame(source.body):
            return definition
        hooked = copy.copy(definition)
        hooked.body = self.block(source.body, NOTHING)
        if self.hook_count and self.options:
            names = [ast.Name(arg.arg, ast.Load()) for arg in parameters(definition)]
            watch = ast.Attribute(self.assembler.embed(SizeWatch()), "see", ast.Load())
            seeing = template(
                "CALL", first_line(source.body[0]), CALL=ast.Call(watch, list(names), [])
            )
            after_docstring = int(ast.get_docstring(definition) is not None)
            hooked.body[after_docstring:after_docstring] = seeing
        if self.hook_count:
            self.assembler.attach(hooked, source)
        return hooked


def _does_work(statements: Sequence[ast.stmt]) -> bool:
    return any(isinstance(node, _WORK) for part in statements for node in ast.walk(part))
