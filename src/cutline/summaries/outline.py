"""A curve of any size, thinned to a few thousand thresholds whose counts are still exact."""

from typing import NamedTuple

import numpy as np

from cutline.formulas.areas import step_precision
from cutline.summaries.ranking import Piece, Ranking
from cutline.summaries.tally import Tally
from cutline.summaries.thresholds import flags
from cutline.types import Array, Ints

STOPS = 3000
"""A curve with no more distinct scores than this is kept whole."""


class Outline(NamedTuple):
    tally: Tally
    """Each entry pools the rows down to its score."""
    following: Array
    """The next lower score in the full curve; the entry's own score where that is not known."""


def outline(ranking: Ranking, threshold: float | None = None) -> Outline:
    """Keep the ends, the extremes of precision, `threshold`, and evenly spread stops between."""
    if ranking.blocks <= STOPS:
        tally = _occupied(Tally.joined(ranking.fold(lambda piece: piece.tally)))[0]
        return Outline(tally, np.append(tally.score[1:], tally.score[-1:]))

    positives, negatives = ranking.totals[:, 0].astype(np.float64)
    shares = np.linspace(0, 1, STOPS // 3)
    # Precision swings most among the first rows, so those get stops of their own.
    one_row = ranking.squares.sum() / (positives + negatives)
    depths = np.geomspace(one_row, positives + negatives, len(shares))

    def thinned(piece: Piece) -> tuple[Tally, Ints]:
        tally, steps = piece.tally, piece.steps()
        precision = step_precision(steps)
        marks = [0, len(tally.score) - 1, precision.argmin(), precision.argmax()]
        if threshold is not None:
            marks.append(max(np.count_nonzero(flags(tally.score, threshold)) - 1, 0))
        spread = [
            _reaching(steps.tp, positives * shares),
            _reaching(steps.fp, negatives * shares),
            _reaching(steps.tp + steps.fp, depths),
        ]
        ends = np.unique(np.concatenate([marks, *spread]))
        return tally.pooled(np.append(0, ends[:-1] + 1), ends), ends

    def with_following(piece: Piece) -> Outline:
        tally, ends = thinned(piece)
        return Outline(tally, piece.tally.score.take(ends + 1, mode="clip"))

    # Thinning the thinned pieces drops their seams, so the result is the same from any source.
    tallies, following = zip(*ranking.fold(with_following), strict=True)
    joined, kept = _occupied(Tally.joined(tallies))
    tally, ends = thinned(Piece(joined, np.zeros(2, ranking.totals.dtype), ranking.totals))
    return Outline(tally, np.concatenate(following)[kept[ends]])


def _occupied(tally: Tally) -> tuple[Tally, Ints]:
    """Without the entries that weigh nothing, unless that would leave none."""
    weight = tally.positives + tally.negatives
    kept = np.flatnonzero(weight) if weight.any() else np.array([len(weight) - 1])
    return tally.take(kept), kept


def _reaching(running: Array, levels: Array) -> Ints:
    """Where a rising sum first reaches each of the levels that it passes."""
    levels = levels.astype(running.dtype)
    found: Ints = running.searchsorted(levels[(levels > running[0]) & (levels <= running[-1])])
    return found
