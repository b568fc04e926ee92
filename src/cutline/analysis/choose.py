"""Where should the threshold be?"""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from cutline.analysis.data import Data
from cutline.analysis.deciding import decision_of
from cutline.analysis.job import Job
from cutline.analysis.options import Options
from cutline.analysis.results.choice import Shortfall
from cutline.analysis.results.cut import Cut
from cutline.analysis.results.report import Report
from cutline.analysis.rules.rule import SavedRule
from cutline.analysis.scale import Scale
from cutline.analysis.sections.registry import findings_of
from cutline.analysis.subjects import Running, Subject, open_data
from cutline.analysis.threshold_table import write_table
from cutline.analysis.tuning.fallbacks import fallbacks
from cutline.analysis.tuning.goal import Goal
from cutline.analysis.tuning.tuner import Tuned, Tuner
from cutline.errors import InputError
from cutline.types import FilePath

_NOTHING = Tuned(math.inf)


def choose(
    predictions: Subject,
    /,
    metric: str | None = None,
    *,
    beta: float | None = None,
    require: str | Sequence[str] | None = None,
    cost_fp: Any = None,
    cost_fn: Any = None,
    budget: float | str | None = None,
    confidence: float | None = 0.95,
    table: FilePath | None = None,
    memory_limit: int | str | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Cut:
    """Find the best threshold, exactly, over every distinct score. With no goal, the best F1.

    Args:
        predictions: `Predictions` with scores, or a `Curve`. Multilabel predictions get one
            threshold per label.
        metric: The count metric to optimise, such as "mcc" or "youden"; or "break_even", where
            precision equals recall; or "knee", the corner of the PR curve.
        beta: Optimise the F-score that counts recall this many times as much as precision.
        require: One or more of "precision >= 0.9", "recall >= 0.95", "fpr <= 0.01" and
            "specificity >= 0.99". With no other goal, the cut has the most recall that they
            allow; where only recall is required, the fewest false alarms.
        cost_fp: What a false positive costs: a number, a column or an array.
        cost_fn: What a false negative costs. With both, the total cost is minimised.
        budget: Flag at most this many rows (500), or this share of them (0.05 or "5%"). With
            weights or sampling these are rows of the population, and with many labels, per label.
            A share is certified as a requirement is; a number describes these rows.
        confidence: How sure it must be that the requirements hold on new rows. None takes these
            rows at face value.
        table, memory_limit, scheduler, progress: As for `evaluate`.

    Returns:
        A `Cut`. Where none qualifies it is false, its `threshold` is None, and its `shortfall`
        says why.
    """
    plain = Options.of(confidence, beta)
    goal = Goal.of(metric, plain.beta, require, (cost_fp, cost_fn), budget, plain.confidence)
    named = [metric.name for metric in [goal.metric] if metric]
    options = Options.of(confidence, beta, [*named, *(limit.metric for limit in goal.limits)])
    costs = {"cost_fp": cost_fp, "cost_fn": cost_fn}
    amounts = {name: cost for name, cost in costs.items() if not isinstance(cost, Real | None)}
    running = Running(memory_limit, scheduler, progress)
    with open_data(
        [predictions], running, amounts=amounts, judged=[0] if goal.binds else []
    ) as data:
        _check_choosable(data)
        if table is not None:
            write_table(data, table)
        if data.layout.task == "multilabel":
            return _for_each_label(data, goal, options)
        return _for_one_label(data, goal, options)[0]


def _check_choosable(data: Data) -> None:
    if data.layout.models[0].score_range is None:
        raise InputError(
            "Choosing a threshold needs scores, and these predictions are labels. "
            "Name a column of scores with score= (--score)."
        )
    if data.layout.task == "multiclass":
        raise InputError(
            "A threshold is for one class against the rest. Name it with positive= (--positive)."
        )
    if data.layout.task == "binary" and not (totals := data.ranking().totals).all():
        raise InputError(
            f"The rows are all {'positive' if totals[0] else 'negative'}, so "
            "no threshold is better than another. Include rows of both classes."
        )


def _for_one_label(data: Data, goal: Goal, options: Options) -> tuple[Cut, Tuned]:
    tuner = Tuner(data, goal)
    if (tuned := tuner.best()) is not None:
        return _cut(data, goal, options, [tuned]), tuned
    if (certifier := tuner.certifier) is None:
        shortfall = Shortfall(attainable=fallbacks(goal.limits, tuner.can_meet))
    else:
        shortfall = Shortfall(fallbacks(goal.limits, certifier.can_certify))
        if (guess := tuner.best(certified=False)) is not None:
            cut = _cut(data, replace(goal, confidence=None), options, [guess])
            shortfall = Shortfall(shortfall.certifiable, certifier.more_rows_needed(), cut)
    return _without_rule(_cut(data, goal, options, [_NOTHING]), shortfall), _NOTHING


def _for_each_label(data: Data, goal: Goal, options: Options) -> Cut:
    found = [_for_one_label(own, goal, options) for own in data.labels()]
    labels = dict(zip(data.layout.classes, (cut for cut, _ in found), strict=True))
    cut = _cut(data, goal, options._replace(named=()), [tuned for _, tuned in found])
    if not all(labels.values()):
        return replace(_without_rule(cut, Shortfall()), labels=labels)
    assert cut.report is not None
    card, expected = cut.report.card, {}
    if (held_out := card.decision.held_out) is not None:
        expected = {x: float(card.metric(x).formula(held_out)) for x in ("macro_f1", "micro_f1")}
    return replace(cut, labels=labels, expected=expected)


def _cut(data: Data, goal: Goal, options: Options, tuned: Sequence[Tuned]) -> Cut:
    layout, decision = data.layout, decision_of(tuned, data.layout)
    report = Report(findings_of(Job(data, decision, options._replace(judges_probabilities=False))))
    own = tuned[0] if layout.task == "binary" else _NOTHING
    assert isinstance(decision.rule, SavedRule)
    return Cut(
        rule=decision.rule,
        positive=report.positive,
        goal=goal,
        rows=layout.rows,
        dropped=layout.dropped,
        negatives_kept=layout.negatives_kept,
        counts=report.counts,
        metrics=report.metrics,
        cost=sum(each.cost or 0.0 for each in tuned) if goal.objective == "cost" else None,
        expected=dict(own.expected),
        searched=own.searched,
        certified=goal.certifies,
        report=report,
        columns=report.columns,
        logits=layout.models[0].logits,
        scale=Scale.of(data),
    )


def _without_rule(cut: Cut, shortfall: Shortfall) -> Cut:
    """Its report stays, for the rows' description and their curve."""
    found = replace(cut, rule=None, counts=None, metrics={}, cost=None, certified=False)
    return replace(found, shortfall=shortfall)
