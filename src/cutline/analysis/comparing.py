"""Which model is better, and where?"""

from collections.abc import Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from cutline.analysis.deciding import Threshold, decide, note_sampling, positive_of, tuned_for_f1
from cutline.analysis.measures import (
    Settings,
    check_metric,
    higher_is_better,
    is_area,
    main_metric,
    metric_name,
)
from cutline.analysis.pairing import PairCard, curve_relation, pair_card
from cutline.analysis.reporting import report_on, worst_first
from cutline.analysis.results.base import Context, Slices
from cutline.analysis.results.comparison import Candidate, Comparison, Contrast, Gate
from cutline.analysis.results.estimate import Difference
from cutline.analysis.study import Decision, RowStudy
from cutline.errors import InputError
from cutline.inputs.classes import agreed_positive
from cutline.sources.dataset import open_dataset
from cutline.sources.predictions import Predictions
from cutline.types import Array, Floats


def compare(
    baseline: Predictions,
    /,
    *candidates: Predictions,
    threshold: Threshold | Sequence[Threshold] = None,
    by: Any = None,
    metric: str | None = None,
    beta: float | None = None,
    max_drop: float | None = None,
    confidence: float = 0.95,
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
        metric: What the verdict, the gate and the order of slices go by. By default average
            precision for scores with no threshold or labels, and otherwise F1 or macro F1.
        beta: Also compare this F-score.
        max_drop: Gate on the metric falling by more than this, overall or in any slice.
        confidence: The level of the intervals and of the gate.
        memory_limit, scheduler, progress: As for `evaluate`.
    """
    models = (baseline, *candidates)
    thresholds = _one_each(threshold, models)
    if max_drop is not None and not (isinstance(max_drop, Real) and 0 <= max_drop < 1):
        raise InputError(f"max_drop (--max-drop) is {max_drop!r}. Give a share, such as 0.02.")
    if confidence is None:
        raise InputError("A comparison needs a confidence level, such as 0.95.")
    metric = metric_name(metric)
    settings = Settings(confidence, beta, (metric,) if metric else ())
    running: Any = {"memory_limit": memory_limit, "scheduler": scheduler, "progress": progress}
    with open_dataset(
        models, by=by, positive=agreed_positive(map(positive_of, thresholds), "cuts"), **running
    ) as dataset:
        study = RowStudy(dataset)
        decided = [decide(study, given, model) for model, given in enumerate(thresholds)]
        if any(rule == "best_f1" for _, rule in decided):
            # One model tuned and another cut at 0.5 would differ for no fault of either.
            decided = [
                tuned_for_f1(study, decision.model) if rule == "default" else (decision, rule)
                for decision, rule in decided
            ]
        for cut in thresholds:
            note_sampling(study, cut)
        layout = study.layout
        reports = [report_on(study, decision, rule, settings) for decision, rule in decided]
        shared = [name for name in reports[0].metrics if all(name in r.metrics for r in reports)]
        undecided = all(rule in ("default", "best_f1") for _, rule in decided)
        by_ranking = undecided and "average_precision" in shared
        metric = metric or ("average_precision" if by_ranking else main_metric(layout))
        check_metric(metric, shared, layout)
        tuned = [rule == "best_f1" for _, rule in decided]
        if any(tuned) and not is_area(metric) and (max_drop is not None or not all(tuned)):
            raise InputError(
                "Some scores lie outside [0, 1] and have no threshold, and one tuned on these "
                f"rows would flatter the {metric}. Give "
                "thresholds with threshold= (--threshold or --cut), or compare an area."
            )

        judge = _Judge(study, settings, metric, max_drop, len(candidates))
        found = [
            judge.candidate(decided[0][0], decision, report)
            for (decision, _), report in zip(decided[1:], reports[1:], strict=True)
        ]
    context = Context(layout, settings, layout.models[0].name, metric)
    return Comparison(context=context, baseline=reports[0], candidates=tuple(found))


class _Judge:
    """Holds each candidate against the baseline, spreading the risk over all that is looked at."""

    def __init__(
        self, study: RowStudy, settings: Settings, metric: str, max_drop: float | None, count: int
    ) -> None:
        assert settings.confidence is not None
        self.study, self.settings, self.metric, self.max_drop = study, settings, metric, max_drop
        self.risk, self.candidates = 1 - settings.confidence, count
        self.looks = count * (1 + sum(map(len, study.layout.slices.values())))

    def candidate(self, baseline: Decision, decision: Decision, report: Any) -> Candidate:
        cards = {
            by: pair_card(self.study, baseline, decision, self.settings, by)
            for by in (None, *self.study.layout.slices)
        }
        statuses = {by: self._statuses(card, overall=by is None) for by, card in cards.items()}
        builders = {
            by: partial(_contrast, card.sizes, self._columns(card), statuses[by])
            for by, card in cards.items()
        }
        slices = {
            by: Slices(
                names, worst_first(cards[by].paired[self.metric].value, self.metric), builders[by]
            )
            for by, names in self.study.layout.slices.items()
        }
        curves = curve_relation(self.study, baseline.model, decision.model)
        return Candidate(report, builders[None](0), slices, curves, self._gate(statuses))

    def _columns(self, card: PairCard) -> dict[str, list[Floats]]:
        """For each metric, the fields of a `Difference` as arrays."""
        columns = {}
        for name, paired in card.paired.items():
            value, reach = paired.value, paired.reach(self.risk / 2 / self.candidates)
            widest = 1 - paired.lowest
            columns[name] = [
                value,
                np.maximum(value - reach, -widest),
                np.minimum(value + reach, widest),
                paired.standard_error,
                np.minimum(paired.p_value() * self.candidates, 1),
                paired.baseline,
                paired.candidate,
            ]
        return columns

    def _statuses(self, card: PairCard, *, overall: bool) -> Array | None:
        if self.max_drop is None:
            return None
        paired, better = card.paired[self.metric], higher_is_better(self.metric)
        statuses = paired.gate(self.max_drop, self.risk, self.looks, higher_is_better=better)
        # A candidate that gives every row one answer has collapsed. In a slice, that may be chance.
        collapsed = overall & np.isnan(paired.candidate) & ~np.isnan(paired.baseline)
        return np.where(collapsed, "fail", statuses)

    def _gate(self, statuses: dict[str | None, Any]) -> Gate | None:
        if self.max_drop is None:
            return None

        def places(status: str) -> tuple[tuple[str | None, str | None], ...]:
            return tuple(
                (by, None if by is None else self.study.layout.slices[by][index])
                for by, found in statuses.items()
                for index in np.flatnonzero(found == status)
            )

        return Gate(self.metric, float(self.max_drop), places("fail"), places("inconclusive"))


def _contrast(
    sizes: Sequence[Array], columns: dict[str, list[Floats]], statuses: Array | None, group: int
) -> Contrast:
    differences = {
        name: Difference.of(*[column.item(group) for column in fields])
        for name, fields in columns.items()
    }
    rows, fixed, broken = (size.item(group) for size in sizes)
    return Contrast(
        rows, fixed, broken, differences, None if statuses is None else statuses.item(group)
    )


def _one_each(threshold: Any, models: Sequence[Predictions]) -> Sequence[Threshold]:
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
