"""How a `Report` reads."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from cutline.analysis.results.report import Report
from cutline.analysis.views import classes, pictures
from cutline.analysis.views.wording import (
    SHOWN,
    counted,
    describe_rows,
    finding,
    in_a_sentence,
    input_notes,
    interval,
    interval_heading,
    joined,
    level,
    matrix_of,
    metric_table,
    number,
    percent,
    table,
    title_of,
    worst_of,
)
from cutline.render.charts import Chart, DotChart, Guide, MatrixChart
from cutline.render.document import Block, Document, Table, Tone
from cutline.render.page import Slider
from cutline.summaries.thresholds import threshold_text

_FEW_POSITIVES = 30
_SUSPECT_AUC = 0.4
_MOST_DRAWN_CLASSES = 500

_RULES = {
    "given": "",
    "default": "No threshold was given and the scores lie in [0, 1], so they are cut at 0.5.",
    "best_f1": "No threshold was given and the scores are not all in [0, 1], so they are cut where "
    "F1 is best on these rows. That flatters the counts a little, but not the areas.",
    "labels": "The counts come from the predicted labels, and the areas from the scores.",
    "top_score": "Each row is given its top-scoring class.",
}
_OUTCOMES = {"pass": "met", "fail": "not met", "inconclusive": "not shown"}


def document(report: Report) -> Document:
    blocks: list[Block] = []
    if report.checks:
        blocks.append(_checks(report))
    if report.outlines and (rule := _RULES[report.threshold_rule]):
        blocks.append(rule)
    if report.counts is None:
        headline = classes.headline(report)
        blocks += classes.blocks(report)
    else:
        at = (
            "" if report.threshold is None else f"At threshold {threshold_text(report.threshold)}, "
        )
        headline = f"{at}{'the' if at else 'The'} model {finding(report)}."
        blocks += [matrix_of(report), metric_table(report.metrics, report.context)]
    if report.context.layout.task != "multilabel":
        label, accuracy = report.majority
        blocks.append(
            f"For scale, always answering {label!r} would be {percent(accuracy)} accurate."
        )
    blocks += [_slices(report, column, slices) for column, slices in report.slices.items()]

    tone: Tone = "plain"
    if any(check.binding for check in report.checks):
        unmet = [c.requirement for c in report.checks if c.binding and c.status != "pass"]
        verdict = (
            f"These rows do not show {joined(unmet)}." if unmet else "Every requirement is met."
        )
        headline, tone = f"{verdict} {headline}", "bad" if unmet else "good"
    return Document(describe_rows(report), headline, blocks, notes(report), tone)


def notes(report: Report) -> list[str]:
    return [*input_notes(report.context), *cautions(report)]


def cautions(report: Report, whose: str = "") -> Iterator[str]:
    if "roc_auc" not in report.metrics:
        return
    auc = report["roc_auc"]
    if auc.value < _SUSPECT_AUC or auc.high < 0.5:
        yield (
            f"ROC AUC{whose} is {number(auc.value)}, worse than chance. Check that "
            f"{report.positive!r} is "
            "the positive class, the one that a high score stands for. Nothing was flipped."
        )
    if 0 < (positives := report.context.layout.positive_rows) < _FEW_POSITIVES:
        few = counted(positives, "positive row")
        yield f"With only {few}, average precision tends to come out too high."


def charts(report: Report) -> dict[str, Chart]:
    found: dict[str, Chart] = {}
    if report.counts is not None and report.outlines:
        found |= pictures.curve_charts(report)
    if report.context.layout.task != "multilabel" and len(report.labels) <= _MOST_DRAWN_CLASSES:
        found["confusion"] = MatrixChart([str(label) for label in report.labels], report.matrix)
    if report.counts is None:
        found |= classes.charts(report)
    for column, slices in report.slices.items():
        found[f"slices:{column}"] = _slice_chart(report, column, slices)
    return found


def sliders(report: Report, commands: Sequence[str]) -> list[Slider]:
    return pictures.slider_of(report, commands)


def _checks(report: Report) -> Table:
    confidence = report.context.settings.confidence
    rows = [
        [
            check.requirement,
            number(check.value),
            number(check.bound) if confidence else "",
            _OUTCOMES[check.status],
            "" if check.binding else "the saved cut's goal",
        ]
        for check in report.checks
    ]
    header = [
        "Requirement",
        "Value",
        f"{level(confidence)} bound" if confidence else "",
        "Result",
        "",
    ]
    unsure = any(check.status == "inconclusive" for check in report.checks)
    caption = '"Not shown" may be true, but these rows are too few to tell.' if unsure else ""
    return table("", header, rows, "lrrll", caption=caption, asides=1)


def _slices(report: Report, column: str, slices: Mapping[str, Report]) -> Table:
    context, metric = report.context, report.context.metric or ""
    beside = [name for name in ("precision", "recall", "accuracy") if name != metric]
    beside = beside[:2] if report.counts is not None else beside[2:]
    rows = [
        [
            name,
            f"{part.rows:,}",
            number(part[metric].value),
            interval(part[metric]),
            *(number(part[other].value) for other in beside),
        ]
        for name, part in islice(slices.items(), SHOWN)
    ]
    header = [column, "Rows", title_of(metric, context), interval_heading(context)]
    header += [title_of(name, context) for name in beside]
    title = f"By {column}, worst {in_a_sentence(title_of(metric, context))} first"
    return table(title, header, rows, "lrrrrr", caption=worst_of(len(slices), "slices"))


def _slice_chart(report: Report, column: str, slices: Mapping[str, Report]) -> DotChart:
    metric = report.context.metric or ""
    dots, title = pictures.dots(
        slices, lambda name: slices[name][metric], len(slices), f"By {column}"
    )
    return DotChart(
        dots, title_of(metric, report.context), title, Guide(report[metric].value, "All rows")
    )
