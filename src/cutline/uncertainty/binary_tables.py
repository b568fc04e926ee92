"""Count metrics of a yes-or-no decision, with their uncertainty."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cutline.formulas.counts import Counts, Share, ratio
from cutline.formulas.registry import Metric
from cutline.kernels.counting import sum_into
from cutline.summaries.parts import Parts
from cutline.summaries.search import ROUNDING
from cutline.types import Array, Floats, Ints
from cutline.uncertainty.estimates import Estimates, score_interval, small_sample_factor
from cutline.uncertainty.influence import Influence, Terms, WeightedRows
from cutline.uncertainty.limits import cell_estimates, gradient
from cutline.uncertainty.margins import lowest_share
from cutline.uncertainty.sampling import Sampling
from cutline.uncertainty.strata import design_effect

TP, FP, FN, TN = range(4)
_CLASSES = (Counts(True, False, True, False), Counts(False, True, False, True))


def outcome_of(truth: Array, flagged: Array) -> Ints:
    """TP, FP, FN or TN, from two arrays of 0 and 1."""
    outcome: Ints = TN - truth.astype(np.intp) - 2 * flagged
    return outcome


class Outcomes(NamedTuple):
    rows: WeightedRows
    outcome: Ints

    def tables(self) -> Array:
        """The weights and their squares: shape (2, 4, groups)."""
        rows = self.rows
        cell = self.outcome if rows.groups == 1 else self.outcome * rows.groups + rows.group
        if rows.weigh_one_each:
            return np.tile(np.bincount(cell, minlength=4 * rows.groups), 2).reshape(2, 4, -1)
        weights = sum_into(cell, rows.weight, 4 * rows.groups)
        is_plain = rows.squares is rows.weight
        squares = weights if is_plain else sum_into(cell, rows.squares, 4 * rows.groups)
        return np.reshape([weights, squares], (2, 4, -1))


class BinaryTables:
    """A 2 x 2 table in each group, and some metrics of it."""

    def __init__(
        self,
        outcomes: Parts[Outcomes],
        metrics: Sequence[Metric],
        sampling: Sampling,
        totals: Array | None = None,
    ) -> None:
        """Given each group's total weight and squares, the true negatives may be left out."""
        self.outcomes, self.metrics, self.sampling = outcomes, metrics, sampling
        tables = outcomes.map(Outcomes.tables).total()
        if totals is not None:
            rest = totals - tables.sum(axis=1)
            tables[:, TN] = np.where(rest > ROUNDING * totals, rest, 0)
        self.counts, self.squares = tables
        self.unseen = sampling.unseen(self.counts, self.squares)
        self.values = np.array([metric.formula(Counts(*self.counts)) for metric in metrics])

    @cached_property
    def sizes(self) -> Floats:
        """The independent rows or units behind each metric, fewer if heavy ones may be unseen."""
        sizes = dict(self._effective)
        for cells, size in () if self.sampling.even else self._effective.items():
            weight, unseen = self.counts[[*cells]], self.unseen[[*cells]]
            sizes[cells] = np.minimum(size, ratio(weight.sum(axis=0), unseen.max(axis=0)))
        return self._by_metric(sizes)

    @property
    def positives(self) -> Floats:
        """The effective number of them."""
        return self._effective[_CLASSES[0]]

    @cached_property
    def slopes(self) -> Floats:
        """Each outcome's influence on each metric: shape (metrics, 4, groups)."""
        slopes = [gradient(metric.formula, self.counts, self.unseen) for metric in self.metrics]
        return np.array(slopes) * small_sample_factor(self._by_metric(self._effective))[:, None]

    def estimates(self, tail: float) -> list[Estimates]:
        exact = [self._by_rows(index, self.unseen, tail) for index in range(len(self.metrics))]
        if not self.sampling.has_units:
            return exact
        # Units can only take information away, whatever a few of them happen to suggest.
        found = zip(self.metrics, exact, self.variances, self.sizes, strict=True)
        return [
            score_interval(by_rows.value, variance, size, tail, metric.range).widened_to(by_rows)
            for metric, by_rows, variance, size in found
        ]

    def bounds(self, index: int, heaviest: Floats, tail: float) -> tuple[Floats, Floats]:
        """The targets that a metric passes, and fails: for a share, by the test of `margins`.

        `heaviest` is the heaviest row that counts in each group, without class weights.
        """
        metric, sampling = self.metrics[index], self.sampling
        at_most = np.repeat(sampling.heaviest, 2)[:, None]
        by_rows = self._by_rows(index, np.minimum(heaviest * sampling.class_weights, at_most), tail)
        if not sampling.has_units:
            return by_rows.limits
        if not isinstance(share := metric.formula, Share):
            return by_rows.widened_to(self.estimates(tail)[index]).limits
        cells = np.array([share.hits, share.misses, share.counted / sampling.class_weights[:, 0]])
        parts = self._by_unit.mixed(cells[..., None]).parts.collect()
        group = np.concatenate([part.group for part in parts])
        hits, misses, size = np.concatenate([part.sums for part in parts], axis=1)
        heaviest = np.maximum(heaviest, 0)  # A group may have no rows.
        np.maximum.at(heaviest, group, size)
        error, hit = (heaviest * sampling.error_weight(each) for each in (share, share.complement))
        value = by_rows.value
        low = np.minimum(lowest_share(hits, misses, group, error, tail), value)
        return low, np.maximum(1 - lowest_share(misses, hits, group, hit, tail), value)

    def _by_rows(self, index: int, one_row: Floats, tail: float) -> Estimates:
        squares = self.squares
        if self.sampling.strata is not None:
            by_weights = (self.slopes[index] ** 2 * squares).sum(axis=0)
            squares = squares * design_effect(self.variances[index], by_weights)
        return cell_estimates(self.metrics[index], self.counts, squares, one_row, tail)

    @cached_property
    def _by_unit(self) -> Influence:
        """Each unit's own table."""
        cells = np.arange(4)[:, None]
        return self.sampling.by_unit(self.outcomes.map(lambda x: Terms(x.rows, x.outcome == cells)))

    @cached_property
    def _covariances(self) -> Floats:
        return self._by_unit.covariances()

    def _variances_by_unit(self, slopes: Floats) -> Floats:
        found = np.einsum("mig,ijg,mjg->mg", slopes, self._covariances, slopes)
        return np.asarray(np.maximum(found, 0))

    @cached_property
    def variances(self) -> Floats:
        return self.variances_with(self.slopes)

    def variances_with(self, slopes: Floats) -> Floats:
        if self.sampling.has_units:
            return self._variances_by_unit(slopes)
        return self.sampling.variances(
            self.outcomes.map(lambda part: Terms(part.rows, influence(slopes, part)))
        )

    @cached_property
    def _effective(self) -> dict[Counts, Floats]:
        """Kish's size of each set of cells that some metric rests on."""
        sets = [*{*_CLASSES, *(cells for metric in self.metrics for cells in _rests_on(metric))}]
        chosen = np.array(sets, np.float64)
        squares = chosen @ self.squares
        if self.sampling.has_units:
            squares = self._variances_by_unit(chosen[..., None])
        return dict(zip(sets, ratio((chosen @ self.counts) ** 2, squares), strict=True))

    def _by_metric(self, sizes: dict[Counts, Floats]) -> Floats:
        each = ([sizes[cells] for cells in _rests_on(metric)] for metric in self.metrics)
        return np.array([np.minimum.reduce(found) for found in each])


def influence(slopes: Floats, part: Outcomes) -> Floats:
    cell = part.outcome * part.rows.groups + part.rows.group
    return slopes.reshape(len(slopes), -1).take(cell, axis=1)


def _rests_on(metric: Metric) -> Sequence[Counts]:
    """A share rests on its denominator, and any other metric on the smaller class."""
    return [metric.formula.counted] if isinstance(metric.formula, Share) else _CLASSES
