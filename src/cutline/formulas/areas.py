"""Average precision and ROC AUC. Each is a mean, over the positives, of one number per score."""

from typing import NamedTuple

from cutline.formulas.counts import Counts, precision, ratio
from cutline.types import Array, Values


class Steps(NamedTuple):
    """A curve by falling score. For the areas, scores that no positive has may be left out."""

    positives: Array
    negatives: Array
    tp: Array
    """Positives at or above each score."""
    fp: Array


def step_precision(steps: Steps) -> Values:
    """The precision when each score is the threshold."""
    return precision(Counts(tp=steps.tp, fp=steps.fp))


def negatives_above(steps: Steps) -> Values:
    """The negatives that outrank each score, a tie counting half."""
    return steps.fp - 0.5 * steps.negatives


def positives_above(steps: Steps) -> Values:
    """The positives that outrank each score, a tie counting half."""
    return steps.tp - 0.5 * steps.positives


def average_precision(precision_sum: Values, positives: Values) -> Values:
    """The step-wise area under the PR curve, from `step_precision` summed over the positives."""
    return ratio(precision_sum, positives)


def roc_auc(misordered: Values, positives: Values, negatives: Values) -> Values:
    """The chance that a positive outranks a negative, from `negatives_above` summed likewise."""
    return 1 - ratio(misordered, positives * 1.0 * negatives)


def standardized_partial_auc(area: Values, max_fpr: float) -> Values:
    """The ROC area up to `max_fpr`, rescaled so that chance is 0.5 and the best 1 (McClish)."""
    by_chance = max_fpr**2 / 2
    return (1 + (area - by_chance) / (max_fpr - by_chance)) / 2
