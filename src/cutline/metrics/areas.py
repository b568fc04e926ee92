"""Average precision and ROC AUC, for binary, multiclass and multilabel truth."""

import itertools
import math
from collections.abc import Callable
from functools import partial

import numpy as np

from cutline.errors import InputError
from cutline.formulas.counts import ratio
from cutline.inputs.arrays import as_column
from cutline.inputs.classes import listed
from cutline.inputs.labels import Labels, in_order
from cutline.kernels.blocks import dot
from cutline.kernels.coding import code_type
from cutline.metrics.alerts import ArgumentError, warn, warn_undefined
from cutline.metrics.columns import (
    ArrayLike,
    Indicator,
    as_floats,
    check_rows,
    is_sparse,
    read_scores,
    read_target,
    read_weights,
    row_count,
)
from cutline.metrics.multiclass import check_positive
from cutline.metrics.multilabel import column_sums
from cutline.metrics.options import (
    AVERAGES,
    check_choice,
    checked_label_list,
    checked_pos_label,
    is_within,
    refuse,
)
from cutline.metrics.ranking import (
    Area,
    by_column,
    one_against_one,
    partial_roc_area,
    precision_area,
    roc_area,
)
from cutline.types import Array, Floats, Label, Values


def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    pos_label: Label = 1,
    sample_weight: ArrayLike | None = None,
) -> Values:
    """Σ (Rₙ - Rₙ₋₁) Pₙ over the thresholds: the step-wise area under the PR curve, from 0 to 1."""
    check_choice("average", average, AVERAGES)
    if (positive := checked_pos_label(pos_label)) is None:
        refuse("pos_label", pos_label, "the positive label")
    truth, score, weight = _read(y_true, y_score, sample_weight)
    if isinstance(truth, Labels):
        labels = sorted(truth.present())
        if len(labels) <= 2:
            check_positive(positive, labels)
            value = precision_area(truth.among([positive]), as_column(score, "y_score"), weight)
            return float(_zero_without_positives(value))
        truth = _one_against_rest(truth, labels, score)
    if positive != 1:
        raise InputError("pos_label applies to two classes only. Leave it at 1.")
    return _averaged(precision_area, _zero_without_positives, truth, score, weight, average)


def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: str | None = "macro",
    sample_weight: ArrayLike | None = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: ArrayLike | None = None,
) -> Values:
    """The chance that a positive outranks a negative, a tie counting half, from 0 to 1.

    Of two labels, the greater is the positive one.
    """
    check_choice("average", average, AVERAGES)
    check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
    if max_fpr is not None and not (is_within(max_fpr, 0, 1) and max_fpr > 0):
        refuse("max_fpr", max_fpr, "a number above 0 and at most 1")
    wanted = None if labels is None else checked_label_list(labels)
    area: Area = roc_area
    if max_fpr is not None and max_fpr < 1:
        area = partial(partial_roc_area, max_fpr=float(max_fpr))
    truth, score, weight = _read(y_true, y_score, sample_weight)
    if isinstance(truth, Labels):
        found = sorted(truth.present())
        if len(found) <= 2 and (score.ndim == 1 or score.shape[1] == 2):
            value = area(truth.among(found[1:]), as_column(score, "y_score"), weight)
            return float(_nan_with_one_class(value))
        if area is not roc_area:
            raise InputError("max_fpr applies to two classes only. Leave it at None.")
        _check_strategy(multi_class, average, weight)
        classes = found if wanted is None else _checked_classes(wanted, found)
        truth = _one_against_rest(truth, classes, score)
        _check_probabilities(score)
        if multi_class == "ovo":
            values, rows = one_against_one(truth, score)
            return _mean(_nan_with_one_class(values), rows if average == "weighted" else None)
    return _averaged(area, _nan_with_one_class, truth, score, weight, average)


def _read(
    y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[Labels | Indicator, Array, Floats | None]:
    if is_sparse(y_true):
        raise ArgumentError("y_true is sparse. Pass y_true.toarray().")
    truth, score = read_target(y_true, "y_true"), read_scores(y_score)
    check_rows("y_score", len(score), row_count(truth))
    return truth, score, as_floats(read_weights(sample_weight, len(score)))


def _one_against_rest(truth: Labels, classes: list[Label], score: Array) -> Indicator:
    if score.shape[1:] != (len(classes),):
        raise InputError(
            f"y_score has the shape {score.shape} for {len(classes):,} classes. "
            "Pass one column per class, in the sorted order of the labels."
        )
    codes = truth.recode(dict(zip(classes, itertools.count())))
    return (np.arange(len(classes), dtype=code_type(len(classes)))[:, None] == codes).T


def _averaged(
    area: Area,
    settle: Callable[[Values], Values],
    truth: Indicator,
    score: Array,
    weight: Floats | None,
    average: str | None,
) -> Values:
    """The `area` of each column, each row or all cells. `settle` deals with undefined ones."""
    if truth.shape != score.shape:
        raise InputError(
            f"y_score has the shape {score.shape} where {truth.shape} is needed: "
            "one column per class."
        )
    if average == "micro":
        per_cell = None if weight is None else weight.repeat(score.shape[1])
        return float(settle(area(truth.ravel(), score.ravel(), per_cell)))
    if average == "samples":
        return _mean(settle(by_column(area, truth.T, score.T, None)), weight)
    support = column_sums(truth, weight) if average == "weighted" else None
    if support is not None and not support.sum():
        return 0.0
    values = settle(by_column(area, truth, score, weight))
    return values if average is None else _mean(values, support)


def _mean(values: Array, weights: Array | None) -> float:
    """NaN spreads, unless it has no weight."""
    if weights is None:
        return float(ratio(values.sum(), len(values)))
    return float(ratio(dot(np.where(weights, values, 0), weights), weights.sum()))


def _zero_without_positives(values: Values) -> Values:
    if not _has_nan(values):
        return values
    warn("y_true has no positive row to find, so average precision counts as 0.")
    return np.nan_to_num(values)


def _nan_with_one_class(values: Values) -> Values:
    if _has_nan(values):
        warn_undefined("ROC AUC is undefined where y_true holds one class only, so it is NaN.")
    return values


def _has_nan(values: Values) -> bool:
    return math.isnan(values if isinstance(values, float) else values.sum())


def _check_strategy(multi_class: str, average: str | None, weight: Floats | None) -> None:
    if multi_class == "raise":
        raise InputError(
            "With more than two classes, pass multi_class='ovr' (each against the rest) "
            "or 'ovo' (each pair)."
        )
    if average == "samples" or (average, multi_class) == ("micro", "ovo"):
        raise InputError(f"average={average!r} does not fit {multi_class!r}. Try 'macro'.")
    if multi_class == "ovo" and average is None:
        raise NotImplementedError("'ovo' has no value per class. Pass 'macro' or 'weighted'.")
    if multi_class == "ovo" and weight is not None:
        raise InputError("'ovo' takes no sample_weight. Use multi_class='ovr'.")


def _checked_classes(classes: list[Label], found: list[Label]) -> list[Label]:
    if classes != in_order(set(classes)):
        raise InputError(
            "labels must be sorted, with none repeated, as the columns of y_score are."
        )
    if unknown := set(found).difference(classes):
        raise InputError(f"y_true holds {listed(sorted(unknown))}, which labels lacks.")
    return classes


def _check_probabilities(score: Array) -> None:
    sums = np.einsum("ij->i", score)
    if not np.allclose(1, [sums.min(), sums.max()]):
        raise InputError("With more than two classes, each row of y_score must sum to 1.")
