"""The charts of each result, by kind, with the most telling first."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import singledispatch
from itertools import islice
from typing import Any

from cutline.analysis.measures import higher_is_better
from cutline.analysis.results.base import Context, Result
from cutline.analysis.results.comparison import Candidate, Comparison
from cutline.analysis.results.cut import Cut
from cutline.analysis.results.estimate import Estimate
from cutline.analysis.results.report import Report
from cutline.analysis.views.classes import worst_first
from cutline.analysis.views.comparison import GATE_TONES, reports_of
from cutline.analysis.views.wording import nouns_of, ordered_matrix, title_of
from cutline.render.charts import (
    Chart,
    CostChart,
    Dot,
    DotChart,
    Guide,
    MatrixChart,
    Point,
    PrecisionRecallChart,
    RocChart,
    ScoreChart,
    Sweep,
    ThresholdChart,
)
from cutline.summaries.outline import Outline
from cutline.summaries.ranking import Ranking
from cutline.summaries.search import knee, threshold_of
from cutline.summaries.thresholds import threshold_text

_MOST_DOTS = 40
_MOST_DRAWN_CLASSES = 500


@singledispatch
def charts_of(result: Result) -> dict[str, Chart]:
    raise NotImplementedError


@charts_of.register
def _of_report(report: Report) -> dict[str, Chart]:
    found: dict[str, Chart] = {}
    if report.counts is not None and report.outlines:
        found |= _binary_curves(report, _sweep(report))
    if report.context.layout.task != "multilabel" and len(report.labels) <= _MOST_DRAWN_CLASSES:
        found["confusion"] = MatrixChart(*ordered_matrix(report))
    if report.counts is None:
        sweeps = [
            bare_sweep(outline, str(label), **_areas(report.classes[label]))
            for label, outline in report.outlines.items()
        ]
        found |= {"classes": _class_dots(report)} | _curves(sweeps, of=len(report.classes))
    metric = report.context.metric or ""
    for column, slices in report.slices.items():
        estimates = ((name, part[metric]) for name, part in slices.items())
        found[f"slices:{column}"] = DotChart(
            _dots(estimates),
            title_of(metric, report.context),
            _dots_title(f"By {column}", len(slices)),
            Guide(report[metric].value, "All rows"),
        )
    return found


@charts_of.register
def _of_cut(cut: Cut) -> dict[str, Chart]:
    if cut.report is None:
        return {}
    if cut.labels:
        found = _curves(_label_sweeps(cut))
        return found if cut.threshold is None else found | {"classes": _class_dots(cut.report)}
    if cut.threshold is None:
        return _binary_curves(cut.report, replace(_sweep(cut.report), cut=None))
    found = charts_of(cut.report)
    found = {"thresholds": found["thresholds"]} | found
    if cut.goal.objective == "cost" and cut.searched is not None:
        sweep = bare_sweep(cut.searched)
        point = Point(cut.threshold, sweep.at(cut.threshold), threshold_text(cut.threshold))
        found = {"cost": CostChart(replace(sweep, cut=point), cut.goal.cost)} | found
    return found


@charts_of.register
def _of_comparison(comparison: Comparison) -> dict[str, Chart]:
    scored = [each for each in reports_of(comparison) if each.counts is not None and each.outlines]
    found = _curves([_sweep(report, report.context.name) for report in scored])
    for index, candidate in enumerate(comparison.candidates):
        suffix = f":{candidate.name}" if index else ""
        found |= {kind + suffix: chart for kind, chart in _changes(comparison.context, candidate)}
    return found


def bare_sweep(outline: Outline, name: str = "", **marks: Any) -> Sweep:
    score, positives, negatives, *_ = outline.tally
    return Sweep(score, positives.cumsum(), negatives.cumsum(), name, **marks)


def _areas(metrics: Mapping[str, Estimate]) -> dict[str, float]:
    return {name: metrics[name].value for name in ("average_precision", "roc_auc")}


def _sweep(report: Report, name: str = "") -> Sweep:
    """A binary report's curve, with its threshold and its knee."""
    (outline,) = report.outlines.values()
    ranking = Ranking.of(outline.tally)
    corner = knee(ranking) if ranking.totals.all() else None
    bend = corner and Point(threshold_of(ranking, corner), corner.counts)
    cut = None
    if report.threshold is not None and report.counts is not None:
        spans = ((report[name].low, report[name].high) for name in ("precision", "recall"))
        cut = Point(report.threshold, report.counts, threshold_text(report.threshold), *spans)
    return bare_sweep(outline, name, cut=cut, knee=bend, **_areas(report.metrics))


def _label_sweeps(cut: Cut) -> list[Sweep]:
    """Each label's curve and cut. Only the first few are named, so those in trouble go first."""
    sweeps = []
    for label, own in cut.labels.items():
        assert own.report is not None
        sweep = replace(_sweep(own.report, str(label)), knee=None)
        sweeps.append(replace(sweep, cut=None) if own.threshold is None else sweep)
    return sorted(sweeps, key=lambda sweep: (sweep.cut is not None, sweep.average_precision))


def _binary_curves(report: Report, sweep: Sweep) -> dict[str, Chart]:
    negative, positive = (f"Actual {label}" for label in report.labels)
    return {
        "pr": PrecisionRecallChart([sweep]),
        "thresholds": ThresholdChart(sweep),
        "roc": RocChart([sweep]),
        "scores": ScoreChart(sweep, positive, negative),
    }


def _curves(sweeps: list[Sweep], of: int = 0) -> dict[str, Chart]:
    if not sweeps:
        return {}
    which = f", worst {len(sweeps)}" if len(sweeps) < of else ""
    return {
        "pr": PrecisionRecallChart(sweeps, f"Precision against recall{which}"),
        "roc": RocChart(sweeps, f"ROC curves{which}"),
    }


def _dots(estimates: Iterable[tuple[object, Estimate]]) -> list[Dot]:
    first = islice(estimates, _MOST_DOTS)
    return [Dot(str(name), each.value, each.low, each.high) for name, each in first]


def _dots_title(title: str, total: int) -> str:
    return f"{title}: the worst {_MOST_DOTS} of {total:,}" if total > _MOST_DOTS else title


def _class_dots(report: Report) -> DotChart:
    dots = _dots((label, report.classes[label]["f1"]) for label in worst_first(report))
    title = _dots_title(f"By {nouns_of(report)[0]}", len(report.classes))
    return DotChart(dots, "F1", title, Guide(report["macro_f1"].value, "Macro average"))


def _changes(context: Context, candidate: Candidate) -> Iterator[tuple[str, Chart]]:
    axis, metric = f"{candidate.name} minus {context.name}", context.metric or ""
    overall = candidate.overall.differences
    dots = _dots((title_of(name, context), each) for name, each in overall.items())
    yield "differences", DotChart(dots, axis, "Differences", Guide(0))

    gate = candidate.gate
    limit = gate and Guide(-gate.max_drop if higher_is_better(metric) else gate.max_drop, "Limit")
    for column, slices in candidate.slices.items():
        dots = _dots((name, part.differences[metric]) for name, part in slices.items())
        if gate:
            dots = [replace(dot, tone=GATE_TONES[slices[dot.label].status or ""]) for dot in dots]
        title = _dots_title(f"{title_of(metric, context)} by {column}", len(slices))
        yield f"slices:{column}", DotChart(dots, axis, title, Guide(0), limit)
