"""Count metrics where some rows go to a person, who is taken to be right."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from cutline.analysis.families.binary_counts import BinaryCounts
from cutline.analysis.rows.data import Answers
from cutline.analysis.rules.rule import Decision, DecisionRule
from cutline.sources.rows import Rows
from cutline.summaries.parts import Parts
from cutline.types import Bools, Floats, Ints
from cutline.uncertainty.binary_tables import Outcomes, influence, outcome_of
from cutline.uncertainty.estimates import Estimates
from cutline.uncertainty.influence import Terms
from cutline.uncertainty.rests import Rests

OF_OWN_ANSWERS = ("precision", "npv", "accuracy")
"""They say how far an answer can be trusted, so they leave out those that a person gives."""


@dataclass(frozen=True)
class _SentToReview(DecisionRule):
    rule: DecisionRule

    def answers(self, rows: Rows, model: int) -> Bools:
        return self.rule.reviews(rows, model)


def sent_to_review(decision: Decision) -> Decision:
    return Decision(_SentToReview(decision.rule), decision.model)


class Reviews(BinaryCounts):
    """Of the table in which a row is flagged if it goes to a person."""

    def fit(self) -> None:
        self.decision = sent_to_review(self.decision)
        super().fit()

    @staticmethod
    def outcomes(part: Answers, decision: int = 0, *, binary: bool) -> Outcomes:
        truth = part.truth if binary else np.ones_like(part.truth)
        return Outcomes(part.rows, outcome_of(truth, part.answers[decision]))


class _Unreviewed(BinaryCounts):
    """Of the rows that the model decides alone."""

    def rows_by_outcome(self) -> Parts[Outcomes]:
        outcomes = self._outcomes

        def without_reviews(part: Answers) -> Outcomes:
            rows, alone = part.rows, part.answers[1] == 0
            rows = replace(rows, weight=rows.weight * alone, squares=rows.squares * alone)
            return outcomes(part)._replace(rows=rows)

        return self.data.answers(self._decisions, self.by).map(without_reviews)

    def paired_variances(self, baseline: Self) -> Floats:
        def moved(slopes: Floats, at: int, part: Answers) -> Floats:
            return np.asarray(influence(slopes, outcomes(part, at)) * (part.answers[at + 1] == 0))

        outcomes = self._outcomes
        old, new = partial(moved, baseline.tables.slopes, 0), partial(moved, self.tables.slopes, 2)
        both = self.data.answers([*baseline._decisions, *self._decisions], self.by)
        return self.data.sampling.variances(both.map(lambda x: Terms(x.rows, new(x) - old(x))))

    @property
    def _decisions(self) -> list[Decision]:
        return [self.decision, sent_to_review(self.decision)]


class CountsAfterReview(BinaryCounts):
    """Stands in for `BinaryCounts`, with each metric from the table that it belongs to."""

    def fit(self) -> None:
        super().fit()
        self._alone = _Unreviewed(self.data, self.decision, self.by, self.metrics)
        self._is_own = np.array([[metric.name in OF_OWN_ANSWERS] for metric in self.metrics])
        self.values = np.where(self._is_own, self._alone.values, self.values)

    @property
    def sizes(self) -> Floats:
        return np.where(self._is_own, self._alone.sizes, super().sizes)

    def estimates(self, tail: float) -> list[Estimates]:
        both = zip(self._is_own, self._alone.estimates(tail), super().estimates(tail), strict=True)
        return [alone if is_own else whole for is_own, alone, whole in both]

    def paired_variances(self, baseline: Self) -> Floats:
        alone = self._alone.paired_variances(baseline._alone)
        return np.where(self._is_own, alone, super().paired_variances(baseline))

    def rests(self, index: int, order: Ints) -> Rests | None:
        return (self._alone.rests if self._is_own[index] else super().rests)(index, order)

    def bounds(self, index: int, risk: float) -> tuple[Floats, Floats]:
        bounds = self._alone.bounds if self._is_own[index] else super().bounds
        return bounds(index, risk)
