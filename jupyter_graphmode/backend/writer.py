"""Names, indentation and scalar code, shared by the kernel and driver emitters."""

import contextlib
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from ..ir.types import DType, part_dtype
from ..loops.terms import LITERAL, PRODUCT, SUM, Term
from ..ops.elementwise import Elementwise

HEADER = "from jupyter_graphmode.backend.cpu.prelude import *\n\n\n"


class Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._indent = "    "
        self._names: dict[Hashable, str] = {}

    def name(self, key: Hashable, hint: str = "") -> str:
        """Names are numbered as they appear, so equal code gives equal text and one cache entry."""
        if key not in self._names:
            stem = hint if hint.isidentifier() and hint.isascii() else "t"
            self._names[key] = f"{stem}_{len(self._names)}"
        return self._names[key]

    def line(self, text: str) -> None:
        self.lines.append(self._indent + text)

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


def literal(value: Any, dtype: DType) -> str:
    value = dtype.type(value).item()
    if isinstance(value, complex):
        part = part_dtype(dtype)
        return f"complex({literal(value.real, part)}, {literal(value.imag, part)})"
    text = repr(value)
    if isinstance(value, float) and math.isnan(value) and np.signbit(value):
        text = "-nan"
    if dtype in (np.int64, np.float64, np.bool_):
        return f"({text})" if text.startswith("-") else text
    return f"{dtype}({text})"


def operation(op: Elementwise, operands: Sequence[str], operand: DType, result: DType) -> str:
    source = op.source(operand, result)
    assert source, (op, operand)
    text = source.format(*operands)
    # Numba widens narrow integers, and mixing signs can give it another type.
    return f"{result}({text})" if result.kind in "iu" and result != np.int64 else text


def index_text(term: Term, atom: Callable[[Term], str]) -> str:
    """Index arithmetic is printed in place; `atom` prints what it is made of."""
    if term.op is LITERAL:
        return literal(term.attr, term.dtype)
    if term.op is SUM:
        return " + ".join(index_text(arg, atom) for arg in term.args)
    if term.op is PRODUCT:
        return " * ".join(operand_text(arg, atom) for arg in term.args)
    return atom(term)


def operand_text(term: Term, atom: Callable[[Term], str]) -> str:
    text = index_text(term, atom)
    return f"({text})" if term.op in (SUM, PRODUCT) else text
