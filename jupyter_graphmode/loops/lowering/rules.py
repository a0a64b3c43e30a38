"""Lists the rules for the primitives that `arrays.py` does not lower itself."""

from ..machines import Machine
from . import indexed, ragged, ragged_reductions
from .arrays import Rules


def rules_for(machine: Machine) -> Rules:
    sums = ragged.SUMS if machine.has_few_threads else ragged_reductions.SUMS
    return Rules(indexed.JOBS | ragged.JOBS | sums, indexed.ELEMENTS | ragged.ELEMENTS)
