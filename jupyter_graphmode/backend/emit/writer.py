"""Names, indentation and scalar code, shared by the kernel and driver emitters."""

import contextlib
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from ...ir.errors import Declined
from ...ir.nodes import CONSTANT, Node
from ...ir.types import DType, part_dtype
from ...loops.terms import LITERAL, PRODUCT, SUM, Term
from ...ops.primitives.elementwise import Elementwise

HEADER = "from jupyter_graphmode.backend.cpu.prelude import *\n\n\n"

# LLVM unrolls by the integers below these, and those above are limits and masks.
_EDITABLE_INTEGERS = range(65, 2**31 - 1)


class Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._indent = "    "
        self._names: dict[Hashable, str] = {}
        self._constants: dict[str, str] = {}  # the name for each value's text

    def name(self, key: Hashable, hint: str = "") -> str:
        """Names are numbered as they appear, so equal code gives equal text and one cache entry."""
        if key not in self._names:
            stem = hint if hint.isidentifier() and hint.isascii() else "t"
            self._names[key] = f"{stem}_{len(self._names)}"
        return self._names[key]

    def named_nodes(self) -> list[Node]:
        return [key for key in self._names if isinstance(key, Node)]

    def literal(self, value: Any, dtype: DType) -> str:
        """A number that an edit may well change is named, so that the machine code stays."""
        return literal(value, dtype, self._named)

    def _named(self, value: Any) -> str:
        is_float = type(value) is float and value and math.isfinite(value)
        if is_float or (type(value) is int and abs(value) in _EDITABLE_INTEGERS):
            return self._constants.setdefault(repr(value), f"c{len(self._constants)}")
        return _spelt(value)

    def operands(
        self, op: Elementwise, args: Sequence[Node | Term], text: Callable[[Any], str]
    ) -> list[str]:
        *others, last = args
        is_compiled_in = last.op in (CONSTANT, LITERAL) and op.specialises_on(last.attr)
        return [
            *map(text, others),
            literal(last.attr, last.dtype) if is_compiled_in else text(last),
        ]

    def module(self, header: str, signature: str, parameters: Sequence[str]) -> str:
        constants = "".join(f"{name} = {value}\n" for value, name in self._constants.items())
        head = f"{constants}@native({signature})\ndef run({', '.join(parameters)}):"
        return header + "\n".join([head, *self.lines, ""])

    def line(self, *texts: str) -> None:
        self.lines += (self._indent + text for text in texts)

    def move(self, targets: Sequence[str], values: Sequence[str]) -> None:
        for target, value in zip(targets, values, strict=True):
            if target != value:
                self.line(f"{target} = {value}")

    def put(self, position: int, values: Sequence[str]) -> None:
        if values:
            self.line(f"put(frame, {position}, {tuple_text(values)})")

    @contextlib.contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.line(f"{header}:")
        outer, self._indent, count = self._indent, self._indent + "    ", len(self.lines)
        yield
        if len(self.lines) == count:
            self.line("pass")
        self._indent = outer


def tuple_text(items: Sequence[str]) -> str:
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


def type_name(dtype: DType) -> str:
    return "boolean" if dtype.kind == "b" else str(dtype)


def element_name(dtype: DType) -> str:
    """The type in memory: Numba's pointers cannot hold booleans."""
    return "uint8" if dtype.kind == "b" else str(dtype)


def load(pointer: str, offset: str, dtype: DType) -> str:
    return f"{pointer}[{offset}]" + " != 0" * (dtype.kind == "b")


def store(pointer: str, offset: str, value: str, dtype: DType) -> str:
    return f"{pointer}[{offset}] = " + (f"uint8({value})" if dtype.kind == "b" else value)


def _spelt(value: Any) -> str:
    is_negative_nan = isinstance(value, float) and math.isnan(value) and np.signbit(value)
    text = "-nan" if is_negative_nan else repr(value)
    return f"({text})" if text.startswith("-") else text


def literal(value: Any, dtype: DType, spell: Callable[[Any], str] = _spelt) -> str:
    value = dtype.type(value).item()
    if isinstance(value, complex):
        real, imag = (literal(one, part_dtype(dtype), spell) for one in (value.real, value.imag))
        return f"complex({real}, {imag})"
    return spell(value) if dtype in (np.int64, np.float64, np.bool_) else f"{dtype}({spell(value)})"


def operation(
    op: Elementwise, operands: Sequence[str], operand: DType, result: DType, on_gpu: bool = False
) -> str:
    source = op.source(operand, result, on_gpu)
    if on_gpu and not source:
        raise Declined(f"`{op.name}` of {operand} has no GPU kernel")
    assert source, (op, operand)
    text = source.format(*operands)
    # Numba widens narrow integers, and mixing signs can give it another type.
    return f"{result}({text})" if result.kind in "iu" and result != np.int64 else text


def index_text(term: Term, atom: Callable[[Term], str]) -> str:
    """Index arithmetic is printed in place; `atom` prints what it is made of."""
    if term.op is SUM:
        return " + ".join(index_text(arg, atom) for arg in term.args)
    if term.op is PRODUCT:
        return " * ".join(operand_text(arg, atom) for arg in term.args)
    return atom(term)


def operand_text(term: Term, atom: Callable[[Term], str]) -> str:
    text = index_text(term, atom)
    return f"({text})" if term.op in (SUM, PRODUCT) else text
