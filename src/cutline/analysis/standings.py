"""Which of several models is best, and how two PR curves lie, as far as the rows can tell."""

from collections.abc import Sequence

import numpy as np

from cutline.analysis.job import Job
from cutline.analysis.results.contrast import Curves, Standing
from cutline.analysis.scorecard import Scorecard
from cutline.analysis.sections.sweep import CurveSection
from cutline.uncertainty.bands import GRID


def standings(jobs: Sequence[Job], cards: Sequence[Scorecard]) -> tuple[Standing, ...]:
    """Best first. A model is tied unless the leader surely beats it, allowing for all its rivals.

    Any rival could have led by luck. So the truly best model is marked at the level of confidence.
    """
    metric, risk = cards[0].main_metric, jobs[0].options.risk
    assert risk is not None
    found = [card.metrics[metric.name] for card in cards]
    values = np.array([each.value for each in found])
    order = np.argsort(-values if metric.higher_is_better else values, kind="stable").tolist()

    def is_tied(model: int) -> bool:
        if np.isnan(values[model]) or model == order[0]:
            return not np.isnan(values[model])
        earlier, later = sorted([model, order[0]])
        paired = jobs[later].against(jobs[earlier], None, metric.family)[metric.name]
        return not np.abs(paired.value) > paired.reach(risk / (len(jobs) - 1))

    return tuple(Standing(cards[model].name, found[model], is_tied(model)) for model in order)


def curve_relation(baseline: CurveSection, candidate: CurveSection) -> Curves:
    """By the best precision at each thousandth of recall, where the two bands do not overlap."""
    old, new = baseline.best_precision, candidate.best_precision
    side = (new[0] > old[2]) * 1 - (old[0] > new[2])
    if not len(sure := np.flatnonzero(side)):
        return Curves(None, ())
    crossings = []
    for turn in np.flatnonzero(np.diff(side[sure])):
        between = slice(sure[turn], sure[turn + 1])
        still_ahead = (new[1] - old[1])[between] * side[sure[turn]] > 0
        crossings.append(float(GRID[between][still_ahead][-1]))
    return Curves("candidate" if side[sure[0]] > 0 else "baseline", tuple(crossings))
