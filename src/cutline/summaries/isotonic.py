"""The isotonic fit: the best probabilities that keep the order of the scores.

It is a `Tally` with one entry for each side of the ROC curve's convex hull, under its top score.
"""

import numpy as np

from cutline.formulas.counts import ratio
from cutline.kernels.ordering import block_starts, run_lengths
from cutline.summaries.ranking import Ranking
from cutline.summaries.tally import Tally
from cutline.types import Array, Bools, Floats, Ints

_LEVEL = 1 - 1e-9
"""Shares this close are equal, or the rounding of weights would set the number of steps."""
_FEW = 200
"""Entries that are pooled sooner one by one."""


def isotonic_fit(ranking: Ranking) -> Tally:
    """What is pooled in a piece is pooled in the whole, so the pieces can go first."""
    return pool_violators(Tally.joined(ranking.fold(lambda piece: _mostly_pooled(piece.tally))))


def pool_violators(tally: Tally) -> Tally:
    """Pool neighbours until, within each group, the share of positives falls with the score."""
    tally = _mostly_pooled(tally)
    groups = np.zeros(len(tally.score), np.intp) if tally.group is None else tally.group
    weights = tally.positives + tally.negatives
    stack: list[tuple[int, int, float, float]] = []
    entries = zip(groups.tolist(), tally.positives.tolist(), weights.tolist(), strict=True)
    for index, (group, hits, weight) in enumerate(entries):
        start = index
        while stack and stack[-1][1] == group:
            if hits / weight < _LEVEL * stack[-1][2] / stack[-1][3]:
                break
            start, _, more_hits, more_weight = stack.pop()
            hits, weight = hits + more_hits, weight + more_weight
        stack.append((start, group, hits, weight))
    starts = np.array([entry[0] for entry in stack], np.intp)
    return tally.pooled(starts, starts)


def rates(tally: Tally) -> Floats:
    """Each entry's share of positives."""
    return np.asarray(ratio(tally.positives, tally.positives + tally.negatives))


def fitted_at(fit: Tally, score: Array, group: Ints | None) -> Floats:
    """For rows in any order."""
    return rates(fit)[_keys(fit.score, fit.group).searchsorted(_keys(score, group), "right") - 1]


def fitted_along(fit: Tally, tally: Tally) -> Floats:
    """The same, and quicker, for a stretch of the curve that was fitted."""
    starts = _keys(tally.score, tally.group).searchsorted(_keys(fit.score, fit.group))
    starts[0] = 0
    return rates(fit).repeat(run_lengths(starts, len(tally.score)))


def _mostly_pooled(tally: Tally) -> Tally:
    """Pool every run of violators at once, for as long as that shortens the tally by much."""
    has_positives, has_negatives = tally.positives > 0, tally.negatives > 0
    if not (weighs := has_positives | has_negatives).all():
        tally = tally.take(np.flatnonzero(weighs))
        has_positives, has_negatives = has_positives[weighs], has_negatives[weighs]
    tally, before = _cut(tally, has_positives[:-1] & has_negatives[1:]), np.inf
    while _FEW < len(tally.score) < 0.9 * before:
        rate, before = rates(tally), len(tally.score)
        tally = _cut(tally, rate[1:] < _LEVEL * rate[:-1])
    return tally


def _cut(tally: Tally, falls: Bools) -> Tally:
    if len(tally.score) < 2:
        return tally
    begins = np.append(True, falls)
    if tally.group is not None:
        begins[block_starts(tally.group)] = True
    starts = np.flatnonzero(begins)
    return tally.pooled(starts, starts)


def _keys(score: Array, group: Ints | None) -> Array:
    """They rise along a tally, since complex numbers are ordered by their real part first."""
    falling = np.negative(score, dtype=np.float64)
    if group is None:
        return falling
    keys = group.astype(np.complex128)
    keys.imag = falling
    return keys
