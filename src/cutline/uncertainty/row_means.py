"""Weighted means over the rows, with their uncertainty."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from cutline.formulas.counts import ratio
from cutline.kernels.blocks import dot
from cutline.summaries.parts import Parts
from cutline.types import Floats
from cutline.uncertainty.estimates import small_sample_factor
from cutline.uncertainty.influence import Terms, finite_or_zero
from cutline.uncertainty.sampling import Sampling


class RowMeans:
    """Each quantity's mean over the rows where it is not NaN: shape (quantities, groups)."""

    def __init__(self, sums: Floats, rows: tuple[Parts[Terms], Sampling] | None = None) -> None:
        """From five sums: of w and wx, and of w², w²x and w²x². Some designs need the `rows`."""
        (weights, total, squares, first, second), self._rows = sums, rows
        self.weights, self.totals = weights, total
        self.values: Floats = ratio(total, weights)
        self.sizes: Floats = ratio(weights**2, squares)
        if rows is not None and rows[1].has_units:
            counted = rows[0].map(lambda part: Terms(part.rows, ~np.isnan(part.values)))
            self.sizes = ratio(weights**2, rows[1].variances(counted))
        self.line = np.array([self.values, ratio(small_sample_factor(self.sizes), weights)])
        """What `influence` needs, which is small enough to send to each part."""
        scatter = np.maximum(second - self.values * (2 * first - self.values * squares), 0)
        self._if_independent = finite_or_zero(scatter * self.line[1] ** 2)

    @classmethod
    def of(cls, terms: Parts[Terms], sampling: Sampling) -> Self:
        return cls(terms.map(_sums).total(), (terms, sampling) if sampling.needs_rows else None)

    @cached_property
    def variances(self) -> Floats:
        if self._rows is None:
            return self._if_independent
        line, (terms, sampling) = self.line, self._rows
        pulls = terms.map(lambda part: Terms(part.rows, influence_on_means(line, part)))
        return sampling.variances(pulls)

    @property
    def design_effects(self) -> Floats:
        """How many times units multiply each variance."""
        return np.asarray(
            np.maximum(finite_or_zero(ratio(self.variances, self._if_independent)), 1)
        )


def influence_on_means(line: Floats, part: Terms) -> Floats:
    mean, slope = part.rows.spread(line)
    return finite_or_zero((part.values - mean) * slope)


def _sums(part: Terms) -> Floats:
    rows, values = part
    weight, squares = rows.weight, rows.squares
    if np.isnan(values.sum()):
        counted, values = ~np.isnan(values), finite_or_zero(values)
        weight, squares = weight * counted, squares * counted
    rows = replace(rows, group=rows.group.astype(np.intp)) if rows.groups > 1 else rows
    scaled = values if rows.weigh_one_each and weight is rows.weight else weight * values
    firsts = seconds = [rows.total(weight), rows.total(scaled)]
    if squares is not weight:
        scaled = squares * values
        seconds = [rows.total(squares), rows.total(scaled)]
    if rows.groups > 1:
        last = rows.total(scaled * values)
    else:
        last = np.array([[dot(*pair)] for pair in zip(scaled, values, strict=True)])
    return np.array(np.broadcast_arrays(*firsts, *seconds, last), np.float64)
