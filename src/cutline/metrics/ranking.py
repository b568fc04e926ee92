"""The areas of checked arrays. One that is undefined is NaN."""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from cutline.formulas import areas
from cutline.formulas.areas import Steps
from cutline.kernels.blocks import blocks, dot
from cutline.kernels.sweeping import stretches_at_positives
from cutline.kernels.threads import in_threads
from cutline.kernels.weighing import weighed_at_positives
from cutline.metrics.curves import Points, auc
from cutline.types import Array, Bools, Floats

Area = Callable[[Bools, Array, Floats | None], float]

_LONG_COLUMN = 1 << 14
"""In shorter columns most of the time is Python's, which threads cannot share."""


def precision_area(truth: Bools, score: Array, weight: Floats | None) -> float:
    precision_sum = positives = 0.0
    for steps in _steps(truth, score, weight):
        precision = areas.step_precision(steps)
        if weight is not None:
            precision[~np.isfinite(precision)] = 0  # Weights of both signs can cancel.
        precision_sum += dot(precision, steps.positives)
        positives = steps.tp.item(-1) if len(steps.tp) else positives
    return max(areas.average_precision(precision_sum, positives), 0.0) if positives else math.nan


def roc_area(truth: Bools, score: Array, weight: Floats | None) -> float:
    if weight is not None and weight.min() < 0:
        return _area_under(Points.of(truth, score, weight).without_even_steps(), 1)
    misordered = positives = 0.0
    for steps in _steps(truth, score, weight):
        misordered += dot(areas.negatives_above(steps), steps.positives)
        positives = steps.tp.item(-1) if len(steps.tp) else positives
    negatives = len(truth) - positives if weight is None else dot(weight, ~truth)
    # Weights summed in two orders can differ in the last bit, which must not push the area below 0.
    return max(float(areas.roc_auc(misordered, positives, negatives)), 0.0)


def partial_roc_area(truth: Bools, score: Array, weight: Floats | None, max_fpr: float) -> float:
    area = _area_under(Points.of(truth, score, weight), max_fpr)
    return float(areas.standardized_partial_auc(area, max_fpr))


def by_column(area: Area, truth: Bools, score: Array, weight: Floats | None) -> Floats:
    """The area of each column."""

    def of_columns(columns: slice) -> list[float]:
        truths, scores = (np.ascontiguousarray(matrix[:, columns].T) for matrix in (truth, score))
        return list(map(area, truths, scores, itertools.repeat(weight)))

    rows, width = score.shape
    if rows < _LONG_COLUMN:
        return np.array(of_columns(slice(None)))
    # Neighbouring columns share cache lines, so a few are copied out together.
    return np.concatenate(in_threads(of_columns, list(blocks(width, min(8, 1 + width // 16)))))


def one_against_one(truth: Bools, score: Array) -> tuple[Floats, Floats]:
    """For each pair of classes that occur, its mean ROC AUC both ways round, and its rows."""
    # Block k holds the rows of class k, with one line for each class's scores.
    block_of = {k: score[has].T.copy() for k, has in enumerate(truth.T) if has.any()}

    def against(positive: int, negative: int) -> float:
        own, other = block_of[positive][positive], block_of[negative][positive]
        scores = np.concatenate([own, other])
        return roc_area(np.arange(len(scores)) < len(own), scores, None)

    pairs = list(itertools.combinations(block_of, 2))
    values = [(against(a, b) + against(b, a)) / 2 for a, b in pairs]
    rows = [block_of[a].shape[1] + block_of[b].shape[1] for a, b in pairs]
    return np.array(values, float), np.array(rows, float)


def _steps(truth: Bools, score: Array, weight: Floats | None) -> Iterator[Steps]:
    if weight is None:
        stretches = stretches_at_positives(truth, score)
    else:
        stretches = weighed_at_positives(truth, score, weight)
    return map(Steps._make, stretches)


def _area_under(points: Points, max_fpr: float) -> float:
    """The area under the ROC curve as far as `max_fpr`."""
    positives, negatives = points.tp.item(-1), points.fp.item(-1)
    if positives <= 0 or negatives <= 0:
        return math.nan
    if max_fpr == 1:
        _, tp, fp = points.from_origin()
    else:
        edge = max_fpr * negatives
        beyond = int((points.fp > edge).argmax())
        _, tp, fp = Points(*(column[: beyond + 1] for column in points)).from_origin()
        tp[-1], fp[-1] = np.interp(edge, fp[-2:], tp[-2:]), edge
    return float(auc(fp, tp) / positives / negatives)
