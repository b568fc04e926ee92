"""Adding up the batches of a training loop as `Predictions`."""

import copy
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from cutline.errors import InputError
from cutline.inputs.arrays import FromBfloat16, alike, as_array, is_bfloat16, is_dask, is_frame
from cutline.sources.planning.roles import ROLES
from cutline.summaries.pile import Pile
from cutline.types import Array, ArrayLike


class Stacked:
    """One role's batches, which are joined only when they are read."""

    def __init__(self, pile: Pile[Array], is_bfloat16: bool) -> None:
        self.pile, self.is_bfloat16 = pile, is_bfloat16

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.pile.whole(), dtype, copy=copy)

    def whole(self) -> Array:
        return self.pile.whole().view(FromBfloat16 if self.is_bfloat16 else np.ndarray)


def stacked(batches: Sequence[Mapping[str, Any]]) -> dict[str, Stacked]:
    """Each role of all the batches, which are given as their arguments."""
    if any(batch["source"] is not None or batch["truth_file"] is not None for batch in batches):
        raise InputError(
            "Only Predictions of arrays or tensors add up. Join data frames first, and give "
            "several files as a list."
        )
    roles = {}
    for name, value in batches[0].items():
        others = [batch[name] for batch in batches[1:]]
        if name in ROLES and all(each is not None for each in (value, *others)):
            first, *rest = (_copied(each, name) for each in (value, *others))
            roles[name] = Stacked(sum((each.pile for each in rest), first.pile), first.is_bfloat16)
        elif not all(each is value or (name not in ROLES and each == value) for each in others):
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
