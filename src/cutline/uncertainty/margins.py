"""The one test of whether a share is above a target, for plain rows, weights and units alike.

Each independent row or unit has the margin `hits - target * (hits + misses)`. The positive margins
and the negative ones are each matched to a gamma variable, and the negative side gains one error
that went unseen (Gaffke's test). For plain rows it is the exact binomial test.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from cutline.formulas.counts import Counts, Share
from cutline.kernels.counting import sum_into
from cutline.kernels.ordering import block_starts, run_lengths
from cutline.types import Floats, Ints, Values
from cutline.uncertainty.distributions import beta_cdf, largest_share

_HALVINGS = 32


class Margins(NamedTuple):
    gain: Floats
    gain_squares: Floats
    loss: Floats
    loss_squares: Floats

    @classmethod
    def of_rows(cls, share: Share, target: float, counts: Counts, squares: Counts) -> Self:
        """Summed over independent rows."""
        sums = []
        for cells, factor in ((share.hits, 1 - target), (share.misses, target)):
            sums += [factor * counts.dot(cells), factor**2 * squares.dot(Counts(*np.square(cells)))]
        return cls(*sums)

    @classmethod
    def of_units(cls, hits: Floats, misses: Floats, target: Values) -> Self:
        """For each unit, yet to be summed."""
        margin = hits - target * (hits + misses)
        gain = np.maximum(margin, 0)
        return cls(gain, gain**2, gain - margin, (gain - margin) ** 2)

    def p_values(self, unseen: Values, negligible: float = 0.0) -> Floats:
        """`unseen` is one more error's loss. What is surely negligible is left at 0."""
        surplus = self.gain - self.loss - unseen
        doubtful = surplus > 0
        p: Floats = np.logical_not(doubtful).astype(np.float64)
        if negligible and doubtful.any():
            # Bernstein's bound is far cheaper than the beta function, and settles nearly all.
            log, largest = -2 * math.log(negligible), np.max(unseen)
            variance = self.gain_squares.max() + self.loss_squares.max() + largest**2
            doubtful &= surplus < log * largest + math.sqrt(log * variance)
        at = np.flatnonzero(doubtful)
        a, a2, b, b2, one = (np.broadcast_to(sums, p.shape)[at] for sums in (*self, unseen))
        # Rows that a share does not count change nothing, and are most of the rows.
        starts = block_starts(a, b + one) if negligible else np.arange(len(at))
        a, a2, b, b2 = (sums[starts] for sums in (a, a2, b + one, b2 + one**2))
        found = beta_cdf(b2 / b / (a2 / a + b2 / b), a * (a / a2), b * (b / b2))
        p[at] = found.repeat(run_lengths(starts, len(at)))
        return p


def lowest_share(hits: Floats, misses: Floats, group: Ints, error: Floats, risk: float) -> Floats:
    """The highest target that each group's units show, where one unseen error weighs `error`."""

    def shown(target: Floats) -> Values:
        margins = Margins.of_units(hits, misses, target[group] if len(error) > 1 else target)
        summed = Margins(*(sum_into(group, each, len(error)) for each in margins))
        return summed.p_values(target * error) <= risk

    return largest_share(shown, len(error), _HALVINGS)
