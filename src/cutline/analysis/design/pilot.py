"""A guess at each row's truth, and at what its label is worth, from the order of the scores alone.

It only steers the labels: a poor guess costs width, and adds no bias.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from cutline.analysis.design.drawing import Scores, Urns
from cutline.formulas.counts import Counts
from cutline.formulas.registry import Metric
from cutline.kernels.ordering import block_starts, falling_order, run_numbers
from cutline.summaries.parts import Parts
from cutline.summaries.thresholds import flags
from cutline.types import Array, Floats, Ints
from cutline.uncertainty.binary_tables import FN, FP, TN, TP
from cutline.uncertainty.distributions import largest_share, special
from cutline.uncertainty.limits import gradient

_RARE = 0.01
"""The prevalence that is assumed where no threshold hints at one."""
_PILOT_ROWS = 40_000
_FAIR, _GOOD = 2.4, 4.5
"""How fast the log-odds of a positive rise with the normal deviate of a row's rank."""
_GUIDE_VOTES, _USUAL_DIFFERENCE = 2, 0.2
_SURPRISES = 0.015
"""The share of the rarer class that may be anywhere. Intervals must allow for it unseen."""


class Aim(NamedTuple):
    """A metric of one model, or its difference between two."""

    metric: Metric
    models: int
    thresholds: Sequence[float]
    """One for each model, or none."""

    @property
    def sides(self) -> int:
        return 1 << len(self.thresholds)

    def side_of(self, scores: Scores) -> Ints:
        """Which of the models flag each row, as bits."""
        side = np.zeros(len(scores[0]), np.int8)
        for model, threshold in enumerate(self.thresholds):
            side += flags(scores[model], threshold) * np.int8(1 << model)
        return side


class Pilot(NamedTuple):
    """Some unlabelled rows that stand for all."""

    scores: Scores
    weight: Floats
    prevalence: float
    chance: Floats
    """That a row is positive."""
    chance_if_good: Floats
    """The same, were the model a good one whose flags are about as many as the positives."""
    worth: Floats
    """Of its label: the standard deviation of what that adds to the aim."""

    @classmethod
    def of(cls, parts: Parts[Scores], aim: Aim, prevalence: float | None) -> Self:
        urns = Urns(parts, aim.side_of, aim.sides)
        sizes = np.minimum(urns.rows, _PILOT_ROWS // aim.sides)
        _, side, scores = urns.draw(sizes, np.random.default_rng(0))
        weight = urns.rows[side] / sizes[side]
        flagged = [side >> model & 1 for model in range(aim.models)]
        if prevalence is None:
            share = float(np.mean([weight @ own for own in flagged]) / weight.sum())
            prevalence, if_good = _prevalences(share)
        else:
            if_good = prevalence
        ranks = [_Ranks.of(score, weight) for score in scores]
        votes = [1 / aim.models] * aim.models + [_GUIDE_VOTES] * (len(ranks) - aim.models)
        normal = np.average(special().ndtri([each.above for each in ranks]), axis=0, weights=votes)
        chance = _chances(normal, weight, prevalence, _FAIR)
        if aim.metric.family == "counts":
            each = [_on_counts(aim.metric, own, weight, chance) for own in flagged]
        else:
            each = [_ON_AREAS[aim.metric.name](own, weight * chance) for own in ranks[: aim.models]]
        # The guess takes two models to be equally good, and they will not be.
        effect = np.abs(each[0] - sum(each[1:])) + _USUAL_DIFFERENCE * np.abs(each).mean(axis=0)
        effect = effect / effect.max() if effect.max() > 0 else np.ones(len(effect))
        spread = np.sqrt(chance * (1 - chance) + _SURPRISES * min(prevalence, 1 - prevalence))
        chance_if_good = _chances(normal, weight, if_good, _GOOD)
        return cls(scores, weight, prevalence, chance, chance_if_good, effect * spread)


def distinct_scores(score: Array) -> tuple[Array, Ints]:
    """The distinct scores, falling, and each row's place among them."""
    order, place = falling_order(score), np.empty(len(score), np.intp)
    starts = block_starts(falling := score[order])
    place[order] = run_numbers(starts, len(score))
    return falling[starts], place


def _prevalences(flagged: float) -> tuple[float, float]:
    """The share of positives if a fair model flags that share of rows, and if a good one does."""
    if not 0 < flagged < 1:
        return _RARE, _RARE
    # A fair model is seldom cut so low that it flags as many rows as there are positives.
    return 1.5 * flagged / (1 + flagged / 2), flagged


class _Ranks(NamedTuple):
    place: Ints
    """Each row's among the distinct scores, from the highest."""
    weight: Array
    """At each of those."""

    @classmethod
    def of(cls, score: Array, weight: Floats) -> Self:
        place = distinct_scores(score)[1]
        return cls(place, np.bincount(place, weight))

    @property
    def above(self) -> Floats:
        """For each row, the share of all that outrank it, with half of those that tie."""
        return np.asarray((self.weight.cumsum() - self.weight / 2) / self.weight.sum())[self.place]


def _chances(normal: Floats, weight: Floats, prevalence: float, steepness: float) -> Floats:
    """A logistic curve, whose intercept is sought between -40 and 40 to give that prevalence."""
    against = np.exp(steepness * normal)

    def chances(level: Floats) -> Floats:
        return np.asarray(1 / (1 + against * np.exp(40 - 80 * level)))

    positives = prevalence * weight.sum()
    return chances(largest_share(lambda at: (weight * chances(at)).sum() < positives, 1, 12))


def _on_counts(metric: Metric, flagged: Ints, weight: Floats, chance: Floats) -> Floats:
    """How far a row moves the metric by being positive and not negative."""
    (fn, tp), (tn, fp) = (np.bincount(flagged, weight * x, 2) for x in (chance, 1 - chance))
    slope = gradient(metric.formula, np.array(Counts(tp, fp, fn, tn))[:, None], np.ones((4, 1)))
    return np.asarray(np.where(flagged, slope[TP] - slope[FP], slope[FN] - slope[TN]))


def _on_average_precision(ranks: _Ranks, positives: Floats) -> Floats:
    gained, flagged = np.bincount(ranks.place, positives), ranks.weight.cumsum()
    precision, from_here = gained.cumsum() / flagged, (gained / flagged)[::-1].cumsum()[::-1]
    return np.asarray((precision - np.average(precision, weights=gained) + from_here)[ranks.place])


def _on_roc_auc(ranks: _Ranks, positives: Floats) -> Floats:
    return np.asarray(np.average(ranks.above, weights=positives) - ranks.above)


_ON_AREAS = {"average_precision": _on_average_precision, "roc_auc": _on_roc_auc}
AREA_AIMS = [*_ON_AREAS]
