"""Keeping a rule of several thresholds within a budget, on new rows too."""

from collections.abc import Callable

from cutline.analysis.measures.goal import Goal
from cutline.analysis.measures.job import Job
from cutline.analysis.measures.options import Options
from cutline.analysis.rows.data import Data
from cutline.analysis.rows.weighing import weighted
from cutline.analysis.rules.rule import Decision, SavedRule
from cutline.analysis.tuning.found import Found


def within_budget(
    data: Data, goal: Goal, search: Callable[[float], Found | None], thresholds: int
) -> tuple[Found | None, float]:
    """What `search` finds when it may spend the most that is safe, and that amount.

    The amount is lowered until the bound on the share that the rule spends clears the budget. That
    bound allows for one threshold lying in a gap between scores. Each further one adds a row.
    """
    total, squares = data.parts.map(lambda rows: weighted(rows, None, 1).amounts()[:, 0]).total()
    most = goal.most(total, data.layout.rows)
    if goal.confidence is None or goal.limits == goal.requirements:
        return search(most), most
    limit, risk = goal.limits[-1], (1 - goal.confidence) / len(goal.limits)
    while (found := search(most)) is not None:
        value, _, high = _bounds(data, found.rule, limit.metric, risk)
        excess = high + (thresholds - 1) * squares / float(total) ** 2 - limit.target
        if excess <= 0 or not value:
            return (found if excess <= 0 else None), most
        most = max(min(value - excess, value * (1 - 1e-9)), 0) * total
    return None, most


def value_under(data: Data, rule: SavedRule, metric: str) -> float:
    return _bounds(data, rule, metric, None)[0]


def _bounds(data: Data, rule: SavedRule, metric: str, risk: float | None) -> list[float]:
    job = Job(data, Decision(rule), Options(None, judges_probabilities=False))
    return [each.item() for each in job.bounds(metric, None, risk)]
