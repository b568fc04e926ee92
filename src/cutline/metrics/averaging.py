"""From each label's counts to one number, under `average` and `zero_division`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cutline.errors import InputError
from cutline.formulas.classes import mean_terms
from cutline.formulas.counts import Counts, ratio
from cutline.metrics.alerts import warn, warn_undefined
from cutline.metrics.columns import ArrayLike
from cutline.metrics.multiclass import Multiclass
from cutline.metrics.multilabel import Multilabel
from cutline.metrics.options import (
    AVERAGES,
    check_choice,
    checked_label_list,
    checked_pos_label,
    is_within,
    refuse,
)
from cutline.metrics.pairs import read_pairs
from cutline.types import Array, Label, Values

_AVERAGES = ("binary", *AVERAGES)


class Score(NamedTuple):
    """A count metric, under its name in `warn_for`, and what is missing where it is undefined."""

    name: str
    formula: Callable[[Counts], Values]
    lacks: str


class Averaging(NamedTuple):
    """Counts that are ready to score, and how to average over their last axis."""

    counts: Counts
    average: str | None
    weights: Array | None = None

    @classmethod
    def read(
        cls,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        labels: ArrayLike | None,
        pos_label: Any,
        average: str | None,
        sample_weight: ArrayLike | None,
    ) -> "Averaging":
        check_choice("average", average, _AVERAGES)
        positive = checked_pos_label(pos_label)
        wanted = None if labels is None else checked_label_list(labels)
        pairs = read_pairs(y_true, y_pred, sample_weight)
        if average == "binary":
            if isinstance(pairs, Multilabel):
                raise InputError(
                    "average='binary' does not fit a multilabel matrix. "
                    "Pass average='macro', 'micro', 'weighted', 'samples' or None."
                )
            return cls(pairs.of_positive(positive), average)
        if positive not in (None, 1):
            warn(
                f"pos_label={pos_label!r} has no effect with average={average!r}. "
                f"To score that class alone, pass labels=[{pos_label!r}]."
            )
        if average == "samples":
            return cls(counts_by_row(pairs, wanted), average, pairs.weight)
        return cls.over_labels(pairs.of_labels(wanted)[1], average)

    @classmethod
    def over_labels(cls, counts: Counts, average: str | None) -> "Averaging":
        if average == "micro":
            return cls(Counts(*(cell.sum(axis=-1) for cell in counts)), average)
        return cls(counts, average, counts.tp + counts.fn if average == "weighted" else None)

    def score(self, score: Score, zero_division: Any, *, quiet: bool = False) -> Values:
        """The average, or each label's value where `average` is None."""
        stand_in = _stand_in(zero_division)
        values = score.formula(self.counts)
        if type(values) is float:
            return values
        defined = np.isfinite(values)
        if not defined.all():
            values = np.where(defined, values, stand_in)
            if zero_division == "warn" and not quiet:
                self._warn(score)
        if self.average in ("macro", "weighted", "samples"):
            values = mean(values, self.weights)
        return plain(values)

    def _warn(self, score: Score) -> None:
        where = "a row has no {} label" if self.average == "samples" else "a label has no {} row"
        warn_undefined(
            f"{score.name.capitalize()} is undefined where {where.format(score.lacks)}, and counts "
            "as 0 there. Set zero_division to choose the value and silence this warning."
        )


def counts_by_row(pairs: Multiclass | Multilabel, wanted: list[Label] | None) -> Counts:
    if not isinstance(pairs, Multilabel):
        raise InputError("Scoring each sample needs multilabel matrices, not one label per row.")
    return pairs.of_rows(wanted)


def mean(values: Array, weights: Array | None = None) -> Values:
    """The mean over the last axis, skipping NaN. Weights that sum to zero count equally."""
    if weights is None and not np.isnan(total := values.sum(axis=-1)).any():
        return ratio(total, values.shape[-1])
    terms, shares = mean_terms(values, 1.0 if weights is None else weights)
    total = shares.sum(axis=-1)
    average = ratio(terms.sum(axis=-1), total)
    return average if weights is None or total.all() else np.where(total, average, mean(values))


def plain(values: Values) -> Values:
    """One number as a built-in float, and several as they are."""
    return values if isinstance(values, np.ndarray) and values.ndim else float(values)


def _stand_in(zero_division: Any) -> float:
    if isinstance(zero_division, str) and zero_division == "warn":
        return 0.0
    if not is_within(zero_division, 0, 1, or_nan=True) or 0 < zero_division < 1:
        refuse("zero_division", zero_division, "'warn', 0, 1 or NaN")
    return float(zero_division)
