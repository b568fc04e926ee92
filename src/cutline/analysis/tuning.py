"""The search for one binary threshold."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cutline.analysis.goal import Goal
from cutline.analysis.limits import Certifier, observed_regions
from cutline.analysis.measures import Settings
from cutline.analysis.reporting import report_on
from cutline.analysis.results.cut import Cut, Shortfall
from cutline.analysis.results.report import Report
from cutline.analysis.study import Decision, RowStudy, Study, score_of
from cutline.errors import InputError
from cutline.formulas.counts import Counts
from cutline.sources.rows import Rows
from cutline.summaries.outline import outline
from cutline.summaries.ranking import Ranking
from cutline.summaries.search import Point, Region, best_point, knee, threshold_of
from cutline.summaries.tally import Tally
from cutline.types import Array
from cutline.uncertainty.crossfit import folds_of_rows, folds_of_units, held_out_counts


class Tuned(NamedTuple):
    cut: Cut
    held_out: Counts | None = None
    """The counts that cross-fitting expects of it, where a metric or a cost was tuned."""


class Tuning:
    def __init__(self, study: Study, goal: Goal, settings: Settings) -> None:
        self._study, self._goal, self._settings = study, goal, settings
        self._ranking = study.ranking()
        self._searched = self._cost_ranking() if goal.per_row_costs else self._ranking
        total = self._ranking.totals.sum()
        if isinstance(goal.budget, int) and total <= goal.budget < study.layout.rows:
            raise InputError(
                f"A budget of {goal.budget:,} rows counts them by weight, and all the weights come "
                f"to only {total:.4g}. Give the budget as a share, such as 5%."
            )
        self._observed = observed_regions(self._ranking, goal)
        self._certifier = Certifier(study, goal) if goal.certifies else None

    def run(self) -> Tuned:
        goal, certifier = self._goal, self._certifier
        if not self._ranking.totals[0, 0] and not goal.require:
            # A label that no row has: nothing says that any score is high enough.
            return Tuned(Cut.of(self._report(np.inf), goal), Counts(tn=self._ranking.totals[1, 0]))
        regions = [*self._observed, *(certifier.regions() if certifier else [])]
        cut = self._best(goal, regions) or Cut.none(self._report(np.inf), goal, self._shortfall())
        cut = dataclasses.replace(cut, thinned=certifier is not None and certifier.thinned)
        if cut.threshold is None or (goal.metric is None and goal.objective != "cost"):
            return Tuned(cut)
        return self._cross_fitted(cut, regions)

    def _best(self, goal: Goal, regions: Sequence[Region]) -> Cut | None:
        point = _best_point(self._searched, goal, regions)
        if point is None:
            return None
        cost = float(goal.cost(point.counts)) if goal.objective == "cost" else None
        return Cut.of(self._report(threshold_of(self._ranking, point)), goal, cost)

    def _report(self, threshold: float) -> Report:
        return report_on(self._study, Decision(threshold=threshold), "given", self._settings)

    def _shortfall(self) -> Shortfall:
        if self._certifier is None:
            return Shortfall()
        guess = self._best(dataclasses.replace(self._goal, confidence=None), self._observed)
        more_rows = None if guess is None else self._certifier.more_rows_needed()
        return Shortfall(tuple(map(str, self._certifier.certifiable())), more_rows, guess)

    def _cross_fitted(self, cut: Cut, regions: Sequence[Region]) -> Tuned:
        goal, rows = self._goal, self._study.whole
        assert cut.report is not None
        (thin,) = [outline(self._searched)] if goal.per_row_costs else cut.report.outlines.values()
        stops = thin.tally.score
        if rows is None or rows.unit is None:
            folds = folds_of_rows(thin.tally)
        else:
            folds = folds_of_units(
                stops, rows.truth, score_of(rows), _stakes(rows, goal), rows.unit
            )
        held_out = held_out_counts(folds, stops, goal.to_maximise(), regions)
        value = goal.cost(held_out) if goal.metric is None else goal.metric.formula(held_out)
        cut = dataclasses.replace(cut, expected={goal.objective: float(value)}, searched=thin)
        return Tuned(cut, held_out)

    def _cost_ranking(self) -> Ranking:
        goal = self._goal

        def tally(rows: Rows) -> Tally:
            return Tally.of(rows.truth, score_of(rows), _stakes(rows, goal), keep_weightless=True)

        assert isinstance(self._study, RowStudy)
        return Ranking.of(self._study.parts.map(tally))


def _best_point(ranking: Ranking, goal: Goal, regions: Sequence[Region]) -> Point | None:
    if goal.objective == "knee":
        return knee(ranking)
    may_flag_nothing = goal.objective != "break_even" and not goal.require
    return best_point(
        ranking,
        goal.to_maximise(),
        regions,
        may_flag_nothing=may_flag_nothing,
        ties_go_low=_ties_go_low(goal),
    )


def _ties_go_low(goal: Goal) -> bool:
    """Of thresholds that tie on one kind of error, take the one that is better on the other.

    But go as far as a guarantee or a budget lets: on new rows, the last step gains something too.
    """
    to_the_limit = goal.certifies or not goal.require
    if goal.objective == "most_recall":
        return to_the_limit
    if goal.objective == "fewest_false_alarms":
        return not to_the_limit
    return goal.objective in ("precision", "specificity", "fpr") or goal.cost_fn == 0


def _stakes(rows: Rows, goal: Goal) -> Array | None:
    """What each row weighs in the objective: with per-row costs, what getting it wrong costs."""
    if not goal.per_row_costs:
        return rows.weight
    missed: Any = rows.amounts.get("cost_fn", goal.cost_fn)
    alarm: Any = rows.amounts.get("cost_fp", goal.cost_fp)
    return np.asarray(
        np.where(rows.truth, missed, alarm) * (1 if rows.weight is None else rows.weight)
    )
