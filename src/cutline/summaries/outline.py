"""A curve of any size, thinned to a few thousand thresholds whose counts are still exact."""

from typing import NamedTuple

import numpy as np

from cutline.formulas.areas import step_precision
from cutline.summaries.ranking import Piece, Ranking
from cutline.summaries.search import ROUNDING
from cutline.summaries.tally import Tally
from cutline.summaries.thresholds import flags
from cutline.types import Array, Ints

STOPS = 3000
"""A curve with no more distinct scores than this is kept whole."""
_ROUND = np.arange(1, 101) / 100
_STRETCH = 128


class Outline(NamedTuple):
    tally: Tally
    """Each entry pools the rows down to its score."""
    following: Array
    """The next lower score in the full curve; the entry's own score where that is not known."""

    @property
    def is_whole(self) -> bool:
        return np.array_equal(self.following[:-1], self.tally.score[1:])


def outline(ranking: Ranking, threshold: float | None = None, stops: int = STOPS) -> Outline:
    """Keep the ends, the extremes of precision, `threshold`, and evenly spread stops between.

    Each hundredth is kept too: as a threshold, as the least precision and as the least recall.
    """
    if ranking.blocks <= stops:
        tally = _occupied(Tally.joined(ranking.fold(lambda piece: piece.tally)))[0]
        return Outline(tally, np.append(tally.score[1:], tally.score[-1:]))

    positives, negatives = ranking.totals[:, 0].astype(np.float64)
    shares = np.linspace(0, 1, stops // 3)
    # Precision swings most among the first rows, so those get stops of their own.
    one_row = ranking.squares.sum() / (positives + negatives)
    depths = np.geomspace(one_row, positives + negatives, len(shares))
    round_recalls = positives * (_ROUND - ROUNDING)
    round_recalls = round_recalls if ranking.totals.dtype.kind == "f" else np.ceil(round_recalls)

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
            _reaching(steps.tp, round_recalls),
            _last_reaching(precision, _ROUND - ROUNDING),
            len(tally.score) - 1 - _reaching(tally.score[::-1], _ROUND),
        ]
        is_end = np.zeros(len(precision), np.bool)
        is_end[np.concatenate([marks, *spread])] = True
        ends = np.flatnonzero(is_end)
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
    """Where rising values first reach each of the levels that they pass."""
    levels = levels.astype(running.dtype, copy=False)
    levels = levels[(levels > running[0]) & (levels <= running[-1])]
    found: Ints = running.searchsorted(levels) if len(levels) else np.empty(0, np.intp)
    return found


def _last_reaching(values: Array, levels: Array) -> Ints:
    """Where the values last reach each of the levels, if that is before their end."""
    starts = np.arange(0, len(values), _STRETCH)
    from_end = np.fmax.accumulate(np.fmax.reduceat(values, starts)[::-1])
    levels = levels[(levels > values[-1]) & (levels <= from_end[-1])]
    # Each level is sought backwards through the last stretch that reaches it.
    lasts = starts[::-1].take(np.fmax(from_end, -np.inf).searchsorted(levels)) + _STRETCH - 1
    stretches = values.take(lasts[:, None] - np.arange(_STRETCH), mode="clip")
    return np.asarray(lasts - (stretches >= levels[:, None]).argmax(axis=1))
