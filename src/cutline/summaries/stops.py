"""A curve of any size, read at chosen thresholds."""

from functools import partial
from typing import Any

import numpy as np

from cutline.summaries.outline import Outline
from cutline.summaries.ranking import Piece, Ranking
from cutline.summaries.search import Region
from cutline.summaries.tally import Tally
from cutline.types import Array, Floats, Ints


def deepest_within(ranking: Ranking, region: Region, most: Floats) -> Array:
    """For each amount, the lowest score in the region that flags no more; failing that, the top."""

    def deepest(piece: Piece) -> tuple[Array, Floats]:
        score, flagged, _ = _points(region, piece)
        found = flagged.searchsorted(most, side="right")
        return np.append(top, score)[found], np.append(-np.inf, flagged)[found]

    top = ranking.top
    scores, flagged = np.full(len(most), top), np.full(len(most), -np.inf)
    for score, amount in ranking.pieces.map(deepest):
        scores, flagged = np.where(amount > flagged, score, scores), np.maximum(amount, flagged)
    return scores


def corners(ranking: Ranking, region: Region) -> Array:
    """The scores in the region at the corners of its convex hull. Most metrics peak at one."""

    def on_hull(score: Array, flagged: Array, found: Array) -> list[Array]:
        kept = upper_hull(flagged, found, np.zeros(len(score), np.int8))
        return [score[kept], flagged[kept], found[kept]]

    each = ranking.pieces.map(partial(_points, region)).map(lambda points: on_hull(*points))
    return on_hull(*map(np.concatenate, zip(*each.collect(), strict=True)))[0]


def upper_hull(x: Array, y: Array, group: Ints) -> Ints:
    """The corners in each group, of points by rising group and then by rising x."""
    kept = np.flatnonzero(np.diff(x, prepend=np.nan).astype(bool) | (np.diff(group, prepend=0) > 0))
    while True:
        across, up, own = np.diff(x[kept]), np.diff(y[kept]), group[kept]
        sags = (up[:-1] * across[1:] <= up[1:] * across[:-1]) & (own[:-2] == own[2:])
        if not sags.any():
            return kept
        kept = kept[np.r_[True, ~sags, True]]


def outline_at(ranking: Ranking, scores: Array) -> Outline:
    """With a stop at each of these scores, rising and distinct, and one for any rows below."""

    def pooled(piece: Piece) -> tuple[Array, Array, Array]:
        score = piece.tally.score
        first = np.append(0, len(score) - score[::-1].searchsorted(scores[::-1]))
        reached = np.flatnonzero(np.diff(first, append=len(score)))
        amounts = piece.tally.pooled(first[reached], first[reached]).amounts
        sums = np.zeros((len(amounts), len(first)), amounts[0].dtype)
        sums[:, reached] = amounts
        return sums, score.take(first, mode="clip"), first < len(score)

    def lowest(piece: Piece) -> Array:
        return piece.tally.score[-1:].copy()

    stops = np.append(scores[::-1], bottom := min(ranking.fold(lowest)))
    tops, is_known = np.append(stops[:1], stops), np.zeros(len(stops), np.bool)
    sums: Any = 0
    for amounts, top, reached in ranking.pieces.map(pooled):
        new = np.flatnonzero(reached & ~is_known)
        sums, tops[new], is_known[new] = sums + amounts, top[new], True
    outline = Outline(Tally(stops, *sums), tops[1:])
    if len(scores) and scores[0] <= bottom:
        return Outline(outline.tally.take(slice(-1)), outline.following[:-1])
    return outline


def _points(region: Region, piece: Piece) -> tuple[Array, Floats, Floats]:
    """Each score in the region, with what it flags and how much of that is positive."""
    score, steps = piece.tally.score, piece.steps()
    inside = np.flatnonzero(region.holds(score))
    found = steps.tp[inside].astype(np.float64)
    return score[inside], found + steps.fp[inside], found
