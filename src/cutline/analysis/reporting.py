"""From scorecards, which are arrays, to reports, which are what people read."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from cutline.analysis.measures import Settings, check_metric, higher_is_better, is_area
from cutline.analysis.results.base import Context, Slices
from cutline.analysis.results.estimate import Estimate
from cutline.analysis.results.report import Report, Rule
from cutline.analysis.scorecard import Scorecard, scorecard
from cutline.analysis.study import Decision, Study, score_of
from cutline.formulas.counts import Counts
from cutline.formulas.registry import METRICS
from cutline.summaries.outline import Outline, outline
from cutline.summaries.ranking import Ranking
from cutline.summaries.tally import Tally
from cutline.types import Floats, Label
from cutline.uncertainty.estimates import Estimates

_DRAWN_CLASSES = 7


def report_on(
    study: Study, decision: Decision, rule: Rule, settings: Settings, ranked_by: str | None = None
) -> Report:
    """The report on one model, with slices if there is a metric to rank them by."""
    layout = study.layout
    context = Context(layout, settings, layout.models[decision.model].name, ranked_by)
    threshold: Any = decision.threshold
    if isinstance(threshold, tuple):
        threshold = dict(zip(layout.classes, threshold, strict=True))
    shared = {"context": context, "threshold": threshold, "threshold_rule": rule}

    overall = scorecard(study, decision, settings, None)
    slices = {}
    if ranked_by is not None:
        check_metric(ranked_by, [*overall.metrics], layout)
        for column, names in layout.slices.items():
            card = scorecard(study, decision, settings, column)
            order = worst_first(card.metrics[ranked_by].value, ranked_by)
            slices[column] = Slices(names, order, partial(_report, card, **shared))
    outlines = _outlines(study, decision, overall)
    return _report(overall, 0, slices=slices, outlines=outlines, **shared)


def worst_first(values: Floats, metric: str) -> list[int]:
    """Undefined values go last."""
    order: list[int] = np.argsort(
        values if higher_is_better(metric) else -values, kind="stable"
    ).tolist()
    return order


def estimates_at(metrics: dict[str, Estimates], index: int) -> dict[str, Estimate]:
    found = {}
    for name, (values, lows, highs, errors) in metrics.items():
        value = values.item(index)
        reason = "" if value == value else _why_undefined(name)
        found[name] = Estimate(
            value, lows.item(index), highs.item(index), errors.item(index), reason
        )
    return found


def _why_undefined(name: str) -> str:
    if name == "average_precision":
        return METRICS["recall"].undefined_when
    if name == "roc_auc":
        return METRICS["youden"].undefined_when
    if name in METRICS or name == "fbeta":
        return METRICS.get(name, METRICS["f1"]).undefined_when
    return "no class has both positives and negatives" if is_area(name) else "nothing to average"


def _report(card: Scorecard, group: int, *, context: Context, **fields: Any) -> Report:
    fields |= {"rows": card.rows.item(group), "metrics": estimates_at(card.metrics, group)}
    fields["total_weight"] = card.weight.item(group)
    if "slices" in fields:
        fields["rows"] = context.layout.rows
    if card.counts is not None:
        return Report(context=context, counts=Counts(*card.counts[:, group].tolist()), **fields)

    assert card.classes is not None
    classes, names = card.classes, context.layout.classes
    slots = range(*classes.group.searchsorted([group, group + 1]))
    labels = [names[label] for label in classes.label[slots.start : slots.stop]]
    confusions: dict[tuple[Label, Label], float] = {}
    if (table := classes.confusions) is not None:
        cells = slice(*table.index[0].searchsorted([group, group + 1]))
        columns = (column[cells].tolist() for column in (*table.index[1:], table.weight))
        confusions = {(names[i], names[j]): count for i, j, count in zip(*columns, strict=True)}
    return Report(
        context=context,
        classes=dict(zip(labels, (estimates_at(classes.metrics, i) for i in slots), strict=True)),
        support=dict(zip(labels, map(classes.support.item, slots), strict=True)),
        confusions=confusions,
        **fields,
    )


def _outlines(study: Study, decision: Decision, card: Scorecard) -> dict[Label, Outline]:
    """Curves to draw: the positive class's, or those of the classes that do worst."""
    layout = study.layout
    if layout.models[decision.model].score_range is None:
        return {}
    if card.classes is None:
        assert not isinstance(decision.threshold, tuple)
        return {layout.classes[1]: outline(study.ranking(decision.model), decision.threshold)}
    rows = study.rows()
    order = worst_first(card.classes.metrics["average_precision"].value, "average_precision")
    worst: Sequence[int] = card.classes.label[order[:_DRAWN_CLASSES]].tolist()
    outlines = {}
    for label in worst:
        truth = rows.truth[label] if rows.truth.ndim == 2 else rows.truth == label
        tally = Tally.of(truth, score_of(rows, decision.model)[label], rows.weight)
        outlines[layout.classes[label]] = outline(Ranking.of(tally))
    return outlines
