"""Average precision and ROC AUC with their uncertainty, as two folds over a ranking."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cutline.formulas import areas as formulas
from cutline.formulas.counts import ratio
from cutline.formulas.registry import AREAS
from cutline.summaries.ranking import GroupSums, Piece, Ranking, accumulate, sum_by_group
from cutline.types import Array, Floats
from cutline.uncertainty.entries import finite_or_zero
from cutline.uncertainty.estimates import Estimates, score_interval, small_sample_factor


@dataclass(frozen=True)
class Areas:
    """Both areas in each group. The first axis of `values` runs as `AREAS` does."""

    values: Floats
    sizes: Floats
    """The effective number of independent positives, and of negatives."""
    optimism: Floats
    """How much of the average precision comes from each positive counting itself as a hit."""
    negatives_kept: Floats
    """What a positive weighs as a share of what a negative does; at most 1."""

    @classmethod
    def of(cls, ranking: Ranking, sizes: Floats | None = None) -> tuple[Self, list[Floats]]:
        """The areas, and for each piece what `influence` needs to know of the pieces below it."""
        upward = [GroupSums(g[::-1], sums[:, ::-1]) for g, sums in ranking.fold(_sums)[::-1]]
        (_, _, precision, misordered, own), below = accumulate(upward, ranking.groups)
        totals = ranking.totals.astype(np.float64)
        values = np.array(
            [
                formulas.average_precision(precision, totals[0]),
                formulas.roc_auc(misordered, *totals),
            ]
        )
        sizes = ratio(totals**2, ranking.squares) if sizes is None else sizes
        kept = np.fmin(ratio(*ratio(ranking.squares, totals)), 1)
        return cls(np.clip(values, 0, 1), sizes, ratio(own, totals[0]), kept), below[::-1]

    def influence(self, piece: Piece, below: Floats) -> list[tuple[Floats, Floats]]:
        """For each area: how a positive, and a negative, of unit weight at each score moves it."""
        steps = _float_steps(piece)
        precision = formulas.step_precision(steps)
        lift, drag = (
            piece.running(term, carry, upward=True)
            for term, carry in zip(_pulls(steps, precision), below[:2], strict=True)
        )
        per_row = finite_or_zero(ratio(1.0, piece.totals))
        positive, negative = map(piece.spread, per_row)
        as_positive, as_negative = map(piece.spread, per_row * small_sample_factor(self.sizes))
        average_precision, roc_auc = map(piece.spread, finite_or_zero(self.values))
        return [
            ((precision - average_precision + lift) * as_positive, drag * -as_positive),
            (
                (1 - roc_auc - formulas.negatives_above(steps) * negative) * as_positive,
                (formulas.positives_above(steps) * positive - roc_auc) * as_negative,
            ),
        ]

    def size(self, name: str) -> Floats:
        """The independent units behind an area: those of the smaller class."""
        both = np.fmin if name == "average_precision" else np.minimum
        size: Floats = both(*self.sizes)
        return size

    def bias(self, name: str) -> Floats:
        return self.optimism * (name == "average_precision")

    def estimates(self, variances: Array | None, tail: float | None) -> dict[str, Estimates]:
        if variances is None or tail is None:
            return dict(zip(AREAS, map(Estimates.bare, self.values), strict=True))
        (precision, auc), (few, pairs) = self.values, map(self.size, AREAS)
        bias = self.bias("average_precision")
        for_precision = score_interval(precision, variances[0], few, tail, bias=bias)
        # The top of the ranking may hold no sampled negative, though the population has some.
        sampled = score_interval(precision, variances[0], few * self.negatives_kept, tail)
        # One row seldom costs AUC all that it could, so its size counts double. The interval
        # still leaves room for the rows that may have gone unseen.
        for_auc = score_interval(auc, variances[1], 2 * pairs - 1, tail)
        unseen = score_interval(auc, 0 * variances[1], pairs, tail)
        return {
            "average_precision": for_precision._replace(
                low=np.fmin(for_precision.low, sampled.low)
            ),
            "roc_auc": for_auc.widened_to(unseen),
        }


def area_estimates(ranking: Ranking, tail: float | None) -> dict[str, Estimates]:
    """Both areas for independent rows. ROC AUC's variance is DeLong's."""
    ranking = ranking.condensed()
    areas, below = Areas.of(ranking)
    if tail is None:
        return areas.estimates(None, None)

    def variances(piece: Piece, below: Floats) -> GroupSums:
        positives, negatives = piece.tally.squares
        pairs = areas.influence(piece, below)
        return sum_by_group(piece.tally, (positives * p**2 + negatives * n**2 for p, n in pairs))

    return areas.estimates(accumulate(ranking.fold(variances, below), ranking.groups)[0], tail)


def _float_steps(piece: Piece) -> formulas.Steps:
    """Counted in integers, then converted once, since mixed arithmetic is slow."""
    return formulas.Steps(*(column.astype(np.float64, copy=False) for column in piece.steps()))


def _pulls(steps: formulas.Steps, precision: Floats) -> tuple[Floats, Floats]:
    """How one more positive, or negative, above each score moves its share of the area."""
    exposure = steps.positives / (steps.tp + steps.fp)
    drag = exposure * precision
    return exposure - drag, drag


def _sums(piece: Piece) -> GroupSums:
    steps = _float_steps(piece)
    precision = formulas.step_precision(steps)
    lift, drag = _pulls(steps, precision)
    own = lift
    if piece.tally.positive_squares is not None:
        own = piece.tally.positive_squares * (1 - precision) / (steps.tp + steps.fp)
    terms = (steps.positives * precision, steps.positives * formulas.negatives_above(steps))
    return sum_by_group(piece.tally, (lift, drag, *terms, own))
