"""Metrics that are a mean over the rows. Each formula gives every row's value, or NaN to skip it.

With two classes, `truth` says which rows are positive and there is one score a row. With more, it
holds each row's class, and the scores have the shape (classes, rows).
"""

import math

import numpy as np

from cutline.formulas.classes import zero_if_unanswered
from cutline.formulas.counts import Counts, Share
from cutline.types import Array, Bools, Floats, Values

_SMALLEST_CHANCE = 2.0**-52
LARGEST_LOG_LOSS = -math.log(_SMALLEST_CHANCE)
_BITS_OF_ONE = np.float64(1).view(np.int64)


def errors(truth: Array, chance: Array) -> Floats:
    """Each probability minus the 0 or 1 that came true, in a new array."""
    if truth.ndim == chance.ndim:
        # Multiplying gives the bits of 0.0 or 1.0, and sooner than converting an int64 does.
        is_wide = truth.dtype == np.int64
        error = (truth * _BITS_OF_ONE).view(np.float64) if is_wide else truth.astype(np.float64)
        return np.subtract(chance, error, out=error)
    error = chance.astype(np.float64)
    error[truth, np.arange(len(truth))] -= 1
    return error


def brier(truth: Array, chance: Array) -> Values:
    """The squared error of the probabilities: from 0 to 1 for two classes, and to 2 for more."""
    error = errors(truth, chance)
    return np.square(error, out=error) if error.ndim == 1 else np.einsum("ij,ij->j", error, error)


def log_loss(truth: Array, chance: Array) -> Values:
    """Minus the natural log of the true class's probability, taken to be at least 2^-52."""
    if truth.ndim == chance.ndim:
        # The distance from the wrong answer is p or 1 - p, with no branch for each row.
        own = errors(np.logical_not(truth), chance)
        np.abs(own, out=own)
    else:
        own = of_true_class(truth, chance).astype(np.float64, copy=False)
    np.log(own.clip(_SMALLEST_CHANCE, np.inf, out=own), out=own)
    return np.negative(own, out=own)


def in_top(k: int, truth: Array, score: Array) -> Values:
    """Whether the true class is among the `k` best. A tie for the last places shares them out."""
    own = of_true_class(truth, score)
    above = np.zeros(len(own), np.int64)
    with np.errstate():
        # To fill a longer buffer, NumPy would copy `own` for every class. errstate restores it.
        np.setbufsize(1024)
        place = count_marks(score >= own)
        # A class that is in even if it loses every tie needs no second count, and most are.
        doubtful = np.flatnonzero(place > k)
        rows = doubtful if 3 * len(doubtful) < len(own) else slice(None)
        above[rows] = count_marks(score[:, rows] > own[rows])
    return np.clip((k - above) / (place - above), 0, 1)


def miscalibration(truth: Values, chance: Array, fitted: Array) -> Array:
    """The squared error of the probability, less that of the isotonic fit."""
    return np.asarray((chance - fitted) * (chance + fitted - 2 * truth))


def across_labels(share: Share, truth: Bools, answers: Bools) -> Values:
    """A share of each row's own labels."""
    true, said, both = map(count_marks, (truth, answers, truth & answers))
    return zero_if_unanswered(share, Counts.from_margins(true, said, both, total=len(truth)))


def of_true_class(truth: Array, score: Array) -> Array:
    return np.asarray(score[truth, np.arange(len(truth))])


def count_marks(marks: Bools) -> Array:
    """The marks of each row, added in the narrowest type that holds them, which is the fastest."""
    ones, narrowest = marks.view(np.uint8), np.min_scalar_type(len(marks))
    counts = np.einsum("ij->j", ones) if narrowest == np.uint8 else ones.sum(0, narrowest)
    return np.asarray(counts, np.int64)
