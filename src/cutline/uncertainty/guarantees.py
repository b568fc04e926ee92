"""The thresholds that meet a requirement on new rows, with a stated risk of being wrong."""

import bisect
import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from cutline.summaries.ranking import Piece, Ranking
from cutline.summaries.search import Region, region_where
from cutline.types import Array, Floats
from cutline.uncertainty.distributions import binomial_at_least

CERTIFIABLE = ("precision", "recall", "specificity", "fpr")

_FIRST_SHARES = (0.4, 0.15, 0.15, 0.1)
"""How the first starts of the precision test share the risk. The later ones split the rest."""

_NOWHERE = Region(False, np.empty(0), np.empty(0, np.bool))


class Sample(NamedTuple):
    """Independent rows in which all positives weigh the same, and so do all negatives."""

    ranking: Ranking
    weights: tuple[float, float] = (1.0, 1.0)
    """What a positive and a negative row each add to the ranking."""
    negatives_kept: float = 1.0

    def rows(self, positives: Any, negatives: Any) -> tuple[Array, Array]:
        return np.rint(positives / self.weights[0]), np.rint(negatives / self.weights[1])


def certified_region(metric: str, target: float, sample: Sample, risk: float) -> Region:
    """Where `metric` is at least `target`, or at most for "fpr"."""
    if metric == "precision":
        return _precision_region(sample, target, risk)
    positives, negatives = map(int, sample.rows(*sample.ranking.totals[:, 0]))
    if metric == "recall":
        misses = _errors_allowed(positives, target, risk)
        return region_where(sample.ranking, lambda at: sample.rows(at.fn, at.fp)[0] <= misses)
    alarms = _errors_allowed(negatives, 1 - target if metric == "fpr" else target, risk)
    return region_where(sample.ranking, lambda at: sample.rows(at.fn, at.fp)[1] <= alarms)


def _errors_allowed(rows: int, target: float, risk: float) -> int:
    """The most errors that still show a success rate of `target`; -1 if even none would not."""

    def chance_of_so_few(errors: int) -> float:
        return float(binomial_at_least(rows - errors, rows, target))

    return bisect.bisect_right(range(rows), risk, key=chance_of_so_few) - 1


def _precision_region(sample: Sample, target: float, risk: float) -> Region:
    """Fixed-sequence tests down the ranking, from starts at doubling depths.

    Each run stops at its first failure. One that reaches the next start hands on its risk.
    """
    if target >= 1:
        return _NOWHERE
    target /= target + sample.negatives_kept * (1 - target)
    first = math.ceil(math.log(_FIRST_SHARES[0] * risk) / math.log(target)) if target else 1
    rows = int(sum(sample.rows(*sample.ranking.totals[:, 0])))
    later = max((rows // first).bit_length() - len(_FIRST_SHARES), 1)
    levels = risk * np.array([*_FIRST_SHARES, *[(1 - sum(_FIRST_SHARES)) / later] * later])
    starts = first * 2.0 ** np.arange(len(levels))

    def worst_so_far(piece: Piece) -> list[tuple[int, Any, float]]:
        """(run, score, p-value) where each run enters the piece, and wherever it does worse."""
        steps = piece.steps()
        right, wrong = sample.rows(steps.tp, steps.fp)
        flagged = right + wrong
        records = []
        for run, (start, stop) in enumerate(pairwise([*flagged.searchsorted(starts), len(right)])):
            if start < stop:
                p = _p_values(right[start:stop], flagged[start:stop], target, levels.min())
                rises = np.flatnonzero(np.diff(np.maximum.accumulate(p), prepend=-1))
                records += [(run, piece.tally.score[start + at], p[at]) for at in rises]
        return records

    switches = []
    level, current, passing = 0.0, -1, True
    for records in sample.ranking.fold(worst_so_far):
        for run, score, p_value in records:
            if run != current:
                level = level * passing + levels[current + 1 : run + 1].sum()
                current, passing = run, True
            passing &= p_value <= level
            switches.append((score, passing))
    return Region(False, *map(np.array, zip(*switches, strict=True))) if switches else _NOWHERE


def _p_values(right: Array, flagged: Array, target: float, negligible: float) -> Floats:
    """P(Binomial(flagged, target) >= right), up to the first that surely fails.

    Those that Chernoff's bound puts below `negligible` pass at every level, and are left at 0.
    """
    surplus = right - target * flagged
    hopeless = np.flatnonzero(surplus <= 0)
    end = hopeless[0] if len(hopeless) else len(right)
    p = np.zeros(end)
    expected_wrong = (1 - target) * flagged[:end]
    close = np.flatnonzero(surplus[:end] ** 2 < -2 * math.log(negligible) * expected_wrong)
    p[close] = binomial_at_least(right[close], flagged[close], target)
    return np.append(p, 1.0) if len(hopeless) else p
