"""The rows behind an estimate, and which of them are independent."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cutline.formulas.counts import ratio
from cutline.summaries.crosstab import Crosstab
from cutline.types import Array, Floats, Ints, Values


@dataclass(frozen=True)
class Clusters:
    """The rows that share a unit within a group."""

    of_entry: Ints
    group: Ints

    @classmethod
    def of(cls, unit: Ints, group: Ints | None) -> Self:
        units = int(unit.max(initial=0)) + 1
        if group is None:
            return cls(unit, np.zeros(units, np.intp))
        pairs, of_entry = np.unique(group.astype(np.int64) * units + unit, return_inverse=True)
        return cls(of_entry, pairs // units)


@dataclass(frozen=True)
class Entries:
    """Rows, or cells of rows that every metric treats alike, in `groups` separate groups."""

    group: Ints
    groups: int
    rows: Array
    weight: Array
    squares: Array
    clusters: Clusters | None = None

    @classmethod
    def of_rows(
        cls, count: int, weight: Floats | None, unit: Ints | None, group: Ints | None, groups: int
    ) -> Self:
        ones = np.ones(count, np.int64)
        weights, squares = (ones, ones) if weight is None else (weight, weight**2)
        clusters = None if unit is None else Clusters.of(unit, group)
        group = np.zeros(count, np.intp) if group is None else group.astype(np.intp)
        return cls(group, groups, ones, weights, squares, clusters)

    @classmethod
    def of_cells(cls, table: Crosstab, groups: int, cluster_group: Ints | None = None) -> Self:
        """The table's first axis is the group or, given `cluster_group`, the cluster."""
        first, amounts = table.index[0], (table.rows, table.weight, table.squares)
        if cluster_group is None:
            return cls(first, groups, *amounts)
        return cls(cluster_group[first], groups, *amounts, Clusters(first, cluster_group))

    def regrouped(self, entry: Ints, group: Ints, groups: int) -> "Entries":
        """Some entries, perhaps repeated, in new groups."""
        clusters = self.clusters and Clusters.of(self.clusters.of_entry[entry], group)
        amounts = (self.rows[entry], self.weight[entry], self.squares[entry])
        return Entries(group, groups, *amounts, clusters)

    def total(self, values: Array) -> Array:
        """The sum of one value per entry, in each group."""
        return sum_into(self.group, values, self.groups)

    def spread(self, by_group: Floats) -> Floats:
        """Values whose last axis runs over the groups, in a form that broadcasts over entries."""
        return by_group if self.groups == 1 else by_group.take(self.group, axis=-1)

    def variance(self, influence: Values) -> Floats:
        """The sum of squares, over independent units, of an influence per unit of weight."""
        if self.clusters is None:
            return self.total(self.squares * np.square(influence, dtype=np.float64))
        of_entry, group = self.clusters.of_entry, self.clusters.group
        by_cluster = sum_into(
            of_entry, np.multiply(self.weight, influence, dtype=float), len(group)
        )
        return sum_into(group, by_cluster**2, self.groups)

    def size(self, share: Values = 1.0) -> Floats:
        """Kish's effective number of independent units, counting `share` of each entry."""
        size: Floats = ratio(
            self.total(np.multiply(self.weight, share, dtype=float)) ** 2, self.variance(share)
        )
        return size


def sum_into(codes: Ints, values: Array, length: int) -> Array:
    """`values` summed by code. Integers stay integers."""
    sums = values.sum(keepdims=True) if length == 1 else np.bincount(codes, values, length)
    return sums if values.dtype.kind == "f" else sums.astype(np.int64)


def finite_or_zero(values: Floats) -> Floats:
    """What is undefined has no influence."""
    return np.where(np.isfinite(values), values, 0.0)
