"""Where should the threshold be?"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

from cutline.analysis.deciding import for_all_labels
from cutline.analysis.measures.goal import Goal
from cutline.analysis.measures.job import Job
from cutline.analysis.measures.options import Options
from cutline.analysis.results.choice import Shortfall
from cutline.analysis.results.cut import Cut
from cutline.analysis.results.report import Report
from cutline.analysis.results.score_scale import ScoreScale
from cutline.analysis.results.threshold_table import write_table
from cutline.analysis.rows.data import Data
from cutline.analysis.rows.subjects import Subject, open_data
from cutline.analysis.rows.subsets import with_top_answers
from cutline.analysis.rows.weighing import weighted
from cutline.analysis.rules.abstention import Abstention
from cutline.analysis.rules.rule import Decision
from cutline.analysis.rules.threshold import Threshold
from cutline.analysis.sections.registry import findings_of
from cutline.analysis.sections.review import ReviewSection
from cutline.analysis.sections.section import Findings
from cutline.analysis.sections.slices import SlicesSection
from cutline.analysis.tuning.best_rule import best_rule
from cutline.analysis.tuning.found import Found, Unmet
from cutline.analysis.tuning.goal_options import goal_of, with_groups
from cutline.errors import InputError
from cutline.sources.request import Request
from cutline.sources.rows import Rows
from cutline.sources.slicings import Slicing
from cutline.types import FilePath

_NOTHING = Found(Threshold(math.inf))
_UNDER_REVIEW = ("precision", "recall", "specificity", "npv", "accuracy")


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
    by: Any = None,
    per: Any = None,
    review: bool = False,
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
        by: Columns, as for `evaluate`, in whose every group the requirements must hold.
        per: A column or an array. Each of its groups gets a threshold, and the requirements hold
            in all at once. A budget, costs or a metric are for all the rows together.
        review: Send the doubtful rows to a person: the fewest that the requirements allow, or as
            many as `budget`, which then counts reviews. Two classes get a band of scores. With
            many, require accuracy, which is that of the rows answered.
        confidence: How sure it must be that the requirements hold on new rows. None takes these
            rows at face value.
        table, memory_limit, scheduler, progress: As for `evaluate`.

    Returns:
        A `Cut`. Where none qualifies it is false, its `threshold` is None, and its `shortfall`
        says why.
    """
    plain = Options.of(confidence, beta)
    goal = goal_of(
        metric, plain.beta, require, (cost_fp, cost_fn), budget, plain.confidence, review
    )
    if by is not None and per is not None:
        raise InputError("Give by= (--by) for one threshold, or per= (--per) for several.")
    named = [metric.name for metric in [goal.metric] if metric]
    limited = [limit.metric for limit in goal.limits]
    # The first ranks the groups.
    options = Options.of(confidence, beta, named + limited if by is None else limited + named)
    costs = {"cost_fp": cost_fp, "cost_fn": cost_fn}
    amounts = {name: cost for name, cost in costs.items() if not isinstance(cost, Real | None)}
    groups, judged = by if per is None else per, [0] if goal.binds else []
    request = Request(memory_limit, scheduler, progress, groups, amounts=amounts, judged=judged)
    with open_data([predictions], request) as data:
        if per is None:
            goal = with_groups(goal, [*data.layout.slicings], None)
        else:
            goal = with_groups(goal, [], _one_column(data.layout.slicings))
        _check_choosable(data, goal)
        if table is not None:
            write_table(data, table)
        if data.layout.task == "multilabel":
            return _for_each_label(data, goal, options)
        return _for_one_label(data, goal, options)[0]


def _one_column(slicings: Mapping[str, Slicing]) -> str:
    if len(slicings) != 1 or not all(slicing.is_plain for slicing in slicings.values()):
        raise InputError(
            "per= (--per) takes one column, with a group for each of its values, so that new rows "
            "can be placed. Put any bins, periods or crossed columns in a column of their own; for "
            "a group for each number, write COLUMN:each."
        )
    return next(iter(slicings))


def _check_choosable(data: Data, goal: Goal) -> None:
    model = data.layout.models[0]
    if not model.can_be_cut:
        raise InputError(
            "Choosing a threshold needs scores, and these predictions are labels. "
            "Name a column of scores with score= (--score)."
        )
    if data.layout.task == "multiclass" and not goal.review:
        raise InputError(
            "A threshold is for one class against the rest. Name it with positive= (--positive). "
            "To answer only where the model is sure, use review= (--review)."
        )
    if data.layout.task == "multilabel" and (goal.review or goal.grouped_by):
        raise InputError(
            "by, per and review (--by, --per, --review) need one truth a row. Choose for one label "
            "at a time, with its own truth and score."
        )
    if data.layout.task == "binary" and not (totals := data.ranking().totals).all():
        raise InputError(
            f"The rows are all {'positive' if totals[0] else 'negative'}, so "
            "no threshold is better than another. Include rows of both classes."
        )


def _for_one_label(data: Data, goal: Goal, options: Options) -> tuple[Cut, Found]:
    scale = ScoreScale.of(data)
    if data.layout.task == "multiclass":
        data = with_top_answers(data)
    try:
        found = best_rule(data, goal)
    except Unmet as unmet:
        shortfall = Shortfall(**vars(unmet))
    else:
        return _cut(data, goal, options, scale, found), found
    if goal.certifies:
        with suppress(Unmet):
            loose = replace(goal, confidence=None)
            guess = _cut(data, loose, options, scale, best_rule(data, loose))
            shortfall = shortfall._replace(best_guess=guess)
    nothing = _NOTHING if data.layout.task == "binary" else Found(Abstention(-math.inf))
    return _without_rule(_cut(data, goal, options, scale, nothing), shortfall), nothing


def _for_each_label(data: Data, goal: Goal, options: Options) -> Cut:
    found = data.for_each_label(lambda own: _for_one_label(own, goal, options))
    labels = dict(zip(data.layout.classes, (cut for cut, _ in found), strict=True))
    whole = for_all_labels([own for _, own in found], data.layout)
    cut = _cut(data, goal, options._replace(named=()), ScoreScale.of(data), whole)
    if not all(labels.values()):
        return replace(_without_rule(cut, Shortfall()), labels=labels)
    assert cut.report is not None
    card, expected = cut.report.card, {}
    if (held_out := card.decision.held_out) is not None:
        expected = {x: float(card.metric(x).formula(held_out)) for x in ("macro_f1", "micro_f1")}
    return replace(cut, labels=labels, expected=expected)


def _cut(data: Data, goal: Goal, options: Options, scale: ScoreScale, found: Found) -> Cut:
    layout, decision = data.layout, Decision(found.rule, held_out=found.held_out)
    job = Job(data, decision, options._replace(judges_probabilities=False))
    card, sections = findings_of(job)
    if goal.grouped_by and found is not _NOTHING:
        sections = (*sections, SlicesSection.of(job, card))
    report, counts, metrics = Report(Findings(card, sections)), card.counts, card.metrics
    if (review := report.findings.get(ReviewSection)) is not None:
        kept = (*job.options.named, *_UNDER_REVIEW)
        counts, metrics = review.after(), {x: metrics[x] for x in kept if x in metrics}
    return Cut(
        rule=found.rule,
        positive=report.positive,
        goal=goal,
        rows=layout.rows,
        dropped=layout.dropped,
        negatives_kept=layout.negatives_kept,
        counts=counts,
        metrics=metrics,
        cost=found.cost,
        cost_of_flagging_nothing=None if found.cost is None else _cost_of_all_misses(data, goal),
        groups={x: (*layout.slices[x],) for x in goal.by if not layout.slicings[x].is_ordered},
        expected={} if found.expected is None else {goal.measure: found.expected},
        single=found.single,
        searched=found.searched,
        certified=goal.certifies,
        report=report,
        columns=report.columns,
        logits=layout.models[0].logits,
        answers=layout.classes if layout.models[0].is_from_top_score else (),
        scale=scale,
    )


def _cost_of_all_misses(data: Data, goal: Goal) -> float:
    def cost(rows: Rows) -> float:
        return float((goal.stakes(rows) * rows.truth * weighted(rows, None, 1).weight).sum())

    return data.parts.map(cost).total()


def _without_rule(cut: Cut, shortfall: Shortfall) -> Cut:
    """Its report stays, for the rows' description and their curve."""
    found = replace(cut, rule=None, counts=None, metrics={}, cost=None, certified=False)
    return replace(found, shortfall=shortfall)
