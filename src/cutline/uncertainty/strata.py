"""What is gained where each stratum was sampled on its own: only the spread within them is noise.

The spread between them still counts, but only as much as it does among all the population's rows,
so that an interval is for new rows, as it is without strata.
"""

from typing import NamedTuple, Self

import numpy as np

from cutline.formulas.counts import ratio
from cutline.types import Array, Bools, Floats, Ints


class Strata(NamedTuple):
    weights: Floats
    centring: Floats
    """What the products of a stratum's different rows take off a sum of squares."""
    bands: Ints
    """For each model, their `score_bands`."""

    @classmethod
    def of(cls, population: Ints, labelled: Ints, bands: Ints) -> Self:
        # The unbiased centring has n - 1 for n. With n, a stratum whose rows all agree keeps one
        # row's variance, and one with a single row needs no rule of its own.
        return cls(population / labelled, 1 / labelled - 1 / population, bands)

    def cells(self, group: Ints, stratum: Ints, groups: int) -> tuple[Ints, int]:
        """Each row's code among the strata of all the groups, and how many codes there are."""
        return group.astype(np.intp) * len(self.weights) + stratum, groups * len(self.weights)

    def variances(self, sums: Floats, squares: Floats) -> Floats:
        """In each group, from the influences and their squares summed in each of the `cells`."""
        sums, squares = (x.reshape(len(x), -1, len(self.weights)) for x in (sums, squares))
        by_weights = squares.sum(axis=-1)
        return np.asarray(np.clip(by_weights - (sums**2 - squares) @ self.centring, 0, by_weights))

    def heaviest(self, seen: Bools, model: int) -> Floats:
        """The most that a flagged row can weigh, and an unflagged one.

        `seen` says which strata show a row on each of those sides. If none shows both, they were
        drawn by side. One that does opens its whole band of scores to both sides.
        """
        bands = self.bands[model]
        reached = seen | np.isin(bands, bands[seen.all(axis=0)])
        heaviest = (reached * self.weights).max(axis=1)
        return np.asarray(np.where(heaviest > 0, heaviest, self.weights.max()))


def score_bands(lowest: Array, highest: Array) -> Ints:
    """A code for each stratum, which is shared by those whose ranges of scores overlap."""
    order = np.lexsort((highest, lowest))
    apart = lowest[order[1:]] >= np.maximum.accumulate(highest[order])[:-1]
    bands = np.zeros(len(order), np.intp)
    bands[order[1:]] = apart.cumsum()
    return bands


def design_effect(variance: Floats, by_weights: Floats) -> Floats:
    """The share of a variance that the strata leave."""
    return np.asarray(np.fmin(ratio(np.maximum(variance, 0), by_weights), 1))
