"""The search for one binary threshold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cutline.analysis.data import Data
from cutline.analysis.requirements import Requirement
from cutline.analysis.tuning.certifier import Certifier
from cutline.analysis.tuning.goal import Goal
from cutline.analysis.weighing import score_of
from cutline.errors import InputError
from cutline.formulas.counts import Counts
from cutline.formulas.names import lookup
from cutline.sources.rows import Rows
from cutline.summaries.outline import Outline, outline
from cutline.summaries.parts import Columns
from cutline.summaries.ranking import Ranking
from cutline.summaries.search import Optimum, Region, best_point, knee, region_where, threshold_of
from cutline.summaries.tally import Tally
from cutline.types import Floats
from cutline.uncertainty.crossfit import folds_of_rows, folds_of_units, held_out_counts


class Tuned(NamedTuple):
    threshold: float
    cost: float | None = None
    held_out: Counts | None = None
    """The counts that cross-fitting expects, where a metric or fixed costs were tuned."""
    expected: tuple[tuple[str, float], ...] = ()
    """What it expects of the objective."""
    searched: Outline | None = None
    """The curve that was searched, with any per-row costs multiplied in."""


class Tuner:
    def __init__(self, data: Data, goal: Goal, model: int = 0) -> None:
        self._data, self._goal, self._model = data, goal, model
        self._ranking = data.ranking(model)
        total = self._ranking.totals.sum()
        if isinstance(goal.budget, int) and total <= goal.budget < data.layout.rows:
            raise InputError(
                f"A budget of {goal.budget:,} rows counts them by weight, and all the weights come "
                f"to only {total:.4g}. Give the budget as a share, such as 5%."
            )
        self._searched = self._cost_ranking() if goal.per_row_costs else self._ranking
        self.certifier = Certifier(data, goal) if goal.certifies else None

    def best(self, *, certified: bool = True) -> Tuned | None:
        """None where no threshold qualifies."""
        goal, (positives, negatives) = self._goal, self._ranking.totals[:, 0]
        if not positives and not goal.require:
            # A label that no row has: nothing says that any score is high enough.
            return Tuned(np.inf, held_out=Counts(tn=negatives))
        certifier = self.certifier if certified else None
        # What is certified for new rows holds on these too.
        regions = [*certifier.regions] if certifier else [*map(self._observed, goal.requirements)]
        if goal.budget is not None:
            regions.append(region_where(self._ranking, goal.within_budget))
        if (point := self._optimum(regions, certifier is not None)) is None:
            return None
        threshold = threshold_of(self._ranking, point)
        if goal.metric is None and goal.objective != "cost":
            return Tuned(threshold)
        cost = float(goal.cost(point.counts)) if goal.objective == "cost" else None
        own_curve = goal.per_row_costs
        thin = outline(self._searched) if own_curve else self._data.outline(self._model, threshold)
        stops = thin.tally.score
        held_out = held_out_counts(self._folds(thin), stops, goal.to_maximise(), regions)
        value = goal.cost(held_out) if goal.metric is None else goal.metric.formula(held_out)
        expected = ((goal.objective, float(value)),)
        return Tuned(threshold, cost, None if own_curve else held_out, expected, thin)

    def can_meet(self, limits: Sequence[Requirement]) -> bool:
        """Whether a threshold meets other limits on these rows, in place of the goal's."""
        regions = [*map(self._observed, limits)]
        if isinstance(self._goal.budget, int):
            regions.append(region_where(self._ranking, self._goal.within_budget))
        return best_point(self._ranking, lambda counts: counts.tp, regions) is not None

    def _observed(self, requirement: Requirement) -> Region:
        formula = lookup(requirement.metric, "binary", self._goal.beta).formula
        return region_where(self._ranking, lambda counts: requirement.met_by(formula(counts)))

    def _optimum(self, regions: Sequence[Region], certified: bool) -> Optimum | None:
        goal = self._goal
        if goal.objective == "knee":
            return knee(self._searched)
        # Of thresholds that tie on one kind of error, take the one that is better on the other.
        # But go as far as a guarantee or a budget lets: on new rows the last step gains too.
        to_the_limit = certified or not goal.require
        low = {"most_recall": to_the_limit, "fewest_false_alarms": not to_the_limit}.get(
            goal.objective,
            goal.objective in ("precision", "lift", "specificity", "fpr") or goal.cost_fn == 0,
        )
        nothing = goal.objective != "break_even" and not goal.require
        return best_point(
            self._searched, goal.to_maximise(), regions, may_flag_nothing=nothing, ties_go_low=low
        )

    def _folds(self, thin: Outline) -> Floats:
        goal, model, units = self._goal, self._model, self._data.layout.units
        if units is None:
            return folds_of_rows(thin.tally)

        def columns(rows: Rows) -> Columns:
            assert rows.unit is not None
            weight = _weight(rows, goal) * (1 if rows.count is None else rows.count)
            score = score_of(rows, model)
            return {"truth": rows.truth, "score": score, "unit": rows.unit, "weight": weight}

        return folds_of_units(self._data.parts.map(columns), thin.tally.score, units)

    def _cost_ranking(self) -> Ranking:
        goal = self._goal

        def tally(rows: Rows) -> Tally:
            columns = rows.truth, score_of(rows), _weight(rows, goal)
            return Tally.of(*columns, count=rows.count, keep_weightless=True)

        return Ranking.of(self._data.parts.map(tally))


def _weight(rows: Rows, goal: Goal) -> Floats:
    """What each row weighs in the objective: with per-row costs, what getting it wrong costs."""
    stakes = goal.stakes(rows) if goal.per_row_costs else np.ones(len(rows.truth))
    return stakes if rows.weight is None else stakes * rows.weight
