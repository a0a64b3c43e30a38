"""Leaves an operation to SciPy without leaving the region, and asks it what type a result has."""

import ctypes
import functools
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ....ir.errors import Declined
from ....ir.nodes import Node
from ...builder import Builder
from ...numpy.library import call_library, miniature
from ...values import NONE, Aggregate, Value, refusal
from . import patterns
from .checking import Matrix, checked
from .values import (
    LAYOUTS,
    DenseMatrix,
    Diagonal,
    Opaque,
    Sparse,
    Traits,
    assembled,
    diagonal_matrix,
    format_of,
    is_factorisation,
    stored,
)

_SAMPLE = np.ones((3, 3)) + np.eye(3)


class _Operand(NamedTuple):
    parts: tuple[Value, ...]
    build: Callable[..., Any]  # the object, from the values of the parts
    sample: Any


def object_at(address: int) -> Any:
    """An input, which the region's sources keep alive."""
    return ctypes.cast(address, ctypes.py_object).value


def _private(traits: Traits, *parts: Any) -> Matrix:
    """SciPy may sort one that is not canonical, and the region's arrays must stay as they are."""
    matrix = assembled(traits, *parts)
    return matrix if traits.is_canonical else matrix.copy()


def _sample_of(matrix: Sparse) -> Matrix:
    sample = matrix.traits.kind(_SAMPLE.astype(matrix.data.dtype))
    if sample.format == "coo":
        sample.coords = tuple(one.astype(matrix.minor.dtype) for one in sample.coords)
    else:
        sample.indptr = sample.indptr.astype(matrix.major.dtype)
        sample.indices = sample.indices.astype(matrix.minor.dtype)
    return sample


def _operand(b: Builder, value: Value) -> _Operand:
    value = stored(value)
    if isinstance(value, Sparse):
        traits = value.traits
        return _Operand(value[1:], functools.partial(_private, traits), _sample_of(value))
    if isinstance(value, Diagonal):
        build = functools.partial(diagonal_matrix, value.kind.value)
        return _Operand((value.data,), build, build(np.ones(3, value.data.dtype)))
    if isinstance(value, Opaque) and not is_factorisation(b.entry.objects[value.ref.source]):
        dtype = b.entry.load(value.ref.source, getattr, "dtype")
        b.entry.signature.checks[value.ref.source] = checked
        sample = value.ref.kind(_SAMPLE.astype(dtype.value))
        return _Operand((value.address,), object_at, sample)
    if isinstance(value, DenseMatrix):
        return _Operand(tuple(value), np.asmatrix, miniature(b, value[0]).view(np.matrix))
    if isinstance(value, Aggregate):
        raise refusal("a call of SciPy with", value)
    sample = miniature(b, value) if isinstance(value, Node) else b.static(value, "an argument")
    return _Operand((value,), lambda given: given, sample)


def _quietly(function: Callable[..., Any], operands: Sequence[Any], names: Sequence[str]) -> Any:
    """A warning is an error here, so that it is Python that gives it, on the user's line."""
    count = len(operands) - len(names)
    with warnings.catch_warnings(action="error"), np.errstate(all="ignore"):
        return function(*operands[:count], **dict(zip(names, operands[count:], strict=True)))


def _elements(value: Any) -> Any:
    return value.data if format_of(type(value)) else value if isinstance(value, np.ndarray) else 0


def trial(
    b: Builder,
    function: Callable[..., Any],
    args: Sequence[Value],
    keywords: Mapping[str, Value] | None = None,
) -> Any:
    """The result for miniature operands. It must be new."""
    keywords = keywords or {}
    samples = [_operand(b, one).sample for one in (*args, *keywords.values())]
    reason = f"`{function.__name__}` is not compiled with these sparse operands"
    try:
        result = _quietly(function, samples, list(keywords))
    except Exception:
        raise Declined(reason) from None
    if any(np.may_share_memory(_elements(result), _elements(one)) for one in samples):
        raise Declined(reason)
    return result


def _parts_of(result: Any, like: Any, is_canonical: bool) -> Any:
    if type(result) is not type(like):
        raise TypeError(type(result))
    if type(result) is np.matrix:
        return np.asarray(result)
    if not format_of(type(result)):
        return result
    if is_canonical and not result.has_canonical_format:
        raise ValueError("the indices are not sorted")
    indices = result.coords if result.format == "coo" else (result.indptr, result.indices)
    return (
        *map(int, result.shape),
        result.data,
        *(np.require(one, None, ["C", "W"]) for one in indices),
    )


def _tidiness(matrix: Matrix, is_input: bool) -> tuple[int, bytes]:
    """What `sum_duplicates` would change that a user could see."""
    indices = matrix.coords if matrix.format == "coo" else (matrix.indices,)
    return matrix.nnz, b"".join(one.tobytes() for one in indices if is_input)


def by_scipy(
    b: Builder,
    function: Callable[..., Any],
    args: Sequence[Value],
    keywords: Mapping[str, Value] | None = None,
    shape: Sequence[Node] = (),
) -> Value:
    """`function(*args, **keywords)`, which may tidy its operands but must not change them.

    Python makes the call instead if it does tidy an input, which lasts.
    """
    names = list(keywords or {})
    values = [_with_facts(b, stored(one)) for one in (*args, *(keywords or {}).values())]
    like, operands = trial(b, function, args, keywords), [_operand(b, one) for one in values]
    matrices = {k: one.traits for k, one in enumerate(values) if isinstance(one, Sparse)}
    untidy = {k: traits.is_input for k, traits in matrices.items() if not traits.is_canonical}
    format = format_of(type(like))
    if format and (format not in LAYOUTS or like.ndim != 2):
        raise Declined(f"the {type(like).__name__} of `{function.__name__}` is not compiled")
    is_canonical = bool(format) and like.has_canonical_format and not untidy
    is_canonical = is_canonical and not any(traits.is_reversed for traits in matrices.values())
    builders = [operand.build for operand in operands]

    def call(*parts: tuple[Any, ...]) -> Any:
        objects = [build(*own) for build, own in zip(builders, parts, strict=True)]
        before = [_tidiness(objects[k], is_input) for k, is_input in untidy.items()]
        result = _quietly(function, objects, names)
        if before != [_tidiness(objects[k], is_input) for k, is_input in untidy.items()]:
            raise ValueError("an operand was changed")
        return _parts_of(result, like, is_canonical)

    call.__name__ = f"sparse {function.__name__}"
    given = [tuple(operand.parts) for operand in operands]
    shapes = [shape] if shape and isinstance(like, np.ndarray) and like.ndim == len(shape) else []
    result = call_library(b, call, given, shapes=shapes, like=_parts_of(like, like, False))
    if not format:
        return DenseMatrix([result]) if type(like) is np.matrix else result
    rows, columns, data, major, minor = result
    traits = Traits(type(like), format, None, is_canonical=is_canonical)
    rows, columns = shape or (rows, columns)
    return Sparse(traits.as_static(), rows, columns, data, major, minor, NONE)


def _with_facts(b: Builder, value: Value) -> Value:
    if not isinstance(value, Sparse):
        return value
    return value.with_traits(is_canonical=patterns.has_canonical_pattern(b, value))


def _solve(address: int, *args: Any, **keywords: Any) -> Any:
    factors = object_at(address)
    if not is_factorisation(factors):  # any built-in method matches the signature
        raise TypeError(type(factors))
    return getattr(factors, "solve", factors)(*args, **keywords)


def solved(b: Builder, factors: Opaque, args: Sequence[Value], keywords: dict[str, Value]) -> Value:
    """`factors.solve(right_side)`"""
    live = b.entry.objects[factors.ref.source]
    if not args or not isinstance(args[0], Node) or len(args[0].shape) not in (1, 2):
        raise Declined("`solve` is compiled for a vector or a matrix")
    length = getattr(live, "__self__", live).shape[0]
    sample = miniature(b, args[0])
    try:
        like = _solve(id(live), np.zeros((length, *sample.shape[1:]), sample.dtype))
    except TypeError as error:
        raise Declined(str(error)) from None
    operands = factors.address, *args
    return call_library(b, _solve, operands, keywords, shapes=[args[0].shape], like=like)
