"""Runs generated drivers and kernels as plain Python, with every memory access checked.

It needs no compiling, so thousands of programs can go through the whole back end. It is also
harsher than the real thing: every kernel is cut into chunks, which run last first; memory is dirty
when it is handed out; `noalias` is enforced; and any poll or allocation can be made to fail.
"""

import ast
import contextlib
import ctypes
import fractions
import functools
import importlib
import itertools
import math
import operator
import re
import struct
import time
import types
from pathlib import Path

import numba
import numpy as np
import pytest
from numpy.lib.array_utils import byte_bounds

from jupyter_graphmode.backend.abi import frame as layout
from jupyter_graphmode.backend.cpu import prelude
from jupyter_graphmode.backend.emit import heap_emitter
from jupyter_graphmode.backend.emit.writer import HEADER
from jupyter_graphmode.infer.frame_states import is_last_resort, may_restart
from jupyter_graphmode.ir.types import NATIVE_DTYPES
from jupyter_graphmode.runtime.fast_entry import hook
from jupyter_graphmode.runtime.native import code

_CHUNKS = 3
_bounds_in_frames = {}  # of the pointers that went through a frame as words


class Pointer:
    def __init__(self, address, kind, bounds):
        self.address, self.kind, self.bounds = address, kind, bounds
        self.dtype = np.dtype(kind)
        self.ctype = ctypes.c_char * self.dtype.itemsize
        self.reads, self.writes = set(), set()

    def _element(self, offset, log):
        address = self.address + int(offset) * self.dtype.itemsize
        assert self.bounds[0] <= address <= self.bounds[1] - self.dtype.itemsize, "out of bounds"
        log.add(address)
        return np.frombuffer(self.ctype.from_address(address), self.dtype)

    def __getitem__(self, offset):
        return self._element(offset, self.reads)[0]

    def __setitem__(self, offset, value):
        self._element(offset, self.writes)[0] = self.kind(value)

    def advanced(self, count):
        return Pointer(self.address + int(count) * self.dtype.itemsize, self.kind, self.bounds)


class _Total(ast.NodeTransformer):
    """Native division never raises, even by a literal zero, and nor does a narrowing cast."""

    def visit_Call(self, node):
        self.generic_visit(node)
        if re.fullmatch("u?int(8|16|32)", getattr(node.func, "id", "")):
            node.args = [ast.Call(ast.Name("as_numpy", ast.Load()), node.args, [])]
        return node

    def visit_BinOp(self, node):
        self.generic_visit(node)
        if isinstance(node.op, ast.Div | ast.FloorDiv | ast.Mod):
            node.right = ast.Call(ast.Name("as_numpy", ast.Load()), [node.right], [])
        return node


def _word(value):
    if isinstance(value, float | np.floating):
        return struct.unpack("q", struct.pack("d", value))[0]
    if isinstance(value, Pointer):
        _bounds_in_frames[value.address] = value.bounds
        return value.address
    return int(value)


def _bit(position):
    return (2 ** int(position) + 2**63) % 2**64 - 2**63


def _object_at(address):
    return ctypes.cast(int(address), ctypes.py_object).value


class Emulator:
    """`fail_at` numbers the poll that tells the region to leave, `starve_at` the allocation."""

    def __init__(self, fail_at=None, starve_at=None):
        self.functions, self.own_buffers = [], []
        self.program = None  # of the call that is under way
        self.polls, self.allocations = itertools.count(), itertools.count()
        self.fail_at, self.starve_at = fail_at, starve_at

    def compiled(self, source):
        names = {
            name: functools.partial(_call_real, name) for name in vars(prelude) if name[0] != "_"
        }
        names |= {str(dtype): dtype.type for dtype in NATIVE_DTYPES} | _PRELUDE
        names |= {"refuel": self.refuel, "acquire": self.acquire, "launch": self.launch}
        names |= {
            "ask": self.ask,
            "invoke": lambda address, frame: self.functions[address](frame),
        } | _stand_ins()
        source = source.removeprefix(heap_emitter.HEADER).removeprefix(HEADER)
        exec(
            compile(
                ast.fix_missing_locations(_Total().visit(ast.parse(source))), "<emulated>", "exec"
            ),
            names,
        )
        self.functions.append(names["run"])
        return types.SimpleNamespace(address=len(self.functions) - 1)

    def driver(self, address):
        def run(frame):
            start = ctypes.addressof(frame)
            with np.errstate(all="ignore"), contextlib.suppress(_Exit):
                bounds = start, start + ctypes.sizeof(frame)
                self.functions[address](Pointer(start, np.int64, bounds))

        return run

    def ask(self, frame):
        if not frame[layout.HOST]:
            frame[layout.ERROR] = 1
            return 0
        _object_at(frame[layout.HOST])()
        return int(frame[layout.ANSWER])

    def refuel(self, frame, fuel, exit_index):
        """Every iteration polls."""
        frame[layout.REQUEST + 1] = exit_index
        return 0 if self.poll(frame) else -1

    def poll(self, frame):
        frame[layout.REQUEST] = layout.POLLING
        is_due = next(self.polls) == self.fail_at
        return not (is_due and self._may_leave(frame)) and self.ask(frame)

    def _may_leave(self, frame):
        """In mid-statement, only an interrupt stops a loop for which nothing was saved."""
        point = self.program and self.program.exits[frame[layout.REQUEST + 1]].frame_state
        return not point or not is_last_resort(point) or may_restart(point)

    def acquire(self, frame, rank, itemsize, zeroed):
        if next(self.allocations) == self.starve_at:
            return 0
        size = itemsize * math.prod(int(frame[layout.REQUEST + 2 + axis]) for axis in range(rank))
        site, busy = int(frame[layout.REQUEST]), int(frame[layout.REQUEST + 1])
        reused = []
        for handle in range(1, layout.MAX_BUFFERS + 1):
            address, capacity, made_for = _entry(frame, handle)
            if address == 0:
                break
            if capacity >= 0 and not busy >> handle & 1:
                ctypes.memset(address, 0x55, capacity)
                if capacity == size or (capacity > size and made_for == site):
                    reused.append(handle)
        if not reused and not frame[layout.HOST]:
            self.own_buffers.append(buffer := np.empty(int(size) + 1, np.uint8))
            entry = layout.BUFFERS + layout.BUFFER_WORDS * (handle - 1)
            _put(frame, entry, (buffer.ctypes.data, size, site))
            reused.append(handle)
        handle = reused[0] if reused else self.ask(frame)
        if handle and (reused or not zeroed):
            ctypes.memset(_entry(frame, handle)[0], 0 if zeroed else 0x55, int(size))
        return handle

    def launch(self, pool, kernel, extent, chunks, frame, arguments):
        uses = []
        for chunk in reversed(range(chunks)):
            own = [one.advanced(0) if isinstance(one, Pointer) else one for one in arguments]
            lo, hi = (extent * edge // chunks for edge in (chunk, chunk + 1))
            with contextlib.suppress(_Exit):
                self.functions[kernel](chunk, lo, hi, *own)
            uses += [one for one in own if isinstance(one, Pointer)]
        for writer, other in itertools.permutations(uses, 2):
            assert writer.writes.isdisjoint(other.reads | other.writes), "a race, or an alias"


@functools.cache
def _stand_ins():
    """Each file in `stand_ins/` has the Python versions of one family of intrinsics."""
    paths = sorted(Path(__file__).with_name("stand_ins").glob("*.py"))
    modules = (importlib.import_module(f"stand_ins.{path.stem}") for path in paths)
    return {name: one for module in modules for name, one in module.STAND_INS.items()}


def _entry(frame, handle):
    start = layout.BUFFERS + layout.BUFFER_WORDS * (handle - 1)
    return [int(frame[start + word]) for word in range(layout.BUFFER_WORDS)]


def _put(frame, position, values):
    for offset, value in enumerate(values):
        frame[position + offset] = (_word(value) + 2**63) % 2**64 - 2**63


class _Exit(Exception):
    pass


def _exit_unless(holds, frame, position, values):
    if not holds:
        _put(frame, layout.EXIT, values[:2])
        _put(frame, position, values[2:])
        raise _Exit


def _return_unless(holds):
    if not holds:
        raise _Exit


def _read(word, kind):
    kind = np.uint64 if kind is _PRELUDE["uint64"] else kind
    is_float = issubclass(kind, np.floating)
    return kind(word.view(np.float64)) if is_float else word.astype(kind)


def _pointer(address, kind):
    if isinstance(address, Pointer):
        return Pointer(address.address, kind, address.bounds)
    return Pointer(int(address), kind, _bounds_in_frames.get(address, (0, 0)))


def _buffer(frame, handle):
    address, size, _ = _entry(frame, handle)
    return Pointer(address, np.uint8, (address, address + size))


def _data_of(identity, kind):
    array = _object_at(identity)
    return Pointer(array.ctypes.data, kind, byte_bounds(array))


def _fused(left, right, term):
    if not np.isfinite([left, right, term]).all():
        return left * right + term
    return float(fractions.Fraction(left) * fractions.Fraction(right) + fractions.Fraction(term))


def _call_real(name, *operands):
    """A function of the prelude that has no stand-in here."""
    texts = tuple(one for one in operands[:1] if type(one) is str)  # which must be literals
    return _wrapper(name, texts, len(operands) - len(texts))(*operands[len(texts) :])


@functools.cache
def _wrapper(name, texts, arity):
    operands = ", ".join("abcdef"[:arity])
    call = f"{name}({', '.join([*map(repr, texts), operands])})"
    return numba.njit(eval(f"lambda {operands}: {call}", dict(vars(prelude))))


_PRELUDE = {
    "native": lambda *_, **__: lambda function: function,
    "exit_unless": _exit_unless,
    "STRIP": 3,
    "pointer_to": lambda kind: kind,
    "no_overlap": lambda: None,
    "boolean": np.bool_,
    "uint64": lambda value: int(value) % 2**64,  # only ever compared
    "as_numpy": lambda value: np.asarray(value)[()],
    "inf": math.inf,
    "nan": math.nan,
    "put": _put,
    "return_unless": _return_unless,
    "read": _read,
    "pointer": _pointer,
    "address_of": _buffer,
    "data_of": _data_of,
    "advanced": Pointer.advanced,
    "mask_of": lambda handles: np.int64(sum({_bit(handle) for handle in handles if handle > 0})),
    "chunks_for": lambda most, work: _CHUNKS,
    "rarely": bool,
    "memo_entry": lambda number: np.full(2, 0x7FF8 << 48),
    "clock": lambda which: time.clock_gettime_ns(which),
    # NumPy's own use of the flags would spoil them, so the emulator gives no warnings.
    "flag_unless_finite": lambda value: None,
    "note_errors": lambda frame, flags, site: None,
    "take_flags": lambda: 0,
    "with_flags": lambda flags, value: value,
    "select": lambda test, then, otherwise: then if test else otherwise,
    "fits": lambda name, *both: -(2**63) <= getattr(operator, name)(*map(int, both)) < 2**63,
    "llvm": lambda name, operands: (_fused if name == "fma" else getattr(np, name))(*operands),
    "exp": np.exp,
    "add_in_any_order": operator.add,
    "multiply_in_any_order": operator.mul,
    "add_compensated": lambda total, error, term: (total + term, error),
    "float_maximum": np.maximum,
    "float_minimum": np.minimum,
}


def needs_no_compiler(source):
    return []


@contextlib.contextmanager
def emulated(**failures):
    emulator, call = Emulator(**failures), code.NativeCode.call

    def noted_call(native, *arguments, **keywords):
        emulator.program = native.program
        try:
            return call(native, *arguments, **keywords)
        finally:
            emulator.program = None

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(code, "requested", needs_no_compiler)
        patch.setattr(code, "compiled", emulator.compiled)
        patch.setattr(code, "take_flags", lambda: 0)
        patch.setattr(hook, "are_as_assumed", lambda: False)  # a fast entry needs a real driver
        patch.setattr(code, "_Driver", emulator.driver)
        patch.setattr(code.NativeCode, "call", noted_call)
        yield emulator
