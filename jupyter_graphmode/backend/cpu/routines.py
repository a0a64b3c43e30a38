"""Small lock-free native functions over 64-bit words, built directly with llvmlite.

Every value is an int64, addresses included, and every atomic operation is sequentially consistent
unless it says otherwise.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils

WORD, C_INT = ir.IntType(64), ir.IntType(32)

Value: TypeAlias = Any  # llvmlite carries no types


def word(value: Value | int) -> Value:
    return WORD(value) if isinstance(value, int) else value


def call_symbol(builder: Value, name: str, args: Sequence[Value], returns: Value) -> Value:
    kind = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def call_at(builder: Value, address: Value, args: Sequence[Value], returns: Value) -> Value:
    kind = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(builder.inttoptr(address, kind.as_pointer()), args)


class Routine:
    """A function under construction that takes `arity` words and returns one."""

    def __init__(self, module: Value, name: str, arity: int) -> None:
        self.function = ir.Function(module, ir.FunctionType(WORD, [WORD] * arity), name)
        self.function.attributes.add("nounwind")
        self.args = self.function.args
        self.builder = ir.IRBuilder(self.function.append_basic_block())

    # Control flow

    def when(self, left: Value, relation: str, right: Value | int) -> Value:
        """Context of the code that runs if the unsigned comparison holds."""
        return self.builder.if_then(self.builder.icmp_unsigned(relation, left, word(right)))

    @contextmanager
    def loop(self) -> Iterator[Callable[[], None]]:
        """Repeat the body until it takes the exit that the yielded function emits."""
        body, end = self.function.append_basic_block(), self.function.append_basic_block()
        self.builder.branch(body)
        self.builder.position_at_end(body)
        yield lambda: self.builder.branch(end)
        self.builder.branch(body)
        self.builder.position_at_end(end)

    @contextmanager
    def count(self, stop: Value) -> Iterator[Value]:
        """Run the body for each index in `range(stop)`."""
        counter = self.variable(0)
        with self.loop() as leave:
            index = self.builder.load(counter)
            with self.when(index, ">=", stop):
                leave()
            yield index
            self.builder.store(self.add(index, 1), counter)

    def call(self, callee: "Routine", *args: Value | int) -> Value:
        return self.builder.call(callee.function, [word(arg) for arg in args])

    def call_address(self, address: Value, *args: Value) -> Value:
        return call_at(self.builder, address, args, WORD)

    def call_symbol(self, name: str, *args: Value, returns: Value = WORD) -> Value:
        return call_symbol(self.builder, name, args, returns)

    def ret(self, value: Value | int = 0) -> None:
        self.builder.ret(word(value))

    # Private values

    def variable(self, initial: int) -> Value:
        with self.builder.goto_entry_block():
            slot = self.builder.alloca(WORD)
        self.builder.store(word(initial), slot)
        return slot

    def add(self, left: Value, right: Value | int) -> Value:
        return self.builder.add(left, word(right))

    # Shared words, at `base + offset`

    def load(self, base: Value, offset: int = 0) -> Value:
        return self.builder.load_atomic(self._pointer(base, offset), "seq_cst", 8)

    def store(self, base: Value, offset: int, value: Value | int) -> None:
        """Store with release order only: a later load may overtake it, unlike an `update`."""
        self.builder.store_atomic(word(value), self._pointer(base, offset), "release", 8)

    def update(self, operation: str, base: Value, offset: int, value: Value | int) -> Value:
        """Apply one of LLVM's `atomicrmw` operations and return the old value."""
        pointer = self._pointer(base, offset)
        return self.builder.atomic_rmw(operation, pointer, word(value), "seq_cst")

    def replace(self, base: Value, offset: int, old: Value, new: Value) -> Value:
        """Compare and swap; the result is an i1 that tells whether the word was still `old`."""
        outcome = self.builder.cmpxchg(self._pointer(base, offset), old, new, "seq_cst")
        return self.builder.extract_value(outcome, 1)

    def pause(self) -> None:
        """Tell the core that this is a spin loop."""
        module = self.function.module
        if module.triple.startswith("x86_64"):
            name, args = "llvm.x86.sse2.pause", []
        elif module.triple.startswith(("aarch64", "arm64")):
            name, args = "llvm.aarch64.isb", [ir.IntType(32)(15)]  # `yield` is a no-op on most
        else:
            return
        kind = ir.FunctionType(ir.VoidType(), [arg.type for arg in args])
        self.builder.call(module.declare_intrinsic(name, fnty=kind), args)

    def _pointer(self, base: Value, offset: int) -> Value:
        return self.builder.inttoptr(self.add(base, offset), WORD.as_pointer())
