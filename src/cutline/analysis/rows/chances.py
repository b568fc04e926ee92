"""A model's scores as probabilities, and whether they could be that."""

from functools import partial

import numpy as np

from cutline.analysis.rows.data import Data
from cutline.inputs.logits import chance_from
from cutline.sources.rows import Model, Rows
from cutline.types import Array, Floats


def as_chance(score: Array, model: Model) -> Floats:
    chance = score.astype(np.float64, copy=False) if model.logits is None else chance_from(score)
    if not model.unanswered:
        return chance
    # A row that a judged model left unanswered has infinite scores. It is sure of one wrong class.
    if score.ndim > 1:
        chance = np.where(np.isposinf(score).cumsum(axis=0) > 1, 0, chance)
    return chance.clip(0, 1)


def in_range(model: Model) -> bool:
    ends = model.score_range
    return ends is not None and (model.logits is not None or 0 <= ends[0] <= ends[1] <= 1)


def rounding(classes: int) -> float:
    """How far from 1 a row's probabilities may add up, as they are often saved to two decimals."""
    return min(0.005 * classes, 0.1) + 1e-6


def could_be_probabilities(data: Data, number: int) -> bool:
    """Not if they are only 0 and 1, which are answers, or if a row's classes do not add up to 1."""
    model = data.layout.models[number]
    if data.layout.task == "multilabel" or not in_range(model):
        return False
    if model.logits is not None:
        return True
    if data.layout.task == "binary" and not {*(model.score_range or ())} <= {0, 1}:
        return True
    graded, whole = zip(*data.small_parts.map(partial(_signs, number)).collect(), strict=True)
    return any(graded) and all(whole)


def _signs(number: int, rows: Rows) -> tuple[bool, bool]:
    score = rows.score(number)
    graded = bool(((score > 0) & (score < 1)).any())
    if score.ndim == 1:
        return graded, True
    sums = np.einsum("ij->j", score, dtype=np.float64)[np.isfinite(score[0])]
    return graded, bool((np.abs(sums - 1) <= rounding(len(score))).all())
