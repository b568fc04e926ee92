"""How a report on many classes or many labels reads."""

import heapq
import math
from collections.abc import Iterator

from cutline.analysis.results.report import Report
from cutline.analysis.views.wording import (
    SHOWN,
    counted,
    interval,
    interval_heading,
    joined,
    matrix_of,
    metric_table,
    natural_order,
    nouns_of,
    percent,
    table,
    title_of,
    worst_of,
)
from cutline.render.document import Block, Matrix, Table
from cutline.render.terminal import fits
from cutline.render.text import count_text, number
from cutline.types import Label

_FEW_CLASSES = 8  # Their matrix is worth showing even in several panels.
_TOO_MANY_CLASSES = 25  # Even single digits would not fit.
_SHORT_TITLES = {"average_precision": "AP", "roc_auc": "AUC"}


def headline(report: Report) -> str:
    right = "on every label of" if report.context.layout.task == "multilabel" else "on"
    return (
        f"The model is right {right} {percent(report['accuracy'].value)} of the rows, and its "
        f"macro F1 is {number(report['macro_f1'].value)}."
    )


def blocks(report: Report) -> list[Block]:
    found: list[Block] = []
    if report.confusions:
        found.append(_matrix(report) or _confusions(report))
    if report.classes:
        found.append(_by_class(report))
    # These only repeat the accuracy and the macro recall.
    repeats = ("micro_p", "micro_recall", "micro_f", "weighted_recall", "balanced")
    hidden = repeats if report.confusions else ()
    metrics = {name: each for name, each in report.metrics.items() if not name.startswith(hidden)}
    return [*found, metric_table(metrics, report.context), " ".join(_coverage(report))]


def worst_first(report: Report) -> list[Label]:
    return sorted(report.classes, key=lambda label: report.classes[label]["f1"].value)


def _matrix(report: Report) -> Matrix | None:
    if len(report.classes) >= _TOO_MANY_CLASSES:
        return None
    matrix = matrix_of(report)
    return matrix if len(report.classes) <= _FEW_CLASSES or fits(matrix) else None


def _by_class(report: Report) -> Table:
    context, (noun, nouns) = report.context, nouns_of(report)
    if len(report.classes) > SHOWN:
        labels = worst_first(report)[:SHOWN]
    else:
        labels = [report.labels[index] for index in natural_order(report.labels)]
    others = [name for name in report.classes[labels[0]] if name != "f1"]
    rows = []
    for label in labels:
        found = report.classes[label]
        values = (number(found[name].value).replace("undefined", "-") for name in others)
        f1 = [number(found["f1"].value), interval(found["f1"])]
        rows.append([str(label), count_text(report.support[label]), *f1, *values])
    header = [noun.capitalize(), "Rows", "F1", interval_heading(context)]
    header += [_SHORT_TITLES.get(name) or title_of(name, context) for name in others]
    caption = worst_of(len(report.classes), nouns)
    return table(f"By {noun}", header, rows, "l" + "r" * len(header), caption=caption)


def _confusions(report: Report) -> Block:
    mistakes = ((pair, count) for pair, count in report.confusions.items() if pair[0] != pair[1])
    rows = [
        [str(true), str(said), count_text(count), percent(count / report.support[true])]
        for (true, said), count in heapq.nlargest(SHOWN, mistakes, key=lambda cell: cell[1])
        if count
    ]
    header = ["Actual", "Predicted", "Rows", "Share of actual"]
    return Table("Commonest confusions", header, rows, "llrr") if rows else "No class is confused."


def _coverage(report: Report) -> Iterator[str]:
    """Which classes each average covers."""
    covered = counted(len(report.classes), *nouns_of(report))
    yield f"Averages cover the {covered} ever true or predicted."
    for name in next(iter(report.classes.values()), ()):
        undefined = {
            x: found[name] for x, found in report.classes.items() if math.isnan(found[name].value)
        }
        if undefined:
            reason = next(iter(undefined.values())).reason
            title = title_of(name, report.context)
            yield f"{title} leaves out {joined(map(repr, undefined))}, where {reason}."
    if report.confusions:
        yield "Micro precision, recall and F1 equal the accuracy."
    else:
        yield "A per-row average leaves out the rows where it is undefined."
