"""Values with their uncertainty, one for each group."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from cutline.formulas.counts import ratio
from cutline.types import Floats, Values
from cutline.uncertainty.distributions import normal_above
from cutline.uncertainty.entries import Entries

MORE_THAN_ONE = 1.5
"""An effective size below this is a single unit, which says nothing of how units vary."""


class Estimates(NamedTuple):
    """What is undefined, or was not asked for, is NaN."""

    value: Floats
    low: Floats
    high: Floats
    standard_error: Floats

    @classmethod
    def bare(cls, value: Floats) -> Self:
        unknown = np.full(value.shape, np.nan)
        return cls(value, unknown, unknown, unknown)

    def widened_to(self, other: "Estimates") -> Self:
        """With an interval that covers the other's as well."""
        return self._replace(low=np.fmin(self.low, other.low), high=np.fmax(self.high, other.high))


@dataclass(frozen=True)
class Fit:
    """A metric's value in each group, and how much each entry moves it."""

    value: Floats
    entries: Entries
    influence: Callable[[], Floats]
    """Per unit of weight, and already enlarged for a small sample. Worked out when needed."""
    size: Floats
    """The effective number of independent units."""
    lowest: float = 0.0
    bias: Values = 0.0
    """How much too high the value is expected to be."""
    if_independent: Callable[[float], Estimates] | None = None
    """A better interval that holds where rows are independent."""

    def estimates(self, tail: float | None) -> Estimates:
        """With the risk `tail` on each side, or with no interval."""
        if tail is None:
            return Estimates.bare(self.value)
        exact = self.if_independent(tail) if self.if_independent else None
        if exact and self.entries.clusters is None:
            return exact
        variance = self.entries.variance(self.influence())
        found = score_interval(self.value, variance, self.size, tail, self.lowest, self.bias)
        # Units can only take information away, whatever a few of them happen to suggest.
        return found if exact is None else found.widened_to(exact)


def small_sample_factor(size: Floats) -> Floats:
    """What influences are multiplied by, so that a variance gains Bessel's m / (m - 1)."""
    return np.sqrt(np.where(size >= MORE_THAN_ONE, ratio(size, size - 1), 3.0))


def score_interval(
    value: Floats,
    variance: Floats,
    size: Floats,
    tail: float,
    lowest: float = 0.0,
    bias: Values = 0.0,
) -> Estimates:
    """Wilson's interval, carried over to any metric with a variance and an effective size.

    It keeps a width where the variance is 0. It covers the same interval around the
    bias-corrected value too, because a correction is itself only an estimate.
    """
    z2, span = normal_above(tail) ** 2, 1 - lowest
    scaled_variance = variance / span**2

    def reach(room: Floats) -> Floats:
        """How far the interval extends toward an end of the range that is `room` away."""
        a = 1 + ratio(z2, size)
        b = z2 * (ratio(scaled_variance, np.maximum(room, 1e-300)) - ratio(room, size))
        b = np.minimum(b, 1e100)
        distance: Floats = (np.sqrt(b * b + 4 * a * z2 * scaled_variance) - b) / (2 * a)
        return np.minimum(distance, room)

    under = np.clip((value - np.fmax(bias, 0) - lowest) / span, 0, 1)
    over = np.clip((value - np.fmin(bias, 0) - lowest) / span, 0, 1)
    with np.errstate(over="ignore", invalid="ignore"):
        low, high = lowest + span * (under - reach(under)), lowest + span * (over + reach(1 - over))
    error = np.where((size >= MORE_THAN_ONE) & ~np.isnan(value), np.sqrt(variance), np.nan)
    return Estimates(value, np.minimum(low, value), np.maximum(high, value), error)
