"""What every column must satisfy, and what to say when it does not."""

from collections.abc import Callable, Mapping, Sized
from typing import Any, NoReturn

import numpy as np

from cutline.errors import InputError
from cutline.inputs.arrays import as_numbers, library_of
from cutline.inputs.labels import Labels, encode
from cutline.types import Array, Bools, Floats, Ints

Locate = Callable[[int], str]
"""Says where a row is, as in "line 12 of preds.csv"."""

MAX_SLICES = 100_000

_WEIGHT_LIMIT = 1e140
"""Beyond it, and below its inverse, sums of squared weights would leave float64."""

_FILL_OR_DROP = "Fill it in, or leave such rows out with drop_missing=True (--drop-missing)."


def by_position(row: int) -> str:
    return f"row {row} (counting from 0)"


def shifted(locate: Locate, first_row: int) -> Locate:
    """`locate` for a batch that starts at `first_row`."""
    return lambda row: locate(first_row + row)


def among(locate: Locate, rows: Ints) -> Locate:
    """`locate` for a batch that was taken from those `rows`."""
    return lambda row: locate(int(rows[row]))


def reject(
    bad: Bools, problem: str, remedy: str, locate: Locate = by_position, **retry: object
) -> NoReturn:
    """Raise for the first of the `bad` rows."""
    more = " and in later rows" if np.count_nonzero(bad) > 1 else ""
    raise InputError(f"{problem} at {locate(int(bad.argmax()))}{more}. {remedy}", **retry)


def without_dropping(error: InputError, remedy: str) -> InputError:
    """With another remedy, if it is about a missing value."""
    return InputError(error.problem.replace(_FILL_OR_DROP, remedy), **error.retry)


def reject_missing(missing: Bools, name: str, locate: Locate = by_position) -> NoReturn:
    reject(missing, f"{name} has a missing value", _FILL_OR_DROP, locate)


def reject_scores(
    scores: Bools, labels: Labels, name: str, locate: Locate, **retry: object
) -> NoReturn:
    example = labels.values[labels.codes[scores.argmax()]]
    remedy = "Scores go in score= (--score); labels are whole numbers, booleans or text."
    reject(scores, f"{name} should hold labels but has {example}", remedy, locate, **retry)


def checked_labels(
    values: Any, name: str, locate: Locate = by_position, **if_scores: object
) -> Labels:
    """Class labels: none missing, and none that is really a score."""
    labels = encode(values, name)
    if labels.codes.min(initial=0) < 0:
        reject_missing(labels.codes < 0, name, locate)
    if float in map(type, labels.values):
        fractions = np.array([type(value) is float for value in labels.values])[labels.codes]
        if fractions.any():
            reject_scores(fractions, labels, name, locate, **if_scores)
    return labels


def checked_scores(values: Any, name: str, locate: Locate = by_position) -> Array:
    """Numbers, none missing. Infinities are fine."""
    scores = as_numbers(values, name)
    if scores.dtype.kind == "f" and np.isnan(scores.min(initial=0)):
        reject(np.isnan(scores), f"{name} has a missing value (NaN)", _FILL_OR_DROP, locate)
    return scores


def checked_amounts(values: Any, name: str, locate: Locate = by_position) -> Floats:
    """Weights or costs: finite, and none below zero."""
    amounts = checked_scores(values, name, locate).astype(np.float64, copy=False)
    if amounts.min(initial=0) < 0:
        reject(amounts < 0, f"{name} is negative", "Use values of 0 or more.", locate)
    if amounts.max(initial=0) == np.inf:
        reject(amounts == np.inf, f"{name} is infinite", "Use finite values.", locate)
    return amounts


def checked_counts(values: Any, name: str, locate: Locate = by_position) -> Ints:
    amounts = checked_amounts(values, name, locate)
    if (odd := (amounts != np.floor(amounts)) | (amounts >= 2**53)).any():
        remedy = "Count rows in whole numbers. Shares and weights go in weight= (--weight)."
        reject(odd, f"{name} is {amounts[odd.argmax()]:g}", remedy, locate)
    return amounts.astype(np.int64)


def check_weight_scale(heaviest: float, name: str) -> None:
    if heaviest > _WEIGHT_LIMIT or 0 < heaviest < 1 / _WEIGHT_LIMIT:
        raise InputError(
            f"The largest {name} is {heaviest:.3g}, but must lie between {1 / _WEIGHT_LIMIT:.0e} "
            f"and {_WEIGHT_LIMIT:.0e}. Multiply all the weights by one number: no rate will change."
        )


def check_slice_count(count: int, name: str) -> None:
    if count > MAX_SLICES:
        raise InputError(
            f"{name} has more than {MAX_SLICES:,} different values, which is the limit for "
            "slices. Cut numbers into bins, as in COLUMN:10, or times into periods, as in "
            "COLUMN:month, or name another column with by= (--by)."
        )


def check_lengths(columns: Mapping[str, Sized]) -> None:
    lengths = {name: len(column) for name, column in columns.items()}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise InputError(f"The lengths differ: {found} rows. Pass one value per row in each.")


def check_indexes(columns: Mapping[str, Any]) -> None:
    """Refuse pandas objects that hold the same rows in different orders."""
    indexes = [
        (name, column.index)
        for name, column in columns.items()
        if library_of(column) == "pandas" and hasattr(column, "index")
    ]
    for position, (name, index) in enumerate(indexes):
        for other_name, other in indexes[:position]:
            if len(index) == len(other) and not index.equals(other) and index.isin(other).all():
                reject(
                    np.asarray(index != other),
                    f"{other_name} and {name} have the same index in different orders, first",
                    f"Align them with {name}.loc[{other_name}.index], or pass .to_numpy() of "
                    "each to pair the rows by position.",
                )
