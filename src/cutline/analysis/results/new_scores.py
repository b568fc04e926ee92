"""The scores that a cut is applied to, from any container, as checked columns."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, cast

import numpy as np

from cutline.analysis.results.score_scale import ScoreScale
from cutline.errors import InputError
from cutline.inputs.arrays import as_numbers, widened
from cutline.inputs.checks import by_position, check_lengths, checked_labels, reject
from cutline.inputs.classes import find_label, listed, match_labels
from cutline.inputs.labels import encode
from cutline.inputs.lists import as_list, as_matrix, first_lists, is_top_answer
from cutline.inputs.logits import log_odds, log_odds_of_one, positive_chance
from cutline.inputs.values import tidied
from cutline.types import Array, Label

_FEW = 200
"""Up to so many logits, plain Python is quicker than NumPy."""


def score_columns(
    scores: Any, classes: Sequence[Label], scale: ScoreScale | None
) -> Sequence[Array]:
    """One for each of the `classes`, or without any just one, each in its own precision."""
    columns: Any = _as_matrix(scores, len(classes))
    if columns is None:
        given = _by_class(scores, classes) if classes else [scores]
        columns = [as_numbers([each] if np.isscalar(each) else each, "scores") for each in given]
        if len({*map(len, columns)}) > 1:
            raise InputError("The columns of scores differ in length. Give each a score a row.")
    if rows := len(columns[0]):
        ends = [*map(_ends, columns)] if type(columns) is list else [_ends(columns)]
        if scale is not None:
            scale.check(min(ends)[0], max(high for _, high in ends), rows)
    return cast("Sequence[Array]", columns)


def is_one_row(scores: Any) -> bool:
    return np.isscalar(scores) or is_top_answer(scores)


def of_class(scores: Any, label: Label | None) -> Any:
    """That class's scores, if they are a list that names each row's classes."""
    if label is None or not (type(scores) is list and scores and type(scores[0]) in (list, dict)):
        return scores
    rows = [*map(as_list, scores)]
    if not all(isinstance(row, Mapping) for row in rows):
        return scores
    return [row.get(find_label(label, row)) for row in rows]


def from_top_scores(scores: Any, predicted: Any, classes: tuple[Label, ...]) -> Array:
    """The probability of the second class, from the model's labels and its confidence in them."""
    if predicted is None:
        raise InputError(
            "The cut was chosen on the model's confidence in its own label, which alone does not "
            "say which class that is. Give the labels too, with predicted=. If these are "
            f"probabilities of {classes[1]!r}, give predicted={classes[1]!r}."
        )
    [top] = score_columns(scores, (), ScoreScale("probability", 1.0))
    said = encode([predicted] * len(top) if np.isscalar(predicted) else predicted, "predicted")
    said = checked_labels(tidied(said), "predicted")
    check_lengths({"scores": top, "predicted": said.codes})
    meant = {label: find_label(label, classes) for label in said.present()}
    if unknown := [label for label in meant if meant[label] is None]:
        raise InputError(
            f"predicted holds {listed(unknown)}, and the cut was chosen on {listed(classes)}. "
            "Give the labels as they were then."
        )
    is_positive = said.among(label for label in meant if meant[label] == classes[1])
    return positive_chance(is_positive, widened(top, np.dtype(float)))


def through_softmax(
    scores: Any, classes: tuple[Label, ...], wanted: tuple[Label, ...]
) -> Sequence[Array]:
    """The log-odds of the `wanted` classes, from the logits of all."""
    logits = np.asarray(score_columns(scores, classes, None))
    if logits.shape[1] == 1 and len(classes) <= _FEW:
        row = logits[:, 0].tolist()
        are_chances = 0 <= min(row) <= max(row) < 1 and abs(sum(row) - 1) < 1e-6
        odds = np.array(log_odds_of_one(row))[:, None]
    else:
        # The logits of a row or two could come near to a sum of 1 by chance.
        slack, odds = 1e-6 if logits.shape[1] < 3 else 0.02, log_odds(logits)
        is_graded = ((logits > 0) & (logits < 1)).any()
        are_chances = is_graded and logits.min() >= 0 and abs(logits.sum(axis=0) - 1).max() < slack
    if are_chances:
        raise InputError(
            "The cut was chosen on logits, and these scores add up to 1, as probabilities do. "
            "Give the logits, or the logarithms of these."
        )
    return cast("Sequence[Array]", odds.take(_places(wanted, classes), axis=0))


@lru_cache(maxsize=64)
def _places(wanted: tuple[Label, ...], classes: tuple[Label, ...]) -> Array:
    place, matches = {x: at for at, x in enumerate(classes)}, match_labels(wanted, classes)
    return np.array([place[matches[label]] for label in wanted])


def _as_matrix(scores: Any, classes: int) -> Array | None:
    """A plain matrix whole, with a class in each row, as a column at a time is slow for one row."""
    only = scores[0] if type(scores) is list and len(scores) == 1 else None
    if not classes and float in (type(scores), type(only)):
        return np.array(scores, ndmin=2)
    if classes and type(only) is list and {*map(type, only)} <= {float, int}:
        scores = np.array(scores)
    is_plain = type(scores) is np.ndarray and scores.dtype.kind in "fiu"
    return scores.T if classes and is_plain and scores.shape[1:] == (classes,) else None


def _by_class(scores: Any, classes: Sequence[Label]) -> list[Any]:
    """From a data frame or a mapping by name, and from a matrix or a column of lists in order."""
    names = scores if isinstance(scores, Mapping) else None
    names = getattr(scores, "column_names", getattr(scores, "columns", names))
    if names is None:
        if first_lists(scores) is not None or len(classes) == 1:
            return list(as_matrix(scores, classes, "scores", by_position).T)
    elif None not in (keys := [find_label(label, list(names)) for label in classes]):
        return [scores[key] for key in keys]
    raise InputError(
        f"This cut needs a column of scores for each of: {listed(classes)}. "
        "For one row's scores, give [row]."
    )


def _ends(column: Array) -> tuple[float, float]:
    # One row is what a service passes, and NumPy takes microseconds to reduce even that.
    low, high = (column.item(),) * 2 if column.size == 1 else (column.min(), column.max())
    if low != low:
        remedy = "Fill it in or leave the row out."
        reject(
            np.isnan(np.atleast_2d(column)).any(axis=0), "scores has a missing value (NaN)", remedy
        )
    return low, high
