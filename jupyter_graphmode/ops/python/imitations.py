"""Compares a formula with the function that it imitates, the first time that it is used.

A C compiler may contract `a * b + c` into one rounding, as Apple's does, so one source gives other
bits in another build. Given constants, a builder folds a formula to its value and adds no node.
"""

import cmath
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from ...ir.errors import Declined
from ...ir.nodes import Node
from ..builder import Builder
from ..primitives.folding import known
from ..values import literal

Formula = TypeVar("Formula", bound=Callable[..., Node])

# Round the unit circle, where cancellation shows a last bit.
NUMBERS = [cmath.rect(0.55 + k / 11, 0.3 + 2.4 * k) for k in range(16)]
PAIRS = list(zip(NUMBERS, NUMBERS[5:] + NUMBERS[:5], strict=True))

_chosen: dict[object, int | None] = {}


def imitation(
    b: Builder, real: Callable[..., Any], samples: Iterable[Sequence[Any]], *formulas: Formula
) -> Formula:
    """The first formula that gives the bits of `real`. Each takes the builder, and then nodes."""
    if real not in _chosen:
        wanted = {tuple(sample): real(*sample) for sample in samples}
        fits = (
            all(known(formula(b, *map(literal, given))) == value for given, value in wanted.items())
            for formula in formulas
        )
        _chosen[real] = next((position for position, fit in enumerate(fits) if fit), None)
    if (position := _chosen[real]) is None:
        raise Declined(f"`{real.__name__}` rounds in an unknown way in this build of Python")
    return formulas[position]
