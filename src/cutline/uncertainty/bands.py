"""The band around a curve, both of whose coordinates are unsure."""

import numpy as np

from cutline.types import Floats

GRID = np.arange(1001) / 1000
_HALF_STEP = 0.0005


def band(across: tuple[Floats, Floats], up: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    """The lowest and highest that any threshold's two intervals reach, at each place of `GRID`.

    The thresholds fall, so that `across` rises. Both ends are NaN where no interval reaches.
    """
    left, right = np.fmin.accumulate(across[0][::-1])[::-1], np.fmax.accumulate(across[1])
    first, last = right.searchsorted(GRID - _HALF_STEP), left.searchsorted(GRID + _HALF_STEP)
    spans = np.column_stack([first, last]).ravel()
    low, high = (
        np.where(first < last, extreme.reduceat(np.append(end, np.nan), spans)[::2], np.nan)
        for extreme, end in zip((np.fmin, np.fmax), up, strict=True)
    )
    return low, high


def best_beyond(across: Floats, up: Floats) -> Floats:
    """At each place of `GRID`, the highest of the points that lie at or beyond it, or else 0."""
    best, known = np.zeros(len(GRID)), ~np.isnan(across + up)
    np.maximum.at(best, (across[known] * (len(GRID) - 1)).astype(np.intp), up[known])
    return np.maximum.accumulate(best[::-1])[::-1]
