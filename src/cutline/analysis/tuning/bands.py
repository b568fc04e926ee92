"""The search for two thresholds: one to flag from, and a lower one to review from."""

import numpy as np

from cutline.analysis.measures.goal import OF_FLAGS, OF_PASSES, Goal
from cutline.analysis.rows.data import Data
from cutline.analysis.rules.band import ReviewBand
from cutline.analysis.tuning.candidates import Candidates, worth_trying
from cutline.analysis.tuning.found import Found
from cutline.analysis.tuning.regions import regions_for
from cutline.analysis.tuning.tuner import Tuner
from cutline.formulas.counts import Counts
from cutline.summaries.search import Optimum, Region, as_good_as_best, best_point, threshold_of
from cutline.summaries.stops import deepest_within
from cutline.types import Values

_LOWEST, _HIGHEST = 1, -1
_TRIED = 20_000
"""How many upper thresholds are tried where the errors or a metric are tuned."""


class BandSearch:
    """Each requirement depends on only one of the two, so is tested as for a single threshold."""

    thresholds = 2

    def __init__(self, data: Data, goal: Goal) -> None:
        sides = [[x for x in goal.requirements if x.metric in on] for on in (OF_FLAGS, OF_PASSES)]
        self._upper, self._lower = regions_for(data, goal, sides)
        self._binds_upper, self._binds_lower = map(bool, sides)
        self._goal, self._tuner = goal, Tuner(data, goal)

    def best(self, most: float) -> Found | None:
        """With at most that much reviewed."""
        if self._goal.is_tuned or self._goal.objective == "fewest_errors":
            return self._tuned(most)
        lower, upper = self._ends(most)
        if lower is None or upper is None:
            return None
        return Found(ReviewBand(*(threshold_of(self._tuner.ranking, x) for x in (lower, upper))))

    def _ends(self, most: float) -> tuple[Optimum | None, Optimum | None]:
        """The lower and the upper. One that a requirement binds goes as far as that lets it."""
        if self._goal.objective == "fewest_reviews":
            way = _LOWEST if self._binds_upper else _HIGHEST
            if both := self._end(way, self._upper & self._lower):
                return both, both
        if not self._binds_upper:
            if (lower := self._end(_HIGHEST, self._lower)) is None:
                return None, None
            reached = abs(lower.value)
            return lower, self._end(_HIGHEST, self._upper, reached - most, reached)
        if (upper := self._end(_LOWEST, self._upper)) is None:
            return None, None
        way, flagged = _HIGHEST if self._binds_lower else _LOWEST, abs(upper.value)
        return self._end(way, self._lower, flagged, flagged + most), upper

    def _end(
        self, way: int, region: Region, least: float = 0, most: float = np.inf
    ) -> Optimum | None:
        """Of the region's thresholds that flag from `least` to `most`."""

        def merit(counts: Counts) -> Values:
            flagged = counts.tp + counts.fp
            return np.where((least <= flagged) & (flagged <= most), way * flagged, -np.inf)

        return best_point(self._tuner.ranking, merit, [region], may_flag_nothing=True)

    def _tuned(self, most: float) -> Found | None:
        """Each upper threshold that is tried gets the lowest lower one that the budget allows."""
        tuner, goal = self._tuner, self._goal
        tried = Candidates.at(tuner, worth_trying(tuner, self._upper, _TRIED))
        reached = deepest_within(tuner.ranking, self._lower, tried.flagged + most)
        both = Candidates.at(tuner, np.append(tried.outline.tally.score, reached))
        upper, lows = (np.flatnonzero(both.inside(side)) for side in (self._upper, self._lower))
        fitting = both.flagged[lows].searchsorted(both.flagged[upper] + most, side="right")
        lower = np.append(-1, lows)[fitting]
        upper, lower = upper[lower >= upper], lower[lower >= upper]
        if not len(upper):
            return None
        tp, fp, fn, tn = both.counts()
        after = Counts(tp[lower], fp[upper], fn[lower], tn[upper])
        best = as_good_as_best(np.fmax(goal.to_maximise()(after), -np.inf)).argmax()
        cost = float(goal.cost(after)[best]) if goal.objective == "cost" else None
        return Found(ReviewBand(both.threshold(lower[best]), both.threshold(upper[best])), cost)
