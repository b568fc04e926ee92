"""A curve of any size, thinned to a few thousand thresholds whose counts are still exact."""

from typing import NamedTuple

import numpy as np

from cutline.formulas.areas import step_precision
from cutline.summaries.ranking import Piece, Ranking
from cutline.summaries.tally import Tally
from cutline.summaries.thresholds import flags
from cutline.types import Array

STOPS = 3000
"""A curve with no more distinct scores than this is kept whole."""


class Outline(NamedTuple):
    tally: Tally
    """Each entry pools the rows down to its score."""
    following: Array
    """The next lower score in the full curve; the entry's own score where that is not known."""


def outline(ranking: Ranking, threshold: float | None = None) -> Outline:
    """Keep the ends, the extremes of precision, `threshold`, and evenly spread stops between."""
    positives, negatives = ranking.totals[:, 0]
    whole = ranking.blocks <= STOPS
    shares = np.linspace(0, 1, 0 if whole else STOPS // 3)
    # Precision swings most among the first rows, so those get stops of their own.
    depths = (positives + negatives) * float(ranking.blocks) ** (shares - 1)

    def thinned(piece: Piece) -> Outline:
        tally = piece.tally
        last = len(tally.score) - 1
        ends = np.arange(last + 1)
        if not whole:
            steps = piece.steps()
            precision = step_precision(steps)
            marks = [0, last, precision.argmin(), precision.argmax()]
            if threshold is not None:
                marks.append(max(np.count_nonzero(flags(tally.score, threshold)) - 1, 0))
            spread = [
                _reaching(steps.tp, positives * shares),
                _reaching(steps.fp, negatives * shares),
                _reaching(steps.tp + steps.fp, depths),
            ]
            ends = np.unique(np.concatenate([marks, *spread]))
            tally = tally.pooled(np.append(0, ends[:-1] + 1), ends)
        return Outline(tally, piece.tally.score[np.minimum(ends + 1, last)])

    tallies, following = zip(*ranking.fold(thinned), strict=True)
    joined = Tally.joined(tallies)
    occupied = np.flatnonzero(joined.positives + joined.negatives)
    return Outline(joined.take(occupied), np.concatenate(following)[occupied])


def _reaching(running: Array, levels: Array) -> Array:
    """Where a rising sum first reaches each of the levels that it passes."""
    passed = levels[(levels > running[0]) & (levels <= running[-1])]
    return running.searchsorted(passed.astype(running.dtype))
