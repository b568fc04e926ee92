"""The scores that a cut is applied to, from any container, as checked columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cutline.analysis.scale import Scale
from cutline.errors import InputError
from cutline.inputs.arrays import as_numbers
from cutline.inputs.checks import by_position, reject
from cutline.inputs.classes import find_label, listed
from cutline.inputs.lists import as_matrix, first_lists
from cutline.inputs.logits import log_odds
from cutline.types import Array, Label


def score_columns(scores: Any, classes: Sequence[Label], scale: Scale | None) -> list[Array]:
    """One for each of the `classes`, or without any just one, each in its own precision."""
    given = _by_class(scores, classes) if classes else [scores]
    columns = [as_numbers([each] if np.isscalar(each) else each, "scores") for each in given]
    if len(columns[0]):
        ends = [_ends(column) for column in columns]
        if scale is not None:
            scale.check(min(ends)[0], max(high for _, high in ends), len(columns[0]))
    return columns


def through_softmax(scores: Any, classes: Sequence[Label]) -> dict[Label, Array]:
    """Each class's log-odds, from its logits."""
    logits = np.stack(score_columns(scores, classes, None))
    is_graded = ((logits > 0) & (logits < 1)).any()
    # The logits of a row or two could come near to a sum of 1 by chance.
    slack = 1e-6 if logits.shape[1] < 3 else 0.02
    if is_graded and logits.min() >= 0 and np.abs(logits.sum(axis=0) - 1).max() < slack:
        raise InputError(
            "The cut was chosen on logits, and these scores add up to 1, as probabilities do. "
            "Give the logits, or the logarithms of these."
        )
    return dict(zip(classes, log_odds(logits), strict=True))


def _by_class(scores: Any, classes: Sequence[Label]) -> list[Any]:
    """From a data frame or a mapping by name, and from a matrix or a column of lists in order."""
    names = scores if isinstance(scores, Mapping) else None
    names = getattr(scores, "column_names", getattr(scores, "columns", names))
    if names is None:
        if first_lists(scores) is not None or len(classes) == 1:
            return list(as_matrix(scores, classes, "scores", by_position).T)
    elif None not in (keys := [find_label(label, list(names)) for label in classes]):
        return [scores[key] for key in keys]
    raise InputError(f"This cut needs a column of scores for each of: {listed(classes)}.")


def _ends(column: Array) -> tuple[float, float]:
    # One row is what a service passes, and NumPy takes microseconds to reduce even that.
    low, high = (column.item(),) * 2 if len(column) == 1 else (column.min(), column.max())
    if low != low:
        remedy = "Fill it in or leave the row out."
        reject(np.isnan(column), "scores has a missing value (NaN)", remedy)
    return low, high
