"""NumPy's `choice`, `permutation` and `shuffle`."""

import itertools

import numpy as np
from numpy.random import Generator, RandomState

from ...ir.errors import Declined
from ...ir.nodes import UNBOUND, Node
from ...ir.types import INT
from .. import layouts as lay
from ..builder import Builder
from ..containers import heap
from ..containers.conversions import is_list
from ..merging import choose
from ..models import random_models as models
from ..numpy import operands as o
from ..numpy.array_likes import as_numbers
from ..numpy.creation import arange, checked_shape, copy
from ..numpy.indexing import WHOLE
from ..numpy.reshaping import flat
from ..numpy.searching import take
from ..primitives import elementwise as e
from ..primitives.arrays import EMPTY
from ..python.classes import class_attribute
from ..python.sequences import get_item, length
from ..registry import defines, saves, with_containers
from ..values import (
    NONE,
    Display,
    HeapRef,
    Slice,
    Value,
    is_array,
    is_none,
    is_python_number,
    is_scalar,
    literal,
    refusal,
)
from . import library_draws
from .numpy_random import bounded
from .trials import VIEWS_SAMPLES

_ARRAY_PROTOCOLS = ("__len__", "__array__", "__array_interface__", "__buffer__", "__getattr__")
_CHOICE_NANOSECONDS = 4000  # NumPy checks its arguments in Python's way
_FEW = 64  # distinct positions, among which a repeat is found by looking at each


def _is_legacy(owner: Value) -> bool:
    return getattr(owner, "kind", None) is RandomState


def _axis(b: Builder, owner: Value, axis: Value, array: Value) -> int:
    if axis is not None and (_is_legacy(owner) or not is_array(array)):
        raise Declined("`axis` is compiled for a `Generator` and an array")
    return 0 if axis is None else o.axis_argument(b, axis, len(array.shape))


@defines(Generator.choice, RandomState.choice)
@with_containers
def choice(
    b: Builder,
    owner: Value,
    /,
    a: Value,
    size: Value = None,
    replace: Value = True,
    p: Value = None,
    axis: Value = None,
) -> Value:
    saves(b, _CHOICE_NANOSECONDS)
    items = None if is_scalar(a) else _population(b, a, is_one=is_none(size))
    along, rank = _axis(b, owner, axis, items), len(getattr(items, "shape", ()))
    if rank > 1 and _is_legacy(owner):
        raise Declined("`choice` is given more than one axis")
    if items is None:
        count = b.integer(a, "the number to choose from")
    else:
        count = items.shape[along] if rank else length(b, items)
    chances = None if is_none(p) else o.need_array(as_numbers(b, p))
    if chances and (len(chances.shape) != 1 or chances.dtype.kind == "c"):
        raise Declined("`p` is not a real vector")
    if o.flag_argument(b, replace, "replace"):
        place = _positions(b, owner, count, size, chances)
    else:
        place = _distinct_positions(b, owner, count, literal(1) if is_none(size) else size, chances)
        place = b.convert(get_item(b, place, literal(0)), INT) if is_none(size) else place
    if items is None:
        return (
            o.as_dtype(b, place, library_draws.counting_dtype(owner)) if place.is_array else place
        )
    if rank < 2:
        return get_item(b, items, place)
    if place.is_array:
        return take(b, items, place, along)
    return copy(b, get_item(b, items, (*[WHOLE] * along, place)), "C")


def _positions(b: Builder, owner: Value, count: Node, size: Value, chances: Node | None) -> Value:
    if not chances:
        return bounded(b, owner, count, None, size, is_closed=False)
    if is_none(size):
        return b.call(models.weighted_position, owner, count, chances)
    places = o.new_array(b, EMPTY, [], INT.dtype, checked_shape(b, size))
    b.call(models.weighted_positions, owner, count, chances, flat(b, places))
    return places


def _distinct_positions(
    b: Builder, owner: Value, count: Node, size: Value, chances: Node | None
) -> Value:
    if chances or not is_scalar(size):
        return library_draws.positions(b, owner, count, size, literal(False), chances or NONE)
    (wanted,) = checked_shape(b, size)
    are_enough = b.test(e.GREATER_EQUAL, count, b.index(e.MAXIMUM, wanted, 1))
    b.guard(are_enough, "there are too few to choose from")
    if _is_legacy(owner):
        return get_item(b, permutation(b, owner, count), Slice(NONE, wanted, NONE))
    are_few = b.test(e.LESS_EQUAL, wanted, _FEW)
    if likely := b.example(are_few):
        b.guard(are_few, "a sample has grown large")
    places = choose(
        b,
        are_few if likely is None else literal(likely),
        lambda: b.call(models.distinct_positions, owner, count, wanted),
        lambda: library_draws.positions(b, owner, count, wanted, literal(False), NONE),
    )
    return get_item(b, places, WHOLE) if VIEWS_SAMPLES else places


def _population(b: Builder, value: Value, is_one: bool) -> Value:
    """NumPy makes an array of a list. One of plain objects gives them back as they are."""
    is_short = type(value) in (tuple, Display) and value and all(map(heap.is_instance, value))
    items = heap.on_heap(b, Display(value) if is_short else value) if is_one else None
    is_listed = is_one and (is_short or is_list(value)) and isinstance(items, HeapRef)
    kinds = list(items.layout.slot(lay.ITEM)) if is_listed and items else []
    if not kinds or not all(isinstance(kind, lay.Instance) for kind in kinds):
        return o.need_array(as_numbers(b, value))
    for kind, name in itertools.product(kinds, _ARRAY_PROTOCOLS):
        if class_attribute(b, kind.type, name)[0] is not UNBOUND:
            raise Declined(f"`choice` among objects with `{name}` is not compiled")
    return items


@defines(Generator.permutation, RandomState.permutation)
@with_containers
def permutation(b: Builder, owner: Value, /, x: Value, axis: Value = None) -> Node:
    if is_scalar(x) and x.dtype != INT.dtype:  # the result would have its dtype
        raise Declined("`permutation` is compiled for 64-bit integers and arrays")
    if is_scalar(x):
        dtype = library_draws.counting_dtype(owner) if is_python_number(x) else x.dtype
        array = o.as_dtype(b, arange(b, *checked_shape(b, x)), dtype)
    else:
        array = o.need_array(as_numbers(b, x))
    along = _axis(b, owner, axis, array)
    if len(array.shape) > 1:
        order = permutation(b, owner, array.shape[along])
        taken = get_item(b, array, (*[WHOLE] * along, order))
        return o.need_array(get_item(b, taken, WHOLE) if along else taken)  # NumPy's is a view
    b.call(models.shuffle_as_numpy, owner, shuffled := copy(b, array))
    return shuffled


@defines(Generator.shuffle, RandomState.shuffle)
@with_containers
def shuffle(b: Builder, owner: Value, /, x: Value, axis: Value = None) -> Value:
    _axis(b, owner, axis, x)
    if not is_array(x) and not (is_list(x) and x.kind is list):
        raise refusal("NumPy's `shuffle` of", x, "use an array or a list")
    if is_array(x):
        o.require_writeable(x)
    if not is_array(x) or len(x.shape) == 1:
        return b.call(models.shuffle_as_numpy, owner, x)
    # NumPy draws nothing for empty rows.
    b.guard(b.convert(o.size(b, x.shape), np.dtype(bool)), "the rows to shuffle are empty")
    o.assign(b, x, permutation(b, owner, x, axis))
    return NONE
