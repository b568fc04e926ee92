"""The summary of scored rows."""

from functools import cache, cached_property, partial
from itertools import compress
from typing import Any, Self

import numpy as np

from cutline.errors import InputError
from cutline.formulas import areas
from cutline.formulas.counts import Counts
from cutline.formulas.registry import TABULATED
from cutline.inputs.arrays import is_bfloat16
from cutline.inputs.checks import checked_scores
from cutline.inputs.classes import Sides, agreed_positive, binary_sides, listed, spelling
from cutline.inputs.summarised import summarised
from cutline.summaries.confusion import Confusion
from cutline.summaries.crosstab import Crosstab
from cutline.summaries.isotonic import isotonic_fit, rates
from cutline.summaries.parts import Columns
from cutline.summaries.pile import Pile
from cutline.summaries.ranking import Piece, Ranking
from cutline.summaries.short_batches import Unreduced, class_numbers, merged, short_numbers
from cutline.summaries.tally import Tally
from cutline.summaries.thresholds import checked_threshold, flags, to_bfloat16
from cutline.types import Array, Label


class Curve:
    """The distinct scores of a binary classifier, with the positives and negatives at each.

    `a + b` and `sum(curves)` give the curve of all the rows, exactly. `positive` may be left out
    for 0/1, -1/1, true/false and yes/no. A batch may hold one class, or no rows. `ignore` and
    `flatten` are as in `Predictions`, but a summary has no units: its intervals take the items to
    be independent.
    """

    def __init__(
        self,
        *,
        truth: Any,
        score: Any,
        positive: Label | None = None,
        weight: Any = None,
        ignore: Any = None,
        flatten: bool = False,
    ) -> None:
        self.is_bfloat16 = is_bfloat16(score)
        part: Tally | Unreduced
        if (
            positive is weight is ignore is None
            and not flatten
            and (marks := class_numbers(truth, 2)) is not None
            and (scores := short_numbers(score)) is not None
            and len(marks) == len(scores)
            and scores.dtype.kind != "b"
        ):
            part = Unreduced(marks.astype(np.bool), scores)
            self.rows, self.positive_rows = len(marks), int(np.count_nonzero(part.truth))
            found = self.positive_rows < self.rows, self.positive_rows > 0
            self.sides = _plain_sides(*found, marks.dtype.kind == "b")
        else:
            if getattr(score, "ndim", 1) == 2 and score.shape[1] > 1 and not flatten:
                raise InputError(
                    f"score has the shape {tuple(score.shape)}, but a Curve takes one score a row. "
                    "For a score per class, add up Predictions(truth=..., score=...) instead."
                )
            given = {"truth": truth, "score": score, "weight": weight}
            labels, scores, weights = summarised(given, checked_scores, ignore, flatten)
            self.sides = binary_sides(labels.present(), positive, "truth", partial=True)
            is_positive = labels.among(self.sides.positives)
            self.rows, self.positive_rows = len(scores), int(np.count_nonzero(is_positive))
            part = Tally.of(is_positive, scores, weights)
        self._pile = Pile([part], _size, _merge_parts)

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Curve):
            return NotImplemented
        total = object.__new__(type(self))
        total.sides = _joined_sides(self.sides, other.sides)
        total.is_bfloat16 = self.is_bfloat16 or other.is_bfloat16
        total.rows = self.rows + other.rows
        total.positive_rows = self.positive_rows + other.positive_rows
        total._pile = self._pile + other._pile
        return total

    def __radd__(self, other: int) -> Self:
        return self if other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Curve):
            return NotImplemented
        same_class = spelling(self.positive) == spelling(other.positive)
        return same_class and all(map(np.array_equal, self.tally[:3], other.tally[:3]))

    def __repr__(self) -> str:
        scores = len(self.tally.score)
        return f"<Curve of {self.rows:,} rows, {scores:,} scores, positive={self.positive!r}>"

    @cached_property
    def tally(self) -> Tally:
        return _reduced(self._pile.whole())

    @property
    def positive(self) -> Label:
        return self.sides.positive

    @property
    def thresholds(self) -> Array:
        """The distinct scores, falling."""
        return self.tally.score.copy()

    @property
    def average_precision(self) -> float:
        """The step-wise area under the PR curve; NaN without positives."""
        steps = self._piece().steps()
        total = steps.positives @ areas.step_precision(steps)
        return float(areas.average_precision(total, steps.positives.sum()))

    @property
    def roc_auc(self) -> float:
        """The chance that a positive outranks a negative, ties counting half; NaN for one class."""
        steps = self._piece().steps()
        misordered = steps.positives @ areas.negatives_above(steps)
        return float(areas.roc_auc(misordered, steps.positives.sum(), steps.negatives.sum()))

    @property
    def miscalibration(self) -> float:
        """The Brier score less that of the isotonic fit; NaN unless there are probabilities."""
        tally = self.tally
        if not len(tally.score) or tally.score[-1] < 0 or tally.score[0] > 1:
            return np.nan
        ranking = Ranking.of(tally)
        fit = isotonic_fit(ranking)
        least = fit._replace(score=rates(fit)).squared_error()
        excess = sum(ranking.fold(lambda piece: piece.tally.squared_error())) - least
        return max(excess / float(ranking.totals.sum()), 0.0)

    def table(self) -> Columns:
        """Aligned columns, one row per distinct score: threshold, the counts and the metrics."""
        return threshold_table(self._piece())

    def at(self, threshold: float) -> Confusion:
        """The confusion matrix of `score >= threshold`."""
        tally, labels = self.tally, (self.sides.negative, self.positive)
        threshold = checked_threshold(threshold)
        threshold = to_bfloat16(threshold) if self.is_bfloat16 else threshold
        flagged = np.count_nonzero(flags(tally.score, threshold))

        def cells(positives: Array, negatives: Array) -> Array:
            sides = (negatives, positives)
            return np.array([[side[flagged:].sum(), side[:flagged].sum()] for side in sides])

        table = Crosstab.from_dense(cells(tally.positives, tally.negatives), cells(*tally.squares))
        return Confusion.from_table(labels, table, self.positive, self.rows)

    def checked_sides(self) -> Sides:
        """The two classes, now that no batch is to come: a named positive must have matched."""
        return binary_sides(self.sides.negatives + self.sides.positives, self.positive, "truth")

    def _piece(self) -> Piece:
        tally = self.tally
        totals = np.array([[side.cumsum()[-1:].sum()] for side in tally.amounts[:2]])
        return Piece(tally, np.zeros(2, totals.dtype), totals)


def threshold_table(piece: Piece) -> Columns:
    """The counts and the metrics with each of a piece's scores as the threshold."""
    occupied = np.flatnonzero(piece.tally.positives + piece.tally.negatives)
    counts = Counts(*(cell[occupied] for cell in piece.counts()))
    metrics = {metric.name: metric.formula(counts) for metric in TABULATED}
    return {"threshold": piece.tally.score[occupied], **counts._asdict(), **metrics}


def _size(part: Tally | Unreduced) -> int:
    return len(part[0])


def _reduced(part: Tally | Unreduced) -> Tally:
    return Tally.of(*part) if isinstance(part, Unreduced) else part


def _merge(tallies: Any) -> Tally:
    # An empty batch must not change the type of the scores.
    return Tally.merged([tally for tally in tallies if len(tally.score)] or tallies[:1])


_merge_parts = partial(merged, _reduced, _merge)


@cache
def _plain_sides(has_negative: bool, has_positive: bool, as_booleans: bool) -> Sides:
    labels = compress((False, True) if as_booleans else (0, 1), (has_negative, has_positive))
    return binary_sides([*labels], None, "truth", partial=True)


def _joined_sides(first: Sides, second: Sides) -> Sides:
    if first == second or not (second.negatives or second.positives):
        return first
    if not (first.negatives or first.positives):
        return second
    agreed_positive([first.positive, second.positive], "curves")
    labels = {*first.negatives, *first.positives, *second.negatives, *second.positives}
    joined = binary_sides(labels, first.positive, "The sum of the curves", partial=True)
    if set(joined.positives) != {*first.positives, *second.positives}:
        raise InputError(
            f"The curves spell the classes differently: {listed(labels)}. Use one spelling."
        )
    return joined
