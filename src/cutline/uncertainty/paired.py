"""The difference between two models on the same rows."""

from dataclasses import dataclass

import numpy as np

from cutline.formulas.registry import Metric
from cutline.types import Bools, Floats
from cutline.uncertainty.distributions import t_above, t_tail
from cutline.uncertainty.estimates import MORE_THAN_ONE, Estimates

_NO_VARIANCE = 1e-24
"""Less than this is only rounding."""


@dataclass(frozen=True)
class Paired:
    """Candidate less baseline in each group, judged against Student's t."""

    metric: Metric
    baseline: Floats
    candidate: Floats
    variance: Floats
    sizes: tuple[Floats, Floats]
    """The independent rows or units behind each model's value."""
    step: Floats
    """How far one row could move either."""
    has_units: bool
    undiluted: Floats | float = 1.0
    """What is left of the difference if heavy rows went unseen on which the two models agree."""

    @property
    def value(self) -> Floats:
        return self.candidate - self.baseline

    @property
    def size(self) -> Floats:
        size: Floats = np.minimum(*self.sizes)
        return size

    @property
    def standard_error(self) -> Floats:
        known = (self.size >= MORE_THAN_ONE) & ~np.isnan(self.value)
        return np.where(known, np.sqrt(self.variance), np.nan)

    def reach(self, tail: float) -> Floats:
        """How far the true difference may lie from `value`, with that risk on one side."""
        reach: Floats = t_above(tail, self._freedom()) * self._spread()
        return reach

    def estimates(self, tail: float) -> Estimates:
        value, reach = self.value, self.reach(tail)
        widest = self.metric.range[1] - self.metric.range[0]
        low, high = value - reach, value + reach
        ends = np.array([np.fmin(low, low * self.undiluted), np.fmax(high, high * self.undiluted)])
        ends = ends.clip(-widest, widest)
        low, high = np.where(np.isinf(ends), np.nan, ends)
        return Estimates(value, low, high, self.standard_error)

    def p_value(self) -> Floats:
        """Two-sided, and below a level exactly when the interval at that level leaves out 0."""
        p: Floats = 2 * t_tail(np.abs(self.value) / self._spread(), self._freedom())
        return p

    def shows_a_drop(self, allowed: float, risk: float) -> Bools:
        """Whether the candidate is surely worse by more than that."""
        return (self._margin(0) + self.reach(risk)) * self.undiluted + allowed < 0

    def rules_out_a_drop(self, allowed: float, risk: float) -> Bools:
        """A score test: had the drop been just too large, the rows behind it would add variance."""
        margin, one_row = self._margin(allowed), self.step
        spread = np.sqrt(self.variance + np.abs(margin) * one_row)
        return np.asarray(margin - one_row / 2 >= t_above(risk, self._freedom()) * spread)

    def _margin(self, allowed: float) -> Floats:
        return (self.value if self.metric.higher_is_better else -self.value) + allowed

    def _freedom(self) -> Floats:
        return np.maximum(self.size - 1, 1)

    def _spread(self) -> Floats:
        # Bonett and Price: count one more fixed row and one more broken, so that a handful of
        # disagreements proves no more than it would in an exact test.
        from_counts = self.metric.needs == "answers" or "@" in self.metric.name
        # So too for areas with units, of which a few large ones may decide the difference.
        is_lumpy = from_counts or (self.has_units and self.metric.family.endswith("ranking"))
        two_rows = 2 * self.step**2 * (is_lumpy | (self.variance < _NO_VARIANCE))
        return np.where(self.size < MORE_THAN_ONE, np.inf, np.sqrt(self.variance + two_rows))
