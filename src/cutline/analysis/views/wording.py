"""Numbers, names and tables as every view shows them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from cutline.analysis.results.base import Context
from cutline.analysis.results.estimate import Estimate
from cutline.analysis.results.report import Report
from cutline.formulas.registry import AREAS, METRICS, count_metric
from cutline.render.document import Matrix, Table
from cutline.render.text import count_text, number
from cutline.types import Array, Label

SHOWN = 10
"""How many slices or classes a table shows. JSON has them all."""

_AVERAGES = {"macro": "Macro", "micro": "Micro", "weighted": "Weighted", "samples": "Per-row"}


def percent(share: float) -> str:
    text = number(share)
    return text if math.isnan(share) else f"{float(text):.{len(text) - 4}%}"


def amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def counted(count: float, noun: str, plural: str = "") -> str:
    text = f"{count:,}" if isinstance(count, int) else count_text(count)
    return f"{text} {noun if count == 1 else plural or noun + 's'}"


def interval(estimate: Estimate, *, signed: bool = False) -> str:
    ends = (number(end, signed=signed) for end in (estimate.low, estimate.high))
    return "" if math.isnan(estimate.low) else " to ".join(ends)


def level(confidence: float | None) -> str:
    return f"{100 * (confidence or 0):.10g}%"


def interval_heading(context: Context) -> str:
    confidence = context.settings.confidence
    return "" if confidence is None else f"{level(confidence)} interval"


def metric_title(name: str, beta: float | None) -> str:
    kind, _, rest = name.partition("_")
    if kind in _AVERAGES:
        return f"{_AVERAGES[kind]} {in_a_sentence(metric_title(rest, beta))}"
    return AREAS.get(name) or count_metric(name, beta).title


def title_of(name: str, context: Context) -> str:
    if name == "accuracy" and context.layout.task == "multilabel":
        return "Exact match"
    return metric_title(name, context.settings.beta)


def in_a_sentence(title: str) -> str:
    keeps_capital = not title[1].islower() or title.startswith(("Youden", "Jaccard"))
    return title if keeps_capital else title[0].lower() + title[1:]


def joined(items: Iterable[str], most: int = 5) -> str:
    """ "a, b and c", or "a, b and 7 more"."""
    words = list(items)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(name: str) -> str:
    """A name in a sentence: in quotes if its spaces would hide where it ends."""
    return repr(name) if " " in name else name


def nouns_of(report: Report) -> tuple[str, str]:
    multilabel = report.context.layout.task == "multilabel"
    return ("label", "labels") if multilabel else ("class", "classes")


def by_weight(report: Report) -> str:
    return " by weight" if report.total_weight != report.rows else ""


def describe_rows(report: Report) -> str:
    """A title, as in "preds.csv: 450 rows, 45 positive (10.0%)"."""
    layout = report.context.layout
    whole = report.rows == layout.rows
    facts = [counted(report.rows, "row")]
    if whole and layout.units is not None:
        facts[0] += f" in {counted(layout.units, 'unit')}"
    if layout.task == "binary":
        share = percent(report.prevalence) + by_weight(report)
        positive = f"of the positive class {report.positive!r}"
        facts.append(
            f"{layout.positive_rows:,} {positive} ({share})" if whole else f"{share} {positive}"
        )
    else:
        facts.append(counted(len(layout.classes), *nouns_of(report)))
    return ": ".join(filter(None, [layout.source, ", ".join(facts)]))


def finding(report: Report) -> str:
    """What a binary decision does, as in "finds 80.0% of the positives, and ..."."""
    recall, precision = report["recall"].value, report["precision"].value
    if math.isnan(precision):
        return "flags no row"
    found = (
        "has no positive to find"
        if math.isnan(recall)
        else f"finds {percent(recall)} of the positives"
    )
    return f"{found}, and {percent(precision)} of the rows it flags are positive"


def natural_order(labels: Sequence[Label]) -> list[int]:
    """Positions that put class_2 before class_10. An order that the user chose is kept."""
    names = [label for label in labels if isinstance(label, str)]
    if len(names) < len(labels) or names != sorted(names):
        return list(range(len(labels)))
    # The digits of a fraction are left alone, or 0.5 would come before 0.25.
    padded = [re.sub(r"(?<![.\d])\d+", lambda run: run[0].zfill(20), name) for name in names]
    return sorted(range(len(names)), key=padded.__getitem__)


def ordered_matrix(report: Report) -> tuple[list[str], Array]:
    labels = report.labels
    order = natural_order(labels) if report.counts is None else [0, 1]
    return [str(labels[index]) for index in order], report.matrix[order][:, order]


def matrix_of(report: Report) -> Matrix:
    labels, counts = ordered_matrix(report)
    cells = [[count_text(count) for count in row] for row in counts.tolist()]
    title = "Confusion matrix, by weight" if by_weight(report) else "Confusion matrix"
    return Matrix(title, labels, cells)


def metric_table(metrics: Mapping[str, Estimate], context: Context) -> Table:
    rows, undefined = [], defaultdict(list)
    for name, found in metrics.items():
        title = title_of(name, context)
        rows.append([title, number(found.value), interval(found), _meaning(name, context)])
        if found.reason:
            undefined[found.reason].append(title)
    why = " ".join(
        f"{joined(titles)}: undefined, as {reason}." for reason, titles in undefined.items()
    )
    header = ["Metric", "Value", interval_heading(context), ""]
    return table("", header, rows, "lrrl", caption=why, asides=1)


def table(
    title: str,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    align: str,
    *,
    caption: str = "",
    asides: int = 0,
    failing: Sequence[int] = (),
) -> Table:
    """A table without the columns that have neither a heading nor a cell."""
    used = [index for index, column in enumerate(zip(header, *rows, strict=True)) if any(column)]
    asides = sum(index >= len(header) - asides for index in used)
    header, *rows = ([row[index] for index in used] for row in (header, *rows))
    align = "".join(align[index] for index in used)
    return Table(title, header, rows, align, caption, asides, failing)


def worst_of(total: int, nouns: str) -> str:
    return (
        f"The worst {SHOWN} of {total:,} {nouns}. The JSON has all of them."
        if total > SHOWN
        else ""
    )


def input_notes(context: Context) -> list[str]:
    layout = context.layout
    notes = list(layout.notes)
    if layout.dropped:
        notes.append(f"Dropped {counted(layout.dropped, 'row')} with a missing value.")
    if layout.negatives_kept is not None:
        notes.append(
            f"Each negative row stands for {amount(1 / layout.negatives_kept)}, so counts and "
            "metrics are those of the population that was sampled."
        )
    return notes


def _meaning(name: str, context: Context) -> str:
    if context.layout.task != "binary":
        return ""
    if name in METRICS or name == "fbeta":
        return count_metric(name, context.settings.beta).meaning
    return "area under the PR curve" if name == "average_precision" else "0.5 by chance"
