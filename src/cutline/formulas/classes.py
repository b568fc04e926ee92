"""Metrics of many classes.

Each is a function of sums, over the classes, of a few terms. In that form one formula serves a
single matrix, every slice at once, and the jackknife, where dropping a row changes two classes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cutline.formulas.counts import Counts, Share, ratio
from cutline.types import Values


@dataclass(frozen=True)
class Pooled:
    """`terms` takes each class's counts against the rest, and may not use `tn`."""

    terms: Callable[[Counts], Sequence[Values]]
    combine: Callable[..., Values]

    def __call__(self, classes: Counts) -> Values:
        """The metric, where the last axis of `classes` runs over the classes."""
        return self.combine(*(term.sum(axis=-1) for term in self.terms(classes)))


def averaged(formula: Callable[[Counts], Values], *, by_support: bool) -> Pooled:
    """The mean of a per-class metric over the classes where it is defined."""

    def terms(classes: Counts) -> tuple[Values, Values]:
        return mean_terms(formula(classes), classes.tp + classes.fn if by_support else 1.0)

    return Pooled(terms, ratio)


def micro(share: Share) -> Pooled:
    """A share, of the counts of all the classes together."""
    return Pooled(lambda classes: classes[:3], lambda *sums: share(Counts(*sums)))


def mean_terms(values: Values, weights: Values) -> tuple[Values, Values]:
    """What each value adds to the top and bottom of a weighted mean that skips NaN."""
    undefined = np.isnan(values)
    weights = np.where(undefined, 0.0, weights)
    return np.where(undefined, 0.0, values) * weights, weights


def _agreement_terms(classes: Counts) -> tuple[Values, ...]:
    true, predicted = 1.0 * (classes.tp + classes.fn), 1.0 * (classes.tp + classes.fp)
    return classes.tp, true, predicted, true * predicted, true * true, predicted * predicted


def _correlation(
    right: Values,
    true: Values,
    predicted: Values,
    chance: Values,
    true2: Values,
    predicted2: Values,
) -> Values:
    spread = np.maximum(true * true - true2, 0) * np.maximum(predicted * predicted - predicted2, 0)
    return ratio(np.where(spread > 0, right * true - chance, 0), np.sqrt(spread))


mcc = Pooled(_agreement_terms, _correlation)
"""Matthews' correlation for a whole matrix (Gorodkin's R_K), from -1 to 1."""


def kappa(matrix: Values, penalty: Values) -> Values:
    """Cohen's kappa: 1 - disagreement / disagreement by chance, each cell at its `penalty`."""
    first, second = matrix.sum(axis=-1, dtype=float), matrix.sum(axis=-2, dtype=float)
    observed = np.einsum("...ij,ij->...", matrix, penalty)
    by_chance = np.vecdot(first, np.einsum("ij,...j->...i", penalty, second))
    return 1 - ratio(observed * first.sum(axis=-1), by_chance)
