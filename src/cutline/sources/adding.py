"""Adding up the batches of a training loop as `Predictions`."""

import copy
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from cutline.errors import InputError
from cutline.inputs.arrays import FromBfloat16, alike, as_array, is_bfloat16, is_dask, is_frame
from cutline.sources.batch import ColumnSpec
from cutline.sources.planning.roles import ROLES
from cutline.summaries.pile import Pile
from cutline.summaries.short_batches import class_numbers, has_nan, is_plain_array
from cutline.types import Array, ArrayLike

_OTHER_DATA = {"source", "truth_file", *ROLES} - {"truth", "score", "amount", "by"}


class Stacked:
    """One role's batches, which are joined only when they are read."""

    def __init__(self, pile: Pile[Array], is_bfloat16: bool) -> None:
        self.pile, self.is_bfloat16 = pile, is_bfloat16

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.pile.whole(), dtype, copy=copy)

    def whole(self) -> Array:
        return self.pile.whole().view(FromBfloat16 if self.is_bfloat16 else np.ndarray)


def is_plainly_sound(given: Mapping[str, Any], options: ColumnSpec) -> bool:
    """Whether it is only a short batch of class numbers and scores, which no check would refuse."""
    if options.flatten or options.tag_separator or any(given[x] is not None for x in _OTHER_DATA):
        return False
    if not is_plain_array(given["score"]) or (truth := class_numbers(given["truth"])) is None:
        return False
    score = as_array(given["score"])
    width = len(options.classes) if options.classes else max(score.size // len(truth), 1)
    return (
        score.shape in (truth.shape, (len(truth), width))
        and score.dtype.kind == "f"
        and not has_nan(score)
    )


def stacked(first: Mapping[str, Any], second: Mapping[str, Any] | None) -> dict[str, Stacked]:
    """Each role of one batch or of two, which are given as their arguments."""
    other = first if second is None else second
    if any(each[name] is not None for each in (first, other) for name in ("source", "truth_file")):
        raise InputError(
            "Only Predictions of arrays or tensors add up. Join data frames first, and give "
            "several files as a list."
        )
    roles = {}
    for name, value in first.items():
        if value is None and other[name] is None:
            continue
        if name in ROLES and value is not None and other[name] is not None:
            own = _copied(value, name)
            pile = own.pile if second is None else own.pile + _copied(second[name], name).pile
            roles[name] = Stacked(pile, own.is_bfloat16)
        elif value is not other[name] and (name in ROLES or value != other[name]):
            raise InputError(f"The batches differ in {name}=. Give it alike to all of them.")
    return roles


def _copied(values: ArrayLike, name: str) -> Stacked:
    """A loop may write over its arrays, and a tensor would keep its graph and its device."""
    if isinstance(values, Stacked):
        return values
    if isinstance(values, Mapping) or is_frame(values) or is_dask(values):
        raise InputError(f"To add up batches, give {name} as one array, list or tensor.")
    if isinstance(values, list | tuple) and isinstance(values[0], list | tuple):
        # As a matrix, lists of one tag each would pass for a column of labels.
        values = np.fromiter(map(copy.copy, values), object, len(values))
    return Stacked(Pile([as_array(values).copy()], len, _joined), is_bfloat16(values))


def _joined(parts: Sequence[Array]) -> Array:
    """Batches that are padded to different lengths become a list for each row."""
    if len({(part.shape[1:], part.dtype.kind in "biuf") for part in parts}) == 1:
        return np.concatenate(alike(parts))
    rows = chain.from_iterable(parts)
    return np.fromiter(rows, object, sum(map(len, parts)))
