"""The difference between two models on the same rows."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from cutline.formulas.counts import ratio
from cutline.formulas.registry import AREAS
from cutline.summaries.parts import Columns, Parts, concatenated
from cutline.types import Array, Bools, Floats
from cutline.uncertainty.distributions import t_above, t_tail
from cutline.uncertainty.entries import Entries
from cutline.uncertainty.estimates import MORE_THAN_ONE, Fit
from cutline.uncertainty.row_areas import class_sizes, weighing, with_influence

Status = Literal["pass", "fail", "inconclusive"]

_NO_VARIANCE = 1e-24
"""Less than this is only rounding."""


@dataclass(frozen=True)
class Paired:
    """Candidate less baseline in each group, judged against Student's t."""

    baseline: Floats
    candidate: Floats
    variance: Floats
    size: Floats
    from_counts: bool
    lowest: float = 0.0
    comparable: Bools | bool = True
    """Where it is False, the two values measure different things and have no difference."""

    @classmethod
    def of(cls, baseline: Fit, candidate: Fit, *, from_counts: bool) -> Self:
        """From two fits to the same entries."""
        variance = baseline.entries.variance(candidate.influence() - baseline.influence())
        size = np.minimum(baseline.size, candidate.size)
        return cls(baseline.value, candidate.value, variance, size, from_counts, baseline.lowest)

    @property
    def value(self) -> Floats:
        return np.where(self.comparable, self.candidate - self.baseline, np.nan)

    @property
    def standard_error(self) -> Floats:
        known = (self.size >= MORE_THAN_ONE) & ~np.isnan(self.value)
        return np.where(known, np.sqrt(self.variance), np.nan)

    def reach(self, tail: float) -> Floats:
        """How far the true difference may lie from `value`, with that risk on one side."""
        reach: Floats = t_above(tail, self._freedom()) * self._spread()
        return reach

    def p_value(self) -> Floats:
        """Two-sided, and below a level exactly when the interval at that level leaves out 0."""
        p: Floats = 2 * t_tail(np.abs(self.value) / self._spread(), self._freedom())
        return p

    def gate(self, max_drop: float, risk: float, looks: int, *, higher_is_better: bool) -> Array:
        """Each group's `Status`. A failure must stand out among all the `looks` that were taken.

        A pass needs no such allowance, since every group has to earn one.
        """
        margin = (self.value if higher_is_better else -self.value) + max_drop
        # However alike the models are here, a share of rows this large could have gone unseen.
        unseen = ratio(-math.log(risk), self.size - math.log(risk))
        failed = margin + self.reach(risk / looks) < 0
        passed = margin - np.maximum(self.reach(risk), unseen) >= 0
        return np.select([failed, passed], ["fail", "pass"], "inconclusive")

    def _freedom(self) -> Floats:
        return np.maximum(self.size - 1, 1)

    def _spread(self) -> Floats:
        # Bonett and Price: count one more fixed row and one more broken, so that a handful of
        # disagreements proves no more than it would in an exact test.
        two_rows = ratio(2.0, self.size**2) * (self.from_counts | (self.variance < _NO_VARIANCE))
        return np.where(self.size < MORE_THAN_ONE, np.inf, np.sqrt(self.variance + two_rows))


def paired_areas(rows: Parts[Columns], groups: int, *, units: bool) -> dict[str, Paired]:
    """Both areas for rows that hold the baseline's "score" and the candidate's "other".

    The rows are ranked by one model, and carry their influences into the ranking by the other, so
    they never have to be in memory together, unless they have `units`.
    """

    def entries_of(part: Columns) -> Entries:
        weight, unit, group = map(part.get, ("weight", "unit", "group"))
        return Entries.of_rows(len(part["truth"]), weight, unit, group, groups)

    def by_other(part: Columns) -> Columns:
        return {name: part[name] for name in part if name != "other"} | {"score": part["other"]}

    def variances_of(part: Columns) -> Floats:
        entries = entries_of(part)
        return np.array([entries.variance(part[name]) for name in AREAS])

    rows, sizes = rows.map(weighing), None
    if units:
        whole = concatenated(rows.collect())
        sizes = class_sizes(entries_of(whole), whole["truth"])
    baseline, rows = with_influence(rows, groups, sizes)
    candidate, rows = with_influence(rows.map(by_other), groups, sizes)
    variances = (
        variances_of(concatenated(rows.collect())) if units else rows.map(variances_of).total()
    )
    return {
        name: Paired(old, new, variance, baseline.size(name), from_counts=False)
        for name, variance, old, new in zip(
            AREAS, variances, baseline.values, candidate.values, strict=True
        )
    }
