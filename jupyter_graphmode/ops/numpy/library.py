"""Calls to a library that do not break the region: native code calls back to Python.

The function must be pure. If it raises, would warn, or gives anything but strings, numbers and new
dense arrays of the predicted types and shapes, the region leaves and Python runs the statement
itself. Array operands are read-only, so the same goes for `out=`, and containers are copies.
"""

import contextlib
import functools
import inspect
import itertools
import operator
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.linalg import _umath_linalg

from ...ir.errors import Declined
from ...ir.nodes import CONSTANT, Node
from ...ir.types import BOOL, INT, ArrayType, ScalarType, Type, scalar_type_of
from ..builder import Builder
from ..inputs.signature import canonical_order, order_by_strides
from ..layouts import CHARACTER, NONE, Layout, Tuple
from ..primitives import elementwise as e
from ..primitives.arrays import LIBRARY, RESULT, RESULT_EXTENT, Array
from ..primitives.float_errors import PHRASES, active_filters, flags_heard
from ..primitives.folding import known
from ..registry import defines
from ..values import Display, HeapRef, ObjectRef, Static, Value, rebuilt, refusal
from .operands import flag_argument, native, unit_axes

Passed = Type | Layout | ObjectRef  # in a word or more; a source is passed in none
Extents = Sequence[Node | None]  # None for one that only the call can tell

MATRIX_UFUNCS: dict[str, np.ufunc] = {"matmul": np.matmul} | {
    name: getattr(_umath_linalg, name) for name in ("cholesky_lo", "det", "inv", "solve", "solve1")
}

_SAMPLE_EXTENT, _MAX_KEPT = 3, 16
_MAX_SAMPLE_NUMBER = 64
_MAX_DEPTH = 4  # of containers

_Maker = Callable[[Sequence[Any]], Any]  # builds an argument from the operands' values


class _WarningsRaise(threading.local):
    """In this thread alone. `catch_warnings` would also make Python forget what it has shown."""

    depth = 0

    def match(self, _: str) -> bool:
        """As a filter's pattern."""
        return self.depth > 0

    def __enter__(self) -> None:
        self.depth += 1
        active_filters().insert(0, ("error", self, Warning, None, 0))

    def __exit__(self, *_: object) -> None:
        self.depth -= 1
        with contextlib.suppress(ValueError):
            active_filters().remove(("error", self, Warning, None, 0))


_WARNINGS_RAISE = _WarningsRaise()


@dataclass(frozen=True, eq=False)
class LibraryCall:
    name: str
    invoke: _Maker
    operands: tuple[Passed, ...]
    results: tuple[Passed, ...]
    is_tuple: bool
    matrix_ufunc: str = ""  # one whose inner loop the CPU can call in its place, with no Python
    may_round: bool = False  # a product may be added up in another order than that loop's

    def run(self, operands: Sequence[Any]) -> tuple[Any, ...] | None:
        errors: list[str] = []
        try:
            state = np.errstate(
                all="call", under="ignore", call=lambda kind, _: errors.append(kind)
            )
            with state, _WARNINGS_RAISE:
                given = self.invoke(operands)
        except Exception:
            return None
        if errors and any(PHRASES[flag] in errors for flag in PHRASES if flag & flags_heard()):
            return None
        results = given if self.is_tuple else (given,)
        if not isinstance(results, tuple) or len(results) != len(self.results):
            return None
        seen = [*operands]
        for result, type in zip(results, self.results, strict=True):
            if not _has_type(result, type) or _is_shared(result, seen):
                return None
            seen.append(result)
        return results

    def __repr__(self) -> str:
        return self.name


def _has_type(value: Any, wanted: Passed) -> bool:
    if isinstance(wanted, Layout):
        return type(value) is str
    if not isinstance(wanted, ArrayType):
        return scalar_type_of(value) == wanted
    if type(value) is not np.ndarray or value.ndim != wanted.rank:
        return False
    if value.dtype != wanted.dtype or value.dtype.type is not wanted.dtype.type:
        return False
    return value.transpose(wanted.order).flags.carray  # contiguous, aligned and writeable


def _is_shared(result: Any, others: Sequence[Any]) -> bool:
    if not isinstance(result, np.ndarray):
        return False
    if result.base is None:
        return id(result) in map(id, others)
    return any(np.may_share_memory(result, other) for other in others)


def call_library(
    b: Builder,
    function: Callable[..., Any],
    args: Sequence[Value],
    keywords: Mapping[str, Value] | None = None,
    *,
    shapes: Sequence[Extents] = (),
    like: Any = None,
    tried: Callable[..., Any] | None = None,
    matrix_ufunc: str = "",
    keeps_extents: bool = False,
) -> Value:
    """`function(*args, **keywords)`, which gives an array, a number or a tuple of those.

    The results' types are those of `like`, or else of a trial call on miniature arrays, of
    `tried`, which may warn of them, if that is given. With `keeps_extents`, those keep their short
    axes. `shapes` predicts the extents of the first
    results, which lets later operations broadcast, fuse and be priced.
    """
    name = getattr(function, "__name__", "a library function")
    invoke, operands = invocation(b, function, args, keywords or {})
    if like is None:
        try:
            # Arguments that draw a warning are left to Python, which gives it on the user's line.
            with warnings.catch_warnings(action="ignore") if tried else _WARNINGS_RAISE:
                samples = [miniature(b, operand, keeps_extents) for operand in operands]
                with np.errstate(all="ignore"):
                    like = invoke(samples, tried or function)
        except Exception:
            raise Declined(f"`{name}` is not compiled with these arguments") from None
    is_tuple = isinstance(like, tuple)
    expected = [
        _expected(b, name, sample, shapes[count] if count < len(shapes) else None)
        for count, sample in enumerate(like if is_tuple else [like])
    ]
    types, nodes = passing(operands)
    results = tuple(one.type for one in expected)
    may_round = matrix_ufunc == "matmul" and not b.entry.keeps_bits
    how = LibraryCall(name, invoke, types, results, is_tuple, matrix_ufunc, may_round)
    call = b.emit(LIBRARY, nodes, how, BOOL)
    b.guard(call, f"`{name}` raised an error, warned, or gave a result of another kind")
    if not matrix_ufunc:  # whose loop is told the extents, and so cannot give others
        _guard_extents(b, call, expected)
    values = _results(b, call, expected)
    return rebuilt(type(like), values) if is_tuple else values[0]


def invocation(
    b: Builder, function: Callable[..., Any], args: Sequence[Value], keywords: Mapping[str, Value]
) -> tuple[Callable[..., Any], list[Value]]:
    """What makes the call, given the values of the operands; and those."""
    operands: list[Value] = []
    positional = [_maker(b, value, operands) for value in args]
    named = {key: _maker(b, value, operands) for key, value in keywords.items()}

    def invoke(values: Sequence[Any], callee: Callable[..., Any] = function) -> Any:
        return callee(
            *[make(values) for make in positional],
            **{key: make(values) for key, make in named.items()},
        )

    return invoke, operands


def passing(operands: Sequence[Value]) -> tuple[tuple[Passed, ...], list[Node]]:
    types = (one.type if isinstance(one, Node) else getattr(one, "layout", one) for one in operands)
    nodes = (one.address if isinstance(one, HeapRef) else one for one in operands)
    return cast(tuple[Passed, ...], tuple(types)), [one for one in nodes if isinstance(one, Node)]


class Sealed(NamedTuple):
    """A library's object that a call may be given, as it leads to nothing of the user's."""

    reference: ObjectRef


class _Expected(NamedTuple):
    type: Passed
    shape: Extents


def _expected(b: Builder, name: str, sample: Any, shape: Extents | None) -> _Expected:
    if type(sample) is str:
        return _Expected(b.layouts.at(None, str), ())
    if scalar := scalar_type_of(sample):
        return _Expected(scalar, ())
    if type(sample) is np.ndarray and sample.ndim:
        if shape is None or len(shape) != sample.ndim:
            shape = [None] * sample.ndim
        is_unit = [extent is not None and known(extent) == 1 for extent in shape]
        order = canonical_order(order_by_strides(sample), is_unit)
        dense = ArrayType.dense(native(sample.dtype), order)
        if _has_type(sample, dense):
            return _Expected(dense, shape)
    raise Declined(f"what `{name}` gives here is not compiled")


def _guard_extents(b: Builder, call: Node, expected: Sequence[_Expected]) -> None:
    """Kernels index a result by its predicted extents, so a wrong one must not get past."""
    tests = [
        b.test(e.EQUAL, b.emit(RESULT_EXTENT, [call], (count, axis), INT), extent)
        for count, (_, extents) in enumerate(expected)
        for axis, extent in enumerate(extents)
        if extent
    ]
    if tests:
        are_right = functools.reduce(functools.partial(b.test, e.AND), tests)
        b.guard(are_right, f"`{call.attr.name}` gave a result of another shape")


def _results(b: Builder, call: Node, expected: Sequence[_Expected]) -> list[Value]:
    """Only guards may come between these nodes and the call, whose answer waits in the frame."""
    results: list[Value] = []
    for count, (type, extents) in enumerate(expected):
        shape = [
            extent or b.emit(RESULT_EXTENT, [call], (count, axis), INT)
            for axis, extent in enumerate(extents)
        ]
        if isinstance(type, Layout):
            results.append(HeapRef(b.emit(RESULT, [call], count, INT), type))
        elif not isinstance(type, ObjectRef):
            results.append(b.emit(RESULT, [call], count, type, shape))
    return results


def _maker(b: Builder, value: Value, operands: list[Value]) -> _Maker:
    is_data = isinstance(value, HeapRef) and _is_data(value.layout)
    if (
        is_data
        or isinstance(value, Sealed)
        or (isinstance(value, Node) and value.op is not CONSTANT)
    ):
        operands.append(value.reference if isinstance(value, Sealed) else value)
        return operator.itemgetter(len(operands) - 1)
    if type(value) in (tuple, Display):
        kind = list if type(value) is Display else tuple
        parts = [_maker(b, part, operands) for part in value]
        return lambda values: kind(make(values) for make in parts)
    is_object = isinstance(value, ObjectRef) and value.kind is not str
    if is_object or isinstance(value, tuple):
        raise refusal("a library call with", value)
    fixed = b.static(value, "an argument")
    if isinstance(value, Static) and callable(fixed) and not isinstance(fixed, type):
        raise refusal("a library call with", value)  # it could do anything
    return lambda _: fixed


def _is_data(layout: Layout, depth: int = 0) -> bool:
    """Whether a copy is as good as the value itself, and has no methods of the user's."""
    kind = layout.kind
    is_container = kind in (str, list, tuple, dict) or kind == Tuple(tuple, len(layout.parts))
    parts = (part for slot in layout.parts.values() for part in slot.values())
    if not is_container:
        return isinstance(kind, ScalarType) or kind in (NONE, CHARACTER)
    return depth < _MAX_DEPTH and all(_is_data(part, depth + 1) for part in parts)


def _sample(layout: Layout) -> Any:
    kind = layout.kind
    if isinstance(kind, ScalarType) or kind in (NONE, CHARACTER, str):
        return kind.box(1) if isinstance(kind, ScalarType) else None if kind == NONE else "1"
    columns = [[*map(_sample, slot.values())] for slot in layout.parts.values()]
    if isinstance(kind, Tuple):
        return tuple(column[0] for column in columns)
    return (
        dict(zip(*columns, strict=False)) if kind is dict else kind(itertools.chain(*columns * 3))
    )


def miniature(b: Builder, node: Value, keeps_extents: bool = False) -> Any:
    """A small value of the operand's type. A float matrix is symmetric and positive definite."""
    if isinstance(node, HeapRef | ObjectRef):
        return _sample(node.layout) if isinstance(node, HeapRef) else b.entry.objects[node.source]
    assert node.type
    if not isinstance(node.type, ArrayType):
        example = b.example(node)
        if example is None:
            return node.type.box(1)
        is_count = node.dtype.kind in "iu"
        return node.type.box(min(example, _MAX_SAMPLE_NUMBER) if is_count else example)
    shape = tuple(1 if unit else _SAMPLE_EXTENT for unit in unit_axes(node.shape))
    if keeps_extents:
        examples = (b.example(extent) or 0 for extent in node.shape)
        shape = tuple(n if 1 < n <= _MAX_KEPT else m for n, m in zip(examples, shape, strict=True))
    sample: Array = node.type.empty(shape)
    sample[...] = 1
    if node.dtype.kind in "fc":
        sample += 2 * np.eye(shape[-2], shape[-1]) if len(shape) > 1 else np.arange(shape[0])
    sample.flags.writeable = False
    return sample


def arguments_of(
    b: Builder, function: Callable[..., Any], args: Sequence[Value], keywords: Mapping[str, Value]
) -> dict[str, Value]:
    """By name. LAPACK's wrappers overwrite even a read-only operand, so that is declined."""
    try:
        given = inspect.signature(function).bind(*args, **keywords).arguments
    except ValueError:  # before NumPy 2.4, its functions in C have no signature
        given = dict(keywords)
    except TypeError as error:
        raise Declined(f"the call does not fit `{function.__name__}`: {error}") from None
    for name, value in given.items():
        if name.startswith("overwrite_") and flag_argument(b, value, name):
            raise Declined(f"`{name}` is not compiled", "leave it out")
    return given


def _called(function: Callable[..., Any], b: Builder, /, *args: Value, **keywords: Value) -> Value:
    arguments_of(b, function, args, keywords)
    return call_library(b, function, args, keywords)


def library(*functions: Callable[..., Any]) -> None:
    """Register functions to be called with whatever arguments they are given."""
    for function in functions:
        defines(function)(functools.partial(_called, function))
