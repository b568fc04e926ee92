"""Where should the threshold be?"""

import dataclasses
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from cutline.analysis.evaluating import write_table
from cutline.analysis.goal import Goal
from cutline.analysis.limits import Certifier, observed_regions, roughly
from cutline.analysis.measures import Settings
from cutline.analysis.reporting import report_on
from cutline.analysis.results.cut import Cut, Shortfall
from cutline.analysis.study import Decision, RowStudy, Study, Subject, open_study, score_of
from cutline.errors import InputError
from cutline.formulas.classes import averaged, micro
from cutline.formulas.counts import Counts, f1
from cutline.render.output import FilePath
from cutline.sources.predictions import Predictions
from cutline.sources.rows import Dataset, Output, Rows
from cutline.summaries.outline import outline
from cutline.summaries.parts import InMemory
from cutline.summaries.ranking import Ranking
from cutline.summaries.search import Point, Region, best_point, knee, threshold_of
from cutline.summaries.tally import Tally
from cutline.types import Floats
from cutline.uncertainty.crossfit import folds_of_rows, folds_of_units, held_out_counts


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
        budget: Flag at most this many rows (500), or this share of them (0.05 or "5%").
        confidence: How sure it must be that the requirements hold on new rows. None takes these
            rows at face value.
        table, memory_limit, scheduler, progress: As for `evaluate`.

    Returns:
        A `Cut`. Where none qualifies its `threshold` is None, and its `shortfall` says why.
    """
    goal = Goal.of(metric, beta, require, (cost_fp, cost_fn), budget, confidence)
    named = (goal.objective, *(requirement.metric for requirement in goal.requirements))
    settings = Settings(confidence, beta, named)
    costs = {"cost_fp": cost_fp, "cost_fn": cost_fn}
    amounts = {name: cost for name, cost in costs.items() if not isinstance(cost, Real | None)}
    running = {"memory_limit": memory_limit, "scheduler": scheduler, "progress": progress}
    weighted = isinstance(predictions, Predictions) and predictions.weight is not None
    needs_memory = "A guarantee with weights" if weighted and goal.certifies else None
    with open_study(predictions, amounts=amounts, needs_memory=needs_memory, **running) as study:
        _check_choosable(study)
        if table is not None:
            write_table(study, table)
        if study.layout.task == "multilabel":
            return _choose_per_label(study, goal, settings)
        if not study.ranking().totals.all():
            raise InputError(
                f"The rows are all {'positive' if study.ranking().totals[0] else 'negative'}, so "
                "no threshold is better than another. Include rows of both classes."
            )
        return _choose(study, goal, settings)[0]


def _check_choosable(study: Study) -> None:
    if study.layout.models[0].score_range is None:
        raise InputError(
            "Choosing a threshold needs scores, and these predictions are labels. "
            "Name a column of scores with score= (--score)."
        )
    if study.layout.task == "multiclass":
        raise InputError(
            "A threshold is for one class against the rest. Name it with positive= (--positive)."
        )


def _choose(study: Study, goal: Goal, settings: Settings) -> tuple[Cut, Counts | None]:
    """The cut, and the counts that cross-fitting expects of it."""
    ranking = study.ranking()
    searched = _cost_ranking(study, goal) if goal.per_row_costs else ranking
    observed = observed_regions(ranking, goal)
    certifier = Certifier(study, goal) if goal.certifies else None
    regions = observed if certifier is None else [*observed, *certifier.regions()]

    def cut_at(point: Point, goal: Goal) -> Cut:
        decision = Decision(threshold=threshold_of(ranking, point))
        cost = float(goal.cost(point.counts)) if goal.objective == "cost" else None
        return Cut.of(report_on(study, decision, "given", settings), goal, cost=cost)

    point = _best(searched, goal, regions)
    if point is None:
        plain = dataclasses.replace(goal, confidence=None)
        guess = _best(searched, plain, observed) if certifier else None
        shortfall = Shortfall(best_guess=guess and cut_at(guess, plain))
        if certifier:
            growth = certifier.growth_needed() if guess else None
            shortfall = shortfall._replace(
                certifiable=tuple(map(str, certifier.certifiable())),
                more_rows=growth and roughly((growth - 1) * study.layout.rows),
            )
        default = report_on(study, Decision(threshold=ranking.top.item()), "given", settings)
        return Cut.none(
            default, goal, shortfall, thinned=bool(certifier and certifier.thinned)
        ), None

    cut = dataclasses.replace(cut_at(point, goal), thinned=bool(certifier and certifier.thinned))
    if goal.metric is None and goal.objective != "cost":
        return cut, None
    assert cut.report is not None
    thin = (
        cut.report.outlines[study.layout.classes[1]] if searched is ranking else outline(searched)
    )
    held_out = held_out_counts(
        _folds(study, goal, thin.tally), thin.tally.score, goal.to_maximise(), regions
    )
    expected = float((goal.metric.formula if goal.metric else goal.cost)(held_out))
    return dataclasses.replace(cut, expected={goal.objective: expected}, searched=thin), held_out


def _best(ranking: Ranking, goal: Goal, regions: Sequence[Region]) -> Point | None:
    if not ranking.totals[0] and not goal.require and not goal.per_row_costs:
        # A label that no row has: every flag would be a false alarm.
        return best_point(ranking, lambda counts: -counts.fp, may_flag_nothing=True)
    if goal.objective == "knee":
        return knee(ranking)
    # On new rows a lower threshold always finds more, so go as low as a guarantee or budget lets.
    # Without either, of two thresholds that tie on one kind of error take the one better on the other.
    by_limit = goal.certifies or not goal.require
    ties_go_low = goal.objective == ("most_recall" if by_limit else "fewest_false_alarms")
    may_flag_nothing = goal.objective != "break_even" and not goal.require
    return best_point(
        ranking,
        goal.to_maximise(),
        regions,
        may_flag_nothing=may_flag_nothing,
        ties_go_low=ties_go_low,
    )


def _stakes(rows: Rows, goal: Goal) -> Floats | None:
    """What each row weighs in the objective: with per-row costs, what getting it wrong costs."""
    if not goal.per_row_costs:
        return rows.weight
    missed: Any = rows.amounts.get("cost_fn", goal.cost_fn)
    alarm: Any = rows.amounts.get("cost_fp", goal.cost_fp)
    costs = np.where(rows.truth, missed, alarm)
    return costs if rows.weight is None else costs * rows.weight


def _cost_ranking(study: Study, goal: Goal) -> Ranking:
    def tally(rows: Rows) -> Tally:
        return Tally.of(rows.truth, score_of(rows), _stakes(rows, goal), keep_weightless=True)

    assert isinstance(study, RowStudy)
    return Ranking.of(study.parts.map(tally))


def _folds(study: Study, goal: Goal, thin: Tally) -> Floats:
    rows = study.whole
    if rows is None or rows.unit is None:
        return folds_of_rows(thin)
    return folds_of_units(thin.score, rows.truth, score_of(rows), _stakes(rows, goal), rows.unit)


def _choose_per_label(study: Study, goal: Goal, settings: Settings) -> Cut:
    layout, rows = study.layout, study.rows()
    cuts, held_out = {}, []
    for label, truth, score in zip(layout.classes, rows.truth, score_of(rows), strict=True):
        own = dataclasses.replace(rows, truth=truth, outputs=(Output(score, None),))
        binary = dataclasses.replace(
            layout, task="binary", classes=(f"not {label}", label), positive_rows=int(truth.sum())
        )
        label_study = RowStudy(Dataset(binary, InMemory([own]), own))
        cuts[label], counts = _choose(label_study, goal, settings)
        held_out.append(counts)

    thresholds: Any = tuple(cut.threshold for cut in cuts.values())
    if None in thresholds:
        default = report_on(study, Decision(threshold=(0.5,) * len(cuts)), "given", settings)
        return dataclasses.replace(Cut.none(default, goal, Shortfall()), labels=cuts)
    report = report_on(study, Decision(threshold=thresholds), "given", settings)
    expected = {}
    if None not in held_out and not goal.per_row_costs:
        pooled = Counts(*np.array(held_out).T)
        averages = {"macro_f1": averaged(f1, by_support=False), "micro_f1": micro(f1)}
        expected = {name: float(average(pooled)) for name, average in averages.items()}
    return dataclasses.replace(Cut.of(report, goal), labels=cuts, expected=expected)
