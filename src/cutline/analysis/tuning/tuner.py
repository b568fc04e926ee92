"""The search for one binary threshold."""

from collections.abc import Sequence
from functools import cached_property, partial, reduce

import numpy as np

from cutline.analysis.measures.goal import Goal
from cutline.analysis.measures.requirements import Requirement
from cutline.analysis.rows.data import Data
from cutline.analysis.rules.threshold import Threshold
from cutline.analysis.tuning.certifier import Certifier
from cutline.analysis.tuning.fallbacks import fallbacks, more_rows_needed
from cutline.analysis.tuning.found import Found, Unmet
from cutline.formulas.counts import Counts, Share
from cutline.formulas.names import lookup
from cutline.sources.rows import Rows
from cutline.summaries.outline import Outline, outline
from cutline.summaries.parts import Columns
from cutline.summaries.ranking import Ranking
from cutline.summaries.search import (
    Objective,
    Optimum,
    Region,
    best_point,
    knee,
    region_where,
    threshold_of,
)
from cutline.summaries.tally import Tally
from cutline.types import Floats
from cutline.uncertainty.crossfit import folds_of_rows, folds_of_units, held_out_counts


class Tuner:
    def __init__(self, data: Data, goal: Goal, model: int = 0) -> None:
        self._data, self._goal, self._model = data, goal, model
        self.ranking = data.ranking(model)
        self.most = goal.most(self.ranking.totals.sum(), data.layout.rows)
        """The budget, as a weight."""

    @cached_property
    def searched(self) -> Ranking:
        """The curve with any per-row costs multiplied in."""
        return self._cost_ranking() if self._goal.per_row_costs else self.ranking

    @cached_property
    def _certifier(self) -> Certifier | None:
        return Certifier(self._data, self._goal) if self._goal.certifies else None

    def region(self, looks: int = 1) -> Region:
        """Where the requirements hold, with the risk shared by so many searches."""
        if self._certifier is None:
            regions = [*map(self._observed, self._goal.requirements)]
        else:
            regions = self._certifier.regions(self._goal.limits, looks=looks)
        return reduce(Region.__and__, regions, Region.everywhere())

    def unmet(self) -> Unmet:
        """The nearest goals that can be had."""
        limits, certifier = self._goal.limits, self._certifier
        if certifier is None:
            return Unmet(attainable=fallbacks(limits, self._can_meet))

        def can_certify(wanted: Sequence[Requirement], growth: float = 1.0) -> bool:
            return self._leave_a_threshold(certifier.regions(wanted, growth=growth))

        more_rows = None
        if self._can_meet(limits):
            more_rows = more_rows_needed(self._data.layout.rows, partial(can_certify, limits))
        return Unmet(fallbacks(limits, can_certify), more_rows)

    def best(self, *within: Region) -> Found | None:
        """None where no threshold qualifies."""
        goal, (positives, negatives) = self._goal, self.ranking.totals[:, 0]
        if not positives and not goal.require:
            # A label that no row has: nothing says that any score is high enough.
            return Found(Threshold(np.inf), held_out=Counts(tn=negatives))
        # What is certified for new rows holds on these too.
        regions = [region for region in (self.region(), *within) if not region.is_everywhere]
        if goal.budget is not None:
            regions.append(self._within_budget)
        if (point := self._optimum(regions)) is None:
            return None
        threshold = threshold_of(self.ranking, point)
        if not goal.is_tuned:
            return Found(Threshold(threshold))
        cost = float(goal.cost(point.counts)) if goal.objective == "cost" else None
        own_curve = goal.per_row_costs
        thin = outline(self.searched) if own_curve else self._data.outline(self._model, threshold)
        stops = thin.tally.score
        held_out = held_out_counts(self.folds(thin), stops, goal.to_maximise(), regions)
        expected = float(goal.measured(held_out))
        return Found(Threshold(threshold), cost, None if own_curve else held_out, expected, thin)

    def _can_meet(self, limits: Sequence[Requirement]) -> bool:
        """Whether a threshold meets other limits on these rows, in place of the goal's."""
        return self._leave_a_threshold([*map(self._observed, limits)])

    def _leave_a_threshold(self, regions: Sequence[Region]) -> bool:
        within = [*regions, self._within_budget] if isinstance(self._goal.budget, int) else regions
        return best_point(self.ranking, lambda counts: counts.tp, within) is not None

    @cached_property
    def _within_budget(self) -> Region:
        return region_where(self.ranking, self._goal.within_budget)

    def _observed(self, requirement: Requirement) -> Region:
        formula = lookup(requirement.metric, "binary", self._goal.beta).formula
        return region_where(self.ranking, lambda counts: requirement.met_by(formula(counts)))

    def _optimum(self, regions: Sequence[Region]) -> Optimum | None:
        goal = self._goal
        if goal.objective == "knee":
            return knee(self.searched)
        nothing, low = goal.objective != "break_even" and not goal.require, goal.ties_go_low
        objective, ranking = goal.to_maximise(), self.searched
        # With no constraint, an F-score is best at a score that some positive has.
        if not regions and _is_f_score(objective):
            ranking = ranking.condensed
        return best_point(ranking, objective, regions, may_flag_nothing=nothing, ties_go_low=low)

    def folds(self, thin: Outline) -> Floats:
        goal, model, units = self._goal, self._model, self._data.layout.units
        if units is None:
            return folds_of_rows(thin.tally)

        def columns(rows: Rows) -> Columns:
            assert rows.unit is not None
            weight = _weight(rows, goal) * (1 if rows.count is None else rows.count)
            score = rows.score(model)
            return {"truth": rows.truth, "score": score, "unit": rows.unit, "weight": weight}

        return folds_of_units(self._data.parts.map(columns), thin.tally.score, units)

    def _cost_ranking(self) -> Ranking:
        goal = self._goal

        def tally(rows: Rows) -> Tally:
            columns = rows.truth, rows.score(), _weight(rows, goal)
            return Tally.of(*columns, count=rows.count, keep_weightless=True)

        return Ranking.of(self._data.parts.map(tally))


def _is_f_score(objective: Objective) -> bool:
    """Or Jaccard: true positives against both kinds of error."""
    if not isinstance(objective, Share):
        return False
    return (
        bool(objective.hits.tp and objective.misses.fp and objective.misses.fn)
        and not objective.counted.tn
    )


def _weight(rows: Rows, goal: Goal) -> Floats:
    """What each row weighs in the objective: with per-row costs, what getting it wrong costs."""
    stakes = goal.stakes(rows) if goal.per_row_costs else np.ones(len(rows.truth))
    return stakes if rows.weight is None else stakes * rows.weight
