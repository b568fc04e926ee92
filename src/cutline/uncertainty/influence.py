"""How much each row, or each unit of rows, moves an estimate. Their squares sum to its variance."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from cutline.kernels.blocks import blocks
from cutline.kernels.coding import code_type
from cutline.kernels.counting import sum_into, sum_of_products
from cutline.kernels.ordering import block_starts, falling_order
from cutline.summaries.parts import InMemory, Parts, Streamed
from cutline.types import Array, Floats, Ints
from cutline.uncertainty.strata import Strata


@dataclass(frozen=True)
class WeightedRows:
    """Rows, or cells of rows that every metric treats alike, in `groups` separate groups."""

    group: Ints
    groups: int
    rows: Array
    weight: Array
    squares: Array
    unit: Ints | None = None
    stratum: Ints | None = None

    @property
    def weigh_one_each(self) -> bool:
        return not any(self.weight.strides) and bool((self.weight[:1] == 1).all())

    def total(self, values: Array) -> Array:
        """The sum in each group, along the last axis."""
        if self.groups == 1 and not values.strides[-1]:
            return np.asarray(values[..., :1].sum(axis=-1, keepdims=True) * values.shape[-1])
        return sum_into(self.group, values, self.groups)

    def amounts(self) -> Array:
        """Each group's weight, and its sum of squared weights."""
        return np.array([self.total(self.weight), self.total(self.squares)])

    def spread(self, by_group: Floats) -> Floats:
        """Values whose last axis runs over the groups, in a form that broadcasts over the rows."""
        return by_group if self.groups == 1 else by_group.take(self.group, axis=-1)

    def block(self, some: slice) -> "WeightedRows":
        fields: Any = (x[some] if isinstance(x, np.ndarray) else x for x in vars(self).values())
        return WeightedRows(*fields)

    def regrouped(self, chosen: Ints, group: Ints, groups: int) -> "WeightedRows":
        """Some of the rows, perhaps repeated, in new groups."""
        amounts = (
            column[chosen] if any(column.strides) else np.broadcast_to(column[:1], len(chosen))
            for column in (self.rows, self.weight, self.squares)
        )
        codes = (None if each is None else each[chosen] for each in (self.unit, self.stratum))
        return WeightedRows(group, groups, *amounts, *codes)


class Terms(NamedTuple):
    """Several quantities for each row, per unit of its weight: shape (quantities, rows)."""

    rows: WeightedRows
    values: Array

    def in_blocks(self) -> list["Terms"]:
        rows, values = self
        return [Terms(rows.block(some), values[:, some]) for some in blocks(values.shape[1])]


class UnitSums(NamedTuple):
    """Several quantities for some units. A unit has a different key in each group."""

    key: Ints
    group: Ints
    sums: Floats
    groups: int
    bucket: int = 0
    keys: int = 0
    """How many keys all the parts have, if that is known and they run from 0 without gaps."""
    are_rows: bool = False
    """Whether no key comes twice."""


class Influence:
    """Quantities summed within each independent unit, in parts that share no unit."""

    def __init__(self, parts: Parts[UnitSums], strata: Strata | None = None) -> None:
        """With `strata`, the groups of the parts are `Strata.cells`."""
        self.parts, self.strata = parts, strata

    @classmethod
    def gathered(
        cls, scattered: Parts[UnitSums], buckets: int, strata: Strata | None = None
    ) -> Self:
        """From parts in which a unit may come any number of times."""
        if isinstance(scattered, Streamed):
            parts = iter(scattered)
            pieces = chain([first := next(parts)], parts)
            return cls(
                InMemory([_added_up(first, pieces) if first.keys else _summed([*pieces])]), strata
            )
        return cls(scattered.exchange(partial(_dealt, buckets=buckets), _summed), strata)

    def __sub__(self, other: "Influence") -> "Influence":
        """Both must have been gathered from the same rows, into as many buckets."""
        if isinstance(self.parts, InMemory):
            (new,), (old,) = self.parts, other.parts
            some = InMemory([*blocks(len(new.key))]).streamed()
            return Influence(some.map(partial(_difference, new, old)), self.strata)
        negated = other.parts.map(lambda part: part._replace(sums=-part.sums))
        paired = self.parts.chain([negated]).exchange(lambda part: {part.bucket: part}, _summed)
        return Influence(paired, self.strata)

    def mixed(self, factors: Floats) -> "Influence":
        """Sums of the quantities, by `factors` of the shape (sums, quantities, groups)."""

        def mixed(part: UnitSums) -> UnitSums:
            each = (x if x.shape[1] == 1 else x.take(part.group, axis=1) for x in factors)
            return part._replace(sums=np.array([np.einsum("ij,ij->j", x, part.sums) for x in each]))

        return Influence(self.parts.map(mixed))

    def covariances(self) -> Floats:
        """Of the shape (quantities, quantities, groups), for units."""

        def products(part: UnitSums) -> Floats:
            each = (np.broadcast_to(one, part.sums.shape) for one in part.sums)
            return np.array([sum_of_products(part.group, part.sums, x, part.groups) for x in each])

        return self.parts.map(products).total()

    def variances(self) -> Floats:
        squares = self.parts.map(lambda x: sum_of_products(x.group, x.sums, x.sums, x.groups))
        if self.strata is None:
            return squares.total()
        sums = self.parts.map(lambda part: sum_into(part.group, part.sums, part.groups))
        return self.strata.variances(sums.total(), squares.total())


def unit_key(unit: Ints, group: Ints, groups: int) -> Ints:
    return unit if groups == 1 else unit.astype(np.int64) * groups + group


def finite_or_zero(values: Floats) -> Floats:
    """What is undefined has no influence. The result may be the same array."""
    finite = np.isfinite(values)
    return np.asarray(values, np.float64) if finite.all() else np.where(finite, values, 0.0)


def _difference(new: UnitSums, old: UnitSums, some: slice) -> UnitSums:
    return UnitSums(
        new.key[some], new.group[some], new.sums[:, some] - old.sums[:, some], new.groups
    )


def _dealt(part: UnitSums, buckets: int) -> dict[int, UnitSums]:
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


def _summed(pieces: list[UnitSums]) -> UnitSums:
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
    return _added_up(first._replace(keys=len(distinct), are_rows=False), placed)._replace(
        key=distinct
    )


def _added_up(first: UnitSums, pieces: Iterable[UnitSums]) -> UnitSums:
    keys, has_groups = first.keys, first.groups > 1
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
