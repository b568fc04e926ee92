"""Quantities by unit, and adding up those of the same unit."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from cutline.kernels.blocks import blocks
from cutline.kernels.coding import code_type
from cutline.kernels.ordering import block_starts, falling_order
from cutline.types import Array, Floats, Ints


class UnitSums(NamedTuple):
    """Several quantities for some units. A unit has a different key in each group."""

    key: Ints
    group: Ints
    sums: Floats
    groups: int
    bucket: int = 0
    key_count: int = 0
    """How many keys all the parts have, if that is known and they run from 0 without gaps."""
    are_rows: bool = False
    """Whether no key comes twice."""

    def less(self, other: "UnitSums", some: slice) -> "UnitSums":
        """For some of the keys, which both have in the same order."""
        sums = self.sums[:, some] - other.sums[:, some]
        return UnitSums(self.key[some], self.group[some], sums, self.groups)


def unit_key(unit: Ints, group: Ints, groups: int) -> Ints:
    return unit if groups == 1 else unit.astype(np.int64) * groups + group


def dealt(part: UnitSums, buckets: int) -> dict[int, UnitSums]:
    """In pieces, by the remainder of each key."""
    if buckets == 1:
        return {0: part}
    # With a factor in common, one large group's keys would all land in a few buckets.
    while math.gcd(buckets, part.groups) > 1:
        buckets += 1
    key, bucket = np.divmod(part.key.astype(np.int64), buckets)
    order = falling_order(-(bucket * (key.max(initial=0) + 1) + key))
    # Summed here already, so that no bucket gets all the rows of a large unit.
    starts = block_starts(key[order], bucket[order])
    sums, first = np.add.reduceat(part.sums.take(order, 1), starts, axis=1), order[starts]
    key, bucket, group = key[first], bucket[first], part.group[first]
    return {
        int(bucket[a]): UnitSums(key[a:b], group[a:b], sums[:, a:b], part.groups, int(bucket[a]))
        for a, b in pairwise([*block_starts(bucket), len(bucket)])
    }


def summed(pieces: list[UnitSums]) -> UnitSums:
    """With each key once, in rising order."""
    first, keys = pieces[0], [piece.key for piece in pieces]
    are_alike = len(keys) <= 2 and np.array_equal(keys[0], keys[-1])
    if are_alike and (keys[0][1:] > keys[0][:-1]).all():
        return first._replace(sums=first.sums + pieces[1].sums) if pieces[1:] else first
    end = max(int(key.max(initial=0)) for key in keys) + 1
    if end <= (entries := sum(map(len, keys))):
        distinct = np.arange(end)
    elif end <= 32 * entries:
        is_used = np.zeros(end, np.bool)
        for key in keys:
            is_used[key] = True
        distinct, places = np.flatnonzero(is_used), np.empty(end, code_type(entries))
        places[distinct] = np.arange(len(distinct))
        keys = [*map(places.take, keys)]
    else:
        distinct, places = np.unique(np.concatenate(keys), return_inverse=True)
        keys = np.split(places, np.cumsum([len(key) for key in keys[:-1]]))
    placed = (piece._replace(key=key) for piece, key in zip(pieces, keys, strict=True))
    whole = _added_up(first._replace(key_count=len(distinct), are_rows=False), placed)
    return whole._replace(key=distinct)


def summed_as_they_come(pieces: Iterator[UnitSums]) -> UnitSums:
    """As `summed`. Where their `key_count` is known, only one piece is held at a time."""
    pieces = chain([first := next(pieces)], pieces)
    return _added_up(first, pieces) if first.key_count else summed([*pieces])


def _added_up(first: UnitSums, pieces: Iterable[UnitSums]) -> UnitSums:
    keys, has_groups = first.key_count, first.groups > 1
    group = np.zeros(keys, np.intp) if has_groups else np.broadcast_to(np.intp(0), keys)
    # It is reaching a key that is slow, so two quantities travel as one complex number.
    pairs = [*blocks(len(first.sums), 2)]
    totals = [np.zeros((keys, len(first.sums[pair]))) for pair in pairs]
    for piece in pieces:
        for some in blocks(len(piece.key)):
            at = piece.key[some].astype(np.intp, copy=False)
            if has_groups:
                group[at] = piece.group[some]
            for total, pair in zip(map(_as_one, totals), pairs, strict=True):
                values = _as_one(np.column_stack([*piece.sums[pair, some]]))
                if first.are_rows:
                    total[at] = values
                else:
                    np.add.at(total, at, values)
    sums = totals[0].T if len(totals) == 1 else np.array([x for each in totals for x in each.T])
    return first._replace(key=np.arange(keys, dtype=code_type(keys)), group=group, sums=sums)


def _as_one(columns: Floats) -> Array:
    """One or two as one. A fresh type matters too: `at` is slow on one that came from a pickle."""
    return columns.view(complex if columns.shape[1] == 2 else float)[:, 0]
