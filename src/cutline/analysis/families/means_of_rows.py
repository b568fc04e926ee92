"""Metrics that are a mean of one number for each row."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np

from cutline.analysis.families.family import Family
from cutline.analysis.rows.chances import as_chance, rounding
from cutline.analysis.rows.weighing import weighted
from cutline.analysis.rules.rule import Decision
from cutline.errors import InputError
from cutline.formulas.counts import ratio
from cutline.formulas.registry import Metric
from cutline.sources.rows import Model, Rows
from cutline.types import Array, Floats, Ints
from cutline.uncertainty.distributions import gamma_quantile
from cutline.uncertainty.estimates import Estimates, score_interval
from cutline.uncertainty.influence import Terms
from cutline.uncertainty.rests import Rests, others, shares_of
from cutline.uncertainty.row_means import RowMeans, influence_on_means


class MeansOfRows(Family):
    def fit(self) -> None:
        model = self.data.layout.models[self.decision.model]
        self._terms = partial(
            _terms, self.metrics, self.decision, model, self.by, self.data.groups(self.by)
        )
        self._means = RowMeans.of(self.data.small_parts.map(self._terms), self.data.sampling)
        self.values = self._means.values

    @property
    def sizes(self) -> Floats:
        return self._means.sizes

    def estimates(self, tail: float) -> list[Estimates]:
        columns = zip(self.metrics, self.values, self._means.variances, self.sizes, strict=True)
        return [_interval(*each, tail) for each in columns]

    def bounds(self, index: int, risk: float) -> tuple[Floats, Floats]:
        """A range with no upper end must still allow for the worst row going unseen."""
        metric, (low, high) = self.metrics[index], super().bounds(index, risk)
        span = metric.range[0], min(metric.range[1], metric.range[0] + metric.largest_step)
        columns = self.values[index], self._means.variances[index], self.sizes[index]
        return low, np.fmax(high, score_interval(*columns, risk, span).high)

    def rests(self, index: int, order: Ints) -> Rests | None:
        totals, weights = self._means.totals[index], self._means.weights[index]
        return Rests(ratio(others(totals), others(weights)), shares_of(weights))

    def paired_variances(self, baseline: Self) -> Floats:
        old, new = ((each._terms, each._means.line) for each in (baseline, self))
        theirs, own = self.shared(baseline)

        def change(rows: Rows) -> Terms:
            before, after = old[0](rows), new[0](rows)
            was, now = influence_on_means(old[1], before), influence_on_means(new[1], after)
            for its, mine in zip(theirs, own, strict=True):
                now[mine] -= was[its]
            return Terms(after.rows, now)

        return self.data.sampling.variances(self.data.small_parts.map(change))[own]


def _interval(
    metric: Metric, value: Floats, variance: Floats, size: Floats, tail: float
) -> Estimates:
    found = score_interval(value, variance, size, tail, metric.range)
    if metric.range[1] < np.inf:
        return found
    # A sample seldom holds its share of the largest losses, so one more is allowed for. Even a
    # calibrated model's worst log loss grows as the log of the number of rows.
    total, squares = value * size, variance * size**2
    unseen = np.fmax(ratio(squares, total) + value, 0.7 * np.log1p(size))
    scale = (squares + unseen**2) / (total + unseen)
    high = scale * gamma_quantile((total + unseen) / scale, 1 - tail) / (size + 1)
    return found._replace(high=np.fmax(found.high, high))


def _terms(
    metrics: Sequence[Metric],
    decision: Decision,
    model: Model,
    by: str | None,
    groups: int,
    rows: Rows,
) -> Terms:
    def output(kind: str) -> Array:
        if kind == "answers":
            return decision.answers(rows)
        score = np.ascontiguousarray(rows.score(decision.model))
        return _checked(as_chance(score, model)) if kind == "probabilities" else score

    outputs = {kind: output(kind) for kind in {metric.needs for metric in metrics}}
    values = np.array([x.formula(rows.truth, outputs[x.needs]) for x in metrics], np.float64)
    return Terms(weighted(rows, by, groups), values)


def _checked(chance: Floats) -> Floats:
    if chance.ndim > 1 and (most := chance.sum(axis=0).max()) > 1 + rounding(len(chance)):
        raise InputError(
            f"A row's scores add up to {most:.3g}, so they are not the probabilities of its "
            "classes. Divide them by their sum, or name another metric."
        )
    return chance
