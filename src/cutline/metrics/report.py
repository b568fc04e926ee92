"""The table of precision, recall and F1 for each label."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from cutline.errors import InputError
from cutline.inputs.arrays import as_array
from cutline.metrics.alerts import warn
from cutline.metrics.pairs import Multiclass, Multilabel, read_pairs
from cutline.metrics.precision_recall import F1, PRECISION, RECALL, Averaging
from cutline.metrics.validation import check_flag, checked_label_list, refuse
from cutline.types import Array, ArrayLike, Label, Values

_COLUMNS = ("precision", "recall", "f1-score", "support")

ReportLine = tuple[Any, ...]
"""A name, then one value for each column."""


def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    target_names: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: float | str = "warn",
) -> Any:
    """Each label's precision, recall, F1 and support, and their averages, as text or a dict."""
    if not isinstance(digits, Integral) or digits < 0:
        refuse("digits", digits, "a whole number of 0 or more")
    check_flag("output_dict", output_dict)
    wanted = checked_label_list(labels)
    pairs = read_pairs(y_true, y_pred, sample_weight)
    found, counts = pairs.of_labels(wanted)
    support = counts.tp + counts.fn

    if target_names is not None:
        _check_names(target_names, len(support), labels_given=labels is not None)
    elif labels is not None:
        target_names = map(str, np.asarray(labels))
    else:
        target_names = map(str, _as_written(found, pairs, y_true, y_pred))

    def scores(averaging: Averaging) -> list[Values]:
        return [averaging.score(metric, zero_division) for metric in (PRECISION, RECALL, F1)]

    columns = [column.tolist() for column in (*scores(Averaging(counts, None)), support)]
    lines = list(zip(target_names, *columns, strict=False))
    ways = {
        f"{way} avg": Averaging.over_labels(counts, way) for way in ("micro", "macro", "weighted")
    }
    if isinstance(pairs, Multilabel):
        ways["samples avg"] = Averaging(pairs.of_rows(wanted), "samples", pairs.weight)
    elif wanted is None or set(wanted).issuperset(found):
        ways = {"accuracy": ways.pop("micro avg"), **ways}
    averages = [(name, *scores(way), support.sum().item()) for name, way in ways.items()]
    return _as_dict(lines, averages) if output_dict else _as_text(lines, averages, digits)


def _check_names(names: ArrayLike, count: int, *, labels_given: bool) -> None:
    if isinstance(names, str) or not hasattr(names, "__len__"):
        refuse("target_names", names, "a list of names")
    if len(names) != count:
        problem = f"target_names has {len(names):,} names for {count:,} labels."
        if not labels_given:
            raise InputError(f"{problem} Say which labels they name with labels=.")
        warn(problem)


def _as_written(
    found: list[Label], pairs: Multiclass | Multilabel, y_true: ArrayLike, y_pred: ArrayLike
) -> list[Label] | Array:
    """The labels in the type they came in, so that 1.0 and True keep their spelling."""
    if isinstance(pairs, Multilabel) or isinstance(found[0], str):
        return found
    true_type, predicted_type = as_array(y_true).dtype, as_array(y_pred).dtype
    if true_type != predicted_type and len(pairs.true_labels()) < len(found):
        true_type = np.result_type(true_type, predicted_type)
    return np.array(found, true_type)


def _as_dict(lines: list[ReportLine], averages: list[ReportLine]) -> dict[Any, Any]:
    report: dict[Any, Any] = {
        name: dict(zip(_COLUMNS, map(float, values), strict=True))
        for name, *values in lines + averages
    }
    if averages[0][0] == "accuracy":
        report["accuracy"] = averages[0][1]
    return report


def _as_text(lines: list[ReportLine], averages: list[ReportLine], digits: int) -> str:
    width = max(digits, *(len(line[0]) for line in lines + averages))

    def laid_out(name: str, cells: Sequence[str]) -> str:
        return f"{name:>{width}} " + "".join([f" {cell:>9}" for cell in cells]) + "\n"

    def shown(line: ReportLine, blanks: int = 0) -> str:
        scores = [f"{score:.{digits}f}" for score in line[1 + blanks : -1]]
        return laid_out(line[0], [""] * blanks + scores + [str(line[-1])])

    summary = (shown(line, blanks=2 if line[0] == "accuracy" else 0) for line in averages)
    return "\n".join([laid_out("", _COLUMNS), "".join(map(shown, lines)), "".join(summary)])
