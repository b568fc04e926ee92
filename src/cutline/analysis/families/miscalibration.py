"""The Brier score less that of the isotonic fit.

The fit is the best there is, so a small change in it changes nothing. That leaves a mean over rows.
"""

from functools import partial
from typing import Self

import numpy as np

from cutline.analysis.families.means_of_rows import MeansOfRows
from cutline.analysis.rows.chances import as_chance
from cutline.analysis.rows.weighing import weighted
from cutline.formulas.counts import ratio
from cutline.formulas.means import miscalibration
from cutline.kernels.counting import sum_into
from cutline.sources.rows import Model, Rows
from cutline.summaries.isotonic import fitted_along, fitted_at, isotonic_fit, rates
from cutline.summaries.ranking import GroupSums, Piece, accumulate, sum_by_group
from cutline.summaries.tally import Tally
from cutline.types import Floats, Ints
from cutline.uncertainty.distributions import normal_above
from cutline.uncertainty.estimates import Estimates, score_interval
from cutline.uncertainty.influence import Terms, finite_or_zero
from cutline.uncertainty.row_means import RowMeans

_MOST_BIAS = 1.5
"""Times the fitted noise: this where the true curve rises smoothly, and 1 where it is flat."""


class Miscalibration(MeansOfRows):
    def fit(self) -> None:
        data, number = self.data, self.decision.model
        model, ranking = data.layout.models[number], data.ranking(number, self.by)
        self._fit = isotonic_fit(ranking)
        self._terms = partial(_terms, self._fit, model, number, self.by, ranking.groups)
        if data.sampling.needs_rows:
            self._means = RowMeans.of(data.small_parts.map(self._terms), data.sampling)
        else:
            sums = accumulate(ranking.fold(partial(_sums, self._fit, model)), ranking.groups)[0]
            weight, squares = ranking.totals.sum(axis=0), ranking.squares.sum(axis=0)
            self._means = RowMeans(np.array([weight, sums[0], squares, *sums[1:]])[:, None])
        self._weight = ranking.totals.sum(axis=0)
        self.values = np.maximum(self._means.values, 0)

    def estimates(self, tail: float) -> list[Estimates]:
        (value,), (variance,), (size,) = self.values, self._means.variances, self.sizes
        noise = self._fitted_noise()
        # The variance goes with the miscalibration, so noise accounts for its share of both.
        real = np.maximum(value - noise, 0)
        shrunk = variance * finite_or_zero(ratio(real, value))
        # An unseen row would cost the fit too, so it moves this less than it would a share.
        high = score_interval(real, shrunk, 4 * size, tail).high
        # One more step allows for those that hold a single class, and so show no noise.
        low = value - _MOST_BIAS * (noise + ratio(0.25, size)) - normal_above(tail) * variance**0.5
        error = score_interval(value, variance, size, tail).standard_error
        return [Estimates(value, np.maximum(low, 0), np.maximum(high, value), error)]

    def rests(self, index: int, order: Ints) -> None:
        """Each would have an isotonic fit of its own."""

    def paired_variances(self, baseline: Self) -> Floats:
        """Coarser scores leave the fit less noise to follow, which is no better calibration."""
        unequal = _MOST_BIAS * (self._fitted_noise() - baseline._fitted_noise())
        return super().paired_variances(baseline) + finite_or_zero(unequal) ** 2

    def _fitted_noise(self) -> Floats:
        """What the fit gains by following noise: the variance of each step's height, by weight."""
        fit, rate = self._fit, rates(self._fit)
        scatter = fit.squares[0] * (1 - rate) ** 2 + fit.squares[1] * rate**2
        group = np.zeros(len(rate), np.intp) if fit.group is None else fit.group
        gains = sum_into(group, scatter / (fit.positives + fit.negatives), len(self._weight))
        return np.asarray(ratio(gains, self._weight) * self._means.design_effects[0])


def _terms(fit: Tally, model: Model, number: int, by: str | None, groups: int, rows: Rows) -> Terms:
    score = rows.score(number)
    fitted = fitted_at(fit, score, rows.group(by))
    values = miscalibration(rows.truth, as_chance(score, model), fitted)
    return Terms(weighted(rows, by, groups), values[None])


def _sums(fit: Tally, model: Model, piece: Piece) -> GroupSums:
    """Those that `RowMeans` needs of the rows' values, read off the curve."""
    tally = piece.tally
    chance, fitted = as_chance(tally.score, model), fitted_along(fit, tally)
    positive, negative = (miscalibration(truth, chance, fitted) for truth in (1, 0))
    of_positives, of_negatives = tally.squares[0] * positive, tally.squares[1] * negative
    total = first = of_positives + of_negatives
    if tally.positive_squares is not None:
        total = tally.positives * positive + tally.negatives * negative
    return sum_by_group(tally, (total, first, of_positives * positive + of_negatives * negative))
