"""How a `Report` reads."""

from collections.abc import Iterator, Mapping
from itertools import islice

from cutline.analysis.results.report import Report
from cutline.analysis.views import classes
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
    percent,
    quoted,
    table,
    title_of,
    worst_of,
)
from cutline.render.document import Block, Document, Table, Tone
from cutline.render.text import number
from cutline.summaries.thresholds import threshold_text

_FEW_POSITIVES = 30
_SUSPECT_AUC = 0.4

_RULES = {
    "given": "",
    "default": "No threshold was given and the scores lie in [0, 1], so they are cut at 0.5.",
    "best_f1": "No threshold was given and some scores lie outside [0, 1], so they are cut where "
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
    if verdict := " ".join(_verdicts(report)):
        headline, tone = f"{verdict} {headline}", "good" if report.passed else "bad"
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


def _verdicts(report: Report) -> Iterator[str]:
    binding = [check for check in report.checks if check.binding]
    if refuted := [c.requirement for c in report.checks if not c.binding and c.status == "fail"]:
        yield f"The cut's guarantee no longer holds: these rows rule out {joined(refuted)}."
    if unmet := [check.requirement for check in binding if check.status != "pass"]:
        yield f"These rows do not show {joined(unmet)}."
    if binding and report.passed:
        yield "Every requirement is met."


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
    failing = [index for index, check in enumerate(report.checks) if check.status == "fail"]
    return table("", header, rows, "lrrll", caption=caption, asides=1, failing=failing)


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
    title = f"By {quoted(column)}, worst {in_a_sentence(title_of(metric, context))} first"
    return table(title, header, rows, "lrrrrr", caption=worst_of(len(slices), "slices"))
