"""The search for a threshold in each group, with the requirements holding in all at once."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cutline.analysis.measures.goal import Goal
from cutline.analysis.rows.data import Data
from cutline.analysis.rows.subsets import each_group, in_groups
from cutline.analysis.rules.group_thresholds import GroupThresholds
from cutline.analysis.rules.threshold import Threshold
from cutline.analysis.tuning.allocation import Menu
from cutline.analysis.tuning.budget import value_under, within_budget
from cutline.analysis.tuning.candidates import Candidates, worth_trying
from cutline.analysis.tuning.found import Found, Single, Unmet
from cutline.analysis.tuning.pooling import Pooling
from cutline.analysis.tuning.tuner import Tuner
from cutline.formulas.counts import Counts
from cutline.summaries.search import Region, region_where
from cutline.types import Bools, Floats, Ints
from cutline.uncertainty.crossfit import FOLDS, counts_held_out, running_folds

_STOPS_IN_ALL, _FEWEST_STOPS, _MOST_STOPS = 60_000, 100, 3000
_REPEATS = 3


class _Cell(NamedTuple):
    """A group, or the pool."""

    candidates: Candidates
    allowed: Bools
    folds: Floats | None
    """As `running_folds` gives them. None where the requirements leave nothing to choose."""


class PerGroupSearch:
    """It first finds what each group's requirements allow, and then picks among that for all."""

    def __init__(self, data: Data, goal: Goal, column: str) -> None:
        self._data, self._goal, self._column = data, goal, column
        self._tuner, self._pooling = Tuner(data, goal), Pooling(data, goal, column)
        self._stops = np.clip(_STOPS_IN_ALL // self._pooling.looks, _FEWEST_STOPS, _MOST_STOPS)
        self._cells: list[_Cell] = []
        self._common = Region.everywhere()
        """Where one threshold would keep the same promises."""
        self._own = self._certify_groups()
        self._pooled = np.setdiff1d(np.arange(data.groups(column)), self._own)
        self._covers_pool = bool(len(self._pooled)) and self._certify_pool()
        self._fallback = None if self._covers_pool else self._threshold_of_all()
        if self._fallback is not None and len(self._pooled):
            self._add_pool_at(self._fallback)

    def found(self) -> Found:
        goal = self._goal
        found, most = within_budget(self._data, goal, self._best, len(self._cells))
        if found is None:
            raise Unmet(obstacle="Each group can meet it alone, but not all within the budget.")
        if (held_out := self._held_out(most)) is None:
            expected = value_under(self._data, found.rule, goal.measure)
        else:
            expected = float(goal.measured(held_out))
        tuned = held_out if goal.is_tuned and not goal.per_row_costs else None
        return found._replace(held_out=tuned, expected=expected, single=self._single())

    def _certify_groups(self) -> Ints:
        """Those that get a threshold of their own."""
        own, lacking, advice = [], [], None
        for code, data in each_group(self._data, self._column, self._pooling.large_enough):
            if self._certify(data):
                own.append(code)
            elif not self._pooling.is_small[code]:
                lacking.append((self._column, self._data.layout.slices[self._column][code]))
                advice = advice or self._unmet(data)
        if advice is not None:
            raise replace(advice, groups=tuple(lacking))
        return np.array(own, np.intp)

    def _certify_pool(self) -> bool:
        """False if it is too small as well."""
        pool = in_groups(self._data, self._column, self._pooled)
        if self._certify(pool):
            return True
        if not len(self._own):
            raise self._unmet(pool)
        if not self._pooling.are_small_together(self._pooled):
            names = self._data.layout.slices[self._column]
            groups = tuple((self._column, names[code]) for code in self._pooled)
            raise replace(self._unmet(pool), groups=groups, are_pooled=True)
        return False

    def _certify(self, data: Data) -> bool:
        tuner = Tuner(data, self._goal.only(self._goal.requirements))
        if region := tuner.region(self._pooling.looks):
            self._common &= tuner.region()
            self._add(tuner, region)
        return bool(region)

    def _unmet(self, data: Data) -> Unmet:
        return Tuner(data, self._goal.only(self._goal.requirements, self._pooling.looks)).unmet()

    def _add(self, tuner: Tuner, region: Region) -> None:
        is_open = self._goal.is_tuned or self._goal.budget is not None
        scores = worth_trying(tuner, region, self._stops if is_open else 0, self._tuner.most)
        candidates, folds = Candidates.at(tuner, scores), None
        if is_open:
            folds = running_folds(tuner.folds(candidates.outline)[:, :_REPEATS])
        self._cells.append(_Cell(candidates, candidates.inside(region), folds))

    def _threshold_of_all(self) -> float:
        """For where no pool gives one: that of all the rows or, failing that, a typical one."""
        if (found := self._tuner.best()) is not None:
            return found.threshold
        chosen = self._positions([cell.candidates.counts() for cell in self._cells], math.inf)
        return statistics.median_low(self._thresholds(chosen))

    def _add_pool_at(self, threshold: float) -> None:
        """With no choice but that threshold, so that it still counts toward the budget."""
        pool = in_groups(self._data, self._column, self._pooled)
        tuner = Tuner(pool, self._goal.only(()))
        flagged = value_under(pool, Threshold(threshold), "flagged") * tuner.ranking.totals.sum()
        just = region_where(tuner.ranking, lambda x: np.isclose(x.tp + x.fp, flagged, 1e-9, 0))
        self._add(tuner, just)

    def _best(self, most: float) -> Found | None:
        counts = [cell.candidates.counts() for cell in self._cells]
        if not (chosen := self._positions(counts, most, thorough=True)):
            return None
        values = self._thresholds(chosen)
        values[len(self._own) :] = values[-1:] if self._fallback is None else [self._fallback]
        names = self._data.layout.slices[self._column]
        own, pooled = (tuple(names[code] for code in codes) for codes in (self._own, self._pooled))
        rule = GroupThresholds(self._column, own, tuple(values), pooled, self._covers_pool)
        cost = None
        if self._goal.objective == "cost":
            cost = float(sum(self._goal.cost(x)[at] for x, at in zip(counts, chosen, strict=True)))
        return Found(rule.fitted_to(self._data.layout), cost)

    def _thresholds(self, chosen: Sequence[int]) -> list[float]:
        return [cell.candidates.threshold(at) for cell, at in zip(self._cells, chosen, strict=True)]

    def _positions(
        self, counts: Sequence[Counts], most: float, *, thorough: bool = False
    ) -> list[int]:
        """A position in each cell, given the counts at every position. Empty if none fit."""
        goal, cells = self._goal, self._cells
        positions = [np.flatnonzero(cell.allowed) for cell in cells]
        tp, fp = np.hstack([[x.tp[at], x.fp[at]] for x, at in zip(counts, positions, strict=True)])
        positives, negatives = np.sum([[x.tp[-1], x.fp[-1]] for x in counts], axis=0)
        group = np.arange(len(cells)).repeat([*map(len, positions)])
        menu, objective = Menu(group, tp + fp + 0.0, tp + 0.0), goal.to_maximise()

        def merit(flagged: Floats, gain: Floats) -> Floats:
            if goal.per_row_costs:
                return gain
            found = Counts.from_margins(positives, flagged, gain, total=positives + negatives)
            return np.asarray(objective(Counts(*np.maximum(found, 0))))

        if goal.per_row_costs:
            flagged = [cell.candidates.flagged[cell.allowed] for cell in cells]
            menu = Menu(group, np.concatenate(flagged), tp - fp)
        best = menu.best(merit, most, low=goal.ties_go_low, thorough=thorough)
        return [] if best is None else np.concatenate(positions)[best].tolist()

    def _held_out(self, most: float) -> Counts | None:
        """Each fold's counts, at the thresholds that the other nine choose among those allowed."""
        if not (folds := [cell.folds for cell in self._cells if cell.folds is not None]):
            return None
        repeats = min(each.shape[1] for each in folds)
        folds = [each[:, :repeats] for each in folds]
        trains = [each.sum(axis=2, keepdims=True) - each for each in folds]
        chosen = np.empty((len(folds), repeats, FOLDS, 1), np.intp)
        for repeat, fold in np.ndindex(repeats, FOLDS):
            counts = [Counts.from_running(*train[:, repeat, fold]) for train in trains]
            # With per-row costs, what is flagged is still that of all ten folds.
            budget = most if self._goal.per_row_costs else most * (1 - 1 / FOLDS)
            found = self._positions(counts, budget) or [
                int(x.allowed.argmax()) for x in self._cells
            ]
            chosen[:, repeat, fold, 0] = found
        return Counts(*np.sum([*map(counts_held_out, folds, chosen)], axis=0))

    def _single(self) -> Single | None:
        if (found := self._tuner.best(self._common)) is None:
            return None
        if (expected := found.expected) is None:
            expected = value_under(self._data, found.rule, self._goal.measure)
        return Single(found.threshold, expected)
