"""Average precision and ROC AUC with their uncertainty, as two folds over a ranking."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from cutline.formulas import areas as formulas
from cutline.formulas.counts import ratio
from cutline.summaries.ranking import GroupSums, Piece, Ranking, accumulate, sum_by_group
from cutline.summaries.tally import BySide
from cutline.types import Floats
from cutline.uncertainty.estimates import Estimates, score_interval, small_sample_factor
from cutline.uncertainty.influence import finite_or_zero
from cutline.uncertainty.sampling import Sampling

AREAS = ("average_precision", "roc_auc")
_TINY = np.finfo(np.float64).tiny

ScoreInfluence: TypeAlias = list[BySide]
"""For each metric: how a row of unit weight at each entry moves it."""


class Areas(NamedTuple):
    """Both areas in each group. The first axis of `values` runs as `AREAS` does."""

    values: Floats
    rows: Floats
    """The effective number of independent positives, and of negatives."""
    sizes: Floats
    """For each area: those of the smaller class, or fewer where heavy rows may have gone unseen."""
    biases: Floats
    """Average precision is too high by as much as each positive counts itself as a hit."""
    sampled: Floats
    """The effective positives, were they sampled as thinly as the negatives."""
    totals: Floats
    """The weight of the positives, and of the negatives."""

    @classmethod
    def of(
        cls, ranking: Ranking, sampling: Sampling, rows: Floats | None = None
    ) -> tuple[Self, list[Floats]]:
        """The areas, and for each piece what `influence` needs to know of the pieces below it."""
        upward = [GroupSums(g[::-1], sums[:, ::-1]) for g, sums in ranking.fold(_sums)[::-1]]
        (_, _, precision, misordered, own), below = accumulate(upward, ranking.groups)
        totals, squares = ranking.totals.astype(np.float64), ranking.squares
        values = [formulas.average_precision(precision, totals[0])]
        values.append(formulas.roc_auc(misordered, *totals))
        rows = ratio(totals**2, squares) if rows is None else rows
        unseen = sampling.unseen(*(np.vstack([sums, 0 * sums]) for sums in (totals, squares)))
        few = np.minimum(rows, ratio(totals, unseen[:2]))
        sizes = np.array([np.fmin(*few), np.minimum(*few)])
        biases = np.array([ratio(own, totals[0]), 0 * own])
        sampled = np.fmin(*rows) * np.fmin(ratio(*ratio(squares, totals)), 1)
        return cls(np.clip(values, 0, 1), rows, sizes, biases, sampled, totals), below[::-1]

    def influence(self, piece: Piece, below: Floats) -> ScoreInfluence:
        steps = _float_steps(piece)
        _, precision, *pulls = _pulls(steps)
        lift, drag = piece.running(pulls, below[:2], upward=True)
        per_row = finite_or_zero(ratio(1.0, piece.totals))
        positive, negative = map(piece.spread, per_row)
        as_positive, as_negative = map(piece.spread, per_row * small_sample_factor(self.rows))
        average_precision, roc_auc = map(piece.spread, finite_or_zero(self.values))
        lift += precision - average_precision
        drag *= -as_positive
        positives = (1 - roc_auc - formulas.negatives_above(steps) * negative) * as_positive
        tied = (formulas.positives_above(steps) * positive - roc_auc) * as_negative
        above = tied - steps.positives * (positive * as_negative / 2)
        return [BySide(lift * as_positive, drag, drag), BySide(positives, above, tied)]

    def estimates(self, variances: Floats, tail: float) -> dict[str, Estimates]:
        (precision, auc), (few, pairs) = self.values, self.sizes
        for_precision = score_interval(precision, variances[0], few, tail, bias=self.biases[0])
        # The top of the ranking may hold no sampled negative, though the population has some.
        sampled = score_interval(precision, variances[0], self.sampled, tail)
        # One row seldom costs AUC all that it could, so its size counts double. The interval
        # still leaves room for the rows that may have gone unseen.
        for_auc = score_interval(auc, variances[1], np.maximum(2 * pairs - 1, pairs), tail)
        unseen = score_interval(auc, 0 * variances[1], pairs, tail)
        low = np.fmin(for_precision.low, sampled.low)
        found = for_precision._replace(low=low), for_auc.widened_to(unseen)
        return dict(zip(AREAS, found, strict=True))


def variances_of(
    ranking: Ranking, influence: Callable[..., ScoreInfluence], *each: Sequence[Any]
) -> Floats:
    """For independent rows. That of ROC AUC is DeLong's."""

    def within(piece: Piece, *own: Any) -> GroupSums:
        squares = {at: x * 1.0 for at, x in enumerate(piece.tally.sides) if np.count_nonzero(x)}
        terms = np.zeros((len(metrics := influence(piece, *own)), len(piece.tally.score)))
        for term, sides in zip(terms, metrics, strict=True):
            for at in squares:
                term += sides[at] ** 2 * squares[at]
        return sum_by_group(piece.tally, terms)

    return accumulate(ranking.fold(within, *each), ranking.groups)[0]


def _float_steps(piece: Piece) -> formulas.Steps:
    """Counted in integers, then converted once, since mixed arithmetic is slow."""
    return formulas.Steps(*(column.astype(np.float64, copy=False) for column in piece.steps()))


def _pulls(steps: formulas.Steps) -> tuple[Floats, Floats, Floats, Floats]:
    """The rows down to each score and their precision, and then how one more positive, or
    negative, above it moves its share of the area.
    """
    # The stops that rows are placed at may weigh nothing.
    flagged = np.maximum(steps.tp + steps.fp, _TINY)
    precision, exposure = steps.tp / flagged, steps.positives / flagged
    drag = exposure * precision
    return flagged, precision, exposure - drag, drag


def _sums(piece: Piece) -> GroupSums:
    steps = _float_steps(piece)
    flagged, precision, lift, drag = _pulls(steps)
    own = lift
    if piece.tally.positive_squares is not None:
        own = piece.tally.positive_squares * (1 - precision) / flagged
    terms = (steps.positives * precision, steps.positives * formulas.negatives_above(steps))
    return sum_by_group(piece.tally, (lift, drag, *terms, own))
