"""The threshold slider on a page."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cutline.analysis.measures.estimate import Estimate
from cutline.analysis.measures.wording import interval, interval_heading
from cutline.analysis.rules.threshold import Threshold
from cutline.analysis.sections.sweep import CurveSection
from cutline.formulas.counts import Counts
from cutline.render.page import Slider
from cutline.render.text import number
from cutline.summaries.outline import outline as thinned
from cutline.summaries.ranking import Ranking
from cutline.summaries.thresholds import flags, highest_flagging, shortest_between
from cutline.uncertainty.estimates import Estimates
from cutline.uncertainty.limits import cell_estimates

_STOPS = 750
"""Where it must skip some anyway, besides those at round targets."""


def slider_of(curve: CurveSection, command: str, name: str) -> Slider:
    card, outline, rule = curve.card, curve.outline, curve.card.decision.rule
    assert outline is not None
    assert card.counts is not None
    blocks = np.arange(len(outline.following))
    if not outline.is_whole:
        fewer = thinned(Ranking.of(outline.tally), curve.threshold, _STOPS).tally.score
        blocks = blocks[np.isin(outline.tally.score, fewer)]
    scores, following = outline.tally.score[blocks], outline.following[blocks]
    # From flagging nothing, which no threshold does to an infinite score, to flagging everything.
    skipped = int(scores[0] == np.inf)
    gaps = [*zip([scores[0], *following[:-1], None], [None, *scores], strict=True)][skipped:]
    thresholds = [shortest_between(*gap) for gap in gaps]
    tables = curve.tables(np.append(-1, blocks)[skipped:])

    if is_threshold := isinstance(rule, Threshold):
        start = int(flags(scores, rule.value).sum()) - skipped
        thresholds[start], caveat = rule.value, ""
    else:
        distances = np.abs(tables[0].T - card.counts).sum(axis=1)
        start = int(distances.argmin())
        caveat = _caveat(rule.describe(), is_same=distances[start] <= 1e-9 * card.total_weight)

    metrics = {}
    for metric in map(card.metric, card.metrics):
        if metric.family == "counts":
            found = Estimates.bare(metric.formula(Counts(*tables[0])))
            found = cell_estimates(metric, *tables, curve.tail) if curve.tail else found
            each = [*map(Estimate, *(column.tolist() for column in found))]
            if is_threshold and curve.tail:
                each[start] = card.metrics[metric.name]
            is_target = metric.name in ("precision", "recall")
            values = [_short_of_a_target(x.value) if is_target else number(x.value) for x in each]
            metrics[metric.title] = values, [*map(interval, each)]

    highest, below = (highest_flagging(x, curve.model.is_bfloat16) for x in (scores, following))
    negative, positive = map(str, card.layout.classes)
    return Slider(
        np.array(thresholds, object),
        np.r_[np.inf, highest][skipped:],
        np.r_[highest[0], below[:-1], -np.inf][skipped:],
        Counts(*tables[0]),
        metrics,
        start,
        command,
        name,
        positive,
        negative,
        interval_heading(card) if curve.tail else "",
        caveat,
    )


def _caveat(cut: str, *, is_same: bool) -> str:
    if cut:
        return (
            f"The results above are cut {cut}, which the slider cannot show. It tries one plain "
            "threshold for every row."
        )
    source = "The results above come from the predicted labels"
    if is_same:
        return f"{source}. The slider opens at a threshold that gives the same matrix."
    return f"{source}. No stop of the slider gives their matrix, so it opens at the nearest."


def _short_of_a_target(value: float) -> str:
    """0.8998, where 0.900 would seem to reach 0.9."""
    return number(value, target=None if math.isnan(value) else math.ceil(100 * value) / 100)


def with_cost(slider: Slider, cost: Callable[[float], str]) -> Slider:
    costs = [*map(cost, slider.thresholds)]
    return replace(slider, metrics={"Total cost": (costs, [""] * len(costs)), **slider.metrics})
