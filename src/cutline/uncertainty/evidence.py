"""What the rows or units say for and against a target, at every threshold."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from cutline.formulas.counts import Counts, Share, ratio
from cutline.kernels.ordering import block_starts, falling_order
from cutline.summaries.parts import Columns, Parts
from cutline.summaries.ranking import Piece, Ranking
from cutline.summaries.search import ROUNDING
from cutline.types import Array, Floats, Values
from cutline.uncertainty.margins import Margins
from cutline.uncertainty.sampling import Sampling
from cutline.uncertainty.strata import Strata, design_effect

_STEPS_PER_DOUBLING = 256


class Stretch(NamedTuple):
    """Some thresholds, falling."""

    score: Array
    margins: Margins
    weight: Floats
    """What is flagged or, for NPV, what is not, with class weights divided out."""
    typical: Values
    """The mean of its rows' or units' weights, each counted by its weight."""


class Stairs(NamedTuple):
    """The largest weight so far, which rises as the score falls."""

    score: Floats
    weight: Floats

    @classmethod
    def of(cls, score: Array, weight: Floats) -> Self:
        order = falling_order(score)
        rises = block_starts(running := np.maximum.accumulate(weight[order]))
        return cls(score[order[rises]].astype(np.float64), running[rises])

    @classmethod
    def flat(cls, weight: float) -> Self:
        return cls(np.array([np.inf]), np.array([weight]))

    @classmethod
    def over(cls, parts: Parts[tuple[Array, Floats]]) -> Self:
        """With the weights rounded up a little, so that the steps are few."""
        largest = max(parts.map(lambda part: part[1].max(initial=0)).collect())

        def rounded(part: tuple[Array, Floats]) -> "Stairs":
            fraction, exponent = np.frexp(part[1] / largest)
            fraction = np.ceil(fraction * _STEPS_PER_DOUBLING - 1e-6) / _STEPS_PER_DOUBLING
            return cls.of(part[0], largest * np.ldexp(fraction, exponent))

        return cls.of(*map(np.concatenate, zip(*parts.map(rounded).collect(), strict=True)))

    def at(self, falling: Array) -> Values:
        if len(self.score) == 1:
            return self.weight[0]
        return self.weight[(-self.score).searchsorted(-falling.astype(np.float64), "right") - 1]


class Evidence:
    def __init__(
        self,
        ranking: Ranking,
        sampling: Sampling,
        weights: Parts[tuple[Array, Floats]] | None,
        curves: Ranking | None,
    ) -> None:
        """Uneven `weights` come with their rows' scores, and with class weights divided out.

        `curves` has one group for each unit, or for each stratum.
        """
        self._ranking, self.sampling, self._curves = ranking, sampling, curves
        self._by_unit = curves if sampling.has_units else None
        self.weight = float(ranking.totals[:, 0] @ [1, sampling.negatives_kept])
        if weights is None:
            one_row = np.nanmax(sampling.unseen(*self._unflagged()) / sampling.class_weights)
            self._rows = Stairs.flat(one_row)
        else:
            self._rows = Stairs.over(weights)

    def heaviest(self, share: Share) -> float:
        """The heaviest row of either class, or the most that a unit has of what a share counts."""
        if self._by_unit is None:
            return float(self._rows.weight[-1])
        counted = np.reshape(share.counted, (2, 2)).any(axis=0) / self.sampling.class_weights[:2, 0]
        return float(max(self._rows.weight[-1], (counted @ self._by_unit.totals).max()))

    @cached_property
    def heaviest_flagged(self) -> Stairs:
        """The most that a unit has flagged, or the heaviest row down to the next negative.

        A threshold lies somewhere above that negative, and so may reach into its stratum.
        """
        steps, kept = self._rows.score, self.sampling.negatives_kept

        def negative_above(piece: Piece) -> Floats:
            scores = np.append(np.inf, piece.tally.score[piece.tally.negatives > 0])
            return scores[(-scores[1:]).searchsorted(-steps)]

        stairs = self._rows
        if not self.sampling.even:
            stairs = stairs._replace(score=np.min(self._ranking.fold(negative_above), axis=0))
        if self._by_unit is None:
            return stairs
        units = Stairs.over(self._moves.map(lambda at: (at["score"], at["tp"] + kept * at["fp"])))
        return Stairs.of(*map(np.append, stairs, units))

    def sweep(self, share: Share, target: float) -> tuple[Margins, Parts[Stretch]]:
        """The margins with nothing flagged, and at each score."""
        if self._by_unit is not None:
            return self._sweep_units(share, target)
        if self.sampling.strata is not None:
            return self._sweep_strata(share, target, self.sampling.strata)
        totals, side = self._ranking.squares, self._side(share)
        even = self._rows.weight[0] if self.sampling.even else None

        def stretch(piece: Piece) -> Stretch:
            counts = piece.counts()
            squares = counts if piece.tally.positive_squares is None else piece.squares(totals)
            weight = counts.dot(side)
            typical = even or _typical(squares.dot(Counts(*np.square(side))), weight)
            margins = Margins.of_rows(share, target, counts, squares)
            return Stretch(piece.tally.score, margins, weight, typical)

        start = Margins.of_rows(share, target, *(Counts(*table) for table in self._unflagged()))
        return start, self._ranking.pieces.map(stretch)

    def _side(self, share: Share) -> Counts:
        classes = 1, self.sampling.negatives_kept
        return Counts(*classes) if share.counted.tp else Counts(0, 0, *classes)

    def _unflagged(self) -> list[Array]:
        return [
            np.vstack([0 * sums, sums]) for sums in (self._ranking.totals, self._ranking.squares)
        ]

    @cached_property
    def _moves(self) -> Parts[Columns]:
        """Each step of each unit's or stratum's own curve, by falling score."""

        def moves(piece: Piece) -> Columns:
            score, positives, negatives, *_ = piece.tally
            moved = {"score": score, "positives": positives, "negatives": negatives}
            return moved | piece.counts()._asdict() | {"curve": np.asarray(piece.tally.group)}

        assert self._curves is not None
        return self._curves.pieces.map(moves).ordered()

    def _sweep_units(self, share: Share, target: float) -> tuple[Margins, Parts[Stretch]]:
        side = self._side(share)

        def standing(unit: Counts, _: Array) -> Floats:
            weight = unit.dot(side)
            margins = Margins.of_units(unit.dot(share.hits), unit.dot(share.misses), target)
            return np.array([*margins, weight, weight**2])

        return self._sweep_curves(standing, lambda sums: Margins(*sums))

    def _sweep_strata(
        self, share: Share, target: float, strata: Strata
    ) -> tuple[Margins, Parts[Stretch]]:
        """The margins of rows, with the design effect that an interval would have there."""
        side, total = self._side(share), self.weight

        def standing(own: Counts, stratum: Array) -> Floats:
            one_row, centring = strata.weights[stratum], strata.centring[stratum]
            hits, misses, weight = own.dot(share.hits), own.dot(share.misses), own.dot(side)
            squares = [one_row * own.dot(Counts(*np.square(x))) for x in (share.hits, share.misses)]
            pairs = np.array([hits**2 - squares[0], hits * misses, misses**2 - squares[1]])
            return np.array([hits, misses, *squares, *centring * pairs, weight, weight * one_row])

        def margins(sums: Floats) -> Margins:
            hits, misses, hit_squares, miss_squares, *pairs = sums
            # A hit's influence goes as the misses do, and a miss's as the hits.
            by_weights = misses**2 * hit_squares + hits**2 * miss_squares
            saved = misses**2 * pairs[0] - 2 * hits * misses * pairs[1] + hits**2 * pairs[2]
            is_mixed = np.minimum(hits, misses) > ROUNDING * total
            effect = np.where(is_mixed, design_effect(by_weights - saved, by_weights), 1)
            gain_squares, loss_squares = (1 - target) ** 2 * hit_squares, target**2 * miss_squares
            gain, loss = (1 - target) * hits, target * misses
            return Margins(gain, effect * gain_squares, loss, effect * loss_squares)

        return self._sweep_curves(standing, margins)

    def _sweep_curves(
        self, standing: Callable[[Counts, Array], Floats], margins: Callable[[Floats], Margins]
    ) -> tuple[Margins, Parts[Stretch]]:
        """`standing` is summed over the curves: what `margins` takes, a weight and its square."""

        def changes(moves: Columns) -> tuple[Array, Floats]:
            tp, fp, fn, tn = (moves[cell] for cell in Counts._fields)
            gained, alarms = moves["positives"], moves["negatives"]
            before = Counts(tp - gained, fp - alarms, fn + gained, tn + alarms)
            after = standing(Counts(tp, fp, fn, tn), moves["curve"])
            return moves["score"], (after - standing(before, moves["curve"])).cumsum(axis=1)

        def stretch(part: tuple[Array, Floats], carry: Floats, following: Any) -> Stretch:
            score, sums = part
            ends_a_tie = np.append(score[1:] != score[:-1], score[-1] != following)
            sums = sums.compress(ends_a_tie, axis=1) + carry[:, None]
            typical = _typical(sums[-1], sums[-2])
            return Stretch(score[ends_a_tie], margins(sums[:-2]), sums[-2], typical)

        assert self._curves is not None
        totals, every = self._curves.totals, np.arange(self._curves.groups)
        start = standing(Counts(*0 * totals, *totals), every).sum(axis=1)
        parts = self._moves.map(changes)
        ends = parts.map(lambda part: (part[0][0], part[1][:, -1].copy())).collect()
        tops, sums = zip(*ends, strict=True)
        carries = list(np.cumsum([start, *sums[:-1]], axis=0))
        return margins(start[:-2, None]), parts.map(stretch, carries, [*tops[1:], None])


def _typical(squares: Floats, weight: Floats) -> Floats:
    """Any value will do where there is no weight."""
    return np.where((weight > 0) & (squares > 0), ratio(squares, weight), 1.0)
