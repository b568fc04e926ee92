"""A training loop's batches, which take longer to reduce one by one than to copy and join."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cutline.inputs.arrays import as_array
from cutline.inputs.classes import MAX_CLASSES
from cutline.inputs.labels import whole_numbers
from cutline.kernels.blocks import BLOCK
from cutline.types import Array, ArrayLike

T = TypeVar("T")

_MOST_ROWS = 1 << 20
_PADDING = 255


class Unreduced(NamedTuple):
    """Checked rows without weights."""

    truth: Array
    output: Array


def short_numbers(values: ArrayLike) -> Array | None:
    """A copy of a short array or tensor of numbers, none missing. None for anything else."""
    if type(values) is not np.ndarray and not hasattr(values, "detach"):
        return None
    array = as_array(values)
    if not (array.ndim and 0 < len(array) == array.size <= BLOCK and array.ndim <= 2):
        return None
    array, kind = array.flatten(), array.dtype.kind
    # The first NaN counts as the largest.
    return array if kind in "biu" or (kind == "f" and not math.isnan(_top(array))) else None


def class_numbers(values: ArrayLike, most: int = MAX_CLASSES) -> Array | None:
    """As `short_numbers`, if they are labels that need no other check, and all below `most`."""
    if (array := short_numbers(values)) is None:
        return None
    if array.dtype.kind == "f" and (array := whole_numbers(array)).dtype.kind == "f":
        return None
    # Read as unsigned, a negative number is huge, so one maximum checks both ends.
    top = _top(array.astype(np.uint64))
    return array if top < most and top != _PADDING else None


def merged(
    reduce: Callable[[Unreduced], T],
    merge: Callable[[list[T]], T],
    parts: Sequence[T | Unreduced],
) -> T | Unreduced:
    """One part for them all. Rows are only joined, until they take much memory."""
    rows = [part for part in parts if isinstance(part, Unreduced)]
    reduced = [part for part in parts if not isinstance(part, Unreduced)]
    if rows:
        joined = Unreduced(*map(np.concatenate, zip(*rows, strict=True)))
        if not reduced and len(joined.truth) <= _MOST_ROWS:
            return joined
        reduced.append(reduce(joined))
    return merge(reduced)


def _top(array: Array) -> Any:
    """On a short array, `max` takes several times as long."""
    return array.item(array.argmax())
