"""Logits as scores that can be ranked and cut."""

import math

import numpy as np

from cutline.kernels.blocks import blocks
from cutline.types import Array, Floats

_HUGE = 1e300
_CELLS = 1 << 16
"""So many at a time stay in the processor's cache."""


def log_odds(logits: Array) -> Floats:
    """Each class's log(p / (1 - p)) under softmax, from logits of the shape (classes, rows).

    Probabilities would round to 0 or 1, and tie, where logits are large.
    """
    odds = np.empty(logits.shape)
    for block in blocks(logits.shape[1], _CELLS // len(logits) + 2):
        odds[:, block] = _log_odds(logits[:, block])
    return odds


def _log_odds(logits: Array) -> Floats:
    logits = np.clip(logits.astype(np.float64, order="C"), -_HUGE, _HUGE)
    below = logits - logits.max(axis=0)
    is_top = below == 0
    tops, shares = is_top.sum(axis=0), np.where(is_top, 0, np.exp(below))
    of_others = below - np.log(tops + (shares.sum(axis=0) - shares))
    # The rest may be far too small a share to add up, so it is measured from the runner-up.
    second = np.where(tops > 1, 0, np.where(is_top, -np.inf, below).max(axis=0))
    rest = np.exp(np.where(is_top, -np.inf, below - second)).sum(axis=0) + (tops - 1)
    return np.asarray(np.where(is_top, -second - np.log(rest), of_others))


def log_odds_of_one(logits: list[float]) -> list[float]:
    """The same for one row, to within rounding."""
    *others, top = sorted(logits)
    if top > _HUGE or others[0] < -_HUGE:
        return log_odds_of_one([min(max(logit, -_HUGE), _HUGE) for logit in logits])
    second = others[-1]
    rest = sum([math.exp(logit - second) for logit in others])
    total, of_top = 1 + rest * math.exp(second - top), top - second - math.log(rest)
    return [of_top if x == top else x - top - math.log(total - math.exp(x - top)) for x in logits]


def chance_from(odds: Array) -> Floats:
    """The probability with those log-odds."""
    return np.asarray(np.exp(-np.logaddexp(0, -odds.astype(np.float64))))


def positive_chance(said_positive: Array, top_score: Array) -> Array:
    """From a label of two, and the model's confidence in that."""
    # Rounded, or 1 - 0.9 would fall short of a threshold of 0.1.
    return np.where(said_positive, top_score, (1 - top_score).round(15))
