"""Weighted means over the rows, with their uncertainty."""

from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from cutline.formulas.counts import ratio
from cutline.kernels.counting import sum_of_products
from cutline.summaries.parts import Parts
from cutline.types import Floats
from cutline.uncertainty.estimates import small_sample_factor
from cutline.uncertainty.influence import Terms, finite_or_zero
from cutline.uncertainty.sampling import Sampling


class RowMeans:
    """Each quantity's mean over the rows where it is not NaN: shape (quantities, groups)."""

    def __init__(
        self, sums: Floats, scatter: Floats | None = None, units: Floats | None = None
    ) -> None:
        """From five sums: of w and wx, and of w², w²x and w²x².

        Where rows are not independent, the design gives the `scatter` of the weighted values about
        their means, and the sums of squares of the `units`' weights.
        """
        self.weights, self.totals, squares, first, second = sums
        self.values: Floats = ratio(self.totals, self.weights)
        self.sizes: Floats = ratio(self.weights**2, squares if units is None else units)
        self._if_independent = np.maximum(
            second - self.values * (2 * first - self.values * squares), 0
        )
        self._scatter = self._if_independent if scatter is None else scatter

    @classmethod
    def of(cls, terms: Parts[Terms], sampling: Sampling, *, sized: bool = True) -> Self:
        """Unless they are `sized`, only the values and design effects allow for units."""
        found = terms.map(_sums).total()
        sums, skipped = found[:-1], found[-1]
        if not sampling.needs_rows:
            return cls(sums)
        means = ratio(sums[1], sums[0])
        if not (sized and sampling.has_units):
            return cls(sums, sampling.variances(terms.map(partial(_centred, means, 0))))
        # Where no row is skipped, all the quantities rest on the same units.
        centred = terms.map(partial(_centred, means, len(means) if skipped.any() else 1))
        return cls(sums, *np.split(sampling.variances(centred), [len(means)]))

    @property
    def line(self) -> Floats:
        """What `influence_on_means` needs, which is small enough to send to each part."""
        slope = ratio(small_sample_factor(self.sizes), self.weights)
        return np.array([self.values, finite_or_zero(slope)])

    @property
    def variances(self) -> Floats:
        return finite_or_zero(self._scatter * self.line[1] ** 2)

    @property
    def design_effects(self) -> Floats:
        """How many times units multiply each variance."""
        return np.asarray(np.maximum(finite_or_zero(ratio(self._scatter, self._if_independent)), 1))


def influence_on_means(line: Floats, part: Terms) -> Floats:
    mean, slope = part.rows.spread(line)
    moves = part.values - mean
    moves *= slope
    return finite_or_zero(moves)


def _centred(means: Floats, counted: int, part: Terms) -> Terms:
    """Each value less its mean, and then for so many quantities, whether the row counts."""
    rows, values = part
    found = np.empty((len(values) + counted, values.shape[1]))
    np.subtract(values, rows.spread(means), out=found[: len(values)])
    found[len(values) :] = ~np.isnan(values[:counted])
    return Terms(rows, finite_or_zero(found))


def _sums(part: Terms) -> Floats:
    """Those that `RowMeans` takes, and whether any row was skipped."""
    rows, values = part
    rows = replace(rows, group=rows.group.astype(np.intp)) if rows.groups > 1 else rows
    weight, squares = rows.weight, rows.squares
    scaled = values if rows.weigh_one_each else weight * values
    if skips := np.isnan(totals := rows.total(scaled)).any():
        counted, values = ~np.isnan(values), finite_or_zero(values)
        weight, squares = weight * counted, squares * counted
        totals = rows.total(scaled := weight * values)
    sums = np.empty((6, *totals.shape))
    sums[0:4:2], sums[1:4:2], sums[5] = rows.total(weight), totals, skips
    if squares is not weight:
        sums[2], sums[3] = rows.total(squares), rows.total(scaled := squares * values)
    sums[4] = sum_of_products(rows.group, scaled, values, rows.groups)
    return sums
