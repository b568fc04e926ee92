"""Finding points on one ranked curve."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cutline.formulas.counts import Counts, precision, recall
from cutline.kernels.ordering import block_starts, run_lengths
from cutline.summaries.ranking import Piece, Ranking
from cutline.summaries.thresholds import shortest_between
from cutline.types import Array, Bools, Floats, Ints, Values

Objective = Callable[[Counts], Values]

ROUNDING = 1e-12
"""How far a sum of weights may stray, relative to its size, and still count as equal."""

_LEAST_BEND = 0.1


class Optimum(NamedTuple):
    value: float
    score: Any
    """The lowest score that is flagged, or None where nothing is."""
    counts: Counts


class Region(NamedTuple):
    """A set of thresholds, as the scores at which they start or stop being in it."""

    at_top: bool
    """Whether a threshold above all of `scores` is in it."""
    scores: Array
    """Falling."""
    inside: Bools
    """Whether a threshold at each score, and down to the next, is in it."""

    @classmethod
    def everywhere(cls) -> "Region":
        return cls(True, np.empty(0), np.empty(0, np.bool))

    def __bool__(self) -> bool:
        return self.at_top or bool(self.inside.any())

    def __and__(self, other: "Region") -> "Region":
        # An empty array's type must not widen the scores.
        known = [region.scores for region in (self, other) if len(region.scores)] or [self.scores]
        scores = np.unique(np.concatenate(known))[::-1]
        starts = block_starts(inside := self.holds(scores) & other.holds(scores))
        return Region(self.at_top and other.at_top, scores[starts], inside[starts])

    @property
    def is_everywhere(self) -> bool:
        return self.at_top and not len(self.scores)

    def holds(self, falling: Array) -> Bools:
        higher = len(falling) - falling[::-1].searchsorted(self.scores, side="right")
        lengths = np.diff(higher, prepend=0, append=len(falling))
        return np.repeat(np.append(self.at_top, self.inside), lengths)


def region_where(ranking: Ranking, condition: Callable[[Counts], Values]) -> Region:
    """The thresholds whose counts meet a condition."""

    def switches(piece: Piece) -> tuple[Array, Bools]:
        inside = condition(piece.counts())
        starts = block_starts(inside)
        return piece.tally.score[starts], inside[starts]

    scores, inside = map(np.concatenate, zip(*ranking.fold(switches), strict=True))
    return Region(bool(condition(_nothing_flagged(ranking))), scores, inside)


def best_point(
    ranking: Ranking,
    objective: Objective,
    regions: Sequence[Region] = (),
    *,
    may_flag_nothing: bool = False,
    ties_go_low: bool = False,
) -> Optimum | None:
    """The best point within all the regions; of equals, the highest threshold by default."""

    weighted = ranking.totals.dtype.kind == "f"

    def pick(values: Floats) -> int:
        merit = as_good_as_best(values) if weighted else values
        return int(len(merit) - 1 - merit[::-1].argmax() if ties_go_low else merit.argmax())

    def best_in(piece: Piece) -> Optimum:
        score, counts = piece.tally.score, piece.counts()
        values = np.fmax(objective(counts), -np.inf)
        for region in regions:
            values[~region.holds(score)] = -np.inf
        best = pick(values)
        return Optimum(values[best], score[best], Counts(*(cell[best].item() for cell in counts)))

    points = ranking.fold(best_in)
    if may_flag_nothing and ranking.top != np.inf and all(region.at_top for region in regions):
        nothing = _nothing_flagged(ranking)
        points.insert(0, Optimum(objective(nothing), None, nothing))
    found = [point for point in points if point.value > -np.inf]
    return found[pick(np.array([point.value for point in found]))] if found else None


class Optima(NamedTuple):
    """An `Optimum` in each group."""

    score: Array
    counts: Counts
    merit: Floats


def best_in_each_group(ranking: Ranking, merit: Callable[[Piece, Counts], Floats]) -> Optima:
    """The highest score of the most merit, and its counts. Where all have -inf, none is flagged."""

    def best_in(piece: Piece) -> tuple[Ints, Floats, Array, Array]:
        counts, group = piece.counts(), piece.tally.group
        values = merit(piece, counts)
        if group is None:
            group, at = np.zeros(len(values), np.int8), values.argmax(axis=0, keepdims=True)
        else:
            starts = block_starts(group)
            best = np.maximum.reduceat(values, starts).repeat(run_lengths(starts, len(group)))
            at = np.flatnonzero(values == best)
            at = at[block_starts(group[at])]
        found = np.array([column[at] for column in counts])
        return group[at], values[at], piece.tally.score[at], found

    best, scores = np.full(ranking.groups, -np.inf), np.full(ranking.groups, ranking.top)
    cells = np.vstack([0 * ranking.totals, ranking.totals])
    for group, value, score, counts in ranking.fold(best_in):
        gains = value > best[group]
        group = group[gains]
        best[group], scores[group], cells[:, group] = value[gains], score[gains], counts[:, gains]
    return Optima(scores, Counts(*cells), best)


def as_good_as_best(values: Floats) -> Bools:
    """Along the last axis, so that the rounding of weights never decides between equals."""
    best = values.max(axis=-1, keepdims=True)
    equal: Bools = values >= best - ROUNDING * np.abs(best)
    return equal


def threshold_of(ranking: Ranking, point: Optimum) -> float:
    """The shortest decimal that flags the rows that `point` flags."""
    if point.score is None:
        return shortest_between(ranking.top, None)
    return shortest_between(*gap_below(ranking, point))


def gap_below(ranking: Ranking, point: Optimum) -> tuple[Any, Any]:
    """The highest score that `point` leaves, if it leaves any, and the lowest that it flags."""

    def next_below(piece: Piece) -> Any:
        score = piece.tally.score
        return score[(score < point.score).argmax()] if score[-1] < point.score else None

    below = next((score for score in ranking.fold(next_below) if score is not None), None)
    return below, point.score


def knee(ranking: Ranking) -> Optimum | None:
    """The point farthest above the line from (0, 1) to (1, prevalence), if that is far enough."""
    slope = ranking.totals[1, 0] / ranking.totals.sum()
    corner = best_point(ranking, lambda counts: precision(counts) + slope * recall(counts) - 1)
    return corner if corner is not None and corner.value >= _LEAST_BEND - ROUNDING else None


def _nothing_flagged(ranking: Ranking) -> Counts:
    return Counts(0, 0, *ranking.totals[:, 0].tolist())
