"""One record per metric. Options, reports, help, the reference and the law tests all read it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from cutline.formulas import areas, classes, counts, means

FamilyName = Literal[
    "counts",
    "class counts",
    "ranking",
    "class ranking",
    "at target",
    "partial area",
    "means",
    "calibration",
    "reviews",
]
"""How a metric is worked out from rows: see `analysis.families`."""


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    family: FamilyName
    formula: Callable[..., Any]
    meaning: str
    undefined_when: str = "there are no rows"
    range: tuple[float, float] = (0, 1)
    higher_is_better: bool = True
    needs: Literal["answers", "scores", "probabilities"] = "answers"
    tasks: tuple[str, ...] = ("binary",)
    aliases: tuple[str, ...] = ()
    reported: bool = False
    """Whether a report holds it without being asked."""
    averaged: bool = False
    """Whether many classes have it each, and as averages. Its formula may not use `tn`."""
    largest_step: float = 1.0
    """The most that one row can add, times the number of rows. A pass allows for such a row."""
    fewest_classes: int = 0
    may_be_infinite: bool = False
    """Whether it is undefined for a model that is too good, and not only for a broken one."""
    same_as: str = ""
    """A reported metric that it always equals in its task, and is not worked out apart from."""

    @property
    def best(self) -> float:
        return self.range[self.higher_is_better]


_NO_POSITIVE = "no row is positive"
_NO_NEGATIVE = "no row is negative"
ONE_CLASS = "the rows are all of one class"
_ALL_ALIKE = "the truths or the predictions are all alike"
_ALL_TRUE_NEGATIVES = "no row is positive or flagged"
_ALL_ONE_CLASS = "every truth and prediction is one class"
_MANY = ("multiclass",)
_ONE_CLASS_A_ROW = ("binary", "multiclass")

# A name may have a record for each task. Reports list the metrics in this order.
# fmt: off
METRICS = (
    Metric("precision", "Precision", "counts", counts.precision, "flagged rows that are positive",
           "no row is flagged", aliases=("ppv",), reported=True, averaged=True),
    Metric("recall", "Recall", "counts", counts.recall, "positives that are flagged",
           _NO_POSITIVE, aliases=("sensitivity", "tpr"), reported=True, averaged=True),
    Metric("f1", "F1", "counts", counts.f1, "harmonic mean of precision, recall",
           _ALL_TRUE_NEGATIVES, aliases=("dice",), reported=True, averaged=True),
    Metric("fbeta", "F-beta", "counts", counts.f1, "F-score with recall counted `beta` times",
           _ALL_TRUE_NEGATIVES, averaged=True),
    Metric("specificity", "Specificity", "counts", counts.specificity,
           "negatives that are left alone", _NO_NEGATIVE, aliases=("tnr",), reported=True),
    Metric("accuracy", "Accuracy", "counts", counts.accuracy, "rows that are right",
           tasks=_ONE_CLASS_A_ROW, reported=True),
    Metric("accuracy", "Exact match", "counts", counts.accuracy, "rows right on every label",
           tasks=("multilabel",), reported=True),
    Metric("balanced_accuracy", "Balanced accuracy", "counts", counts.balanced_accuracy,
           "mean of recall and specificity", ONE_CLASS, reported=True),
    Metric("balanced_accuracy", "Balanced accuracy", "class counts", classes.Average(counts.recall),
           "mean of the classes' recalls", tasks=_MANY, reported=True, same_as="macro_recall"),
    Metric("mcc", "MCC", "counts", counts.mcc, "correlation with the truth", _ALL_ALIKE,
           range=(-1, 1), reported=True),
    Metric("mcc", "MCC", "class counts", classes.mcc, "correlation with the truth", _ALL_ALIKE,
           range=(-1, 1), tasks=_MANY, reported=True),
    Metric("fpr", "False positive rate", "counts", counts.false_positive_rate,
           "negatives that are flagged", _NO_NEGATIVE, higher_is_better=False),
    Metric("npv", "NPV", "counts", counts.negative_predictive_value,
           "unflagged rows that are negative", "every row is flagged"),
    Metric("jaccard", "Jaccard", "counts", counts.jaccard, "overlap of flags and positives",
           _ALL_TRUE_NEGATIVES, aliases=("iou",), averaged=True),
    Metric("youden", "Youden's J", "counts", counts.youden, "recall + specificity - 1",
           ONE_CLASS, range=(-1, 1)),
    Metric("flagged", "Flagged", "counts", counts.flagged, "rows that are flagged",
           higher_is_better=False),
    Metric("reviewed", "Reviewed", "reviews", counts.flagged, "rows that go to a person",
           higher_is_better=False, tasks=_ONE_CLASS_A_ROW),
    Metric("lift", "Lift", "counts", counts.lift, "precision over prevalence",
           "no row is flagged, or none is positive", range=(0, math.inf)),
    Metric("kappa", "Cohen's kappa", "counts", counts.kappa, "accuracy beyond chance",
           _ALL_ONE_CLASS, range=(-1, 1)),
    Metric("kappa", "Cohen's kappa", "class counts", classes.Cohen(), "accuracy beyond chance",
           _ALL_ONE_CLASS, range=(-1, 1), tasks=_MANY),
    Metric("positive_likelihood_ratio", "LR+", "counts",
           partial(counts.finite, counts.positive_likelihood_ratio), "recall over FPR",
           "no negative is flagged, or no row is positive", range=(0, math.inf),
           may_be_infinite=True),
    Metric("negative_likelihood_ratio", "LR-", "counts",
           partial(counts.finite, counts.negative_likelihood_ratio), "miss rate over specificity",
           "every negative is flagged, or no row is positive", range=(0, math.inf),
           higher_is_better=False),
    Metric("average_precision", "Average precision", "ranking", areas.average_precision,
           "area under the PR curve", _NO_POSITIVE, needs="scores", aliases=("ap",),
           reported=True, averaged=True),
    Metric("roc_auc", "ROC AUC", "ranking", areas.roc_auc, "0.5 by chance",
           ONE_CLASS, needs="scores", aliases=("auc",), reported=True, averaged=True),
    Metric("brier", "Brier score", "means", means.brier, "squared error of the probability",
           higher_is_better=False, needs="probabilities", reported=True),
    Metric("brier", "Brier score", "means", means.brier, "squared error, summed over classes",
           range=(0, 2), largest_step=2, higher_is_better=False, needs="probabilities",
           tasks=_MANY, reported=True),
    Metric("log_loss", "Log loss", "means", means.log_loss, "-log of the truth's probability",
           range=(0, math.inf), higher_is_better=False, needs="probabilities",
           largest_step=means.LARGEST_LOG_LOSS, tasks=_ONE_CLASS_A_ROW, reported=True),
    Metric("miscalibration", "Miscalibration", "calibration", means.miscalibration,
           "Brier score that recalibrating saves", higher_is_better=False, needs="probabilities"),
    Metric("top_5_accuracy", "Top-5 accuracy", "means", partial(means.in_top, 5),
           "true class among the 5 best; any number works", needs="scores", tasks=_MANY,
           fewest_classes=6),
)
# fmt: on

TABULATED = [
    metric
    for metric in METRICS
    if metric.family == "counts" and "binary" in metric.tasks
    if metric.reported or metric.name == "fpr"
]
"""The columns of a threshold table."""
