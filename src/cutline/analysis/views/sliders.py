"""The threshold sliders on each result's page."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cutline.analysis.results.base import Result
from cutline.analysis.results.comparison import Comparison
from cutline.analysis.results.cut import Cut
from cutline.analysis.results.estimate import Estimate
from cutline.analysis.results.report import Report
from cutline.analysis.views.charts import bare_sweep
from cutline.analysis.views.comparison import reports_of
from cutline.analysis.views.wording import amount, interval, interval_heading
from cutline.formulas.counts import Counts
from cutline.render.page import Slider, Stop
from cutline.render.text import number
from cutline.summaries.outline import Outline
from cutline.summaries.thresholds import flags, shortest_between, threshold_text
from cutline.types import Array
from cutline.uncertainty.cells import cell_estimates
from cutline.uncertainty.estimates import Estimates

_STOPS = 400
_PYTHON_CALL = "cutline.evaluate(predictions, threshold={})"


def sliders_of(result: Result, commands: Sequence[str]) -> list[Slider]:
    """One for each binary model that has scores."""
    reports: dict[int, Report] = {}
    if isinstance(result, Comparison):
        reports = dict(enumerate(reports_of(result)))
    elif isinstance(result, Report):
        reports = {0: result}
    elif isinstance(result, Cut) and result.report is not None and result.threshold is not None:
        reports = {0: result.report}
    sliders = [
        _slider(
            report,
            commands[index] if index < len(commands) else _PYTHON_CALL,
            report.context.name if len(reports) > 1 else "",
        )
        for index, report in reports.items()
        if report.counts is not None and report.outlines
    ]
    if isinstance(result, Cut) and result.cost is not None and result.searched is not None:
        return [_with_cost(slider, result, result.searched) for slider in sliders]
    return sliders


def _slider(report: Report, command: str, name: str) -> Slider:
    (outline,) = report.outlines.values()
    tally, context = outline.tally, report.context
    last = len(tally.score) - 1
    own = -1 if report.threshold is None else int(flags(tally.score, report.threshold).sum()) - 1
    spread = np.linspace(0, last, min(_STOPS, last + 1)).round().astype(np.intp)
    blocks = np.union1d(spread, [own] if report.threshold is not None else []).astype(np.intp)

    counts = _table_at(tally.positives, tally.negatives, blocks)
    squares = _table_at(*tally.squares, blocks)
    # An interval that allows for units needs the rows, which the outline does not have.
    tail = context.settings.tail if context.layout.units is None else None
    estimates = {
        metric.title: cell_estimates(metric, counts, squares, tail)
        if tail
        else Estimates.bare(metric.formula(Counts(*counts)))
        for metric in context.settings.count_metrics(context.layout)
    }

    stops = []
    for index, block in enumerate(blocks):
        below = None if block == last else outline.following[block]
        at = report.threshold if block == own else shortest_between(below, tally.score[block])
        shown = {}
        for title, columns in estimates.items():
            found = Estimate(*(column[index] for column in columns))
            shown[title] = number(found.value), interval(found)
        stops.append(Stop(at, threshold_text(at), Counts(*counts[:, index].tolist()), shown))

    start = int(blocks.searchsorted(own)) if report.threshold is not None else len(blocks) // 2
    negative, positive = map(str, report.labels)
    heading = interval_heading(context) if tail else ""
    return Slider(stops, start, command, name, positive, negative, heading)


def _table_at(positives: Array, negatives: Array, blocks: Array) -> Array:
    """tp, fp, fn and tn down to each block, where -1 flags nothing."""
    running = (np.append(0, side.cumsum()) for side in (positives, negatives))
    return np.array(Counts.from_running(*running)).take(blocks + 1, axis=1)


def _with_cost(slider: Slider, cut: Cut, searched: Outline) -> Slider:
    sweep = bare_sweep(searched)
    # Per-row costs have a curve of their own, which a large file thins at other stops.
    whole = np.array_equal(searched.following[:-1], searched.tally.score[1:])
    rough = "≈" if cut.goal.per_row_costs and not whole else ""

    def cost(stop: Stop) -> str:
        if stop.threshold == cut.threshold:
            return amount(cut.cost or 0)
        return rough + amount(cut.goal.cost(sweep.at(stop.threshold)))

    stops = [replace(s, metrics={"Total cost": (cost(s), ""), **s.metrics}) for s in slider.stops]
    return replace(slider, stops=stops)
