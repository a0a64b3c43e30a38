"""Lowers a generated module to LLVM IR in one forward pass.

Generated code is typed already, so Numba's analysis of bytecode and its type inference would find
nothing. Two things that the emitters keep to make one pass enough: a variable's first assignment
has its widest type, and a variable that is assigned only once dominates its uses. The tests compile
the same text with `numba.cfunc`, and compare.
"""

import ast
import builtins
import collections
import functools
import inspect
import pathlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.core.extending import _Intrinsic

from ..abi.frame import EXIT
from ..abi.symbols import CONSTANTS, ENTRY, library_symbol
from ..cpu import exits, helpers, memory
from . import arithmetic
from .context import Context
from .values import Builder, Kind, Value, constant, llvm_type, tuple_of, unified

_WORD = llvm_type(types.int64)
_ANNOTATED = {
    "int": types.int64,
    "float": types.float64,
    "bool": types.boolean,
    "None": types.void,
    "Words": types.CPointer(types.int64),
}
_LIKELY = [1 << 20, 1]


class Module:
    """An LLVM module under construction."""

    def __init__(self, llvm: Any, context: Context) -> None:
        self.llvm = llvm
        self.context = context
        self.constants: dict[str, tuple[Kind, Any]] = {}  # each with its address
        self._helpers: dict[tuple[Any, ...], tuple[Any, Kind]] = {}

    def lower(self, source: str) -> dict[str, Any]:
        """Define the source's function, and give the keywords of its decorator."""
        *header, definition = ast.parse(source).body
        assert isinstance(definition, ast.FunctionDef)
        imports = [one for one in header if not isinstance(one, ast.Assign)]
        names: dict[str, Any] = {}
        exec(compile(ast.Module(imports, []), "<generated>", "exec"), names)
        self._define_constants([one for one in header if isinstance(one, ast.Assign)])
        names["native"] = lambda *kinds, **keywords: (kinds, keywords)
        decorator = compile(ast.Expression(definition.decorator_list[0]), "<generated>", "eval")
        kinds, keywords = eval(decorator, names)
        _Function(self, ENTRY, definition, names, kinds, source.split("\n")).finish()
        return dict(keywords)

    def _define_constants(self, assignments: list[ast.Assign]) -> None:
        """The linker fills in their values, so that one object serves for any."""
        table = ir.GlobalVariable(self.llvm, ir.ArrayType(_WORD, len(assignments) + 1), CONSTANTS)
        table.initializer = table.value_type(None)
        for index, assignment in enumerate(assignments):
            kind = constant(ast.literal_eval(assignment.value)).kind
            address = table.gep([_WORD(0), _WORD(index)])
            if kind is types.float64:
                address = address.bitcast(llvm_type(kind).as_pointer())
            self.constants[ast.unparse(assignment.targets[0])] = kind, address

    def define_library(self) -> None:
        """Define the helpers that other modules only declare."""
        for helper in helpers.OUT_OF_LINE:
            *kinds, returned = _declared_kinds(helper)
            name = library_symbol(helper.__name__)
            function = _Function(self, name, _syntax_of(helper), helper.__globals__, kinds)
            function.llvm.attributes.add("noinline")  # copies would only slow the first compile
            self._helpers[helper, *kinds] = function.finish(returned)

    def call(self, b: Builder, helper: Any, arguments: Sequence[Value]) -> Value:
        is_shared = helper in helpers.OUT_OF_LINE
        kinds = _declared_kinds(helper)[:-1] if is_shared else [one.kind for one in arguments]
        if (key := (helper, *kinds)) not in self._helpers:
            self._helpers[key] = (self._declare if is_shared else self._define)(helper, kinds)
        function, returned = self._helpers[key]
        passed = (b.packed(b.cast(*pair)) for pair in zip(arguments, kinds, strict=True))
        return b.unpacked(returned, b.call(function, list(passed)))

    def _declare(self, helper: Any, kinds: Sequence[Kind]) -> tuple[Any, Kind]:
        returned = _declared_kinds(helper)[-1]
        name = library_symbol(helper.__name__)
        function = ir.Function(self.llvm, _prototype(returned, kinds), name)
        function.attributes.add("nounwind")
        return function, returned

    def _define(self, helper: Any, kinds: Sequence[Kind]) -> tuple[Any, Kind]:
        name = self.llvm.get_unique_name(helper.__name__)
        function, returned = _Function(
            self, name, _syntax_of(helper), helper.__globals__, kinds
        ).finish()
        function.linkage = "internal"
        if helper in helpers.INLINE:
            function.attributes.add("alwaysinline")
        return function, returned


class _Function:
    def __init__(
        self,
        module: Module,
        name: str,
        definition: ast.FunctionDef,
        names: dict[str, Any],
        kinds: Sequence[Kind],
        lines: Sequence[str] = (),
    ) -> None:
        self.module, self.names, self.kinds, self.lines = module, names, kinds, lines
        self.llvm = ir.Function(module.llvm, _prototype(types.void, kinds), name)
        self.llvm.attributes.add("nounwind")
        self.entry = ir.IRBuilder(self.llvm.append_basic_block())
        self.b = Builder(self.llvm.append_basic_block())
        self.entry.position_before(self.entry.branch(self.b.block))
        parameters = [parameter.arg for parameter in definition.args.args]
        self.assignments = collections.Counter([*parameters, *_assigned(definition.body)])
        self.values: dict[str, Value] = {}  # of the variables that are assigned once
        self.slots: dict[str, Value] = {}  # the others' addresses
        self.loop_ends: list[Any] = []
        self.returns: list[tuple[Any, Value | None]] = []
        self.exits: dict[str, Any] = {}  # the phi for the number of each, by what it stores
        for parameter, kind, llvm in zip(parameters, kinds, self.llvm.args, strict=True):
            self.bind(parameter, self.b.unpacked(kind, llvm))
        self.block(definition.body)

    def finish(self, returned: Kind | None = None) -> tuple[Any, Kind]:
        """The function, and the type that it returns. Only now is that known."""
        b, results = self.b, [value.kind for _, value in self.returns if value]
        returned = returned or (functools.reduce(unified, results) if results else types.void)
        if not b.block.is_terminated:
            b.ret_void() if returned is types.void else b.unreachable()
        for block, value in self.returns:
            b.position_at_end(block)
            b.ret(b.packed(b.cast(value, returned))) if value else b.ret_void()
        prototype = _prototype(returned, self.kinds)
        self.llvm.ftype, self.llvm.type = prototype, prototype.as_pointer()
        self.llvm.return_value.type = prototype.return_type
        return self.llvm, returned

    # Variables

    def bind(self, name: str, value: Value) -> None:
        if self.assignments[name] == 1:
            self.values[name] = value
            return
        if name not in self.slots:
            self.slots[name] = Value(value.kind, self.entry.alloca(llvm_type(value.kind)))
        kind, slot = self.slots[name]
        if value.kind is not kind and not _holds(kind, value.kind):
            raise TypeError(f"`{name}` is {kind}, and is given {value.kind}")
        self.b.store(self.b.packed(self.b.cast(value, kind)), slot)

    def variable(self, name: str) -> Value:
        if name in self.values:
            return self.values[name]
        if name in self.slots:
            kind, slot = self.slots[name]
            return self.b.unpacked(kind, self.b.load(slot))
        if self.lines and name in self.module.constants:
            kind, address = self.module.constants[name]
            load = self.b.load(address)
            load.set_metadata("invariant.load", self.module.llvm.add_metadata([]))
            return Value(kind, load)
        return constant(self.names[name])

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self.bind(name, value)
            case ast.Tuple(targets):
                for pair in zip(targets, value.parts, strict=True):
                    self.assign(*pair)
            case ast.Subscript(owner, index):
                pointer = self.expression(owner)
                self.b.store(self.b.cast(value, pointer.kind.dtype), self.address(pointer, index))

    def address(self, pointer: Value, index: ast.expr) -> Any:
        return self.b.gep(pointer.llvm, [self.integer(index)])

    # Statements

    def block(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.statement(statement)

    def statement(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign(targets, source):
                value = self.expression(source)
                for target in targets:
                    self.assign(target, value)
            case ast.Expr(ast.Call(callee, arguments)):
                if self.static(callee) is exits.exit_unless:
                    self.guard(*arguments)
                else:
                    self.expression(statement.value)
            case ast.AugAssign(target, operator, source):
                operands = self.expression(target), self.expression(source)
                self.assign(target, arithmetic.binary(self.b, type(operator), *operands))
            case ast.If(test, then, otherwise):
                self.branch(test, then, otherwise)
            case ast.While(test, body):
                self.loop(lambda: self.truth(test), lambda: self.block(body))
            case ast.For(target, ast.Call(ast.Name("range"), bounds), body):
                self.count(target, bounds, body)
            case ast.For(target, items, body):
                for item in self.expression(items).parts:
                    self.assign(target, item)
                    self.block(body)
            case ast.Break():
                self.b.branch(self.loop_ends[-1])
                self.go_to(self.llvm.append_basic_block())
            case ast.Return(source):
                result = self.expression(source) if source else None
                self.returns.append((self.b.block, result))
                self.go_to(self.llvm.append_basic_block())
            case ast.AnnAssign(target=target, value=source) if source:
                self.assign(target, self.expression(source))
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case _:
                raise TypeError(f"`{ast.unparse(statement)}` cannot be lowered")

    def go_to(self, block: Any) -> None:
        self.b.position_at_end(block)

    def branch(self, test: ast.expr, then: list[ast.stmt], otherwise: list[ast.stmt]) -> None:
        arms = [self.llvm.append_basic_block() for _ in range(1 + bool(otherwise))]
        end = self.llvm.append_basic_block()
        self.b.cbranch(self.truth(test), *[*arms, end][:2])
        for arm, body in zip(arms, (then, otherwise), strict=False):
            self.go_to(arm)
            self.block(body)
            self.b.branch(end)
        self.go_to(end)

    def loop(self, test: Callable[[], Any], body: Callable[[], None]) -> None:
        header, inside, end = (self.llvm.append_basic_block() for _ in range(3))
        self.b.branch(header)
        self.go_to(header)
        holds = test()
        if isinstance(holds, ir.Constant) and holds.constant:
            self.b.branch(inside)  # so that what comes before a `break` dominates the end
        else:
            self.b.cbranch(holds, inside, end)
        self.go_to(inside)
        self.loop_ends.append(end)
        body()
        self.loop_ends.pop()
        self.b.branch(header)
        self.go_to(end)

    def count(self, target: ast.expr, bounds: list[ast.expr], body: list[ast.stmt]) -> None:
        """A step that is not a literal must be positive."""
        b, given = self.b, list(map(self.integer, bounds))
        start, stop, step = (
            [_WORD(0), *given, _WORD(1)] if len(given) == 1 else [*given, _WORD(1)][:3]
        )
        is_down = isinstance(step, ir.Constant) and step.constant < 0
        counter = self.entry.alloca(_WORD)
        b.store(start, counter)

        def iteration() -> None:
            index = b.load(counter)
            self.assign(target, Value(types.int64, index))
            self.block(body)
            b.store(b.add(index, step, flags=["nsw"]), counter)

        self.loop(lambda: b.icmp_signed(">" if is_down else "<", b.load(counter), stop), iteration)

    def guard(self, holds: ast.expr, frame: ast.expr, position: ast.expr, values: ast.expr) -> None:
        """`exit_unless`. Guards that leave the same values share the code that stores them."""
        assert isinstance(values, ast.Tuple)
        b, (number, fuel, *outputs) = self.b, values.elts
        condition, here = self.truth(holds), b.block
        key = self.lines[fuel.lineno - 1][fuel.col_offset :] if self.lines else ast.dump(values)
        if key not in self.exits:
            self.go_to(self.llvm.append_basic_block())
            self.exits[key], words = b.phi(_WORD), self.expression(frame)
            ending = tuple_of([Value(types.int64, self.exits[key]), self.expression(fuel)])
            self.apply(memory.put, [words, constant(EXIT), ending])
            left = tuple_of(map(self.expression, outputs))
            self.apply(memory.put, [words, self.expression(position), left])
            b.ret_void()
            self.go_to(here)
        phi, onward = self.exits[key], self.llvm.append_basic_block()
        phi.add_incoming(self.integer(number), here)
        b.cbranch(condition, onward, phi.parent).set_weights(_LIKELY)
        self.go_to(onward)

    # Expressions

    def truth(self, expression: ast.expr) -> Any:
        return self.b.cast(self.expression(expression), types.boolean)

    def integer(self, expression: ast.expr) -> Any:
        return self.b.cast(self.expression(expression), types.int64)

    def static(self, expression: ast.expr) -> Any:
        """A module, or a function or constant in one."""
        if isinstance(expression, ast.Attribute):
            return getattr(self.static(expression.value), expression.attr)
        assert isinstance(expression, ast.Name)
        name = expression.id
        return self.names[name] if name in self.names else getattr(builtins, name)

    def expression(self, expression: ast.expr) -> Value:
        b = self.b
        match expression:
            case ast.Name(name):
                return self.variable(name)
            case ast.Constant(value):
                return constant(value)
            case ast.Call(callee, [ast.BinOp(left, operator, right)]) if (
                kind := self.static(callee)
            ) in arithmetic.NARROW:
                first, second = self.expression(left), self.expression(right)
                return arithmetic.narrowed(b, kind, type(operator), first, second)
            case ast.Call(callee, arguments):
                return self.apply(self.static(callee), list(map(self.expression, arguments)))
            case ast.BinOp(op=ast.Pow()) | ast.UnaryOp(
                ast.USub(), ast.Constant() | ast.BinOp()
            ) if _is_literal(expression):
                return constant(eval(compile(ast.Expression(expression), "", "eval")))
            case ast.BinOp(left, operator, right):
                first, second = self.expression(left), self.expression(right)
                if isinstance(first.kind, types.BaseTuple):
                    return tuple_of(first.parts + second.parts)
                return arithmetic.binary(b, type(operator), first, second)
            case ast.Subscript(owner, index):
                whole = self.expression(owner)
                if isinstance(whole.kind, types.BaseTuple):
                    return whole.parts[int(ast.literal_eval(index))]
                return Value(whole.kind.dtype, b.load(self.address(whole, index)))
            case ast.Tuple(parts):
                return tuple_of(map(self.expression, parts))
            case ast.Compare(first_operand, operators, others):
                operands = list(map(self.expression, [first_operand, *others]))
                steps = zip(map(type, operators), operands, operands[1:], strict=False)
                tests = [arithmetic.compared(b, *step) for step in steps]
                return Value(types.boolean, functools.reduce(b.and_, tests))
            case ast.UnaryOp(sign, operand):
                return arithmetic.unary(b, sign, self.expression(operand))
            case ast.IfExp(test, then, otherwise):
                return self.choice(self.truth(test), then, otherwise)
            case ast.BoolOp(connective, [head, *tail]):
                rest = ast.BoolOp(connective, tail) if tail[1:] else tail[0]
                is_or = isinstance(connective, ast.Or)
                arms = ast.Constant(is_or), ast.UnaryOp(ast.Not(), ast.UnaryOp(ast.Not(), rest))
                return self.choice(self.truth(head), *(arms if is_or else arms[::-1]))
            case ast.Attribute(number, "real" | "imag" as part):
                return b.split(self.expression(number))[part == "imag"]
            case ast.Attribute():
                return constant(self.static(expression))
        raise TypeError(f"`{ast.unparse(expression)}` cannot be lowered")

    def choice(self, condition: Any, *arms: ast.expr) -> Value:
        b, (*starts, end) = self.b, [self.llvm.append_basic_block() for _ in range(3)]
        b.cbranch(condition, *starts)
        results = []
        for start, arm in zip(starts, arms, strict=True):
            self.go_to(start)
            results.append((self.expression(arm), b.block))
        kind = unified(*(value.kind for value, _ in results))
        self.go_to(end)
        phi = b.phi(llvm_type(kind))
        for value, block in results:
            self.go_to(block)
            phi.add_incoming(b.packed(b.cast(value, kind)), block)
            b.branch(end)
        self.go_to(end)
        return b.unpacked(kind, phi)

    def apply(self, callee: Any, arguments: list[Value]) -> Value:
        b = self.b
        if isinstance(callee, _Intrinsic):
            signature, emit = _typed(callee, *(one.kind for one in arguments))
            passed = [b.cast(*pair) for pair in zip(arguments, signature.args, strict=True)]
            result = emit(self.module.context, b, signature, passed)
            return b.unpacked(signature.return_type, result)
        if isinstance(callee, types.Type):
            return Value(callee, b.cast(arguments[0], callee))
        if inspect.isfunction(callee):
            return self.module.call(b, callee, arguments)
        return arithmetic.BUILT_IN[callee](b, *arguments)


@functools.lru_cache(maxsize=4096)
def _typed(intrinsic: Any, *kinds: Kind) -> tuple[Any, Callable[..., Any]]:
    if not (typed := intrinsic._defn(None, *kinds)):
        raise TypeError(f"{intrinsic} does not take {kinds}")
    return typed[0], typed[1]


def _holds(kind: Kind, other: Kind) -> bool:
    """Whether a variable of the first type loses nothing that Numba's own would keep."""
    is_word = isinstance(kind, types.Integer) and kind.bitwidth == _WORD.width
    return (is_word and isinstance(other, types.Integer | types.Boolean)) or (
        unified(kind, other) is kind
    )


def _is_literal(expression: ast.expr) -> bool:
    return not any(isinstance(node, ast.Name) for node in ast.walk(expression))


def _prototype(returned: Kind, kinds: Sequence[Kind]) -> Any:
    result = ir.VoidType() if returned is types.void else llvm_type(returned)
    return ir.FunctionType(result, list(map(llvm_type, kinds)))


def _assigned(statements: list[ast.stmt]) -> Iterator[str]:
    """Each name, as often as it is assigned."""
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)]):
                yield name
            case ast.Assign(targets):
                yield from (name for target in targets for name in _names(target))
            case ast.AugAssign(target) | ast.AnnAssign(target):
                yield from _names(target)
            case ast.For(target, _, body):
                yield from (*_names(target), *_assigned(body))
            case ast.If(_, body, otherwise) | ast.While(_, body, otherwise):
                yield from _assigned(body + otherwise)


def _names(target: ast.expr) -> list[str]:
    if isinstance(target, ast.Tuple):
        return [name for part in target.elts for name in _names(part)]
    return [target.id] if isinstance(target, ast.Name) else []


@functools.cache
def _definitions_in(filename: str) -> dict[str, ast.FunctionDef]:
    statements = ast.parse(pathlib.Path(filename).read_bytes()).body
    return {one.name: one for one in statements if isinstance(one, ast.FunctionDef)}


def _syntax_of(helper: Any) -> ast.FunctionDef:
    return _definitions_in(helper.__code__.co_filename)[helper.__name__]


@functools.cache
def _declared_kinds(helper: Any) -> list[Kind]:
    """Those of its parameters, then that of its result."""
    definition = _syntax_of(helper)
    annotations = [*(arg.annotation for arg in definition.args.args), definition.returns]
    return [_ANNOTATED[ast.unparse(one)] for one in annotations if one]
