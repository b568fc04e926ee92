"""How much each row, or each unit of rows, moves an estimate. Their squares sum to its variance."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from cutline.kernels.blocks import blocks
from cutline.kernels.counting import sum_into, sum_of_products
from cutline.summaries.parts import InMemory, Parts, Streamed
from cutline.types import Array, Floats, Ints
from cutline.uncertainty.strata import Strata
from cutline.uncertainty.unit_sums import UnitSums, dealt, summed, summed_as_they_come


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
            return cls(InMemory([summed_as_they_come(iter(scattered))]), strata)
        return cls(scattered.exchange(partial(dealt, buckets=buckets), summed), strata)

    def __sub__(self, other: "Influence") -> "Influence":
        """Both must have been gathered from the same rows, into as many buckets."""
        if isinstance(self.parts, InMemory):
            (new,), (old,) = self.parts, other.parts
            assert len(new.key) == len(old.key)
            some = InMemory([*blocks(len(new.key))]).streamed()
            return Influence(some.map(partial(new.less, old)), self.strata)
        negated = other.parts.map(lambda part: part._replace(sums=-part.sums))
        paired = self.parts.chain([negated]).exchange(lambda part: {part.bucket: part}, summed)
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


def finite_or_zero(values: Floats) -> Floats:
    """What is undefined has no influence. The result may be the same array."""
    finite = np.isfinite(values)
    return np.asarray(values, np.float64) if finite.all() else np.where(finite, values, 0.0)
