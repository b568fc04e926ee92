"""One record per metric. Options, reports, the reference page and the law tests all read it."""

from collections.abc import Callable
from dataclasses import dataclass

from cutline.errors import InputError
from cutline.formulas import counts as formulas
from cutline.formulas.counts import Counts
from cutline.types import Values


@dataclass(frozen=True)
class Metric:
    """A function of a 2 x 2 table, and what to tell people about it."""

    name: str
    title: str
    formula: Callable[[Counts], Values]
    meaning: str
    undefined_when: str
    lowest: float = 0.0
    higher_is_better: bool = True


_NO_POSITIVE = "no row is positive"
_NO_NEGATIVE = "no row is negative"
_ONE_CLASS = "the rows are all of one class"
_ALL_TRUE_NEGATIVES = "no row is positive or flagged"

# fmt: off
METRICS = {metric.name: metric for metric in [
    Metric("precision", "Precision", formulas.precision,
           "flagged rows that are positive", "no row is flagged"),
    Metric("recall", "Recall", formulas.recall,
           "positives that are flagged", _NO_POSITIVE),
    Metric("f1", "F1", formulas.f1,
           "harmonic mean of precision, recall", _ALL_TRUE_NEGATIVES),
    Metric("specificity", "Specificity", formulas.specificity,
           "negatives that are left alone", _NO_NEGATIVE),
    Metric("accuracy", "Accuracy", formulas.accuracy,
           "rows that are right", "there are no rows"),
    Metric("balanced_accuracy", "Balanced accuracy", formulas.balanced_accuracy,
           "mean of recall and specificity", _ONE_CLASS),
    Metric("mcc", "MCC", formulas.mcc,
           "correlation with the truth", "the truths or the predictions are all alike", lowest=-1),
    Metric("fpr", "False positive rate", formulas.false_positive_rate,
           "negatives that are flagged", _NO_NEGATIVE, higher_is_better=False),
    Metric("npv", "NPV", formulas.negative_predictive_value,
           "unflagged rows that are negative", "every row is flagged"),
    Metric("jaccard", "Jaccard", formulas.jaccard,
           "overlap of flags and positives", _ALL_TRUE_NEGATIVES),
    Metric("youden", "Youden's J", formulas.youden,
           "recall + specificity - 1", _ONE_CLASS, lowest=-1),
]}
# fmt: on

REPORTED = ("precision", "recall", "f1", "specificity", "accuracy", "balanced_accuracy", "mcc")
"""The count metrics that every binary report holds."""

AREAS = {"average_precision": "Average precision", "roc_auc": "ROC AUC"}
"""The metrics of a whole curve, with their titles."""


def count_metric(name: str, beta: float | None = None) -> Metric:
    """Look a count metric up by name. `fbeta` also needs its `beta`."""
    if name in METRICS:
        return METRICS[name]
    if name != "fbeta":
        raise InputError(f"There is no metric {name!r}. Use one of: {', '.join(METRICS)}, fbeta.")
    if beta is None or not 0 < beta < float("inf"):
        raise InputError("F-beta needs a beta above 0, such as 2 to count recall twice as much.")
    meaning = f"F-score with recall counted {beta:g}x"
    return Metric(name, f"F{beta:g}", formulas.fbeta(beta), meaning, _ALL_TRUE_NEGATIVES)
