"""Charts and sliders that several views share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from cutline.analysis.results.estimate import Estimate
from cutline.analysis.results.report import Report
from cutline.analysis.views.wording import interval, interval_heading, number
from cutline.formulas.counts import Counts
from cutline.render import charts
from cutline.render.page import Slider, Stop
from cutline.summaries.outline import Outline
from cutline.summaries.ranking import Ranking
from cutline.summaries.search import knee, threshold_of
from cutline.summaries.thresholds import flags, shortest_between, threshold_text
from cutline.types import Array
from cutline.uncertainty.cells import cell_estimates
from cutline.uncertainty.estimates import Estimates

_SLIDER_STOPS = 400
_MOST_DOTS = 40
_PYTHON_CALL = "cutline.evaluate(predictions, threshold={})"


def bare_sweep(outline: Outline, name: str = "", **marks: Any) -> charts.Sweep:
    score, positives, negatives, *_ = outline.tally
    return charts.Sweep(score, positives.cumsum(), negatives.cumsum(), name, **marks)


def areas_of(metrics: Mapping[str, Estimate]) -> dict[str, float]:
    return {name: metrics[name].value for name in ("average_precision", "roc_auc")}


def sweep_of(report: Report, name: str = "", *, marked: bool = True) -> charts.Sweep:
    """A binary report's curve, with its threshold and its knee."""
    (outline,) = report.outlines.values()
    ranking = Ranking.of(outline.tally)
    corner = knee(ranking) if ranking.totals.all() else None
    bend = corner and charts.Point(threshold_of(ranking, corner), corner.counts)
    cut = None
    if marked and report.threshold is not None and report.counts is not None:
        spans = ((report[name].low, report[name].high) for name in ("precision", "recall"))
        cut = charts.Point(
            report.threshold, report.counts, threshold_text(report.threshold), *spans
        )
    return bare_sweep(outline, name, cut=cut, knee=bend, **areas_of(report.metrics))


def curve_charts(report: Report, *, marked: bool = True) -> dict[str, charts.Chart]:
    sweep = sweep_of(report, marked=marked)
    negative, positive = map(str, report.labels)
    return {
        "pr": charts.PrecisionRecallChart([sweep]),
        "thresholds": charts.ThresholdChart(sweep),
        "roc": charts.RocChart([sweep]),
        "scores": charts.ScoreChart(sweep, positive, negative),
    }


def dots(
    names: Iterable[object], estimate_of: Callable[..., Estimate], total: int, title: str
) -> tuple[list[charts.Dot], str]:
    """The first names' estimates, and a title that says so if there are more."""
    pairs = ((name, estimate_of(name)) for name in islice(names, _MOST_DOTS))
    found = [charts.Dot(str(name), each.value, each.low, each.high) for name, each in pairs]
    return found, f"{title}: the worst {_MOST_DOTS} of {total:,}" if total > _MOST_DOTS else title


def slider_of(report: Report, command: Sequence[str], name: str = "") -> list[Slider]:
    """A slider over a binary report's thresholds, if it has scores."""
    if report.counts is None or not report.outlines:
        return []
    (outline,) = report.outlines.values()
    tally, context = outline.tally, report.context
    last = len(tally.score) - 1
    own = -1 if report.threshold is None else int(flags(tally.score, report.threshold).sum()) - 1
    spread = np.linspace(0, last, min(_SLIDER_STOPS, last + 1)).round().astype(np.intp)
    stops = np.union1d(spread, [own] if report.threshold is not None else []).astype(np.intp)

    counts = _table_at(tally.positives, tally.negatives, stops)
    squares = _table_at(*tally.squares, stops)
    # An interval that allows for units needs the rows, which the outline does not have.
    tail = context.settings.tail if context.layout.units is None else None
    estimates = {
        metric.title: cell_estimates(metric, counts, squares, tail)
        if tail
        else Estimates.bare(metric.formula(Counts(*counts)))
        for metric in context.settings.count_metrics(context.layout)
    }

    def stop(index: int, block: int) -> Stop:
        below = None if block == last else outline.following[block]
        threshold = (
            report.threshold if block == own else shortest_between(below, tally.score[block])
        )
        text = threshold_text(threshold)
        found = {
            title: Estimate(*(column[index] for column in each))
            for title, each in estimates.items()
        }
        shown = {title: (number(each.value), interval(each)) for title, each in found.items()}
        typed = text.join((command[0] if command else _PYTHON_CALL).rsplit("{}", 1))
        return Stop(threshold, text, Counts(*counts[:, index].tolist()), shown, typed)

    start = int(stops.searchsorted(own)) if report.threshold is not None else len(stops) // 2
    negative, positive = map(str, report.labels)
    heading = interval_heading(context) if tail else ""
    return [
        Slider([stop(*each) for each in enumerate(stops)], start, name, positive, negative, heading)
    ]


def _table_at(positives: Array, negatives: Array, stops: Array) -> Array:
    """tp, fp, fn and tn down to each stop, where -1 flags nothing."""
    running = np.array([np.append(0, side.cumsum()) for side in (positives, negatives)])
    return np.concatenate([running[:, stops + 1], running[:, -1:] - running[:, stops + 1]])
