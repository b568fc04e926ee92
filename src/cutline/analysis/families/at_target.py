"""Count metrics at an operating point, whose threshold is itself an estimate."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, cast

import numpy as np

from cutline.analysis.families.binary_counts import BinaryCounts
from cutline.analysis.families.family import Family
from cutline.analysis.rows.data import Data
from cutline.analysis.rules.rule import Decision, DecisionRule
from cutline.errors import InputError
from cutline.formulas.counts import Counts, ratio
from cutline.formulas.operating_points import AtTarget
from cutline.formulas.registry import Metric
from cutline.sources.rows import Rows
from cutline.summaries.ranking import Piece
from cutline.summaries.search import ROUNDING, Optima, best_in_each_group
from cutline.types import Array, Bools, Floats
from cutline.uncertainty.distributions import normal_above
from cutline.uncertainty.estimates import Estimates
from cutline.uncertainty.influence import finite_or_zero

_USUAL_TAIL = 0.025


@dataclass(frozen=True, eq=False)
class _EachGroupsOwn(DecisionRule):
    by: str | None
    lowest: Array
    flags_any: Bools

    def answers(self, rows: Rows, model: int) -> Bools:
        group = 0 if self.by is None else rows.groups[self.by]
        return np.asarray((rows.score(model) >= self.lowest[group]) & self.flags_any[group])


class OperatingPoint:
    """One metric. Its uncertainty is its own at the threshold, and that of where this lies."""

    def __init__(self, data: Data, model: int, by: str | None, metric: Metric) -> None:
        self._ranking, self._metric = data.ranking(model, by), metric
        self._formula = formula = cast(AtTarget, metric.formula)
        self._by_tail: dict[float, tuple[Floats, Floats]] = {}
        total = self._ranking.totals.sum()
        if isinstance(formula.target, int) and total <= formula.target < data.layout.rows:
            raise InputError(
                f"{metric.name} counts rows by weight, and all the weights come to only "
                f"{total:.4g}. Give a share, such as flagged=5%."
            )
        with np.errstate(divide="ignore"):
            self._target = np.broadcast_to(
                formula.share(self._ranking.totals.sum(axis=0)), self._ranking.groups
            )
        self._point = lowest, counts, _ = self._best(0 * self._target, 0 * self._target)
        decision = Decision(_EachGroupsOwn(by, lowest, counts.tp + counts.fp > 0), model)
        constraint = replace(metric, formula=formula.constraint, range=(0, 1))
        self.counts = BinaryCounts(
            data, decision, by, [replace(metric, formula=formula.metric), constraint]
        )
        # With one class, any target but a number flagged is met by default, or never.
        defined = self._ranking.totals.all(axis=0) | formula.is_budget
        self.value = np.where(defined, self.counts.values[0], np.nan)

    @cached_property
    def slopes(self) -> Floats:
        """Where the constraint comes out better, the threshold moves, and the metric with it."""
        own, constraint = self.counts.tables.slopes
        return np.array([own + self._exchange * constraint])

    @cached_property
    def hidden_variance(self) -> Floats:
        """What influences cannot show: an error where none was seen, or a jump across a tie."""
        shown, (moves, jumps) = self.counts.tables.variances[1], self._moves(_USUAL_TAIL)
        # Large enough that the jump is no evidence, even if only one of two models sees it coming.
        # At a target of 0 or 1 it all hangs on one row, which is a jump too.
        jump = np.abs(moves * np.where(self._error > 0, jumps, 1)).max(axis=0) / 1.5
        return np.asarray(self._exchange**2 * np.maximum(self._error**2 - shown, 0) + jump**2)

    def estimates(self, tail: float) -> Estimates:
        own, value = self.counts.estimates(tail)[0], self.value
        moves, jumps = self._moves(tail)
        (alone, other), (both,) = self.counts.tables.variances, self._variance
        other = other * self._exchange**2
        correlation = finite_or_zero(ratio(both - alone - other, 2 * np.sqrt(alone * other)))
        a = np.array([value - own.low, own.high - value])
        b = np.maximum([-moves.min(axis=0), moves.max(axis=0)], 0)
        # Across a tie the threshold is on one side or the other, so the two add up in full.
        together = np.maximum(correlation, -0.75) + (1 - correlation) * jumps.max(axis=0)
        down, up = np.sqrt(a**2 + b**2 + 2 * np.minimum(together, 1) * a * b)
        error = np.where(np.isnan(value), np.nan, np.sqrt(both + self.hidden_variance))
        return Estimates(value, value, value, error).stretched(down, up, self._metric.range)

    @cached_property
    def _variance(self) -> Floats:
        return self.counts.tables.variances_with(self.slopes)

    @cached_property
    def _one_row(self) -> Floats:
        """A row's weight in the constraint's variance, were the constraint just at its target."""
        tables, share, target = self.counts.tables, self._formula.constraint, self._target
        typical = np.where(tables.counts > 0, ratio(tables.squares, tables.counts), tables.unseen)
        hit, miss = (
            (np.array(cells)[:, None] * typical).max(axis=0) for cells in (share.hits, share.misses)
        )
        by_rows = (tables.slopes[1] ** 2 * tables.squares).sum(axis=0)
        for_units = np.fmax(ratio(tables.variances[1], by_rows), 1)
        return np.asarray(((1 - target) * hit + target * miss) * for_units)

    @cached_property
    def _error(self) -> Floats:
        """The constraint's standard error, likewise."""
        counted = Counts(*self.counts.tables.counts).dot(self._formula.constraint.counted)
        variance = self._target * (1 - self._target) * self._one_row
        return finite_or_zero(np.sqrt(ratio(variance, counted)))

    @cached_property
    def _exchange(self) -> Floats:
        """How much the metric moves for each unit of the constraint."""
        surely, maybe = self._moves(_USUAL_TAIL)[0]
        return finite_or_zero(ratio(maybe - surely, 2 * normal_above(_USUAL_TAIL) * self._error))

    def _moves(self, tail: float) -> tuple[Floats, Floats]:
        """The metric's change to where the target is surely met, and to where it may be.

        With each comes the share of it that is one jump across tied rows.
        """
        # Rounded, so that (1 - 0.95) / 2 and 0.025 share an entry.
        if (tail := round(tail, 15)) not in self._by_tail:
            spread = normal_above(tail) * np.sqrt(self._target * (1 - self._target) * self._one_row)
            ends = [
                self._best(way * spread, way * self._one_row / 4 * (self._target > 0))
                for way in (1, -1)
            ]
            moves = np.array([self._formula(end.counts) for end in ends]) - self.value
            here, *there = (each.counts.tp + each.counts.fp for each in (self._point, *ends))
            crossed, tied = np.abs(there - here), self._largest_tie(*np.sort(there, axis=0))
            beyond_a_row = tied - self.counts.tables.unseen.max(axis=0)
            jumps = finite_or_zero(ratio(beyond_a_row, crossed)).clip(0, 1) * (crossed > tied / 2)
            self._by_tail[tail] = finite_or_zero(moves), jumps
        return self._by_tail[tail]

    def _largest_tie(self, least: Array, most: Array) -> Array:
        """The most weight at one score, among those that take the flagged weight between two."""

        def tied(piece: Piece, counts: Counts) -> Floats:
            flagged = counts.tp + counts.fp
            within = (flagged > piece.spread(least)) & (flagged <= piece.spread(most))
            return np.where(within, piece.tally.positives + piece.tally.negatives, -np.inf)

        return best_in_each_group(self._ranking, tied).merit.clip(0)

    def _best(self, spread: Floats, extra: Floats) -> Optima:
        """Where the constraint's hits pass the target by `spread * sqrt(weight) + extra`."""
        formula, share, target = self._formula, self._formula.constraint, self._target

        def merit(piece: Piece, counts: Counts) -> Floats:
            hits, counted = counts.dot(share.hits), counts.dot(share.counted)
            needed = counted * (piece.spread(target) - ROUNDING) + piece.spread(extra)
            if spread.any():
                needed += piece.spread(spread) * np.sqrt(counted)
            # Flagging every row is the surest way to any recall.
            meets = (hits >= needed) | ((counts.fn + counts.tn == 0) & (hits == counted))
            return np.where(meets, np.fmax(formula.merit(counts), -np.inf), -np.inf)

        return best_in_each_group(self._ranking, merit)


class OperatingPoints(Family):
    def fit(self) -> None:
        data, model = self.data, self.decision.model
        self._points = [OperatingPoint(data, model, self.by, metric) for metric in self.metrics]
        self.values = np.array([point.value for point in self._points])

    @property
    def sizes(self) -> Floats:
        return np.array([np.fmax(point.counts.sizes[0], 1) for point in self._points])

    def estimates(self, tail: float) -> list[Estimates]:
        return [point.estimates(tail) for point in self._points]

    def paired_variances(self, baseline: Self) -> Floats:
        return np.array(
            [
                new.counts.variances_against(old.counts, old.slopes, new.slopes)[0]
                + old.hidden_variance
                + new.hidden_variance
                for old, new in zip(baseline._points, self._points, strict=True)
            ]
        )
