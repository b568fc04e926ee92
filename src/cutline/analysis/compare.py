"""Which model is better, and where?"""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np

from cutline.analysis.deciding import GivenRule, decide, for_cuts, tuned_for_f1
from cutline.analysis.judge import Judge, standings
from cutline.analysis.measures.job import Job
from cutline.analysis.measures.options import Options, metric_names
from cutline.analysis.mistakes.picking import changes_of, check_wanted
from cutline.analysis.results.comparison import Comparison
from cutline.analysis.results.cut import Cut
from cutline.analysis.rows.data import Data
from cutline.analysis.rows.subjects import open_data
from cutline.analysis.rules.rule import Decision
from cutline.errors import InputError
from cutline.formulas.names import lookup
from cutline.sources.predictions import Predictions
from cutline.sources.request import Request


def compare(
    baseline: Predictions,
    /,
    *candidates: Predictions,
    threshold: GivenRule | Sequence[GivenRule] = None,
    by: Any = None,
    scan: Any = False,
    metric: str | Sequence[str] | None = None,
    beta: float | None = None,
    max_drop: float | None = None,
    confidence: float = 0.95,
    mistakes: int | None = None,
    show: Any = None,
    memory_limit: int | str | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Comparison:
    """Compare models on the same rows. Every difference is candidate less baseline.

    Args:
        baseline: The model to beat.
        candidates: One or more others. Rows are paired by `id`; without one, by position, and
            only if the truths are identical. Intervals and p-values allow for their number.
        threshold: As for `evaluate`: one for all the models, or a list with one for each.
        by: Columns to slice by, as for `evaluate`.
        scan: Columns to search, as for `evaluate`, for where a candidate got worse.
        metric: One or more to gate. The verdict and the order of slices go by the first. By
            default average precision for scores with no threshold, and otherwise F1 or macro F1.
        beta: Also compare this F-score.
        max_drop: Gate on a metric falling by more than this, overall or in any slice. The
            comparison is then true only if the gate passes.
        confidence: The level of the intervals and of the gate.
        mistakes: List this many rows that each candidate broke and fixed, half of each.
        show: Columns to show beside them, as for `evaluate`.
        memory_limit, scheduler, progress: As for `evaluate`.
    """
    check_wanted(mistakes, show)
    models = (baseline, *candidates)
    thresholds = _one_each(threshold, models)
    if confidence is None:
        raise InputError("A comparison needs a confidence level, such as 0.95.")
    options = Options.of(confidence, beta, metric_names(metric)).scanning(scan)
    endless = options.named and all(lookup(x).range[1] == math.inf for x in options.named)
    most = math.inf if endless else 1
    if max_drop is not None and not (isinstance(max_drop, Real) and 0 <= max_drop < most):
        raise InputError(f"max_drop (--max-drop) is {max_drop!r}. Give a share, such as 0.02.")
    request = Request(memory_limit, scheduler, progress, by, show=show)._replace(
        scan=scan if options.scan else None,
        judged=[] if max_drop is None else range(1, len(models)),
        identify=mistakes is not None,
    )
    with open_data(models, for_cuts(request, thresholds)) as data:
        decisions = _decisions(data, thresholds)
        named = options.named or _under_review(thresholds) or [_usual_metric(data, decisions)]
        # A model that left every doubtful row to a person would pass on all the other metrics.
        named = [*named, *_under_review(thresholds)[:1]]
        options = options._replace(named=tuple(dict.fromkeys(named)))
        tuned = [decision.origin == "best_f1" for decision in decisions]
        at_threshold = [name for name in options.named if lookup(name).needs == "answers"]
        if at_threshold and any(tuned) and (max_drop is not None or not all(tuned)):
            raise InputError(
                "Some scores lie outside [0, 1] and have no threshold, and one tuned on these "
                f"rows would flatter the {at_threshold[0]}. Give "
                "thresholds with threshold= (--threshold or --cut), or compare an area."
            )
        jobs = [Job(data, decision, options) for decision in decisions]
        data.each(lambda job: [*map(job.families, [None, *data.layout.slices])], jobs[:2])
        judge = Judge(jobs[0], len(candidates), None if max_drop is None else float(max_drop))
        first, others = judge.baseline_report, tuple(data.each(judge.candidate, jobs[1:]))
        cards = [first.card, *(each.report.card for each in others)]
        changes = None if mistakes is None else changes_of(data, mistakes, decisions)
        return Comparison(first, others, standings(jobs, cards), changes)


def _decisions(data: Data, thresholds: Sequence[GivenRule]) -> list[Decision]:
    decisions = [decide(data, given, model) for model, given in enumerate(thresholds)]
    if all(decision.origin != "best_f1" for decision in decisions):
        return decisions
    # One model tuned and another cut at 0.5 would differ for no fault of either.
    return [tuned_for_f1(data, x.model) if x.origin == "default" else x for x in decisions]


def _under_review(thresholds: Sequence[GivenRule]) -> list[str]:
    """If any cut sends rows to a person: their share, and the metrics that this is to protect."""
    goals = [given.goal for given in thresholds if isinstance(given, Cut) and given.goal.review]
    required = [wanted.metric for goal in goals for wanted in goal.requirements]
    return ["reviewed", *(required or ["accuracy"])] if goals else []


def _usual_metric(data: Data, decisions: Sequence[Decision]) -> str:
    if data.layout.task != "binary":
        return "macro_f1"
    undecided = all(decision.origin in ("default", "best_f1") for decision in decisions)
    return "average_precision" if undecided else "f1"


def _one_each(threshold: Any, models: Sequence[Predictions]) -> Sequence[GivenRule]:
    if len(models) < 2 or not all(isinstance(model, Predictions) for model in models):
        raise InputError(
            "A comparison needs two or more Predictions, because it pairs their rows. "
            "Give two files, or two score columns of one file."
        )
    if not isinstance(threshold, list | tuple | np.ndarray):
        return [threshold] * len(models)
    if len(threshold) != len(models):
        raise InputError(
            f"There are {len(threshold)} thresholds for {len(models)} models. "
            "Give one for all, or one for each."
        )
    return list(threshold)
