"""Curves: a value at each distinct score, a row being flagged when score >= threshold."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cutline.errors import InputError
from cutline.formulas import counts as formulas
from cutline.formulas.counts import Counts, ratio
from cutline.inputs.arrays import as_column
from cutline.inputs.classes import listed
from cutline.inputs.labels import Labels
from cutline.kernels.blocks import blocks, dot
from cutline.kernels.sweeping import count_by_score, joined, weighed_stretches
from cutline.metrics.alerts import warn, warn_undefined
from cutline.metrics.pairs import SWEEPABLE, Multiclass
from cutline.metrics.validation import (
    as_floats,
    check_flag,
    checked_pos_label,
    encode_complete,
    implied_positive,
    read_numbers,
    read_score_column,
    read_scores,
    read_target,
    read_weights,
    refuse,
)
from cutline.types import Array, ArrayLike, Bools, Floats, Label


class CurvePoints(NamedTuple):
    """The positives and negatives at or above each threshold, by falling threshold."""

    thresholds: Array
    tp: Array
    fp: Array

    @classmethod
    def of(cls, truth: Bools, score: Array, weight: Floats | None) -> "CurvePoints":
        if weight is not None:
            return cls(*joined(list(weighed_stretches(truth, score, weight))))
        thresholds, tp, fp = count_by_score(truth, score)
        return cls(thresholds, tp.cumsum(out=tp), fp.cumsum(out=fp))

    def from_origin(self) -> "CurvePoints":
        """With a first point at an infinite threshold, where nothing is flagged."""
        starts = zip((np.inf, 0, 0), self, strict=True)
        return CurvePoints(
            *(np.concatenate([[first], rest], dtype=np.float64) for first, rest in starts)
        )

    def keeping(self, inner: Bools) -> "CurvePoints":
        """The two ends, and the points between them that are marked."""
        if len(self.tp) <= 2:
            return self
        kept = np.concatenate([[True], inner, [True]]).nonzero()[0]
        return CurvePoints(*(column.take(kept) for column in self))

    def without_flats(self) -> "CurvePoints":
        """Without the points inside a stretch that gains no positive."""
        gains = self.tp[1:] != self.tp[:-1]
        return self.keeping(gains[1:] | gains[:-1])

    def without_even_steps(self) -> "CurvePoints":
        """Without the points whose steps in and out are the same."""
        up, along = self.tp[1:] - self.tp[:-1], self.fp[1:] - self.fp[:-1]
        return self.keeping((up[1:] != up[:-1]) | (along[1:] != along[:-1]))


class ThresholdMatrices(Multiclass):
    """The 0/1 confusion matrix at each threshold."""

    def __init__(self, points: CurvePoints, labels: list[Label], weight: Array | None) -> None:
        tp, fp, fn, tn = Counts.from_running(points.tp, points.fp)
        # With the thresholds last in memory, sums over the classes run at full speed.
        self.cells = np.moveaxis(np.array([[tn, fp], [fn, tp]]), -1, 0)
        self.values, self.labels, self.weight = [0, 1], labels, weight

    def matrix(self) -> tuple[list[Label], Array]:
        return self.values, self.cells

    def true_labels(self) -> list[Label]:
        return self.labels


def confusion_matrix_at_thresholds(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
) -> tuple[Array, Array, Array, Array, Array]:
    """TN, FP, FN and TP in float64 at each distinct score, then those scores, falling."""
    thresholds, tp, fp = _read(y_true, y_score, pos_label, sample_weight)[1]
    tp, fp, fn, tn = Counts.from_running(tp.astype(np.float64), fp.astype(np.float64))
    return tn, fp, fn, tp, thresholds


def precision_recall_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """Precision, recall and rising thresholds. A last point, (1, 0), has no threshold."""
    check_flag("drop_intermediate", drop_intermediate)
    points = _read(y_true, y_score, pos_label, sample_weight)[1]
    if drop_intermediate:
        points = points.without_flats()
    thresholds, tp, fp = (column[::-1] for column in points)
    precision, recall = np.empty(len(tp) + 1), np.empty(len(tp) + 1)
    precision[-1], recall[-1] = 1, 0
    for block in blocks(len(tp)):
        values = formulas.precision(Counts(tp[block], fp[block]))
        if sample_weight is not None:
            values[~np.isfinite(values)] = 0  # Weights of both signs can cancel to 0 / 0.
        precision[:-1][block] = values
        recall[:-1][block] = ratio(tp[block], tp.item(0)) if tp[0] else 1
    if not tp[0]:
        warn("y_true has no positive row, so recall counts as 1 at every threshold.")
    return precision, recall, thresholds


def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = True,
) -> tuple[Array, Array, Array]:
    """False and true positive rates, from 0 to 1, and thresholds falling from infinity."""
    check_flag("drop_intermediate", drop_intermediate)
    points = _read(y_true, y_score, pos_label, sample_weight)[1]
    if drop_intermediate:
        points = points.without_even_steps()
    thresholds, tp, fp = points.from_origin()
    return _rate(fp, "negative"), _rate(tp, "positive"), thresholds


def det_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """False positive and false negative rates, from 0 to 1, and rising thresholds."""
    check_flag("drop_intermediate", drop_intermediate)
    labels, points = _read(y_true, y_score, pos_label, sample_weight)
    if len(labels) != 2:
        raise InputError(f"A DET curve needs two classes, but y_true holds {listed(labels)}.")
    points = points.from_origin()
    thresholds, tp, fp = points.without_flats() if drop_intermediate else points
    # Outside this span one rate is already 0 and the other can only be worse.
    span = slice(max(fp.searchsorted(0, "right") - 1, 0), tp.searchsorted(tp[-1]) + 1)
    fn = tp[-1] - tp[span]
    return ratio(fp[span], fp[-1])[::-1], ratio(fn, tp[-1])[::-1], thresholds[span][::-1]


def auc(x: ArrayLike, y: ArrayLike) -> float:
    """The area under a curve by the trapezoid rule. `x` must only rise or only fall."""
    x, y = as_column(read_numbers(x, "x"), "x"), as_column(read_numbers(y, "y"), "y")
    if not len(x) == len(y) >= 2:
        raise InputError(
            f"x has {len(x):,} values and y {len(y):,}. Pass two or more of each, alike."
        )
    falls = x[-1] < x[0]
    if np.count_nonzero(x[1:] > x[:-1] if falls else x[1:] < x[:-1]):
        raise InputError("x both rises and falls. Sort the points by x.")
    # Each height counts for half the distance between its neighbours, or to its one neighbour.
    area = y.item(0) * (x.item(1) - x.item(0)) + y.item(-1) * (x.item(-1) - x.item(-2))
    for block in blocks(len(x) - 2):
        area += dot(np.subtract(x[2:][block], x[:-2][block], dtype=np.float64), y[1:-1][block])
    return float(area / -2 if falls else area / 2)


def metric_at_thresholds(
    y_true: ArrayLike,
    y_score: ArrayLike,
    metric_func: Callable[..., Any],
    *,
    sample_weight: ArrayLike | None = None,
    metric_params: dict[str, Any] | None = None,
) -> tuple[Array, Array]:
    """`metric_func(y_true, y_score >= t)` at each distinct score t, then those scores, falling.

    With 0/1 labels and one of this package's count metrics, one sort serves every threshold.
    """
    if not callable(metric_func):
        refuse("metric_func", metric_func, "a function of y_true and y_pred")
    if not isinstance(metric_params, dict | None):
        refuse("metric_params", metric_params, "a dict of keyword arguments")
    # The labels go to the metric as they are, since it alone knows which it accepts.
    truth = as_column(np.asarray(y_true), "y_true")
    if truth.dtype.kind == "f":
        truth = read_scores(truth, "y_true")
    labels = encode_complete(truth, "y_true")
    score = read_score_column(y_score, len(truth))
    weight = as_floats(read_weights(sample_weight, len(truth)))
    if weight is not None:
        columns = truth, labels.codes, score, weight
        truth, codes, score, weight = (column[weight != 0] for column in columns)
        labels = Labels(codes, labels.values)
    metric = partial(metric_func, **(metric_params or {}))
    sweeps = metric.func in SWEEPABLE and not metric.args and "sample_weight" not in metric.keywords
    if weight is not None:
        metric = partial(metric, sample_weight=weight)

    def at(thresholds: Array) -> Array:
        return np.asarray([metric(truth, (score >= t).astype(np.int32)) for t in thresholds])

    found = labels.present()
    points = CurvePoints.of(labels.among([1]), score, weight)
    if not (sweeps and {0, 1}.issuperset(found) and len(points.tp) > 1):
        return at(points.thresholds), points.thresholds
    values = metric(ThresholdMatrices(points, found, weight), None)
    if isinstance(values, tuple):
        values = np.stack(np.broadcast_arrays(*values), axis=1)
    if 0 not in found:
        # The lowest threshold then leaves no 0 on either side, which changes the list of classes.
        values = np.concatenate([values[:-1], at(points.thresholds[-1:])])
    return values, points.thresholds


def _read(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: Any, sample_weight: ArrayLike | None
) -> tuple[list[Label], CurvePoints]:
    """The labels that occur, and the curve of the positive one against the rest."""
    positive = checked_pos_label(pos_label)
    truth = read_target(y_true, "y_true")
    if not isinstance(truth, Labels):
        raise InputError("A curve needs one label per row. Pass one column of y_true at a time.")
    labels = truth.present()
    if positive is None:
        positive = implied_positive(labels)
    score = read_score_column(y_score, len(truth.codes))
    weight = as_floats(read_weights(sample_weight, len(score)))
    return labels, CurvePoints.of(truth.among([positive]), score, weight)


def _rate(flagged: Floats, side: str) -> Floats:
    if flagged[-1] > 0:
        flagged /= flagged[-1]
        return flagged
    warn_undefined(f"y_true has no {side} row, so the rate of flagged {side}s is NaN.")
    return np.full(len(flagged), np.nan)
