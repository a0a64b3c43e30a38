"""Sets go to the heap and come back slot for slot, since their order depends on their history."""

import itertools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...ops import layouts as lay
from ...ops.inputs import set_objects
from ...ops.inputs.set_objects import Tables
from ...ops.layouts import Layout
from ...ops.primitives.arrays import Array
from .transactions import Transaction

FIRST_ORIGINAL = lay.LIVE + 1  # from here on, an entry's state says which of the host's keys it has


class PackedSets(NamedTuple):
    """Some of the user's sets, and the words that they were given."""

    layout: Layout
    owners: list[Any]
    keys: list[Any]
    raw: list[bytes]
    tables: Tables
    addresses: Array
    headers: Array
    places: Array
    states: Array

    def changed(self, words: Array) -> list[int]:
        differs = self.tables.totals(words[self.places] != self.states) > 0
        differs |= (headers_at(words, self.addresses) != self.headers).any(axis=1)
        positions: list[int] = differs.nonzero()[0].tolist()
        return positions

    def write_back(self, writes: Transaction, which: list[int], donors: list[set[Any]]) -> None:
        """Each takes its donor's table, or only the differences if another thread has raced."""
        ends = [0, *self.tables.totals(self.tables.is_live).cumsum().tolist()]
        owners, raw = [self.owners[k] for k in which], [self.raw[k] for k in which]
        olds = [self.keys[ends[k] : ends[k + 1]] for k in which]
        writes.expect_lengths(owners, map(len, olds))
        have_raced: list[bool] = []
        writes.add(have_raced.extend, [map(operator.ne, set_objects.raw_tables(owners), raw)])

        def raced(column: list[Any]) -> Any:
            return itertools.compress(column, have_raced)

        lost = map(set.difference, map(set, raced(olds)), raced(donors))
        writes.add(set.difference_update, raced(owners), lost)
        writes.add(set.update, raced(owners), map(set.difference, raced(donors), raced(olds)))
        for write, *columns in set_objects.moving(donors, owners):
            chosen = (itertools.compress(one, map(operator.not_, have_raced)) for one in columns)
            writes.add(write, *chosen)
        writes.add(len, [donors])  # which keeps them alive until now


def headers_at(words: Array, addresses: Array) -> Array:
    headers: Array = words[addresses[:, None] + np.arange(lay.TABLE_WORDS)]
    return headers


def fill(
    owners: list[Any],
    headers: Array,
    entries: tuple[Array, Array],
    originals: list[Any],
    load: Callable[[Array], list[Any]],
) -> None:
    """`entries` are the states and hashes of all slots. `load` gives the chosen slots' keys."""
    states, hashes = entries
    is_live, is_new = states > 0, states == lay.LIVE
    new_keys = load(is_new)
    keys = np.empty(is_live.sum(), object)
    keys[is_new[is_live]] = np.fromiter(new_keys, object, len(new_keys))
    old = (states[states >= FIRST_ORIGINAL] - FIRST_ORIGINAL).tolist()
    keys[~is_new[is_live]] = np.fromiter(map(originals.__getitem__, old), object, len(old))
    if np.array_equal(np.fromiter(map(hash, new_keys), np.int64, len(new_keys)), hashes[is_new]):
        sizes, fingers = headers[:, lay.LENGTH], headers[:, lay.FINGER]
        tables = Tables(sizes, fingers, states != lay.UNUSED, is_live, hashes[is_live])
        set_objects.fill(owners, tables, keys.tolist())
        return
    # Objects that native code has made get their addresses only now.
    parts = np.split(keys, headers[:-1, lay.COUNT].cumsum())
    for owner, part in zip(owners, parts, strict=True):
        set_objects.move(set(part), owner)
