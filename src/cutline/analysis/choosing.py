"""Where should the threshold be?"""

import dataclasses
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from cutline.analysis.evaluating import write_table
from cutline.analysis.goal import Goal
from cutline.analysis.measures import Settings
from cutline.analysis.reporting import report_on
from cutline.analysis.results.cut import Cut, Shortfall
from cutline.analysis.study import Decision, RowStudy, Study, Subject, open_study, score_of
from cutline.analysis.tuning import Tuning
from cutline.errors import InputError
from cutline.formulas.classes import averaged, micro
from cutline.formulas.counts import Counts, f1
from cutline.sources.predictions import Predictions
from cutline.sources.rows import Dataset, Output
from cutline.summaries.parts import InMemory
from cutline.types import FilePath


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
        confidence: How sure it must be that the requirements hold on new rows. None takes these
            rows at face value.
        table, memory_limit, scheduler, progress: As for `evaluate`.

    Returns:
        A `Cut`. Where none qualifies its `threshold` is None, and its `shortfall` says why.
    """
    goal = Goal.of(metric, beta, require, (cost_fp, cost_fn), budget, confidence)
    named = (goal.objective, *(requirement.metric for requirement in goal.requirements))
    settings = Settings(confidence, beta, named)
    goal = dataclasses.replace(goal, beta=settings.beta, confidence=settings.confidence)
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
        return Tuning(study, goal, settings).run().cut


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


def _choose_per_label(study: Study, goal: Goal, settings: Settings) -> Cut:
    layout, rows = study.layout, study.rows()
    cuts, held_out = {}, []
    for label, truth, score in zip(layout.classes, rows.truth, score_of(rows), strict=True):
        own = dataclasses.replace(rows, truth=truth, outputs=(Output(score, None),))
        binary = dataclasses.replace(
            layout, task="binary", classes=(f"not {label}", label), positive_rows=int(truth.sum())
        )
        label_study = RowStudy(Dataset(binary, InMemory([own]), own))
        cuts[label], counts = Tuning(label_study, goal, settings).run()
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
    cost = sum(cut.cost or 0 for cut in cuts.values()) if goal.objective == "cost" else None
    return dataclasses.replace(Cut.of(report, goal, cost), labels=cuts, expected=expected)
