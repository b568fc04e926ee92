"""Count metrics of a yes-or-no decision, with their uncertainty."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from cutline.formulas.counts import Counts, Share, ratio
from cutline.formulas.registry import Metric
from cutline.types import Array, Bools, Floats, Ints
from cutline.uncertainty.cells import cell_estimates, gradient, row_weights
from cutline.uncertainty.entries import Entries, sum_into
from cutline.uncertainty.estimates import Fit, small_sample_factor

TP, FP, FN, TN = range(4)
_POSITIVE = np.array([True, False, True, False])


def outcome_of(truth: Array, flagged: Array) -> Ints:
    """TP, FP, FN or TN, from two arrays of 0 and 1."""
    outcome: Ints = TN - truth.astype(np.intp) - 2 * flagged
    return outcome


@dataclass(frozen=True)
class Outcomes:
    """What became of each entry, and the table that this gives in each group."""

    entries: Entries
    outcome: Ints
    counts: Array
    """Shape (4, groups)."""
    squares: Array

    @classmethod
    def of(cls, entries: Entries, outcome: Ints) -> Self:
        cell = outcome * entries.groups + entries.group
        counts, squares = (
            sum_into(cell, amounts, 4 * entries.groups).reshape(4, -1)
            for amounts in (entries.weight, entries.squares)
        )
        return cls(entries, outcome, counts, squares)

    def fit(self, metric: Metric) -> Fit:
        size = self.size(metric)

        def influence() -> Floats:
            slopes = gradient(metric.formula, self.counts, row_weights(self.counts, self.squares))
            return (slopes * small_sample_factor(size))[self.outcome, self.entries.group]

        value = metric.formula(Counts(*self.counts))
        exact = partial(cell_estimates, metric, self.counts, self.squares)
        return Fit(value, self.entries, influence, size, metric.lowest, if_independent=exact)

    def size(self, metric: Metric) -> Floats:
        """The independent units behind the metric: its denominator's, or the smaller class's."""
        if isinstance(metric.formula, Share):
            counted = np.add(metric.formula.hits, metric.formula.misses) > 0
            return self._size_of(counted)
        return np.minimum(self._size_of(_POSITIVE), self._size_of(~_POSITIVE))

    def _size_of(self, cells: Bools) -> Floats:
        if self.entries.clusters is not None:
            return self.entries.size(cells[self.outcome])
        weight = self.counts[cells].sum(axis=0, dtype=np.float64)
        size: Floats = ratio(weight**2, self.squares[cells].sum(axis=0))
        return size
