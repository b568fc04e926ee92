"""The area under the ROC curve up to a false positive rate, standardised so that chance is 0.5."""

from functools import cached_property, partial
from typing import Self, cast

import numpy as np

from cutline.analysis.families.family import Family
from cutline.formulas.counts import ratio
from cutline.formulas.operating_points import PartialArea
from cutline.summaries.ranking import GroupSums, Piece, accumulate, sum_by_group
from cutline.summaries.tally import BySide
from cutline.types import Floats
from cutline.uncertainty.areas import ScoreInfluence, variances_of
from cutline.uncertainty.estimates import Estimates, score_interval, small_sample_factor
from cutline.uncertainty.influence import Influence, finite_or_zero


class PartialAreas(Family):
    def fit(self) -> None:
        self._ranking = ranking = self.data.ranking(self.decision.model, self.by)
        formulas = [cast(PartialArea, metric.formula) for metric in self.metrics]
        self._limits = np.array([[formula.max_fpr] for formula in formulas])
        sums = accumulate(ranking.fold(partial(_sums, self._limits)), ranking.groups)[0]
        self._area, self._recall = sums.reshape(2, len(formulas), -1)
        values = [formula(area) for formula, area in zip(formulas, self._area, strict=True)]
        self.values = np.where(ranking.totals.all(axis=0), np.minimum(values, 1), np.nan)

    @cached_property
    def sizes(self) -> Floats:
        """Only the negatives up to the limit count, but each moves the area little."""
        positives, negatives = self._rows
        return np.asarray(np.minimum(positives, 4 * self._limits * negatives))

    @property
    def steps(self) -> Floats:
        positives, negatives = self._rows
        return np.asarray(0.5 / np.minimum(positives, self._limits * negatives))

    def estimates(self, tail: float) -> list[Estimates]:
        variances = self._variances + self.steps**2
        columns = zip(self.metrics, self.values, variances, self.sizes, strict=True)
        return [score_interval(x, spread, size, tail, m.range) for m, x, spread, size in columns]

    def paired_variances(self, baseline: Self) -> Floats:
        return (self._influence - baseline._influence).variances()

    @cached_property
    def _rows(self) -> Floats:
        if self.data.sampling.has_units:
            return self.data.row_areas(self.decision.model, self.by).areas.rows
        return np.asarray(ratio(self._ranking.totals.astype(float) ** 2, self._ranking.squares))

    @cached_property
    def _influence(self) -> Influence:
        return self.data.sorted_rows(self.decision.model, self.by).influence(self._sides)

    @cached_property
    def _variances(self) -> Floats:
        if self.data.needs_influence:
            return self._influence.variances()
        return variances_of(self._ranking, self._sides)

    @property
    def _sides(self) -> "partial[ScoreInfluence]":
        per_row = finite_or_zero(ratio(small_sample_factor(self._rows), self._ranking.totals))
        return partial(_influence, self._limits, self._area, self._recall, per_row)


def _terms(limits: Floats, piece: Piece) -> tuple[Floats, Floats, Floats, Floats]:
    """At each score: the recall above it and gained at it, the share of its negatives within the
    limit, and the area that a positive there would add. Tied rows lie along a straight line.
    """
    gained, alarms, tp, fp = piece.steps()
    positive, negative = map(piece.spread, finite_or_zero(ratio(1.0, piece.totals)))
    room, width = limits - (fp - alarms) * negative, alarms * negative
    within = np.where(alarms > 0, np.clip(ratio(room, width), 0, 1), room > 0)
    within = finite_or_zero(within)
    return (tp - gained) * positive, gained * positive, within, within * (room - within * width / 2)


def _sums(limits: Floats, piece: Piece) -> GroupSums:
    _, gained, within, area = _terms(limits, piece)
    return sum_by_group(piece.tally, [*gained * area, *gained * within])


def _influence(
    limits: Floats, area: Floats, recall: Floats, per_row: Floats, piece: Piece
) -> ScoreInfluence:
    above, gained, within, own = _terms(limits, piece)
    area, recall, (positive, negative) = (
        np.array([*map(piece.spread, each)]).reshape(len(each), -1)
        for each in (area, recall, per_row)
    )
    lost = within * (recall - above - within * gained / 2) - (limits * recall - area)
    scale = 1 / (2 * limits - limits**2)
    of_negatives = -lost * negative * scale
    return [*map(BySide, (own - area) * positive * scale, of_negatives, of_negatives)]
