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


def is_plain_array(values: ArrayLike) -> bool:
    """Or a tensor: it has no index, mask or names."""
    return type(values) is np.ndarray or hasattr(values, "detach")


def has_nan(numbers: Array) -> bool:
    # The first NaN counts as the largest.
    return math.isnan(_top(numbers))


def short_numbers(values: ArrayLike) -> Array | None:
    """A copy of a short array or tensor of numbers, none missing. None for anything else."""
    if not is_plain_array(values):
        return None
    array = as_array(values)
    if not (array.ndim and 0 < len(array) == array.size <= BLOCK and array.ndim <= 2):
        return None
    array, kind = array.flatten(), array.dtype.kind
    return array if kind in "biu" or (kind == "f" and not has_nan(array)) else None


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
    """One part for them all. Rows are only joined, until reducing them would save much memory."""
    rows = [part for part in parts if isinstance(part, Unreduced)]
    reduced = [part for part in parts if not isinstance(part, Unreduced)]
    if rows:
        joined = Unreduced(*map(np.concatenate, zip(*rows, strict=True)))
        if not reduced and (len(joined.truth) <= _MOST_ROWS or _seldom_repeat(joined.output)):
            return joined
        reduced.append(reduce(joined))
    return merge(reduced)


def _seldom_repeat(values: Array) -> bool:
    """Whether each comes up less than twice on average, judged by the repeats in a sample."""
    # At random, since every step would miss the repeats of a sorted column or a second epoch.
    rng = np.random.default_rng(0)
    sample = values.take(rng.choice(len(values), min(BLOCK, len(values)), False, shuffle=False))
    repeats = len(sample) - len(np.unique(sample))
    # Where each comes up m times among n, a sample of k has about (m - 1) k² / 2n repeats.
    return repeats * len(values) < len(sample) ** 2 / 2


def _top(array: Array) -> Any:
    """On a short array, `max` takes several times as long."""
    return array.item(array.argmax())
