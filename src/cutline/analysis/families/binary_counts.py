"""Metrics of a 2 x 2 table: of flags in a binary task, and otherwise of right and wrong rows."""

from functools import partial
from typing import Self

import numpy as np

from cutline.analysis.families.family import Family
from cutline.analysis.rows.data import Answers
from cutline.formulas.counts import Counts, Share, ratio
from cutline.sources.rows import Rows
from cutline.summaries.parts import Parts
from cutline.types import Array, Floats, Ints
from cutline.uncertainty.binary_tables import FN, TP, BinaryTables, Outcomes, influence, outcome_of
from cutline.uncertainty.estimates import Estimates
from cutline.uncertainty.influence import Terms
from cutline.uncertainty.rests import Rests, others, shares_of


class BinaryCounts(Family):
    def fit(self) -> None:
        self._binary = self.data.layout.task == "binary"
        self._outcomes = partial(self.outcomes, binary=self._binary)
        outcomes = self.rows_by_outcome()
        self.tables = BinaryTables(outcomes, self.metrics, self.data.sampling_at(self.decision))
        self.values = self.tables.values

    @staticmethod
    def outcomes(part: Answers, decision: int = 0, *, binary: bool) -> Outcomes:
        if binary:
            return Outcomes(part.rows, outcome_of(part.truth, part.answers[decision]))
        return Outcomes(part.rows, np.where(part.right(decision), TP, FN))

    def rows_by_outcome(self) -> Parts[Outcomes]:
        return self.data.answers([self.decision], self.by).map(self._outcomes)

    @property
    def sizes(self) -> Floats:
        return self.tables.sizes

    @property
    def steps(self) -> Floats:
        """One row can move a ratio with no upper end by far more than 1 / size."""
        endless = np.array([[metric.range[1] == np.inf] for metric in self.metrics])
        one_row = np.abs(self.tables.slopes * self.tables.unseen).max(axis=1)
        return np.asarray(np.fmax(super().steps, endless * one_row))

    @property
    def in_pairs(self) -> tuple[Floats, Floats]:
        """Two models differ only on a row that one of them flags, and strata keep those light."""
        flagged, unflagged = self.tables.sampling.heaviest
        if not flagged < unflagged:
            return super().in_pairs
        slopes, one_row = self.tables.slopes, np.fmin(self.tables.unseen[:2].max(axis=0), flagged)
        steps = np.fmin(np.abs(slopes[:, :2] - slopes[:, 2:]).max(axis=1) * one_row, self.steps)
        return self.sizes * ratio(self.steps, np.where(steps > 0, steps, self.steps)), steps

    def estimates(self, tail: float) -> list[Estimates]:
        held_out = self.decision.held_out if self._binary else None
        found = zip(self.metrics, self.tables.estimates(tail), strict=True)
        return [self.allowing_for_tuning(metric, each, held_out) for metric, each in found]

    def paired_variances(self, baseline: Self) -> Floats:
        return self.variances_against(baseline, baseline.tables.slopes, self.tables.slopes)

    def variances_against(self, baseline: Self, old: Floats, new: Floats) -> Floats:
        """Of differences, given each outcome's influence under the baseline and under this."""
        outcomes = self._outcomes

        def change(part: Answers) -> Terms:
            before, after = influence(old, outcomes(part, 0)), influence(new, outcomes(part, 1))
            return Terms(part.rows, after - before)

        both = self.data.answers([baseline.decision, self.decision], self.by)
        return self.data.sampling.variances(both.map(change))

    def influence_of(self, cells: Answers, decision: int, index: int) -> Floats:
        """That of any cells on one of the metrics, per unit of their weight."""
        return influence(self.tables.slopes[[index]], self._outcomes(cells, decision)).ravel()

    def rests(self, index: int, order: Ints) -> Rests | None:
        tp, fp, fn, tn = counts = self.tables.counts
        margins = np.array([tp + fn, fp + tn, tp + fp, fn + tn][: 4 if self._binary else 1])
        return Rests(self.metrics[index].formula(Counts(*others(counts))), shares_of(margins))

    def bounds(self, index: int, risk: float) -> tuple[Floats, Floats]:
        formula = self.metrics[index].formula
        of_flagged = isinstance(formula, Share) and formula.of_flagged
        return self.tables.bounds(index, self._heaviest(of_flagged), risk)

    def _heaviest(self, of_flagged: bool) -> Floats:
        """As `Evidence` has it: of all the rows or, for precision, down to the next negative."""
        data, decision, by, weight = self.data, self.decision, self.by, self.data.heaviest_row
        # Strata say for themselves what a flagged row can weigh.
        by_score = of_flagged and decision.rule.threshold is not None and not data.sampling.strata
        if data.sampling.even or not by_score:
            return data.largest(weight, by)

        def unflagged_negatives(rows: Rows) -> Array:
            chosen = ~rows.truth & ~decision.answers(rows) & (weight(rows) > 0)
            return np.where(chosen, rows.score(decision.model), -np.inf)

        def reached(rows: Rows) -> Array:
            floor = floors[0 if by is None else rows.groups[by]]
            is_reached = (rows.score(decision.model) >= floor) | decision.answers(rows)
            return np.where(is_reached, weight(rows), 0)

        floors = data.largest(unflagged_negatives, by)
        return data.largest(reached, by)
